"""The node of a declared op: it unpacks what was saved, and runs one rule for each wanted gradient."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from . import errors
from .dtypes import FLOAT32, Array, is_half
from .gradients import SPENT, Partial, fit, handed
from .node import Edges, Freed, Node
from .saving import UNUSED, read, unpack
from .xp import ARRAYS, Namespace, Value

if TYPE_CHECKING:
    from .op import Op

# What PyTorch calls these in a node's `_saved_*` attributes.
PYTORCH_NAMES = {"a": "self", "b": "other", "out": "result"}


class Plan(NamedTuple):
    """The slots that a node fills, given which gradients are wanted."""

    operands: list[int]
    results: list[int]
    checks: list[int]  # only their version is kept


def same(xp: Namespace, g: Value) -> Value:
    """The rule that hands the gradient on as it is."""
    return g


class Rule:
    """One operand's derivative, and which of the node's values it takes."""

    def __init__(self, formula: Callable[..., Value], names: Sequence[str]) -> None:
        code = formula.__code__
        self.formula = formula
        self.reads = code.co_varnames[2 : code.co_argcount]
        self.on_arrays: Callable[..., Array] = partial(formula, ARRAYS)
        # Picks the arguments from (g, *values).
        self.pick = itemgetter(0, *(1 + names.index(name) for name in self.reads)) if self.reads else _first

    def __call__(self, xp: Namespace, values: Sequence[Any]) -> Any:
        return self.on_arrays(*self.pick(values)) if xp is ARRAYS else self.formula(xp, *self.pick(values))


_first: Any = itemgetter(slice(1))


class OpNode(Node):
    """The node of a declared op."""

    __slots__ = ("_compute", "_in_place", "_options", "_plan")
    _op: ClassVar[Op]
    _plan: Plan
    _options: Sequence[Any]
    _in_place: bool  # set only by the in-place variant
    _compute: np.dtype | None  # what the operands were cast to, if they had to be
    __init__ = object.__init__  # whoever makes one sets its fields

    @property
    def next_functions(self) -> tuple[tuple[Node | None, int], ...]:
        every = super().next_functions
        return tuple(every[position] for position in self._op.shown)

    def _edge_at(self, slot: int) -> Node | None:
        """The history of the value in one slot of `_kept`."""
        op = self._op
        if slot == op.arity:
            return self._result_edge()
        return self._edges[op.differentiable.index(slot)] if slot in op.differentiable else None

    def _values(self, xp: Namespace, grad: Any, edges: Edges) -> list[Any]:
        """What rules pick from: the gradient, the saved values and the options. All that was kept is checked."""
        op, kept = self._op, self._kept
        if not kept:
            return [grad, *op.nothing, *self._options]
        if type(kept) is Freed:
            raise errors.second_time(self, kept)
        values = [grad]
        as_tensors = () if xp is ARRAYS else op.needed(edges)
        for slot, saved in enumerate(kept):
            if saved is UNUSED:
                value = None
            elif slot in as_tensors:
                value = unpack(saved, self, self._edge_at(slot), slot < op.arity)
            elif type(saved) is tuple or (value := saved.array) is None:
                value = read(saved, self, self._edge_at(slot))
            values.append(value)
        if self._compute is not None:
            left = grad.dtype if self._in_halves(grad, edges) else None
            if left is None and xp is ARRAYS and op.reads and is_half(grad.dtype):  # NumPy's own cast is slow
                values[0] = xp.cast(grad, self._compute)
            for slot in op.promoted:
                value = values[1 + slot]
                if value is not None and (value.dtype is not left if xp is ARRAYS else slot in as_tensors):
                    values[1 + slot] = _cast(xp, value, self._compute)
        values += self._options
        return values

    def _in_halves(self, grad: Any, edges: Edges) -> bool:
        """Whether its rules take and give half precision. A gradient that is still to be summed stays in float32."""
        if self._compute is not FLOAT32 or type(grad) is not np.ndarray or not is_half(grad.dtype):
            return False
        return all(edge is None or (edge._out_shape, edge._out_dtype) == (grad.shape, grad.dtype) for edge in edges)

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        op = self._op
        # A rule for a holomorphic op is written as for real numbers, and conjugated here.
        conjugate = op.holomorphic and self._out_dtype.kind == "c"
        values = self._values(xp, xp.conj(grad) if conjugate else grad, edges)
        grads: list[Any] = []
        halves = self._compute is not None and self._in_halves(grad, edges)
        for edge, rule in zip(edges, op.rules):
            if edge is None:
                grads.append(None)
                continue
            if halves and rule.formula is not same:
                result = rule.on_arrays.fusion.on_halves(*rule.pick(values))  # type: ignore[attr-defined]
            else:
                result = rule.on_arrays(*rule.pick(values)) if xp is ARRAYS else rule.formula(xp, *rule.pick(values))
            if type(result) is not Partial:
                if conjugate:
                    result = xp.conj(result)
                array = result if xp is ARRAYS else result._array
                if array.shape != edge._out_shape or array.dtype is not edge._out_dtype:
                    result = fit(xp, result, edge)
                if op.fresh and type(result) is np.ndarray and (edge._takes_partial or result.size >= SPENT):
                    result = handed(result)
            grads.append(result)
        return grads

    def _holdings(self) -> list[tuple[str, Any]]:
        kept = () if type(self._kept) is Freed else self._kept
        return [
            (PYTORCH_NAMES.get(name, name), value) for name, value in zip(self._op.slots, kept) if value is not UNUSED
        ]

    def _inspect(self, slot: int) -> Any:
        if type(self._kept) is Freed:
            raise errors.second_time(self, self._kept)
        if not self._kept or self._kept[slot] is UNUSED:
            return None
        return unpack(self._kept[slot], self, self._edge_at(slot), slot < self._op.arity)


def _cast(xp: Namespace, value: Value, dtype: np.dtype) -> Value:
    return value if xp.raw(value).dtype == dtype else xp.cast(value, dtype)
