"""Pooling in two dimensions.

Each lane of a vector works on another plane. All lanes then share one window, so edges need no masks, and
one kernel serves every size, stride and dilation.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import prod
from typing import NamedTuple

import numpy as np

from ..geometry import Shape, Window, outside_plane, plane_window
from ..settings import fitted
from . import copies, jit
from .builder import ELEMENTS, Code
from .launch import ceil_div, plan, raised
from .records import Table, Word, unpack
from .tile import MAX_SIDE, lanes_of
from .values import INT32, WORD, Pointer, Value


class _Sizes(NamedTuple):
    planes: Word
    in_size: Word
    rows: Word
    columns: Word
    row_step: Word
    column_step: Word
    row_spans: Table  # for each output row, where its taps start and stop in a plane
    column_spans: Table


def _lanes(dtype: np.dtype) -> int:
    return min(lanes_of(dtype), MAX_SIDE)  # a lane takes an address register


class _Planes:
    """One plane of an array for each lane."""

    def __init__(self, array: Pointer, numbers: list[Value], size: Value) -> None:
        self.starts = [array + number * size for number in numbers]

    def __getitem__(self, place: Value) -> Value:
        values = self.starts[0][place].spread(len(self.starts))
        for lane, start in enumerate(self.starts[1:], 1):
            values = values.with_lane(lane, start[place])
        return values

    def __setitem__(self, place: Value, values: Value) -> None:
        for lane, start in enumerate(self.starts):
            start[place] = values.lane(lane).to(start.element)


@contextmanager
def _windows(
    code: Code, sizes: _Sizes, items: tuple[Value, Value], dtype: np.dtype, fine: Pointer, *coarse: Pointer
) -> Iterator[tuple]:
    """Loop over the outputs. Gives each one's place, its first tap, a loop over its taps, and the planes."""
    lanes = _lanes(dtype)
    with code.loop(*items) as item:
        # The lanes that have no plane of their own repeat the last one.
        numbers = [(item * lanes + lane).at_most(sizes.planes - 1) for lane in range(lanes)]
        planes = [_Planes(fine, numbers, sizes.in_size)]
        planes += [_Planes(array, numbers, sizes.rows * sizes.columns) for array in coarse]
        with code.loop(0, sizes.rows) as row:
            top, bottom = sizes.row_spans[2 * row], sizes.row_spans[2 * row + 1]
            with code.loop(0, sizes.columns) as column:
                left, right = sizes.column_spans[2 * column], sizes.column_spans[2 * column + 1]

                @contextmanager
                def taps() -> Iterator[Value]:
                    with (
                        code.loop(top, bottom, sizes.row_step) as line,
                        code.loop(line + left, line + right, sizes.column_step) as tap,
                    ):
                        yield tap

                yield row * sizes.columns + column, top + left, taps, *planes


@jit.function
def _maxima(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    sizes, element, lanes = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype], _lanes(dtype)
    arrays = (operands.pointer()[index].pointer(kind) for index, kind in enumerate((element, element, WORD)))
    with _windows(code, sizes, (first, last), dtype, *arrays) as (place, corner, taps, x, out, indices):
        best = code.variable(code.constant(-np.inf, element, lanes))
        winner = code.variable(corner.to(INT32).spread(lanes))
        with taps() as tap:
            values = x[tap]
            wins = (values > best.value) | (values != values)
            best.value, winner.value = (
                wins.choose(values, best.value),
                wins.choose(tap.to(INT32), winner.value),
            )
        out[place], indices[place] = best.value, winner.value


@jit.function
def _means(
    code: Code,
    packed: Value,
    operands: Value,
    first: Value,
    last: Value,
    scratch: Value,
    *,
    dtype: np.dtype,
    transposed: bool,
) -> None:
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    *arrays, divisors = (operands.pointer()[index].pointer(element) for index in range(3))
    with _windows(code, sizes, (first, last), dtype, *arrays) as (place, _, taps, fine, coarse):
        if transposed:
            share = coarse[place] / divisors[place]
            with taps() as tap:
                fine[tap] += share
        else:
            total = code.variable(code.constant(0, element, _lanes(dtype)))
            with taps() as tap:
                total.value += fine[tap]
            coarse[place] = total.value / divisors[place]


