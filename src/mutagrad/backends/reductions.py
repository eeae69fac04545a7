"""Sums, products, extremes and variances: picks the kernel. Dimensions are distinct and not negative."""

from collections.abc import Callable, Sequence
from math import gcd, inf
from typing import Any, NamedTuple

import numpy as np

from .copies import as_dtype
from .fusion import LARGE, fused
from .geometry import Shape
from .portable import reductions as portable
from .runtime import native, native_module
from .settings import fitted

_SINGLE = np.dtype(np.float32)


class _Plan(NamedTuple):
    early: Sequence[tuple[Callable, int]]  # the launches before the last, and the sizes of their results
    last: Callable
    dtype: np.dtype  # of all their results
    shape: Shape
    strides: Shape


@fitted
def _plan(how: Any, dtype: np.dtype, shape: Shape, strides: Shape, dims: Shape, keepdim: bool) -> _Plan | None:
    """`how` names a combiner, or is the last arguments of `variance_plan`. The result is laid out like the array."""
    if dtype.char not in "fdeE" or not dtype.isnative or not all(shape) or gcd(*strides) % dtype.itemsize:
        return None
    if not (kernels := native()):
        return None
    order = sorted(range(len(shape)), key=lambda dim: -strides[dim] or -inf)  # a broadcast dimension is outermost
    wide = dtype if dtype.itemsize > 2 else _SINGLE
    kept, step, kept_step, has_gaps = [0] * len(shape), dtype.itemsize, wide.itemsize, False
    for dim in reversed(order):
        has_gaps |= shape[dim] > 1 and strides[dim] != step
        kept[dim], step, kept_step = kept_step, step * shape[dim], kept_step * (1 if dim in dims else shape[dim])
    sizes, reduced = tuple([shape[dim] for dim in order]), tuple(map(order.index, dims))
    if isinstance(how, str):
        steps = tuple([strides[dim] // dtype.itemsize for dim in order])
        passes = kernels.reductions.passes(getattr(kernels.reductions, how), dtype, sizes, steps, reduced)
    else:
        launch = not has_gaps and native_module("moments").variance_plan(dtype, sizes, reduced, *how)
        passes = launch and [(launch, 0)]
    if not passes:
        return None
    shown = [dim for dim in range(len(shape)) if keepdim or dim not in dims]
    sizes = tuple([1 if dim in dims else shape[dim] for dim in shown])
    return _Plan(passes[:-1], passes[-1][0], wide, sizes, tuple([kept[dim] for dim in shown]))


def _natively(how: Any, x: np.ndarray, dims: Shape, keepdim: bool, other: np.ndarray | None = None) -> Any:
    """None if there is no kernel. `other` is a second array like `x`, for a combiner that reads two."""
    given = x.dtype
    if (plan := _plan(how, given, x.shape, x.strides, dims, keepdim)) is None:
        return None
    early, last, dtype, shape, strides = plan
    for launch, size in early:
        launch(out := np.empty(size, dtype), x, x if other is None else other)
        x = out
    last(out := np.ndarray(shape, dtype, None, 0, strides), x, x if other is None else other)
    return out if dtype is given else as_dtype(out, given)


def total(x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray:
    """The sum over `dims`. Integers add up as int64."""
    if x.size >= LARGE and (out := _natively("SUM", x, dims, keepdim)) is not None:
        return out
    return portable.total(x, dims, keepdim)


def total_of_numbers(x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray:
    """The sum of the floats that are not NaN."""
    if x.size >= LARGE and (out := _natively("NUMBERS", x, dims, keepdim)) is not None:
        return out
    return total(np.where(x == x, x, 0), dims, keepdim)


def product(x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray:
    """The product over `dims`. Integers multiply as int64."""
    if x.size >= LARGE and (out := _natively("PRODUCT", x, dims, keepdim)) is not None:
        return out
    return portable.product(x, dims, keepdim)


def squares(x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray:
    """The sum of the squares of float32 or float64 elements."""
    if x.size >= LARGE and (out := _natively("SQUARES", x, dims, keepdim)) is not None:
        return out
    return portable.squares(x, dims, keepdim)


_products = fused(lambda xp, a, b: a * b, np)


def dots(a: np.ndarray, b: np.ndarray, dims: Shape) -> np.ndarray:
    """The sums of the products of two arrays of one shape, over `dims`, which are kept."""
    alike = a.size >= LARGE and a.dtype == b.dtype and a.strides == b.strides
    if alike and (out := _natively("DOTS", a, dims, True, b)) is not None:
        return out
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
    if x.dtype.char == "e":
        return as_dtype(np.asarray(variance(as_dtype(x, _SINGLE), dims, keepdim, freedom, root)), x.dtype)
    out = _natively((freedom, root), x, dims, keepdim)
    return portable.variance(x, dims, keepdim, freedom, root) if out is None else out
