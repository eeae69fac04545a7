"""Differentiable functions that users write themselves."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from typing import Any, ClassVar

import numpy as np

from ..core.errors import describe
from ..core.history import edge_of, requires_grad, set_edge
from ..core.lines import cite, user_line
from ..core.node import Edges, Node
from ..core.protection import bump_version
from ..core.state import State, modes, thread
from ..core.targets import check_recordable
from ..core.tensor import Tensor, alias, result_class
from ..core.views import Origin
from ..core.writes import rewrite_history
from ..core.xp import TENSORS, Namespace
from . import anomaly_mode
from .context import FunctionCtx
from .duals import Level, levels

_NOTHING: Any = nullcontext()  # in place of an ExitStack, which takes longer than a small op


class Function:
    """Subclass it with static `forward` and `backward` methods, and call it through `apply`.

    Either `forward(ctx, *args)` does everything, or `forward(*args)` computes and
    `setup_context(ctx, inputs, output)` saves. `backward(ctx, *grads)` returns a gradient for each argument.
    Forward mode needs `jvp(ctx, *tangents)`, which returns a tangent for each output.
    """

    _backward_cls: ClassVar[type[FunctionCtx]]

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls._backward_cls = type(f"{cls.__name__}Backward", (FunctionCtx,), {"_forward_cls": cls})

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        raise RuntimeError(
            "Legacy autograd function with non-static forward method is deprecated. "
            f"Make forward and backward static methods, and call {type(self).__name__}.apply(...)."
        )

    @staticmethod
    def forward(*args: Any, **keywords: Any) -> Any:
        raise NotImplementedError("You must implement the forward function for custom autograd.Function.")

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> Any:
        raise NotImplementedError("setup_context is not implemented.")

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        raise NotImplementedError(
            "You must implement either the backward or vjp method for your custom autograd.Function to use "
            "it with backward mode AD."
        )

    vjp = backward

    @staticmethod
    def jvp(ctx: Any, *grad_inputs: Any) -> Any:
        raise NotImplementedError(
            "You must implement the jvp function for custom autograd.Function to use it with forward mode AD."
        )

    @classmethod
    def _backward_method(cls) -> Callable[..., Any]:
        if cls.vjp is not Function.vjp and cls.backward is not Function.backward:
            raise RuntimeError("Implementing both 'backward' and 'vjp' for a custom Function is not allowed.")
        return cls.backward if cls.vjp is Function.vjp else cls.vjp

    @classmethod
    def apply(cls, *args: Any, **keywords: Any) -> Any:
        """Run `forward`, and record it as one node."""
        separate = cls.setup_context is not Function.setup_context
        if keywords or separate:
            args, keywords = _bind(cls.forward, args, keywords, separate)
        tensors = [arg for arg in args if isinstance(arg, Tensor)]
        state = thread.state
        edges = tuple([edge_of(tensor) if state.recording else None for tensor in tensors])
        ctx = cls._backward_cls(edges, (), np.dtype(bool))
        ctx._is_tensor_argument = [isinstance(arg, Tensor) for arg in args]
        ctx.needs_input_grad = tuple([isinstance(arg, Tensor) and requires_grad(arg) for arg in args])
        duals = [level for level in levels() if not level.paused and any(level.tangent(t) is not None for t in tensors)]
        enabled = state.grad_enabled
        try:
            state.update(grad_enabled=False)
            for level in duals:
                level.paused = True
            if separate:
                result = cls.forward(*args, **keywords)
                cls.setup_context(ctx, args, result)
            else:
                result = cls.forward(ctx, *args, **keywords)
        finally:
            state.update(grad_enabled=enabled)
            for level in duals:
                level.paused = False
        outputs = _connect(ctx, tensors, result if isinstance(result, tuple) else (result,))
        with ExitStack() if duals else _NOTHING as saving:
            for level in reversed(duals):
                _push_tangents(level, ctx, args, outputs)
                saving.enter_context(level.saving())
            ctx._for_jvp = ()
            if any(edges):
                ctx._keep_for_backward(outputs)
        if State.watcher is not None:
            anomaly_mode.watch_function(ctx, tensors, outputs)
        if not isinstance(result, tuple):
            return outputs[0]
        return result._make(outputs) if hasattr(result, "_make") else tuple(outputs)


def _bind(
    forward: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any], separate: bool
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Turn keywords into positions, so that each tensor argument has its place among the gradients."""
    bound = inspect.signature(forward).bind(*(() if separate else (None,)), *args, **keywords)
    if separate or bound.kwargs:
        bound.apply_defaults()
    for name, value in bound.kwargs.items():
        if isinstance(value, Tensor) and requires_grad(value) and thread.state.recording:
            raise TypeError(f"the keyword-only argument '{name}' requires grad, but backward has no place for it")
    return bound.args[0 if separate else 1 :], bound.kwargs


def _among(tensor: Any, others: Sequence[Any]) -> bool:
    return id(tensor) in map(id, others)


