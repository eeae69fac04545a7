"""Many elementwise formulas, and sums of their results, as one loop over strided operands. `compile` makes these."""

import operator
from collections.abc import Callable, Sequence
from enum import Enum
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ..geometry import Shape
from . import jit
from .builder import ELEMENTS, Code
from .launch import ceil_div
from .symbols import Namespace, Symbol, Trace
from .values import BYTE, DOUBLE, INT32, WORD, Pointer, Value

SEGMENT = 4096  # elements in an item
BOOL, UINT8 = np.dtype(bool), np.dtype(np.uint8)
INTEGERS = {np.dtype(np.int64): WORD, np.dtype(np.int32): INT32}
STORED = ELEMENTS | INTEGERS | {BOOL: BYTE, UINT8: BYTE}
_NUMBERS = {float: "float", int: "int"}

# Symbols stand for floats. These NumPy functions are all that a loop does with integers and masks.
_ON_BOTH: dict[Any, Callable] = {
    np.equal: operator.eq, np.not_equal: operator.ne, np.where: Value.choose, np.invert: operator.invert,
    np.bitwise_and: operator.and_, np.bitwise_or: operator.or_, np.bitwise_xor: operator.xor,
}  # fmt: skip
_ON_INTEGERS: dict[Any, Callable] = _ON_BOTH | {
    np.add: operator.add, np.subtract: operator.sub, np.multiply: operator.mul, np.negative: operator.neg,
    np.less: operator.lt, np.less_equal: operator.le, np.greater: operator.gt, np.greater_equal: operator.ge,
    np.maximum: Value.at_least, np.minimum: Value.at_most,
}  # fmt: skip
_ON_MASKS: dict[Any, Callable] = _ON_BOTH | {
    np.logical_and: operator.and_, np.logical_or: operator.or_, np.logical_xor: operator.xor,
    np.logical_not: operator.invert,
}  # fmt: skip


class Formula(NamedTuple):
    """`function(xp, *operands, *options)`, which `forward` computes on arrays."""

    function: Callable
    xp: Any
    forward: Callable
    options: tuple = ()
    spelling: str = ""  # of the options, which tells 1 from 1.0, and 0.0 from -0.0
    numbers: int = 0  # how many of the last operands are doubles that count as Python's floats


class Over(Enum):
    """What a sum runs over, in a loop's rows and columns."""

    ALL = 0
    EACH_ROW = 1
    EACH_COLUMN = 2


class Load(NamedTuple):
    operand: int


class Apply(NamedTuple):
    formula: Formula | None  # None to convert
    arguments: tuple[int, ...]
    dtypes: tuple[np.dtype, ...]  # of the results


class Store(NamedTuple):
    operand: int
    value: int
    over: Over | None = None  # for a sum, whose parts are stored densely


