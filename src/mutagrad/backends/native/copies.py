"""Strided copies, which bring operands into the layouts that tiles read."""

from collections.abc import Callable
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ..geometry import Shape
from ..settings import fitted
from . import casts, jit
from .builder import ELEMENTS, Code
from .elementwise import sweep
from .launch import ceil_div, plan
from .records import Word, unpack
from .values import BYTE, WORD, Pointer, Value
from .walks import Dimension, Walk, merged, offsets, walk

STRIP = 64  # columns that are transposed at a time: a few cache lines
TILE = STRIP**2
SHORT = 8  # a loop over fewer elements than this costs more than they do
_SINGLE = np.dtype(np.float32)
_BITS = {2: "i2", 4: "f4", 8: "f8"}  # by their size, the dtypes that move elements of any other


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


def _turned(vectors: list[Value], group: int) -> list[Value]:
    """A square's transpose. Shuffles are cheapest within a `group` of lanes, or where they move whole groups."""
    side = len(vectors)
    half = side // 2
    while half >= group:  # swap the off-diagonal blocks, then those within each block
        for upper in (index for index in range(side) if not index & half):
            a, b = vectors[upper], vectors[upper + half]
            vectors[upper] = a.shuffle(b, [side + j - half if j & half else j for j in range(side)])
            vectors[upper + half] = a.shuffle(b, [side + j if j & half else j + half for j in range(side)])
        half //= 2
    zipped = [j - j % group + j % group // 2 + j % 2 * side for j in range(side)]
    for _ in range(group.bit_length() - 1):  # interleave the upper rows of each small square with its lower ones
        pairs = [(vectors[at], vectors[at + half]) for at in range(side) if not at & half]
        vectors = [a.shuffle(b, [j + start for j in zipped]) for a, b in pairs for start in (0, half)]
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
            for index, line in enumerate(_turned([(line + top).load(side) for line in lines], 16 // dtype.itemsize)):
                corner[pitch * index] = line


@jit.function
def _move_matrix(
    code: Code, to: Value, pitch: Value, source: Value, column_step: Value, row_step: Value, columns: Value,
    rows: Value, to_step: Value, *, dtype: np.dtype, given: np.dtype, step: int | None, add: bool,
) -> None:  # fmt: skip
    """What `copy_matrix` cannot do: convert, add, or write with gaps. A known `step` is -1, 0 or 1, and has vectors."""
    with code.loop(0, rows) as row:
        writing = to.pointer(casts.stored_as(dtype)) + row * pitch
        reading = source.pointer(casts.stored_as(given)) + row * row_step

        def move(column: Value, lanes: int) -> None:
            place = writing + (column * to_step if step is None else column)
            if step == -1 and lanes > 1:
                value = (reading + (1 - lanes - column)).load(lanes)
                value = value.shuffle(value, range(lanes)[::-1])
            else:
                value = (reading + column * (column_step if step is None else step)).load(lanes if step else 1)
            value = casts.convert(value, given, dtype).spread(lanes)
            if add:
                wide = dtype if dtype in ELEMENTS else _SINGLE
                before, value = (casts.convert(each, dtype, wide) for each in (place.load(lanes), value))
                value = casts.convert(before + value, wide, dtype)
            place.store(value)

        sweep(code, 0, columns, 1 if step is None else code.lanes(dtype), move)


class _Tiles(NamedTuple):
    move: Word  # the function for one tile
    to_bytes: Word  # in an element
    source_bytes: Word
    rows: Word
    columns: Word
    to_step: Word
    pitch: Word
    column_step: Word
    row_step: Word
    height: Word
    width: Word
    strips: Word
    panels: Word
    matrices: Walk


@jit.glue
def _copy(code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value) -> None:
    """An item is a tile of one matrix: a strip of its rows, in one panel of its columns."""
    tiles = unpack(_Tiles, packed.pointer())
    out, x, starts = operands.pointer()[0], operands.pointer()[1], code.stack(WORD, 2)
    with code.loop(first, last) as item:
        rest, panel = divmod(item, tiles.panels)
        matrix, strip = divmod(rest, tiles.strips)
        offsets(code, tiles.matrices, matrix, starts)
        top, left = strip * tiles.height, panel * tiles.width
        to = out + (starts[0] + top * tiles.pitch + left * tiles.to_step) * tiles.to_bytes
        source = x + (starts[1] + top * tiles.row_step + left * tiles.column_step) * tiles.source_bytes
        size = (tiles.columns - left).at_most(tiles.width), (tiles.rows - top).at_most(tiles.height)
        code.call(tiles.move, to, tiles.pitch, source, tiles.column_step, tiles.row_step, *size, tiles.to_step)


def _matrix_of(dims: list[Dimension]) -> tuple[Dimension, Dimension]:
    """Take out the two dimensions that tiles lie in: that of their columns, and that of their rows."""
    if dims[0][0] >= SHORT or len(dims) == 1:
        across = dims.pop(0)
        # The rows of a tile run along the source's memory, unless its columns already do.
        along = [dim for dim in dims if dim[1][1] == 1 and abs(across[1][1]) > 1]
    else:
        along = [dim for dim in dims if dim[0] >= SHORT] or dims[:]
        dims.remove(across := along.pop(0))
    down = (along or dims or [(1, (0, 0))])[0]
    if dims:
        dims.remove(down)
    return across, down


@fitted
def move_plan(dtype: np.dtype, given: np.dtype, shape: Shape, to: Shape, source: Shape, add: bool) -> Callable | None:
    """What stores one array in another or adds it there, given their dtypes and strides. None if nothing here can."""
    if dtype == given and not add and dtype.itemsize in _BITS:
        dtype = given = np.dtype(_BITS[dtype.itemsize])
    if add and given == dtype and dtype.char in "eE":
        possible = casts.can_convert(dtype, _SINGLE)
    else:
        possible = casts.can_convert(given, dtype) and (dtype in ELEMENTS or not add)
    if not possible:
        return None
    dims = merged(shape, [[step // dtype.itemsize for step in to], [step // given.itemsize for step in source]])
    nested = pairwise([(1, (1,)), *dims])
    if prod(shape) > 1 and any(abs(outer[0]) < size * abs(inner[0]) for (size, inner), (_, outer) in nested):
        return None  # the target may overlap itself
    (columns, (to_step, column_step)), (rows, (pitch, row_step)) = _matrix_of(dims)
    step = column_step if to_step == 1 and abs(column_step) <= 1 else None
    if dtype == given and dtype in ELEMENTS and not add and to_step == 1 and column_step > 0:
        move = copy_matrix(dtype=dtype)
    else:
        move = _move_matrix(dtype=dtype, given=given, step=step, add=add)
    width = TILE // min(rows, STRIP) if step is None else 4 * TILE
    height = STRIP if step is None else ceil_div(width, columns)
    counts = ceil_div(rows, height), ceil_div(columns, width)
    steps = to_step, pitch, column_step, row_step
    tiles = _Tiles(move, dtype.itemsize, given.itemsize, rows, columns, *steps, height, width, *counts, walk(dims, 2))
    cycles = prod(shape) * (1 if step is None else 0.5)
    return plan(_copy(), tiles, prod(counts) * prod(size for size, _ in dims), cycles)


def copy_into(out: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Fill `out`, which has no gaps, from an array of the same shape that shares no memory with it."""
    launch: Any = move_plan(x.dtype, x.dtype, x.shape, out.strides, x.strides, False)
    launch(out, x)
    return out


def dense(x: np.ndarray) -> np.ndarray:
    """`x` if it is in C order, or else such a copy, made by a kernel however small it is."""
    return x if x.flags.c_contiguous else copy_into(np.empty(x.shape, x.dtype), x)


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
