"""Layer and batch normalisation. Each set of statistics is summed and then used while its data is in cache."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .launch import ceil_div, items_for, plan
from .layout import CACHE_LINE
from .records import Word, unpack
from .values import DOUBLE, Pointer, Value

Array = np.ndarray
STRETCH = 2048  # elements that are summed in their own precision before the sum joins a double
ROWS = 128  # the most whose share of the parameters' gradients one item adds up

ROW, CHANNEL = "row", "channel"
# What has statistics of its own: a row, a channel, or this many columns. Those are channels with only one place,
# which take a lane of a vector each.
Kind = str | int


class _Sizes(NamedTuple):
    samples: Word
    units: Word  # rows or channels
    places: Word
    per_item: Word  # units
    frozen: Word  # whether the statistics are given, and so constant


def _units_at_once(kind: Kind) -> int:
    return kind if isinstance(kind, int) else 1


class _Unit:
    """The elements of one row or channel, or of a few columns."""

    def __init__(self, code: Code, sizes: _Sizes, dtype: np.dtype, kind: Kind, index: Value) -> None:
        self.code, self.sizes, self.kind, self.element = code, sizes, kind, ELEMENTS[dtype]
        lanes = code.lanes(dtype)
        # The last vector of columns overlaps the one before.
        self.lanes = _units_at_once(kind)
        self.index = index.at_most(sizes.units - self.lanes)
        self.widths = (4 * lanes, lanes, 1)  # four vectors at a time hide the latency of a sum
        self.count = (sizes.samples * sizes.places).to(DOUBLE)

    def read(self, vector: Pointer) -> Value:
        return (vector + self.index).load(self.lanes)

    def parameter(self, vector: Pointer) -> Callable[[Value, int], Value]:
        """How to load the weight or bias of `lanes` elements from a place."""
        if self.kind == ROW:
            return lambda place, lanes: (vector + place).load(lanes)
        value = self.read(vector)
        return lambda place, lanes: value.spread(lanes)

    def sweep(self, visit: Callable[[Value, Value, int], list[Value] | None], count: int = 0) -> list[Value]:
        """Emit `visit(offset, place, lanes)` on all the elements. Gives the sums of its `count` results."""
        code, sizes = self.code, self.sizes
        totals = [code.variable(code.constant(0, DOUBLE, self.lanes)) for _ in range(count)]

        def add_up(sums: list[Value], offset: Value, start: Value, stop: Value, step: Value | int, lanes: int) -> list:
            running = [code.variable(each) for each in sums]
            with code.loop(start, stop, step) as place:
                for total, term in zip(running, visit(offset + place, place, lanes) or ()):
                    total.value += term
            return [total.value for total in running]

        def join(sums: list[Value]) -> None:
            for total, part in zip(totals, sums):
                total.value += part.to(DOUBLE)

        if isinstance(self.kind, int):
            end, stretch = sizes.samples * sizes.units, sizes.units * (STRETCH // self.widths[0])
            with code.loop(0, end, stretch) as start:
                zeros = [code.constant(0, self.element, self.lanes)] * count
                join(add_up(zeros, self.index, start, (start + stretch).at_most(end), sizes.units, self.lanes))
        else:
            with code.loop(0, sizes.samples) as sample, code.loop(0, sizes.places, STRETCH) as start:
                offset, end = (
                    (sample * sizes.units + self.index) * sizes.places,
                    (start + STRETCH).at_most(sizes.places),
                )
                sums = [code.constant(0, self.element, self.widths[0])] * count
                for lanes in self.widths:
                    stop = end & -lanes
                    sums, start = (
                        add_up([_folded(each, lanes) for each in sums], offset, start, stop, lanes, lanes),
                        stop,
                    )
                join(sums)
        return [total.value for total in totals]

    def mean(self, total: Value) -> Value:
        return (total / self.count).to(self.element)


def _folded(sums: Value, lanes: int) -> Value:
    """The same total in fewer lanes."""
    if lanes == 1:
        return sums.sum()
    while (half := sums.lanes // 2) >= lanes:
        sums = sums.shuffle(sums, range(half)) + sums.shuffle(sums, range(half, 2 * half))
    return sums


def _each_unit(
    code: Code, sizes: _Sizes, dtype: np.dtype, kind: Kind, first: Value, last: Value, body: Callable
) -> None:
    step = _units_at_once(kind)
    with code.loop(first * sizes.per_item, (last * sizes.per_item).at_most(sizes.units), step) as index:
        body(_Unit(code, sizes, dtype, kind, index))


@jit.function
def _forward(
    code: Code,
    packed: Value,
    operands: Value,
    first: Value,
    last: Value,
    scratch: Value,
    *,
    dtype: np.dtype,
    kind: Kind,
) -> None:
    """An item is a few units."""
    sizes = unpack(_Sizes, packed.pointer())
    out, means, variances, x, weight, bias, eps = (operands.pointer()[at].pointer(ELEMENTS[dtype]) for at in range(7))

    def normalise(unit: _Unit) -> None:
        with code.when(sizes.frozen == 0):
            (total,) = unit.sweep(lambda at, _, lanes: [(x + at).load(lanes)], 1)
            means[unit.index] = mean = unit.mean(total)
            (squares,) = unit.sweep(lambda at, _, lanes: [(centred := (x + at).load(lanes) - mean) * centred], 1)
            variances[unit.index] = unit.mean(squares)
        mean, gain = unit.read(means), 1 / (unit.read(variances) + eps[0]).sqrt()
        scale, shift = unit.parameter(weight), unit.parameter(bias)

        def write(at: Value, place: Value, lanes: int) -> None:
            out[at] = (((x + at).load(lanes) - mean) * gain).times_plus(scale(place, lanes), shift(place, lanes))

        unit.sweep(write)

    _each_unit(code, sizes, dtype, kind, first, last, normalise)


@jit.function
def _backward(
    code: Code,
    packed: Value,
    operands: Value,
    first: Value,
    last: Value,
    scratch: Value,
    *,
    dtype: np.dtype,
    kind: Kind,
) -> None:
    """An item is a few units. Rows add to their item's own share of the parameters' gradients."""
    sizes, arrays = (
        unpack(_Sizes, packed.pointer()),
        (operands.pointer()[at].pointer(ELEMENTS[dtype]) for at in range(9)),
    )
    out, weight_grad, bias_grad, g, x, weight, means, variances, eps = arrays

    def differentiate(unit: _Unit, share: Value) -> None:
        mean, gain, scale = unit.read(means), 1 / (unit.read(variances) + eps[0]).sqrt(), unit.parameter(weight)

        def terms(at: Value, place: Value, lanes: int) -> list[Value]:
            grad, standard = (g + at).load(lanes), ((x + at).load(lanes) - mean) * gain
            if kind == ROW:
                for sums, term in ((weight_grad, grad * standard), (bias_grad, grad)):
                    sums[share + place] = (sums + share + place).load(lanes) + term
                grad *= scale(place, lanes)
            return [grad * standard, grad]

        along, total = unit.sweep(terms, 2)
        slope, level = -unit.mean(along) * gain, unit.mean(total)
        if kind != ROW:
            weight_grad[unit.index], bias_grad[unit.index] = along.to(unit.element), total.to(unit.element)
            gain *= unit.read(weight)

        def write(at: Value, place: Value, lanes: int) -> None:
            grad = (g + at).load(lanes) * scale(place, lanes) if kind == ROW else (g + at).load(lanes)
            out[at] = ((x + at).load(lanes) - mean).times_plus(slope.spread(lanes), grad - level) * gain

        if kind == ROW:
            unit.sweep(write)
            return
        with code.either(sizes.frozen != 0) as (constant, measured):
            with constant:
                unit.sweep(lambda at, _, lanes: (out + at).store((g + at).load(lanes) * gain))
            with measured:
                unit.sweep(write)

    with code.loop(first, last) as item:
        share = item * sizes.places
        if kind == ROW:
            code.clear(weight_grad + share, sizes.places)
            code.clear(bias_grad + share, sizes.places)
        _each_unit(code, sizes, dtype, kind, item, item + 1, lambda unit: differentiate(unit, share))


@fitted
def _plan(kernel: Callable, dtype: np.dtype, shape: Shape, frozen: bool) -> tuple[Callable, int]:
    """The kernel, and how many items it has."""
    (samples, units, places), cycles = (1, *shape)[-3:], prod(shape) * dtype.itemsize / 4
    kind: Kind
    if len(shape) == 2:
        kind, per_item = ROW, min(ceil_div(units, items_for(cycles)), ROWS)
    elif places == 1:  # where the last item overlaps the one before, both write the same values
        kind = per_item = next(lanes for lanes in (CACHE_LINE // dtype.itemsize, 4, 1) if lanes <= units)
    else:
        kind, per_item = CHANNEL, 1
    sizes, items = _Sizes(samples, units, places, per_item, frozen), ceil_div(units, per_item)
    return plan(kernel(dtype=dtype, kind=kind), sizes, items, cycles), items


def _parameter(vector: Array | None, x: Array, default: float) -> Array:
    return np.full(x.shape[1], default, x.dtype) if vector is None else np.ascontiguousarray(vector)


def _normalised(
    x: Array, weight: Array | None, bias: Array | None, mean: Array, var: Array, eps: float, frozen: bool
) -> Array:
    out, (kernel, _) = np.empty(x.shape, x.dtype), _plan(_forward, x.dtype, x.shape, frozen)
    parameters = _parameter(weight, x, 1), _parameter(bias, x, 0), np.array(eps, x.dtype)
    kernel(out, mean, var, np.ascontiguousarray(x), *parameters)
    return out


def batch_norm(x: Array, weight: Array | None, bias: Array | None, eps: float) -> tuple[Array, Array, Array]:
    mean, var = np.empty(x.shape[-2], x.dtype), np.empty(x.shape[-2], x.dtype)
    return _normalised(x, weight, bias, mean, var, eps, frozen=False), mean, var


def frozen_batch_norm(x: Array, weight: Array | None, bias: Array | None, mean: Array, var: Array, eps: float) -> Array:
    return _normalised(x, weight, bias, np.ascontiguousarray(mean), np.ascontiguousarray(var), eps, frozen=True)


def batch_norm_grads(
    g: Array, x: Array, weight: Array | None, mean: Array, var: Array, eps: float, frozen: bool = False
) -> tuple[Array, Array, Array]:
    kernel, items = _plan(_backward, x.dtype, x.shape, frozen)
    shape = (items, x.shape[1]) if x.ndim == 2 else x.shape[1]
    out, weight_grad, bias_grad = np.empty(x.shape, x.dtype), np.empty(shape, x.dtype), np.empty(shape, x.dtype)
    operands = map(np.ascontiguousarray, (g, x, _parameter(weight, x, 1), mean, var))
    kernel(out, weight_grad, bias_grad, *operands, np.array(eps, x.dtype))
    return out, weight_grad, bias_grad


layer_norm = batch_norm  # the plan tells rows from channels by the shape


def layer_norm_grads(
    g: Array, x: Array, weight: Array | None, mean: Array, var: Array, eps: float
) -> tuple[Array, Array, Array]:
    out, weight_shares, bias_shares = batch_norm_grads(g, x, weight, mean, var, eps)
    return out, np.add.reduce(weight_shares), np.add.reduce(bias_shares)
