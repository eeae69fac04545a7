"""Sums, means, products, norms and variances over dimensions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.dtypes import FLOAT16, FLOAT32, FLOAT64, INT64, Array
from ..core.lines import warn
from ..core.op import Op
from ..core.registry import function_and_method, method, named
from ..core.shapes import Dims, Shape, broadcasts_to, integers, wrap_dim, wrap_dims
from ..core.tensor import Tensor
from ..core.xp import Namespace, Value

OVER_DIMS = ("dim", "keepdim")


def count(shape: Shape, dim: Shape) -> int:
    return math.prod([shape[d] for d in dim])


def kept(value: Value, shape: Shape, dim: Shape) -> Value:
    """The result of a reduction, or its gradient, with the reduced dimensions as size 1."""
    return value.reshape(tuple([1 if d in dim else size for d, size in enumerate(shape)]))


def total(a: Array, dim: Shape, keepdim: bool) -> Array:
    dtype = a.dtype
    if dtype.kind in "biu":
        return np.add.reduce(a, dim, INT64, None, keepdim)
    # NumPy adds pairwise only along contiguous memory. Elsewhere a long sum needs more precision.
    if dtype is FLOAT16 or (dtype is FLOAT32 and a.size > 4096 and count(a.shape, dim) > 4096 and not _in_runs(a, dim)):
        return np.add.reduce(a, dim, FLOAT64, None, keepdim).astype(dtype)
    return np.add.reduce(a, dim, None, None, keepdim)


def _in_runs(a: Array, dim: Shape) -> bool:
    return a.flags.c_contiguous and min(dim) == a.ndim - len(dim)


def _mean(a: Array, dim: Shape, keepdim: bool) -> Array:
    wide = a.astype(FLOAT32) if a.dtype is FLOAT16 else a
    return (total(wide, dim, keepdim) / count(a.shape, dim)).astype(a.dtype, copy=False)


def _spread(xp: Namespace, g: Value, a_shape: Shape, dim: Shape) -> Value:
    return xp.expand(kept(g, a_shape, dim) if g.ndim else g, a_shape)


def _mean_rule(xp: Namespace, g: Value, a_shape: Shape, dim: Shape) -> Value:
    return _spread(xp, g / count(a_shape, dim), a_shape, dim)


def _sum_to_size(a: Array, shape: Shape) -> Array:
    lead = a.ndim - len(shape)
    ones = [lead + d for d, size in enumerate(shape) if size == 1 and a.shape[lead + d] != 1]
    return np.asarray(total(a, (*range(lead), *ones), False), a.dtype).reshape(shape)


_sum_all = Op("sum_all", total, a=_spread, options=OVER_DIMS, node="SumBackward0")
_sum = Op("sum", total, a=_spread, options=OVER_DIMS, node="SumBackward1")
_mean_all = Op("mean_all", _mean, a=_mean_rule, options=OVER_DIMS, node="MeanBackward0")
_mean_op = Op("mean", _mean, a=_mean_rule, options=OVER_DIMS, node="MeanBackward1")
_sum_to = Op(
    "sum_to_size", _sum_to_size, a=lambda xp, g, a_shape: xp.expand(g, a_shape),
    options=["size"], node="SumBackward1",
)  # fmt: skip


def _as(input: Tensor, dtype: dtypes.dtype | None) -> Tensor:
    return input if dtype is None else input.to(dtype)


def inexact(function: str, input: Tensor) -> Tensor:
    if input._array.dtype.kind not in "fc":
        raise RuntimeError(
            f"{function}(): could not infer output dtype. Input dtype must be either a floating point or "
            f"complex dtype. Got: {input.dtype.title}"
        )
    return input


@function_and_method(out=True)
def sum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The sum over the given dimensions, or all. Integers add up as int64."""
    op = _sum_all if dim is None else _sum
    return _as(op(_as(input, dtype), wrap_dims(dim, input._array.ndim), keepdim), dtype)


@method()
def sum_to_size(input: Tensor, *size: Any) -> Tensor:
    """The sum over the dimensions that broadcasting from `size` would add."""
    shape = integers(size)
    if not broadcasts_to(shape, input._array.shape):
        raise RuntimeError(f"size {list(shape)} is not expandable to size {list(input.shape)}.")
    return input if shape == input._array.shape else _sum_to(input, shape)


