"""The sum of the shares of a gradient that threads have added up apart."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .launch import plan
from .records import Word, unpack
from .values import DOUBLE, Value


class _Sizes(NamedTuple):
    shares: Word
    groups: Word
    height: Word
    width: Word
    rows: Word
    columns: Word


@jit.function
def _sum(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """An item is a row of the result."""
    sizes, element, lanes = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype], code.lanes(dtype)
    out, shares = (operands.pointer()[index].pointer(element) for index in range(2))
    step = sizes.groups * sizes.height * sizes.width
    with code.loop(first, last) as item:
        group, row = divmod(item, sizes.rows)
        line = shares + (group * sizes.height + row) * sizes.width
        with code.loop(0, sizes.columns, lanes) as column:
            total, mask = code.variable(code.constant(0, DOUBLE, lanes)), (sizes.columns - column).first_lanes(lanes)
            with code.loop(column, sizes.shares * step, step) as place:
                total.value += (line + place).load(lanes, mask).to(DOUBLE)
            to, value = out + (item * sizes.columns + column), total.value.to(element)
            with code.either(column + lanes <= sizes.columns) as (whole, partial):  # a masked store can be slow
                with whole:
                    to.store(value)
                with partial:
                    to.store(value, mask)


@fitted
def sum_plan(dtype: np.dtype, given: Shape, rows: int, columns: int) -> Callable:
    """What `summed` launches, on the result and the shares."""
    sizes = _Sizes._make((*given, rows, columns))
    return plan(_sum(dtype=dtype), sizes, given[1] * rows, prod(given) / 4)


def summed(shares: np.ndarray, shape: Shape, rows: int) -> np.ndarray:
    """From contiguous (share, group, row, column), where only the first `rows` count, and as many columns as fit."""
    out = np.empty(shape, shares.dtype)
    sum_plan(shares.dtype, shares.shape, rows, out.size // (shares.shape[1] * rows))(out, shares)
    return out
