"""What the launcher starts for each rank: `_rank.py LIFELINE (-- SCRIPT | -m MODULE) [ARGS ...]`.

It is a script, and leaves it to the user's program to import mutagrad.
"""

import os
import runpy
import signal
import sys
import threading


def _end_with_launcher(lifeline: int) -> None:
    os.read(lifeline, 1)  # nothing is ever written, so this returns when the launcher has gone
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    _, lifeline, form, *sys.argv = sys.argv
    threading.Thread(target=_end_with_launcher, args=(int(lifeline),), daemon=True).start()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]  # or a rank that is ended loses output
    if not sys.flags.safe_path:
        sys.path[0] = os.getcwd() if form == "-m" else os.path.dirname(os.path.realpath(sys.argv[0]))
    try:
        if form == "-m":
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        elif os.path.exists(sys.argv[0]):
            runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")
        else:
            sys.exit(f"mutagrad: there is no script {sys.argv[0]!r}")
    except SystemExit as error:  # Python tells exit handlers of every other exception
        sys.last_value, sys.last_traceback = error, error.__traceback__
        raise
