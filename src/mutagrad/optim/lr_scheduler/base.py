"""The base of all schedulers, and what several of them share."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from ...core.capture import repeated
from ...core.foreign import refuse_pytorchs
from ...core.lines import warn
from ...core.tensor import Tensor
from ..optimizer import Group, Optimizer, StateDict

Rate = Any  # a float, or a tensor of one element
EPOCH_IS_DEPRECATED = "The epoch parameter in `scheduler.step()` was not necessary and is being deprecated."


class LRScheduler:
    """Sets the learning rate of each parameter group at every `step`. A subclass defines `get_lr`."""

    _is_initial = False
    _get_lr_called_within_step = False

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        self.optimizer = checked(optimizer)
        for index, group in enumerate(optimizer.param_groups):
            if last_epoch == -1:
                group.setdefault("initial_lr", snapshot(group["lr"]))
            elif "initial_lr" not in group:
                raise KeyError(
                    f"param 'initial_lr' is not specified in param_groups[{index}] when resuming scheduler with "
                    "last_epoch >= 0. Load the optimizer's state first, or start from last_epoch=-1."
                )
        self.base_lrs = [snapshot(group["initial_lr"]) for group in optimizer.param_groups]
        self.last_epoch = last_epoch
        self._initial_step()

    def state_dict(self) -> StateDict:
        """Every attribute but the optimizer."""
        return {name: value for name, value in vars(self).items() if name != "optimizer"}

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Carry on from what `state_dict()` gave. The optimizer's state is loaded separately."""
        vars(self).update(state_dict)

    def get_last_lr(self) -> list[Rate]:
        """The rate that the last step gave each group."""
        return self._last_lr

    def get_lr(self) -> list[Rate]:
        """Compute each group's rate for `last_epoch`. To read the current rates, call `get_last_lr`."""
        if not self._get_lr_called_within_step:
            warn("To get the last learning rate computed by the scheduler, please use `get_last_lr()`.")
        return [self._rate(index, group["lr"]) for index, group in enumerate(self.optimizer.param_groups)]

    @repeated
    def step(self, epoch: int | None = None) -> None:
        """Move on by one epoch. Call it after `optimizer.step()`."""
        if self._step_count == 1 and not getattr(self.optimizer, "_opt_called", True):
            warn(
                "Detected call of `lr_scheduler.step()` before `optimizer.step()`. "
                "Call them in the opposite order, or the first value of the schedule is skipped."
            )
        self._step_count += 1
        if epoch is not None:
            warn(EPOCH_IS_DEPRECATED)
        self._move_to(epoch)

    def _rate(self, index: int, lr: Rate) -> Rate:
        """The rate for `last_epoch` of one group, whose rate so far is `lr`."""
        raise NotImplementedError

    def _initial_step(self) -> None:
        self._step_count, self._is_initial = 0, True
        try:
            self.step()
        finally:
            self._is_initial = False

    def _move_to(self, epoch: Any) -> None:
        """Set the rates for `epoch`, or for the next epoch if that is None."""
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        compute = self.get_lr if epoch is None else getattr(self, "_get_closed_form_lr", self.get_lr)
        self._get_lr_called_within_step = True
        try:
            rates = compute()
        finally:
            self._get_lr_called_within_step = False
        for group, rate in zip(self.optimizer.param_groups, rates):
            set_rate(group, rate)
        self._note_rates()

    def _note_rates(self) -> None:
        self._last_lr = [snapshot(group["lr"]) for group in self.optimizer.param_groups]


_LRScheduler = LRScheduler  # the name that older programs subclass


def checked(optimizer: Optimizer) -> Optimizer:
    if not isinstance(optimizer, Optimizer):
        refuse_pytorchs(optimizer)
        raise TypeError(f"{type(optimizer).__name__} is not an Optimizer")
    return optimizer


def snapshot(rate: Rate) -> Rate:
    return rate.clone() if isinstance(rate, Tensor) else rate


def set_rate(group: Group, rate: Rate) -> None:
    """A rate that is held in a tensor stays in that tensor."""
    if isinstance(group["lr"], Tensor):
        group["lr"].fill_(float(rate))
    else:
        group["lr"] = rate


def per_group(name: str, optimizer: Optimizer, given: Any) -> list[Any]:
    """An option that is given once, or once for each parameter group."""
    count = len(checked(optimizer).param_groups)
    if not isinstance(given, list | tuple):
        return [snapshot(given) for _ in range(count)]
    if len(given) != count:
        raise ValueError(f"Expected {count} values of {name}, one for each parameter group, but got {len(given)}")
    return [snapshot(value) for value in given]


def state_of(function: Callable[..., Any] | None) -> dict[str, Any] | None:
    """What is saved of a callable: the attributes of an object, and nothing of a plain function."""
    return None if isinstance(function, FunctionType) or not hasattr(function, "__dict__") else dict(vars(function))


def restore(functions: Sequence[Any], states: Sequence[dict[str, Any] | None]) -> None:
    for function, state in zip(functions, states):
        if state:
            vars(function).update(state)


def cosine(start: Rate, end: Rate, progress: float) -> Rate:
    """Half a cosine wave from `start`, at progress 0, to `end`, at 1."""
    return end + (start - end) / 2 * (math.cos(math.pi * progress) + 1)


def linear(start: Rate, end: Rate, progress: float) -> Rate:
    return (end - start) * progress + start


ANNEALS = {"cos": cosine, "linear": linear}


def checked_anneal(strategy: str) -> str:
    if strategy not in ANNEALS:
        raise ValueError(f"anneal_strategy must be one of 'cos' or 'linear', instead got {strategy}")
    return strategy