def _spans(size: int, kernel: int, stride: int, padding: int, dilation: int, count: int) -> np.ndarray:
    starts = np.arange(count) * stride - padding
    stops = np.minimum(starts + (kernel - 1) * dilation + 1, size)
    return np.stack([np.where(starts < 0, starts % dilation, starts), stops], axis=1)


@fitted
def _plan(kernel: Callable, dtype: np.dtype, planes: int, window: Window, **options: bool) -> Callable:
    window = plane_window(window)
    (row_spans, column_spans), width = map(_spans, *window), window.size[1]
    (rows, columns), steps = window.out, (window.dilation[0] * width, window.dilation[1])
    sizes = _Sizes(planes, prod(window.size), rows, columns, *steps, row_spans * width, column_spans)
    cycles = planes * prod(window.out) * (prod(window.kernel) + 3)
    return plan(kernel(dtype=dtype, **options), sizes, ceil_div(planes, _lanes(dtype)), cycles)


def max_pool(x: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray]:
    out = np.empty((*x.shape[:2], *window.out), x.dtype)
    indices = np.empty(out.shape, np.int64)
    _plan(_maxima, x.dtype, prod(x.shape[:2]), window)(x, out, indices)
    return out, indices


def avg_pool(x: np.ndarray, window: Window, divisor: np.ndarray) -> np.ndarray:
    out = np.empty((*x.shape[:2], *window.out), x.dtype)
    kernel = _plan(_means, x.dtype, prod(x.shape[:2]), window, transposed=False)
    kernel(x, out, divisor.astype(x.dtype, order="C"))
    return out


def avg_pool_grad(g: np.ndarray, window: Window, divisor: np.ndarray) -> np.ndarray:
    out = copies.zeros((*g.shape[:2], *window.size), g.dtype)
    kernel = _plan(_means, g.dtype, prod(g.shape[:2]), window, transposed=True)
    kernel(out, np.ascontiguousarray(g), divisor.astype(g.dtype, order="C"))
    return out


class _Scatter(NamedTuple):
    count: Word  # of indices in a plane
    size: Word


@jit.function
def _scatter(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is a plane. Indices are data, so this kernel checks them, and reports a bad one in `failed`."""
    sizes, element = unpack(_Scatter, packed.pointer()), ELEMENTS[dtype]
    kinds = element, element, WORD, WORD
    out, g, indices, failed = (operands.pointer()[index].pointer(kind) for index, kind in enumerate(kinds))
    with code.loop(first, last) as number:
        plane = out + number * sizes.size
        code.clear(plane, sizes.size)
        with code.loop(number * sizes.count, (number + 1) * sizes.count) as place:
            index = indices[place]
            with code.when((index < 0) | (index >= sizes.size)):
                failed[0] = 1
                code.leave()
            plane[index] += g[place]


@fitted
def _scatter_plan(dtype: np.dtype, planes: int, count: int, size: int) -> Callable:
    return plan(_scatter(dtype=dtype), _Scatter(count, size), planes, planes * (2 * count + size / 4))


def max_pool_grad(g: np.ndarray, indices: np.ndarray, input_shape: Shape) -> np.ndarray:
    out, failed, size = np.empty(input_shape, g.dtype), copies.zeros((1,), np.dtype(np.int64)), prod(input_shape[2:])
    kernel = _scatter_plan(g.dtype, prod(g.shape[:2]), prod(g.shape[2:]), size)
    kernel(out, np.ascontiguousarray(g), np.ascontiguousarray(indices, np.int64), failed)
    if raised(failed):
        raise outside_plane(size)
    return out
