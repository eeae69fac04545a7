"""Normalisation. Each set of statistics is summed and then used while its data is in cache."""

from collections.abc import Callable, Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from ..geometry import Grouping
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .launch import ceil_div, items_for, plan
from .passes import Columns, Place, Runs, strip_width
from .records import Word, float_bits, unpack
from .values import DOUBLE, Pointer, Value

ROWS = 128  # the most whose share of the parameters' gradients one item adds up

# What a unit is. Within a sample: a row with a parameter for each element, or a group of channels.
# Across the samples: a channel, or a column, which is a channel with only one place.
ROW, GROUP, CHANNEL, COLUMN = "row", "group", "channel", "column"


class _Sizes(NamedTuple):
    samples: Word
    groups: Word
    channels: Word  # in a group
    places: Word
    units: Word
    per_item: Word
    size: Word  # of a unit's elements
    centred: Word
    frozen: Word  # whether the statistics are given, and so constant
    eps: Word  # the bits of a double


class _Unit(NamedTuple):
    kind: str
    number: Value  # of its statistics
    channel: Value  # its first
    elements: Runs | Columns

    def parameter(self, at: Place, vector: Pointer) -> Value:
        if self.kind in (ROW, COLUMN):
            return at.across.read(vector + self.channel)
        return (vector + self.channel)[at.run if self.kind == GROUP else 0].spread(at.lanes)


def _units(code: Code, sizes: _Sizes, dtype: np.dtype, kind: str, first: Value, last: Value) -> Iterator[_Unit]:
    samples, groups, channels, places, units, per_item, count = sizes[:7]
    with code.loop(first * per_item, (last * per_item).at_most(units), per_item if kind == COLUMN else 1) as index:
        if kind == COLUMN:
            width = (units - index).at_most(per_item)
            yield _Unit(kind, index, index, Columns(code, dtype, index, width, samples, units))
        elif kind == CHANNEL:
            yield _Unit(kind, index, index, Runs(code, dtype, index * places, places, samples, units * places))
        else:
            runs = (count,) if kind == ROW else (places, channels, places)
            yield _Unit(kind, index, index % groups * channels, Runs(code, dtype, index * count, *runs))


def _gain(sizes: _Sizes, var: Value) -> Value:
    return 1 / (var + sizes.eps.reinterpret(DOUBLE).to(var.element)).sqrt()


@jit.function
def _forward(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype, kind: str
) -> None:
    """An item is a few units."""
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    out, means, variances, x, weight, bias = (operands.pointer()[at].pointer(element) for at in range(6))
    count = sizes.size.to(DOUBLE)

    def distances(at: Place) -> list[Value]:
        return [centred := at.read(x) - at.of(mean), centred * centred]

    for unit in _units(code, sizes, dtype, kind, first, last):
        elements = unit.elements
        mean, gain = elements.cell(), elements.cell()
        whole = Runs(code, dtype, elements.start, sizes.size) if kind == GROUP else elements
        with code.when(sizes.frozen == 0):
            (total,) = whole.sums(lambda at: [at.read(x)])
            for each in elements.units():
                each.keep(mean, (sizes.centred != 0).choose(each.of(total) / count, 0).to(element))
            rest, squares = whole.sums(distances, 2)
            for each in elements.units():  # what rounding has left of the mean would be all there is of equal numbers
                left = (sizes.centred != 0).choose(each.of(rest) / count, 0)
                each.write(means + unit.number, (each.of(mean).to(DOUBLE) + left).to(element))
                variance = each.of(squares) / count - left * left
                each.write(variances + unit.number, (variance < 0).choose(0, variance).to(element))
        for each in elements.units():
            each.keep(mean, each.read(means + unit.number))
            each.keep(gain, _gain(sizes, each.read(variances + unit.number)))
        for at in elements.places():
            standard = (at.read(x) - at.of(mean)) * at.of(gain)
            at.write(out, standard.times_plus(unit.parameter(at, weight), unit.parameter(at, bias)))


