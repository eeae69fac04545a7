"""Eigenvalues and singular values, with their vectors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.dtypes import Array
from ..core.history import requires_grad
from ..core.op import Op
from ..core.registry import FUNCTIONS
from ..core.state import thread
from ..core.tensor import Tensor
from ..core.xp import ARRAYS, Namespace, Value
from ..ops.extremes import Results, named_results
from . import _lapack
from ._checks import check_factorable, public
from ._factors import (
    Factorisation,
    Shapes,
    adjoint,
    conjugate,
    diagonal_of,
    is_complex,
    product,
    quotient,
    real_part,
    unpack,
    with_diagonal,
)
from ._qr import qr

_Eigh = named_results("linalg_eigh", "eigenvalues", "eigenvectors")
_Eig = named_results("linalg_eig", "eigenvalues", "eigenvectors")
_SVD = named_results("linalg_svd", "U", "S", "Vh")


def _over_gaps(xp: Namespace, top: Value, values: Value, diagonal: Value) -> Value:
    """`top[i, j] / (values[j] - values[i])`, with `diagonal` where i is j."""
    gaps = with_diagonal(xp, xp.zeros_like(values) + 1, values[..., None, :] - values[..., None])
    return with_diagonal(xp, diagonal, quotient(xp, top, gaps))


def _check_phases(function: str, rates: Array) -> None:
    """Refuse a loss that changes when a complex vector turns, since LAPACK's choice of phase is arbitrary."""
    if is_complex(rates) and (abs(diagonal_of(rates).imag) > 1e-2 * max(1, abs(rates).max(initial=0))).any():
        raise RuntimeError(
            f"{function}_backward: The vectors in the complex case are specified up to multiplication by "
            "e^{i phi}. The specified loss function depends on this quantity, so it is ill-defined."
        )


def _eigen_shapes(a: Value) -> Shapes:
    return (a.shape[-1],), tuple(a.shape[-2:])


def _eigh_rule(xp: Namespace, g: Value, out: Value, shapes: Shapes) -> Value:
    (values_grad, vectors_grad), (values, vectors) = unpack(g, shapes), unpack(out, shapes)
    if xp is ARRAYS and not vectors_grad.any():
        return product(vectors * real_part(values_grad)[..., None, :], adjoint(vectors))
    rotation = product(adjoint(vectors), vectors_grad)
    xp.computed(_check_phases, "linalg_eigh", rotation)
    core = _over_gaps(xp, (rotation - adjoint(rotation)) / 2, values, real_part(values_grad))
    return product(vectors, core, adjoint(vectors))


def _eigenvalues(a: Array, triangle: str, keep: bool) -> Sequence[Array]:
    return _lapack.eigh(a, triangle) if keep else (_lapack.eigh(a, triangle, False), np.empty(0))


def _eigvalsh_rule(xp: Namespace, g: Value, a: Value, vectors: Value, triangle: str, keep: bool) -> Value:
    if xp is not ARRAYS or not keep:
        _, vectors = unpack(xp.linalg_eigh(a, _eigen_shapes(a), triangle), _eigen_shapes(a))
    return product(vectors * g[..., None, :], adjoint(vectors))


def _complex_eig(a: Array) -> list[Array]:
    return [part.astype(np.result_type(a, np.complex64)) for part in _lapack.iterate("linalg.eig", np.linalg.eig, a)]


def _eig_rule(xp: Namespace, g: Value, out: Value, shapes: Shapes) -> Value:
    (values_grad, vectors_grad), (values, vectors) = unpack(g, shapes), unpack(out, shapes)
    rotation = product(adjoint(vectors), vectors_grad)
    xp.computed(_check_phases, "linalg_eig", rotation)
    rotation = rotation - adjoint(vectors) @ (vectors * diagonal_of(rotation).real[..., None, :])  # of unit length
    core = _over_gaps(xp, rotation, conjugate(values), values_grad)
    return xp.linalg_solve_ex(adjoint(vectors), core @ adjoint(vectors))[0]


def _svd_shapes(a: Value, full: bool) -> Shapes:
    rows, columns = a.shape[-2:]
    k = min(rows, columns)
    return (rows, rows if full else k), (k,), (columns if full else k, columns)


def _leading(vectors: Value, g: Value, k: int) -> tuple[Value, Value]:
    """The first k columns and their gradient. The others span what is left, and so turn as these do."""
    if vectors.shape[-1] == k:
        return vectors, g
    return vectors[..., :k], g[..., :k] - product(vectors[..., k:], product(adjoint(g[..., k:]), vectors[..., :k]))


