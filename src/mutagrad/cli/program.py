"""Running the user's program inside this process, as Python itself would, so that a command can watch it."""

import os
import re
import runpy
import sys
import threading
import traceback
from argparse import Namespace
from pathlib import Path
from types import ModuleType

from ..alias import switch_on

_START = os.path.abspath(os.curdir)


def _run_script(path: str) -> None:
    """Unlike with `runpy.run_path`, `sys.argv` is left alone, and the script stays `__main__` after it ends."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = path = os.path.abspath(path)
    exec(compile(Path(path).read_bytes(), path, "exec", dont_inherit=True), vars(main))


def execute(options: Namespace) -> BaseException | None:
    """Run the program under the alias. Return what it raised, unless that is a successful exit."""
    name = options.program[0]
    if not options.module and not os.path.isfile(name):
        options.error(f"there is no file {name!r}")
    switch_on()
    sys.argv = list(options.program)
    if not sys.flags.safe_path:  # in place of the command's own folder, which the alias has pushed back
        del sys.path[1]
        sys.path.insert(0, os.getcwd() if options.module else os.path.dirname(os.path.realpath(name)))
    process = os.getpid()
    try:
        if options.module:
            runpy.run_module(name, run_name="__main__", alter_sys=True)
        else:
            _run_script(name)
        threading._shutdown()  # type: ignore[attr-defined]  # waits for its threads, as Python does at exit
    except BaseException as error:
        if os.getpid() != process:  # a fork of the program is ending
            raise
        return None if isinstance(error, SystemExit) and not error.code else error
    return None


def print_report(text: str) -> None:
    """Print with the paths inside the starting folder made relative."""
    print(re.sub(rf"(?<!\S){re.escape(_START + os.sep)}", "", text), flush=True)


def show(error: BaseException) -> int:
    """Print what Python would for a program that ended so, and return its exit status."""
    sys.stdout.flush()
    if isinstance(error, SystemExit):
        if isinstance(error.code, int):
            return error.code
        print(error.code, file=sys.stderr)
        return 1
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
    return 130 if isinstance(error, KeyboardInterrupt) else 1
