"""Adamax."""

from __future__ import annotations

from typing import Any

from ..core.tensor import Tensor
from .adam import checked_betas
from .fused import Counters, Formula, FusedOptimizer, scalar
from .optimizer import Group, ParamsT


class Adamax(FusedOptimizer):
    """Adam with the infinity norm in place of the second moment (Kingma and Ba, 2014)."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        defaults = {
            "lr": lr, "betas": tuple(betas), "eps": eps, "weight_decay": weight_decay, "foreach": foreach,
            "maximize": maximize, "differentiable": differentiable, "capturable": capturable,
        }  # fmt: skip
        checked_betas(defaults)
        super().__init__(params, defaults)

    def _buffers(self, group: Group) -> dict[str, float]:
        return {"exp_avg": 0, "exp_inf": 0}

    def _formula(self, group: Group, counters: Counters) -> Formula:
        beta1, beta2 = checked_betas(group)
        return _rule, (scalar(group["lr"]) / (1 - beta1 ** counters["step"]), 1 - beta1, beta2, group["eps"])


def _rule(xp: Any, g: Any, p: Any, buffers: Any, numbers: Any) -> tuple[Any, ...]:
    (mean, peak), (step_size, rate1, beta2, eps) = buffers, numbers
    mean = mean + rate1 * (g - mean)
    peak = xp.maximum(peak * beta2, xp.abs(g) + eps)
    return p - step_size * mean / peak, mean, peak
