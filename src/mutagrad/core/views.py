"""Views: tensors that show the memory of a base, and whose history follows writes to it."""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..backends.copies import store
from . import errors, geometry
from .audit import noted
from .dtypes import Array
from .gradients import Bundle, NotViewable, Partial, Path, Step, handed, through_view
from .history import edge_of, is_parameter, requires_grad, set_edge
from .lines import Line, user_line
from .node import DeadEnd, Edges, Fork, Node, Output, next_order
from .shapes import Shape
from .state import thread
from .tensor import DERIVED, PLAIN, Tensor, new, storage_of
from .xp import TENSORS, Namespace, Value, provide

SEVERAL_VIEWS = "it changes an output of chunk, split or unbind"
LONGEST_PATH = 8  # a view of a view of a view... is then found from its address instead


class Origin(enum.Enum):
    """Ways of making a view after which PyTorch refuses a recorded write to it or its base."""

    NO_GRAD = "no_grad mode"
    INFERENCE = "inference mode"
    SEVERAL = "a function that returns multiple views"  # refused under strict() only
    HOOKED = "a module with a backward hook"  # likewise
    CUSTOM = "a custom Function"


# An enum's members are slow to look up.
_NO_GRAD, _INFERENCE, _SEVERAL = Origin.NO_GRAD, Origin.INFERENCE, Origin.SEVERAL

# The origins that only strict() refuses, with what `explain` says of such a write.
OBJECTIONS = {Origin.SEVERAL: SEVERAL_VIEWS, Origin.HOOKED: "it changes an input or output of a module with a hook"}


class View:
    """How a tensor is found in its base."""

    __slots__ = ("base", "block", "earlier", "line", "node", "origin", "steps", "version")
    base: Tensor
    steps: tuple[tuple[ViewOp, tuple[Any, ...], Array, Array], ...]  # `path`, with the arrays in place of their shapes
    block: Array  # the base's array that `path` starts from
    node: Node | None
    version: int  # of the counter, when `node` was made
    origin: Origin | None
    line: Line
    earlier: tuple[Line, ...]  # where the views that it was taken from were made

    @property
    def path(self) -> Path:
        return tuple([(op, options, source.shape, array.shape) for op, options, source, array in self.steps])

    def follow_base(self, tensor: Tensor) -> None:
        """The memory was written, so the view's history now starts from the base's."""
        if not self.locate(tensor):
            self.version = tensor._counter.version
            return
        edge = edge_of(self.base)
        if self.origin is not None and (edge or (self.node and self.origin is Origin.CUSTOM)):
            refusal = tensor._counter.refusal
            strict = refusal is not None and refusal.strict and refusal.version > self.version
            if self.origin not in OBJECTIONS or (
                refusal and strict and not noted("refused", OBJECTIONS[self.origin], refusal.line)
            ):
                reason, fix = self.complaint("its base or another view of its base has been")
                raise errors.outdated_view(reason, tensor, tensor._counter.last_write, fix)
        if self.origin is Origin.HOOKED and self.detours():  # the write was not recorded, so the hooks still apply
            self.version = tensor._counter.version
            return
        node = edge and AsStridedBackward0(edge, self.path, tensor._array, self.line)
        if node is not None and self.origin is not None and (write := tensor._counter.last_write):
            node._with_extras().objection = OBJECTIONS.get(self.origin, SEVERAL_VIEWS), write.line
        set_edge(tensor, node)

    def detours(self) -> list[Detour]:
        """The hooks between the base's present history and this view, oldest first."""
        found, node, start = [], self.node, edge_of(self.base)
        while node is not start and isinstance(node, ViewNode | SeveralViews | Output):
            if isinstance(node, Detour):
                found.append(node)
                node = node._edges[0]._edges[node._position]  # type: ignore[union-attr]
            else:
                node = node._edges[0]
        return found[::-1] if node is start else []

    def locate(self, tensor: Tensor) -> bool:
        """Bring `base` and `path` up to date. False if the base has moved to other memory."""
        base = self.base
        while base._view is not None and not is_parameter(base):  # it was a leaf when this view was made
            base = base._view.base
        if base._storage is not tensor._storage or base._array.dtype != self.base._array.dtype:
            return False
        if self.block is not base._array:
            if base._array.dtype != tensor._array.dtype:
                return False
            op, options, _, _ = window_step(base._array, tensor._array)
            self.base, self.block, self.steps = base, base._array, ((op, options, base._array, tensor._array),)
        return True

    def complaint(self, verb: str) -> tuple[str, str]:
        """Why a view with an `origin` cannot follow a write, and what to do about it."""
        assert self.origin is not None
        if self.origin in (Origin.NO_GRAD, Origin.INFERENCE):
            return (
                f"A view was created in {self.origin.value} and {verb} modified inplace with grad mode "
                "enabled, so it is unclear whether the write should be recorded.",
                "make the view and the write both inside the no_grad block, or both outside it.",
            )
        node, position = self.node._public() if self.node else (None, 0)
        subject = f"Output {position} of {errors.op_name(node)}" if node else "This tensor"
        several = self.origin in OBJECTIONS
        return (
            f"{subject} is a view and {verb} modified inplace. This view is the output of "
            f"{self.origin.value}"
            + (", so strict() refuses it, as PyTorch does." if several else ", whose backward would be lost."),
            "use the out-of-place op, or clone() the view first.",
        )


