"""For `mutagrad check`: where `strict()` would raise or warn, the line is noted and the program goes on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from .lines import Line, user_line
from .state import State, modes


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


@contextmanager
def auditing() -> Iterator[dict[Fault, None]]:
    """Collect the faults of this thread, and of the threads that it starts, in the order that they are found."""
    State.faults = {}
    try:
        with modes(strict=True):
            yield State.faults
    finally:
        State.faults = None
