"""Norms of vectors."""

from __future__ import annotations

import math

import numpy as np

from ..core import dtypes
from ..core.dtypes import FLOAT16, FLOAT32, Array
from ..core.registry import function_and_method
from ..core.shapes import Dims, Shape, wrap_dims
from ..core.tensor import Tensor
from ..core.xp import Namespace, Value
from .declare import RowMajor
from .reductions import OVER_DIMS, converted, count, kept, shared_by_ties, total


def _vector_norm(a: Array, dim: Shape, keepdim: bool, ord: float) -> Array:
    size, dtype = abs(a.astype(FLOAT32) if a.dtype is FLOAT16 else a), a.real.dtype
    if (ord < 0 or ord == math.inf) and not count(a.shape, dim):
        raise RuntimeError(f"linalg.vector_norm cannot compute the {ord:g} norm on an empty dimension")
    if math.isinf(ord):
        return (np.max if ord > 0 else np.min)(size, dim, keepdims=keepdim).astype(dtype)
    if ord == 0:
        return total(size != 0, dim, keepdim).astype(dtype)
    return (total(size**ord, dim, keepdim) ** (1 / ord)).astype(dtype)


def _norm_rule(xp: Namespace, g: Value, a: Value, out: Value, dim: Shape, ord: float) -> Value:
    g, out = kept(g, a.shape, dim), kept(out, a.shape, dim)
    if ord == 0:
        return xp.zeros_like(a)
    if ord == 1:
        return g * xp.sgn(a)
    if ord == 2:
        return g * xp.where(out == 0, 0, a / out)
    if math.isinf(ord):
        return shared_by_ties(xp, g, xp.abs(a), out, dim) * xp.sgn(a)
    return g * xp.where((out == 0) | (a == 0), 0, xp.sgn(a) * (xp.abs(a) / out) ** (ord - 1))


_norm = RowMajor(
    "vector_norm", _vector_norm, a=_norm_rule, options=(*OVER_DIMS, "ord"), holomorphic=False,
    node="LinalgVectorNormBackward0",
)  # fmt: skip


@function_and_method(out=True)
def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    dtype: dtypes.dtype | None = None,
) -> Tensor:
    """The vector p-norm over the given dimensions, or all. "fro" is the 2-norm."""
    if isinstance(p, str) and p != "fro":
        raise NotImplementedError(f"norm(): p must be a number or 'fro', not {p!r}")
    ord = 2 if p is None or isinstance(p, str) else float(p)
    if input._array.dtype.kind not in "fc":
        raise RuntimeError(f"norm(): Expected a floating point or complex tensor as input. Got {input.dtype.title}")
    if dtype is not None and (
        dtype.is_complex != input.dtype.is_complex or not np.can_cast(input.dtype.numpy, dtype.numpy)
    ):
        raise RuntimeError(
            f"norm(): the dtype of the input ({input.dtype.title}) should be convertible without narrowing to the "
            f"specified dtype ({dtype.title}), and both real or both complex"
        )
    return _norm(converted(input, dtype), wrap_dims(dim, input.ndim), keepdim, ord)