@jit.function
def _backward(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype, kind: str
) -> None:
    """An item is a few units. Those within a sample add to their item's own share of the parameters' gradients."""
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    out, weight_grad, bias_grad, g, x, weight, means, variances = (
        operands.pointer()[at].pointer(element) for at in range(8)
    )
    within, count = kind in (ROW, GROUP), sizes.size.to(DOUBLE)

    def terms(at: Place) -> list[Value]:
        found = [at.read(g) * at.only((at.read(x) - at.of(mean)) * at.of(gain), 0), at.read(g)]
        if kind != ROW:
            return found
        for share, term in zip(shares, found):
            at.across.write(share + unit.channel, at.across.read(share + unit.channel) + term)
        return [term * unit.parameter(at, weight) for term in found]

    def group_sums(start: Value) -> list[Pointer]:
        totals = [code.stack(DOUBLE, 1) for _ in shares]
        totals[0][0] = totals[1][0] = 0
        with code.loop(0, sizes.channels) as run:
            sums, channel = (
                Runs(code, dtype, start + run * sizes.places, sizes.places).sums(terms, 2),
                unit.channel + run,
            )
            for total, share, part in zip(totals, shares, sums):
                share[channel] += part[0].to(element)
                total[0] += part[0] * weight[channel].to(DOUBLE)
        return totals

    with code.loop(first, last) as item:
        parameters = sizes.groups * sizes.channels
        shares = [each + item * parameters for each in (weight_grad, bias_grad) if within]
        for share in shares:
            code.clear(share, parameters)
        for unit in _units(code, sizes, dtype, kind, item, item + 1):
            elements = unit.elements
            mean, gain, slope, level = (elements.cell() for _ in range(4))
            for each in elements.units():
                each.keep(mean, each.read(means + unit.number))
                each.keep(gain, _gain(sizes, each.read(variances + unit.number)))
            along, total = group_sums(elements.start) if kind == GROUP else elements.sums(terms, 2)
            for each in elements.units():
                each.keep(slope, -(each.of(along) / count).to(element) * each.of(gain))
                each.keep(level, (sizes.centred != 0).choose(each.of(total) / count, 0).to(element))
                if not within:
                    each.write(weight_grad + unit.number, each.of(along).to(element))
                    each.write(bias_grad + unit.number, each.of(total).to(element))
                    each.keep(gain, each.of(gain) * each.read(weight + unit.number))
            with code.when(sizes.frozen == 0):
                for at in elements.places():
                    grad = at.read(g) * unit.parameter(at, weight) if within else at.read(g)
                    change = (at.read(x) - at.of(mean)).times_plus(at.of(slope), grad - at.of(level))
                    at.write(out, change * at.of(gain))
            if not within:
                with code.when(sizes.frozen != 0):
                    for at in elements.places():
                        at.write(out, at.read(g) * at.of(gain))


@fitted
def planned(dtype: np.dtype, form: Grouping, eps: float, frozen: bool, back: bool) -> tuple[Callable, int]:
    """A function of contiguous arrays, and the number of rows of the parameters' gradients, which are to be summed."""
    (samples, groups, channels, places), units = form.shape, form.units
    cycles = prod(form.shape) * dtype.itemsize / 4
    if form.across:
        kind, per_item = (COLUMN, strip_width(units)) if places == 1 else (CHANNEL, 1)
    else:
        kind, per_item = ROW if places == 1 else GROUP, min(ceil_div(units, items_for(cycles)), ROWS * groups)
    sizes = _Sizes(
        samples,
        groups,
        channels,
        places,
        units,
        per_item,
        prod(form.shape) // units,
        form.centred,
        frozen,
        float_bits(eps),
    )
    items, kernel = ceil_div(units, per_item), (_backward if back else _forward)(dtype=dtype, kind=kind)
    return plan(kernel, sizes, items, cycles), 1 if form.across else items
