"""A graph as native code: the steps of one program, and the arrays that they work on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise, repeat
from operator import call
from typing import Any, NamedTuple

import numpy as np

from ..backends.native import launch, loops
from ..backends.native.loops import Apply, Load, Loop, Store
from ..backends.native.program import OVERLAP, Extent, Kind, Place, Step, program
from ..core import geometry
from ..core.dtypes import Array
from ..core.lines import Line
from ..core.shapes import Shape
from .graph import CALL, CHECK, LAUNCH, NOWHERE, SUM, Block, Graph, Node, Operand, Ref, listed
from .passes import optimize
from .passes.arena import place_in_arena
from .passes.fusion import Access, Group, Walk
from .passes.lowering import dtypes_of
from .passes.sums import cut_of, over

_BYTE = np.dtype(np.uint8)


class Kernel(NamedTuple):
    """One entry of a plan, as `explain` shows it."""

    kind: str  # "loop", "kernel", "python" or "guard"
    ops: tuple[str, ...]
    shape: Shape
    line: Line | None


class Arena:
    """The memory for temporaries, which all the plans of one function share. One replay has it at a time."""

    def __init__(self) -> None:
        self._idle: list[Array] = []

    def take(self, size: int) -> Array:
        try:
            memory = self._idle.pop()
        except IndexError:
            memory = None
        return memory if memory is not None and len(memory) >= size else np.empty(size, _BYTE)

    def give_back(self, memory: Array) -> None:
        self._idle[:] = [memory]


def view(array: Array, offset: int, ref: Ref) -> Array:
    """The view `ref` of the memory that starts `offset` bytes after the array's first element."""
    if array.flags.c_contiguous and ref.end - ref.offset + offset <= array.nbytes:
        return np.ndarray(ref.shape, ref.dtype, array, offset, ref.strides)
    start = geometry.address(array) + offset, not array.flags.writeable
    form = {"typestr": ref.dtype.str, "descr": [("", ref.dtype.str)], "shape": ref.shape, "strides": ref.strides}
    return np.asarray(geometry.Window(array, data=start, **form))