class Cut(NamedTuple):
    """How rows by columns are cut into items."""

    segments: int  # of a row
    height: int  # of a block of rows
    period: int  # rows: no block reaches from one such run into the next

    @classmethod
    def of(cls, columns: int, period: int, sums_columns: bool) -> "Cut":
        height = max(SEGMENT // columns, 1)
        if sums_columns:  # a block must be worth a row of parts, and short enough to be summed accurately
            height = min(max(height, 32), 256)
        return cls(ceil_div(columns, SEGMENT), min(height, period), period)

    @property
    def blocks(self) -> int:
        return ceil_div(self.period, self.height)


class Loop(NamedTuple):
    """Each `Load` and each result of an `Apply` is the next value, counting from 0."""

    sizes: Shape  # the innermost first
    operands: tuple[tuple[np.dtype, Shape], ...]  # each with its steps, in elements
    body: tuple[Load | Apply | Store, ...]
    cut: Cut


def _converted(value: Value, old: np.dtype, new: np.dtype) -> Value:
    if old == new:
        return value
    if new == BOOL:
        return value != 0
    if new == UINT8 or (value.is_float and new.kind != "f"):
        raise TypeError("NumPy's conversion has no one instruction")
    if old == BOOL and new.kind != "f":
        return value.to(STORED[new]) & 1
    return (value.to(INT32) & 255 if old == UINT8 else value).to(STORED[new])


def _apply(code: Code, step: Apply, given: Sequence[tuple[Value, np.dtype]], lanes: int) -> tuple[list[Value], bool]:
    """The results, and whether they are exact."""
    formula = step.formula
    if formula is None:
        return [_converted(*given[0], step.dtypes[0])], True
    arrays = given[: len(given) - formula.numbers]
    (dtype,) = {dtype for _, dtype in arrays} - {BOOL} or {BOOL}
    if dtype not in ELEMENTS:
        if formula.options or dtype == UINT8 or any(each != dtype for _, each in given[formula.forward is np.where :]):
            raise TypeError("not a plain function of integers or of masks")
        value = (_ON_MASKS if dtype == BOOL else _ON_INTEGERS)[formula.forward](*[v.spread(lanes) for v, _ in given])
        found, results, exact = [BOOL if value.element.width == 1 else dtype], [value], True
    else:
        trace = Trace(code, dtype, lanes)
        symbols = [Symbol(trace, value.spread(lanes), "mask" if each == BOOL else "array") for value, each in arrays]
        symbols += [Symbol(trace, value, "float") for value, _ in given[len(arrays) :]]
        try:  # a formula may branch on its options, or else convert them as only symbols can be
            made = formula.function(Namespace(formula.xp), *symbols, *formula.options)
        except (TypeError, AttributeError):
            symbols += [Symbol(trace, code.constant(n, DOUBLE), _NUMBERS[type(n)]) for n in formula.options]
            made = formula.function(Namespace(formula.xp), *symbols)
        made = made if type(made) is tuple else (made,)
        found, results, exact = [each.dtype for each in made], [each.value for each in made], trace.exact
    if tuple(found) != step.dtypes:
        raise TypeError("on symbols, the formula gives another dtype")
    return results, exact


@lru_cache(maxsize=4096)
def is_exact(formula: Formula | None, given: tuple[np.dtype, ...], results: tuple[np.dtype, ...]) -> bool | None:
    """Whether a loop does this without approximating. None if no loop can do it."""
    code = Code("trial", 0, jit.current_target())
    try:
        values = [(code.word(0) != 0 if each == BOOL else code.constant(0, STORED[each]), each) for each in given]
        return _apply(code, Apply(formula, (), results), values, 1)[1] if set(results) <= set(STORED) else None
    except Exception:  # a formula may do anything with what it takes for an array
        return None


def _padded(code: Code, value: Value, lanes: int) -> Value:
    """A vector of `lanes`: this one, and then zeros."""
    have = value.lanes
    if have == 1 < lanes:
        return code.constant(0, value.element, lanes).with_lane(0, value)
    zeros = code.constant(0, value.element, have)
    return value if have == lanes else value.shuffle(zeros, [min(lane, have) for lane in range(lanes)])


def _total(code: Code, value: Value) -> Value:
    return value if value.lanes == 1 else _padded(code, value, 1 << (value.lanes - 1).bit_length()).sum()


def _read(place: Pointer, step: int, lanes: int, dtype: np.dtype) -> Value:
    value = place.load(lanes if step == 1 else 1)
    if step > 1:
        value = value.spread(lanes)
        for lane in range(1, lanes):
            value = value.with_lane(lane, place[lane * step])
    return value != 0 if dtype == BOOL else value


def _write(code: Code, place: Pointer, step: int, value: Value, dtype: np.dtype) -> None:
    value = value.choose(code.constant(1, BYTE), 0) if dtype == BOOL else value
    if step == 1 or value.lanes == 1:
        return place.store(value)
    for lane in range(value.lanes):
        place[lane * step] = value.lane(lane)


def _row_offset(row: Value, sizes: Shape, steps: Shape) -> Value | int:
    offset: Any = 0
    for dim in range(1, len(sizes)):
        if steps[dim]:
            index = row // prod(sizes[1:dim]) if dim > 1 else row
            offset = (index % sizes[dim] if dim < len(sizes) - 1 else index) * steps[dim] + offset
    return offset


@jit.function
def _kernel(
    code: Code, packed: Value, addresses: Value, first: Value, last: Value, scratch: Value,
    *, loop: Loop, width: int, tail: int,
) -> None:  # fmt: skip
    """An item is a segment of a block of rows. A loop of one dimension reads its size, and so serves many sizes."""
    sizes, operands, body, cut = loop
    columns = code.word(sizes[0] or packed.pointer()[0])
    starts = [addresses.pointer()[at].pointer(STORED[dtype]) for at, (dtype, _) in enumerate(operands)]
    loaded = [step.operand for step in body if type(step) is Load]
    fixed = {at: _read(starts[at], 0, 1, operands[at][0]) for at in loaded if not any(operands[at][1])}
    sums = {step.operand: step.over for step in body if type(step) is Store and step.over}

    def zeros(over: Over) -> dict[int, Any]:
        chosen = [at for at in sums if sums[at] is over]
        return {at: code.variable(code.constant(0, starts[at].element, width or tail)) for at in chosen}

    def emit(column: Value, lanes: int) -> None:
        values: list[tuple[Value, np.dtype]] = []
        for step in body:
            if isinstance(step, Apply):
                values += zip(_apply(code, step, [values[at] for at in step.arguments], lanes)[0], step.dtypes)
                continue
            at, (dtype, (stride, *_)) = step.operand, operands[step.operand]
            if isinstance(step, Load):
                place = None if at in fixed else lines[at] + (column * stride if stride else 0)
                values.append((fixed[at] if place is None else _read(place, stride, lanes, dtype), dtype))
                continue
            value = values[step.value][0].spread(lanes)
            if step.over is None:
                _write(code, lines[at] + column * stride, stride, value, dtype)
            elif step.over is Over.EACH_COLUMN:
                parts[at][column] = (parts[at] + column).load(lanes) + value
            else:
                totals[at].value += _padded(code, value, width or tail)

    with code.loop(first, last) as item:
        block, segment = divmod(item, cut.segments) if len(sizes) > 1 else (code.word(0), item)
        run, start = block // cut.blocks * cut.period, block % cut.blocks * cut.height
        left, right = segment * SEGMENT, (segment * SEGMENT + SEGMENT).at_most(columns)
        parts = {at: starts[at] + block * columns for at in sums if sums[at] is Over.EACH_COLUMN}
        for part in parts.values():
            code.clear(part + left, right - left)
        overall = zeros(Over.ALL)
        with code.loop(run + start, run + (start + cut.height).at_most(cut.period)) as row:
            offsets = {steps: _row_offset(row, sizes, steps) for steps in dict.fromkeys(s for _, s in operands)}
            lines = [pointer + offsets[steps] for pointer, (_, steps) in zip(starts, operands)]
            totals = overall | (by_row := zeros(Over.EACH_ROW))
            if width:
                with code.loop(left, right.at_most(columns - tail), width) as column:
                    emit(column, width)
            if tail:
                with code.when(right == columns):
                    emit(columns - tail, tail)
            for at, total in by_row.items():
                starts[at][row * cut.segments + segment] = _total(code, total.value)
        for at, total in overall.items():
            starts[at][item] = _total(code, total.value)


def kernel(loop: Loop, approximations: int) -> int:
    """The address of the loop's code. Its record of sizes is the innermost size."""
    columns, target = loop.sizes[0], jit.current_target()
    width = target.vector_bytes // max([4, *(dtype.itemsize for dtype, steps in loop.operands if steps[0])])
    if all(steps[0] <= 1 for _, steps in loop.operands):  # long chains hide each other's latency, side by side
        width *= 4 if approximations or any(type(step) is Store and step.over for step in loop.body) else 2
    tail = columns % width
    if len(loop.sizes) == 1:
        loop = loop._replace(sizes=(0,), cut=Cut(1, 1, 1))
    return _kernel(loop=loop, width=width if columns >= width else 0, tail=tail)
