"""Sums, extremes and variances: picks the kernel. Dimensions are distinct and not negative."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .copies import converted
from .fusion import LARGE, fused
from .geometry import Shape
from .portable import reductions as portable
from .runtime import native, native_module
from .settings import fitted

_SINGLE = np.dtype(np.float32)


class _Plan(NamedTuple):
    early: Sequence[tuple[Callable, int]]  # the launches before the last, and the sizes of their results
    last: Callable
    shape: Shape
    strides: Shape


@fitted
def _plan(how: Any, dtype: np.dtype, shape: Shape, strides: Shape, dims: Shape, keepdim: bool) -> _Plan | None:
    """`how` names a combiner, or is the last arguments of `variance_plan`. The result is laid out like the array."""
    if dtype.char not in "fd" or not dtype.isnative or not all(shape) or not (kernels := native()):
        return None
    order = sorted(range(len(shape)), key=lambda dim: -strides[dim])
    kept, step, kept_step = [0] * len(shape), dtype.itemsize, dtype.itemsize
    for dim in reversed(order):
        if shape[dim] > 1 and strides[dim] != step:
            return None
        kept[dim], step, kept_step = kept_step, step * shape[dim], kept_step * (1 if dim in dims else shape[dim])
    in_order = dtype, tuple([shape[dim] for dim in order]), tuple(map(order.index, dims))
    if isinstance(how, str):
        passes = kernels.reductions.passes(getattr(kernels.reductions, how), *in_order)
    else:
        passes = (launch := native_module("moments").variance_plan(*in_order, *how)) and [(launch, 0)]
    if not passes:
        return None
    shown = [dim for dim in range(len(shape)) if keepdim or dim not in dims]
    sizes = tuple([1 if dim in dims else shape[dim] for dim in shown])
    return _Plan(passes[:-1], passes[-1][0], sizes, tuple([kept[dim] for dim in shown]))


def _natively(how: Any, x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray | None:
    dtype = x.dtype
    if dtype.char == "e":
        out = _natively(how, converted(x, _SINGLE, "K"), dims, keepdim)
        return None if out is None else converted(out, dtype, "K")
    if (plan := _plan(how, dtype, x.shape, x.strides, dims, keepdim)) is None:
        return None
    early, last, shape, strides = plan
    for launch, size in early:
        launch(out := np.empty(size, dtype), x)
        x = out
    last(out := np.ndarray(shape, dtype, None, 0, strides), x)
    return out


def total(x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray:
    """The sum over `dims`. Integers add up as int64."""
    if x.size >= LARGE and (out := _natively("SUM", x, dims, keepdim)) is not None:
        return out
    return portable.total(x, dims, keepdim)


def squares(x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray:
    """The sum of the squares of float32 or float64 elements."""
    if x.size >= LARGE and (out := _natively("SQUARES", x, dims, keepdim)) is not None:
        return out
    return portable.squares(x, dims, keepdim)


_products = fused(lambda xp, a, b: a * b, np)


def dots(a: np.ndarray, b: np.ndarray, dims: Shape) -> np.ndarray:
    """The sums of the products of two arrays of one shape, over `dims`, which are kept."""
    if dims == (a.ndim - 1,) and a.shape[-1] <= portable.SHORT and a.strides[-1] == b.strides[-1] == a.itemsize:
        return np.vecdot(a, b)[..., None]
    return total(_products(a, b), dims, True)


def extreme(x: np.ndarray, dims: Shape, keepdim: bool, largest: bool) -> np.ndarray:
    """The maximum or the minimum over `dims`, none of which is empty."""
    if x.size >= LARGE and (out := _natively("MAX" if largest else "MIN", x, dims, keepdim)) is not None:
        return out
    return portable.extreme(x, dims, keepdim, largest)


def peak(x: np.ndarray, dims: Shape) -> np.ndarray:
    """The maximum of floats over `dims`, which are kept. That of nothing is -inf."""
    return extreme(x, dims, True, True) if x.size else portable.peak(x, dims)


def variance(x: np.ndarray, dims: Shape, keepdim: bool, freedom: float, root: bool) -> np.ndarray:
    """The sum of the squared distances from the mean, over `freedom`. With `root`, the square root of that."""
    out = _natively((freedom, root), x, dims, keepdim)
    return portable.variance(x, dims, keepdim, freedom, root) if out is None else out
