"""What kernels run in: their context, their threads, and whether they can be native."""

import contextvars
import operator
from collections import Counter
from importlib import import_module
from typing import Any

import numpy as np

from . import settings

NATIVE_DTYPES = frozenset(map(np.dtype, (np.float32, np.float64)))
LARGE = 16384  # elements: NumPy does plain work on fewer about as soon as a kernel could be looked up
WORTH_COMPILING = 1_500_000  # elements that NumPy walks in the time that a kernel takes to compile
CALL = 3_000  # and in the time that it takes to start
_walked: Counter[str] = Counter()


@settings.fitted
def native() -> Any:
    """The package of native kernels, or None where there are none."""
    return settings.target() and import_module(".native", __package__)


@settings.fitted
def native_module(name: str) -> Any:
    """A module of that package which few programs need, and so is imported on first use. Or else None."""
    return native() and import_module(f".native.{name}", __package__)


def native_for(first: np.ndarray, *others: np.ndarray | None) -> Any:
    """The package of native kernels if they can take these arrays, or else None."""
    dtype = first.dtype
    # An aligned array's strides are whole elements.
    if not (dtype in NATIVE_DTYPES and first.size and first.flags.aligned):
        return None
    for array in others:
        if array is not None and not (array.dtype == dtype and array.size and array.flags.aligned):
            return None
    return native()


def has_earned(kernel: str, size: int, passes: int = 1) -> bool:
    """Whether compiling would have paid by now, for a kernel that gives NumPy's bits. If not, this call counts."""
    if _walked[kernel] >= WORTH_COMPILING:
        return True
    _walked[kernel] += passes * (size + CALL)
    return False


def kernel_context() -> contextvars.Context:
    """A new context in which NumPy gives no floating-point warnings, and allocates from the buffer pool."""
    context = contextvars.Context()
    context.run(np.seterr, all="ignore")
    if kernels := native():
        context.run(kernels.allocator.install)
    return context


def get_num_threads() -> int:
    """How many threads a kernel may use, the caller's included."""
    return settings.threads()


def set_num_threads(count: int) -> None:
    """Set how many threads a kernel may use, and BLAS too."""
    if operator.index(count) < 1:
        raise ValueError(f"expected a positive number of threads, but got {count}")
    from threadpoolctl import threadpool_limits

    settings.set_threads(count)
    threadpool_limits(settings.threads(), user_api="blas")
