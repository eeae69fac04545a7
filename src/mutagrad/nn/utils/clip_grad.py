"""Limiting the size of gradients."""

from __future__ import annotations

import math
from collections.abc import Iterable
from types import GeneratorType

import numpy as np

from ... import ops
from ...autograd.grad_mode import no_grad
from ...core.lines import warn
from ...core.state import thread
from ...core.tensor import PLAIN, Tensor, wrap
from ...ops.norms import sum_of_squares

Tensors = Tensor | Iterable[Tensor]


def _listed(tensors: Tensors) -> list[Tensor]:
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)


def _grads(parameters: Tensors) -> list[Tensor]:
    return [grad for parameter in _listed(parameters) if (grad := parameter.grad) is not None]


def _joint_norm(tensors: list[Tensor], order: float) -> Tensor:
    if not tensors:
        return ops.tensor(0.0)
    if order == 2 and not thread.state.intercepted and all(type(tensor) in PLAIN for tensor in tensors):
        dtype, *others = {tensor._array.dtype for tensor in tensors}
        if not others and dtype.char in "fd":
            squares = [thread.state.run(sum_of_squares, tensor._array) for tensor in tensors]
            return wrap(np.array(math.sqrt(sum(squares)), dtype))
    return ops.stack([tensor.norm(order) for tensor in tensors]).norm(order)


@no_grad()
def get_total_norm(
    tensors: Tensors, norm_type: float = 2.0, error_if_nonfinite: bool = False, foreach: bool | None = None
) -> Tensor:
    """The norm of the norms of the tensors: that of all their elements as one vector."""
    order = float(norm_type)
    total = _joint_norm(_listed(tensors), order)
    if error_if_nonfinite and not total.isfinite():
        raise RuntimeError(
            f"The total norm of order {order} for gradients from `parameters` is non-finite, so it cannot be "
            "clipped. To scale the gradients by it anyway, set `error_if_nonfinite=False`"
        )
    return total


@no_grad()
def clip_grads_with_norm_(
    parameters: Tensors, max_norm: float, total_norm: Tensor, foreach: bool | None = None
) -> None:
    """Scale the gradients, whose norm is `total_norm`, down to `max_norm`."""
    scale = (float(max_norm) / (total_norm + 1e-6)).clamp(max=1.0)
    state = thread.state
    if state.strict or state.intercepted or scale.item() != 1:  # strict() counts even a write that changes nothing
        for grad in _grads(parameters):
            grad.mul_(scale)


def clip_grad_norm_(
    parameters: Tensors,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """Scale the gradients so that their joint norm is at most `max_norm`, and return what it was."""
    listed = _listed(parameters)
    if not listed and isinstance(parameters, GeneratorType):
        warn("`parameters` is an empty generator, no gradient clipping will occur.")
    total = get_total_norm(_grads(listed), norm_type, error_if_nonfinite)
    clip_grads_with_norm_(listed, max_norm, total)
    return total


def clip_grad_norm(
    parameters: Tensors,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """The deprecated name of `clip_grad_norm_`."""
    warn("`nn.utils.clip_grad_norm` is now deprecated in favor of `nn.utils.clip_grad_norm_`.", FutureWarning)
    return clip_grad_norm_(parameters, max_norm, norm_type, error_if_nonfinite)


@no_grad()
def clip_grad_value_(parameters: Tensors, clip_value: float, foreach: bool | None = None) -> None:
    """Clamp each element of the gradients to within `clip_value` of 0."""
    for grad in _grads(parameters):
        grad.clamp_(-float(clip_value), float(clip_value))
