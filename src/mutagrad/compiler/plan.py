"""A captured step, and its replay."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter, call
from typing import Any, NamedTuple

from ..backends.native.program import Extent
from ..core import writes
from ..core.history import is_parameter, set_requires_grad
from ..core.leaves import HOOKED, meta_of
from ..core.lines import Line
from ..core.protection import announce_write, announce_writes
from ..core.state import State
from ..core.storage import BLANK
from ..core.tensor import Tensor, new
from .arguments import Arguments
from .assembly import Arena, Kernel, Program
from .graph import Block, Graph, copy, whole
from .guards import Guards, Slot
from .history import History
from .memory import Unknown
from .reach import Reach
from .recorder import Reason
from .results import Results, Values, set_gradients

_OVERLAP = Reason("tensors share memory in another way")
_ARRAY = attrgetter("_array")


class Write(NamedTuple):
    """To a tensor from outside."""

    place: int
    steps: int  # by which its version goes up: 0 for a write through `.data`
    line: Line | None


def _grouped(slots: Sequence[Slot], reach: Reach) -> tuple[dict[Block, tuple[Block, int]], list[Extent]]:
    """Outside blocks that overlap become parts of one, if any of them is written. Gives each its block and offset."""
    starts, written = reach.recorder.memory.starts, reach.recorder.written
    blocks = sorted(dict.fromkeys(slot.ref.block for slot in slots), key=starts.__getitem__)
    runs: list[list[Block]] = []
    end = 0
    for block in blocks:
        if starts[block] >= end or not block.size:
            runs.insert(len(runs) if block.size else 0, [block])
        else:
            runs[-1].append(block)
        end = max(end, starts[block] + block.size)
    homes = {block: (block, 0) for block in blocks}
    for run in runs:
        if len(run) > 1 and not written.isdisjoint(run):
            joint = Block(max(starts[block] + block.size for block in run) - starts[run[0]])
            homes.update({block: (joint, starts[block] - starts[run[0]]) for block in run})
            written.update(run)
    numbers = {home: at for at, (home, _) in enumerate(homes.values())}
    extents = []
    for slot in slots:
        home, offset = homes[block := slot.ref.block]
        extents.append(
            Extent(numbers[home], offset + slot.ref.offset, slot.ref.end - slot.ref.offset, block in written)
        )
    return homes, extents


class Plan:
    """`key` and `guards` say which calls it is for. Its code is generated when the first of them comes."""

    def __init__(
        self,
        given: Arguments,
        results: Results,
        result: Any,
        assignments: list[tuple[Callable[[Any], None], Any]],
        writes: list[Write],
        arena: Arena,
    ) -> None:
        reach, count = results.reach, len(given.tensors)  # the first slots are the arguments
        slots = list(reach.slots.values())
        self.key, self.replays, self._arena, self._writes = given.key, 0, arena, writes
        self._note_effects(results, slots, result, assignments)
        self._make_graph(results, slots)
        self._also_outside = [slot if slot.sources else None for slot in slots[:count]]
        self.guards = Guards(reach.watches, [*slots[count:], *filter(None, self._also_outside)])
        self._outside = len(slots) - count
        for slot in slots[:count]:
            slot.owner = slot.owner if slot.sources else None
        self._current: list[Values] = []

    def _note_effects(self, results: Results, slots: list[Slot], result: Any, assignments: list) -> None:
        """All that a replay does in Python, once the program has run."""
        reach, recorder = results.reach, results.reach.recorder
        recipe, assigned = results.add(result), [(setter, results.add(value)) for setter, value in assignments]
        results.check_numbers()
        for slot in slots:
            if id(slot.owner._meta) in reach.gradients_set:
                results.add_gradient(slot.owner)
        self._flags = [(s.index, is_parameter(s.owner)) for s in slots if is_parameter(s.owner) != s.form.leaf]
        self._leaves = [slot.index for slot in slots if id(slot.owner) in recorder.leaves]
        self._frees, self._afterwards = any(recorder.backwards), recorder.afterwards
        self._generators = list(recorder.generators.values())
        self.history = History(results, self._arena)
        self._allocators, self._owned, self._makers, self._viewers, self._gradients = results.finish()
        self.history.locate(results.places)
        self._result, self._assignments = recipe(), [(setter, recipe()) for setter, recipe in assigned]

    def _make_graph(self, results: Results, slots: list[Slot]) -> None:
        reach, nodes = results.reach, results.reach.recorder.nodes
        homes, self._extents = _grouped(slots, reach)
        if moved := {block: home for block, home in homes.items() if home[0] is not block}:
            if any(region.freed is None for region in self.history.regions):
                raise Unknown("it writes to memory that its tensors share, and returns a result with a history")
            for node in nodes:
                node.inputs = [ref.at(*moved[ref.block]) if ref.block in moved else ref for ref in node.inputs]
                node.outputs = [ref.at(*moved[ref.block]) if ref.block in moved else ref for ref in node.outputs]
                node.into = node.into and node.outputs[0].block
        firsts = {homes[s.ref.block][0]: s.index for s, extent in zip(slots, self._extents) if not extent.offset}
        kept = [block if block.constant is None else Block(block.size) for block in results.buffers]
        nodes += [copy(whole(old), whole(new)) for old, new in zip(results.buffers, kept) if old is not new]
        self._code: Graph | Program = Graph(nodes, list(firsts), kept)
        self._homes = list(firsts.values())

    @property
    def program(self) -> Program:
        if isinstance(self._code, Graph):
            commit = _announcer(self._writes, self._current) if self._writes else None
            self._code = Program(self._code, self._homes, self._extents, commit)
        return self._code

    def mismatch(self, tensors: list[Tensor]) -> Reason | None:
        """Why it is not for a call with its key and these tensors."""
        if (reason := self.guards.failure()) is not None:
            return reason
        known = self.guards.by_id
        if [*map(known.get, map(id, tensors))] != self._also_outside:
            return Reason("an argument is no longer, or is now, a tensor that the step also reaches otherwise")
        for at in self._leaves if HOOKED else ():
            node = meta_of((tensors + self.guards.tensors)[at]).accumulator()
            if node is not None and node._extras is not None and (node._extras.pre_hooks or node._extras.post_hooks):
                return Reason("the node that adds up a gradient has a hook")
        return None

    def replay(self, tensors: list[Tensor], state: State) -> Any:
        """The step's result, or the `Reason` that stopped it before it changed anything."""
        values = tensors + self.guards.tensors[: self._outside]
        draws = self._generators and _positions(self._generators)
        self._current.append(values)
        try:
            stop = state.fresh_context().run(self._run, tensors, values)
        finally:
            self._current.clear()
        if stop is not True:
            for generator, words, seed in draws:
                generator._state[:], generator._seed = words, seed
            return _OVERLAP if stop is False else _stopped(stop)
        self.replays += 1
        if self._frees:
            writes.mark_backward()
        for at, wanted in self._flags:
            set_requires_grad(values[at], wanted)
        blank = state.blank
        for at in self._owned:  # `wrap`, written out
            tensor = new(Tensor)
            tensor._array, tensor._saved = values[at], blank
            tensor._node = tensor._storage = tensor._view = tensor._meta = None
            values.append(tensor)
        for make in self._makers:
            values.append(make(values))
        if self.history.regions:
            self.history.record(values, partial(_extend, values, self._viewers))
        elif self._viewers:
            _extend(values, self._viewers)
        set_gradients(self._gradients, values)
        for assign, make in self._assignments:
            assign(make(values))
        for step in self._afterwards:
            step()
        return self._result(values)

    def _run(self, tensors: list[Tensor], values: Values) -> Kernel | bool:
        values += (buffers := [*map(call, self._allocators)])
        return self.program.run([*map(_ARRAY, tensors), *self.guards.arrays[: self._outside], *buffers], self._arena)


