"""Layer and batch normalisation. `nn.functional` checks their arguments.

An ordinary backward runs one kernel on the saved statistics, for all three gradients. A backward that will be
differentiated computes the statistics again from the input, since by-products have no history.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..backends import normalization as kernels
from ..core.dtypes import FLOAT32, Array
from ..core.gradients import as_partial, fit
from ..core.node import Edges
from ..core.op import Op
from ..core.rules import OpNode, Rule
from ..core.shapes import Shape
from ..core.xp import ARRAYS, Namespace, Value


class _NormNode(OpNode):
    __slots__ = ()

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        op: Any = self._op
        if xp is not ARRAYS or None in edges[: op.leading]:
            return super()._backward(xp, grad, edges)
        grads = op.gradients(xp, self._values(xp, grad, edges))
        return [None if edge is None else _handed(each, edge) for each, edge in zip(grads, edges)]


def _handed(grad: Array, edge: Any) -> Any:
    """A new array, as the node at `edge` takes it."""
    grad = grad.reshape(edge._out_shape)
    if grad.dtype is not edge._out_dtype:
        grad = fit(ARRAYS, grad, edge)
    return as_partial(ARRAYS, grad, owned=True) if edge._takes_partial else grad


class _Norm(Op):
    """`gradients` is written like a rule, and gives the gradients of the input, the weight and the bias together.

    It runs if the `leading` operands all want theirs, since only then is everything saved that it reads.
    """

    node_base = _NormNode

    def __init__(
        self,
        name: str,
        forward: Callable[..., Any],
        gradients: Callable[..., Any],
        leading: int = 1,
        **declaration: Any,
    ) -> None:
        super().__init__(name, forward, fresh=True, **declaration)
        self.gradients, self.leading = Rule(gradients, self.names), leading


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
    xp: Namespace, g: Array, a: Array, weight: Array | None, mean: Array, var: Array, rank: int, eps: float
) -> Any:
    return kernels.layer_norm_grads(_rows(g, rank), _rows(a, rank), _widened(weight), mean, var, eps)


def _layer_input_rule(
    xp: Namespace, g: Value, a: Value, weight: Value, mean: Value, var: Value, rank: int, eps: float
) -> Value:
    return _through_statistics(xp, g if weight is None else g * weight, a, _last(a, rank), eps)


def _layer_weight_rule(xp: Namespace, g: Value, a: Value, mean: Value, var: Value, rank: int, eps: float) -> Value:
    if xp is ARRAYS:
        return _layer_gradients(xp, g, a, None, mean, var, rank, eps)[1].reshape(a.shape[-rank:])
    return g * _standardised(xp, a, _last(a, rank), eps)[0]


def _layer_bias_rule(xp: Namespace, g: Value, rank: int) -> Value:
    return xp.sum(g[None], tuple(range(g.ndim + 1 - rank)), False) if xp is ARRAYS else g


# It normalises over the last `rank` dimensions.
layer_norm = _Norm(
    "native_layer_norm", _layer_norm, _layer_gradients, options=["rank", "eps"], checks=["a", "weight", "bias"],
    a=_layer_input_rule, weight=_layer_weight_rule, bias=_layer_bias_rule, extras=["mean", "var"],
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
    xp: Namespace, g: Array, a: Array, weight: Array | None, mean: Array, var: Array, eps: float
) -> Any:
    return kernels.batch_norm_grads(_channels(g), _channels(a), _widened(weight), mean, var, eps)


def _batch_input_rule(xp: Namespace, g: Value, a: Value, weight: Value, mean: Value, var: Value, eps: float) -> Value:
    return _through_statistics(xp, g if weight is None else g * by_channel(weight, g), a, _across(a), eps)


def _batch_weight_rule(xp: Namespace, g: Value, a: Value, mean: Value, var: Value, eps: float) -> Value:
    if xp is ARRAYS:
        return _batch_gradients(xp, g, a, None, mean, var, eps)[1]
    return xp.sum(g * _standardised(xp, a, _across(a), eps)[0], _across(a), False)


# What both batch normalisations declare, after the rules of their first two operands.
# Training takes the running statistics only because PyTorch checks their versions.
_BATCH: dict[str, Any] = {
    "bias": lambda xp, g: xp.sum(g, _across(g), False),
    "running_mean": None,
    "running_var": None,
    "options": ["eps"],
    "checks": ["a", "weight", "running_mean", "running_var"],
    "node": "NativeBatchNormBackward0",
}
batch_norm = _Norm(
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
    xp: Namespace, g: Array, a: Array, weight: Array, running_mean: Array, running_var: Array, eps: float
) -> Any:
    scale, mean, var = (np.asarray(_widened(each)) for each in (weight, running_mean, running_var))
    return kernels.batch_norm_grads(_channels(g), _channels(a), scale, mean, var, eps, frozen=True)


def _frozen_input_rule(xp: Namespace, g: Value, weight: Value, running_var: Value, eps: float) -> Value:
    gain = xp.rsqrt(running_var + eps)
    return g * by_channel(gain if weight is None else gain * weight, g)


def _frozen_weight_rule(
    xp: Namespace, g: Value, a: Value, running_mean: Value, running_var: Value, eps: float
) -> Value:
    return xp.sum(g * (a - by_channel(running_mean, a)), _across(a), False) * xp.rsqrt(running_var + eps)


frozen_batch_norm = _Norm(
    "frozen_batch_norm",
    _frozen,
    _frozen_gradients,
    leading=2,
    a=_frozen_input_rule,
    weight=_frozen_weight_rule,
    **_BATCH,
)
