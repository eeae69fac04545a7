"""Views of a part of a tensor, and of all its parts at once."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..core import geometry
from ..core.dtypes import Array
from ..core.registry import attach, function, function_and_method, method, named
from ..core.shapes import Shape, integers, is_sequence, wrap_dim
from ..core.tensor import Tensor, check_tensor
from ..core.views import SeveralViews, ViewOp, several_views
from ..core.xp import Namespace, Value

ALL = slice(None)
_BEFORE = [(ALL,) * dim for dim in range(65)]  # the start of a key for each dimension that NumPy allows


def _select(array: Array, dim: int, index: int) -> Array:
    try:
        # With the ellipsis, even one element is a view.
        return array[_BEFORE[dim] + (index, ...)] if dim else array[index, ...]
    except IndexError:
        raise IndexError(f"index {index} is out of bounds for dimension {dim} with size {array.shape[dim]}") from None


def _slice(array: Array, dim: int, start: int, end: int, step: int) -> Array:
    return array[_BEFORE[dim] + (slice(start, end, step),)] if dim else array[start:end:step]


def _diagonal(array: Array, offset: int, dim1: int, dim2: int) -> Array:
    shown = array.diagonal(offset, dim1, dim2)  # NumPy makes it read-only
    start = offset and geometry.address(shown) - geometry.address(array)
    return geometry.restride(array, shown.shape, shown.strides, start)


def _unfold(array: Array, dim: int, size: int, step: int) -> Array:
    if not array.ndim:
        return array[None][:size]
    shape, strides = list(array.shape), list(array.strides)
    shape[dim], strides[dim] = (shape[dim] - size) // step + 1, strides[dim] * step
    return geometry.restride(array, (*shape, size), (*strides, array.strides[dim]))


def _fold(xp: Namespace, g: Value, shape: Shape, dim: int, size: int, step: int) -> Value:
    if not shape:
        return xp.sum_to_size(g, ())
    total = xp.zeros(shape, xp.raw(g).dtype)
    places = np.arange(g.shape[dim])[:, None] * step + np.arange(size)
    beside = (*range(dim + 1), len(shape), *range(dim + 1, len(shape)))
    xp.add_at(total, (None,) * dim + (xp.constant(places),), xp.permute(g, beside))
    return total


select_op = ViewOp("select", _select, options=["dim", "index"])
slice_op = ViewOp("slice", _slice, options=["dim", "start", "end", "step"])
_diagonal_op = ViewOp("diagonal", _diagonal, options=["offset", "dim1", "dim2"])
_unfold_op = ViewOp("unfold", _unfold, _fold, options=["dimension", "size", "step"], repeats=True)
_windows_op = ViewOp("separate_windows", _unfold, options=["dimension", "size", "step"], node="UnfoldBackward0")


class UnbindBackward0(SeveralViews):
    __slots__ = ()


class SplitBackward0(SeveralViews):
    __slots__ = ()


class SplitWithSizesBackward0(SeveralViews):
    __slots__ = ()


@function_and_method()
def select(input: Tensor, dim: int, index: int) -> Tensor:
    """The view at one index of a dimension, without that dimension."""
    if not input._array.ndim:
        raise IndexError("select() cannot be applied to a 0-dim tensor.")
    dim, index, shape = wrap_dim(dim, input._array.ndim), operator.index(index), input._array.shape
    if not -shape[dim] <= index < shape[dim]:
        raise IndexError(f"select(): index {index} out of range for tensor of size {list(shape)} at dimension {dim}")
    return select_op.apply(input, (dim, index))


def _sliceable(input: Tensor, dim: int, function: str) -> tuple[int, int]:
    """The dimension counted from the front, and its size."""
    if not (shape := input._array.shape):
        raise RuntimeError(f"{function} expects at least a 1-dimensional tensor")
    dim = dim if type(dim) is int and 0 <= dim < len(shape) else wrap_dim(dim, len(shape))
    return dim, shape[dim]


@function_and_method()
def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """The view of `length` indices of a dimension, from `start`."""
    if not input._array.ndim:
        raise RuntimeError("narrow() cannot be applied to a 0-dim tensor.")
    dim, start, length = wrap_dim(dim, input._array.ndim), operator.index(start), operator.index(length)
    size = input._array.shape[dim]
    if length < 0:
        raise RuntimeError("narrow(): length must be non-negative.")
    if not -size <= start <= size:
        raise IndexError(f"start out of range (expected to be in range of [{-size}, {size}], but got {start})")
    start += size * (start < 0)
    if start + length > size:
        raise RuntimeError(f"start ({start}) + length ({length}) exceeds dimension size ({size}).")
    return slice_op.apply(input, (dim, start, start + length, 1))


@function_and_method()
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A view of a diagonal of two dimensions, which becomes the last."""
    first, second = wrap_dim(dim1, input.ndim), wrap_dim(dim2, input.ndim)
    if first == second:
        raise RuntimeError(f"diagonal dimensions cannot be identical {dim1}, {dim2}")
    return _diagonal_op(input, operator.index(offset), first, second)


