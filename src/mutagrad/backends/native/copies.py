"""Strided copies, which bring operands into the layouts that tiles read."""

from collections.abc import Callable
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ..geometry import Shape
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .launch import ceil_div, plan
from .records import Word, unpack
from .values import BYTE, WORD, Pointer, Value
from .walks import Walk, merged, offsets, walk

STRIP = 64  # columns that are transposed at a time: a few cache lines


class Grid(NamedTuple):
    """Elements in memory, and the distances between their columns, rows and planes."""

    start: Pointer
    column: Any = 1
    row: Any = 0
    plane: Any = 0


def copy(code: Code, dtype: np.dtype, to: Grid, source: Grid, columns: Any, rows: Any = 1, planes: Any = 1) -> None:
    """Emit a copy of planes by rows by columns."""
    code.call(strided(dtype=dtype, add=False), *to, *source, columns, rows, planes)


@jit.function
def strided(
    code: Code,
    to: Value,
    to_column: Value,
    to_row: Value,
    to_plane: Value,
    source: Value,
    column_step: Value,
    row_step: Value,
    plane_step: Value,
    columns: Value,
    rows: Value,
    planes: Value,
    *,
    dtype: np.dtype,
    add: bool,
) -> None:
    """Copy one grid to another, or add it."""
    dense = (to_column == 1) & (column_step == 1)
    joined = dense & (to_row == columns) & (row_step == columns)
    columns, rows = joined.choose(columns * rows, columns), joined.choose(rows.at_most(1), rows)

    def moved(writing: Pointer, reading: Pointer, lanes: int) -> Value:
        return writing.load(lanes) + reading.load(lanes) if add else reading.load(lanes)

    def copy_in(lanes: int) -> None:
        last = columns - lanes
        with code.loop(0, planes) as plane, code.loop(0, rows) as row:
            writing = to.pointer(ELEMENTS[dtype]) + (plane * to_plane + row * to_row)
            reading = source.pointer(ELEMENTS[dtype]) + (plane * plane_step + row * row_step)
            if lanes == 1:
                with code.loop(0, columns) as column:
                    place = writing + column * to_column
                    place.store(moved(place, reading + column * column_step, 1))
                return
            tail = moved(writing + last, reading + last, lanes)  # overlaps the one before, and needs no mask
            with code.loop(0, last, lanes) as column:
                writing[column] = moved(writing + column, reading + column, lanes)
            writing[last] = tail

    for lanes in sorted({code.lanes(dtype), min(code.lanes(dtype), 4)}, reverse=True):
        with code.when(dense & (columns >= lanes)):
            copy_in(lanes)
            code.leave()
    copy_in(1)


def _turned(vectors: list[Value]) -> list[Value]:
    side = len(vectors)
    half = side // 2
    while half:  # swap the off-diagonal blocks, then those within each block
        for upper in (index for index in range(side) if not index & half):
            a, b = vectors[upper], vectors[upper + half]
            vectors[upper] = a.shuffle(b, [side + j - half if j & half else j for j in range(side)])
            vectors[upper + half] = a.shuffle(b, [side + j if j & half else j + half for j in range(side)])
        half //= 2
    return vectors


@jit.function
def copy_matrix(
    code: Code,
    to: Value,
    pitch: Value,
    source: Value,
    column_step: Value,
    row_step: Value,
    columns: Value,
    rows: Value,
    *,
    dtype: np.dtype,
) -> None:
    """Copy a matrix into rows that are `pitch` apart, turning it in registers if it lies transposed."""
    writing, reading = to.pointer(ELEMENTS[dtype]), source.pointer(ELEMENTS[dtype])
    side = min(code.lanes(dtype), 8)
    with code.when((row_step != 1) | (rows < side) | (columns < side)):
        copy(code, dtype, Grid(writing, 1, pitch), Grid(reading, column_step, row_step), columns, rows)
        code.leave()
    with code.loop(0, columns, side) as left:
        left = left.at_most(columns - side)
        lines = [reading + (left + index) * column_step for index in range(side)]
        with code.loop(0, rows, side) as top:
            top = top.at_most(rows - side)
            corner = writing + (top * pitch + left)
            for index, line in enumerate(_turned([(line + top).load(side) for line in lines])):
                corner[pitch * index] = line


class _Tiles(NamedTuple):
    rows: Word
    columns: Word
    pitch: Word
    column_step: Word
    row_step: Word
    width: Word
    strips: Word
    panels: Word
    matrices: Walk


@jit.glue
def _copy(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is a tile of one matrix: a strip of its rows, in one panel of its columns."""
    tiles = unpack(_Tiles, packed.pointer())
    out, x = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(2))
    starts = code.stack(WORD, 2)
    with code.loop(first, last) as item:
        rest, panel = divmod(item, tiles.panels)
        matrix, strip = divmod(rest, tiles.strips)
        offsets(code, tiles.matrices, matrix, starts)
        top, left = strip * STRIP, panel * tiles.width
        to = out + (starts[0] + top * tiles.pitch + left)
        source = x + (starts[1] + top * tiles.row_step + left * tiles.column_step)
        size = (tiles.columns - left).at_most(tiles.width), (tiles.rows - top).at_most(STRIP)
        code.call(copy_matrix(dtype=dtype), to, tiles.pitch, source, tiles.column_step, tiles.row_step, *size)


@fitted
def _copy_plan(dtype: np.dtype, shape: Shape, to: Shape, source: Shape) -> Callable:
    steps = [[stride // dtype.itemsize for stride in strides] for strides in (to, source)]
    (columns, (_, column_step)), *outer = merged(shape, steps)
    # The rows of a tile run along the source's memory, unless its columns already do.
    along = [dim for dim in outer if dim[1][1] == 1 and column_step != 1] or outer or [(1, (0, 0))]
    rows, (pitch, row_step) = along[0]
    outer = [dim for dim in outer if dim is not along[0]]
    width = STRIP**2 // min(rows, STRIP) * (4 if column_step == 1 else 1)
    counts = ceil_div(rows, STRIP), ceil_div(columns, width)
    tiles = _Tiles(rows, columns, pitch, column_step, row_step, width, *counts, walk(outer, 2))
    return plan(_copy(dtype=dtype), tiles, prod(counts) * prod(size for size, _ in outer), prod(shape) / 2)


def copy_into(out: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Fill `out`, which has no gaps, from an array of the same shape that shares no memory with it."""
    _copy_plan(x.dtype, x.shape, out.strides, x.strides)(out, x)
    return out


def transposed(x: np.ndarray) -> np.ndarray:
    """A batch of matrices with each one transposed, in C order."""
    turned = x.swapaxes(1, 2)
    return copy_into(np.empty(turned.shape, x.dtype), turned)


class _Rows(NamedTuple):
    size: Word  # in bytes


@jit.glue
def _clear(code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value) -> None:
    (size,) = unpack(_Rows, packed.pointer())
    code.clear(operands.pointer()[0].pointer(BYTE) + first * size, (last - first) * size)


@fitted
def _clear_plan(rows: int, size: int) -> Callable:
    return plan(_clear(), _Rows(size), rows, rows * size / 8)


def zeros(shape: Shape, dtype: np.dtype) -> np.ndarray:
    """Like `np.zeros`, but each part is cleared by the thread that will most likely write to it next."""
    out = np.empty(shape, dtype)
    _clear_plan(len(out), out.nbytes // len(out))(out)
    return out
