"""Normalisation by the statistics of a sample, or of a batch."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

from ...backends.normalization import by_batch, by_group, by_layer
from ...core import dtypes
from ...core.dtypes import FLOAT32, FLOAT64
from ...core.shapes import Shape, integers
from ...core.state import thread
from ...core.tensor import Tensor, check_tensor
from ...ops import normalization
from .arguments import check_constant, check_floating
from .padding import pad

_EPSILON = {FLOAT32: 2.0**-23, FLOAT64: 2.0**-52}


def _usual(input: Tensor, shape: Any, *parameters: Tensor | None) -> bool:
    """Whether the input is float32 or float64, and the parameters have its dtype and this shape."""
    if not isinstance(input, Tensor):
        return False
    dtype = input._array.dtype
    for each in parameters:
        if each is not None and not (
            isinstance(each, Tensor) and each._array.dtype is dtype and each._array.shape == shape
        ):
            return False
    return dtype is FLOAT32 or dtype is FLOAT64


def _usual_rank(input: Tensor, shape: Any, *parameters: Tensor | None) -> int:
    """How many trailing dimensions are normalised, or 0 if the arguments have to be checked."""
    if type(shape) is tuple and set(map(type, shape)) == {int} and _usual(input, shape, *parameters):
        return len(shape) if input._array.shape[-len(shape) :] == shape else 0
    return 0


def _check_dtypes(function: str, input: Tensor, **others: Tensor | None) -> None:
    """They must all agree, except that a 16-bit input may have float32 parameters."""
    check_floating(input, function)
    for name, other in others.items():
        if other is not None:
            check_tensor(other, function, name)
            if other.dtype is not input.dtype and (input._array.itemsize > 2 or other.dtype is not dtypes.float32):
                raise RuntimeError(
                    f"mixed dtype (CPU): expected scalar type {input.dtype.title} but found {other.dtype.title} "
                    f"for the {name} of {function}()"
                )


def _like(out: Tensor, input: Tensor) -> Tensor:
    """An op gives float32 for bfloat16 with float32 parameters."""
    return out if out._array.dtype is input._array.dtype else out.to(input.dtype)


def _trailing(input: Tensor, normalized_shape: Sequence[int], **parameters: Tensor | None) -> Shape:
    shape = integers((normalized_shape,), "normalized_shape")
    if not shape:
        raise RuntimeError("Expected normalized_shape to be at least 1-dimensional, but got normalized_shape = []")
    for name, parameter in parameters.items():
        if parameter is not None and parameter._array.shape != shape:
            raise RuntimeError(
                f"Expected {name} to be of same shape as normalized_shape, but got {name} of shape "
                f"{list(parameter.shape)} and normalized_shape = {list(shape)}"
            )
    if input._array.shape[-len(shape) :] != shape:
        raise RuntimeError(
            f"Given normalized_shape={list(shape)}, expected input with shape [*, {', '.join(map(str, shape))}], "
            f"but got input of size{list(input.shape)}"
        )
    return shape


def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Give the last dimensions a mean of 0 and a variance of 1, then scale and shift each element."""
    if not (rank := _usual_rank(input, normalized_shape, weight, bias)):
        _check_dtypes("layer_norm", input, weight=weight, bias=bias)
        rank = len(_trailing(input, normalized_shape, weight=weight, bias=bias))
    return _like(
        normalization.layer_norm(input, weight, bias, by_layer(input._array.shape, rank), float(eps))[0], input
    )


def rms_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    """Divide by the root mean square of the last dimensions, then scale each element."""
    if (rank := _usual_rank(input, normalized_shape, weight)) and not thread.state.strict:  # PyTorch composes it
        eps = _EPSILON[input._array.dtype] if eps is None else float(eps)
        return normalization.rms_norm(input, weight, None, by_layer(input._array.shape, rank, False), eps)[0]
    check_floating(input, "rms_norm", also="c")
    dims = tuple(range(-len(_trailing(input, normalized_shape, weight=weight)), 0))
    wide = input.float() if input._array.itemsize < 4 else input
    eps = dtypes.finfo(wide.dtype).eps if eps is None else eps
    out = wide * ((wide * wide).mean(dims, keepdim=True) + eps).rsqrt()
    return (out if weight is None else out * weight).to(input.dtype)


def _check_channels(function: str, input: Tensor, **vectors: Tensor | None) -> None:
    if (
        isinstance(input, Tensor)
        and (channels := input._array.shape[1:2])
        and _usual(input, channels, *vectors.values())
    ):
        return
    _check_dtypes(function, input, **vectors)
    if input._array.ndim < 2:
        raise RuntimeError(f"Expected at least 2 dimensions for input tensor but received {input.ndim}")
    for name, vector in vectors.items():
        if vector is not None and vector._array.shape != channels:
            raise RuntimeError(
                f"{name} should contain {channels[0]} elements not {vector.numel()}: expected a vector of size equal "
                f"to the number of channels in input, but got shape {list(vector.shape)} for input {list(input.shape)}"
            )


