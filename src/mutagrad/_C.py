"""The names from PyTorch's C extension that other libraries import."""

from .linalg import LinAlgError
from .ops.generator import Generator

_LinAlgError = LinAlgError

__all__ = ["Generator", "_LinAlgError"]
