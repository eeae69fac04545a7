"""The lookup of rows in a table. Its gradient costs the rows that were read, not the table."""

from __future__ import annotations

from ..core.dtypes import Array
from ..core.gradients import Partial
from ..core.op import Op
from ..core.shapes import Shape
from ..core.xp import Namespace, Value
from .gathers import scattered


def _lookup(weight: Array, indices: Array, padding_idx: int | None) -> Array:
    if indices.size and not 0 <= indices.min() <= indices.max() < len(weight):
        raise IndexError("index out of range in self")
    return weight.take(indices, 0)


def _rule(xp: Namespace, g: Value, indices: Value, weight_shape: Shape, padding_idx: int | None) -> Partial:
    if padding_idx is not None:
        g = xp.where(indices[..., None] == padding_idx, 0, g)
    return scattered(xp, weight_shape, (indices,), g)


embedding = Op("embedding", _lookup, weight=_rule, indices=None, options=["padding_idx"], moves=True)
