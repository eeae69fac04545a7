"""The functions that probability needs: error functions, the gamma family, logits and `x log y`.

SciPy computes most of them.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from ..backends import fused
from ..backends.fusion import SMALL, approximated
from ..backends.ufuncs import on_threads
from ..core import dtypes
from ..core.dtypes import Array
from ..core.pointwise import Pointwise
from ..core.registry import attach, function, function_and_method, method
from ..core.tensor import Tensor, check_tensor
from ..core.xp import Namespace, Value
from .declare import BOTH, binary, forms, unary

real_valued = partial(unary, floating=True, refuses="c")
ROOT_PI = math.sqrt(math.pi)


@cache
def _of_scipy(name: str) -> Any:
    import scipy.special

    return getattr(scipy.special, name)


def from_scipy(name: str) -> Callable[..., Array]:
    """A function of `scipy.special`, imported on first use: that takes longer than all of this package."""

    def forward(*operands: Array) -> Array:
        function, last = _of_scipy(name), operands[-1]
        shares = last.size >= SMALL and type(function) is np.ufunc
        return np.asarray(on_threads(function, operands, 32) if shares else function(*operands), last.dtype)

    return forward


def natively(name: str) -> Callable[..., Array]:
    """`from_scipy`, for a function that native loops have too."""
    return approximated(name, from_scipy(name))


def no_derivative(name: str) -> Callable[..., Value]:
    """The rule for an operand whose derivative has no closed form."""

    def rule(xp: Namespace, g: Value) -> Value:
        raise NotImplementedError(f"the derivative for '{name}' is not implemented.")

    return rule


real_valued("erf", natively("erf"), lambda xp, g, a: g * xp.exp(-(a * a)) * (2 / ROOT_PI), "The error function.")
real_valued("erfc", natively("erfc"), lambda xp, g, a: g * xp.exp(-(a * a)) * (-2 / ROOT_PI), "`1 - erf(x)`.")
real_valued(
    "erfinv", natively("erfinv"), lambda xp, g, a: g * xp.exp(xp.erfinv(a) ** 2) * (ROOT_PI / 2),
    "The inverse of the error function.",
)  # fmt: skip


_gammaln = from_scipy("gammaln")


def _log_gamma(a: Array) -> Array:
    return _gammaln(np.maximum(a, -1e30))  # a pole, which gives the infinity that -inf should


def _trigamma(xp: Any, x: Array) -> Array:
    """For positive numbers, and several times faster than the zeta function. Gradients of `digamma` need it."""
    total = sum(1 / np.square(x + k) for k in range(10))  # moves the argument to where the series is accurate
    y = 1 / (x + 10)
    square, bernoulli = y * y, 7 / 6
    for number in (-691 / 2730, 5 / 66, -1 / 30, 1 / 42, -1 / 30, 1 / 6):
        bernoulli = bernoulli * square + number
    return total + y * (1 + y * (0.5 + y * bernoulli))


_trigamma_loop = fused(_trigamma, np)


def _polygamma_values(a: Array, n: int) -> Array:
    if not n:
        return from_scipy("digamma")(a)
    zeta, x = from_scipy("zeta"), dtypes.cast(a, dtypes.FLOAT64)
    if n == 1 and x.size > 256 and (x > 0).all():
        return dtypes.cast(np.asarray(_trigamma_loop(x)), a.dtype)
    return np.asarray((-1) ** (n + 1) * _of_scipy("gamma")(n + 1.0) * zeta(n + 1, x), a.dtype)


real_valued(
    "lgamma",
    approximated("lgamma", _log_gamma),
    lambda xp, g, a: g * xp.digamma(a),
    "The logarithm of the gamma function's size.",
)
real_valued("digamma", from_scipy("digamma"), lambda xp, g, a: g * xp.polygamma(a, 1), "The derivative of `lgamma`.")
_polygamma, _polygamma_ = forms(Pointwise(
    "polygamma", _polygamma_values, a=lambda xp, g, a, n: g * xp.polygamma(a, n + 1),
    options=["n"], floating=True, refuses="c",
))  # fmt: skip


def _order(n: int) -> int:
    if operator.index(n) < 0:
        raise RuntimeError("polygamma(n, x) does not support negative n.")
    return operator.index(n)


@function(out=True)
def polygamma(n: int, input: Tensor) -> Tensor:
    """The `n`th derivative of `digamma`."""
    check_tensor(input, "polygamma")
    return _polygamma(input, _order(n))


def _polygamma_method(input: Tensor, n: int) -> Tensor:
    """The `n`th derivative of `digamma`."""
    return polygamma(n, input)


attach("polygamma", _polygamma_method)


@method()
def polygamma_(input: Tensor, n: int) -> Tensor:
    """`polygamma`, in place."""
    return _polygamma_(input, _order(n))


def _multivariate_log_gamma(a: Array, p: int) -> Array:
    if operator.index(p) < 1:
        raise RuntimeError("p has to be greater than or equal to 1")
    return sum(_log_gamma(a - i / 2) for i in range(p)) + p * (p - 1) * math.log(math.pi) / 4


_mvlgamma, _mvlgamma_ = forms(Pointwise(
    "mvlgamma", _multivariate_log_gamma, a=lambda xp, g, a, p: g * sum(xp.digamma(a - i / 2) for i in range(p)),
    options=["p"], floating=True, refuses="bc",
))  # fmt: skip


@function_and_method(out=True)
def mvlgamma(input: Tensor, p: int) -> Tensor:
    """The logarithm of the multivariate gamma function of dimension `p`."""
    return _mvlgamma(input, p)


@method()
def mvlgamma_(input: Tensor, p: int) -> Tensor:
    """`mvlgamma`, in place."""
    return _mvlgamma_(input, p)


def _gamma_density(xp: Namespace, a: Value, b: Value) -> Value:
    return xp.exp((a - 1) * xp.log(b) - b - xp.lgamma(a))


binary(
    "igamma", from_scipy("gammainc"), "The regularised lower incomplete gamma function.", refuses="biuc", tensors=BOTH,
    a=no_derivative("igamma: input"), b=lambda xp, g, a, b: g * _gamma_density(xp, a, b),
)  # fmt: skip
binary(
    "igammac", from_scipy("gammaincc"), "`1 - igamma(input, other)`.", refuses="biuc", tensors=BOTH,
    a=no_derivative("igammac: input"), b=lambda xp, g, a, b: -g * _gamma_density(xp, a, b),
)  # fmt: skip


def _log_odds(a: Array) -> Array:
    return np.log(a / (1 - a))


def _logit_within(xp: Namespace, g: Value, a: Value, low: float, outside: float) -> Value:
    return xp.where((a < low) | (a > 1 - low), outside, g / (a * (1 - a)))


_logits = partial(Pointwise, floating=True, refuses="c", node="LogitBackward0")
_LOGIT = forms(_logits("logit", _log_odds, a=lambda xp, g, a: _logit_within(xp, g, a, 0, math.nan)))
_CLAMPED_LOGIT = forms(_logits(
    "logit_eps", lambda a, eps: _log_odds(np.where(a < eps, eps, np.minimum(a, 1 - eps))),
    a=lambda xp, g, a, eps: _logit_within(xp, g, a, eps, 0), options=["eps"],
))  # fmt: skip


@function_and_method(out=True)
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    """`log(x / (1 - x))`, the inverse of `sigmoid`. With `eps`, `x` is first kept that far from 0 and 1."""
    return _LOGIT.call(input) if eps is None or eps < 0 else _CLAMPED_LOGIT.call(input, eps)


@function_and_method()
def logit_(input: Tensor, eps: float | None = None) -> Tensor:
    """`logit`, in place."""
    return _LOGIT.write(input) if eps is None or eps < 0 else _CLAMPED_LOGIT.write(input, eps)


def times_unless_zero(a: Array, logarithm: Array, b: Array) -> Array:
    """`a * logarithm`, but 0 where `a` is, unless `b`, whose logarithm it is, is NaN."""
    return np.where((a == 0) & (b == b), 0, a * logarithm)


binary(
    "xlogy", lambda a, b: times_unless_zero(a, np.log(b), b), "`input * log(other)`, and 0 where `input` is 0.",
    a=lambda xp, g, a, b: xp.where((a == 0) & (b <= 0), 0, xp.xlogy(g, b)), b=lambda xp, g, a, b: g * a / b,
    floating=True, refuses="c",
)  # fmt: skip


def first_order_rule(xp: Namespace, g: Value, a: Value, zeroth: Value, first: Value) -> Value:
    """For a Bessel function of order 1. At 0 the quotient has a limit, which division would not find."""
    return g * xp.where(a == 0, 0.5, zeroth - first / xp.where(a == 0, 1, a))


real_valued(
    "i0", natively("i0"), lambda xp, g, a: g * xp.i1(a), "The modified Bessel function of the first kind, of order 0."
)
i1 = Pointwise(
    "i1", natively("i1"), a=lambda xp, g, a, out: first_order_rule(xp, g, a, xp.i0(a), out),
    floating=True, refuses="c", node="SpecialI1Backward0",
)  # fmt: skip
