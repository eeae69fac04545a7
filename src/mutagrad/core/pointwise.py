"""Pointwise ops: promotion and broadcasting, and the short call paths for one and two operands.

The short paths take float32 and float64 operands of one dtype, and do what `Op.__call__` and
`OpNode._backward` do with the loops unrolled. Anything unusual goes back to those two.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any
from weakref import ref

import numpy as np

from .. import backends
from . import dtypes
from .dtypes import FLOAT32, FLOAT64, Array, Number
from .gradients import fit
from .history import edge_of
from .lines import user_line
from .node import DeadEnd, Edges, Freed, next_order
from .op import Op, Staged, output_class
from .rules import OpNode
from .saving import UNUSED, save
from .shapes import broadcast, check_fits
from .state import thread
from .storage import Saved, constant
from .tensor import DERIVED, PLAIN, Tensor, new
from .xp import ARRAYS, TENSORS, Namespace

ndarray = np.ndarray


def as_operand(value: Any) -> Any:
    """An array, a Python number, or None for what a pointwise op cannot take."""
    if isinstance(value, Tensor):
        return value._array
    if isinstance(value, np.generic):
        value = value.item()
    return value if isinstance(value, Number) else None


class Pointwise(Op):
    """An op that works element by element. Operands are tensors or numbers, and are broadcast.

    If `forward` is a ufunc, or takes the keyword `out`, the in-place variant needs no temporary.

    floating:   it computes in floating point even for integers, as `sin` does
    refuses:    the kinds of dtype that it is not defined for, in NumPy's letters
    exact:      it only compares or selects, so half precision need not compute in single
    conditions: operands that are masks, and take no part in promotion
    validate:   refuses operands, as arrays and numbers before promotion. The short paths skip it
    """

    def __init__(
        self,
        name: str,
        forward: Callable[..., Array],
        *,
        floating: bool = False,
        refuses: str = "",
        exact: bool = False,
        conditions: Sequence[str] = (),
        validate: Callable[..., None] | None = None,
        **declaration: Any,
    ) -> None:
        super().__init__(name, forward, **declaration)
        self.widens = False  # `arrays` sees to it
        self.floating, self.refuses, self.exact, self.validate = floating, refuses, exact, validate
        self.takes_out = type(forward) is np.ufunc or "out" in (getattr(forward, "__kwdefaults__", None) or ())
        self.promoted = [slot for slot, operand in enumerate(self.operands) if operand not in conditions]
        for rule in self.rules:
            if rule.reads:
                rule.on_arrays = backends.fused(rule.formula, ARRAYS)
        unusual = self.options or self.checks or conditions or "f" in refuses
        self.has_short_path = self.arity <= 2 and len(self.rules) == self.arity and not unusual
        self.call: Callable[..., Tensor] = self.shortened(self.__call__)
        setattr(TENSORS, name, self.call)

    def shortened(self, general: Callable[..., Tensor]) -> Callable[..., Tensor]:
        """`general`, behind this op's short path if it has one."""
        if not self.has_short_path:
            return general
        return unary_call(self, general) if self.arity == 1 else binary_call(self, general)

    def result_dtype(self, values: Sequence[Any]) -> np.dtype:
        dtype = dtypes.common([values[slot] for slot in self.promoted])
        if dtypes.kind_of(dtype) in self.refuses:
            raise NotImplementedError(f"\"{self.name}\" not implemented for '{dtypes.title(dtype)}'")
        return dtypes.floating(dtype) if self.floating else dtype

    def arrays(self, args: tuple[Any, ...]) -> tuple[list[Any], np.dtype | None, type[Tensor]]:
        return (self.validate is None and self._alike(args)) or self._promoted(args[: self.arity], args[self.arity :])

    def _alike(self, args: tuple[Any, ...]) -> tuple[list[Any], None, type[Tensor]] | None:
        """The common case: tensors of one float dtype and one shape, masks of that shape, and Python floats."""
        values, dtype, shape, numbers = list(args), None, None, False
        for slot in self.operand_slots:
            operand = args[slot]
            if type(operand) in PLAIN:
                values[slot] = array = operand._array
                if shape is None:
                    shape = array.shape
                elif array.shape != shape:
                    return None
                if slot in self.promoted:
                    if dtype is not None and array.dtype is not dtype:
                        return None
                    dtype = array.dtype
            elif slot in self.promoted and (type(operand) is float or type(operand) is int):
                numbers = True
            else:
                return None
        if (dtype is not FLOAT32 and dtype is not FLOAT64) or "f" in self.refuses:
            return None
        for slot in self.promoted if numbers else ():
            if type(values[slot]) is not ndarray:
                values[slot] = thread.state.run(np.asarray, values[slot], dtype)
        return values, None, Tensor

    def _promoted(
        self, operands: tuple[Any, ...], options: tuple[Any, ...]
    ) -> tuple[list[Any], np.dtype | None, type[Tensor]]:
        values = list(map(as_operand, operands))
        for value, operand in zip(values, operands):
            if value is None:
                raise TypeError(f"{self.name}(): argument must be Tensor or Number, not {type(operand).__name__}")
        if self.validate is not None:
            self.validate(*values)
        if len(values) > 1:
            broadcast(*[getattr(value, "shape", ()) for value in values])
        dtype = self.result_dtype(values)
        # Half precision computes in single, and rounds once at the end.
        working, compute = FLOAT32 if dtypes.is_half(dtype) and not self.exact else dtype, None
        for slot in self.promoted:
            value = values[slot]
            if type(value) is not ndarray:
                values[slot] = thread.state.run(_number_as, value, working)
            elif value.dtype != working:
                values[slot], compute = thread.state.run(dtypes.cast, value, working), working
        return [*values, *options], compute, output_class(operands)

    def finish(self, out: Array, operands: Sequence[Any], compute: np.dtype | None) -> Array:
        out = np.asarray(out)
        if compute is FLOAT32 is out.dtype and dtypes.is_half(dtype := self.result_dtype([*map(as_operand, operands)])):
            return thread.state.run(out.astype, dtype)
        return out

    def stage(self, target: Array, values: Sequence[Any]) -> Staged:
        if not (self.takes_out and values[0] is target and target.dtype.kind == "f"):
            return super().stage(target, values)
        for slot in self.operand_slots:
            if values[slot].shape != target.shape:
                check_fits(values[slot].shape, target.shape)
        return target, partial(self.forward, *values, out=target)  # nothing is left that could fail


