"""Sums, products and extremes over any dimensions of an array.

A pass shortens one run of dimensions by a fixed factor, and passes follow each other until none is left. So rounding
errors grow as in a tree, and no result depends on the number of threads. The first pass may step over gaps between
rows, and reads half precision as float32.
"""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from math import inf, prod
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from . import casts, jit
from .builder import ELEMENTS, Code
from .elementwise import sweep
from .launch import ceil_div, plan
from .records import Word, unpack
from .values import Value

RUN = 512  # adjacent elements that one pass combines
ROWS = 128  # the same, for elements that lie in a column
WIDTH = 1024  # columns in an item
WAYS = 4  # independent chains, which hide the latency and shorten the sums


class Combiner(NamedTuple):
    emit: Callable[[Value, Value], Value]
    neutral: float
    term: Callable[..., Value] = lambda value: value  # what is combined in an element's place


SUM = Combiner(Value.__add__, 0.0)
PRODUCT = Combiner(Value.__mul__, 1.0)
MAX = Combiner(lambda a, b: (a != a).choose(a, a.at_least(b)), -inf)
MIN = Combiner(lambda a, b: (a != a).choose(a, a.at_most(b)), inf)
SQUARES = SUM._replace(term=lambda value: value * value)
NUMBERS = SUM._replace(term=lambda value: (value == value).choose(value, 0))
DOTS = SUM._replace(term=lambda a, b: a * b)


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
    step: Word  # along the dimension
    matrix_step: Word  # and along those outside it


def _reader(operands: Value, how: Combiner, given: np.dtype, dtype: np.dtype) -> Callable[[Value, int], Value]:
    """Emits the load of the terms at an offset. There are two arrays only for a term that takes both."""
    count = how.term.__code__.co_argcount
    arrays = [operands.pointer()[1 + index].pointer(casts.stored_as(given)) for index in range(count)]
    return lambda at, lanes: how.term(*[casts.convert((array + at).load(lanes), given, dtype) for array in arrays])


@jit.function
def _along_rows(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value,
    *, given: np.dtype, dtype: np.dtype, how: Combiner,
) -> None:  # fmt: skip
    """An item is an element of the result."""
    length, parts, _, _, _, row_step = unpack(_Pass, packed.pointer())
    out, read = operands.pointer()[0].pointer(ELEMENTS[dtype]), _reader(operands, how, given, dtype)
    start, done = code.variable(first // parts * row_step), code.variable(first % parts * RUN)
    with code.loop(first, last) as item:
        run, count = start.value + done.value, (length - done.value).at_most(RUN)
        out[item] = fold(code, how, dtype, 0, count, lambda place, lanes: read(run + place, lanes), WAYS)
        goes_on = done.value + count < length
        start.value += goes_on.choose(0, row_step)
        done.value = goes_on.choose(done.value + count, 0)


@jit.function
def _along_columns(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value,
    *, given: np.dtype, dtype: np.dtype, how: Combiner,
) -> None:  # fmt: skip
    """An item is a strip of a row of the result."""
    length, parts, columns, strips, row_step, matrix_step = unpack(_Pass, packed.pointer())
    out, read = operands.pointer()[0].pointer(ELEMENTS[dtype]), _reader(operands, how, given, dtype)
    with code.loop(first, last) as item:
        line, strip = divmod(item, strips)
        matrix, part = divmod(line, parts)
        totals, corner = out + line * columns, matrix * matrix_step + part * ROWS * row_step
        left, right = strip * WIDTH, ((strip + 1) * WIDTH).at_most(columns)
        rows, row = (length - part * ROWS).at_most(ROWS), code.variable(0)

        def begin(place: Value, lanes: int) -> None:
            totals[place] = code.constant(how.neutral, ELEMENTS[dtype], lanes)

        def take(count: int) -> None:
            def step(place: Value, lanes: int) -> None:
                found = _tree(how.emit, [read(each + place, lanes) for each in lines])
                totals[place] = how.emit((totals + place).load(lanes), found)

            with code.repeat(lambda: row.value + count <= rows):
                lines = [corner + (row.value + index) * row_step for index in range(count)]
                sweep(code, left, right, code.lanes(dtype), step)
                row.value += count

        sweep(code, left, right, code.lanes(dtype), begin)
        take(WAYS)
        take(1)


def _step(shape: Shape, steps: Shape) -> int | None:
    """The one step that walks these dimensions together, if there is one."""
    dims = [(size, step) for size, step in zip(shape, steps) if size > 1]
    if any(outer != size * step for (_, outer), (size, step) in pairwise(dims)):
        return None
    return dims[-1][1] if dims else 1


def passes(how: Combiner, given: np.dtype, shape: Shape, steps: Shape, dims: Shape) -> list[tuple[Callable, int]]:
    """Each launch, and the size of its result, which is in C order. There are none for an array with other gaps."""
    dtype, waiting = given if given in ELEMENTS else np.dtype(np.float32), [dim for dim in dims if shape[dim] > 1]
    if not waiting or (given != dtype and not casts.can_convert(given, dtype)):
        return []
    stop = max(waiting) + 1
    start = stop - 1
    while start and (start - 1 in dims or shape[start - 1] == 1):
        if _step(shape[start - 1 : stop], steps[start - 1 : stop]) is None:
            break
        start -= 1
    groups = slice(start), slice(start, stop), slice(stop, None)
    matrices, length, columns = (prod(shape[group]) for group in groups)
    matrix_step, step, column_step = (_step(shape[group], steps[group]) for group in groups)
    if matrix_step is None or (step if columns == 1 else column_step) != 1:
        return []
    kernel, parts = (_along_rows, ceil_div(length, RUN)) if columns == 1 else (_along_columns, ceil_div(length, ROWS))
    sizes = _Pass(length, parts, columns, ceil_div(columns, WIDTH), step, matrix_step)
    launch = plan(kernel(given=given, dtype=dtype, how=how), sizes, matrices * parts * sizes.strips, prod(shape) / 4)
    left = (*shape[:start], *[1] * (stop - start - 1), parts, *shape[stop:])
    dense = tuple([prod(left[dim + 1 :]) for dim in range(len(left))])
    return [(launch, prod(left)), *passes(Combiner(how.emit, how.neutral), dtype, left, dense, dims)]
