"""Losses that are one node each, their reduction included. `nn.functional` makes their operands agree."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..backends import fused
from ..backends.copies import as_dtype
from ..backends.likelihood import nll, nll_grad
from ..backends.reductions import total
from ..core.dtypes import FLOAT16, FLOAT32, Array
from ..core.op import Op
from ..core.pointwise import Pointwise
from ..core.shapes import Shape
from ..core.xp import ARRAYS, Namespace, Value


def _widened(xp: Namespace, *values: Value) -> Sequence[Value]:
    """In float32, if the first is in float16: that is slow, and an element's share of a mean would underflow in it."""
    return [xp.cast(value, FLOAT32) for value in values] if xp.raw(values[0]).dtype is FLOAT16 else values


def _elementwise(name: str, losses: Callable[..., Array], *options: str, **rules: Any) -> Op:
    """Declare `name(a, target, *more, *options, reduction)`, from the loss of each element."""

    def forward(a: Array, target: Array, *rest: Any) -> Array:
        each = losses(*_widened(ARRAYS, a, target), *rest[:-1])
        if rest[-1] != "none":
            each = total(each, tuple(range(each.ndim)), False)
            each = each / a.size if rest[-1] == "mean" else each
        return as_dtype(np.asarray(each), a.dtype)

    return Op(name, forward, options=[*options, "reduction"], fresh=True, **rules)


def _share(g: Value, a: Value, reduction: str, factor: float = 1.0) -> Value:
    """The gradient of each element's loss, times a factor."""
    return g * (factor / (math.prod(a.shape) or 1) if reduction == "mean" else factor)


_squared_error = fused(lambda xp, a, target: (a - target) ** 2, np)
_scaled_error = fused(lambda xp, a, target, scale: (a - target) * scale, np)


def _squared_error_rule(xp: Namespace, g: Value, a: Value, target: Value, reduction: str) -> Value:
    a, target, g = _widened(xp, a, target, g)
    scale = _share(g, a, reduction, 2.0)
    return _scaled_error(a, target, scale) if xp is ARRAYS else (a - target) * scale


mse_loss = _elementwise(
    "mse_loss",
    _squared_error,
    a=_squared_error_rule,
    target=lambda xp, g, a, target, reduction: _squared_error_rule(xp, g, target, a, reduction),
)


def _huber_of(xp: Namespace, a: Value, target: Value, delta: float, scale: float) -> Value:
    distance = xp.abs(a - target)
    return xp.where(distance < delta, 0.5 * distance * distance, delta * (distance - 0.5 * delta)) * scale


_huber = fused(_huber_of, np)
_bounded_error = fused(
    lambda xp, a, target, delta, scale: xp.minimum(xp.maximum(a - target, -delta), delta) * scale, np
)


def _huber_rule(xp: Namespace, g: Value, a: Value, target: Value, delta: float, scale: float, reduction: str) -> Value:
    a, target, g = _widened(xp, a, target, g)
    scale = _share(g, a, reduction, scale)
    return _bounded_error(a, target, delta, scale) if xp is ARRAYS else (a - target).clamp(-delta, delta) * scale


huber_loss, smooth_l1_loss = (
    _elementwise(
        name, _huber, "delta", "scale", a=_huber_rule,
        target=lambda xp, g, a, target, delta, scale, reduction: _huber_rule(xp, g, target, a, delta, scale, reduction),
    )
    for name in ("huber_loss", "smooth_l1_loss")
)  # fmt: skip


def _weighted(values: Value, weight: Value | None) -> Value:
    return values if weight is None else values * weight


def _surprise_of(xp: Namespace, a: Value, target: Value) -> Value:
    """NaN where either operand is no probability."""
    # PyTorch bounds the logarithms, so that a confident mistake has a finite loss.
    loss = (target - 1) * xp.maximum(xp.log1p(-a), -100) - target * xp.maximum(xp.log(a), -100)
    return xp.where((target < 0) | (target > 1), math.nan, loss)


def _probability_slope_of(xp: Namespace, a: Value, target: Value, scale: Value, least: float) -> Value:
    variance = (1 - a) * a
    return (a - target) * scale / xp.where(variance < least, least, variance)


_surprise, _probability_slope = fused(_surprise_of, np), fused(_probability_slope_of, np)


def _binary_cross_entropy(a: Array, target: Array, weight: Array | None) -> Array:
    each = _surprise(a, target)
    if math.isnan(np.maximum.reduce(each, None, initial=0)):
        name = "target" if 0 <= a.min() <= a.max() <= 1 else "input"
        raise RuntimeError(f"all elements of {name} should be between 0 and 1")
    return _weighted(each, weight)


