"""Convolution in three dimensions, by the kernels for two.

Each layer of the result is an image, whose channels are the layers that it reads. Where the kernel is only a line of
depth, a volume is itself an image, with a layer to a row.
"""

from collections.abc import Callable
from math import prod

import numpy as np

from ..copies import add_to
from ..geometry import Shape, Window
from ..settings import fitted
from .copies import copy_into, dense, zeros
from .launch import ceil_div

Array = np.ndarray


@fitted
def _flat(window: Window) -> tuple[Window, bool]:
    """The window in two dimensions, and whether it moves along depth alone."""
    if window.kernel[1:] == window.stride[1:] == (1, 1) and not any(window.padding[1:]):
        area = prod(window.size[1:])
        return Window(*((field[0], last) for field, last in zip(window, (area, 1, 1, 0, 1, area)))), True
    return Window(*(field[1:] for field in window)), False


@fitted
def _reads(window: Window) -> list[tuple[int, slice, slice]]:
    """Each layer of the kernel that meets the input, with the result's layers where it does, and the input's."""
    (size, kernel, stride, padding, dilation, count), found = (field[0] for field in window), []
    for tap in range(kernel):
        offset = tap * dilation - padding
        low, high = max(ceil_div(-offset, stride), 0), min(ceil_div(size - offset, stride), count)
        if low < high:
            found.append(
                (tap, slice(low, high), slice(low * stride + offset, (high - 1) * stride + offset + 1, stride))
            )
    return found


def _rows(x: Array) -> Array:
    return dense(x).reshape(*x.shape[:3], -1)


def _images(x: Array) -> Array:
    """From (sample, channel, layer, ...) to (sample and layer, channel, ...)."""
    return dense(x.swapaxes(1, 2)).reshape(-1, x.shape[1], *x.shape[3:])


def _unfolded(x: Array, window: Window) -> Array:
    """As (sample and layer of the result, channel and layer of the kernel, ...)."""
    shape = (len(x), window.out[0], x.shape[1], window.kernel[0], *x.shape[3:])
    out = (zeros if window.padding[0] else np.empty)(shape, x.dtype)
    for tap, results, inputs in _reads(window):
        copy_into(out[:, results, :, tap], x[:, :, inputs].swapaxes(1, 2))
    return out.reshape(prod(shape[:2]), -1, *x.shape[3:])


def _filters(weight: Array, lines: bool) -> Array:
    return _rows(weight) if lines else dense(weight).reshape(len(weight), -1, *weight.shape[3:])


def conv(x: Array, weight: Array, bias: Array | None, window: Window, planar: Callable) -> Array:
    flat, lines = _flat(window)
    out = planar(_rows(x) if lines else _unfolded(x, window), _filters(weight, lines), bias, flat)
    if lines:
        return out.reshape(*out.shape[:2], *window.out)
    return dense(out.reshape(len(x), -1, *out.shape[1:]).swapaxes(1, 2))


def conv_input_grad(g: Array, weight: Array, window: Window, planar: Callable) -> Array:
    flat, lines = _flat(window)
    parts = planar(_rows(g) if lines else _images(g), _filters(weight, lines), flat)
    if lines:
        return parts.reshape(*parts.shape[:2], *window.size)
    parts = parts.reshape(len(g), window.out[0], -1, window.kernel[0], *flat.size)
    out = zeros((len(g), parts.shape[2], *window.size), g.dtype)
    for tap, results, inputs in _reads(window):
        add_to(out[:, :, inputs], parts[:, results, :, tap].swapaxes(1, 2))
    return out


def conv_weight_grad(g: Array, x: Array, shape: Shape, window: Window, planar: Callable) -> Array:
    flat, lines = _flat(window)
    operands = (_rows(g), _rows(x)) if lines else (_images(g), _unfolded(x, window))
    return planar(*operands, (shape[0], shape[1] if lines else prod(shape[1:3]), *flat.kernel), flat).reshape(shape)