def _number_as(number: Number, dtype: np.dtype) -> Array:
    if dtype.kind not in "biu":
        return np.asarray(number, dtype)
    if not -(2**63) <= number < 2**64:  # type: ignore[operator]
        raise OverflowError("int too big to convert")
    return np.asarray(number).astype(dtype)  # an integer wraps around


@cache
def _short_node_class(op: Pointwise) -> type[OpNode]:
    general = OpNode._backward
    picks = [rule.pick for rule in op.rules]
    rules = [rule.on_arrays for rule in op.rules]
    (pick_a, pick_b), (rule_a, rule_b) = (picks * 2)[:2], (rules * 2)[:2]

    def unary(node: OpNode, xp: Namespace, g: Any, edges: Edges) -> Sequence[Any]:
        kept = node._kept
        if xp is not ARRAYS or edges is not node._edges or type(kept) is Freed:
            return general(node, xp, g, edges)
        if kept:
            a, out = kept[0].array, kept[1].array
            if a is None or out is None:
                return general(node, xp, g, edges)
            grad = rule_a(*pick_a((g, a, out)))
        else:
            grad = rule_a(g)
        return (grad if grad.dtype is node._out_dtype else fit(xp, grad, edges[0]),)

    def binary(node: OpNode, xp: Namespace, g: Any, edges: Edges) -> Sequence[Any]:
        kept = node._kept
        if xp is not ARRAYS or edges is not node._edges or type(kept) is Freed:
            return general(node, xp, g, edges)
        values: Any = (g,)
        if kept:
            values = _, a, b, out = g, kept[0].array, kept[1].array, kept[2].array
            if a is None or b is None or out is None:
                return general(node, xp, g, edges)
        edge_a, edge_b = edges
        grad_a = grad_b = None
        if edge_a is not None:
            grad_a = rule_a(*pick_a(values))
            if grad_a.shape != edge_a._out_shape or grad_a.dtype is not edge_a._out_dtype:
                grad_a = fit(xp, grad_a, edge_a)
        if edge_b is not None:
            grad_b = rule_b(*pick_b(values))
            if grad_b.shape != edge_b._out_shape or grad_b.dtype is not edge_b._out_dtype:
                grad_b = fit(xp, grad_b, edge_b)
        return grad_a, grad_b

    members = {
        "__slots__": (),
        "_backward": unary if op.arity == 1 else binary,
        "_compute": None,
        "_in_place": False,
        "_options": (),
    }
    return type(op.node_class.__name__, (op.node_class,), members)


