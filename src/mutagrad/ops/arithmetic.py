"""Sums, products, quotients and powers."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import dtypes
from ..core.dtypes import Array, Number
from ..core.pointwise import Pointwise, as_operand
from ..core.registry import attach, function_and_method, method
from ..core.tensor import Tensor
from ..core.writes import InPlace
from ..core.xp import TENSORS, Namespace, Value
from .declare import Operand, binary, operators, same, unary, zero


def _on_numbers(ufunc: np.ufunc, complaint: str) -> Any:
    def forward(*arrays: Array, out: Array = None) -> Array:
        if arrays[0].dtype.kind == "b":
            raise RuntimeError(complaint)
        return ufunc(*arrays, out=out)

    return forward


def _dividing(divide: Any) -> Any:
    def forward(a: Array, b: Array) -> Array:
        if b.dtype.kind in "iu" and a.size and not b.all():
            raise RuntimeError("ZeroDivisionError")
        return divide(a, b)

    return forward


def _truncated(a: Array, b: Array) -> Array:
    return np.trunc(a / b) if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


_negate = _on_numbers(np.negative, "Negation, the `-` operator, on a bool tensor is not supported. Use `~`.")
_subtract = _on_numbers(np.subtract, "Subtraction, the `-` operator, with two bool tensors is not supported.")

_neg = unary("neg", _negate, lambda xp, g: -g, "The negative of each element.", aliases=["negative"])
_reciprocal = unary(
    "reciprocal", np.reciprocal, lambda xp, g, out: -g * (out * out), "One over each element.", floating=True
)
_square = unary("square", np.square, lambda xp, g, a: g * (2 * a), "Each element squared.", node="PowBackward0")
_mul = binary(
    "mul", np.multiply, "The product of each pair of elements.",
    a=lambda xp, g, b: g * b, b=lambda xp, g, a: g * a, aliases=["multiply"],
)  # fmt: skip
_floor_divide = binary(
    "floor_divide", _dividing(np.floor_divide), "The quotient, rounded down.",
    a=zero, b=zero, operator="floordiv", refuses="bc",
)  # fmt: skip
binary(
    "remainder", _dividing(np.remainder), "The remainder, with the sign of `other`.",
    a=same, b=lambda xp, g, a, b: -g * (a // b), operator="mod", refuses="bc",
)  # fmt: skip
binary(
    "fmod", _dividing(np.fmod), "The remainder, with the sign of `input`.",
    a=same, b=lambda xp, g, a, b: -g * xp.trunc(a / b), refuses="bc",
)  # fmt: skip
_div = binary(
    "true_divide", np.true_divide, "The quotient, in floating point.",
    a=lambda xp, g, b: g / b, b=lambda xp, g, a, b: -g * (a / b / b), floating=True, node="DivBackward0",
)  # fmt: skip
_trunc_divide = Pointwise("trunc_divide", _dividing(_truncated), a=zero, b=zero, refuses="bc", node="DivBackward2")
_add = Pointwise("add", np.add, a=same, b=same)
_sub = Pointwise("sub", _subtract, a=same, b=lambda xp, g: -g)
_rsub = Pointwise("rsub", lambda a, b: _subtract(b, a), a=lambda xp, g: -g, b=same, node="RsubBackward1")


def _scaled(name: str, combine: Any, sign: int) -> Pointwise:
    def forward(a: Array, b: Array, alpha: Number) -> Array:
        if dtypes.CATEGORY[dtypes.of_number(alpha).kind] > max(1, dtypes.CATEGORY[a.dtype.kind]):
            raise RuntimeError(
                f"For {dtypes.title(a.dtype)} input tensors, argument alpha must not be a "
                f"{'floating point' if isinstance(alpha, float) else 'complex'} number."
            )
        return combine(a, b * np.asarray(alpha).astype(b.dtype))

    def rule(xp: Namespace, g: Value, alpha: Number) -> Value:
        return g * (sign * alpha.conjugate())

    return Pointwise(f"{name}_scaled", forward, a=same, b=rule, options=["alpha"], node=f"{name.title()}Backward0")


_add_scaled, _sub_scaled = _scaled("add", np.add, 1), _scaled("sub", _subtract, -1)
_add_, _sub_, _add_scaled_, _sub_scaled_ = map(InPlace, (_add, _sub, _add_scaled, _sub_scaled))


def number(value: Any, name: str) -> Number:
    """An argument that PyTorch takes as a scalar: a number, or a 0-d tensor that needs no gradient."""
    if isinstance(value, Tensor) and not value.ndim and not value.requires_grad:
        return value.item()
    if isinstance(value, Tensor) or as_operand(value) is None:
        raise TypeError(f"argument '{name}' must be Number, not {type(value).__name__}")
    return as_operand(value)


def _is_one(alpha: Any) -> bool:
    return type(alpha) is int and alpha == 1


@function_and_method(out=True)
def add(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`input + alpha * other`."""
    return _add.call(input, other) if _is_one(alpha) else _add_scaled(input, other, number(alpha, "alpha"))


