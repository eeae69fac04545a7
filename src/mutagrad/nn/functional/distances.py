"""Distances and similarities between vectors."""

from __future__ import annotations

import numpy as np

from ... import ops
from ...core.tensor import Tensor, check_tensor
from .arguments import check_floating


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors along `dim`. A length counts as at least `eps`."""
    check_tensor(x1, "cosine_similarity", "x1")
    check_tensor(x2, "cosine_similarity", "x2")
    dtype = ops.result_type(x1, x2)
    if not dtype.is_floating_point:
        raise RuntimeError(f"expected common dtype to be floating point, yet common dtype is {dtype.title}")
    if eps < 0:
        raise RuntimeError(f"eps must be non-negative, got: {eps}")
    a, b = (x / x.norm(2, dim, keepdim=True).clamp_min(eps) for x in ops.broadcast_tensors(x1.to(dtype), x2.to(dtype)))
    return (a * b).sum(dim)


def pairwise_distance(x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> Tensor:
    """The p-norm of `x1 - x2 + eps` along the last dimension."""
    return (ops.sub(x1, x2) + float(eps)).norm(p, -1, keepdim)


def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """The p-norm distance of each row from each later row, in one line."""
    check_floating(input, "pdist")
    if input.ndim != 2:
        raise RuntimeError(f"pdist only supports 2D tensors, got: {input.ndim}D")
    if p < 0:
        raise RuntimeError("pdist only supports non-negative p values")
    first, second = map(ops.tensor, np.triu_indices(len(input), 1))
    differences = input[first] - input[second]
    return differences.norm(p, 1) if input.shape[1] else differences.sum(1)
