"""The matrix product."""

import numpy as np

_HALF = np.dtype(np.float16)


def matmul(a: np.ndarray, b: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
    """`a @ b + bias`, in C order."""
    if a.dtype == _HALF:
        return matmul(a.astype(np.float32), b.astype(np.float32), bias).astype(_HALF)
    # `dot` is the cheaper call, but it treats a 1 by 1 matrix as a number, and then drops 0 * NaN.
    plain = a.ndim == 2 == b.ndim and a.size > 1 and b.size > 1
    out = a.dot(b) if plain else np.matmul(a, b, order="C")
    if bias is not None:
        out += bias
    return out
