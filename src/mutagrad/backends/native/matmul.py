"""The matrix product. A panel of `b`, one tile wide, is copied to cache, and rows of `a` pass over it."""

from collections.abc import Callable
from functools import cache
from math import gcd, prod
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .copies import Grid, copy, copy_matrix
from .launch import ceil_div, plan, resized, round_up, threads_for
from .layout import NO_BIAS, Layout, layout, skewed
from .records import Table, Word, unpack
from .shares import sum_plan
from .thin import FEW, plan_thin, plan_tiny
from .tile import MAX_SIDE, ONE_ROW, Tile, accumulators, lanes_of, outer_products
from .values import WORD, Pointer, Value

PANEL_BYTES = 16 << 10  # half of the first-level cache
BLOCK_ROWS = 256  # this many rows of `a`, as deep as a panel, stay in the second-level cache
BLOCK_COLUMNS = 1024
LONG_STRIDE = 2 << 10  # bytes
SHORT = 512  # terms of a sum


class _Panel(NamedTuple):
    products: Word  # the function
    width: Word
    offsets: Word  # the address of those of its rows


class _Blocks(NamedTuple):
    usual: _Panel
    last: _Panel
    panels: Word
    height: Word  # of a tile
    down: Word  # blocks in a result
    across: Word
    rows: Word  # of a block, at most
    a_pitch: Word  # of the copy of a block of `a`, or 0 to read `a` where it is


class _Sizes(NamedTuple):
    rows: Word
    depth: Word
    block_depth: Word
    a_row: Word
    a_column: Word
    b_row: Word
    b_column: Word
    columns: Word  # from here on, products of nearly equal sizes have the same
    bias_step: Word  # from column to column
    bias_row: Word
    shares: Word  # of the sum, each with a result of its own
    blocks: _Blocks
    batch_dims: Word
    batches: Table  # the size and both strides of each batch dimension, innermost first


def _batch_offsets(code: Code, sizes: _Sizes, batch: Value) -> tuple[Value, Value]:
    rest, in_a, in_b = code.variable(batch), code.variable(0), code.variable(0)
    with code.loop(0, sizes.batch_dims * 3, 3) as dim:
        rest.value, index = divmod(rest.value, sizes.batches[dim])
        in_a.value += index * sizes.batches[dim + 1]
        in_b.value += index * sizes.batches[dim + 2]
    return in_a.value, in_b.value


def _part(index: Value, parts: Value, size: Value, unit: Value) -> tuple[Value, Value]:
    """The start and the end of one of some nearly equal parts, which are made of whole units."""
    units = ceil_div(size, unit)
    return units * index // parts * unit, (units * (index + 1) // parts * unit).at_most(size)


