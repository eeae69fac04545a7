"""The register tile: a block of sums of products, which is the inner loop of every heavy kernel."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code, Variable
from .launch import ceil_div
from .layout import CACHE_LINE
from .values import Pointer, Value

MAX_SIDE = 8  # each row or column may need an address register of its own
_FMAS_IN_FLIGHT = 8  # two a cycle, four cycles each


class Tile(NamedTuple):
    """Rows by columns of vector accumulators."""

    rows: int
    columns: int

    def cycles(self, rows: int, columns: int) -> float:
        """Roughly what one step costs, over enough tiles to cover `rows` by `columns`."""
        loads = self.rows + 2 * self.columns + 1  # columns are seldom aligned
        slots = max(self.rows * self.columns, loads, _FMAS_IN_FLIGHT) + loads / 8
        return ceil_div(rows, self.rows) * ceil_div(columns, self.columns) * slots / 2


ONE_ROW = Tile(1, 5)


@fitted
def lanes_of(dtype: np.dtype) -> int:
    return jit.current_target().vector_bytes // dtype.itemsize


@fitted
def accumulators() -> int:
    """How many vector registers a tile may fill. The rest hold its operands."""
    return jit.current_target().registers * 3 // 4


@fitted
def best_tile(rows: int, columns: int) -> Tile:
    """The tile that covers a block soonest, out of a few, so that changing shapes do not keep compiling."""
    shapes = [Tile(height, min(accumulators() // height, 6)) for height in (3, 4, 6, MAX_SIDE)]
    return min([ONE_ROW, *shapes], key=lambda tile: tile.cycles(rows, columns))


def contract(
    code: Code, initial: list[list[Value]], start: Value | int, stop: Value, factors: Callable
) -> list[list[Variable]]:
    """Emit the loop that adds `row(r) * column(c)` to each vector `initial[r][c]`, once for every step.

    `factors(step)` gives the functions `row` and `column`, which load a vector or a scalar to spread.
    """
    sums, lanes = [list(map(code.variable, line)) for line in initial], initial[0][0].lanes
    with code.loop(start, stop, tight=True) as step:
        row, column = factors(step)
        # The shorter side stays in registers while the longer one streams past it.
        held, streamed, lines = column, row, sums
        if len(sums) < len(sums[0]):
            held, streamed, lines = row, column, [list(line) for line in zip(*sums)]
        kept = [held(index).spread(lanes) for index in range(len(lines[0]))]
        for index, line in enumerate(lines):
            passing = streamed(index).spread(lanes)
            for factor, total in zip(kept, line):
                total.value = passing.times_plus(factor, total.value)
    return sums


@contextmanager
def _stretches(code: Code, span: Pointer, stretch: int, *rows: Value) -> Iterator[tuple[Value, ...]]:
    """The start and the stop of each part of a sum, and the rows to add to it: the addend's, then the result's."""
    addend, addend_row, out, out_row = rows
    if not stretch:
        yield span[0], span[1], addend, addend_row
        return
    with code.loop(begin := span[0], end := span[1], stretch) as start:
        first = start == begin
        yield start, (start + stretch).at_most(end), first.choose(addend, out), first.choose(addend_row, out_row)


@jit.function
def outer_products(
    code: Code,
    out: Value,
    out_row: Value,
    addend: Value,
    addend_row: Value,
    bias: Value,
    bias_step: Value,
    a: Value,
    a_row: Value,
    a_column: Value,
    rows: Value,
    b: Value,
    offsets: Value,
    spans: Value,
    span_step: Value,
    panels: Value,
    overlap: Value,
    *,
    dtype: np.dtype,
    tile: Tile,
    stretch: int = 0,
) -> None:
    """`out[i, j] = bias[i] + sum(a[i, k] * b[offsets[k] + j] for k in span) + addend[i, j]`.

    The columns `j` come in panels as wide as the tile, and `spans` has the start and stop of `k` for each,
    `span_step` apart. The addend may be `out`, or 0 for none. With a `stretch`, that many terms at a time are
    summed apart, which loses fewer digits, and there is no bias. In `out` and the addend, a panel's last vector lies
    `overlap` columns to the left, so that it can end where they do.
    """
    lanes, element = code.lanes(dtype), ELEMENTS[dtype]
    places = [*range(0, (tile.columns - 1) * lanes, lanes), (tile.columns - 1) * lanes - overlap]
    with code.loop(0, panels) as panel, code.loop(0, rows, tile.rows) as top:
        left, span = panel * (tile.columns * lanes), spans.pointer() + panel * span_step
        # A tile that hangs over the edge does the last row several times.
        indices = [(top + r).at_most(rows - 1) for r in range(tile.rows)]
        lines = [a.pointer(element) + index * a_row for index in indices]

        def factors(k: Value) -> tuple[Callable, Callable]:
            along, across = k * a_column, b.pointer(element) + left + offsets.pointer()[k]
            return lambda r: lines[r][along], lambda c: (across + c * lanes).load(lanes)

        rows_out = [out.pointer(element) + (index * out_row + left) for index in indices]
        for row in rows_out:  # or the stores would wait for memory and other cores, with no arithmetic left to hide it
            for c in range(0, tile.columns * lanes, CACHE_LINE // dtype.itemsize):
                (row + c).prefetch()
        with _stretches(code, span, stretch, addend, addend_row, out, out_row) as (start, stop, added, added_row):
            levels = [code.constant(0, element) if stretch else bias.pointer(element)[at * bias_step] for at in indices]
            initial = [[level.spread(lanes)] * tile.columns for level in levels]
            sums = contract(code, initial, start, stop, factors)
            with code.when(added != 0):
                for index, line in zip(indices, sums):
                    earlier = added.pointer(element) + (index * added_row + left)
                    for place, total in zip(places, line):
                        total.value += (earlier + place).load(lanes)
            for row, line in zip(rows_out, sums):
                for place, total in zip(places, line):
                    row[place] = total.value


@jit.function
def inner_products(
    code: Code,
    out: Value,
    out_row: Value,
    places: Value,
    a: Value,
    a_row: Value,
    rows: Value,
    b: Value,
    starts: Value,
    columns: Value,
    offsets: Value,
    vectors: Value,
    *,
    dtype: np.dtype,
    tile: Tile,
) -> None:
    """Add to `out[i, places[j]]` the dot product of `a[i]` and the vectors at `b + starts[j] + offsets`.

    The rows and columns are rounded up to whole tiles, and every operand must have room for that.
    """
    lanes, element = code.lanes(dtype), ELEMENTS[dtype]
    with code.loop(0, rows, tile.rows) as top, code.loop(0, columns, tile.columns) as left:
        lines = [a.pointer(element) + (top + r) * a_row for r in range(tile.rows)]
        others = [b.pointer(element) + (starts.pointer() + left)[c] for c in range(tile.columns)]

        def factors(step: Value) -> tuple[Callable, Callable]:
            along, offset = step * lanes, offsets.pointer()[step]
            return lambda r: (lines[r] + along).load(lanes), lambda c: (others[c] + offset).load(lanes)

        zeros = [[code.constant(0, element, lanes)] * tile.columns] * tile.rows
        sums = contract(code, zeros, 0, vectors, factors)
        targets = [(places.pointer() + left)[c] for c in range(tile.columns)]
        for r, line in enumerate(sums):
            row = out.pointer(element) + (top + r) * out_row
            for target, total in zip(targets, line):
                row[target] += total.value.sum()
