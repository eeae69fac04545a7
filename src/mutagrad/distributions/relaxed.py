"""Differentiable relaxations of discrete choices: the Concrete or Gumbel-softmax distributions."""

from __future__ import annotations

import math

from .. import ops
from ..core.tensor import Tensor
from ..nn.functional import softplus
from . import constraints
from .categorical import Categorical, OverCategories
from .counts import ByChance
from .distribution import Sizes, forwarded
from .transformed_distribution import TransformedDistribution
from .transforms import ExpTransform, SigmoidTransform
from .utils import Parameter, clamp_probs, probs_to_logits


class LogitRelaxedBernoulli(ByChance):
    """The log odds of a draw from `RelaxedBernoulli`."""

    support = constraints.real
    has_rsample = True

    def __init__(
        self,
        temperature: Tensor,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self.temperature = temperature
        super().__init__(probs, logits, validate_args)

    def rsample(self, sample_shape: Sizes = ()) -> Tensor:
        uniform = ops.rand(self._extended_shape(sample_shape), dtype=self._param.dtype)
        return (probs_to_logits(uniform, True) + probs_to_logits(self.probs, True)) / self.temperature

    def log_prob(self, value: Tensor) -> Tensor:
        gap = self.logits - self._checked(value) * self.temperature
        return self.temperature.log() + gap - 2 * softplus(gap)


class ExpRelaxedCategorical(OverCategories):
    """The logarithm of a draw from `RelaxedOneHotCategorical`."""

    support = constraints.real_vector
    has_rsample = True

    def __init__(
        self,
        temperature: Tensor,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self.temperature = temperature
        super().__init__(probs, logits, validate_args)

    def rsample(self, sample_shape: Sizes = ()) -> Tensor:
        uniform = clamp_probs(ops.rand(self._extended_shape(sample_shape), dtype=self._param.dtype))
        return ((self.logits - (-uniform.log()).log()) / self.temperature).log_softmax(-1)

    def log_prob(self, value: Tensor) -> Tensor:
        scores, count = self.logits - self._checked(value) * self.temperature, self._event_shape[0]
        return scores.log_softmax(-1).sum(-1) + (math.lgamma(count) + (count - 1) * self.temperature.log())


class _Relaxed(TransformedDistribution):
    temperature = forwarded("base_dist.temperature")
    probs, logits = forwarded("base_dist.probs"), forwarded("base_dist.logits")


class RelaxedBernoulli(_Relaxed):
    """Values in (0, 1), which approach draws from `Bernoulli` as `temperature` falls to 0."""

    arg_constraints = ByChance.arg_constraints
    support = constraints.unit_interval

    def __init__(
        self,
        temperature: Tensor,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        base = LogitRelaxedBernoulli(temperature, probs, logits, validate_args)
        super().__init__(base, SigmoidTransform(), validate_args)


class RelaxedOneHotCategorical(_Relaxed):
    """Vectors of probabilities, which approach draws from `OneHotCategorical` as `temperature` falls to 0."""

    arg_constraints = Categorical.arg_constraints
    support = constraints.simplex

    def __init__(
        self,
        temperature: Tensor,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        base = ExpRelaxedCategorical(temperature, probs, logits, validate_args)
        super().__init__(base, ExpTransform(), validate_args)
