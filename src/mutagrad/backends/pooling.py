"""Pooling: checks the operands, and picks the kernel."""

from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from .copies import contiguous
from .geometry import Shape, Window, check_gradient, pool_window
from .portable import pool as portable
from .runtime import native_for


@lru_cache(maxsize=256)
def _suits(window: Window) -> bool:
    """Native kernels index a plane with 32 bits, and need every window to meet the input."""
    meets = all(
        padding <= (kernel - 1) * dilation and dilation <= size
        for size, kernel, _, padding, dilation, _ in zip(*window)
    )
    return len(window.size) <= 2 and prod(window.size) < 2**31 and meets


def _kernels(window: Window, array: np.ndarray) -> Any:
    return (_suits(window) and native_for(array)) or portable


def _is_global(window: Window, divisor_override: int | None) -> bool:
    """Whether it is the plain mean of each plane."""
    return window.kernel == window.size and not any(window.padding) and divisor_override is None


def max_pool(
    x: np.ndarray, kernel: Shape, stride: Shape, padding: Shape, dilation: Shape, ceil_mode: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The maximum of each window of `x` (batch, channel, *spatial), and its index in the flattened plane."""
    window = pool_window(x.shape, kernel, stride, padding, dilation, ceil_mode)
    return _kernels(window, x).max_pool(contiguous(x), window)


def max_pool_grad(g: np.ndarray, indices: np.ndarray, input_shape: Shape) -> np.ndarray:
    """Add each element of `g` at its index, in planes of zeros."""
    check_gradient(g.shape, (*input_shape[:2], *indices.shape[2:]))
    check_gradient(g.shape, indices.shape)
    return (native_for(g) or portable).max_pool_grad(g, indices, input_shape)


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
    if _is_global(window, divisor_override) and (kernels := native_for(x)):
        sums = kernels.conv_bias_grad(x.reshape(1, -1, prod(window.size)))
        return np.divide(sums, prod(window.size), sums).reshape(*x.shape[:2], *window.out)
    divisor = portable.divisors(window, count_include_pad, divisor_override)
    return _kernels(window, x).avg_pool(contiguous(x), window, divisor)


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
    if _is_global(window, divisor_override) and native_for(g):
        return np.repeat(g / prod(window.size), prod(window.size)).reshape(input_shape)
    divisor = portable.divisors(window, count_include_pad, divisor_override)
    return _kernels(window, g).avg_pool_grad(g, window, divisor)
