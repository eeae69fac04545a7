"""The switches of CUDA's kernels, which are not used. They can be set, and change nothing."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace

from .mkl import is_available

is_built = is_flash_attention_available = is_available
matmul = SimpleNamespace(
    allow_tf32=False,
    fp32_precision="none",
    allow_fp16_reduced_precision_reduction=True,
    allow_bf16_reduced_precision_reduction=True,
    allow_fp16_accumulation=False,
)


def _switch() -> tuple[Callable[[bool], None], Callable[[], bool]]:
    """The setter and the getter of a switch that starts on."""
    state = {"enabled": True}
    return lambda enabled: state.update(enabled=enabled), lambda: state["enabled"]


enable_flash_sdp, flash_sdp_enabled = _switch()
enable_mem_efficient_sdp, mem_efficient_sdp_enabled = _switch()
enable_math_sdp, math_sdp_enabled = _switch()
enable_cudnn_sdp, cudnn_sdp_enabled = _switch()


def sdp_kernel(
    enable_flash: bool = True, enable_math: bool = True, enable_mem_efficient: bool = True, enable_cudnn: bool = True
) -> AbstractContextManager[None]:
    """Choose among the GPU's attention kernels for a block."""
    return nullcontext()
