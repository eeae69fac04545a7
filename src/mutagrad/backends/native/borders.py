"""Padding with copies of a contiguous array's own elements, and its gradient."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from ..portable.borders import Border
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .elementwise import sweep
from .launch import plan
from .records import Word, unpack
from .values import Value


class _Sizes(NamedTuple):
    rows: Word
    columns: Word
    padded_rows: Word
    padded_columns: Word
    start: Word
    stop: Word


@jit.function
def _pad(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *,
    dtype: np.dtype, back: bool,
) -> None:  # fmt: skip
    """An item is a block. Going `back`, each padded element is added to the one that it was a copy of."""
    sizes = unpack(_Sizes, packed.pointer())
    plain, padded = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(2))
    rows, columns = (operands.pointer()[index].pointer() for index in (2, 3))
    shift = columns[sizes.start.at_most(sizes.padded_columns - 1)] - sizes.start
    with code.loop(first, last) as item:
        block = plain + item * sizes.rows * sizes.columns
        if back:
            code.clear(block, sizes.rows * sizes.columns)
        with code.loop(0, sizes.padded_rows) as row:
            source = block + rows[row] * sizes.columns
            copy = padded + (item * sizes.padded_rows + row) * sizes.padded_columns

            def move(column: Value, origin: Value, lanes: int) -> None:
                if back:
                    source[origin] = (source + origin).load(lanes) + (copy + column).load(lanes)
                else:
                    copy[column] = (source + origin).load(lanes)

            sweep(code, sizes.start, sizes.stop, code.lanes(dtype), lambda at, lanes: move(at, at + shift, lanes))
            for ends in (0, sizes.start), (sizes.stop, sizes.padded_columns):
                with code.loop(*ends) as column:
                    move(column, columns[column], 1)


@fitted
def _plan(dtype: np.dtype, blocks: int, sizes: _Sizes, back: bool) -> Callable:
    cycles = blocks * sizes.padded_rows * (10 + sizes.padded_columns / 2)
    return plan(_pad(dtype=dtype, back=back), sizes, blocks, cycles)


def _run(border: Border, plain: np.ndarray, padded: np.ndarray, back: bool) -> None:
    inner, _, rows, columns, start, stop = border
    sizes = _Sizes(prod(inner[:-1]), inner[-1], len(rows), len(columns), start, stop)
    _plan(plain.dtype, plain.size // prod(inner), sizes, back)(plain, padded, rows, columns)


def pad(border: Border, x: np.ndarray) -> np.ndarray:
    _run(border, x, out := np.empty(x.shape[: -len(border.inner)] + border.outer, x.dtype), False)
    return out


def pad_grad(border: Border, grad: np.ndarray) -> np.ndarray:
    _run(border, out := np.empty(grad.shape[: -len(border.outer)] + border.inner, grad.dtype), grad, True)
    return out
