"""Products that are scaled and added to a tensor, and the rarer products of vectors."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import dtypes
from ..core.dtypes import Array, Number
from ..core.foreign import unsupported
from ..core.op import Op
from ..core.registry import attach, function_and_method, method
from ..core.shapes import broadcast
from ..core.tensor import Tensor, check_tensor
from .arguments import check_tensors, number
from .products import bmm, dot, matmul, mv, outer
from .views import check_expands


def _scaled(tensor: Tensor, factor: Number, name: str) -> Tensor:
    factor = number(factor, name)
    if not (tensor.is_floating_point() or tensor.is_complex()):
        factor = dtypes.scalar(factor, tensor._array.dtype).item()
    return tensor if factor == 1 else tensor * factor


def scaled_sum(input: Tensor, product: Tensor, beta: Number, alpha: Number, promote: bool = False) -> Tensor:
    """`beta * input + alpha * product`. With a `beta` of 0, even a NaN in `input` is ignored."""
    check_expands(input._array.shape, product._array.shape)
    if input.dtype is not product.dtype and not promote:
        raise RuntimeError(f"Input dtypes must be the same, got: {input.dtype.title} and {product.dtype.title}")
    kept = _scaled(input, beta, "beta") if beta != 0 else input.clone().zero_()
    return kept + _scaled(product, alpha, "alpha")


def _written(input: Tensor, result: Tensor) -> Tensor:
    if input.shape != result.shape:
        raise RuntimeError(f"Bad in-place call: input tensor size {list(input.shape)} and output {list(result.shape)}")
    dtypes.check_castable(result._array.dtype, input._array.dtype)
    return input.copy_(result)


@function_and_method(out=True)
def addmv(input: Tensor, mat: Tensor, vec: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * input + alpha * (mat @ vec)`."""
    return scaled_sum(input, mv(mat, vec), beta, alpha)


@function_and_method()
def addmv_(input: Tensor, mat: Tensor, vec: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`addmv`, in place."""
    return _written(input, addmv(input, mat, vec, beta=beta, alpha=alpha))


@function_and_method(out=True)
def addr(input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * input + alpha * outer(vec1, vec2)`."""
    check_tensor(vec1, "addr", "vec1")
    return scaled_sum(input, outer(vec1, vec2), beta, alpha, promote=True)


@method()
def addr_(input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`addr`, in place."""
    return _written(input, addr(input, vec1, vec2, beta=beta, alpha=alpha))


@function_and_method(out=True)
def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2)`."""
    return scaled_sum(input, bmm(batch1, batch2), beta, alpha)


@method()
def baddbmm_(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`baddbmm`, in place."""
    return _written(input, baddbmm(input, batch1, batch2, beta=beta, alpha=alpha))


@function_and_method(out=True)
def addbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2).sum(0)`."""
    return scaled_sum(input, bmm(batch1, batch2).sum(0, dtype=batch1.dtype), beta, alpha)


@method()
def addbmm_(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`addbmm`, in place."""
    return _written(input, addbmm(input, batch1, batch2, beta=beta, alpha=alpha))


@function_and_method(out=True)
def vdot(input: Tensor, other: Tensor) -> Tensor:
    """The inner product of two vectors, with the first conjugated."""
    return dot(input.conj(), other)


def _crossed(a: Array, b: Array, dim: int) -> Array:
    out = np.empty(a.shape if a.shape == b.shape else broadcast(a.shape, b.shape), a.dtype)
    a, b, parts = a.swapaxes(0, dim), b.swapaxes(0, dim), out.swapaxes(0, dim)
    for k, i, j in (0, 1, 2), (1, 2, 0), (2, 0, 1):
        np.subtract(a[i] * b[j], a[j] * b[i], parts[k, ...])
    return out


_cross = Op(
    "linalg_cross", _crossed, options=["dim"], fresh=True,
    a=lambda xp, g, b, dim: xp.linalg_cross(b, g, dim), b=lambda xp, g, a, dim: xp.linalg_cross(g, a, dim),
)  # fmt: skip


@function_and_method(out=True)
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """The cross products along `dim`, by default the first dimension of size 3."""
    check_tensors("cross", other=other)
    left, right = input._array.shape, other._array.shape
    if dim is None and 3 not in left:
        raise RuntimeError("no dimension of size 3 in input")
    if len(left) != len(right):
        raise RuntimeError("linalg.cross: inputs must have the same number of dimensions.")
    if input.dtype is not other.dtype:
        raise RuntimeError(f"Found dtype {other.dtype.title} but expected {input.dtype.title}")
    dim = left.index(3) if dim is None else input._own_dim(dim)
    if left[dim] != 3 or right[dim] != 3:
        raise RuntimeError(f"linalg.cross: inputs dimension {dim} must have length 3. Got {left[dim]} and {right[dim]}")
    if input.dtype is dtypes.bool_:
        raise NotImplementedError("cross is not implemented for 'Bool'")
    return _cross(input, other, dim)


def _reflected_product(input: Tensor, other: Any) -> Tensor:
    return matmul(other, input) if isinstance(other, Tensor) else unsupported(other)


attach("__rmatmul__", _reflected_product)
