"""What scripts ask about GPUs. mutagrad runs on the CPU, so it answers as PyTorch's CPU build does."""

from collections import OrderedDict
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, NoReturn

from ..core import dtypes as _dtypes
from ..lazy import on_first_use

if TYPE_CHECKING:
    from . import amp
else:
    __getattr__ = on_first_use(__name__)

_NO_GPU = "Torch not compiled with CUDA enabled: mutagrad runs on the CPU"


class OutOfMemoryError(RuntimeError):
    """What a full GPU raises."""


def is_available() -> bool:
    """Whether tensors can live on a GPU."""
    return device_count() > 0


def device_count() -> int:
    """How many GPUs can be used."""
    return 0


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """Whether a GPU computes in bfloat16."""
    return False


def get_arch_list() -> list[str]:
    """The GPU architectures that there is code for."""
    return []


def manual_seed(seed: int) -> None:
    """Seed the generator of each GPU, of which there are none."""


def seed() -> None:
    """Give an unpredictable seed to the generator of each GPU, of which there are none."""


def get_rng_state_all() -> list[Any]:
    """The state of each GPU's generator."""
    return []


def set_rng_state(new_state: Any, device: Any = "cuda") -> None:
    """Restore a GPU's generator. Without a GPU this does nothing, so a checkpoint from one still loads."""


def set_rng_state_all(new_states: Iterable[Any]) -> None:
    """Restore each GPU's generator, of which there are none."""


def empty_cache() -> None:
    """Release cached GPU memory, of which there is none."""


def memory_allocated(device: Any = None) -> int:
    """The bytes of GPU memory in use."""
    return 0


def memory_stats(device: Any = None) -> dict[str, Any]:
    """The counters of the GPU's allocator."""
    return OrderedDict()


def set_device(device: Any) -> None:
    """Choose the current GPU. A negative index chooses none."""
    if not (isinstance(device, int) and device < 0):
        raise RuntimeError(_NO_GPU)


def device(device: Any) -> AbstractContextManager[None]:
    """`set_device` for a block."""
    set_device(device)
    return nullcontext()


def stream(stream: None) -> AbstractContextManager[None]:
    """Choose a stream for a block. Only None can be had, which chooses none."""
    return device(-1 if stream is None else stream)


def init(*args: Any, **kwargs: Any) -> NoReturn:
    """This needs a GPU, so it raises."""
    raise AssertionError(_NO_GPU)


class Stream:
    """A queue of work on a GPU. None can be made."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise RuntimeError(_NO_GPU)


class Event:
    """A mark in a GPU's queue of work. None can be made."""

    __init__ = Stream.__init__


class _GpuTensor:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError(f"type torch.cuda.{type(self).__name__} not available. {_NO_GPU}")


is_initialized = is_tf32_supported = is_current_stream_capturing = is_available
manual_seed_all, seed_all = manual_seed, seed
max_memory_allocated = memory_reserved = max_memory_reserved = memory_allocated
current_device = current_stream = default_stream = synchronize = ipc_collect = initial_seed = get_rng_state = init
get_device_name = get_device_capability = get_device_properties = mem_get_info = memory_summary = init
reset_peak_memory_stats = reset_max_memory_allocated = set_per_process_memory_fraction = init

for _name in [f"{each.title}Tensor" for each in _dtypes.BY_NAME.values()]:  # FloatTensor and its kin
    if not _name.startswith(("Complex", "UInt")):
        globals()[_name] = type(_name, (_GpuTensor,), {"__module__": __name__})
