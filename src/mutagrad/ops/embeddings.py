"""The lookup of rows in a table. Its gradient costs the rows that were read, not the table."""

from __future__ import annotations

import numpy as np

from ..backends import indexed
from ..core.capture import refuse
from ..core.dtypes import Array
from ..core.gradients import Partial
from ..core.op import Op
from ..core.shapes import Shape
from ..core.state import thread
from ..core.tensor import Tensor
from ..core.xp import TENSORS, Namespace, Value
from .gathers import scattered


def _check_range(indices: Array, rows: int) -> None:
    if not indexed.within(indices, rows):
        raise IndexError("index out of range in self")


def _lookup(weight: Array, indices: Array, padding_idx: int | None, scale_grad_by_freq: bool) -> Array:
    if indices.size * weight.shape[-1] >= indexed.FEW_ROWS and (selection := indexed.slices(weight, 0, indices)):
        return selection.take().reshape(indices.shape + weight.shape[1:])
    _check_range(indices, len(weight))
    return weight.take(indices, 0)


def _frequencies(indices: Array, dtype: np.dtype) -> Array:
    _, which, counts = np.unique(indices, return_inverse=True, return_counts=True)
    return counts[which].reshape(*indices.shape, 1).astype(dtype)


def _rule(
    xp: Namespace, g: Value, indices: Value, weight_shape: Shape, padding_idx: int | None, scale_grad_by_freq: bool
) -> Partial:
    if scale_grad_by_freq:
        g = g / xp.computed(_frequencies, indices, xp.raw(g).dtype)
    if padding_idx is not None:
        g = xp.where(indices[..., None] == padding_idx, 0, g)
    return scattered(xp, weight_shape, (indices,), g)


embedding = Op(
    "embedding", _lookup, weight=_rule, indices=None, options=["padding_idx", "scale_grad_by_freq"], moves=True
)


def renormalise(weight: Tensor, indices: Tensor, max_norm: float, norm_type: float) -> None:
    """Scale the named rows that are longer than `max_norm` down to it, in place and unrecorded."""
    refuse("it looks up an embedding with max_norm")
    _check_range(indices._array, len(weight))
    table, named = weight.detach(), TENSORS.constant(np.unique(indices._array).astype(np.int64))
    rows = table.index_select(0, named)
    norms = rows.norm(norm_type, 1, keepdim=True)
    too_long = norms > max_norm
    if not (thread.state.strict or too_long.any()):  # PyTorch counts it as a write either way
        return
    # This is no training step, so the write must not pass for one to a parameter, which makes its readers stale.
    counter = table._counter
    leaves, counter.leaves = counter.leaves, None
    try:
        table.index_copy_(0, named, (rows * (max_norm / (norms + 1e-7))).where(too_long, rows))
    finally:
        counter.leaves = leaves
