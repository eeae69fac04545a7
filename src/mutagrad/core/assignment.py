"""The short paths for `base[key] = value` and for filling, the writes that loops make most.

They do what taking the view and calling `copy_` or `fill_` on it does, with no view and no second node.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..backends import copies
from .dtypes import Array
from .gradients import Partial, Path
from .history import edge_of, requires_grad, set_edge
from .lines import user_line
from .node import Edges, Node, next_order
from .protection import announce_write
from .state import thread
from .storage import INFERENCE
from .tensor import DERIVED, PLAIN, Tensor, new
from .writes import CopySlices as AnyWrite
from .xp import ARRAYS, Namespace


class Copy(Node):
    """Stands for the hidden node of every short assignment."""

    __slots__ = ()
    _overwrites = True

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        return None, edges[1] and grad


_KEPT = (Copy((), (), None), 0)  # type: ignore[arg-type]


class CopySlices(AnyWrite):
    __slots__ = ()
    _distinct = None

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        if xp is not ARRAYS or type(grad) is not Partial or self._kept is not _KEPT:
            return super()._backward(xp, grad, edges)
        region = grad.own()
        for op, options, _, _ in self._path:  # indexing gives a view whatever the layout
            region = op.forward(region, *options)
        taken = edges[1] and region.copy()
        region.fill(0)
        return edges[0] and grad, taken


def announced(target: Tensor, region: Array, depth: int = 3) -> bool:
    """Announce a write of new values to `region`, a part of `target`, if it is an ordinary one and not recorded."""
    state = thread.state
    if not state.plain or state.strict or target._saved is INFERENCE or not region.flags.writeable:
        return False
    if target._node is not None and state.recording and requires_grad(target):
        return False
    announce_write(target, region, user_line(depth), 1, state)
    return True


def assign(base: Tensor, path: Path, region: Array, value: Any) -> bool:
    """Store `value` in `region`, the part of `base` at `path`, if nothing about that is unusual."""
    state, whole = thread.state, base._array
    if type(value) not in PLAIN or base._saved is INFERENCE or not state.plain or state.strict:
        return False
    source, flags = value._array, whole.flags
    if source.dtype is not whole.dtype or source.shape != region.shape or not (flags.forc and flags.writeable):
        return False
    tracked = value._node is not None or base._node is not None
    recorded = tracked and state.recording and (requires_grad(value) or requires_grad(base))
    if recorded:
        if base._node is DERIVED or region.size == whole.size:
            return False
        if base._storage is not None and (value._storage is base._storage or base._counter.leaves is not None):
            return False
        edge = edge_of(value)
    line = user_line(3)
    announce_write(base, region, line, 1, state)
    copies.store(region, source)
    if recorded:
        node = new(CopySlices)
        node._edges, node._out_shape, node._out_dtype = (base._node, edge), whole.shape, whole.dtype
        node._kept, node._extras, node._order = _KEPT, None, next_order()
        node._line, node._path, node._strides = line, path, whole.strides
        set_edge(base, node)
    return True
