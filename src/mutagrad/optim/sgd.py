"""Stochastic gradient descent."""

from __future__ import annotations

from typing import Any

from ..core.tensor import Tensor
from .fused import Counters, Formula, FusedOptimizer, scalar
from .optimizer import Group, ParamsT


class SGD(FusedOptimizer):
    """Stochastic gradient descent, with optional momentum. `foreach` and `fused` are hints: a step is always fused."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float | Tensor = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        defaults = {
            "lr": lr, "momentum": momentum, "dampening": dampening, "weight_decay": weight_decay,
            "nesterov": nesterov, "maximize": maximize, "foreach": foreach, "differentiable": differentiable,
            "fused": fused,
        }  # fmt: skip
        super().__init__(params, defaults, "momentum")
        if nesterov and (momentum <= 0 or dampening != 0):
            raise ValueError("Nesterov momentum requires a momentum and zero dampening")

    def _counters(self, group: Group) -> Counters:
        return {}

    def _buffers(self, group: Group) -> dict[str, float]:
        return {"momentum_buffer": 0} if group["momentum"] else {}

    def _formula(self, group: Group, counters: Counters) -> Formula:
        if not group["momentum"]:
            return _plain, (group["lr"],)
        return _nesterov if group["nesterov"] else _heavy_ball, (
            group["lr"],
            group["momentum"],
            1 - scalar(group["dampening"]),
        )

    def _first_formula(self, group: Group, counters: Counters) -> Formula:
        return self._formula(group | {"dampening": 0}, counters)  # a new buffer starts as the gradient


def _plain(xp: Any, g: Any, p: Any, buffers: Any, numbers: Any) -> tuple[Any, ...]:
    return (p - numbers[0] * g,)


def _heavy_ball(xp: Any, g: Any, p: Any, buffers: Any, numbers: Any) -> tuple[Any, ...]:
    lr, momentum, undamped = numbers
    velocity = buffers[0] * momentum + undamped * g
    return p - lr * velocity, velocity


def _nesterov(xp: Any, g: Any, p: Any, buffers: Any, numbers: Any) -> tuple[Any, ...]:
    lr, momentum, undamped = numbers
    velocity = buffers[0] * momentum + undamped * g
    return p - lr * (g + momentum * velocity), velocity
