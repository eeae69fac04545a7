"""Convolution as matrix products over the whole batch, for planes too small to fill vectors or to repay the weights.

The batch becomes the last dimension of one sample, so that unfolding moves long runs.
"""

import numpy as np

from ..geometry import Shape, Window
from ..portable import conv as portable
from .copies import transposed
from .matmul import matmul


def _batch_last(x: np.ndarray) -> np.ndarray:
    return transposed(x.reshape(1, len(x), -1)).reshape(1, *x.shape[1:], len(x))


def _batch_first(x: np.ndarray) -> np.ndarray:
    return transposed(x.reshape(1, -1, x.shape[-1])).reshape(x.shape[-1], *x.shape[1:-1])


def _with_batch(window: Window, images: int) -> Window:
    return Window(*((*field, last) for field, last in zip(window, (images, 1, 1, 0, 1, images))))


def conv(x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None, window: Window) -> np.ndarray:
    return _batch_first(portable.conv(_batch_last(x), weight, bias, _with_batch(window, len(x)), 1, matmul))


def conv_input_grad(g: np.ndarray, weight: np.ndarray, window: Window) -> np.ndarray:
    return _batch_first(portable.conv_input_grad(_batch_last(g), weight, _with_batch(window, len(g)), 1, matmul))


def conv_weight_grad(g: np.ndarray, x: np.ndarray, shape: Shape, window: Window) -> np.ndarray:
    return portable.conv_weight_grad(_batch_last(g), _batch_last(x), shape, _with_batch(window, len(x)), 1, matmul)
