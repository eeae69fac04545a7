"""Copies of arrays, which are native where NumPy would stride through memory or leave threads idle."""

from typing import Literal

import numpy as np

from .fusion import LARGE
from .runtime import native_for


def copied(x: np.ndarray, order: Literal["C", "K"]) -> np.ndarray:
    """`x.copy(order)`."""
    if x.size >= LARGE and (x.size >= 8 * LARGE or not x.flags.c_contiguous) and (kernels := native_for(x)):
        return kernels.copies.copy_into(np.empty_like(x, order=order), x)
    return x.copy(order)


def contiguous(x: np.ndarray) -> np.ndarray:
    """`x` if it is in C order, or else such a copy."""
    return x if x.flags.c_contiguous else copied(x, "C")
