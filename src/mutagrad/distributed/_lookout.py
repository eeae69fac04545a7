"""Watches over a rank that waits for the others to start MPI: `_lookout.py MPIEXEC RANK SIZE`. It is only a script.

`mpiexec.gforker` overlooks a rank that ends before it has started MPI, and the rank that waits cannot run any Python.
So this counts mpiexec's children, until its own input is closed.
"""

import contextlib
import os
import select
import signal
import sys
from pathlib import Path


def _children(parent: str) -> set[str]:
    found = set()
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, ValueError):
            state, its_parent = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].decode().split()[:2]
            if its_parent == parent and state != "Z":
                found.add(pid)
    return found


if __name__ == "__main__":
    _, mpiexec, rank, size = sys.argv
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    before = None
    while not select.select([sys.stdin], [], [], 0.5)[0]:
        running = _children(mpiexec)
        if len(running) < int(size) and running == before:  # twice over, since mpiexec may still be starting them
            print(f"mutagrad: a rank has ended, but rank {rank} is waiting in init_process_group.", file=sys.stderr)
            os.kill(os.getppid(), signal.SIGQUIT)  # as mpiexec itself would
            break
        before = running
