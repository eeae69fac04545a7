"""Powers."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..backends import fused
from ..core import dtypes
from ..core.dtypes import Array, Number
from ..core.pointwise import Pointwise, as_operand
from ..core.registry import function_and_method, method
from ..core.tensor import Tensor, check_tensor
from ..core.writes import InPlace
from ..core.xp import ARRAYS, TENSORS, Namespace, Value
from .arguments import number
from .declare import Operand, operators, zero


def _power(a: Array, b: Array) -> Array:
    if a.dtype.kind != "i":
        return np.power(a, b)
    # NumPy refuses negative integer powers. Only those of 1 and -1 are not rounded to 0.
    return np.where((b < 0) & (abs(a) != 1), 0, np.power(a, abs(b)))


# NumPy's general power is many times slower than these.
_SIMPLE: dict[float, Callable[[Array], Array]] = {
    2: lambda a: a * a,
    3: lambda a: a * a * a,
    4: lambda a: (a * a) ** 2,
    0.5: np.sqrt,
    -0.5: lambda a: 1 / np.sqrt(a),
    -1: lambda a: 1 / a,
    -2: lambda a: 1 / (a * a),
}
_SIMPLE_POWERS: dict[Number, Callable] = {n: fused(lambda xp, a, n=n: _SIMPLE[n](a), np) for n in _SIMPLE}
_SIMPLE_RULES: dict[Number, Callable] = {
    n + 1: fused(lambda xp, g, a, n=n: g * (_SIMPLE[n](a) * (n + 1)), np) for n in _SIMPLE if n != -1
}
_any_power = fused(lambda xp, a, exponent: a**exponent, np)


def _fixed_power(a: Array, exponent: Number) -> Array:
    if a.dtype.kind == "f" and exponent in _SIMPLE_POWERS:
        return _SIMPLE_POWERS[exponent](a)
    if a.dtype.kind == "f" and type(exponent) in (int, float) and exponent not in (0, 1):
        return _any_power(a, exponent)
    if a.dtype.kind in "fc":
        return a * a * a if exponent == 3 else a**exponent
    if exponent.real < 0:
        raise RuntimeError("Integers to negative integer powers are not allowed.")
    return np.power(a, dtypes.scalar(exponent, a.dtype)).astype(a.dtype, copy=False)


def _fixed_power_rule(xp: Namespace, g: Value, a: Value, exponent: Number) -> Value:
    if xp is ARRAYS and a.dtype.char in "fd" and g.dtype is a.dtype and exponent in _SIMPLE_RULES:
        return _SIMPLE_RULES[exponent](g, a)
    return xp.zeros_like(g) if exponent == 0 else xp.mul(g, xp.mul(xp.pow_fixed(a, exponent - 1), exponent))


def _base_rule(xp: Namespace, g: Value, a: Value, b: Value) -> Value:
    return xp.where(b == 0, 0, g * (b * a ** (b - 1)))


def _exponent_rule(xp: Namespace, g: Value, a: Value, b: Value, out: Value) -> Value:
    return g * xp.where((a == 0) & (b.real >= 0), 0, out * xp.log(a))


_square = Pointwise("square", np.square, a=lambda xp, g, a: g * (2 * a), node="PowBackward0")
_pow_fixed = Pointwise("pow_fixed", _fixed_power, a=_fixed_power_rule, options=["exponent"], node="PowBackward0")
_pow = Pointwise("pow", _power, a=_base_rule, b=_exponent_rule, refuses="b", checks=["out"], node="PowBackward1")
_pow_of_number = Pointwise(
    "pow_of_number", lambda a, b: np.asarray(_pow.forward(a, b), order="C"),
    a=zero, b=_exponent_rule, refuses="b", numbers=["a"], node="PowBackward2",
)  # fmt: skip
_square_, _pow_fixed_, _pow_ = InPlace(_square), InPlace(_pow_fixed), InPlace(_pow)


@function_and_method(out=True)
def pow(input: Operand, exponent: Operand) -> Tensor:
    """Each element to the power of `exponent`."""
    if not isinstance(input, Tensor):
        check_tensor(exponent, "pow", "exponent")
        return _pow_of_number.call(input, exponent)
    if isinstance(exponent, Tensor):
        return _pow.call(input, exponent)
    if type(exponent) not in (int, float) or input._array.dtype.kind not in "fV":  # else there is nothing to promote
        exponent = number(exponent, "exponent")
        dtype = dtypes.common([input._array, exponent])
        input = input if dtype == input._array.dtype else TENSORS.cast(input, dtype)
    return _square.call(input) if exponent == 2 else _pow_fixed.call(input, exponent)


@method()
def pow_(input: Tensor, exponent: Operand) -> Tensor:
    """`pow`, in place."""
    if isinstance(exponent, Tensor):
        return _pow_(input, exponent)
    exponent = number(exponent, "exponent")
    dtypes.check_castable(dtypes.common([input._array, exponent]), input._array.dtype)
    return _square_(input) if exponent == 2 else _pow_fixed_(input, exponent)


@function_and_method(out=True)
def square(input: Tensor) -> Tensor:
    """Each element squared."""
    return pow(input, 2)


@function_and_method()
def square_(input: Tensor) -> Tensor:
    """`square`, in place."""
    return pow_(input, 2)


def _double_of(*operands: Operand) -> dtypes.dtype:
    is_complex = any(np.iscomplexobj(as_operand(operand)) for operand in operands)
    return dtypes.complex128 if is_complex else dtypes.float64


@function_and_method(out=True)
def float_power(input: Operand, exponent: Operand) -> Tensor:
    """`pow`, in double precision."""
    dtype = _double_of(input, exponent)
    return pow(*[operand.to(dtype) if isinstance(operand, Tensor) else operand for operand in (input, exponent)])


@method()
def float_power_(input: Tensor, exponent: Operand) -> Tensor:
    """`float_power`, in place."""
    if input.dtype is not (dtype := _double_of(input, exponent)):
        raise RuntimeError(
            f"the base given to float_power_ has dtype {input.dtype.title} but the operation's result requires "
            f"dtype {dtype.title}"
        )
    return pow_(input, exponent)


operators("pow", pow, lambda a, b: pow(b, a), pow_)
