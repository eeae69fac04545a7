"""`mutagrad check`: will this program run on PyTorch, with the same result?"""

import os
import shutil
import tempfile
import traceback
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from ..alias import journal
from ..core import lines
from ..diagnostics.report import plural
from .program import execute, print_report, show

VERDICTS = {"refused": "PyTorch would refuse this line", "wrong": "PyTorch would silently get this line wrong"}
MOST_REASONS = 3


def _entries(faults: Iterable[journal.Finding]) -> list[str]:
    """One for each line, in the order of the files."""
    by_line: dict[tuple[str, int], list[journal.Finding]] = {}
    for fault in faults:
        by_line.setdefault((fault.file, fault.number), []).append(fault)
    entries = []
    for (file, number), found in sorted(by_line.items()):
        verdict = min(fault.verdict for fault in found)  # a refusal comes first
        reasons = list(dict.fromkeys(fault.reason for fault in found))
        details = [found[0].source, *reasons[:MOST_REASONS], *["..."] * (len(reasons) > MOST_REASONS)]
        entries.append("\n    ".join([f"{file}:{number}: {VERDICTS[verdict]}", *filter(None, details)]))
    return entries


def _ending(error: BaseException) -> str:
    """Why the program stopped early, and where."""
    what = traceback.format_exception_only(error)[-1 if isinstance(error, SyntaxError) else 0].partition("\n")[0]
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if lines.is_users(frame.filename)]
    where = "".join(f"{frame.filename}:{frame.lineno}: " for frame in frames[-1:] if "runpy" not in frame.filename)
    return f"{where}the program stopped, so what follows was not checked\n    {what}"


def check(options: Namespace) -> int:
    """Run a program, and list the lines that PyTorch would refuse or silently get wrong."""
    folder = tempfile.mkdtemp(prefix="mutagrad-check-")  # with no finalizer, which a fork of the program would run
    (path := Path(folder, "faults")).touch()
    os.environ[journal.VARIABLE] = str(path)
    error = execute(options)
    faults = journal.findings(path)
    shutil.rmtree(folder)
    status = 0 if error is None else show(error)
    entries = _entries(faults)
    for entry in entries if error is None else [*entries, _ending(error)]:
        print_report(f"\n{entry}")
    if entries:
        print_report(f"\nmutagrad check: {plural(len(entries), 'line')} would not work on PyTorch.")
    elif error is None:
        print_report("mutagrad check: PyTorch would accept every line that ran.")
    return status or int(bool(entries))
