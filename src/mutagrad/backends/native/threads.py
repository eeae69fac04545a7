"""The one thread pool. Its workers are native threads, which never hold the GIL.

A job is a kernel and a count of items. Each thread starts on a share of its own, so that it meets the same
data from one kernel to the next, and then helps with the other shares. The caller works too, so a job ends
even if no worker turns up. A caller that finds the pool taken works alone.
"""

import os
import time

import numpy as np

from ..settings import MAX_THREADS
from . import jit
from .builder import Code
from .records import Shared
from .values import WORD, Pointer, Value

SPIN_NANOSECONDS = 1_000_000  # outlasts the Python between two kernels; waking a sleeper is slow
PIECES = 48  # how finely the end of a share is cut, for others to help with
_ROW = 16  # words: no two rows of the state share a cache line


class _Job(Shared):
    ticket: Pointer  # the job's number while workers may join it, else 0
    inside: Pointer  # workers that may be reading this record
    taken: Pointer
    tickets: Pointer
    kernel: Pointer
    sizes: Pointer
    operands: Pointer
    threads: Pointer
    smallest_piece: Pointer
    scratch: Pointer
    scratch_bytes: Pointer


class _Seat(Shared):
    next: Pointer
    end: Pointer
    hired: Pointer
    asleep: Pointer
    alarm: Pointer  # a lock that the worker blocks on to sleep


_state = jit.immortal(np.zeros((MAX_THREADS + 2) * _ROW, np.int64))
_ADDRESS = _state.ctypes.data + -_state.ctypes.data % (8 * _ROW)
os.register_at_fork(after_in_child=lambda: _state.fill(0))  # the child has no workers, and starts its own


def _job(code: Code) -> _Job:
    return _Job(code.word(_ADDRESS).pointer())


def _seat(code: Code, thread: Value) -> _Seat:
    return _Seat(code.word(_ADDRESS).pointer() + (thread + 1) * _ROW)


def _now(code: Code) -> Value:
    clock = code.stack(WORD, 2)
    code.call("clock_gettime", time.CLOCK_MONOTONIC, clock)
    return clock[0] * 1_000_000_000 + clock[1]


def _take_part(code: Code, job: _Job, thread: Value) -> None:
    threads, smallest = job.threads[0], job.smallest_piece[0]
    scratch = job.scratch[0] + thread * job.scratch_bytes[0]
    with code.loop(thread, thread + threads) as turn:
        seat, first, last = _seat(code, turn % threads), code.variable(0), code.variable(0)

        def claimed() -> Value:
            # Pieces shrink as a share runs out, so that the threads finish together.
            piece = ((seat.end[0] - seat.next.atomic_load()) // 3).at_least(smallest)
            first.value = seat.next.atomic_add(piece)
            last.value = (first.value + piece).at_most(seat.end[0])
            return first.value < last.value

        with code.repeat(claimed):
            code.call(job.kernel[0], job.sizes[0], job.operands[0], first.value, last.value, scratch)


@jit.glue
def _worker(code: Code, thread: Value) -> None:
    job, seat = _job(code), _seat(code, thread)
    seen, busy_at = code.variable(0), code.variable(_now(code))
    with code.repeat(lambda: thread > 0):  # for ever
        code.call("sched_yield")
        ticket = job.ticket.atomic_load()
        with code.when((ticket != 0) & (ticket != seen.value)):
            seen.value = ticket
            job.inside.atomic_add(1)
            # Only from here on will the caller wait for this thread, so look again.
            with code.when(job.ticket.atomic_load() == ticket), code.when(thread < job.threads[0]):
                _take_part(code, job, thread)
                busy_at.value = _now(code)
            job.inside.atomic_add(-1)
        with code.when(_now(code) - busy_at.value > SPIN_NANOSECONDS):
            seat.asleep.atomic_swap(1)
            code.call("PyThread_acquire_lock", seat.alarm[0], 1)
            busy_at.value = _now(code)


def hire(code: Code, threads: Value) -> None:
    """Emit the start of the workers that are missing, which needs the GIL. Others fill in for a refused one."""
    with code.loop(1, threads) as thread:
        seat = _seat(code, thread)
        with code.when(seat.hired[0] == 0), code.when(seat.hired.atomic_swap(1) == 0):
            seat.alarm[0] = code.call("PyThread_allocate_lock")
            with code.when(seat.alarm[0] != 0):
                code.call("PyThread_acquire_lock", seat.alarm[0], 1)
                code.call("PyThread_start_new_thread", _worker(), thread)


@jit.glue
def share(
    code: Code,
    kernel: Value,
    sizes: Value,
    operands: Value,
    items: Value,
    threads: Value,
    scratch: Value,
    scratch_bytes: Value,
) -> None:
    """Run a kernel's items on up to `threads` threads, each with `scratch_bytes` of `scratch`."""
    job = _job(code)
    with code.when(threads > 1), code.when(job.taken.atomic_swap(1) == 0):
        job.kernel[0], job.sizes[0], job.operands[0], job.threads[0] = kernel, sizes, operands, threads
        job.scratch[0], job.scratch_bytes[0] = scratch, scratch_bytes
        job.smallest_piece[0] = (items // (threads * PIECES)).at_least(1)
        with code.loop(0, threads) as thread:
            seat = _seat(code, thread)
            seat.next[0], seat.end[0] = items * thread // threads, items * (thread + 1) // threads
        job.tickets[0] += 1
        job.ticket.atomic_swap(job.tickets[0])
        with code.loop(1, threads) as thread:
            seat = _seat(code, thread)
            with code.when(seat.asleep.atomic_swap(0) != 0):
                code.call("PyThread_release_lock", seat.alarm[0])
        _take_part(code, job, code.word(0))
        job.ticket.atomic_swap(0)
        polls = code.variable(0)
        with code.repeat(lambda: job.inside.atomic_load() != 0):
            polls.value += 1
            with code.when(polls.value > 100_000):  # the worker may be waiting for this very core
                code.call("sched_yield")
        job.taken.atomic_swap(0)
        code.leave()
    code.call(kernel, sizes, operands, 0, items, scratch)
