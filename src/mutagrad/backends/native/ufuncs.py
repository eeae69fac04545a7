"""A ufunc's own loop, shared among the threads."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..settings import fitted
from . import capi, jit
from .builder import Code
from .launch import MAX_OPERANDS, ceil_div, plan
from .records import Table, Word, unpack
from .values import WORD, Value

BLOCK = 1024  # elements in an item


class _Sizes(NamedTuple):
    loop: Word
    data: Word
    size: Word
    count: Word  # of the operands and the result
    steps: Table  # in bytes


@jit.glue
def _blocks(code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value) -> None:
    loop, data, size, count, steps = unpack(_Sizes, packed.pointer())
    starts, length = code.stack(WORD, MAX_OPERANDS), code.stack(WORD, 1)
    with code.loop(0, count) as index:
        starts[index] = operands.pointer()[index] + first * BLOCK * steps[index]
    length[0] = (last * BLOCK).at_most(size) - first * BLOCK
    code.call(loop, starts, length, steps, data)


@fitted
def shared(ufunc: np.ufunc, given: str, steps: tuple[int, ...], size: int, cycles: int) -> tuple[Callable, str] | None:
    """`launch(*operands, out)` for operands of the `given` type characters, and the result's. None without a loop."""
    types = next((each for each in ufunc.types if each[:-3] == given), None)
    if types is None or ufunc.signature is not None:
        return None
    try:
        loop = capi.ufunc_loop(ufunc, types)
    except TypeError:
        return None
    sizes = _Sizes(*loop, size, len(steps) + 1, (*steps, np.dtype(types[-1]).itemsize))
    return plan(_blocks(), sizes, ceil_div(size, BLOCK), size * cycles), types[-1]
