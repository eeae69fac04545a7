"""The gradients of a convolution's weight and bias.

A tile is a few filters by a few taps, and each of its vectors sums along the output positions.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import prod
from typing import NamedTuple

import numpy as np

from ..geometry import Shape, Window
from ..settings import fitted
from . import bands, jit
from .bands import Band
from .builder import ELEMENTS, Code
from .copies import Grid, copy, dense, zeros
from .launch import ceil_div, items_for, plan, round_up, threads_for
from .layout import layout, skewed
from .records import Table, Word, unpack
from .shares import summed
from .tile import best_tile, inner_products, lanes_of
from .values import DOUBLE, Value

PASS_BYTES = 4 << 10  # of each filter's gradient: a tile's rows stay in the first-level cache
BLOCK_BYTES = 96 << 10  # of the input, which streams past them from the second
SUMS_BYTES = 1 << 20  # of all the shares together


class _Sizes(NamedTuple):
    band: Band
    products: Word  # the function
    groups: Word
    filters: Word  # in a group
    rows: Word
    columns: Word
    height: Word  # of a share's sums, with room for tiles to hang over
    width: Word
    band_total: Word  # in the whole batch
    shares: Word  # into which the bands are divided, each with sums of its own
    stacked: Word  # bands in one pass
    part: Word  # channels in an item
    block: Word  # channels that are copied at a time
    kernel_size: Word
    taps: Table  # of a block
    places: Table  # of those taps in the weight
    vectors: Word  # in a band
    offsets: Table  # of each vector of a pass, in the copies of the input
    filter_size: Word  # in the copy of the gradient
    g_steps: Table


@jit.glue
def _weight_sums(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is some of the channels of one group, over one share of the bands."""
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    out, g, x = (operands.pointer()[index].pointer(element) for index in range(3))
    image_step, filter_step, row_step, column_step = (sizes.g_steps[dim] for dim in range(4))
    band, inputs = sizes.band, scratch.pointer(element)
    block_size = sizes.block * band.channel_size
    gradients = inputs + sizes.stacked * block_size

    @contextmanager
    def each_band(start: Value, count: Value) -> Iterator[tuple[Value, Value, Value]]:
        with code.loop(0, count) as place:
            image, number = divmod(start + place, band.count)
            yield place, image, number * band.rows

    with code.loop(first, last) as item:
        whole, part = divmod(item, ceil_div(band.channels, sizes.part))
        share, group = divmod(whole, sizes.groups)
        begin, end = (sizes.band_total * edge // sizes.shares for edge in (share, share + 1))
        with code.loop(begin, end, sizes.stacked) as start:
            with code.when(((item == first) & (start == begin)) | (band.count > 1)):
                code.clear(inputs, sizes.stacked * block_size + sizes.height * sizes.filter_size)
            stacked = (end - start).at_most(sizes.stacked)
            with each_band(start, stacked) as (place, image, top):
                to = Grid(gradients + place * sizes.vectors * code.lanes(dtype), 1, band.pitch, sizes.filter_size)
                corner = g + (image * image_step + group * sizes.filters * filter_step + top * row_step)
                source, rows = Grid(corner, column_step, row_step, filter_step), sizes.rows - top
                copy(code, dtype, to, source, sizes.columns, rows.at_most(band.rows), sizes.filters)
            stop = ((part + 1) * sizes.part).at_most(band.channels)
            with code.loop(part * sizes.part, stop, sizes.block) as channel:
                channels = (stop - channel).at_most(sizes.block)
                planes = x + (group * band.channels + channel) * band.channel_step
                with each_band(start, stacked) as (place, image, top):
                    copied = inputs + place * block_size
                    bands.fill(code, dtype, band, copied, planes + image * band.image_step, channels, top)
                arguments = jit.in_order(
                    inner_products,
                    out=out + (whole * sizes.height * sizes.width + channel * sizes.kernel_size),
                    out_row=sizes.width,
                    places=sizes.places,
                    a=gradients,
                    a_row=sizes.filter_size,
                    rows=sizes.filters,
                    b=inputs,
                    starts=sizes.taps,
                    columns=channels * sizes.kernel_size,
                    offsets=sizes.offsets,
                    vectors=stacked * sizes.vectors,
                )
                code.call(sizes.products, *arguments)


@fitted
def _weight_plan(dtype: np.dtype, g_form: tuple, x_form: tuple, window: Window, groups: int) -> tuple:
    g, x, lanes = layout(dtype, *g_form), layout(dtype, *x_form), lanes_of(dtype)
    filters, channels, kernel_size = g.shape[1] // groups, x.shape[1] // groups, prod(window.kernel)
    down, across = bands.forward_axes(dtype, window, filters)
    count = max(1, round(across.positions(down.count) * dtype.itemsize / PASS_BYTES))
    band, taps = bands.describe(dtype, x.steps, channels, down, across, count, lanes)
    vectors, band_total = ceil_div(across.positions(band.rows), lanes), g.shape[0] * band.count
    tile = best_tile(filters, taps.size)
    cycles = groups * band_total * (vectors + 8) * tile.cycles(filters, taps.size)

    # Threads divide the batch while the extra sums are small and the passes long, and then the channels.
    wanted, threads = ceil_div(items_for(cycles), groups), ceil_div(threads_for(cycles), groups)
    stacked = max(1, PASS_BYTES // (vectors * lanes * dtype.itemsize))
    shares = min(wanted, max(band_total // (stacked * threads), 1) * threads, band_total)
    shares = min(shares, ceil_div(SUMS_BYTES, groups * filters * taps.size * dtype.itemsize))
    per_share = ceil_div(band_total, shares)
    stacked = ceil_div(per_share, ceil_div(per_share, stacked))
    # Parts and blocks hold whole tiles, so that only the very last tile hangs over, into spare channels.
    part = round_up(ceil_div(channels, 1 if shares >= threads else ceil_div(wanted, shares)), tile.columns)
    fitting = round_up(ceil_div(BLOCK_BYTES, stacked * band.channel_size * dtype.itemsize), tile.columns)
    block, spare = min(channels, part, fitting), ceil_div(tile.columns - 1, kernel_size)
    # The taps of one kernel column take turns, because they read much the same memory.
    places = np.arange((block + spare) * kernel_size).reshape(-1, *window.kernel).swapaxes(1, 2)
    sizes = _Sizes(
        band,
        products=inner_products(dtype=dtype, tile=tile),
        groups=groups,
        filters=filters,
        rows=down.count,
        columns=across.count,
        height=round_up(filters, tile.rows),
        width=(channels + spare) * kernel_size,
        band_total=band_total,
        shares=shares,
        stacked=stacked,
        part=part,
        block=block,
        kernel_size=kernel_size,
        taps=taps[:block].take(places, mode="wrap"),
        places=places,
        vectors=vectors,
        offsets=np.add.outer(np.arange(stacked) * block * band.channel_size, np.arange(vectors) * lanes),
        filter_size=skewed(stacked * vectors * lanes, dtype),
        g_steps=g.steps,
    )
    scratch = (stacked * block * band.channel_size + sizes.height * sizes.filter_size) * dtype.itemsize
    kernel = plan(_weight_sums(dtype=dtype), sizes, shares * groups * ceil_div(channels, part), cycles, scratch)
    return kernel, (shares, groups, sizes.height, sizes.width)


def conv_weight_grad(g: np.ndarray, x: np.ndarray, shape: Shape, window: Window, groups: int) -> np.ndarray:
    kernel, sums_shape = _weight_plan(g.dtype, (g.shape, g.strides), (x.shape, x.strides), window, groups)
    sums = zeros(sums_shape, g.dtype)
    kernel(sums, g, x)
    return summed(sums, shape, shape[0] // groups)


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
    _bias_plan(g.dtype, len(g), len(out), g.size // (len(g) * len(out)))(out, dense(g))
    return out
