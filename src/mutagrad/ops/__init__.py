"""The operations, a family to a file. Importing a family publishes its functions and Tensor's methods."""

from .. import autograd
from ..core.registry import FUNCTIONS
from . import (
    activations,
    arithmetic,
    arranging,
    choosing,
    compare,
    complex_numbers,
    convert,
    convolution,
    creation,
    diagonals,
    elementary,
    embeddings,
    exchange,
    exponentials,
    extremes,
    gathers,
    grids,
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
    scans,
    searching,
    selection,
    slices,
    sorting,
    statistical,
    strided,
    transposes,
    views,
)

globals().update(FUNCTIONS)
__all__ = [name for name in FUNCTIONS if not name.startswith("_")]
