"""Schedules that rise and fall."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from ...core.capture import repeated
from ..optimizer import Group, Optimizer, StateDict
from .base import ANNEALS, LRScheduler, Rate, checked_anneal, cosine, per_group, restore, set_rate, state_of

PerGroup = float | Sequence[float]


class CosineAnnealingWarmRestarts(LRScheduler):
    """Cosine decay to `eta_min`, started again after `T_0` epochs, then after `T_mult` times as many, and so on."""

    def __init__(
        self, optimizer: Optimizer, T_0: int, T_mult: int = 1, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        if not isinstance(T_0, int) or T_0 <= 0:
            raise ValueError(f"Expected positive integer T_0, but got {T_0}")
        if not isinstance(T_mult, int) or T_mult < 1:
            raise ValueError(f"Expected integer T_mult >= 1, but got {T_mult}")
        if not isinstance(eta_min, float | int):
            raise ValueError(f"Expected float or int eta_min, but got {eta_min} of type {type(eta_min)}")
        self.T_0, self.T_i, self.T_mult, self.eta_min = T_0, T_0, T_mult, eta_min
        self.T_cur: float = last_epoch  # how far into the current period, whose length is T_i
        super().__init__(optimizer, last_epoch)

    @repeated
    def step(self, epoch: float | None = None) -> None:
        """Move on by one epoch, or go to `epoch`, which may be fractional."""
        if epoch is None and self.last_epoch >= 0:
            epoch = self.last_epoch + 1
            self.T_cur += 1
            if self.T_cur >= self.T_i:
                self.T_cur, self.T_i = self.T_cur % self.T_i, self.T_i * self.T_mult
        elif (epoch := epoch or 0) < 0:
            raise ValueError(f"Expected non-negative epoch, but got {epoch}")
        else:
            self.T_cur, self.T_i = epoch % self.T_0 if self.T_mult == 1 else epoch, self.T_0
            while self.T_cur >= self.T_i:
                self.T_cur, self.T_i = self.T_cur - self.T_i, self.T_i * self.T_mult
        self._move_to(math.floor(epoch))

    def _rate(self, index: int, lr: Rate) -> Rate:
        if index >= len(self.base_lrs):  # a group that was added later
            return lr
        return cosine(self.base_lrs[index], self.eta_min, self.T_cur / self.T_i)


class _WithMomentum(LRScheduler):
    """Moves the momentum too, down as the rate goes up. Adam's first beta counts as a momentum."""

    def _prepare_momentum(self, optimizer: Optimizer, low: PerGroup, high: PerGroup, last_epoch: int) -> list[Any]:
        """Check the bounds, and note them in the groups. Gives the lower ones and the upper ones."""
        if "momentum" not in optimizer.defaults and "betas" not in optimizer.defaults:
            raise ValueError("optimizer must support momentum or beta1 with `cycle_momentum` option enabled")
        self.use_beta1 = "betas" in optimizer.defaults
        bounds = [per_group("base_momentum", optimizer, low), per_group("max_momentum", optimizer, high)]
        if last_epoch == -1:
            for group, lowest, highest in zip(optimizer.param_groups, *bounds):
                group.update(max_momentum=highest, base_momentum=lowest)
        return bounds

    def _set_momentum(self, group: Group, momentum: float) -> None:
        group.update({"betas": (momentum, *group["betas"][1:])} if self.use_beta1 else {"momentum": momentum})


