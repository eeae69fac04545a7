"""Distributions that shift and stretch one standard form."""

from __future__ import annotations

import math
from typing import Any

from .. import ops
from ..core.dtypes import finfo
from ..core.shapes import Size
from ..core.tensor import Tensor
from . import constraints
from .distribution import Distribution, Sizes, forwarded
from .gamma import standard_gamma
from .utils import Parameter, euler_constant

LOG_ROOT_TAU = 0.5 * math.log(math.tau)


class LocationScale(Distribution):
    """The distribution of `loc + scale * z`. A subclass describes `z`."""

    arg_constraints = {"loc": constraints.real, "scale": constraints.positive}
    support = constraints.real
    has_rsample = True
    mean = mode = forwarded("loc")
    loc: Tensor
    scale: Tensor
    _standard_variance: Any
    _standard_entropy: Any

    def __init__(self, loc: Parameter, scale: Parameter, validate_args: bool | None = None) -> None:
        self._init_parameters(validate_args, loc=loc, scale=scale)

    def _standard_sample(self, shape: Size) -> Tensor:
        raise NotImplementedError

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        raise NotImplementedError

    def _standard_cdf(self, z: Tensor) -> Tensor:
        raise NotImplementedError

    def _standard_icdf(self, p: Tensor) -> Tensor:
        raise NotImplementedError

    @property
    def variance(self) -> Tensor:
        return self._standard_variance * self.scale.square()

    def rsample(self, sample_shape: Sizes = ()) -> Tensor:
        return self.loc + self._standard_sample(self._extended_shape(sample_shape)) * self.scale

    def log_prob(self, value: Tensor) -> Tensor:
        return self._standard_log_prob((self._checked(value) - self.loc) / self.scale) - self.scale.log()

    def cdf(self, value: Tensor) -> Tensor:
        return self._standard_cdf((self._checked(value) - self.loc) / self.scale)

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc + self.scale * self._standard_icdf(value)

    def entropy(self) -> Tensor:
        return self._standard_entropy + self.scale.log()


class Normal(LocationScale):
    """The normal distribution with mean `loc` and standard deviation `scale`."""

    _standard_variance, _standard_entropy = 1, 0.5 + LOG_ROOT_TAU
    stddev = forwarded("scale")

    def sample(self, sample_shape: Sizes = ()) -> Tensor:
        loc = self.loc.detach()
        return ops.normal(loc.expand(self._extended_shape(sample_shape)) if sample_shape else loc, self.scale.detach())

    def _standard_sample(self, shape: Size) -> Tensor:
        return ops.randn(shape, dtype=self.loc.dtype)

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        return z * z * -0.5 - LOG_ROOT_TAU

    def _standard_cdf(self, z: Tensor) -> Tensor:
        return 0.5 * (z * -math.sqrt(0.5)).erfc()

    def _standard_icdf(self, p: Tensor) -> Tensor:
        return math.sqrt(2) * (2 * p - 1).erfinv()


class Laplace(LocationScale):
    """The double exponential distribution."""

    _standard_variance, _standard_entropy = 2, 1 + math.log(2)

    def _standard_sample(self, shape: Size) -> Tensor:
        return self._unfold(self.loc.new_empty(shape).uniform_(finfo(self.loc.dtype).eps - 1, 1))

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        return -math.log(2) - z.abs()

    def _standard_cdf(self, z: Tensor) -> Tensor:
        return 0.5 - 0.5 * z.sign() * (-z.abs()).expm1()

    def _standard_icdf(self, p: Tensor) -> Tensor:
        return self._unfold(2 * p - 1)

    @staticmethod
    def _unfold(signed: Tensor) -> Tensor:
        return -signed.sign() * (-signed.abs()).log1p()


class Cauchy(LocationScale):
    """The Cauchy distribution with median `loc` and half width `scale`."""

    _standard_entropy = math.log(4 * math.pi)
    mean = property(lambda self: ops.full_like(self.loc, math.nan))
    variance = property(lambda self: ops.full_like(self.loc, math.inf))

    def _standard_sample(self, shape: Size) -> Tensor:
        return self.loc.new_empty(shape).cauchy_()

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        return -math.log(math.pi) - z.square().log1p()

    def _standard_cdf(self, z: Tensor) -> Tensor:
        return z.atan() / math.pi + 0.5

    def _standard_icdf(self, p: Tensor) -> Tensor:
        return (math.pi * (p - 0.5)).tan()


