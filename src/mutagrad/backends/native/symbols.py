"""Stand-ins for a formula's operands, which emit the formula as it runs on them. NumPy's functions take them too.

They offer what gives NumPy's result bit for bit, the approximations of `functions`, and calls of NumPy's own loops
where those will not do. Anything else raises.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import capi, functions, special
from .builder import ELEMENTS, NUMBERS, Code
from .values import DOUBLE, SINGLE, WORD, Value


@dataclass
class Trace:
    """What the symbols of one run of a formula share."""

    code: Code
    dtype: np.dtype
    lanes: int
    exact: bool = True  # nothing has been approximated
    borrow: bool = False  # call NumPy's loops in place of the approximations, where it has any
    borrowed: int = 0  # such calls so far


def _arithmetic(operation: Callable) -> tuple[Callable, Callable]:
    def apply(a: Any, b: Any) -> "Symbol":
        symbol, kinds = Symbol.of(a, b), {getattr(each, "kind", type(each).__name__) for each in (a, b)}
        # Python's own arithmetic is in doubles, unless it is on two ints or raises for a division by zero.
        if "float" in kinds and kinds <= {"float", "int"} and operation is not operator.truediv:
            return symbol.like(operation(symbol.number(a), symbol.number(b)), "float")
        return symbol.like(operation(*(_elements if operation is operator.truediv else _numbers)(a, b)))

    return apply, lambda self, other: apply(other, self)


def _comparison(operation: Callable) -> Callable:
    def apply(a: "Symbol", b: Any) -> "Symbol":
        on_masks = a.kind == "mask" == getattr(b, "kind", None) and operation in (operator.eq, operator.ne)
        return a.like(operation(*((a.value, b.value) if on_masks else _numbers(a, b))), "mask")

    return apply


def _logical(operation: Callable) -> Callable:
    """On masks, or on whether numbers differ from zero."""

    def apply(*operands: "Symbol") -> "Symbol":
        masks = [_mask(each != 0 if each.kind == "array" else each) for each in operands]
        return operands[0].like(operation(*masks), "mask")

    return apply


def _bitwise(operation: Callable) -> Callable:
    """On masks, or on integers."""

    def apply(*operands: Any) -> "Symbol":
        like = Symbol.of(*operands)
        if like.kind == "array" and like.dtype.kind == "i":
            return like.like(operation(*_numbers(*operands)))
        return like.like(operation(*map(_mask, operands)), "mask")

    return apply


class Symbol:
    """An "array" of floats or integers, a "mask" of booleans, or a Python "float" or "int" (held as a double)."""

    def __init__(self, trace: Trace, value: Value, kind: str) -> None:
        self.trace, self.value, self.kind = trace, value, kind

    @property
    def dtype(self) -> np.dtype:
        return {"array": self.trace.dtype, "mask": np.dtype(bool)}[self.kind]

    @property
    def real(self) -> "Symbol":
        return self

    def conjugate(self) -> "Symbol":
        return self

    @staticmethod
    def of(*operands: Any) -> "Symbol":
        return next(each for each in operands if isinstance(each, Symbol))

    def like(self, value: Value, kind: str = "array") -> "Symbol":
        return Symbol(self.trace, value, kind)

    def number(self, operand: Any) -> Value:
        """The value of a symbol, or of a constant in the formula."""
        if isinstance(operand, Symbol):
            return operand.value
        if type(operand) not in (int, float):
            raise TypeError(f"cannot fuse a constant of type {type(operand).__name__}")
        return self.trace.code.constant(operand, DOUBLE)

    def astype(self, dtype: np.dtype) -> "Symbol":
        if dtype != self.trace.dtype:
            raise TypeError("a fused formula has one dtype")
        return self.like(self.value.to(ELEMENTS[dtype]).spread(self.trace.lanes))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any) -> "Symbol":
        if method != "__call__" or any(isinstance(each, np.ndarray | np.generic) for each in operands):
            raise TypeError("only plain calls on symbols and numbers can be fused")
        return _NUMPY[ufunc](*operands)

    def __array_function__(self, function: Callable, types: Any, operands: tuple, keywords: dict) -> "Symbol":
        return _NUMPY[function](*operands, **keywords)

    def __array__(self, *_: Any, **__: Any) -> None:
        raise TypeError("a symbol has no values")

    __add__, __radd__ = _arithmetic(operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv)
    __lt__, __le__, __gt__, __ge__ = map(_comparison, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__: Any = _comparison(operator.eq)
    __ne__: Any = _comparison(operator.ne)
    __and__, __or__, __invert__ = _bitwise(operator.and_), _bitwise(operator.or_), _bitwise(operator.invert)

    def __neg__(self) -> "Symbol":
        return self.like(-(self.value if self.kind == "float" else _numbers(self)[0]), self.kind)

    def __abs__(self) -> "Symbol":
        return self.like(abs(*_elements(self)))

    def __pow__(self, exponent: Any) -> "Symbol":
        if type(exponent) is not int or exponent != 2:
            return _NUMPY[np.power](self, exponent)
        return self.like(operator.mul(*_elements(self, self)))

    def __bool__(self) -> bool:
        raise TypeError("a formula that branches on an operand cannot be fused")


def _elements(*operands: Any) -> list[Value]:
    """The operands in the arrays' type. NumPy would choose another if none of them were an array."""
    if not any(isinstance(each, Symbol) and each.kind == "array" for each in operands):
        raise TypeError("only operations on arrays can be fused")
    like = Symbol.of(*operands)
    return [like.number(each).to(ELEMENTS[like.trace.dtype]).spread(like.trace.lanes) for each in operands]


