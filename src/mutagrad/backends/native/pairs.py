"""The Euclidean distance from each row of a matrix to each later row, from their differences."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .launch import plan, round_up
from .records import Word, unpack
from .values import Value

LANES = 16  # rows are padded with zeros to a multiple of this


class _Sizes(NamedTuple):
    rows: Word
    width: Word


def _place(early: Value, late: Value, rows: Value) -> Value:
    return (early * (2 * rows - early - 3) >> 1) + late - 1


@jit.function
def _distances(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: Any
) -> None:
    """An item is a row."""
    rows, width = unpack(_Sizes, packed.pointer())
    x, out = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(2))
    with code.loop(first, last) as row, code.loop(row + 1, rows) as other:
        total = code.variable(code.constant(0, x.element, LANES))
        with code.loop(0, width, LANES) as at:
            gap = (x + row * width + at).load(LANES) - (x + other * width + at).load(LANES)
            total.value += gap * gap
        out[_place(row, other, rows)] = total.value.sum().sqrt()


@jit.function
def _pulls(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: Any
) -> None:
    """An item is a row, which gets the weighted sum of its differences from all the others."""
    rows, width = unpack(_Sizes, packed.pointer())
    x, weights, out = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(3))
    with code.loop(first, last) as row, code.loop(0, rows) as other, code.when(other != row):
        weight = weights[_place(row.at_most(other), row.at_least(other), rows)]
        with code.loop(0, width, LANES) as at:
            gap = (x + row * width + at).load(LANES) - (x + other * width + at).load(LANES)
            total = out + row * width + at
            total.store(total.load(LANES) + gap * weight)


@fitted
def _plan(kernel: Callable, dtype: np.dtype, rows: int, width: int) -> Callable:
    return plan(kernel(dtype=dtype), _Sizes(rows, width), rows, rows * rows * (5 + width / 8))


def _padded(x: np.ndarray) -> np.ndarray:
    if not x.shape[1] % LANES:
        return np.ascontiguousarray(x)
    wide = np.zeros((len(x), round_up(x.shape[1], LANES)), x.dtype)
    wide[:, : x.shape[1]] = x
    return wide


def distances(x: np.ndarray) -> np.ndarray:
    wide, out = _padded(x), np.empty(len(x) * (len(x) - 1) // 2, x.dtype)
    _plan(_distances, x.dtype, *wide.shape)(wide, out)
    return out


def distances_grad(g: np.ndarray, x: np.ndarray, out: np.ndarray) -> np.ndarray:
    """A zero distance has a zero gradient."""
    wide, weights = _padded(x), np.divide(g, out, np.zeros(out.shape, x.dtype), where=out != 0)
    grad = np.zeros(wide.shape, x.dtype)
    _plan(_pulls, x.dtype, *wide.shape)(wide, weights, grad)
    return np.ascontiguousarray(grad[:, : x.shape[1]])