def _probability_rule(xp: Namespace, g: Value, a: Value, target: Value, weight: Value, reduction: str) -> Value:
    least = float(np.finfo(FLOAT16).smallest_subnormal) if xp.raw(a).dtype is FLOAT16 else 1e-12
    a, target, g = _widened(xp, a, target, g)
    operands = a, target, _share(g, a, reduction), least
    return _weighted(_probability_slope(*operands) if xp is ARRAYS else _probability_slope_of(xp, *operands), weight)


binary_cross_entropy = _elementwise(
    "binary_cross_entropy",
    _binary_cross_entropy,
    a=_probability_rule,
    target=lambda xp, g, a, weight, reduction: _weighted((xp.log1p(-a) - xp.log(a)) * _share(g, a, reduction), weight),
    weight=None,
    checks=["target"],
)


_logit_loss = fused(lambda xp, a, target: (1 - target) * a - xp.log_sigmoid(a), ARRAYS)
_logit_slope = fused(lambda xp, a, target, scale: (xp.sigmoid(a) - target) * scale, ARRAYS)


def _with_logits(a: Array, target: Array, weight: Array | None, pos_weight: Array | None) -> Array:
    if pos_weight is None:
        return _weighted(_logit_loss(a, target), weight)
    log_p = ARRAYS.log_sigmoid(a) * ((pos_weight - 1) * target + 1)
    return _weighted((1 - target) * a - log_p, weight)


def _logit_rule(
    xp: Namespace, g: Value, a: Value, target: Value, weight: Value, pos_weight: Value, reduction: str
) -> Value:
    a, target, g = _widened(xp, a, target, g)
    if pos_weight is None and xp is ARRAYS:
        return _weighted(_logit_slope(a, target, _share(g, a, reduction)), weight)
    positive, p = _weighted(target, pos_weight), xp.sigmoid(a)
    slope = (p if pos_weight is None else p * (positive + 1 - target)) - positive
    return _weighted(slope * _share(g, a, reduction), weight)


def _logit_target_rule(xp: Namespace, g: Value, a: Value, weight: Value, pos_weight: Value, reduction: str) -> Value:
    slope = -a if pos_weight is None else (1 - pos_weight) * xp.log_sigmoid(a) - a
    return _weighted(slope * _share(g, a, reduction), weight)


binary_cross_entropy_with_logits = _elementwise(
    "binary_cross_entropy_with_logits", _with_logits,
    a=_logit_rule, target=_logit_target_rule, weight=None, pos_weight=None, checks=["target"],
)  # fmt: skip


def _log_or_zero(xp: Namespace, target: Value) -> Value:
    return xp.log(xp.where(target == 0, 1, target))


# Each element's term of the Kullback-Leibler divergence, where 0 log 0 counts as 0.
divergence = Pointwise(
    "divergence", lambda xp, a, target: target * _log_or_zero(xp, target) - target * a, node="SubBackward0",
    a=lambda xp, g, target: -g * target,
    target=lambda xp, g, a, target: g * (xp.where(target == 0, 0, _log_or_zero(xp, target) + 1) - a),
)  # fmt: skip


def _nll_rule(
    xp: Namespace, g: Value, target: Value, weight: Value, a_shape: Shape, ignore_index: int, reduction: str
) -> Value:
    return xp.nll_loss_grad(g, target, weight, a_shape, ignore_index, reduction)


def _nll_grad_rule(xp: Namespace, g: Value, target: Value, weight: Value, ignore_index: int, reduction: str) -> Value:
    if reduction == "mean" and xp.values(xp.computed(np.all, target == ignore_index)):
        reduction = "sum"  # the mean of nothing is NaN, but its gradient is plain zeros
    return xp.nll_loss(g, target, weight, ignore_index, reduction)


# The loss is linear in the scores, so it and its gradient are each other's rules.
nll_loss, nll_loss2d = (
    Op(
        name,
        nll,
        a=_nll_rule,
        target=None,
        weight=None,
        options=["ignore_index", "reduction"],
        checks=["a"],
        fresh=True,
    )
    for name in ("nll_loss", "nll_loss2d")
)
Op(
    "nll_loss_grad", nll_grad, grad=_nll_grad_rule, target=None, weight=None,
    options=["shape", "ignore_index", "reduction"], node="NllLossBackwardBackward0",
)  # fmt: skip