def _keeps(op: Op, *wanted: bool) -> list[bool]:
    needed = op.needed([True if want else None for want in wanted])
    return [slot in needed for slot in range(op.arity + 1)]


def unary_call(op: Pointwise, general: Callable[..., Tensor]) -> Callable[[Tensor], Tensor]:
    forward, node_class = op.forward, _short_node_class(op)
    keeps_a, keeps_out = _keeps(op, True)

    def call(a: Tensor) -> Tensor:
        state = thread.state
        if type(a) not in PLAIN or not state.plain:
            return general(a)
        x = a._array
        dtype = x.dtype
        if dtype is not FLOAT32 and dtype is not FLOAT64:
            return general(a)
        out = state.run(forward, x)
        result = new(Tensor)
        result._array = out = out if type(out) is ndarray else np.asarray(out)
        result._saved = state.blank
        result._node = result._storage = result._view = result._meta = None
        edge = a._node
        if edge is None or not state.recording or (edge is DERIVED and (edge := edge_of(a)) is None):
            return result
        result._node = node = new(node_class)
        node._edges, node._out_shape, node._out_dtype, node._extras = (edge,), out.shape, dtype, None
        node._order, node._line = next_order(), user_line()
        if keeps_out:
            result._saved = saved = Saved()
            saved.array, saved.tensor, saved.storage = out, ref(result), None
            node._kept = (save(a) if keeps_a else UNUSED, saved)
        else:
            node._kept = (save(a), UNUSED) if keeps_a else ()
        return result

    return call


def binary_call(op: Pointwise, general: Callable[..., Tensor]) -> Callable[[Tensor, Any], Tensor]:
    forward, node_class = op.forward, _short_node_class(op)
    for_a, for_b, for_both = _keeps(op, True, False), _keeps(op, False, True), _keeps(op, True, True)

    def call(a: Tensor, b: Any) -> Tensor:
        state = thread.state
        if type(a) not in PLAIN or not state.plain:
            return general(a, b)
        x = a._array
        dtype = x.dtype
        if dtype is not FLOAT32 and dtype is not FLOAT64:
            return general(a, b)
        if type(b) in PLAIN and (y := b._array).dtype is dtype:
            edge_b = b._node
        elif type(b) is float or type(b) is int:
            y, edge_b = state.run(np.asarray, b, dtype), None
        else:
            return general(a, b)
        try:
            out = state.run(forward, x, y)
        except ValueError:
            broadcast(x.shape, y.shape)
            raise
        result = new(Tensor)
        result._array = out = out if type(out) is ndarray else np.asarray(out)
        result._saved = state.blank
        result._node = result._storage = result._view = result._meta = None
        if not state.recording or out.dtype is not dtype:  # a comparison has no gradient
            return result
        edge_a = a._node
        if edge_a is DERIVED and type(edge_a := edge_of(a)) is DeadEnd:
            return general(a, b)
        if edge_b is DERIVED and type(edge_b := edge_of(b)) is DeadEnd:
            return general(a, b)
        if edge_b is None:
            if edge_a is None:
                return result
            keeps_a, keeps_b, keeps_out = for_a
        else:
            keeps_a, keeps_b, keeps_out = for_b if edge_a is None else for_both
        result._node = node = new(node_class)
        node._edges, node._out_shape, node._out_dtype, node._extras = (edge_a, edge_b), out.shape, dtype, None
        node._order, node._line = next_order(), user_line()
        if keeps_a or keeps_b or keeps_out:
            node._kept = (
                save(a) if keeps_a else UNUSED,
                (save(b) if type(b) in PLAIN else constant(y)) if keeps_b else UNUSED,
                save(result) if keeps_out else UNUSED,
            )
        else:
            node._kept = ()
        return result

    return call
