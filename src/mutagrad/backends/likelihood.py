"""The negative log-likelihood of (sample, class, *places), or of (class): checks the operands, and picks the kernel."""

from typing import Any

import numpy as np

from .copies import contiguous
from .geometry import Shape
from .portable import likelihood as portable
from .runtime import native_for

Array = np.ndarray
_ONES = {np.dtype(kind): np.ones(1, kind) for kind in (np.float32, np.float64)}  # read with step 0


def _kernels(shape: Shape, values: Array, target: Array, weight: Array | None, ignored: int) -> Any:
    fits = target.shape == shape[:1] + shape[2:] and (weight is None or weight.shape == shape[1:2])
    if fits and len(shape) > 1 and 0 not in shape and target.dtype == np.int64 and target.flags.aligned:
        return abs(ignored) < 2**63 and native_for(values, weight)
    return None


def _flattened(array: Array) -> Array:
    return array if array.ndim <= 3 else array.reshape(*array.shape[:2], -1)


def nll(scores: Array, target: Array, weight: Array | None, ignored: int, reduction: str) -> Array:
    """Minus each target's weighted score, or their "sum" or "mean". A target that is out of range raises."""
    if kernels := _kernels(scores.shape, scores, target, weight, ignored):
        dtype, flat = scores.dtype, _flattened(scores)
        out, count = np.empty(target.shape if reduction == "none" else (), dtype), np.empty((), dtype)
        kernel = kernels.likelihood.planned(dtype, flat.shape, flat.strides, weight is not None, ignored, reduction, 0)
        kernel(out, count, flat, _ONES[dtype] if weight is None else contiguous(weight), contiguous(target))
        if (total := count.item()) == total:
            return out
    return portable.nll(scores, target, weight, ignored, reduction)


def nll_grad(g: Array, target: Array, weight: Array | None, shape: Shape, ignored: int, reduction: str) -> Array:
    """The gradient of scores of this shape, for targets that `nll` has accepted."""
    kernels = g.shape == (target.shape if reduction == "none" else ()) and _kernels(shape, g, target, weight, ignored)
    if not kernels:
        return portable.nll_grad(g, target, weight, shape, ignored, reduction)
    dtype, flat = g.dtype, _flattened(out := kernels.copies.zeros(shape, g.dtype))
    kernel = kernels.likelihood.planned(dtype, flat.shape, flat.strides, weight is not None, ignored, reduction, 1)
    g = contiguous(np.asarray(g))  # a loss's gradient may be a NumPy scalar
    kernel(flat, g, _ONES[dtype] if weight is None else contiguous(weight), contiguous(target))
    return out
