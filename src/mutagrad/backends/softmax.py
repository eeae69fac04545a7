"""Softmax and its logarithm: picks the kernel. `dims` holds the one dimension, or nothing for a 0-d array."""

import numpy as np

from .copies import contiguous
from .geometry import Shape
from .portable.reductions import peak, total
from .runtime import native_for

Array = np.ndarray


def softmax(x: Array, dims: Shape, log: bool) -> Array:
    """The softmax of floats or its logarithm, in C order."""
    if dims and (kernels := native_for(x)):
        out = np.empty(x.shape, x.dtype)
        kernels.softmax.planned(x.dtype, x.shape, dims[0], log, False)(out, contiguous(x))
        return out
    shifted = x - peak(x, dims)
    weights = np.exp(shifted)
    whole = total(weights, dims, True)
    return np.asarray(shifted - np.log(whole) if log else weights / whole, order="C")


def softmax_grad(g: Array, result: Array, dims: Shape, log: bool) -> Array | None:
    """The gradient of `softmax` from its result, in one kernel. None where there is no such kernel."""
    if not (dims and g.shape == result.shape and (kernels := native_for(g, result))):
        return None
    out = np.empty(g.shape, g.dtype)
    kernels.softmax.planned(g.dtype, g.shape, dims[0], log, True)(out, contiguous(g), contiguous(result))
    return out
