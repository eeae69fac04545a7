"""Tensors that register themselves when they are assigned to a module's attribute."""

from __future__ import annotations

import copy
from typing import Any, Self

from .. import ops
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