def _numbers(*operands: Any) -> list[Value]:
    """`_elements`, for the operations that integers have too."""
    trace = Symbol.of(*operands).trace
    if trace.dtype in ELEMENTS:
        return _elements(*operands)
    kinds = [each.kind if isinstance(each, Symbol) else type(each) is int and abs(each) < 2**31 for each in operands]
    if "array" not in kinds or not set(kinds) <= {"array", True}:
        raise TypeError("integers are fused only with arrays of their own dtype, and with small constants")
    element = NUMBERS[trace.dtype]
    values = [trace.code.constant(each, element) if type(each) is int else each.value for each in operands]
    return [value.spread(trace.lanes) for value in values]


def _mask(operand: Symbol) -> Value:
    if getattr(operand, "kind", None) != "mask":
        raise TypeError("expected the result of a comparison")
    return operand.value


def _where(condition: Symbol, a: Any, b: Any) -> Symbol:
    return condition.like(_mask(condition).choose(*_numbers(a, b)))


def _extreme(bound: Callable[[Value, Value], Value]) -> Callable:
    def apply(a: Any, b: Any) -> Symbol:
        x, y = _numbers(a, b)
        return Symbol.of(a, b).like((x != x).choose(x, bound(x, y)))

    return apply


def _borrowed(ufunc: np.ufunc, *operands: Any) -> Symbol:
    """Pass the lanes through the loop that NumPy would run."""
    like = Symbol.of(*operands)
    trace, count = like.trace, len(operands) + 1
    code, pitch = trace.code, trace.lanes + 16  # NumPy's vector loops stand back from arrays that nearly touch
    rows, words = code.stack(ELEMENTS[trace.dtype], count * pitch), code.stack(WORD, 2 * count + 1)
    for index, value in enumerate(_elements(*operands)):
        rows[index * pitch] = value
    for index in range(count):
        words[index], words[count + index] = (rows + index * pitch).address, trace.dtype.itemsize
    words[2 * count] = trace.lanes
    function, data = capi.ufunc_loop(ufunc, f"{trace.dtype.char * ufunc.nin}->{trace.dtype.char}")
    code.call(function, words, words + 2 * count, words + count, data)
    trace.borrowed += 1
    trace.exact &= ufunc.nin == 1  # NumPy may go another way for an operand that is one number
    return like.like((rows + (count - 1) * pitch).load(trace.lanes))


