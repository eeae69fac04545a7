"""Enough of `__torch_function__` for torchvision's `Image`, `BoundingBoxes` and their kin.

They use it to make every result a plain tensor, except those of a few methods such as `clone` and `to`. So their
methods go through it, and functions return plain tensors unasked. That would be wrong for most other classes that
define it, which stay refused.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any

from ..core.tensor import Tensor

_NEVER_DISPATCHED = {
    "__deepcopy__", "__getstate__", "__hash__", "__init__", "__iter__", "__len__", "__new__", "__reduce__", "__repr__",
    "__setstate__", "as_subclass",
}  # fmt: skip


class _Thread(threading.local):
    disabled = 0


_thread = _Thread()


class DisableTorchFunctionSubclass:
    """A block in which methods do not go through `__torch_function__`."""

    def __enter__(self) -> None:
        _thread.disabled += 1

    def __exit__(self, *exception: object) -> None:
        _thread.disabled -= 1


def _dispatching(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(*args: Any, **keywords: Any) -> Any:
        if _thread.disabled:
            return method(*args, **keywords)
        cls = type(args[0])
        return cls.__torch_function__(method, (cls,), args, keywords)

    return call


def dispatch_methods(cls: type[Tensor]) -> None:
    """Send the methods that `cls` inherits through its `__torch_function__`."""
    cls._dispatches = True  # type: ignore[attr-defined]
    for name in set(dir(Tensor)) - _NEVER_DISPATCHED - set(vars(cls)):
        if (name.startswith("__") or not name.startswith("_")) and isinstance(getattr(Tensor, name), FunctionType):
            setattr(cls, name, _dispatching(getattr(Tensor, name)))
