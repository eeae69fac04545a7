"""Softmax, its logarithm and their gradients, along one dimension. The elements stay in cache from pass to pass."""

from collections.abc import Callable, Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from ..settings import fitted
from . import functions, jit
from .builder import ELEMENTS, Code
from .launch import ceil_div, plan
from .passes import Columns, Place, Runs, strip_width
from .records import Word, unpack
from .values import Value


class _Sizes(NamedTuple):
    length: Word  # of the dimension
    columns: Word  # the elements that lie inside it
    width: Word  # of a strip


def _items(
    code: Code, dtype: np.dtype, packed: Value, first: Value, last: Value, down: bool
) -> Iterator[Runs | Columns]:
    """An item is a row or, going `down` columns, a strip."""
    length, columns, width = unpack(_Sizes, packed.pointer())
    with code.loop(first, last) as item:
        if down:
            matrix, strip = divmod(item, ceil_div(columns, width))
            left = strip * width
            yield Columns(
                code, dtype, matrix * length * columns + left, (columns - left).at_most(width), length, columns
            )
        else:
            yield Runs(code, dtype, item * length, length)


@jit.function
def _forward(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value,
    *, dtype: np.dtype, log: bool, down: bool,
) -> None:  # fmt: skip
    out, x = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(2))

    def shifted(at: Place) -> Value:
        return at.read(x) - at.of(peak)

    def weight(at: Place) -> list[Value]:
        value = functions.exp(at.only(shifted(at), 0))  # subnormals in idle lanes would be slow
        if not log:
            at.write(out, value)
        return [value]

    for item in _items(code, dtype, packed, first, last, down):
        highest, peak, norm = item.peak(lambda at: at.read(x)), item.cell(), item.cell()
        for unit in item.units():
            unit.keep(peak, unit.of(highest).to(x.element))
        (total,) = item.sums(weight)  # which a NaN spoils, even if the peak missed it
        for unit in item.units():
            whole = unit.of(total).to(x.element)
            unit.keep(norm, functions.log(whole) if log else 1 / whole)
        for at in item.places():
            at.write(out, shifted(at) - at.of(norm) if log else at.read(out) * at.of(norm))


@jit.function
def _backward(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value,
    *, dtype: np.dtype, log: bool, down: bool,
) -> None:  # fmt: skip
    out, g, y = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(3))
    for item in _items(code, dtype, packed, first, last, down):
        (wide,), total = item.sums(lambda at: [at.read(g) if log else at.read(g) * at.read(y)]), item.cell()
        for unit in item.units():
            unit.keep(total, unit.of(wide).to(g.element))
        for at in item.places():
            if log:
                at.write(out, at.read(g) - functions.exp(at.read(y)) * at.of(total))
            else:
                at.write(out, at.read(y) * (at.read(g) - at.of(total)))


@fitted
def planned(dtype: np.dtype, shape: Shape, dim: int, log: bool, back: bool) -> Callable:
    """A function of `(out, x)` or, going back, `(out, g, result)`. All are contiguous."""
    matrices, columns, cycles = prod(shape[:dim]), prod(shape[dim + 1 :]), prod(shape) * dtype.itemsize / 2
    cycles += matrices * (100 if back else 200)  # a row's statistics are one long chain, however short it is
    sizes = _Sizes(shape[dim], columns, strip_width(columns))
    kernel = (_backward if back else _forward)(dtype=dtype, log=log, down=columns > 1)
    return plan(kernel, sizes, matrices * ceil_div(columns, sizes.width), cycles)
