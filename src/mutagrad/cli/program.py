"""Running the user's program inside this process, as Python itself would, so that a command can watch it."""

import os
import re
import sys
import threading
from argparse import Namespace
from contextlib import suppress

from ..alias import switch_on
from .as_main import print_traceback, run_as_main

_START = os.path.abspath(os.curdir)


def execute(options: Namespace) -> BaseException | None:
    """Run the program under the alias. Return what it raised, unless that is a successful exit."""
    del sys.path[: not sys.flags.safe_path]  # the command's own folder
    switch_on()
    process = os.getpid()
    try:
        run_as_main(options.program, options.module)
        threading._shutdown()  # type: ignore[attr-defined]  # waits for its threads, as Python does at exit
    except BaseException as error:
        if os.getpid() != process:  # a fork of the program is ending
            raise
        return None if isinstance(error, SystemExit) and not error.code else error
    return None


def _flush() -> None:
    with suppress(AttributeError, ValueError):  # the program has replaced it, or closed its file
        sys.stdout.flush()


def print_report(text: str) -> None:
    """Print with the paths inside the starting folder made relative, wherever the program has pointed `sys.stdout`."""
    _flush()
    print(re.sub(rf"(?<!\S){re.escape(_START + os.sep)}", "", text), file=sys.__stdout__, flush=True)


def show(error: BaseException) -> int:
    """Print what Python would for a program that ended so, and return its exit status."""
    _flush()
    if isinstance(error, SystemExit):
        if isinstance(error.code, int):
            return error.code % 256
        print(error.code, file=sys.stderr)
        return 1
    print_traceback(error)
    return 130 if isinstance(error, KeyboardInterrupt) else 1
