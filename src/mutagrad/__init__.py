"""PyTorch's programming model on NumPy and LLVM, where mutation just works: `import mutagrad as torch`."""

import typing as _typing
from math import e, inf, nan, pi

from . import autograd, cuda, nn, optim, random
from .autograd.anomaly_mode import (
    is_anomaly_check_nan_enabled,
    is_anomaly_enabled,
)
from .autograd.grad_mode import (
    allow_stale_parameters,
    enable_grad,
    inference_mode,
    is_grad_enabled,
    is_inference_mode_enabled,
    no_grad,
    set_grad_enabled,
    strict,
)
from .autograd.growth import GraphGrowthWarning
from .backends import get_num_threads, set_num_threads
from .core.devices import device, layout, memory_format
from .core.dtypes import (
    bfloat16,
    complex64,
    complex128,
    dtype,
    finfo,
    float16,
    float32,
    float64,
    get_default_dtype,
    iinfo,
    int8,
    int16,
    int32,
    int64,
    set_default_dtype,
    uint8,
    uint16,
    uint32,
    uint64,
)
from .core.dtypes import bool_ as bool
from .core.shapes import Size
from .core.tensor import Tensor
from .lazy import on_first_use as _on_first_use
from .nn.aliases import *  # noqa: F403
from .ops import *  # noqa: F403
from .ops.deferred import FAMILIES as _FAMILIES
from .ops.generator import Generator, default_generator
from .ops.pickling import _rebuild_storage, _rebuild_tensor
from .random import get_rng_state, initial_seed, manual_seed, seed, set_rng_state
from .switches import (
    are_deterministic_algorithms_enabled,
    get_deterministic_debug_mode,
    get_float32_matmul_precision,
    get_num_interop_threads,
    is_deterministic_algorithms_warn_only_enabled,
    set_deterministic_debug_mode,
    set_float32_matmul_precision,
    set_flush_denormal,
    set_num_interop_threads,
    use_deterministic_algorithms,
)

__version__ = "0.1.0"

short, int, long = int16, int32, int64
half, float, double = float16, float32, float64
cfloat, cdouble = complex64, complex128
strided, sparse_coo = layout.strided, layout.sparse_coo
contiguous_format, preserve_format = memory_format.contiguous_format, memory_format.preserve_format
channels_last, channels_last_3d = memory_format.channels_last, memory_format.channels_last_3d
newaxis = None

if _typing.TYPE_CHECKING:
    from . import (
        accelerator,
        amp,
        compiler,
        distributed,
        distributions,
        fft,
        func,
        futures,
        hub,
        jit,
        linalg,
        masked,
        mps,
        multiprocessing,
        return_types,
        safetensors,
        serialization,
        signal,
        sparse,
        special,
        testing,
        utils,
        version,
        viz,
        xpu,
    )
    from .amp import GradScaler, autocast, get_autocast_dtype, is_autocast_enabled
    from .compiler import compile
    from .cuda import OutOfMemoryError
    from .diagnostics import explain
    from .func import vmap
    from .serialization import load, save
else:  # any other submodule, and these names, load on first use
    _LAZY = dict(
        load="serialization", save="serialization", vmap="func", GradScaler="amp", autocast="amp",
        get_autocast_dtype="amp", is_autocast_enabled="amp", OutOfMemoryError="cuda", explain="diagnostics",
        compile="compiler",
        **{name: "ops" for functions, _, _ in _FAMILIES.values() for name in functions.split()},
    )  # fmt: skip
    __getattr__ = _on_first_use(__name__, **_LAZY)
    __all__ = [name for name in (*globals(), *_LAZY) if not name.startswith("_")]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})
