"""The values that a kernel computes with. Their operators emit instructions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

from llvmlite import ir

from .emitter import Emitter, typed

BYTE, INT32, WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
SINGLE, DOUBLE = ir.FloatType(), ir.DoubleType()
ADDRESS, _TRUTH = ir.PointerType(), ir.IntType(1)


_vector_of = cache(ir.VectorType)  # types and constants are shared, so that the text of each is made only once


def vector(element: ir.Type, lanes: int) -> ir.Type:
    """The type of `lanes` elements. One lane is a plain scalar."""
    return element if lanes == 1 else _vector_of(element, lanes)


def _arithmetic(on_integers: str, on_floats: str = "") -> tuple[Callable, Callable]:
    def emit(a: Value, b: Value) -> Value:
        return Value(a.emit, a.emit.combine(a.raw.type, on_floats if a.is_float else on_integers, a.raw, b.raw))

    return (lambda self, other: emit(*self.matched(other))), (lambda self, other: emit(*reversed(self.matched(other))))


def _comparison(on_integers: str, on_floats: str) -> Callable:
    def compare(self: Value, other: Any) -> Value:
        a, b = self.matched(other)
        opcode = f"fcmp {on_floats}" if a.is_float else f"icmp {on_integers}"
        return Value(a.emit, a.emit.combine(vector(_TRUTH, a.lanes), opcode, a.raw, b.raw))

    return compare


class Value:
    """An integer, a float, a truth value, or a vector of them.

    A Python number or a scalar that meets a vector is repeated in every lane. Integers are signed,
    and `//` and `%` round towards zero.
    """

    __slots__ = ("emit", "raw")

    def __init__(self, emit: Emitter, raw: ir.Value) -> None:
        self.emit, self.raw = emit, raw

    @property
    def lanes(self) -> int:
        return getattr(self.raw.type, "count", 1)

    @property
    def element(self) -> ir.Type:
        return getattr(self.raw.type, "element", self.raw.type)

    @property
    def is_float(self) -> bool:
        return not isinstance(self.element, ir.IntType)

    __add__, __radd__ = _arithmetic("add", "fadd")
    __sub__, __rsub__ = _arithmetic("sub", "fsub")
    __mul__, __rmul__ = _arithmetic("mul", "fmul")
    __truediv__, __rtruediv__ = _arithmetic("", "fdiv")
    __floordiv__, __rfloordiv__ = _arithmetic("sdiv")
    __mod__, __rmod__ = _arithmetic("srem")
    __and__, __rand__ = _arithmetic("and")
    __or__, __ror__ = _arithmetic("or")
    __xor__, __rxor__ = _arithmetic("xor")
    __lshift__, __rlshift__ = _arithmetic("shl")
    __rshift__, __rrshift__ = _arithmetic("lshr")  # shifts zeros in
    __lt__, __le__, __gt__, __ge__ = (_comparison(f"s{name}", f"o{name}") for name in ("lt", "le", "gt", "ge"))
    __eq__: Any = _comparison("eq", "oeq")
    __ne__: Any = _comparison("ne", "une")

    def __neg__(self) -> Value:
        return Value(self.emit, self.emit.fneg(self.raw)) if self.is_float else 0 - self

    def __invert__(self) -> Value:
        return Value(self.emit, self.emit.not_(self.raw))

    def __abs__(self) -> Value:
        return self._intrinsic("fabs")

    def __divmod__(self, other: Any) -> tuple[Value, Value]:
        return self // other, self % other

    def __bool__(self) -> bool:
        raise TypeError("a kernel's value is not known while it is built: use Code.when or Value.choose")

    def matched(self, other: Any) -> tuple[Value, Value]:
        """This value and `other`, as values of one type."""
        if not isinstance(other, Value):
            return self, constant(self.emit, other, self.element, self.lanes)
        if other.raw.type is self.raw.type:
            return self, other
        lanes = max(self.lanes, other.lanes)
        return self.spread(lanes), other.spread(lanes)

    def spread(self, lanes: int) -> Value:
        """This scalar in every lane."""
        if self.lanes == lanes:
            return self
        first = Value(self.emit, _constant(None, self.element, lanes)).with_lane(0, self)
        return first.shuffle(first, [0] * lanes)

    def lane(self, index: int) -> Value:
        return Value(self.emit, self.emit.apply(self.element, "extractelement", self.raw, _constant(index, INT32, 1)))

    def with_lane(self, index: int, value: Value) -> Value:
        operands = self.raw, value.raw, _constant(index, INT32, 1)
        return Value(self.emit, self.emit.apply(self.raw.type, "insertelement", *operands))

    def shuffle(self, other: Value, picks: Sequence[int]) -> Value:
        """The lanes at `picks`, counting through this vector and then `other`."""
        kind, mask = _vector_of(self.element, len(picks)), _mask(tuple(picks))
        return Value(self.emit, self.emit.apply(kind, "shufflevector", self.raw, other.raw, mask))

    def first_lanes(self, lanes: int) -> Value:
        """A mask that is true in as many lanes as this integer says."""
        return Value(self.emit, _mask(tuple(range(lanes)))) < self.at_most(lanes).to(INT32)

    def sum(self) -> Value:
        """The sum of the lanes."""
        total = self
        while (lanes := total.lanes) > 2:
            total = total.shuffle(total, range(lanes // 2)) + total.shuffle(total, range(lanes // 2, lanes))
        return total.lane(0) + total.lane(1)

    def choose(self, if_true: Any, if_false: Any) -> Value:
        """One of two values, by this truth value."""
        if not isinstance(if_true, Value):
            if_true = constant(self.emit, if_true, getattr(if_false, "element", WORD))
        a, b = if_true.spread(max(self.lanes, if_true.lanes)).matched(if_false)
        return Value(self.emit, self.emit.apply(a.raw.type, "select", self.raw, a.raw, b.raw))

    def at_most(self, limit: Any) -> Value:
        return (self < limit).choose(self, limit)

    def at_least(self, limit: Any) -> Value:
        return (self > limit).choose(self, limit)

    def sqrt(self) -> Value:
        return self._intrinsic("sqrt")

    def with_sign_of(self, other: Value) -> Value:
        return self._intrinsic("copysign", other)

    def reinterpret(self, element: ir.Type) -> Value:
        """The same bits, as another type of element of the same width."""
        return Value(self.emit, self.emit.bitcast(self.raw, vector(element, self.lanes)))

    def times_plus(self, factor: Value, addend: Value) -> Value:
        """`self * factor + addend`, rounded once where the target can. Operators never contract."""
        return self._intrinsic("fmuladd", factor, addend)

    def to(self, element: ir.Type) -> Value:
        """This value with another type of element. Floats convert only to floats."""
        if element == self.element:
            return self
        if self.is_float:
            convert = self.emit.fpext if element == DOUBLE else self.emit.fptrunc
        elif not isinstance(element, ir.IntType):
            convert = self.emit.uitofp if self.element.width == 1 else self.emit.sitofp
        else:
            convert = self.emit.sext if element.width > self.element.width else self.emit.trunc
        return Value(self.emit, convert(self.raw, vector(element, self.lanes)))

    def pointer(self, element: ir.Type = WORD) -> Pointer:
        """This word as the address of elements."""
        return Pointer(self.emit, self.emit.convert(ADDRESS, "inttoptr", self.raw), element)

    def _intrinsic(self, name: str, *others: Value) -> Value:
        operands = [self.raw, *(other.raw for other in others)]
        name = f"llvm.{name}.{f'v{self.lanes}' if self.lanes > 1 else ''}{self.element.intrinsic_name}"
        return Value(self.emit, self.emit.intrinsic(self.raw.type, name, *operands))


def constant(emit: Emitter, number: float, element: ir.Type = WORD, lanes: int = 1) -> Value:
    if isinstance(element, ir.IntType):
        return Value(emit, _constant(int(number), element, lanes))
    return Value(emit, _constant(float(number), element, lanes, math.copysign(1, number)))


@lru_cache(maxsize=4096)
def _constant(number: float | None, element: ir.Type, lanes: int, sign: float = 1) -> ir.Constant:
    """The sign only tells the two zeros apart."""
    if lanes == 1 or number is None:
        return ir.Constant(vector(element, lanes), number)
    return ir.Constant(vector(element, lanes), [_constant(number, element, 1, sign)] * lanes)


@cache
def _mask(picks: tuple[int, ...]) -> ir.Constant:
    return ir.Constant(ir.VectorType(INT32, len(picks)), [_constant(pick, INT32, 1) for pick in picks])


class Pointer:
    """The address of an element. Offsets count elements, and nothing needs to be aligned."""

    __slots__ = ("element", "emit", "raw")

    def __init__(self, emit: Emitter, raw: ir.Value, element: ir.Type) -> None:
        self.emit, self.raw, self.element = emit, raw, element

    @property
    def address(self) -> Value:
        return Value(self.emit, self.emit.convert(WORD, "ptrtoint", self.raw))

    def cast(self, element: ir.Type) -> Pointer:
        return Pointer(self.emit, self.raw, element)

    def __add__(self, offset: Value | int) -> Pointer:
        if isinstance(offset, int) and offset == 0:
            return self
        steps = offset.raw if isinstance(offset, Value) else _constant(offset, WORD, 1)
        moved = self.emit.apply(ADDRESS, f"getelementptr {self.element!s},", self.raw, steps)
        return Pointer(self.emit, moved, self.element)

    def __getitem__(self, offset: Value | int) -> Value:
        return (self + offset).load()

    def __setitem__(self, offset: Value | int, value: Value | float) -> None:
        (self + offset).store(value)

    def load(self, lanes: int = 1, mask: Value | None = None) -> Value:
        """Lanes where the mask is false touch no memory, and are zero."""
        kind = vector(self.element, lanes)
        if mask is None:
            return Value(self.emit, self.emit.write(kind, f"load {kind!s}, {typed(self.raw)}, align 1"))
        operands = self.raw, _constant(1, INT32, 1), mask.raw, _constant(None, self.element, lanes)
        name = f"llvm.masked.load.v{lanes}{self.element.intrinsic_name}.p0"
        return Value(self.emit, self.emit.intrinsic(kind, name, *operands))

    def store(self, value: Value | float, mask: Value | None = None) -> None:
        if mask is None:
            self.emit.write(None, f"store {typed(self._raw(value))}, {typed(self.raw)}, align 1")
            return
        name = f"llvm.masked.store.v{mask.lanes}{self.element.intrinsic_name}.p0"
        self.emit.intrinsic(None, name, self._raw(value), self.raw, _constant(1, INT32, 1), mask.raw)

    def prefetch(self) -> None:
        """Start to take this element's line from memory and from other cores, to write to it. Any address will do."""
        hints = (_constant(hint, INT32, 1) for hint in (1, 3, 1))  # for writing, to keep, data
        self.emit.intrinsic(None, "llvm.prefetch.p0", self.raw, *hints)

    def atomic_load(self) -> Value:
        return Value(self.emit, self.emit.load_atomic(self.raw, "seq_cst", 8, typ=WORD))

    def atomic_swap(self, value: Value | int) -> Value:
        """Store `value`, and return what it replaced."""
        return Value(self.emit, self.emit.atomic_rmw("xchg", self.raw, self._raw(value), "seq_cst"))

    def atomic_add(self, value: Value | int) -> Value:
        """Add `value`, and return what was there before."""
        return Value(self.emit, self.emit.atomic_rmw("add", self.raw, self._raw(value), "seq_cst"))

    def _raw(self, value: Value | float) -> ir.Value:
        return (value if isinstance(value, Value) else constant(self.emit, value, self.element)).raw
