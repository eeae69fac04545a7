"""Products of vectors and matrices, powers, and the exponential."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence

import numpy as np

from .. import backends
from ..backends.reductions import extreme, total
from ..core.dtypes import FLOAT64, Array, int64
from ..core.op import Op
from ..core.tensor import Tensor, check_tensor
from ..core.xp import TENSORS, Namespace, Value
from ..ops import blas, products
from ..ops.joining import stack
from ._checks import check_factorable, check_matrices, check_same_dtype, public
from ._factors import adjoint, conjugate, identity
from ._solvers import inv

# Taylor's series to degree 19, four terms to a row. It is exact in float64 up to a norm of 1.
_SERIES = np.reshape([1 / math.factorial(degree) for degree in range(20)], (5, 4))
_DEGREES = np.arange(5, dtype=np.int32).reshape(5, 1, 1, 1)
_MOST_SQUARINGS = 10  # which lose three digits


def _exponential(a: Array) -> Array:
    """By scaling and squaring, in double precision. The series is a polynomial in the fourth power."""
    if (n := a.shape[-1]) == 1 or not a.size:
        return np.exp(a)
    largest = extreme(abs(matrices := a.reshape(-1, n, n)), (1, 2), True, True).astype(FLOAT64)
    most = np.frexp(np.maximum(largest, 0.5))[1] + n.bit_length()  # halvings that are sure to be enough
    powers = np.empty((5, *matrices.shape), np.promote_types(a.dtype, FLOAT64))
    powers[0], powers[1] = np.eye(n), matrices * np.ldexp(1.0, -most)
    for degree in 2, 3, 4:
        powers[degree] = backends.matmul(powers[degree - 1], powers[1])
    # The terms shrink as the higher powers do, often much sooner. Each needless squaring would double the error.
    third, fourth = total(abs(powers[3:]) ** 2, (2, 3), True)
    growth = np.maximum(np.maximum(third ** (1 / 6), fourth ** (1 / 8)), 2.0**-120)  # under which they underflow
    halvings = np.maximum(most + np.frexp(growth)[1], 0)
    if halvings.max() > _MOST_SQUARINGS:
        return _stiff_exponential(a)
    powers *= np.ldexp(1.0, (most - halvings) * _DEGREES)
    sums = backends.matmul(_SERIES.astype(powers.dtype), powers[:4].reshape(4, -1)).reshape(powers.shape)
    result = sums[4]
    for terms in sums[3::-1]:
        result = backends.matmul(result, powers[4])
        result += terms
    for _ in range(fewest := halvings.min()):
        result = backends.matmul(result, result)
    for done in range(fewest, halvings.max()):
        result = np.where(done < halvings, backends.matmul(result, result), result)
    return np.where(np.isfinite(largest), result, np.nan).astype(a.dtype, copy=False).reshape(a.shape)


def _stiff_exponential(a: Array) -> Array:
    """SciPy is slower, but keeps the small eigenvalues of a triangular matrix beside its huge ones."""
    from scipy.linalg import expm

    finite, wide = np.isfinite(a).all((-2, -1), keepdims=True), a.astype(np.promote_types(a.dtype, FLOAT64))
    return np.where(finite, expm(np.where(finite, wide, 0)), np.nan).astype(a.dtype)


def _power_of_two_below(matrices: Array) -> Array:
    size = abs(matrices).max((-2, -1), keepdims=True, initial=1)
    return np.ldexp(np.ones_like(size), np.frexp(size)[1] - 1)


def _exponential_rule(xp: Namespace, g: Value, a: Value) -> Value:
    """The exponential of [[A, E], [0, A]] has the derivative at A along E in its top right corner."""
    n, last, block = a.shape[-1], a.ndim - 1, adjoint(a)
    # A large E would cost precision, so it is scaled down by a power of two, and the result up again.
    scale = xp.computed(_power_of_two_below, g)
    rows = xp.cat((block, g / scale), last), xp.cat((xp.zeros_like(a), block), last)
    return xp.linalg_matrix_exp(xp.cat(rows, last - 1))[..., :n, n:] * scale


_matrix_exp = Op("linalg_matrix_exp", _exponential, a=_exponential_rule, holomorphic=False)


def matrix_exp(A: Tensor) -> Tensor:
    """The matrix exponential."""
    check_factorable("linalg.matrix_exp", A, square=True)
    return _matrix_exp(A)


@public
def matrix_power(A: Tensor, n: int) -> Tensor:
    """Each matrix to an integer power, by repeated squaring."""
    check_matrices("linalg.matrix_power", A, square=True)
    if operator.index(n) == 0:
        return A.clone().copy_(identity(TENSORS, A, A.shape[-1]))  # keeps a path for the gradient, which is zero
    base = inv(A) if n < 0 else A
    result = base
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result @ base if bit == "1" else result @ result
    return A.clone() if result is A else result


@public
def multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    """The product of a chain of matrices in the cheapest order. The first and the last may be vectors."""
    if len(tensors) < 2:
        raise RuntimeError(f"multi_dot(): expected at least 2 tensors but got {len(tensors)}")
    for n, tensor in enumerate(tensors):
        check_tensor(tensor, "multi_dot", "tensors")
        at_an_end = n in (0, len(tensors) - 1)
        if tensor.ndim != 2 and not (at_an_end and tensor.ndim == 1):
            raise RuntimeError(f"multi_dot(): tensor {n} must be {'1D or ' * at_an_end}2D but got {tensor.ndim}D")
        if n and tensors[n - 1].shape[-1] != len(tensor):
            raise RuntimeError(
                f"multi_dot(): tensors {n - 1} and {n} with shapes {list(tensors[n - 1].shape)} and "
                f"{list(tensor.shape)} cannot be multiplied"
            )
    sizes = [tensors[0].shape[:-1].numel(), *map(len, tensors[1:]), tensors[-1].shape[1:].numel()]
    best = {(n, n + 1): (0, n) for n in range(len(tensors))}  # for each run: its cost, and where to split it
    for length in range(2, len(sizes)):
        for start, end in zip(range(len(sizes)), range(length, len(sizes))):
            best[start, end] = min(
                (best[start, split][0] + best[split, end][0] + sizes[start] * sizes[split] * sizes[end], split)
                for split in range(start + 1, end)
            )

    def chain(start: int, end: int) -> Tensor:
        split = best[start, end][1]
        return tensors[start] if split == start else chain(start, split) @ chain(split, end)

    return chain(0, len(tensors))


@public
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The product of vectors, matrices or broadcast batches of matrices."""
    check_tensor(input, "linalg.matmul")
    return products.matmul(input, other)


@public
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    """The inner products along a dimension, with `x` conjugated."""
    check_same_dtype("linalg.vecdot", x=x, y=y)
    if not (x.is_floating_point() or x.is_complex()):
        raise RuntimeError(f"linalg.vecdot: Expected a floating point or complex tensor as input. Got {x.dtype.title}")
    return (conjugate(x) * y).sum(dim)


@public
def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    """The cross products of vectors of length 3."""
    check_tensor(input, "linalg.cross")
    return blas.cross(input, other, operator.index(dim))


def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """A view of the diagonal of each matrix."""
    check_tensor(A, "linalg.diagonal", "A")
    return A.diagonal(offset, dim1, dim2)


def vander(x: Tensor, *, N: int | None = None) -> Tensor:
    """The powers 0 to N - 1 of each element, along a new last dimension."""
    check_tensor(x, "linalg.vander", "x")
    x = x if x.ndim else x[None]
    x = x if x.is_floating_point() or x.is_complex() else x.to(int64)
    count = x.shape[-1] if N is None else N
    if count <= 1:
        raise RuntimeError("N must be greater than 1.")
    powers = [x.new_ones(x.shape)]
    for _ in range(count - 1):
        powers.append(powers[-1] * x)
    return stack(powers, -1)
