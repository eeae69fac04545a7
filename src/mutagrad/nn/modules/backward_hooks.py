"""Hooks on the gradients that enter and leave one call of a module.

The call's inputs and outputs are replaced by views whose gradients pass through a node that runs the hooks.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ...autograd.hooks import from_user, to_user
from ...core.gradients import fit
from ...core.history import edge_of, requires_grad
from ...core.lines import warn
from ...core.node import Edges, Fork
from ...core.state import call_user, thread
from ...core.tensor import Tensor
from ...core.views import detour
from ...core.xp import TENSORS, Namespace

Grads = tuple[Any, ...]  # one for each input or output: a tensor, or None


class BackwardHookFunctionBackward(Fork):
    """Passes the gradients of a module's inputs, or of its outputs, through `_filter`."""

    __slots__ = ("_filter",)
    _filter: Callable[[Grads, Sequence[Any]], Grads]
    # `_outputs` has the shape and dtype of each value, or None for what is not a tensor.

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        given = tuple(to_user(xp, grad.get(position)) for position in range(len(self._outputs)))
        results: list[Any] = []
        for edge, new in zip(edges, self._filter(given, self._outputs)):
            if edge is None or new is None:
                results.append(None)
            elif not isinstance(new, Tensor):
                raise TypeError(f"expected Variable, but hook returned '{type(new).__name__}'")
            elif new.shape != edge._out_shape:
                raise RuntimeError(f"hook has changed the size of value, from {edge._out_shape} to {tuple(new.shape)}")
            else:
                results.append(fit(xp, from_user(xp, new), edge))
        return results


def _routed(values: tuple[Any, ...], through: Callable[[Grads, Sequence[Any]], Grads]) -> tuple[Any, ...] | None:
    """The values, with their gradients sent `through` a function. None if they have no gradients."""
    if not (thread.state.recording and any(isinstance(value, Tensor) and requires_grad(value) for value in values)):
        return None
    edges = tuple(edge_of(value) if isinstance(value, Tensor) else None for value in values)
    forms = [(value._array.shape, value._array.dtype) if isinstance(value, Tensor) else None for value in values]
    fork = BackwardHookFunctionBackward(edges, *next(form for form in forms if form))
    fork._outputs, fork._filter = forms, through
    return tuple(value if edges[at] is None else detour(value, fork, at) for at, value in enumerate(values))


class BackwardHook:
    """The full backward hooks of one call."""

    def __init__(self, module: Any, hooks: list[Callable[..., Any]], pre_hooks: list[Callable[..., Any]]) -> None:
        self.module, self.hooks, self.pre_hooks = module, hooks, pre_hooks
        self.grad_output: Grads | None = None  # held from the outputs' node until the inputs'
        self.no_grad_input: Grads | None = None  # what the hooks get if no input has a gradient

    def on_inputs(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        routed = _routed(args, self._leaving)
        self.no_grad_input = (None,) * len(args) if routed is None else None
        return routed or args

    def on_result(self, result: Any) -> Any:
        if not isinstance(result, Tensor | tuple):
            warn(f"For backward hooks to be called, module output should be a Tensor or a tuple, not {type(result)}")
            return result
        routed = _routed(result if isinstance(result, tuple) else (result,), self._entering)
        if routed is None or isinstance(result, Tensor):
            return result if routed is None else routed[0]
        return result._make(routed) if hasattr(result, "_make") else routed

    def _through(self, hooks: list[Callable[..., Any]], kind: str, name: str, grads: Grads, *more: Grads) -> Grads:
        for hook in hooks:
            if (new := call_user(hook, self.module, grads, *more)) is not None:
                if len(new) != len(grads):
                    raise RuntimeError(
                        f"{kind} returned an invalid number of {name}, got {len(new)}, but expected {len(grads)}"
                    )
                grads = tuple(new)
        return grads

    def _run_hooks(self, grad_input: Grads, grad_output: Grads) -> Grads:
        return self._through(self.hooks, "Backward hook", "grad_input", grad_input, grad_output)

    def _entering(self, grads: Grads, forms: Sequence[Any]) -> Grads:
        grads = self._through(self.pre_hooks, "Backward pre hook", "grad_output", grads)
        if self.no_grad_input is None:
            self.grad_output = grads if self.hooks else None
        elif self.hooks:
            warn("Full backward hook is firing with respect to module outputs since no inputs require gradients.")
            if any(grad is not None for grad in self._run_hooks(self.no_grad_input, grads)):
                raise RuntimeError(
                    "Backward hook for Modules where no input requires gradient should always return None or None "
                    "for all gradients."
                )
        return grads

    def _leaving(self, grads: Grads, forms: Sequence[Any]) -> Grads:
        grad_output, self.grad_output = self.grad_output, None
        if grad_output is None:  # this pass did not come through the outputs, as in a double backward
            return grads
        filled = tuple(TENSORS.zeros(*form) if grad is None and form else grad for grad, form in zip(grads, forms))
        return self._run_hooks(filled, grad_output)


def hook_last_node(module: Any, hooks: list[Callable[..., Any]], result: Any) -> None:
    """The deprecated kind of hook sees only the node that made the first output."""
    while isinstance(result, dict | list | tuple) and result:
        result = next(iter(result.values() if isinstance(result, dict) else result))
    if isinstance(result, Tensor) and result.grad_fn is not None:
        warn(
            "Using a non-full backward hook is deprecated: it sees only the last autograd Node of forward. "
            "Please use register_full_backward_hook.",
            FutureWarning,
        )
        for hook in hooks:
            result.grad_fn.register_hook(partial(hook, module))
