"""Linear or nearest sampling of contiguous (sample, channel, *sizes) at a grid of (sample, *places, coordinate)."""

from collections.abc import Callable
from functools import reduce
from itertools import product
from math import prod
from operator import add, and_, mul
from typing import Any, NamedTuple

import numpy as np

from ..copies import contiguous, zeros
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .elementwise import sweep
from .launch import ceil_div, plan
from .records import Table, Word, unpack
from .values import DOUBLE, WORD, Pointer, Value

ROUNDER = 1.5 * 2.0**52  # a sum with this is rounded to an integer, which lies in its low bits
POINTS = 256  # in an item of the forward pass


class _Sizes(NamedTuple):
    channels: Word
    lengths: Table  # of the dimensions, with x first
    size: Word  # of a plane or a volume
    points: Word
    aligned: Word
    border: Word


class _Axis:
    """Where one coordinate falls: its two neighbours or the closest, whether each exists, and their weights."""

    def __init__(self, coordinate: Value, size: Value, sizes: _Sizes, closest: bool) -> None:
        real, aligned = size.to(coordinate.element), sizes.aligned != 0
        at = aligned.choose((coordinate + 1) / 2 * (real - 1), ((coordinate + 1) * real - 1) / 2)
        held = (sizes.border != 0) & ((at <= 0) | (at >= real - 1))
        self.slope = held.choose(0, aligned.choose(real - 1, real) / 2)
        at = held.choose(at.at_least(0).at_most(real - 1), at)
        near = at.at_least(-2).at_most(real + 1).to(DOUBLE)  # NaN goes outside too
        rounded = near + ROUNDER
        below = (rounded.reinterpret(WORD) & 2**51 - 1) - (near < -0.5).choose(2**51, 0)
        if closest:
            places, self.weights = [below], [at.matched(1)[1]]
        else:
            nearest = rounded - ROUNDER
            below -= (nearest > near).choose(1, 0)
            floor = (nearest > near).choose(nearest - 1, nearest)
            fraction = (near - floor).to(at.element) + (at - at)  # NaN if it is not finite
            places, self.weights = [below, below + 1], [1 - fraction, fraction]
        self.exists = [(place >= 0) & (place < size) for place in places]
        self.places = [place.at_least(0).at_most(size - 1) for place in places]


class _Point:
    """The elements around a point, or the closest: their places in a plane, which exist, and their weights."""

    def __init__(self, coordinates: Pointer, sizes: _Sizes, rank: int, closest: bool, lanes: int = 1) -> None:
        mixed = coordinates.load(rank * lanes)
        apart = [
            mixed.lane(n) if lanes == 1 else mixed.shuffle(mixed, range(n, mixed.lanes, rank)) for n in range(rank)
        ]
        self.axes = [_Axis(coordinate, sizes.lengths[n], sizes, closest) for n, coordinate in enumerate(apart)]
        self.offsets = self.axes[-1].places
        for n in reversed(range(rank - 1)):
            self.offsets = [outer * sizes.lengths[n] + at for outer, at in product(self.offsets, self.axes[n].places)]
        self.exists = _combined(and_, [axis.exists for axis in self.axes])
        self.weights = _combined(mul, [axis.weights for axis in self.axes])

    def rise(self, values: list[Value], n: int) -> Value:
        """The slope along one axis, of the blend of the elements' values."""
        steps = [values[at + 2**n] - values[at] for at in range(len(values)) if not at & 2**n]
        weights = _combined(mul, [axis.weights for axis in self.axes if axis is not self.axes[n]])
        return reduce(add, map(mul, steps, weights))


def _combined(operator: Callable, by_axis: list[list[Value]]) -> list[Value]:
    """One value from each axis, for each corner. The first axis changes fastest."""
    return [reduce(operator, corner) for corner in product(*reversed(by_axis))]


