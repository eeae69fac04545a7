"""Reductions and normalisations that see only the elements where `mask` is true. The mask broadcasts to the input."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from .core import dtypes
from .core.registry import named
from .core.shapes import Dims, wrap_dims
from .core.tensor import Tensor, check_tensor
from .ops.moments import correction_of
from .ops.reductions import converted

__all__ = [
    "amax", "amin", "argmax", "argmin", "cumprod", "cumsum", "log_softmax", "logaddexp", "logsumexp", "mean", "median",
    "norm", "normalize", "prod", "softmax", "softmin", "std", "sum", "var",
]  # fmt: skip

DType = dtypes.dtype | None
Mask = Tensor | None


def _filled(input: Tensor, mask: Mask, neutral: Any, dtype: DType = None) -> Tensor:
    """The input with `neutral` for what is hidden. An infinity stands for the end of the dtype's range."""
    check_tensor(input, "masked")
    input = converted(input, dtype)
    if mask is None:
        return input
    check_tensor(mask, "masked", "mask")
    if input.dtype is dtypes.bool_:
        neutral = neutral > 0
    elif input._array.dtype.kind in "iu" and math.isinf(neutral):
        limits = dtypes.iinfo(input.dtype)
        neutral = limits.max if neutral > 0 else limits.min
    return input.where(mask.bool().expand_as(input), neutral)


def _reduction(name: str, neutral: float) -> Callable[..., Tensor]:
    def reduce(
        input: Tensor, dim: Dims = None, *, keepdim: bool = False, dtype: DType = None, mask: Mask = None
    ) -> Tensor:
        return converted(getattr(_filled(input, mask, neutral), name)(dim, bool(keepdim)), dtype)

    return named(reduce, name, f"`{name}` of the elements where `mask` is true.")


def _along(name: str, neutral: float) -> Callable[..., Tensor]:
    def transform(input: Tensor, dim: int, *, dtype: DType = None, mask: Mask = None) -> Tensor:
        return getattr(_filled(input, mask, neutral, dtype), name)(dim, dtype=dtype)

    return named(transform, name, f"`{name}` of the elements where `mask` is true.")


amax, argmax = _reduction("amax", -math.inf), _reduction("argmax", -math.inf)
amin, argmin = _reduction("amin", math.inf), _reduction("argmin", math.inf)
logsumexp = _reduction("logsumexp", -math.inf)
cumsum, cumprod = _along("cumsum", 0), _along("cumprod", 1)
softmax, log_softmax = _along("softmax", -math.inf), _along("log_softmax", -math.inf)


def sum(input: Tensor, dim: Dims = None, *, keepdim: bool = False, dtype: DType = None, mask: Mask = None) -> Tensor:
    """`sum` of the elements where `mask` is true."""
    return _filled(input, mask, 0).sum(dim, bool(keepdim), dtype=dtype)


def prod(input: Tensor, dim: Dims = None, *, keepdim: bool = False, dtype: DType = None, mask: Mask = None) -> Tensor:
    """`prod` of the elements where `mask` is true, over any number of dimensions."""
    result = _filled(input, mask, 1)
    for d in sorted(wrap_dims(dim, input.ndim), reverse=True) or [0]:
        result = result.prod(d, bool(keepdim), dtype=dtype)
    return result


def _count(input: Tensor, dim: Dims, keepdim: bool, mask: Mask) -> Tensor:
    return sum(input.new_ones((), dtype=dtypes.int64).expand_as(input), dim, keepdim=keepdim, mask=mask)


def mean(input: Tensor, dim: Dims = None, *, keepdim: bool = False, dtype: DType = None, mask: Mask = None) -> Tensor:
    """`mean` of the elements where `mask` is true. It is NaN where there are none."""
    values = _filled(input, mask, 0, dtype)
    if values._array.dtype.kind in "biu":
        raise ValueError(f"mean(): Input dtype must be either a floating point or complex dtype. Got: {values.dtype}")
    return values.sum(dim, bool(keepdim)) / _count(input, dim, keepdim, mask)


def median(input: Tensor, dim: int = -1, *, keepdim: bool = False, dtype: DType = None, mask: Mask = None) -> Tensor:
    """`nanmedian` of the elements where `mask` is true."""
    values = _filled(input, None, 0, dtype)
    floats = values if values.is_floating_point() else values.double()
    result = _filled(floats, mask, math.nan).nanmedian(dim, keepdim)[0]
    if floats is not values and result.isnan().any():
        raise ValueError("masked median expects no fully masked out rows if dtype is not floating point")
    return result.to(values.dtype)


def _dispersion(name: str, finish: Callable[[Tensor], Tensor]) -> Callable[..., Tensor]:
    def dispersion(
        input: Tensor,
        dim: Dims = None,
        unbiased: bool | None = None,
        *,
        correction: float | None = None,
        keepdim: bool = False,
        dtype: DType = None,
        mask: Mask = None,
    ) -> Tensor:
        values = _filled(input, mask, 0, dtype)
        floats = values if values._array.dtype.kind not in "biu" else values.float()
        deviations = floats - mean(floats, dim, keepdim=True, mask=mask)
        spread = sum((deviations * deviations.conj()).real, dim, keepdim=keepdim, mask=mask)
        freedom = _count(input, dim, keepdim, mask).to(spread.dtype) - correction_of(name, unbiased, correction)
        return finish(spread / freedom.clamp(min=0)).to(values.real.dtype)

    return named(dispersion, name, f"`{name}` of the elements where `mask` is true.")


var, std = _dispersion("var", lambda variance: variance), _dispersion("std", lambda variance: variance.sqrt())


def norm(
    input: Tensor,
    ord: float | None = 2.0,
    dim: Dims = None,
    *,
    keepdim: bool = False,
    dtype: DType = None,
    mask: Mask = None,
) -> Tensor:
    """The vector norm of the elements where `mask` is true."""
    neutral = math.inf if ord is not None and ord < 0 else 0
    return _filled(input, mask, neutral, dtype).norm(ord, dim, bool(keepdim))


def normalize(
    input: Tensor, ord: float, dim: int, *, eps: float = 1e-12, dtype: DType = None, mask: Mask = None
) -> Tensor:
    """The elements where `mask` is true, divided by their norm along a dimension. The others become 0."""
    return _filled(input, mask, 0, dtype) / norm(input, ord, dim, keepdim=True, dtype=dtype, mask=mask).clamp(min=eps)


def softmin(input: Tensor, dim: int, *, dtype: DType = None, mask: Mask = None) -> Tensor:
    """`softmax` of the negated elements where `mask` is true."""
    return (-_filled(input, mask, math.inf, dtype)).softmax(dim)


def logaddexp(
    input: Tensor, other: Tensor, *, dtype: DType = None, input_mask: Mask = None, other_mask: Mask = None
) -> Tensor:
    """`logaddexp`, where a hidden element adds nothing."""
    result = _filled(input, input_mask, -math.inf).logaddexp(_filled(other, other_mask, -math.inf))
    return result.to(dtype or input.dtype)
