"""Checks of arguments that several families of functions share."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.capture import computed
from ...core.dtypes import Array
from ...core.shapes import Shape, integers
from ...core.state import thread
from ...core.tensor import Tensor, check_tensor

Sizes = int | Sequence[int]


def per_dimension(value: Sizes, rank: int, name: str) -> Shape:
    """One integer for each spatial dimension, from that many or from one for all."""
    values = (value,) if type(value) is int else integers((value,), name)
    if len(values) == 1:
        return values * rank
    if len(values) != rank:
        raise RuntimeError(
            f"expected {name} to be a single integer value or a list of {rank} values, but got {name}={list(values)}"
        )
    return values


def check_floating(input: Tensor, function: str, also: str = "") -> None:
    """Refuse anything but a real floating-point tensor, or one of the kinds of dtype in `also`."""
    if isinstance(input, Tensor) and input._array.dtype.kind == "f":
        return
    check_tensor(input, function)
    if input._array.dtype.kind not in also and not input.dtype.is_floating_point:
        raise NotImplementedError(f"\"{function}\" not implemented for '{input.dtype.title}'")


def check_range(indices: Tensor, start: int, stop: int, message: str) -> None:
    """Refuse integers that are not all in `range(start, stop)`."""
    computed(_check_range, indices, start, stop, message)


def _check_range(indices: Array, start: int, stop: int, message: str) -> None:
    if indices.size and not start <= indices.min() <= indices.max() < stop:
        raise RuntimeError(message)


def check_constant(function: str, name: str, value: Tensor | None) -> None:
    """Refuse an argument that wants a gradient which the function does not give."""
    if value is not None:
        check_tensor(value, function, name)
        if value.requires_grad and thread.state.recording:
            raise RuntimeError(
                f"The function '{function}' is not differentiable with respect to argument '{name}'. "
                "This input cannot have requires_grad True."
            )
