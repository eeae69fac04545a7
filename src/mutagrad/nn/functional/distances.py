"""Distances and similarities between vectors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ... import ops
from ...backends.runtime import native_for, native_module
from ...core.tensor import Tensor, check_tensor
from ...ops.fused import Fused
from .arguments import check_floating


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors along `dim`. A length counts as at least `eps`."""
    check_tensor(x1, "cosine_similarity", "x1")
    check_tensor(x2, "cosine_similarity", "x2")
    dtype = x1.dtype if x1.dtype is x2.dtype else ops.result_type(x1, x2)
    if not dtype.is_floating_point:
        raise RuntimeError(f"expected common dtype to be floating point, yet common dtype is {dtype.title}")
    if eps < 0:
        raise RuntimeError(f"eps must be non-negative, got: {eps}")
    pair: Sequence[Tensor] = (x1, x2) if x1.dtype is x2.dtype else (x1.to(dtype), x2.to(dtype))
    pair = pair if x1._array.shape == x2._array.shape else ops.broadcast_tensors(*pair)
    a, b = (x / x.norm(2, dim, True).clamp_min(eps) for x in pair)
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
    if p == 2 and len(input._array) > 1 and native_for(input._array):
        return _euclidean.result(input, p, _pair_distances)
    return _pair_distances(input, p)


_euclidean = Fused(
    "pdist",
    lambda input, p: native_module("pairs").distances(input),
    lambda wanted, g, input, out: [native_module("pairs").distances_grad(g, input, out)],
    ["input"],
    options=["p"],
)


def _pair_distances(input: Tensor, p: float) -> Tensor:
    first, second = map(ops.tensor, np.triu_indices(len(input), 1))
    differences = input[first] - input[second]
    return differences.norm(p, 1) if input.shape[1] else differences.sum(1)