class ViewNode(Node):
    __slots__ = ("_path",)
    _takes_partial = True

    def __init__(self, edge: Node, path: Path, array: Array, line: Line | None = None) -> None:
        self._edges, self._out_shape, self._out_dtype, self._path = (edge,), array.shape, array.dtype, path
        self._kept, self._extras, self._order, self._line = (), None, next_order(), line or user_line()

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        if edges[0] is None:
            return (None,)
        for step in reversed(self._path):
            grad = through_view(xp, grad, step)
        return (grad,)


class AsStridedBackward0(ViewNode):
    """The history of a view after a write: its whole path, from the base's newest node."""

    __slots__ = ()


class ViewOp:
    """An op whose result shares its operand's memory. `forward(array, *options)` checks and makes the view.

    Without `undo`, the view shows part of its source, each element once, and its gradient is a patch.
    `undo(xp, g, source_shape, *options)` gives the source's gradient for the other kinds: a view that
    shows every element once, or one that `repeats` elements or changes the dtype.
    """

    def __init__(
        self,
        name: str,
        forward: Callable[..., Array],
        undo: Callable[..., Value] | None = None,
        *,
        node: str = "",
        options: Sequence[str] = (),
        repeats: bool = False,
    ) -> None:
        self.name, self.forward, self.undo, self.options = name, forward, undo, options
        self.dense, self.patchable = undo is not None, not repeats
        members: dict[str, Any] = {"__slots__": (), "__module__": __name__}
        members["_saved_self_sym_sizes"] = property(lambda node: node._path[0][2])
        for position, option in enumerate(options):
            members[f"_saved_{option}"] = property(partial(_saved_option, position))
        self.node_class = type(node or name.title().replace("_", "") + "Backward0", (ViewNode,), members)
        provide(name, forward, self.__call__)

    def __call__(self, source: Tensor, *options: Any) -> Tensor:
        return self.apply(source, options)

    def apply(self, source: Tensor, options: tuple[Any, ...], line: Line | None = None) -> Tensor:
        """The quicker way to call it, for the package's own functions."""
        state = thread.state
        if state.intercepted:
            return state.intercept(self, self.__call__, (source, *options))
        whole, forward = source._array, self.forward
        if (count := len(options)) == 1:  # a call with a star takes longer than these tests
            array = forward(whole, options[0])
        else:
            array = forward(whole, options[0], options[1]) if count == 2 else forward(whole, *options)
        edge = source._node if state.recording else None
        if edge is DERIVED:
            edge = edge_of(source)
        result = new(Tensor if type(source) in PLAIN else type(source))  # `alias`, written out
        result._storage = source._storage or storage_of(source)
        result._counter = counter = source._counter
        result._array = array
        result._saved = source._saved
        result._node = DERIVED
        result._view = view = View()
        result._meta = view.node = view.origin = None
        view.version = counter.version
        view.line = line or user_line(3)
        if (parent := source._view) is None:
            view.base = source
            view.block = whole
            view.steps = ((self, options, whole, array),)
            view.earlier = ()
        else:
            view.earlier = parent.earlier[:LONGEST_PATH] + (parent.line,)  # noqa: RUF005
            if source._meta is not None and source._meta.requires_grad:
                view.base, view.block, view.steps = source, whole, ((self, options, whole, array),)
            elif len(parent.steps) < LONGEST_PATH or array.dtype != parent.base._array.dtype:
                view.base, view.block, view.origin = parent.base, parent.block, parent.origin
                view.steps = parent.steps + ((self, options, whole, array),)  # noqa: RUF005
            else:
                view.base, view.block, view.steps, view.origin = parent.base, None, (), parent.origin
        if edge is not None:
            node: ViewNode = new(self.node_class)
            view.node = node
            node._edges, node._out_shape, node._out_dtype = (edge,), (shape := array.shape), array.dtype
            node._kept, node._extras, node._path = (), None, ((self, options, whole.shape, shape),)
            node._order, node._line = next_order(), view.line
        elif not state.recording:
            view.origin = _INFERENCE if state.inference else _NO_GRAD
            if source._node is not None and requires_grad(source):
                view.node = DeadEnd((), array.shape, array.dtype, view.line)
        return result

    def passing(self, source: Tensor, array: Array, line: Line, *options: Any) -> Tensor:
        """A view that only the next op will see, in a plain state. It has its node, but could not follow a write."""
        result = new(Tensor)
        result._storage = source._storage or storage_of(source)
        result._array, result._counter, result._saved = array, source._counter, source._saved
        result._view = result._meta = None
        if (edge := source._node) is DERIVED:
            edge = edge_of(source)
        result._node = edge and self.node_class(edge, ((self, options, source._array.shape, array.shape),), array, line)
        return result


