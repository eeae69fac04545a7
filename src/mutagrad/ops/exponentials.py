"""Softmax and its logarithms."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..backends import reductions
from ..backends import softmax as kernels
from ..backends.copies import LARGE, as_dtype
from ..core import dtypes
from ..core.dtypes import FLOAT16, FLOAT32, Array
from ..core.op import Op
from ..core.registry import function_and_method
from ..core.shapes import Dims, Shape, wrap_dim
from ..core.tensor import Tensor
from ..core.xp import ARRAYS, Namespace, Value
from .arguments import reduced_dims
from .declare import RowMajor
from .fused import Joint
from .reductions import OVER_DIMS, in_one_pass, kept


def _normalising(name: str, log: bool, rule: Callable[..., Value]) -> Op:
    def forward(a: Array, dim: Shape) -> Array:
        if a.dtype is FLOAT16:
            convert: Any = np.ndarray.astype if a.size < LARGE else as_dtype  # whose calls cost as much as a few rows
            return convert(kernels.softmax(convert(a, FLOAT32), dim, log), FLOAT16)
        if a.dtype.kind != "f":
            raise NotImplementedError(f"\"softmax\" not implemented for '{dtypes.title(a.dtype)}'")
        return kernels.softmax(a, dim, log)

    def gradients(wanted: Sequence[bool], g: Array, out: Array, dim: Shape) -> list[Array] | None:
        if out.dtype is FLOAT16:
            g, out = as_dtype(g, FLOAT32), as_dtype(out, FLOAT32)
        grad = kernels.softmax_grad(g, out, dim, log)
        return None if grad is None else [grad]

    return Joint(name, forward, gradients, a=rule, options=["dim"])


_exp_above = in_one_pass(lambda xp, a, base: xp.exp(a - base))


def _logsumexp(a: Array, dim: Shape, keepdim: bool) -> Array:
    peak = reductions.peak(a.real, dim)
    if np.count_nonzero(infinite := np.isinf(peak)):
        peak = np.where(infinite, 0, peak)
    result = np.log(reductions.total(_exp_above(ARRAYS, a, peak), dim, True)) + peak
    return result if keepdim else result.squeeze(dim)


_weighted = in_one_pass(lambda xp, g, a, out: g * xp.exp(a - out))


def _logsumexp_rule(xp: Namespace, g: Value, a: Value, out: Value, dim: Shape) -> Value:
    return _weighted(xp, kept(g, a.shape, dim), a, kept(out, a.shape, dim))


_softmax_op = _normalising("softmax", False, lambda xp, g, out, dim: out * (g - xp.sum(g * out, dim, True)))
_log_softmax_op = _normalising("log_softmax", True, lambda xp, g, out, dim: g - xp.exp(out) * xp.sum(g, dim, True))
_logsumexp_op = RowMajor("logsumexp", _logsumexp, a=_logsumexp_rule, options=OVER_DIMS, fresh=True)


def _along(op: Op, input: Tensor, dim: int, dtype: dtypes.dtype | None) -> Tensor:
    ndim = input._array.ndim
    dims = (dim % ndim,) if type(dim) is int and -ndim <= dim < ndim else (wrap_dim(dim, ndim),)[:ndim]
    return op.call(input if dtype is None else input.to(dtype), dims)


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
    dtype = input._array.dtype
    floats = input if dtype.kind == "f" else input.to(dtypes.from_numpy(dtypes.floating(dtype)))
    return _logsumexp_op(floats, reduced_dims(dim, input._array.ndim), keepdim)
