"""Kullback-Leibler divergences in closed form."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, TypeVar

from .. import ops
from ..core import shapes
from ..core.lines import warn
from ..core.tensor import Tensor
from ..nn.functional import logsigmoid
from .categorical import Categorical, OneHotCategorical
from .compound import Independent
from .counts import Bernoulli, Binomial, Geometric, Poisson
from .distribution import Distribution
from .gamma import Beta, Dirichlet, Exponential, Gamma, log_beta
from .location_scale import Cauchy, Gumbel, Laplace, Normal, Uniform
from .multivariate_normal import Gaussian
from .transformed_distribution import HalfNormal, Pareto, TransformedDistribution
from .utils import _sum_rightmost, euler_constant

Formula = TypeVar("Formula", bound=Callable[[Any, Any], Tensor])
_KL_REGISTRY: dict[tuple[type, type], Callable[[Any, Any], Tensor]] = {}


def register_kl(type_p: type, type_q: type) -> Callable[[Formula], Formula]:
    """A decorator that gives `kl_divergence` its formula for two classes and their subclasses."""
    for name, cls in ("type_p", type_p), ("type_q", type_q):
        if not (isinstance(cls, type) and issubclass(cls, Distribution)):
            raise TypeError(f"Expected {name} to be a Distribution subclass but got {cls}")

    def register(formula: Formula) -> Formula:
        _KL_REGISTRY[type_p, type_q] = formula
        _formula.cache_clear()
        return formula

    return register


@functools.cache
def _formula(p: type, q: type) -> Callable[[Any, Any], Tensor]:
    """The most specific one. It should not matter which side decides first."""
    pairs = [(a, b) for a in p.__mro__ for b in q.__mro__ if (a, b) in _KL_REGISTRY]
    if not pairs:
        raise NotImplementedError(f"No KL(p || q) is implemented for p type {p.__name__} and q type {q.__name__}")
    by_p, by_q = pairs[0], min(pairs, key=lambda pair: q.__mro__.index(pair[1]))
    if _KL_REGISTRY[by_p] is not _KL_REGISTRY[by_q]:
        wanted = f"{by_p[0].__name__}, {by_q[1].__name__}"
        warn(f"Ambiguous kl_divergence({p.__name__}, {q.__name__}). Please register_kl({wanted})", RuntimeWarning)
    return _KL_REGISTRY[by_p]


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """`KL(p || q)`, for each distribution of the batch."""
    return _formula(type(p), type(q))(p, q)  # type: ignore[arg-type]


def _pairs(ps: list[type], qs: list[type]) -> Callable[[Formula], Formula]:
    def register(formula: Formula) -> Formula:
        _KL_REGISTRY.update({(p, q): formula for p in ps for q in qs})
        return formula

    return register


def _weighted(p_probs: Tensor, q_probs: Tensor, log_ratio: Tensor) -> Tensor:
    """One outcome's term. It is 0 if `p` rules the outcome out, and infinite if only `q` does."""
    return (p_probs * log_ratio).where(q_probs != 0, math.inf).where(p_probs != 0, 0)


@register_kl(Normal, Normal)
def _normal(p: Normal, q: Normal) -> Tensor:
    ratio = (p.scale / q.scale).square()
    return 0.5 * (ratio + ((p.loc - q.loc) / q.scale).square() - 1 - ratio.log())


@register_kl(Gaussian, Gaussian)
def _gaussian(p: Gaussian, q: Gaussian) -> Tensor:
    if p.event_shape != q.event_shape:
        raise ValueError("KL-divergence between Multivariate Normals with different event shapes cannot be computed")
    batch_shape = shapes.broadcast(p.batch_shape, q.batch_shape)
    columns = p._unbroadcasted_scale_tril.expand(*batch_shape, -1, -1).movedim(-1, 0)
    spread = q._mahalanobis(columns).sum(0) + q._mahalanobis(p.loc - q.loc)
    return q._half_log_det() - p._half_log_det() + 0.5 * (spread - p.event_shape[0])


@register_kl(Categorical, Categorical)
@register_kl(OneHotCategorical, OneHotCategorical)
def _categorical(p: Categorical, q: Categorical) -> Tensor:
    log_ratio = (p.logits - q.logits).where((p.probs != 0) & (q.probs != 0), 0)  # masks must not give NaN gradients
    return _weighted(p.probs, q.probs, log_ratio).sum(-1)


@register_kl(Bernoulli, Bernoulli)
def _bernoulli(p: Bernoulli | Binomial, q: Bernoulli | Binomial) -> Tensor:
    success = _weighted(p.probs, q.probs, logsigmoid(p.logits) - logsigmoid(q.logits))
    return success + _weighted(1 - p.probs, 1 - q.probs, logsigmoid(-p.logits) - logsigmoid(-q.logits))


@register_kl(Binomial, Binomial)
def _binomial(p: Binomial, q: Binomial) -> Tensor:
    if (p.total_count < q.total_count).any():
        raise NotImplementedError("KL between Binomials where q.total_count > p.total_count is not implemented")
    each = p.probs * (p.logits - q.logits) + logsigmoid(-p.logits) - logsigmoid(-q.logits)
    return (p.total_count * each).where(p.total_count == q.total_count, math.inf)


@register_kl(Geometric, Geometric)
def _geometric(p: Geometric, q: Geometric) -> Tensor:
    return -p.entropy() - (-q.probs).log1p() / p.probs - q.logits