class Gumbel(LocationScale):
    """The distribution of the greatest of many light-tailed values."""

    _standard_variance, _standard_entropy = math.pi**2 / 6, 1 + euler_constant
    mean = property(lambda self: self.loc + self.scale * euler_constant)

    def _standard_sample(self, shape: Size) -> Tensor:
        limits = finfo(self.loc.dtype)
        return self._standard_icdf(limits.tiny + ops.rand(shape, dtype=self.loc.dtype) * (1 - limits.eps))

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        return -z - (-z).exp()

    def _standard_cdf(self, z: Tensor) -> Tensor:
        return (-(-z).exp()).exp()

    def _standard_icdf(self, p: Tensor) -> Tensor:
        return -(-p.log()).log()


class StudentT(LocationScale):
    """Student's t distribution with `df` degrees of freedom."""

    arg_constraints = {"df": constraints.positive, **LocationScale.arg_constraints}
    mean = property(lambda self: self.loc.masked_fill(self.df <= 1, math.nan))
    df: Tensor

    def __init__(
        self, df: Parameter, loc: Parameter = 0.0, scale: Parameter = 1.0, validate_args: bool | None = None
    ) -> None:
        self._init_parameters(validate_args, df=df, loc=loc, scale=scale)

    @property
    def variance(self) -> Tensor:
        df = self.df.masked_fill(self.df <= 2, 3)  # so that the masked elements have a gradient of zero, not NaN
        finite = self.scale.square() * df / (df - 2)
        return finite.masked_fill(self.df <= 2, math.inf).masked_fill(self.df <= 1, math.nan)

    @property
    def _log_normalizer(self) -> Tensor:
        return 0.5 * (math.pi * self.df).log() + (0.5 * self.df).lgamma() - (0.5 * (self.df + 1)).lgamma()

    @property
    def _standard_entropy(self) -> Tensor:
        power = 0.5 * (self.df + 1)
        return self._log_normalizer + power * (power.digamma() - (0.5 * self.df).digamma())

    def _standard_sample(self, shape: Size) -> Tensor:
        half = 0.5 * self.df
        return ops.randn(shape, dtype=half.dtype) * (standard_gamma(half.expand(shape)) / half).rsqrt()

    def _standard_log_prob(self, z: Tensor) -> Tensor:
        return -0.5 * (self.df + 1) * (z.square() / self.df).log1p() - self._log_normalizer


class Uniform(Distribution):
    """The uniform distribution on [low, high)."""

    has_rsample = True
    mean = property(lambda self: (self.high + self.low) / 2)
    mode = property(lambda self: math.nan * self.high)
    variance = property(lambda self: (self.high - self.low).square() / 12)
    low: Tensor
    high: Tensor

    def __init__(self, low: Parameter, high: Parameter, validate_args: bool | None = None) -> None:
        self._init_parameters(validate_args, low=low, high=high)

    @property
    def arg_constraints(self) -> dict[str, constraints.Constraint]:
        return {"low": constraints.less_than(self.high), "high": constraints.greater_than(self.low)}

    @constraints.dependent_property(is_discrete=False, event_dim=0)
    def support(self) -> constraints.Constraint:
        return constraints.interval(self.low, self.high)

    def rsample(self, sample_shape: Sizes = ()) -> Tensor:
        return self.icdf(ops.rand(self._extended_shape(sample_shape), dtype=self.low.dtype))

    def log_prob(self, value: Tensor) -> Tensor:
        inside = (self.low <= self._checked(value)) & (self.high > value)
        return inside.type_as(self.low).log() - self.entropy()

    def cdf(self, value: Tensor) -> Tensor:
        return ((self._checked(value) - self.low) / (self.high - self.low)).clamp(0, 1)

    def icdf(self, value: Tensor) -> Tensor:
        return self.low + value * (self.high - self.low)

    def entropy(self) -> Tensor:
        return (self.high - self.low).log()
