"""Loss scaling, which keeps small gradients from rounding to zero in half precision."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..autograd.grad_mode import no_grad
from ..core import devices, dtypes
from ..core.lines import warn
from ..core.tensor import Tensor
from ..optim import Optimizer


class GradScaler:
    """Scales the loss up and the gradients down, and skips steps that overflowed. For a GPU, it turns itself off."""

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        if enabled and (kind := devices.device(device).type) != "cpu":
            warn(f"torch.{kind}.amp.GradScaler is enabled, but {kind.upper()} is not available.  Disabling.")
            enabled = False
        if enabled and growth_factor <= 1:
            raise AssertionError("The growth factor must be > 1.0.")
        if enabled and backoff_factor >= 1:
            raise AssertionError("The backoff factor must be < 1.0.")
        self._enabled = enabled
        self._state: dict[str, Any] = {
            "scale": init_scale, "growth_factor": growth_factor, "backoff_factor": backoff_factor,
            "growth_interval": growth_interval, "_growth_tracker": 0,
        }  # fmt: skip
        # Since the last update, by the optimizer's id:
        self._finite: dict[int, bool] = {}
        self._stepped: set[int] = set()

    def scale(self, outputs: Any) -> Any:
        """A tensor, or each of several, times the scale."""
        if not self._enabled:
            return outputs
        if isinstance(outputs, Tensor):
            return outputs * self.get_scale()
        if not isinstance(outputs, Iterable) or isinstance(outputs, str):
            raise ValueError("outputs must be a Tensor or an iterable of Tensors")
        scaled = map(self.scale, outputs)
        return type(outputs)(scaled) if isinstance(outputs, list | tuple) else scaled

    def unscale_(self, optimizer: Optimizer) -> None:
        """Divide the optimizer's gradients by the scale. `step` does this if it was not done before."""
        if not self._enabled:
            return
        if id(optimizer) in self._stepped:
            raise RuntimeError("unscale_() is being called after step().")
        if id(optimizer) in self._finite:
            raise RuntimeError("unscale_() has already been called on this optimizer since the last update().")
        grads = [p.grad for group in optimizer.param_groups for p in group["params"] if p.grad is not None]
        if any(grad.dtype is dtypes.float16 for grad in grads):
            raise ValueError("Attempting to unscale FP16 gradients.")
        with no_grad():
            self._finite[id(optimizer)] = all(grad.isfinite().all() for grad in grads)
            for grad in grads:
                grad.mul_(1 / self.get_scale())

    def step(self, optimizer: Optimizer, *args: Any, **kwargs: Any) -> Any:
        """Call `optimizer.step`, unless a gradient is infinite or NaN."""
        if self._enabled:
            if "closure" in kwargs:
                raise RuntimeError("Closure use is not currently supported if GradScaler is enabled.")
            if id(optimizer) in self._stepped:
                raise RuntimeError("step() has already been called since the last update().")
            if id(optimizer) not in self._finite:
                self.unscale_(optimizer)
            self._stepped.add(id(optimizer))
            if not self._finite[id(optimizer)]:
                return None
        return optimizer.step(*args, **kwargs)

    def update(self, new_scale: float | Tensor | None = None) -> None:
        """Lower the scale after an overflow, and raise it after `growth_interval` steps without one."""
        if not self._enabled:
            return
        state = self._state
        if new_scale is not None:
            state["scale"] = float(new_scale)
        elif not self._finite:
            raise AssertionError("No inf checks were recorded prior to update.")
        elif not all(self._finite.values()):
            state.update(scale=state["scale"] * state["backoff_factor"], _growth_tracker=0)
        elif state["_growth_tracker"] + 1 == state["growth_interval"]:
            state.update(scale=state["scale"] * state["growth_factor"], _growth_tracker=0)
        else:
            state["_growth_tracker"] += 1
        self._finite, self._stepped = {}, set()

    def is_enabled(self) -> bool:
        """Whether this scales anything."""
        return self._enabled

    def get_scale(self) -> float:
        """What the loss is multiplied by."""
        return self._state["scale"] if self._enabled else 1.0

    def get_growth_factor(self) -> float:
        """What raising the scale multiplies it by."""
        return self._state["growth_factor"]

    def set_growth_factor(self, new_factor: float) -> None:
        """Set what raising the scale multiplies it by."""
        self._state["growth_factor"] = new_factor

    def get_backoff_factor(self) -> float:
        """What lowering the scale multiplies it by."""
        return self._state["backoff_factor"]

    def set_backoff_factor(self, new_factor: float) -> None:
        """Set what lowering the scale multiplies it by."""
        self._state["backoff_factor"] = new_factor

    def get_growth_interval(self) -> int:
        """After how many steps without an overflow the scale is raised."""
        return self._state["growth_interval"]

    def set_growth_interval(self, new_interval: int) -> None:
        """Set after how many steps without an overflow the scale is raised."""
        self._state["growth_interval"] = new_interval

    def state_dict(self) -> dict[str, Any]:
        """The scale and its schedule. It is empty if scaling is off."""
        return dict(self._state) if self._enabled else {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Carry on from what `state_dict()` gave."""
        if self._enabled:
            if not state_dict:
                raise RuntimeError("The source state dict is empty, possibly because its GradScaler was disabled.")
            self._state = {name: state_dict[name] for name in self._state}
