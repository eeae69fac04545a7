"""Convolution with one filter for each channel, where planes are small or strided.

Each lane of a vector works on another channel, so one kernel serves every size, stride and dilation. A band of rows
is turned that way and put in a frame of zeros. For the input's gradient, the frame has zeros between the elements.
"""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from ..geometry import Shape, Window
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .copies import Grid, copy, copy_matrix, dense
from .launch import ceil_div, items_for, plan, round_up
from .layout import NO_BIAS, skewed
from .records import Table, Word, unpack
from .shares import summed
from .tile import contract, lanes_of
from .values import Pointer, Value

FRAME_BYTES = 24 << 10  # it stays in the first-level cache
SUMS = 9  # at a time: enough to hide their latency, and the taps of the commonest kernel


@jit.function
def _lane_products(
    code: Code,
    out: Value,
    initial: Value,
    step: Value,
    count: Value,
    starts: Value,
    a: Value,
    depth: Value,
    offsets: Value,
    b: Value,
    *,
    dtype: np.dtype,
) -> None:
    """`out[j] = sum(a[k] * b[starts[j] + offsets[k]]) + initial[j * step]`, in vectors, for whole tiles of `j`."""
    lanes, element = code.lanes(dtype), ELEMENTS[dtype]
    with code.loop(0, count, SUMS) as first:
        lines = [b.pointer(element) + (starts.pointer() + first)[j] for j in range(SUMS)]

        def factors(k: Value) -> tuple[Callable, Callable]:
            offset = offsets.pointer()[k]
            return lambda _: (a.pointer(element) + k * lanes).load(lanes), lambda j: (lines[j] + offset).load(lanes)

        (sums,) = contract(code, [[code.constant(0, element, lanes)] * SUMS], 0, depth, factors)
        for j, total in enumerate(sums):
            earlier = (initial.pointer(element) + (first + j) * step).load(lanes)
            (out.pointer(element) + first * lanes)[j * lanes] = total.value + earlier


class _Axis(NamedTuple):
    """Output `i` reads the frame from `i * stride`, and input `i` lies in it at `i * spacing + padding`."""

    size: Word
    count: Word
    stride: Word
    spacing: Word
    padding: Word
    frame: Word  # its size, for one band


class _Sizes(NamedTuple):
    down: _Axis
    across: _Axis
    images: Word
    channels: Word
    rows: Word  # of the output, in a band
    tap_count: Word
    taps: Table  # their offsets in the frame
    corners: Table  # of a band's windows
    room: Word  # of the frame, and of the turned rows after it
    shares: Word  # of the images, each of which has its own sums in the weight's gradient
    bias_step: Word


def _fill(code: Code, dtype: np.dtype, sizes: _Sizes, frame: Pointer, x: Pointer, channels: Value, top: Value) -> None:
    """Emit the copy of what the output's rows from `top` read of the planes at `x`."""
    (down, across), lanes, turned = sizes[:2], code.lanes(dtype), frame + sizes.room
    origin, pitch = top * down.stride - down.padding, across.frame * lanes
    low, high = (ceil_div(edge.at_least(0), down.spacing).at_most(down.size) for edge in (origin, origin + down.frame))
    with code.when(sizes.rows < down.count):  # the padding moves from band to band
        code.clear(frame, down.frame * pitch)
    source = x + low * across.size, down.size * across.size, 1
    code.call(copy_matrix(dtype=dtype), turned, lanes, *source, channels, (high - low) * across.size)
    to = frame + ((low * down.spacing - origin) * pitch + across.padding * lanes)
    rows = Grid(to, 1, across.spacing * lanes, down.spacing * pitch), Grid(turned, 1, lanes, across.size * lanes)
    copy(code, dtype, *rows, lanes, across.size, high - low)


