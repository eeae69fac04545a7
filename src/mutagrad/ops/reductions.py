"""Sums, means, products and truth over dimensions."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ..backends import Fusion, lines
from ..backends.copies import as_dtype
from ..backends.portable.reductions import reduced
from ..backends.reductions import product, total, total_of_numbers
from ..core import dtypes
from ..core.dtypes import FLOAT16, FLOAT32, FLOAT64, INT64, Array
from ..core.op import Op
from ..core.registry import function_and_method, method, named
from ..core.shapes import Dims, Shape, broadcasts_to, integers, wrap_dim, wrap_dims
from ..core.tensor import Tensor
from ..core.xp import ARRAYS, Namespace, Value
from .arguments import reduced_dims
from .declare import RowMajor, forms, renamed

OVER_DIMS = ("dim", "keepdim")


@lru_cache(maxsize=1024)
def count(shape: Shape, dim: Shape) -> int:
    return math.prod([shape[d] for d in dim])


@lru_cache(maxsize=1024)
def _kept_shape(shape: Shape, dim: Shape) -> Shape:
    return tuple([1 if d in dim else size for d, size in enumerate(shape)])


def kept(value: Value, shape: Shape, dim: Shape) -> Value:
    """The result of a reduction, or its gradient, with the reduced dimensions as size 1."""
    return value.reshape(_kept_shape(shape, dim))


def average(a: Array, dim: Shape, keepdim: bool) -> Array:
    if a.dtype is FLOAT32 or a.dtype is FLOAT64:
        return total(a, dim, keepdim) / count(a.shape, dim)
    wide = as_dtype(a, FLOAT32) if a.dtype is FLOAT16 else a
    return (total(wide, dim, keepdim) / count(a.shape, dim)).astype(a.dtype, copy=False)


def _spread(xp: Namespace, g: Value, a_shape: Shape, dim: Shape) -> Value:
    return xp.expand(kept(g, a_shape, dim) if g.ndim else g, a_shape)


def _mean_rule(xp: Namespace, g: Value, a_shape: Shape, dim: Shape) -> Value:
    return _spread(xp, g / (count(a_shape, dim) or 1), a_shape, dim)


@lru_cache(maxsize=1024)
def _added_dims(full: Shape, shape: Shape) -> Shape:
    """The dimensions that broadcasting from `shape` to `full` adds or stretches."""
    lead = len(full) - len(shape)
    return (*range(lead), *[lead + d for d, size in enumerate(shape) if size == 1 and full[lead + d] != 1])


def _sum_to_size(a: Array, shape: Shape) -> Array:
    return np.asarray(total(a, _added_dims(a.shape, shape), False), a.dtype).reshape(shape)


def _nansum_rule(xp: Namespace, g: Value, a: Value, dim: Shape) -> Value:
    return xp.where(xp.eq(a, a), _spread(xp, g, a.shape, dim), 0)


# `total` widens bfloat16 as it reads, and the rule only moves values.
_sum_all = RowMajor("sum_all", total, a=_spread, options=OVER_DIMS, moves=True, node="SumBackward0")
_sum = RowMajor("sum", total, a=_spread, options=OVER_DIMS, moves=True, node="SumBackward1")
_nansum = RowMajor("nansum", total_of_numbers, a=_nansum_rule, options=OVER_DIMS, fresh=True)
_mean_all = RowMajor("mean_all", average, a=_mean_rule, options=OVER_DIMS, node="MeanBackward0")
_mean_op = RowMajor("mean", average, a=_mean_rule, options=OVER_DIMS, node="MeanBackward1")
Op(
    "sum_to_size", _sum_to_size, a=lambda xp, g, a_shape: xp.expand(g, a_shape),
    options=["size"], node="SumBackward1",
)  # fmt: skip


def converted(input: Tensor, dtype: dtypes.dtype | None) -> Tensor:
    """What a reduction's `dtype=` does."""
    return input if dtype is None else input.to(dtype)


