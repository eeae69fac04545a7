"""Turns the ops and writes of a running step into the nodes of a graph. `core/capture.py` is the other end."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from ..core import bfloat16, dtypes, geometry
from ..core.capture import as_tensors
from ..core.dtypes import Array
from ..core.lines import Line
from ..core.node import Node as GraphNode
from ..core.node import next_order, reachable
from ..core.op import OPS
from ..core.pointwise import Pointwise
from ..core.state import State
from ..core.tensor import Tensor
from ..core.views import ViewOp
from ..core.writes import Edit, InPlace, change_shape
from .graph import CALL, CHECK, MAP, Block, Invocation, Node, Operand, Ref, copy, listed
from .memory import Memory, Unknown
from .passes.lowering import formula_of
from .returns import is_only_returned


class Reason(NamedTuple):
    """Why a step was not replayed."""

    text: str
    line: Line | None = None


class Recorder:
    """Once the step has been refused it records nothing, and the step runs on."""

    def __init__(self, state: State, caller: FrameType) -> None:
        self._caller = id(caller)  # of the step
        self.state, self.memory = state, Memory()
        self.nodes: list[Node] = []
        self.line: Line | None = None  # the user's, which the tracer keeps current
        self.refusal: Reason | None = None
        self.unsettled = False  # the step is still setting itself up
        self.over = False  # the step has returned, and what is recorded now is the backward of its results
        self.outside: set[Block] = set()
        self.written: set[Block] = set()
        self.known: set[Block] = set()  # what holds the same values in every call
        self.generators: dict[int, Any] = {}
        self.afterwards: list[Callable[[], Any]] = []
        self.scheduled: list[dict] = []  # the groups whose options those change
        self.free_groups: set[int] = set()  # the ids of optimizers' groups that the step's own code cannot reach
        self._returned: list[tuple[Any, Node]] = []  # numbers from `item()`, each with a guard that it does not need
        self._in_scheduler = False
        self.backwards: list[Any] = []  # the line of each pass that freed its graph, or else None
        self.leaves: dict[int, Tensor] = {}  # whose gradients were computed
        self.began = next_order()
        self._numbers: dict[tuple[np.dtype, bytes], Ref] = {}
        self._drew = False

    def refuse(self, text: str) -> None:
        if self.refusal is None:
            self.refusal = Reason(text, self.line)

    def unsettle(self) -> None:
        self.unsettled = True

    def unseen(
        self,
        call: Callable[..., Any],
        args: Sequence[Any],
        record: Callable[..., Any] | None = None,
        can_fail: bool = True,
    ) -> Any:
        """Call with capture and tracing off, and then `record(result)`."""
        state, tracer = self.state, sys.gettrace()
        sys.settrace(None)
        before = state.watching, state.intercepted, state.plain
        state.watching, state.intercepted, self._drew = True, False, False
        try:
            result = call(*args)
            if record is not None and self.refusal is None:
                record(result)
        except Unknown as error:
            self.refuse(str(error))
        except Exception:
            if record is not None and can_fail:
                self.refuse("it goes on after an op has failed, which other values might not make it do")
            raise
        finally:
            state.watching, state.intercepted, state.plain = before
            sys.settrace(tracer)
        return result

    def _quietly(self, record: Callable[[], Any]) -> None:
        if self.refusal is None:
            self.unseen(lambda: None, (), lambda _: record())

    def see(self, op: Any, call: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        if type(op) is ViewOp or op is change_shape:
            source = args[op is change_shape]._array
            return self.unseen(call, args, partial(self._view, source), can_fail=False)
        if dtypes.bfloat16.in_use and bfloat16.is_among(args):
            self.refuse("it computes in bfloat16")
        return self.unseen(call, args, partial(self._write if type(op) is InPlace else self._op, op, args))

    def _view(self, source: Array, result: Tensor) -> None:
        """Blocks may overlap, so only its source tells which one a view shows."""
        if (ref := self.memory.find(source)) is not None:
            self.memory.add_view(result._array, ref.block)

    def _number(self, value: Array) -> Ref:
        key = value.dtype, value.tobytes()
        if key not in self._numbers:
            self._numbers[key] = Ref.of(np.frombuffer(key[1], key[0]).reshape(()))
            self.known.add(self._numbers[key].block)
        return self._numbers[key]

    def constant(self, array: Array) -> None:
        """A new array whose values follow from what the guards hold fixed."""
        self._quietly(lambda: None if self.memory.find(array) else self._constant(array))

    def _constant(self, array: Array) -> None:
        ref = self.memory.add(array)
        self.known.add(ref.block)
        if not array.size:
            return
        spanned = geometry.restride(array, (ref.block.size // array.itemsize,), (array.itemsize,))
        bits = spanned.view(f"u{array.itemsize}" if array.itemsize <= 8 else np.uint64)
        if (bits == bits[0]).all():  # zeros are written, or better never made, and not kept
            flat = ref.shaped(spanned.shape, spanned.strides)
            self.nodes.append(copy(self._number(spanned[:1]), ref if ref.fills_block() else flat, self.line))
        else:
            ref.block.constant = spanned.copy()

    def copied(self, source: Array, made: Array) -> None:
        """A saved value was copied out of a write's way."""

        def record() -> None:
            old, new = self.memory.ref(source), self.memory.exactly(made) or self.memory.add(made)
            if old.size:
                self.nodes.append(copy(old, new, self.line))

        self._quietly(record)

    def _operands(self, op: Pointwise, args: tuple[Any, ...]) -> list[Ref]:
        """As the op's formula takes them, in one dtype."""
        refs = []
        for given, value in zip(args[: op.arity], op.arrays(args)[0]):
            if not isinstance(given, Tensor):
                refs.append(self._number(value))
                continue
            refs.append(ref := self.memory.ref(given._array))
            if value is not given._array:
                refs[-1] = self._fresh(ref.dense(value.dtype), ref.block in self.known)
                self.nodes += [copy(ref, refs[-1], self.line)] * bool(ref.size)
        return refs

    def _fresh(self, ref: Ref, known: bool) -> Ref:
        if known:
            self.known.add(ref.block)
        return ref

    def _map(self, op: Pointwise, operands: Sequence[Ref], options: Sequence[Any], out: Ref) -> None:
        if out.size:
            formula = None if op.name == "clone" else formula_of(op.fusion, options)
            self.nodes.append(
                Node(MAP, op.name, formula, [ref.broadcast(out.shape) for ref in operands], [out], self.line)
            )

    def _invocation(self, args: Sequence[Any]) -> tuple[tuple[Any, ...], list[Ref]]:
        inputs: list[Ref] = []
        return self._stand_in(tuple(args), inputs), inputs

    def _stand_in(self, arg: Any, inputs: list[Ref]) -> Any:
        if isinstance(arg, Tensor):
            inputs.append(self.memory.ref(arg._array))
            return Operand(len(inputs) - 1)
        return tuple([self._stand_in(each, inputs) for each in arg]) if type(arg) is tuple else arg

    def _is_known(self, inputs: Sequence[Ref]) -> bool:
        return not self._drew and all(ref.block in self.known for ref in inputs)

    def _call(self, name: str, function: Callable, args: Sequence[Any], results: list, early: bool = False) -> None:
        arrays = [each for each in results if each is not None]
        if len(arrays) == 1 and arrays[0].base is not None and self.memory.find(arrays[0]):
            return  # it only reshapes its operand
        arguments, inputs = self._invocation(args)
        if self._is_known(inputs) and not early:
            for array in arrays:
                self._constant(array)
            return
        work = Invocation(function, arguments, tuple([each is not None for each in results]), early=early)
        self.nodes.append(Node(CALL, name, work, inputs, list(map(self.memory.add, arrays)), self.line))

    def _op(self, op: Any, args: tuple[Any, ...], result: Any) -> None:
        if not isinstance(op, Pointwise):
            results = result if type(result) is tuple else (result,)
            return self._call(op.name, op.forward, args, [each._array for each in results])
        operands = self._operands(op, args)
        if self._is_known(operands):
            return self._constant(result._array)
        self._map(op, operands, args[op.arity :], self.memory.add(result._array))

    def _write(self, write: InPlace, args: tuple[Any, ...], result: Tensor) -> None:
        op, target = write.op, self.memory.ref(args[0]._array)
        if isinstance(op, Pointwise):
            inputs = self._operands(op, args)
            self._map(op, inputs, args[op.arity :], value := target.dense())
        elif op.name in ("fill", "zero"):
            inputs = [value := self._number(np.array(args[1] if args[1:] else 0).astype(target.dtype))]
        elif op.name in ("copy", "fill_with_tensor") and args[1]._array.dtype.kind != "c":
            inputs = [value := self.memory.ref(args[1]._array)]
        else:
            arguments, inputs = self._invocation(args)
            if isinstance(op, Edit):  # it costs only what it writes
                work = Invocation(partial(_commit, op), (Operand(len(inputs)), *arguments[1:]), (), edits=True)
                self.nodes.append(Node(CALL, write.name, work, inputs, [target], self.line, target.block))
                value = None
            else:
                work = Invocation(op.forward, arguments, (True,))
                self.nodes.append(Node(CALL, op.name, work, inputs, [value := target.dense()], self.line))
        self.written.add(target.block)
        if not self._is_known(inputs):
            self.known.discard(target.block)
        if value is not None and target.size:
            self.nodes.append(copy(value, target, self.line, target.block))

    def compute(self, function: Callable[..., Any], args: Sequence[Any], early: bool = False) -> Any:
        def call() -> Any:
            result = self.state.run(function, *[arg._array if isinstance(arg, Tensor) else arg for arg in args])
            return np.asarray(result) if isinstance(result, np.generic) else result

        def record(result: Any) -> None:
            self._call(_name(function), function, args, listed(result), early)

        return as_tensors(call() if self.state.watching else self.unseen(call, (), record))

    def draw(self, generator: Any) -> None:
        self.generators[id(generator)], self._drew = generator, True
        if not self.state.watching:
            self.refuse("it draws random numbers in a way that capture cannot follow")

    def read(self, tensor: Tensor) -> None:
        def record() -> None:
            ref = self.memory.ref(tensor._array)
            if ref.size and ref.block not in self.known:
                self.nodes.append(copy(ref, found := Ref.new(ref.shape, ref.dtype), self.line))
                self.nodes.append(Node(CHECK, "value", None, [found, Ref.of(tensor._array.copy())], (), self.line))

        if self._in_scheduler:
            self.refuse("its scheduler reads a tensor")
        if not self.state.watching:
            self._quietly(record)

    def item(self, tensor: Tensor, number: Any) -> None:
        ref = self.memory.exactly(tensor._array)
        if ref and ref.block not in self.known and self.refusal is None and not self.state.watching:
            frame, guard = sys._getframe(2), self.nodes[-1]
            if self.unseen(is_only_returned, (frame, self._caller, type(number) is float)):
                self._returned.append((number, guard))

    def returned_numbers(self) -> dict[int, tuple[Any, Ref]]:
        """Drop the guard of each `item()` that only goes into the result, and give where its value is then found."""
        numbers = {id(number): (number, guard.inputs[0]) for number, guard in self._returned}
        if len(numbers) < len(self._returned):  # small integers are shared
            return {}
        dropped = {guard for _, guard in self._returned}
        self.nodes[:] = [node for node in self.nodes if node not in dropped]
        return numbers

    def locate(self, tensor: Tensor) -> None:
        """The step asks for an address or a version. For a tensor that it made itself, no result can depend on that."""

        def check() -> None:
            if self.memory.ref(tensor._array).block in self.outside:
                self.refuse("it asks for the address, the offset, the base or the version of a tensor from outside")

        if not self.state.watching:
            self._quietly(check)

    def backward(self, run: Any) -> None:
        def check() -> None:
            for node in reachable(run.roots, max([node._order for node in run.targets], default=np.inf)):
                if (leaf := _leaf_of(node)) is not None:
                    self.leaves[id(leaf)] = leaf
                elif node._order > self.began:
                    self.refuse("its backward goes on into a graph that was recorded before the step")

        if not self.over:
            self.backwards.append(run.freed)
            self._quietly(check)

    def numbers(self, function: Callable[..., Any], counters: Sequence[Tensor], group: dict) -> list[Tensor]:
        """`function(group, *counters)`: an optimizer's numbers for one update, and its counters afterwards."""
        if self.afterwards:
            self.refuse("it steps an optimizer after a scheduler")
        if id(group) not in self.free_groups:  # the step may set its options, and guards hold what they come from
            group = {name: _plain(value) for name, value in group.items()}
        options = [each for value in group.values() for each in (value if type(value) is tuple else [value])]
        held = [self.memory.exactly(each._array) for each in options if isinstance(each, Tensor)]
        if any(ref and (ref.block in self.written or ref.block not in self.outside) for ref in held):
            self.refuse("it computes an option of its optimizer")
        return self.compute(partial(function, group), counters, early=True)

    def update(self, kernel: Any, grad: Tensor, targets: Sequence[Tensor], numbers: Tensor) -> None:
        """Run an optimizer's kernel, which writes to the targets."""
        arrays = [tensor._array for tensor in (grad, *targets)]

        def record(_: None) -> None:
            refs, row = list(map(self.memory.ref, arrays)), self.memory.ref(numbers._array)
            given = [Ref(row.block, 8 * at, (), (), row.dtype).broadcast(grad.shape) for at in range(row.size)]
            results, formula = [refs[1].dense() for _ in targets], formula_of(kernel.fusion, numbers=len(given))
            if refs[0].size:
                formula = formula._replace(forward=_Updater(kernel, len(arrays)))
                self.nodes.append(Node(MAP, "optimizer", formula, refs + given, results, self.line))
                self.nodes += [copy(new, old, self.line, old.block) for new, old in zip(results, refs[1:])]
            self.known.difference_update(ref.block for ref in refs[1:])
            self.written.update(ref.block for ref in refs[1:])

        self.unseen(self.state.run, (kernel, *arrays, *numbers._array.tolist()), record)

    def store(self, target: Tensor, value: Tensor) -> None:
        """A write that the optimizer has announced already."""

        def record(_: None) -> None:
            ref = self.memory.ref(target._array)
            self.nodes.append(copy(self.memory.ref(value._array), ref, self.line, ref.block))
            self.written.add(ref.block)

        self.unseen(np.copyto, (target._array, value._array), record)

    def repeat(self, step: partial, optimizer: Any) -> Any:
        """Step a scheduler. A replay does so at its end, so nothing else in the step may depend on when."""
        if self.state.watching:
            return step()
        if any(isinstance(value, Tensor) for group in optimizer.param_groups for value in dict.values(group)):
            self.refuse("it steps a scheduler whose rate is held in a tensor")
        if any(isinstance(value, Tensor) for value in (*step.args, *step.keywords.values())):
            self.refuse("its scheduler reads a tensor")
        self.afterwards.append(step)
        self.scheduled += optimizer.param_groups
        self._in_scheduler = True
        try:
            return self.unseen(step, ())
        finally:
            self._in_scheduler = False


def _plain(option: Any) -> Any:
    if isinstance(option, Tensor):
        return option.item()
    return tuple(map(_plain, option)) if type(option) is tuple else option


def _commit(op: Edit, target: Array, *arguments: Any) -> None:
    op.stage(target, (target, *arguments))[1]()


@dataclass(frozen=True)
class _Updater:
    """An optimizer's kernel as a function, for the dtypes that have no loop."""

    kernel: Any
    arrays: int

    def __call__(self, g: Array, *rest: Array) -> list[Array]:
        results = [array.copy() for array in rest[: self.arrays - 1]]
        self.kernel(g, *results, *[number.item(0) for number in rest[self.arrays - 1 :]])
        return results


def _leaf_of(node: GraphNode) -> Tensor | None:
    return None if node._edges else getattr(node, "variable", None)


def _name(function: Callable[..., Any]) -> str:
    names = [op.name for op in OPS.values() if getattr(getattr(op, "gradients", None), "formula", None) is function]
    if names:  # the kinds of norm share one formula
        return f"{names[0].rpartition('_')[2] if names[1:] else names[0]}_backward"
    return getattr(getattr(function, "func", function), "__name__", "function").strip("_<>")
