"""Tensors made by joining, repeating or rearranging others."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from ..backends.copies import HUGE, LARGE, contiguous, store
from ..core import dtypes
from ..core.dtypes import Array
from ..core.foreign import refuse_pytorchs
from ..core.geometry import dense_copy
from ..core.op import Op
from ..core.registry import function, function_and_method, method, named
from ..core.shapes import Shape, new_shape, wrap_dim
from ..core.tensor import PLAIN, Tensor
from ..core.variadic import Variadic
from ..core.writes import InPlace
from ..core.xp import ARRAYS, Namespace, Value
from .arguments import given_once, ints_given, reduced_dims
from .declare import RowMajor

_shape_of = operator.attrgetter("_array.shape")


def _common(arrays: Sequence[Array]) -> np.dtype:
    dtype = arrays[0].dtype
    for array in arrays:
        if array.dtype is not dtype:
            dtype = dtypes.promote(dtype, array.dtype)
    return dtype


def joined(arrays: Sequence[Array], dim: int) -> Array:
    """A contiguous array of these, in their common dtype. `dim` is not negative."""
    dtype = arrays[0].dtype
    for array in arrays:
        size = array.size
        if array.dtype is not dtype or not size or (size >= LARGE and (size >= HUGE or not array.flags.c_contiguous)):
            break
    else:
        try:
            return np.ascontiguousarray(np.concatenate(arrays, dim))
        except (ValueError, OverflowError):
            pass  # `_joinable` has the words for it
    dim = _joinable(tuple([array.shape for array in arrays]), dim)
    kept = [array for array in arrays if array.shape != (0,)] or arrays[:1]
    shape, ends = list(kept[0].shape), list(accumulate([array.shape[dim] for array in kept]))
    shape[dim] = ends[-1]
    out, before = np.empty(shape, _common(arrays)), (slice(None),) * dim
    if out.size < LARGE * len(kept):
        return np.concatenate(kept, dim, out, casting="unsafe")
    for array, end in zip(kept, ends):
        store(out[(*before, slice(end - array.shape[dim], end))], array)
    return out


def _cat_rule(xp: Namespace, g: Value, shapes: Sequence[Shape], dim: int) -> list[Value]:
    ends = accumulate(0 if shape == (0,) else shape[dim] for shape in shapes)
    return [
        xp.zeros(shape, xp.raw(g).dtype) if shape == (0,) else xp.slice(g, dim, end - shape[dim], end, 1)
        for shape, end in zip(shapes, ends)
    ]


def _stacked(arrays: Sequence[Array], dim: int) -> Array:
    if not dim and arrays[0].size < LARGE:
        return np.array(arrays, _common(arrays), order="C")
    gap = (slice(None),) * dim + (None,)
    return joined([array[gap] for array in arrays], dim)


def _stack_rule(xp: Namespace, g: Value, shapes: Sequence[Shape], dim: int) -> list[Value]:
    if xp is ARRAYS and g.ndim > 1:
        return list(g.transpose(dim, *range(dim), *range(dim + 1, g.ndim)))
    return [xp.select(g, dim, i) for i in range(len(shapes))]


_cat = Variadic("cat", joined, _cat_rule, "dim").__call__  # a bound method is quicker to call than its object
_stack = Variadic("stack", _stacked, _stack_rule, "dim").__call__


def tensor_list(name: str, tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    if not isinstance(tensors, (tuple, list)):
        raise TypeError(f"{name}(): argument 'tensors' must be tuple of Tensors, not {type(tensors).__name__}")
    for position, tensor in enumerate(tensors):
        if not isinstance(tensor, Tensor):
            refuse_pytorchs(tensor)
            raise TypeError(f"expected Tensor as element {position} in argument 0, but got {type(tensor).__name__}")
    if not tensors:
        error = ValueError if name == "cat" else RuntimeError
        raise error(f"{name}(): expected a non-empty list of Tensors")
    return tuple(tensors)


def _shapes(name: str, tensors: Sequence[Tensor]) -> tuple[Shape, ...]:
    """The shapes of a `tensor_list`. Reading them is check enough, where it succeeds."""
    try:
        shapes = tuple(map(_shape_of, tensors)) if type(tensors) is list or type(tensors) is tuple else ()
    except AttributeError:
        shapes = ()
    return shapes or tuple(map(_shape_of, tensor_list(name, tensors)))


@function("concat", "concatenate", out=True)
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """The tensors joined along a dimension. One of shape (0,) is skipped, whatever the others' shape."""
    if type(dim) is int and (type(tensors) is list or type(tensors) is tuple) and tensors:
        for tensor in tensors:
            if type(tensor) not in PLAIN:
                break
        else:  # `joined` checks the shapes
            if dim >= 0 or 1 < tensor._array.ndim >= -dim:
                return _cat(tuple(tensors), dim if dim >= 0 else dim + tensor._array.ndim)
    shapes = _shapes("cat", tensors)
    return _cat(tuple(tensors), _joinable(shapes, operator.index(dim)))


