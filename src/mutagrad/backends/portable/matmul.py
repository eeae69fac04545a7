"""The matrix product."""

import numpy as np


def matmul(a: np.ndarray, b: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
    """`a @ b + bias`, in C order."""
    if a.dtype == np.float16:
        return matmul(a.astype(np.float32), b.astype(np.float32), bias).astype(np.float16)
    out = np.matmul(a, b, order="C")
    if bias is not None:
        out += bias
    return out
