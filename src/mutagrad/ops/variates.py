"""Draws by rejection. NumPy makes them from the generator's stream: seeded, but not PyTorch's own numbers."""

from __future__ import annotations

from functools import cache, reduce
from typing import Any

import numpy as np

from ..backends.fusion import SMALL, fused
from ..backends.lock import LOCK
from ..backends.portable.twister import borrowed
from ..core import dtypes, shapes
from ..core.dtypes import FLOAT64, Array
from ..core.op import Op
from ..core.registry import function
from ..core.tensor import Tensor
from ..core.xp import Namespace, Value
from .declare import zero
from .generator import Generator, resolve
from .samplers import check_dtype
from .statistical import from_scipy

_HUGE_RATE = 1e18  # NumPy counts in 64 bits, and from here on the spread is a billionth of the rate


def _draw_poisson(rate: Array, generator: Generator | None) -> Array:
    check_dtype(rate.dtype, "f", "poisson_cpu")
    if not (rate >= 0).all():
        raise RuntimeError("invalid Poisson rate, expected rate to be non-negative")
    wide = rate.astype(FLOAT64)
    with LOCK, borrowed(resolve(generator)._state) as source:
        counts = source.poisson(np.minimum(wide, _HUGE_RATE))
    return np.where(wide < _HUGE_RATE, counts, wide).astype(rate.dtype)


def _draw_binomial(count: Array, prob: Array, generator: Generator | None) -> Array:
    for name, array in ("count", count), ("prob", prob):
        if dtypes.kind_of(array.dtype) != "f":
            raise ValueError(
                f"binomial only supports floating-point dtypes for {name}, got: {dtypes.title(array.dtype)}"
            )
    if count.dtype != prob.dtype:
        raise RuntimeError(f"Found dtype {dtypes.title(prob.dtype)} but expected {dtypes.title(count.dtype)}")
    shapes.broadcast(count.shape, prob.shape)
    known = np.isfinite(count) & ~np.isnan(prob)
    trials, chance = np.where(known, count.clip(0), 0), np.where(known, prob.clip(0, 1), 0)
    with LOCK, borrowed(resolve(generator)._state) as source:
        successes = source.binomial(trials.astype(np.int64), chance)
    return np.where(known, np.where(chance == 1, trials, successes), np.nan).astype(count.dtype)


_poisson = Op("poisson", _draw_poisson, a=zero, options=["generator"])
_binomial = Op("binomial", _draw_binomial, count=None, prob=None, options=["generator"])


@function()
def poisson(input: Tensor, generator: Generator | None = None) -> Tensor:
    """A count from the Poisson distribution for each rate in `input`."""
    return _poisson(input, generator)


@function()
def binomial(count: Tensor, prob: Tensor, generator: Generator | None = None) -> Tensor:
    """The number of successes in `count` trials, each of probability `prob`."""
    return _binomial(count, prob, generator)


def _draw_log_gamma(alpha: Array) -> Array:
    # Gamma(a) is Gamma(a + 1) times U^(1/a), whose logarithm does not underflow however small `a` is.
    alpha = np.maximum(alpha, 0)
    with LOCK, borrowed(resolve(None)._state) as source:
        return np.log(source.standard_gamma(alpha + 1)) - source.standard_exponential(alpha.shape) / alpha


_cdf, _digamma, _gammaln = map(from_scipy, ("gammainc", "digamma", "gammaln"))


def _slope_by_differences(alpha: Array, log_x: Array) -> Array:
    x, step = np.exp(log_x), 1e-5 * np.minimum(alpha, np.sqrt(alpha))
    slope = (_cdf(alpha - step, x) - _cdf(alpha + step, x)) / (2 * step) / np.exp(alpha * log_x - x - _gammaln(alpha))
    # Near zero the CDF is x^alpha / Gamma(alpha + 1).
    return np.where(x < 1e-12, (_digamma(alpha + 1) - log_x) / alpha, slope)


def _series(xp: Any, alpha: Array, x: Array, factor: Array) -> Array:
    """The CDF's power series, differentiated term by term. NaN where these terms are too few."""
    total, term = factor, 1
    for k in range(1, 49):
        inverse = 1 / (alpha + k)
        term, factor = term * (x * inverse), factor + inverse
        total = total + term * factor
    return np.where(term < 1e-11 * total, total / alpha, np.nan)


@cache
def _orders() -> list[list[float]]:
    """`alpha * slope` as a series in `1 / alpha`, whose coefficients are power series in `u = log(x / alpha)`.

    They follow one from another, since `alpha * slope * expm1(u) = u + log(alpha) - digamma(alpha) + dslope/du`.
    """
    from scipy.special import bernoulli

    orders = [first := bernoulli(28) / np.cumprod([1.0, *range(1, 29)])]  # u / expm1(u)
    for _ in range(5):
        derivative = orders[-1][1:] * np.arange(1, len(orders[-1]))
        orders.append(np.convolve(derivative[1:], first)[: len(derivative) - 1])
    return [order[: 17 - 3 * power].tolist() for power, order in enumerate(orders)]


def _expansion(xp: Any, alpha: Array, u: Array) -> Array:
    """NaN unless `alpha` is large and the draw is near it."""
    total: Any = 0
    for order in reversed(_orders()):
        total = (total + reduce(lambda value, coefficient: value * u + coefficient, reversed(order))) / alpha
    return np.where((alpha > 15) & (abs(u) < 1.2), total, np.nan)


_slope_by_series, _slope_by_expansion = fused(_series, np), fused(_expansion, np)


def _log_gamma_slope(alpha: Array, log_x: Array) -> Array:
    """How the logarithm of a draw moves with `alpha` while its quantile stays: -(dCDF/dalpha) / density."""
    if alpha.size < SMALL:
        return _slope_by_differences(alpha, log_x)
    slope = _slope_by_series(alpha, np.exp(log_x), _digamma(alpha + 1) - log_x)
    slope = np.where(slope == slope, slope, _slope_by_expansion(alpha, log_x - np.log(alpha)))
    left = np.isnan(slope)
    slope[left] = _slope_by_differences(alpha[left], log_x[left])
    return slope


def _only_once(xp: Namespace, g: Value) -> Value:
    raise NotImplementedError("the derivative for '_standard_gamma_grad' is not implemented")


Op("log_gamma_slope", _log_gamma_slope, a=_only_once, log_x=_only_once)
_log_gamma = Op("log_gamma_draw", _draw_log_gamma, a=lambda xp, g, a, out: g * xp.log_gamma_slope(a, out))


def log_standard_gamma(concentration: Tensor) -> Tensor:
    """The logarithms of draws from Gamma(concentration, 1), in float64, with implicit reparameterisation gradients."""
    return _log_gamma(concentration.double())
