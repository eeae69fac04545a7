"""Scans, extremes and the first few in order. Both ways give the same bits, so native code waits until it would pay."""

from collections import Counter
from typing import Any

import numpy as np

from .portable import lines as portable
from .runtime import native_for, native_module

WORTH_COMPILING = 1_500_000  # elements that NumPy walks in the time that a kernel takes to compile
CALL = 3_000  # and in the time that it takes to start
FEW = 64  # more than this are selected sooner than they are inserted
_walked: Counter[str] = Counter()


def _kernels(name: str, a: np.ndarray) -> Any:
    if _walked[name] < WORTH_COMPILING:
        _walked[name] += a.size + CALL
        return portable
    return native_module("lines") if native_for(a) else portable


def running(a: np.ndarray, dim: int, multiply: bool = False, backwards: bool = False) -> np.ndarray:
    return _kernels("running", a).running(a, dim, multiply, backwards)


def running_extreme(a: np.ndarray, dim: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    return _kernels("running_extreme", a).running_extreme(a, dim, largest)


def extreme(a: np.ndarray, dim: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    """NumPy is the quicker along long runs of memory."""
    if not a.flags.c_contiguous and a.flags.f_contiguous:
        values, indices = extreme(a.T, a.ndim - 1 - dim, largest)
        return np.ascontiguousarray(values.T), np.ascontiguousarray(indices.T)
    in_runs = a.strides[dim] == a.itemsize and a.shape[dim] >= 64
    return (portable if in_runs else _kernels("extreme", a)).extreme(a, dim, largest)


def top(a: np.ndarray, count: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    """`count` must not exceed the length of a row."""
    return (_kernels("top", a) if 0 < count <= FEW else portable).top(a, count, largest)
