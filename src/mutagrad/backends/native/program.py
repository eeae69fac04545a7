"""Many kernels, run one after another in one native call."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from . import capi, jit, launch, threads
from .builder import Code
from .records import Table, Word, pack, unpack
from .values import WORD, Pointer, Value

MAX_OPERANDS = 256
OVERLAP = -1  # what a program returns if the arrays from outside share memory in a way that it was not made for
Place = tuple[int, int]  # one of the call's arrays, and an offset in bytes from its first element


class Kind(IntEnum):
    KERNEL = 0
    CHECK = 1  # the program stops unless its two operands start with the same `items` bytes
    PYTHON = 2  # it stops unless `function(arrays)` returns True


class Step(NamedTuple):
    kind: Kind
    function: Any = 0  # a kernel's address, or a Python function
    sizes: Any = None  # the kernel's packed record
    items: int = 0
    threads: int = 0
    scratch_bytes: int = 0  # for each thread
    operands: Sequence[Place] = ()

    @property
    def room(self) -> int:
        """The scratch memory for all its threads."""
        return self.scratch_bytes * max(self.threads, 1)


class Extent(NamedTuple):
    """The memory of one of the first arrays of a call."""

    group: Word  # the arrays of a group keep their distances
    offset: Word
    size: Word
    written: Word
    seen: Word = 0  # the address at which it last passed


class _Row(NamedTuple):
    kind: Word
    function: Word
    sizes: Word
    items: Word
    threads: Word
    scratch_bytes: Word
    count: Word  # of the places that follow


class _Program(NamedTuple):
    threads: Word  # 0 for a program that is too short to let go of the GIL
    scratch_array: Word
    scratch_offset: Word
    outside: Word
    extents: Table
    steps: Word
    rows: Table


def _check_extents(code: Code, program: _Program, arrays: Pointer) -> None:
    """Emit the test of each array that has moved against all the others."""
    words = len(Extent._fields)
    with code.loop(0, program.outside) as mine:
        own, start = unpack(Extent, program.extents + mine * words), capi.Array(arrays[mine]).data
        with code.when(own.seen != start):
            with code.loop(0, program.outside) as theirs:
                other, there = unpack(Extent, program.extents + theirs * words), capi.Array(arrays[theirs]).data
                meet = (start < there + other.size) & (there < start + own.size) & (own.written | other.written != 0)
                with code.when((own.group == other.group).choose(start - own.offset != there - other.offset, meet)):
                    with code.loop(0, program.outside) as each:
                        program.extents[each * words + words - 1] = 0
                    code.leave(code.call("PyLong_FromLongLong", OVERLAP))
            program.extents[mine * words + words - 1] = start


@jit.function
def _entry(code: Code, owner: Value, arguments: Value, count: Value) -> Value:
    program = unpack(_Program, capi.Array(capi.Object(owner).body[1].pointer()[0]).data.pointer())
    listed = arguments.pointer()[0]
    arrays = capi.Object(listed).body[1].pointer()
    _check_extents(code, program, arrays)
    threads.hire(code, program.threads)
    scratch = capi.Array(arrays[program.scratch_array]).data + program.scratch_offset
    operands, state, at = code.stack(WORD, MAX_OPERANDS), code.variable(0), code.variable(program.rows.address)

    def release() -> None:
        with code.when(program.threads > 0):
            state.value = code.call("PyEval_SaveThread")

    def acquire() -> None:
        with code.when(program.threads > 0):
            code.call("PyEval_RestoreThread", state.value)

    release()
    with code.loop(0, program.steps) as step:
        row, places = unpack(_Row, at.value.pointer()), at.value.pointer() + len(_Row._fields)
        at.value = (places + 2 * row.count).address
        with code.loop(0, row.count) as index:
            operands[index] = capi.Array(arrays[places[2 * index]]).data + places[2 * index + 1]
        with code.when(row.kind == Kind.KERNEL), code.either(row.threads > 1) as (shared, alone):
            with shared:
                arguments_ = row.function, row.sizes, operands, row.items, row.threads, scratch, row.scratch_bytes
                code.call(threads.share(), *arguments_)
            with alone:
                code.call(row.function, row.sizes, operands, 0, row.items, scratch)
        with code.when(row.kind == Kind.CHECK):
            order = code.call("memcmp", operands[0], operands[1], row.items)
            with code.when(order << 32 != 0):  # it gives 32 bits
                acquire()
                code.leave(code.call("PyLong_FromLongLong", step))
        with code.when(row.kind == Kind.PYTHON):
            acquire()
            answer = code.call("PyObject_CallOneArg", row.function, listed)
            with code.when(answer == 0):
                code.leave(0)
            code.call("Py_DecRef", answer)
            with code.when(answer != id(True)):
                code.leave(code.call("PyLong_FromLongLong", step))
            release()
    acquire()
    return launch.new_reference(code, id(None))


def program(steps: Sequence[Step], extents: Sequence[Extent], scratch: Place) -> Callable[[list], int | None]:
    """A function of a list of arrays. It returns None, `OVERLAP`, or the number of the step that stopped it."""
    rows: list[int] = []
    for kind, function, sizes, items, count, scratch_bytes, operands in steps:
        assert len(operands) <= MAX_OPERANDS
        function = id(function) if kind == Kind.PYTHON else function
        rows += kind, function, 0 if sizes is None else capi.address(sizes), items, count, scratch_bytes, len(operands)
        for place in operands:
            rows += place
    most = max([step.threads for step in steps], default=0)
    packed = pack(_Program(most, *scratch, len(extents), np.array(extents, np.int64), len(steps), rows))
    kept = [(step.function, step.sizes) for step in steps if step.kind != Kind.CHECK]
    return capi.builtin(_entry(), [packed, kept])
