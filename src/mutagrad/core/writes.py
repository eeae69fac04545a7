"""In-place ops, derived from each op's one declaration, and how they rewrite history."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import errors, geometry
from .dtypes import Array
from .gradients import Partial, Path, as_partial, fit, replay
from .history import edge_of, is_parameter, requires_grad, set_edge
from .leaves import forget_accumulator
from .node import Edges, Fork, Freed, Node, next_order
from .op import Op, OpNode, Staged
from .protection import announce_write, bump_version
from .saving import UNUSED
from .state import State, thread
from .targets import check_recordable, check_sources, check_writable, objection
from .tensor import Tensor, check_tensor, wrap
from .views import AsStridedBackward0, ViewOp
from .xp import Namespace, Value

_finished = next_order()


def mark_backward() -> None:
    """A backward that frees its graph is starting. Whole overwrites may drop the history made until now."""
    global _finished
    _finished = next_order()


class CopySlices(Node):
    """The history of a base after a write to one of its views. It hides the node of the write itself."""

    __slots__ = ("_distinct", "_path", "_strides")
    _takes_partial = True
    _prefix = "torch::autograd::"

    def __init__(self, base_edge: Node | None, inner: Node, target: Tensor, position: int = 0) -> None:
        view: Any = target._view
        base, array = view.base._array, target._array
        others = inner._edges[:position] + inner._edges[position + 1 :]
        super().__init__((base_edge, *others), base.shape, base.dtype, inner._line)
        self._kept = (inner, position)
        self._path: Path = view.path
        self._strides = base.strides
        self._distinct = geometry.first_visits(array) if geometry.overlaps_itself(array) else None

    def _holdings(self) -> list[tuple[str, Any]]:
        return [] if type(self._kept) is Freed else self._kept[0]._holdings()

    def _view_edge(self) -> Node:
        inner = self._kept[0]
        shown = np.broadcast_to(np.empty((), inner._out_dtype), self._path[-1][3])
        return AsStridedBackward0(self, self._path, shown, self._line)

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        if type(self._kept) is Freed:
            raise errors.second_time(self, self._kept)
        inner, position = self._kept
        total = as_partial(xp, grad)
        region = total.own(self._strides)  # with the base's layout, every step of the path is a view
        for step in self._path:
            region = replay(xp, region, step)
        if self._distinct is not None:
            local = xp.where(xp.constant(self._distinct.copy()), region, 0)
        else:
            local = as_partial(xp, region, owned=True) if inner._takes_partial else xp.clone(region)
        wanted = list(edges[1:])
        wanted.insert(position, edges[0] and inner._edges[position])
        grads = list(inner._backward(xp, local, wanted))
        before = grads.pop(position)
        if edges[0] is None:
            return (None, *grads)
        if before is None or self._distinct is not None:
            region[...] = 0
        elif before is not local or type(local) is not Partial:
            region[...] = before.finish() if type(before) is Partial else before
        return (total, *grads)


def rewrite_history(target: Tensor, node: Node | None, keeps_old: bool = True, position: int = 0) -> None:
    """Make `node`, whose edge at `position` is the target's old history, the history of the target."""
    view = target._view
    base = target if view is None else view.base
    if view is not None and node is not None:
        inner = node
        node = CopySlices(edge_of(base) if keeps_old else None, inner, target, position)
        if inner._kept or isinstance(inner, Fork):
            inner._with_extras().wrapper = weakref.ref(node)
    set_edge(base, node)
    if view is not None and view.node is None:
        edge_of(target)  # so that strict() does not take it for a view that missed this write
    for ref in base._counter.leaves or ():
        leaf = ref()
        if leaf is not None and is_parameter(leaf) and leaf._view is not None and leaf._view.base is base:
            leaf._meta.requires_grad = False  # a view that was made a leaf now has its base's history
            if accumulator := leaf._meta.accumulator():
                accumulator._moved = True