@jit.glue
def _product(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is a block of one result."""
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    out, a, b, bias = (operands.pointer()[index].pointer(element) for index in range(4))
    usual, lanes = sizes.blocks.usual, code.lanes(dtype)
    widest, span, zero = usual.width.at_least(sizes.blocks.last.width), code.stack(WORD, 2), code.stack(element, 1)
    span[0] = zero[0] = 0
    bias_copy = scratch.pointer(element)
    panel = bias_copy + widest
    edge = panel + sizes.block_depth * widest  # takes the results of a panel that has a vector to spare
    a_copy = edge + sizes.blocks.rows * widest

    def multiply_panel(to: Pointer, a: Grid, b: Pointer, rows: Value, top: Value, index: Value, start: Value) -> None:
        is_last, left, depth = index == sizes.blocks.panels - 1, index * usual.width, span[1]
        products, width, offsets = map(is_last.choose, sizes.blocks.last, usual)
        columns, fresh = (sizes.columns - left).at_most(width), start == begin
        full = width - columns < lanes  # once its last vector has moved back over the one before
        overlap = full.choose(width - columns, 0)
        with code.when(~full):  # leftovers could be subnormal, and so slow
            code.clear(bias_copy, (depth + 1) * widest)
        pack, steps = copy_matrix(dtype=dtype), (sizes.b_column, sizes.b_row)
        code.call(pack, panel, width, b, *steps, (overlap > 0).choose(width - lanes, columns), depth)
        with code.when(overlap > 0):
            code.call(pack, panel + (width - lanes), width, b + (columns - lanes) * steps[0], *steps, lanes, depth)
        biased = fresh & (sizes.bias_step != 0)
        with code.when(biased):
            copy(code, dtype, Grid(bias_copy), Grid(bias + left), columns)
        sums, sums_row = full.choose(to.address, edge.address), full.choose(sizes.columns, width)
        arguments = jit.in_order(
            outer_products,
            out=sums,
            out_row=sums_row,
            addend=fresh.choose(biased.choose(bias_copy.address, 0), sums),
            addend_row=fresh.choose(0, sums_row),
            bias=(by_row := fresh & (sizes.bias_row != 0)).choose((bias + top).address, zero.address),
            bias_step=by_row.choose(1, 0),
            a=a.start,
            a_row=a.row,
            a_column=a.column,
            rows=rows,
            b=panel,
            offsets=offsets,
            spans=span,
            span_step=0,
            panels=1,
            overlap=overlap,
        )
        code.call(products, *arguments)
        with code.when(~full & (start + depth == end)):
            copy(code, dtype, Grid(to, 1, sizes.columns), Grid(edge, 1, width), columns, rows)

    with code.loop(first, last) as item:
        rest, across = divmod(item, sizes.blocks.across)
        batch, down = divmod(rest, sizes.blocks.down)
        top, bottom = _part(down, sizes.blocks.down, sizes.rows, sizes.blocks.height)
        rows = bottom - top
        in_a, in_b = _batch_offsets(code, sizes, batch)
        begin, end = _part(batch % sizes.shares, sizes.shares, sizes.depth, code.word(1))
        with code.loop(begin, end, sizes.block_depth) as start:
            span[1] = depth = (end - start).at_most(sizes.block_depth)
            corner, copied = a + (in_a + top * sizes.a_row + start * sizes.a_column), sizes.blocks.a_pitch != 0
            with code.when(copied):
                steps = sizes.a_column, sizes.a_row
                code.call(copy_matrix(dtype=dtype), a_copy, sizes.blocks.a_pitch, corner, *steps, depth, rows)
            corner = copied.choose(a_copy.address, corner.address).pointer(element)
            block = Grid(corner, copied.choose(1, sizes.a_column), copied.choose(sizes.blocks.a_pitch, sizes.a_row))
            with code.loop(*_part(across, sizes.blocks.across, sizes.blocks.panels, code.word(1))) as index:
                to = out + ((batch * sizes.rows + top) * sizes.columns + index * usual.width)
                source = b + (in_b + start * sizes.b_row + index * usual.width * sizes.b_column)
                multiply_panel(to, block, source, rows, top, index, start)


def _cuts(rows: int, columns: int, height: int, panels: int, threads: int, copies: bool) -> tuple[int, int]:
    """How many blocks to cut a result into, down and across. They fit the caches, and each thread gets as many."""
    down, across = ceil_div(rows, BLOCK_ROWS), ceil_div(columns, BLOCK_COLUMNS)
    if threads == 1:
        return down, across
    # Threads that divide the rows find them in their own caches, but each block of rows copies the panels again.
    if rows >= min(columns, threads * BLOCK_ROWS // 2) or panels < threads:
        down = min(round_up(down, threads), ceil_div(rows, height))
    wanted = threads if copies else 4 * threads  # cutting between panels is free, unless each block copies `a`
    across = round_up(max(across, ceil_div(wanted, down)), threads // gcd(down, threads))
    return down, min(across, panels)


def _shares(dtype: np.dtype, rows: int, columns: int, depth: int) -> int:
    """How many threads divide the sum of a weight's gradient. Each then reads the samples that its own cache has."""
    threads = threads_for(rows * columns * depth / (2 * lanes_of(dtype)))
    return threads if depth * (rows + columns) >= 2 * threads * rows * columns else 1


def _pays_to_copy(dtype: np.dtype, a_row: int, a_column: int, columns: int) -> bool:
    """Whether blocks of `a` are better read from a copy in short rows. It takes enough columns of `b` to use one."""
    vectors = columns // lanes_of(dtype)
    if a_row == 1:  # each step of a tile would read another line of the cache
        return a_column * dtype.itemsize >= LONG_STRIDE // 2 and vectors >= 16
    return a_row * dtype.itemsize >= LONG_STRIDE and vectors >= 64  # they would crowd into a few of its sets


def _coarse(size: int) -> int:
    """Rounded up to three binary digits, so that changing shapes share their plans."""
    return -(-size & -1 << max(size.bit_length() - 3, 0))


@cache
def _offsets(width: int) -> int:
    return jit.immortal(np.arange(PANEL_BYTES // 32) * width).ctypes.data  # no panel's row has fewer bytes


@fitted
def _panel(dtype: np.dtype, tile: Tile) -> _Panel:
    width = tile.columns * lanes_of(dtype)
    return _Panel(outer_products(dtype=dtype, tile=tile), width, _offsets(width))


def _tiles(rows: int, vectors: int, depth: int) -> tuple[Tile, Tile, int]:
    """The tiles of the usual panel and of the last, which takes the two to four vectors left, and how many panels."""
    if rows == 1:
        return ONE_ROW, ONE_ROW, ceil_div(vectors, ONE_ROW.columns)
    # A tile with fewer rows has fewer addresses to work out, which counts where sums are short.
    usual, vectors = 2 if depth > SHORT else 3 if vectors % 4 == 1 else 4, max(vectors, 2)
    before = (vectors - 2) // usual
    rest = vectors - before * usual
    tile, last = (Tile(min(accumulators() // wide, MAX_SIDE), wide) for wide in (usual if before else rest, rest))
    return tile, last, before + 1


@fitted
def _model(
    dtype: np.dtype, rows: int, columns: int, depth: int, copied: bool, shares: int, biases: tuple, batches: tuple
) -> tuple[Callable, int]:
    """The plan for products of at most these sizes, less the exact ones, and the most terms that a panel holds."""
    lanes, count = lanes_of(dtype), shares * prod([size for size, _, _ in batches])
    vectors = ceil_div(columns, lanes)
    tile, last, panels = _tiles(rows, vectors, depth)
    cycles = count * (depth + 4) * tile.cycles(rows, vectors)
    threads = threads_for(cycles)
    if count >= 4 * threads or count == threads:
        threads = 1
    down, across = _cuts(rows, columns, tile.rows, panels, threads, copied)
    block_rows = round_up(ceil_div(rows, down), tile.rows)
    deepest = min(depth, PANEL_BYTES // (tile.columns * lanes * dtype.itemsize))
    pitch, widest = skewed(deepest, dtype) if copied else 0, max(tile.columns, last.columns) * lanes
    blocks = _Blocks(_panel(dtype, tile), _panel(dtype, last), panels, tile.rows, down, across, block_rows, pitch)
    sizes = _Sizes._make([*[0] * 7, columns, *biases, shares, blocks, len(batches), batches])
    scratch = ((1 + deepest + block_rows) * widest + block_rows * pitch) * dtype.itemsize
    return plan(_product(dtype=dtype), sizes, count * down * across, cycles, scratch), deepest


def _batches(a: Layout, b: Layout) -> tuple[Shape, list[tuple[int, int, int]]]:
    """The shape of the batch, and the dimensions to loop over, innermost first."""
    if len(a.shape) == 2 == len(b.shape):
        return (), []
    shape = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])

    def steps(operand: Layout) -> list[int]:
        return [0] * (len(shape) + 2 - len(operand.shape)) + list(operand.steps[:-2])

    return shape, [dim for dim in zip(shape, steps(a), steps(b)) if dim[0] > 1][::-1]


def _in_one_launch(kernel: Callable, dtype: np.dtype, shape: Shape, swapped: bool) -> Callable:
    def product(a: np.ndarray, b: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
        if swapped:
            a, b = b, a
        kernel(out := np.empty(shape, dtype), a, b, NO_BIAS if bias is None else np.ascontiguousarray(bias))
        return out

    return product


def _in_shares(kernel: Callable, dtype: np.dtype, shape: Shape, count: int, rows: int, columns: int) -> Callable:
    apart = (count, 1, rows, columns)
    add_up = sum_plan(dtype, apart, rows, columns)

    def product(a: np.ndarray, b: np.ndarray, bias: None) -> np.ndarray:
        kernel(shares := np.empty(apart, dtype), a, b, NO_BIAS)
        add_up(out := np.empty(shape, dtype), shares)
        return out

    return product


def plan_product(dtype: np.dtype, a: Layout, b: Layout, biased: bool, by_row: bool = False) -> Callable:
    """A function of `(a, b, bias)` for operands that are laid out like these."""
    batch_shape, batches = _batches(a, b)
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    shape = (*batch_shape, rows, columns)
    (a_row, a_column), (b_row, b_column) = a.steps[-2:], b.steps[-2:]
    bias_step, bias_row = biased and not by_row, biased and by_row
    if batches and not biased and (tiny := plan_tiny(dtype, rows, columns, depth, a.steps[-2:], b.steps[-2:], batches)):
        return _in_one_launch(tiny, dtype, shape, False)
    while not bias_row and batches and batches[0][2] == 0 and (rows == 1 or batches[0][1] == rows * a_row):
        size, step, _ = batches.pop(0)  # matrices that share one `b` are just more rows
        rows, a_row = rows * size, step if rows == 1 else a_row
    swapped = columns == 1 and rows > 1 and not bias_row
    if swapped:  # a column is laid out like a row, and a row fills the vectors
        rows, columns, a_row, a_column, b_row, b_column = 1, rows, 0, b_row, a_column, a_row
        batches = [(size, in_b, in_a) for size, in_a, in_b in batches]
    if min(rows, depth) <= FEW and not (batches or bias_row):
        steps = (a_row, a_column), (b_row, b_column)
        if thin := plan_thin(dtype, rows, columns, depth, *steps, bias_step and not swapped):
            return _in_one_launch(thin, dtype, shape, swapped)
    copied = _pays_to_copy(dtype, a_row, a_column, columns)
    shares = 1 if batches or biased or swapped or a_row != 1 else _shares(dtype, rows, columns, depth)
    longest, biases = -(-depth // shares), (bias_step and not swapped, bias_row or (bias_step and swapped))
    model, deepest = _model(dtype, _coarse(rows), columns, _coarse(longest), copied, shares, biases, tuple(batches))
    block_depth = ceil_div(longest, ceil_div(longest, deepest))
    kernel = resized(model, rows, depth, block_depth, a_row, a_column, b_row, b_column)
    if shares > 1:
        return _in_shares(kernel, dtype, shape, shares, rows, columns)
    return _in_one_launch(kernel, dtype, shape, swapped)


@fitted
def _plan(dtype: np.dtype, a_form: tuple, b_form: tuple, biased: bool, by_row: bool) -> Callable:
    return plan_product(dtype, layout(dtype, *a_form), layout(dtype, *b_form), biased, by_row)


def matmul(a: np.ndarray, b: np.ndarray, bias: np.ndarray | None = None, by_row: bool = False) -> np.ndarray:
    """`a @ b + bias`, where the bias has one element for each column, or else for each row."""
    return _plan(a.dtype, (a.shape, a.strides), (b.shape, b.strides), bias is not None, by_row)(a, b, bias)
