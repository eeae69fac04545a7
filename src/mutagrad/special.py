"""Special functions, as in `torch.special`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import ops
from .core.dtypes import Array
from .core.pointwise import Pointwise
from .core.registry import named
from .core.tensor import Tensor, check_tensor
from .core.xp import Namespace, Value
from .ops import (
    digamma,
    erf,
    erfc,
    erfinv,
    exp2,
    expm1,
    i0,
    log1p,
    log_softmax,
    logit,
    logsumexp,
    polygamma,
    round,
    sinc,
    softmax,
    xlogy,
)  # fmt: skip
from .ops.declare import Operand, Rule
from .ops.statistical import ROOT_PI, first_order_rule, from_scipy, natively, no_derivative, times_unless_zero
from .ops.statistical import i1 as _i1

__all__ = [
    "airy_ai", "bessel_j0", "bessel_j1", "bessel_y0", "bessel_y1", "chebyshev_polynomial_t", "chebyshev_polynomial_u",
    "chebyshev_polynomial_v", "chebyshev_polynomial_w", "digamma", "entr", "erf", "erfc", "erfcx", "erfinv", "exp2",
    "expit", "expm1", "gammainc", "gammaincc", "gammaln", "hermite_polynomial_h", "hermite_polynomial_he", "i0", "i0e",
    "i1", "i1e", "laguerre_polynomial_l", "legendre_polynomial_p", "log1p", "log_ndtr", "log_softmax", "logit",
    "logsumexp", "modified_bessel_i0", "modified_bessel_i1", "modified_bessel_k0", "modified_bessel_k1", "multigammaln",
    "ndtr", "ndtri", "polygamma", "psi", "round", "scaled_modified_bessel_k0", "scaled_modified_bessel_k1",
    "shifted_chebyshev_polynomial_t", "shifted_chebyshev_polynomial_u", "shifted_chebyshev_polynomial_v",
    "shifted_chebyshev_polynomial_w", "sinc", "softmax", "spherical_bessel_j0", "xlog1py", "xlogy", "zeta",
]  # fmt: skip

expit, gammaln, multigammaln, psi = ops.sigmoid, ops.lgamma, ops.mvlgamma, digamma
gammainc, gammaincc = ops.igamma, ops.igammac
ROOT_2PI = math.sqrt(2 * math.pi)


def _declare(name: str, forward: Callable[..., Array], **declaration: Any) -> Pointwise:
    node = f"Special{name.title().replace('_', '')}Backward0"
    return Pointwise(name, forward, node=node, floating=True, refuses="c", **declaration)


def _result(op: Pointwise, out: Tensor | None, *operands: Operand) -> Tensor:
    if not any(isinstance(operand, Tensor) for operand in operands):
        check_tensor(operands[0], op.name)
    result = op.call(*operands)
    return result if out is None else Tensor._store_result(out, result, op.name)


def _published(op: Pointwise, doc: str) -> Callable[..., Tensor]:
    def function(input: Tensor, *, out: Tensor | None = None) -> Tensor:
        return _result(op, out, input)

    return named(function, op.name, doc)


def _unary(name: str, forward: Callable[..., Array], rule: Rule | None, doc: str, **more: Any) -> Callable[..., Tensor]:
    return _published(_declare(name, forward, a=rule, **more), doc)


def _i1e_rule(xp: Namespace, g: Value, a: Value, out: Value) -> Value:
    return first_order_rule(xp, g, a, xp.i0e(a) - xp.sgn(a) * out, out)


def _entropy(a: Array) -> Array:
    return np.where(a < 0, -math.inf, np.where(a == 0, 0, -a * np.log(a)))


entr = _unary("entr", _entropy, lambda xp, g, a: -g * (1 + xp.log(a)), "`-x * log(x)`, and 0 at 0.")
erfcx = _unary(
    "erfcx", natively("erfcx"), lambda xp, g, a, out: g * (2 * a * out - 2 / ROOT_PI), "`exp(x**2) * erfc(x)`."
)
ndtr = _unary(
    "ndtr", natively("ndtr"), lambda xp, g, a: g * xp.exp(-(a * a) / 2) / ROOT_2PI,
    "The standard normal distribution function.",
)  # fmt: skip
ndtri = _unary(
    "ndtri", from_scipy("ndtri"), lambda xp, g, out: g * xp.exp(out * out / 2) * ROOT_2PI, "The inverse of `ndtr`."
)
# The density over `ndtr`, in a form where neither underflows.
log_ndtr = _unary(
    "log_ndtr", from_scipy("log_ndtr"), lambda xp, g, a: g * (2 / ROOT_2PI) / xp.erfcx(-a / math.sqrt(2)),
    "`log(ndtr(x))`, accurate in both tails.", checks=["out"],
)  # fmt: skip
i0e = _unary("i0e", natively("i0e"), lambda xp, g, a, out: g * (xp.i1e(a) - xp.sgn(a) * out), "`exp(-abs(x)) * i0(x)`.")
i1 = _published(_i1, "The modified Bessel function of the first kind, of order 1.")
i1e = _unary("i1e", natively("i1e"), _i1e_rule, "`exp(-abs(x)) * i1(x)`.")

_xlog1py = _declare(
    "xlog1py", lambda a, b: times_unless_zero(a, np.log1p(b), b),
    a=lambda xp, g, a, b: xp.where((a == 0) & (b <= -1), 0, xp.xlog1py(g, b)), b=lambda xp, g, a, b: g * a / (b + 1),
)  # fmt: skip
_zeta = _declare("zeta", from_scipy("zeta"), a=no_derivative("zeta"), b=lambda xp, g, a, b: -g * a * xp.zeta(a + 1, b))


def xlog1py(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """`input * log1p(other)`, and 0 where `input` is 0."""
    return _result(_xlog1py, out, input, other)


def zeta(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
    """The Hurwitz zeta function: the sum over all k >= 0 of `(k + other)**-input`."""
    return _result(_zeta, out, input, other)


# As in PyTorch, the rest have no gradient.


def _tabulated(name: str, in_scipy: str, doc: str) -> Callable[..., Tensor]:
    return _unary(name, from_scipy(in_scipy), None, doc)


bessel_j0 = _tabulated("bessel_j0", "j0", "The Bessel function of the first kind, of order 0.")
bessel_j1 = _tabulated("bessel_j1", "j1", "The Bessel function of the first kind, of order 1.")
bessel_y0 = _tabulated("bessel_y0", "y0", "The Bessel function of the second kind, of order 0.")
bessel_y1 = _tabulated("bessel_y1", "y1", "The Bessel function of the second kind, of order 1.")
modified_bessel_i0 = _unary("modified_bessel_i0", lambda xp, a: xp.i0(a), None, "`i0`, with no gradient.")
modified_bessel_i1 = _unary("modified_bessel_i1", lambda xp, a: xp.i1(a), None, "`i1`, with no gradient.")
modified_bessel_k0 = _tabulated("modified_bessel_k0", "k0", "The modified Bessel function of the second kind, order 0.")
modified_bessel_k1 = _tabulated("modified_bessel_k1", "k1", "The modified Bessel function of the second kind, order 1.")
scaled_modified_bessel_k0 = _tabulated("scaled_modified_bessel_k0", "k0e", "`exp(x) * modified_bessel_k0(x)`.")
scaled_modified_bessel_k1 = _tabulated("scaled_modified_bessel_k1", "k1e", "`exp(x) * modified_bessel_k1(x)`.")
airy_ai = _unary("airy_ai", lambda a: np.array(from_scipy("airy")(a)[0]), None, "The Airy function Ai.")
spherical_bessel_j0 = _unary(
    "spherical_bessel_j0", lambda a: np.where(np.isinf(a), 0, np.where(a == 0, 1, np.sin(a) / a)), None, "`sin(x) / x`."
)


def _polynomial(name: str, values: Callable[[Array, Array], Array], doc: str) -> Callable[..., Tensor]:
    def forward(x: Array, n: Array) -> Array:
        degree = n.astype(np.int64)
        return np.where(degree < 0, 0, values(np.maximum(degree, 0), x.astype(np.float64))).astype(x.dtype)

    op = _declare(name, forward, x=None, n=None)

    def function(x: Operand, n: Operand, *, out: Tensor | None = None) -> Tensor:
        return _result(op, out, x, n)

    return named(function, name, f"{doc}, of degree `n`, at `x`.")


def _chebyshev(letter: str, kind: str, values: Callable[[Array, Array], Array]) -> tuple[Callable[..., Tensor], ...]:
    name, doc = f"chebyshev_polynomial_{letter}", f"Chebyshev polynomial of the {kind} kind"
    shifted = _polynomial(f"shifted_{name}", lambda n, x: values(n, 2 * x - 1), f"The shifted {doc}")
    return _polynomial(name, values, f"The {doc}"), shifted


_t, _u = from_scipy("eval_chebyt"), from_scipy("eval_chebyu")
chebyshev_polynomial_t, shifted_chebyshev_polynomial_t = _chebyshev("t", "first", _t)
chebyshev_polynomial_u, shifted_chebyshev_polynomial_u = _chebyshev("u", "second", _u)
chebyshev_polynomial_v, shifted_chebyshev_polynomial_v = _chebyshev("v", "third", lambda n, x: _u(n, x) - _u(n - 1, x))
chebyshev_polynomial_w, shifted_chebyshev_polynomial_w = _chebyshev("w", "fourth", lambda n, x: _u(n, x) + _u(n - 1, x))
hermite_polynomial_h = _polynomial("hermite_polynomial_h", from_scipy("eval_hermite"), "Physicists' Hermite polynomial")
hermite_polynomial_he = _polynomial(
    "hermite_polynomial_he", from_scipy("eval_hermitenorm"), "Probabilists' Hermite polynomial"
)
laguerre_polynomial_l = _polynomial("laguerre_polynomial_l", from_scipy("eval_laguerre"), "The Laguerre polynomial")
legendre_polynomial_p = _polynomial("legendre_polynomial_p", from_scipy("eval_legendre"), "The Legendre polynomial")
