"""`mutagrad check`: will this program run on PyTorch, with the same result?"""

import traceback
from argparse import Namespace
from collections.abc import Iterable

from ..core import lines
from ..core.audit import Fault, auditing
from ..diagnostics.report import plural
from .program import execute, print_report, show

VERDICTS = {"refused": "PyTorch would refuse this line", "wrong": "PyTorch would silently get this line wrong"}
MOST_REASONS = 3


def _entries(faults: Iterable[Fault]) -> list[str]:
    """One for each line, in the order of the files."""
    by_line: dict[tuple[str, int], list[Fault]] = {}
    for fault in faults:
        by_line.setdefault(lines.locate(fault.line), []).append(fault)
    entries = []
    for _, found in sorted(by_line.items()):
        line, verdict = found[0].line, min(fault.verdict for fault in found)  # a refusal comes first
        reasons = list(dict.fromkeys(fault.reason for fault in found))
        details = [lines.source(line), *reasons[:MOST_REASONS], *["..."] * (len(reasons) > MOST_REASONS)]
        entries.append("\n    ".join([f"{lines.place(line)}: {VERDICTS[verdict]}", *filter(None, details)]))
    return entries


def _ending(error: BaseException) -> str:
    """Why the program stopped early, and where."""
    what = traceback.format_exception_only(error)[-1 if isinstance(error, SyntaxError) else 0].partition("\n")[0]
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if lines.is_users(frame.filename)]
    where = "".join(f"{frame.filename}:{frame.lineno}: " for frame in frames[-1:] if "runpy" not in frame.filename)
    return f"{where}the program stopped, so what follows was not checked\n    {what}"


def check(options: Namespace) -> int:
    """Run a program, and list the lines that PyTorch would refuse or silently get wrong."""
    with auditing() as faults:
        error = execute(options)
    status = 0 if error is None else show(error)
    entries = _entries(faults)
    for entry in entries if error is None else [*entries, _ending(error)]:
        print_report(f"\n{entry}")
    if entries:
        print(f"\nmutagrad check: {plural(len(entries), 'line')} would not work on PyTorch.")
    elif error is None:
        print("mutagrad check: PyTorch would accept every line that ran.")
    return status or int(bool(entries))
