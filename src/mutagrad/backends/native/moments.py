"""Variances, in two passes and in float64.

The array is contiguous, and seen as (outer, repeats, kept, length). The second and the last of these are reduced.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from . import jit
from .builder import ELEMENTS, Code
from .launch import ceil_div, plan
from .records import Word, unpack
from .reductions import SUM, WAYS, fold
from .values import DOUBLE, Value

LANES = 16  # neighbouring results that are worked out together, where the length is 1


class _Sizes(NamedTuple):
    repeats: Word
    kept: Word
    length: Word
    freedom: Word  # the bits of a float64
    root: Word


@jit.function
def _variance(
    code: Code,
    packed: Value,
    operands: Value,
    first: Value,
    last: Value,
    scratch: Value,
    *,
    dtype: np.dtype,
    lanes: int,
) -> None:
    """An item is `lanes` elements of the result. The last in a row overlaps the one before."""
    repeats, kept, length, freedom, root = unpack(_Sizes, packed.pointer())
    out, x = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(2))
    with code.loop(first, last) as item:
        outer, group = divmod(item, ceil_div(kept, lanes))
        column = (group * lanes).at_most(kept - lanes)
        corner = x + (outer * repeats * kept + column) * length

        def add_up(term: Callable[[Value], Value]) -> Value:
            def read(place: Value | int, width: int) -> Value:
                return term((run + place).load(width).to(DOUBLE))

            total = code.variable(code.constant(0, DOUBLE, lanes))
            with code.loop(0, repeats) as repeat:
                run = corner + repeat * kept * length
                total.value += read(0, lanes) if lanes > 1 else fold(code, SUM, np.dtype(float), 0, length, read, WAYS)
            return total.value

        origin = corner.load(lanes).to(DOUBLE)  # measured from one of them, equal numbers have an exact mean
        mean = origin + add_up(lambda value: value - origin) / (repeats * length).to(DOUBLE)
        spread = add_up(lambda value: (deviation := value - mean) * deviation) / freedom.reinterpret(DOUBLE)
        out[outer * kept + column] = (root != 0).choose(spread.sqrt(), spread).to(out.element)


def variance_plan(dtype: np.dtype, shape: Shape, dims: Shape, freedom: float, root: bool) -> Callable | None:
    """None if kept and reduced dimensions take turns too often."""
    sizes, group = [1, 1, 1, 1], 3
    for dim in reversed(range(len(shape))):
        if shape[dim] > 1 and (dim in dims) != group % 2:
            group -= 1
        if group < 0:
            return None
        sizes[group] *= shape[dim]
    outer, repeats, kept, length = sizes
    lanes = LANES if length == 1 and kept >= LANES else 1
    record = _Sizes(repeats, kept, length, np.float64(freedom).view(np.int64).item(), root)
    items = outer * ceil_div(kept, lanes)
    return plan(_variance(dtype=dtype, lanes=lanes), record, items, outer * repeats * kept * length)
