"""How an op is declared and called. Everything else about it follows from the one declaration.

    mm = Op("mm", matmul, a=lambda xp, g, b: xp.mm(g, b.mT), b=lambda xp, g, a: xp.mm(a.mT, g))

The keywords name the operands in order, and give each its rule, or None if it has no gradient.
After `xp` and the gradient `g`, a rule's parameter names say what it reads: an operand, `out`, one of
the op's `extras` or `options`, or `<operand>_shape`. Only what a wanted gradient reads is saved.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..backends.copies import copied, store
from . import bfloat16, dtypes, short
from .dtypes import Array
from .foreign import refuse_pytorchs
from .history import edge_of
from .lines import user_line
from .node import DeadEnd, next_order
from .packing import RawSaved
from .rules import PYTORCH_NAMES, OpNode, Plan, Rule
from .saving import UNUSED, arrays_of, save, save_other, save_version
from .shapes import check_fits
from .state import thread
from .storage import announce_copy
from .tensor import DERIVED, PLAIN, Tensor, new, wrap
from .xp import Value, provide

# A write that has passed its checks: a view of the memory that it may change, and the call that does it.
Staged = tuple[Array, Callable[[], Any]]

OPS: dict[str, Op] = {}


class Op:
    """An operation on tensors. Call it with its operands and then its options, all by position.

    `forward` takes arrays, checks them, and returns a fresh array; with `extras`, a tuple of it and those
    by-products, which have no gradient. An operand may also be None, or a tuple of index tensors.

    node:        the name of its node's class, where that is not `<Name>Backward0`
    checks:      what PyTorch saves even where no rule reads it; `strict()` refuses writes to it too.
                 "a for b" if it saves `a` only for the gradient of `b`
    numbers:     operands that are always Python numbers, and so have no place in `next_functions`
    fresh:       every rule returns a new array, so `.grad` can take it without a copy
    moves:       it only moves values about, so bfloat16 need not be converted to float32 for it
    holomorphic: false where the rules handle complex numbers themselves
    """

    node_base: type[OpNode] = OpNode
    always_finishes: ClassVar[bool] = False  # `finish` has work to do even on an array that was not cast
    promoted: Sequence[int] = ()  # the operands that are cast to a common dtype
    refuses = ""  # these two are for pointwise ops
    validate: Callable[..., None] | None = None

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
        moves: bool = False,
        holomorphic: bool = True,
        **rules: Callable[..., Value] | None,
    ) -> None:
        self.name, self.forward, self.fresh = name, forward, fresh
        self.widens = not moves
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
        self.linear = self.reads.isdisjoint(self.slots[slot] for slot in (*self.differentiable, self.arity))
        self.holomorphic = holomorphic and not self.linear
        self.operand_slots, self.nothing = tuple(range(self.arity)), (None,) * len(self.slots)
        self._plans: dict[int, Plan] = {}
        self.node_class = self._make_node_class(node or name.title().replace("_", "") + "Backward0")
        self.call: Callable[..., Any] = short.call(self, self.general)
        OPS[name] = self
        provide(name, forward, self.call)

    if TYPE_CHECKING:

        def __call__(self, *args: Any) -> Any: ...

    else:
        __call__ = property(attrgetter("call"))  # a method would cost a frame

    def _make_node_class(self, name: str) -> type[OpNode]:
        members: dict[str, Any] = {"__slots__": (), "__module__": __name__, "_op": self}
        if self.node_base._backward is OpNode._backward:
            members["_backward"] = short.backward(self)
        for slot, value in enumerate(self.slots):
            if value in self.reads:
                shown = f"_saved_{PYTORCH_NAMES.get(value, value)}"
                members[shown] = property(partial(OpNode._inspect, slot=slot))
                members[f"_raw{shown}"] = property(partial(RawSaved, slot=slot))
        for position, option in enumerate(self.options):
            members[f"_saved_{option}"] = property(partial(saved_option, position))
        return type(name, (self.node_base,), members)

    def _make_plan(self, wanted: int) -> Plan:
        """`wanted` has a bit for each differentiable operand."""
        names = {name for position, rule in enumerate(self.rules) if wanted >> position & 1 for name in rule.reads}
        read = [slot for slot, name in enumerate(self.slots) if name in names]
        checks = [
            slot for slot, edge in self.checks.items() if slot not in read and (edge is None or wanted >> edge & 1)
        ]
        self._plans[wanted] = Plan([s for s in read if s < self.arity], [s for s in read if s >= self.arity], checks)
        return self._plans[wanted]

    def needed(self, edges: Sequence[Any]) -> list[int]:
        """The slots that the rules for these edges read."""
        wanted = 0
        for edge in reversed(edges):
            wanted += wanted + (edge is not None)
        plan = self._plans.get(wanted) or self._make_plan(wanted)
        return plan.operands + plan.results

    def arrays(self, args: tuple[Any, ...]) -> tuple[list[Any], np.dtype | None, type[Tensor]]:
        """The arguments as `forward` takes them, the dtype that any had to be cast to, and the result's class."""
        values, cls = list(args), Tensor
        for slot in self.operand_slots:
            operand = args[slot]
            if type(operand) in PLAIN:
                values[slot] = operand._array
            elif isinstance(operand, Tensor):
                values[slot], cls = operand._array, output_class(args[: self.arity])
            elif operand is not None:
                values[slot] = self._other(operand)
        return values, None, cls

    def _other(self, operand: Any) -> Any:
        if type(operand) is not tuple:
            refuse_pytorchs(operand)
            raise TypeError(f"{self.name}(): argument must be Tensor, not {type(operand).__name__}")
        return arrays_of(operand)

    def general(self, *args: Any) -> Any:
        """The call, whatever its operands and modes. `short.py` writes out the usual case."""
        state = thread.state
        if state.intercepted:
            return state.intercept(self, self.general, args)
        if dtypes.bfloat16.in_use and self.widens and bfloat16.is_among(args):
            return bfloat16.in_float32(self, args)
        values, compute, cls = self.arrays(args)
        out = state.fresh_context().run(self.forward, *values)
        if self.extras:
            results = tuple([wrap(np.asarray(array), cls) for array in out])
            out = results[0]._array
        else:
            if type(out) is not np.ndarray or compute is not None or self.always_finishes:
                out = self.finish(out, args[: self.arity], compute)
            results = (wrap(out, cls),)
        if state.recording and out.dtype.kind not in "biu":
            self.track(args, values, compute, results)
        return results if self.extras else results[0]

    def track(
        self, args: Sequence[Any], values: list[Any], compute: np.dtype | None, results: Sequence[Tensor]
    ) -> None:
        """Give the result of a call its history."""
        if node := self.record(args, values, compute, results[0]._array):
            results[0]._node = node
            if node._kept:
                self.keep_results(node, results)

    def finish(self, out: Array, operands: Sequence[Any], compute: np.dtype | None) -> Array:
        return np.asarray(out)  # NumPy returns 0-d results as scalars, which cannot be written to

    def stage(self, target: Array, values: Sequence[Any]) -> Staged:
        """For the in-place variant: compute out of place, so that a failure leaves the target as it was."""
        result = np.asarray(self.forward(*values))
        check_fits(result.shape, target.shape)
        dtypes.check_castable(result.dtype, target.dtype)
        return target, partial(store, target, result)

    def record(
        self, args: Sequence[Any], values: list[Any], compute: np.dtype | None, out: Array, in_place: bool = False
    ) -> OpNode | None:
        """The node for one call, holding the operands that its rules will read. None if no gradient is wanted."""
        edges: list[Any] = []
        wanted, bit, tracked = 0, 1, False
        for slot in self.differentiable:
            operand = args[slot]
            edge = operand._node if isinstance(operand, Tensor) else None
            if edge is DERIVED and type(edge := edge_of(operand)) is DeadEnd:
                edge, tracked = None, True
            if edge is not None:
                wanted |= bit
            edges.append(edge)
            bit += bit
        if not (wanted or tracked):
            return None
        node = new(self.node_class)
        node._edges, node._out_shape, node._out_dtype, node._extras = tuple(edges), out.shape, out.dtype, None
        node._order, node._line, node._compute, node._in_place = next_order(), user_line(), compute, in_place
        node._options = options = values[self.arity :]
        if self.reads_shapes:
            for slot in self.operand_slots:
                options.append(getattr(values[slot], "shape", None))
        node._plan = operands, results, checks = self._plans.get(wanted) or self._make_plan(wanted)
        if not (operands or results or checks):
            node._kept = ()
            return node
        node._kept = kept = [UNUSED] * len(self.slots)
        keep: Any = thread.state.packer or save
        for slot in operands:
            operand = args[slot]
            if in_place and not slot:  # PyTorch clones it too, so even strict() has nothing to refuse
                kept[slot] = keep(wrap(copy := thread.state.run(copied, out, "K")))
                announce_copy(out, copy)
            elif isinstance(operand, Tensor):
                kept[slot] = keep(operand)
            else:
                kept[slot] = save_other(operand, values[slot], keep)
                if thread.state.capture is not None and type(values[slot]) is np.ndarray:
                    thread.state.capture.constant(values[slot])
        for slot in checks:
            if in_place <= slot < self.arity and keep is save and isinstance(args[slot], Tensor):
                kept[slot] = save_version(args[slot])
        return node

    def keep_results(self, node: OpNode, results: Sequence[Tensor]) -> None:
        keep = thread.state.packer or save
        for slot in node._plan.results:
            node._kept[slot] = keep(results[slot - self.arity])
        if self.arity in node._plan.checks and keep is save:
            node._kept[self.arity] = save_version(results[0])


def saved_option(position: int, node: Any) -> Any:
    return node._options[position]


def output_class(operands: Sequence[Any]) -> type[Tensor]:
    for operand in operands:
        if type(operand) not in PLAIN and isinstance(operand, Tensor):
            return type(operand)
    return Tensor
