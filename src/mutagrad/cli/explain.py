"""`mutagrad explain`: the report on the graph of a program's first backward."""

import sys
import threading
from argparse import Namespace
from collections.abc import Sequence

from ..autograd.engine import Backward
from ..autograd.inspection import inspect_nodes
from ..core import lines
from ..core.node import Node
from ..diagnostics import Report
from .program import execute, print_report, show


class _Explained(BaseException):
    """Ends the program, past its `except Exception`."""


def explain(options: Namespace) -> int:
    """Run a program up to its first backward, and report on that graph."""
    reports: dict[str, str] = {}

    def observe(run: Backward, roots: Sequence[Node]) -> None:
        # A call of `grad` is usually part of the forward pass, so it counts only if no `backward` follows.
        kind = "grad" if run.capture else "backward"
        if kind not in reports:
            reports[kind] = f"The first {kind} is at {lines.place(lines.user_line())}.\n{Report(inspect_nodes(roots))}"
        if kind == "backward":
            Backward.observer = None
            print_report(reports[kind])
            if not options.keep_going and threading.current_thread() is threading.main_thread():
                raise _Explained

    Backward.observer = observe
    try:
        error = execute(options)
    finally:
        Backward.observer = None
    status = 0 if error is None or isinstance(error, _Explained) else show(error)
    if not reports:
        print("mutagrad explain: no backward ran in the program's main process.", file=sys.stderr)
    elif "backward" not in reports:
        print_report(reports["grad"])
    return status or int(not reports)
