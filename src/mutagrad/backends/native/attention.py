"""Attention, a head at a time. The scores of one panel of queries are all that is ever in memory.

A panel has a row for each key and a lane for each query. So the softmax never works across lanes, its result is
already the right operand of the next product, and a causal panel just has fewer rows.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..settings import fitted
from . import decoding, functions, jit
from .builder import ELEMENTS, Code
from .copies import Grid, copy_matrix
from .launch import ceil_div, items_for, plan, round_up
from .layout import NO_BIAS, layout
from .panels import Panels, fill, multiply, panels
from .records import Table, Word, float_bits, unpack
from .tile import MAX_SIDE, Tile, accumulators, lanes_of
from .values import DOUBLE, Pointer, Value

Array = np.ndarray
STRETCH = 64  # rows that are summed apart, which keeps long sums accurate
QUERY, KEY, VALUE, BIAS, OUT, OF_QUERY, OF_KEY, OF_VALUE = range(8)  # going back, OUT is the result's gradient


class _Sizes(NamedTuple):
    form: Panels
    softmax: Word  # the function
    softmax_back: Word
    heads: Word
    queries: Word
    keys: Word
    features: Word
    value_features: Word
    pitch: Word  # the larger of those two, in whole panels
    parts: Word  # that a head is cut into
    causal: Word
    masked: Word
    scale: Word  # the bits of a double
    steps: Table  # four for each operand


def _summed(code: Code, rows: Value, zero: Value, term: Callable[[Value], Value]) -> Value:
    """The sum of a panel's worth of terms, each from the offset of its row."""
    total, width = code.variable(zero), zero.lanes
    with code.loop(0, rows, STRETCH) as start:
        part = code.variable(zero)
        with code.loop(start * width, (start + STRETCH).at_most(rows) * width, width) as place:
            part.value += term(place)
        total.value += part.value
    return total.value


@jit.function
def _softmax(
    code: Code, panel: Value, rows: Value, scale: Value, bias: Value, bias_row: Value, diagonal: Value,
    *, dtype: np.dtype, width: int,
) -> None:  # fmt: skip
    """Turn scores into weights. The first lane sees the rows up to `diagonal`, and each other lane one more."""
    element = ELEMENTS[dtype]
    scores, factor = panel.pointer(element), scale.reinterpret(DOUBLE).to(element).spread(width)
    zero = lane = code.constant(0, element, width)
    for index in range(width):
        lane = lane.with_lane(index, code.constant(index, element))
    highest, seen_by_all = code.variable(zero + float(np.finfo(dtype).min)), (diagonal + 1).at_most(rows)
    for start, stop, cut in ((0, seen_by_all, False), (seen_by_all, rows, True)):
        with code.loop(start, stop) as row:
            added = (bias.pointer(element) + row * bias_row).load(width)
            score = (scores + row * width).load(width).times_plus(factor, added)
            if cut:
                score = (lane < (row - diagonal).to(element)).choose(-math.inf, score)
            scores[row * width], highest.value = score, score.at_least(highest.value)

    def grown(place: Value) -> Value:
        scores[place] = weight = functions.exp((scores + place).load(width) - highest.value)
        return weight

    total = _summed(code, rows, zero, grown)
    share = (total == 0).choose(0, 1 / total)
    with code.loop(0, rows * width, width) as place:
        scores[place] = (scores + place).load(width) * share


@jit.function
def _softmax_back(
    code: Code, panel: Value, gradient: Value, rows: Value, scale: Value, *, dtype: np.dtype, width: int
) -> None:
    """Turn the gradient of the weights into that of the scores."""
    element = ELEMENTS[dtype]
    weights, g, zero = panel.pointer(element), gradient.pointer(element), code.constant(0, element, width)
    mean = _summed(code, rows, zero, lambda place: (weights + place).load(width) * (g + place).load(width))
    factor = scale.reinterpret(DOUBLE).to(element).spread(width)
    with code.loop(0, rows * width, width) as place:
        g[place] = ((g + place).load(width) - mean) * (weights + place).load(width) * factor


