"""Convolution with a kernel of one element, which is a matrix product for each image. That spares copying results."""

from math import prod

import numpy as np

from ..geometry import Shape, Window
from .copies import dense
from .matmul import matmul


def suits(window: Window) -> bool:
    return window.kernel == window.stride == (1, 1) and window.size == window.out and prod(window.size) >= 48


def _product(matrix: np.ndarray, x: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
    return matmul(matrix, dense(x).reshape(*x.shape[:2], -1), bias, True).reshape(len(x), -1, *x.shape[2:])


def conv(x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None, window: Window) -> np.ndarray:
    return _product(weight[:, :, 0, 0], x, bias)


def conv_input_grad(g: np.ndarray, weight: np.ndarray, window: Window) -> np.ndarray:
    return _product(weight[:, :, 0, 0].T, g, None)


def conv_weight_grad(g: np.ndarray, x: np.ndarray, shape: Shape, window: Window) -> None:
    """The direct kernel is as quick, and it sums over the images."""
