"""Resilient backpropagation."""

from __future__ import annotations

from typing import Any

from ..core.tensor import Tensor
from .fused import Counters, Formula, FusedOptimizer, scalar
from .optimizer import Group, ParamsT


class Rprop(FusedOptimizer):
    """Steps by the gradient's sign, further while that sign holds (Riedmiller and Braun, 1993)."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50),
        *,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        defaults = {
            "lr": lr, "etas": etas, "step_sizes": step_sizes, "foreach": foreach, "maximize": maximize,
            "differentiable": differentiable, "capturable": capturable,
        }  # fmt: skip
        if not 0 < etas[0] < 1 < etas[1]:
            raise ValueError(f"Invalid eta values: {etas[0]}, {etas[1]}")
        super().__init__(params, defaults)

    def _buffers(self, group: Group) -> dict[str, float]:
        return {"prev": 0, "step_size": scalar(group["lr"])}

    def _formula(self, group: Group, counters: Counters) -> Formula:
        return _rule, (*group["etas"], *group["step_sizes"])


def _rule(xp: Any, g: Any, p: Any, buffers: Any, numbers: Any) -> tuple[Any, ...]:
    (previous, size), (shrink, grow, least, most) = buffers, numbers
    agreement = g * previous
    size = xp.where(agreement > 0.0, size * grow, xp.where(agreement < 0.0, size * shrink, size))
    size = xp.minimum(xp.maximum(size, least), most)
    g = xp.where(agreement < 0.0, 0.0, g)  # after overshooting, rest for one step
    return xp.where(g > 0.0, p - size, xp.where(g < 0.0, p + size, p)), g, size
