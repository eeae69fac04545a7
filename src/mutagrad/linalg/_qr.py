"""The QR factorisation, and products of Householder reflections."""

from __future__ import annotations

import numpy as np

from ..core.dtypes import Array
from ..core.tensor import Tensor
from ..core.xp import TENSORS, Namespace, Value
from ..ops.extremes import Results, named_results
from . import _lapack
from ._checks import check_factorable, check_matrices, check_same_dtype, public
from ._factors import Factorisation, Shapes, adjoint, diagonal_of, identity, product, real_part, unpack, with_diagonal
from ._solvers import divided_by_triangle, triangular

_QR = named_results("linalg_qr", "Q", "R")
_Reflections = named_results("geqrf", "a", "tau")


def _rule(xp: Namespace, g: Value, out: Value, shapes: Shapes) -> Value:
    (q_grad, r_grad), (q, r) = unpack(g, shapes), unpack(out, shapes)
    k, columns = r.shape[-2:]
    if k > columns:
        raise RuntimeError("The QR decomposition is not differentiable when mode='complete' and nrows > ncols.")
    # A wide matrix is a square one, followed by the columns `q @ r[..., k:]`.
    if k < columns:
        q_grad = q_grad + product(q, product(r[..., k:], adjoint(r_grad[..., k:])))
    inner = product(r[..., :k], adjoint(r_grad[..., :k])) - product(adjoint(q_grad), q)
    below = xp.tril(inner, -1)
    hermitian = with_diagonal(xp, real_part(diagonal_of(inner)), below + adjoint(below))
    first = divided_by_triangle(xp, q_grad + product(q, hermitian), adjoint(r[..., :k]), False)
    return xp.cat((first, product(q, r_grad[..., k:])), r.ndim - 1) if k < columns else first


def _raw_qr(a: Array) -> tuple[Array, Array]:
    transposed, scales = np.linalg.qr(a, "raw")
    return transposed.mT, scales


def _no_rule(xp: Namespace, g: Value) -> Value:
    raise NotImplementedError("the derivative for 'geqrf' is not implemented. Use linalg.qr.")


_qr = Factorisation("linalg_qr", _lapack.qr, _rule, options=["mode"])
_geqrf = Factorisation("geqrf", _raw_qr, _no_rule)


@public
def qr(A: Tensor, mode: str = "reduced") -> Results:
    """Q with orthonormal columns and an upper triangular R. Q is square if "complete", and empty for "r"."""
    check_factorable("linalg.qr", A)
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"qr received unrecognized mode '{mode}' but expected one of 'reduced', 'r', or 'complete'")
    rows, columns = A._array.shape[-2:]
    k = rows if mode == "complete" else min(rows, columns)
    q, r = _qr(A, ((rows, k), (k, columns)), "reduced" if mode == "r" else mode)
    return _QR((A.new_empty(0) if mode == "r" else q, r))


def geqrf(A: Tensor) -> Results:
    check_factorable("geqrf", A)
    return _Reflections(_geqrf(A, (tuple(A.shape[-2:]), (min(A.shape[-2:]),))))


def _check_reflections(function: str, A: Tensor, tau: Tensor) -> None:
    check_factorable(function, A, "input")
    check_same_dtype(function, input=A, tau=tau)
    if tau.ndim != A.ndim - 1 or tau.shape[:-1] != A.shape[:-2]:
        raise RuntimeError(
            f"{function}: Expected tau to have one dimension less than input, and the same batch dimensions, "
            f"but got shapes {list(tau.shape)} and {list(A.shape)}"
        )
    if tau.shape[-1] > min(A.shape[-2:]):
        raise RuntimeError(f"{function}: input.shape[-2:] must be greater than or equal to tau.shape[-1]")


def _reflected(A: Tensor, tau: Tensor, other: Tensor, inverse: bool = False) -> Tensor:
    """`Q @ other`, or `Q.mH @ other`. All the reflections together are `Q = I - V @ T @ V.mH`, with T triangular."""
    count = tau.shape[-1]
    vectors = A[..., :count].tril(-1) + identity(TENSORS, A, A.shape[-2], count)
    overlaps = tau[..., None] * (adjoint(vectors) @ vectors)
    middle = triangular(overlaps, with_diagonal(TENSORS, tau, 0), True, True)
    return other - vectors @ ((adjoint(middle) if inverse else middle) @ (adjoint(vectors) @ other))


@public
def householder_product(input: Tensor, tau: Tensor) -> Tensor:
    """The first columns of the product of the reflections whose vectors lie below the diagonal of `input`."""
    function = "torch.linalg.householder_product"
    _check_reflections(function, input, tau)
    if input.shape[-2] < input.shape[-1]:
        raise RuntimeError(f"{function}: input.shape[-2] must be greater than or equal to input.shape[-1]")
    return _reflected(input, tau, identity(TENSORS, input, *input.shape[-2:]))


def ormqr(A: Tensor, tau: Tensor, other: Tensor, left: bool, transpose: bool) -> Tensor:
    _check_reflections("torch.ormqr", A, tau)
    check_matrices("torch.ormqr", other, "other")
    check_same_dtype("torch.ormqr", input=A, other=other)
    side = -2 if left else -1
    if other.shape[side] != A.shape[-2] or other.shape[:-2] != A.shape[:-2]:
        raise RuntimeError(f"torch.ormqr: other.shape[{side}] must be equal to input.shape[-2], with the same batch")
    if left:
        return _reflected(A, tau, other, transpose)
    return adjoint(_reflected(A, tau, adjoint(other), not transpose)).contiguous()
