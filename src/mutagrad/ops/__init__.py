"""The operations, a family to a file. Importing a family publishes its functions and Tensor's methods."""

from .. import autograd
from ..core.registry import FUNCTIONS
from . import (
    activations,
    arithmetic,
    choosing,
    compare,
    complex_numbers,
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
    moments,
    norms,
    overwrite,
    pickling,
    pooling,
    powers,
    printing,
    products,
    random,
    reductions,
    selection,
    slices,
    statistical,
    strided,
    transposes,
    views,
)

globals().update(FUNCTIONS)
__all__ = [name for name in FUNCTIONS if not name.startswith("_")]
