"""NAdam."""

from __future__ import annotations

from typing import Any

from ..core.tensor import Tensor
from .adam import checked_betas
from .fused import Counters, Formula, FusedOptimizer, counter_dtype, scalar
from .optimizer import Group, ParamsT


class NAdam(FusedOptimizer):
    """Adam with Nesterov momentum (Dozat, 2016)."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum_decay: float = 4e-3,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
    ) -> None:
        defaults = {
            "lr": lr, "betas": tuple(betas), "eps": eps, "weight_decay": weight_decay, "momentum_decay": momentum_decay,
            "decoupled_weight_decay": decoupled_weight_decay, "maximize": maximize, "foreach": foreach,
            "capturable": capturable, "differentiable": differentiable,
        }  # fmt: skip
        checked_betas(defaults)
        super().__init__(params, defaults, "momentum_decay")

    def _counters(self, group: Group) -> Counters:
        return {"step": 0.0, "mu_product": 1.0}

    def _buffers(self, group: Group) -> dict[str, float]:
        return {"exp_avg": 0, "exp_avg_sq": 0}

    def _formula(self, group: Group, counters: Counters) -> Formula:
        (beta1, beta2), lr, step = checked_betas(group), scalar(group["lr"]), counters["step"]
        mu, mu_next = (beta1 * (1 - 0.5 * 0.96 ** (at * group["momentum_decay"])) for at in (step, step + 1))
        stored = counter_dtype().type  # this step uses the product as it will be stored
        product = counters["mu_product"] = float(stored(counters["mu_product"]) * stored(mu))
        weights = lr * (1 - mu) / (1 - product), lr * mu_next / (1 - product * mu_next)
        return _rule, (*weights, 1 - beta1, beta2, 1 - beta2, 1 / (1 - beta2**step), group["eps"])


def _rule(xp: Any, g: Any, p: Any, buffers: Any, numbers: Any) -> tuple[Any, ...]:
    (mean, square), (of_gradient, of_mean, rate1, beta2, rate2, correction, eps) = buffers, numbers
    mean, square = mean + rate1 * (g - mean), square * beta2 + rate2 * g * g
    return p - (of_gradient * g + of_mean * mean) / (xp.sqrt(square * correction) + eps), mean, square