@function_and_method(out=True)
def sum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The sum over the given dimensions, or all. Integers add up as int64."""
    op, dims = _sum_all if dim is None else _sum, reduced_dims(dim, input._array.ndim)
    return op(input, dims, keepdim) if dtype is None else op(input.to(dtype), dims, keepdim).to(dtype)


@method()
def sum_to_size(input: Tensor, *size: Any) -> Tensor:
    """The sum over the dimensions that broadcasting from `size` would add."""
    shape = integers(size)
    if not broadcasts_to(shape, input._array.shape):
        raise RuntimeError(f"size {list(shape)} is not expandable to size {list(input.shape)}.")
    if shape == input._array.shape:
        return input
    summed = _sum(input, _added_dims(input._array.shape, shape), True)
    return summed if summed._array.shape == shape else summed.view(shape)


@function_and_method(out=True)
def mean(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The mean over the given dimensions, or all."""
    op, input = _mean_all if dim is None else _mean_op, input if dtype is None else input.to(dtype)
    if input._array.dtype.kind in "biu":
        raise RuntimeError(
            f"mean(): could not infer output dtype. {'Input' if dtype is None else 'Optional'} dtype must be either "
            f"a floating point or complex dtype. Got: {input.dtype.title}"
        )
    return op(input, reduced_dims(dim, input._array.ndim), keepdim)


@function_and_method(out=True)
def nansum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """`sum` of the elements that are not NaN."""
    if input._array.dtype.kind == "f" and dtype is None:
        return _nansum(input, reduced_dims(dim, input._array.ndim), keepdim)
    return sum(input.masked_fill(input.isnan(), 0), dim, keepdim, dtype=dtype)


