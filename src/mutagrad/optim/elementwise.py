"""Optimizers that are one formula for each element. The formula runs on NumPy, or becomes one native loop."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..backends.fusion import fused_update
from ..backends.settings import fitted
from ..core.tensor import Tensor, wrap
from .fused import FusedOptimizer, check_options, counter_dtype, matching, scalar
from .optimizer import Group, ParamsT

# `rule(xp, g, p, buffers, numbers)` gives the new parameter, and then the new buffers.
Rule = Callable[[Any, Any, Any, Any, Any], tuple[Any, ...]]
Counters = dict[str, float]
Formula = tuple[Rule, tuple[float, ...]]  # a rule and its numbers

_NOT_NEGATIVE = {"lr": "learning rate", "eps": "epsilon value"}


class ElementwiseOptimizer(FusedOptimizer):
    """A subclass names its state, and gives the formula. `maximize` and weight decay are applied here."""

    def __init__(self, params: ParamsT, defaults: Group, *not_negative: str) -> None:
        labels = _NOT_NEGATIVE | {name: f"{name} value" for name in ("weight_decay", *not_negative)}
        check_options(defaults, {name: label for name, label in labels.items() if name in defaults})
        super().__init__(params, defaults)

    def _buffers(self, group: Group) -> dict[str, float]:
        """The state that has the shape of its parameter, and what it is filled with at first."""
        raise NotImplementedError

    def _counters(self, group: Group) -> Counters:
        """The state that is a single number, and its first value."""
        return {"step": 0.0}

    def _formula(self, group: Group, counters: Counters) -> Formula:
        """This step's update. "step" in `counters` counts this step already; any other is for this to advance."""
        raise NotImplementedError

    def _start(self, param: Tensor, counters: Counters, buffers: dict[str, float]) -> dict[str, Tensor]:
        """Complete a parameter's state. Old checkpoints hold the counters as numbers."""
        state = self.state[param]
        for name, first in counters.items():
            if not isinstance(value := state.get(name, first), Tensor):
                state[name] = wrap(np.array(value, counter_dtype()))
        for name, first in buffers.items():
            if name not in state:  # a complex number is optimized as two real ones
                state[name] = wrap(np.full_like(param._array, complex(first, first) if param.is_complex() else first))
        return state

    def _plan(self, group: Group, params: list[Tensor], grads: list[Any]) -> tuple[list[Tensor], Callable[[], None]]:
        counters, buffers = self._counters(group), self._buffers(group)
        states = [self._start(param, counters, buffers) for param in params]
        columns = [matching([state[name] for state in states], params, name) for name in buffers]
        decay, decoupled = scalar(group.get("weight_decay", 0)), bool(group.get("decoupled_weight_decay"))
        shrink = 1 - scalar(group["lr"]) * decay if decoupled else decay
        variant = len(buffers), bool(group["maximize"]), bool(decay), decoupled
        work, before = [], None
        for state in states:
            if (current := [state[name]._array.item() for name in counters]) != before:  # they are nearly always equal
                before, after = current, dict(zip(counters, current))
                after["step"] += 1
                rule, numbers = self._formula(group, after)
                kernel, numbers = _kernel(rule, *variant), (shrink, *map(scalar, numbers))
            work.append((kernel, numbers, after))

        def update() -> None:
            for (kernel, numbers, after), state, grad, param, *arrays in zip(work, states, grads, params, *columns):
                kernel(grad, param._array, *arrays, *numbers)
                for name, value in after.items():
                    state[name]._array[()] = value

        return [state[name] for state in states for name in (*counters, *buffers)], update


@fitted
def _kernel(rule: Rule, count: int, maximize: bool, decays: bool, decoupled: bool) -> Callable[..., None]:
    def whole(xp: Any, g: Any, p: Any, *rest: Any) -> tuple[Any, ...]:
        if maximize:
            g = -g
        if decays and decoupled:
            p = p * rest[count]
        elif decays:
            g = g + rest[count] * p
        return rule(xp, g, p, rest[:count], rest[count + 1 :])

    return fused_update(whole, 1 + count)
