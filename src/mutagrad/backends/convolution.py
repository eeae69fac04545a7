"""Convolution: checks the operands, and picks the kernel."""

from importlib import import_module
from math import prod
from typing import Any

import numpy as np

from .geometry import Shape, Window, as_planes, check_gradient, conv_window, plane_window
from .portable import conv as portable
from .products import matmul
from .runtime import native_for

LARGE = 1 << 25  # multiplications: fewer do not repay compiling Winograd's algorithm


def _direct(window: Window, filters: int, *arrays: np.ndarray | None) -> Any:
    """The native kernels, unless unfolding the input for a matrix product is the better way."""
    if len(window.size) > 2 or not prod(window.size):
        return None
    wasteful = prod(window.out) < 4  # direct kernels fill their vectors from one plane
    return None if wasteful and filters >= 32 else native_for(*arrays)  # type: ignore[arg-type]


def _winograd(window: Window, groups: int, x: np.ndarray, planes: int) -> Any:
    """The kernels that do less arithmetic to make `planes` from `x`, if they pay. A result may still be None."""
    if groups > 1 or prod(x.shape[:2]) * planes * prod(window.out) * prod(window.kernel) < LARGE:
        return None
    kernels = import_module(".native.winograd", __package__)
    return kernels if kernels.pays(x.dtype, window, *x.shape[:2], planes) else None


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
    if kernels := _direct(window, len(weight) // groups, x, weight, bias):
        fewer = _winograd(window, groups, x, len(weight))
        if fewer and (out := fewer.conv(x, weight, bias, window)) is not None:
            return out
        out = kernels.conv(as_planes(x), weight, bias, plane_window(window), groups)
        return out.reshape(len(x), len(weight), *window.out)
    return portable.conv(x, weight, bias, window, groups, matmul)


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
    if kernels := _direct(window, len(weight) // groups, g, weight):
        fewer = _winograd(window, groups, g, input_shape[1])
        if fewer and (out := fewer.conv_input_grad(g, weight, window)) is not None:
            return out
        out = kernels.conv_input_grad(as_planes(g), as_planes(weight), plane_window(window), groups)
        return out.reshape(input_shape)
    return portable.conv_input_grad(g, weight, window, groups, matmul)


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
    if kernels := _direct(window, weight_shape[0] // groups, g, x):
        fewer = _winograd(window, groups, x, weight_shape[0])
        if fewer and (out := fewer.conv_weight_grad(g, x, weight_shape, window)) is not None:
            return out
        return kernels.conv_weight_grad(as_planes(g), as_planes(x), weight_shape, plane_window(window), groups)
    return portable.conv_weight_grad(g, x, weight_shape, window, groups, matmul)


def conv_bias_grad(g: np.ndarray) -> np.ndarray:
    """The sum of `g` over everything but its channels."""
    return (native_for(g) or portable).conv_bias_grad(g)
