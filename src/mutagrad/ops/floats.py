"""The signs, exponents and special values of floating-point numbers."""

from __future__ import annotations

from functools import cache, partial

import numpy as np

from ..backends import fused
from ..core import dtypes, geometry
from ..core.dtypes import Array
from ..core.op import Op
from ..core.pointwise import Pointwise
from ..core.registry import function_and_method, method, publish
from ..core.tensor import Tensor, check_tensor
from ..core.xp import Namespace, Value
from .declare import BOTH, binary, forms, unary, zero
from .elementary import LN2
from .extremes import named_results

_test = partial(unary, refuses="c", in_place=False)
_test("signbit", np.signbit, zero, "Where the sign is negative, as it is for -0.0.")
_test("isposinf", lambda a: a == np.inf, zero, "Where the elements are positive infinity.")
_test("isneginf", lambda a: a == -np.inf, zero, "Where the elements are negative infinity.")
binary(
    "copysign", np.copysign, "The magnitude of `input` with the sign of `other`.",
    a=lambda xp, g, a, out: g * xp.where(a == 0, 0, out / a), b=zero,
    floating=True, refuses="c", tensors=["input"], node="CopysignBackward1", tensor_node="CopysignBackward0",
    checks=["out"],
)  # fmt: skip
binary(
    "nextafter", np.nextafter, "The next number after `input` that the dtype holds, towards `other`.",
    a=lambda xp, g, a, b: xp.where(a != b, g, 0), b=zero, refuses="biuc", exact=True, tensors=BOTH,
)  # fmt: skip


def _check_step(a: Array, values: Array) -> None:
    if a.dtype != values.dtype:
        raise RuntimeError("heaviside is not yet implemented for tensors with different dtypes.")


_heaviside, _heaviside_ = forms(Pointwise(
    "heaviside", lambda a, values: np.where(a == 0, values, a > 0), refuses="c", validate=_check_step,
    a=zero, values=lambda xp, g, a: xp.where(a == 0, g, 0), checks=["a"],
))  # fmt: skip


@function_and_method(out=True)
def heaviside(input: Tensor, values: Tensor) -> Tensor:
    """0 below zero, 1 above it, and `values` at it."""
    check_tensor(values, "heaviside", "values")
    return _heaviside(input, values)


@method()
def heaviside_(input: Tensor, values: Tensor) -> Tensor:
    """`heaviside`, in place."""
    check_tensor(values, "heaviside_", "values")
    return _heaviside_(input, values)


def _scaled(a: Array, b: Array) -> Array:
    if a.dtype.kind == "c":
        return a * np.exp2(b)
    # `2**b` alone may overflow where the product does not.
    whole = np.fmin(np.fmax(b, -5000), 5000).astype(np.int32)
    return np.ldexp(a * np.exp2(b - whole.astype(b.dtype)), whole)


binary(
    "ldexp", _scaled, "`input * 2**other`.",
    a=lambda xp, g, b: xp.ldexp(g, b), b=lambda xp, g, out: g * out * LN2, floating=True, tensors=BOTH,
    checks=["out"],
)  # fmt: skip
publish("ldexp_", Tensor.ldexp_)


def _split(a: Array) -> tuple[Array, Array]:
    if a.dtype.kind != "f":
        raise RuntimeError("torch.frexp() only supports floating-point dtypes")
    return np.frexp(a)


def _mantissa_rule(xp: Namespace, g: Value, exponent: Value) -> Value:
    return xp.ldexp(g, xp.cast(-exponent, xp.raw(g).dtype))


_frexp = Op("frexp", _split, a=_mantissa_rule, extras=["exponent"])
_Frexp = named_results("frexp", "mantissa", "exponent")


@function_and_method(out=True)
def frexp(input: Tensor) -> tuple[Tensor, ...]:
    """The `mantissa`, of a size in [0.5, 1), and the `exponent` for which `mantissa * 2**exponent` is the input."""
    return _Frexp(_frexp(input))


_replaced = fused(
    lambda xp, a, nan, high, low: np.where(a != a, nan, np.where(a == np.inf, high, np.where(a == -np.inf, low, a))), np
)


@cache
def _largest(dtype: np.dtype) -> float:
    return float(dtypes.float_limits(dtype).max)


def _replace_special(a: Array, nan: float | None, posinf: float | None, neginf: float | None) -> Array:
    if a.dtype.kind in "biu":
        return geometry.dense_copy(a)
    largest = _largest(a.dtype)
    posinf, neginf = largest if posinf is None else posinf, -largest if neginf is None else neginf
    if a.dtype.kind == "c":
        return np.nan_to_num(a, nan=nan or 0.0, posinf=posinf, neginf=neginf)
    replace = _replaced.fusion.on_halves if a.itemsize == 2 else _replaced  # type: ignore[attr-defined]
    return replace(a, float(nan or 0.0), float(posinf), float(neginf))


_nan_to_num, _nan_to_num_ = forms(Pointwise(
    "nan_to_num", _replace_special, a=lambda xp, g, a: g * xp.isfinite(a), options=["nan", "posinf", "neginf"],
    exact=True,
))  # fmt: skip


@function_and_method(out=True)
def nan_to_num(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """A copy with NaN and the infinities replaced: by default with 0 and the dtype's extremes."""
    return _nan_to_num(input, nan, posinf, neginf)


@function_and_method()
def nan_to_num_(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """`nan_to_num`, in place."""
    return _nan_to_num_(input, nan, posinf, neginf)