def _turned(grid: Grid) -> Grid:
    return Grid(grid.start, grid.row, grid.column)


class _Head:
    """One head's operands and working memory, and the steps that both directions share."""

    def __init__(
        self, code: Code, dtype: np.dtype, sizes: _Sizes, operands: Value, index: Value, scratch: Value
    ) -> None:
        self.code, self.dtype, self.sizes, self.operands = code, dtype, sizes, operands.pointer()
        self.width, self.free = sizes.form.width, scratch.pointer(ELEMENTS[dtype])
        self.batch, self.head = divmod(index, sizes.heads)
        self.weights, self.spare, self.short = (self.panel(rows) for rows in (sizes.keys, sizes.keys, sizes.pitch))
        self.zeros = self.panel(1).start  # the bias where there is none
        code.clear(self.zeros, self.width)
        self.key, self.value = self._nearby(KEY, sizes.features), self._nearby(VALUE, sizes.value_features)

    def _nearby(self, index: int, features: Value) -> Grid:
        """Heads that were cut from wide rows crowd into a few sets of the cache. A copy pays if panels share it."""
        source, copy, shared = self.operand(index), self.matrix(features), self.sizes.queries > self.width
        with self.code.when(shared):
            self.copy(copy, source, self.sizes.keys, features)
        start = shared.choose(copy.start.address, source.start.address).pointer(ELEMENTS[self.dtype])
        return Grid(start, shared.choose(1, source.column), shared.choose(features, source.row))

    def _taken(self, rows: Any, pitch: Value) -> Grid:
        start, self.free = self.free, self.free + round_up(rows * pitch, self.width)
        return Grid(start, 1, pitch)

    def panel(self, rows: Any) -> Grid:
        return self._taken(rows, self.width)

    def matrix(self, pitch: Value) -> Grid:
        return self._taken(self.sizes.keys, pitch)

    def operand(self, index: int, top: Any = 0) -> Grid:
        batch, head, row, column = (self.sizes.steps[4 * index + dim] for dim in range(4))
        start = self.operands[index].pointer(ELEMENTS[self.dtype])
        return Grid(start + (self.batch * batch + self.head * head + top * row), column, row)

    def copy(self, to: Grid, source: Grid, rows: Value, columns: Value) -> None:
        self.code.call(copy_matrix(dtype=self.dtype), to.start, to.row, *source[:3], columns, rows)

    def multiply(self, out: Grid, a: Grid, b: Pointer, *shape: Value, add: int = 0) -> None:
        multiply(self.code, self.dtype, self.sizes.form, out, a, b, shape, add)

    def start_panel(self, top: Value) -> None:
        """Compute the weights of the queries from `top` on."""
        code, sizes = self.code, self.sizes
        self.top, self.count = top, (sizes.queries - top).at_most(self.width)
        diagonal, masked = (sizes.causal != 0).choose(top, sizes.keys), sizes.masked != 0
        self.rows = (diagonal + self.count).at_most(sizes.keys)
        self.by_key(self.weights, self.key, QUERY, sizes.features)
        with code.when(masked):
            fill(
                code, self.dtype, self.spare.start, self.width, _turned(self.operand(BIAS, top)), self.rows, self.count
            )
        bias = masked.choose(self.spare.start.address, self.zeros.address), masked.choose(self.width, 0)
        code.call(sizes.softmax, self.weights.start, self.rows, sizes.scale, *bias, diagonal)

    def by_key(self, panel: Grid, matrix: Grid, index: int, features: Value) -> None:
        """`panel = matrix @ operand.T`."""
        source = _turned(self.operand(index, self.top))
        fill(self.code, self.dtype, self.short.start, self.width, source, features, self.count)
        self.multiply(panel, matrix, self.short.start, self.rows, features, self.count)

    def by_query(self, index: int, panel: Grid, matrix: Grid, features: Value) -> None:
        """`operand = panel.T @ matrix`."""
        self.multiply(self.short, _turned(matrix), panel.start, features, self.rows, self.count)
        self.copy(self.operand(index, self.top), _turned(self.short), self.count, features)

    def add_to(self, matrix: Grid, panel: Grid, index: int, features: Value) -> None:
        """`matrix += panel @ operand`."""
        fill(self.code, self.dtype, self.short.start, self.width, self.operand(index, self.top), self.count, features)
        self.multiply(matrix, panel, self.short.start, self.rows, self.count, features, add=1)


