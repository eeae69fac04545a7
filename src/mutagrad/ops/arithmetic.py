"""Sums, products and quotients."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.dtypes import Array, Number
from ..core.pointwise import Pointwise
from ..core.registry import attach, function, function_and_method, method, publish
from ..core.tensor import Tensor, check_tensor
from ..core.writes import InPlace
from .arguments import check_tensors, fits, number
from .declare import BOTH, Forms, Operand, Overloaded, binary, forms, operators, same, unary, zero


def _no_bools(operation: str) -> Callable[..., None]:
    def validate(*operands: Any) -> None:
        for operand in operands:
            if type(operand) is bool or (type(operand) is np.ndarray and operand.dtype.kind == "b"):
                raise RuntimeError(
                    f"{operation} a bool tensor is not supported. If you are trying to invert a mask, use the `~` or "
                    "`logical_not()` operator instead."
                )

    return validate


def _dividing(divide: Any) -> Any:
    def forward(a: Array, b: Array) -> Array:
        if b.dtype.kind in "iu" and a.size and np.count_nonzero(b) < b.size:
            raise RuntimeError("ZeroDivisionError")
        return divide(a, b)

    return forward


def _truncated(a: Array, b: Array) -> Array:
    return np.trunc(a / b) if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


unary(
    "neg", np.negative, lambda xp, g: -g, "The negative of each element.",
    aliases=["negative"], validate=_no_bools("Negation, the `-` operator, on"),
)  # fmt: skip
_reciprocal = unary(
    "reciprocal", np.reciprocal, lambda xp, g, out: -g * (out * out), "One over each element.", floating=True
)
_mul = binary(
    "mul", np.multiply, "The product of each pair of elements.",
    a=lambda xp, g, b: g * b, b=lambda xp, g, a: g * a, aliases=["multiply"],
)  # fmt: skip
binary(
    "floor_divide", _dividing(np.floor_divide), "The quotient, rounded down.",
    a=zero, b=zero, operator="floordiv", refuses="bc",
)  # fmt: skip
binary(
    "remainder", _dividing(np.remainder), "The remainder, with the sign of `other`.",
    a=same, b=lambda xp, g, a, b: -g * (a // b), operator="mod", refuses="bc", tensor_node="RemainderBackward1",
)  # fmt: skip
binary(
    "fmod", _dividing(np.fmod), "The remainder, with the sign of `input`.",
    a=same, b=lambda xp, g, a, b: -g * xp.trunc(a / b), refuses="bc", tensors=["input"], tensor_node="FmodBackward1",
)  # fmt: skip
for _name, _doc in ("gcd", "The greatest common divisor."), ("lcm", "The least common multiple."):
    binary(_name, getattr(np, _name), _doc, a=zero, b=zero, refuses="bfc", tensors=BOTH)
    publish(f"{_name}_", getattr(Tensor, f"{_name}_"))
_div = binary(
    "true_divide", np.true_divide, "The quotient, in floating point.",
    a=lambda xp, g, b: g / b, b=lambda xp, g, a, b: -g * (a / b / b), floating=True, node="DivBackward0",
)  # fmt: skip
_rounding = partial(Pointwise, a=zero, b=zero, refuses="bc", checks=["a for b", "b"], node="DivBackward2")
_subtraction = partial(Pointwise, validate=_no_bools("Subtraction, the `-` operator, with"))
_add = Pointwise("add", np.add, a=same, b=same)
_sub = _subtraction("sub", np.subtract, a=same, b=lambda xp, g: -g)
_rsub = _subtraction("rsub", lambda a, b: b - a, a=lambda xp, g: -g, b=same, numbers=["b"], node="RsubBackward1")


def _times_alpha(b: Array, alpha: Number) -> Array:
    kind = b.dtype.kind
    if isinstance(alpha, bool) and kind != "b":
        raise RuntimeError("Boolean alpha only supported for Boolean results.")
    if isinstance(alpha, float) and kind not in "fc":
        raise RuntimeError("For integral input tensors, argument alpha must not be a floating point number.")
    if isinstance(alpha, complex) and kind != "c":
        raise RuntimeError("For non-complex input tensors, argument alpha must not be a complex number.")
    return b * np.asarray(alpha, like=b).astype(b.dtype)


_add_scaled = Pointwise(
    "add_scaled", lambda a, b, alpha: a + _times_alpha(b, alpha), options=["alpha"], node="AddBackward0",
    a=same, b=lambda xp, g, alpha: g * alpha.conjugate(),
)  # fmt: skip
_sub_scaled = _subtraction(
    "sub_scaled", lambda a, b, alpha: a - _times_alpha(b, alpha), options=["alpha"], node="SubBackward0",
    a=same, b=lambda xp, g, alpha: g * -alpha.conjugate(),
)  # fmt: skip
_add_, _sub_, _add_scaled_, _sub_scaled_ = (InPlace(op).call for op in (_add, _sub, _add_scaled, _sub_scaled))


def _is_one(alpha: Any) -> bool:
    return type(alpha) is int and alpha == 1


@function_and_method(out=True)
def add(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`input + alpha * other`."""
    return _add.call(input, other) if _is_one(alpha) else _add_scaled.call(input, other, number(alpha, "alpha"))


