"""Bilinear sampling of contiguous (sample, channel, y, x) at the points of a grid of (sample, y, x, coordinate)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .launch import ceil_div, plan
from .records import Word, unpack
from .values import DOUBLE, WORD, Value

ROUNDER = 1.5 * 2.0**52  # a sum with this is rounded to an integer, which lies in its low bits
POINTS = 256  # in an item of the forward pass


class _Sizes(NamedTuple):
    channels: Word
    height: Word
    width: Word
    points: Word
    run: Word  # points in an item
    aligned: Word
    border: Word


class _Axis:
    """Where one coordinate falls: its two neighbours, whether each exists, and how far it is from the first."""

    def __init__(self, coordinate: Value, size: Value, sizes: _Sizes) -> None:
        real, aligned = size.to(coordinate.element), sizes.aligned != 0
        at = aligned.choose((coordinate + 1) / 2 * (real - 1), ((coordinate + 1) * real - 1) / 2)
        held = (sizes.border != 0) & ((at <= 0) | (at >= real - 1))
        self.slope = held.choose(0, aligned.choose(real - 1, real) / 2)
        at = held.choose(at.at_least(0).at_most(real - 1), at)
        near = at.at_least(-2).at_most(real + 1).to(DOUBLE)  # NaN goes outside too
        rounded = near + ROUNDER
        below = (rounded.reinterpret(WORD) & 2**51 - 1) - (near < -0.5).choose(2**51, 0)
        below -= (rounded - ROUNDER > near).choose(1, 0)
        self.fraction = (near - below.to(DOUBLE)).to(at.element) + (at - at)  # NaN if it is not finite
        self.exists = [(place >= 0) & (place < size) for place in (below, below + 1)]
        self.places = [place.at_least(0).at_most(size - 1) for place in (below, below + 1)]
        self.weights = [1 - self.fraction, self.fraction]


@jit.function
def _sample(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, back: bool, dtype: Any
) -> None:
    """An item is a run of one sample's points. Going `back`, `out` holds the gradient that arrives."""
    sizes, zero = unpack(_Sizes, packed.pointer()), code.constant(0, ELEMENTS[dtype])
    image, grid, out, *grads = (operands.pointer()[index].pointer(zero.element) for index in range(5 if back else 3))
    corners = [(0, 0), (0, 1), (1, 0), (1, 1)]
    with code.loop(first, last) as item:
        sample, part = divmod(item, ceil_div(sizes.points, sizes.run))
        with code.loop(part * sizes.run, ((part + 1) * sizes.run).at_most(sizes.points)) as point:
            pair = 2 * (sample * sizes.points + point)
            x, y = _Axis(grid[pair], sizes.width, sizes), _Axis(grid[pair + 1], sizes.height, sizes)
            offsets = [y.places[row] * sizes.width + x.places[column] for row, column in corners]
            exists = [y.exists[row] & x.exists[column] for row, column in corners]
            weights = [y.weights[row] * x.weights[column] for row, column in corners]
            along_x, along_y = code.variable(zero), code.variable(zero)
            with code.loop(sample * sizes.channels, (sample + 1) * sizes.channels) as plane:
                start, result = plane * sizes.height * sizes.width, out + plane * sizes.points + point
                a, b, c, d = (known.choose(image[start + at], 0) for known, at in zip(exists, offsets))
                if not back:
                    result.store(a * weights[0] + b * weights[1] + c * weights[2] + d * weights[3])
                else:
                    g = result.load()
                    for known, at, weight in zip(exists, offsets, weights):
                        with code.when(known):
                            grads[0][start + at] += g * weight
                    along_x.value += g * ((b - a) * y.weights[0] + (d - c) * y.weights[1])
                    along_y.value += g * ((c - a) * x.weights[0] + (d - b) * x.weights[1])
            if back:
                grads[1][pair], grads[1][pair + 1] = along_x.value * x.slope, along_y.value * y.slope


@fitted
def _plan(back: bool, dtype: np.dtype, shape: tuple[int, ...], points: int, aligned: bool, border: bool) -> Callable:
    batch, channels, height, width = shape
    run = points if back else POINTS  # any two points of a sample may add to the same element
    sizes = _Sizes(channels, height, width, points, run, aligned, border)
    cycles = batch * points * (40 + 8 * channels)
    return plan(_sample(back=back, dtype=dtype), sizes, batch * ceil_div(points, run), cycles)


def sample(image: np.ndarray, grid: np.ndarray, aligned: bool, border: bool) -> np.ndarray:
    out = np.empty(image.shape[:2] + grid.shape[1:3], image.dtype)
    launch = _plan(False, image.dtype, image.shape, grid.shape[1] * grid.shape[2], aligned, border)
    launch(np.ascontiguousarray(image), np.ascontiguousarray(grid), out)
    return out


def sample_grads(
    g: np.ndarray, image: np.ndarray, grid: np.ndarray, aligned: bool, border: bool
) -> tuple[np.ndarray, np.ndarray]:
    grads = np.zeros(image.shape, image.dtype), np.empty(grid.shape, grid.dtype)
    launch = _plan(True, image.dtype, image.shape, grid.shape[1] * grid.shape[2], aligned, border)
    launch(*(np.require(array, image.dtype, ["C", "A"]) for array in (image, grid, g)), *grads)
    return grads