def _connect(ctx: FunctionCtx, inputs: list[Tensor], returned: tuple[Any, ...]) -> list[Any]:
    """Make the outputs of `forward` outputs of `ctx`."""
    recorded, outputs = any(ctx._edges), list(returned)
    ctx._outputs = [(t._array.shape, t._array.dtype) if isinstance(t, Tensor) else None for t in returned]
    ctx._output_edges = {}
    for tensor in ctx._marked_dirty:
        if not _among(tensor, returned):
            raise RuntimeError(
                "Some elements marked as dirty during the forward method were not returned as output. "
                "The inputs that are modified inplace must all be outputs of the Function."
            )
        if recorded and not _among(tensor, inputs):
            raise RuntimeError("Only input Tensors should be given to ctx.mark_dirty().")
        bump_version(tensor)
    for position, tensor in enumerate(returned):
        if not isinstance(tensor, Tensor):
            continue
        differentiable = tensor._array.dtype.kind not in "biu" and not _among(tensor, ctx._marked_non_differentiable)
        if _among(tensor, returned[:position]) and not _among(tensor, inputs):
            outputs[position] = outputs[next(at for at, other in enumerate(returned) if other is tensor)]
            continue
        edge = ctx._own_edge(position) if recorded and differentiable else None
        if not _among(tensor, ctx._marked_dirty):
            outputs[position] = _as_output(tensor, edge, _among(tensor, inputs))
        elif recorded and not _among(tensor, returned[:position]):
            _rewrite(ctx, tensor, edge, inputs)
    return outputs


def _push_tangents(level: Level, ctx: FunctionCtx, args: Sequence[Any], outputs: list[Any]) -> None:
    """Give the outputs the tangents that the Function's `jvp` says."""
    tangents = [level.tangent(arg) for arg in args]
    for position, arg in enumerate(args):
        if tangents[position] is None and isinstance(arg, Tensor) and ctx._materializes:
            tangents[position] = TENSORS.zeros_like(arg)
    ctx._in_jvp = True
    with level.aside():
        returned = ctx._forward_cls.jvp(ctx, *tangents)
    ctx._in_jvp = False
    found = returned if isinstance(returned, tuple) else (returned,)
    if len(found) != len(outputs):
        raise RuntimeError(
            f"Function's jvp returned an invalid number of forward gradients (expected {len(outputs)} "
            f"but got {len(found)})"
        )
    for position, (output, tangent) in enumerate(zip(outputs, found)):
        if tangent is None or not isinstance(output, Tensor) or output._array.dtype.kind in "biu":
            continue
        if tangent.shape != output.shape:
            raise RuntimeError(f"jvp returned a tangent of shape {list(tangent.shape)} for {describe(output)}")
        if _among(output, ctx._marked_dirty):
            with level.aside():
                level.writable_tangent(output).copy_(tangent)
            continue
        if output._view is not None or _among(output, args):  # it has a tangent already, its base's or its own
            outputs[position] = output = output.clone()
        level.attach(output, tangent, shared=True)


def _as_output(tensor: Tensor, edge: Node | None, is_input: bool) -> Tensor:
    if edge is None:
        return tensor.detach() if requires_grad(tensor) else tensor
    view = tensor._view
    if is_input or (requires_grad(tensor) if view is None else view.origin is not Origin.NO_GRAD):
        with modes(grad_enabled=False):  # others know this tensor, so its own history must stay
            tensor = TENSORS.alias(tensor)
    if tensor._view is not None:
        tensor._view.origin, tensor._view.line = Origin.CUSTOM, user_line()
    set_edge(tensor, edge)
    return tensor


def _rewrite(ctx: FunctionCtx, tensor: Tensor, edge: Node | None, inputs: list[Tensor]) -> None:
    """Give an input that `forward` wrote to its new history."""
    check_recordable(tensor, thread.state)
    if tensor._view is None:
        return rewrite_history(tensor, edge)
    if sum(form is not None for form in ctx._outputs) > 1 or edge is None:
        raise RuntimeError(
            "If your Function modifies inplace an input that is a view of another Tensor, your Function "
            "cannot return more than one Tensor, and that one must be differentiable. clone() the input first."
        )
    ctx._out_shape, ctx._out_dtype = edge._out_shape, edge._out_dtype
    position = next(position for position, other in enumerate(inputs) if other is tensor)
    rewrite_history(tensor, ctx, position=position)


class Error(Node):
    """The history of what a `once_differentiable` backward returned."""

    __slots__ = ()

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        raise RuntimeError(
            "trying to differentiate twice a function that was marked with @once_differentiable"
            + cite("its backward ran at", self._line)
        )


def once_differentiable(backward: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a custom `backward` that cannot be differentiated, so that trying is an error."""

    @functools.wraps(backward)
    def call(ctx: FunctionCtx, *grads: Any) -> Any:
        with modes(grad_enabled=False):
            result = backward(ctx, *grads)
        if not thread.state.recording:
            return result
        edges = tuple(edge_of(grad) for grad in grads if isinstance(grad, Tensor))
        if not any(edges):
            return result

        def spoil(value: Any) -> Any:
            if isinstance(value, Tensor):
                value = alias(value, value._array, result_class(value))
                value._node = Error((*edges, *ctx._edges), value._array.shape, value._array.dtype)
            return value

        return tuple(map(spoil, result)) if isinstance(result, tuple) else spoil(result)

    return call
