"""Sums, maxima and softmax: picks the kernel. Dimensions are distinct and not negative."""

from typing import Any

import numpy as np

from .fusion import LARGE, fused
from .geometry import Shape
from .portable import reductions as portable
from .runtime import native_for

SOFTMAX_SIZE = 1024  # elements from which it is native


def _natively(how: str, x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray | None:
    if not dims or not (kernels := native_for(x)):
        return None
    how, kept = getattr(kernels.reductions, how), [1 if dim in dims else size for dim, size in enumerate(x.shape)]
    if x.flags.c_contiguous:
        out = kernels.reductions.reduced(how, x, dims).reshape(kept)
    else:
        order = sorted(range(x.ndim), key=lambda dim: -x.strides[dim])
        if not (in_order := x.transpose(order)).flags.c_contiguous:
            return None
        out = kernels.reductions.reduced(how, in_order, tuple(map(order.index, dims)))
        out = out.reshape([kept[dim] for dim in order]).transpose([*map(order.index, range(x.ndim))])
    return out if keepdim else out.squeeze(dims)


def total(x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray:
    """The sum over `dims`. Integers add up as int64."""
    if x.size >= LARGE and (out := _natively("SUM", x, dims, keepdim)) is not None:
        return out
    return portable.total(x, dims, keepdim)


def peak(x: np.ndarray, dims: Shape) -> np.ndarray:
    """The maximum of floats over `dims`, which are kept. That of nothing is -inf."""
    if x.size >= LARGE and (out := _natively("MAX", x, dims, True)) is not None:
        return out
    return portable.peak(x, dims)


def _for_rows(dims: Shape, first: np.ndarray, *others: np.ndarray) -> Any:
    return first.size >= SOFTMAX_SIZE and dims == (first.ndim - 1,) and native_for(first, *others)


_exp_above = fused(lambda xp, x, base: xp.exp(x - base), np)


def softmax(x: np.ndarray, dims: Shape, log: bool) -> np.ndarray:
    """The softmax of floats over `dims`, or its logarithm."""
    if kernels := _for_rows(dims, x):
        return kernels.softmax.forward(x, log)
    if not log:
        weights = _exp_above(x, peak(x, dims))
        return weights / total(weights, dims, True)
    shifted = x - peak(x, dims)
    return shifted - np.log(total(np.exp(shifted), dims, True))


def softmax_grad(g: np.ndarray, out: np.ndarray, dims: Shape, log: bool) -> np.ndarray | None:
    """The gradient of `softmax` from its result, in one kernel. None where there is no such kernel."""
    kernels = g.shape == out.shape and _for_rows(dims, g, out)
    return kernels.softmax.backward(g, out, log) if kernels else None
