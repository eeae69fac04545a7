"""Stacking, tiling and turning, on top of `cat`, `repeat` and `flip`."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..backends.copies import HUGE, LARGE, store
from ..core import dtypes
from ..core.dtypes import Array
from ..core.registry import function, function_and_method, named
from ..core.shapes import Shape, integers, wrap_dim
from ..core.tensor import Tensor
from ..core.xp import Namespace, Value
from .arguments import given_once, ints_given
from .declare import RowMajor
from .joining import cat, joined, tensor_list
from .views import Sizes

# For each least number of dimensions: where new ones go in a tensor that has 0, 1, ... of them.
_NEW_DIMS: dict[int, list[Shape]] = {1: [(0,)], 2: [(0, 0), (0,)], 3: [(0, 0, 0), (0, -1), (-1,)]}


def at_least(ndim: int, tensor: Tensor) -> Tensor:
    """A view with at least `ndim` dimensions, or the tensor itself."""
    for dim in _NEW_DIMS[ndim][tensor.ndim] if tensor.ndim < ndim else ():
        tensor = tensor.unsqueeze(dim)
    return tensor


def _declare_at_least(ndim: int) -> None:
    name = f"atleast_{ndim}d"

    def atleast(*tensors: Tensor | Sequence[Tensor]) -> Any:
        if len(tensors) == 1 and isinstance(tensors[0], Tensor):
            return at_least(ndim, tensors[0])
        return tuple([at_least(ndim, tensor) for tensor in spread_tensors(name, tensors)])

    function()(named(atleast, name, f"Each tensor, or a view of it with dimensions of size 1 added to reach {ndim}."))


def spread_tensors(name: str, tensors: Any) -> tuple[Tensor, ...]:
    """Tensors given one by one or as one sequence. There may be none."""
    tensors = tensors[0] if len(tensors) == 1 and isinstance(tensors[0], tuple | list) else tensors
    return tensor_list(name, tensors) if tensors else ()


for _ndim in _NEW_DIMS:
    _declare_at_least(_ndim)


def _each(name: str, tensors: Sequence[Tensor], ndim: int) -> list[Tensor]:
    return [at_least(ndim, tensor) for tensor in tensor_list(name, tensors)]


@function(out=True)
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """Vectors joined end to end, or other tensors along their second dimension."""
    parts = _each("hstack", tensors, 1)
    return cat(parts, int(parts[0].ndim > 1))


@function("row_stack", out=True)
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    """The tensors joined along the first dimension, with vectors as rows."""
    return cat(_each("vstack", tensors, 2))


@function(out=True)
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """The tensors joined along the third dimension."""
    return cat(_each("dstack", tensors, 3), 2)


@function(out=True)
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """The tensors joined along the second dimension, with vectors as columns."""
    return cat([part if part.ndim > 1 else part.unsqueeze(1) for part in _each("column_stack", tensors, 1)], 1)


@function_and_method()
def tile(input: Tensor, *sizes: Sizes, dims: Sizes | None = None) -> Tensor:
    """`repeat`, where too few counts stand for the last dimensions."""
    counts = integers(given_once(sizes, dims), "dims")
    return input.repeat((1,) * (input.ndim - len(counts)) + counts)


def _owners(repeats: Array) -> Array:
    if repeats.size and repeats.min() < 0:
        raise RuntimeError("repeats can not be negative")
    return np.repeat(np.arange(len(repeats), dtype=repeats.dtype), repeats)


def _each_repeated(a: Array, times: int, dim: int) -> Array:
    if a.size * times < HUGE and a.flags.c_contiguous:
        return a.repeat(times, dim)
    before, after = a.shape[:dim], a.shape[dim + 1 :]
    out = store(np.empty((*before, a.shape[dim], times, *after), a.dtype), np.expand_dims(a, dim + 1))
    return out.reshape(*before, a.shape[dim] * times, *after)


_repeated_indices = RowMajor("repeated_indices", _owners, repeats=None)
_repeat_each = RowMajor(
    "repeat_each", _each_repeated, options=["times", "dim"], fresh=True, node="RepeatInterleaveBackward0",
    a=lambda xp, g, times, dim, a_shape: xp.sum(
        g.reshape((*a_shape[: dim + 1], times, *a_shape[dim + 1 :])), (dim + 1,), False
    ),
)  # fmt: skip


def _interleaved(input: Tensor, repeats: int | Tensor, dim: int) -> Tensor:
    if isinstance(repeats, Tensor):
        if repeats.ndim > 1:
            raise RuntimeError("repeats must be 0-dim or 1-dim tensor")
        if repeats.numel() not in (1, input.shape[dim]):
            raise RuntimeError(
                f"repeats must have the same size as input along dim, but got repeats.size(0) = {len(repeats)} "
                f"and input.size({dim}) = {input.shape[dim]}"
            )
        return input.index_select(dim, repeat_interleave(repeats.expand(input.shape[dim])))
    if operator.index(repeats) < 0:
        raise RuntimeError("Repeats must be non-negative")
    return _repeat_each(input, operator.index(repeats), dim)


@function_and_method()
def repeat_interleave(
    input: Tensor, repeats: int | Tensor | None = None, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    """Each slice along `dim`, or each element, repeated in place. Given only counts, each index so repeated."""
    if repeats is not None:
        input, dim = (input.flatten(), 0) if dim is None else (input, input._own_dim(dim))
        result = _interleaved(input, repeats, dim)
    elif dim is not None:
        raise TypeError("repeat_interleave(): dim needs both an input and repeats")
    elif input.ndim != 1:
        raise RuntimeError("repeat_interleave only accept 1D vector as repeat")
    elif input.dtype not in (dtypes.int32, dtypes.int64):
        raise NotImplementedError(f"\"repeat_interleave\" not implemented for '{input.dtype.title}'")
    else:
        result = _repeated_indices(input)
    if output_size not in (None, size := result.shape[dim or 0]):
        raise RuntimeError(f"allocated size does not match required size: output_size is {output_size}, not {size}")
    return result


def _roll_back(xp: Namespace, g: Value, shifts: Shape, dims: Shape | None) -> Value:
    return xp.roll(g, tuple([-shift for shift in shifts]), dims)


def _rolled(a: Array, shifts: Shape, dims: Shape | None) -> Array:
    if not a.size:
        return a.copy()
    if dims is None:
        return _rolled(a.reshape(-1), shifts, (0,)).reshape(a.shape)
    for shift, dim in zip(shifts, dims):
        before, cut = (slice(None),) * dim, -shift % a.shape[dim]
        parts = a[(*before, slice(cut, None))], a[(*before, slice(cut))]
        a = np.concatenate(parts, dim) if a.size < LARGE else joined(parts, dim)
    return a


_roll = RowMajor("roll", _rolled, a=_roll_back, options=["shifts", "dims"], fresh=True)


@function_and_method()
def roll(input: Tensor, shifts: Sizes, dims: Sizes | None = None) -> Tensor:
    """A copy with the elements moved along `dims`, or as if flattened. Those that leave one end enter the other."""
    steps, axes = ints_given((shifts,), None, "shifts"), () if dims is None else ints_given((dims,), None, "dims")
    if not steps:
        raise RuntimeError("`shifts` required")
    if len(steps) != (len(axes) or 1):
        raise RuntimeError(f"shifts and dimensions must align. shifts: {len(steps)}, dims:{len(axes)}")
    return _roll.call(input, steps, tuple(map(input._own_dim, axes)) or None)


@function_and_method()
def fliplr(input: Tensor) -> Tensor:
    """A copy with the second dimension reversed."""
    if input.ndim < 2:
        raise RuntimeError("Input must be >= 2-d.")
    return input.flip(1)


@function_and_method()
def flipud(input: Tensor) -> Tensor:
    """A copy with the first dimension reversed."""
    if not input.ndim:
        raise RuntimeError("Input must be >= 1-d.")
    return input.flip(0)


@function_and_method()
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    """A copy turned by `k` right angles, from the first of `dims` towards the second."""
    (first, second), turns = _plane(ints_given((dims,), None, "dims"), input._array.ndim), operator.index(k) % 4
    if turns % 2:
        return input.flip(second if turns == 1 else first).transpose(first, second)
    return input.flip(first, second) if turns else input.contiguous().clone()


@lru_cache(maxsize=64)
def _plane(plane: Shape, ndim: int) -> tuple[int, int]:
    if len(plane) != 2:
        raise RuntimeError(f"expected total rotation dims == 2, but got dims = {len(plane)}")
    if ndim < 2:
        raise RuntimeError(f"expected total dims >= 2, but got total dims = {ndim}")
    for position, dim in enumerate(plane):
        if not -ndim <= dim < ndim:
            raise RuntimeError(f"Rotation dim{position} out of range, dim{position} = {dim}")
    first, second = (wrap_dim(dim, ndim) for dim in plane)
    if first == second:
        raise RuntimeError(f"expected rotation dims to be different, but got dim0 = {plane[0]} and dim1 = {plane[1]}")
    return first, second
