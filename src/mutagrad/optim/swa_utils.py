"""Averaging of weights over training: stochastic weight averaging, and exponential moving averages."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..autograd.grad_mode import no_grad
from ..core.devices import DeviceLike, check_device
from ..core.tensor import Tensor
from ..nn import Module
from ..ops import tensor
from .lr_scheduler.base import ANNEALS, LRScheduler, Rate, checked_anneal, per_group
from .optimizer import Optimizer

Average = Callable[[Tensor, Tensor, Any], Tensor]  # of the average so far, the new value, and the number averaged
MultiAverage = Callable[[Sequence[Tensor], Sequence[Tensor], Any], None]  # the same for lists, and in place


def _equal_average(averaged: Tensor, current: Tensor, count: Any) -> Tensor:
    return averaged + (current - averaged) / (count + 1)


def get_swa_avg_fn() -> Average:
    """The average that weighs all values equally."""
    return _equal_average


def get_ema_avg_fn(decay: float = 0.999) -> Average:
    """The exponential moving average."""
    if not 0 <= decay <= 1:
        raise ValueError(f"Invalid decay value {decay} provided. Please provide a value in [0,1] range.")
    return lambda averaged, current, count: decay * averaged + (1 - decay) * current


def get_swa_multi_avg_fn() -> MultiAverage:
    """`get_swa_avg_fn`, for lists and in place."""
    return _in_place(_equal_average)


def get_ema_multi_avg_fn(decay: float = 0.999) -> MultiAverage:
    """`get_ema_avg_fn`, for lists and in place."""
    return _in_place(get_ema_avg_fn(decay))


def _in_place(average: Average) -> MultiAverage:
    def update(averages: Sequence[Tensor], currents: Sequence[Tensor], count: Any) -> None:
        with no_grad():
            for averaged, current in zip(averages, currents, strict=True):
                averaged.copy_(average(averaged, current, count))

    return update


class AveragedModel(Module):
    """A copy of `model` that holds the average of its parameters, and with `use_buffers` of its buffers too."""

    n_averaged: Tensor

    def __init__(
        self,
        model: Module,
        device: DeviceLike = None,
        avg_fn: Average | None = None,
        multi_avg_fn: MultiAverage | None = None,
        use_buffers: bool = False,
    ) -> None:
        super().__init__()
        check_device(device)
        if avg_fn is not None and multi_avg_fn is not None:
            raise AssertionError("Only one of avg_fn and multi_avg_fn should be provided")
        self.module = copy.deepcopy(model)
        self.register_buffer("n_averaged", tensor(0))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Run the averaged model."""
        return self.module(*args, **kwargs)

    def update_parameters(self, model: Module) -> None:
        """Take `model` as it is now into the average. Buffers that are not averaged are copied."""
        averaged: list[tuple[Tensor, Tensor]]
        averaged = list(zip(self.module.parameters(), model.parameters(), strict=True))
        copied = list(zip(self.module.buffers(), model.buffers(), strict=True))
        if self.n_averaged == 0:
            averaged, copied = [], averaged + copied
        elif self.use_buffers:
            averaged, copied = averaged + copied, []
        update = self.multi_avg_fn or _in_place(self.avg_fn or _equal_average)
        with no_grad():
            for kind in dict.fromkeys(own.dtype for own, _ in averaged):  # a `multi_avg_fn` gets one dtype at a time
                pairs = [(own.detach(), new.detach()) for own, new in averaged if own.dtype is kind]
                update([own for own, _ in pairs], [new for _, new in pairs], self.n_averaged)
            for own, new in copied:
                own.copy_(new)
            self.n_averaged += 1


def update_bn(loader: Iterable[Any], model: Module, device: DeviceLike = None) -> None:
    """Recompute the running statistics of the batch normalisation layers, in one pass over `loader`."""
    from ..nn.modules.batchnorm import _BatchNorm

    check_device(device)
    momenta = {layer: layer.momentum for layer in model.modules() if isinstance(layer, _BatchNorm)}
    if not momenta:
        return
    was_training = model.training
    try:
        for layer in momenta:
            layer.reset_running_stats()
            layer.momentum = None
        model.train()
        with no_grad():
            for batch in loader:
                model(batch[0] if isinstance(batch, list | tuple) else batch)
    finally:
        for layer, momentum in momenta.items():
            layer.momentum = momentum
        model.train(was_training)


class SWALR(LRScheduler):
    """Takes the rate to `swa_lr` in `anneal_epochs` epochs, and keeps it there."""

    def __init__(
        self,
        optimizer: Optimizer,
        swa_lr: float | Sequence[float],
        anneal_epochs: int = 10,
        anneal_strategy: str = "cos",
        last_epoch: int = -1,
    ) -> None:
        if not isinstance(anneal_epochs, int) or anneal_epochs < 0:
            raise ValueError(f"anneal_epochs must be equal or greater than 0, got {anneal_epochs}")
        self._anneal_strategy, self.anneal_epochs = checked_anneal(anneal_strategy), anneal_epochs
        for rate, group in zip(per_group("swa_lr", optimizer, swa_lr), optimizer.param_groups):
            group["swa_lr"] = rate
        super().__init__(optimizer, last_epoch)

    def _rate(self, index: int, lr: Rate) -> Rate:
        target, step = self.optimizer.param_groups[index]["swa_lr"], self._step_count - 1
        if step >= self.anneal_epochs:
            return target
        anneal = ANNEALS[self._anneal_strategy]
        left, before = (anneal(1, 0, max(at, 0) / self.anneal_epochs) for at in (step, step - 1))
        return target + (lr - target) * left / before
