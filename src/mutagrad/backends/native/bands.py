"""A band of an image's rows, copied so that every tap of a window reads it at one fixed offset.

Output positions are numbered `row * pitch + column`, so that a vector of them may run on into the next row.
The columns between the output's width and the pitch are computed and thrown away. Padding becomes real zeros,
and a stride `s` becomes `s` phases that are copied apart, each of them read with stride 1.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from .builder import Code
from .copies import Grid, copy
from .launch import ceil_div
from .layout import skewed
from .records import Table, Word
from .values import Pointer, Value

_PHASE_WORDS = 5


class Axis:
    """One dimension of a correlation: output `i` of `count` reads the input at `i * stride + offset`."""

    def __init__(self, size: int, count: int, stride: int, offsets: list[int]) -> None:
        self.count, self.stride, origin = count, stride, min(offsets)
        shifts, phases = zip(*(divmod(offset - origin, stride) for offset in offsets))
        self.halo = max(shifts)
        self.starts = sorted({origin + phase for phase in phases})  # where in the input each phase begins
        self.taps = [(self.starts.index(origin + phase), shift) for shift, phase in zip(shifts, phases)]
        self.inside = []  # the stretch of each phase that is not padding
        for phase, start in enumerate(self.starts):
            read = count + max(shift for own, shift in self.taps if own == phase)
            low = min(max(ceil_div(-start, stride), 0), read)
            self.inside.append((low, max(min(ceil_div(size - start, stride), read), low)))
        # The zeros that end one row can also begin the next.
        self.overlap = min(self.halo, *(min(low, count + self.halo - high) for low, high in self.inside))
        self.pitch = count + self.halo - self.overlap


class Band(NamedTuple):
    """How to copy a band, and where the taps then read."""

    rows: Word  # of the output
    count: Word  # of bands in an image
    halo: Word
    pitch: Word
    size: Word
    channels: Word
    channel_size: Word
    image_step: Word
    channel_step: Word
    row_step: Word
    column_step: Word
    phase_count: Word
    phases: Table  # the offset in the image and in the copy, the rows that exist, and how many columns
    depth: Word
    taps: Table  # an offset for each channel and element of the kernel


def positions(rows: int, across: Axis) -> int:
    """How many positions it takes to cover `rows` of the output."""
    return (rows - 1) * across.pitch + across.count


def describe(
    dtype: np.dtype, steps: Shape, channels: int, down: Axis, across: Axis, bands: int, slack: int
) -> Band:
    """Cut images with the given steps into about `bands`. Tiles may read `slack` positions past the end."""
    rows = ceil_div(down.count, bands)
    plane = (rows + down.halo) * across.pitch + across.overlap + slack
    phases = []
    for (top, valid_rows), (left, (low, high)) in product(*(zip(a.starts, a.inside) for a in (down, across))):
        offset = top * steps[2] + (left + low * across.stride) * steps[3]
        phases.append((offset, len(phases) * plane + low, *valid_rows, high - low))
    channel_size = skewed(len(phases) * plane, dtype)
    kernel = [
        (row_phase * len(across.starts) + column_phase) * plane + row * across.pitch + column
        for (row_phase, row), (column_phase, column) in product(down.taps, across.taps)
    ]
    taps = np.add.outer(np.arange(channels) * channel_size, kernel)
    return Band(
        *(rows, ceil_div(down.count, rows), down.halo, across.pitch, channels * channel_size),
        *(channels, channel_size, steps[0], steps[1], steps[2] * down.stride, steps[3] * across.stride),
        *(len(phases), phases, taps.size, taps),
    )


def fill(
    code: Code, dtype: np.dtype, band: Band, to: Pointer, x: Pointer, image: Value, group: Value, top: Value
) -> None:
    """Emit the copy of what the output's rows from `top` read. The padding must be zero already."""
    planes = x + (image * band.image_step + group * band.channels * band.channel_step)
    with code.loop(0, band.phase_count * _PHASE_WORDS, _PHASE_WORDS) as phase:
        offset, place, low, high, columns = ((band.phases + phase)[word] for word in range(_PHASE_WORDS))
        low, high = low.at_least(top), high.at_most(top + band.rows + band.halo)
        writing = Grid(to + (place + (low - top) * band.pitch), 1, band.pitch, band.channel_size)
        reading = Grid(
            planes + (offset + low * band.row_step), band.column_step, band.row_step, band.channel_step
        )
        copy(code, dtype, writing, reading, columns, high - low, band.channels)
