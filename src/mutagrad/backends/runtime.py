"""What kernels run in: their context and their threads."""

import contextvars
import os

import numpy as np

_threads = os.cpu_count() or 1


def kernel_context() -> contextvars.Context:
    """A new context in which NumPy gives no floating-point warnings."""
    context = contextvars.Context()
    context.run(np.seterr, all="ignore")
    return context


def get_num_threads() -> int:
    """How many threads a kernel may use, the caller's included."""
    return _threads


def set_num_threads(count: int) -> None:
    """Set how many threads a kernel may use."""
    global _threads
    _threads = count
