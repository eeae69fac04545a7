"""Activation functions. `nn.functional` gives them their signatures."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.dtypes import Array, scalar
from ..core.op import Op
from ..core.pointwise import Pointwise
from ..core.tensor import Tensor, check_tensor
from ..core.writes import InPlace
from ..core.xp import ARRAYS, Namespace, Value
from .choosing import bounded
from .declare import Rule
from .reductions import in_one_pass

NOT_FLOAT = "biuc"


class Activation:
    """A pointwise op in both its forms: `activation(input, inplace, *options)`.

    With a rule `from_result`, the in-place form saves its result. Otherwise it saves a copy of its input.
    That rule tells the sides of the kink by the result's sign, so it holds while the first option is not negative.
    """

    def __init__(
        self,
        name: str,
        forward: Callable[..., Array],
        rule: Rule,
        from_result: Rule | None = None,
        refuses: str = NOT_FLOAT,
        **declaration: Any,
    ) -> None:
        op = Pointwise(name, forward, a=rule, refuses=refuses, **declaration)
        self.name, self.call, self.write = name, op.call, InPlace(op).call
        self.write_without_copy: Callable[..., Tensor] | None = None
        if from_result is not None:
            node = op.node_class.__name__.replace("Backward0", "Backward1")
            twin = Pointwise(f"{name}_", forward, a=from_result, refuses=refuses, node=node, **declaration)
            self.write_without_copy = InPlace(twin).call

    def __call__(self, input: Tensor, inplace: bool, *options: float) -> Tensor:
        if not isinstance(input, Tensor):
            check_tensor(input, self.name)
        if not inplace:
            return self.call(input, *options)
        if self.write_without_copy is not None and options[0] >= 0:
            return self.write_without_copy(input, *options)
        return self.write(input, *options)


def _like(a: Array, number: float) -> Array:
    """The number in the dtype of `a`, which may be an integer one."""
    if a.dtype.kind == "u" and number < 0:
        raise RuntimeError("cannot do this on an unsigned type with negative limits")
    return np.asarray(number, a.dtype, like=a) if a.dtype.kind == "f" else scalar(number, a.dtype)


threshold = Activation(
    "threshold",
    lambda a, threshold, value: np.where(a <= _like(a, threshold), _like(a, value), a),
    lambda xp, g, a, threshold: xp.where(a <= threshold, 0, g),
    options=["threshold", "value"],
    refuses="bc",
)
hardtanh = Activation(
    "hardtanh",
    lambda a, min_val, max_val: bounded(a, _like(a, min_val), _like(a, max_val)),
    lambda xp, g, a, min_val, max_val: xp.where(a <= min_val, 0, xp.where(a >= max_val, 0, g)),
    options=["min_val", "max_val"],
    refuses="bc",
)
leaky_relu = Activation(
    "leaky_relu",
    lambda a, negative_slope: np.where(a > 0, a, a * negative_slope),
    lambda xp, g, a, negative_slope: xp.where(a > 0, g, g * negative_slope),
    lambda xp, g, out, negative_slope: xp.where(out > 0, g, g * negative_slope),
    options=["negative_slope"],
)
hardshrink = Activation(
    "hardshrink",
    lambda a, lambd: np.where(np.abs(a) <= lambd, 0, a),
    lambda xp, g, a, lambd: xp.where(xp.abs(a) <= lambd, 0, g),
    options=["lambd"],
)
softshrink = Activation(
    "softshrink",
    lambda a, lambd: a - bounded(a, -lambd, lambd),
    lambda xp, g, a, lambd: xp.where(xp.abs(a) <= lambd, 0, g),
    options=["lambd"],
)


def _elu(a: Array, alpha: float, scale: float, input_scale: float) -> Array:
    # One of the two terms is 0. That is several times faster than `np.where` on mixed signs.
    return (np.maximum(a, 0) + np.expm1(np.minimum(a, 0) * input_scale) * alpha) * scale


def _elu_rule(xp: Namespace, g: Value, a: Value, alpha: float, scale: float, input_scale: float) -> Value:
    below = xp.where(a > 0, 0, a)  # or an overflow on the unused side would put NaN in the second derivative
    return xp.where(a <= 0, g * xp.exp(below * input_scale) * (alpha * scale * input_scale), g * scale)


def _elu_from_result(xp: Namespace, g: Value, out: Value, alpha: float, scale: float, input_scale: float) -> Value:
    return xp.where(out <= 0, g * input_scale * (out + alpha * scale), g * scale)


elu, celu = (
    Activation(name, _elu, _elu_rule, _elu_from_result, options=["alpha", "scale", "input_scale"])
    for name in ("elu", "celu")
)


def _softplus(a: Array, beta: float, threshold: float) -> Array:
    scaled = a * beta
    return np.where(scaled > threshold, a, np.log1p(np.exp(scaled)) / beta)


softplus = Activation(
    "softplus",
    _softplus,
    lambda xp, g, a, beta, threshold: xp.where(a * beta > threshold, g, g * xp.sigmoid(a * beta)),
    options=["beta", "threshold"],
)
log_sigmoid = Activation(
    "log_sigmoid",
    lambda a: np.minimum(a, 0) - np.log1p(np.exp(-np.abs(a))),
    lambda xp, g, a: g * xp.sigmoid(-a),
)


def _silu_rule(xp: Namespace, g: Value, a: Value) -> Value:
    gate = xp.sigmoid(a)
    return g * gate * (1 + a * (1 - gate))


def _mish_gate(xp: Namespace, a: Value) -> Value:
    return xp.tanh(xp.softplus(a, 1.0, 20.0))


def _mish_rule(xp: Namespace, g: Value, a: Value) -> Value:
    gate = _mish_gate(xp, a)
    return g * (gate + a * xp.sigmoid(a) * (1 - gate * gate))


silu = Activation("silu", lambda a: a / (1 + np.exp(-a)), _silu_rule, refuses="biu")
mish = Activation("mish", lambda xp, a: a * _mish_gate(xp, a), _mish_rule)
hardsigmoid = Activation(
    "hardsigmoid",
    lambda a: bounded(a + 3, 0, 6) / 6,
    lambda xp, g, a: xp.where(xp.abs(a) < 3, g / 6, 0),
)
hardswish = Activation(
    "hardswish",
    lambda a: a * bounded(a + 3, 0, 6) / 6,
    lambda xp, g, a: xp.where(a <= -3, 0, xp.where(a < 3, g * (a / 3 + 0.5), g)),
)

_TANH_SCALE, _TANH_CUBIC = math.sqrt(2 / math.pi), 0.044715


# Ops of their own, so that a native loop can share the work of the two.
Pointwise(
    "normal_cdf", lambda a: 0.5 * (1 + ARRAYS.erf(a * math.sqrt(0.5))), a=lambda xp, g, a: g * xp.normal_pdf(a),
    refuses=NOT_FLOAT,
)  # fmt: skip
Pointwise(
    "normal_pdf", lambda a: np.exp(-0.5 * (a * a)) * (2 * math.pi) ** -0.5, a=lambda xp, g, a, out: -(g * a * out),
    refuses=NOT_FLOAT,
)  # fmt: skip


def _tanh_cdf(xp: Namespace, a: Value) -> Value:
    return 0.5 * (1 + xp.tanh(_TANH_SCALE * (a + _TANH_CUBIC * (a * a * a))))


def _tanh_gelu_rule(xp: Namespace, g: Value, a: Value) -> Value:
    cdf = _tanh_cdf(xp, a)
    return g * (cdf + 2 * _TANH_SCALE * a * cdf * (1 - cdf) * (1 + 3 * _TANH_CUBIC * (a * a)))


gelu = Activation(
    "gelu",
    lambda xp, a: a * xp.normal_cdf(a),
    lambda xp, g, a: g * (xp.normal_cdf(a) + a * xp.normal_pdf(a)),
)
tanh_gelu = Activation("tanh_gelu", lambda xp, a: a * _tanh_cdf(xp, a), _tanh_gelu_rule, node="GeluBackward0")

prelu = Pointwise(
    "prelu", lambda a, weight: np.where(a > 0, a, a * weight), refuses=NOT_FLOAT, node="PreluKernelBackward0",
    a=lambda xp, g, a, weight: xp.where(a > 0, g, g * weight),
    weight=lambda xp, g, a: xp.where(a > 0, 0, g * a),
    checks=["weight"],
)  # fmt: skip


def _value_and_logit(xp: Namespace, a: Value, dim: int) -> tuple[Value, Value]:
    half = a.shape[dim] // 2
    return xp.slice(a, dim, 0, half, 1), xp.slice(a, dim, half, 2 * half, 1)


_gated = in_one_pass(lambda xp, value, logit: value * xp.sigmoid(logit))
_through_gate = in_one_pass(lambda xp, gated, value, logit: gated * value * (1 - xp.sigmoid(logit)))


def _glu_rule(xp: Namespace, g: Value, a: Value, dim: int) -> Value:
    value, logit = _value_and_logit(xp, a, dim)
    gated = _gated(xp, g, logit)
    return xp.cat((gated, _through_gate(xp, gated, value, logit)), dim)


glu = Op(
    "glu", lambda a, dim: _gated(ARRAYS, *_value_and_logit(ARRAYS, a, dim)), a=_glu_rule, options=["dim"], fresh=True
)
