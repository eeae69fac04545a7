"""The time loop of a recurrent layer. Each thread takes its own sequences through every step, so none ever waits."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from ..cells import Cell, Parts
from ..portable.recurrent import Steps
from ..products import matmul
from ..settings import fitted
from . import functions, jit
from .builder import ELEMENTS, Code
from .copies import Grid, dense, strided
from .launch import ceil_div, plan, round_up, threads_for
from .layout import NO_BIAS, skewed
from .panels import Panels, in_panels, multiply, panels
from .passes import by_vectors
from .records import Table, Word, unpack
from .tile import best_tile, lanes_of
from .values import Pointer, Value

Array = np.ndarray
BLOCK = 48  # the most sequences that go through the steps together
_FUNCTIONS = SimpleNamespace(sigmoid=functions.sigmoid, tanh=functions.tanh, where=Value.choose)


class _Sizes(NamedTuple):
    form: Panels
    size: Word  # of the hidden state
    rows: Word
    batch: Word
    block: Word
    pitch: Word  # of a step's product
    count: Word
    steps: Table  # the first row of each, and how many it has


class _Units(NamedTuple):
    """A vector's worth of hidden units."""

    place: Value
    lanes: int
    mask: Value | None

    def read(self, row: Pointer, count: int, step: Value) -> list[Value]:
        return [(row + (self.place + part * step)).load(self.lanes, self.mask) for part in range(count)]

    def write(self, row: Pointer, parts: Parts, step: Value) -> None:
        for part, value in enumerate(parts):
            (row + (self.place + part * step)).store(value, self.mask)


def _each_unit(code: Code, dtype: np.dtype, rows: Value, size: Value, visit: Callable[[Value, _Units], None]) -> None:
    with code.loop(0, rows) as row:
        for units in by_vectors(code, size, code.lanes(dtype)):
            visit(row, _Units(*units))


@jit.function
def _gates(
    code: Code, packed: Value, operands: Value, top: Value, sequence: Value, rows: Value, product: Value,
    *, dtype: np.dtype, cell: Cell,
) -> None:  # fmt: skip
    """One step of `rows` sequences, given the product of their hidden states."""
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    _, given, bias, out, trace = (operands.pointer()[index].pointer(element) for index in range(5))
    size, between = sizes.size, sizes.batch * sizes.size

    def visit(row: Value, units: _Units) -> None:
        state, start = out + (sizes.rows + sequence + row) * size, (top + row) * size
        products = units.read(product.pointer(element) + row * sizes.pitch, cell.gates, size)
        recalled = [a + b for a, b in zip(products, units.read(bias, cell.gates, size))]
        inputs = units.read(given + start * cell.gates, cell.gates, size)
        following, traced = cell.step(_FUNCTIONS, inputs, recalled, units.read(state, cell.states, between))
        units.write(trace + start * cell.traces, traced, size)
        units.write(state, following, between)
        units.write(out + start, following[:1], size)

    _each_unit(code, dtype, rows, size, visit)


@jit.function
def _gates_back(
    code: Code, packed: Value, operands: Value, top: Value, sequence: Value, rows: Value, *, dtype: np.dtype, cell: Cell
) -> None:
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    _, g, trace, states, given = (operands.pointer()[index].pointer(element) for index in range(5))
    size, between = sizes.size, sizes.batch * sizes.size

    def visit(row: Value, units: _Units) -> None:
        state, start = states + (sequence + row) * size, (top + row) * size
        current = units.read(state, cell.states, between)
        current[0] += units.read(g + start, 1, size)[0]
        traced = units.read(trace + start * cell.traces, cell.traces, size)
        of_given, of_recalled, earlier = cell.back(_FUNCTIONS, traced, current)
        units.write(given + start * cell.gates, of_given, size)
        if not cell.summed:
            units.write(operands.pointer()[5].pointer(element) + start * cell.gates, of_recalled, size)
        units.write(state, [current[0].matched(part)[1] for part in earlier], between)

    _each_unit(code, dtype, rows, size, visit)


