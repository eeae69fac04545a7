"""Under `mutagrad check`, each process of the program adds the faults that it finds to one file as it goes."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..core import lines
from ..core.audit import Fault, begin_audit

VARIABLE = "MUTAGRAD_CHECK"  # names the file


class Finding(NamedTuple):
    """A fault as text, which outlives its process."""

    file: str
    number: int
    source: str
    verdict: str
    reason: str


class _Journal(dict[Fault, None]):
    """The faults of one process. It may be ended at any time, so nothing waits for its exit."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __setitem__(self, fault: Fault, value: None) -> None:
        if fault not in self:
            super().__setitem__(fault, value)
            finding = *lines.locate(fault.line), lines.source(fault.line), fault.verdict, fault.reason
            with suppress(FileNotFoundError), open(self.path, "a") as file:  # a child may outlive the check
                file.write(json.dumps(finding) + "\n")


def audit_if_asked() -> None:
    """Audit this process from now on, if it is part of a program under `mutagrad check`."""
    if path := os.environ.get(VARIABLE):
        begin_audit(_Journal(path))


def findings(path: Path) -> list[Finding]:
    """What all the processes have found."""
    return [Finding(*json.loads(line)) for line in path.read_text().splitlines()]