class CyclicLR(_WithMomentum):
    """Takes the rate from `base_lr` to `max_lr` and back, again and again (Smith, 2015). Step it after each batch."""

    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: PerGroup,
        max_lr: PerGroup,
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        cycle_momentum: bool = True,
        base_momentum: PerGroup = 0.8,
        max_momentum: PerGroup = 0.9,
        last_epoch: int = -1,
    ) -> None:
        base_lrs, self.max_lrs = per_group("base_lr", optimizer, base_lr), per_group("max_lr", optimizer, max_lr)
        if scale_fn is None:
            if mode not in ("triangular", "triangular2", "exp_range"):
                raise ValueError("mode is invalid and scale_fn is None")
            scale_mode = "iterations" if mode == "exp_range" else "cycle"
        self.total_size = float(step_size_up + (step_size_up if step_size_down is None else step_size_down))
        self.step_ratio = step_size_up / self.total_size
        self.mode, self.gamma, self._scale_fn_custom, self.scale_mode = mode, gamma, scale_fn, scale_mode
        self.cycle_momentum = cycle_momentum
        if cycle_momentum:
            bounds = self._prepare_momentum(optimizer, base_momentum, max_momentum, last_epoch)
            self.base_momentums, self.max_momentums = bounds
        if last_epoch == -1:
            for group, rate in zip(optimizer.param_groups, base_lrs):
                set_rate(group, rate)
        super().__init__(optimizer, last_epoch)
        self.base_lrs = base_lrs

    def scale_fn(self, x: float) -> float:
        """The height of the wave, from 0 to 1, at cycle or iteration `x`."""
        if self._scale_fn_custom is not None:
            return self._scale_fn_custom(x)
        if self.mode == "exp_range":
            return self.gamma**x
        return 0.5 ** (x - 1) if self.mode == "triangular2" else 1.0

    def _rate(self, index: int, lr: Rate) -> Rate:
        if index >= len(self.base_lrs):  # a group that was added later
            return lr
        cycles, phase = divmod(self.last_epoch / self.total_size, 1)
        wave = phase / self.step_ratio if phase <= self.step_ratio else (1 - phase) / (1 - self.step_ratio)
        wave *= self.scale_fn(int(cycles) + 1 if self.scale_mode == "cycle" else self.last_epoch)
        if self.cycle_momentum:
            low, high = self.base_momentums[index], self.max_momentums[index]
            self._set_momentum(self.optimizer.param_groups[index], high - (high - low) * wave)
        return self.base_lrs[index] + (self.max_lrs[index] - self.base_lrs[index]) * wave

    def state_dict(self) -> StateDict:
        return super().state_dict() | {"_scale_fn_custom": state_of(self._scale_fn_custom)}

    def load_state_dict(self, state_dict: StateDict) -> None:
        restore([self._scale_fn_custom], [state_dict["_scale_fn_custom"]])
        super().load_state_dict(state_dict | {"_scale_fn_custom": self._scale_fn_custom})


class OneCycleLR(_WithMomentum):
    """Takes the rate up to `max_lr`, then far below its start (Smith and Topin, 2017). Step it after each batch."""

    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: PerGroup,
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: PerGroup = 0.85,
        max_momentum: PerGroup = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        peaks = per_group("max_lr", optimizer, max_lr)
        if total_steps is not None:
            self.total_steps = _count("total_steps", total_steps)
        elif epochs is not None and steps_per_epoch is not None:
            self.total_steps = _count("epochs", epochs) * _count("steps_per_epoch", steps_per_epoch)
        else:
            raise ValueError("You must define either total_steps OR (epochs AND steps_per_epoch)")
        if not (isinstance(pct_start, float) and 0 <= pct_start <= 1):
            raise ValueError(f"Expected float between 0 and 1 pct_start, but got {pct_start}")
        self._schedule_phases = _phases(self.total_steps, pct_start, three_phase)
        self._anneal_func_type = checked_anneal(anneal_strategy)
        self.cycle_momentum = cycle_momentum
        if cycle_momentum:
            self._prepare_momentum(optimizer, base_momentum, max_momentum, last_epoch)
        if last_epoch == -1:
            for group, peak in zip(optimizer.param_groups, peaks):
                group.update(initial_lr=peak / div_factor, max_lr=peak, min_lr=peak / div_factor / final_div_factor)
        super().__init__(optimizer, last_epoch)

    def _rate(self, index: int, lr: Rate) -> Rate:
        if self.last_epoch > self.total_steps:
            raise ValueError(
                f"Tried to step {self.last_epoch} times. The specified number of total steps is {self.total_steps}"
            )
        start, (phase, *later) = 0, self._schedule_phases
        while later and self.last_epoch > phase["end_step"]:
            start, phase = phase["end_step"], later.pop(0)
        length = phase["end_step"] - start
        progress = (self.last_epoch - start) / length if length else 1.0
        group, anneal = self.optimizer.param_groups[index], ANNEALS[self._anneal_func_type]
        if self.cycle_momentum:
            self._set_momentum(group, anneal(group[phase["start_momentum"]], group[phase["end_momentum"]], progress))
        return anneal(group[phase["start_lr"]], group[phase["end_lr"]], progress)


def _count(name: str, value: int) -> int:
    if not isinstance(value, int) or value <= 0:
        raise ValueError(f"Expected positive integer {name}, but got {value}")
    return value


def _phases(total_steps: int, pct_start: float, three_phase: bool) -> list[dict[str, Any]]:
    """Where each phase ends, and which entries of a parameter group it goes between."""
    rise = pct_start * total_steps
    turns = [
        (0, "initial_lr", "max_momentum"),
        (rise - 1, "max_lr", "base_momentum"),
        *[(2 * rise - 2, "initial_lr", "max_momentum")] * bool(three_phase),
        (total_steps - 1, "min_lr", "max_momentum"),
    ]
    return [
        {"end_step": end[0], "start_lr": start[1], "end_lr": end[1], "start_momentum": start[2], "end_momentum": end[2]}
        for start, end in pairwise(turns)
    ]