@jit.function
def _sample(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value,
    *, dtype: Any, rank: int, closest: bool,
) -> None:  # fmt: skip
    """An item is a run of one sample's points. They are located once, and then read from each plane in turn."""
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    image, grid, out = (operands.pointer()[index].pointer(element) for index in range(3))
    corners = range(1 if closest else 2**rank)
    offsets, known, weights = ([code.stack(kind, POINTS) for _ in corners] for kind in (WORD, element, element))
    with code.loop(first, last) as item:
        sample, part = divmod(item, ceil_div(sizes.points, POINTS))
        start, count = part * POINTS, (sizes.points - part * POINTS).at_most(POINTS)

        def locate(at: Value, lanes: int) -> None:
            point = _Point(grid + rank * (sample * sizes.points + start + at), sizes, rank, closest, lanes)
            for n in corners:
                offsets[n][at], weights[n][at] = point.offsets[n], point.weights[n]
                known[n][at] = point.exists[n].to(element)

        sweep(code, 0, count, 4, locate)
        with code.loop(sample * sizes.channels, (sample + 1) * sizes.channels) as plane:
            values, results = image + plane * sizes.size, out + plane * sizes.points + start

            def blend(at: Value, lanes: int) -> None:
                terms = []
                for n in corners:
                    found = values[offsets[n][at]].spread(lanes)
                    for lane in range(1, lanes):
                        found = found.with_lane(lane, values[offsets[n][at + lane]])
                    terms.append(((known[n] + at).load(lanes) > 0).choose(found, 0) * (weights[n] + at).load(lanes))
                results[at] = reduce(add, terms)

            sweep(code, 0, count, min(code.lanes(dtype), 4), blend)


@jit.function
def _sample_back(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value,
    *, dtype: Any, rank: int, closest: bool,
) -> None:  # fmt: skip
    """An item is a sample, since any two of its points may add to the same element."""
    sizes, zero = unpack(_Sizes, packed.pointer()), code.constant(0, ELEMENTS[dtype])
    image, grid, arriving, image_grad, grid_grad = (
        operands.pointer()[index].pointer(zero.element) for index in range(5)
    )
    with code.loop(first, last) as sample, code.loop(0, sizes.points) as at:
        entry = rank * (sample * sizes.points + at)
        point, rises = _Point(grid + entry, sizes, rank, closest), [code.variable(zero) for _ in range(rank)]
        with code.loop(sample * sizes.channels, (sample + 1) * sizes.channels) as plane:
            start, g = plane * sizes.size, arriving[plane * sizes.points + at]
            if not closest:
                values = [known.choose(image[start + place], 0) for known, place in zip(point.exists, point.offsets)]
                for n, rise in enumerate(rises):
                    rise.value += g * point.rise(values, n)
            for known, place, weight in zip(point.exists, point.offsets, point.weights):
                with code.when(known):
                    image_grad[start + place] += g * weight
        for n, (rise, axis) in enumerate(zip(rises, point.axes)):
            grid_grad[entry + n] = rise.value * axis.slope


@fitted
def _plan(
    back: bool, dtype: np.dtype, shape: tuple[int, ...], points: int, aligned: bool, border: bool, closest: bool
) -> Callable:
    batch, channels, *lengths = shape
    sizes = _Sizes(channels, lengths[::-1], prod(lengths), points, aligned, border)
    kernel = (_sample_back if back else _sample)(dtype=dtype, rank=len(lengths), closest=closest)
    cycles = batch * points * (10 + 2 * channels) * 2 ** len(lengths)
    return plan(kernel, sizes, batch if back else batch * ceil_div(points, POINTS), cycles)


def sample(image: np.ndarray, grid: np.ndarray, *options: bool) -> np.ndarray:
    """The options are whether corners are aligned, the border goes on outside, and only the closest is read."""
    out = np.empty(image.shape[:2] + grid.shape[1:-1], image.dtype)
    launch = _plan(False, image.dtype, image.shape, prod(grid.shape[1:-1]), *options)
    launch(contiguous(image), contiguous(grid), out)
    return out


def sample_grads(g: np.ndarray, image: np.ndarray, grid: np.ndarray, *options: bool) -> tuple[np.ndarray, np.ndarray]:
    grads = zeros(image.shape, image.dtype), np.empty(grid.shape, grid.dtype)
    launch = _plan(True, image.dtype, image.shape, prod(grid.shape[1:-1]), *options)
    launch(contiguous(image), contiguous(grid), contiguous(g.astype(image.dtype, copy=False)), *grads)
    return grads
