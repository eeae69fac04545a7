"""Sums and maxima over dimensions."""

from math import prod
from typing import Any

import numpy as np

from ..geometry import Shape

_add_up: Any = np.add.reduce  # its stubs do not allow the faster call by position


def total(x: np.ndarray, dims: Shape, keepdim: bool) -> np.ndarray:
    dtype = x.dtype
    if dtype.kind in "biu":
        return _add_up(x, dims, np.int64, None, keepdim)
    if dtype.itemsize == 2 or (x.size > 4096 and dtype == np.float32 and _drifts(x, dims)):
        return _add_up(x, dims, np.float64, None, keepdim).astype(dtype)
    return _add_up(x, dims, None, None, keepdim)


def _drifts(x: np.ndarray, dims: Shape) -> bool:
    """NumPy adds pairwise only along contiguous memory. Elsewhere a long sum needs more precision."""
    return prod([x.shape[dim] for dim in dims]) > 4096 and not (
        x.flags.c_contiguous and min(dims) == x.ndim - len(dims)
    )


def peak(x: np.ndarray, dims: Shape) -> np.ndarray:
    return np.maximum.reduce(x, dims, keepdims=True, initial=-np.inf)