def _saved_option(position: int, node: ViewNode) -> Any:
    return node._path[0][1][position]


class SeveralViews(Fork):
    """The node of `unbind` and `split`. `_outputs` holds the step to each view."""

    __slots__ = ()

    def _backward(self, xp: Namespace, grad: Bundle, edges: Edges) -> Sequence[Any]:
        if edges[0] is None:
            return (None,)
        if len(grad) == len(self._outputs) and set(map(type, grad.values())) == {np.ndarray}:
            return (self._joined(grad),)
        total = None
        for position, part in grad.items():
            if part is not None:
                part = through_view(xp, part, self._outputs[position])
                total = part if total is None else total + part
        return (total,)

    def _joined(self, parts: Bundle) -> Partial:
        """The views cover their source once, so their gradients are laid side by side, and nothing is added."""
        whole = np.empty(self._out_shape, self._out_dtype)
        for position, part in parts.items():
            op, options, _, _ = self._outputs[position]
            store(op.forward(whole, *options), part)
        return handed(whole)


def several_views(
    node_class: type[SeveralViews], op: ViewOp, source: Tensor, choices: Sequence[tuple[Any, ...]]
) -> tuple[Tensor, ...]:
    """One view of `source` for each choice of options, all from a single node."""
    if not choices:
        return ()
    state, line = thread.state, user_line(3)
    first = op.apply(source, choices[0], line)
    view: Any = first._view
    if state.intercepted:
        results = (first, *[op.apply(source, options, line) for options in choices[1:]])
    else:
        results = _with_siblings(first, op, source._array, choices[1:])
    if not state.recording:
        return results
    fork = view.node and node_class(view.node._edges, source._array.shape, source._array.dtype, line)
    if fork is not None:
        fork._outputs = [(op, options, fork._out_shape, each._array.shape) for options, each in zip(choices, results)]
    origin = view.origin or _SEVERAL
    for position, result in enumerate(results):
        view = result._view
        view.origin = origin
        if fork is not None:
            view.node = Output(fork, position, result._array.shape, result._array.dtype)
    return results


