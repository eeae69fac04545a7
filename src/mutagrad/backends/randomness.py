"""The choice of a Mersenne Twister. Both draw the same words."""

from typing import Any

from .portable import twister as portable
from .runtime import native_module
from .settings import fitted


@fitted
def twister() -> Any:
    """The module that fills new float32, float64 or integer arrays from a generator's state."""
    return native_module("twister") or portable
