"""The operations, a family to a file. Importing a family publishes its functions and Tensor's methods."""

from .. import autograd
from ..core.registry import FUNCTIONS
from . import (
    arithmetic,
    compare,
    convert,
    creation,
    elementary,
    exchange,
    exponentials,
    extremes,
    gathers,
    indexing,
    joining,
    overwrite,
    pickling,
    printing,
    products,
    random,
    reductions,
    selection,
    slices,
    views,
)

globals().update(FUNCTIONS)
__all__ = [name for name in FUNCTIONS if not name.startswith("_")]