def _approximation(function: Callable[..., Value], ufunc: np.ufunc | None = None, doubles: bool = True) -> Callable:
    def apply(*operands: Any) -> Symbol:
        like, values = Symbol.of(*operands), _elements(*operands)
        if ufunc is not None and (like.trace.borrow or not (doubles or values[0].element == SINGLE)):
            return _borrowed(ufunc, *operands)
        like.trace.exact = False
        return like.like(function(*values))

    return apply


def _lacking(function: Callable[[Value], Value]) -> Any:
    """A function that NumPy lacks. `fusion.approximated` runs it on few elements, so there it changes no bits."""
    approximate, exact = _approximation(function), _exactly(function)
    return staticmethod(lambda x: (exact if x.trace.borrow else approximate)(x))


def _exactly(function: Callable[..., Value]) -> Callable:
    return lambda *operands: Symbol.of(*operands).like(function(*_elements(*operands)))


_LOGIC: dict[str, Callable] = {"and": operator.and_, "or": operator.or_, "xor": operator.xor, "not": operator.invert}
_EXACT = "fmod remainder floor_divide nextafter"
_APPROXIMATED = "exp exp2 expm1 tanh log log1p logaddexp logaddexp2 sin cos arctan arctan2 arcsin arccos"
_NUMPY: dict[Any, Callable] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.true_divide: operator.truediv,
    np.negative: operator.neg,
    np.absolute: abs,
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.greater: operator.gt,
    np.greater_equal: operator.ge,
    np.equal: operator.eq,
    np.not_equal: operator.ne,
    **{getattr(np, f"bitwise_{word}"): _bitwise(operation) for word, operation in _LOGIC.items()},
    **{getattr(np, f"logical_{word}"): _logical(operation) for word, operation in _LOGIC.items()},
    np.square: lambda x: x**2,
    np.reciprocal: lambda x: 1 / x,
    np.sqrt: lambda x: x.like(_elements(x)[0].sqrt()),
    np.maximum: _extreme(Value.at_least),
    np.minimum: _extreme(Value.at_most),
    np.where: _where,
    np.asarray: lambda x, dtype=None: x if dtype is None else x.astype(dtype),  # reached through `like=`
    np.isnan: lambda x: x != x,
    np.isinf: lambda x: abs(x) == np.inf,
    np.isfinite: lambda x: abs(x) < np.inf,
    np.copysign: _exactly(Value.with_sign_of),
    **{
        getattr(np, name): _exactly(operator.methodcaller("_intrinsic", name))
        for name in ("floor", "ceil", "trunc", "rint")
    },
    **{getattr(np, name): _exactly(getattr(functions, name)) for name in _EXACT.split()},
    **{getattr(np, n): _approximation(getattr(functions, n), getattr(np, n)) for n in _APPROXIMATED.split()},
    **{getattr(np, n): _approximation(each, getattr(np, n), False) for n, each in functions.OF_SINGLES.items()},
}


class Namespace:
    """An `xp` whose functions are written in NumPy's, and some that NumPy lacks."""

    erf, erfc, erfcx, erfinv = map(_lacking, (functions.erf, special.erfc, special.erfcx, special.erfinv))
    i0, i0e, i1, i1e = map(_lacking, (special.i0, special.i0e, special.i1, special.i1e))
    lgamma, ndtr = map(_lacking, (special.lgamma, special.ndtr))

    def __init__(self, xp: Any) -> None:
        self._xp = xp

    def normal_cdf(self, x: Symbol) -> Symbol:
        """On few elements, it and `normal_pdf` keep to their portable definitions."""
        return 0.5 * (1 + self.erf(x * 0.5**0.5)) if x.trace.borrow else _approximation(functions.normal_cdf)(x)

    def normal_pdf(self, x: Symbol) -> Symbol:
        return self._xp.normal_pdf(x) if x.trace.borrow else _approximation(functions.normal_pdf)(x)

    @staticmethod
    def ldexp(x: Symbol, power: Any) -> Symbol:
        return _approximation(functions.ldexp)(x, power)

    @staticmethod
    def zeros_like(x: Symbol) -> Symbol:
        return x.like(_elements(x, 0)[1])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._xp, name)