@method()
def add_(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`add`, in place."""
    return _add_(input, other) if _is_one(alpha) else _add_scaled_(input, other, number(alpha, "alpha"))


@function_and_method("subtract", out=True)
def sub(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`input - alpha * other`."""
    return _sub.call(input, other) if _is_one(alpha) else _sub_scaled(input, other, number(alpha, "alpha"))


@method("subtract_")
def sub_(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`sub`, in place."""
    return _sub_(input, other) if _is_one(alpha) else _sub_scaled_(input, other, number(alpha, "alpha"))


_DIVISIONS = {None: _div, "floor": _floor_divide, "trunc": _trunc_divide}
_DIVISIONS_ = {op: InPlace(op) for op in _DIVISIONS.values()}


def _division(rounding_mode: str | None) -> Pointwise:
    if rounding_mode not in _DIVISIONS:
        raise RuntimeError(
            f"div expected rounding_mode to be one of None, 'trunc', or 'floor' but found '{rounding_mode}'"
        )
    return _DIVISIONS[rounding_mode]


@function_and_method("divide", out=True)
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    """The quotient: exact, or rounded as "floor" or "trunc" says."""
    return _division(rounding_mode).call(input, other)


@method("divide_")
def div_(input: Tensor, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    """`div`, in place."""
    return _DIVISIONS_[_division(rounding_mode)](input, other)


def _power(a: Array, b: Array) -> Array:
    if a.dtype.kind != "i":
        return np.power(a, b)
    # NumPy refuses negative integer powers. Only those of 1 and -1 are not rounded to 0.
    return np.where((b < 0) & (abs(a) != 1), 0, np.power(a, abs(b)))


def _fixed_power(a: Array, exponent: Number) -> Array:
    if a.dtype.kind in "biu" and exponent.real < 0:
        raise RuntimeError("Integers to negative integer powers are not allowed.")
    return a * a * a if exponent == 3 else a**exponent


def _fixed_power_rule(xp: Namespace, g: Value, a: Value, exponent: Number) -> Value:
    return xp.zeros_like(g) if exponent == 0 else g * (exponent * a ** (exponent - 1))


def _base_rule(xp: Namespace, g: Value, a: Value, b: Value) -> Value:
    return xp.where(b == 0, 0, g * (b * a ** (b - 1)))


def _exponent_rule(xp: Namespace, g: Value, a: Value, b: Value, out: Value) -> Value:
    return g * xp.where((a == 0) & (b.real >= 0), 0, out * xp.log(a))


_pow_fixed = Pointwise("pow_fixed", _fixed_power, a=_fixed_power_rule, options=["exponent"], node="PowBackward0")
_pow = Pointwise("pow", _power, a=_base_rule, b=_exponent_rule, refuses="b", node="PowBackward1")
_pow_of_number = Pointwise("pow_of_number", _power, a=zero, b=_exponent_rule, refuses="b", node="PowBackward2")
_pow_fixed_, _pow_ = InPlace(_pow_fixed), InPlace(_pow)


@function_and_method(out=True)
def pow(input: Operand, exponent: Operand) -> Tensor:
    """Each element to the power of `exponent`."""
    if not isinstance(input, Tensor):
        return _pow_of_number.call(input, exponent)
    if isinstance(exponent, Tensor):
        return _pow.call(input, exponent)
    exponent = number(exponent, "exponent")
    dtype = dtypes.common([input._array, exponent])
    base = input if dtype == input._array.dtype else TENSORS.cast(input, dtype)
    return _square.call(base) if exponent == 2 else _pow_fixed(base, exponent)


@method()
def pow_(input: Tensor, exponent: Operand) -> Tensor:
    """`pow`, in place."""
    if isinstance(exponent, Tensor):
        return _pow_(input, exponent)
    exponent = number(exponent, "exponent")
    dtypes.check_castable(dtypes.common([input._array, exponent]), input._array.dtype)
    return _pow_fixed_(input, exponent)


_addcmul = Pointwise(
    "addcmul", lambda a, tensor1, tensor2, value: a + value * tensor1 * tensor2, options=["value"],
    a=same,
    tensor1=lambda xp, g, tensor2, value: g * (tensor2 * value),
    tensor2=lambda xp, g, tensor1, value: g * (tensor1 * value),
)  # fmt: skip
_addcdiv = Pointwise(
    "addcdiv", lambda a, tensor1, tensor2, value: a + value * tensor1 / tensor2, options=["value"], refuses="biu",
    a=same,
    tensor1=lambda xp, g, tensor2, value: g * (value / tensor2),
    tensor2=lambda xp, g, tensor1, tensor2, value: -g * (value * tensor1 / (tensor2 * tensor2)),
)  # fmt: skip
_lerp = Pointwise(
    "lerp",
    # Starting from the nearer end gives both ends exactly.
    lambda a, end, weight: np.where(abs(weight) < 0.5, a + weight * (end - a), end - (end - a) * (1 - weight)),
    a=lambda xp, g, weight: g * (1 - weight),
    end=lambda xp, g, weight: g * weight,
    weight=lambda xp, g, a, end: g * (end - a),
    refuses="biu",
)
_addcmul_, _addcdiv_, _lerp_ = map(InPlace, (_addcmul, _addcdiv, _lerp))


@function_and_method(out=True)
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    """`input + value * tensor1 * tensor2`."""
    return _addcmul(input, tensor1, tensor2, number(value, "value"))


@method()
def addcmul_(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    """`addcmul`, in place."""
    return _addcmul_(input, tensor1, tensor2, number(value, "value"))


@function_and_method(out=True)
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    """`input + value * tensor1 / tensor2`."""
    return _addcdiv(input, tensor1, tensor2, number(value, "value"))


@method()
def addcdiv_(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    """`addcdiv`, in place."""
    return _addcdiv_(input, tensor1, tensor2, number(value, "value"))


@function_and_method(out=True)
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    """`input + weight * (end - input)`."""
    return _lerp(input, end, weight)


@method()
def lerp_(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    """`lerp`, in place."""
    return _lerp_(input, end, weight)


@function_and_method()
def positive(input: Tensor) -> Tensor:
    """The tensor itself."""
    if input._array.dtype.kind == "b":
        raise RuntimeError("The `+` operator, on a bool tensor is not supported.")
    return input


operators("add", _add, _add.call, _add_)
operators("sub", _sub, _rsub.call, _sub_)
operators("mul", _mul, _mul.call, InPlace(_mul))
operators("truediv", _div, lambda a, b: _reciprocal.call(a) * b, _DIVISIONS_[_div])
operators("pow", pow, lambda a, b: pow(b, a), pow_)
attach("__neg__", Tensor.neg)
attach("__pos__", positive)
