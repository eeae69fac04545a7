"""Operations under way, and waiting for them.

An operation is a generator that starts MPI's non-blocking calls and yields their requests. Nothing ever blocks inside
MPI, so a wait can notice Ctrl-C, a timeout, and a rank that has gone.
"""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Hashable
from datetime import timedelta
from typing import Any

from .. import futures
from .errors import DistError
from .job import Job, check_process

# A step is a request or a function that tests for something, and may come in a pair with the bytes that it moves.
Steps = Generator[Any, None, Any]

SPIN_SECONDS = 0.02  # covers the usual gap between ranks. A longer wait sleeps, and leaves the core to others
BYTES_PER_TEST = 16384  # about what MPI moves each time that it is asked

_lock = threading.RLock()
Lane = tuple[Hashable, ...]  # it starts with a group's key. The works of one lane run one after another
_lanes: dict[Lane, deque[Work]] = {}


def seconds_of(timeout: timedelta) -> float:
    if not isinstance(timeout, timedelta):
        raise TypeError(f"Expected timeout argument to be of type datetime.timedelta, got {timeout!r}")
    if timeout <= timedelta(0):
        raise ValueError(f"the timeout must be positive, but is {timeout}")
    return timeout.total_seconds()


def is_idle(key: Hashable) -> bool:
    """Whether the group with this key has no operation under way."""
    return all(lane[0] != key for lane in list(_lanes))


def progress(effort: int = 16) -> bool:
    """Move every operation on, testing each request up to `effort` times. Say whether any took a step."""
    moved = False
    with _lock:
        for key, lane in list(_lanes.items()):
            while lane and (lane[0]._done or lane[0]._advance(effort)):
                moved = True
                if lane[0]._done:
                    lane.popleft()
            if not lane:
                del _lanes[key]
    return moved


class Work:
    """An operation that may not have finished. Its outputs are written by the time that `wait` returns."""

    def __init__(
        self, job: Job, label: str, steps: Steps, lane: Lane, seconds: float, quitter: Callable[[], int | None]
    ) -> None:
        """`quitter` names a rank that has ended without doing its part, if there is one."""
        check_process(job)
        self._job, self._label, self._steps, self._seconds, self._quitter = job, label, steps, seconds, quitter
        self._test: Callable[[], bool] | None = None
        self._tests, self._done = 1, False
        self._error: BaseException | None = None
        self._value: Any = None
        self._future: futures.Future[Any] | None = None
        with _lock:
            _lanes.setdefault(lane, deque()).append(self)
            progress(1)

    def _advance(self, effort: int) -> bool:
        """Take the next step, if the last is complete."""
        if self._test is not None and not any(self._test() for _ in range(min(effort, self._tests))):
            return False
        try:
            step = next(self._steps)
            request, size = step if type(step) is tuple else (step, 0)
            self._test, self._tests = getattr(request, "Test", request), 1 + size // BYTES_PER_TEST
        except StopIteration as end:
            self._done, self._value, self._test = True, end.value, None
        except BaseException as error:
            self._done, self._error = True, error
            raise  # here and now, since nobody may ever wait for this work
        return True

    def is_completed(self) -> bool:
        """Whether it has finished. Asking also moves it on."""
        progress()
        self._complete_future()
        return self._done

    def is_success(self) -> bool:
        """Whether it has not failed."""
        return self._error is None

    def wait(self, timeout: timedelta | None = None) -> bool:
        """Return once it has finished. It is an error if that takes longer than `timeout`, or else the group's."""
        seconds = seconds_of(timeout) if timeout else self._seconds
        began = moved_at = time.monotonic()
        while not self._done:
            if progress(1024):
                moved_at = time.monotonic()
            elif (idle := time.monotonic() - moved_at) < SPIN_SECONDS:
                os.sched_yield()
            else:
                self._check_hope(time.monotonic() - began > seconds, seconds)
                time.sleep(min(idle / 100, 0.002))
        self._complete_future()
        if self._error is not None:
            raise self._error
        return True

    def get_future(self) -> futures.Future[Any]:
        """The future of the list of tensors that a collective writes."""
        if self._future is None:
            self._future = futures.Future()
            self._future._sources, futures.awaited[self] = [self], None
        return self._future

    def _complete_future(self) -> None:
        """Not done as soon as the work is, so that the collectives of callbacks come in one order on every rank."""
        if self._done and self._future is not None and self in futures.awaited:
            del futures.awaited[self]
            self._future._finish(self._value, self._error)

    def _check_hope(self, overdue: bool, seconds: float) -> None:
        with _lock:
            self._job.listen()
            quitter = self._quitter() if self._job.ended and not self._done else None
        waiting = f"rank {self._job.rank} is waiting in {self._label}"
        if quitter is not None:
            raise DistError(
                f"rank {quitter} has ended, but {waiting}, which needs it. Every rank must make the same calls. "
                "If the ranks have different numbers of batches, train under `with model.join():`."
            )
        if overdue:
            raise DistError(f"Timed out after {seconds:g} s: {waiting}, and another rank has not joined in.")

    def source_rank(self) -> int:
        """The rank that a finished `irecv` heard from."""
        if not (self._done and self._label.startswith("recv")):
            raise RuntimeError("source_rank() may only be called on a finished irecv")
        return self._value

    _source_rank = source_rank

    def result(self) -> Any:
        """Wait, and return what the operation gave. For a collective, that is the list of tensors that it wrote."""
        self.wait()
        return self._value
