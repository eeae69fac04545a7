"""Scans, extremes and searches. Where both ways give the same bits, native code waits until it would pay."""

from typing import Any

import numpy as np

from .fusion import LARGE
from .portable import lines as portable
from .runtime import has_earned, native_for, native_module

FEW = 64  # more than this are selected sooner than they are inserted


def _kernels(name: str, a: np.ndarray, passes: int = 1) -> Any:
    """`passes` is about how many NumPy calls the portable definition makes."""
    return native_module("lines") if has_earned(name, a.size, passes) and native_for(a) else portable


def running(a: np.ndarray, dim: int, multiply: bool = False, backwards: bool = False) -> np.ndarray:
    if a.dtype.kind == "f":
        return _kernels("running", a, 3).running(a, dim, multiply, backwards)
    kernels = has_earned("running int64", a.size) and a.size and a.flags.aligned and native_module("lines")
    return (kernels or portable).running(a, dim, multiply, backwards)


def running_extreme(a: np.ndarray, dim: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    return _kernels("running_extreme", a, 5).running_extreme(a, dim, largest)


def extreme(a: np.ndarray, dim: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    """NumPy is the quicker along long runs of memory."""
    if not a.flags.c_contiguous and a.flags.f_contiguous:
        values, indices = extreme(a.T, a.ndim - 1 - dim, largest)
        return np.ascontiguousarray(values.T), np.ascontiguousarray(indices.T)
    in_runs = a.strides[dim] == a.itemsize and a.shape[dim] >= 64
    return (portable if in_runs else _kernels("extreme", a)).extreme(a, dim, largest)


def top(a: np.ndarray, count: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    """`count` must not exceed the length of a row."""
    return (_kernels("top", a, 2) if 0 < count <= FEW else portable).top(a, count, largest)


def search(line: np.ndarray, values: np.ndarray, right: bool) -> np.ndarray:
    """The size alone decides the way, since on a line that is not sorted the two may differ."""
    is_native = values.size >= LARGE and native_for(values, line)
    return (native_module("lines") if is_native else portable).search(line, values, right)
