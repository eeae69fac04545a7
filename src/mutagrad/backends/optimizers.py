"""Optimizer steps. Each update is one formula, which runs on NumPy or becomes one native loop."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .fusion import fused_update
from .settings import fitted

Arrays = Sequence[np.ndarray]


@fitted
def _sgd_update(decays: bool, has_momentum: bool, nesterov: bool, maximize: bool, first: bool) -> Callable:
    def rule(xp: Any, g: Any, p: Any, *rest: Any) -> tuple:
        *buffers, lr, momentum, undamped, weight_decay = rest
        if maximize:
            g = -g
        if decays:
            g = g + weight_decay * p
        if not has_momentum:
            return (p - lr * g,)
        buffer = g if first else buffers[0] * momentum + undamped * g
        return p - lr * (g + momentum * buffer if nesterov else buffer), buffer

    return fused_update(rule, 2 if has_momentum else 1)


@fitted
def _adam_update(decays: bool, decoupled: bool, amsgrad: bool, maximize: bool) -> Callable:
    def rule(xp: Any, g: Any, p: Any, mean: Any, square: Any, *rest: Any) -> tuple:
        *peaks, step_size, correction, rate1, beta2, rate2, eps, decay = rest
        if maximize:
            g = -g
        if decays and decoupled:
            p = p * decay
        elif decays:
            g = g + decay * p
        mean = mean + rate1 * (g - mean)
        square = square * beta2 + rate2 * g * g
        if amsgrad:
            peaks = [xp.maximum(peaks[0], square)]
        scale = xp.sqrt(peaks[0] if amsgrad else square) * correction + eps
        return p - step_size * mean / scale, mean, square, *peaks

    return fused_update(rule, 4 if amsgrad else 3)


def sgd_step(
    params: Arrays,
    grads: Arrays,
    buffers: Arrays | None,
    *,
    lr: float,
    momentum: float,
    dampening: float,
    weight_decay: float,
    nesterov: bool,
    maximize: bool,
    first: bool,
) -> None:
    """One step of SGD, in place. With `first`, the momentum buffers start from the gradients."""
    update = _sgd_update(weight_decay != 0, buffers is not None, nesterov, maximize, first)
    numbers = float(lr), float(momentum), 1.0 - float(dampening), float(weight_decay)
    state = [params] if buffers is None else [params, buffers]
    for arrays in zip(grads, *state, strict=True):
        update(*arrays, *numbers)


def adam_step(
    params: Arrays,
    grads: Arrays,
    exp_avgs: Arrays,
    exp_avg_sqs: Arrays,
    max_exp_avg_sqs: Arrays | None,
    steps: Sequence[float],
    *,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    weight_decay: float,
    decoupled: bool,
    maximize: bool,
) -> None:
    """One step of Adam, in place. `steps` counts this step too, and `decoupled` makes it AdamW."""
    update = _adam_update(weight_decay != 0, decoupled, max_exp_avg_sqs is not None, maximize)
    lr, beta1, beta2 = float(lr), float(beta1), float(beta2)
    shared = (
        1 - beta1,
        beta2,
        1 - beta2,
        float(eps),
        float(1 - lr * weight_decay if decoupled else weight_decay),
    )
    state = [params, exp_avgs, exp_avg_sqs] + ([] if max_exp_avg_sqs is None else [max_exp_avg_sqs])
    for step, *arrays in zip(map(float, steps), grads, *state, strict=True):
        update(*arrays, lr / (1 - beta1**step), (1 - beta2**step) ** -0.5, *shared)
