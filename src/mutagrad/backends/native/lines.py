"""Walks along one dimension of a contiguous array, seen as (outer, length, inner).

Each step depends on the one before, so several lines are walked side by side: neighbours in a vector where `inner`
is wide enough, and otherwise a few scalars.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..copies import contiguous
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, NUMBERS, Code
from .launch import ceil_div, plan
from .records import Word, unpack
from .values import DOUBLE, WORD, Pointer, Value

LANES, SCALARS = 16, 4


class _Sizes(NamedTuple):
    outer: Word
    length: Word
    inner: Word
    start: Word  # where a walk starts in its line, and how far it moves at each step
    step: Word


class _Line:
    """One scalar or vector of lines. A subclass keeps their state, and `visit`s each element in turn."""

    def __init__(self, code: Code, x: Pointer, lanes: int, option: bool) -> None:
        self.lanes, self.option = lanes, option
        self.value = code.variable(self.initial(code, x))
        self.index = code.variable(code.constant(0, WORD, lanes))

    def initial(self, code: Code, x: Pointer) -> Value:
        return x.load(self.lanes)

    def visit(self, new: Value, place: Value, out: Pointer, indices: Pointer) -> None:
        raise NotImplementedError

    def finish(self, out: Pointer, indices: Pointer) -> None:
        """Store what there is one of for each line."""


class _Running(_Line):
    """The option says to multiply."""

    def initial(self, code: Code, x: Pointer) -> Value:
        return code.constant(1 if self.option else -0.0, WORD if x.element == WORD else DOUBLE, self.lanes)

    def visit(self, new: Value, place: Value, out: Pointer, indices: Pointer) -> None:
        total, wide = self.value.value, new.to(DOUBLE) if new.is_float else new
        self.value.value = total = total * wide if self.option else total + wide
        out.store(total.to(out.element))


class _Extreme(_Line):
    """The option says that the largest wins."""

    def beats(self, new: Value, best: Value) -> Value:
        return ~(new <= best if self.option else new >= best) & (best == best)

    def visit(self, new: Value, place: Value, out: Pointer, indices: Pointer) -> None:
        wins = self.beats(new, self.value.value)
        self.value.value, self.index.value = wins.choose(new, self.value.value), wins.choose(place, self.index.value)

    def finish(self, out: Pointer, indices: Pointer) -> None:
        out.store(self.value.value)
        indices.store(self.index.value)


class _RunningExtreme(_Extreme):
    def beats(self, new: Value, best: Value) -> Value:
        return (new >= best if self.option else new <= best) | (new != new)

    def visit(self, new: Value, place: Value, out: Pointer, indices: Pointer) -> None:
        super().visit(new, place, out, indices)
        super().finish(out, indices)

    finish = _Line.finish


@jit.function
def _walk(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value,
    *, kind: Any, option: bool, lanes: int, ways: int, dtype: Any,
) -> None:  # fmt: skip
    """An item is a group of lines. The last group overlaps the one before, or repeats a line."""
    outer, length, inner, start, step = unpack(_Sizes, packed.pointer())
    x, out = (operands.pointer()[index].pointer(NUMBERS[dtype]) for index in range(2))
    indices = operands.pointer()[2].pointer()
    with code.loop(first, last) as item:
        if lanes > 1:
            block, column = divmod(item, ceil_div(inner, lanes))
            origins = [(block, (column * lanes).at_most(inner - lanes))]
        else:
            origins = [divmod((item * ways + each).at_most(outer * inner - 1), inner) for each in range(ways)]
        starts = [block * length * inner + column + start for block, column in origins]
        lines = [kind(code, x + at, lanes, option) for at in starts]
        with code.loop(0, length) as place:
            for line, at in zip(lines, [at + place * step for at in starts]):
                line.visit((x + at).load(lanes), place, out + at, indices + at)
        for line, at in zip(lines, [block * inner + column for block, column in origins]):
            line.finish(out + at, indices + at)


@fitted
def _plan(kind: type, option: bool, dtype: np.dtype, shape: tuple[int, ...], dim: int, backwards: bool) -> Callable:
    outer, length, inner = math.prod(shape[:dim]), shape[dim], math.prod(shape[dim + 1 :])
    lanes = LANES if inner >= LANES else 1
    ways = SCALARS if lanes == 1 < outer * inner else 1
    items = outer * ceil_div(inner, lanes) if lanes > 1 else ceil_div(outer * inner, ways)
    sizes = _Sizes(outer, length, inner, *((length - 1) * inner, -inner) if backwards else (0, inner))
    return plan(_walk(kind=kind, option=option, lanes=lanes, ways=ways, dtype=dtype), sizes, items, math.prod(shape))


def running(a: np.ndarray, dim: int, multiply: bool, backwards: bool) -> np.ndarray:
    out = np.empty(a.shape, a.dtype)
    _plan(_Running, multiply, a.dtype, a.shape, dim, backwards)(contiguous(a), out, out)
    return out


def _located(kind: type, a: np.ndarray, dim: int, largest: bool, length: int) -> tuple[np.ndarray, np.ndarray]:
    shape = (*a.shape[:dim], length, *a.shape[dim + 1 :])
    values, indices = np.empty(shape, a.dtype), np.empty(shape, np.int64)
    _plan(kind, largest, a.dtype, a.shape, dim, False)(contiguous(a), values, indices)
    return values, indices


def running_extreme(a: np.ndarray, dim: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    return _located(_RunningExtreme, a, dim, largest, a.shape[dim])


def extreme(a: np.ndarray, dim: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    return _located(_Extreme, a, dim, largest, 1)


def _before(a: Value, b: Value) -> Value:
    """`a < b`, where NaN is the largest."""
    return ~(a >= b) & (a == a)


class _Rows(NamedTuple):
    length: Word
    count: Word


@jit.function
def _top(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, largest: bool, dtype: Any
) -> None:
    """An item is a row. The best so far are kept in order, and few elements get past the last of them."""
    length, count = unpack(_Rows, packed.pointer())
    x, out = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(2))

    def beats(new: Value, old: Value) -> Value:
        return _before(old, new) if largest else _before(new, old)

    with code.loop(first, last) as row:
        line, values, indices = x + row * length, out + row * count, operands.pointer()[2].pointer() + row * count
        bar = code.variable(line[0])
        with code.loop(0, length) as place:
            new = line[place]
            with code.when(~(new <= bar.value if largest else new >= bar.value) | (place < count)):  # noqa: SIM117
                with code.when(beats(new, bar.value) | (place < count)):
                    end = place.at_most(count - 1)
                    at = code.variable(end)
                    with code.repeat(lambda: (at.value > 0) & beats(new, values[(at.value - 1).at_least(0)])):
                        values[at.value], indices[at.value] = values[at.value - 1], indices[at.value - 1]
                        at.value -= 1
                    values[at.value], indices[at.value] = new, place
                    bar.value = values[end]


@fitted
def _top_plan(dtype: np.dtype, largest: bool, rows: int, length: int, count: int) -> Callable:
    return plan(_top(largest=largest, dtype=dtype), _Rows(length, count), rows, 4 * rows * length)


def top(a: np.ndarray, count: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    shape, length = (*a.shape[:-1], count), a.shape[-1]
    values, indices = np.empty(shape, a.dtype), np.empty(shape, np.int64)
    _top_plan(a.dtype, largest, a.size // length, length, count)(contiguous(a), values, indices)
    return values, indices


class _Search(NamedTuple):
    length: Word
    count: Word


@jit.function
def _search(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, right: bool, dtype: Any
) -> None:
    """An item is a group of values, which halve their ranges in step and with no branch. The last may repeat one."""
    length, count = unpack(_Search, packed.pointer())
    line, x = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(2))

    def passes(value: Value, place: Value) -> Value:
        passed = ~_before(value, line[place]) if right else _before(line[place], value)
        return passed.to(WORD)  # all ones or none

    with code.loop(first, last) as item:
        places = [(item * SCALARS + each).at_most(count - 1) for each in range(SCALARS)]
        values, lows, left = [x[at] for at in places], [code.variable(0) for _ in places], code.variable(length)
        with code.repeat(lambda: left.value > 1):
            half = left.value >> 1
            for value, low in zip(values, lows):
                low.value += half & passes(value, low.value + half - 1)
            left.value -= half
        for at, value, low in zip(places, values, lows):
            operands.pointer()[2].pointer()[at] = low.value - passes(value, low.value)


@fitted
def _search_plan(dtype: np.dtype, right: bool, length: int, count: int) -> Callable:
    cycles = 3 * count * length.bit_length()
    return plan(_search(right=right, dtype=dtype), _Search(length, count), ceil_div(count, SCALARS), cycles)


def search(line: np.ndarray, values: np.ndarray, right: bool) -> np.ndarray:
    out = np.empty(values.shape, np.int64)
    _search_plan(line.dtype, right, len(line), values.size)(contiguous(line), contiguous(values), out)
    return out
