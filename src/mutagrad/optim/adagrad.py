"""Adagrad."""

from __future__ import annotations

from typing import Any

from ..core.tensor import Tensor
from .fused import Counters, Formula, FusedOptimizer, scalar
from .optimizer import Group, ParamsT


class Adagrad(FusedOptimizer):
    """Divides the gradient by the root of the sum of its squares so far (Duchi et al., 2011)."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        defaults = {
            "lr": lr, "lr_decay": lr_decay, "eps": eps, "weight_decay": weight_decay,
            "initial_accumulator_value": initial_accumulator_value, "foreach": foreach, "maximize": maximize,
            "differentiable": differentiable, "fused": fused,
        }  # fmt: skip
        super().__init__(params, defaults, "lr_decay", "initial_accumulator_value")
        for group in self.param_groups:  # unlike other optimizers, it has its state before the first step
            for param in group["params"]:
                self.state[param].update(self._missing(group, param))

    def _buffers(self, group: Group) -> dict[str, float]:
        return {"sum": group["initial_accumulator_value"]}

    def _formula(self, group: Group, counters: Counters) -> Formula:
        return _rule, (scalar(group["lr"]) / (1 + (counters["step"] - 1) * group["lr_decay"]), group["eps"])


def _rule(xp: Any, g: Any, p: Any, buffers: Any, numbers: Any) -> tuple[Any, ...]:
    lr, eps = numbers
    total = buffers[0] + g * g
    return p - lr * g / (xp.sqrt(total) + eps), total
