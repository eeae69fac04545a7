"""Sums and extremes over any dimensions of an array without gaps.

A pass shortens one run of dimensions by a fixed factor, and passes follow each other until none is left. So rounding
errors grow as in a tree, and no result depends on the number of threads.
"""

from collections.abc import Callable
from functools import reduce
from math import inf, prod
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from . import jit
from .builder import ELEMENTS, Code
from .elementwise import sweep
from .launch import ceil_div, plan
from .records import Word, unpack
from .values import Pointer, Value

RUN = 512  # adjacent elements that one pass combines
ROWS = 128  # the same, for elements that lie in a column
WIDTH = 1024  # columns in an item
WAYS = 4  # independent chains, which hide the latency and shorten the sums


class Combiner(NamedTuple):
    emit: Callable[[Value, Value], Value]
    neutral: float
    squares: bool = False  # of the elements are combined

    def read(self, place: Pointer, lanes: int) -> Value:
        value = place.load(lanes)
        return value * value if self.squares else value


SUM = Combiner(Value.__add__, 0.0)
MAX = Combiner(lambda a, b: (a != a).choose(a, a.at_least(b)), -inf)
MIN = Combiner(lambda a, b: (a != a).choose(a, a.at_most(b)), inf)
SQUARES = SUM._replace(squares=True)


def _tree(combine: Callable, values: list[Value]) -> Value:
    half = len(values) // 2
    return combine(_tree(combine, values[:half]), _tree(combine, values[half:])) if half else values[0]


def _across(combine: Callable, vector: Value) -> Value:
    while (lanes := vector.lanes) > 2:
        halves = (vector.shuffle(vector, range(start, start + lanes // 2)) for start in (0, lanes // 2))
        vector = reduce(combine, halves)
    return combine(vector.lane(0), vector.lane(1))


def fold(
    code: Code, how: Combiner, dtype: np.dtype, start: Value | int, stop: Value, term: Callable, ways: int = 1
) -> Value:
    """Emit the combination of `term(place, lanes)` over a range, in `ways` registers at a time."""
    lanes, place = code.lanes(dtype), code.variable(start)
    total = code.constant(how.neutral, ELEMENTS[dtype], lanes * ways)
    for width in dict.fromkeys((lanes * ways, lanes, 1)):
        if width == 1:
            total = _across(how.emit, total)
        elif width < total.lanes:
            total = _tree(
                how.emit, [total.shuffle(total, range(at, at + lanes)) for at in range(0, total.lanes, lanes)]
            )
        running = code.variable(total)
        with code.repeat(lambda width=width: place.value + width <= stop):  # type: ignore[misc]
            running.value = how.emit(running.value, term(place.value, width))
            place.value += width
        total = running.value
    return total


class _Pass(NamedTuple):
    length: Word  # of the dimension that is shortened
    parts: Word  # and its length afterwards
    columns: Word  # the elements that lie inside it
    strips: Word


@jit.function
def _along_rows(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value,
    *, dtype: np.dtype, how: Combiner,
) -> None:  # fmt: skip
    """An item is an element of the result."""
    length, parts, _, _ = unpack(_Pass, packed.pointer())
    out, x = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(2))
    start, done = code.variable(first // parts * length + first % parts * RUN), code.variable(first % parts * RUN)
    with code.loop(first, last) as item:
        run, count = x + start.value, (length - done.value).at_most(RUN)
        out[item] = fold(code, how, dtype, 0, count, lambda place, lanes: how.read(run + place, lanes), WAYS)
        start.value += count
        done.value = (done.value + count < length).choose(done.value + count, 0)


@jit.function
def _along_columns(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value,
    *, dtype: np.dtype, how: Combiner,
) -> None:  # fmt: skip
    """An item is a strip of a row of the result."""
    length, parts, columns, strips = unpack(_Pass, packed.pointer())
    out, x = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(2))
    with code.loop(first, last) as item:
        line, strip = divmod(item, strips)
        matrix, part = divmod(line, parts)
        totals, corner = out + line * columns, x + (matrix * length + part * ROWS) * columns
        left, right = strip * WIDTH, ((strip + 1) * WIDTH).at_most(columns)
        rows, row = (length - part * ROWS).at_most(ROWS), code.variable(0)

        def begin(place: Value, lanes: int) -> None:
            totals[place] = code.constant(how.neutral, ELEMENTS[dtype], lanes)

        def take(count: int) -> None:
            def step(place: Value, lanes: int) -> None:
                found = _tree(how.emit, [how.read(each + place, lanes) for each in lines])
                totals[place] = how.emit((totals + place).load(lanes), found)

            with code.repeat(lambda: row.value + count <= rows):
                lines = [corner + (row.value + index) * columns for index in range(count)]
                sweep(code, left, right, code.lanes(dtype), step)
                row.value += count

        sweep(code, left, right, code.lanes(dtype), begin)
        take(WAYS)
        take(1)


def _pass(how: Combiner, dtype: np.dtype, matrices: int, length: int, columns: int) -> tuple[Callable, int]:
    kernel, parts = (_along_rows, ceil_div(length, RUN)) if columns == 1 else (_along_columns, ceil_div(length, ROWS))
    sizes, cycles = _Pass(length, parts, columns, ceil_div(columns, WIDTH)), matrices * length * columns / 4
    return plan(kernel(dtype=dtype, how=how), sizes, matrices * parts * sizes.strips, cycles), parts


def passes(how: Combiner, dtype: np.dtype, shape: Shape, dims: Shape) -> list[tuple[Callable, int]]:
    """For a C-contiguous array: each launch, and the size of its result."""
    sizes, found, waiting = list(shape), [], {dim for dim in dims if shape[dim] > 1}
    while waiting:
        start = stop = max(waiting) + 1
        while start and (start - 1 in waiting or sizes[start - 1] == 1):
            start -= 1
        matrices, length, columns = prod(sizes[:start]), prod(sizes[start:stop]), prod(sizes[stop:])
        while length > 1:
            launch, length = _pass(how, dtype, matrices, length, columns)
            found.append((launch, matrices * length * columns))
            how = how._replace(squares=False)
        sizes[start:stop] = [1] * (stop - start)
        waiting -= set(range(start, stop))
    return found
