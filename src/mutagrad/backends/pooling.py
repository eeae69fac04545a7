"""Pooling of (batch, channel, *spatial) arrays: checks the operands, and picks the kernel."""

from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from .copies import as_dtype, contiguous
from .geometry import Adaptive, Shape, Window, check_gradient, misses, pool_window
from .portable import pool as portable
from .runtime import native_for

_SINGLE = np.dtype(np.float32)


@lru_cache(maxsize=256)
def _suits(window: Window | Adaptive) -> bool:
    """Native kernels index a plane with 32 bits, and need every window to meet the input."""
    return len(window.size) <= 3 and prod(window.size) < 2**31 and 0 not in window.out and misses(window) is None


def _kernels(window: Window | Adaptive, array: np.ndarray) -> Any:
    return (_suits(window) and native_for(array)) or portable


def _wide(x: np.ndarray) -> np.ndarray:
    """In C order, and in float32 if it had half precision."""
    return contiguous(as_dtype(x, _SINGLE) if x.dtype.char in "eE" else x)


@lru_cache(maxsize=256)
def _adaptive(input_shape: Shape, output_size: Shape) -> Window | Adaptive:
    """The windows that give a result of this size. Where they are all alike, it is an ordinary pooling."""
    size = input_shape[2:]
    if len(size) != len(output_size) or min(size) < 1 or min(output_size) < 0:
        raise ValueError(f"cannot pool an input of shape {input_shape} to the size {output_size}")
    if any(not count or length % count for length, count in zip(size, output_size)):
        return Adaptive(size, output_size)
    kernel = tuple([length // count for length, count in zip(size, output_size)])
    return pool_window(input_shape, kernel, kernel, (0,) * len(size), (1,) * len(size), False)


def _maxima(x: np.ndarray, window: Window | Adaptive, indexed: bool) -> tuple[np.ndarray, ...]:
    wide = _wide(x)
    out, *indices = _kernels(window, wide).max_pool(wide, window, indexed)
    return as_dtype(out, x.dtype), *indices


def max_pool(
    x: np.ndarray, kernel: Shape, stride: Shape, padding: Shape, dilation: Shape, ceil_mode: bool, indexed: bool = True
) -> tuple[np.ndarray, ...]:
    """The maximum of each window and, if `indexed`, its index in the flattened plane."""
    return _maxima(x, pool_window(x.shape, kernel, stride, padding, dilation, ceil_mode), indexed)


def adaptive_max_pool(x: np.ndarray, output_size: Shape) -> tuple[np.ndarray, ...]:
    """`max_pool`, with the windows that give a result of this size."""
    window = _adaptive(x.shape, output_size)
    # NumPy would take the taps of one large sliding window in turn, but gathers those of an adaptive one at once.
    return _maxima(x, Adaptive(window.size, window.out), True)


def max_pool_grad(g: np.ndarray, indices: np.ndarray, input_shape: Shape) -> np.ndarray:
    """Add each element of `g` at its index, in planes of zeros."""
    check_gradient(g.shape, (*input_shape[:2], *indices.shape[2:]))
    check_gradient(g.shape, indices.shape)
    wide = _wide(g)
    return as_dtype((native_for(wide) or portable).max_pool_grad(wide, indices, input_shape), g.dtype)


def _is_global(window: Window | Adaptive, count_include_pad: bool = False, divisor: int | None = None) -> bool:
    """Whether it is the plain mean of each plane."""
    return isinstance(window, Window) and window.kernel == window.size and not any(window.padding) and divisor is None


def _means(x: np.ndarray, window: Window | Adaptive, *counting: Any) -> np.ndarray:
    wide, size = _wide(x), prod(window.size)
    if _is_global(window, *counting) and (kernels := native_for(wide)):
        sums = kernels.conv_bias_grad(wide.reshape(1, -1, size))
        out = np.divide(sums, size, sums).reshape(*x.shape[:2], *window.out)
    else:
        out = _kernels(window, wide).avg_pool(wide, window, portable.divisors(window, wide.dtype, *counting))
    return as_dtype(out, x.dtype)


def _shares(g: np.ndarray, input_shape: Shape, window: Window | Adaptive, *counting: Any) -> np.ndarray:
    check_gradient(g.shape, (*input_shape[:2], *window.out))
    wide, size = _wide(g), prod(window.size)
    if _is_global(window, *counting) and native_for(wide):
        out = np.repeat(wide / size, size).reshape(input_shape)
    else:
        out = _kernels(window, wide).avg_pool_grad(wide, window, portable.divisors(window, wide.dtype, *counting))
    return as_dtype(out, g.dtype)


def avg_pool(
    x: np.ndarray,
    kernel: Shape,
    stride: Shape,
    padding: Shape,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None,
) -> np.ndarray:
    """The mean of each window."""
    window = pool_window(x.shape, kernel, stride, padding, (1,) * len(kernel), ceil_mode)
    return _means(x, window, count_include_pad, divisor_override)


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
    return _shares(g, input_shape, window, count_include_pad, divisor_override)


def adaptive_avg_pool(x: np.ndarray, output_size: Shape) -> np.ndarray:
    """`avg_pool`, with the windows that give a result of this size."""
    return _means(x, _adaptive(x.shape, output_size))


def adaptive_avg_pool_grad(g: np.ndarray, input_shape: Shape) -> np.ndarray:
    """The transpose of `adaptive_avg_pool`."""
    return _shares(g, input_shape, _adaptive(input_shape, g.shape[2:]))
