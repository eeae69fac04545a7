"""Helpers for writing distributions."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Number
from typing import Any, Generic, TypeVar, overload

from .. import ops
from ..autograd.grad_mode import enable_grad
from ..core.dtypes import finfo, get_default_dtype
from ..core.tensor import Tensor

Parameter = Tensor | float
Result = TypeVar("Result")
euler_constant = 0.5772156649015329


def broadcast_all(*values: Parameter) -> tuple[Tensor, ...]:
    """Tensors of one shape. Numbers take the dtype of the first tensor."""
    tensors = [value for value in values if isinstance(value, Tensor)]
    if len(tensors) < len(values):
        if not all(isinstance(value, Tensor | Number) for value in values):
            raise ValueError("Input arguments must all be instances of Number or torch.Tensor.")
        dtype = tensors[0].dtype if tensors else get_default_dtype()
        tensors = [value if isinstance(value, Tensor) else ops.tensor(value, dtype=dtype) for value in values]
    if len({tensor.shape for tensor in tensors}) > 1:
        return tuple(ops.broadcast_tensors(*tensors))
    return tuple(tensors)


def _sum_rightmost(value: Tensor, dim: int) -> Tensor:
    """Sum over the last `dim` dimensions, which may be none."""
    return value.sum(tuple(range(-dim, 0))) if dim else value


def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    """Probabilities from log odds if `is_binary`, and else from log probabilities along the last dimension."""
    return logits.sigmoid() if is_binary else logits.softmax(-1)


def clamp_probs(probs: Tensor) -> Tensor:
    """Keep probabilities an epsilon away from 0 and 1."""
    eps = finfo(probs.dtype).eps
    return probs.clamp(eps, 1 - eps)


def open_unit(value: Tensor) -> Tensor:
    """Keep values inside (0, 1), while letting them come as near to 0 as the dtype allows."""
    limits = finfo(value.dtype)
    return value.clamp(limits.tiny, 1 - limits.eps)


def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    """The inverse of `logits_to_probs`. It is always finite."""
    probs = clamp_probs(probs)
    return probs.log() - (-probs).log1p() if is_binary else probs.log()


class lazy_property(Generic[Result]):
    """A property that is computed once, in grad mode, so that a first use under `no_grad` loses no gradient."""

    def __init__(self, wrapped: Callable[[Any], Result]) -> None:
        self.wrapped, self.__doc__ = wrapped, wrapped.__doc__

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> lazy_property[Result]: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None) -> Result: ...
    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        with enable_grad():
            value = self.wrapped(instance)
        setattr(instance, self.wrapped.__name__, value)
        return value


def _triangle(n: int, diag: int) -> Tensor:
    if not -n <= diag < n:
        raise ValueError(f"diag ({diag}) provided is outside [{-n}, {n - 1}].")
    return ops.ones(n, n).tril(diag).bool()


def tril_matrix_to_vec(mat: Tensor, diag: int = 0) -> Tensor:
    """The lower triangle of each matrix, row by row."""
    return mat[..., _triangle(mat.shape[-1], diag)]


def triangle_side(length: int, diag: int) -> int:
    """The side of the matrix whose lower triangle, up to the diagonal `diag`, has `length` elements."""
    whole = length + max(diag, 0) * (diag + 1)  # with the two corners that the matrix cuts off
    side = math.isqrt(2 * whole)
    if side * (side + 1) != 2 * whole:
        raise ValueError(f"The size of last dimension is {length} which cannot be expressed as a lower triangular part")
    return side - diag


def vec_to_tril_matrix(vec: Tensor, diag: int = 0) -> Tensor:
    """The inverse of `tril_matrix_to_vec`, with zeros above the triangle."""
    n = triangle_side(vec.shape[-1], diag)
    mat = vec.new_zeros(*vec.shape[:-1], n, n)
    mat[..., _triangle(n, diag)] = vec
    return mat
