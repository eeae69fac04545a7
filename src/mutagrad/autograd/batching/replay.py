"""A tape's ops, done for a whole batch. A batched tensor has the elements along its first dimension."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.capture import all_hold
from ...core.history import edge_of
from ...core.leaves import AccumulateGrad
from ...core.state import modes, thread
from ...core.tensor import Tensor, result_class
from ...core.views import ViewOp
from ...core.writes import InPlace
from ...core.xp import TENSORS
from .rules import Call, may_differ_in_shape, rule_for, spread
from .tape import Entry, Tape, Use, Value, listed

LARGEST = 1 << 22  # elements in one batched tensor, unless the caller sets the chunks


def for_all(
    tape: Tape, inputs: Sequence[Tensor], outputs: Sequence[Use | None], chunk_size: int | None
) -> list[Tensor | None]:
    """Each output for all the elements, in new and contiguous memory. None for one that is the same for all."""
    batched = _batched(tape)
    wanted = [use for use in outputs if use is not None and use.value in batched]
    steps = _needed(tape.entries, batched, wanted)
    largest = max([value.array.size for entry, _ in steps for value in entry.results if value], default=1)
    size, count = chunk_size or max(LARGEST // (largest or 1), 1), len(inputs[0])
    chunks = []
    with modes(grad_enabled=any(use.edge for use in wanted)):
        for start in range(0, count, size):
            parts = inputs if size >= count else [tensor[start : start + size] for tensor in inputs]
            run = _Run(dict(zip(tape.inputs, parts)), len(parts[0]))
            for entry, dead in steps:
                run.step(entry)
                for value in dead:
                    del run.tensors[value]
            chunks.append([run.operand(use) for use in wanted])
        joined = iter([TENSORS.cat(column, 0) for column in zip(*chunks)])
    if any(result_class(use.tensor) is not result_class(result) for use, result in zip(wanted, chunks[0])):
        raise RuntimeError("the run gave a result another class")
    return [next(joined) if use is not None and use.value in batched else None for use in outputs]


def _batched(tape: Tape) -> set[Value]:
    """Memory that is written at any time is batched from the start, so nothing else ever changes."""
    found = set(tape.inputs)
    for entry in tape.entries:
        follows = not found.isdisjoint([use.value for use in entry.uses])
        found.update([value for value in entry.results if value and (follows or value.block.written)])
    return found


def _needed(entries: Sequence[Entry], batched: set[Value], wanted: Sequence[Use]) -> list[tuple[Entry, list[Value]]]:
    """The batched entries that lead to what is wanted, each with the values that it is the last to use."""
    live: set[Any] = {use.value for use in wanted}
    blocks, steps = {value.block for value in live}, []
    for entry in reversed(entries):
        values: list[Any] = [use.value for use in entry.uses if use.value in batched]
        if type(entry.op) is InPlace:
            needed = values[0].block in blocks
        else:  # the run may have gone by a result's shape alone
            needed = not live.isdisjoint(entry.results) or (bool(values) and may_differ_in_shape(entry.op))
        if needed:
            steps.append((entry, list(set(values) - live)))
            live.update(values)
            blocks.update([value.block for value in values])
    return steps[::-1]


class _Run:
    def __init__(self, tensors: dict[Any, Any], count: int) -> None:
        self.tensors, self.count = tensors, count

    def operand(self, use: Use) -> Tensor:
        tensor = self.tensors.get(use.value, use.tensor)
        if thread.state.recording:
            if use.edge is None:
                return tensor if tensor._node is None or edge_of(tensor) is None else tensor.detach()
            if type(use.edge) is AccumulateGrad:
                if tensor is not use.tensor:
                    raise RuntimeError("a leaf that the run has made may be meant for all the elements")
            elif tensor is use.tensor and edge_of(tensor) is None:
                raise RuntimeError("an operand has lost its history since")
        return tensor

    def _given(self, args: Any) -> tuple[Any, Any]:
        """The arguments, and in the same form, which of them are batched."""
        if type(args) is Use:
            return self.operand(args), args.value in self.tensors
        if type(args) is tuple and args:
            given, flags = zip(*map(self._given, args))
            return given, flags if any(flags) else False
        return args, False

    def step(self, entry: Entry) -> None:
        if thread.state.recording and not entry.recording:
            with modes(grad_enabled=False):
                results = self._results(entry)
        else:
            results = self._results(entry)
        for value, result in zip(entry.results, results):
            if value is None:
                continue
            if result is None:
                start: Any = value.tensor if value.block.start is None else value.block.start
                result = spread(start, self.count).contiguous()
            array = result._array
            if array.dtype != value.array.dtype or array.shape != (self.count, *value.array.shape):
                raise RuntimeError("the results differ in form between the elements")
            # A rule may return a view, which not every write could go through.
            is_new = value.block.written and value.tensor is value.block.first
            self.tensors[value] = result.clone() if is_new and result._view is not None else result

    def _results(self, entry: Entry) -> Sequence[Any]:
        args, flags = self._given(entry.args)
        if not flags:
            return [None] * len(entry.results)
        op, made = entry.op, entry.results[0] if entry.results else entry.uses[0].value
        if op is all_hold:
            if not all_hold(*args):
                raise RuntimeError("a check fails for some element")
            return ()
        if type(op) is InPlace and args[0] is not self.tensors[made] and any(use.edge for use in entry.uses):
            raise RuntimeError("a write gives a history to a tensor that was detached")
        results = None
        if made is not None and (rule := rule_for(op)):
            results = rule(Call(op, args, flags, self.count, made.array.shape, made.block.written))
        if results is not None:
            return results if type(results) is tuple else (results,)
        if type(op) is ViewOp:
            raise RuntimeError("this view has no batched form")
        runs = _each_element(op, args, flags, self.count)
        if type(op) is InPlace:
            return ()
        columns = list(zip(*map(listed, runs)))
        if any((each is None) != (value is None) for value, column in zip(entry.results, columns) for each in column):
            raise RuntimeError("the results differ in form between the elements")
        return [value and stacked_results(column) for value, column in zip(entry.results, columns)]


def _each_element(op: Any, args: Any, flags: Any, count: int) -> list[Any]:
    return [op(*_element(args, flags, at)) for at in range(count)]


def stacked_results(column: Sequence[Tensor]) -> Tensor:
    shapes = {tensor._array.shape for tensor in column}
    if len(shapes) > 1:
        raise RuntimeError(f"vmap: a result must have one shape for all the elements, but got {sorted(shapes)}")
    return TENSORS.stack(tuple(column), 0)


def _element(args: Any, flags: Any, at: int) -> Any:
    if type(flags) is tuple:
        return tuple([_element(each, flag, at) if flag else each for each, flag in zip(args, flags)])
    return TENSORS.select(args, 0, at)
