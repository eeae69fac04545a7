"""The matrix product."""

import numpy as np

from .arrays import widened


def matmul(a: np.ndarray, b: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
    """`a @ b + bias`, in C order."""
    out = np.matmul(widened(a), widened(b), order="C")
    if bias is not None:
        out += bias
    return out.astype(a.dtype, copy=False)
