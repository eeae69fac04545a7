"""A band of an image's rows, copied so that every tap of a window reads it at one fixed offset.

Output positions are numbered `row * pitch + column`, so that a vector of them may run on into the next row.
Padding becomes real zeros, and a stride `s` becomes `s` phases that are copied apart and read with stride 1.
The columns between the output's width and the pitch are computed and thrown away. Where that costs more than
copying, the rows are unfolded: each column of the kernel gets a phase of its own, and the pitch is the width.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..geometry import Shape, Window
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .copies import Grid, strided
from .launch import ceil_div
from .layout import skewed
from .records import Table, Word
from .tile import lanes_of
from .values import Pointer, Value

_PHASE_WORDS = 5


class Axis:
    """One dimension of a correlation: output `i` of `count` reads the input at `i * stride + offset`."""

    def __init__(self, size: int, count: int, stride: int, offsets: list[int], unfold: bool = False) -> None:
        self.size, self.count, self.stride, self.offsets = size, count, stride, offsets
        self.unfolded = unfold
        origins = offsets if unfold else [min(offsets) + (each - min(offsets)) % stride for each in offsets]
        self.starts = sorted(set(origins))  # where in the input each phase begins
        self.phases = [self.starts.index(origin) for origin in origins]
        self.shifts = [(offset - origin) // stride for offset, origin in zip(offsets, origins)]
        self.halo = max(self.shifts)
        self.inside = []  # the stretch of each phase that is not padding
        for start in self.starts:
            read = count + max(shift for shift, origin in zip(self.shifts, origins) if origin == start)
            low = min(max(ceil_div(-start, stride), 0), read)
            self.inside.append((low, max(min(ceil_div(size - start, stride), read), low)))
        # The zeros that end one row can also begin the next.
        self.overlap = min(self.halo, *(min(low, count + self.halo - high) for low, high in self.inside))
        self.pitch = count + self.halo - self.overlap

    def positions(self, rows: int) -> int:
        """How many positions it takes to cover `rows` rows along this axis."""
        return (rows - 1) * self.pitch + self.count


@fitted
def forward_axes(dtype: np.dtype, window: Window, filters: int) -> tuple[Axis, Axis]:
    """The axes of a convolution with `filters` in each group, with its rows unfolded if that pays."""
    down, across = (
        (size, count, stride, [k * dilation - padding for k in range(kernel)])
        for size, kernel, stride, padding, dilation, count in zip(*window)
    )
    folded, lanes = Axis(*across), lanes_of(dtype)
    # The cycles for one row and one column of the kernel, either way.
    wasted = (folded.pitch - folded.count) * window.kernel[0] * filters / (2 * lanes)
    copying = 6 + 2 * folded.count / (lanes if folded.stride == 1 else lanes / 2 if folded.stride == 2 else 1)
    return Axis(*down), Axis(*across, unfold=wasted > copying)


@jit.function
def _every_other(
    code: Code, to: Value, to_column: Value, to_row: Value, to_plane: Value,
    source: Value, column_step: Value, row_step: Value, plane_step: Value, columns: Value, rows: Value, planes: Value,
    *, dtype: np.dtype,
) -> None:  # fmt: skip
    """`strided`, in vectors, where the columns are read in steps of 2 and written in steps of 1."""
    for lanes in sorted({code.lanes(dtype), min(code.lanes(dtype), 4)}, reverse=True):
        with code.when(columns >= lanes):
            with code.loop(0, planes) as plane, code.loop(0, rows) as row, code.loop(0, columns, lanes) as column:
                column = column.at_most(columns - lanes)
                reading = source.pointer(ELEMENTS[dtype]) + (plane * plane_step + row * row_step + 2 * column)
                low, high = reading.load(lanes), (reading + (lanes - 1)).load(lanes)  # which ends with the last one
                picked = low.shuffle(high, [*range(0, lanes, 2), *range(lanes + 1, 2 * lanes, 2)])
                to.pointer(ELEMENTS[dtype])[plane * to_plane + row * to_row + column] = picked
            code.leave()
    code.call(strided(dtype=dtype, add=False), *code.parameters)


class Band(NamedTuple):
    """How to copy a band."""

    copy: Word  # the function
    rows: Word  # of the output
    count: Word  # of bands in an image
    halo: Word
    pitch: Word
    channels: Word  # in a group
    channel_size: Word
    image_step: Word
    channel_step: Word
    row_step: Word
    column_step: Word
    phase_count: Word
    phases: Table  # the offset in the image and in the copy, the rows that exist, and how many columns


@fitted
def describe(
    dtype: np.dtype, steps: Shape, channels: int, down: Axis, across: Axis, count: int, slack: int
) -> tuple[Band, np.ndarray]:
    """Cut images with the given steps into about `count` bands, of which tiles may read `slack` too much.

    Also gives the offset at which each (channel, kernel row, kernel column) reads the copy.
    """
    rows = ceil_div(down.count, count)
    plane = (rows + down.halo) * across.pitch + across.overlap + slack
    phases: list[tuple] = []
    for (top, existing), (left, (low, high)) in product(*(zip(a.starts, a.inside) for a in (down, across))):
        offset = top * steps[2] + (left + low * across.stride) * steps[3]
        phases.append((offset, len(phases) * plane + low, *existing, high - low))
    channel_size = skewed(len(phases) * plane, dtype)
    by_row = [at * len(across.starts) * plane + shift * across.pitch for at, shift in zip(down.phases, down.shifts)]
    taps = [[row + at * plane + shift for at, shift in zip(across.phases, across.shifts)] for row in by_row]
    band = Band(
        copy=_every_other(dtype=dtype) if steps[3] * across.stride == 2 else strided(dtype=dtype, add=False),
        rows=rows,
        count=ceil_div(down.count, rows),
        halo=down.halo,
        pitch=across.pitch,
        channels=channels,
        channel_size=channel_size,
        image_step=steps[0],
        channel_step=steps[1],
        row_step=steps[2] * down.stride,
        column_step=steps[3] * across.stride,
        phase_count=len(phases),
        phases=phases,
    )
    return band, np.add.outer(np.arange(0, channels * channel_size, channel_size), taps)


def fill(code: Code, dtype: np.dtype, band: Band, to: Pointer, x: Pointer, channels: Value, top: Value) -> None:
    """Emit the copy of what the output's rows from `top` read of `channels`. The padding must be zero already."""
    with code.loop(0, band.phase_count * _PHASE_WORDS, _PHASE_WORDS) as phase:
        offset, place, low, high, columns = ((band.phases + phase)[word] for word in range(_PHASE_WORDS))
        low, high = low.at_least(top), high.at_most(top + band.rows + band.halo)
        writing = Grid(to + (place + (low - top) * band.pitch), 1, band.pitch, band.channel_size)
        reading = Grid(x + (offset + low * band.row_step), band.column_step, band.row_step, band.channel_step)
        code.call(band.copy, *writing, *reading, columns, high - low, channels)
