"""Convolution: checks the operands, and picks the kernel."""

from importlib import import_module
from math import prod
from typing import Any

import numpy as np

from . import settings
from .geometry import Shape, Window, as_planes, check_gradient, conv_window, plane_window
from .portable import conv as portable
from .products import matmul
from .runtime import native, native_for

LARGE = 1 << 25  # multiplications: fewer do not repay compiling Winograd's algorithm
USUAL_BATCH = 64  # a small network does not become large by being evaluated on many images at once


def _module(name: str) -> Any:
    return import_module(f".native.{name}", __package__)


@settings.fitted
def _special(dtype: np.dtype, window: Window, groups: int, images: int, channels: int, planes: int) -> Any:
    """The kernels that suit making `planes` from `channels` better than the direct ones, if there are any.

    They take planes and no groups. Where one gives None, the direct kernel does the work after all.
    """
    if groups > 1:
        depthwise = groups == channels == planes and channels >= 8
        return _module("depthwise") if depthwise and _module("depthwise").suits(window) else None
    if _module("pointwise_conv").suits(window):
        return _module("pointwise_conv")
    large = min(images, USUAL_BATCH) * channels * planes * prod(window.out) * prod(window.kernel) >= LARGE
    if large and _module("winograd").pays(dtype, window, images, channels, planes):
        return _module("winograd")
    return _module("small_planes") if prod(window.out) < 10 and min(channels, planes) >= 32 and images >= 8 else None


def _native(name: str, window: Window, groups: int, x: np.ndarray, planes: int, *operands: Any) -> np.ndarray:
    """Run one pass on its operands. Its products take `x` to `planes` channels."""
    window = plane_window(window)
    special = _special(x.dtype, window, groups, len(x), x.shape[1], planes)
    if special and (out := getattr(special, name)(*operands, window)) is not None:
        return out
    return getattr(native(), name)(*operands, window, groups)


def _direct(window: Window, filters: int, x: np.ndarray, *arrays: np.ndarray | None) -> bool:
    """Whether native kernels can take these arrays, unless unfolding them in NumPy is the better way."""
    if len(window.size) > 2 or not prod(window.size):
        return False
    wasteful = prod(window.out) < 4 and filters >= 32  # direct kernels fill vectors from one plane
    return not wasteful and bool(native_for(x, *arrays))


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
    if _direct(window, len(weight) // groups, x, weight, bias):
        out = _native("conv", window, groups, x, len(weight), as_planes(x), as_planes(weight), bias)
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
    if _direct(window, len(weight) // groups, g, weight):
        out = _native("conv_input_grad", window, groups, g, input_shape[1], as_planes(g), as_planes(weight))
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
    if _direct(window, weight_shape[0] // groups, g, x):
        return _native("conv_weight_grad", window, groups, x, g.shape[1], as_planes(g), as_planes(x), weight_shape)
    return portable.conv_weight_grad(g, x, weight_shape, window, groups, matmul)


def conv_bias_grad(g: np.ndarray) -> np.ndarray:
    """The sum of `g` over everything but its channels."""
    return (native_for(g) or portable).conv_bias_grad(g)
