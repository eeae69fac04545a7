"""Distributions of counts: of successes, of failures, and of events."""

from __future__ import annotations

import math
from typing import Any

from .. import ops
from ..core.dtypes import finfo
from ..core.tensor import Tensor
from ..nn.functional import binary_cross_entropy_with_logits, logsigmoid
from . import constraints
from .distribution import Distribution, Sizes, forwarded
from .gamma import standard_gamma
from .utils import Parameter, broadcast_all, lazy_property, logits_to_probs, probs_to_logits


def one_of(probs: Any, logits: Any) -> tuple[str, Any]:
    """The name and the value of the one that is given."""
    if (probs is None) == (logits is None):
        raise ValueError("Either `probs` or `logits` must be specified, but not both.")
    return ("probs", probs) if logits is None else ("logits", logits)


def _drawn_for(parameter: Tensor, shape: Sizes) -> Tensor:
    return parameter.detach().expand(shape)


class ByChance(Distribution):
    """The base of the distributions that take either `probs` or `logits`, and derive the other on first use."""

    arg_constraints = {"probs": constraints.unit_interval, "logits": constraints.real}
    _is_binary = True
    _param = property(lambda self: getattr(self, self._given))
    param_shape = forwarded("_param.shape")

    def __init__(
        self, probs: Parameter | None = None, logits: Parameter | None = None, validate_args: bool | None = None
    ) -> None:
        self._given, given = one_of(probs, logits)
        self._init_parameters(validate_args, **{self._given: given})

    @lazy_property
    def probs(self) -> Tensor:
        """The probabilities."""
        return logits_to_probs(self.logits, self._is_binary)

    @lazy_property
    def logits(self) -> Tensor:
        """The log odds, or for several categories the log probabilities."""
        return probs_to_logits(self.probs, self._is_binary)


class Bernoulli(ByChance):
    """1 with probability `probs`, and else 0."""

    support = constraints.boolean
    has_enumerate_support = True
    mean = forwarded("probs")
    mode = property(lambda self: (self.probs > 0.5).to(self.probs.dtype).masked_fill(self.probs == 0.5, math.nan))
    variance = property(lambda self: self.probs * (1 - self.probs))

    def sample(self, sample_shape: Sizes = ()) -> Tensor:
        return _drawn_for(self.probs, self._extended_shape(sample_shape)).bernoulli()

    def log_prob(self, value: Tensor) -> Tensor:
        logits, value = broadcast_all(self.logits, self._checked(value))
        return -binary_cross_entropy_with_logits(logits, value, reduction="none")

    def entropy(self) -> Tensor:
        return binary_cross_entropy_with_logits(self.logits, self.probs, reduction="none")

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(ops.arange(2, dtype=self._param.dtype), expand)


class Geometric(ByChance):
    """The number of failures before the first success."""

    support = constraints.nonnegative_integer
    mean = property(lambda self: 1 / self.probs - 1)
    mode = property(lambda self: ops.zeros_like(self.probs))
    variance = property(lambda self: self.mean / self.probs)

    def _validate_parameters(self) -> None:
        super()._validate_parameters()
        if self._given == "probs" and not (self.probs > 0).all():
            raise ValueError(
                f"Expected parameter probs (Tensor of shape {tuple(self.probs.shape)}) of distribution {self!r} "
                f"to be positive but found invalid values:\n{self.probs.detach()[self.probs <= 0]}"
            )

    def sample(self, sample_shape: Sizes = ()) -> Tensor:
        probs = self.probs.detach()
        uniform = probs.new_empty(self._extended_shape(sample_shape)).uniform_(finfo(probs.dtype).tiny, 1)
        return (uniform.log() / (-probs).log1p()).floor()

    def log_prob(self, value: Tensor) -> Tensor:
        failing = self.probs.where((self._checked(value) != 0) | (self.probs != 1), 0)
        return value * (-failing).log1p() + self.probs.log()

    def entropy(self) -> Tensor:
        return binary_cross_entropy_with_logits(self.logits, self.probs, reduction="none") / self.probs


