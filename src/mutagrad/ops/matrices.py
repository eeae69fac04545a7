"""The top-level names and methods that predate `linalg`. They load it when they are first called."""

from __future__ import annotations

import importlib
import math
from functools import cache
from typing import Any

from ..core.registry import function, function_and_method
from ..core.tensor import Tensor
from .extremes import Results, named_results

_QR = named_results("qr", "Q", "R")
_SVD = named_results("svd", "U", "S", "V")
_Slogdet = named_results("slogdet", "sign", "logabsdet")
_Solved = named_results("triangular_solve", "solution", "cloned_coefficient")


@cache
def linalg(module: str = "") -> Any:
    """The `linalg` package, or one of its modules."""
    return importlib.import_module(f"..linalg{module and '.'}{module}", __package__)


@function_and_method(out=True)
def inverse(input: Tensor) -> Tensor:
    """The inverse of each matrix."""
    return linalg().inv(input)


@function_and_method()
def pinverse(input: Tensor, rcond: float = 1e-15) -> Tensor:
    """The pseudoinverse, with singular values below `rcond` times the largest taken as zero."""
    return linalg().pinv(input, rcond)


@function_and_method()
def det(input: Tensor) -> Tensor:
    """The determinant of each matrix."""
    return linalg().det(input)


@function_and_method(out=True)
def slogdet(input: Tensor) -> Results:
    """The sign of the determinant, and the logarithm of its magnitude."""
    return _Slogdet(linalg().slogdet(input))


@function_and_method()
def logdet(input: Tensor) -> Tensor:
    """The logarithm of the determinant: NaN where a real one is negative."""
    sign, logarithm = linalg().slogdet(input)
    return sign.log() + logarithm if input.is_complex() else logarithm.masked_fill(sign < 0, math.nan)


@function_and_method()
def matrix_exp(input: Tensor) -> Tensor:
    """The matrix exponential."""
    return linalg().matrix_exp(input)


@function_and_method(out=True)
def matrix_power(input: Tensor, n: int) -> Tensor:
    """Each matrix to an integer power."""
    return linalg().matrix_power(input, n)


@function_and_method(out=True)
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    """The Cholesky factor of each positive-definite matrix."""
    return linalg().cholesky(input, upper=upper)


@function_and_method(out=True)
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """The solution of `A @ X = input`, given the Cholesky factor `input2` of A."""
    return linalg("_cholesky").cholesky_solve(input, input2, upper)


@function_and_method(out=True)
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    """The inverse of a matrix, given its Cholesky factor."""
    return linalg("_cholesky").cholesky_inverse(input, upper)


@function_and_method(out=True)
def triangular_solve(
    input: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> Results:
    """The solution of `A @ X = input` for a triangular A, and a copy of A."""
    matrix = A.mT if transpose else A
    solution = linalg().solve_triangular(matrix, input, upper=upper != transpose, unitriangular=unitriangular)
    return _Solved((solution, A.expand(*solution.shape[:-2], -1, -1).clone()))


@function_and_method(out=True)
def qr(input: Tensor, some: bool = True) -> Results:
    """The QR decomposition: reduced, or else complete."""
    return _QR(linalg().qr(input, "reduced" if some else "complete"))


@function_and_method(out=True)
def geqrf(input: Tensor) -> Results:
    """The QR decomposition as LAPACK stores it: R above the Householder vectors, and their scales."""
    return linalg("_qr").geqrf(input)


@function_and_method(out=True)
def orgqr(input: Tensor, input2: Tensor) -> Tensor:
    """The Q that the results of `geqrf` stand for."""
    return linalg().householder_product(input, input2)


@function_and_method(out=True)
def ormqr(input: Tensor, input2: Tensor, input3: Tensor, left: bool = True, transpose: bool = False) -> Tensor:
    """The product of `input3` with the Q that the results of `geqrf` stand for."""
    return linalg("_qr").ormqr(input, input2, input3, left, transpose)


@function_and_method(out=True)
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> Results:
    """U, S and V such that `input = U @ diag(S) @ V.mH`. Without `compute_uv`, U and V are zeros."""
    if not compute_uv:
        values = linalg().svdvals(input)
        left, right = (input.new_zeros(*input.shape[:-2], size, size) for size in input.shape[-2:])
        return _SVD((left, values, right))
    left, values, right = linalg().svd(input, not some)
    return _SVD((left, values, right.mT.conj()))


@function()
def svd_lowrank(A: Tensor, q: int | None = 6, niter: int | None = 2, M: Tensor | None = None) -> tuple[Tensor, ...]:
    """A randomised estimate of U, S and V for the `q` largest singular values of `A - M`."""
    return linalg("_spectra").svd_lowrank(A, 6 if q is None else q, 2 if niter is None else niter, M)


@function()
def pca_lowrank(A: Tensor, q: int | None = None, center: bool = True, niter: int = 2) -> tuple[Tensor, ...]:
    """`svd_lowrank` of a matrix whose columns are centred: V holds the principal directions."""
    most = min(A.shape[-2:])
    if q is not None and not 0 <= q <= most:
        raise ValueError(f"q(={q}) must be non-negative integer and not greater than min(m, n)={most}")
    return svd_lowrank(A, min(6, most) if q is None else q, niter, A.mean(-2, keepdim=True) if center else None)


@function_and_method(out=True)
def lu(A: Tensor, pivot: bool = True, get_infos: bool = False) -> tuple[Tensor, ...]:
    """The packed LU factors and their pivots, and LAPACK's status if asked."""
    return tuple(linalg().lu_factor_ex(A, pivot=pivot))[: 3 if get_infos else 2]


@function(out=True)
def lu_unpack(LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True) -> Results:
    """P, L and U from the results of `linalg.lu_factor`. Those not asked for are empty."""
    return linalg("_lu").lu_unpack(LU_data, LU_pivots, unpack_data, unpack_pivots)


@function_and_method(out=True)
def lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    """The solution of `A @ X = input`, given the results of `linalg.lu_factor(A)`."""
    return linalg().lu_solve(LU_data, LU_pivots, input)
