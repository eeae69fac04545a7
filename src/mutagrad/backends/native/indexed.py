"""Reading and writing by index: whole rows of a contiguous table, or single elements in any layout."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np
from llvmlite import ir

from ..geometry import Shape
from ..settings import fitted
from . import jit
from .builder import NUMBERS, Code
from .launch import ceil_div, plan, threads_for
from .layout import CACHE_LINE
from .records import Word, unpack
from .values import WORD, Pointer, Value
from .walks import Walk, merged, offsets, walk

Array = np.ndarray
WIDE = 16  # elements: rows this long repay each thread's reading all the indices
_SIGN = -(2**63)  # with it flipped, negative numbers are too large
BLOCK = 4096  # elements in an item, where there is a choice


_MOVES = ("take", "drain", "store")  # they only move bits


def _handled_as(dtype: np.dtype, how: str) -> np.dtype:
    return np.dtype(f"u{dtype.itemsize}") if how in _MOVES else dtype


def _element(dtype: np.dtype) -> ir.Type:
    return NUMBERS.get(dtype) or ir.IntType(8 * dtype.itemsize)


def _transfer(how: str, named: Pointer, listed: Pointer, lanes: int = 1) -> None:
    """Emit the work on an element that an index names, and on the one that is listed for it."""
    if how in ("take", "drain"):
        listed.store(named.load(lanes))
        if how == "drain":
            named.store(0)
        return
    new = listed.load(lanes)
    if how == "add":
        new = named.load(lanes) + new
    elif how != "store":
        old = named.load(lanes)
        new = (new != new).choose(new, new.at_least(old) if how == "amax" else new.at_most(old))
    named.store(new)


class _Sizes(NamedTuple):
    size: Word  # of the table's middle dimension
    count: Word  # and of the index's
    inner: Word
    index_plane: Word
    values_row: Word  # 0 where one row serves for all
    parts: Word


@jit.function
def _move(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype, how: str
) -> None:
    """An item is a part of one plane. Writes are split by where they go, so their order is always the index's."""
    (size, count, inner, index_plane, values_row, parts), lanes = unpack(_Sizes, packed.pointer()), code.lanes(dtype)
    tables, planes = (operands.pointer()[index].pointer(_element(dtype)) for index in range(2))
    writes = how != "take"
    with code.loop(first, last) as item:
        plane, part = divmod(item, parts)
        table, values = tables + plane * size * inner, planes + plane * count * values_row
        index = operands.pointer()[2].pointer() + plane * index_plane
        low, high = ((size if writes else count) * edge // parts for edge in (part, part + 1))
        rows, whole = (0, count) if writes else (low, high), inner - inner % lanes
        with code.when(inner == 1), code.loop(*rows) as row:
            _transfer(how, table + index[row], values + row * values_row)
        with code.when(inner > 1), code.loop(*rows) as row:
            at = index[row]
            named, listed = table + at * inner, values + row * values_row
            with code.when((at >= low) & (at < high) if writes else at >= 0):
                for start, stop, width in ((0, whole, lanes), (whole, inner, 1)):
                    with code.loop(start, stop, width) as column:
                        _transfer(how, named + column, listed + column, width)


@fitted
def _plan(dtype: np.dtype, shape: Shape, index_shape: Shape, how: str, one_row: bool = False) -> Callable:
    (outer, size, inner), (planes, count) = shape, index_shape
    cycles = outer * count * (2 + inner / 4)
    splits = how == "take" or inner >= WIDE
    parts = ceil_div(threads_for(cycles), outer) if splits else 1
    sizes = _Sizes(size, count, inner, 0 if planes == 1 else count, 0 if one_row else inner, parts)
    return plan(_move(dtype=_handled_as(dtype, how), how=how), sizes, outer * parts, cycles)


def take(table: Array, index: Array) -> Array:
    out = np.empty((len(table), index.shape[1], table.shape[2]), table.dtype)
    _plan(table.dtype, table.shape, index.shape, "take")(table, out, index)
    return out


def put(table: Array, index: Array, values: Array, how: str) -> None:
    _plan(table.dtype, table.shape, index.shape, how, values.size == table.shape[2])(table, values, index)


class _Loop(NamedTuple):
    """One dimension of the index, and the steps along it in bytes."""

    count: Word
    block: Word  # how much of it an item does
    values: Word
    table: Word
    index: Word


class _Along(NamedTuple):
    size: Word  # of the table's indexed dimension
    step: Word
    inner: _Loop
    outer: _Loop
    rest: Walk


@jit.function
def _along(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype, how: str
) -> None:
    """An item is a tile of the index. An entry that is out of range is skipped, and sets the last operand."""
    size, step, inner, outer, rest = unpack(_Along, packed.pointer())
    arrays, starts = operands.pointer(), code.stack(WORD, 3)
    across, down = ceil_div(inner.count, inner.block), ceil_div(outer.count, outer.block)
    with code.loop(first, last) as item:
        offsets(code, rest, item // (across * down), starts)
        top, left = item // across % down * outer.block, item % across * inner.block
        with code.loop(top, (top + outer.block).at_most(outer.count)) as row:
            lines = [arrays[each] + starts[each] + row * outer[2 + each] for each in range(3)]
            with code.loop(left, (left + inner.block).at_most(inner.count), tight=True) as column:
                listed, table, entry = (line + column * along for line, along in zip(lines, inner[2:]))
                at = entry.pointer().load()
                with code.either(at ^ _SIGN < size ^ _SIGN) as (inside, outside):
                    with inside:
                        _transfer(how, (table + at * step).pointer(_element(dtype)), listed.pointer(_element(dtype)))
                    with outside:
                        arrays[3].pointer()[0] = 1


@fitted
def _along_plan(dtype: np.dtype, size: int, dim: int, shape: Shape, strides: tuple[Shape, ...], how: str) -> Callable:
    """`shape` is the index's, and `strides` are the values', the table's and the index's."""
    values, table, index = strides
    others = [d for d in range(len(shape)) if d != dim]
    dims = merged(tuple([shape[d] for d in others]), [[each[d] for d in others] for each in strides])
    (count, steps), length = dims.pop(0), shape[dim]
    # An item has all of the indexed dimension, so no two threads write to one element, and writes keep their order.
    line = _Loop(length, BLOCK if how == "take" else length, values[dim], 0, index[dim])
    lines = _Loop(count, max(BLOCK // length, WIDE if min(steps[:2]) == dtype.itemsize else 1), *steps)
    costs = [sum(min(abs(step), CACHE_LINE) for step in loop[2:]) + 256 / loop.count for loop in (line, lines)]
    loops = (line, lines) if costs[0] + min(table[dim], CACHE_LINE) // 4 <= costs[1] else (lines, line)
    items = prod(ceil_div(loop.count, loop.block) for loop in loops) * prod(count for count, _ in dims)
    kernel = _along(dtype=_handled_as(dtype, how), how=how)
    return plan(kernel, _Along(size, table[dim], *loops, walk(dims, 3)), items, 2 * prod(shape))


def put_along(table: Array, dim: int, index: Array, values: Array, how: str) -> bool:
    strides, failed = (values.strides or (0,) * index.ndim, table.strides, index.strides), np.zeros(1, np.int64)
    _along_plan(table.dtype, table.shape[dim], dim, index.shape, strides, how)(values, table, index, failed)
    return not failed.item()


def take_along(table: Array, dim: int, index: Array) -> Array | None:
    out = np.empty(index.shape, table.dtype)
    return out if put_along(table, dim, index, out, "take") else None


def drain_along(table: Array, dim: int, index: Array) -> Array:
    out, backwards = np.empty(index.shape, table.dtype), (slice(None),) * dim + (slice(None, None, -1),)
    put_along(table, dim, index[backwards], out[backwards], "drain")
    return out
