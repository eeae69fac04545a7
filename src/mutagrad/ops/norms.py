"""Norms of vectors."""

from __future__ import annotations

import math

import numpy as np

from ..backends import fused
from ..backends.copies import as_dtype
from ..backends.portable.reductions import SHORT
from ..backends.reductions import extreme, squares, total
from ..core import dtypes
from ..core.dtypes import FLOAT16, FLOAT32, Array
from ..core.registry import function_and_method
from ..core.shapes import Dims, Shape
from ..core.tensor import Tensor
from ..core.xp import ARRAYS, Namespace, Value
from .arguments import reduced_dims
from .declare import RowMajor
from .matrices import linalg
from .reductions import OVER_DIMS, converted, count, in_one_pass, kept, shared_by_ties


def sum_of_squares(a: Array) -> float:
    """Of all the elements of a float32 or float64 array, in one pass."""
    flat = a.ravel("K")
    if len(flat) <= SHORT:
        return float(flat.dot(flat))
    rows, rest = flat[len(flat) % SHORT :].reshape(-1, SHORT), flat[: len(flat) % SHORT]
    return sum(np.vecdot(rows, rows).tolist(), float(rest.dot(rest)))


_powers = fused(lambda xp, a, ord: xp.abs(a) ** ord, ARRAYS)
_signed = in_one_pass(lambda xp, g, a: g * xp.sgn(a))
_slopes = in_one_pass(
    lambda xp, power, g, a, out: g * xp.where((out == 0) | (a == 0), 0, xp.sgn(a) * (xp.abs(a) / out) ** power)
)


def array_norm(a: Array, dim: Shape, keepdim: bool, ord: float) -> Array:
    if ord == 2 and a.dtype.char in "fd":
        if len(dim) == a.ndim and not keepdim:
            return np.array(math.sqrt(sum_of_squares(a)), a.dtype)
        return np.sqrt(squares(a, dim, keepdim))
    dtype, a = a.real.dtype, as_dtype(a, FLOAT32) if a.dtype is FLOAT16 else a
    if (ord < 0 or ord == math.inf) and not count(a.shape, dim):
        raise RuntimeError(f"linalg.vector_norm cannot compute the {ord:g} norm on an empty dimension")
    if math.isinf(ord):
        return extreme(np.asarray(ARRAYS.abs(a)), dim, keepdim, ord > 0).astype(dtype)
    if ord == 0:
        return total(a != 0, dim, keepdim).astype(dtype)
    if ord == 1:
        return total(ARRAYS.abs(a), dim, keepdim).astype(dtype)
    return (total(_powers(a, ord) if ord not in (0.5, 2) else abs(a) ** ord, dim, keepdim) ** (1 / ord)).astype(dtype)


def over_norm(xp: Namespace, g: Value, norm: Value) -> Value:
    """`g / norm`, with the value 0 and finite derivatives where the norm is 0."""
    zero = norm == 0
    return xp.where(zero, 0, g / xp.where(zero, 1, norm)) if xp is not ARRAYS or np.count_nonzero(zero) else g / norm


def norm_rule(xp: Namespace, g: Value, a: Value, out: Value, dim: Shape, ord: float) -> Value:
    g, out = kept(g, a.shape, dim), kept(out, a.shape, dim)
    if ord == 0:
        return xp.zeros_like(a)
    if ord == 1:
        return _signed(xp, g, a)
    if ord == 2:
        return xp.mul(a, over_norm(xp, g, out))
    if math.isinf(ord):
        return shared_by_ties(xp, g, xp.abs(a), out, dim) * xp.sgn(a)
    return _slopes(xp, ord - 1, g, a, out)


_norm = RowMajor(
    "vector_norm", array_norm, a=norm_rule, options=(*OVER_DIMS, "ord"), holomorphic=False, fresh=True,
    node="LinalgVectorNormBackward0",
)  # fmt: skip


def checked_input(function: str, input: Tensor, dtype: dtypes.dtype | None) -> Tensor:
    """The input of a norm, in the dtype that it is to be computed in."""
    if input._array.dtype.kind in "biu":
        raise RuntimeError(f"{function}: Expected a floating point or complex tensor as input. Got {input.dtype.title}")
    if dtype is not None and (
        dtype.is_complex != input.dtype.is_complex or not np.can_cast(input.dtype.numpy, dtype.numpy)
    ):
        raise RuntimeError(
            f"{function}: the dtype of the input ({input.dtype.title}) should be convertible without narrowing to the "
            f"specified dtype ({dtype.title}), and both real or both complex"
        )
    return converted(input, dtype)


@function_and_method(out=True)
def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    dtype: dtypes.dtype | None = None,
) -> Tensor:
    """The vector p-norm over the given dimensions, or all. "fro" is the 2-norm, and "nuc" a matrix's nuclear norm."""
    if isinstance(p, str) and p != "fro":
        if p != "nuc":
            raise RuntimeError(f"only valid string values are 'fro' and 'nuc', found {p}")
        return linalg().norm(input, p, dim, keepdim, dtype=dtype)
    ord = 2 if p is None or isinstance(p, str) else float(p)
    if dtype is not None or input._array.dtype.kind != "f":
        input = checked_input("linalg.vector_norm", input, dtype)
    return _norm.call(input, reduced_dims(dim, input._array.ndim), keepdim, ord)
