"""The matrix product: checks the operands, and picks the kernel."""

from collections.abc import Callable
from math import gcd, prod

import numpy as np

from .geometry import Shape
from .portable import matmul as portable
from .reductions import dots
from .runtime import NATIVE_DTYPES, native
from .settings import fitted

SMALL = 1 << 15  # multiplications: below this NumPy is as quick, and nothing needs compiling
THIN = 1 << 18  # the same for a product with a vector, which BLAS does on one thread at this size
OUTER = 1 << 14  # and for a column times a row, which is all writing
MANY = 256  # matrices, for each of which NumPy would call BLAS


@fitted
def _plan(dtype: np.dtype, a: Shape, a_strides: Shape, b: Shape, b_strides: Shape, biased: bool) -> Callable | None:
    """The native product, if there is one. A kernel reads from any address, but in steps of whole elements."""
    if dtype not in NATIVE_DTYPES or 0 in a + b or a[-1] != b[-2] or gcd(*a_strides, *b_strides) % dtype.itemsize:
        return None
    if not (kernels := native()):
        return None
    layout = kernels.layout.layout
    return kernels.plan_product(dtype, layout(dtype, a, a_strides), layout(dtype, b, b_strides), biased)


def matmul(a: np.ndarray, b: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
    """`a @ b + bias` in C order, for matrices or batches of them. The bias broadcasts to the result."""
    shape = b.shape
    if a.ndim == 2 == len(shape):
        work = len(a) * b.size
        small = work < THIN and (work < OUTER or (shape[0] != 1 and (work < SMALL or len(a) == 1 or shape[1] == 1)))
        # `dot` is the cheapest call, but it treats a 1 by 1 matrix as a number, and then drops 0 * NaN.
        if small and a.size > 1 and b.size > 1:
            out = a.dot(b)
            return out if bias is None else np.add(out, bias, out)
    elif a.ndim < 2 or b.ndim < 2:
        raise ValueError(f"expected matrices, but got shapes {a.shape} and {b.shape}")
    else:
        small = a.size * b.shape[-1] < SMALL > b.size * a.shape[-2] and prod(a.shape[:-2]) < MANY
    dtype = a.dtype
    if small or b.dtype != dtype or (bias is not None and bias.dtype != dtype):
        return portable.matmul(a, b, bias)
    if len(a) == 1 == shape[1] and a.ndim == 2 == len(shape) and a.size == b.size and dtype in NATIVE_DTYPES:
        out = dots(a[0], b[:, 0], (0,))[None]  # a tile would have one number to keep
        return out if bias is None else np.add(out, bias, out)
    inside = bias is not None and bias.shape == shape[-1:]
    if (product := _plan(dtype, a.shape, a.strides, shape, b.strides, inside)) is None:
        return portable.matmul(a, b, bias)
    if inside or bias is None:
        return product(a, b, bias)
    return np.add(out := product(a, b, None), bias, out)
