"""Softmax and its logarithms."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..core import dtypes
from ..core.dtypes import FLOAT16, FLOAT32, Array
from ..core.op import Op
from ..core.registry import function_and_method
from ..core.shapes import Dims, Shape, wrap_dim, wrap_dims
from ..core.tensor import Tensor
from ..core.xp import Namespace, Value
from .declare import RowMajor
from .reductions import OVER_DIMS, converted, kept, total


def _peak(a: Array, dim: Shape) -> Array:
    return np.maximum.reduce(a, dim, keepdims=True, initial=-np.inf)


def _normalising(finish: Callable[[Array, Shape], Array]) -> Callable[[Array, Shape], Array]:
    def forward(a: Array, dim: Shape) -> Array:
        if a.dtype.kind != "f":
            raise NotImplementedError(f"\"softmax\" not implemented for '{dtypes.title(a.dtype)}'")
        wide = a.astype(FLOAT32) if a.dtype is FLOAT16 else a
        return np.asarray(finish(wide - _peak(wide, dim), dim), a.dtype, order="C")

    return forward


def _softmax(shifted: Array, dim: Shape) -> Array:
    weights = np.exp(shifted)
    return weights / total(weights, dim, True)


def _log_softmax(shifted: Array, dim: Shape) -> Array:
    return shifted - np.log(total(np.exp(shifted), dim, True))


def _logsumexp(a: Array, dim: Shape, keepdim: bool) -> Array:
    peak = _peak(a.real, dim)
    peak = np.where(np.isinf(peak), 0, peak)
    result = np.log(total(np.exp(a - peak), dim, True)) + peak
    return result if keepdim else result.squeeze(dim)


def _logsumexp_rule(xp: Namespace, g: Value, a: Value, out: Value, dim: Shape) -> Value:
    return kept(g, a.shape, dim) * xp.exp(a - kept(out, a.shape, dim))


_softmax_op = Op(
    "softmax", _normalising(_softmax), options=["dim"],
    a=lambda xp, g, out, dim: out * (g - xp.sum(g * out, dim, True)),
)  # fmt: skip
_log_softmax_op = Op(
    "log_softmax", _normalising(_log_softmax), options=["dim"],
    a=lambda xp, g, out, dim: g - xp.exp(out) * xp.sum(g, dim, True),
)  # fmt: skip
_logsumexp_op = RowMajor("logsumexp", _logsumexp, a=_logsumexp_rule, options=OVER_DIMS)


def _along(op: Op, input: Tensor, dim: int, dtype: dtypes.dtype | None) -> Tensor:
    ndim = input._array.ndim
    return op(converted(input, dtype), (wrap_dim(dim, ndim),)[:ndim])


@function_and_method(out=True)
def softmax(input: Tensor, dim: int, dtype: dtypes.dtype | None = None) -> Tensor:
    """`exp(x) / exp(x).sum(dim)`, without overflow."""
    return _along(_softmax_op, input, dim, dtype)


@function_and_method(out=True)
def log_softmax(input: Tensor, dim: int, dtype: dtypes.dtype | None = None) -> Tensor:
    """The logarithm of `softmax`, without underflow."""
    return _along(_log_softmax_op, input, dim, dtype)


@function_and_method(out=True)
def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    """`log(exp(x).sum(dim))`, without overflow."""
    floats = input.to(dtypes.from_numpy(dtypes.floating(input._array.dtype)))
    return _logsumexp_op(floats, wrap_dims(dim, input.ndim), keepdim)
