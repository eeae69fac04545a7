"""What the ops in `gathers.py` do to arrays: reading, storing and adding by `indices`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ..backends import copies, indexed
from ..backends.portable.indexed import add_each, counting
from ..core.dtypes import Array, title
from ..core.op import Staged
from ..core.shapes import Shape, broadcasts_to
from .slices import ALL

MANY = 256  # elements: with fewer, general indexing is done before a quicker way is found
Indices = Any  # a tuple, or an `Along`


class Along:
    """On arrays, the indices that `along` gives. Most uses never need them spelt out."""

    __slots__ = ("dim", "index")

    def __init__(self, index: Array, dim: int) -> None:
        self.index, self.dim = index, dim

    def __iter__(self) -> Iterator[Array]:
        index, dim = self.index, self.dim  # the others broadcast it again
        return (unexpanded(index, dim) if d == dim else counting(index.shape, d) for d in range(index.ndim))


def _key(indices: Indices) -> tuple[Any, ...]:
    return (*[ALL if index is None else index for index in indices], ...)


def _is_integer(index: Array) -> bool:
    return index is not None and index.dtype.kind == "i"


def _counts_through(index: Array, size: int, dim: int) -> bool:
    """Whether it just names every position of one dimension, as those that `along` makes do."""
    return index.size == index.shape[dim] == size and index.tobytes() == np.arange(size).tobytes()


def _as_slices(array: Array, indices: Indices) -> tuple[indexed.Selection, Shape] | None:
    """Where one valid index picks whole slices: what it selects, and the result's shape."""
    shape, dim = array.shape, len(indices) - 1
    if not 0 <= dim < len(shape) or not _is_integer(index := indices[dim]):
        return None
    for earlier in indices[:dim]:
        if earlier is not None:
            return None
    selection = indexed.slices(array, dim, index)
    return selection and (selection, shape[:dim] + index.shape + shape[dim + 1 :])


def _as_along(shape: Shape, indices: Indices) -> Along | None:
    """Recognise what `along` made of tensors."""
    if len(indices) != len(shape) or not all(_is_integer(index) and index.ndim == len(shape) for index in indices):
        return None
    if math.prod([index.size for index in indices]) < indexed.SMALL:
        return None
    dims = [dim for dim, index in enumerate(indices) if not _counts_through(index, shape[dim], dim)]
    if len(dims) != 1:
        return None
    index = indices[dim := dims[0]]
    result = (*shape[:dim], index.shape[dim], *shape[dim + 1 :])
    return Along(np.broadcast_to(index, result), dim) if broadcasts_to(index.shape, result) else None


def _is_large_mask(array: Array, indices: Indices) -> bool:
    """Whether they are one mask of the leading dimensions. NumPy lists its places quicker than it indexes by it."""
    mask = indices[0] if len(indices) == 1 else None
    return mask is not None and mask.dtype.kind == "b" and mask.size > MANY and mask.shape == array.shape[: mask.ndim]


def _flattened(array: Array, mask: Array) -> tuple[Array, Indices]:
    """The array with the mask's dimensions as one, which is a view if it is contiguous, and the places in that."""
    return copies.contiguous(array).reshape(mask.size, *array.shape[mask.ndim :]), (np.flatnonzero(mask),)


def _unmasked(array: Array, indices: Indices) -> Indices:
    """The same indices, with a lone mask of one dimension as a list of its places."""
    dim = len(indices) - 1
    mask = indices[dim] if indices else None
    if mask is None or mask.dtype.kind != "b" or mask.ndim != 1 or mask.shape != array.shape[dim : dim + 1]:
        return indices
    return (*indices[:dim], *mask.nonzero()) if all(each is None for each in indices[:dim]) else indices


def _take_quickly(array: Array, indices: Indices) -> Array | None:
    if _is_large_mask(array, indices) and (array.flags.c_contiguous or array.ndim == indices[0].ndim):
        array, indices = _flattened(array, indices[0])
    if found := _as_slices(array, _unmasked(array, indices)):
        return found[0].take().reshape(found[1])
    picks = _as_along(array.shape, indices)
    return picks and indexed.take_along(array, picks.dim, picks.index)


