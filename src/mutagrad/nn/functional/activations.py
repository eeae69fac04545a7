"""Activation functions."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ... import ops
from ...backends.copies import filled
from ...core import dtypes
from ...core.capture import computed
from ...core.lines import warn
from ...core.registry import named
from ...core.shapes import wrap_dim
from ...core.tensor import Tensor, check_tensor
from ...ops import activations, samplers
from .arguments import check_floating

SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """`max(x, 0)`."""
    return ops.relu_(input) if inplace else ops.relu(input)


def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """`x` where it is above `threshold`, and `value` elsewhere."""
    return activations.threshold(input, inplace, float(threshold), float(value))


def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> Tensor:
    """`x` clamped to a range. Unlike `clamp`, it has no gradient at the bounds."""
    if min_val > max_val:
        raise ValueError("min_val cannot be greater than max_val")
    return activations.hardtanh(input, inplace, float(min_val), float(max_val))


def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """`min(max(x, 0), 6)`."""
    return hardtanh(input, 0.0, 6.0, inplace)


def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """`x` where it is positive, and `negative_slope * x` elsewhere."""
    return activations.leaky_relu(input, inplace, float(negative_slope))


def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu` with a learnt slope: one for all, or one for each channel."""
    check_tensor(input, "prelu")
    check_tensor(weight, "prelu", "weight")
    if weight.dtype is not input.dtype:
        raise RuntimeError(f"prelu: Type promoting not supported. Got {input.dtype.title} and {weight.dtype.title}")
    if weight.ndim > 1:
        raise RuntimeError(f"prelu: Expected `weight` to be a scalar or 1D tensor, but got: ndim = {weight.ndim}")
    slopes, channels = weight.numel(), input.shape[1] if input.ndim > 1 else 1
    if slopes not in (1, channels):
        raise RuntimeError(
            "Mismatch of parameter numbers and input channel size. "
            f"Found parameter numbers = {slopes} and channel size = {channels}."
        )
    return activations.prelu(input, weight.reshape([slopes if dim == 1 else 1 for dim in range(input.ndim)]))


def _random_slopes(a: dtypes.Array, lower: float, upper: float) -> dtypes.Array:
    # PyTorch draws a double for each element that needs a slope, and none for the others.
    (negative,), slopes = (a <= 0).ravel().nonzero(), filled(np.empty(a.size, a.dtype), 1)
    slopes[negative] = samplers.draw(samplers.uniform, None, len(negative), dtypes.FLOAT64, lower, upper)
    return slopes.reshape(a.shape)


def rrelu(
    input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False, inplace: bool = False
) -> Tensor:
    """`leaky_relu` with slopes between two bounds: random ones in training, and otherwise their mean."""
    check_floating(input, "rrelu")
    if lower > upper:
        raise RuntimeError("Lower bound should be less than or equal to the upper bound")
    if not training:
        return leaky_relu(input, (lower + upper) / 2, inplace)
    slopes = computed(_random_slopes, input, float(lower), float(upper))
    return input.mul_(slopes) if inplace else input * slopes


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""
    return activations.elu(input, inplace, float(alpha), 1.0, 1.0)


def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """`elu`, scaled so that it keeps a mean of 0 and a variance of 1."""
    return activations.elu(input, inplace, SELU_ALPHA, SELU_SCALE, 1.0)


def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """`x` where it is positive, and `alpha * (exp(x / alpha) - 1)` elsewhere."""
    if alpha == 0:
        raise RuntimeError("ZeroDivisionError: alpha cannot be 0 for CELU")
    return activations.celu(input, inplace, float(alpha), 1.0, 1 / float(alpha))


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """`x` times the normal distribution function of `x`, exactly or by its "tanh" approximation."""
    if approximate not in ("none", "tanh"):
        raise RuntimeError("approximate argument must be either none or tanh.")
    return (activations.gelu if approximate == "none" else activations.tanh_gelu)(input, False)


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """`x * sigmoid(x)`."""
    return activations.silu(input, inplace)


