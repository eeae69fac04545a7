"""Adadelta."""

from __future__ import annotations

from typing import Any

from ..core.tensor import Tensor
from .fused import Counters, Formula, FusedOptimizer
from .optimizer import Group, ParamsT


class Adadelta(FusedOptimizer):
    """Scales the gradient by the ratio of recent updates to recent gradients (Zeiler, 2012)."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        capturable: bool = False,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        defaults = {
            "lr": lr, "rho": rho, "eps": eps, "weight_decay": weight_decay, "maximize": maximize,
            "capturable": capturable, "foreach": foreach, "differentiable": differentiable,
        }  # fmt: skip
        if not 0 <= rho <= 1:
            raise ValueError(f"Invalid rho value: {rho}")
        super().__init__(params, defaults)

    def _buffers(self, group: Group) -> dict[str, float]:
        return {"square_avg": 0, "acc_delta": 0}

    def _formula(self, group: Group, counters: Counters) -> Formula:
        return _rule, (group["lr"], group["rho"], 1 - group["rho"], group["eps"])


def _rule(xp: Any, g: Any, p: Any, buffers: Any, numbers: Any) -> tuple[Any, ...]:
    (square, moved), (lr, rho, rate, eps) = buffers, numbers
    square = square * rho + rate * g * g
    move = xp.sqrt(moved + eps) / xp.sqrt(square + eps) * g
    return p - lr * move, square, moved * rho + rate * move * move
