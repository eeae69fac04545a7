"""Batches of linear systems so small that LAPACK would spend its time getting started. They are solved in float64."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .launch import plan
from .records import Table, Word, unpack
from .values import DOUBLE, Pointer, Value

ORDER = 12  # the most rows, and the most right-hand sides
PITCH = 2 * ORDER  # of the rows of `[a | b]`


class _Sizes(NamedTuple):
    count: Word
    order: Word
    sides: Word
    triangular: Word
    unit: Word
    steps: Table  # three for each of `a` and `b`


def _subtract(code: Code, row: Pointer, other: Pointer, factor: Value, start: Value, stop: Value) -> None:
    with code.loop(start, stop) as column:
        row[column] = row[column] - factor * other[column]


@jit.function
def _solve(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is a system. Elimination with partial pivoting leaves an upper triangle, and substitution follows."""
    count, order, sides, triangular, unit, steps = unpack(_Sizes, packed.pointer())
    a, b, out = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(3))
    pivots, work, width = operands.pointer()[3].pointer(DOUBLE), code.stack(DOUBLE, ORDER * PITCH), order + sides
    with code.loop(first, last) as item:
        with code.loop(0, order) as row:
            for source, along, left, columns in (a, steps, 0, order), (b, steps + 3, order, sides):
                with code.loop(0, columns) as column:
                    element = source[item * along[0] + row * along[1] + column * along[2]]
                    work[row * PITCH + left + column] = element.to(DOUBLE)
        with code.when(triangular == 0), code.loop(0, order) as k:
            top, best = work + k * PITCH, code.variable(k)
            with code.loop(k + 1, order) as row:
                best.value = (abs(work[row * PITCH + k]) > abs(work[best.value * PITCH + k])).choose(row, best.value)
            chosen = work + best.value * PITCH
            with code.loop(k, width) as column:
                top[column], chosen[column] = chosen[column], top[column]
            pivots[k * count + item] = (best.value == k).choose(top[k], -top[k])
            with code.loop(k + 1, order) as row:
                _subtract(code, work + row * PITCH, top, work[row * PITCH + k] / top[k], k + 1, width)
        with code.loop(0, order) as done:
            row = order - 1 - done
            line = work + row * PITCH
            with code.loop(row + 1, order) as known:
                _subtract(code, line, work + known * PITCH, line[known], order, width)
            with code.loop(0, sides) as side:
                line[order + side] = solved = line[order + side] / (unit != 0).choose(
                    code.constant(1, DOUBLE), line[row]
                )
                out[(item * order + row) * sides + side] = solved.to(out.element)


@fitted
def _plan(dtype: np.dtype, shape: Shape, strides: Shape, triangular: bool, unit: bool) -> Callable:
    count, order, sides = shape
    sizes = _Sizes(count, order, sides, triangular, unit, [stride // dtype.itemsize for stride in strides])
    return plan(_solve(dtype=dtype), sizes, count, count * order * (order + 8) * (order + sides))


def solve(a: np.ndarray, b: np.ndarray, triangular: bool = False, unit: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """For equal batches: the solutions, and along a new first dimension the pivots, negated where rows were swapped.

    If `triangular`, only the upper triangle of `a` counts, its diagonal is ones if `unit`, and the pivots are not set.
    """
    out, pivots, (order, sides) = np.empty(b.shape, b.dtype), np.empty((a.shape[-1], *a.shape[:-2])), b.shape[-2:]
    a = a.reshape(-1, order, order)
    b = b.reshape(len(a), order, sides)
    _plan(a.dtype, b.shape, a.strides + b.strides, triangular, unit)(a, b, out, pivots)
    return out, pivots
