"""`mutagrad run`: a plain Python process, with the alias on its path."""

import os
import signal
import subprocess
import sys
from argparse import ArgumentParser, Namespace

from ..alias import reach_children
from ..backends.settings import usable_cores
from . import as_main


def ranks(text: str) -> int:
    """The value of `--nproc`."""
    return usable_cores() if text in ("auto", "cpu") else int(text)


def add_options(parser: ArgumentParser) -> None:
    """The options of torchrun that have a meaning on one machine."""
    add = parser.add_argument
    add(
        "--nproc",
        "--nproc-per-node",
        "--nproc_per_node",
        type=ranks,
        metavar="N",
        help="run N ranks; `auto` for all cores",
    )
    add("--nnodes", choices=["1"], help="for torchrun's sake. Several machines need mpiexec")
    add("--standalone", action="store_true", help="for torchrun's sake. Every job stands alone")
    add("--master-port", "--master_port", type=int, metavar="PORT", help="sets MASTER_PORT. No port is opened")


def run(options: Namespace) -> int:
    """Run a program with `torch` meaning mutagrad."""
    reach_children()
    program = ["-m" if options.module else "--", *options.program]
    if options.master_port is not None:
        os.environ["MASTER_PORT"] = str(options.master_port)
    if options.nproc is not None or options.nnodes or options.standalone:
        from ..distributed.launcher import launch  # slow to import

        if (count := 1 if options.nproc is None else options.nproc) < 1:
            options.error("--nproc must be at least 1")
        return launch(count, lambda lifeline: [sys.executable, as_main.__file__, str(lifeline), *program])
    if os.name == "posix":  # becoming the program leaves its tracebacks, signals and exit status as Python's own
        os.execv(sys.executable, [sys.executable, *program])
    signal.signal(signal.SIGINT, lambda *_: None)  # the console sends Ctrl-C to the program too
    return subprocess.call([sys.executable, *program])
