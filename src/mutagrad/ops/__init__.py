"""The operations, a family to a file. Importing a family publishes its functions and Tensor's methods.

The families that most programs use are imported here. Any other is imported when one of its names is first used.
"""

from .. import autograd
from ..core.registry import FUNCTIONS, defer
from . import (
    activations,
    arithmetic,
    choosing,
    compare,
    convert,
    convolution,
    creation,
    elementary,
    embeddings,
    exchange,
    exponentials,
    extremes,
    gathers,
    indexing,
    joining,
    losses,
    overwrite,
    pickling,
    pooling,
    powers,
    products,
    random,
    reductions,
    slices,
    strided,
    transposes,
    views,
)
from .deferred import FAMILIES

_published = defer(__name__, FAMILIES)
globals().update(FUNCTIONS)
__all__ = [name for name in FUNCTIONS if not name.startswith("_")]


def __getattr__(name: str) -> object:
    return _published(name)