class Program:
    """`run` takes a list of arrays: those from outside, one for each of the graph's results, and then an arena."""

    def __init__(
        self,
        graph: Graph,
        homes: Sequence[int],
        extents: Sequence[Extent],
        commit: Callable[[list], bool] | None = None,
    ) -> None:
        """`homes` has the array that each input starts at. `commit` is called before any of those is written to."""
        self.sizes = [block.size for block in graph.results]
        tentative, committed = optimize(graph := graph.copy())  # Ctrl-C must leave it as it was
        groups, self._arena = tentative + committed, len(extents) + len(graph.results)
        self._places: dict[Block, Place] = {block: (at, 0) for block, at in zip(graph.inputs, homes)}
        self._places.update({block: (at, 0) for at, block in enumerate(graph.results, len(extents))})
        self._constants: list[Array] = []
        temporaries = [[block for block in group.touched if self._is_temporary(block, group)] for group in groups]
        offsets, used = place_in_arena(temporaries)
        self._places.update({block: (self._arena, offset) for block, offset in offsets.items()})
        self._kernels: dict[Loop, tuple[int, Array, float]] = {}
        steps: list[Step] = []
        self.kernels = [_described(group) for group in groups]
        self._sources: list[Kernel] = []  # of each step
        for group, kernel in zip(groups, self.kernels):
            if commit is not None and committed and group is committed[0]:
                steps.append(Step(Kind.PYTHON, commit))
            steps += [self._loop(group)] if group.cuts else self._steps(group.nodes[0])
            self._sources += [kernel] * (len(steps) - len(self._sources))
        self.arena_bytes = used + max([step.room for step in steps], default=0) + 1
        self._run = program(steps, extents, (self._arena, used))
        del self._places, self._kernels

    def run(self, arrays: list[Array], arena: Arena) -> Kernel | bool:
        """True, or the kernel that stopped it. False if the arrays from outside overlap in some other way."""
        memory = arena.take(self.arena_bytes)
        stopped = self._run([*arrays, memory, *self._constants])
        arena.give_back(memory)
        return stopped is None or (stopped != OVERLAP and self._sources[stopped])

    def _is_temporary(self, block: Block, group: Group) -> bool:
        return block not in self._places and block.constant is None and block not in group.local

    def _constant(self, array: Array) -> Place:
        self._constants.append(array)
        return self._arena + len(self._constants), 0

    def _place(self, ref: Ref | Access) -> Place:
        block = ref.block
        if block not in self._places:
            self._places[block] = self._constant(block.constant)
        array, start = self._places[block]
        return array, start + ref.offset

    def _steps(self, node: Node) -> list[Step]:
        places = [self._place(ref) for ref in (*node.inputs, *node.outputs)]
        if node.kind is CHECK:
            return [Step(Kind.CHECK, items=node.inputs[1].block.size, operands=places)]
        if node.kind is CALL:
            viewers = [_viewer(*each, self._arena) for each in zip(places, (*node.inputs, *node.outputs))]
            return [Step(Kind.PYTHON, _python_step(node, viewers))]
        places += map(self._constant, node.work.tables)
        return [
            step._replace(operands=[(places[at][0], places[at][1] + offset) for at, offset in step.operands])
            for step in node.work.steps
        ]

    def _loop(self, group: Group) -> Step:
        values: dict[Access, int] = {}
        operands: dict[Access, int] = {}
        stores: dict[Access, int] = {}
        body: list[Any] = []
        count = 0
        for node, reads, writes in group.members:
            for access in reads:
                if access not in values:
                    body.append(Load(operands.setdefault(access, len(operands))))
                    values[access], count = count, count + 1
            arguments = tuple([values[access] for access in reads])
            if node.kind is SUM:
                body.append(Store(operands.setdefault(writes[0], len(operands)), arguments[0], over(writes[0])))
                continue
            if node.work is None and reads[0].dtype == writes[0].dtype:
                results: Sequence[int] = arguments
            else:
                body.append(Apply(node.work, arguments, tuple([access.dtype for access in writes])))
                results = range(count, count := count + len(writes))
            for access, result in zip(writes, results):
                values[access] = result
                if access.block not in group.local:
                    stores[access] = result
        body += [Store(operands.setdefault(access, len(operands)), value) for access, value in stores.items()]
        cuts, cut = tuple(sorted(group.cuts)), cut_of(group)
        forms = tuple([(access.dtype, _steps(access.walk, cuts, access.dtype.itemsize)) for access in operands])
        loop = Loop(tuple([outer // inner for inner, outer in pairwise((1, *cuts))]), forms, tuple(body), cut)
        if (found := self._kernels.get(loop)) is None:
            found = self._kernels[loop] = _compiled(loop, group.nodes)
        kernel, sizes, cycles = found
        items = cuts[-1] // cuts[0] // cut.period * cut.blocks * cut.segments
        threads = launch.thread_count(items, cycles)
        return Step(Kind.KERNEL, kernel, sizes, items, threads, 0, list(map(self._place, operands)))


@lru_cache(maxsize=4096)
def _steps(walk: Walk, cuts: Shape, itemsize: int) -> Shape:
    """An operand's step, in elements, along each dimension of a loop that is cut more finely than its own walk."""
    steps, dims, start = [], list(walk), 1
    for done in (1, *cuts[:-1]):
        if done >= start * dims[0][0] and len(dims) > 1:
            start *= dims.pop(0)[0]
        steps.append(dims[0][1] * (done // start) // itemsize)
    return tuple(steps)


def _compiled(loop: Loop, nodes: Sequence[Node]) -> tuple[int, Array, float]:
    """The loop's code, its record of sizes, and about how many cycles it takes."""
    approximations = sum(node.kind is not SUM and not loops.is_exact(node.work, *dtypes_of(node)) for node in nodes)
    streamed = sum(dtype.itemsize for dtype, steps in loop.operands if steps[0])
    cycles = float(np.prod(loop.sizes)) * (streamed / 16 + len(nodes) / 8 + 2 * approximations)
    return loops.kernel(loop, approximations), np.array(loop.sizes[:1], np.int64), cycles


def _viewer(place: Place, ref: Ref, first_kept: int) -> Callable[[list], Array]:
    """A function from a replay's arrays to one view. Views of the arena and of constants are made only once."""
    (at, offset), form, last = place, ref.at(NOWHERE), [None, None]
    whole = None if offset else form[2:]

    def kept(arrays: list[Array]) -> Array:
        if arrays[at] is not last[0]:
            last[:] = arrays[at], view(arrays[at], offset, form)
        return last[1]

    def given(arrays: list[Array]) -> Array:
        array = arrays[at]
        return array if (array.shape, array.strides, array.dtype) == whole else view(array, offset, form)

    return kept if at >= first_kept else given


def _python_step(node: Node, viewers: Sequence[Callable[[list], Array]]) -> Callable[[list], bool]:
    work, split = node.work, len(node.inputs) + node.work.edits * len(node.outputs)
    inputs, outputs = viewers[:split], viewers[split:]

    finders = iter(outputs)
    targets = [next(finders) if returned else None for returned in work.returns]

    in_order = all(type(each) is Operand for each in work.arguments) and work.arguments == (*range(split),)

    def step(arrays: list[Array]) -> bool:
        try:
            given = [*map(call, inputs, repeat(arrays))]
            results = work.function(*given) if in_order else work(given)
        except Exception:  # the eager step will raise it, from the user's line
            return False
        if type(results) is not list:
            results = listed(results)
        for result, find in zip(results, targets):
            if result is None or find is None:
                if result is not find:
                    return False
            elif result.shape == (target := find(arrays)).shape:
                target[...] = result
            else:
                return False
        return len(results) == len(targets)

    return step


def _described(group: Group) -> Kernel:
    nodes = group.nodes
    kind = "loop" if group.cuts else {CALL: "python", LAUNCH: "kernel", CHECK: "guard"}[nodes[0].kind]
    names = Counter(node.name for node in nodes if node.name != "copy") or Counter(["copy"])
    refs = [*nodes[0].inputs, *nodes[0].outputs]
    return Kernel(kind, tuple(names.elements()), refs[0].shape if refs else (), nodes[0].line)
