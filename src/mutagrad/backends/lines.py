"""Scans, extremes and searches. Where both ways give the same bits, native code waits until it would pay."""

from typing import Any

import numpy as np

from .copies import as_dtype
from .fusion import LARGE
from .portable import lines as portable
from .runtime import has_earned, native_for, native_module

FEW = 64  # more than this are selected sooner than they are inserted
_SINGLE = np.dtype(np.float32)


def _kernels(name: str, a: np.ndarray, passes: int = 1) -> Any:
    """`passes` is about how many NumPy calls the portable definition makes."""
    return native_module("lines") if has_earned(name, a.size, passes) and native_for(a) else portable


def _walks(name: str, a: np.ndarray, passes: int = 1) -> Any:
    """The same for the kernels that take int64 too."""
    if a.dtype != np.int64:
        return _kernels(name, a, passes)
    is_native = has_earned(f"{name} int64", a.size, passes) and a.size and a.flags.aligned
    return (is_native and native_module("lines")) or portable


def running(a: np.ndarray, dim: int, multiply: bool = False, backwards: bool = False) -> np.ndarray:
    if a.dtype.char == "e":
        return as_dtype(running(as_dtype(a, _SINGLE), dim, multiply, backwards), a.dtype)
    return _walks("running", a, 3).running(a, dim, multiply, backwards)


def running_extreme(a: np.ndarray, dim: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    return _walks("running_extreme", a, 5).running_extreme(a, dim, largest)


def extreme(a: np.ndarray, dim: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    """NumPy is the quicker along long runs of memory."""
    if a.dtype.char == "e":
        values, indices = extreme(as_dtype(a, _SINGLE), dim, largest)
        return as_dtype(values, a.dtype), indices
    if not a.flags.c_contiguous and a.flags.f_contiguous:
        values, indices = extreme(a.T, a.ndim - 1 - dim, largest)
        return np.ascontiguousarray(values.T), np.ascontiguousarray(indices.T)
    in_runs = a.strides[dim] == a.itemsize and a.shape[dim] >= 64
    return (portable if in_runs else _walks("extreme", a, 4)).extreme(a, dim, largest)


def top(a: np.ndarray, count: int, largest: bool) -> tuple[np.ndarray, np.ndarray]:
    """`count` must not exceed the length of a row."""
    return (_kernels("top", a, 2) if 0 < count <= FEW else portable).top(a, count, largest)


def search(line: np.ndarray, values: np.ndarray, right: bool) -> np.ndarray:
    """The size alone decides the way, since on a line that is not sorted the two may differ."""
    is_native = values.size >= LARGE and native_for(values, line)
    return (native_module("lines") if is_native else portable).search(line, values, right)
