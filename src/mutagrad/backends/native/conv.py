"""Convolution and its input's gradient, each stated as correlations."""

from collections.abc import Callable
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from ..geometry import Window
from ..settings import fitted
from . import copies
from .bands import Axis, forward_axes
from .correlate import Output, plan_correlation
from .launch import ceil_div
from .layout import NO_BIAS, layout


@fitted
def _forward_plan(dtype: np.dtype, form: tuple, window: Window, groups: int, filters: int, biased: bool) -> Callable:
    down, across = forward_axes(dtype, window, filters)
    write, pieces = copies.strided(dtype=dtype, add=False), [(0, 0, across.count)]
    output = Output(filters, prod(window.out), across.count, 1, write, len(pieces), pieces)
    return plan_correlation(dtype, layout(dtype, *form), groups, down, across, output, biased=biased)


def conv(x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None, window: Window, groups: int) -> np.ndarray:
    filters, biased = len(weight) // groups, bias is not None
    kernel = _forward_plan(x.dtype, (x.shape, x.strides), window, groups, filters, biased)
    out = np.empty((len(x), len(weight), *window.out), x.dtype)
    kernel(out, x, np.ascontiguousarray(weight), np.ascontiguousarray(bias) if biased else NO_BIAS)
    return out


class _Part(NamedTuple):
    """What one correlation contributes to the input's gradient, along one axis."""

    axis: Axis
    taps: tuple  # turns that dimension of the weight into the two dimensions (piece, tap)
    pieces: list[tuple[int, int, int]]  # the first input, the first result, and how many


@fitted
def _gathered(forward: Axis) -> list[_Part]:
    """Inputs a stride apart are read by the same taps, so each such set is a correlation of its own."""
    parts, stride = [], forward.stride
    for start in range(min(stride, forward.size)):
        if taps := [k for k, offset in enumerate(forward.offsets) if (start - offset) % stride == 0]:
            offsets = [(start - forward.offsets[k]) // stride for k in taps]
            axis = Axis(forward.count, ceil_div(forward.size - start, stride), 1, offsets)
            picked = slice(taps[0], taps[-1] + 1, taps[1] - taps[0] if len(taps) > 1 else 1)
            parts.append(_Part(axis, (None, picked), [(start, 0, axis.count)]))
    return parts


@fitted
def _scattered(forward: Axis) -> list[_Part]:
    """The transpose of unfolding: each tap is a filter, whose results are added where its phase was read."""
    phases = zip(forward.starts, forward.inside)
    pieces = [(start + low * forward.stride, low, high - low) for start, (low, high) in phases]
    return [_Part(Axis(forward.count, forward.count, 1, [0]), (slice(None), None), pieces)]


@fitted
def _backward_plans(
    dtype: np.dtype, form: tuple, window: Window, groups: int, channels: int
) -> tuple[list[tuple[Callable, tuple]], bool]:
    """The kernels, each with the index of its part of the weight, and whether they set every element."""
    g, (height, width) = layout(dtype, *form), window.size
    down, across = forward_axes(dtype, window, g.shape[1] // groups)
    plans, written, write = [], 0, copies.strided(dtype=dtype, add=across.unfolded)
    for rows, columns in product(_gathered(down), (_scattered if across.unfolded else _gathered)(across)):
        top = rows.pieces[0][0]
        pieces = [(top * width + left, *rest) for left, *rest in columns.pieces]
        output = Output(channels, height * width, down.stride * width, across.stride, write, len(pieces), pieces)
        kernel = plan_correlation(dtype, g, groups, rows.axis, columns.axis, output, channels_last=True)
        plans.append((kernel, (..., rows.taps[1], *columns.taps, slice(None))))
        written += rows.axis.count * columns.axis.count
    return plans, written == height * width and not across.unfolded


def conv_input_grad(g: np.ndarray, weight: np.ndarray, window: Window, groups: int) -> np.ndarray:
    plans, complete = _backward_plans(g.dtype, (g.shape, g.strides), window, groups, weight.shape[1])
    out = (np.empty if complete else copies.zeros)((len(g), weight.shape[1] * groups, *window.size), g.dtype)
    turned = copies.transposed(weight.reshape(groups, len(weight) // groups, -1))
    turned = turned.reshape(groups, *weight.shape[1:], -1)
    for kernel, part in plans:
        # From (group, channel, row, piece, column, filter) to (group, piece, channel, row, column, filter).
        kernel(out, g, copies.dense(turned[part].transpose(0, 3, 1, 2, 4, 5)), NO_BIAS)
    return out
