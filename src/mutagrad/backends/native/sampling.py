"""Bilinear or nearest sampling of contiguous (sample, channel, y, x) at a grid of (sample, y, x, coordinate)."""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..copies import contiguous, zeros
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .elementwise import sweep
from .launch import ceil_div, plan
from .records import Word, unpack
from .values import DOUBLE, WORD, Pointer, Value

ROUNDER = 1.5 * 2.0**52  # a sum with this is rounded to an integer, which lies in its low bits
POINTS = 256  # in an item of the forward pass


class _Sizes(NamedTuple):
    channels: Word
    height: Word
    width: Word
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
    """The four elements around a point, or the closest: their places in a plane, which exist, and their weights."""

    def __init__(self, pair: Pointer, sizes: _Sizes, closest: bool, lanes: int = 1) -> None:
        both = pair.load(2 * lanes)
        across, down = (both.lane(n) if lanes == 1 else both.shuffle(both, range(n, 2 * lanes, 2)) for n in range(2))
        self.x, self.y = x, y = _Axis(across, sizes.width, sizes, closest), _Axis(down, sizes.height, sizes, closest)
        corners = list(product(range(len(y.places)), repeat=2))
        self.offsets = [y.places[row] * sizes.width + x.places[column] for row, column in corners]
        self.exists = [y.exists[row] & x.exists[column] for row, column in corners]
        self.weights = [y.weights[row] * x.weights[column] for row, column in corners]


@jit.function
def _sample(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: Any, closest: bool
) -> None:
    """An item is a run of one sample's points. They are located once, and then read from each plane in turn."""
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    image, grid, out = (operands.pointer()[index].pointer(element) for index in range(3))
    corners = range(1 if closest else 4)
    offsets, known, weights = ([code.stack(kind, POINTS) for _ in corners] for kind in (WORD, element, element))
    with code.loop(first, last) as item:
        sample, part = divmod(item, ceil_div(sizes.points, POINTS))
        start, count = part * POINTS, (sizes.points - part * POINTS).at_most(POINTS)

        def locate(at: Value, lanes: int) -> None:
            point = _Point(grid + 2 * (sample * sizes.points + start + at), sizes, closest, lanes)
            for n in corners:
                offsets[n][at], weights[n][at] = point.offsets[n], point.weights[n]
                known[n][at] = point.exists[n].to(element)

        sweep(code, 0, count, 4, locate)
        with code.loop(sample * sizes.channels, (sample + 1) * sizes.channels) as plane:
            values, results = image + plane * sizes.height * sizes.width, out + plane * sizes.points + start

            def blend(at: Value, lanes: int) -> None:
                terms = []
                for n in corners:
                    found = values[offsets[n][at]].spread(lanes)
                    for lane in range(1, lanes):
                        found = found.with_lane(lane, values[offsets[n][at + lane]])
                    terms.append(((known[n] + at).load(lanes) > 0).choose(found, 0) * (weights[n] + at).load(lanes))
                results[at] = sum(terms[1:], terms[0])

            sweep(code, 0, count, min(code.lanes(dtype), 4), blend)


@jit.function
def _sample_back(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: Any, closest: bool
) -> None:
    """An item is a sample, since any two of its points may add to the same element."""
    sizes, zero = unpack(_Sizes, packed.pointer()), code.constant(0, ELEMENTS[dtype])
    image, grid, arriving, image_grad, grid_grad = (
        operands.pointer()[index].pointer(zero.element) for index in range(5)
    )
    with code.loop(first, last) as sample, code.loop(0, sizes.points) as at:
        pair = 2 * (sample * sizes.points + at)
        point, along_x, along_y = _Point(grid + pair, sizes, closest), code.variable(zero), code.variable(zero)
        x, y = point.x, point.y
        with code.loop(sample * sizes.channels, (sample + 1) * sizes.channels) as plane:
            start, g = plane * sizes.height * sizes.width, arriving[plane * sizes.points + at]
            if not closest:
                a, b, c, d = (known.choose(image[start + at], 0) for known, at in zip(point.exists, point.offsets))
                along_x.value += g * ((b - a) * y.weights[0] + (d - c) * y.weights[1])
                along_y.value += g * ((c - a) * x.weights[0] + (d - b) * x.weights[1])
            for known, place, weight in zip(point.exists, point.offsets, point.weights):
                with code.when(known):
                    image_grad[start + place] += g * weight
        grid_grad[pair], grid_grad[pair + 1] = along_x.value * x.slope, along_y.value * y.slope


@fitted
def _plan(
    back: bool, dtype: np.dtype, shape: tuple[int, ...], points: int, aligned: bool, border: bool, closest: bool
) -> Callable:
    batch, channels, height, width = shape
    sizes = _Sizes(channels, height, width, points, aligned, border)
    cycles = batch * points * (40 + 8 * channels)
    if back:
        return plan(_sample_back(dtype=dtype, closest=closest), sizes, batch, cycles)
    return plan(_sample(dtype=dtype, closest=closest), sizes, batch * ceil_div(points, POINTS), cycles)


def sample(image: np.ndarray, grid: np.ndarray, *options: bool) -> np.ndarray:
    """The options are whether corners are aligned, the border goes on outside, and only the closest is read."""
    out = np.empty(image.shape[:2] + grid.shape[1:3], image.dtype)
    launch = _plan(False, image.dtype, image.shape, grid.shape[1] * grid.shape[2], *options)
    launch(contiguous(image), contiguous(grid), out)
    return out


def sample_grads(g: np.ndarray, image: np.ndarray, grid: np.ndarray, *options: bool) -> tuple[np.ndarray, np.ndarray]:
    grads = zeros(image.shape, image.dtype), np.empty(grid.shape, grid.dtype)
    launch = _plan(True, image.dtype, image.shape, grid.shape[1] * grid.shape[2], *options)
    launch(contiguous(image), contiguous(grid), contiguous(g.astype(image.dtype, copy=False)), *grads)
    return grads
