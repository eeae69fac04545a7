"""Strided copies, which bring operands into the layouts that tiles read."""

from typing import Any, NamedTuple

import numpy as np

from . import jit
from .builder import ELEMENTS, Code
from .values import Pointer, Value


class Grid(NamedTuple):
    """Elements in memory, and the distances between their columns, rows and planes."""

    start: Pointer
    column: Any = 1
    row: Any = 0
    plane: Any = 0


def copy(
    code: Code, dtype: np.dtype, to: Grid, source: Grid, columns: Any, rows: Any = 1, planes: Any = 1
) -> None:
    """Emit a copy of planes by rows by columns."""
    code.call(_copy(dtype=dtype), *to, *source, columns, rows, planes)


@jit.function
def _copy(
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
) -> None:
    def copy_in(lanes: int) -> None:
        last = columns - lanes
        with code.loop(0, planes) as plane, code.loop(0, rows) as row:
            writing = to.pointer(ELEMENTS[dtype]) + (plane * to_plane + row * to_row)
            reading = source.pointer(ELEMENTS[dtype]) + (plane * plane_step + row * row_step)
            if lanes == 1:
                with code.loop(0, columns) as column:
                    writing[column * to_column] = reading[column * column_step]
                return
            with code.loop(0, last, lanes) as column:
                writing[column] = (reading + column).load(lanes)
            writing[last] = (reading + last).load(lanes)  # overlaps the one before, and needs no mask

    for lanes in sorted({code.lanes(dtype), min(code.lanes(dtype), 4)}, reverse=True):
        with code.when((to_column == 1) & (column_step == 1) & (columns >= lanes)):
            copy_in(lanes)
            code.leave()
    copy_in(1)


def _transposed(vectors: list[Value]) -> list[Value]:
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
            for index, line in enumerate(_transposed([(line + top).load(side) for line in lines])):
                corner[pitch * index] = line
