"""Ops that do the work of many, with one kernel forward and one for all the gradients."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..autograd.differentiate import grad
from ..autograd.duals import levels
from ..core.gradients import as_partial
from ..core.node import Edges
from ..core.op import Op
from ..core.rules import OpNode
from ..core.state import modes, thread
from ..core.tensor import Tensor
from ..core.xp import ARRAYS, Namespace


class _FusedNode(OpNode):
    __slots__ = ()

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        op, values, wanted = self._op, self._values(xp, grad, edges), [edge is not None for edge in edges]
        if xp is not ARRAYS:
            return _through_definition(op, grad, [*values[1 : 1 + op.arity], *self._options], wanted)
        grads: list[Any] = []
        for edge, each in zip(edges, op.rules[0].formula(wanted, *op.rules[0].pick(values))):
            owned = edge is not None and edge._takes_partial
            grads.append(as_partial(xp, each, owned=True) if owned else None if edge is None else each)
        return grads


def _through_definition(op: Op, g: Tensor, arguments: list[Any], wanted: list[bool]) -> list[Tensor | None]:
    *arguments, definition = arguments
    slots = [slot for slot, needed in zip(op.differentiable, wanted) if needed]
    with modes(grad_enabled=True, inference=False):
        for slot in slots:  # one operand may depend on another, and only the direct derivative is wanted
            arguments[slot] = arguments[slot].clone()
        out = definition(*arguments)
    found = iter(grad(out, [arguments[slot] for slot in slots], g, create_graph=thread.state.recording))
    return [next(found) if needed else None for needed in wanted]


class Fused(Op):
    """An op whose last option is its `definition`: a function of the other arguments that is made of simpler ops.

    That runs in forward mode, and is differentiated in a backward that may be differentiated again. An ordinary
    backward calls `gradients(wanted, g, ...)`, which returns new arrays. Like a rule, it names what it reads, and that
    must include every operand.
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
        super().__init__(name, lambda *values: forward(*values[:-1]), options=[*options, "definition"], **declaration)

    def result(self, *arguments: Any) -> Tensor:
        """The op's result, without its by-products."""
        if thread.state.intercepted and levels():
            return arguments[-1](*arguments[:-1])
        return self(*arguments)[0] if self.extras else self(*arguments)
