"""The base of all distributions: shapes, validation, `expand` and the repr."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, ClassVar, Self

from ..autograd.grad_mode import no_grad
from ..core import shapes
from ..core.capture import all_hold
from ..core.lines import warn
from ..core.shapes import Size
from ..core.state import thread
from ..core.tensor import Tensor
from . import constraints
from .utils import broadcast_all, lazy_property

Sizes = Sequence[int]


def forwarded(path: str) -> Any:
    """A property that reads another attribute, such as `base_dist.loc`."""
    return property(operator.attrgetter(path), doc=f"The same as `{path}`.")


def _undefined(name: str, doc: str) -> Any:
    def refuse(self: object) -> None:
        raise NotImplementedError(f"{type(self)} does not implement {name}")

    return property(refuse, doc=doc)


class Distribution:
    """A batch of probability distributions. A sample has the shape `sample_shape + batch_shape + event_shape`."""

    has_rsample: Any = False
    has_enumerate_support: Any = False
    _validate_args = __debug__
    # What `expand` expands besides the parameters: tensors and distributions that start with the batch's dimensions.
    _batched: ClassVar[tuple[str, ...]] = ()

    arg_constraints: Any = _undefined("arg_constraints", "The constraint on each parameter, by name.")
    support: Any = _undefined("support", "The constraint that samples meet.")
    mean: Any = _undefined("mean", "The mean.")
    mode: Any = _undefined("mode", "The most likely value.")
    variance: Any = _undefined("variance", "The variance.")

    def __init__(self, batch_shape: Sizes = (), event_shape: Sizes = (), validate_args: bool | None = None) -> None:
        self._batch_shape, self._event_shape = Size(batch_shape), Size(event_shape)
        if validate_args is not None:
            self._validate_args = validate_args
        if self._validate_args:
            self._validate_parameters()
        super().__init__()

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        """Choose whether distributions check their parameters and values, unless they are told."""
        if value not in (True, False):
            raise ValueError(f"expected True or False, but got {value!r}")
        Distribution._validate_args = value

    @property
    def batch_shape(self) -> Size:
        """The shape over which the parameters vary."""
        return self._batch_shape

    @property
    def event_shape(self) -> Size:
        """The shape of one draw from one distribution of the batch."""
        return self._event_shape

    @property
    def stddev(self) -> Tensor:
        """The standard deviation."""
        return self.variance.sqrt()

    def sample(self, sample_shape: Sizes = ()) -> Tensor:
        """Draws with no gradient."""
        with no_grad():
            return self.rsample(sample_shape)

    def rsample(self, sample_shape: Sizes = ()) -> Tensor:
        """Draws that are differentiable functions of the parameters."""
        raise NotImplementedError

    def sample_n(self, n: int) -> Tensor:
        """The same as `sample((n,))`."""
        return self.sample((n,))

    def log_prob(self, value: Tensor) -> Tensor:
        """The logarithm of the density or the mass at `value`."""
        raise NotImplementedError

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of a draw no greater than `value`."""
        raise NotImplementedError

    def icdf(self, value: Tensor) -> Tensor:
        """The inverse of `cdf`."""
        raise NotImplementedError

    def enumerate_support(self, expand: bool = True) -> Tensor:
        """Every possible value, along a new first dimension. Without `expand` the batch's dimensions have size 1."""
        raise NotImplementedError

    def entropy(self) -> Tensor:
        """The entropy, in nats."""
        raise NotImplementedError

    def perplexity(self) -> Tensor:
        """The exponential of the entropy."""
        return self.entropy().exp()

    def expand(self, batch_shape: Sizes, _instance: Self | None = None) -> Self:
        """The same distribution over a larger batch. Its parameters are views."""
        owner = next(cls for cls in type(self).__mro__ if cls.__module__.startswith(f"{__package__}."))
        if owner is Distribution:
            raise NotImplementedError
        new, batch_shape, cut = self._get_checked_instance(owner, _instance), Size(batch_shape), len(self.batch_shape)
        batched = {*self.arg_constraints, *self._batched}
        for name, value in vars(self).items():
            if name in batched:
                shape = value.batch_shape if isinstance(value, Distribution) else value.shape
                setattr(new, name, value.expand(batch_shape + shape[cut:]))
            elif not self._is_lazy(name):
                vars(new).setdefault(name, value)
        new._batch_shape = batch_shape
        return new

    def _get_checked_instance(self, cls: type[Any], _instance: Self | None = None) -> Self:
        if _instance is None and type(self).__init__ != cls.__init__:
            raise NotImplementedError(
                f"Subclass {type(self).__name__} of {cls.__name__} that defines a custom __init__ method "
                "must also define a custom .expand() method."
            )
        return self.__new__(type(self)) if _instance is None else _instance

    def _is_lazy(self, name: str) -> bool:
        return isinstance(getattr(type(self), name, None), lazy_property)

    def _init_parameters(self, validate_args: bool | None, **parameters: Any) -> None:
        """Initialise a distribution of scalars, whose parameters broadcast to the batch's shape."""
        tensors = broadcast_all(*parameters.values())
        vars(self).update(zip(parameters, tensors))
        Distribution.__init__(self, tensors[0].shape, (), validate_args)

    def _extended_shape(self, sample_shape: Sizes = ()) -> Size:
        return Size((*sample_shape, *self._batch_shape, *self._event_shape))

    def _enumerated(self, values: Tensor, expand: bool) -> Tensor:
        """Put the batch's dimensions after the first one of `values`."""
        values = values.view(-1, *[1] * len(self._batch_shape), *self._event_shape)
        return values.expand(self._extended_shape((-1,))) if expand else values

    def _declared(self, name: str, example: str) -> Any:
        try:
            return getattr(self, name)
        except NotImplementedError:
            warn(
                f"{type(self)} does not define `{name}`. Please set `{name} = {example}` or initialize the "
                "distribution with `validate_args=False` to turn off validation."
            )
            return None

    def _validate_parameters(self) -> None:
        for name, constraint in (self._declared("arg_constraints", "{}") or {}).items():
            if constraints.is_dependent(constraint) or (name not in vars(self) and self._is_lazy(name)):
                continue
            value = getattr(self, name)
            if not _holds(constraint, value):
                raise ValueError(
                    f"Expected parameter {name} ({_describe(value)}) of distribution {self!r} "
                    f"to satisfy the constraint {constraint!r}, but found invalid values:\n{value}"
                )

    def _validate_sample(self, value: Tensor) -> None:
        if not isinstance(value, Tensor):
            raise ValueError("The value argument to log_prob must be a Tensor")
        shape, event, expected = value.shape, self._event_shape, self._extended_shape()
        if shape != expected:
            if shape[len(shape) - len(event) :] != event:
                raise ValueError(f"The right-most size of value must match event_shape: {shape} vs {event}.")
            try:
                shapes.broadcast(shape, expected)
            except RuntimeError:
                raise ValueError(
                    f"Value is not broadcastable with batch_shape+event_shape: {shape} vs {expected}."
                ) from None
        support = self._declared("support", "...")
        if support is not None and not _holds(support, value):
            raise ValueError(
                f"Expected value argument ({_describe(value)}) to be within the support ({support!r}) "
                f"of the distribution {self!r}, but found invalid values:\n{value}"
            )

    def _checked(self, value: Tensor) -> Tensor:
        """`value`, once it has passed validation, if that is on."""
        if self._validate_args:
            self._validate_sample(value)
        return value

    def __repr__(self) -> str:
        given = [(name, vars(self)[name]) for name in self.arg_constraints if name in vars(self)]
        shown = ", ".join(f"{name}: {value if value.numel() == 1 else value.shape}" for name, value in given)
        return f"{type(self).__name__}({shown})"


def _holds(constraint: constraints.Constraint, value: Tensor) -> bool:
    array = value._array
    if array.size and array.dtype.char in "fdl" and not thread.state.intercepted:
        # The commonest constraints need only the extremes. A NaN counts as both.
        if constraint is constraints.real or (constraint is constraints.real_vector and array.ndim):
            return not math.isnan(array.item(array.argmin()))
        if constraint is constraints.positive:
            return array.item(array.argmin()) > 0
        if type(constraint) is constraints.integer_interval and array.dtype.char == "l":
            low, high = constraint.lower_bound, constraint.upper_bound
            if type(low) is int and type(high) is int:
                return low <= array.item(array.argmin()) and array.item(array.argmax()) <= high
    valid = constraint.check(value)
    return all_hold(valid if valid.numel() == 1 else valid.all())


def _describe(value: Tensor) -> str:
    return f"{type(value).__name__} of shape {tuple(value.shape)}"
