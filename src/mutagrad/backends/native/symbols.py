"""Stand-ins for a formula's operands and its `xp`, which emit the formula as it runs on them.

They offer only what gives NumPy's result bit for bit. Anything else raises.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir

from .builder import Code
from .values import DOUBLE, Value


def _arithmetic(operation: Callable) -> tuple[Callable, Callable]:
    def apply(a: Any, b: Any) -> "Symbol":
        symbol, kinds = Symbol.of(a, b), {getattr(each, "kind", type(each).__name__) for each in (a, b)}
        # Python's own arithmetic is in doubles, unless it is on two ints or raises for a division by zero.
        if "float" in kinds and kinds <= {"float", "int"} and operation is not operator.truediv:
            return symbol.like(operation(symbol.number(a), symbol.number(b)), "float")
        return symbol.like(operation(*_elements(a, b)))

    return apply, lambda self, other: apply(other, self)


def _comparison(operation: Callable) -> Callable:
    return lambda self, other: self.like(operation(*_elements(self, other)), "mask")


def _logical(operation: Callable) -> Callable:
    return lambda self, *others: self.like(operation(*map(_mask, (self, *others))), "mask")


class Symbol:
    """An "array" of floats, a "mask" of booleans, or a Python "float" or "int" (held as a double)."""

    __array_ufunc__ = None

    def __init__(self, code: Code, element: ir.Type, lanes: int, value: Value, kind: str) -> None:
        self.code, self.element, self.lanes, self.value, self.kind = code, element, lanes, value, kind

    @staticmethod
    def of(*operands: Any) -> "Symbol":
        return next(each for each in operands if isinstance(each, Symbol))

    def like(self, value: Value, kind: str = "array") -> "Symbol":
        return Symbol(self.code, self.element, self.lanes, value, kind)

    def number(self, operand: Any) -> Value:
        """The value of a symbol, or of a constant in the formula."""
        if isinstance(operand, Symbol):
            return operand.value
        if type(operand) not in (int, float):
            raise TypeError(f"cannot fuse a constant of type {type(operand).__name__}")
        return self.code.constant(operand, DOUBLE)

    __add__, __radd__ = _arithmetic(operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv)
    __lt__, __le__, __gt__, __ge__ = map(_comparison, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__: Any = _comparison(operator.eq)
    __ne__: Any = _comparison(operator.ne)
    __and__, __or__, __invert__ = _logical(operator.and_), _logical(operator.or_), _logical(operator.invert)

    def __neg__(self) -> "Symbol":
        return self.like(-(self.value if self.kind == "float" else _elements(self)[0]), self.kind)

    def __abs__(self) -> "Symbol":
        return self.like(abs(*_elements(self)))

    def __pow__(self, exponent: Any) -> "Symbol":
        if type(exponent) is not int or exponent != 2:
            raise TypeError("only squares can be fused")
        return self.like(operator.mul(*_elements(self, self)))

    def __bool__(self) -> bool:
        raise TypeError("a formula that branches on an operand cannot be fused")


def _elements(*operands: Any) -> list[Value]:
    """The operands in the arrays' type. NumPy would choose another if none of them were an array."""
    if not any(isinstance(each, Symbol) and each.kind == "array" for each in operands):
        raise TypeError("only operations on arrays can be fused")
    like = Symbol.of(*operands)
    return [like.number(each).to(like.element).spread(like.lanes) for each in operands]


def _mask(operand: Symbol) -> Value:
    if operand.kind != "mask":
        raise TypeError("expected the result of a comparison")
    return operand.value


class Namespace:
    """The symbolic `xp`."""

    abs = staticmethod(abs)

    @staticmethod
    def sqrt(x: Symbol) -> Symbol:
        return x.like(_elements(x)[0].sqrt())

    @staticmethod
    def where(condition: Symbol, a: Any, b: Any) -> Symbol:
        return condition.like(_mask(condition).choose(*_elements(a, b)))

    @staticmethod
    def maximum(a: Any, b: Any) -> Symbol:
        x, y = _elements(a, b)
        return Symbol.of(a, b).like((x != x).choose(x, x.at_least(y)))

    @staticmethod
    def minimum(a: Any, b: Any) -> Symbol:
        x, y = _elements(a, b)
        return Symbol.of(a, b).like((x != x).choose(x, x.at_most(y)))
