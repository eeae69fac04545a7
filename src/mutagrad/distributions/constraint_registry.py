"""Which transform leads from unconstrained values into each constraint."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..core.tensor import Tensor
from . import constraints, transforms
from .constraints import Constraint
from .transforms import AffineTransform, ComposeTransform, ExpTransform, SigmoidTransform, Transform

Factory = Callable[[Any], Transform]


class ConstraintRegistry:
    """Call it with a constraint to get a transform onto that."""

    def __init__(self) -> None:
        self._registry: dict[type, Factory] = {}

    def register(self, constraint: Constraint | type[Constraint], factory: Factory | None = None) -> Any:
        """Say how to make the transform for a class of constraints. Without `factory` it is a decorator."""
        if factory is None:
            return lambda factory: self.register(constraint, factory)
        cls = type(constraint) if isinstance(constraint, Constraint) else constraint
        if not (isinstance(cls, type) and issubclass(cls, Constraint)):
            raise TypeError(f"Expected constraint to be either a Constraint subclass or instance, but got {constraint}")
        self._registry[cls] = factory
        return factory

    def __call__(self, constraint: Constraint) -> Transform:
        if type(constraint) not in self._registry:
            raise NotImplementedError(f"Cannot transform {type(constraint).__name__} constraints")
        return self._registry[type(constraint)](constraint)


def _above(constraint: Any) -> Transform:
    return ComposeTransform([ExpTransform(), AffineTransform(constraint.lower_bound, 1)])


def _below(constraint: Any) -> Transform:
    return ComposeTransform([ExpTransform(), AffineTransform(constraint.upper_bound, -1)])


def _between(constraint: Any) -> Transform:
    low, high = constraint.lower_bound, constraint.upper_bound
    if not (isinstance(low, Tensor) or isinstance(high, Tensor)) and (low, high) == (0, 1):
        return SigmoidTransform()
    return ComposeTransform([SigmoidTransform(), AffineTransform(low, high - low)])


def _common() -> ConstraintRegistry:
    onto = ConstraintRegistry()
    onto.register(constraints.real, lambda c: transforms.identity_transform)
    onto.register(constraints.greater_than, _above)
    onto.register(constraints.greater_than_eq, _above)
    onto.register(constraints.less_than, _below)
    onto.register(constraints.interval, _between)
    onto.register(constraints.half_open_interval, _between)
    onto.register(constraints.cat, lambda c: transforms.CatTransform([*map(onto, c.cseq)], c.dim, c.lengths))
    onto.register(constraints.stack, lambda c: transforms.StackTransform([*map(onto, c.cseq)], c.dim))
    onto.register(
        constraints.independent,
        lambda c: transforms.IndependentTransform(onto(c.base_constraint), c.reinterpreted_batch_ndims),
    )
    return onto


biject_to = _common()  # bijections, with a Jacobian
biject_to.register(constraints.simplex, lambda c: transforms.StickBreakingTransform())

transform_to = _common()  # not always bijections, but better to optimise through
transform_to.register(constraints.simplex, lambda c: transforms.SoftmaxTransform())
transform_to.register(constraints.lower_cholesky, lambda c: transforms.LowerCholeskyTransform())
transform_to.register(constraints.positive_definite, lambda c: transforms.PositiveDefiniteTransform())
transform_to.register(constraints.positive_semidefinite, lambda c: transforms.PositiveDefiniteTransform())
