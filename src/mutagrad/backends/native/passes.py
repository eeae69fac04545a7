"""Kernels that pass over the same elements several times, and work out statistics of them in between.

A unit is the set of elements that share their statistics. It lies in runs of memory, or down a column, where a strip
of units go through each pass together. A kernel is written once for both. It keeps statistics in cells.
"""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from .builder import ELEMENTS, Code
from .launch import ceil_div, round_up
from .values import DOUBLE, Pointer, Value

STRETCH = 1024  # elements of a run that are summed in their own precision, before the sum joins a double
DEPTH = 64  # the same, down a column
STRIP = 512  # columns, at most


class Place(NamedTuple):
    """A vector's worth of adjacent elements."""

    offset: Any  # in the arrays
    along: Any  # their run or strip
    lanes: int
    mask: Value | None = None
    run: Any = None  # its number. None in a strip, where each lane has statistics of its own
    below: Value | None = None  # the offset a little further down a strip

    def read(self, array: Pointer) -> Value:
        return (array + self.offset).load(self.lanes, self.mask)

    def write(self, array: Pointer, value: Value) -> None:
        if self.below is not None:  # a strip's rows are too short for the processor to fetch ahead
            (array + self.below).prefetch()
        (array + self.offset).store(value, self.mask)

    def of(self, cell: Pointer) -> Value:
        """A statistic of these elements' units."""
        return (cell + self.along).load(self.lanes) if self.run is None else cell.load().spread(self.lanes)

    def keep(self, cell: Pointer, value: Value) -> None:
        cell[self.along] = value

    def only(self, value: Value, otherwise: float) -> Value:
        """`value` in the lanes that have elements."""
        return value if self.mask is None else self.mask.choose(value, otherwise)

    @property
    def across(self) -> "Place":
        """The same place in a vector that is as long as the run or the strip."""
        return self._replace(offset=self.along)


Visit = Callable[[Place], Any]


def _whole(code: Code, start: Any, stop: Value, lanes: int) -> Iterator[tuple[Value, int, None]]:
    with code.loop(start, stop & -lanes, lanes) as along:
        yield along, lanes, None


def _masked(code: Code, start: Any, stop: Value, lanes: int) -> Iterator[tuple[Value, int, Value]]:
    with code.loop(start, stop, lanes) as along:
        yield along, lanes, (stop - along).first_lanes(lanes)


def by_vectors(code: Code, stop: Value, lanes: int) -> Iterator[tuple[Value, int, Value | None]]:
    """Emits the loops over a range: pairs of vectors, and then what is left."""
    yield from _whole(code, 0, stop, 2 * lanes)
    yield from _masked(code, stop & -2 * lanes, stop, lanes)


def _halved(combine: Callable, vector: Value) -> Value:
    if (half := vector.lanes // 2) == 1:
        return combine(vector.lane(0), vector.lane(1))
    return combine(vector.shuffle(vector, range(half)), vector.shuffle(vector, range(half, 2 * half)))


class _Units:
    size: int  # of a cell

    def __init__(self, code: Code, dtype: np.dtype, start: Value, width: Value, count: Any = 1, step: Any = 0) -> None:
        """The elements are in `count` runs or rows of `width`, which lie `step` apart."""
        self.code, self.element, self.lanes = code, ELEMENTS[dtype], code.lanes(dtype)
        self.start, self.width, self.count, self.step = start, width, count, step

    def cell(self, element: Any = None) -> Pointer:
        return self.code.stack(element or self.element, self.size)

    def sums(self, terms: Visit, count: int = 1) -> list[Pointer]:
        """Cells of doubles, with the sum of each of the `count` terms that a place gives."""
        return self._combined(Value.__add__, 0, terms, count)

    def peak(self, term: Visit) -> Pointer:
        """A cell with a double that is the largest term. It may miss a NaN."""
        return self._combined(Value.at_least, -np.inf, lambda at: [term(at)], 1)[0]

    def _combined(self, combine: Callable, neutral: float, terms: Visit, count: int) -> list[Pointer]:
        raise NotImplementedError


class Runs(_Units):
    """One unit."""

    size = 1

    def units(self) -> Iterator[Place]:
        """Emits the work on statistics. What it reads and writes are vectors that start at this unit."""
        yield Place(0, 0, 1)

    def _runs(self) -> Any:
        return nullcontext(0) if isinstance(self.count, int) else self.code.loop(0, self.count)

    def places(self) -> Iterator[Place]:
        """Emits a pass over all the elements."""
        with self._runs() as run:
            start = self.start + run * self.step
            for along, lanes, mask in by_vectors(self.code, self.width, self.lanes):
                yield Place(start + along, along, lanes, mask, run)

    def _combined(self, combine: Callable, neutral: float, terms: Visit, count: int) -> list[Pointer]:
        code, pair = self.code, 2 * self.lanes
        totals = [self.cell(DOUBLE) for _ in range(count)]
        for total in totals:
            total.store(neutral)
        with self._runs() as run, code.loop(0, self.width, STRETCH) as begin:
            start, end = self.start + run * self.step, (begin + STRETCH).at_most(self.width)
            parts = [code.constant(neutral, self.element, pair)] * count
            for loop in _whole(code, begin, end, pair), _masked(code, end & -pair, end, self.lanes):
                running = list(map(code.variable, parts))
                for along, lanes, mask in loop:
                    at = Place(start + along, along, lanes, mask, run)
                    for part, term in zip(running, terms(at)):
                        part.value = combine(at.only(term, neutral), part.value)
                parts = [_halved(combine, part.value) for part in running]
            for total, found in zip(totals, parts):
                while found.lanes > 1:
                    found = _halved(combine, found)
                total.store(combine(found.to(DOUBLE), total.load()))
        return totals


class Columns(_Units):
    """A strip of units, which is read row by row as memory prefers."""

    size = STRIP

    def units(self) -> Iterator[Place]:
        for along, lanes, mask in _masked(self.code, 0, self.width, self.lanes):
            yield Place(along, along, lanes, mask)

    def places(self, top: Any = 0, bottom: Any = None) -> Iterator[Place]:
        with self.code.loop(top, self.count if bottom is None else bottom) as row:
            start = self.start + row * self.step
            for along, lanes, mask in by_vectors(self.code, self.width, self.lanes):
                yield Place(start + along, along, lanes, mask, below=start + 2 * self.step + along)

    def _combined(self, combine: Callable, neutral: float, terms: Visit, count: int) -> list[Pointer]:
        cells = [(self.cell(DOUBLE), self.cell()) for _ in range(count)]

        def reset(at: Place, cell: Pointer) -> None:
            at.keep(cell, self.code.constant(neutral, cell.element, at.lanes))

        for at in self.units():
            for total, part in cells:
                reset(at, total)
                reset(at, part)
        with self.code.loop(0, self.count, DEPTH) as top:
            for at in self.places(top, (top + DEPTH).at_most(self.count)):
                for (_, part), term in zip(cells, terms(at)):
                    at.keep(part, combine(term, at.of(part)))
            for at in self.units():
                for total, part in cells:
                    at.keep(total, combine(at.of(part).to(DOUBLE), at.of(total)))
                    reset(at, part)
        return [total for total, _ in cells]


def strip_width(columns: int) -> int:
    """In whole cache lines. Threads would gain nothing from narrower strips: each would fetch the other's lines."""
    return round_up(ceil_div(columns, ceil_div(columns, STRIP)), 16)
