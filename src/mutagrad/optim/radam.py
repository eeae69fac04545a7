"""RAdam."""

from __future__ import annotations

from functools import cache
from typing import Any

from ..core.tensor import Tensor
from .adam import checked_betas
from .fused import Counters, Formula, FusedOptimizer, Rule, scalar
from .optimizer import Group, ParamsT


class RAdam(FusedOptimizer):
    """Adam that adapts its steps only as far as the second moment can be trusted yet (Liu et al., 2019)."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
    ) -> None:
        defaults = {
            "lr": lr, "betas": tuple(betas), "eps": eps, "weight_decay": weight_decay, "maximize": maximize,
            "foreach": foreach, "capturable": capturable, "decoupled_weight_decay": decoupled_weight_decay,
            "differentiable": differentiable,
        }  # fmt: skip
        checked_betas(defaults)
        super().__init__(params, defaults)

    def _buffers(self, group: Group) -> dict[str, float]:
        return {"exp_avg": 0, "exp_avg_sq": 0}

    def _formula(self, group: Group, counters: Counters) -> Formula:
        (beta1, beta2), step = checked_betas(group), counters["step"]
        step_size, unbiased = scalar(group["lr"]) / (1 - beta1**step), 1 - beta2**step
        limit = 2 / (1 - beta2) - 1
        length = limit - 2 * step * beta2**step / unbiased  # of the plain average that the second moment is worth
        if adapts := length > 5:
            step_size *= (unbiased * (length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length)) ** 0.5
        return _rule(adapts), (step_size, 1 - beta1, beta2, 1 - beta2, group["eps"])


@cache
def _rule(adapts: bool) -> Rule:
    def rule(xp: Any, g: Any, p: Any, buffers: Any, numbers: Any) -> tuple[Any, ...]:
        (mean, square), (step_size, rate1, beta2, rate2, eps) = buffers, numbers
        mean, square = mean + rate1 * (g - mean), square * beta2 + rate2 * g * g
        return p - step_size * (mean / (xp.sqrt(square) + eps) if adapts else mean), mean, square

    return rule
