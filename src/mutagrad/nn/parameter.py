"""Tensors that register themselves when they are assigned to a module's attribute."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, Self

from .. import ops
from ..core.devices import DeviceLike
from ..core.dtypes import dtype as DType
from ..core.state import thread
from ..core.tensor import Tensor, check_tensor


class Parameter(Tensor, plain_results=True):
    """A tensor that a module trains. It shares the memory of `data`, and requires grad by default."""

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Self:
        return Tensor._make_subclass(cls, ops.empty(0) if data is None else data, requires_grad)

    def __repr__(self) -> str:
        return f"Parameter containing:\n{Tensor._make_subclass(Tensor, self, self.requires_grad)!r}"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Unlike that of other tensors, the copy has memory of its own and no `.grad`, as in PyTorch."""
        result = memo[id(self)] = Tensor._make_subclass(type(self), self.detach().clone(), self.requires_grad)
        result.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        return result


class UninitializedParameter(Parameter):
    """A lazy module's parameter, until its shape is known. It can be converted and given to an optimizer."""

    # All else would act on the empty placeholder, and silently do nothing.
    _USABLE = frozenset(
        "materialize data dtype device layout grad grad_fn is_leaf retains_grad requires_grad requires_grad_ "  # noqa: SIM905
        "is_floating_point is_complex is_cuda is_sparse ndim to cpu cuda half float double".split()
    )

    def __new__(cls, requires_grad: bool = True, device: DeviceLike = None, dtype: DType | None = None) -> Self:
        return super().__new__(cls, ops.empty(0, device=device, dtype=dtype), requires_grad)

    def materialize(self, shape: Sequence[int], device: DeviceLike = None, dtype: DType | None = None) -> None:
        """Become an ordinary parameter of this shape, with uninitialised values."""
        if thread.state.capture is not None:
            thread.state.capture.unsettle()
        self.data = ops.empty(shape, device=device, dtype=dtype or self.dtype)
        self.__class__ = Parameter  # type: ignore[assignment]

    def __getattribute__(self, name: str) -> Any:
        if name == "shape":
            raise RuntimeError("Can't access the shape of an uninitialized parameter. Call `forward` first.")
        if not name.startswith("_") and name not in UninitializedParameter._USABLE and hasattr(Tensor, name):
            check_initialized(self)
        return super().__getattribute__(name)

    def __repr__(self) -> str:
        return "<UninitializedParameter>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.requires_grad, None, self.dtype)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return type(self)(self.requires_grad, None, self.dtype)


def is_lazy(param: Any) -> bool:
    """Whether it is a parameter that has no shape yet."""
    return isinstance(param, UninitializedParameter)


def check_initialized(param: Any) -> None:
    if is_lazy(param):
        raise ValueError(
            "Attempted to use an uninitialized parameter. Call the lazy module on a batch first, so that it learns "
            "its shapes."
        )


class _BufferType(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Tensor) and getattr(instance, "_is_buffer", False)


class Buffer(metaclass=_BufferType):
    """Marks a tensor as a module's state that is not trained. If `persistent`, it is in the `state_dict`."""

    persistent: bool

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Tensor:  # type: ignore[misc]
        data = ops.empty(0) if data is None else data
        check_tensor(data, "Buffer", "data")
        buffer = data.detach().requires_grad_(data.requires_grad)
        vars(buffer).update(_is_buffer=True, persistent=persistent)
        return buffer
