"""Direct convolution in two dimensions, and its gradient with respect to the input.

A tile is a few filters by a few vectors of output positions, so narrow layers fill the vectors too.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from ..geometry import Shape, Window
from ..settings import fitted
from . import bands, jit
from .bands import Axis, Band
from .builder import ELEMENTS, Code
from .copies import Grid, copy
from .launch import ceil_div, plan, round_up, threads_for
from .layout import NO_BIAS, Layout, layout, skewed
from .records import Word, unpack
from .tile import Tile, best_tile, contract
from .values import Value

BAND_BYTES = 192 << 10  # a band and its results stay in the second-level cache
SHORTEST_BAND = 192  # positions: with fewer, the last tile's overhang and the halo cost too much


class _Sizes(NamedTuple):
    band: Band
    groups: Word
    filters: Word  # in a group
    rows: Word
    columns: Word
    result_size: Word
    bias_step: Word
    out_start: Word
    filter_step: Word
    row_step: Word
    column_step: Word


@jit.function
def _correlate(
    code: Code,
    packed: Value,
    operands: Value,
    first: Value,
    last: Value,
    scratch: Value,
    *,
    dtype: np.dtype,
    tile: Tile,
) -> None:
    """An item is one band of one group of one image."""
    sizes, element, lanes = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype], code.lanes(dtype)
    out, x, weight, bias = (operands.pointer()[index].pointer(element) for index in range(4))
    band, inputs = sizes.band, scratch.pointer(element)
    results = inputs + band.size
    with code.loop(first, last) as item:
        whole, part = divmod(item, band.count)
        image, group = divmod(whole, sizes.groups)
        top = part * band.rows
        rows = (sizes.rows - top).at_most(band.rows)
        with code.when((item == first) | (band.count > 1)):  # whole images have their padding in one place
            code.clear(inputs, band.size)
        bands.fill(code, dtype, band, inputs, x, image, group, top)
        with (
            code.loop(0, (rows - 1) * band.pitch + sizes.columns, tile.columns * lanes) as position,
            code.loop(0, sizes.filters, tile.rows) as block,
        ):
            # A tile that hangs over the edge does the last filter several times.
            filters = [(block + r).at_most(sizes.filters - 1) for r in range(tile.rows)]
            weights = [weight + (group * sizes.filters + index) * band.depth for index in filters]

            def factors(k: Value) -> tuple[Callable, Callable]:
                tap = inputs + position + band.taps[k]
                return lambda r: weights[r][k], lambda c: (tap + c * lanes).load(lanes)

            for index, line in zip(filters, contract(code, tile, dtype, band.depth, factors)):
                addend = bias[(group * sizes.filters + index) * sizes.bias_step].spread(lanes)
                result = results + (index * sizes.result_size + position)
                for c, total in enumerate(line):
                    result[c * lanes] = total + addend
        corner = out + (sizes.out_start + whole * sizes.filters * sizes.filter_step + top * sizes.row_step)
        writing = Grid(corner, sizes.column_step, sizes.row_step, sizes.filter_step)
        copy(
            code,
            dtype,
            writing,
            Grid(results, 1, band.pitch, sizes.result_size),
            sizes.columns,
            rows,
            sizes.filters,
        )


def _plan(
    dtype: np.dtype, x: Layout, groups: int, filters: int, down: Axis, across: Axis, *placing: int
) -> Callable:
    """Plan a correlation with `filters` in each group. `placing` is the rest of `_Sizes` from `bias_step`."""
    lanes = jit.current_target().vector_bytes // dtype.itemsize
    images, channels, total = x.shape[0] * groups, x.shape[1] // groups, bands.positions(down.count, across)
    depth, planes = (
        channels * len(down.taps) * len(across.taps),
        channels * len(down.starts) * len(across.starts),
    )
    cycles = (
        images
        * (depth + 8)
        * best_tile(filters, ceil_div(total, lanes)).cycles(filters, ceil_div(total, lanes))
    )
    threads = threads_for(cycles)
    for_cache = ceil_div((planes + filters) * total * dtype.itemsize, BAND_BYTES)
    for_threads = ceil_div(4 * threads, images) if threads > 1 else 1
    count = max(1, min(max(for_cache, for_threads), total // SHORTEST_BAND))
    length = bands.positions(ceil_div(down.count, count), across)
    tile = best_tile(filters, ceil_div(length, lanes))
    covered = round_up(length, tile.columns * lanes)
    band = bands.describe(dtype, x.steps, channels, down, across, count, covered - length)
    sizes = _Sizes(band, groups, filters, down.count, across.count, skewed(covered, dtype), *placing)
    scratch = (band.size + filters * sizes.result_size) * dtype.itemsize
    return plan(_correlate(dtype=dtype, tile=tile), sizes, images * band.count, cycles, scratch)


def forward_axes(window: Window) -> list[Axis]:
    return [
        Axis(size, count, stride, [k * dilation - padding for k in range(kernel)])
        for size, kernel, stride, padding, dilation, count in zip(*window)
    ]


@fitted
def _forward_plan(
    dtype: np.dtype, shape: Shape, strides: Shape, window: Window, groups: int, filters: int, biased: bool
) -> Callable:
    (height, width), (down, across) = window.out, forward_axes(window)
    placing = int(biased), 0, height * width, width, 1
    return _plan(dtype, layout(dtype, shape, strides), groups, filters // groups, down, across, *placing)


def conv(
    x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None, window: Window, groups: int
) -> np.ndarray:
    kernel = _forward_plan(x.dtype, x.shape, x.strides, window, groups, len(weight), bias is not None)
    out = np.empty((len(x), len(weight), *window.out), x.dtype)
    kernel(out, x, np.ascontiguousarray(weight), NO_BIAS if bias is None else np.ascontiguousarray(bias))
    return out


def _backward_axes(
    size: int, kernel: int, stride: int, padding: int, dilation: int, count: int
) -> list[tuple]:
    """Inputs a stride apart are read by the same taps, so each such set is a correlation of its own."""
    found = []
    for start in range(min(stride, size)):
        taps = [k for k in range(kernel) if (start + padding - k * dilation) % stride == 0]
        if taps:
            offsets = [(start + padding - k * dilation) // stride for k in taps]
            picked = slice(taps[0], None, taps[1] - taps[0] if len(taps) > 1 else kernel)
            found.append((start, picked, Axis(count, ceil_div(size - start, stride), 1, offsets)))
    return found


@fitted
def _backward_plans(
    dtype: np.dtype, shape: Shape, strides: Shape, window: Window, groups: int, channels: int
) -> tuple[list[tuple], bool]:
    """The kernels with the part of the weight that each takes, and whether they write every element."""
    g, (height, width), plans, written = layout(dtype, shape, strides), window.size, [], 0
    for (top, rows, down), (left, columns, across) in product(*map(_backward_axes, *window)):
        placing = 0, top * width + left, height * width, window.stride[0] * width, window.stride[1]
        plans.append((_plan(dtype, g, groups, channels, down, across, *placing), (..., rows, columns)))
        written += down.count * across.count
    return plans, written == height * width


def conv_input_grad(g: np.ndarray, weight: np.ndarray, window: Window, groups: int) -> np.ndarray:
    plans, complete = _backward_plans(g.dtype, g.shape, g.strides, window, groups, weight.shape[1])
    out = (np.empty if complete else np.zeros)((len(g), weight.shape[1] * groups, *window.size), g.dtype)
    transposed = weight.reshape(groups, -1, *weight.shape[1:]).swapaxes(1, 2)
    for kernel, taps in plans:
        kernel(out, g, np.ascontiguousarray(transposed[taps]), NO_BIAS)
    return out
