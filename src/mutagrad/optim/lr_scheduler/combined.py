"""Schedules that are made of other schedules."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

from ...core.capture import repeated
from ..optimizer import Optimizer, StateDict
from .base import LRScheduler, set_rate
from .plateau import ReduceLROnPlateau


class _Combined(LRScheduler):
    def __init__(self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None) -> None:
        name = type(self).__name__
        if not schedulers:
            raise ValueError(f"{name} expects at least one scheduler, but got no scheduler.")
        for index, scheduler in enumerate(schedulers):
            if not hasattr(scheduler, "optimizer"):
                raise TypeError(f"{name} at index {index} should have `optimizer` as its attribute.")
            if isinstance(scheduler, ReduceLROnPlateau):
                raise ValueError(f"{name} does not support `ReduceLROnPlateau`, whose `step` needs a metric.")
            if scheduler.optimizer is not (optimizer or schedulers[0].optimizer):
                raise ValueError(
                    f"{name} expects all schedulers to belong to the same optimizer, but the one at index {index} "
                    "belongs to another."
                )
        self.optimizer, self._schedulers = schedulers[0].optimizer, schedulers

    def state_dict(self) -> StateDict:
        return super().state_dict() | {"_schedulers": [scheduler.state_dict() for scheduler in self._schedulers]}

    def load_state_dict(self, state_dict: StateDict) -> None:
        if len(state_dict["_schedulers"]) != len(self._schedulers):
            raise ValueError("loaded state dict has a different number of schedulers")
        for scheduler, state in zip(self._schedulers, state_dict["_schedulers"]):
            scheduler.load_state_dict(state)
        super().load_state_dict(state_dict | {"_schedulers": self._schedulers})


class ChainedScheduler(_Combined):
    """Steps all the `schedulers`, one after another, at every epoch."""

    def __init__(self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None = None) -> None:
        super().__init__(schedulers, optimizer)
        self._note_rates()

    @repeated
    def step(self) -> None:  # type: ignore[override]
        """Move on by one epoch."""
        for scheduler in self._schedulers:
            scheduler.step()
        self._note_rates()

    def _initial_step(self) -> None:
        for scheduler in self._schedulers:
            scheduler._initial_step()
        self._note_rates()

    def _move_to(self, epoch: int) -> None:
        _rewind(self)
        _reset_rates(self.optimizer)
        self._initial_step()


class SequentialLR(_Combined):
    """Follows one of the `schedulers` at a time, and starts the next at each of the `milestones`."""

    def __init__(
        self, optimizer: Optimizer, schedulers: Sequence[LRScheduler], milestones: Sequence[int], last_epoch: int = -1
    ) -> None:
        super().__init__(schedulers, optimizer)
        if len(milestones) != len(schedulers) - 1:
            raise ValueError(
                "Sequential Schedulers expects number of schedulers provided to be one more than the number of "
                f"milestone points, but got {len(schedulers)} schedulers and {len(milestones)} milestones"
            )
        self._milestones, self.last_epoch = milestones, last_epoch + 1
        # Each scheduler took its first step when it was made. Only that of the first one should count.
        _reset_rates(optimizer)
        _rewind(self)
        self._initial_step()

    @repeated
    def step(self) -> None:  # type: ignore[override]
        """Move on by one epoch."""
        self.last_epoch += 1
        turn = bisect_right(self._milestones, self.last_epoch)
        if turn and self._milestones[turn - 1] == self.last_epoch:
            self._schedulers[turn]._move_to(0)
        else:
            self._schedulers[turn].step()
        self._note_rates()

    def _initial_step(self) -> None:
        self._schedulers[0]._initial_step()
        self._note_rates()

    def _move_to(self, epoch: int) -> None:
        self._schedulers[0]._move_to(epoch)
        self._note_rates()


def _reset_rates(optimizer: Optimizer) -> None:
    for group in optimizer.param_groups:
        set_rate(group, group["initial_lr"])


def _rewind(scheduler: LRScheduler) -> None:
    """Take back the first step of every scheduler inside this one."""
    if isinstance(scheduler, _Combined):
        for inner in scheduler._schedulers:
            _rewind(inner)
    else:
        scheduler.last_epoch = max(scheduler.last_epoch - 1, -1)
