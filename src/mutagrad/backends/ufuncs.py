"""Ufuncs on many elements, which NumPy would leave to one thread, or in half precision convert one by one."""

import numpy as np

from .runtime import native_module
from .settings import threads

WORTH_SHARING = 1 << 17  # cycles


def are_halves(ufunc: np.ufunc, operands: tuple) -> bool:
    """Whether NumPy would convert them to float32, and round the result."""
    first = operands[0]
    halves = type(first) is np.ndarray and first.dtype.char in "eE" and ufunc is not np.nextafter
    return halves and all(type(each) is np.ndarray and each.dtype == first.dtype for each in operands)


def applied(ufunc: np.ufunc, operands: tuple) -> np.ndarray:
    """`ufunc(*operands)`, for one of NumPy's own."""
    return ufunc(*operands) if ufunc is np.power else on_threads(ufunc, operands)  # a power of integers may raise


def on_threads(ufunc: np.ufunc, operands: tuple, cycles: int = 1) -> np.ndarray:
    """`ufunc(*operands)`, for a ufunc that never raises once it has started, and takes about `cycles` an element."""
    shape, given, steps = (), "", []
    for each in operands:
        if type(each) is not np.ndarray or not (each.flags.c_contiguous and each.flags.aligned and each.dtype.isnative):
            return ufunc(*operands)
        if each.ndim and (each.size * cycles < WORTH_SHARING or each.shape != (shape := shape or each.shape)):
            return ufunc(*operands)
        given += each.dtype.char
        steps.append(each.itemsize if each.ndim else 0)
    kernels = shape and threads() > 1 and native_module("ufuncs")
    size = max([each.size for each in operands])
    if not (found := kernels and kernels.shared(ufunc, given, tuple(steps), size, cycles)):
        return ufunc(*operands)
    launch, result = found
    launch(*operands, out := np.empty(shape, result))
    return out
