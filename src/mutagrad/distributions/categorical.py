"""Choices among categories, along the last dimension."""

from __future__ import annotations

import math

from .. import ops
from ..core.dtypes import finfo, get_default_dtype
from ..core.tensor import Tensor
from ..nn.functional import one_hot
from . import constraints
from .counts import Binomial, ByChance, one_of
from .distribution import Distribution, Sizes, forwarded
from .utils import broadcast_all


class Categorical(ByChance):
    """An index into the last dimension of `probs` or `logits`. Neither needs to be normalised."""

    arg_constraints = {"probs": constraints.simplex, "logits": constraints.real_vector}
    has_enumerate_support = True
    _is_binary = False
    mean = variance = property(lambda self: self._param.new_full(self.batch_shape, math.nan))
    mode = property(lambda self: self.probs.argmax(-1))

    def __init__(
        self, probs: Tensor | None = None, logits: Tensor | None = None, validate_args: bool | None = None
    ) -> None:
        self._given, given = one_of(probs, logits)
        shape = given.shape
        if not shape:
            raise ValueError(f"`{self._given}` parameter must be at least one-dimensional.")
        if logits is None:
            given = given / given.sum(-1, True)
        else:
            given = given.log_softmax(-1, dtype=None if given.is_floating_point() else get_default_dtype())
        setattr(self, self._given, given)
        self._num_events = shape[-1]
        Distribution.__init__(self, shape[:-1], (), validate_args)

    @constraints.dependent_property(is_discrete=True, event_dim=0)
    def support(self) -> constraints.Constraint:
        return constraints.integer_interval(0, self._num_events - 1)

    def sample(self, sample_shape: Sizes = ()) -> Tensor:
        probs, shape = self.probs, self._extended_shape(sample_shape)
        if probs.dim() > 2:
            probs = probs.flatten(0, -2)
        chosen = probs.multinomial(math.prod(sample_shape), True)
        return (chosen.t() if sample_shape else chosen).reshape(shape)

    def log_prob(self, value: Tensor) -> Tensor:
        index, logits = self._checked(value).long().unsqueeze(-1), self.logits
        if value.shape != self._batch_shape:
            index, logits = broadcast_all(index, logits)
            index = index[..., :1]
        return logits.gather(-1, index).squeeze(-1)

    def entropy(self) -> Tensor:
        finite = self.logits.clamp(min=finfo(self.logits.dtype).min)  # a masked category counts as 0, not NaN
        return -(finite * self.probs).sum(-1)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(ops.arange(self._num_events), expand)


class OverCategories(Distribution):
    """The base of the distributions of vectors, with one element for each category."""

    arg_constraints = Categorical.arg_constraints
    _batched = ("_categorical",)
    probs, logits = forwarded("_categorical.probs"), forwarded("_categorical.logits")
    _param, param_shape = forwarded("_categorical._param"), forwarded("_categorical.param_shape")

    def __init__(
        self, probs: Tensor | None = None, logits: Tensor | None = None, validate_args: bool | None = None
    ) -> None:
        self._categorical = Categorical(probs, logits, validate_args)
        super().__init__(self._categorical.batch_shape, self.param_shape[-1:], validate_args)

    def _validate_parameters(self) -> None:
        """The categorical distribution has done it."""


class OneHotCategorical(OverCategories):
    """A categorical distribution whose samples are one-hot vectors."""

    support = constraints.one_hot
    has_enumerate_support = True
    mean = forwarded("probs")
    mode = property(lambda self: self._one_hot(self._categorical.mode))
    variance = property(lambda self: self.probs * (1 - self.probs))

    def _one_hot(self, index: Tensor) -> Tensor:
        return one_hot(index, self._event_shape[0]).to(self._param.dtype)

    def sample(self, sample_shape: Sizes = ()) -> Tensor:
        return self._one_hot(self._categorical.sample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        return self._categorical.log_prob(self._checked(value).max(-1).indices)

    def entropy(self) -> Tensor:
        return self._categorical.entropy()

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(ops.eye(self._event_shape[0], dtype=self._param.dtype), expand)


class OneHotCategoricalStraightThrough(OneHotCategorical):
    """One-hot samples that have the gradient of `probs`."""

    has_rsample = True

    def rsample(self, sample_shape: Sizes = ()) -> Tensor:
        return self.sample(sample_shape) + (self.probs - self.probs.detach())


class Multinomial(OverCategories):
    """How often each category comes up in `total_count` draws."""

    mean = property(lambda self: self.probs * self.total_count)
    variance = property(lambda self: self.mean * (1 - self.probs))

    def __init__(
        self,
        total_count: int = 1,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if not isinstance(total_count, int):
            raise NotImplementedError("inhomogeneous total_count is not supported")
        self.total_count = total_count
        super().__init__(probs, logits, validate_args)

    @constraints.dependent_property(is_discrete=True, event_dim=1)
    def support(self) -> constraints.Constraint:
        return constraints.multinomial(self.total_count)

    def sample(self, sample_shape: Sizes = ()) -> Tensor:
        chosen = self._categorical.sample((self.total_count, *sample_shape)).movedim(0, -1)
        counts = chosen.new_zeros(self._extended_shape(sample_shape))
        return counts.scatter_add_(-1, chosen, ops.ones_like(chosen)).to(self._param.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        logits = self.logits.where((self._checked(value) != 0) | (self.logits != -math.inf), 0)
        return (value.sum(-1) + 1).lgamma() - (value + 1).lgamma().sum(-1) + (logits * value).sum(-1)

    def entropy(self) -> Tensor:
        each = Binomial(self.total_count, self.probs, validate_args=False)
        counts = each.enumerate_support(expand=False)
        repeats = (each.log_prob(counts).exp() * (counts + 1).lgamma()).sum((0, -1))
        return self.total_count * self._categorical.entropy() - math.lgamma(self.total_count + 1) + repeats