@jit.glue
def _loop(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value,
    *, dtype: np.dtype, cell: Cell, back: bool,
) -> None:  # fmt: skip
    """An item is a block of sequences."""
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    size, width, product = sizes.size, cell.gates * sizes.size, Grid(scratch.pointer(element), 1, sizes.pitch)

    def operand(index: int, row: Value | int, pitch: Value) -> Grid:
        return Grid(operands.pointer()[index].pointer(element) + row * pitch, 1, pitch)

    weight = operand(0, 0, size).start
    with code.loop(first * sizes.block, last * sizes.block, sizes.block) as sequence, code.loop(0, sizes.count) as step:
        top, rows = sizes.steps[2 * step] + sequence, (sizes.steps[2 * step + 1] - sequence).at_most(sizes.block)
        with code.when(rows > 0):
            if back:
                code.call(_gates_back(dtype=dtype, cell=cell), packed, operands, top, sequence, rows)
                recalled = operand(4 if cell.summed else 5, top, width)
                multiply(code, dtype, sizes.form, product, recalled, weight, (rows, width, size))
                code.call(strided(dtype=dtype, add=True), *operand(3, sequence, size), *product, size, rows, 1)
            else:
                hidden = operand(3, sizes.rows + sequence, size)
                multiply(code, dtype, sizes.form, product, hidden, weight, (rows, size, width))
                code.call(_gates(dtype=dtype, cell=cell), packed, operands, top, sequence, rows, scratch)


@jit.glue
def _step(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value,
    *, dtype: np.dtype, cell: Cell, back: bool,
) -> None:  # fmt: skip
    """The gates of a lone step. An item is a sequence, and going forward the first operand has their products."""
    rows = packed, operands, first, first, last - first
    if back:
        code.call(_gates_back(dtype=dtype, cell=cell), *rows)
    else:
        products = operands.pointer()[0].pointer(ELEMENTS[dtype]) + first * unpack(_Sizes, packed.pointer()).pitch
        code.call(_gates(dtype=dtype, cell=cell), *rows, products)


@fitted
def _step_plan(dtype: np.dtype, cell: Cell, rows: int, batch: int, size: int, back: bool) -> Callable:
    sizes = _Sizes(Panels(0, 0, ()), size, rows, batch, 0, cell.gates * size, 0, ())
    return plan(_step(dtype=dtype, cell=cell, back=back), sizes, rows, rows * sizes.pitch * (1 if back else 3))


@fitted
def _plan(dtype: np.dtype, cell: Cell, steps: Steps, batch: int, size: int, back: bool) -> tuple[Callable, int]:
    rows, columns, lanes = sum(count for _, count in steps), size if back else cell.gates * size, lanes_of(dtype)
    cycles = rows * cell.gates * size * (size / 2 + 20) / lanes
    block = ceil_div(batch, round_up(ceil_div(batch, BLOCK), threads_for(cycles)))
    form = panels(dtype, best_tile(block, ceil_div(columns, lanes)))
    pitch = skewed(round_up(columns, form.width), dtype)
    sizes = _Sizes(form, size, rows, batch, block, pitch, len(steps), steps)
    kernel = _loop(dtype=dtype, cell=cell, back=back)
    return plan(kernel, sizes, ceil_div(batch, block), cycles, block * pitch * dtype.itemsize), form.width


def run(cell: Cell, steps: Steps, given: Array, weight: Array, bias: Array, out: Array, trace: Array) -> None:
    rows, size = len(given), out.shape[1]
    batch = (len(out) - rows) // cell.states
    if len(steps) == 1:  # panels would be used only once
        kernel, first = _step_plan(out.dtype, cell, rows, batch, size, False), matmul(out[rows : 2 * rows], weight.T)
    else:
        kernel, width = _plan(out.dtype, cell, steps, batch, size, False)
        first = in_panels(weight.T, width)
    kernel(first, given, dense(bias), out, trace)


def run_back(
    cell: Cell, steps: Steps, g: Array, weight: Array, trace: Array, state: Array, given: Array, recalled: Array
) -> None:
    _, batch, size = state.shape
    operands = dense(g), dense(trace), state, given, *[recalled][cell.summed :]
    if len(steps) == 1:
        _step_plan(g.dtype, cell, len(given), batch, size, True)(NO_BIAS, *operands)
        state[0, : len(given)] += matmul(recalled, weight)
    else:
        kernel, width = _plan(g.dtype, cell, steps, batch, size, True)
        kernel(in_panels(weight, width), *operands)