class InPlace:
    """The in-place variant of an op. Its first operand is the target."""

    def __init__(self, op: Op) -> None:
        self.op, self.name = op, op.name.removesuffix("_") + "_"
        self.overwrites = isinstance(op, Edit) and op.overwrites
        self.scatters = isinstance(op, Edit) and not op.overwrites
        self.may_repeat = isinstance(op, Edit) and op.may_repeat

    def __call__(self, *args: Any) -> Tensor:
        state, op = thread.state, self.op
        if state.intercepted:
            return state.intercept(self, self.__call__, args)
        target, operands, options = args[0], args[: op.arity], args[op.arity :]
        check_tensor(target, self.name)
        array = target._array
        recorded = state.recording and array.dtype.kind in "fc" and self._is_recorded(operands)
        if recorded:
            check_recordable(target, state)
        check_writable(target, state, self.may_repeat)
        arrays, compute = op.arrays(operands)
        region, commit = state.run(op.stage, array, arrays, options)
        if state.strict and not self.may_repeat:
            check_sources(target, operands[1:], self.scatters)
        node, keeps_old = None, recorded and not (self.overwrites and _drops_history(target, state))
        if recorded and (edges := self._edges(operands, keeps_old)):
            if 0 in op.needed(edges):  # PyTorch clones it too, so even strict() has nothing to refuse
                operands = (wrap(state.run(np.copy, array)), *operands[1:])
            node = op.record(edges, operands, arrays, options, compute, array)
            if 0 in op.checks and 0 not in op.needed(edges):
                node._kept[0] = UNUSED
        announce_write(target, region, node._line if node else None)
        state.run(commit)
        if recorded:
            rewrite_history(target, node, keeps_old)
        if node is not None:
            node._in_place = True
            if op.arity in (*op.needed(node._edges), *op.checks):
                op.keep_results(node, (target,))
            if reason := objection(target, () if self.may_repeat else operands[1:], self.scatters):
                node._with_extras().objection = reason, node._line
        return target

    def _is_recorded(self, operands: Sequence[Any]) -> bool:
        for slot in self.op.differentiable:
            if isinstance(operands[slot], Tensor) and requires_grad(operands[slot]):
                return True
        return False

    def _edges(self, operands: Sequence[Any], keeps_old: bool) -> tuple[Node | None, ...] | None:
        return self.op.edges(operands if keeps_old else (None, *operands[1:]))


def _drops_history(target: Tensor, state: State) -> bool:
    """Whether an overwrite covers a whole base whose history is from before the last backward."""
    base = target if target._view is None else target._view.base
    array, edge = target._array, base._node
    return (
        edge is not None
        and edge._order > _finished
        and not state.strict
        and (base is target or (array.nbytes == base._array.nbytes and not geometry.overlaps_itself(array)))
    )


class EditNode(OpNode):
    __slots__ = ()
    _takes_partial = True

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        op: Any = self._op
        total = as_partial(xp, grad)
        values = [total.finish(), *self._values(xp, edges)]
        grads = [edge and fit(xp, rule(xp, values), edge) for edge, rule in zip(edges[1:], op.rules[1:])]
        if edges[0] is None:
            return (None, *grads)
        values[0] = total
        op.rules[0](xp, values)
        return (total, *grads)


class Edit(Op):
    """An op that is a write first of all, such as `copy_` or `index_put_`, and costs only what it writes.

    `stage(target, *arrays, *options)` checks the arguments and returns a `Staged`.
    The target's rule is handed a `Partial`, and edits `g.own()` in place. The others return new values.

    overwrites: it replaces the whole target without reading it
    may_repeat: it is well defined where the target overlaps itself
    """

    node_base = EditNode

    def __init__(
        self,
        name: str,
        stage: Callable[..., Staged],
        *,
        overwrites: bool = False,
        may_repeat: bool = False,
        **declaration: Any,
    ) -> None:
        def forward(array: Array, *args: Any) -> Array:
            result = geometry.dense_copy(array)
            stage(result, *args)[1]()
            return result

        super().__init__(name, forward, **declaration)
        self._stage, self.overwrites, self.may_repeat = stage, overwrites, may_repeat

    def stage(self, target: Array, arrays: Sequence[Any], options: Sequence[Any]) -> Staged:
        return self._stage(*arrays, *options)


def clear(xp: Namespace, g: Value) -> None:
    """The rule for a target that is overwritten. As in PyTorch its history gets zeros, not nothing."""
    g.own()[...] = 0


def change_shape(op: ViewOp, target: Tensor, *options: Any) -> Tensor:
    """Turn `target` into a view of itself, as `t_` does. No value changes, so nothing is copied."""
    state = thread.state
    if state.intercepted:
        return state.intercept(change_shape, change_shape, (op, target, *options))
    recorded = state.recording and requires_grad(target)
    if recorded:
        check_recordable(target, state)
    old = target._array
    array = op.forward(old, *options)
    # A non-leaf needs the node even under no_grad, or its history would no longer fit its shape.
    view = target._view
    edge = None if is_parameter(target) else edge_of(target) if recorded or view is None else view.node
    current = view is None or view.version == target._counter.version
    bump_version(target)
    target._array = array
    step = (op, options, old.shape, array.shape)
    if view is not None:
        view.path += (step,)
    if is_parameter(target):
        forget_accumulator(target)
    elif current:
        set_edge(target, edge and op.node_class(edge, (step,), array))
    return target
