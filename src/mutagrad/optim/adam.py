"""Adam."""

from __future__ import annotations

from typing import Any

from ..core.tensor import Tensor
from .fused import Counters, Formula, FusedOptimizer, scalar
from .optimizer import Group, ParamsT

_MOMENTS = {"exp_avg": 0.0, "exp_avg_sq": 0.0}
_WITH_PEAKS = _MOMENTS | {"max_exp_avg_sq": 0.0}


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
        checked_betas(defaults)
        super().__init__(params, defaults)

    def _buffers(self, group: Group) -> dict[str, float]:
        return _WITH_PEAKS if group["amsgrad"] else _MOMENTS

    def _formula(self, group: Group, counters: Counters) -> Formula:
        (beta1, beta2), step = checked_betas(group), counters["step"]
        corrected = scalar(group["lr"]) / (1 - beta1**step), (1 - beta2**step) ** -0.5
        return _rule, (*corrected, 1 - beta1, beta2, 1 - beta2, group["eps"])


def _rule(xp: Any, g: Any, p: Any, buffers: Any, numbers: Any) -> tuple[Any, ...]:
    (mean, square, *peaks), (step_size, correction, rate1, beta2, rate2, eps) = buffers, numbers
    mean, square = mean + rate1 * (g - mean), square * beta2 + rate2 * g * g
    peaks = [xp.maximum(peak, square) for peak in peaks]
    scale = xp.sqrt(peaks[0] if peaks else square) * correction + eps
    return p - step_size * mean / scale, mean, square, *peaks


def checked_betas(options: Group) -> tuple[float, float]:
    beta1, beta2 = options["betas"]
    if type(beta1) is not float or type(beta2) is not float:
        beta1, beta2 = scalar(beta1), scalar(beta2)
    if not (0 <= beta1 < 1 and 0 <= beta2 < 1):
        index, beta = (1, beta2) if 0 <= beta1 < 1 else (0, beta1)
        raise ValueError(f"Invalid beta parameter at index {index}: {beta}")
    return beta1, beta2
