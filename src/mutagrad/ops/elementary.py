"""Elementary functions, rounding, and the parts of complex numbers."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from ..core import dtypes
from ..core.dtypes import Array
from ..core.pointwise import Pointwise
from ..core.registry import attach, function_and_method
from ..core.tensor import Tensor
from ..core.writes import InPlace
from ..core.xp import Namespace, Value
from .declare import BOTH, binary, forms, same, unary, zero

smooth = partial(unary, floating=True)
LN2, LN10 = math.log(2), math.log(10)
DEGREE = math.pi / 180


def _sigmoid(a: Array, *, out: Array = None) -> Array:
    return np.reciprocal(1 + np.exp(-a), out=out)


def _acosh_rule(xp: Namespace, g: Value, a: Value) -> Value:
    # Two roots keep a complex number on the right side of the branch cut.
    return g / (xp.sqrt(a + 1) * xp.sqrt(a - 1) if xp.raw(a).dtype.kind == "c" else xp.sqrt(a * a - 1))


def _sinc(a: Array) -> Array:
    angle = a * math.pi
    return np.where(a == 0, 1, np.sin(angle) / angle)


def _sinc_rule(xp: Namespace, g: Value, a: Value) -> Value:
    # Near 0 the difference cancels, and the series takes over.
    near, angle = xp.abs(a) < 0.01, a * math.pi
    series = math.pi * angle * (angle * angle * (1 / 30 - angle * angle / 840) - 1 / 3)
    return g * xp.where(near, series, (xp.cos(angle) - xp.sinc(a)) / xp.where(near, 1, a))


smooth("exp", np.exp, lambda xp, g, out: g * out, "e to the power of each element.")
smooth("exp2", np.exp2, lambda xp, g, out: g * out * LN2, "2 to the power of each element.")
smooth("expm1", np.expm1, lambda xp, g, out: g * (out + 1), "`exp(x) - 1`, accurate near 0.")
smooth("log", np.log, lambda xp, g, a: g / a, "The natural logarithm.")
smooth("log2", np.log2, lambda xp, g, a: g / (a * LN2), "The logarithm to base 2.")
smooth("log10", np.log10, lambda xp, g, a: g / (a * LN10), "The logarithm to base 10.")
smooth("log1p", np.log1p, lambda xp, g, a: g / (a + 1), "`log(1 + x)`, accurate near 0.", node="Log1PBackward0")
smooth("sqrt", np.sqrt, lambda xp, g, out: g / (2 * out), "The square root.")
smooth("rsqrt", lambda a: 1 / np.sqrt(a), lambda xp, g, out: -0.5 * g * (out * out * out), "`1 / sqrt(x)`.")
smooth("sin", np.sin, lambda xp, g, a: g * xp.cos(a), "The sine.")
smooth("cos", np.cos, lambda xp, g, a: g * -xp.sin(a), "The cosine.")
smooth("tan", np.tan, lambda xp, g, out: g * (1 + out * out), "The tangent.")
smooth("asin", np.arcsin, lambda xp, g, a: g / xp.sqrt(1 - a * a), "The inverse sine.", aliases=["arcsin"])
smooth("acos", np.arccos, lambda xp, g, a: -g / xp.sqrt(1 - a * a), "The inverse cosine.", aliases=["arccos"])
smooth("atan", np.arctan, lambda xp, g, a: g / (1 + a * a), "The inverse tangent.", aliases=["arctan"])
smooth("sinh", np.sinh, lambda xp, g, a: g * xp.cosh(a), "The hyperbolic sine.")
smooth("cosh", np.cosh, lambda xp, g, a: g * xp.sinh(a), "The hyperbolic cosine.")
smooth("tanh", np.tanh, lambda xp, g, out: g * (1 - out * out), "The hyperbolic tangent.")
smooth("asinh", np.arcsinh, lambda xp, g, a: g / xp.sqrt(a * a + 1), "The inverse of `sinh`.", aliases=["arcsinh"])
smooth("acosh", np.arccosh, _acosh_rule, "The inverse of `cosh`.", aliases=["arccosh"])
smooth("atanh", np.arctanh, lambda xp, g, a: g / (1 - a * a), "The inverse of `tanh`.", aliases=["arctanh"])
smooth("sinc", _sinc, _sinc_rule, "`sin(pi * x) / (pi * x)`, and 1 at 0.")
smooth("deg2rad", lambda a: a * DEGREE, lambda xp, g: g * DEGREE, "Degrees as radians.", refuses="c")
smooth("rad2deg", lambda a: a * (1 / DEGREE), lambda xp, g: g * (1 / DEGREE), "Radians as degrees.", refuses="c")
smooth("sigmoid", _sigmoid, lambda xp, g, out: g * (1 - out) * out, "`1 / (1 + exp(-x))`.")


def _relu(a: Array, *, out: Array = None) -> Array:
    return np.maximum(a, 0, out=out)


# Selecting, not multiplying by a mask, keeps an infinite gradient out of the inactive side.
unary("relu", _relu, lambda xp, g, out: xp.where(out <= 0, 0, g), "`max(x, 0)`.", refuses="bc")


def _logaddexp(a: Array, b: Array) -> Array:
    if a.dtype.kind != "c":
        return np.logaddexp(a, b)
    high, low = np.maximum(a, b), np.minimum(a, b)  # NumPy orders complex numbers by their real parts
    return high + np.log1p(np.exp(low - high))


def _over_squared_length(xp: Namespace, top: Value, a: Value, b: Value) -> Value:
    squared = a * a + b * b
    return xp.where(squared == 0, 0, top / squared)


binary(
    "atan2", np.arctan2, "The angle of the point (`other`, `input`).",
    a=lambda xp, g, a, b: g * _over_squared_length(xp, b, a, b),
    b=lambda xp, g, a, b: g * _over_squared_length(xp, -a, a, b),
    aliases=["arctan2"], floating=True, refuses="c", tensors=BOTH,
)  # fmt: skip
binary(
    "hypot", np.hypot, "`sqrt(input**2 + other**2)`.",
    a=lambda xp, g, a, out: g * (a / out), b=lambda xp, g, b, out: g * (b / out), refuses="biuc", tensors=BOTH,
)  # fmt: skip
binary(
    "logaddexp", _logaddexp, "`log(exp(input) + exp(other))`, without overflow.",
    a=lambda xp, g, a, b: g * xp.sigmoid(a - b), b=lambda xp, g, a, b: g * xp.sigmoid(b - a),
    refuses="biu", in_place=False, tensors=BOTH,
)  # fmt: skip
binary(
    "logaddexp2", np.logaddexp2, "`log2(2**input + 2**other)`, without overflow.",
    a=lambda xp, g, a, b: g * xp.sigmoid((a - b) * LN2), b=lambda xp, g, a, b: g * xp.sigmoid((b - a) * LN2),
    refuses="biuc", in_place=False, tensors=BOTH,
)  # fmt: skip

unary("floor", np.floor, zero, "Each element rounded down.", refuses="bc")
unary("ceil", np.ceil, zero, "Each element rounded up.", refuses="bc")
unary("trunc", np.trunc, zero, "Each element rounded towards 0.", refuses="bc", aliases=["fix"])
unary("frac", lambda a: a - np.trunc(a), same, "The fractional part, with its sign.", refuses="biuc")
_round, _round_ = forms(
    Pointwise("round", lambda a: np.rint(a) if a.dtype.kind == "f" else np.array(a), a=zero, refuses="bc")
)
_round_to, _round_to_ = forms(Pointwise(
    "round_decimals", lambda a, decimals: np.array(a.round(decimals)),
    a=zero, options=["decimals"], refuses="bc", node="RoundBackward1",
))  # fmt: skip


@function_and_method(out=True)
def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    """Each element rounded to the nearest, and halves to even."""
    return _round(input) if decimals == 0 else _round_to(input, decimals)


@function_and_method()
def round_(input: Tensor, *, decimals: int = 0) -> Tensor:
    """`round`, in place."""
    return _round_(input) if decimals == 0 else _round_to_(input, decimals)


def _sign(a: Array) -> Array:
    if dtypes.kind_of(a.dtype) == "f":
        return (a > 0).astype(a.dtype) - (a < 0)  # unlike NumPy's, 0 for NaN
    return np.array(a) if a.dtype.kind == "b" else np.sign(a)


def _sgn_rule(xp: Namespace, g: Value, a: Value, out: Value) -> Value:
    if xp.raw(a).dtype.kind != "c":
        return xp.zeros_like(g)
    return xp.where(a == 0, 0, (g - out * out * xp.conj(g)) / (2 * xp.abs(a)))


unary("sign", _sign, zero, "-1, 0 or 1.", refuses="c")
unary("sgn", _sign, _sgn_rule, "Each element over its magnitude, and 0 for 0.", holomorphic=False)
_abs_ = InPlace(
    unary(
        "abs",
        np.abs,
        lambda xp, g, a: g * xp.sgn(a),
        "The magnitude.",
        aliases=["absolute"],
        refuses="b",
        in_place=False,
    )
)
_conj, _conj_ = forms(Pointwise("conj", np.conj, a=lambda xp, g: xp.conj(g)))


@function_and_method("absolute_")
def abs_(input: Tensor) -> Tensor:
    """`abs`, in place."""
    if input._array.dtype.kind == "c":
        raise RuntimeError("In-place abs is not supported for complex tensors.")
    return _abs_(input)


@function_and_method("conj_physical", out=True)
def conj(input: Tensor) -> Tensor:
    """The complex conjugate, as a copy. A real tensor is returned as it is."""
    return _conj(input) if input._array.dtype.kind == "c" else input


@function_and_method()
def conj_physical_(input: Tensor) -> Tensor:
    """`conj`, in place."""
    return _conj_(input) if input._array.dtype.kind == "c" else input


@function_and_method("resolve_neg")
def resolve_conj(input: Tensor) -> Tensor:
    """The tensor itself: conjugation is never left pending."""
    return input


attach("__abs__", Tensor.abs)
