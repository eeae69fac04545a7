"""Products of a sparse matrix with the middle dimension of a contiguous array, seen as (outer, width, inner)."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from ..portable.resampling import Sparse
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .elementwise import sweep
from .launch import ceil_div, plan
from .records import Word, unpack
from .values import Pointer, Value

LINES = 8  # that share each load of a weight and its place, where `inner` is 1


class _Sizes(NamedTuple):
    outer: Word
    width: Word
    height: Word
    inner: Word


@jit.function
def _times(
    code: Code,
    packed: Value,
    operands: Value,
    first: Value,
    last: Value,
    scratch: Value,
    *,
    dtype: np.dtype,
    wide: bool,
) -> None:
    """An item is a row of the result if `wide`, and else a group of lines, of which the last may repeat one."""
    outer, width, height, inner = unpack(_Sizes, packed.pointer())
    out, x, weights = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(3))
    starts, places = (operands.pointer()[index].pointer() for index in (3, 4))

    def blend(row: Value, sources: list[Pointer], step: Value | int, lanes: int) -> list[Value]:
        totals = [code.variable(code.constant(0, ELEMENTS[dtype], lanes)) for _ in sources]
        with code.loop(starts[row], starts[row + 1]) as tap:
            weight, place = weights[tap], places[tap] * step
            for total, source in zip(totals, sources):
                total.value += (source + place).load(lanes) * weight
        return [total.value for total in totals]

    with code.loop(first, last) as item:
        if wide:
            matrix, row = divmod(item, height)

            def emit(column: Value, lanes: int) -> None:
                (out[item * inner + column],) = blend(row, [x + (matrix * width * inner + column)], inner, lanes)

            sweep(code, 0, inner, code.lanes(dtype), emit, 4)
        else:
            lines = [(item * LINES + each).at_most(outer - 1) for each in range(LINES)]
            sources, targets = [x + line * width for line in lines], [out + line * height for line in lines]
            with code.loop(0, height) as row:
                for target, total in zip(targets, blend(row, sources, 1, 1)):
                    target[row] = total


@fitted
def _plan(dtype: np.dtype, shape: Shape, dim: int, height: int, taps: int) -> tuple[Callable, Shape]:
    outer, inner = prod(shape[:dim]), prod(shape[dim + 1 :])
    items, cycles = (outer * height, outer * taps * inner / 2) if inner > 1 else (ceil_div(outer, LINES), outer * taps)
    launch = plan(_times(dtype=dtype, wide=inner > 1), _Sizes(outer, shape[dim], height, inner), items, cycles)
    return launch, (*shape[:dim], height, *shape[dim + 1 :])


def times(matrix: Sparse, x: np.ndarray, dim: int) -> np.ndarray:
    starts, places, weights, _ = matrix
    launch, shape = _plan(x.dtype, x.shape, dim, len(starts) - 1, len(places))
    launch(out := np.empty(shape, x.dtype), x, weights, starts, places)
    return out
