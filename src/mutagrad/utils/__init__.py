"""Utilities for training."""

from . import checkpoint, hooks
