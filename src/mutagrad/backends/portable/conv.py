"""Convolution in any number of dimensions, as one matrix product per group over unfolded windows."""

from collections.abc import Callable
from math import prod

import numpy as np

from ..geometry import Shape, Window
from .arrays import frame, padded, taps, widened


def _unfolded(x: np.ndarray, window: Window, groups: int) -> np.ndarray:
    """`x` as (group, channel and tap, sample and position)."""
    (batch, channels), size = x.shape[:2], prod(window.kernel)
    whole = padded(widened(x).swapaxes(0, 1), window)
    columns = np.empty((channels, size, batch, *window.out), whole.dtype)
    for index, tap in enumerate(taps(whole, window)):
        columns[:, index] = tap
    return columns.reshape(groups, channels // groups * size, batch * prod(window.out))


def _grouped(array: np.ndarray, groups: int) -> np.ndarray:
    """An array whose first dimension counts filters, as (group, filter, the rest)."""
    return widened(array).reshape(groups, len(array) // groups, prod(array.shape[1:]))


def conv(
    x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None, window: Window, groups: int, matmul: Callable
) -> np.ndarray:
    out = matmul(_grouped(weight, groups), _unfolded(x, window, groups))
    if bias is not None:
        out += _grouped(bias, groups)
    return np.ascontiguousarray(out.reshape(len(weight), len(x), *window.out).swapaxes(0, 1), x.dtype)


def conv_input_grad(g: np.ndarray, weight: np.ndarray, window: Window, groups: int, matmul: Callable) -> np.ndarray:
    channels = weight.shape[1] * groups
    columns = matmul(_grouped(weight, groups).swapaxes(1, 2), _grouped(g.swapaxes(0, 1), groups))
    columns = columns.reshape(channels, prod(window.kernel), len(g), *window.out)
    whole, inside = frame((channels, len(g)), window, 0, columns.dtype)
    for index, tap in enumerate(taps(whole, window)):
        tap += columns[:, index]
    return np.ascontiguousarray(inside.swapaxes(0, 1), g.dtype)


def conv_weight_grad(
    g: np.ndarray, x: np.ndarray, shape: Shape, window: Window, groups: int, matmul: Callable
) -> np.ndarray:
    out = matmul(_grouped(g.swapaxes(0, 1), groups), _unfolded(x, window, groups).swapaxes(1, 2))
    return out.reshape(shape).astype(g.dtype, copy=False)


def conv_bias_grad(g: np.ndarray) -> np.ndarray:
    return _grouped(g.swapaxes(0, 1), 1)[0].sum(axis=1).astype(g.dtype, copy=False)
