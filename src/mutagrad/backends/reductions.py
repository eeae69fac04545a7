"""Sums and maxima: picks the kernel. Dimensions are distinct and not negative."""

import numpy as np

from .fusion import LARGE
from .geometry import Shape
from .portable import reductions as portable
from .runtime import native_for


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
