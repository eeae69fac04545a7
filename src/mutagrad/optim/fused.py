"""What optimizers share whose step is one kernel over the arrays of a group."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..core import dtypes
from ..core.lines import user_line
from ..core.protection import announce_write
from ..core.state import modes, thread
from ..core.storage import BLANK
from ..core.targets import check_writable
from ..core.tensor import Tensor
from .optimizer import Group, Optimizer


class FusedOptimizer(Optimizer):
    """A step checks every group before it changes any, and then protects whatever still reads the old values."""

    def _plan(self, group: Group, params: list[Tensor], grads: list[Any]) -> tuple[list[Tensor], Callable[[], None]]:
        """Check a group's state. Give the state tensors that the update changes, and the call that does it."""
        raise NotImplementedError

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update the parameters once. A `closure` computes the loss and the gradients, and its loss is returned."""
        loss = None
        if closure is not None:
            with modes(grad_enabled=True):
                loss = closure()
        state, written, updates = thread.state, [], []
        for group in self.param_groups:
            refuse_differentiable(group)
            params, grads = _with_gradients(group["params"])
            if params:
                changed, update = self._plan(group, params, grads)
                written += params
                # State that nothing has aliased or saved has no reader to protect.
                written += [tensor for tensor in changed if tensor._storage is not None or tensor._saved is not BLANK]
                updates.append(update)
        for tensor in written:
            check_writable(tensor, state)
        line = user_line()
        for tensor in written:
            announce_write(tensor, None, line)
        for update in updates:
            state.run(update)
        return loss


def _with_gradients(candidates: Sequence[Tensor]) -> tuple[list[Tensor], list[Any]]:
    """The parameters that have a gradient, and the arrays of those gradients."""
    params, grads = [], []
    for param in candidates:
        if param._meta is not None and (grad := param._meta.grad) is not None:
            params.append(param)
            grads.append(grad)
            if param._array.dtype.kind in "biu":
                raise RuntimeError(f"only floating point and complex tensors can be optimized, not {param.dtype}")
    return params, matching(grads, params, "gradient")


def matching(tensors: Sequence[Tensor], params: Sequence[Tensor], name: str) -> list[Any]:
    """The arrays of `tensors`, each checked to have the shape and dtype of its parameter."""
    arrays = []
    for tensor, param in zip(tensors, params):
        if not isinstance(tensor, Tensor):
            raise TypeError(f"the optimizer's {name} must be a Tensor, not {type(tensor).__name__}")
        array, own = tensor._array, param._array
        if array.shape != own.shape or array.dtype != own.dtype:
            raise RuntimeError(
                f"The size and dtype of the {name} ({list(array.shape)}, {tensor.dtype}) must match those of its "
                f"parameter ({list(own.shape)}, {param.dtype}). Was the parameter converted or replaced, or the "
                "state loaded from another model?"
            )
        arrays.append(array)
    return arrays


def refuse_differentiable(options: Group) -> None:
    if options.get("differentiable"):
        raise NotImplementedError(
            "differentiable=True is not supported: a step is not recorded. To differentiate through an update, "
            "write it with tensor operations, such as `weight - lr * grad`."
        )


def check_options(options: Group, labels: dict[str, str]) -> None:
    """Refuse what no optimizer takes. The options in `labels` must not be negative."""
    refuse_differentiable(options)
    if isinstance(options["lr"], Tensor) and options["lr"].numel() != 1:
        raise ValueError("Tensor lr must be 1-element")
    for name, label in labels.items():
        if not options[name] >= 0:
            raise ValueError(f"Invalid {label}: {options[name]}")
    if options.get("fused") and options["foreach"]:
        raise RuntimeError("`fused` and `foreach` cannot be `True` together.")


def counter_dtype() -> Any:
    """The NumPy dtype of step counts, and of other state that is a single number."""
    return dtypes.promote(dtypes.FLOAT32, dtypes.to_numpy(None))


def scalar(option: float | Tensor) -> float:
    """An option's value, which may be held in a tensor."""
    return float(option.item() if isinstance(option, Tensor) else option)