@method()
def unfold(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """A view of windows of `size`, `step` apart along a dimension. Their elements form a new last dimension."""
    dim, size, step = wrap_dim(dimension, input.ndim), operator.index(size), operator.index(step)
    available = input.shape[dim] if input.ndim else 1
    if not 0 <= size <= available:
        raise RuntimeError(f"maximum size for tensor at dimension {dim} is {available} but size is {size}")
    if step <= 0:
        raise RuntimeError(f"step is {step} but must be > 0")
    return (_unfold_op if step < size else _windows_op)(input, dim, size, step)


@function_and_method()
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """The views at each index of a dimension."""
    dim = input._own_dim(dim)
    return several_views(UnbindBackward0, select_op, input, [(dim, i) for i in range(input._array.shape[dim])])


@method()
def __iter__(input: Tensor) -> Iterator[Tensor]:
    if not input._array.ndim:
        raise TypeError("iteration over a 0-d tensor")
    return iter(unbind(input))


@functools.lru_cache(maxsize=16)
def _even(dim: int, size: int, step: int) -> list[Shape]:
    """The options that slice out each piece."""
    return [(dim, at, min(at + step, size), 1) for at in range(0, size or 1, step or 1)]


def _split(input: Tensor, split_size: Any, dim: int) -> tuple[Tensor, ...]:
    dim, size = _sliceable(input, dim, "split")
    if type(split_size) is not int and is_sequence(split_size):
        sizes = integers((split_size,), "split_sizes")
        if sum(sizes) != size or min(sizes, default=0) < 0:
            raise RuntimeError(
                f"split_with_sizes expects split_sizes to sum exactly to {size} (input tensor's size at "
                f"dimension {dim}), with no negative entries, but got split_sizes={list(sizes)}"
            )
        ends = itertools.pairwise(itertools.accumulate(sizes, initial=0))
        return several_views(SplitWithSizesBackward0, slice_op, input, [(dim, start, end, 1) for start, end in ends])
    step = operator.index(split_size)
    if step < 0:
        raise RuntimeError(f"split expects split_size be non-negative, but got split_size={step}")
    if size and not step:
        raise RuntimeError(f"split_size can only be 0 if dimension size is 0, but got dimension size of {size}")
    return several_views(SplitBackward0, slice_op, input, _even(dim, size, step))


@function()
def split(tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Views of consecutive pieces of a dimension: of one size, the last perhaps smaller, or of the given sizes."""
    check_tensor(tensor, "split", "tensor")
    return _split(tensor, split_size_or_sections, dim)


def _split_method(input: Tensor, split_size: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    return _split(input, split_size, dim)


attach("split", named(_split_method, "split", split.__doc__ or ""))


@function_and_method()
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """Views of at most `chunks` equal pieces of a dimension, the last perhaps smaller."""
    dim, size = _sliceable(input, dim, "chunk")
    if chunks <= 0:
        raise RuntimeError(f"chunk expects `chunks` to be greater than 0, got: {chunks}")
    if not size:
        return _split(input, [0] * chunks, dim)
    return several_views(SplitBackward0, slice_op, input, _even(dim, size, -(-size // operator.index(chunks))))


@function_and_method()
def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Views of consecutive pieces of a dimension, of the given sizes."""
    return _split(input, list(split_sizes), dim)


@function_and_method()
def tensor_split(
    input: Tensor,
    indices_or_sections: int | Sequence[int] | Tensor | None = None,
    dim: int = 0,
    *,
    indices: Sequence[int] | None = None,
    sections: int | None = None,
) -> tuple[Tensor, ...]:
    """Views of a dimension cut at the given indices, or into that many pieces whose sizes differ by at most 1."""
    given = [value for value in (indices_or_sections, indices, sections) if value is not None]
    if len(given) != 1:
        raise TypeError("tensor_split() takes either indices or a number of sections")
    (indices_or_sections,) = given
    dim, size = _sliceable(input, dim, "tensor_split")
    if is_sequence(indices_or_sections):
        cuts = integers((indices_or_sections,), "indices")
    elif (sections := integers((indices_or_sections,), "sections")[0]) > 0:
        cuts = tuple([n * (size // sections) + min(n, size % sections) for n in range(1, sections)])
    else:
        raise RuntimeError(f"number of sections must be larger than 0, got {sections}")
    return tuple([slice_op(input, dim, *slice(*ends).indices(size)) for ends in itertools.pairwise((0, *cuts, size))])


def _declare_split(name: str, least: int, along: int, doc: str) -> None:
    def split_evenly(input: Tensor, indices_or_sections: int | Sequence[int]) -> tuple[Tensor, ...]:
        if input.ndim < least:
            raise RuntimeError(
                f"torch.{name} requires a tensor with at least {least} dimension, but got a tensor with "
                f"{input.ndim} dimensions!"
            )
        dim, cuts = min(along, input.ndim - 1), indices_or_sections
        if not is_sequence(cuts) and (not cuts or input.shape[dim] % integers((cuts,))[0]):
            raise RuntimeError(
                f"torch.{name} attempted to split along dimension {dim}, but the size of the dimension "
                f"{input.shape[dim]} is not divisible by the split_size {cuts}!"
            )
        return tensor_split(input, cuts, dim)

    function_and_method()(named(split_evenly, name, f"`tensor_split` along {doc}. Sections must divide it evenly."))


_declare_split("hsplit", 1, 1, "the second dimension, or a vector's only one")
_declare_split("vsplit", 2, 0, "the first dimension")
_declare_split("dsplit", 3, 2, "the third dimension")
