"""The parent's side of loading with worker processes: handing out tasks, and collecting batches in order."""

from __future__ import annotations

import contextlib
import itertools
import multiprocessing
import os
import pickle
import signal
import time
import weakref
from collections import Counter
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from .dataloader import DataLoader, _BaseDataLoaderIter
from .transport import receive
from .worker import NEW_EPOCH, STOP, Exhausted, Failure, work

GRACE_SECONDS = 1.0  # for a worker to finish its sample, before it is ended by force
_END = object()


@dataclass(eq=False)
class _Worker:
    process: BaseProcess
    connection: Connection
    exhausted: bool = False

    def send(self, message: bytes) -> None:
        with contextlib.suppress(OSError):  # if it has died, waiting for its answer says so
            self.connection.send_bytes(message)


class _MultiProcessingDataLoaderIter(_BaseDataLoaderIter):
    """Each task has a ticket. Workers get tasks in turn, and a new task goes out for each batch that is taken."""

    def __init__(self, loader: DataLoader[Any]) -> None:
        super().__init__(loader)
        self._timeout, self._in_order, self._persistent = loader.timeout, loader.in_order, loader.persistent_workers
        self._prefetch = (loader.prefetch_factor or 2) * loader.num_workers
        self._tickets = itertools.count()
        self._pending: dict[int, _Worker] = {}  # the tickets of this epoch that were not taken yet, oldest first
        self._arrived: dict[int, Any] = {}
        self._workers: list[_Worker] = []
        self._shutdown_workers = weakref.finalize(self, _stop, self._workers, os.getpid())
        context = loader.multiprocessing_context or multiprocessing
        try:
            for number in range(loader.num_workers):
                ours, theirs = context.Pipe()
                with theirs:  # closed before the next fork, so that the connection ends when its worker does
                    arguments = theirs, self._fetcher, number, loader.num_workers, self._base_seed
                    process = context.Process(target=work, args=(*arguments, loader.worker_init_fn), daemon=True)
                    process.start()
                self._workers.append(_Worker(process, ours))
        except BaseException:
            self._shutdown_workers()
            raise

    @property
    def running(self) -> bool:
        return self._shutdown_workers.alive

    def start_epoch(self) -> None:
        self._indices, self._turns = iter(self._sampler), itertools.cycle(self._workers)
        self._pending.clear()
        self._arrived.clear()
        for worker in self._workers:
            worker.exhausted = False
            worker.send(NEW_EPOCH)
        for _ in range(self._prefetch):
            self._hand_out()

    def __next__(self) -> Any:
        while self._pending:
            ticket = self._await_ticket()
            del self._pending[ticket]
            batch = self._arrived.pop(ticket)
            self._hand_out()
            if isinstance(batch, Failure):
                raise batch.exception()
            if not isinstance(batch, Exhausted):
                return batch
        if not self._persistent:
            self._shutdown_workers()
        raise StopIteration

    def _hand_out(self) -> None:
        able = [worker for worker in self._workers if not worker.exhausted]
        if not able or (index := next(self._indices, _END)) is _END:
            return
        if self._in_order:
            worker = next(worker for worker in self._turns if not worker.exhausted)
        else:
            worker = min(able, key=Counter(self._pending.values()).__getitem__)
        ticket = next(self._tickets)
        worker.send(pickle.dumps((ticket, index)))
        self._pending[ticket] = worker

    def _await_ticket(self) -> int:
        """The ticket of the next batch, once that has arrived."""
        if not self.running:
            raise RuntimeError("the workers of this DataLoader iterator were stopped by an earlier error")
        deadline, oldest = time.monotonic() + self._timeout, next(iter(self._pending))
        while not (oldest in self._arrived if self._in_order else self._arrived):
            sources: list[Any] = [end for each in self._workers for end in (each.connection, each.process.sentinel)]
            ready = wait(sources, max(deadline - time.monotonic(), 0) if self._timeout else None)
            if not ready:
                raise RuntimeError(f"DataLoader timed out after {self._timeout} seconds")
            for worker in self._workers:
                if worker.process.sentinel in ready:
                    raise self._death_of(worker)
                if worker.connection in ready:
                    self._receive(worker)
        return oldest if self._in_order else next(iter(self._arrived))

    def _receive(self, worker: _Worker) -> None:
        try:
            ticket, batch = receive(worker.connection)
        except (EOFError, OSError):
            raise self._death_of(worker) from None
        except BaseException:  # a message is lost, or half read
            self._shutdown_workers()
            raise
        if ticket in self._pending:  # and not left over from an epoch that was abandoned
            self._arrived[ticket] = batch
            worker.exhausted |= isinstance(batch, Exhausted)

    def _death_of(self, worker: _Worker) -> RuntimeError:
        self._shutdown_workers()
        code = worker.process.exitcode or 0
        cause = f"was killed by signal: {signal.strsignal(-code)}" if code < 0 else f"ended with exit code {code}"
        return RuntimeError(
            f"DataLoader worker (pid {worker.process.pid}) exited unexpectedly: it {cause}. "
            "Running with num_workers=0 may show why."
        )


def _stop(workers: list[_Worker], owner: int) -> None:
    if os.getpid() != owner:  # a forked child has a copy of every iterator
        return
    for worker in workers:
        worker.send(STOP)
    deadline = time.monotonic() + GRACE_SECONDS
    for worker in workers:
        worker.process.join(max(deadline - time.monotonic(), 0))
        worker.process.kill()
        worker.process.join()
        worker.connection.close()
