"""Matrix products that use each element of their large matrix only a few times, and so read it where it lies."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from . import jit
from .builder import ELEMENTS, Code
from .launch import ceil_div, items_for, plan, round_up, threads_for
from .layout import CACHE_LINE
from .records import Word, unpack
from .reductions import SUM, fold
from .tile import MAX_SIDE, contract, lanes_of
from .values import WORD, Value
from .walks import Walk, merged, offsets, walk

FEW = 4  # rows, or steps of the sum
STREAMS = 8  # rows of `b` that are read side by side
STRETCH = 4096  # terms of a dot product that are summed before they join the total
TINY = 500  # cycles that it takes to set up the panels of one product


class _Sizes(NamedTuple):
    rows: Word
    columns: Word
    depth: Word
    a_row: Word
    a_column: Word
    b_step: Word  # the one that is not 1
    bias_step: Word
    block_rows: Word
    block_columns: Word


@jit.function
def _dots(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """Both operands are contiguous along the sum. An item is a tile's columns."""
    sizes, element, lanes = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype], code.lanes(dtype)
    out, a, b, bias = (operands.pointer()[index].pointer(element) for index in range(4))
    whole = sizes.depth & -lanes
    with code.loop(first, last) as item, code.loop(0, sizes.rows) as row:
        left = (item * MAX_SIDE).at_most(sizes.columns - MAX_SIDE)  # the last tile overlaps the one before
        line, others = a + row * sizes.a_row, [b + (left + c) * sizes.b_step for c in range(MAX_SIDE)]

        def products(start: Value, stop: Value, lanes: int) -> list[Value]:
            def factors(step: Value) -> tuple[Callable, Callable]:
                at = step * lanes
                return lambda _: (line + at).load(lanes), lambda c: (others[c] + at).load(lanes)

            zeros = [[code.constant(0, element, lanes)] * MAX_SIDE]
            return [each.value for each in contract(code, zeros, start // lanes, stop // lanes, factors)[0]]

        totals = [code.variable(rest) for rest in products(whole, sizes.depth, 1)]
        with code.loop(0, whole, STRETCH) as start:
            for total, part in zip(totals, products(start, (start + STRETCH).at_most(whole), lanes)):
                total.value += part.sum()
        for c, total in enumerate(totals):
            (out + (row * sizes.columns + left))[c] = total.value + bias[(left + c) * sizes.bias_step]


@jit.function
def _scaled_rows(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """The rows of `b` are contiguous, and are added to those of the result a few at a time. An item is a block."""
    sizes, element, lanes = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype], code.lanes(dtype)
    out, a, b, bias = (operands.pointer()[index].pointer(element) for index in range(4))
    with code.loop(first, last) as item:
        down, across = divmod(item, ceil_div(sizes.columns, sizes.block_columns))
        top, left = down * sizes.block_rows, across * sizes.block_columns
        bottom, right = (
            (top + sizes.block_rows).at_most(sizes.rows),
            (left + sizes.block_columns).at_most(sizes.columns),
        )
        with code.loop(0, sizes.depth, STREAMS) as start, code.loop(top, bottom) as row:
            line, to, begin = a + row * sizes.a_row, out + row * sizes.columns, left
            adds, earlier = (start > 0) | (sizes.bias_step != 0), (start > 0).choose(to.address, bias.address)
            level = adds.choose(0, bias[0])  # a bias with step 0 is one number
            for width in (4 * lanes, lanes, 1):
                end = left + ((right - left) & -width)
                with code.loop(begin, end, width) as column:

                    def factors(k: Value, width: int = width) -> tuple[Callable, Callable]:
                        return lambda _: line[k * sizes.a_column], lambda _: (b + column + k * sizes.b_step).load(width)

                    stop = (start + STREAMS).at_most(sizes.depth)
                    ((total,),) = contract(code, [[level.spread(width)]], start, stop, factors)
                    with code.when(adds):
                        total.value += (earlier.pointer(element) + column).load(width)
                    to[column] = total.value
                begin = end


def plan_thin(
    dtype: np.dtype,
    rows: int,
    columns: int,
    depth: int,
    a_steps: tuple[int, int],
    b_steps: tuple[int, int],
    bias_step: int,
) -> Callable | None:
    """A function of `(out, a, b, bias)`, if the product is one for these kernels."""
    lanes, (b_row, b_column) = lanes_of(dtype), b_steps
    cycles = rows * columns * (depth + 2) / lanes
    if rows <= FEW and a_steps[1] == 1 == b_row and columns >= MAX_SIDE and depth >= 4 * lanes * rows:
        sizes = _Sizes(rows, columns, depth, *a_steps, b_column, bias_step, 0, 0)
        return plan(_dots(dtype=dtype), sizes, ceil_div(columns, MAX_SIDE), cycles)
    # The sum of a long column of a narrow matrix is more accurate in panels.
    if b_column == 1 and columns >= 4 * lanes and (depth <= 2 or (rows <= FEW and depth <= 64 * columns)):
        down = min(items_for(cycles), rows) if depth <= 2 else 1
        across = 1 if down > 1 else min(threads_for(cycles), ceil_div(columns, 4 * CACHE_LINE))
        block = ceil_div(rows, down), round_up(ceil_div(columns, across), 4 * lanes)
        sizes = _Sizes(rows, columns, depth, *a_steps, b_row, bias_step, *block)
        return plan(_scaled_rows(dtype=dtype), sizes, ceil_div(rows, block[0]) * ceil_div(columns, block[1]), cycles)
    return None


class _Batch(NamedTuple):
    rows: Word
    columns: Word
    depth: Word
    a_row: Word
    a_column: Word
    b_row: Word
    b_column: Word
    count: Word  # of the matrices along the innermost dimension of the batch
    a_step: Word
    b_step: Word
    others: Walk  # its other dimensions


@jit.function
def _entries(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value,
    *, dtype: np.dtype, in_vectors: bool,
) -> None:  # fmt: skip
    """An item is one product of a batch, whose entries are worked out one at a time."""
    sizes, element = unpack(_Batch, packed.pointer()), ELEMENTS[dtype]
    out, a, b = (operands.pointer()[index].pointer(element) for index in range(3))
    starts, place = code.stack(WORD, 2), code.variable(first * sizes.rows * sizes.columns)
    with code.loop(first // sizes.count, ceil_div(last, sizes.count)) as run:
        offsets(code, sizes.others, run, starts)
        left, right, done = a + starts[0], b + starts[1], run * sizes.count
        with (
            code.loop((first - done).at_least(0), (last - done).at_most(sizes.count)) as index,
            code.loop(0, sizes.rows) as row,
            code.loop(0, sizes.columns) as column,
        ):
            x = left + (index * sizes.a_step + row * sizes.a_row)
            y = right + (index * sizes.b_step + column * sizes.b_column)
            total = code.variable(code.constant(0, element))
            if in_vectors:
                total.value = fold(code, SUM, dtype, 0, sizes.depth, lambda k, n: (x + k).load(n) * (y + k).load(n))
            else:
                with code.loop(0, sizes.depth) as k:
                    total.value = x[k * sizes.a_column].times_plus(y[k * sizes.b_row], total.value)
            out[place.value] = total.value
            place.value += 1


def plan_tiny(
    dtype: np.dtype, rows: int, columns: int, depth: int, a_steps: Shape, b_steps: Shape, batches: list
) -> Callable | None:
    """A function of `(out, a, b)` for a batch of products with few entries. `batches` is as `_product` takes it."""
    lanes = lanes_of(dtype)
    in_vectors = a_steps[1] == 1 == b_steps[0] and depth >= lanes
    cycles = rows * columns * (4 + (depth // lanes + depth % lanes + 8 if in_vectors else depth))
    if cycles > TINY or (not any(step for _, _, step in batches) and columns > 1):  # one `b` is packed only once
        return None
    shape, *steps = zip(*batches)
    dense = [prod(shape[:dim]) for dim in range(len(shape))]
    (count, (_, *inner)), *outer = merged(shape, [dense, *steps])
    others = walk([(size, along[1:]) for size, along in outer], 2)
    sizes = _Batch._make([rows, columns, depth, *a_steps, *b_steps, count, *inner, others])
    return plan(_entries(dtype=dtype, in_vectors=in_vectors), sizes, prod(shape), prod(shape) * cycles)