@function_and_method(out=True)
def mean(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The mean over the given dimensions, or all."""
    op = _mean_all if dim is None else _mean_op
    return op(inexact("mean", _as(input, dtype)), wrap_dims(dim, input._array.ndim), keepdim)


def _products_before(xp: Namespace, rows: Value) -> Value:
    """The product of the elements before each, by doubling. It has no division, so zeros are safe at any order."""
    last, length, dtype = rows.ndim - 1, rows.shape[-1], xp.raw(rows).dtype

    def shifted(value: Value, by: int) -> Value:
        ones = xp.constant(np.ones((*rows.shape[:-1], by), dtype))
        return xp.cat((ones, xp.slice(value, last, 0, length - by, 1)), last)

    result, reach = shifted(rows, 1), 1
    while reach < length:
        result, reach = result * shifted(result, reach), 2 * reach
    return result


def _prod_rule(xp: Namespace, g: Value, a: Value, out: Value, dim: Shape) -> Value:
    if xp.raw(a).all():
        return kept(g * out, a.shape, dim) / a
    if len(dim) == 1:
        rows = xp.transpose(a, dim[0], a.ndim - 1)
    else:
        rows = a.reshape(-1)
    last = (rows.ndim - 1,)
    others = _products_before(xp, rows) * xp.flip(_products_before(xp, xp.flip(rows, last)), last)
    return kept(g, a.shape, dim) * (
        xp.transpose(others, dim[0], a.ndim - 1) if len(dim) == 1 else others.reshape(a.shape)
    )


_prod = Op(
    "prod", lambda a, dim, keepdim: np.prod(a, dim, INT64 if a.dtype.kind in "biu" else None, keepdims=keepdim),
    a=_prod_rule, options=OVER_DIMS,
)  # fmt: skip


@function_and_method(out=True)
def prod(input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The product over one dimension, or all."""
    dims = wrap_dims(None if dim is None else wrap_dim(dim, input.ndim), input.ndim)
    return _as(_prod(_as(input, dtype), dims, keepdim), dtype)


def _running_sum(a: Array, dim: int) -> Array:
    wide = {"f": FLOAT64, "c": np.complex128}.get(a.dtype.kind, INT64)
    return np.cumsum(a, dim, wide).astype(INT64 if wide is INT64 else a.dtype, copy=False).reshape(a.shape)


def _cumsum_rule(xp: Namespace, g: Value, dim: int) -> Value:
    return xp.flip(xp.cumsum(xp.flip(g, (dim,)), dim), (dim,)) if g.ndim else g


_cumsum = Op("cumsum", _running_sum, a=_cumsum_rule, options=["dim"])


@function_and_method(out=True)
def cumsum(input: Tensor, dim: int, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The running sum along a dimension."""
    return _as(_cumsum(_as(input, dtype), wrap_dim(dim, input.ndim)), dtype)


def _variance(a: Array, dim: Shape, keepdim: bool, correction: float) -> Array:
    wide = a.astype(np.promote_types(a.dtype, FLOAT64))
    spread = total(abs(wide - _mean(wide, dim, True)) ** 2, dim, keepdim)
    return (spread / max(count(a.shape, dim) - correction, 0)).astype(a.real.dtype)


def _var_rule(xp: Namespace, g: Value, a: Value, dim: Shape, correction: float) -> Value:
    freedom = max(count(a.shape, dim) - correction, 0)
    return kept(g, a.shape, dim) * (a - xp.mean(a, dim, True)) * (2 / freedom if freedom else math.inf)


def _std_rule(xp: Namespace, g: Value, a: Value, out: Value, dim: Shape, correction: float) -> Value:
    return _var_rule(xp, xp.where(out == 0, 0, g / (2 * out)), a, dim, correction)


_SPREAD = {"options": (*OVER_DIMS, "correction"), "holomorphic": False}
_var = Op("var", _variance, a=_var_rule, **_SPREAD)  # type: ignore[arg-type]
_std = Op("std", lambda *args: np.sqrt(_variance(*args)), a=_std_rule, **_SPREAD)  # type: ignore[arg-type]


def _dispersion(
    op: Op, input: Tensor, dim: Any, unbiased: bool | None, keepdim: bool, correction: float | None
) -> Tensor:
    if isinstance(dim, bool):
        dim, unbiased = None, dim
    if input._array.dtype.kind not in "fc":
        raise RuntimeError("std and var only support floating point and complex dtypes")
    if correction is None:
        correction = 1 if unbiased is None else int(unbiased)
    elif unbiased is not None:
        raise TypeError(f"{op.name}(): give either unbiased or correction")
    dims = wrap_dims(dim, input.ndim)
    if count(input._array.shape, dims) <= correction:
        warn(f"{op.name}(): degrees of freedom is <= 0. Correction should be strictly less than the reduction factor.")
    return op(input, dims, keepdim, correction)


@function_and_method(out=True)
def var(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """The variance. The count is lowered by `correction`, which is 1 unless `unbiased` is false."""
    return _dispersion(_var, input, dim, unbiased, keepdim, correction)


@function_and_method(out=True)
def std(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """The square root of `var`."""
    return _dispersion(_std, input, dim, unbiased, keepdim, correction)


def _vector_norm(a: Array, dim: Shape, keepdim: bool, ord: float) -> Array:
    size, dtype = abs(a.astype(FLOAT32) if a.dtype is FLOAT16 else a), a.real.dtype
    if math.isinf(ord):
        if not count(a.shape, dim):
            raise RuntimeError(f"linalg.vector_norm cannot compute the {ord} norm on an empty dimension")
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


def shared_by_ties(xp: Namespace, g: Value, a: Value, out: Value, dim: Shape) -> Value:
    """Split the gradient of an extreme among the elements that reach it. `g` and `out` have kept dimensions."""
    values, extreme = xp.raw(a), xp.raw(out)
    ties = (values == extreme) | ((values != values) & (extreme != extreme))
    counts = np.sum(ties, dim, keepdims=True).astype(xp.raw(g).dtype)
    return xp.where(xp.constant(ties), g / xp.constant(counts), 0)


_norm = Op(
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
    return _norm(inexact("norm", _as(input, dtype)), wrap_dims(dim, input.ndim), keepdim, ord)


def _truth(name: str, test: Any, doc: str) -> None:
    def forward(a: Array, dim: Shape, keepdim: bool) -> Array:
        return test(a, dim, keepdims=keepdim).astype(a.dtype if a.dtype == np.uint8 else bool)

    op = Op(name, forward, a=None, options=OVER_DIMS)

    def truth(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
        return op(input, () if dim == () or dim == [] else wrap_dims(dim, input.ndim), keepdim)

    function_and_method(out=True)(named(truth, name, doc))


_truth("all", np.all, "Whether all elements are true, over the given dimensions or all.")
_truth("any", np.any, "Whether any element is true, over the given dimensions or all.")
