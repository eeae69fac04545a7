"""Optimizers."""

from typing import TYPE_CHECKING

from ..lazy import on_first_use
from .adam import Adam
from .adamw import AdamW
from .optimizer import Optimizer
from .sgd import SGD

__all__ = ["SGD", "Adam", "AdamW", "Optimizer"]

if TYPE_CHECKING:
    from . import lr_scheduler
else:
    __getattr__ = on_first_use(__name__)