@function_and_method(out=True)
def nanmean(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """`mean` of the elements that are not NaN."""
    if input._array.dtype.kind in "biu":
        raise RuntimeError(
            f"nanmean(): expected input to have floating point or complex dtype but got {input.dtype.title}"
        )
    return nansum(input, dim, keepdim, dtype=dtype) / sum(~input.isnan(), dim, keepdim)


def in_one_pass(formula: Callable[..., Value]) -> Callable[..., Value]:
    """An elementwise `formula(xp, *values)` for use in a rule. On arrays it may run as one loop."""
    loop = Fusion(formula, ARRAYS, partial(formula, ARRAYS))

    def apply(xp: Namespace, *values: Value) -> Value:
        if xp is not ARRAYS:
            return formula(xp, *values)
        return (loop.on_halves if (last := values[-1]).dtype is FLOAT16 and last.ndim else loop.call)(*values)

    return apply


def shifted(xp: Namespace, value: Value, dim: int, by: int, fill: float) -> Value:
    """The elements moved up a dimension, or down if `by` is negative, with `fill` in the places that they leave."""
    array = xp.raw(value)
    length = array.shape[dim]
    gap = xp.constant(np.full((*array.shape[:dim], abs(by), *array.shape[dim + 1 :]), fill, array.dtype))
    rest = xp.slice(value, dim, max(-by, 0), length - max(by, 0), 1)
    return xp.cat((gap, rest) if by > 0 else (rest, gap), dim)


def _products_before(xp: Namespace, rows: Value) -> Value:
    """The product of the elements before each, by doubling. It has no division, so zeros are safe at any order."""
    last = rows.ndim - 1
    result, reach = shifted(xp, rows, last, 1, 1), 1
    while reach < rows.shape[-1]:
        result, reach = result * shifted(xp, result, last, reach, 1), 2 * reach
    return result


def _prod_rule(xp: Namespace, g: Value, a: Value, out: Value, dim: Shape) -> Value:
    if xp.values(xp.computed(np.all, a)):
        return kept(g * out, a.shape, dim) / a
    rows = xp.transpose(a, dim[0], a.ndim - 1) if len(dim) == 1 else a.reshape(-1)
    last = (rows.ndim - 1,)
    others = _products_before(xp, rows) * xp.flip(_products_before(xp, xp.flip(rows, last)), last)
    others = xp.transpose(others, dim[0], a.ndim - 1) if len(dim) == 1 else others.reshape(a.shape)
    return kept(g, a.shape, dim) * others


_prod = RowMajor("prod", product, a=_prod_rule, options=OVER_DIMS, fresh=True)
_prod_along = renamed(_prod, "ProdBackward1")


@function_and_method(out=True)
def prod(input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The product over one dimension, or all."""
    op, dims = (_prod, None) if dim is None else (_prod_along, wrap_dim(dim, input.ndim))
    return converted(op(converted(input, dtype), wrap_dims(dims, input.ndim), keepdim), dtype)


def running(combine: np.ufunc, a: Array, dim: int) -> Array:
    """Accumulate along a dimension in the widest dtype of its kind, as PyTorch does."""
    if a.ndim and a.dtype.char in "efd" and combine is not np.logaddexp:
        return lines.running(a, dim, combine is np.multiply)
    if a.ndim and a.dtype.kind in "biu" and combine is not np.logaddexp:
        return lines.running(a if a.dtype is INT64 else a.astype(INT64), dim, combine is np.multiply)
    wide: Any = {"f": FLOAT64, "c": np.complex128}.get(a.dtype.kind, INT64)
    result = combine.accumulate(a if a.ndim else a[None], dim, wide)
    return result.astype(INT64 if wide is INT64 else a.dtype, copy=False).reshape(a.shape)


def sums_from(xp: Namespace, g: Value, dim: int) -> Value:
    """The sum from each element to the end of a dimension."""
    if type(g) is np.ndarray and g.ndim and g.dtype.char in "efd":
        return lines.running(g, dim, backwards=True)
    return xp.flip(xp.cumsum(xp.flip(g, (dim,)), dim), (dim,)) if g.ndim else xp.clone(g)


_cumsum, _cumsum_ = forms(RowMajor("cumsum", partial(running, np.add), a=sums_from, options=["dim"], fresh=True))


@function_and_method(out=True)
def cumsum(input: Tensor, dim: int, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The running sum along a dimension."""
    dim = wrap_dim(dim, input._array.ndim)
    return _cumsum(input, dim) if dtype is None else _cumsum(input.to(dtype), dim).to(dtype)


def check_same_dtype(input: Tensor, dtype: dtypes.dtype | None) -> None:
    if dtype not in (None, input.dtype):
        raise RuntimeError(f"Bad in-place call: input tensor dtype {input.dtype} and output dtype {dtype} should match")


@method()
def cumsum_(input: Tensor, dim: int, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """`cumsum`, in place."""
    check_same_dtype(input, dtype)
    return _cumsum_(input, wrap_dim(dim, input.ndim))


def shared_by_ties(xp: Namespace, g: Value, a: Value, out: Value, dim: Shape) -> Value:
    """Split the gradient of an extreme among the elements that reach it. `g` and `out` have kept dimensions."""
    ties = xp.eq(a, out)
    if xp is not ARRAYS or np.count_nonzero(out != out):
        ties = ties | ((a != a) & (out != out))
    if xp is not ARRAYS or np.count_nonzero(ties) != out.size:
        g = g / xp.cast(xp.sum(ties, dim, True), xp.raw(g).dtype)
    return xp.where(ties, g, 0)


def _truth(name: str, test: Any, doc: str) -> None:
    def forward(a: Array, dim: Shape, keepdim: bool) -> Array:
        if len(dim) == a.ndim and a.size <= 4096 and a.dtype.char == "?" and not keepdim:  # counting starts sooner
            return np.array(np.count_nonzero(a) >= (a.size if name == "all" else 1))
        found = reduced(test, a, dim, bool, keepdim)
        return found.astype(np.uint8) if a.dtype.char == "B" else found

    op = RowMajor(name, forward, a=None, options=OVER_DIMS)

    def truth(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
        return op(input, () if dim == () or dim == [] else reduced_dims(dim, input._array.ndim), keepdim)

    function_and_method(out=True)(named(truth, name, doc))


_truth("all", np.logical_and, "Whether all elements are true, over the given dimensions or all.")
_truth("any", np.logical_or, "Whether any element is true, over the given dimensions or all.")
