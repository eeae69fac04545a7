"""What launchers tell a process through its environment."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import socket
import stat
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path

SHARED_MEMORY_ONLY = {"UCX_TLS": "self,sm", "FI_PROVIDER": "shm"}
_MPI_PREFIXES = ("PMI_", "PMIX_", "OMPI_COMM_WORLD_", "PALS_")
# torchrun's variables, and what MPI launchers call them. gforker has one machine, so its ranks are local ranks.
_NAMES = {
    "RANK": ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID", "PMI_ID"),
    "WORLD_SIZE": ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"),
    "LOCAL_RANK": ("OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "SLURM_LOCALID", "PMI_RANK"),
}


def from_mpi_launcher() -> dict[str, int]:
    """What an MPI launcher told this process, under torchrun's names. Empty if something else started it."""
    if multiprocessing.parent_process() is not None or "TORCHELASTIC_RUN_ID" in os.environ:
        return {}
    told = {ours: [int(os.environ[name]) for name in names if name in os.environ] for ours, names in _NAMES.items()}
    return {name: values[0] for name, values in told.items() if values} if told["RANK"] else {}


def has_line_to_mpiexec() -> bool:
    """Whether this process holds the descriptor that MPICH's launchers give it, and not just its parent's variables."""
    try:
        return stat.S_ISSOCK(os.fstat(int(os.environ["PMI_FD"])).st_mode)
    except (KeyError, ValueError, OSError):
        return False


def gforker() -> int | None:
    """The process id of the `mpiexec.gforker` that started this rank, if one did and the system tells."""
    if not (has_line_to_mpiexec() and hasattr(socket, "SO_PEERCRED")):
        return None
    with contextlib.suppress(OSError), socket.socket(fileno=os.dup(int(os.environ["PMI_FD"]))) as line:
        pid = struct.unpack("3i", line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
        if "gforker" in Path(f"/proc/{pid}/exe").readlink().name:
            return pid
    return None


def without_launcher(variables: Mapping[str, str]) -> dict[str, str]:
    """An environment without what an MPI launcher told an ancestor of this process."""
    return {name: value for name, value in variables.items() if not name.startswith(_MPI_PREFIXES)}


def publish(place: Mapping[str, int]) -> None:
    """Set those of torchrun's variables that are missing, since scripts read them."""
    for name, value in place.items():
        os.environ.setdefault(name, str(value))


def _become(variables: Mapping[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)


@contextlib.contextmanager
def replaced_by(variables: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    try:
        _become(variables)
        yield
    finally:
        _become(before)
