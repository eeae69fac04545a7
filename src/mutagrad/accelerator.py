"""What scripts ask about accelerators of any kind. There is never one."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, NoReturn

from .cuda import device_count as device_count
from .cuda import is_available as is_available


def current_accelerator(check_available: bool = False) -> None:
    """The device of the accelerator, or None."""


def device_index(device: int | None, /) -> AbstractContextManager[None]:
    """Choose an accelerator for a block. None chooses none."""
    return nullcontext() if device is None else synchronize()


def synchronize(*args: Any, **kwargs: Any) -> NoReturn:
    """This needs an accelerator, so it raises."""
    raise RuntimeError("Cannot access accelerator device when none is available.")


current_device_index = set_device_index = current_stream = set_stream = empty_cache = memory_allocated = synchronize
