"""Making one MPI job of processes on this machine that no mpiexec started, as under `--nproc` and `spawn`.

They meet at a Unix socket in a private directory. Rank 0 then starts `mpiexec.gforker` on a stand-in for each, which
passes its rank the descriptor that MPICH starts from. No port is opened, and no tensor goes this way.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import multiprocessing
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from pathlib import Path

from ..core.lines import warn
from .errors import INSTALL, DistError

HINT_AFTER = 60.0  # seconds
ONE_MACHINE = "Ranks on several machines must be started by MPI: `mpiexec -n 4 python train.py`."


def _gforker() -> str:
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    if found := shutil.which("mpiexec.gforker", path=path):
        return found
    raise DistError(f"mpiexec.gforker is missing. {INSTALL} With another MPI, start the job with its own mpiexec.")


def _place(address: str) -> str:
    """The socket's path. Jobs that were launched apart stay apart, even if they name the same address."""
    folder = Path(tempfile.gettempdir(), f"mutagrad-ranks-{os.getuid()}")
    folder.mkdir(0o700, exist_ok=True)
    if (found := folder.lstat()).st_uid != os.getuid() or found.st_mode & 0o077:
        raise DistError(f"{folder} must be a directory that only you can use. Remove it, or set TMPDIR.")
    parent = multiprocessing.parent_process()
    job = f"{address} {parent and parent.pid} {os.environ.get('TORCHELASTIC_RUN_ID')}"
    return str(folder / hashlib.sha256(job.encode()).hexdigest()[:16])


def _connected(place: str) -> socket.socket | None:
    line = socket.socket(socket.AF_UNIX)
    if line.connect_ex(place):
        line.close()
        return None
    return line


class Meeting:
    """One rank's part in it. Afterwards `variables` is what MPI must find in the environment."""

    def __init__(self, rank: int, size: int, address: str, seconds: float) -> None:
        self.rank, self.size, self.seconds, self.began, self.hinted = rank, size, seconds, time.monotonic(), False
        gforker, place = _gforker(), _place(address)
        line = self._visit(place) if rank else self._host(place, gforker)
        line.settimeout(1)
        while True:
            with contextlib.suppress(TimeoutError):
                message, descriptors, _, _ = socket.recv_fds(line, 4096, 1)
                break
            self._check_time("the other ranks")
        if not descriptors:
            raise DistError(f"rank {rank} could not join the job: rank 0 or its {gforker} has given up")
        os.set_inheritable(descriptors[0], False)
        line.setblocking(False)
        self.line = line.detach()  # it stays open until the process has really ended
        self.variables = json.loads(message) | {"PMI_FD": str(descriptors[0])}
        os.register_at_fork(after_in_child=self._hang_up)  # or a data loader's worker would hide this rank's death

    def _hang_up(self) -> None:
        if self.line >= 0:
            os.close(self.line)
        self.line = -1

    def _check_time(self, missing: str) -> None:
        waited = time.monotonic() - self.began
        message = f"rank {self.rank} has waited {waited:.0f} s for {missing} to call init_process_group. {ONE_MACHINE}"
        if waited > self.seconds:
            raise DistError(f"Timed out: {message}")
        if waited > HINT_AFTER and not self.hinted:
            self.hinted = True
            warn(message)

    def _visit(self, place: str) -> socket.socket:
        while (line := _connected(place)) is None:
            self._check_time("rank 0")
            time.sleep(0.01)
        line.sendall(f"{self.rank} {self.size}".encode())
        return line

    def _host(self, place: str, gforker: str) -> socket.socket:
        if other := _connected(place):
            other.close()
            raise DistError("Address already in use: another rank 0 is waiting there. Choose another MASTER_PORT.")
        Path(place).unlink(missing_ok=True)
        with contextlib.ExitStack() as opened:
            door = opened.enter_context(socket.socket(socket.AF_UNIX))
            door.bind(place)
            opened.callback(os.unlink, place)
            door.listen(self.size)
            door.settimeout(1)
            ours, theirs = socket.socketpair()
            lines = {0: opened.enter_context(theirs)}
            while missing := [rank for rank in range(self.size) if rank not in lines]:
                self._check_time(f"ranks {missing}")
                with contextlib.suppress(TimeoutError):
                    self._admit(opened.enter_context(door.accept()[0]), lines)
            descriptors = [lines[rank].fileno() for rank in range(self.size)]
            stand_in = [sys.executable, "-I", "-S", str(Path(__file__).with_name("_stand_in.py"))]
            mpiexec = subprocess.Popen(
                [gforker, "-n", str(self.size), *stand_in, *map(str, descriptors)],
                env={name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ},
                stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                pass_fds=descriptors, start_new_session=True,
            )  # fmt: skip
        threading.Thread(target=mpiexec.wait, daemon=True).start()  # it ends by itself, just after the last rank
        return ours

    def _admit(self, line: socket.socket, lines: dict[int, socket.socket]) -> None:
        if greeting := line.recv(64):
            rank, size = map(int, greeting.split())
            if size != self.size:
                raise DistError(f"rank {rank} has a world_size of {size}, but rank 0 has one of {self.size}")
            if lines.setdefault(rank, line) is not line:
                raise DistError(f"two processes say that they are rank {rank}")

    def is_over(self) -> bool:
        """Whether mpiexec has ended the job, as it does when a rank dies."""
        try:
            return not os.read(self.line, 1)
        except BlockingIOError:
            return False
