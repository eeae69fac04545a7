"""Convolution: checks the operands, and picks the kernel."""

import numpy as np

from .geometry import Shape, check_gradient, conv_window
from .portable import conv as portable


def conv(
    x: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray | None,
    stride: Shape,
    padding: Shape,
    dilation: Shape,
    groups: int,
) -> np.ndarray:
    """Correlate `x` (batch, channel, *spatial) with `weight` (filter, channel of its group, *kernel)."""
    window = conv_window(x.shape, weight.shape, stride, padding, dilation, groups)
    if bias is not None and bias.shape != weight.shape[:1]:
        raise ValueError(f"a bias of shape {bias.shape} does not fit a weight of shape {weight.shape}")
    return portable.conv(x, weight, bias, window, groups)


def conv_input_grad(
    g: np.ndarray,
    weight: np.ndarray,
    input_shape: Shape,
    stride: Shape,
    padding: Shape,
    dilation: Shape,
    groups: int,
) -> np.ndarray:
    """The transpose of `conv` as a linear map of its input."""
    window = conv_window(input_shape, weight.shape, stride, padding, dilation, groups)
    check_gradient(g.shape, (input_shape[0], len(weight), *window.out))
    return portable.conv_input_grad(g, weight, window, groups)


def conv_weight_grad(
    g: np.ndarray,
    x: np.ndarray,
    weight_shape: Shape,
    stride: Shape,
    padding: Shape,
    dilation: Shape,
    groups: int,
) -> np.ndarray:
    """The transpose of `conv` as a linear map of its weight."""
    window = conv_window(x.shape, weight_shape, stride, padding, dilation, groups)
    check_gradient(g.shape, (len(x), weight_shape[0], *window.out))
    return portable.conv_weight_grad(g, x, weight_shape, window, groups)


def conv_bias_grad(g: np.ndarray) -> np.ndarray:
    """The sum of `g` over everything but its channels."""
    return portable.conv_bias_grad(g)
