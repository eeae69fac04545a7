"""Averaged stochastic gradient descent."""

from __future__ import annotations

from typing import Any

from ..core.tensor import Tensor
from .fused import Counters, Formula, FusedOptimizer, scalar
from .optimizer import Group, ParamsT


class ASGD(FusedOptimizer):
    """Gradient descent that keeps, as "ax", the average of its parameters since step `t0` (Polyak, 1992)."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        defaults = {
            "lr": lr, "lambd": lambd, "alpha": alpha, "t0": t0, "weight_decay": weight_decay, "foreach": foreach,
            "maximize": maximize, "differentiable": differentiable, "capturable": capturable,
        }  # fmt: skip
        super().__init__(params, defaults)

    def _counters(self, group: Group) -> Counters:
        return {"step": 0.0, "eta": scalar(group["lr"]), "mu": 1.0}

    def _buffers(self, group: Group) -> dict[str, float]:
        return {"ax": 0}

    def _formula(self, group: Group, counters: Counters) -> Formula:
        lr, step, eta, mu = scalar(group["lr"]), counters["step"], counters["eta"], counters["mu"]
        counters["eta"] = lr / (1 + group["lambd"] * lr * step) ** group["alpha"]
        counters["mu"] = 1 / max(1, step - group["t0"])
        return _rule, (1 - group["lambd"] * eta, eta, mu, 1 - mu)


def _rule(xp: Any, g: Any, p: Any, buffers: Any, numbers: Any) -> tuple[Any, ...]:
    shrink, eta, of_new, of_old = numbers
    p = p * shrink - eta * g
    return p, of_new * p + of_old * buffers[0]
