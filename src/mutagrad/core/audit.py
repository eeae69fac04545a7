"""For `mutagrad check`: where `strict()` would raise or warn, the line is noted and the program goes on."""

from __future__ import annotations

from typing import Literal, NamedTuple

from .lines import Line, user_line
from .state import State, thread


class Fault(NamedTuple):
    """A line that does not work on PyTorch."""

    verdict: Literal["refused", "wrong"]
    line: Line
    reason: str


def noted(verdict: Literal["refused", "wrong"], reason: str, line: Line | None = None) -> bool:
    """Note a fault, by default at the line that is running. False if no audit is under way."""
    if State.faults is None:
        return False
    State.faults[Fault(verdict, line or user_line(), reason)] = None
    return True


def begin_audit(faults: dict[Fault, None]) -> None:
    """From now on, collect the faults of this thread and of the threads that it starts."""
    State.faults = faults
    thread.state.update(strict=True)
