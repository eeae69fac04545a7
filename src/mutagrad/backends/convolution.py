"""Convolution: checks the operands, and picks the kernel."""

from functools import partial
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
MANY_WEIGHTS, FEW_PLACES = 1 << 18, 400


def _module(name: str) -> Any:
    return import_module(f".native.{name}", __package__)


@settings.fitted
def _special(name: str, dtype: np.dtype, window: Window, groups: int, images: int, channels: int, planes: int) -> Any:
    """The kernels that suit a pass from `channels` to `planes` better than the direct ones, if there are any.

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
    area, narrowest = prod(window.out), min(channels, planes)
    # With few positions to a weight, the direct gradients spend more on moving the weights than on using them.
    heavy = narrowest >= 128 and channels * planes * prod(window.kernel) >= MANY_WEIGHTS and images * area <= FEW_PLACES
    if (heavy and (name != "conv" or area % 16)) or (area < 10 and narrowest >= 32 and images >= 8):
        return _module("small_planes")
    return None


def _direct(window: Window, filters: int, x: np.ndarray, *arrays: np.ndarray | None) -> bool:
    """Whether native kernels can take these arrays, unless unfolding them in NumPy is the better way."""
    if len(window.size) > 3 or not prod(window.size):
        return False
    wasteful = prod(window.out) < 4 and filters >= 32  # direct kernels fill vectors from one plane
    return not wasteful and bool(native_for(x, *arrays))


def _planar(name: str, groups: int, *operands: Any) -> np.ndarray:
    """Run one pass on its operands, which end with a window in two dimensions."""
    first, second, *_, window = operands
    if name == "conv_weight_grad":
        counts = second.shape[1], first.shape[1]
    else:
        counts = first.shape[1], len(second) if name == "conv" else second.shape[1] * groups
    special = _special(name, first.dtype, window, groups, len(first), *counts)
    if special and (out := getattr(special, name)(*operands)) is not None:
        return out
    return getattr(native(), name)(*operands, groups)


def _native(name: str, window: Window, groups: int, first: np.ndarray, second: np.ndarray, *rest: Any) -> np.ndarray:
    """Run one pass. A line's result has a dimension too many."""
    if len(window.size) == 3:
        return getattr(_module("volumes"), name)(first, second, *rest, window, partial(_planar, name, groups))
    return _planar(name, groups, as_planes(first), as_planes(second), *rest, plane_window(window))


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
        return _native("conv", window, groups, x, weight, bias).reshape(len(x), len(weight), *window.out)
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
        return _native("conv_input_grad", window, groups, g, weight).reshape(input_shape)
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
        return _native("conv_weight_grad", window, groups, g, x, weight_shape)
    return portable.conv_weight_grad(g, x, weight_shape, window, groups, matmul)


def conv_bias_grad(g: np.ndarray) -> np.ndarray:
    """The sum of `g` over everything but its channels."""
    return (native_for(g) or portable).conv_bias_grad(g)
