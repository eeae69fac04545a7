"""Gathers and scatters along one dimension: checks the indices, and picks the kernel.

A scatter's `how` is "store", "add", "amax" or "amin". It takes the entries of the index in turn.
"""

from functools import cache
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np

from .copies import contiguous, converted, copied, store
from .portable import indexed as portable
from .portable.indexed import within as within
from .runtime import NATIVE_DTYPES, has_earned, native

Array = np.ndarray
SMALL = 1 << 12  # elements: fewer do not repay compiling
FEW_ROWS = 1 << 17  # the same for reading whole rows, which NumPy does as fast on one thread
_PASSES = {"store": 4, "drain": 8}  # that NumPy makes
_NUMBERS = NATIVE_DTYPES | {np.dtype(np.int32), np.dtype(np.int64)}


def _kernels(table: Array, how: str, size: int, form: str) -> Any:
    """Where NumPy gives the same bits, small work and all but the commonest wait until compiling would pay."""
    from_size, name, passes = _policy(table.dtype, how, form)
    pays = size >= from_size or (size and passes and has_earned(name, size, passes))
    return found.indexed if pays and (found := native()) else portable


@cache
def _policy(dtype: np.dtype, how: str, form: str) -> tuple[float, str, int]:
    """The size from which a kernel runs at once, its name, and NumPy's passes: 0 if it cannot be earned."""
    if not (dtype.itemsize <= 8 if how in ("take", "drain", "store") else dtype in _NUMBERS):
        return inf, "", 0
    if how in ("amax", "amin"):  # between 0.0 and -0.0, the two may choose differently
        return SMALL, "", 0
    common = dtype.itemsize >= 4 if how == "take" else how == "add" and dtype.kind == "f"
    return SMALL if common else inf, f"{how} {form} {dtype.char}", _PASSES.get(how, 1)


def _adds_halves(table: Array, how: str) -> bool:
    """Those add up in single precision."""
    return how == "add" and table.dtype.char in "eE"


def _single(x: Array) -> Array:
    return converted(x, np.dtype(np.float32), "C")


class Selection(NamedTuple):
    """Rows of a table, which is seen as (outer, indexed, inner). Only this module makes one."""

    table: Array
    places: Array  # contiguous, in range, and shaped (outer, count) or (1, count)

    def take(self) -> Array:
        table, places = self
        size, whole_rows = places.shape[1] * table.size // table.shape[1], len(places) == 1 and table.shape[2] > 1
        is_large = size >= (FEW_ROWS if whole_rows else SMALL)
        return (_kernels(table, "take", size, "rows") if is_large else portable).take(table, places)

    def put(self, values: Array, how: str) -> None:
        """There is a value for each selected element, or one row or number for all. They are not the table's own."""
        table, places = self
        size = places.shape[1] * table.size // table.shape[1]
        if size >= SMALL and _adds_halves(table, how) and len(places) == 1:  # only the named rows are converted
            named, places = np.unique(places, return_inverse=True)
            totals = _single(table.take(named, 1))
            Selection(totals, places.reshape(1, -1)).put(_single(values), how)
            Selection(table, named[None]).put(converted(totals, table.dtype, "C"), "store")
            return
        kernels = _kernels(table, how, size, "rows") if values.dtype == table.dtype else portable
        kernels.put(table, places, contiguous(values) if values.ndim else values.repeat(table.shape[2]), how)

    def add(self, values: Array) -> None:
        self.put(values, "add")


def _selection(table: Array, dim: int, index: Array, planes: int) -> Selection | None:
    shape = table.shape
    places = np.ascontiguousarray(index, np.int64).reshape(planes, -1)
    if np.may_share_memory(places, table):  # a write must not change what was checked
        places = places.copy()
    if not within(places, shape[dim]):
        return None
    return Selection(table.reshape(prod(shape[:dim]), shape[dim], -1), places)


def slices(table: Array, dim: int, index: Array) -> Selection | None:
    """The slices at `index` along `dim`.

    None if the table is empty or not contiguous, or the index is empty or has an entry that is negative or too large.
    """
    return _selection(table, dim, index, 1) if table.flags.c_contiguous and table.size and index.size else None


def _as_rows(table: Array, dim: int, index: Array) -> Selection | None:
    """What an index picks, if it is expanded along all the table's dimensions after `dim`."""
    before, after = index.shape[:dim], index.shape[dim + 1 :]
    if any(index.strides[dim + 1 :]) or prod(after) == 1 or not table.flags.c_contiguous:
        return None
    if before != table.shape[:dim] or after != table.shape[dim + 1 :]:
        return None
    return _selection(table, dim, index[(...,) + (0,) * len(after)], prod(before))


def take_along(table: Array, dim: int, index: Array) -> Array | None:
    """What an index of the table's rank picks along `dim`, or None if an entry is negative or too large.

    In the other dimensions a position stands for itself, so there the index must be no larger than the table.
    """
    size = index.size
    if size >= SMALL and (rows := _as_rows(table, dim, index)):
        return rows.take().reshape(index.shape)
    return _kernels(table, "take", size, "along").take_along(table, dim, index.astype(np.int64, copy=False))


def put_along(table: Array, dim: int, index: Array, values: Array, how: str) -> bool:
    """Scatter a value to each element that `take_along` would read. No arrays share memory.

    False if an entry is negative or too large, and then any part of the work may have been done.
    """
    size = index.size
    if values.ndim and values.shape != index.shape:
        values = np.broadcast_to(values, index.shape)
    if size >= max(SMALL, table.size // 16) and _adds_halves(table, how):
        done = put_along(totals := _single(table), dim, index, _single(values), how)
        store(table, totals)
        return done
    if size >= SMALL and (rows := _as_rows(table, dim, index)):
        rows.put(values, how)
        return True
    kernels = _kernels(table, how, size, "along") if values.dtype == table.dtype else portable
    return kernels.put_along(table, dim, index.astype(np.int64, copy=False), values, how)


def tally(bins: Array, length: int) -> Array:
    """How often each number below `length` occurs in a vector of int64 that has no others."""
    if bins.size < SMALL or (kernels := _kernels(bins, "add", bins.size, "along")) is portable:
        return np.bincount(bins, None, length)
    kernels.put_along(counts := np.zeros(length, np.int64), 0, bins, np.array(1, np.int64), "add")
    return counts


def take_once(table: Array, dim: int, index: Array) -> Array:
    """`take_along` by a valid index, but of entries that name one element, all but the last get zero."""
    kernels = _kernels(table, "drain", index.size, "along")
    return kernels.drain_along(copied(table, "C"), dim, index.astype(np.int64, copy=False))


def take_slices(table: Array, dim: int, index: Array) -> Array:
    """`table.take(index, dim)`, for a vector of entries that are in range."""
    if table.flags.c_contiguous and index.size * table.size < FEW_ROWS * table.shape[dim]:
        return table.take(index, dim)
    shape = (*table.shape[:dim], len(index), *table.shape[dim + 1 :])
    if selection := slices(table, dim, index):
        return selection.take().reshape(shape)
    if prod(shape) < SMALL:
        return np.asarray(table[(slice(None),) * dim + (index,)], order="C")
    spread = np.broadcast_to(index.reshape(-1, *[1] * (table.ndim - dim - 1)), shape)
    return take_along(table, dim, spread)  # type: ignore[return-value]
