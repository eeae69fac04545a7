"""Running a program inside this process, as Python itself would.

It is also the script that each rank of `--nproc` starts as: `as_main.py LIFELINE (-- SCRIPT | -m MODULE) [ARGS ...]`.
So it leaves it to the user's program to import mutagrad.
"""

import os
import runpy
import signal
import sys
import threading
from importlib.machinery import SourceFileLoader
from pkgutil import get_importer
from types import ModuleType

_FOLDER = os.path.dirname(__file__)


def run_as_main(program: list[str], is_module: bool) -> None:
    """Unlike with `runpy.run_path`, `sys.argv` is as it was typed, and the program stays `__main__` after it ends."""
    name, path = program[0], os.path.abspath(program[0])
    main = sys.modules["__main__"] = ModuleType("__main__")
    sys.argv = list(program)
    if not is_module and get_importer(path) is not None:  # a folder or a zip file
        sys.path.insert(0, path)
        return runpy._run_module_as_main("__main__", alter_argv=False)  # type: ignore[attr-defined]
    if not sys.flags.safe_path:
        sys.path.insert(0, os.getcwd() if is_module else os.path.dirname(os.path.realpath(name)))
    if is_module:
        return runpy._run_module_as_main(name)  # type: ignore[attr-defined]  # what `python -m` calls
    main.__file__, main.__loader__ = path, (loader := SourceFileLoader("__main__", path))
    exec(compile(loader.get_data(path), path, "exec", dont_inherit=True), vars(main))


def print_traceback(error: BaseException) -> None:
    """Give the error to `sys.excepthook`, without the frames that led into the program."""
    frames = error.__traceback__
    while frames and _is_launching(frames.tb_frame.f_code.co_filename):
        frames = frames.tb_next
    sys.excepthook(type(error), error.with_traceback(frames), frames)


def _is_launching(filename: str) -> bool:
    return os.path.dirname(filename) == _FOLDER or filename in ("<frozen runpy>", runpy.__file__)


def _end_with_launcher(lifeline: int) -> None:
    os.read(lifeline, 1)  # nothing is ever written, so this returns when the launcher has gone
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    _, lifeline, form, *program = sys.argv
    threading.Thread(target=_end_with_launcher, args=(int(lifeline),), daemon=True).start()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]  # or a rank that is ended loses output
    del sys.path[: not sys.flags.safe_path]
    try:
        run_as_main(program, form == "-m")
    except BaseException as error:
        sys.last_value, sys.last_traceback = error, error.__traceback__  # which is how exit handlers learn of it
        if not isinstance(error, Exception):
            raise
        print_traceback(error)
        sys.exit(1)
