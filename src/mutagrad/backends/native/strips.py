"""Strips of Winograd tiles, on their way from images to the points and back.

A strip is one row of an image's tiles, and strips are numbered through the whole batch. A few channels of its rows
are turned so that channels fill the vectors, whatever the image's size. The points are laid out as
(point down, point across, tile, channel): one matrix for each pair of points.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from .builder import Code
from .copies import copy_matrix
from .launch import round_up
from .layout import CACHE_LINE, Layout, skewed
from .records import Word
from .tile import lanes_of
from .transforms import PAIRS, POINTS, transform
from .values import Pointer, Value

WAYS = 8  # planes that are written side by side: they may all fall into one set of the cache


class Tiling(NamedTuple):
    step: Word  # from one tile to the next: the side of its outputs
    down: Word  # tiles in an image
    across: Word
    strips: Word  # in the batch
    block: Word  # strips that are transformed at a time


class Images(NamedTuple):
    """An operand, and the scratch memory that it passes through."""

    transform: Word  # the function
    side: Word  # of a tile
    channels: Word
    height: Word
    width: Word
    image_step: Word
    channel_step: Word
    row_step: Word
    column_step: Word
    top: Word  # padding
    left: Word
    lanes: Word  # channels that are turned at a time
    row_size: Word  # of a turned row
    pitch: Word  # from tile to tile at the points
    point_step: Word
    rows_at: Word  # where in the scratch memory the turned rows are
    lines_at: Word  # the same, transformed downwards only
    points_at: Word
    end: Word


def describe(
    dtype: np.dtype, x: Layout, tiling: Tiling, padding: Shape | None, back: bool, room: int, start: int
) -> Images:
    """A convolution's input or, without a padding, its output. A tile gets `room` for at least so many channels."""
    channels, lanes, side = x.shape[1], lanes_of(dtype), tiling.step if padding is None else POINTS
    if channels % (2 * lanes) == 0:
        lanes = min(2 * lanes, CACHE_LINE // dtype.itemsize)
    row_size = ((tiling.across - 1) * tiling.step + side) * lanes
    pitch = round_up(room, lanes)
    if pitch * dtype.itemsize % (8 * CACHE_LINE) == 0:
        pitch = skewed(pitch, dtype)
    point_step, lines_at = skewed(tiling.block * tiling.across * pitch, dtype), start + skewed(side * row_size, dtype)
    points_at = lines_at + skewed(POINTS * row_size, dtype)
    function = transform(dtype=dtype, lanes=lanes, side=side, back=back, weights=False)
    turning = lanes, row_size, pitch, point_step, start, lines_at, points_at, points_at + PAIRS * point_step
    return Images._make((function, side, *x.shape[1:], *x.steps, *(padding or (0, 0)), *turning))


class Passage:
    """Emits the way of one operand's strips through the scratch memory."""

    def __init__(
        self, code: Code, dtype: np.dtype, tiling: Tiling, images: Images, array: Pointer, scratch: Pointer
    ) -> None:
        self.code, self.dtype, self.tiling, self.images, self.array = code, dtype, tiling, images, array
        self.rows, self.lines, self.points = (
            scratch + at for at in (images.rows_at, images.lines_at, images.points_at)
        )
        self.overlap = images.side - tiling.step

    @contextmanager
    def _each(self, start: Value, stop: Value) -> Iterator[tuple]:
        """Loop over strips, a few channels at a time.

        Gives the first channel, the planes, the strip's place in its image, whether it has taken over rows from the
        one before, and its points.
        """
        code, tiling, images = self.code, self.tiling, self.images
        with code.loop(0, images.channels, images.lanes) as channel, code.loop(start, stop) as strip:
            image, down = divmod(strip, tiling.down)
            planes = self.array + (image * images.image_step + channel * images.channel_step)
            follows = (strip > start) & (down > 0)
            with code.when(follows & (self.overlap > 0)):  # the rows that both strips have move up
                kept = self.rows + tiling.step * images.row_size
                code.call("memmove", self.rows, kept, self.overlap * images.row_size * self.dtype.itemsize)
            points = self.points + ((strip - start) * tiling.across * images.pitch + channel)
            yield channel, planes, down, follows, points

    def _downwards(self, to: Pointer, source: Pointer, bias: Pointer | int = 0) -> Value:
        images = self.images
        steps = images.row_size, images.lanes, 0
        return self.code.call(images.transform, to, *steps, source, *steps, images.row_size // images.lanes, 1, bias)

    def _across(self, points: Pointer, back: bool) -> Value:
        images = self.images
        near = self.lines, images.lanes, self.tiling.step * images.lanes, images.row_size
        far = points, images.point_step, images.pitch, POINTS * images.point_step
        return self.code.call(images.transform, *(near + far if back else far + near), self.tiling.across, POINTS, 0)

    def to_points(self, start: Value, stop: Value) -> None:
        code, images, turn = self.code, self.images, copy_matrix(dtype=self.dtype)
        code.clear(self.rows, images.side * images.row_size)  # for the padding at both ends
        with self._each(start, stop) as (channel, planes, down, follows, points):
            channels = (images.channels - channel).at_most(images.lanes)
            with code.loop(follows.choose(self.overlap, 0), images.side) as index:
                row, turned = down * self.tiling.step + index - images.top, self.rows + index * images.row_size
                with code.either((row >= 0) & (row < images.height)) as (inside, outside):
                    with inside:
                        source = planes + row * images.row_step, images.channel_step, images.column_step
                        code.call(
                            turn, turned + images.left * images.lanes, images.lanes, *source, channels, images.width
                        )
                    with outside:
                        code.clear(turned, images.row_size)
            self._downwards(self.lines, self.rows)
            self._across(points, back=False)

    def from_points(self, start: Value, stop: Value, bias: Pointer, failed: Pointer) -> None:
        """Write to contiguous images, which must be whole if tiles overlap. Sets `failed` for what is not finite."""
        code, tiling, images, turn = self.code, self.tiling, self.images, copy_matrix(dtype=self.dtype)
        with self._each(start, stop) as (channel, planes, down, follows, points):
            channels = (images.channels - channel).at_most(images.lanes)
            with code.when(self.overlap > 0):
                kept = follows.choose(self.overlap, 0)
                code.clear(self.rows + kept * images.row_size, (images.side - kept) * images.row_size)
                code.clear(self.lines, POINTS * images.row_size)
            self._across(points, back=True)
            with code.when(self._downwards(self.rows, self.lines, bias + channel) != 0):
                failed[0] = 1
            top, done = down * tiling.step - images.top, (down == tiling.down - 1).choose(images.side, tiling.step)
            with code.loop(top.at_least(0), (top + done).at_most(images.height)) as row:
                turned = self.rows + ((row - top) * images.row_size + images.left * images.lanes)
                to = planes + row * images.row_step
                with code.loop(0, channels, WAYS) as first:
                    count, pitch = (channels - first).at_most(WAYS), images.channel_step
                    code.call(turn, to + first * pitch, pitch, turned + first, images.lanes, 1, images.width, count)
