"""Layer and batch normalisation: checks the operands, and picks the kernel.

Layer normalisation takes (row, feature) and has statistics for each row. Batch normalisation takes
(sample, channel, place) and has them for each channel. Either way, dimension 1 has the weight and the bias.
"""

from typing import Any

import numpy as np

from .geometry import check_gradient
from .portable import normalization as portable
from .runtime import native_for

Array = np.ndarray
SMALL = 64  # elements: fewer do not repay compiling


def _kernels(x: Array, rank: int, parameters: tuple, statistics: tuple = (), g: Array | None = None) -> Any:
    if x.ndim != rank:
        raise ValueError(f"expected {rank} dimensions, but got shape {x.shape}")
    for vectors, size in ((parameters, x.shape[1]), (statistics, x.shape[-2])):
        for vector in vectors:
            if vector is not None and vector.shape != (size,):
                raise ValueError(f"a vector of shape {vector.shape} does not fit an input of shape {x.shape}")
    if g is not None:
        check_gradient(g.shape, x.shape)
    kernels = x.size >= SMALL and native_for(x, g, *parameters, *statistics)
    return kernels.normalization if kernels else portable


def batch_norm(x: Array, weight: Array | None, bias: Array | None, eps: float) -> tuple[Array, Array, Array]:
    """The result, and each channel's mean and biased variance."""
    return _kernels(x, 3, (weight, bias)).batch_norm(x, weight, bias, eps)


def frozen_batch_norm(x: Array, weight: Array | None, bias: Array | None, mean: Array, var: Array, eps: float) -> Array:
    """Batch normalisation by given statistics."""
    return _kernels(x, 3, (weight, bias), (mean, var)).frozen_batch_norm(x, weight, bias, mean, var, eps)


def batch_norm_grads(
    g: Array, x: Array, weight: Array | None, mean: Array, var: Array, eps: float, frozen: bool = False
) -> tuple[Array, Array, Array]:
    """The gradients of the input, the weight and the bias. `frozen` statistics do not depend on the input."""
    return _kernels(x, 3, (weight,), (mean, var), g).batch_norm_grads(g, x, weight, mean, var, eps, frozen)


def layer_norm(x: Array, weight: Array | None, bias: Array | None, eps: float) -> tuple[Array, Array, Array]:
    """The result, and each row's mean and biased variance."""
    return _kernels(x, 2, (weight, bias)).layer_norm(x, weight, bias, eps)


def layer_norm_grads(
    g: Array, x: Array, weight: Array | None, mean: Array, var: Array, eps: float
) -> tuple[Array, Array, Array]:
    """The gradients of the input, the weight and the bias."""
    return _kernels(x, 2, (weight,), (mean, var), g).layer_norm_grads(g, x, weight, mean, var, eps)
