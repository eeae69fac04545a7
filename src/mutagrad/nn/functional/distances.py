"""Distances and similarities between vectors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ... import ops
from ...backends import fused
from ...backends.reductions import dots, squares
from ...backends.runtime import native_for, native_module
from ...core.dtypes import Array
from ...core.shapes import Shape
from ...core.state import thread
from ...core.tensor import Tensor, check_tensor
from ...ops.arguments import reduced_dims
from ...ops.fused import Fused
from .arguments import check_floating


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors along `dim`. A length counts as at least `eps`."""
    check_tensor(x1, "cosine_similarity", "x1")
    check_tensor(x2, "cosine_similarity", "x2")
    dtype = x1.dtype if x1._array.dtype is x2._array.dtype else ops.result_type(x1, x2)
    if not dtype.is_floating_point:
        raise RuntimeError(f"expected common dtype to be floating point, yet common dtype is {dtype.title}")
    if eps < 0:
        raise RuntimeError(f"eps must be non-negative, got: {eps}")
    if x1._array.dtype is not x2._array.dtype:
        x1, x2 = x1.to(dtype), x2.to(dtype)
    if x1._array.shape != x2._array.shape:
        x1, x2 = ops.broadcast_tensors(x1, x2)
    dims = reduced_dims(dim, x1._array.ndim)
    if dtype.numpy.char in "fd" and dims and eps > 0 and not thread.state.strict:  # it saves more than PyTorch does
        return _cosine.result(x1, x2, dims, eps, _cosine_by_parts)
    return _cosine_by_parts(x1, x2, dims, eps)


def _cosine_by_parts(x1: Tensor, x2: Tensor, dim: Shape, eps: float) -> Tensor:
    a, b = (x / x.norm(2, dim, True).clamp_min(eps) for x in (x1, x2))
    return (a * b).sum(dim)


def _cosines(x1: Array, x2: Array, dim: Shape, eps: float) -> tuple[Array, Array, Array]:
    """With the lengths, which keep their dimensions."""
    first, second = np.sqrt(squares(x1, dim, True)), np.sqrt(squares(x2, dim, True))
    out = dots(x1, x2, dim) / (np.maximum(first, eps) * np.maximum(second, eps))
    return np.asarray(out.squeeze(dim), order="C"), first, second


_blend = fused(lambda xp, own, other, pull, push: other * pull - own * push, np)


def _cosine_gradients(
    wanted: Sequence[bool], g: Array, x1: Array, x2: Array, first: Array, second: Array, dim: Shape, eps: float
) -> list[Array | None]:
    pull = g.reshape(first.shape) / (np.maximum(first, eps) * np.maximum(second, eps))
    along = pull * dots(x1, x2, dim)
    return [
        _blend(own, other, pull, np.where(length >= eps, along / length / length, 0)) if needed else None
        for needed, own, other, length in zip(wanted, (x1, x2), (x2, x1), (first, second))
    ]


_cosine = Fused(
    "cosine_similarity", _cosines, _cosine_gradients, ["x1", "x2"],
    options=["dim", "eps"], extras=["first", "second"], node="SumBackward1",
)  # fmt: skip


def pairwise_distance(x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> Tensor:
    """The p-norm of `x1 - x2 + eps` along the last dimension."""
    return (ops.sub(x1, x2) + float(eps)).norm(p, -1, keepdim)


def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """The p-norm distance of each row from each later row, in one line."""
    check_floating(input, "pdist")
    if input._array.ndim != 2:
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
