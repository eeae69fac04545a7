"""Forward mode: a level carries a tangent beside each tensor, through every op, view and write.

No op declares anything for it. A base's tangent is laid out like the base, so a view finds its own by the same
path. A pointwise op's rule is its own transpose. Any other op's rule is linear in `g`, and is differentiated.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..core import dtypes, geometry
from ..core.gradients import Partial
from ..core.history import edge_of
from ..core.node import Node
from ..core.op import Op
from ..core.pointwise import Pointwise
from ..core.rules import OpNode
from ..core.saving import UNUSED, save, unpack
from ..core.shapes import check_fits
from ..core.state import Interceptor, modes, thread
from ..core.storage import WeakList
from ..core.tensor import Tensor, new
from ..core.variadic import Variadic
from ..core.views import ViewOp
from ..core.writes import Edit, InPlace, change_shape
from ..core.xp import TENSORS
from .differentiate import grad


class Level:
    """One direction of differentiation. It intercepts ops for as long as it is entered."""

    def __init__(self) -> None:
        self.outer: Interceptor | None = thread.state.interceptor
        self.paused, self._packer = False, thread.state.packer
        self._tangents: dict[int, tuple[weakref.ref[Tensor], Tensor]] = {}
        self._saved: WeakList[_SavedDual] = WeakList()

    def close(self) -> None:
        self._tangents.clear()
        for saved in self._saved.take():
            saved.tangent = None

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For work on tangents, which only the levels outside this one differentiate."""
        with modes(interceptor=self.outer, packer=self._packer):
            yield

    def tangent(self, tensor: Any) -> Tensor | None:
        if not isinstance(tensor, Tensor):
            return None
        if id(tensor) in self._tangents:
            return self._tangents[id(tensor)][1]
        view = tensor._view
        tangent = None if view is None else self.tangent(view.base)
        if view is not None and tangent is not None:
            if not view.locate(tensor):
                raise RuntimeError("forward mode cannot follow a view whose base was given other memory")
            with self.aside():
                for op, options, _, _ in view.path:
                    tangent = op(tangent, *options)
        return tangent

    def attach(self, tensor: Tensor, tangent: Tensor, shared: bool = False) -> None:
        """Give a tensor that is not a view its tangent: a copy if that is `shared`, or laid out differently."""
        array, given = tensor._array, tangent._array
        fits = (given.shape, given.dtype) == (array.shape, array.dtype) and geometry.same_strides(given, array.strides)
        if (shared or not fits) and not geometry.overlaps_itself(array):
            with self.aside():
                tangent = TENSORS.constant(geometry.zeros_strided(array.shape, array.strides, array.dtype)).copy_(
                    tangent
                )
        table, key = self._tangents, id(tensor)
        table[key] = weakref.ref(tensor, lambda _: table.pop(key, None)), tangent

    def writable_tangent(self, target: Tensor) -> Tensor:
        """The tangent of the target of a write, which starts as zero if its base had none."""
        if self.tangent(target) is None:
            base = target if target._view is None else target._view.base
            array = base._array
            self.attach(base, TENSORS.constant(geometry.zeros_strided(array.shape, array.strides, array.dtype)))
        return self.tangent(target)  # type: ignore[return-value]

    def forget(self, tensor: Tensor) -> None:
        self._tangents.pop(id(tensor), None)

    @contextmanager
    def saving(self) -> Iterator[None]:
        """What is saved for backward in here keeps the tangent that it has at the end."""
        inner, waiting = thread.state.packer or save, []

        def pack(tensor: Tensor) -> _SavedDual:
            waiting.append((_SavedDual(self, inner(tensor)), tensor))
            return waiting[-1][0]

        with modes(packer=pack):
            yield
        for saved, tensor in waiting:
            if (tangent := self.tangent(tensor)) is not None:
                with self.aside():
                    saved.tangent = with_tangents(self.outer, tangent, save(tangent)), edge_of(tangent)
                self._saved.add(saved)

    def made(self, tensor: Tensor) -> None:
        if self.outer is not None:
            self.outer.made(tensor)

    def __call__(self, op: Any, call: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        if op is change_shape and id(args[1]) in self._tangents:
            change_shape(args[0], self._tangents[id(args[1])][1], *args[2:])
        if self.paused or isinstance(op, ViewOp) or op is change_shape:
            return call(*args)
        if type(op) is Variadic:
            return self._joined(op, args)
        declared: Op = op.op if type(op) is InPlace else op
        tangents = {slot: t for slot in declared.differentiable if (t := self.tangent(args[slot])) is not None}
        if not tangents:
            return call(*args)
        if type(op) is InPlace:
            return self._written(op, args, tangents)
        with self.saving():
            results = call(*args)
            out = results[0] if op.extras else results
            if out._array.dtype.kind not in "biu":
                with self.aside():
                    self.attach(out, *_push(op, args, results if op.extras else (results,), tangents))
        return results

    def _joined(self, op: Variadic, args: tuple[Any, ...]) -> Tensor:
        result, tangents = op(*args), [self.tangent(tensor) for tensor in args[0]]
        if any(tangent is not None for tangent in tangents):
            parts = [TENSORS.zeros_like(tensor) if t is None else t for tensor, t in zip(args[0], tangents)]
            self.attach(result, op(tuple(parts), *args[1:]))
        return result

    def _written(self, write: InPlace, args: tuple[Any, ...], tangents: dict[int, Tensor]) -> Tensor:
        op, target = write.op, args[0]
        if not (isinstance(op, Edit) and (op.linear or op.overwrites)):
            with modes(interceptor=self):
                result = op(*args)
                check_fits(result._array.shape, target._array.shape)
                dtypes.check_castable(result._array.dtype, target._array.dtype)
                return target.copy_(result)
        sources = list(args)
        for slot in op.differentiable[1:]:
            sources[slot] = tangents[slot] if slot in tangents else TENSORS.zeros_like(args[slot])
        write(*args)
        if target._array.dtype.kind not in "biu":
            sources[0] = self.writable_tangent(target)
            if op.overwrites and "src" not in op.operands:
                sources[0].zero_()
            else:
                with self.aside():
                    write(*sources)
        return target


def levels() -> list[Level]:
    """The levels that this thread is in, innermost first."""
    found, interceptor = [], thread.state.interceptor
    while interceptor is not None:
        if isinstance(interceptor, Level):
            found.append(interceptor)
        interceptor = interceptor.outer
    return found


def refuse_dual(tensor: Tensor, what: str) -> None:
    if any(level.tangent(tensor) is not None for level in levels()):
        raise NotImplementedError(f"Trying to use forward AD with {what} that does not support it.")


def with_tangents(interceptor: Interceptor | None, tensor: Tensor, saved: Any) -> Any:
    """`saved`, the saved value of `tensor`, with the tangents that this level and those outside it have for it."""
    if interceptor is None:
        return saved
    saved = with_tangents(interceptor.outer, tensor, saved)
    if isinstance(interceptor, Level) and (tangent := interceptor.tangent(tensor)) is not None:
        saved = _SavedDual(interceptor, saved)
        saved.tangent = with_tangents(interceptor.outer, tangent, save(tangent)), edge_of(tangent)
        interceptor._saved.add(saved)
    return saved


class _SavedDual:
    """A saved value and its tangent, so that forward mode sees through backward."""

    array = None

    def __init__(self, level: Level, value: Any) -> None:
        self.level, self.value = level, value
        self.tangent: tuple[Any, Node | None] | None = None

    def fetch(self, node: Node, edge: Node | None) -> Tensor:
        tensor = unpack(self.value, node, edge, is_input=False)
        if self.tangent is not None:
            self.level.attach(tensor, unpack(self.tangent[0], node, self.tangent[1], is_input=False))
        return tensor


class _Given:
    """Takes the place of a saved value, for a rule that runs right after its op."""

    array = None

    def __init__(self, value: Any) -> None:
        self.value = value

    def fetch(self, node: Node, edge: Node | None) -> Any:
        return self.value


def _node_for(op: Op, args: Sequence[Any], results: Sequence[Tensor]) -> OpNode:
    values, compute, _ = op.arrays(tuple(args))
    node, out = new(op.node_class), results[0]._array
    Node.__init__(node, (None,) * len(op.rules), out.shape, out.dtype)
    operands = [
        arg if isinstance(arg, Tensor | tuple | None) else TENSORS.constant(v)
        for arg, v in zip(args[: op.arity], values)
    ]
    node._kept = [
        UNUSED
        if value is None
        else tuple(v if v is None else _Given(v) for v in value)
        if type(value) is tuple
        else _Given(value)
        for value in (*operands, *results)
    ]
    node._options = [*args[op.arity :], *(getattr(value, "shape", None) for value in values[: op.arity])]
    node._compute = compute
    return node


def _push(op: Op, args: Sequence[Any], results: Sequence[Tensor], tangents: dict[int, Tensor]) -> tuple[Tensor, bool]:
    """The tangent of an op's result, and whether it shares memory with an operand's."""
    node, out = _node_for(op, args, results), results[0]._array

    def gradients(g: Tensor, forms: dict[int, Any]) -> list[Tensor]:
        edges = [
            Node((), forms[slot].shape, forms[slot].dtype) if slot in forms else None for slot in op.differentiable
        ]
        found = [value for value, edge in zip(node._backward(TENSORS, g, edges), edges) if edge is not None]
        return [value.finish() if type(value) is Partial else value for value in found]

    if isinstance(op, Pointwise) and not any(t.is_complex() for t in (*tangents.values(), *results)):
        parts = [gradients(t.to(results[0].dtype).expand(out.shape), {slot: out})[0] for slot, t in tangents.items()]
        total = sum(parts[1:], parts[0])
    else:
        recording = thread.state.recording
        with modes(grad_enabled=True, inference=False):
            probe = TENSORS.zeros(out.shape, out.dtype).requires_grad_()
            found = gradients(probe, {slot: args[slot]._array for slot in tangents})
        pairs = [(value, tangent) for value, tangent in zip(found, tangents.values()) if value.requires_grad]
        values, seeds = zip(*pairs) if pairs else ((), ())
        (total,) = grad(values, probe, seeds, retain_graph=True, create_graph=recording, allow_unused=True)
        probe.requires_grad_(False)
        if total is None:
            total = TENSORS.zeros_like(results[0])
    return total, total._view is not None or any(total is tangent for tangent in tangents.values())
