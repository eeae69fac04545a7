"""Pooling: checks the operands, and picks the kernel."""

import numpy as np

from .geometry import Shape, check_gradient, pool_window
from .portable import pool as portable


def max_pool(
    x: np.ndarray, kernel: Shape, stride: Shape, padding: Shape, dilation: Shape, ceil_mode: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The maximum of each window of `x` (batch, channel, *spatial), and its index in the flattened plane."""
    window = pool_window(x.shape, kernel, stride, padding, dilation, ceil_mode)
    return portable.max_pool(x, window)


def max_pool_grad(g: np.ndarray, indices: np.ndarray, input_shape: Shape) -> np.ndarray:
    """Add each element of `g` at its index, in planes of zeros."""
    check_gradient(g.shape, (*input_shape[:2], *indices.shape[2:]))
    check_gradient(g.shape, indices.shape)
    return portable.max_pool_grad(g, indices, input_shape)


def avg_pool(
    x: np.ndarray,
    kernel: Shape,
    stride: Shape,
    padding: Shape,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None,
) -> np.ndarray:
    """The mean of each window of `x` (batch, channel, *spatial)."""
    window = pool_window(x.shape, kernel, stride, padding, (1,) * len(kernel), ceil_mode)
    return portable.avg_pool(x, window, portable.divisors(window, count_include_pad, divisor_override))


def avg_pool_grad(
    g: np.ndarray,
    input_shape: Shape,
    kernel: Shape,
    stride: Shape,
    padding: Shape,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None,
) -> np.ndarray:
    """The transpose of `avg_pool`."""
    window = pool_window(input_shape, kernel, stride, padding, (1,) * len(kernel), ceil_mode)
    check_gradient(g.shape, (*input_shape[:2], *window.out))
    return portable.avg_pool_grad(g, window, portable.divisors(window, count_include_pad, divisor_override))
