"""A loader's worker process.

It reads `(ticket, index)` from its connection and answers `(ticket, batch)`. Threads do the reading and the writing,
so that neither process can block the other, and so that the parent's death is noticed during a slow sample too.
"""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import pickle
import random
import signal
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue
from typing import Any

import numpy as np

from ...backends import set_num_threads
from ...random import manual_seed
from . import fetch
from .transport import Packet, pack, send

NEW_EPOCH, STOP = b"new epoch", b"stop"  # in place of a pickled task


class Exhausted:
    """In place of a batch: this worker's stream has ended."""


class _Verbatim(str):
    __repr__ = str.__str__  # KeyError shows the repr of its message, which would run a traceback into one line


class Failure:
    """In place of a batch: an exception, as its type and its traceback, since not every exception can be pickled."""

    def __init__(self, error: BaseException, worker: int) -> None:
        self.kind = type(error)
        self.text = f"Caught {self.kind.__name__} in DataLoader worker process {worker}.\nOriginal "
        self.text += "".join(traceback.format_exception(error))
        try:
            pickle.dumps(self.kind)
        except Exception:  # a local class
            self.kind = RuntimeError

    def exception(self) -> BaseException:
        try:
            return self.kind(_Verbatim(self.text) if self.kind is KeyError else self.text)
        except Exception:  # it takes other arguments
            return RuntimeError(self.text)


def work(
    connection: Connection, fetcher: fetch.Fetcher, number: int, count: int, base_seed: int, init: Callable | None
) -> None:
    """Answer tasks until told to stop."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and is for the parent to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # not a handler inherited from the parent
    tasks: SimpleQueue[bytes] = SimpleQueue()
    answers: SimpleQueue[Packet] = SimpleQueue()
    stopping = threading.Event()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    threading.Thread(target=_listen, args=(connection, tasks, stopping), daemon=True).start()
    threading.Thread(target=_reply, args=(connection, answers), daemon=True).start()
    fetch.worker_info = fetch.WorkerInfo(number, count, base_seed + number, fetcher.dataset)
    _seed(base_seed, number)
    set_num_threads(1)
    broken = _attempt(number, init, number) if init else None
    failure = None
    while (task := tasks.get()) and not stopping.is_set():
        if task == NEW_EPOCH:
            failure = broken or _attempt(number, fetcher.restart)
            continue
        ticket, index = pickle.loads(task)
        try:
            answers.put(pack((ticket, failure or fetcher.fetch(index))))
        except Exception as error:
            ended = isinstance(error, StopIteration) and fetcher.stream is not None
            answers.put(pack((ticket, Exhausted() if ended else Failure(error, number))))


def _attempt(number: int, function: Callable[..., Any], *args: Any) -> Failure | None:
    try:
        function(*args)
    except Exception as error:
        return Failure(error, number)
    return None


def _seed(base_seed: int, number: int) -> None:
    """Give each global generator the seed that it has in PyTorch's worker."""
    random.seed(base_seed + number)
    manual_seed(base_seed + number)
    np.random.seed(np.random.SeedSequence([number, base_seed & 0xFFFFFFFF, base_seed >> 32, 0]).generate_state(4))


def _end_with_parent() -> None:
    parent: Any = multiprocessing.parent_process()
    parent_id = os.getppid()  # watched as well, since another child of the parent may hold its sentinel open
    while not wait([parent.sentinel], 1) and os.getppid() == parent_id:
        pass
    os._exit(0)


def _listen(connection: Connection, tasks: SimpleQueue[bytes], stopping: threading.Event) -> None:
    with contextlib.suppress(EOFError, OSError):  # the parent has gone
        while (task := connection.recv_bytes()) != STOP:
            tasks.put(task)
    stopping.set()
    tasks.put(b"")


def _reply(connection: Connection, answers: SimpleQueue[Packet]) -> None:
    with contextlib.suppress(OSError):  # the parent has gone
        while True:
            send(connection, answers.get())
