"""The way into a kernel from Python.

A kernel is `function(sizes, operands, first, last, scratch)`. It does the items from `first` up to `last`,
given a packed record of sizes, the addresses of its arrays, and memory that no other thread uses. It checks
nothing: whoever makes its plan does.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from .. import settings
from . import allocator, capi, jit, threads
from .builder import Code
from .records import Word, after, pack, unpack
from .values import WORD, Pointer, Value

MAX_OPERANDS = 24
CYCLES_PER_THREAD = 12_000  # less work than this is done sooner than it is handed over
SCRATCH_GAP = 8 << 10  # bytes between threads, or each one's prefetcher would take the next one's lines


class _Launch(NamedTuple):
    kernel: Word
    items: Word
    threads: Word  # 0 for a kernel that is too short to let go of the GIL
    scratch_bytes: Word


def threads_for(cycles: float) -> int:
    """How many threads are worth using on work that takes one core about `cycles`."""
    return 1 if cycles < 2 * CYCLES_PER_THREAD else min(settings.threads(), int(cycles // CYCLES_PER_THREAD))


def thread_count(items: int, cycles: float) -> int:
    """The threads for a launch, or 0 for one that is too short to let go of the GIL."""
    return min(items, threads_for(cycles)) if cycles >= 2 * CYCLES_PER_THREAD else 0


def items_for(cycles: float) -> int:
    """How many items it takes to keep those threads evenly busy."""
    count = threads_for(cycles)
    return 4 * count if count > 1 else 1


def plan(kernel: int, sizes: tuple, items: int, cycles: float, scratch_bytes: int = 0) -> Callable:
    """A function that runs all of `kernel` on the arrays that it is given."""
    if scratch_bytes * settings.MAX_THREADS >= 2**62:
        raise MemoryError(f"cannot allocate {scratch_bytes} bytes of working memory")
    if scratch_bytes:  # large blocks are aligned
        scratch_bytes = round_up(max(scratch_bytes + SCRATCH_GAP, allocator.LARGE), allocator.ALIGNMENT)
    return MethodType(_launcher(), pack(_Launch(kernel, items, thread_count(items, cycles), scratch_bytes), sizes))


def resized(planned: Any, *words: int) -> Callable:
    """A plan like this one, but for the first words of its sizes. It is made much sooner than a new one."""
    packed, start = planned.__self__.copy(), len(_Launch._fields)
    packed[start : start + len(words)] = words
    return MethodType(planned.__func__, packed)


def described(packed: np.ndarray) -> tuple[int, np.ndarray, int, int, int]:
    """The kernel of a plan, its record of sizes, its items, its threads and the scratch bytes of each."""
    kernel, items, count, scratch_bytes = packed[: len(_Launch._fields)].tolist()
    return kernel, packed[len(_Launch._fields) :], items, count, scratch_bytes


_observers: list[Callable[..., None]] = jit.immortal([])  # none or one


@contextmanager
def observed(observer: Callable[..., None]) -> Iterator[None]:
    """In this block, any thread's launch first calls `observer(packed, *arrays)`."""
    _observers.append(observer)
    try:
        yield
    finally:
        _observers.clear()


def raised(flag: np.ndarray) -> bool:
    """Whether a kernel has set this word, because it cannot deal with the values that it met."""
    for observer in _observers:
        observer(None, flag)
    return bool(flag[0])


def ceil_div(count: Any, size: Any) -> Any:
    return (count + (size - 1)) // size


def round_up(count: Any, multiple: Any) -> Any:
    return ceil_div(count, multiple) * multiple


def run(code: Code, launch: tuple, sizes: Pointer, operands: Pointer, scratch: Value | int = 0) -> None:
    """Emit the call of a kernel, from code that holds the GIL."""
    kernel, items, count, scratch_bytes = launch
    with code.either(count == 0) as (short, long):
        with short:
            code.call(kernel, sizes, operands, 0, items, scratch)
        with long:
            threads.hire(code, count)
            state = code.call("PyEval_SaveThread")
            code.call(threads.share(), kernel, sizes, operands, items, count, scratch, scratch_bytes)
            code.call("PyEval_RestoreThread", state)


def new_reference(code: Code, thing: Value | int) -> Value:
    code.call("Py_IncRef", thing)
    return code.word(thing)


@jit.glue
def _entry(code: Code, _: Value, arguments: Value, count: Value) -> Value:
    """The first argument is a packed plan, and the others are its arrays."""
    words = capi.Array(arguments.pointer()[0]).data.pointer()
    launch = unpack(_Launch, words)
    operands, scratch = code.stack(WORD, MAX_OPERANDS), code.variable(0)
    observers = capi.Object(code.word(id(_observers))).body
    with code.when(observers[0] != 0):
        answer = code.call("PyObject_Vectorcall", observers[1].pointer()[0], arguments, count, 0)
        with code.when(answer == 0):
            code.leave(0)
        code.call("Py_DecRef", answer)
    with code.loop(1, count) as index:
        operands[index - 1] = capi.Array(arguments.pointer()[index]).data
    with code.when(launch.scratch_bytes > 0):
        scratch.value = code.call(allocator.obtain(), launch.scratch_bytes * launch.threads.at_least(1), 0)
        with code.when(scratch.value == 0):
            code.leave(code.call("PyErr_NoMemory"))
    run(code, launch, after(_Launch, words), operands, scratch.value)
    code.call(allocator.release(), 0, scratch.value)
    return new_reference(code, id(True))


@settings.fitted
def _launcher() -> Callable:
    return capi.builtin(_entry(), None)
