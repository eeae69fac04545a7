"""This process's part in the MPI job: joining it, and leaving it.

MPI starts once in a process and cannot start again, so the job outlives `destroy_process_group`.
"""

from __future__ import annotations

import contextlib
import faulthandler
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

from . import environment
from .errors import INSTALL, DistError
from .meeting import ONE_MACHINE, Meeting

current: Job | None = None


def mpi() -> Any:
    """mpi4py's module, loaded without starting MPI."""
    try:
        import mpi4py

        if "mpi4py.MPI" not in sys.modules:
            mpi4py.rc(initialize=False, finalize=False)
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:  # the second if it finds no MPI library
        raise ImportError(f"mutagrad.distributed needs MPI ({str(error).splitlines()[0]}). {INSTALL}") from error
    return MPI


def start_mpi(seconds: float, report_to: Any = 2) -> None:
    """MPI waits here for every rank, deaf to Python, so only a watchdog outside Python can end the wait."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=report_to)
    try:
        mpi().Init_thread()
    finally:
        faulthandler.cancel_dump_traceback_later()


def _lookout(place: dict[str, int]) -> contextlib.AbstractContextManager[Any]:
    """A block in which this rank is ended if another has, where the launcher would not see to that."""
    if place.get("WORLD_SIZE", 1) == 1 or (mpiexec := environment.gforker()) is None:
        return contextlib.nullcontext()
    arguments = Path(__file__).with_name("_lookout.py"), mpiexec, place["RANK"], place["WORLD_SIZE"]
    return subprocess.Popen([sys.executable, "-I", "-S", *map(str, arguments)], stdin=subprocess.PIPE)


def unlink_shared_memory() -> None:
    """MPICH removes its file only at a clean end. Every rank has mapped it by now, so the name can go."""
    with contextlib.suppress(OSError):
        for path in re.findall(r"/dev/shm/mpich_\w+$", Path("/proc/self/maps").read_text(), re.MULTILINE):
            Path(path).unlink(missing_ok=True)


class Job:
    """A rank that ends says goodbye to the others, with its `ledger`, so that none waits for what it will never do."""

    def __init__(self, rank: int | None, size: int | None, address: str, seconds: float) -> None:
        MPI, launched = mpi(), environment.from_mpi_launcher()
        self.pid, self.owns_mpi, self.left = os.getpid(), not MPI.Is_initialized(), False
        self.meeting: Meeting | None = None
        if self.owns_mpi and launched:
            with _lookout(launched):
                start_mpi(seconds)
        elif self.owns_mpi:
            self._start_here(rank, size, address, seconds)
        self.control = MPI.COMM_WORLD.Dup()
        self.rank, self.size = self.control.rank, self.control.size
        if (expected := self.meeting.size if self.meeting else launched.get("WORLD_SIZE", self.size)) != self.size:
            raise DistError(
                f"the launcher started {expected} ranks, but MPI sees {self.size}: they belong to different MPIs. "
                f"mpi4py has loaded {MPI.get_vendor()[0]}. Set MPI4PY_LIBMPI to the launcher's own libmpi."
            )
        self.ledger: Counter[Hashable] = Counter()  # how many operations of each kind this rank has done
        self.ended: dict[int, Counter[Hashable]] = {}  # the ledgers of the ranks that have said goodbye
        machine = self.control.Split_type(MPI.COMM_TYPE_SHARED)
        self.local_rank, self.local_size = machine.rank, machine.size
        cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else {0}
        self.ranks_on_these_cores = sum(bool(cores & theirs) for theirs in machine.allgather(cores))
        machine.Free()
        if self.owns_mpi:
            unlink_shared_memory()

    def _start_here(self, rank: int | None, size: int | None, address: str, seconds: float) -> None:
        if (rank is None) != (size is None) and size != 1:
            missing = "rank" if rank is None else "world_size"
            raise ValueError(f"init_process_group needs {missing}, as an argument or as the variable {missing.upper()}")
        variables = environment.without_launcher(os.environ) | environment.SHARED_MEMORY_ONLY
        if rank is not None and size is not None and size > 1:
            if "TORCHELASTIC_RUN_ID" in os.environ and os.environ.get("GROUP_WORLD_SIZE", "1") != "1":
                raise DistError(ONE_MACHINE)
            self.meeting = Meeting(rank, size, address, seconds)
            variables |= self.meeting.variables
        with environment.replaced_by(variables):
            start_mpi(max(seconds, 60))  # every rank is here, however short the timeout

    def listen(self) -> None:
        """Take in the goodbyes that have come, and raise if a rank has died."""
        status = mpi().Status()
        while message := self.control.improbe(status=status):
            self.ended[status.source] = message.recv()
        if self.meeting is not None and self.meeting.is_over():
            time.sleep(1)  # a launcher, if there is one, ends this rank now and names the right one
            raise DistError(f"another rank has failed or was killed, so rank {self.rank} cannot go on")

    def leave(self, progress: Callable[[], Any]) -> None:
        """Wait, without spinning, for the others to end too. MPI has no way for one rank to end alone."""
        goodbyes = [self.control.isend(self.ledger, rank) for rank in range(self.size) if rank != self.rank]
        while len(self.ended) < self.size - 1:
            time.sleep(0 if progress() else 0.002)
            self.listen()
        mpi().Request.Waitall(goodbyes)
        if self.owns_mpi:
            mpi().Finalize()


def join(rank: int | None, size: int | None, address: str, seconds: float) -> Job:
    """The job, which the first call joins. `rank` and `size` are needed only where no MPI launcher started it."""
    global current
    if current is None:
        current = Job(rank, size, address, seconds)
    check_process(current)
    return current


def check_process(job: Job) -> None:
    if job.pid != os.getpid():
        raise DistError("a process that was forked from a rank, such as a data loader's worker, cannot communicate")
    if job.left:
        raise DistError("this rank has left its job. Register exit handlers after importing mutagrad.distributed.")
