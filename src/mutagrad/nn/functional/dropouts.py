"""Dropout, which draws the same numbers as PyTorch's."""

from __future__ import annotations

from ... import ops
from ...core.lines import warn
from ...core.tensor import Tensor, check_tensor
from ...ops.random import dropout_noise
from .activations import SELU_ALPHA, SELU_SCALE


def check_probability(p: float) -> None:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout probability has to be between 0 and 1, but got {p}")


def _drop(
    input: Tensor, p: float, training: bool, inplace: bool, leading: int | None = None, alpha: bool = False
) -> Tensor:
    """Drop single elements, or all that share their first `leading` indices. With `alpha`, to SELU's lower limit."""
    check_probability(p)
    check_tensor(input, "dropout")
    if not (training and p and input.numel()):
        return input
    if p == 1:
        noise = input.new_zeros(())
    else:
        if leading is not None and input.ndim < leading:
            raise RuntimeError("Feature dropout requires at least 2 dimensions in the input")
        model = input if leading is None else input.new_empty(input.shape[:leading] + (1,) * (input.ndim - leading))
        if alpha:
            noise, limit = ops.empty_like(model).bernoulli_(1 - p), SELU_ALPHA * SELU_SCALE
            gain = ((limit * limit * p + 1) * (1 - p)) ** -0.5
            scale, shift = noise * gain, (noise - 1) * (limit * gain) + limit * gain * p
            return input.mul_(scale).add_(shift) if inplace else input * scale + shift
        noise = dropout_noise(model, float(1 - p))
    return input.mul_(noise) if inplace else input * noise


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """In training, zero each element with probability `p`, and scale the rest to keep the mean."""
    return _drop(input, p, training, inplace)


def dropout1d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels of (batch, channel, length) or (channel, length)."""
    if input.ndim not in (2, 3):
        raise RuntimeError(f"dropout1d: Expected 2D or 3D input, but received a {input.ndim}D input.")
    return _drop(input, p, training, inplace, input.ndim - 1)


def dropout2d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels of (batch, channel, height, width)."""
    if input.ndim != 4:
        warn(f"dropout2d: Received a {input.ndim}-D input, whose first two dimensions count as batch and channel.")
    return _drop(input, p, training, inplace, 2)


def dropout3d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels of (batch, channel, depth, height, width), with or without the batch."""
    if input.ndim not in (4, 5):
        warn(f"dropout3d: Received a {input.ndim}-D input, whose first dimension counts as the channel.")
    return _drop(input, p, training, inplace, 2 if input.ndim == 5 else 1)


def alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Tensor:
    """The dropout that goes with `selu`: it keeps a mean of 0 and a variance of 1."""
    return _drop(input, p, training, inplace, alpha=True)


def feature_alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Tensor:
    """`alpha_dropout` of whole channels of (batch, channel, ...)."""
    return _drop(input, p, training, inplace, 2, alpha=True)
