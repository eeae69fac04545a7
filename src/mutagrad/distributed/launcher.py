"""Running a script that was written for `torchrun`, as several ranks on this machine."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Sequence

from ..backends.settings import usable_cores
from .environment import without_launcher

GRACE_AFTER_FAILURE = 3.0  # seconds that the other ranks get to end by themselves
GRACE_AFTER_SIGNAL = 30.0  # long enough for a handler to write a checkpoint
Rank = subprocess.Popen[bytes]


def _environment(rank: int, count: int, job: str) -> dict[str, str]:
    share = len(range(rank, usable_cores(), count))
    defaults = {"OMP_NUM_THREADS": max(share, 1), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": 29500}
    place = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": count, "LOCAL_WORLD_SIZE": count, "GROUP_RANK": 0}
    variables = defaults | without_launcher(os.environ) | place | {"TORCHELASTIC_RUN_ID": job}
    return {name: str(value) for name, value in variables.items()}


def _signal_all(ranks: Sequence[Rank], number: int) -> None:
    for rank in ranks:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(rank.pid, number)  # which reaches the processes that it started, too


def _report(rank: int, code: int) -> int:
    """Say how a rank failed, and return the job's status."""
    cause = f"exited with status {code}" if code > 0 else f"was killed by signal {-code} ({signal.strsignal(-code)})"
    print(f"mutagrad: rank {rank} {cause}, so the job ends.", file=sys.stderr, flush=True)
    return code if code > 0 else 128 - code


def _supervise(ranks: Sequence[Rank], signals: list[int]) -> int:
    """Wait for all ranks. The first failure, or the first signal to this process, ends them."""
    while not signals:
        codes = [rank.poll() for rank in ranks]
        if failed := [(code, rank) for rank, code in enumerate(codes) if code]:
            code, rank = min(failed)  # one that was killed is the likelier cause
            status, number, grace = _report(rank, code), int(signal.SIGTERM), GRACE_AFTER_FAILURE
            break
        if None not in codes:
            return 0
        time.sleep(0.02)
    else:
        status, number, grace = 128 + signals[0], signals.pop(0), GRACE_AFTER_SIGNAL
    _signal_all(ranks, number)
    deadline = time.monotonic() + grace
    while any(rank.poll() is None for rank in ranks) and time.monotonic() < deadline and not signals:
        time.sleep(0.02)
    return status


def launch(count: int, command: Callable[[int], list[str]]) -> int:
    """Run `count` ranks, and return the job's exit status. `command` gets a pipe that closes when this process ends."""
    ranks: list[Rank] = []
    signals: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: signals.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
        if (number, signal.getsignal(number)) != (signal.SIGHUP, signal.SIG_IGN)  # as under nohup
    }
    status, job, (lifeline, our_end) = 1, uuid.uuid4().hex, os.pipe()
    try:
        for rank in range(count):
            variables = _environment(rank, count, job)
            ranks.append(Rank(command(lifeline), env=variables, pass_fds=[lifeline], start_new_session=True))
        status = _supervise(ranks, signals)
    finally:
        if status:
            _signal_all(ranks, signal.SIGKILL)
        for process in ranks:
            process.wait()
        os.close(lifeline)
        os.close(our_end)
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return status
