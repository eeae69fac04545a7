"""The short paths of pointwise ops with one or two operands, all float32 or all float64.

They do what `Op.__call__`, `OpNode._backward` and `InPlace.__call__` do, with the loops unrolled and the usual
answers of the functions that those call written out. Anything unusual goes back to the general code.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any
from weakref import ref

import numpy as np

from ..backends.fusion import LARGE
from .dtypes import FLOAT32, FLOAT64, Array
from .gradients import as_partial, fit
from .history import edge_of
from .lines import user_line
from .node import DeadEnd, Edges, Freed, next_order
from .op import Op
from .protection import announce_write
from .rules import OpNode, same
from .saving import UNUSED, save
from .shapes import broadcast
from .state import thread
from .storage import INFERENCE, Saved, constant
from .tensor import DERIVED, PLAIN, Tensor, new
from .xp import ARRAYS, Namespace

ndarray = np.ndarray


def _handed(grad: Array, g: Array) -> Any:
    """A large array that a rule has just made from `g` belongs to the engine, so `.grad` need not copy it."""
    if grad is g or grad.base is not None:
        return grad
    return as_partial(ARRAYS, grad, owned=True)


@cache
def _node_class(op: Op) -> Any:
    general = OpNode._backward
    first, last = op.rules[0], op.rules[-1]
    pick_a, pick_b = first.pick, last.pick
    rule_a, rule_b = (None if rule.formula is same else rule.on_arrays for rule in (first, last))

    def unary(node: OpNode, xp: Namespace, g: Any, edges: Edges) -> Sequence[Any]:
        kept = node._kept
        if xp is not ARRAYS or edges is not node._edges or type(kept) is Freed:
            return general(node, xp, g, edges)
        if rule_a is None:
            return (g,)
        if kept:
            a, out = kept[0].array, kept[1].array
            if a is None or out is None:
                return general(node, xp, g, edges)
            grad = rule_a(*pick_a((g, a, out)))
        else:
            grad = rule_a(g)
        if grad.dtype is not node._out_dtype:
            return (fit(xp, grad, edges[0]),)
        return (_handed(grad, g) if edges[0]._takes_partial and grad.size >= LARGE else grad,)

    def binary(node: OpNode, xp: Namespace, g: Any, edges: Edges) -> Sequence[Any]:
        kept = node._kept
        if xp is not ARRAYS or edges is not node._edges or type(kept) is Freed:
            return general(node, xp, g, edges)
        if kept:
            a, b, out = kept[0].array, kept[1].array, kept[2].array
            if a is None or b is None or out is None:
                return general(node, xp, g, edges)
            values: Any = g, a, b, out
        else:
            values = (g,)
        edge_a, edge_b = edges
        grad_a = grad_b = None
        if edge_a is not None:
            grad_a = g if rule_a is None else rule_a(*pick_a(values))
            if edge_a._out_shape != node._out_shape or grad_a.dtype is not edge_a._out_dtype:
                grad_a = fit(xp, grad_a, edge_a)
            elif edge_a._takes_partial and grad_a.size >= LARGE:
                grad_a = _handed(grad_a, g)
        if edge_b is not None:
            grad_b = g if rule_b is None else rule_b(*pick_b(values))
            if edge_b._out_shape != node._out_shape or grad_b.dtype is not edge_b._out_dtype:
                grad_b = fit(xp, grad_b, edge_b)
            elif edge_b._takes_partial and grad_b.size >= LARGE:
                grad_b = _handed(grad_b, g)
        return grad_a, grad_b

    members = {"_backward": unary if op.arity == 1 else binary, "_compute": None, "_in_place": False, "_options": ()}
    return type(op.node_class.__name__, (op.node_class,), {"__slots__": (), "__init__": object.__init__, **members})


def _keeps(op: Op, *wanted: bool) -> list[bool]:
    needed = op.needed([True if want else None for want in wanted])
    return [slot in needed for slot in range(op.arity + 1)]


def unary_call(op: Op, general: Callable[..., Tensor]) -> Callable[[Tensor], Tensor]:
    forward, node_class = op.forward, _node_class(op)
    keeps_a, keeps_out = _keeps(op, True)

    def call(a: Tensor) -> Tensor:
        state = thread.state
        if type(a) not in PLAIN or not state.plain:
            return general(a)
        x = a._array
        dtype = x.dtype
        if dtype is not FLOAT32 and dtype is not FLOAT64:
            return general(a)
        out = state.fresh_context().run(forward, x)
        result = new(Tensor)
        result._array = out = out if type(out) is ndarray else np.asarray(out)
        result._saved = state.blank
        result._node = result._storage = result._view = result._meta = None
        edge = a._node
        if edge is None or not state.recording or out.dtype is not dtype:  # a test such as isnan has no gradient
            return result
        if edge is DERIVED and (edge := edge_of(a)) is None:
            return result
        result._node = node = node_class()
        node._edges, node._out_shape, node._out_dtype, node._extras = (edge,), out.shape, dtype, None
        node._order, node._line = next_order(), user_line()
        if keeps_out:
            result._saved = saved = Saved()
            saved.array, saved.tensor, saved.storage = out, ref(result), None
            node._kept = (save(a) if keeps_a else UNUSED, saved)
        else:
            node._kept = (save(a), UNUSED) if keeps_a else ()
        return result

    return call


def binary_call(op: Op, general: Callable[..., Tensor]) -> Callable[[Tensor, Any], Tensor]:
    forward, node_class = op.forward, _node_class(op)
    for_a, for_b, for_both = _keeps(op, True, False), _keeps(op, False, True), _keeps(op, True, True)

    def call(a: Tensor, b: Any) -> Tensor:
        state = thread.state
        if type(a) not in PLAIN or not state.plain:
            return general(a, b)
        x = a._array
        dtype = x.dtype
        if dtype is not FLOAT32 and dtype is not FLOAT64:
            return general(a, b)
        if type(b) in PLAIN and (y := b._array).dtype is dtype:
            edge_b = b._node
        elif type(b) is float or type(b) is int:
            y, edge_b = state.fresh_context().run(np.asarray, b, dtype), None
        else:
            return general(a, b)
        try:
            out = state.fresh_context().run(forward, x, y)
        except ValueError:
            broadcast(x.shape, y.shape)
            raise
        result = new(Tensor)
        result._array = out = out if type(out) is ndarray else np.asarray(out)
        result._saved = state.blank
        result._node = result._storage = result._view = result._meta = None
        if not state.recording or out.dtype is not dtype:  # a comparison has no gradient
            return result
        edge_a = a._node
        if edge_a is DERIVED and type(edge_a := edge_of(a)) is DeadEnd:
            return general(a, b)
        if edge_b is DERIVED and type(edge_b := edge_of(b)) is DeadEnd:
            return general(a, b)
        if edge_b is None:
            if edge_a is None:
                return result
            keeps_a, keeps_b, keeps_out = for_a
        else:
            keeps_a, keeps_b, keeps_out = for_b if edge_a is None else for_both
        result._node = node = node_class()
        node._edges, node._out_shape, node._out_dtype, node._extras = (edge_a, edge_b), out.shape, dtype, None
        node._order, node._line = next_order(), user_line()
        if keeps_a or keeps_b or keeps_out:
            node._kept = (
                (a._saved if a._saved.array is x else save(a)) if keeps_a else UNUSED,
                (save(b) if type(b) in PLAIN else constant(y)) if keeps_b else UNUSED,
                save(result) if keeps_out else UNUSED,
            )
        else:
            node._kept = ()
        return result

    return call


def in_place_call(op: Op, general: Callable[..., Tensor]) -> Callable[[Tensor, Any], Tensor]:
    """For a write that is not recorded, with a `forward` that takes `out`."""
    forward = op.forward

    def call(a: Tensor, b: Any) -> Tensor:
        state = thread.state
        if type(a) not in PLAIN or not state.plain or state.strict or (a._saved is INFERENCE and not state.inference):
            return general(a, b)
        x = a._array
        dtype, flags = x.dtype, x.flags
        if (dtype is not FLOAT32 and dtype is not FLOAT64) or not (flags.forc and flags.writeable):
            return general(a, b)
        if type(b) in PLAIN and (y := b._array).dtype is dtype and (y.shape == x.shape or not y.ndim):
            tracked = b._node is not None or a._node is not None
        elif type(b) is float or type(b) is int:
            y, tracked = state.fresh_context().run(np.asarray, b, dtype), a._node is not None
        else:
            return general(a, b)
        if tracked and state.recording:
            return general(a, b)
        announce_write(a, x, user_line())
        state.fresh_context().run(forward, x, y, out=x)
        return a

    return call
