"""Pointwise ops: promotion and broadcasting."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from .. import backends
from ..backends.copies import as_dtype
from ..backends.fusion import LARGE, SMALL
from . import dtypes
from .derivatives import as_one_op
from .dtypes import FLOAT32, FLOAT64, Array, Number
from .foreign import refuse_pytorchs
from .gradients import SPENT, Partial
from .node import Edges
from .op import Op, Staged, output_class
from .rules import OpNode, same
from .shapes import broadcast, check_fits
from .state import thread
from .tensor import PLAIN, Tensor
from .xp import ARRAYS, Namespace

ndarray = np.ndarray
_broadcast = lru_cache(maxsize=256)(broadcast)


def as_operand(value: Any) -> Any:
    """An array, a Python number, or None for what a pointwise op cannot take."""
    if isinstance(value, Tensor):
        return value._array
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Number):
        return value
    refuse_pytorchs(value)
    return None


class _PointwiseNode(OpNode):
    __slots__ = ()

    def _spend(self, xp: Namespace, grad: Partial, edges: Edges) -> Sequence[Any]:
        """Where the engine alone owns a large gradient and one rule reads it, that rule writes over it."""
        g = grad.finish()
        if xp is ARRAYS and grad.owned and g.size >= SPENT and self._overwrote(g, edges):
            return [edge and grad for edge in edges]
        return self._backward(xp, g, edges)

    def _overwrote(self, g: Array, edges: Edges) -> bool:
        wanted: Any = [(edge, rule) for edge, rule in zip(edges, self._op.rules) if edge is not None]
        if len(wanted) != 1 or self._compute is not None or g.dtype.char not in "fd" or not g.flags.c_contiguous:
            return False
        ((edge, rule),) = wanted
        if edge._out_shape != g.shape or edge._out_dtype is not g.dtype:
            return False
        operands = rule.pick(self._values(ARRAYS, g, edges))
        if rule.formula is same:
            return True
        if any(type(each) is ndarray and each.shape == g.shape and each.strides != g.strides for each in operands):
            return False
        if commit := rule.on_arrays.fusion.in_place(operands):
            commit()
        return bool(commit)


class Pointwise(Op):
    """An op that works element by element. Operands are tensors or numbers, and are broadcast.

    If `forward` is a ufunc, or takes the keyword `out`, the in-place variant needs no temporary. Like a rule, it
    may take `xp` first. Both become native loops where they can.

    floating:   it computes in floating point even for integers, as `sin` does
    refuses:    the kinds of dtype that it is not defined for, in NumPy's letters
    exact:      it only compares or selects, so half precision need not compute in single
    conditions: operands that are masks, and take no part in promotion
    validate:   refuses operands, as arrays and numbers before promotion. Short paths skip it for float32 and 64
    """

    node_base = _PointwiseNode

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
        self.fusion = backends.Fusion.of_op(name, forward, ARRAYS)
        super().__init__(name, self.fusion.call, **declaration)
        self.widens = False  # `arrays` sees to it
        self.floating, self.refuses, self.exact, self.validate = floating, refuses, exact, validate
        self.takes_out = type(forward) is np.ufunc or "out" in (getattr(forward, "__kwdefaults__", None) or ())
        # The integers and booleans, by type character, that NumPy's own loop can overwrite.
        self._keeps = [loop[0] for loop in getattr(forward, "types", ()) if loop[0] == loop[-1] in "?bBhiql"]
        self.promoted = [slot for slot, operand in enumerate(self.operands) if operand not in conditions]
        for rule in self.rules:
            if rule.formula is not same:
                rule.on_arrays = backends.fused(rule.formula, ARRAYS)
            if rule.reads:
                rule.formula = as_one_op(self, rule)
        self._dtypes: dict[Any, np.dtype] = {}  # what `result_dtype` has found
        # The kinds of dtype, besides single and double floats, that it computes in as they are.
        kinds = ("c" if floating else "biuc") + ("fV" if exact and "f" not in refuses else "")
        self.other_kinds = "".join([kind for kind in kinds if kind not in refuses])

    def result_dtype(self, values: Sequence[Any]) -> np.dtype:
        forms = [(value.dtype, not value.ndim) if type(value) is ndarray else type(value) for value in values]
        if (dtype := self._dtypes.get(key := (dtypes.get_default_dtype(), *forms))) is None:
            dtype = dtypes.common([values[slot] for slot in self.promoted])
            if dtypes.kind_of(dtype) in self.refuses:
                raise NotImplementedError(f"\"{self.name}\" not implemented for '{dtypes.title(dtype)}'")
            dtype = self._dtypes[key] = dtypes.floating(dtype) if self.floating else dtype
        return dtype

    def arrays(self, args: tuple[Any, ...]) -> tuple[list[Any], np.dtype | None, type[Tensor]]:
        return (self.validate is None and self._alike(args)) or self._promoted(args[: self.arity], args[self.arity :])

    def _alike(self, args: tuple[Any, ...]) -> tuple[list[Any], None, type[Tensor]] | None:
        """The common case: masks and tensors of one dtype, 0-d or of one shape. With floats, Python numbers too."""
        values, dtype, shape, numbers = list(args), None, (), False
        for slot in self.operand_slots:
            operand = args[slot]
            if type(operand) in PLAIN:
                values[slot] = array = operand._array
                if not shape:
                    shape = array.shape
                elif array.shape != shape and array.ndim:
                    return None
                if slot in self.promoted:
                    if dtype is not None and array.dtype is not dtype:
                        return None
                    dtype = array.dtype
            elif slot in self.promoted and (type(operand) is float or type(operand) is int):
                numbers = True
            else:
                return None
        if dtype is None or dtype.kind in self.refuses:
            return None
        if dtype is not FLOAT32 and dtype is not FLOAT64 and (numbers or self.floating or dtype.kind not in "biu"):
            return None
        for slot in self.promoted if numbers else ():
            if type(values[slot]) is not ndarray:
                values[slot] = thread.state.run(np.asarray, values[slot], dtype)
        return values, None, Tensor

    def _promoted(
        self, operands: tuple[Any, ...], options: tuple[Any, ...]
    ) -> tuple[list[Any], np.dtype | None, type[Tensor]]:
        values, shapes = list(map(as_operand, operands)), []
        for value, operand in zip(values, operands):
            if value is None:
                raise TypeError(f"{self.name}(): argument must be Tensor or Number, not {type(operand).__name__}")
            if type(value) is ndarray and value.ndim:
                shapes.append(value.shape)
        if self.validate is not None:
            self.validate(*values)
        if len(shapes) > 1:
            _broadcast(*shapes)
        dtype = self.result_dtype(values)
        # Half precision computes in single, and rounds once at the end.
        working, compute = FLOAT32 if dtypes.is_half(dtype) and not self.exact else dtype, None
        for slot in self.promoted:
            value = values[slot]
            if type(value) is not ndarray:
                values[slot] = thread.state.run(dtypes.number_as, value, working)
            elif value.dtype != working:
                values[slot], compute = thread.state.run(dtypes.cast, value, working), working
        return [*values, *options], compute, output_class(operands)

    def finish(self, out: Array, operands: Sequence[Any], compute: np.dtype | None) -> Array:
        out = np.asarray(out)
        if compute is FLOAT32 is out.dtype and dtypes.is_half(dtype := self.result_dtype([*map(as_operand, operands)])):
            return thread.state.run(as_dtype, out, dtype)
        return out

    def stage(self, target: Array, values: Sequence[Any]) -> Staged:
        floats = target.dtype.kind == "f"
        if floats and values[0] is target and (commit := self.fusion.in_place(values)):
            return target, commit
        # At middling sizes the short path computes out of place, and so the same loop has to run here.
        direct = self.takes_out if floats else target.dtype.char in self._keeps
        if not (direct and values[0] is target) or SMALL <= target.size < LARGE:
            return super().stage(target, values)
        for slot in self.operand_slots:
            if values[slot].shape != target.shape:
                check_fits(values[slot].shape, target.shape)
        return target, partial(self.fusion.portable, *values, out=target)  # nothing is left that could fail
