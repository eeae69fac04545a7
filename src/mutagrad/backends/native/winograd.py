"""Convolution with fewer multiplications, for small square kernels that move in steps of 1.

Inputs, outputs and weights go to a few points, where the convolution is one matrix product over the channels for
each pair of points. Each pass takes two of the three there, and brings the third back.

An infinity or a NaN would spread over its whole tile, so a pass that meets one gives None.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import prod
from typing import NamedTuple

import numpy as np

from ..geometry import Shape, Window
from ..settings import fitted
from . import jit, strips, winograd_weights
from .builder import ELEMENTS, Code
from .copies import copy_into, zeros
from .launch import ceil_div, plan, raised, round_up, threads_for
from .layout import Layout, layout
from .records import Table, Word, unpack
from .shares import summed
from .strips import Images, Passage, Tiling
from .tile import Tile, best_tile, lanes_of, outer_products
from .transforms import PAIRS, POINTS, transform
from .values import WORD, Pointer, Value
from .winograd_weights import Weights

BLOCK_BYTES = 256 << 10  # a block's points stay in the second-level cache
FEWEST_TILES = 24  # in a block, or reading the weights costs as much as using them
MOST_TILES = 96
_FLAG = np.dtype(np.int64)
STRETCH = 16  # channels that are summed apart: the way back from the points magnifies rounding errors


class _Sizes(NamedTuple):
    tiling: Tiling
    inputs: Images  # the left side of the products
    outputs: Images
    weights: Weights
    products: Word  # the function
    offsets: Table  # of the rows on the right side of the products
    shares: Word  # of the weight's gradient
    to_taps: Word  # the function that brings it back


def _passages(code: Code, dtype: np.dtype, sizes: _Sizes, x: Pointer, y: Pointer, scratch: Value) -> list[Passage]:
    memory = scratch.pointer(ELEMENTS[dtype])
    return [Passage(code, dtype, sizes.tiling, *each, memory) for each in ((sizes.inputs, x), (sizes.outputs, y))]


@contextmanager
def _each_panel(code: Code, sizes: _Sizes, x: Passage, y: Passage, weights: Pointer) -> Iterator[tuple]:
    """Loop over the products. Gives each one's inputs, outputs and weights."""
    with code.loop(0, PAIRS) as pair, code.loop(0, sizes.weights.panels) as panel:
        left = panel * sizes.weights.width
        outputs = y.points + (pair * sizes.outputs.point_step + left)
        panel_weights = weights + (pair * sizes.weights.pair_step + left * sizes.weights.channels)
        yield x.points + pair * sizes.inputs.point_step, outputs, panel_weights


def _multiply(code: Code, dtype: np.dtype, sizes: _Sizes, depth: Value, **operands: Value | Pointer | int) -> None:
    span, zero = code.stack(WORD, 2), code.stack(ELEMENTS[dtype], 1)
    span[0], span[1], zero[0] = 0, depth, 0
    fixed = {"bias": zero, "bias_step": 0, "offsets": sizes.offsets, "spans": span, "span_step": 0, "panels": 1}
    code.call(sizes.products, *jit.in_order(outer_products, overlap=0, **fixed, **operands))


