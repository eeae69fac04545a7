"""The same answers as for `mps`."""

from .mps import device_count, is_available

__all__ = ["device_count", "is_available"]