def _check_running(function: str, mean: Tensor | None, var: Tensor | None, needed: bool) -> None:
    if needed and (mean is None or var is None):
        raise RuntimeError("running_mean and running_var must be defined in evaluation mode")
    if (mean is None) != (var is None):
        raise ValueError("running_mean and running_var must either both be None or neither be None")
    if mean is not None:
        check_constant(function, "running_mean", mean)
        check_constant(function, "running_var", var)


def _follow(running: Tensor | None, latest: Tensor, momentum: float, correction: float = 1.0) -> None:
    if running is not None:
        # Like PyTorch's update it bumps no version. Unlike it, values that a graph has saved stay as they were.
        normalization.follow(running.data, latest, 1 - momentum, momentum * correction)


def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Standardise, scale and shift each channel of (batch, channel, ...).

    In training it uses the batch's statistics, and moves the running ones `momentum` of the way towards them.
    """
    check_floating(input, "batch_norm")
    if input._array.shape == (0,):  # nothing at all needs no channels
        return input.clone()
    _check_channels("batch_norm", input, running_mean=running_mean, running_var=running_var, weight=weight, bias=bias)
    _check_running("batch_norm", running_mean, running_var, not training)
    if eps < 0 or (training and eps == 0):
        raise ValueError(f"batch_norm eps must be {'positive' if training else 'non-negative'}, but got {eps}")
    operands = input, weight, bias, running_mean, running_var, by_batch(input._array.shape), float(eps)
    if not training:
        return _like(normalization.frozen_batch_norm(*operands), input)
    count = input._array.shape[0] * math.prod(input._array.shape[2:])
    if count == 1:
        raise ValueError(f"Expected more than 1 value per channel when training, got input size {input.shape}")
    if not count:
        return _like(normalization.batch_norm(*operands)[0], input)
    out, mean, var = normalization.batch_norm(*operands)
    _follow(running_mean, mean, momentum)
    _follow(running_var, var, momentum, count / (count - 1))
    return _like(out, input)


def group_norm(
    input: Tensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    """Standardise each group of a sample's channels, then scale and shift each channel."""
    _check_channels("group_norm", input, weight=weight, bias=bias)
    shape, num_groups = input._array.shape, operator.index(num_groups)
    if num_groups <= 0 or shape[1] % num_groups:
        raise RuntimeError(
            "Expected number of channels in input to be divisible by num_groups, but got input of shape "
            f"{list(input.shape)} and num_groups={num_groups}"
        )
    if input._array.size == num_groups:
        raise ValueError(f"Expected more than 1 value per channel when training, got input size {input.shape}")
    return _like(normalization.group_norm(input, weight, bias, by_group(shape, num_groups), float(eps))[0], input)


def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Standardise each channel of each sample by itself, or by the running statistics. Then scale and shift it."""
    if not use_input_stats:
        return batch_norm(input, running_mean, running_var, weight, bias, False, momentum, eps)
    check_tensor(input, "instance_norm")
    if (count := math.prod(input.shape[2:])) == 1:
        raise ValueError(f"Expected more than 1 spatial element when training, got input size {input.shape}")
    _check_channels(
        "instance_norm", input, running_mean=running_mean, running_var=running_var, weight=weight, bias=bias
    )
    _check_running("instance_norm", running_mean, running_var, False)
    out, mean, var = normalization.group_norm(
        input, weight, bias, by_group(input._array.shape, input.shape[1]), float(eps)
    )
    if running_mean is not None and input.numel():
        _follow(running_mean, mean.view(input.shape[:2]).mean(0), momentum)
        _follow(running_var, var.view(input.shape[:2]).mean(0), momentum, count / (count - 1))
    return _like(out, input)


def local_response_norm(input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> Tensor:
    """Divide by `(k + alpha * m) ** beta`, where `m` is the mean square over `size` neighbouring channels."""
    check_floating(input, "local_response_norm")
    if input.ndim < 3:
        raise ValueError(f"Expected 3D or higher dimensionality input (got {input.ndim} dimensions)")
    if size < 1:
        raise RuntimeError(f"kernel size should be greater than zero, but got {size}")
    if not input.numel():
        return input
    squares = pad(input * input, (0, 0) * (input.ndim - 2) + (size // 2, (size - 1) // 2))
    total = sum(squares.narrow(1, start, input.shape[1]) for start in range(size))
    return input / (total * (alpha / size) + k) ** beta
