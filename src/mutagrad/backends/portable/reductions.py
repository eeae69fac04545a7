"""Sums, extremes and variances over dimensions."""

from math import prod
from typing import Any

import numpy as np

from ..geometry import Shape

_add_up: Any = np.add.reduce  # its stubs do not allow the faster call by position
_largest: Any = np.maximum.reduce
_smallest: Any = np.minimum.reduce
SHORT = 4096  # a plain sum or a dot product of this length does not lose precision


def total(x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray:
    dtype = x.dtype
    if dtype.kind in "biu":
        if dtype.kind == "b" and len(dims) == x.ndim and not keepdim:
            return np.array(np.count_nonzero(x), np.int64)
        return _add_up(x, dims, np.int64, None, keepdim)
    if dtype.itemsize == 2 or (x.size > SHORT and dtype == np.float32 and _drifts(x, dims)):
        return _add_up(x, dims, np.float64, None, keepdim).astype(dtype)
    return _add_up(x, dims, None, None, keepdim)


def _drifts(x: np.ndarray, dims: Shape) -> bool:
    """NumPy adds pairwise only along contiguous memory. Elsewhere a long sum needs more precision."""
    return prod([x.shape[dim] for dim in dims]) > SHORT and not (
        x.flags.c_contiguous and min(dims) == x.ndim - len(dims)
    )


def squares(x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray:
    if dims == (x.ndim - 1,) and x.shape[-1] <= SHORT:
        return np.vecdot(x, x)[..., None] if keepdim else np.vecdot(x, x)
    return total(x * x, dims, keepdim)


def extreme(x: np.ndarray, dims: Shape, keepdim: bool, largest: bool) -> np.ndarray:
    if len(dims) == x.ndim and x.size <= SHORT and not keepdim:  # finding it takes less time to start
        return np.array(x.item(x.argmax() if largest else x.argmin()), x.dtype)
    return (_largest if largest else _smallest)(x, dims, None, None, keepdim)


def peak(x: np.ndarray, dims: Shape) -> np.ndarray:
    return np.maximum.reduce(x, dims, keepdims=True, initial=-np.inf)


def variance(x: np.ndarray, dims: Shape, keepdim: bool, freedom: float, root: bool) -> np.ndarray:
    wide = x.astype(np.promote_types(x.dtype, np.float64))
    wide -= _add_up(wide, dims, None, None, True) / float(prod([x.shape[dim] for dim in dims]))
    spread = _add_up(np.multiply(wide, wide.conj(), wide), dims, None, None, keepdim).real / np.float64(freedom)
    return (np.sqrt(spread) if root else spread).astype(x.real.dtype)
