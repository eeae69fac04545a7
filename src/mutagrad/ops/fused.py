"""Ops that do the work of many, with one kernel forward and one for all the gradients."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..autograd.differentiate import grad
from ..autograd.duals import levels
from ..core.gradients import SPENT, Partial, fit
from ..core.node import Edges
from ..core.op import Op
from ..core.rules import OpNode, Rule
from ..core.state import modes, thread
from ..core.tensor import Tensor
from ..core.xp import ARRAYS, Namespace


class _JointNode(OpNode):
    __slots__ = ()

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        if xp is ARRAYS or thread.state.only_captured:
            op: Any = self._op
            wanted = tuple([edge is not None for edge in edges])
            grads = xp.computed(op.gradients.formula, wanted, *op.gradients.pick(self._values(xp, grad, edges)))
            if grads is not None:
                return [None if edge is None else _handed(xp, each, edge) for each, edge in zip(grads, edges)]
        return self._separately(xp, grad, edges)

    _separately = OpNode._backward


def _handed(xp: Namespace, grad: Any, edge: Any) -> Any:
    """A new array, as the node at `edge` takes it."""
    if grad.shape != edge._out_shape:
        grad = grad.reshape(edge._out_shape)
    if grad.dtype is not edge._out_dtype:
        grad = fit(xp, grad, edge)
    if edge._takes_partial or (xp is ARRAYS and grad.size >= SPENT):
        return Partial(xp, edge._out_shape, edge._out_dtype, grad, True)
    return grad


class Joint(Op):
    """An op whose gradients all come from one call on arrays, in an ordinary backward. Its rules serve the others.

    `gradients(wanted, g, ...)` names what it reads, as a rule does, and gets None for what no wanted rule has saved.
    It returns a new array with the right number of elements for each wanted gradient. It may instead return None, from
    shapes, dtypes and what is missing alone, and then the rules run.
    """

    node_base: type[OpNode] = _JointNode

    def __init__(
        self, name: str, forward: Callable[..., Any], gradients: Callable[..., Any], **declaration: Any
    ) -> None:
        super().__init__(name, forward, **declaration)
        self.gradients = Rule(gradients, self.names)


class _FusedNode(_JointNode):
    __slots__ = ()

    def _separately(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        op, values = self._op, self._values(xp, grad, edges)
        arguments = [*values[1 : 1 + op.arity], *self._options]
        return _through_definition(op, grad, arguments, [edge is not None for edge in edges])


def _through_definition(op: Op, g: Tensor, arguments: list[Any], wanted: list[bool]) -> list[Tensor | None]:
    *arguments, definition = arguments
    slots = [slot for slot, needed in zip(op.differentiable, wanted) if needed]
    with modes(grad_enabled=True, inference=False):
        for slot in slots:  # one operand may depend on another, and only the direct derivative is wanted
            arguments[slot] = arguments[slot].clone()
        out = definition(*arguments)
    found = iter(grad(out, [arguments[slot] for slot in slots], g, create_graph=thread.state.recording))
    return [next(found) if needed else None for needed in wanted]


class Fused(Joint):
    """A joint op with no rules. Its last option is its `definition`: a function of the other arguments, in simpler ops.

    That runs in forward mode, and is differentiated in a backward that may be differentiated again. `gradients` must
    read every operand, and never returns None.
    """

    node_base = _FusedNode

    def __init__(
        self,
        name: str,
        forward: Callable[..., Any],
        gradients: Callable[..., Any],
        operands: Sequence[str],
        *,
        constants: Sequence[str] = (),
        options: Sequence[str],
        **declaration: Any,
    ) -> None:
        declaration |= dict.fromkeys(operands, gradients) | dict.fromkeys(constants)
        options = [*options, "definition"]
        super().__init__(name, lambda *values: forward(*values[:-1]), gradients, options=options, **declaration)

    def result(self, *arguments: Any) -> Tensor:
        """The op's result, without its by-products."""
        if thread.state.intercepted and levels():
            return arguments[-1](*arguments[:-1])
        return self.call(*arguments)[0] if self.extras else self.call(*arguments)
