"""Forward-mode differentiation with dual tensors."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..core.state import thread
from ..core.tensor import Tensor, check_tensor
from .duals import Level, levels


class UnpackedDualTensor(NamedTuple):
    primal: Tensor
    tangent: Tensor | None


def enter_dual_level() -> int:
    """Start a level, as `dual_level` does, and give its number. Levels nest."""
    thread.state.update(interceptor=Level())
    return len(levels()) - 1


def exit_dual_level(*, level: int | None = None) -> None:
    """End the innermost level, and drop its tangents."""
    current = thread.state.interceptor
    if not isinstance(current, Level) or _level(level) is not current:
        raise RuntimeError("Trying to exit a forward AD level that was not the last one that was created.")
    thread.state.update(interceptor=current.outer)
    current.close()


@contextmanager
def dual_level() -> Iterator[int]:
    """A block in which tensors can carry tangents."""
    number = enter_dual_level()
    try:
        yield number
    finally:
        exit_dual_level()


def _level(number: int | None) -> Level | None:
    entered = levels()[::-1]
    if number is not None and not 0 <= number < len(entered):
        raise RuntimeError(f"Trying to access a forward AD level with an invalid index {number}.")
    return entered[-1 if number is None else number] if entered else None


def _apart(level: Level, tensor: Tensor) -> Tensor:
    """The same values, with no tangent at `level`. They share memory unless they have other derivatives to keep."""
    if not tensor.requires_grad and len(levels()) == 1:
        return tensor.detach()
    paused, level.paused = level.paused, True
    try:
        return tensor.clone()
    finally:
        level.paused = paused


def make_dual(tensor: Tensor, tangent: Tensor, *, level: int | None = None) -> Tensor:
    """A tensor with these values and this tangent."""
    check_tensor(tensor, "make_dual", "tensor")
    check_tensor(tangent, "make_dual", "tangent")
    current = _level(level)
    if current is None:
        raise RuntimeError("Trying to create a dual Tensor for forward AD but no level exists: use dual_level().")
    for name, value in ("primal", tensor), ("tangent", tangent):
        if not (value.is_floating_point() or value.is_complex()):
            raise ValueError(f"Expected {name} to be floating point or complex, but got: {value.dtype}")
    if tangent.shape != tensor.shape:
        raise RuntimeError(
            "Trying to set a forward gradient that has a different size than that of the original Tensor, this is "
            f"not supported. Tensor is of size {list(tensor.shape)} while the given forward gradient is of size "
            f"{list(tangent.shape)}."
        )
    dual = _apart(current, tensor)
    if 0 in dual.stride():
        dual = dual.clone()  # the elements of an expanded tensor may have different tangents
    current.attach(dual, tangent)
    return dual


def unpack_dual(tensor: Tensor, *, level: int | None = None) -> UnpackedDualTensor:
    """The tensor without its tangent, and the tangent, or None if it has none."""
    current = _level(level)
    tangent = None if current is None else current.tangent(tensor)
    return UnpackedDualTensor(tensor if current is None or tangent is None else _apart(current, tensor), tangent)