def _with_siblings(first: Tensor, op: ViewOp, whole: Array, choices: Sequence[tuple[Any, ...]]) -> tuple[Tensor, ...]:
    """A new view, and others of its source that differ only in their last step. They have no history."""
    model: Any = first._view
    made, forward, cls, before = [first], op.forward, type(first), model.steps[:-1]
    dead_end = type(model.node) is DeadEnd
    for options in choices:
        made.append(result := new(cls))
        result._array = array = forward(whole, *options)
        result._storage, result._counter, result._saved = first._storage, first._counter, first._saved
        result._node, result._meta = DERIVED, None
        result._view = view = View()
        view.base, view.block, view.origin = model.base, model.block, model.origin
        view.version, view.line, view.earlier = model.version, model.line, model.earlier
        view.steps = model.steps and before + ((op, options, whole, array),)  # noqa: RUF005
        view.node = DeadEnd((), array.shape, array.dtype, model.line) if dead_end else None
    return tuple(made)


class Detour(Output):
    """The history of a view whose gradient passes through hooks on its way to the base, where `_path` finds it."""

    __slots__ = ("_path",)
    _path: Path


def detour(source: Tensor, fork: Fork, position: int) -> Tensor:
    """A view of all of `source` that is an output of `fork`, whose edge at `position` is the history of `source`."""
    result = TENSORS.alias(source)
    view = result._view
    view.node = Detour(fork, position, result._array.shape, result._array.dtype)
    if view.locate(result) and view.origin in (None, Origin.SEVERAL):
        view.origin = Origin.HOOKED
    view.node._path = view.path
    return result


def _window(array: Array, shape: Shape, strides: Shape, offset: int, source_strides: Shape) -> Array:
    if not geometry.same_strides(array, source_strides):
        raise NotViewable("as_strided depends on the layout of its source")
    return geometry.restride(array, shape, strides, offset)


def _undo_window(
    xp: Namespace, g: Value, source: Shape, shape: Shape, strides: Shape, offset: int, source_strides: Shape
) -> Value:
    """Lay the gradient out as the memory was, and read the source's elements from there."""
    dtype = xp.raw(g).dtype
    shown = (geometry.offsets(shape, strides) + max(offset, 0)) // dtype.itemsize
    held = (geometry.offsets(source, source_strides) + max(-offset, 0)) // dtype.itemsize
    memory = xp.zeros((max(shown.max(initial=0), held.max(initial=0)) + 1,), dtype)
    xp.add_at(memory, (xp.constant(shown),), g)
    grad = xp.index(memory, (xp.constant(held),))
    copies = np.bincount(held.ravel())  # an expanded source shares each gradient among its copies
    return grad if copies.max(initial=0) <= 1 else grad / xp.constant(copies[held].astype(dtype))


_WINDOW = {"node": "AsStridedBackward0", "options": ("size",)}
_any_window = ViewOp("any_window", _window, _undo_window, repeats=True, **_WINDOW)  # type: ignore[arg-type]
_inner_window = ViewOp("inner_window", _window, _undo_window, **_WINDOW)  # type: ignore[arg-type]
_inner_window.dense = False  # it is a patch; `undo` serves a buffer that has another layout


def lies_within(array: Array, source: Array) -> bool:
    offset = geometry.address(array) - geometry.address(source)
    return not array.size or 0 <= offset <= geometry.span(source) - geometry.span(array)


def window_step(source: Array, array: Array) -> Step:
    """The step from `source` to any other view of the same memory."""
    inner = geometry.is_dense(source) and lies_within(array, source) and not geometry.overlaps_itself(array)
    offset = geometry.address(array) - geometry.address(source) if array.size else 0
    options = (array.shape, array.strides, offset, source.strides)
    return _inner_window if inner else _any_window, options, source.shape, array.shape
