"""Variances and standard deviations."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from ..backends.reductions import variance
from ..core.dtypes import Array
from ..core.lines import warn
from ..core.op import Op
from ..core.registry import function, function_and_method, named
from ..core.shapes import Dims, Shape
from ..core.tensor import Tensor, check_tensor
from ..core.xp import Namespace, Value
from .arguments import reduced_dims
from .declare import RowMajor
from .reductions import OVER_DIMS, count, in_one_pass, kept


def _variance(root: bool, a: Array, dim: Shape, keepdim: bool, correction: float) -> Array:
    freedom = count(a.shape, dim) - correction
    return variance(a, dim, keepdim, freedom if freedom > 0 else 0, root)


_scaled_deviation = in_one_pass(lambda xp, scale, a, mean: scale * (a - mean))


def _var_rule(xp: Namespace, g: Value, a: Value, dim: Shape, correction: float) -> Value:
    if not xp.raw(a).size:
        return xp.zeros_like(a)
    freedom = max(count(a.shape, dim) - correction, 0)
    scale = kept(g * (2 / freedom if freedom else math.inf), a.shape, dim)
    return _scaled_deviation(xp, scale, a, xp.mean(a, dim, True))


def _std_rule(xp: Namespace, g: Value, a: Value, out: Value, dim: Shape, correction: float) -> Value:
    return _var_rule(xp, xp.where(out == 0, 0, g / (2 * out)), a, dim, correction)


_spread = partial(RowMajor, options=(*OVER_DIMS, "correction"), holomorphic=False, fresh=True)
_var = _spread("var", partial(_variance, False), a=_var_rule)
_std = _spread("std", partial(_variance, True), a=_std_rule)


def correction_of(name: str, unbiased: bool | None, correction: float | None) -> float:
    if correction is None:
        return 1 if unbiased is None else int(unbiased)
    if unbiased is not None:
        raise TypeError(f"{name}(): give either unbiased or correction")
    return correction


def _dispersion(
    op: Op, input: Tensor, dim: Any, unbiased: bool | None, keepdim: bool, correction: float | None
) -> Tensor:
    if isinstance(dim, bool):
        dim, unbiased = None, dim
    if input._array.dtype.kind in "biu":
        raise RuntimeError("std and var only support floating point and complex dtypes")
    correction = 1 if unbiased is correction is None else correction_of(op.name, unbiased, correction)
    dims = reduced_dims(dim, input._array.ndim)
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


def _declare_with_mean(op: Op) -> None:
    def with_mean(
        input: Tensor,
        dim: Dims = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = None,
    ) -> tuple[Tensor, Tensor]:
        spread = _dispersion(op, input, dim, unbiased, keepdim, correction)
        return spread, input.mean(None if isinstance(dim, bool) else dim, keepdim)

    function()(named(with_mean, f"{op.name}_mean", f"`{op.name}` and `mean`."))


_declare_with_mean(_var)
_declare_with_mean(_std)


def _check_weights(name: str, weights: Tensor, observations: int, floating: bool) -> None:
    check_tensor(weights, "cov", name)
    if weights.ndim > 1:
        raise RuntimeError(f"cov(): expected {name} to have one or fewer dimensions but got {weights.ndim}")
    if weights._array.dtype.kind not in ("f" if floating else "iu"):
        kind = "floating point" if floating else "integral"
        raise RuntimeError(f"cov(): expected {name} to have {kind} dtype but got {weights.dtype.title}")
    if weights.numel() != observations:
        raise RuntimeError(
            f"cov(): expected {name} to have the same numel as there are observations in the input but got "
            f"{weights.numel()} != {observations}"
        )
    if (weights < 0).any():
        raise RuntimeError(f"cov(): {name} cannot be negative")


@function_and_method()
def cov(
    input: Tensor, *, correction: int = 1, fweights: Tensor | None = None, aweights: Tensor | None = None
) -> Tensor:
    """The covariances of the rows. Each column is an observation, made `fweights` times and worth `aweights`."""
    if input.ndim > 2:
        raise RuntimeError(f"cov(): expected input to have two or fewer dimensions but got {input.ndim}")
    if input._array.dtype.kind == "b":
        raise RuntimeError("cov(): bool dtype is not supported for input")
    rows = input if input.ndim == 2 else input.view(1, input.numel())
    if fweights is aweights is None and rows._array.dtype.kind == "f" and (size := rows.shape[1]) > max(correction, 0):
        centred = rows - rows.mean(1, True)
        return (centred @ centred.t() / (size - correction)).squeeze()
    weights = rows.real.new_ones(rows.shape[1])
    for name, given in ("fweights", fweights), ("aweights", aweights):
        if given is not None:
            _check_weights(name, given, len(weights), floating=name == "aweights")
            weights = weights * given
    mass = weights.sum()
    if len(weights) and not mass:
        raise RuntimeError("cov(): weights sum to zero, can't be normalized")
    freedom = mass - correction * (1 if aweights is None else (weights * aweights).sum() / mass)
    if freedom <= 0:
        warn("cov(): degrees of freedom is <= 0. Correction should be strictly less than the number of observations.")
    centred = rows - (rows * weights).sum(1, keepdim=True) / mass
    return (centred @ (centred * weights).mH / freedom.clamp(min=0)).squeeze()


@function_and_method()
def corrcoef(input: Tensor) -> Tensor:
    """The Pearson correlations of the rows."""
    covariances = cov(input)
    if not covariances.ndim:
        return covariances / covariances
    deviations = covariances.diagonal().real.sqrt()
    result = covariances / deviations[:, None] / deviations
    # Rounding can take it just beyond 1.
    return result.real.clamp(-1, 1) + 1j * result.imag.clamp(-1, 1) if result.is_complex() else result.clamp(-1, 1)
