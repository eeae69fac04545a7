"""Layer and batch normalisation. `nn.functional` checks their arguments.

An ordinary backward runs the backend's kernels on the saved statistics. A backward that will be differentiated
computes the statistics again from the input, since by-products have no history.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..backends import normalization as kernels
from ..core.dtypes import FLOAT32, Array
from ..core.op import Op
from ..core.shapes import Shape
from ..core.xp import ARRAYS, Namespace, Value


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


def _layer_input_rule(
    xp: Namespace, g: Value, a: Value, weight: Value, mean: Value, var: Value, rank: int, eps: float
) -> Value:
    if xp is ARRAYS:
        return _like(kernels.layer_norm_input_grad(_rows(g, rank), _rows(a, rank), _widened(weight), mean, var, eps), a)
    return _through_statistics(xp, g if weight is None else g * weight, a, _last(a, rank), eps)


def _layer_weight_rule(xp: Namespace, g: Value, a: Value, mean: Value, var: Value, rank: int, eps: float) -> Value:
    if xp is ARRAYS:
        return kernels.layer_norm_weight_grad(_rows(g, rank), _rows(a, rank), mean, var, eps).reshape(a.shape[-rank:])
    return g * _standardised(xp, a, _last(a, rank), eps)[0]


def _layer_bias_rule(xp: Namespace, g: Value, rank: int) -> Value:
    return kernels.channel_sums(_rows(g, rank)[..., None]).reshape(g.shape[-rank:]) if xp is ARRAYS else g


# It normalises over the last `rank` dimensions.
layer_norm = Op(
    "native_layer_norm", _layer_norm, a=_layer_input_rule, weight=_layer_weight_rule, bias=_layer_bias_rule,
    options=["rank", "eps"], extras=["mean", "var"], checks=["a", "weight", "bias"], fresh=True,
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


def _batch_input_rule(xp: Namespace, g: Value, a: Value, weight: Value, mean: Value, var: Value, eps: float) -> Value:
    if xp is ARRAYS:
        return _like(kernels.batch_norm_input_grad(_channels(g), _channels(a), _widened(weight), mean, var, eps), a)
    return _through_statistics(xp, g if weight is None else g * by_channel(weight, g), a, _across(a), eps)


def _batch_weight_rule(xp: Namespace, g: Value, a: Value, mean: Value, var: Value, eps: float) -> Value:
    if xp is ARRAYS:
        return kernels.batch_norm_weight_grad(_channels(g), _channels(a), mean, var, eps)
    return xp.sum(g * _standardised(xp, a, _across(a), eps)[0], _across(a), False)


def _batch_op(name: str, forward: Callable[..., Any], **declaration: Any) -> Op:
    """Declare `name(a, weight, bias, running_mean, running_var, eps)`."""
    return Op(
        name, forward, **declaration,
        bias=lambda xp, g: kernels.channel_sums(_channels(g)) if xp is ARRAYS else xp.sum(g, _across(g), False),
        running_mean=None, running_var=None, options=["eps"], checks=["a", "weight", "running_mean", "running_var"],
        fresh=True, node="NativeBatchNormBackward0",
    )  # fmt: skip


# It takes the running statistics only because PyTorch checks their versions.
batch_norm = _batch_op(
    "native_batch_norm", _batch_norm, a=_batch_input_rule, weight=_batch_weight_rule, extras=["mean", "var"]
)


def _frozen(a: Array, *rest: Any) -> Array:
    weight, bias, mean, var = map(_widened, rest[:-1])
    return _like(kernels.frozen_batch_norm(_channels(a), weight, bias, np.asarray(mean), np.asarray(var), rest[-1]), a)


def _frozen_input_rule(xp: Namespace, g: Value, weight: Value, running_var: Value, eps: float) -> Value:
    gain = xp.rsqrt(running_var + eps)
    return g * by_channel(gain if weight is None else gain * weight, g)


def _frozen_weight_rule(
    xp: Namespace, g: Value, a: Value, running_mean: Value, running_var: Value, eps: float
) -> Value:
    return xp.sum(g * (a - by_channel(running_mean, a)), _across(a), False) * xp.rsqrt(running_var + eps)


frozen_batch_norm = _batch_op("frozen_batch_norm", _frozen, a=_frozen_input_rule, weight=_frozen_weight_rule)
