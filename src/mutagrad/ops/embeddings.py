"""The lookup of rows in a table. Its gradient costs the rows that were read, not the table."""

from __future__ import annotations

import numpy as np

from ..backends import indexed, resampling
from ..core import dtypes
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


def _bag_totals(weight: Array, indices: Array, bounds: Array, shares: Array, scale_grad_by_freq: bool) -> Array:
    """The bags are the rows of a sparse matrix, so the rows that they name are never laid out."""
    _check_range(indices, len(weight))
    if dtypes.is_half(weight.dtype):  # only the named rows are converted
        rows = weight.take(indices, 0).astype(np.float32)
        return _bag_totals(rows, np.arange(len(rows)), bounds, shares, False).astype(weight.dtype)
    starts, places = (np.ascontiguousarray(each, np.int64) for each in (bounds, indices))
    factors = np.ones(len(places), weight.dtype) if shares is None else np.ascontiguousarray(shares, weight.dtype)
    return resampling.times(resampling.Sparse(starts, places, factors, len(weight)), weight, 0)


def _bag_of_each(bounds: Array) -> Array:
    return np.arange(len(bounds) - 1).repeat(np.diff(bounds))


def _bag_rule(
    xp: Namespace, g: Value, indices: Value, bounds: Value, shares: Value, weight_shape: Shape, scale_grad_by_freq: bool
) -> Partial:
    rows = xp.index(g, (xp.computed(_bag_of_each, bounds),))
    rows = rows if shares is None else rows * shares[:, None]
    return _rule(xp, rows, indices, weight_shape, None, scale_grad_by_freq)


def _shares_rule(xp: Namespace, g: Value, weight: Value, indices: Value, bounds: Value) -> Value:
    terms = xp.index(g, (xp.computed(_bag_of_each, bounds),)) * xp.index(weight, (indices,))
    return xp.sum(terms, (1,), False)


# Bag `i` is the sum of the rows that `indices` names from `bounds[i]` up to `bounds[i + 1]`, each times its share.
bag_totals = Op(
    "embedding_bag", _bag_totals, weight=_bag_rule, indices=None, bounds=None, shares=_shares_rule,
    options=["scale_grad_by_freq"], moves=True,
)  # fmt: skip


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
