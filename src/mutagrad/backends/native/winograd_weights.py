"""Weights on their way to Winograd's points, and their gradients on the way back.

At the points they are (pair of points, panel, channel, plane), where a panel is as many planes of the result as a
register tile is wide.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .copies import copy_matrix
from .launch import ceil_div, plan
from .layout import skewed
from .records import Word, unpack
from .tile import lanes_of
from .transforms import PAIRS, POINTS, transform
from .values import Pointer, Value


class Weights(NamedTuple):
    size: Word  # of the kernel's side
    planes: Word
    channels: Word
    width: Word  # of a panel
    panels: Word
    pair_step: Word


def describe(dtype: np.dtype, size: int, planes: int, channels: int, width: int) -> Weights:
    panels = ceil_div(planes, width)
    return Weights(size, planes, channels, width, panels, skewed(panels * channels * width, dtype))


def scratch_size(weights: Weights) -> int:
    """How many elements it takes to move one channel of one panel."""
    return 2 * PAIRS * weights.width


class _Sizes(NamedTuple):
    weights: Weights
    transform: Word  # the function
    plane_step: Word
    channel_step: Word
    direction: Word  # -1 to read each kernel backwards


@contextmanager
def _each(code: Code, weights: Weights, first: Value | int, last: Value) -> Iterator[tuple[Value, ...]]:
    """Loop over channels of panels. Gives the place at the points, the channel, the first plane and how many."""
    with code.loop(first, last) as item:
        panel, channel = divmod(item, weights.channels)
        plane = panel * weights.width
        yield item * weights.width, channel, plane, (weights.planes - plane).at_most(weights.width)


@jit.glue
def _to_points(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is one channel of one panel."""
    weights, function, plane_step, channel_step, direction = unpack(_Sizes, packed.pointer())
    out, weight = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(2))
    size, width, pair_step, lanes = weights.size, weights.width, weights.pair_step, code.lanes(dtype)
    taps, row, start = scratch.pointer(ELEMENTS[dtype]), size * width, (direction < 0).choose(size - 1, 0)
    lines = taps + PAIRS * width
    with _each(code, weights, first, last) as (place, channel, plane, planes):
        with code.when(planes < width):
            code.clear(taps, size * row)
        source = weight + (plane * plane_step + channel * channel_step)
        code.call(copy_matrix(dtype=dtype), taps, width, source, plane_step, 1, planes, size * size)
        code.call(function, lines, row, lanes, 0, taps + start * row, direction * row, lanes, 0, row // lanes, 1, 0)
        to = out + place, pair_step, lanes, POINTS * pair_step
        code.call(function, *to, lines + start * width, direction * width, lanes, row, width // lanes, POINTS, 0)


@fitted
def _plan(dtype: np.dtype, shape: Shape, weights: Weights, transposed: bool, flipped: bool) -> Callable:
    function = transform(dtype=dtype, lanes=lanes_of(dtype), side=weights.size, back=False, weights=True)
    steps, items = (shape[1] * weights.size**2, weights.size**2), weights.panels * weights.channels
    sizes = _Sizes(weights, function, *(steps[::-1] if transposed else steps), -1 if flipped else 1)
    cycles = PAIRS * weights.pair_step
    return plan(_to_points(dtype=dtype), sizes, items, cycles, scratch_size(weights) * dtype.itemsize)


def to_points(weight: np.ndarray, weights: Weights, transposed: bool, flipped: bool) -> np.ndarray:
    """The planes of the result are the filters or, if `transposed`, the channels."""
    out = np.empty(PAIRS * weights.pair_step, weight.dtype)
    _plan(weight.dtype, weight.shape, weights, transposed, flipped)(out, np.ascontiguousarray(weight))
    return out


def from_points(
    code: Code, dtype: np.dtype, weights: Weights, function: Value, out: Pointer, points: Pointer, taps: Pointer
) -> Value:
    """Emit the way back of a whole gradient, through the scratch memory `taps`. Gives whether it is not all finite."""
    size, width, pair_step, lanes = weights.size, weights.width, weights.pair_step, code.lanes(dtype)
    lines, row, failed = taps + PAIRS * width, size * width, code.variable(0)
    with _each(code, weights, 0, weights.panels * weights.channels) as (place, channel, plane, planes):
        source = points + place, pair_step, lanes, POINTS * pair_step
        code.call(function, lines, width, lanes, row, *source, width // lanes, POINTS, 0)
        failed.value |= code.call(function, taps, row, lanes, 0, lines, row, lanes, 0, row // lanes, 1, 0)
        to = out + (plane * weights.channels + channel) * size * size
        code.call(copy_matrix(dtype=dtype), to, weights.channels * size * size, taps, width, 1, size * size, planes)
    return failed.value != 0
