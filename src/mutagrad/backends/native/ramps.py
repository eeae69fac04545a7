"""Evenly spaced numbers."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .elementwise import BLOCK, sweep
from .launch import ceil_div, plan
from .records import Word, unpack
from .values import DOUBLE, Value

LANES = 8


class _Sizes(NamedTuple):
    count: Word


@jit.function
def _ramp(code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: Any) -> None:
    """An item is a block."""
    out, numbers = operands.pointer()[0].pointer(ELEMENTS[dtype]), operands.pointer()[1].pointer(DOUBLE)
    stride, origin = numbers[LANES], numbers[LANES + 1]

    def emit(place: Value, lanes: int) -> None:
        out[place] = ((numbers.load(lanes) + place.to(DOUBLE)) * stride + origin).to(ELEMENTS[dtype])

    sweep(code, first * BLOCK, (last * BLOCK).at_most(unpack(_Sizes, packed.pointer()).count), LANES, emit)


@fitted
def _plan(dtype: np.dtype, count: int) -> Callable:
    return plan(_ramp(dtype=dtype), _Sizes(count), ceil_div(count, BLOCK), count / 2)


def ramp(count: int, stride: float, origin: float, dtype: np.dtype) -> np.ndarray:
    _plan(dtype, count)(out := np.empty(count, dtype), np.array([*range(LANES), stride, origin], np.float64))
    return out
