"""In-place ops, derived from each op's one declaration, and how they rewrite history."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from ..backends import copies
from . import bfloat16, dtypes, errors, geometry, short
from .dtypes import Array
from .gradients import NotViewable, Partial, Path, as_partial, fit, through_view
from .history import edge_of, is_parameter, requires_grad, set_edge
from .leaves import forget_accumulator
from .node import Edges, Fork, Freed, Node, next_order
from .op import Op, Staged
from .protection import announce_write, bump_version
from .rules import OpNode
from .shapes import check_fits
from .state import State, modes, thread
from .targets import check_recordable, check_sources, check_writable, objection
from .tensor import Tensor, check_tensor
from .views import AsStridedBackward0, Detour, Origin, ViewOp
from .xp import ARRAYS, Namespace, Value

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

    def __init__(self, base_edge: Node | None, inner: Node, target: Tensor, position: int) -> None:
        view: Any = target._view
        base, array, edges = view.base._array, target._array, inner._edges
        self._edges = (base_edge, *edges[:position], *edges[position + 1 :])
        self._out_shape, self._out_dtype, self._extras = base.shape, base.dtype, None
        self._kept, self._order, self._line = (inner, position), next_order(), inner._line
        self._path: Path = view.path
        self._strides = base.strides
        # Where the view shows an element twice, its gradient must count once.
        repeats = not array.flags.forc and geometry.overlaps_itself(array)
        self._distinct = geometry.first_visits(array) if repeats else None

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
        total, wanted = as_partial(xp, grad), list(edges[1:])
        wanted.insert(position, None if edges[0] is None or inner._overwrites else inner._edges[position])
        pointwise = isinstance(inner, OpNode) and inner._op.promoted  # so its rules only read the gradient
        if pointwise and wanted[0] is not None and all(op.dense and op.patchable for op, *_ in self._path):
            with suppress(NotViewable):
                return self._through_whole(xp, self._shown(xp, total.finish()), wanted)
        region = self._shown(xp, total.own(self._strides))  # with the base's layout, every step of the path is a view
        if self._distinct is not None:
            local = xp.where(xp.constant(self._distinct.copy()), region, 0)
        elif inner._takes_partial:
            local = as_partial(xp, region, owned=True)  # it edits the region itself
        elif xp is not ARRAYS:
            local = region.clone()
        else:
            local = region if pointwise else copies.copied(region, "C")
        grads = list(inner._backward(xp, local, wanted))
        before = grads.pop(position)
        if local is region:  # which is about to change
            shared = [type(each) is np.ndarray and (each is region or each.base is not None) for each in grads]
            grads = [copies.copied(each, "C") if copy else each for each, copy in zip(grads, shared)]
        if edges[0] is None:
            return (None, *grads)
        if before is None:
            _store(xp, region, 0)
        elif before is not region and not (before is local and type(local) is Partial):
            _store(xp, region, before.finish() if type(before) is Partial else before)
        return (total, *grads)

    def _shown(self, xp: Namespace, grad: Value) -> Value:
        """The part of the base's gradient that the view shows."""
        for op, options, _, _ in self._path:
            grad = (op.forward if xp is ARRAYS else op)(grad, *options)
        return grad

    def _through_whole(self, xp: Namespace, shown: Value, wanted: Edges) -> Sequence[Any]:
        """Where the view shows each element of its base once, there is no buffer to edit, and nothing is copied."""
        before, *others = self._kept[0]._backward(xp, shown, wanted)
        for step in reversed(self._path):
            before = through_view(xp, before, step)
        return before, *others


def _store(xp: Namespace, region: Value, value: Value) -> None:
    if xp is ARRAYS:
        copies.store(region, np.asarray(value, region.dtype))
    else:
        region[...] = value


class Rejoin(Node):
    """Stands for the write of a view's own value to that view."""

    __slots__ = ()

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        return None, grad


def _rejoin(base: Tensor, detour: Detour) -> None:
    """Move a view's hooks into the history of its base, where a write would otherwise go round them."""
    shown = base
    with modes(interceptor=None):
        for op, options, _, _ in detour._path:
            shown = op(shown, *options)
    rewrite_history(shown, Rejoin((None, detour), detour._out_shape, detour._out_dtype))


