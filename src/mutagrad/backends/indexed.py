"""Gathers and scatter-adds along one dimension: checks the indices, and picks the kernel."""

from math import prod
from typing import NamedTuple

import numpy as np

from .copies import contiguous
from .portable import indexed as portable
from .portable.indexed import within as within
from .runtime import has_earned, native, native_for

Array = np.ndarray
SMALL = 1 << 12  # elements: fewer do not repay compiling
FEW_ROWS = 1 << 17  # the same for reading whole rows, which NumPy does as fast on one thread


class Selection(NamedTuple):
    """Rows of a table, which is seen as (outer, indexed, inner). Only this module makes one."""

    table: Array
    places: Array  # contiguous, in range, and shaped (outer, count) or (1, count)

    def take(self) -> Array:
        table, places = self
        size, whole_rows = places.shape[1] * table.size // table.shape[1], len(places) == 1 and table.shape[2] > 1
        kernels = size >= (FEW_ROWS if whole_rows else SMALL) and native_for(table)
        return (kernels.indexed if kernels else portable).take(table, places)

    def add(self, values: Array) -> None:
        """Add to each selected element in turn. There is a value for each, and they are not the table's own."""
        kernels = (values.size >= SMALL or has_earned("add_at", values.size)) and native_for(self.table, values)
        (kernels.indexed if kernels else portable).add_at(self.table, self.places, contiguous(values))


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
    if (size >= SMALL or has_earned("take_along", size)) and table.itemsize in (4, 8) and size and (found := native()):
        return found.indexed.take_along(table, dim, index.astype(np.int64, copy=False))
    return portable.take_along(table, dim, index)


def add_along(table: Array, dim: int, index: Array, values: Array) -> bool:
    """Add a value to each element that `take_along` would read, in turn. No two of the arrays share memory.

    False if an entry is negative or too large, and then any part of the work may have been done.
    """
    size = index.size
    if values.shape != index.shape:
        values = np.broadcast_to(values, index.shape)
    if size >= SMALL and (rows := _as_rows(table, dim, index)):
        rows.add(values)
        return True
    if (size >= SMALL or has_earned("add_along", size)) and (kernels := native_for(table, values)):
        return kernels.indexed.add_along(table, dim, index.astype(np.int64, copy=False), values)
    return portable.add_along(table, dim, index, values)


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
