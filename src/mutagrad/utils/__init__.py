"""Utilities for training."""

from typing import TYPE_CHECKING

from ..lazy import on_first_use

if TYPE_CHECKING:
    from . import checkpoint, data, dlpack, hooks, tensorboard
else:
    __getattr__ = on_first_use(__name__)
