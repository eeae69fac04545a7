"""Layer and batch normalisation. `nn.functional` checks their arguments.

An ordinary backward runs one kernel on the saved statistics, for all three gradients. A backward that will be
differentiated computes the statistics again from the input, since by-products have no history.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..backends import normalization as kernels
from ..core.dtypes import FLOAT32, Array
from ..core.shapes import Shape
from ..core.xp import Namespace, Value
from .fused import Joint


def _widened(array: Array | None, shape: Shape = (-1,)) -> Array | None:
    """As the kernels take it."""
    return None if array is None else (array.astype(FLOAT32) if array.itemsize < 4 else array).reshape(shape)


def _like(result: Array, model: Array) -> Array:
    return result.reshape(model.shape).astype(model.dtype, copy=False)


def _standardised(xp: Namespace, a: Value, dims: Shape, eps: float) -> tuple[Value, Value]:
    """`a` with mean 0 and variance 1 over `dims`, and the factor that scaled it."""
    centred = a - xp.mean(a, dims, True)
    gain = xp.rsqrt(xp.mean(centred * centred, dims, True) + eps)
    return centred * gain, gain


def _through_statistics(xp: Namespace, g: Value, a: Value, dims: Shape, eps: float) -> Value:
    """The gradient of `a`, from that of its standardised values."""
    unit, gain = _standardised(xp, a, dims, eps)
    return (g - xp.mean(g, dims, True) - unit * xp.mean(g * unit, dims, True)) * gain


def _rows(array: Array, rank: int) -> Any:
    return _widened(array, (math.prod(array.shape[:-rank]), math.prod(array.shape[-rank:])))


def _last(a: Value, rank: int) -> Shape:
    return tuple(range(a.ndim - rank, a.ndim))


def _layer_norm(a: Array, weight: Array | None, bias: Array | None, rank: int, eps: float) -> tuple[Array, ...]:
    out, mean, var = kernels.layer_norm(_rows(a, rank), _widened(weight), _widened(bias), eps)
    return _like(out, a), mean, var


def _layer_gradients(
    wanted: Sequence[bool], g: Array, a: Array, weight: Array | None, mean: Array, var: Array, rank: int, eps: float
) -> Any:
    if a is None:  # only the bias wants one
        return None
    return kernels.layer_norm_grads(_rows(g, rank), _rows(a, rank), _widened(weight), mean, var, eps)


def _layer_input_rule(
    xp: Namespace, g: Value, a: Value, weight: Value, mean: Value, var: Value, rank: int, eps: float
) -> Value:
    return _through_statistics(xp, g if weight is None else g * weight, a, _last(a, rank), eps)


def _layer_weight_rule(xp: Namespace, g: Value, a: Value, mean: Value, var: Value, rank: int, eps: float) -> Value:
    return g * _standardised(xp, a, _last(a, rank), eps)[0]


# It normalises over the last `rank` dimensions.
layer_norm = Joint(
    "native_layer_norm", _layer_norm, _layer_gradients, options=["rank", "eps"], checks=["a", "weight", "bias"],
    a=_layer_input_rule, weight=_layer_weight_rule, bias=lambda xp, g: g, extras=["mean", "var"],
)  # fmt: skip


def _channels(array: Array) -> Any:
    return _widened(array, (*array.shape[:2], math.prod(array.shape[2:])))


def _across(a: Value) -> Shape:
    """All dimensions but the channels'."""
    return (0, *range(2, a.ndim))


def by_channel(vector: Value, like: Value) -> Value:
    """One value for each channel, shaped to broadcast against (batch, channel, ...)."""
    return vector.reshape(vector.shape + (1,) * (like.ndim - 2))


def _batch_norm(a: Array, weight: Array | None, bias: Array | None, _: Any, __: Any, eps: float) -> tuple[Array, ...]:
    out, mean, var = kernels.batch_norm(_channels(a), _widened(weight), _widened(bias), eps)
    return _like(out, a), mean, var


def _batch_gradients(
    wanted: Sequence[bool], g: Array, a: Array, weight: Array | None, mean: Array, var: Array, eps: float
) -> Any:
    if a is None:  # only the bias wants one
        return None
    return kernels.batch_norm_grads(_channels(g), _channels(a), _widened(weight), mean, var, eps)


def _batch_input_rule(xp: Namespace, g: Value, a: Value, weight: Value, mean: Value, var: Value, eps: float) -> Value:
    return _through_statistics(xp, g if weight is None else g * by_channel(weight, g), a, _across(a), eps)


def _batch_weight_rule(xp: Namespace, g: Value, a: Value, mean: Value, var: Value, eps: float) -> Value:
    return xp.sum(g * _standardised(xp, a, _across(a), eps)[0], _across(a), False)


# What both batch normalisations declare, after the rules of their first two operands.
# Training takes the running statistics only because PyTorch checks their versions.
_BATCH: dict[str, Any] = {
    "bias": lambda xp, g: xp.sum(g, _across(g), False),
    "running_mean": None,
    "running_var": None,
    "fresh": True,
    "options": ["eps"],
    "checks": ["a", "weight", "running_mean", "running_var"],
    "node": "NativeBatchNormBackward0",
}
batch_norm = Joint(
    "native_batch_norm",
    _batch_norm,
    _batch_gradients,
    a=_batch_input_rule,
    weight=_batch_weight_rule,
    extras=["mean", "var"],
    **_BATCH,
)


def _frozen(a: Array, *rest: Any) -> Array:
    weight, bias, mean, var = map(_widened, rest[:-1])
    return _like(kernels.frozen_batch_norm(_channels(a), weight, bias, np.asarray(mean), np.asarray(var), rest[-1]), a)


def _frozen_gradients(
    wanted: Sequence[bool], g: Array, a: Array, weight: Array, running_mean: Array, running_var: Array, eps: float
) -> Any:
    if not (wanted[0] and wanted[1]):  # then not all of these were saved
        return None
    scale, mean, var = (np.asarray(_widened(each)) for each in (weight, running_mean, running_var))
    return kernels.batch_norm_grads(_channels(g), _channels(a), scale, mean, var, eps, frozen=True)


def _frozen_input_rule(xp: Namespace, g: Value, weight: Value, running_var: Value, eps: float) -> Value:
    gain = xp.rsqrt(running_var + eps)
    return g * by_channel(gain if weight is None else gain * weight, g)


def _frozen_weight_rule(
    xp: Namespace, g: Value, a: Value, running_mean: Value, running_var: Value, eps: float
) -> Value:
    return xp.sum(g * (a - by_channel(running_mean, a)), _across(a), False) * xp.rsqrt(running_var + eps)


frozen_batch_norm = Joint(
    "frozen_batch_norm",
    _frozen,
    _frozen_gradients,
    a=_frozen_input_rule,
    weight=_frozen_weight_rule,
    **_BATCH,
)
