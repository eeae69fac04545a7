"""RMSprop."""

from __future__ import annotations

from functools import cache
from typing import Any

from ..core.tensor import Tensor
from .fused import Counters, Formula, FusedOptimizer, Rule
from .optimizer import Group, ParamsT


class RMSprop(FusedOptimizer):
    """Divides the gradient by a running average of its size, or with `centered` of its spread (Hinton, 2012)."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        defaults = {
            "lr": lr, "momentum": momentum, "alpha": alpha, "eps": eps, "centered": centered,
            "weight_decay": weight_decay, "capturable": capturable, "foreach": foreach, "maximize": maximize,
            "differentiable": differentiable,
        }  # fmt: skip
        super().__init__(params, defaults, "momentum", "alpha")

    def _buffers(self, group: Group) -> dict[str, float]:
        used = {"square_avg": True, "momentum_buffer": group["momentum"] > 0, "grad_avg": group["centered"]}
        return {name: 0 for name in used if used[name]}

    def _formula(self, group: Group, counters: Counters) -> Formula:
        numbers = group["lr"], group["alpha"], 1 - group["alpha"], group["eps"], group["momentum"]
        return _rule(bool(group["momentum"] > 0), bool(group["centered"])), numbers


@cache
def _rule(has_momentum: bool, centered: bool) -> Rule:
    def rule(xp: Any, g: Any, p: Any, buffers: Any, numbers: Any) -> tuple[Any, ...]:
        lr, alpha, rate, eps, momentum = numbers
        square = buffers[0] * alpha + rate * g * g
        means = [buffers[-1] + rate * (g - buffers[-1])] if centered else []
        move = g / (xp.sqrt(square - means[0] * means[0] if centered else square) + eps)
        if not has_momentum:
            return p - lr * move, square, *means
        velocity = buffers[1] * momentum + move
        return p - lr * velocity, square, velocity, *means

    return rule
