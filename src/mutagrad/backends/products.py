"""The matrix product: checks the operands, and picks the kernel."""

import numpy as np

from .portable import matmul as portable
from .runtime import native_for

SMALL = 1 << 15  # multiplications: below this NumPy is as quick, and nothing needs compiling
THIN = 1 << 18  # the same for a product with a vector, which BLAS does on one thread at this size


def matmul(a: np.ndarray, b: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
    """`a @ b + bias` in C order, for matrices or batches of them. The bias broadcasts to the result."""
    if a.ndim == 2 == b.ndim:
        (rows, depth), columns = a.shape, b.shape[1]
        if rows * depth * columns < (THIN if rows == 1 or columns == 1 else SMALL):
            return portable.matmul(a, b, bias)
    elif a.ndim < 2 or b.ndim < 2:
        raise ValueError(f"expected matrices, but got shapes {a.shape} and {b.shape}")
    elif max(a.size * b.shape[-1], b.size * a.shape[-2]) < SMALL:
        return portable.matmul(a, b, bias)
    kernels = native_for(a, b, bias)
    if kernels is None or a.shape[-1] != b.shape[-2]:
        return portable.matmul(a, b, bias)
    if bias is None or bias.shape == b.shape[-1:]:
        return kernels.matmul(a, b, bias)
    out = kernels.matmul(a, b)
    out += bias
    return out
