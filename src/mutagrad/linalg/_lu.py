"""The LU factorisation with row pivoting, and its uses."""

from __future__ import annotations

import numpy as np

from ..core.dtypes import Array, int32
from ..core.op import Op
from ..core.tensor import Tensor, check_tensor
from ..core.xp import TENSORS, Namespace, Value
from ..ops.extremes import Results, named_results
from . import _factors, _lapack
from ._checks import check_factorable, check_matrices, check_status, check_system, public
from ._factors import adjoint, identity, product
from ._solvers import divided_by_triangle, triangular

_Packed = named_results("linalg_lu_factor", "LU", "pivots")
_PackedWithStatus = named_results("linalg_lu_factor_ex", "LU", "pivots", "info")
_PLU = named_results("linalg_lu", "P", "L", "U")
_Unpacked = named_results("lu_unpack", "P", "L", "U")


def _permutation_matrices(pivots: Array, rows: int, dtype: np.dtype) -> Array:
    if pivots.size and not 1 <= pivots.min() <= pivots.max() <= rows:
        raise RuntimeError("Pivots must all be between 1 and LU.size(-2), as linalg.lu_factor gives them")
    return (np.arange(rows)[:, None] == _lapack.row_order(pivots, rows)[..., None, :]).astype(dtype)


def _triangles(xp: Namespace, packed: Value) -> tuple[Value, Value]:
    rows, k = packed.shape[-2], min(packed.shape[-2:])
    return xp.tril(packed[..., :k], -1) + identity(xp, packed, rows, k), xp.triu(packed[..., :k, :], 0)


def _rule(xp: Namespace, g: Value, out: Value, pivots: Value) -> Value:
    # A square block is factorised. Any rows below it, or columns beside it, then solve a triangular system.
    rows, columns = out.shape[-2:]
    k = min(rows, columns)
    lower, upper = map(adjoint, _triangles(xp, out[..., :k, :k]))
    beside = xp.linalg_solve_triangular(lower, g[..., :k, k:], True, True)
    below = divided_by_triangle(xp, g[..., k:, :k], upper, False)
    lower_grad = g[..., :k, :k] - product(beside, adjoint(out[..., :k, k:]))
    upper_grad = g[..., :k, :k] - product(adjoint(out[..., k:, :k]), below)
    inner = xp.tril(product(lower, lower_grad), -1) + xp.triu(product(upper_grad, upper), 0)
    block = divided_by_triangle(xp, xp.linalg_solve_triangular(lower, inner, True, True), upper, False)
    whole = xp.cat((block, below), g.ndim - 2) if rows > k else xp.cat((block, beside), g.ndim - 1)
    return product(xp.lu_permutation(pivots, rows, xp.raw(out).dtype), whole)


_permutation = Op("lu_permutation", _permutation_matrices, pivots=None, options=["rows", "dtype"])
_lu_factor = Op("linalg_lu_factor_ex", _lapack.lu_factor, a=_rule, extras=["pivots", "info"], holomorphic=False)


def _factorised(function: str, A: Tensor, pivot: bool, check_errors: bool) -> tuple[Tensor, Tensor, Tensor]:
    check_factorable(function, A)
    if not pivot:
        raise RuntimeError(f"{function}: LU without pivoting is not implemented on the CPU")
    packed, pivots, info = _lu_factor(A)
    if check_errors:
        problem = "U[{0},{0}] is zero and using it on lu_solve would result in a division by zero."
        check_status(f"torch.{function}", info, problem)
    return packed, pivots, info


@public
def lu_factor(A: Tensor, *, pivot: bool = True) -> Results:
    """L and U packed into one matrix, and the row that each row was swapped with, counted from 1."""
    return _Packed(_factorised("linalg.lu_factor", A, pivot, True)[:2])


@public
def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> Results:
    """`lu_factor`, and for each matrix a status that is not zero if U has a zero on its diagonal."""
    return _PackedWithStatus(_factorised("linalg.lu_factor_ex", A, pivot, check_errors))


def _checked_permutation(function: str, LU: Tensor, pivots: Tensor) -> Tensor:
    check_tensor(pivots, function, "pivots")
    if pivots.dtype is not int32:
        raise RuntimeError(f"{function}: pivots should be a Tensor of scalar type torch.int32")
    if pivots.shape != (expected := (*LU.shape[:-2], min(LU.shape[-2:]))):
        raise RuntimeError(f"{function}: Expected pivots of shape {list(expected)}, but got {list(pivots.shape)}")
    return _permutation(pivots, LU.shape[-2], LU._array.dtype)


def lu_unpack(LU: Tensor, pivots: Tensor, unpack_data: bool, unpack_pivots: bool) -> Results:
    check_matrices("torch.lu_unpack", LU, "LU_data")
    permutation = _checked_permutation("torch.lu_unpack", LU, pivots) if unpack_pivots else LU.new_empty(0)
    return _Unpacked((permutation, *(_triangles(TENSORS, LU) if unpack_data else (LU.new_empty(0), LU.new_empty(0)))))


@public
def lu(A: Tensor, *, pivot: bool = True) -> Results:
    """A permutation P, a unit lower triangular L and an upper triangular U with `A = P @ L @ U`."""
    return _PLU(lu_unpack(*_factorised("linalg.lu", A, pivot, False)[:2], True, True))


@public
def lu_solve(LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False) -> Tensor:
    """The solution of `A @ X = B`, or `X @ A = B` if not `left`, from `lu_factor(A)`. `adjoint` uses `A.mH`."""
    check_system("linalg.lu_solve", LU, B, left)
    permutation, flipped = _checked_permutation("linalg.lu_solve", LU, pivots), _factors.adjoint
    B = B if left else flipped(B)
    if bool(adjoint) == bool(left):
        X = permutation @ triangular(flipped(LU), triangular(flipped(LU), B, False, False), True, True)
    else:
        X = triangular(LU, triangular(LU, permutation.mT @ B, False, True), True, False)
    return X if left else flipped(X).contiguous()