@lru_cache(maxsize=256)
def _joinable(shapes: tuple[Shape, ...], dim: int) -> int:
    """The dimension counted from the front, if these shapes can be joined along it."""
    if () in shapes:
        raise RuntimeError(f"zero-dimensional tensor (at position {shapes.index(())}) cannot be concatenated")
    first = next((shape for shape in shapes if shape != (0,)), None)
    if first is None:
        return 0
    dim = wrap_dim(dim, len(first))
    for position, shape in enumerate(shapes):
        if shape == (0,) or shape == first:
            continue
        if len(shape) != len(first):
            raise RuntimeError(f"Tensors must have same number of dimensions: got {len(first)} and {len(shape)}")
        for d, (expected, size) in enumerate(zip(first, shape)):
            if d != dim and size != expected:
                raise RuntimeError(
                    f"Sizes of tensors must match except in dimension {dim}. Expected size {expected} but got "
                    f"size {size} for tensor number {position} in the list."
                )
    return dim


@function(out=True)
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """The tensors, all of one shape, joined along a new dimension."""
    shapes = _shapes("stack", tensors)
    first = shapes[0]
    if shapes.count(first) < len(shapes):
        other = next(shape for shape in shapes if shape != first)
        raise RuntimeError(
            f"stack expects each tensor to be equal size, but got {list(first)} at entry 0 and "
            f"{list(other)} at entry {shapes.index(other)}"
        )
    return _stack(tuple(tensors), dim if type(dim) is int and 0 <= dim <= len(first) else wrap_dim(dim, len(first) + 1))


def _repeat_rule(xp: Namespace, g: Value, repeats: Shape, a_shape: Shape) -> Value:
    tiles = g.reshape(_tiling(a_shape, repeats)[0])
    return xp.sum(tiles, tuple(range(0, 2 * len(repeats), 2)), False).reshape(a_shape)


@lru_cache(maxsize=256)
def _backwards(dims: Shape, ndim: int) -> tuple[Any, ...]:
    return (*[slice(None, None, -1 if dim in dims else 1) for dim in range(ndim)], ...)


@lru_cache(maxsize=256)
def _tiling(shape: Shape, repeats: Shape) -> tuple[Shape, Shape, Shape]:
    """The shapes of all the tiles and of one, with two dimensions for each of the result's, and the result's own."""
    pairs = list(zip(repeats, (1,) * (len(repeats) - len(shape)) + shape))
    return sum(pairs, ()), sum([(1, size) for _, size in pairs], ()), tuple([times * size for times, size in pairs])


def _tiled(a: Array, repeats: Shape) -> Array:
    tiles, one, shape = _tiling(a.shape, repeats)
    return store(np.empty(tiles, a.dtype), a.reshape(one)).reshape(shape)


_repeat = Op("repeat", _tiled, a=_repeat_rule, options=["repeats"], fresh=True)
_flip = Op(
    "flip", lambda a, dims: dense_copy(a[_backwards(dims, a.ndim)]), a=lambda xp, g, dims: xp.flip(g, dims),
    options=["dims"], fresh=True,
)  # fmt: skip


@method()
def repeat(input: Tensor, *sizes: int | Sequence[int], repeats: Sequence[int] | None = None) -> Tensor:
    """Copies of the tensor, tiled the given number of times along each dimension."""
    counts = new_shape(given_once(sizes, repeats))
    if len(counts) < input.ndim:
        raise RuntimeError("Number of dimensions of repeat dims can not be smaller than number of dimensions of tensor")
    return _repeat.call(input, counts)


@function_and_method()
def flip(input: Tensor, *order: int | Sequence[int], dims: Sequence[int] | None = None) -> Tensor:
    """A copy with the order along the given dimensions reversed."""
    given = ints_given(order, dims, "dims")
    return _flip.call(input, given and reduced_dims(given, input._array.ndim))


@lru_cache(maxsize=64)
def _outside(rows: int, columns: int, diagonal: int, side: str) -> Array:
    """Where a matrix lies above or below a diagonal. The rows are windows on one line."""
    offsets = np.arange(1 - rows, columns)
    line = offsets > diagonal if side == "above" else offsets < diagonal
    windows = np.ndarray((rows, columns), bool, line, rows - 1, (-1, 1))
    return windows.copy() if windows.size < LARGE else windows  # a small one suits the quickest loop


def _triangle(name: str, side: str) -> None:
    def forward(a: Array, diagonal: int) -> Array:
        if a.ndim < 2:
            raise RuntimeError(f"{name}: input tensor must have at least 2 dimensions")
        if not a.size:
            return a.copy()
        outside = _outside(*a.shape[-2:], diagonal, side)
        return ARRAYS.where(outside, np.zeros((), a.dtype), contiguous(a))

    op = RowMajor(
        name, forward, a=lambda xp, g, diagonal: getattr(xp, name)(g, diagonal), options=["diagonal"], fresh=True
    )
    write = InPlace(op)

    def triangle(input: Tensor, diagonal: int = 0) -> Tensor:
        return op.call(input, operator.index(diagonal))

    def triangle_(input: Tensor, diagonal: int = 0) -> Tensor:
        return write(input, operator.index(diagonal))

    function_and_method(out=True)(named(triangle, name, f"The matrices with zeros {side} the given diagonal."))
    method()(named(triangle_, f"{name}_", f"`{name}`, in place."))


_triangle("tril", "above")
_triangle("triu", "below")
