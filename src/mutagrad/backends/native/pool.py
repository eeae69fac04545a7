"""Pooling in up to three dimensions. A plane is all that one channel of one sample has.

Each lane of a vector works on another plane. All lanes then share one window, so edges need no masks, and
one kernel serves every size, stride and dilation, and adaptive windows too.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from math import prod
from operator import gt
from typing import NamedTuple

import numpy as np

from ..geometry import Adaptive, Shape, Window, outside_plane, spans
from ..settings import fitted
from . import copies, jit
from .builder import ELEMENTS, Code
from .launch import ceil_div, plan, raised
from .records import Table, Word, unpack
from .tile import MAX_SIDE, lanes_of
from .values import INT32, WORD, Pointer, Value


class _Axis(NamedTuple):
    count: Word  # of windows
    step: Word  # from tap to tap
    spans: Table  # for each window, where its taps start and stop in a plane


class _Sizes(NamedTuple):
    planes: Word
    in_size: Word
    out_size: Word
    layers: _Axis
    rows: _Axis
    columns: _Axis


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
def _along(code: Code, axis: _Axis) -> Iterator[tuple[Value, Value, Value]]:
    """Loop over the windows of one dimension. Gives the start, the stop and the step of each one's taps."""
    with code.loop(0, 2 * axis.count, 2) as at:
        yield axis.spans[at], axis.spans[at + 1], axis.step


@contextmanager
def _windows(
    code: Code, sizes: _Sizes, items: tuple[Value, Value], dtype: np.dtype, deep: bool, fine: Pointer, *coarse: Pointer
) -> Iterator[tuple]:
    """Loop over the outputs. Gives each one's place, its first tap, a loop over its taps, and the planes.

    Only `deep` planes have more than one layer.
    """
    lanes = _lanes(dtype)
    with code.loop(*items) as item:
        # The lanes that have no plane of their own repeat the last one.
        numbers = [(item * lanes + lane).at_most(sizes.planes - 1) for lane in range(lanes)]
        planes = [_Planes(fine, numbers, sizes.in_size), *(_Planes(array, numbers, sizes.out_size) for array in coarse)]
        place = code.variable(0)
        with (
            _along(code, sizes.layers) if deep else nullcontext((0,)) as layers,
            _along(code, sizes.rows) as (top, bottom, row_step),
            _along(code, sizes.columns) as (left, right, column_step),
        ):

            @contextmanager
            def taps() -> Iterator[Value]:
                with (
                    code.loop(*layers) if deep else nullcontext(0) as layer,
                    code.loop(top + layer, bottom + layer, row_step) as line,
                    code.loop(line + left, line + right, column_step) as tap,
                ):
                    yield tap

            yield place.value, top + left + layers[0], taps, *planes
            place.value += 1


@jit.function
def _maxima(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value,
    *, dtype: np.dtype, deep: bool, indexed: bool,
) -> None:  # fmt: skip
    sizes, element, lanes = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype], _lanes(dtype)
    kinds = (element, element, WORD)[: 2 + indexed]
    arrays = (operands.pointer()[index].pointer(kind) for index, kind in enumerate(kinds))
    with _windows(code, sizes, (first, last), dtype, deep, *arrays) as (place, corner, taps, x, *results):
        best = code.variable(code.constant(-np.inf, element, lanes))
        winner = code.variable(corner.to(INT32).spread(lanes))
        with taps() as tap:
            values = x[tap]
            wins = (values > best.value) | (values != values)
            best.value, winner.value = (
                wins.choose(values, best.value),
                wins.choose(tap.to(INT32), winner.value),
            )
        for result, found in zip(results, (best, winner)):
            result[place] = found.value


@jit.function
def _means(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value,
    *, dtype: np.dtype, deep: bool, transposed: bool, overlapping: bool = False,
) -> None:  # fmt: skip
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    *arrays, divisors = (operands.pointer()[index].pointer(element) for index in range(3))
    with _windows(code, sizes, (first, last), dtype, deep, *arrays) as (place, _, taps, fine, coarse):
        if transposed:
            share = coarse[place] / divisors[place]
            with taps() as tap:
                fine[tap] = fine[tap] + share if overlapping else share
        else:
            total = code.variable(code.constant(0, element, _lanes(dtype)))
            with taps() as tap:
                total.value += fine[tap]
            coarse[place] = total.value / divisors[place]


@fitted
def _plan(kernel: Callable, dtype: np.dtype, planes: int, window: Window | Adaptive, **options: bool) -> Callable:
    axes, taps = [_Axis(1, 1, (0, 1))] * 3, 1.0
    for dim, (span, dilation) in enumerate(zip(spans(window), window.dilation), 1):
        step = prod(window.size[dim:])
        axes.append(_Axis(len(span), dilation * step, span * step))
        taps *= int((span[:, 1] - span[:, 0]).sum()) / dilation
    sizes = _Sizes(planes, prod(window.size), prod(window.out), *axes[-3:])
    function = kernel(dtype=dtype, deep=len(window.size) > 2, **options)
    return plan(function, sizes, ceil_div(planes, _lanes(dtype)), planes * (taps + 3 * sizes.out_size))


def max_pool(x: np.ndarray, window: Window | Adaptive, indexed: bool) -> tuple[np.ndarray, ...]:
    out = np.empty((*x.shape[:2], *window.out), x.dtype)
    results = (out, np.empty(out.shape, np.int64)) if indexed else (out,)
    _plan(_maxima, x.dtype, prod(x.shape[:2]), window, indexed=indexed)(x, *results)
    return results


def avg_pool(x: np.ndarray, window: Window | Adaptive, divisor: np.ndarray) -> np.ndarray:
    out = np.empty((*x.shape[:2], *window.out), x.dtype)
    _plan(_means, x.dtype, prod(x.shape[:2]), window, transposed=False)(x, out, divisor)
    return out


def avg_pool_grad(g: np.ndarray, window: Window | Adaptive, divisor: np.ndarray) -> np.ndarray:
    out = copies.zeros((*g.shape[:2], *window.size), g.dtype)
    overlapping = isinstance(window, Adaptive) or any(map(gt, window.kernel, window.stride))
    _plan(_means, g.dtype, prod(g.shape[:2]), window, transposed=True, overlapping=overlapping)(out, g, divisor)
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
    kernel(out, g, np.ascontiguousarray(indices, np.int64), failed)
    if raised(failed):
        raise outside_plane(size)
    return out