def take(array: Array, indices: Indices) -> Array:
    if type(indices) is Along:
        return indexed.take_along(array, indices.dim, indices.index)  # they were checked
    for index in indices:
        if index is not None and index.size > MANY:
            if (taken := _take_quickly(array, indices)) is not None:
                return taken
            break
    dim = 0
    for index in indices:
        if index is not None and index.dtype.kind == "b":
            if index.shape != array.shape[dim : dim + index.ndim]:
                raise IndexError(
                    f"The shape of the mask {list(index.shape)} at index 0 does not match the shape of the "
                    f"indexed tensor {list(array.shape)} at index {dim}"
                )
            dim += index.ndim - 1
        dim += 1
    try:
        return np.asarray(array[_key(indices)], order="C") if indices else array.copy()
    except IndexError as error:
        raise IndexError(str(error).replace("axis", "dimension").replace("arrays", "tensors")) from None


def _from_front(index: Array, size: int) -> Array:
    """A copy with no negative entries."""
    return index % size if index.min(initial=0) < 0 else index.copy()


def _by_position(indices: Indices, shape: Shape) -> list[Array]:
    """One non-negative integer array or None for each dimension. Writes go in the arrays' row-major order."""
    spread: list[Array] = []
    for index in indices:
        if index is not None and index.dtype.kind == "b":
            spread += np.nonzero(index) if index.ndim else ()
        else:
            spread.append(None if index is None else _from_front(index, shape[len(spread)]))
    given = [index for index in spread if index is not None]
    full = iter(np.broadcast_arrays(*given) if len(given) > 1 else given)
    return [None if index is None else np.asarray(next(full), order="C") for index in spread]


def _flat_positions(indices: Indices, shape: Shape) -> Array:
    """The row-major position of each element that valid integer indices into the leading dimensions name."""
    flat, trailing = np.int64(0), shape[len(indices) :]
    for index, size in zip(indices, shape):
        flat = flat * size + _from_front(index, size)
    count = math.prod(trailing)
    return np.add.outer(flat * count, np.arange(count).reshape(trailing)) if trailing else flat


def add_at(target: Array, indices: Indices, values: Array) -> None:
    if type(indices) is Along:
        indexed.put_along(target, indices.dim, indices.index, values, "add")
        return
    many = values.size > MANY
    if many and target.flags.c_contiguous and _is_large_mask(target, indices):
        target, indices = _flattened(target, indices[0])
    if (found := _as_slices(target, _unmasked(target, indices) if many else indices)) and values.shape == found[1]:
        found[0].add(values)
    elif all(index is None or index.dtype.kind == "b" or index.size == 1 for index in indices):
        target[_key(indices)] += values  # nothing repeats
    elif many and (picks := _as_along(target.shape, indices)) and indexed.within(picks.index, target.shape[picks.dim]):
        add_at(target, picks, values)
    elif many and target.flags.c_contiguous and all(map(_is_integer, indices)):
        flat = _flat_positions(indices, target.shape)  # NumPy is several times faster in one dimension
        add_each(target.reshape(-1), flat.ravel(), np.broadcast_to(values, flat.shape).ravel())
    else:
        add_each(target, _key(indices), values)


def store_at(target: Array, indices: Indices, values: Array) -> None:
    if type(indices) is Along:
        indexed.put_along(target, indices.dim, indices.index, values, "store")
        return
    if target.size >= indexed.SMALL and target.flags.c_contiguous:
        if _is_large_mask(target, indices):
            target, indices = _flattened(target, indices[0])
        if _picks_many(target, indices := _unmasked(target, indices)) and (found := _as_slices(target, indices)):
            row = target.shape[len(indices) :]
            if values.shape == found[1] or values.ndim <= len(row):
                found[0].put(values if values.shape == found[1] else np.full(row, values), "store")
                return
    target[_key(indices)] = values


def _picks_many(array: Array, indices: Indices) -> bool:
    """Whether the last index alone names enough elements to repay looking for a kernel."""
    index = indices[-1] if 0 < len(indices) <= array.ndim else None
    return index is not None and index.size * array.size >= indexed.SMALL * array.shape[len(indices) - 1]


def _bounds(index: Array) -> slice:
    return slice(index.item(index.argmin()), index.item(index.argmax()) + 1)


def _reach(target: Array, dim: int, index: Array) -> Array:
    """The part of `target` that a valid index can name along `dim`. All of it, if looking would cost as much."""
    return target if 8 * index.size >= target.size else target[(ALL,) * dim + (_bounds(index),)]


@lru_cache(maxsize=256)
def _joint_shape(first: Shape, second: Shape) -> Shape | None:
    try:
        return np.broadcast_shapes(first, second)
    except ValueError:
        return None


