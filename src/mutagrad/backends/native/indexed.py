"""Reading and adding by index, along the middle dimension of a contiguous table."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .launch import ceil_div, plan, threads_for
from .records import Word, unpack
from .values import Pointer, Value

Array = np.ndarray
WIDE = 16  # elements: rows this long repay each thread's reading all the indices


class _Sizes(NamedTuple):
    size: Word  # of the table's middle dimension
    count: Word  # and of the index's
    inner: Word
    index_plane: Word
    whole_rows: Word  # a row has one index
    parts: Word


@jit.function
def _move(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype, add: bool
) -> None:
    """An item is a part of one plane. Sums are split by where they go, so their order is always the index's."""
    (size, count, inner, index_plane, whole_rows, parts), lanes = unpack(_Sizes, packed.pointer()), code.lanes(dtype)
    tables, planes = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(2))

    def move(named: Pointer, listed: Pointer, lanes: int = 1) -> None:
        if add:
            named.store(named.load(lanes) + listed.load(lanes))
        else:
            listed.store(named.load(lanes))

    with code.loop(first, last) as item:
        plane, part = divmod(item, parts)
        table, values = tables + plane * size * inner, planes + plane * count * inner
        index = operands.pointer()[2].pointer() + plane * index_plane
        low, high = ((size if add else count) * edge // parts for edge in (part, part + 1))
        rows, whole = (0, count) if add else (low, high), inner - inner % lanes
        with code.when(inner == 1), code.loop(*rows) as row:
            move(table + index[row], values + row)
        with code.when(whole_rows == 0), code.loop(*rows) as row, code.loop(0, inner) as column:
            move(table + (index[row * inner + column] * inner + column), values + (row * inner + column))
        with code.when((whole_rows != 0) & (inner > 1)), code.loop(*rows) as row:
            at = index[row]
            named, listed = table + at * inner, values + row * inner
            with code.when((at >= low) & (at < high) if add else at >= 0):
                for start, stop, width in ((0, whole, lanes), (whole, inner, 1)):
                    with code.loop(start, stop, width) as column:
                        move(named + column, listed + column, width)


@fitted
def _plan(dtype: np.dtype, shape: Shape, index_shape: Shape, add: bool) -> Callable:
    (outer, size, inner), (planes, count, columns) = shape, index_shape
    cycles = outer * count * (2 * columns + inner / 4)
    splits = not add or (columns == 1 and inner >= WIDE)
    parts = ceil_div(threads_for(cycles), outer) if splits else 1
    sizes = _Sizes(size, count, inner, 0 if planes == 1 else count * columns, columns == 1, parts)
    return plan(_move(dtype=dtype, add=add), sizes, outer * parts, cycles)


def take(table: Array, index: Array) -> Array:
    out = np.empty((len(table), index.shape[1], table.shape[2]), table.dtype)
    _plan(table.dtype, table.shape, index.shape, False)(table, out, index)
    return out


def add_at(table: Array, index: Array, values: Array) -> None:
    _plan(table.dtype, table.shape, index.shape, True)(table, np.ascontiguousarray(values), index)