def _svd_rule(xp: Namespace, g: Value, out: Value, shapes: Shapes) -> Value:
    (u_grad, s_grad, vh_grad), (u, s, vh) = unpack(g, shapes), unpack(out, shapes)
    k, across, down = s.shape[-1], s[..., None, :], s[..., None]
    if xp is ARRAYS and not (u_grad.any() or vh_grad.any()):
        return product(u[..., :k] * real_part(s_grad)[..., None, :], vh[..., :k, :])
    (u, u_grad), (v, v_grad) = _leading(u, u_grad, k), _leading(adjoint(vh), adjoint(vh_grad), k)
    left, right = product(adjoint(u), u_grad), product(adjoint(v), v_grad)
    xp.computed(_check_phases, "svd", left + right)
    u_turn, v_turn = left - adjoint(left), right - adjoint(right)
    diagonal = real_part(s_grad) + quotient(xp, diagonal_of(u_turn), 2 * s) if is_complex(u) else s_grad
    scaled = product(u, _over_gaps(xp, u_turn * across + down * v_turn, s * s, diagonal))
    if u.shape[-2] > k:
        scaled = scaled + quotient(xp, u_grad - product(u, left), across)
    result = product(scaled, adjoint(v))
    if v.shape[-2] > k:
        result = result + product(u, adjoint(quotient(xp, v_grad - product(v, right), across)))
    return result


def _singular_values(a: Array, keep: bool) -> Sequence[Array]:
    u, s, vh = _lapack.svd(a, False) if keep else (np.empty(0), _lapack.svd(a, False, False), np.empty(0))
    return s, u, vh


def _svdvals_rule(xp: Namespace, g: Value, a: Value, u: Value, vh: Value, keep: bool) -> Value:
    if xp is not ARRAYS or not keep:
        shapes = _svd_shapes(a, False)
        u, _, vh = unpack(xp.linalg_svd(a, shapes, False), shapes)
    return product(u * g[..., None, :], vh)


_eigh = Factorisation("linalg_eigh", _lapack.eigh, _eigh_rule, options=["triangle"], real=0)
_eig = Factorisation("linalg_eig", _complex_eig, _eig_rule)
_svd = Factorisation("linalg_svd", _lapack.svd, _svd_rule, options=["full"], real=1)
# The values alone cost far less. With `keep` the vectors come too, though only an ordinary backward can use them.
_eigvalsh = Op(
    "linalg_eigvalsh", _eigenvalues, a=_eigvalsh_rule, options=["triangle", "keep"], extras=["vectors"],
    holomorphic=False, node="LinalgEighBackward0",
)  # fmt: skip
_svdvals = Op(
    "linalg_svdvals", _singular_values, a=_svdvals_rule, options=["keep"], extras=["u", "vh"],
    holomorphic=False, node="LinalgSvdBackward0",
)  # fmt: skip


def _is_recorded(A: Tensor) -> bool:
    return thread.state.recording and requires_grad(A)


def _triangle(function: str, A: Tensor, UPLO: str) -> str:
    check_factorable(function, A, square=True)
    if UPLO not in ("L", "U", "l", "u"):
        raise RuntimeError(f"Expected UPLO argument to be 'L' or 'U', but got {UPLO}")
    return UPLO.upper()


@public
def eigh(A: Tensor, UPLO: str = "L") -> Results:
    """The ascending eigenvalues of Hermitian matrices, and eigenvectors as columns. One triangle is read."""
    triangle = _triangle("linalg.eigh", A, UPLO)
    return _Eigh(_eigh(A, _eigen_shapes(A), triangle))


@public
def eigvalsh(A: Tensor, UPLO: str = "L") -> Tensor:
    """The ascending eigenvalues of Hermitian matrices. One triangle is read."""
    return _eigvalsh(A, _triangle("linalg.eigvalsh", A, UPLO), _is_recorded(A))[0]


@public
def eig(A: Tensor) -> Results:
    """The complex eigenvalues, in no set order, and eigenvectors of unit length as columns."""
    check_factorable("linalg.eig", A, square=True)
    return _Eig(_eig(A, _eigen_shapes(A)))


@public
def eigvals(A: Tensor) -> Tensor:
    """The complex eigenvalues, in no set order."""
    return eig(A)[0]


def _check_svd(A: Tensor, driver: str | None) -> None:
    check_factorable("linalg.svd", A)
    if driver is not None:
        raise RuntimeError("torch.linalg.svd: keyword argument `driver=` is only supported on CUDA inputs")


@public
def svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> Results:
    """U, S and Vh such that `A = U @ diag(S) @ Vh`, with the singular values S descending."""
    _check_svd(A, driver)
    return _SVD(_svd(A, _svd_shapes(A, full_matrices), bool(full_matrices)))


@public
def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    """The singular values, descending."""
    _check_svd(A, driver)
    return _svdvals(A, _is_recorded(A))[0]


def svd_lowrank(A: Tensor, q: int, niter: int, M: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
    """Subspace iteration from a random start (Halko, Martinsson and Tropp, 2011)."""
    check_factorable("svd_lowrank", A)
    if niter < 0:
        raise ValueError(f"niter(={niter}) must be non-negative integer")
    A = A if M is None else A - M
    if A.shape[-2] < A.shape[-1]:
        return svd_lowrank(adjoint(A), q, niter, None)[::-1]
    basis = qr(A @ FUNCTIONS["randn"](A.shape[-1], q, dtype=A.dtype))[0]
    for _ in range(niter):
        basis = qr(A @ qr(adjoint(A) @ basis)[0])[0]
    u, s, vh = svd(adjoint(basis) @ A, False)
    return basis @ u, s, adjoint(vh)
