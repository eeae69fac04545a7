"""A set of ranks that communicate, and what makes sure that they agree on each collective."""

from __future__ import annotations

import os
import zlib
from collections.abc import Hashable, Sequence
from datetime import timedelta
from typing import Any, NoReturn

from ..core.capture import refuse
from .errors import DistError
from .job import Job
from .work import Steps, Work, is_idle, seconds_of

LABEL_BYTES = 128


def _packed(label: str) -> bytes:
    text = label.encode()
    if len(text) > LABEL_BYTES:
        text = text[: LABEL_BYTES - 13] + b"... #%08x" % zlib.crc32(text)
    return text.ljust(LABEL_BYTES)


class ProcessGroup:
    """What `new_group` returns, and `group.WORLD` is."""

    def __init__(self, job: Job, comm: Any, ranks: Sequence[int], key: Hashable, backend: str, seconds: float) -> None:
        """`ranks` are the members' global ranks, and `key` names the group alike on all of them."""
        self.job, self.comm, self.ranks, self.key = job, comm, list(ranks), key
        self.backend, self.seconds, self.destroyed = backend, seconds, False
        self._rank = self.ranks.index(job.rank)

    def rank(self) -> int:
        """This process's place in the group."""
        return self._rank

    def size(self) -> int:
        """How many members it has."""
        return len(self.ranks)

    def name(self) -> str:
        """The backend that was asked for."""
        return self.backend

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle a ProcessGroup")

    def __deepcopy__(self, memo: dict[int, Any]) -> ProcessGroup:
        return self

    def check_usable(self) -> None:
        refuse("it communicates with other processes")
        if self.destroyed:
            raise DistError("this process group has been destroyed")

    def release(self) -> None:
        """Refuse further use. MPI has few communicators, so this one goes back, unless it is still at work."""
        self.destroyed = True
        if self.job.pid == os.getpid() and not self.job.left and is_idle(self.key):
            self.comm.free()

    def start(self, label: str, steps: Steps, timeout: timedelta | None = None) -> Work:
        """Begin a collective. `label` describes it, and no data moves unless it is the same on every rank."""
        self.check_usable()
        job, key, ranks = self.job, self.key, self.ranks
        seconds = self.seconds if timeout is None else seconds_of(timeout)
        job.ledger[key] += 1
        number = job.ledger[key]

        def quitter() -> int | None:
            return next((rank for rank, ledger in job.ended.items() if rank in ranks and ledger[key] < number), None)

        return Work(job, label, self._once_agreed(label, steps), (key,), seconds, quitter)

    def run(self, label: str, steps: Steps) -> Any:
        """Carry out a collective, and return what `steps` does."""
        return self.start(label, steps).result()

    def _once_agreed(self, label: str, steps: Steps) -> Steps:
        ours, all_labels = _packed(label), bytearray(LABEL_BYTES * self.size())
        yield self.comm.Iallgather(ours, all_labels)
        if all_labels != ours * self.size():
            callers: dict[str, list[int]] = {}
            for place, rank in enumerate(self.ranks):
                text = all_labels[place * LABEL_BYTES :][:LABEL_BYTES].decode(errors="replace").rstrip()
                callers.setdefault(text, []).append(rank)
            listed = "".join(f"\n  rank {', '.join(map(str, ranks))}: {text}" for text, ranks in callers.items())
            raise DistError(f"The ranks are not making the same call:{listed}")
        return (yield from steps)

    def next_key(self) -> Hashable:
        """A key for a group that the next collective makes."""
        return hash((self.key, self.job.ledger[self.key]))  # of integers only, so the same in every process

    def duplicate(self, label: str) -> ProcessGroup:
        """A group of the same ranks, whose collectives need keep no order with this one's."""

        def steps() -> Steps:
            comm, request = self.comm.Idup()
            yield request
            return comm

        key = self.next_key()
        return ProcessGroup(self.job, self.run(label, steps()), self.ranks, key, self.backend, self.seconds)
