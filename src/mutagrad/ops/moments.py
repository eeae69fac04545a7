"""Variances and standard deviations."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from ..core.dtypes import FLOAT64, Array
from ..core.lines import warn
from ..core.op import Op
from ..core.registry import function_and_method
from ..core.shapes import Dims, Shape, wrap_dims
from ..core.tensor import Tensor
from ..core.xp import Namespace, Value
from .declare import RowMajor
from .reductions import OVER_DIMS, average, count, kept, total


def _variance(a: Array, dim: Shape, keepdim: bool, correction: float) -> Array:
    wide = a.astype(np.promote_types(a.dtype, FLOAT64))
    spread = total(abs(wide - average(wide, dim, True)) ** 2, dim, keepdim)
    return (spread / max(count(a.shape, dim) - correction, 0)).astype(a.real.dtype)


def _var_rule(xp: Namespace, g: Value, a: Value, dim: Shape, correction: float) -> Value:
    if not xp.raw(a).size:
        return xp.zeros_like(a)
    freedom = max(count(a.shape, dim) - correction, 0)
    return kept(g, a.shape, dim) * (a - xp.mean(a, dim, True)) * (2 / freedom if freedom else math.inf)


def _std_rule(xp: Namespace, g: Value, a: Value, out: Value, dim: Shape, correction: float) -> Value:
    return _var_rule(xp, xp.where(out == 0, 0, g / (2 * out)), a, dim, correction)


_spread = partial(RowMajor, options=(*OVER_DIMS, "correction"), holomorphic=False)
_var = _spread("var", _variance, a=_var_rule)
_std = _spread("std", lambda *args: np.sqrt(_variance(*args)), a=_std_rule)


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
