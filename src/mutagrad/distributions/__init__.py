"""Probability distributions, with PyTorch's interface."""

import sys as _sys

from . import constraints, kl, transforms, utils
from .categorical import Categorical, Multinomial, OneHotCategorical, OneHotCategoricalStraightThrough
from .compound import Independent, MixtureSameFamily
from .constraint_registry import biject_to, transform_to
from .counts import Bernoulli, Binomial, Geometric, NegativeBinomial, Poisson
from .distribution import Distribution
from .gamma import Beta, Chi2, Dirichlet, Exponential, Gamma
from .kl import kl_divergence, register_kl
from .location_scale import Cauchy, Gumbel, Laplace, Normal, StudentT, Uniform
from .multivariate_normal import LowRankMultivariateNormal, MultivariateNormal
from .relaxed import RelaxedBernoulli, RelaxedOneHotCategorical
from .transformed_distribution import HalfCauchy, HalfNormal, LogNormal, Pareto, TransformedDistribution, Weibull
from .transforms import (
    AbsTransform,
    AffineTransform,
    CatTransform,
    ComposeTransform,
    CumulativeDistributionTransform,
    ExpTransform,
    IndependentTransform,
    LowerCholeskyTransform,
    PositiveDefiniteTransform,
    PowerTransform,
    ReshapeTransform,
    SigmoidTransform,
    SoftmaxTransform,
    SoftplusTransform,
    StackTransform,
    StickBreakingTransform,
    TanhTransform,
    Transform,
    identity_transform,
)

# PyTorch has a module for each distribution. Here each of those is another name for the module of its family.
_ALIASES = {
    "categorical": "multinomial one_hot_categorical",
    "compound": "independent mixture_same_family",
    "counts": "bernoulli binomial geometric negative_binomial poisson",
    "gamma": "beta chi2 dirichlet exponential",
    "location_scale": "cauchy gumbel laplace normal studentT uniform",
    "multivariate_normal": "lowrank_multivariate_normal",
    "relaxed": "relaxed_bernoulli relaxed_categorical",
    "transformed_distribution": "half_cauchy half_normal log_normal pareto weibull",
}
for _family, _names in _ALIASES.items():
    for _name in _names.split():
        globals()[_name] = _sys.modules[f"{__name__}.{_name}"] = globals()[_family]

__all__ = [name for name in dir() if name[0].isupper()]
__all__ += ["biject_to", "identity_transform", "kl_divergence", "register_kl", "transform_to"]
