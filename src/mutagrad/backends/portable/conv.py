"""Convolution in any number of dimensions, as matrix products over unfolded windows."""

from math import prod

import numpy as np

from ..geometry import Shape, Window
from .arrays import frame, padded, taps, widened


def _unfolded(x: np.ndarray, window: Window, groups: int) -> np.ndarray:
    """`x` as (batch, group, channel and tap, position)."""
    columns = np.stack(taps(padded(widened(x), window), window), axis=2)
    return columns.reshape(len(x), groups, x.shape[1] // groups * prod(window.kernel), prod(window.out))


def _filters(weight: np.ndarray, groups: int) -> np.ndarray:
    """`weight` as (group, filter, channel and tap)."""
    return widened(weight).reshape(groups, len(weight) // groups, prod(weight.shape[1:]))


def _responses(g: np.ndarray, groups: int) -> np.ndarray:
    """`g` as (batch, group, filter, position)."""
    return widened(g).reshape(len(g), groups, g.shape[1] // groups, prod(g.shape[2:]))


def conv(
    x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None, window: Window, groups: int
) -> np.ndarray:
    out = np.matmul(_filters(weight, groups), _unfolded(x, window, groups), order="C")
    out = out.reshape(len(x), len(weight), *window.out)
    if bias is not None:
        out += bias.reshape(len(weight), *[1] * len(window.out))
    return out.astype(x.dtype, copy=False)


def conv_input_grad(g: np.ndarray, weight: np.ndarray, window: Window, groups: int) -> np.ndarray:
    leading = len(g), weight.shape[1] * groups
    columns = _filters(weight, groups).swapaxes(1, 2) @ _responses(g, groups)
    columns = columns.reshape(*leading, prod(window.kernel), *window.out)
    whole, inside = frame(leading, window, 0, columns.dtype)
    for index, tap in enumerate(taps(whole, window)):
        tap += columns[:, :, index]
    return np.ascontiguousarray(inside, g.dtype)


def conv_weight_grad(g: np.ndarray, x: np.ndarray, shape: Shape, window: Window, groups: int) -> np.ndarray:
    per_sample = _responses(g, groups) @ _unfolded(x, window, groups).swapaxes(2, 3)
    return np.ascontiguousarray(per_sample.sum(axis=0).reshape(shape), g.dtype)


def conv_bias_grad(g: np.ndarray) -> np.ndarray:
    return _responses(g, 1).sum(axis=3).sum(axis=(0, 1)).astype(g.dtype, copy=False)
