"""Schedules that follow a formula. Most scale the current rate, so that several can act on one optimizer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..optimizer import Optimizer, StateDict
from .base import LRScheduler, Rate, cosine, per_group, restore, state_of


class _FromFunctions(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        lr_lambda: Callable[[int], float] | Sequence[Callable[[int], float]],
        last_epoch: int = -1,
    ) -> None:
        self.lr_lambdas = per_group("lr_lambda", optimizer, lr_lambda)
        for function in self.lr_lambdas:
            if not callable(function):
                raise TypeError(f"lr_lambda should be a function, but got {type(function).__name__}")
        super().__init__(optimizer, last_epoch)

    def state_dict(self) -> StateDict:
        return super().state_dict() | {"lr_lambdas": [state_of(function) for function in self.lr_lambdas]}

    def load_state_dict(self, state_dict: StateDict) -> None:
        restore(self.lr_lambdas, state_dict["lr_lambdas"])
        super().load_state_dict(state_dict | {"lr_lambdas": self.lr_lambdas})


class LambdaLR(_FromFunctions):
    """The initial rate times `lr_lambda(epoch)`."""

    def _rate(self, index: int, lr: Rate) -> Rate:
        if index >= len(self.base_lrs):  # a group that was added later
            return lr
        return self.base_lrs[index] * self.lr_lambdas[index](self.last_epoch)


class MultiplicativeLR(_FromFunctions):
    """Multiplies the rate by `lr_lambda(epoch)` at every epoch."""

    def _rate(self, index: int, lr: Rate) -> Rate:
        return lr if self._is_initial or index >= len(self.base_lrs) else lr * self.lr_lambdas[index](self.last_epoch)


class _Scaled(LRScheduler):
    def _scale(self, epoch: int) -> float:
        """The rate at `epoch` as a multiple of the initial rate, if nothing else has changed it."""
        raise NotImplementedError

    def _get_closed_form_lr(self) -> list[Rate]:
        return [base * self._scale(self.last_epoch) for base in self.base_lrs]


class StepLR(_Scaled):
    """Multiplies the rate by `gamma` every `step_size` epochs."""

    def __init__(self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1) -> None:
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def _rate(self, index: int, lr: Rate) -> Rate:
        return lr * self.gamma if self.last_epoch and not self.last_epoch % self.step_size else lr

    def _scale(self, epoch: int) -> float:
        return self.gamma ** (epoch // self.step_size)


class MultiStepLR(_Scaled):
    """Multiplies the rate by `gamma` at each of the `milestones`."""

    def __init__(
        self, optimizer: Optimizer, milestones: Iterable[int], gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self.milestones, self.gamma = Counter(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def _rate(self, index: int, lr: Rate) -> Rate:
        return lr * self.gamma ** self.milestones[self.last_epoch] if self.last_epoch in self.milestones else lr

    def _scale(self, epoch: int) -> float:
        return self.gamma ** sum(count for milestone, count in self.milestones.items() if milestone <= epoch)


class ExponentialLR(_Scaled):
    """Multiplies the rate by `gamma` at every epoch."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def _rate(self, index: int, lr: Rate) -> Rate:
        return lr if self._is_initial else lr * self.gamma

    def _scale(self, epoch: int) -> float:
        return self.gamma**epoch


class ConstantLR(_Scaled):
    """The rate times `factor` for the first `total_iters` epochs."""

    def __init__(self, optimizer: Optimizer, factor: float = 1 / 3, total_iters: int = 5, last_epoch: int = -1) -> None:
        if not 0 <= factor <= 1:
            raise ValueError("Constant multiplicative factor expected to be between 0 and 1.")
        self.factor, self.total_iters = factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _rate(self, index: int, lr: Rate) -> Rate:
        if self.last_epoch == 0:
            return lr * self.factor
        return lr * (1 / self.factor) if self.last_epoch == self.total_iters else lr

    def _scale(self, epoch: int) -> float:
        return self.factor if epoch < self.total_iters else 1.0


class LinearLR(_Scaled):
    """The rate times a factor that goes from `start_factor` to `end_factor` in `total_iters` epochs."""

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        if not 0 < start_factor <= 1:
            raise ValueError("Starting multiplicative factor expected to be greater than 0 and less or equal to 1.")
        if not 0 <= end_factor <= 1:
            raise ValueError("Ending multiplicative factor expected to be between 0 and 1.")
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _rate(self, index: int, lr: Rate) -> Rate:
        if self.last_epoch == 0:
            return lr * self.start_factor
        if self._is_initial or self.last_epoch > self.total_iters:
            return lr
        rise = self.end_factor - self.start_factor
        return lr * (1 + rise / (self.total_iters * self.start_factor + (self.last_epoch - 1) * rise))

    def _scale(self, epoch: int) -> float:
        rise = self.end_factor - self.start_factor
        return self.start_factor + rise * min(epoch, self.total_iters) / self.total_iters


class PolynomialLR(_Scaled):
    """Takes the rate to 0 in `total_iters` epochs, along a curve of degree `power`."""

    def __init__(self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1) -> None:
        self.total_iters, self.power = total_iters, power
        super().__init__(optimizer, last_epoch)

    def _rate(self, index: int, lr: Rate) -> Rate:
        if self._is_initial or self.last_epoch > self.total_iters:
            return lr
        return lr * (self._left(self.last_epoch) / self._left(self.last_epoch - 1)) ** self.power

    def _left(self, epoch: int) -> float:
        return 1 - min(epoch, self.total_iters) / self.total_iters

    def _scale(self, epoch: int) -> float:
        return self._left(epoch) ** self.power


class CosineAnnealingLR(LRScheduler):
    """Takes the rate down to `eta_min` in `T_max` epochs along a cosine, and then up again."""

    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def _rate(self, index: int, lr: Rate) -> Rate:
        epoch, floor = self.last_epoch, self.eta_min
        if self._is_initial:
            return lr
        if self._step_count == 1 and epoch > 0:  # resumed by setting `last_epoch`
            return self._get_closed_form_lr()[index]
        height, before = cosine(1, 0, epoch / self.T_max), cosine(1, 0, (epoch - 1) / self.T_max)
        if (epoch - 1) % (2 * self.T_max) == self.T_max:  # out of the trough, where there is nothing to scale
            return lr + (self.base_lrs[index] - floor) * height
        return height / before * (lr - floor) + floor

    def _get_closed_form_lr(self) -> list[Any]:
        return [cosine(base, self.eta_min, self.last_epoch / self.T_max) for base in self.base_lrs]
