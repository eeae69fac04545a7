"""Stochastic gradient descent."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import backends
from ..core.tensor import Tensor, wrap
from .fused import FusedOptimizer, check_options, matching, scalar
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
        check_options(
            defaults, {"lr": "learning rate", "momentum": "momentum value", "weight_decay": "weight_decay value"}
        )
        if nesterov and (momentum <= 0 or dampening != 0):
            raise ValueError("Nesterov momentum requires a momentum and zero dampening")
        super().__init__(params, defaults)

    def _plan(self, group: Group, params: list[Tensor], grads: list[Any]) -> tuple[list[Tensor], Callable[[], None]]:
        options: dict[str, Any] = {
            name: scalar(group[name]) for name in ("lr", "momentum", "dampening", "weight_decay")
        }
        options["nesterov"], options["maximize"] = bool(group["nesterov"]), bool(group["maximize"])
        arrays = [param._array for param in params]
        if not options["momentum"]:
            return [], lambda: backends.sgd_step(arrays, grads, None, first=False, **options)
        found = [self.state[param].get("momentum_buffer") for param in params]
        buffers = [wrap(np.zeros_like(array)) if old is None else old for old, array in zip(found, arrays)]
        velocities = matching(buffers, params, "momentum_buffer")
        new = [index for index, old in enumerate(found) if old is None]

        def update() -> None:
            if not new:
                return backends.sgd_step(arrays, grads, velocities, first=False, **options)
            # A new buffer starts as the gradient, without dampening.
            for array, grad, velocity, old in zip(arrays, grads, velocities, found):
                backends.sgd_step([array], [grad], [velocity], first=old is None, **options)
            for index in new:
                self.state[params[index]]["momentum_buffer"] = buffers[index]

        return buffers, update