def _positions(generators: list[Any]) -> list[Any]:
    return [(each, each._state.copy(), each._seed) for each in generators]


def _extend(values: Values, makers: list[Callable[[Values], Any]]) -> None:
    for make in makers:
        values.append(make(values))


def _stopped(kernel: Kernel) -> Reason:
    if kernel.kind == "guard":
        return Reason("a tensor whose value reaches Python has another value", kernel.line)
    if kernel.ops == ("numbers",):
        return Reason("the options of an optimizer ask for another formula", kernel.line)
    return Reason(f"{kernel.ops[0]} gave another shape, or met values that it cannot take", kernel.line)


def _announcer(writes: list[Write], current: list[Values]) -> Callable[[list], bool]:
    """A step that counts the writes, and protects the saved values that they are about to change."""
    counted, uncounted = [each for each in writes if each.steps], [each for each in writes if not each.steps]
    runs = [(*key, [each.place for each in run]) for key, run in groupby(counted, attrgetter("steps", "line"))]
    lines = {each.place: each.line for each in uncounted}

    def announce(arrays: list) -> bool:
        (values,) = current
        for count, line, places in runs:
            if count == 1:
                announce_writes([*map(values.__getitem__, places)], line)
            else:
                for at in places:
                    announce_write(values[at], None, line, count)
        for at in lines:  # mostly an optimizer's state, which nothing has aliased or saved
            tensor = values[at]
            if tensor._storage is not None or tensor._saved is not BLANK:
                announce_write(tensor.data, None, lines[at])
        return True

    return announce