@jit.glue
def _sweep(
    code: Code,
    packed: Value,
    operands: Value,
    first: Value,
    last: Value,
    scratch: Value,
    *,
    dtype: np.dtype,
    to_weight: bool,
) -> None:
    """An item is a vector of channels, over one share of the images. It writes either `y` or the weight."""
    sizes, element, lanes = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype], code.lanes(dtype)
    x, y, weight, bias = (operands.pointer()[index].pointer(element) for index in range(4))
    (down, across), frame, taps = sizes[:2], scratch.pointer(element), sizes.tap_count
    turned, shift = frame + sizes.room, frame + 2 * sizes.room
    kernel, plane, tap_room = shift + lanes, down.count * across.count, round_up(taps, SUMS) * lanes
    turn, products = copy_matrix(dtype=dtype), _lane_products(dtype=dtype)
    code.clear(frame, 2 * sizes.room + lanes + tap_room)
    with code.loop(first, last) as item:
        share, vector = divmod(item, ceil_div(sizes.channels, lanes))
        channel = vector * lanes
        channels = (sizes.channels - channel).at_most(lanes)
        if to_weight:
            code.clear(kernel, tap_room)
        else:
            code.call(turn, kernel, lanes, weight + channel * taps, taps, 1, channels, taps)
            copy(code, dtype, Grid(shift), Grid(bias + channel * sizes.bias_step, sizes.bias_step), channels)
        begin, end = (sizes.images * edge // sizes.shares for edge in (share, share + 1))
        with code.loop(begin, end) as image, code.loop(0, down.count, sizes.rows) as top:
            number, count = image * sizes.channels + channel, (down.count - top).at_most(sizes.rows) * across.count
            _fill(code, dtype, sizes, frame, x + number * down.size * across.size, channels, top)
            band = y + (number * plane + top * across.count)
            if to_weight:
                code.call(turn, turned, lanes, band, plane, 1, channels, count)
                code.call(products, kernel, kernel, lanes, taps, sizes.taps, turned, count, sizes.corners, frame)
            else:
                code.call(products, turned, shift, 0, count, sizes.corners, kernel, taps, sizes.taps, frame)
                code.call(turn, band, plane, turned, lanes, 1, count, channels)
        if to_weight:
            sums = weight + (share * sizes.channels + channel) * taps
            code.call(turn, sums, taps, kernel, lanes, 1, taps, channels)


def suits(window: Window) -> bool:
    """Whether these kernels can do a depthwise convolution in two dimensions, and sooner than the general ones."""
    inside = all(padding <= (kernel - 1) * dilation for _, kernel, _, padding, dilation, _ in zip(*window))
    return inside and (window.stride[1] > 1 or window.out[1] < 24)


@fitted
def _plan(dtype: np.dtype, planes: Shape, window: Window, kind: str, biased: bool = False) -> tuple:
    """The kernel that makes the "output", or the gradient of the "input" or the "weight"; and its shares."""
    (images, channels), lanes, axes, spans = planes, lanes_of(dtype), [], []
    for size, kernel, stride, padding, dilation, out in zip(*window):
        spans.append(span := (kernel - 1) * dilation)
        axis = (out, size, 1, stride, span - padding) if kind == "input" else (size, out, stride, 1, padding)
        axes.append(_Axis._make((*axis, size + max(span, 2 * padding))))
    down, across = axes
    pitch = across.frame * lanes
    fitting = max(FRAME_BYTES // (pitch * dtype.itemsize), 4 * spans[0] + 1)  # so that few rows are turned twice
    rows = ceil_div(down.count, ceil_div(down.frame, fitting))
    down = down._replace(frame=(rows - 1) * down.stride + spans[0] + 1)

    def places(counts: Shape, steps: Shape) -> np.ndarray:
        return np.add.outer(np.arange(counts[0]) * steps[0] * pitch, np.arange(counts[1]) * steps[1] * lanes).ravel()

    taps, corners = places(window.kernel, window.dilation), places((rows, across.count), (down.stride, across.stride))
    tables = np.pad(taps[::-1] if kind == "input" else taps, (0, SUMS)), np.pad(corners, (0, SUMS))
    room, vectors = skewed(down.frame * pitch + SUMS * lanes, dtype), ceil_div(channels, lanes)
    cycles = images * vectors * (6 * prod(window.size) + down.count * across.count * (4 + len(taps) / 2))
    shares = min(images, ceil_div(items_for(cycles), vectors))
    sizes = _Sizes(down, across, images, channels, rows, len(taps), *tables, room, shares, int(biased))
    scratch = (2 * room + (1 + len(taps) + SUMS) * lanes) * dtype.itemsize
    return plan(_sweep(dtype=dtype, to_weight=kind == "weight"), sizes, shares * vectors, cycles, scratch), shares


def conv(x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None, window: Window) -> np.ndarray:
    out = np.empty((*x.shape[:2], *window.out), x.dtype)
    kernel, _ = _plan(x.dtype, x.shape[:2], window, "output", bias is not None)
    kernel(
        dense(x),
        out,
        dense(weight),
        NO_BIAS if bias is None else dense(bias),
    )
    return out


def conv_input_grad(g: np.ndarray, weight: np.ndarray, window: Window) -> np.ndarray:
    out = np.empty((*g.shape[:2], *window.size), g.dtype)
    kernel, _ = _plan(g.dtype, g.shape[:2], window, "input")
    kernel(dense(g), out, dense(weight), NO_BIAS)
    return out


def conv_weight_grad(g: np.ndarray, x: np.ndarray, shape: Shape, window: Window) -> np.ndarray:
    kernel, shares = _plan(g.dtype, g.shape[:2], window, "weight")
    sums = np.empty((shares, 1, 1, prod(shape)), g.dtype)
    kernel(dense(x), dense(g), sums, NO_BIAS)
    return summed(sums, shape, 1)
