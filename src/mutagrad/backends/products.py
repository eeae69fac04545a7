"""The matrix product: checks the operands, and picks the kernel."""

from typing import Any

import numpy as np

from .portable import matmul as portable
from .runtime import native_for

SMALL = 1 << 15  # multiplications: below this NumPy is as quick, and nothing needs compiling
THIN = 1 << 18  # the same for a product with a vector, which BLAS does on one thread at this size
OUTER = 1 << 14  # and for a column times a row, which is all writing


def matmul(a: np.ndarray, b: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
    """`a @ b + bias` in C order, for matrices or batches of them. The bias broadcasts to the result."""
    if a.ndim == 2 == b.ndim:
        work = len(a) * b.size
        small = work < SMALL or (work < THIN and (len(a) == 1 or b.shape[1] == 1))
        if work >= OUTER and len(b) == 1:
            small = False
        # `dot` is the cheapest call, but it treats a 1 by 1 matrix as a number, and then drops 0 * NaN.
        if small and a.size > 1 and b.size > 1:
            out = a.dot(b)
            return out if bias is None else np.add(out, bias, out)
    elif a.ndim < 2 or b.ndim < 2:
        raise ValueError(f"expected matrices, but got shapes {a.shape} and {b.shape}")
    else:
        small = a.size * b.shape[-1] < SMALL > b.size * a.shape[-2]
    kernels: Any = not small and a.shape[-1] == b.shape[-2] and native_for(a, b, bias)
    if not kernels:
        return portable.matmul(a, b, bias)
    if bias is None or bias.shape == b.shape[-1:]:
        return kernels.matmul(a, b, bias)
    out = kernels.matmul(a, b)
    return np.add(out, bias, out)
