"""Sums, products, extremes and variances over dimensions."""

from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from ..geometry import Shape
from .arrays import widened

_add_up: Any = np.add.reduce  # its stubs do not allow the faster call by position
SHORT = 4096  # a dot product of this length does not lose precision
DEPTH = 256  # nor does adding this many numbers one after another
BLOCK = 32  # more are added this many at a time
FEW = 12  # NumPy takes longer to start on a row than to go through this many elements
MANY = 2048  # elements


def reduced(combine: Any, x: np.ndarray, dims: Shape, dtype: Any, keepdim: bool) -> np.ndarray:
    """`combine.reduce`. Many short rows are combined a column at a time."""
    if x.size < MANY or len(dims) != 1 or not 1 < x.shape[dim := dims[0]] <= FEW or x.strides[dim] != x.itemsize:
        return combine.reduce(x, dims, dtype, None, keepdim)
    first, second, *others = np.moveaxis(x, dim, 0)
    out = combine(first, second, dtype=dtype)
    for column in others:
        combine(out, column, out=out, dtype=dtype)
    return np.expand_dims(out, dim) if keepdim else out


def total(x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray:
    dtype = x.dtype
    if dtype.kind in "biu":
        if dtype.kind == "b" and len(dims) == x.ndim and not keepdim:
            return np.array(np.count_nonzero(x), np.int64)
        return reduced(np.add, x, dims, np.int64, keepdim)
    if dtype.itemsize == 2:
        return _add_up(x, dims, np.float64, None, keepdim).astype(dtype)
    if x.size <= DEPTH:
        return _add_up(x, dims, None, None, keepdim)
    for dim in _drifting(x.shape, x.strides, dims):
        x = _in_blocks(x, dim)
    return reduced(np.add, x, dims, None, keepdim)


@lru_cache(maxsize=256)
def _drifting(shape: Shape, strides: Shape, dims: Shape) -> list[int]:
    """NumPy adds pairwise only along its innermost run of memory. If it has many others to add, their dimensions."""
    order = sorted([dim for dim, size in enumerate(shape) if size > 1], key=lambda dim: -abs(strides[dim]))
    step = order and strides[order[-1]]
    while order and order[-1] in dims and strides[order[-1]] == step != 0:
        step *= shape[order.pop()]
    rest = [dim for dim in order if dim in dims]
    return rest if prod([shape[dim] for dim in rest]) > DEPTH else []


def _in_blocks(x: np.ndarray, dim: int) -> np.ndarray:
    """The sum along a dimension, which is kept, as a tree of short sums."""
    before = (slice(None),) * dim
    while x.shape[dim] >= 2 * BLOCK:
        size, extra = divmod(x.shape[dim], BLOCK)
        blocks = x[(*before, slice(extra, None))].reshape(*x.shape[:dim], size, BLOCK, *x.shape[dim + 1 :])
        sums = _add_up(blocks, dim + 1)
        if extra:
            sums[(*before, slice(1))] += _add_up(x[(*before, slice(extra))], dim, None, None, True)
        x = sums
    return _add_up(x, dim, None, None, True)


def product(x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray:
    if x.dtype.kind in "biu":
        return reduced(np.multiply, x, dims, np.int64, keepdim)
    return reduced(np.multiply, widened(x), dims, None, keepdim).astype(x.dtype, copy=False)


def squares(x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray:
    if dims == (x.ndim - 1,) and x.shape[-1] <= SHORT:
        return np.vecdot(x, x)[..., None] if keepdim else np.vecdot(x, x)
    return total(x * x, dims, keepdim)


def extreme(x: np.ndarray, dims: Shape, keepdim: bool, largest: bool) -> np.ndarray:
    if len(dims) == x.ndim and x.size <= SHORT and not keepdim:  # finding it takes less time to start
        return np.array(x.item(x.argmax() if largest else x.argmin()), x.dtype)
    return reduced(np.maximum if largest else np.minimum, x, dims, None, keepdim)


def peak(x: np.ndarray, dims: Shape) -> np.ndarray:
    return np.maximum.reduce(x, dims, keepdims=True, initial=-np.inf)


def variance(x: np.ndarray, dims: Shape, keepdim: bool, freedom: float, root: bool) -> np.ndarray:
    wide = x.astype(np.promote_types(x.dtype, np.float64))
    wide -= _add_up(wide, dims, None, None, True) / float(prod([x.shape[dim] for dim in dims]))
    spread = _add_up(np.multiply(wide, wide.conj(), wide), dims, None, None, keepdim).real / np.float64(freedom)
    return (np.sqrt(spread) if root else spread).astype(x.real.dtype)