def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """`x * tanh(softplus(x))`."""
    return activations.mish(input, inplace)


def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """`log(1 + exp(beta * x)) / beta`, or just `x` where `beta * x` is above `threshold`."""
    return activations.softplus(input, False, float(beta), float(threshold))


def softsign(input: Tensor) -> Tensor:
    """`x / (1 + |x|)`."""
    return input / (ops.abs(input) + 1)


def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """`relu6(x + 3) / 6`."""
    return activations.hardsigmoid(input, inplace)


def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """`x * hardsigmoid(x)`."""
    return activations.hardswish(input, inplace)


def logsigmoid(input: Tensor) -> Tensor:
    """`log(sigmoid(x))`, without underflow."""
    return activations.log_sigmoid(input, False)


def tanhshrink(input: Tensor) -> Tensor:
    """`x - tanh(x)`."""
    return input - ops.tanh(input)


def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """0 within `lambd` of 0, and `x` elsewhere."""
    return activations.hardshrink(input, False, float(lambd))


def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """`x` moved towards 0 by up to `lambd`."""
    if lambd < 0:
        raise RuntimeError(f"lambda must be in range [0, inf), but found to be {lambd}.")
    return activations.softshrink(input, False, float(lambd))


def glu(input: Tensor, dim: int = -1) -> Tensor:
    """The first half along `dim`, times the sigmoid of the second half."""
    check_floating(input, "glu")
    if not (shape := input._array.shape):
        raise RuntimeError("glu does not support scalars because halving size must be even")
    dim = wrap_dim(dim, len(shape))
    if shape[dim] % 2:
        raise RuntimeError(f"Halving dimension must be even, but dimension {dim} is size {shape[dim]}")
    return activations.glu.call(input, dim)


def _softmax_dim(function: str, input: Tensor, dim: int | None) -> int:
    if dim is not None:
        return dim
    warn(f"Implicit dimension choice for {function} has been deprecated. Change the call to include dim=X.")
    return 0 if input.ndim in (0, 1, 3) else 1


def softmax(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: dtypes.dtype | None = None) -> Tensor:
    """`exp(x) / exp(x).sum(dim)`, without overflow."""
    return ops.softmax(input, _softmax_dim("softmax", input, dim), dtype)


def log_softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: dtypes.dtype | None = None
) -> Tensor:
    """The logarithm of `softmax`, without underflow."""
    return ops.log_softmax(input, _softmax_dim("log_softmax", input, dim), dtype)


def softmin(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: dtypes.dtype | None = None) -> Tensor:
    """`softmax(-x)`."""
    return ops.softmax(ops.neg(input), _softmax_dim("softmin", input, dim), dtype)


def gumbel_softmax(logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1) -> Tensor:
    """A differentiable sample of a choice, at temperature `tau`. A `hard` one is one-hot, with the same gradient."""
    check_floating(logits, "gumbel_softmax")
    if eps != 1e-10:
        warn("`eps` parameter is deprecated and has no effect.")
    soft = ((logits - logits.new_empty(logits.shape).exponential_().log()) / tau).softmax(dim)
    if not hard:
        return soft
    return logits.new_zeros(logits.shape).scatter_(dim, soft.argmax(dim, keepdim=True), 1.0) - soft.detach() + soft


def _in_place(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def write(input: Tensor, *args: float, **keywords: float) -> Tensor:
        return function(input, *args, **keywords, inplace=True)

    return named(write, f"{function.__name__}_", f"`{function.__name__}`, in place.")


relu_, threshold_, hardtanh_ = _in_place(relu), _in_place(threshold), _in_place(hardtanh)
leaky_relu_, elu_, selu_, celu_ = _in_place(leaky_relu), _in_place(elu), _in_place(selu), _in_place(celu)
rrelu_ = _in_place(rrelu)
