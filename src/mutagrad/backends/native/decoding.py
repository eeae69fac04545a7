"""Attention for a few queries against a cache. They would not fill a panel, so here the lanes hold features."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..settings import fitted
from . import functions, jit
from .builder import ELEMENTS, Code
from .launch import plan
from .layout import NO_BIAS
from .records import Word, float_bits, unpack
from .tile import contract, lanes_of
from .values import BYTE, DOUBLE, Pointer, Value

Array = np.ndarray
QUERIES = 4  # the most that are quicker one by one
SIDE = 4  # keys that are scored at once, and vectors of the result that are summed at once


class _Sizes(NamedTuple):
    heads: Word
    queries: Word
    features: Word
    value_features: Word
    causal: Word
    scale: Word  # the bits of a double


def _exponentiate(code: Code, scores: Pointer, count: Value, dtype: np.dtype) -> Value:
    """All of a softmax but its division. It returns the factor that is left to apply."""
    width = 2 * code.lanes(dtype)
    zero = code.constant(0, scores.element, width)
    scores[count] = zero - math.inf
    lanes, total = code.variable(zero + float(np.finfo(dtype).min)), code.variable(zero)
    with code.loop(0, count, width) as place:
        lanes.value = (scores + place).load(width).at_least(lanes.value)
    highest = lanes.value
    for bit in range(width.bit_length() - 1):
        highest = highest.at_least(highest.shuffle(highest, [lane ^ (1 << bit) for lane in range(width)]))
    with code.loop(0, count, width) as place:
        scores[place] = weight = functions.exp((scores + place).load(width) - highest)
        total.value += weight
    whole = total.value.sum()
    return (whole == 0).choose(0, 1 / whole)


@jit.function
def _attend(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is a query. The last operand has the number of keys, and then the others' strides in bytes."""
    sizes, element, lanes = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype], code.lanes(dtype)
    scores, changing = scratch.pointer(element), operands.pointer()[5].pointer()
    scale, zeros = sizes.scale.reinterpret(DOUBLE).to(element), [[code.constant(0, element, lanes)] * SIDE]

    def operand(index: int, *position: Value) -> tuple[Pointer, Value]:
        """Where a position is, and the step along the next dimension."""
        strides = changing + (1 + 4 * index)
        start = operands.pointer()[index].pointer(BYTE) + sum(at * strides[dim] for dim, at in enumerate(position))
        return start.cast(element), strides[len(position)] // dtype.itemsize

    with code.loop(first, last) as item:
        rest, step = divmod(item, sizes.queries)
        head = divmod(rest, sizes.heads)
        (query, _), (bias, bias_step), (out, _) = (operand(index, *head, step) for index in (0, 3, 4))
        (key, key_row), (value, value_row) = operand(1, *head), operand(2, *head)
        keys = (sizes.causal != 0).choose((step + 1).at_most(changing[0]), changing[0])

        def query_and_keys(vector: Value) -> tuple[Callable, Callable]:
            along = vector * lanes
            return lambda _: (query + along).load(lanes), lambda c: (key + rows[c] * key_row + along).load(lanes)

        def weight_and_value(row: Value) -> tuple[Callable, Callable]:
            return lambda _: scores[row], lambda c: (value + row * value_row + columns[c]).load(lanes)

        with code.loop(0, keys, SIDE) as top:  # both loops do the last one again where they hang over the edge
            rows = [(top + c).at_most(keys - 1) for c in range(SIDE)]
            for row, total in zip(rows, contract(code, zeros, 0, sizes.features // lanes, query_and_keys)[0]):
                scores[row] = total.value.sum() * scale + bias[row * bias_step]
        share = _exponentiate(code, scores, keys, dtype)
        with code.loop(0, sizes.value_features, SIDE * lanes) as left:
            columns = [(left + c * lanes).at_most(sizes.value_features - lanes) for c in range(SIDE)]
            for column, total in zip(columns, contract(code, zeros, 0, keys, weight_and_value)[0]):
                out[column] = total.value * share


@fitted
def _plan(dtype: np.dtype, shape: tuple, value_features: int, room: int, causal: bool, scale: float) -> Callable | None:
    (batch, heads, queries, features), lanes = shape, lanes_of(dtype)
    if queries > QUERIES or features % lanes or value_features < lanes:
        return None
    sizes = _Sizes(heads, queries, features, value_features, causal, float_bits(scale))
    items = batch * heads * queries
    cycles = items * room * (features + value_features + 32) / lanes
    return plan(_attend(dtype=dtype), sizes, items, cycles, (room + 2 * lanes) * dtype.itemsize)


def attend(query: Array, key: Array, value: Array, out: Array, bias: Array | None, causal: bool, scale: float) -> bool:
    """False if this kernel does not suit the operands. A cache grows at every call, so plans are for round sizes."""
    keys = key.shape[2]
    if not query.strides[3] == key.strides[3] == value.strides[3] == query.itemsize:
        return False
    kernel = _plan(query.dtype, query.shape, value.shape[3], 1 << keys.bit_length(), causal, scale)
    if kernel is not None:
        strides = *query.strides, *key.strides, *value.strides, *((0,) * 4 if bias is None else bias.strides)
        kernel(query, key, value, NO_BIAS if bias is None else bias, out, np.array((keys, *strides, *out.strides)))
    return kernel is not None
