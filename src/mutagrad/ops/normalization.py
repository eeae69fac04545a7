"""Layer, group, batch and root-mean-square normalisation. `nn.functional` checks their arguments.

An ordinary backward runs one kernel on the saved statistics, for all three gradients. A backward that will be
differentiated computes the statistics again from the input, since by-products have no history.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..backends.copies import as_dtype
from ..backends.geometry import Grouping
from ..backends.normalization import normalised, normalised_grads
from ..core.dtypes import FLOAT32, Array
from ..core.pointwise import Pointwise
from ..core.xp import Namespace, Value
from .declare import forms
from .fused import Joint


def _widened(*arrays: Any) -> list[Any]:
    """The kernels take no 16-bit floats."""
    return [array if array is None or array.itemsize >= 4 else as_dtype(array, FLOAT32) for array in arrays]


def _forward(a: Array, weight: Array | None, bias: Array | None, grouping: Grouping, eps: float, *given: Array) -> Any:
    if a.itemsize >= 4:
        return normalised(a, weight, bias, grouping, eps, *given)
    out, mean, var = _forward(*_widened(a, weight, bias), grouping, eps, *_widened(*given))
    return as_dtype(out, a.dtype), mean, var


def _gradients(
    wanted: Sequence[bool], g: Array, a: Array, weight: Array, mean: Array, var: Array, grouping: Grouping, eps: float
) -> Any:
    if a is None:  # only the bias wants one
        return None
    if a.itemsize < 4:
        g, a, weight = _widened(g, a, weight)
    return normalised_grads(g, a, weight, mean, var, grouping, eps, False)


def _standardised(xp: Namespace, a: Value, grouping: Grouping, eps: float) -> tuple[Value, Value]:
    """`a` in the grouping's shape, with mean 0 and variance 1, and the factor that scaled it."""
    centred = _centred(xp, a.reshape(grouping.shape), grouping)
    gain = xp.rsqrt(xp.mean(centred * centred, grouping.dims, True) + eps)
    return centred * gain, gain


def _centred(xp: Namespace, a: Value, grouping: Grouping) -> Value:
    return a - xp.mean(a, grouping.dims, True) if grouping.centred else a


def _by_channel(vector: Value, grouping: Grouping) -> Value:
    return vector.reshape(*grouping.shape[1:3], 1)


def _input_rule(
    xp: Namespace, g: Value, a: Value, weight: Value, mean: Value, var: Value, grouping: Grouping, eps: float
) -> Value:
    (standard, gain), g = _standardised(xp, a, grouping, eps), g.reshape(grouping.shape)
    g = g if weight is None else g * _by_channel(weight, grouping)
    return ((_centred(xp, g, grouping) - standard * xp.mean(g * standard, grouping.dims, True)) * gain).reshape(a.shape)


def _bias_rule(xp: Namespace, g: Value, grouping: Grouping) -> Value:
    return xp.sum(g.reshape(grouping.shape), (0, 3), False).reshape(grouping.parameters)


def _weight_rule(xp: Namespace, g: Value, a: Value, mean: Value, var: Value, grouping: Grouping, eps: float) -> Value:
    return _bias_rule(xp, g.reshape(grouping.shape) * _standardised(xp, a, grouping, eps)[0], grouping)


_RULES: dict[str, Any] = {"a": _input_rule, "weight": _weight_rule, "bias": _bias_rule, "extras": ["mean", "var"]}
_OPTIONS: dict[str, Any] = {"options": ["grouping", "eps"], "fresh": True}

layer_norm = Joint("native_layer_norm", _forward, _gradients, checks=["a", "weight", "bias"], **_RULES, **_OPTIONS)
group_norm = Joint("native_group_norm", _forward, _gradients, checks=["a", "weight"], **_RULES, **_OPTIONS)
rms_norm = Joint("fused_rms_norm", _forward, _gradients, **_RULES, **_OPTIONS)

# Training takes the running statistics only because PyTorch checks their versions.
_BATCH: dict[str, Any] = {
    "running_mean": None,
    "running_var": None,
    "checks": ["a", "weight", "running_mean", "running_var"],
    "node": "NativeBatchNormBackward0",
    **_OPTIONS,
}
batch_norm = Joint(
    "native_batch_norm", lambda a, weight, bias, _, __, grouping, eps: _forward(a, weight, bias, grouping, eps),
    _gradients, **_RULES, **_BATCH,
)  # fmt: skip


def _frozen(a: Array, weight: Array, bias: Array, mean: Array, var: Array, grouping: Grouping, eps: float) -> Array:
    return _forward(a, weight, bias, grouping, eps, mean, var)[0]


def _frozen_gradients(
    wanted: Sequence[bool], g: Array, a: Array, weight: Array, running_mean: Array, running_var: Array,
    grouping: Grouping, eps: float,
) -> Any:  # fmt: skip
    if not (wanted[0] and wanted[1]):  # then not all of these were saved
        return None
    g, a, weight, mean, var = _widened(g, a, weight, running_mean, running_var)
    return normalised_grads(g, a, weight, mean, var, grouping, eps, True)


def _frozen_input_rule(xp: Namespace, g: Value, weight: Value, running_var: Value, eps: float) -> Value:
    gain = xp.rsqrt(running_var + eps)
    return g * (gain if weight is None else gain * weight).reshape(gain.shape + (1,) * (g.ndim - 2))


def _frozen_weight_rule(
    xp: Namespace, g: Value, a: Value, running_mean: Value, running_var: Value, grouping: Grouping, eps: float
) -> Value:
    centred = a.reshape(grouping.shape) - _by_channel(running_mean, grouping)
    return _bias_rule(xp, g.reshape(grouping.shape) * centred, grouping) * xp.rsqrt(running_var + eps)


frozen_batch_norm = Joint(
    "frozen_batch_norm", _frozen, _frozen_gradients,
    a=_frozen_input_rule, weight=_frozen_weight_rule, bias=_bias_rule, **_BATCH,
)  # fmt: skip

# A running statistic takes in the latest one. Nothing that is updated so has a history.
_, follow = forms(
    Pointwise(
        "running_average", lambda xp, a, latest, keep, take: a * keep + latest * take,
        a=None, latest=None, keep=None, take=None,
    )
)  # fmt: skip