@method()
def add_(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`add`, in place."""
    return _add_(input, other) if _is_one(alpha) else _add_scaled_(input, other, number(alpha, "alpha"))


@function_and_method("subtract", out=True)
def sub(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`input - alpha * other`."""
    return _sub.call(input, other) if _is_one(alpha) else _sub_scaled.call(input, other, number(alpha, "alpha"))


@method("subtract_")
def sub_(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`sub`, in place."""
    return _sub_(input, other) if _is_one(alpha) else _sub_scaled_(input, other, number(alpha, "alpha"))


@function()
def rsub(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`other - alpha * input`."""
    return (
        _rsub.call(input, other) if _is_one(alpha) and not isinstance(other, Tensor) else sub(other, input, alpha=alpha)
    )


_DIVISIONS = {
    None: forms(_div),
    "floor": forms(_rounding("div_floor", _dividing(np.floor_divide))),
    "trunc": forms(_rounding("div_trunc", _dividing(_truncated))),
}


def _division(rounding_mode: str | None) -> Forms:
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
    return _division(rounding_mode).write(input, other)


def _check_quotient(a: Array, tensor1: Array, tensor2: Array) -> None:
    if tensor1.dtype.kind in "biu" and tensor2.dtype.kind in "biu":
        raise RuntimeError("Integer division with addcdiv is no longer supported. Convert tensor1 to floating point.")


def _check_ends(a: Array, end: Array, weight: Array | Number) -> None:
    for name, other in ("end", end), ("weight", weight if np.ndim(weight) else a):
        if (found := np.asarray(other).dtype) != a.dtype:
            raise RuntimeError(f"expected dtype {a.dtype} for `{name}` but got dtype {found}")


def _interpolate(a: Array, end: Array, weight: Array) -> Array:
    # Starting from the nearer end gives both ends exactly.
    return np.where(abs(weight) < 0.5, a + weight * (end - a), end - (end - a) * (1 - weight))


def _as_factor(value: Number, a: Array) -> Array | Number:
    """A real number stays one, so that it can be an operand of a native loop. `_factor` has seen that it fits."""
    return value if a.dtype.kind == "f" else dtypes.scalar(value, a.dtype)


def _factor(function: str, input: Tensor, tensor1: Tensor, tensor2: Tensor, value: Any) -> Number:
    """`value`, once all the arguments are checked."""
    if not (isinstance(tensor1, Tensor) and isinstance(tensor2, Tensor)):
        check_tensors(function, tensor1=tensor1, tensor2=tensor2)
    if not fits(value := number(value, "value"), dtypes.FLOAT32):
        dtypes.scalar(value, dtypes.common([input._array, tensor1._array, tensor2._array]))
    return value


_addcmul, _addcmul_ = forms(Pointwise(
    "addcmul", lambda a, b, c, value: a + _as_factor(value, a) * b * c, options=["value"],
    a=same,
    tensor1=lambda xp, g, tensor2, value: g * (tensor2 * value),
    tensor2=lambda xp, g, tensor1, value: g * (tensor1 * value),
))  # fmt: skip
_addcdiv, _addcdiv_ = forms(Pointwise(
    "addcdiv", lambda a, b, c, value: a + _as_factor(value, a) * b / c, options=["value"],
    validate=_check_quotient, checks=["tensor2"],
    a=same,
    tensor1=lambda xp, g, tensor2, value: g * (value / tensor2),
    tensor2=lambda xp, g, tensor1, tensor2, value: -g * (value * tensor1 / (tensor2 * tensor2)),
))  # fmt: skip
_lerp = Overloaded(
    Pointwise(
        "lerp", _interpolate, refuses="biu", validate=_check_ends, checks=["weight"],
        a=lambda xp, g, weight: g * (1 - weight),
        end=lambda xp, g, weight: g * weight,
        weight=lambda xp, g, a, end: g * (end - a),
    ),
    "LerpBackward0", "LerpBackward1",
)  # fmt: skip


@function_and_method(out=True)
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    """`input + value * tensor1 * tensor2`."""
    return _addcmul(input, tensor1, tensor2, _factor("addcmul", input, tensor1, tensor2, value))


@method()
def addcmul_(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    """`addcmul`, in place."""
    return _addcmul_(input, tensor1, tensor2, _factor("addcmul_", input, tensor1, tensor2, value))


@function_and_method(out=True)
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    """`input + value * tensor1 / tensor2`."""
    return _addcdiv(input, tensor1, tensor2, _factor("addcdiv", input, tensor1, tensor2, value))


@method()
def addcdiv_(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    """`addcdiv`, in place."""
    return _addcdiv_(input, tensor1, tensor2, _factor("addcdiv_", input, tensor1, tensor2, value))


@function_and_method(out=True)
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    """`input + weight * (end - input)`."""
    check_tensor(end, "lerp", "end")
    return _lerp.given(weight).call(input, end, weight)


@method()
def lerp_(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    """`lerp`, in place."""
    check_tensor(end, "lerp_", "end")
    return _lerp.given(weight).write(input, end, weight)


@function_and_method()
def positive(input: Tensor) -> Tensor:
    """The tensor itself."""
    if input._array.dtype.kind == "b":
        raise RuntimeError("The `+` operator, on a bool tensor is not supported.")
    return input


operators("add", _add, _add.call, _add_)
operators("sub", _sub, _rsub.call, _sub_)
operators("mul", _mul, _mul.call, InPlace(_mul).call)
operators("truediv", _div, lambda a, b: _reciprocal.call(a) * b, _DIVISIONS[None].write)
attach("__div__", Tensor.__truediv__)
attach("__rdiv__", Tensor.__rtruediv__)
attach("__idiv__", Tensor.__itruediv__)
attach("__neg__", Tensor.neg)
attach("__pos__", positive)