class _Trials(ByChance):
    total_count: Tensor

    def __init__(
        self,
        total_count: Parameter,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self._given, given = one_of(probs, logits)
        if not isinstance(given, Tensor):
            given = ops.tensor(given, dtype=ops.result_type(total_count, 1.0))
        total_count = ops.as_tensor(total_count, dtype=given.dtype)
        self._init_parameters(validate_args, total_count=total_count, **{self._given: given})

    def _log_chance(self, successes: Tensor, failures: Tensor) -> Tensor:
        """Of one particular sequence of outcomes."""
        return successes * logsigmoid(self.logits) + failures * logsigmoid(-self.logits)


class Binomial(_Trials):
    """The number of successes in `total_count` trials."""

    arg_constraints = {"total_count": constraints.nonnegative_integer, **ByChance.arg_constraints}
    has_enumerate_support = True
    mean = property(lambda self: self.total_count * self.probs)
    mode = property(lambda self: ((self.total_count + 1) * self.probs).floor().clamp(max=self.total_count))
    variance = property(lambda self: self.mean * (1 - self.probs))

    def __init__(
        self,
        total_count: Parameter = 1,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(total_count, probs, logits, validate_args)

    @constraints.dependent_property(is_discrete=True, event_dim=0)
    def support(self) -> constraints.Constraint:
        return constraints.integer_interval(0, self.total_count)

    def sample(self, sample_shape: Sizes = ()) -> Tensor:
        return ops.binomial(self.total_count, _drawn_for(self.probs, self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        failures = self.total_count - self._checked(value)
        orderings = (self.total_count + 1).lgamma() - (value + 1).lgamma() - (failures + 1).lgamma()
        return orderings + self._log_chance(value, failures)

    def entropy(self) -> Tensor:
        log_prob = self.log_prob(self.enumerate_support(expand=False))
        return -(log_prob.exp() * log_prob).sum(0)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        count = int(self.total_count.max())
        if self.total_count.min() != count:
            raise NotImplementedError("Inhomogeneous total count not supported by `enumerate_support`.")
        return self._enumerated(ops.arange(count + 1, dtype=self._param.dtype), expand)


class NegativeBinomial(_Trials):
    """The number of successes before `total_count` failures."""

    arg_constraints = {
        "total_count": constraints.greater_than_eq(0),
        "probs": constraints.half_open_interval(0.0, 1.0),
        "logits": constraints.real,
    }
    support = constraints.nonnegative_integer
    mean = property(lambda self: self.total_count * self.logits.exp())
    mode = property(lambda self: ((self.total_count - 1) * self.logits.exp()).floor().clamp(min=0))
    variance = property(lambda self: self.mean / (-self.logits).sigmoid())

    def sample(self, sample_shape: Sizes = ()) -> Tensor:
        waits = standard_gamma(_drawn_for(self.total_count, self._extended_shape(sample_shape)))
        return ops.poisson(waits * self.logits.detach().exp())

    def log_prob(self, value: Tensor) -> Tensor:
        trials = self.total_count + self._checked(value)
        orderings = trials.lgamma() - (value + 1).lgamma() - self.total_count.lgamma()
        return orderings.masked_fill(trials == 0, 0) + self._log_chance(value, self.total_count)


class Poisson(Distribution):
    """The number of events in a unit of time, when they happen at `rate`."""

    arg_constraints = {"rate": constraints.nonnegative}
    support = constraints.nonnegative_integer
    mean = variance = forwarded("rate")
    mode = property(lambda self: self.rate.floor())
    rate: Tensor

    def __init__(self, rate: Parameter, validate_args: bool | None = None) -> None:
        self._init_parameters(validate_args, rate=rate)

    def sample(self, sample_shape: Sizes = ()) -> Tensor:
        return ops.poisson(_drawn_for(self.rate, self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        rate, value = broadcast_all(self.rate, self._checked(value))
        return value.xlogy(rate) - rate - (value + 1).lgamma()