@jit.glue
def _attend(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is one in every few panels of a head."""
    sizes = unpack(_Sizes, packed.pointer())
    with code.loop(first, last) as item:
        head = _Head(code, dtype, sizes, operands, item // sizes.parts, scratch)
        with code.loop(item % sizes.parts * head.width, sizes.queries, sizes.parts * head.width) as top:
            head.start_panel(top)
            head.by_query(OUT, head.weights, head.value, sizes.value_features)


@jit.glue
def _attend_back(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is a head."""
    sizes = unpack(_Sizes, packed.pointer())
    with code.loop(first, last) as item:
        head = _Head(code, dtype, sizes, operands, item, scratch)
        of_key, of_value, of_scores = head.matrix(sizes.pitch), head.matrix(sizes.pitch), head.spare
        code.clear(of_key.start, 2 * sizes.keys * sizes.pitch)
        with code.loop(0, sizes.queries, head.width) as top:
            head.start_panel(top)
            head.add_to(of_value, head.weights, OUT, sizes.value_features)
            head.by_key(of_scores, head.value, OUT, sizes.value_features)
            code.call(sizes.softmax_back, head.weights.start, of_scores.start, head.rows, sizes.scale)
            head.add_to(of_key, of_scores, QUERY, sizes.features)
            head.by_query(OF_QUERY, of_scores, head.key, sizes.features)
        head.copy(head.operand(OF_KEY), of_key, sizes.keys, sizes.features)
        head.copy(head.operand(OF_VALUE), of_value, sizes.keys, sizes.value_features)


@fitted
def _plan(dtype: np.dtype, forms: tuple, causal: bool, scale: float) -> Callable:
    (batch, heads, queries, features), (*_, keys, value_features) = forms[QUERY][0], forms[VALUE][0]
    back, lanes = len(forms) > OF_QUERY, lanes_of(dtype)
    vectors = 4 if min(queries // 2, features) >= 4 * lanes else 2  # wide panels are quicker, where they are filled
    form = panels(dtype, Tile(min(accumulators() // vectors, MAX_SIDE), vectors))
    pitch, width = round_up(max(features, value_features), form.width), form.width
    cycles = batch * heads * round_up(queries, width) * keys * (pitch + 10) * (1 + back) / lanes
    parts = 1 if back else min(ceil_div(items_for(cycles), batch * heads), ceil_div(queries, 4 * width))
    steps = [(0,) * 4 if each is None else layout(dtype, *each).steps for each in forms]
    options = causal, forms[BIAS] is not None, float_bits(scale)
    softmaxes = _softmax(dtype=dtype, width=width), back and _softmax_back(dtype=dtype, width=width)
    sizes = _Sizes(form, *softmaxes, heads, queries, keys, features, value_features, pitch, parts, *options, steps)
    scratch = ((2 * keys + pitch + 1) * width + (4 if back else 2) * keys * pitch) * dtype.itemsize
    return plan((_attend_back if back else _attend)(dtype=dtype), sizes, batch * heads * parts, cycles, scratch)


def _launch(causal: bool, scale: float, *arrays: Any) -> None:
    forms = tuple([None if array is None else (array.shape, array.strides) for array in arrays])
    _plan(arrays[0].dtype, forms, causal, scale)(*[NO_BIAS if array is None else array for array in arrays])


def attend(query: Array, key: Array, value: Array, out: Array, bias: Array | None, causal: bool, scale: float) -> None:
    if not decoding.attend(query, key, value, out, bias, causal, scale):
        _launch(causal, scale, query, key, value, bias, out)


def attend_back(
    query: Array, key: Array, value: Array, g: Array, grads: tuple, bias: Array | None, causal: bool, scale: float
) -> None:
    _launch(causal, scale, query, key, value, bias, g, *grads)
