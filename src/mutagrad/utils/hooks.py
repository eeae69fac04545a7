"""The handle that every `register_*hook` method returns."""

from ..core.hooks import RemovableHandle

__all__ = ["RemovableHandle"]
