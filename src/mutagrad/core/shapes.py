"""Sizes and dimensions as users write them, checked with PyTorch's messages."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, SupportsIndex, overload

Shape = tuple[int, ...]
Dims = int | Sequence[int] | None
new_tuple = tuple.__new__  # `new_tuple(Size, shape)` skips the check, for a shape known to hold ints


class Size(tuple[int, ...]):
    """A tensor's shape."""

    __slots__ = ()

    def __new__(cls, sizes: Iterable[SupportsIndex] = (), /) -> Size:
        try:
            return new_tuple(cls, map(operator.index, sizes))
        except TypeError as error:
            raise TypeError(f"torch.Size() takes an iterable of 'int': {error}") from None

    def numel(self) -> int:
        """The number of elements in a tensor of this shape."""
        return math.prod(self)

    @overload
    def __getitem__(self, key: SupportsIndex) -> int: ...
    @overload
    def __getitem__(self, key: slice) -> Size: ...
    def __getitem__(self, key: Any) -> Any:
        item = tuple.__getitem__(self, key)
        return new_tuple(Size, item) if type(key) is slice else item

    def __add__(self, other: Any) -> Size:
        return Size(tuple(self) + tuple(other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: Any) -> Size:
        return Size(tuple(other) + tuple(self)) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, times: SupportsIndex) -> Size:
        return Size(tuple(self) * times)

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


def is_sequence(value: Any) -> bool:
    """Whether an argument holds several sizes. A 0-d tensor or array is one."""
    return isinstance(value, tuple | list | range) or getattr(value, "ndim", 0) > 0


def integers(values: Sequence[Any], name: str = "size") -> Shape:
    """Integers given one by one or as one sequence, as `zeros(2, 3)` and `zeros((2, 3))` are."""
    if len(values) == 1 and is_sequence(values[0]):
        values = values[0]
    try:
        return tuple(map(operator.index, values))
    except TypeError:
        raise TypeError(f"argument '{name}' must be tuple of ints, not {tuple(values)!r}") from None


def new_shape(values: Sequence[Any]) -> Shape:
    shape = integers(values)
    if shape and shape[0] < 2 and type(values[0][0] if is_sequence(values[0]) else values[0]) is bool:
        raise TypeError("argument 'size' must be tuple of ints, not bool")
    if shape and min(shape) < 0:
        raise RuntimeError(
            f"Trying to create tensor with negative dimension {min(shape)}: {list(shape)}. "
            "Dimension size must be non-negative."
        )
    return shape


def wrap_dim(dim: int, ndim: int) -> int:
    """A dimension counted from the front. A 0-d tensor accepts 0 and -1."""
    if type(dim) is int and 0 <= dim < ndim:
        return dim
    dim, ndim = operator.index(dim), ndim or 1
    if not -ndim <= dim < ndim:
        raise IndexError(f"Dimension out of range (expected to be in range of [{-ndim}, {ndim - 1}], but got {dim})")
    return dim % ndim


def wrap_dims(dims: Dims, ndim: int) -> Shape:
    """The distinct dimensions that a reduction names: all for None or (), and none of a 0-d tensor."""
    if dims is None:
        return tuple(range(ndim))
    wrapped = tuple(wrap_dim(dim, ndim) for dim in integers((dims,), "dim"))
    if len(set(wrapped)) < len(wrapped):
        repeated = max(wrapped, key=wrapped.count)
        raise RuntimeError(f"dim {repeated} appears multiple times in the list of dims")
    return wrapped if wrapped and ndim else tuple(range(ndim))


def broadcast(*shapes: Shape) -> Shape:
    """The shape that these broadcast to."""
    result = shapes[0] if shapes else ()
    for shape in shapes[1:]:
        if shape == result or not shape:
            continue
        ndim = max(len(result), len(shape))
        pairs = list(zip((1,) * (ndim - len(result)) + result, (1,) * (ndim - len(shape)) + shape))
        for dim, (a, b) in reversed(list(enumerate(pairs))):
            if a != b and a != 1 and b != 1:
                raise RuntimeError(
                    f"The size of tensor a ({a}) must match the size of tensor b ({b}) at non-singleton dimension {dim}"
                )
        result = tuple(b if a == 1 else a for a, b in pairs)
    return result


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    return len(shape) <= len(target) and all(a in (1, b) for a, b in zip(shape[::-1], target[::-1]))


@lru_cache(maxsize=256)
def check_fits(shape: Shape, target: Shape) -> None:
    """Refuse a source that would make the target of a write grow."""
    if shape != target and (result := broadcast(target, shape)) != target:
        raise RuntimeError(f"output with shape {list(target)} doesn't match the broadcast shape {list(result)}")
