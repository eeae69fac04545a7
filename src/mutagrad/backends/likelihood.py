"""The negative log-likelihood of (sample, class, *places), or of (class): checks the operands, and picks the kernel."""

from typing import Any

import numpy as np

from .copies import constant
from .geometry import Shape
from .portable import likelihood as portable
from .runtime import native_for

Array = np.ndarray


def _kernels(shape: Shape, values: Array, target: Array, weight: Array | None, ignored: int) -> Any:
    fits = target.shape == shape[:1] + shape[2:] and (weight is None or weight.shape == shape[1:2])
    if fits and len(shape) > 1 and 0 not in shape and target.dtype == np.int64 and target.flags.aligned:
        return abs(ignored) < 2**63 and native_for(values, weight)
    return None


def _flattened(array: Array, kernels: Any) -> Array:
    return array if array.ndim <= 3 else kernels.copies.dense(array).reshape(*array.shape[:2], -1)


def _run(kernels: Any, scores: Array, options: tuple, first: tuple, target: Array, weight: Any, *last: Array) -> None:
    dtype, dense = scores.dtype, kernels.copies.dense
    kernel = kernels.likelihood.planned(dtype, scores.shape, scores.strides, weight is not None, *options)
    kernel(*first, constant(1, (1,), dtype) if weight is None else dense(weight), dense(target), *last)


def nll(scores: Array, target: Array, weight: Array | None, ignored: int, reduction: str) -> Array:
    """Minus each target's weighted score, or their "sum" or "mean". A target that is out of range raises."""
    if kernels := _kernels(scores.shape, scores, target, weight, ignored):
        flat, failed = _flattened(scores, kernels), np.empty(1, np.int64)
        out = np.empty(target.shape if reduction == "none" else (), scores.dtype)
        _run(kernels, flat, (ignored, reduction, False), (out, flat), target, weight, failed)
        if not kernels.launch.raised(failed):
            return out
    return portable.nll(scores, target, weight, ignored, reduction)


def nll_grad(g: Array, target: Array, weight: Array | None, shape: Shape, ignored: int, reduction: str) -> Array:
    """The gradient of scores of this shape, for targets that `nll` has accepted."""
    kernels = g.shape == (target.shape if reduction == "none" else ()) and _kernels(shape, g, target, weight, ignored)
    if not kernels:
        return portable.nll_grad(g, target, weight, shape, ignored, reduction)
    flat = _flattened(out := kernels.copies.zeros(shape, g.dtype), kernels)
    g = kernels.copies.dense(np.asarray(g))  # a loss's gradient may be a NumPy scalar
    _run(kernels, flat, (ignored, reduction, True), (flat, g), target, weight)
    return out