@register_kl(Poisson, Poisson)
def _poisson(p: Poisson, q: Poisson) -> Tensor:
    return p.rate * (p.rate.log() - q.rate.log()) - (p.rate - q.rate)


@register_kl(Bernoulli, Poisson)
def _bernoulli_poisson(p: Bernoulli, q: Poisson) -> Tensor:
    return -p.entropy() - p.probs * q.rate.log() + q.rate


@register_kl(Dirichlet, Dirichlet)
def _dirichlet(p: Dirichlet, q: Dirichlet) -> Tensor:
    gap = ((p.concentration - q.concentration) * p._mean_log()).sum(-1)
    return log_beta(q.concentration) - log_beta(p.concentration) + gap


@register_kl(Beta, Beta)
def _beta(p: Beta, q: Beta) -> Tensor:
    return _dirichlet(p._dirichlet, q._dirichlet)


@register_kl(Gamma, Gamma)
def _gamma(p: Gamma, q: Gamma) -> Tensor:
    a, b = p.concentration, q.concentration
    return b * (p.rate / q.rate).log() + b.lgamma() - a.lgamma() + (a - b) * a.digamma() + (q.rate - p.rate) * p.mean


@register_kl(Exponential, Gamma)
def _exponential_gamma(p: Exponential, q: Gamma) -> Tensor:
    return _gamma(Gamma(1, p.rate, validate_args=False), q)


@register_kl(Laplace, Laplace)
def _laplace(p: Laplace, q: Laplace) -> Tensor:
    ratio, gap = p.scale / q.scale, (p.loc - q.loc).abs()
    return gap / q.scale + ratio * (-gap / p.scale).exp() - ratio.log() - 1


@register_kl(Normal, Laplace)
def _normal_laplace(p: Normal, q: Laplace) -> Tensor:
    z = (p.loc - q.loc) / (math.sqrt(2) * p.scale)
    mean_distance = math.sqrt(2) * p.scale * ((-z.square()).exp() / math.sqrt(math.pi) + z * z.erf())
    return mean_distance / q.scale + (2 * q.scale).log() - p.entropy()


@register_kl(Cauchy, Cauchy)
def _cauchy(p: Cauchy, q: Cauchy) -> Tensor:
    return ((p.scale + q.scale).square() + (p.loc - q.loc).square()).log() - (4 * p.scale * q.scale).log()


@register_kl(Gumbel, Gumbel)
def _gumbel(p: Gumbel, q: Gumbel) -> Tensor:
    ratio, gap = p.scale / q.scale, (p.loc - q.loc) / q.scale
    return gap - ratio.log() + euler_constant * (ratio - 1) + ((1 + ratio).lgamma() - gap).exp() - 1


@register_kl(Pareto, Pareto)
def _pareto(p: Pareto, q: Pareto) -> Tensor:
    ratio = q.alpha / p.alpha
    return (q.alpha * (p.scale / q.scale).log() - ratio.log() + ratio - 1).where(p.scale >= q.scale, math.inf)


@register_kl(HalfNormal, HalfNormal)
def _half_normal(p: HalfNormal, q: HalfNormal) -> Tensor:
    return kl_divergence(p.base_dist, q.base_dist)


@register_kl(Independent, Independent)
def _independent(p: Independent, q: Independent) -> Tensor:
    if p.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
        raise NotImplementedError("KL between Independent distributions needs the same reinterpreted_batch_ndims")
    return _sum_rightmost(kl_divergence(p.base_dist, q.base_dist), p.reinterpreted_batch_ndims)


@register_kl(TransformedDistribution, TransformedDistribution)
def _transformed(p: TransformedDistribution, q: TransformedDistribution) -> Tensor:
    if p.transforms != q.transforms or p.event_shape != q.event_shape:
        raise NotImplementedError("KL between transformed distributions needs the same transforms and event shape")
    return kl_divergence(p.base_dist, q.base_dist)


# Against the next three, the cross entropy depends only on the moments and the support of `p`.


@_pairs([Beta, Exponential, Gamma, Gumbel, Laplace, Pareto, Uniform], [Normal])
def _to_normal(p: Distribution, q: Normal) -> Tensor:
    return (p.variance + (p.mean - q.loc).square()) / (2 * q.variance) + q.entropy() - 0.5 - p.entropy()


@_pairs([Beta, Exponential, Gamma, Pareto, Uniform], [Exponential])
def _to_exponential(p: Distribution, q: Exponential) -> Tensor:
    finite = q.rate * p.mean - q.rate.log() - p.entropy()
    return finite.where(ops.as_tensor(p.support.lower_bound >= 0), math.inf)


@_pairs([Beta, Uniform], [Uniform])
def _to_uniform(p: Distribution, q: Uniform) -> Tensor:
    inside = (q.low <= p.support.lower_bound) & (q.high >= p.support.upper_bound)
    return (q.entropy() - p.entropy()).where(inside, math.inf)


@_pairs([Gumbel, Laplace, Normal], [Beta, Exponential, Gamma, Pareto, Uniform])
@_pairs([Exponential, Gamma], [Beta, Pareto, Uniform])
@_pairs([Pareto], [Beta, Uniform])
@_pairs([Beta], [Pareto])
@_pairs([Poisson], [Bernoulli, Binomial])
def _infinite(p: Distribution, q: Distribution) -> Tensor:
    """`p` has mass where `q` has none."""
    return ops.full(shapes.broadcast(p.batch_shape, q.batch_shape), math.inf, dtype=p.mean.dtype)