def _plainly(target: Array, indices: Indices, values: Array) -> tuple[Array, Shape] | None:
    """The part of `target` that the indices reach, and the shape that they give, if they can be used as they are.

    That takes integers in range, side by side, which the write cannot change. NumPy follows the order of memory,
    so unless there is only one value, that has to be row-major.
    """
    if type(indices) is Along:  # they were checked
        index = indices.index
        usable = index.size and not np.may_share_memory(index, target)
        return (_reach(target, indices.dim, index), index.shape) if usable else None
    shape, box, first, common = target.shape, [], 0, None
    for index, size in zip(indices, shape):
        if index is None and common is None:
            box.append(ALL)
            first += 1
            continue
        if index is None or index.dtype.kind != "i" or not index.size or np.may_share_memory(index, target):
            return None
        box.append(bounds := _bounds(index))
        if bounds.start < 0 or bounds.stop > size or (values.ndim and index.ndim > 1 and not index.flags.c_contiguous):
            return None
        if common is None or index.shape == common:
            common = index.shape
        elif not values.flags.c_contiguous or (common := _joint_shape(common, index.shape)) is None:
            return None
    return None if common is None else (target[tuple(box)], shape[:first] + common + shape[len(box) :])


def stage_put(target: Array, indices: Indices, values: Array, put: Callable[..., None]) -> Staged:
    if type(indices) is tuple and indices and not _is_integer(indices[-1]):
        if target.flags.c_contiguous and _is_large_mask(target, indices):
            target, indices = _flattened(target, indices[0])
        indices = _unmasked(target, indices)
    plain = _plainly(target, indices, values)
    shape = plain[1] if plain else indices.index.shape if type(indices) is Along else take(target, indices).shape
    if values.dtype != target.dtype:
        raise RuntimeError(
            f"Index put requires the source and destination dtypes match, got {title(target.dtype)} for the "
            f"destination and {title(values.dtype)} for the source."
        )
    if values.ndim and values.shape != shape and not broadcasts_to(values.shape, shape):
        raise RuntimeError(
            f"shape mismatch: value tensor of shape {list(values.shape)} cannot be broadcast to indexing "
            f"result of shape {list(shape)}"
        )
    if 0 in shape:
        return target[None][:0], lambda: None
    if plain:
        region = plain[0]
    else:
        indices = tuple(_by_position(indices, target.shape))  # copies, so the write cannot change its own indices
        region = target[(*[ALL if at is None else _bounds(at) for at in indices], ...)]
    return region, partial(put, target, indices, values.copy() if np.may_share_memory(values, target) else values)


def stage_add(target: Array, indices: Indices, values: Array) -> Staged:
    found = type(indices) is tuple and values.dtype == target.dtype and _as_slices(target, indices)
    if found and values.shape == found[1] and not np.may_share_memory(values, target):
        return _reach(target, len(indices) - 1, indices[-1]), partial(found[0].add, values)
    return stage_put(target, indices, values, add_at)


def last_writes(shape: Shape, ndim: int, *indices: Array) -> Array:
    """Which of the values written by `indices` remain, as a mask for the `ndim`-dimensional values. None if all."""
    if 0 in shape or (len(indices) == 1 and not _is_integer(indices[0])):
        return None
    positions = _by_position(indices, shape)
    dims = [dim for dim, at in enumerate(positions) if at is not None]
    if not dims or positions[dims[0]].size <= 1:
        return None
    sizes = [shape[dim] for dim in dims]
    flat = np.ravel_multi_index([positions[dim] for dim in dims], sizes)
    places, count = flat.ravel(), math.prod(sizes)
    if count > max(16 * flat.size, indexed.SMALL):  # sorting a few costs less than marking them in a large tensor
        places, count = np.unique(places, return_inverse=True)[1], flat.size
    turns, last = np.arange(flat.size), np.empty(count, np.int64)
    last[places] = turns
    if (remains := last.take(places) == turns).all():
        return None
    start = dims[0] if dims[-1] - dims[0] == len(dims) - 1 else 0  # where indexing puts the indices' dimensions
    return remains.reshape(flat.shape + (1,) * (ndim - start - flat.ndim))


def unexpanded(index: Array, but: int | None = None) -> Array:
    """The index without the repeats that `expand` gave it."""
    if 0 not in index.strides:
        return index
    return index[tuple([ALL if stride or dim == but else slice(1) for dim, stride in enumerate(index.strides)])]
