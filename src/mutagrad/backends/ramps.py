"""Evenly spaced numbers."""

import numpy as np

from .copies import as_dtype
from .runtime import LARGE, NATIVE_DTYPES, has_earned, native_module


def ramp(count: int, stride: float, origin: float, dtype: np.dtype) -> np.ndarray:
    """`origin + stride * arange(count)`, worked out in int64 if both are ints, and else in float64."""
    whole = type(stride) is not float and type(origin) is not float
    fits = dtype in NATIVE_DTYPES and count >= LARGE and not (whole and abs(origin) + abs(stride) * count > 2**53)
    if fits and has_earned("ramp", count) and (kernels := native_module("ramps")):
        return kernels.ramp(count, stride, origin, dtype)
    values = np.arange(count if whole else float(count))
    values *= stride
    if origin or stride <= 0:  # adding 0 could only change the sign of a zero
        values += origin
    return as_dtype(values, dtype)
