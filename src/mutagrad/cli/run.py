"""`mutagrad run`: a plain Python process, with the alias on its path."""

import os
import signal
import subprocess
import sys
from argparse import Namespace

from ..alias import reach_children


def python_command(options: Namespace) -> list[str]:
    """The command line that runs the user's program."""
    return [sys.executable, "-m" if options.module else "--", *options.program]


def run(options: Namespace) -> int:
    """Run a program with `torch` meaning mutagrad."""
    reach_children()
    if options.nproc is not None:
        from ..distributed.launcher import launch  # slow to import

        if options.nproc < 1:
            options.error("--nproc must be at least 1")
        return launch(options.nproc, options.program, options.module)
    command = python_command(options)
    if os.name == "posix":  # becoming the program leaves its tracebacks, signals and exit status as Python's own
        os.execv(sys.executable, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # the console sends Ctrl-C to the program too
    return subprocess.call(command)
