"""The switches of oneDNN, which is not used. They can be set, and change nothing."""

from contextlib import AbstractContextManager, nullcontext

from .mkl import is_available as is_available

enabled, deterministic = True, False


def flags(enabled: bool = False, deterministic: bool = False, allow_tf32: bool = True) -> AbstractContextManager[None]:
    """Choose among oneDNN's kernels for a block."""
    return nullcontext()
