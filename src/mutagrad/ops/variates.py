"""Draws by rejection. NumPy makes them from the generator's stream: seeded, but not PyTorch's own numbers."""

from __future__ import annotations

import numpy as np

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
    alpha = alpha.clip(0)
    with LOCK, borrowed(resolve(None)._state) as source:
        return np.log(source.standard_gamma(alpha + 1)) - source.standard_exponential(alpha.shape) / alpha


def _log_gamma_slope(alpha: Array, log_x: Array) -> Array:
    """How the logarithm of a draw moves with `alpha` while its quantile stays: -(dCDF/dalpha) / density."""
    from scipy import special

    x, step = np.exp(log_x), 1e-5 * np.minimum(alpha, np.sqrt(alpha))
    rise = special.gammainc(alpha + step, x) - special.gammainc(alpha - step, x)
    slope = -rise / (2 * step) / np.exp(alpha * log_x - x - special.gammaln(alpha))
    # Near zero the CDF is x^alpha / Gamma(alpha + 1).
    return np.where(x < 1e-12, (special.digamma(alpha + 1) - log_x) / alpha, slope)


def _only_once(xp: Namespace, g: Value) -> Value:
    raise NotImplementedError("the derivative for '_standard_gamma_grad' is not implemented")


Op("log_gamma_slope", _log_gamma_slope, a=_only_once, log_x=_only_once)
_log_gamma = Op("log_gamma_draw", _draw_log_gamma, a=lambda xp, g, a, out: g * xp.log_gamma_slope(a, out))


def log_standard_gamma(concentration: Tensor) -> Tensor:
    """The logarithms of draws from Gamma(concentration, 1), in float64, with implicit reparameterisation gradients."""
    return _log_gamma(concentration.double())
