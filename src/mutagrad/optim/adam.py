"""Adam."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import backends
from ..core.tensor import Tensor, wrap
from .fused import FusedOptimizer, check_options, counter_dtype, matching, scalar
from .optimizer import Group, ParamsT

MOMENTS = ("exp_avg", "exp_avg_sq", "max_exp_avg_sq")  # the last only with amsgrad


class Adam(FusedOptimizer):
    """Adam (Kingma and Ba, 2014). `foreach`, `capturable` and `fused` are hints: a step is always fused."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float | Tensor, float | Tensor] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        defaults = {
            "lr": lr, "betas": tuple(betas), "eps": eps, "weight_decay": weight_decay, "amsgrad": amsgrad,
            "maximize": maximize, "foreach": foreach, "capturable": capturable, "differentiable": differentiable,
            "fused": fused, "decoupled_weight_decay": decoupled_weight_decay,
        }  # fmt: skip
        check_options(defaults, {"lr": "learning rate", "eps": "epsilon value", "weight_decay": "weight_decay value"})
        checked_betas(defaults)
        super().__init__(params, defaults)

    def _start(self, param: Tensor, names: tuple[str, ...]) -> None:
        """Complete a parameter's state. Old checkpoints hold the step as a number."""
        state = self.state[param]
        if not isinstance(step := state.get("step", 0), Tensor):
            state["step"] = wrap(np.array(step, counter_dtype()))
        for name in names:
            if name not in state:
                state[name] = wrap(np.zeros_like(param._array))

    def _plan(self, group: Group, params: list[Tensor], grads: list[Any]) -> tuple[list[Tensor], Callable[[], None]]:
        names = MOMENTS if group["amsgrad"] else MOMENTS[:2]
        states = [self.state[param] for param in params]
        for param, state in zip(params, states):
            if names[-1] not in state or not isinstance(state.get("step"), Tensor):
                self._start(param, names)
        steps = [state["step"] for state in states]
        counts = [step._array.item() + 1 for step in steps]
        changed, moments = steps.copy(), []
        for name in names:
            tensors = [state[name] for state in states]
            changed += tensors
            moments.append(matching(tensors, params, name))
        peaks = moments[2] if group["amsgrad"] else None
        beta1, beta2 = checked_betas(group)
        lr, eps, weight_decay = scalar(group["lr"]), scalar(group["eps"]), scalar(group["weight_decay"])

        def update() -> None:
            backends.adam_step(
                [param._array for param in params], grads, moments[0], moments[1], peaks, counts,
                lr=lr, beta1=beta1, beta2=beta2, eps=eps, weight_decay=weight_decay,
                decoupled=bool(group["decoupled_weight_decay"]), maximize=bool(group["maximize"]),
            )  # fmt: skip
            for step, count in zip(steps, counts):
                step._array[()] = count

        return changed, update


def checked_betas(options: Group) -> tuple[float, float]:
    beta1, beta2 = map(scalar, options["betas"])
    for index, beta in (0, beta1), (1, beta2):
        if not 0 <= beta < 1:
            raise ValueError(f"Invalid beta parameter at index {index}: {beta}")
    return beta1, beta2
