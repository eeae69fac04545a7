"""The register tile: a block of sums of products, which is the inner loop of every heavy kernel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import jit
from .builder import ELEMENTS, Code
from .launch import ceil_div
from .values import Value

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


def accumulators() -> int:
    """How many vector registers a tile may fill. The rest hold its operands."""
    return jit.current_target().registers * 3 // 4


def best_tile(rows: int, columns: int) -> Tile:
    """The tile that covers a block soonest, out of a few, so that changing shapes do not keep compiling."""
    shapes = [Tile(height, accumulators() // height) for height in (3, 4, 6, 8)]
    shapes = [Tile(1, 5), *(tile for tile in shapes if 2 <= tile.columns <= 6)]
    return min(shapes, key=lambda tile: tile.cycles(rows, columns))


def contract(
    code: Code,
    tile: Tile,
    dtype: np.dtype,
    depth: Value,
    operands: Callable[[Value], tuple[Callable[[int], Value], Callable[[int], Value]]],
) -> list[list[Value]]:
    """For each place in the tile, the sum of `row(r) * column(c)` over the steps below `depth`.

    `operands(step)` gives the functions `row` and `column`, which load a vector or a scalar to spread.
    """
    lanes = code.lanes(dtype)
    zero = code.constant(0, ELEMENTS[dtype], lanes)
    sums = [[code.variable(zero) for _ in range(tile.columns)] for _ in range(tile.rows)]
    with code.loop(0, depth) as step:
        row, column = operands(step)
        # The shorter side stays in registers while the longer one streams past it.
        held, streamed, lines = column, row, sums
        if tile.rows < tile.columns:
            held, streamed, lines = row, column, [list(line) for line in zip(*sums)]
        factors = [held(index).spread(lanes) for index in range(min(tile))]
        for index, line in enumerate(lines):
            passing = streamed(index).spread(lanes)
            for factor, total in zip(factors, line):
                total.value = passing.times_plus(factor, total.value)
    return [[total.value for total in line] for line in sums]
