"""Gathers and scatter-adds along one dimension: checks the indices, and picks the kernel."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from .portable import indexed as portable
from .runtime import native_for

Array = np.ndarray
SMALL = 1 << 12  # elements: fewer do not repay compiling
FEW_ROWS = 1 << 17  # the same for reading whole rows, which NumPy does as fast on one thread


class Selection(NamedTuple):
    """Elements of a table, which is seen as (outer, indexed, inner). Only this module makes one."""

    table: Array
    places: Array  # contiguous, in range, and broadcasting to (outer, count, inner)

    def _kernels(self, small: int, values: Array | None = None) -> Any:
        outer, _, inner = self.table.shape
        kernels = outer * self.places.shape[1] * inner >= small and native_for(self.table, values)
        return kernels.indexed if kernels else portable

    def span(self) -> slice:
        """From the least of the places to the greatest."""
        return slice(self.places.item(self.places.argmin()), self.places.item(self.places.argmax()) + 1)

    def take(self) -> Array:
        rows = self.places.size == self.places.shape[1] and self.table.shape[2] > 1
        return self._kernels(FEW_ROWS if rows else SMALL).take(self.table, self.places)

    def add(self, values: Array) -> None:
        """Add to each selected element in turn. There is a value for each, and they are not the table's own."""
        values = values.reshape(len(self.table), self.places.shape[1], self.table.shape[2])
        self._kernels(SMALL, values).add_at(self.table, self.places, values)


def within(index: Array, size: int) -> bool:
    """Whether all entries are from 0 up to `size`. As unsigned numbers, negative ones are too large."""
    unsigned = index.astype(np.int64, copy=False).view(np.uint64)
    return not index.size or unsigned.item(unsigned.argmax()) < size


def _selection(table: Array, dim: int, index: Array, planes: int, columns: int) -> Selection | None:
    shape = table.shape
    places = np.ascontiguousarray(index, np.int64).reshape(planes, -1, columns)
    if np.may_share_memory(places, table):  # a write must not change what was checked
        places = places.copy()
    if not within(places, shape[dim]):
        return None
    return Selection(table.reshape(prod(shape[:dim]), shape[dim], -1), places)


def slices(table: Array, dim: int, index: Array) -> Selection | None:
    """The slices at `index` along `dim`.

    None if the table is empty or not contiguous, or the index is empty or has an entry that is negative or too large.
    """
    return _selection(table, dim, index, 1, 1) if table.flags.c_contiguous and table.size and index.size else None


def elements(table: Array, dim: int, index: Array) -> Selection | None:
    """Likewise, what an index of the table's rank picks along `dim`. Its other dimensions broadcast to the table's."""
    if not (table.flags.c_contiguous and table.size and index.size):
        return None
    # The dimensions on either side are joined into one, so they are broadcast all together or not at all.
    before, after = (
        index.shape[side] if prod(index.shape[side]) == 1 else table.shape[side]
        for side in (slice(dim), slice(dim + 1, None))
    )
    if index.shape != (shape := (*before, index.shape[dim], *after)):
        index = np.broadcast_to(index, shape)
    return _selection(table, dim, index, prod(before), prod(after))
