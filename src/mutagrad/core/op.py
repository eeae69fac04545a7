"""How an op is declared and called. Everything else about it follows from the one declaration.

    mm = Op("mm", matmul, a=lambda xp, g, b: xp.mm(g, b.mT), b=lambda xp, g, a: xp.mm(a.mT, g))

The keywords name the operands in order, and give each its rule, or None if it has no gradient.
After `xp` and the gradient `g`, a rule's parameter names say what it reads: an operand, `out`, one of
the op's `extras` or `options`, or `<operand>_shape`. Only what a wanted gradient reads is saved.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, ClassVar

import numpy as np

from . import dtypes, errors
from .dtypes import Array
from .gradients import Partial, as_partial, fit
from .history import edge_of
from .node import DeadEnd, Edges, Freed, Node
from .packing import RawSaved
from .saving import UNUSED, keep, read, save_version, unpack
from .shapes import check_fits
from .state import thread
from .storage import constant
from .tensor import PLAIN, Tensor, wrap
from .xp import ARRAYS, Namespace, Value, provide

# A write that has passed its checks: a view of the memory that it may change, and the call that does it.
Staged = tuple[Array, Callable[[], Any]]

OPS: dict[str, Op] = {}
# What PyTorch calls these in a node's `_saved_*` attributes.
PYTORCH_NAMES = {"a": "self", "b": "other", "out": "result"}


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

    __slots__ = ("_compute", "_in_place", "_options")
    _op: ClassVar[Op]
    _options: tuple[Any, ...]
    _in_place: bool  # set only by the in-place variant
    _compute: np.dtype | None  # what the operands were cast to, if they had to be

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

    def _values(self, xp: Namespace, edges: Edges) -> list[Any]:
        """The saved values and the options. All that was kept is checked, even if `edges` needs less."""
        op, kept = self._op, self._kept
        if type(kept) is Freed:
            raise errors.second_time(self, kept)
        values: list[Any] = [None] * len(op.slots)
        needed = () if xp is ARRAYS else op.needed(edges)
        for slot, saved in enumerate(kept):
            if saved is UNUSED:
                continue
            if slot in needed:
                values[slot] = unpack(saved, self, self._edge_at(slot), slot < op.arity)
            elif type(saved) is tuple or (array := saved.array) is None:
                values[slot] = read(saved, self, self._edge_at(slot))
            else:
                values[slot] = array
        if self._compute is not None:
            for slot in op.promoted:
                if values[slot] is not None and (xp is ARRAYS or slot in needed):
                    values[slot] = _cast(xp, values[slot], self._compute)
        values += self._options
        return values

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        op = self._op
        # A rule for a holomorphic op is written as for real numbers, and conjugated here.
        conjugate = op.holomorphic and self._out_dtype.kind == "c"
        values = [xp.conj(grad) if conjugate else grad, *self._values(xp, edges)]
        grads = []
        for edge, rule in zip(edges, op.rules):
            result = None if edge is None else rule(xp, values)
            if edge is not None and type(result) is not Partial:
                result = fit(xp, xp.conj(result) if conjugate else result, edge)
                if op.fresh and xp is ARRAYS and edge._takes_partial:
                    result = as_partial(xp, result, owned=True)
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


class Op:
    """An operation on tensors. Call it with its operands and then its options, all by position.

    `forward` takes arrays, checks them, and returns a fresh array; with `extras`, a tuple of it and those
    by-products, which have no gradient. An operand may also be None, or a tuple of index tensors.

    node:        the name of its node's class, where that is not `<Name>Backward0`
    checks:      what PyTorch saves even where no rule reads it; `strict()` refuses writes to it too.
                 "a for b" if it saves `a` only for the gradient of `b`
    numbers:     operands that are always Python numbers, and so have no place in `next_functions`
    fresh:       every rule returns a new array, so `.grad` can take it without a copy
    holomorphic: false where the rules handle complex numbers themselves
    """

    node_base: ClassVar[type[OpNode]] = OpNode
    promoted: Sequence[int] = ()  # the operands that are cast to a common dtype

    def __init__(
        self,
        name: str,
        forward: Callable[..., Any],
        *,
        node: str = "",
        options: Sequence[str] = (),
        extras: Sequence[str] = (),
        checks: Sequence[str] = (),
        numbers: Sequence[str] = (),
        fresh: bool = False,
        holomorphic: bool = True,
        **rules: Callable[..., Value] | None,
    ) -> None:
        self.name, self.forward, self.fresh = name, forward, fresh
        self.operands, self.options, self.extras, self.arity = (*rules,), (*options,), (*extras,), len(rules)
        self.slots = (*rules, "out", *extras)  # what a node can save
        self.names = (*self.slots, *options, *(f"{operand}_shape" for operand in rules))
        self.differentiable = [slot for slot, rule in enumerate(rules.values()) if rule is not None]
        self.rules = [Rule(rule, self.names) for rule in rules.values() if rule is not None]
        self.shown = [at for at, slot in enumerate(self.differentiable) if self.slots[slot] not in numbers]
        self.checks: dict[int, int | None] = {}  # each slot, and the edge that it is checked for
        for value, _, reason in (check.partition(" for ") for check in checks):
            edge = self.differentiable.index(self.slots.index(reason)) if reason else None
            self.checks[self.slots.index(value)] = edge
        self.reads = {name for rule in self.rules for name in rule.reads}
        self.reads_shapes = any(f"{operand}_shape" in self.reads for operand in rules)
        linear = self.reads.isdisjoint(self.slots[slot] for slot in (*self.differentiable, self.arity))
        self.holomorphic = holomorphic and not linear
        self._needed: dict[tuple[bool, ...], list[int]] = {}
        self.node_class = self._make_node_class(node or name.title().replace("_", "") + "Backward0")
        OPS[name] = self
        provide(name, forward, self.__call__)

    def _make_node_class(self, name: str) -> type[OpNode]:
        members: dict[str, Any] = {"__slots__": (), "__module__": __name__, "_op": self}
        for slot, value in enumerate(self.slots):
            if value in self.reads:
                shown = f"_saved_{PYTORCH_NAMES.get(value, value)}"
                members[shown] = property(partial(OpNode._inspect, slot=slot))
                members[f"_raw{shown}"] = property(partial(RawSaved, slot=slot))
        for position, option in enumerate(self.options):
            members[f"_saved_{option}"] = property(partial(saved_option, position))
        return type(name, (self.node_base,), members)

    def needed(self, edges: Edges) -> list[int]:
        """The slots that the rules for these edges read."""
        key = tuple([edge is None for edge in edges])
        if key not in self._needed:
            names = {name for rule, skipped in zip(self.rules, key) if not skipped for name in rule.reads}
            self._needed[key] = [slot for slot, name in enumerate(self.slots) if name in names]
        return self._needed[key]

    def arrays(self, operands: Sequence[Any]) -> tuple[list[Any], np.dtype | None]:
        """The operands as `forward` takes them, and the dtype that any of them had to be cast to."""
        return [item._array if isinstance(item, Tensor) else self._other(item) for item in operands], None

    def _other(self, operand: Any) -> Any:
        if type(operand) is tuple:
            return tuple([None if item is None else item._array for item in operand])
        if operand is not None:
            raise TypeError(f"{self.name}(): argument must be Tensor, not {type(operand).__name__}")
        return None

    def edges(self, operands: Sequence[Any]) -> tuple[Node | None, ...] | None:
        """One edge for each differentiable operand, or None if no gradient is wanted at all."""
        edges, wanted = [], False
        for slot in self.differentiable:
            edge = edge_of(operands[slot]) if isinstance(operands[slot], Tensor) else None
            edges.append(None if type(edge) is DeadEnd else edge)
            wanted = wanted or edge is not None
        return tuple(edges) if wanted else None

    def __call__(self, *args: Any) -> Any:
        state = thread.state
        if state.intercepted:
            return state.intercept(self, self.__call__, args)
        operands, options = args[: self.arity], args[self.arity :]
        arrays, compute = self.arrays(operands)
        out = state.run(self.forward, *arrays, *options)
        cls = output_class(operands)
        if self.extras:
            results = tuple([wrap(np.asarray(array), cls) for array in out])
        else:
            results = (wrap(self.finish(out, operands, compute), cls),)
        result = results[0]
        if state.recording and result._array.dtype.kind in "fc" and (edges := self.edges(operands)):
            result._node = node = self.record(edges, operands, arrays, options, compute, result._array)
            self.keep_results(node, results)
        return results if self.extras else result

    def finish(self, out: Array, operands: Sequence[Any], compute: np.dtype | None) -> Array:
        return np.asarray(out)  # NumPy returns 0-d results as scalars, which cannot be written to

    def stage(self, target: Array, arrays: Sequence[Any], options: Sequence[Any]) -> Staged:
        """For the in-place variant: compute out of place, so that a failure leaves the target as it was."""
        result = np.asarray(self.forward(*arrays, *options))
        check_fits(result.shape, target.shape)
        dtypes.check_castable(result.dtype, target.dtype)
        return target, lambda: np.copyto(target, result, "unsafe")

    def record(
        self,
        edges: tuple[Node | None, ...],
        operands: Sequence[Any],
        arrays: Sequence[Any],
        options: tuple[Any, ...],
        compute: np.dtype | None,
        out: Array,
    ) -> OpNode:
        """The node for one call, holding the operands that its rules will read."""
        node = self.node_class(edges, out.shape, out.dtype)
        if self.reads_shapes:
            options += tuple([getattr(array, "shape", None) for array in arrays])
        node._options, node._compute = options, compute
        needed = self.needed(edges)
        if needed or self.checks:
            kept: list[Any] = [UNUSED] * len(self.slots)
            for slot, edge in self.checks.items():
                if edge is not None and edges[edge] is None:
                    continue
                if slot < self.arity and isinstance(operands[slot], Tensor) and thread.state.packer is None:
                    kept[slot] = save_version(operands[slot])
            for slot in needed:
                if slot < self.arity:
                    kept[slot] = _keep_operand(operands[slot], arrays[slot])
            node._kept = kept
        return node

    def keep_results(self, node: OpNode, results: Sequence[Tensor]) -> None:
        if node._kept:
            for slot in self.needed(node._edges):
                if slot >= self.arity:
                    node._kept[slot] = keep(results[slot - self.arity])
            if self.arity in self.checks and node._kept[self.arity] is UNUSED and thread.state.packer is None:
                node._kept[self.arity] = save_version(results[0])


def _keep_operand(operand: Any, array: Any) -> Any:
    if isinstance(operand, Tensor):
        return keep(operand)
    if type(operand) is tuple:
        return tuple([None if item is None else keep(item) for item in operand])
    return UNUSED if operand is None else constant(array)


def saved_option(position: int, node: Any) -> Any:
    return node._options[position]


def output_class(operands: Sequence[Any]) -> type[Tensor]:
    for operand in operands:
        if type(operand) not in PLAIN and isinstance(operand, Tensor):
            return type(operand)
    return Tensor
