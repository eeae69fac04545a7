"""When a call that no plan fits is worth a capture. One costs as much as many eager steps."""

from typing import Any

IN_VAIN = 6  # captures in a row that no replay follows. After them, a call has to repeat before it is captured
WORTH = 16  # replays that repay the making of a plan
LONGEST = 256  # the most times that a call has to repeat


class Patience:
    def __init__(self, free: int = IN_VAIN) -> None:
        self._free = free
        self._in_vain = 0  # captures since the last replay
        self._crowding = 0  # plans in a row that were pushed out before they had paid
        self._missed: Any = None
        self._streak = 0  # calls in a row that missed in that way

    def allows(self, miss: Any) -> bool:
        """`miss` tells one kind of call from another."""
        self._streak = self._streak + 1 if miss == self._missed else 1
        self._missed = miss
        backoff = 2 ** (self._in_vain - self._free) if self._in_vain >= self._free else 0
        return self._streak > min(max(backoff, self._crowding), LONGEST)

    def replayed(self) -> None:
        self._in_vain = self._streak = 0

    def captured(self) -> None:
        self._in_vain, self._streak = self._in_vain + 1, 0

    def pushed_out(self, replays: int) -> None:
        """A plan has made room for another, after this many replays."""
        self._crowding = self._crowding + 1 if 0 < replays < WORTH else 0
