"""The choice of a Mersenne Twister. Both draw the same words."""

from importlib import import_module
from typing import Any

from .portable import twister as portable
from .runtime import native
from .settings import fitted


@fitted
def twister() -> Any:
    """The module that fills new float32, float64 or integer arrays from a generator's state."""
    return import_module(".native.twister", __package__) if native() else portable
