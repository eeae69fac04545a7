"""The gradients of a convolution's weight and bias.

A tile is a few filters by a few taps, and each of its vectors sums along the output positions.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry import Shape, Window
from ..settings import fitted
from . import bands, jit
from .bands import Band
from .builder import ELEMENTS, Code
from .conv import forward_axes
from .copies import Grid, copy
from .launch import ceil_div, plan, round_up, threads_for
from .layout import layout, skewed
from .records import Table, Word, unpack
from .tile import Tile, best_tile, contract
from .values import DOUBLE, Value

PASS_BYTES = 4 << 10  # of each filter's gradient: a tile's rows stay in the first-level cache


class _Sizes(NamedTuple):
    band: Band
    groups: Word
    filters: Word  # in a group
    rows: Word
    columns: Word
    band_total: Word  # in the whole batch
    shares: Word  # into which the bands are divided, each with sums of its own
    stacked: Word  # bands in one pass
    vectors: Word  # in a band
    offsets: Table  # of each vector of a pass, in the copies of the input
    g_size: Word
    image_step: Word
    filter_step: Word
    row_step: Word
    column_step: Word


@jit.function
def _weight_sums(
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
    """An item is one share of one group."""
    sizes, element, lanes = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype], code.lanes(dtype)
    out, g, x = (operands.pointer()[index].pointer(element) for index in range(3))
    band, inputs = sizes.band, scratch.pointer(element)
    gradients = inputs + sizes.stacked * band.size
    height, width = round_up(sizes.filters, tile.rows), round_up(band.depth, tile.columns)

    def copy_band(number: Value, group: Value, place: Value) -> None:
        image, part = divmod(number, band.count)
        top = part * band.rows
        bands.fill(code, dtype, band, inputs + place * band.size, x, image, group, top)
        writing = Grid(gradients + place * sizes.vectors * lanes, 1, band.pitch, sizes.g_size)
        corner = g + (
            image * sizes.image_step + group * sizes.filters * sizes.filter_step + top * sizes.row_step
        )
        reading = Grid(corner, sizes.column_step, sizes.row_step, sizes.filter_step)
        copy(
            code, dtype, writing, reading, sizes.columns, (sizes.rows - top).at_most(band.rows), sizes.filters
        )

    with code.loop(first, last) as item:
        share, group = divmod(item, sizes.groups)
        sums = out + item * height * width
        code.clear(sums, height * width)
        begin, end = (sizes.band_total * edge // sizes.shares for edge in (share, share + 1))
        with code.loop(begin, end, sizes.stacked) as start:
            with code.when(((item == first) & (start == begin)) | (band.count > 1)):
                code.clear(inputs, sizes.stacked * band.size + height * sizes.g_size)
            stacked = (end - start).at_most(sizes.stacked)
            with code.loop(0, stacked) as place:
                copy_band(start + place, group, place)
            with code.loop(0, height, tile.rows) as top, code.loop(0, width, tile.columns) as left:
                filters = [gradients + (top + r) * sizes.g_size for r in range(tile.rows)]
                taps = [inputs + band.taps[(left + c).at_most(band.depth - 1)] for c in range(tile.columns)]

                def factors(step: Value) -> tuple[Callable, Callable]:
                    along, offset = step * lanes, sizes.offsets[step]
                    return lambda r: (filters[r] + along).load(lanes), lambda c: (taps[c] + offset).load(
                        lanes
                    )

                for r, line in enumerate(contract(code, tile, dtype, stacked * sizes.vectors, factors)):
                    row = sums + ((top + r) * width + left)
                    for c, total in enumerate(line):
                        row[c] += total.sum()


@fitted
def _weight_plan(
    dtype: np.dtype, g_form: tuple, x_form: tuple, window: Window, groups: int
) -> tuple[Callable, Shape]:
    g, x, (down, across) = layout(dtype, *g_form), layout(dtype, *x_form), forward_axes(window)
    lanes = jit.current_target().vector_bytes // dtype.itemsize
    filters, channels = g.shape[1] // groups, x.shape[1] // groups
    count = max(1, round(bands.positions(down.count, across) * dtype.itemsize / PASS_BYTES))
    band = bands.describe(dtype, x.steps, channels, down, across, count, lanes)
    vectors, band_total = ceil_div(bands.positions(band.rows, across), lanes), g.shape[0] * band.count
    tile = best_tile(filters, band.depth)
    cycles = groups * band_total * (vectors + 8) * tile.cycles(filters, band.depth)
    threads, stacked = threads_for(cycles), max(1, PASS_BYTES // (vectors * lanes * dtype.itemsize))
    # More shares balance the threads better, but each one has to be added up in the end.
    each = min(max(band_total // (stacked * threads), 1), 4) if threads > 1 else 1
    shares = min(band_total, ceil_div(each * threads, groups))
    stacked = min(stacked, ceil_div(band_total, shares))
    offsets = np.add.outer(np.arange(stacked) * band.size, np.arange(vectors) * lanes)
    sizes = _Sizes(
        *(band, groups, filters, down.count, across.count, band_total, shares, stacked, vectors, offsets),
        *(skewed(stacked * vectors * lanes, dtype), *g.steps),
    )
    shape = shares, groups, round_up(filters, tile.rows), round_up(band.depth, tile.columns)
    scratch = (stacked * band.size + shape[2] * sizes.g_size) * dtype.itemsize
    return plan(_weight_sums(dtype=dtype, tile=tile), sizes, shares * groups, cycles, scratch), shape


def conv_weight_grad(g: np.ndarray, x: np.ndarray, shape: Shape, window: Window, groups: int) -> np.ndarray:
    kernel, sums_shape = _weight_plan(g.dtype, (g.shape, g.strides), (x.shape, x.strides), window, groups)
    sums, out = np.empty(sums_shape, g.dtype), np.empty(shape, g.dtype)
    kernel(sums, g, x)
    total = out.reshape(groups, shape[0] // groups, -1)
    np.add.reduce(sums[:, :, : total.shape[1], : total.shape[2]], axis=0, out=total)
    return out


class _Planes(NamedTuple):
    images: Word
    channels: Word
    size: Word


@jit.function
def _channel_sums(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is a channel. Its sum is kept in double precision, since it may be very long."""
    planes, element, lanes = unpack(_Planes, packed.pointer()), ELEMENTS[dtype], code.lanes(dtype)
    out, g = (operands.pointer()[index].pointer(element) for index in range(2))
    whole = planes.size - planes.size % lanes
    with code.loop(first, last) as channel:
        most, rest = (code.variable(code.constant(0, DOUBLE, count)) for count in (lanes, 1))
        with code.loop(0, planes.images) as image:
            plane = g + (image * planes.channels + channel) * planes.size
            with code.loop(0, whole, lanes) as index:
                most.value += (plane + index).load(lanes).to(DOUBLE)
            with code.loop(whole, planes.size) as index:
                rest.value += plane[index].to(DOUBLE)
        out[channel] = (most.value.sum() + rest.value).to(element)


@fitted
def _bias_plan(dtype: np.dtype, images: int, channels: int, size: int) -> Callable:
    cycles = images * channels * size / 2
    return plan(_channel_sums(dtype=dtype), _Planes(images, channels, size), channels, cycles)


def conv_bias_grad(g: np.ndarray) -> np.ndarray:
    out = np.empty(g.shape[1], g.dtype)
    _bias_plan(g.dtype, len(g), len(out), g.size // (len(g) * len(out)))(out, np.ascontiguousarray(g))
    return out
