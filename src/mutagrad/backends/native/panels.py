"""Matrix products inside other kernels. The right operand lies in panels: strips one tile wide, one after another."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..geometry import Shape
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .copies import Grid, copy_matrix
from .launch import ceil_div, plan
from .layout import NO_BIAS, layout
from .records import Table, Word, unpack
from .tile import Tile, lanes_of, outer_products
from .values import WORD, Pointer, Value

DEPTH = 128  # this much of a panel stays in the first-level cache while the rows pass over it


class Panels(NamedTuple):
    products: Word  # the function
    width: Word
    offsets: Table  # of a panel's rows


@fitted
def panels(dtype: np.dtype, tile: Tile) -> Panels:
    width = tile.columns * lanes_of(dtype)
    return Panels(outer_products(dtype=dtype, tile=tile), width, np.arange(DEPTH) * width)


def fill(code: Code, dtype: np.dtype, to: Pointer, width: Value, source: Grid, depth: Value, columns: Value) -> None:
    """Emit the copy of a matrix into panels. The last is filled up with zeros."""
    code.call(_fill(dtype=dtype), to, width, *source[:3], depth, columns)


@jit.glue
def _fill(
    code: Code, to: Value, width: Value, source: Value, column: Value, row: Value, depth: Value, columns: Value,
    *, dtype: np.dtype,
) -> None:  # fmt: skip
    with code.loop(0, columns, width) as left:
        panel, count = to.pointer(ELEMENTS[dtype]) + left * depth, (columns - left).at_most(width)
        with code.when(count < width):
            code.clear(panel, depth * width)
        start = source.pointer(ELEMENTS[dtype]) + left * column
        code.call(copy_matrix(dtype=dtype), panel, width, start, column, row, count, depth)


def multiply(
    code: Code, dtype: np.dtype, form: Panels, out: Grid, a: Grid, b: Pointer, shape: tuple, add: Any = 0
) -> None:
    """Emit `out = a @ b`, or `+=`, for a shape of (rows, depth, columns). A row of `out` takes whole panels."""
    code.call(_multiply(dtype=dtype), *form, out.start, out.row, *a[:3], b, *shape, add)


@jit.glue
def _multiply(
    code: Code, products: Value, width: Value, offsets: Value, out: Value, out_row: Value,
    a: Value, a_column: Value, a_row: Value, b: Value, rows: Value, depth: Value, columns: Value, add: Value,
    *, dtype: np.dtype,
) -> None:  # fmt: skip
    element, span = ELEMENTS[dtype], code.stack(WORD, 2)
    span[0] = 0
    with code.loop(0, columns, width) as left, code.loop(0, depth, DEPTH) as start:
        sums, span[1] = (out.pointer(element) + left).address, (depth - start).at_most(DEPTH)
        arguments = jit.in_order(
            outer_products,
            out=sums,
            out_row=out_row,
            addend=((add | start) == 0).choose(0, sums),
            addend_row=out_row,
            bias=NO_BIAS.ctypes.data,
            bias_step=0,
            a=a.pointer(element) + start * a_column,
            a_row=a_row,
            a_column=a_column,
            rows=rows,
            b=b.pointer(element) + (left * depth + start * width),
            offsets=offsets,
            spans=span,
            span_step=0,
            panels=1,
            overlap=0,
        )
        code.call(products, *arguments)


class _Matrix(NamedTuple):
    width: Word
    depth: Word
    columns: Word
    row: Word
    column: Word


@jit.glue
def _cut(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is a panel."""
    width, depth, columns, row, column = unpack(_Matrix, packed.pointer())
    out, matrix = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(2))
    left, right = first * width, (last * width).at_most(columns)
    fill(code, dtype, out + left * depth, width, Grid(matrix + left * column, column, row), depth, right - left)


@fitted
def _cut_plan(dtype: np.dtype, shape: Shape, strides: Shape, width: int) -> Callable:
    sizes = _Matrix(width, *shape, *layout(dtype, shape, strides).steps)
    return plan(_cut(dtype=dtype), sizes, ceil_div(shape[1], width), shape[0] * shape[1] / 2)


def in_panels(matrix: np.ndarray, width: int) -> np.ndarray:
    """A copy that many products can share."""
    out = np.empty((ceil_div(matrix.shape[1], width), len(matrix), width), matrix.dtype)
    _cut_plan(matrix.dtype, matrix.shape, matrix.strides, width)(out, matrix)
    return out
