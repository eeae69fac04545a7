"""Training on ranks that have different numbers of batches.

Each participant announces its collectives before it makes them. A rank that has finished listens to the announcements,
and lets the same participant's hook play its part.
"""

from __future__ import annotations

import abc
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import transfers
from ..groups import own

__all__ = ["Join", "JoinHook", "Joinable"]


class JoinHook:
    """What a participant does on a rank that has finished."""

    def main_hook(self) -> None:
        """Match the collectives that follow one `notify_join_context` on the other ranks."""

    def post_hook(self, is_last_joiner: bool) -> None:
        """Called once all ranks have finished. `is_last_joiner` says that no other outlasted this one."""


class Joinable(abc.ABC):
    """A participant. It calls `Join.notify_join_context(self)` before the collectives of each step."""

    _join: Join | None = None  # the context that it is in

    @abc.abstractmethod
    def join_hook(self, **kwargs: Any) -> JoinHook:
        """Its hook, given the keywords of the context."""

    @property
    @abc.abstractmethod
    def join_device(self) -> Any:
        """The device that it communicates from."""

    @property
    @abc.abstractmethod
    def join_process_group(self) -> Any:
        """The group that it communicates in."""


class Join:
    """Around a training loop. With `throw_on_early_termination`, all ranks raise once one has finished early."""

    def __init__(
        self,
        joinables: Sequence[Joinable],
        enable: bool = True,
        throw_on_early_termination: bool = False,
        **kwargs: Any,
    ) -> None:
        if not joinables:
            raise ValueError("The join context manager requires at least one joinable")
        self._joinables, self._enabled, self.throws = list(joinables), enable, throw_on_early_termination
        self._group = own(joinables[0].join_process_group)
        if any(own(each.join_process_group) is not self._group for each in joinables):
            raise ValueError("Using join context manager with multiple process groups")
        self._hooks = [each.join_hook(**kwargs) for each in joinables]
        self.need = 0  # of the last announcement: which of its collectives the participant makes next
        self.active: list[int] = []  # and the places in the group of the ranks that had not finished

    @staticmethod
    def notify_join_context(joinable: Joinable, need: int = 0) -> None:
        """Tell the ranks that have finished to run this participant's `main_hook`. Outside a context, do nothing."""
        if (join := joinable._join) is not None and not join._finished:  # a hook may run the participant's own step
            join._exchange(next(n for n, each in enumerate(join._joinables, 1) if each is joinable), need)

    def _exchange(self, participant: int, need: int) -> int:
        """Return the participant that the active ranks name, counting from 1. A rank that has finished names 0."""
        group, ours = self._group, transfers.raw(np.array([participant, need], np.int32))
        told = group.run("join()", transfers.all_gather(group.comm, ours, [ours.nbytes] * group.size()))
        told = told.view(np.int32).reshape(-1, 2).tolist()
        self.active = [place for place, (named, _) in enumerate(told) if named]
        if self.throws and 0 < len(self.active) < group.size():
            raise RuntimeError("Detected at least one rank that exhausted inputs. Throwing across all ranks.")
        participant, self.need = max(told)
        return participant

    def __enter__(self) -> None:
        self._finished = False
        for each in self._joinables if self._enabled else ():
            each._join = self

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        if not self._enabled:
            return
        try:
            if kind is None:
                self._outlast()
        finally:
            for each in self._joinables:
                each._join = None

    def _outlast(self) -> None:
        self._finished = is_last_joiner = True
        while participant := self._exchange(0, 0):
            is_last_joiner = False
            self._hooks[participant - 1].main_hook()
        for hook in self._hooks:
            hook.post_hook(is_last_joiner)
