"""Softmax, its logarithm and their gradients, along contiguous rows. A row stays in cache from pass to pass."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..settings import fitted
from . import functions, jit
from .builder import ELEMENTS, Code
from .elementwise import sweep
from .launch import plan
from .records import Word, unpack
from .reductions import RUN, SUM, Combiner, fold
from .values import DOUBLE, Pointer, Value

_PEAK = Combiner(Value.at_least, -np.inf)  # may miss a NaN, which then spoils the sum all the same


class _Rows(NamedTuple):
    columns: Word


def _long_sum(code: Code, dtype: np.dtype, columns: Value, term: Callable) -> Value:
    total = code.variable(code.constant(0, DOUBLE))
    with code.loop(0, columns, RUN // 2) as start:
        total.value += fold(code, SUM, dtype, start, (start + RUN // 2).at_most(columns), term, 2).to(DOUBLE)
    return total.value.to(ELEMENTS[dtype])


def _map(code: Code, dtype: np.dtype, out: Pointer, columns: Value, term: Callable) -> None:
    sweep(code, 0, columns, code.lanes(dtype), lambda place, lanes: (out + place).store(term(place, lanes)))


@jit.function
def _forward(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype, log: bool
) -> None:
    """An item is a row."""
    (columns,) = unpack(_Rows, packed.pointer())
    with code.loop(first, last) as row:
        out, x = (operands.pointer()[index].pointer(ELEMENTS[dtype]) + row * columns for index in range(2))
        peak = fold(code, _PEAK, dtype, 0, columns, lambda place, lanes: (x + place).load(lanes), 2)

        def weight(place: Value, lanes: int) -> Value:
            value = functions.exp((x + place).load(lanes) - peak)
            if not log:
                out[place] = value
            return value

        total = _long_sum(code, dtype, columns, weight)
        if log:
            offset = functions.log(total)
            _map(code, dtype, out, columns, lambda place, lanes: (x + place).load(lanes) - peak - offset)
        else:
            scale = 1 / total
            _map(code, dtype, out, columns, lambda place, lanes: (out + place).load(lanes) * scale)


@jit.function
def _backward(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype, log: bool
) -> None:
    """An item is a row."""
    (columns,) = unpack(_Rows, packed.pointer())
    with code.loop(first, last) as row:
        out, *given = (operands.pointer()[index].pointer(ELEMENTS[dtype]) + row * columns for index in range(3))

        def reading(formula: Callable[[Value, Value], Value]) -> Callable:
            return lambda place, lanes: formula(*((each + place).load(lanes) for each in given))

        total = _long_sum(code, dtype, columns, reading(lambda g, y: g if log else g * y))
        _map(code, dtype, out, columns, reading(lambda g, y: g - functions.exp(y) * total if log else y * (g - total)))


@fitted
def _plan(kernel: Callable, dtype: np.dtype, log: bool, size: int, columns: int) -> Callable:
    return plan(kernel(dtype=dtype, log=log), _Rows(columns), size // columns, size * dtype.itemsize / 2)


def _run(kernel: Callable, log: bool, *arrays: np.ndarray) -> np.ndarray:
    out = np.empty(arrays[0].shape, arrays[0].dtype)
    _plan(kernel, out.dtype, log, out.size, out.shape[-1])(out, *map(np.ascontiguousarray, arrays))
    return out


def forward(x: np.ndarray, log: bool) -> np.ndarray:
    return _run(_forward, log, x)


def backward(g: np.ndarray, out: np.ndarray, log: bool) -> np.ndarray:
    return _run(_backward, log, g, out)
