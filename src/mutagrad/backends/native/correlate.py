"""The kernel that a convolution and its input's gradient both run on: a correlation in two dimensions.

A tile is a few filters by a few vectors of output positions, so narrow layers fill the vectors too.
"""

from collections.abc import Callable
from math import gcd
from typing import NamedTuple

import numpy as np

from . import bands, jit
from .bands import Axis, Band
from .builder import ELEMENTS, Code
from .copies import Grid
from .launch import ceil_div, items_for, plan, round_up, threads_for
from .layout import Layout, skewed
from .records import Table, Word, unpack
from .tile import best_tile, lanes_of, outer_products
from .values import Value

BAND_BYTES = 192 << 10  # a band and its results stay in the second-level cache
SHORTEST_BAND = 192  # positions: with fewer, the last tile's overhang and the halo cost too much
FEW_ROWS = 32  # in a taller output, too little of the work meets padding to be worth skipping


class Output(NamedTuple):
    """Where results go. A plane of the output may be the sum of several pieces, each a filter's results."""

    planes: Word  # in a group
    plane_step: Word
    row_step: Word
    column_step: Word
    write: Word  # the function that copies or adds
    piece_count: Word
    pieces: Table  # the offset in the plane, the first column of the results, and how many columns


class _Sizes(NamedTuple):
    band: Band
    output: Output
    products: Word  # the function
    groups: Word
    part: Word  # planes in an item
    rows: Word
    padding_moves: Word  # from one band to the next, so that the copy must be cleared each time
    result_size: Word
    bias_step: Word
    depth: Word
    taps: Table
    panels: Word  # in a band
    spans: Table
    span_step: Word


@jit.glue
def _correlate(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is one band of one group of one image, for some of its planes."""
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    out, x, weight, bias = (operands.pointer()[index].pointer(element) for index in range(4))
    band, output, inputs = sizes.band, sizes.output, scratch.pointer(element)
    results, filters = inputs + band.channels * band.channel_size, output.planes * output.piece_count
    with code.loop(first, last) as item:
        rest, number = divmod(item, ceil_div(output.planes, sizes.part))
        lowest = number * sizes.part
        count = (output.planes - lowest).at_most(sizes.part)
        whole, part = divmod(rest, band.count)
        image, group = divmod(whole, sizes.groups)
        top = part * band.rows
        with code.when((item == first) | (sizes.padding_moves != 0)):
            code.clear(inputs, band.channels * band.channel_size)
        planes = x + (image * band.image_step + group * band.channels * band.channel_step)
        bands.fill(code, dtype, band, inputs, planes, band.channels, top)
        arguments = jit.in_order(
            outer_products,
            out=results,
            out_row=sizes.result_size,
            addend=0,
            addend_row=0,
            bias=bias + (group * filters + lowest) * sizes.bias_step,
            bias_step=sizes.bias_step,
            a=weight + (group * filters + lowest) * sizes.depth,
            a_row=sizes.depth,
            a_column=1,
            rows=count * output.piece_count,
            b=inputs,
            offsets=sizes.taps,
            spans=sizes.spans + part * sizes.panels * sizes.span_step,
            span_step=sizes.span_step,
            panels=sizes.panels,
            overlap=0,
        )
        code.call(sizes.products, *arguments)
        corner = out + ((whole * output.planes + lowest) * output.plane_step + top * output.row_step)
        rows = (sizes.rows - top).at_most(band.rows)
        with code.loop(0, output.piece_count) as piece:
            offset, left, columns = ((output.pieces + 3 * piece)[word] for word in range(3))
            to = Grid(corner + offset, output.column_step, output.row_step, output.plane_step)
            start = results + (piece * output.planes * sizes.result_size + left)
            source = Grid(start, 1, band.pitch, sizes.result_size)
            code.call(output.write, *to, *source, columns, rows, count)


def _useful_kernel_rows(down: Axis, band: Band, panels: int, width: int) -> np.ndarray:
    """For each panel of each band, the start and stop of the kernel's rows that meet more than padding."""
    positions = np.add.outer(np.arange(band.count) * band.rows * band.pitch, np.arange(panels) * width)
    first, last = (np.add.outer(at // band.pitch, down.offsets) for at in (positions, positions + width - 1))
    meets = (last >= 0) & (first < down.size)
    start = meets.argmax(axis=-1)
    return np.stack([start, start + meets.sum(axis=-1)], axis=-1)


def plan_correlation(
    dtype: np.dtype,
    x: Layout,
    groups: int,
    down: Axis,
    across: Axis,
    output: Output,
    *,
    biased: bool = False,
    channels_last: bool = False,
) -> Callable:
    """A function of `(out, x, weight, bias)`, with a weight of (group, piece, plane, channel, row, column).

    If the weight has its channels last, and the stride down is 1, tiles skip the rows that meet only padding.
    """
    lanes, filters = lanes_of(dtype), output.planes * output.piece_count
    images, channels, total = x.shape[0] * groups, x.shape[1] // groups, across.positions(down.count)
    depth, vectors = channels * len(down.offsets) * len(across.offsets), ceil_div(total, lanes)
    cycles = images * (depth + 8) * best_tile(filters, vectors).cycles(filters, vectors)
    planes = channels * len(down.starts) * len(across.starts) + filters
    wanted = max(ceil_div(planes * total * dtype.itemsize, BAND_BYTES), ceil_div(items_for(cycles), images))
    count = max(1, min(wanted, total // SHORTEST_BAND))

    length = across.positions(ceil_div(down.count, count))
    tile = best_tile(filters, ceil_div(length, lanes))
    width = tile.columns * lanes
    panels = ceil_div(length, width)
    band, taps = bands.describe(dtype, x.steps, channels, down, across, count, panels * width - length)
    # Where there are too few bands for the threads, they divide the filters, and each copies the band.
    threads, items = threads_for(cycles), images * band.count
    parts = threads // gcd(items, threads) if items < 2 * threads and output.piece_count == 1 else 1
    part = round_up(ceil_div(output.planes, parts), tile.rows)
    skips = channels_last and down.count <= FEW_ROWS and len(down.offsets) > 1
    reach = (down.count - 1) * down.stride + max(down.offsets)
    sizes = _Sizes(
        band,
        output,
        products=outer_products(dtype=dtype, tile=tile),
        groups=groups,
        part=part,
        rows=down.count,
        padding_moves=band.count > 1 and (min(down.offsets) < 0 or reach >= down.size),
        result_size=skewed(panels * width, dtype),
        bias_step=int(biased),
        depth=depth,
        taps=taps.transpose(1, 2, 0) if channels_last else taps,
        panels=panels,
        spans=_useful_kernel_rows(down, band, panels, width) * taps[:, 0].size if skips else (0, depth),
        span_step=2 if skips else 0,
    )
    scratch = (channels * band.channel_size + filters * sizes.result_size) * dtype.itemsize
    return plan(_correlate(dtype=dtype), sizes, items * ceil_div(output.planes, part), cycles, scratch)