def rewrite_history(target: Tensor, node: Node | None, keeps_old: bool = True, position: int = 0) -> None:
    """Make `node`, whose edge at `position` is the target's old history, the history of the target."""
    view = target._view
    base = target if view is None else view.base
    if view is not None and view.origin is Origin.HOOKED and keeps_old:
        for detour in view.detours():
            _rejoin(base, detour)
    if view is not None and node is not None:
        inner = node
        node = CopySlices(base._node if keeps_old else None, inner, target, position)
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
        self.call: Callable[..., Tensor] = short.write(op, self.general, self.may_repeat)

    if TYPE_CHECKING:

        def __call__(self, *args: Any) -> Tensor: ...

    else:
        __call__ = property(attrgetter("call"))

    def general(self, *args: Any) -> Tensor:
        """The write, whatever its operands and modes. `short.py` writes out one that is not recorded."""
        state, op = thread.state, self.op
        if state.intercepted:
            return state.intercept(self, self.general, args)
        target = args[0]
        if not isinstance(target, Tensor):
            check_tensor(target, self.name)
        if dtypes.bfloat16.in_use and op.widens and bfloat16.is_among(args):
            result = op(*args)
            check_fits(result._array.shape, target._array.shape)
            dtypes.check_castable(result._array.dtype, target._array.dtype)
            return target.copy_(result)
        array, recorded = target._array, False
        for slot in op.differentiable if state.recording and array.dtype.kind not in "biu" else ():
            operand = args[slot]
            if isinstance(operand, Tensor) and operand._node is not None and requires_grad(operand):
                recorded = True
                check_recordable(target, state)
                break
        check_writable(target, state, self.may_repeat)
        values, compute, _ = op.arrays(args)
        region, commit = state.run(op.stage, array, values)
        if state.capture is not None:  # in a replay, other indices may reach other parts
            region = array
        sources = () if self.may_repeat else args[1 : op.arity]
        if state.strict:
            check_sources(target, sources, self.scatters)
        if not recorded:
            announce_write(target, region)
            state.run(commit)
            return target
        keeps_old = not (self.overwrites and _drops_history(target, state))
        node = op.record(args if keeps_old else (None, *args[1:]), values, compute, array, in_place=True)
        announce_write(target, region, node._line if node else None)
        state.run(commit)
        rewrite_history(target, node, keeps_old)
        if node is not None:
            if node._kept:
                op.keep_results(node, (target,))
            if reason := objection(target, sources, self.scatters):
                node._with_extras().objection = reason, node._line
        return target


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


class OverwriteNode(OpNode):
    __slots__ = ()
    _overwrites = True


class EditNode(OpNode):
    __slots__ = ()
    _takes_partial = True

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        op: Any = self._op
        total = as_partial(xp, grad)
        values = self._values(xp, total.finish(), edges)
        grads = [edge and fit(xp, rule(xp, values), edge) for edge, rule in zip(edges[1:], op.rules[1:])]
        if edges[0] is None:
            return (None, *grads)
        values[0] = total
        op.rules[0](xp, values)
        return (total, *grads)


class Edit(Op):
    """An op that is a write first of all, such as `copy_` or `index_put_`, and costs only what it writes.

    `stage(target, *arrays, *options)` checks the arguments and returns a `Staged`.
    Unless it `overwrites`, the target's rule is handed a `Partial` and edits `g.own()` in place, and the other
    rules return new values.

    overwrites: it replaces the whole target without reading it
    may_repeat: it is well defined where the target overlaps itself
    """

    def __init__(
        self,
        name: str,
        stage: Callable[..., Staged],
        *,
        overwrites: bool = False,
        may_repeat: bool = False,
        **declaration: Any,
    ) -> None:
        self.node_base = OverwriteNode if overwrites else EditNode
        super().__init__(name, self._out_of_place, moves=True, **declaration)
        self._stage, self.overwrites, self.may_repeat = stage, overwrites, may_repeat

    def _out_of_place(self, array: Array, *args: Any) -> Array:
        self._stage(result := geometry.dense_copy(array), *args)[1]()
        return result

    def stage(self, target: Array, values: Sequence[Any]) -> Staged:
        return self._stage(*values)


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
        view.steps += ((op, options, old, array),)
    if is_parameter(target):
        forget_accumulator(target)
    elif current:
        set_edge(target, edge and op.node_class(edge, (step,), array))
    return target
