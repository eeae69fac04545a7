"""Elementwise formulas as single loops."""

from collections.abc import Callable
from functools import partial
from typing import Any


def fused(formula: Callable, xp: Any) -> Callable:
    """A function of `*operands` that returns exactly `formula(xp, *operands)`."""
    return partial(formula, xp)