@jit.glue
def _convolve(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is a block of strips."""
    sizes = unpack(_Sizes, packed.pointer())
    out, x, weights, bias = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(4))
    tiling, (source, result) = sizes.tiling, _passages(code, dtype, sizes, x, out, scratch)
    with code.loop(first * tiling.block, last * tiling.block, tiling.block) as start:
        stop = (start + tiling.block).at_most(tiling.strips)
        source.to_points(start, stop)
        with _each_panel(code, sizes, source, result, weights) as (inputs, outputs, panel):
            _multiply(
                code, dtype, sizes, sizes.inputs.channels, out=outputs, out_row=sizes.outputs.pitch,
                addend=0, addend_row=0,
                a=inputs, a_row=sizes.inputs.pitch, a_column=1, rows=(stop - start) * tiling.across, b=panel,
            )  # fmt: skip
        result.from_points(start, stop, bias, operands.pointer()[4].pointer())


@jit.glue
def _weight_sums(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is a share of the strips, with sums of its own."""
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    out, x, g = (operands.pointer()[index].pointer(element) for index in range(3))
    tiling, passages = sizes.tiling, _passages(code, dtype, sizes, x, g, scratch)
    weights, sums = sizes.weights, scratch.pointer(element) + sizes.outputs.end
    with code.when(weights.panels * weights.width > weights.planes):  # leftovers could be subnormal, and so slow
        code.clear(passages[1].points, PAIRS * sizes.outputs.point_step)
    with code.loop(first, last) as share:
        begin, end = (tiling.strips * edge // sizes.shares for edge in (share, share + 1))
        with code.loop(begin, end, tiling.block) as start:
            stop = (start + tiling.block).at_most(end)
            for passage in passages:
                passage.to_points(start, stop)
            with _each_panel(code, sizes, passages[0], passages[1], sums) as (inputs, outputs, panel):
                _multiply(
                    code, dtype, sizes, (stop - start) * tiling.across, out=panel, out_row=weights.width,
                    addend=(start == begin).choose(0, panel.address), addend_row=weights.width,
                    a=inputs, a_row=1, a_column=sizes.inputs.pitch, rows=sizes.inputs.channels, b=outputs,
                )  # fmt: skip
        to, spare = (
            out + share * weights.planes * weights.channels * weights.size * weights.size,
            sums + PAIRS * weights.pair_step,
        )
        with code.when(winograd_weights.from_points(code, dtype, weights, sizes.to_taps, to, sums, spare)):
            operands.pointer()[3].pointer()[0] = 1


def _tiling(dtype: np.dtype, window: Window, images: int, channels: int, filters: int, threads: int) -> Tiling:
    step = POINTS + 1 - window.kernel[0]
    down, across = (ceil_div(size, step) for size in window.out)
    fitting = BLOCK_BYTES // (PAIRS * (channels + filters) * dtype.itemsize)
    # Weights that are too large for the cache are read again for each block, and then larger blocks are better.
    tiles = min(max(fitting, FEWEST_TILES, channels * filters // 256), MOST_TILES)
    blocks = round_up(ceil_div(images * down, ceil_div(tiles, across)), threads)
    return Tiling(step, down, across, images * down, ceil_div(images * down, blocks))


def _cycles(dtype: np.dtype, window: Window, images: int, channels: int, filters: int) -> float:
    lanes, tiling = lanes_of(dtype), _tiling(dtype, window, images, channels, filters, 1)
    vectors = ceil_div(channels, lanes), ceil_div(filters, lanes)
    step = best_tile(MOST_TILES, vectors[1]).cycles(MOST_TILES, vectors[1]) / MOST_TILES
    per_tile = PAIRS * (channels + 2) * step + (70 + 9 * tiling.step**2) * sum(vectors)
    points = PAIRS * channels * filters  # of the weights, which cost more once they outgrow the caches
    per_point = 3 if points * dtype.itemsize > 4 << 20 else 1
    return tiling.strips * (tiling.across * per_tile + 200 * sum(vectors)) + points * per_point


@fitted
def pays(dtype: np.dtype, window: Window, images: int, channels: int, filters: int) -> bool:
    """Whether a convolution in one group can be done this way, and sooner than directly."""
    size, work = window.kernel[0], images * prod(window.out) * prod(window.kernel) * channels * filters
    if window.kernel != (size, size) or not 1 < size < POINTS or max(window.stride + window.dilation) > 1:
        return False
    if max(window.padding) >= size or min(channels, filters) < 8:
        return False
    # Direct kernels reach about 85% of two multiplications a cycle.
    return _cycles(dtype, window, images, channels, filters) < work / (1.7 * lanes_of(dtype))


def _describe(
    dtype: np.dtype, tiling: Tiling, tile: Tile, layouts: list[Layout], paddings: tuple, shares: int = 0
) -> tuple[_Sizes, int]:
    """The sizes and the bytes of scratch memory. With `shares`, they are for the weight's gradient."""
    (x, y), lanes, size = layouts, lanes_of(dtype), POINTS + 1 - tiling.step
    weights = winograd_weights.describe(dtype, size, y.shape[1], x.shape[1], tile.columns * lanes)
    inputs = strips.describe(dtype, x, tiling, paddings[0], False, x.shape[1], 0)
    outputs = strips.describe(dtype, y, tiling, paddings[1], not shares, weights.panels * weights.width, inputs.end)
    scratch, offsets, to_taps = outputs.end, np.arange(x.shape[1]) * weights.width, 0
    if shares:
        scratch += PAIRS * weights.pair_step + winograd_weights.scratch_size(weights)
        offsets = np.arange(tiling.block * tiling.across) * outputs.pitch
        to_taps = transform(dtype=dtype, lanes=lanes, side=size, back=True, weights=True)
    stretch = STRETCH if x.shape[1] > 2 * STRETCH and not shares else 0
    products = outer_products(dtype=dtype, tile=tile, stretch=stretch)
    sizes = _Sizes(tiling, inputs, outputs, weights, products, offsets, shares, to_taps)
    return sizes, scratch * dtype.itemsize


@fitted
def _plan(dtype: np.dtype, form: tuple, window: Window, planes: int, backwards: bool) -> tuple[Callable, Weights]:
    """The kernel that makes `planes` outputs from the inputs or, `backwards`, inputs from outputs."""
    source, (height, width) = layout(dtype, *form), window.size if backwards else window.out
    images, channels = source.shape[:2]
    result = Layout((images, planes, height, width), (planes * height * width, height * width, width, 1))
    cycles = _cycles(dtype, window, images, channels, planes)
    tiling = _tiling(dtype, window, images, channels, planes, threads_for(cycles))
    if backwards:
        tiling = tiling._replace(block=max(tiling.block // tiling.down, 1) * tiling.down)
    tile = best_tile(tiling.block * tiling.across, ceil_div(planes, lanes_of(dtype)))
    paddings = (None, window.padding) if backwards else (window.padding, None)
    sizes, scratch = _describe(dtype, tiling, tile, [source, result], paddings)
    return plan(_convolve(dtype=dtype), sizes, ceil_div(tiling.strips, tiling.block), cycles, scratch), sizes.weights


def _run(
    kernel: Callable, x: np.ndarray, points: np.ndarray, bias: np.ndarray | None, shape: Shape
) -> np.ndarray | None:
    out, failed = np.empty(shape, x.dtype), zeros((1,), _FLAG)
    shift = zeros((round_up(shape[1], lanes_of(x.dtype)),), x.dtype)
    if bias is not None:
        copy_into(shift[: len(bias)], bias)
    kernel(out, x, points, shift, failed)
    return None if raised(failed) else out


def conv(x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None, window: Window) -> np.ndarray | None:
    kernel, weights = _plan(x.dtype, (x.shape, x.strides), window, len(weight), False)
    points = winograd_weights.to_points(weight, weights, transposed=False, flipped=False)
    return _run(kernel, x, points, bias, (len(x), len(weight), *window.out))


def conv_input_grad(g: np.ndarray, weight: np.ndarray, window: Window) -> np.ndarray | None:
    """Either the forward pass run backwards, or a convolution with the flipped weight.

    The first needs whole images in a block, but without padding a small image has far fewer tiles that way.
    """
    shape, step = (len(g), weight.shape[1], *window.size), POINTS + 1 - window.kernel[0]
    backwards = prod(window.out) < prod(window.size) and prod(window.out) <= MOST_TILES * step**2
    if not backwards:
        padding = tuple(size - 1 - padding for size, padding in zip(window.kernel, window.padding))
        window = window._replace(size=window.out, padding=padding, out=window.size)
    kernel, weights = _plan(g.dtype, (g.shape, g.strides), window, shape[1], backwards)
    points = winograd_weights.to_points(weight, weights, transposed=True, flipped=not backwards)
    return _run(kernel, g, points, None, shape)


@fitted
def _weight_plan(dtype: np.dtype, g_form: tuple, x_form: tuple, window: Window) -> tuple[Callable, int]:
    g, x = layout(dtype, *g_form), layout(dtype, *x_form)
    (images, channels), filters = x.shape[:2], g.shape[1]
    cycles = _cycles(dtype, window, images, channels, filters)
    tiling = _tiling(dtype, window, images, channels, filters, threads_for(cycles))
    tile = best_tile(channels, ceil_div(filters, lanes_of(dtype)))
    shares = min(threads_for(cycles), ceil_div(tiling.strips * tiling.across, FEWEST_TILES), tiling.strips)
    sizes, scratch = _describe(dtype, tiling, tile, [x, g], (window.padding, None), shares)
    return plan(_weight_sums(dtype=dtype), sizes, shares, cycles, scratch), shares


def conv_weight_grad(g: np.ndarray, x: np.ndarray, shape: Shape, window: Window) -> np.ndarray | None:
    kernel, shares = _weight_plan(g.dtype, (g.shape, g.strides), (x.shape, x.strides), window)
    sums, failed = np.empty((shares, 1, shape[0], prod(shape[1:])), g.dtype), zeros((1,), _FLAG)
    kernel(sums, x, g, failed)
    return None if raised(failed) else summed(sums, shape, shape[0]) if shares > 1 else sums.reshape(shape)
