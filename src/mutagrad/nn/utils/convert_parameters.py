"""All of a model's parameters as one vector, and back."""

from __future__ import annotations

from collections.abc import Iterable

from ... import ops
from ...core.tensor import Tensor


def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    """The elements of the parameters, end to end."""
    return ops.cat([parameter.reshape(-1) for parameter in parameters])


def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Make each parameter's data the next stretch of `vec`, whose memory it then shares."""
    if not isinstance(vec, Tensor):
        raise TypeError(f"expected torch.Tensor, but got: {type(vec).__name__}")
    pairs, start = [], 0
    for parameter in parameters:  # a vector that is too short fails before any parameter changes
        pairs.append((parameter, vec[start : start + parameter.numel()].view_as(parameter)))
        start += parameter.numel()
    for parameter, values in pairs:
        parameter.data = values.data
