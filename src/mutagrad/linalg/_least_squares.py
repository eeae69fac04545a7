"""Rank, the pseudoinverse and least squares."""

from __future__ import annotations

import numpy as np

from ..core.dtypes import Array, float64, int64
from ..core.op import Op
from ..core.shapes import Shape
from ..core.tensor import Tensor, wrap
from ..core.xp import Namespace, Value
from ..ops.extremes import Results, named_results
from ..ops.norms import array_norm
from . import _lapack
from ._checks import check_factorable, check_system, holds_vectors, public
from ._factors import adjoint, conjugate, product, real_part
from ._spectra import eigvalsh, svdvals

WORTH_TRYING = 8  # the order from which singular values cost more than a try without them
Tolerance = float | Tensor | None
_Fit = named_results("linalg_lstsq", "solution", "residuals", "rank", "singular_values")


def _rounding(dtype: np.dtype, shape: Shape) -> float:
    return float(np.finfo(dtype).eps) * max(shape[-2:])


def _tolerances(function: str, A: Tensor, atol: Tolerance, rtol: Tolerance) -> list[Tensor]:
    """Both as tensors. The default is the rounding error, unless an absolute tolerance is given."""
    if any(isinstance(given, Tensor) and given.is_complex() for given in (atol, rtol)):
        raise RuntimeError(f"{function}: a tolerance tensor of complex type is not supported.")
    if rtol is None:
        unset = (atol <= 0).to(float64) if isinstance(atol, Tensor) else (atol or 0) <= 0
        rtol = unset * _rounding(A._array.dtype, A._array.shape)
    return [
        given.detach().to(float64) if isinstance(given, Tensor) else wrap(np.array(float(given or 0)))
        for given in (atol, rtol)
    ]


def _significant(values: Array, atol: Array, rtol: Array) -> Array:
    sizes = abs(values)
    return sizes > np.maximum(atol, rtol * sizes.max(-1, initial=0))[..., None]


def _size(a: Array) -> Array:
    """The Frobenius norm, which no singular value exceeds."""
    return array_norm(a, (a.ndim - 2, a.ndim - 1), False, 2)


def _at_full_rank(a: Array) -> Array:
    """The pseudoinverse, or if the rank is not full, numbers that are huge or NaN."""
    rows, columns = a.shape[-2:]
    if rows < columns:
        return np.ascontiguousarray(_at_full_rank(a.mT).mT)
    if rows == columns:
        inverse = _lapack.inverse(a)[0]
        error = product(a, inverse) - np.eye(rows, dtype=a.dtype)
        # On a few matrices elimination is unstable.
        if not (_size(error) > _rounding(a.dtype, a.shape) * _size(a) * _size(inverse)).any():
            return inverse
    q, r = _lapack.qr(a, "reduced")
    return product(_lapack.solve_triangular(r, np.eye(columns, dtype=a.dtype), True, False), adjoint(q))


def _pseudoinverse(a: Array, atol: Array, rtol: Array, hermitian: bool, spectrum: bool) -> tuple[Array, Array, Array]:
    """With the rank, and with the singular values if `spectrum`."""
    order, nothing = min(a.shape[-2:]), np.empty(0, a.real.dtype)
    if order >= WORTH_TRYING and not (hermitian or spectrum or atol.ndim or rtol.ndim):
        inverse, cutoff = _at_full_rank(a), np.maximum(atol, np.maximum(rtol, _rounding(a.dtype, a.shape)) * _size(a))
        if (2 * cutoff * _size(inverse) < 1).all():  # the least singular value is well above it
            return inverse, np.full(a.shape[:-2], order), nothing
    if hermitian:
        s, u = _lapack.eigh(a, "L")
        vh = adjoint(u)
    else:
        u, s, vh = _lapack.svd(a, False)
    kept = _significant(s, atol, rtol)
    inverse = product(adjoint(vh) * np.where(kept, 1 / s, 0)[..., None, :], adjoint(u))
    return inverse, kept.sum(-1, np.int64), s if spectrum else nothing


def _pinv_rule(xp: Namespace, g: Value, a: Value, out: Value) -> Value:
    """The derivative at constant rank, bracketed so that no product is larger than the matrix."""
    if a.shape[-2] < a.shape[-1]:
        return _pinv_rule(xp, g.mT, a.mT, out.mT).mT
    inner = product(out, adjoint(g))
    off_range = product(adjoint(g) - product(a, inner), product(out, adjoint(out)))
    return off_range + product(adjoint(out), inner - product(inner, product(out, a)) - adjoint(inner))


_pinv = Op(
    "linalg_pinv", _pseudoinverse, a=_pinv_rule, atol=None, rtol=None,
    options=["hermitian", "spectrum"], extras=["rank", "values"], holomorphic=False,
)  # fmt: skip
_rank = Op(
    "linalg_rank", lambda values, atol, rtol: _significant(values, atol, rtol).sum(-1, np.int64),
    values=None, atol=None, rtol=None,
)  # fmt: skip


@public
def pinv(
    A: Tensor, rcond: Tolerance = None, hermitian: bool = False, *, atol: Tolerance = None, rtol: Tolerance = None
) -> Tensor:
    """The pseudoinverse. Singular values up to `atol`, or `rtol` (or `rcond`) times the largest, count as zero."""
    check_factorable("linalg.pinv", A, square=hermitian)
    if rcond is not None and (atol is not None or rtol is not None):
        raise TypeError("linalg.pinv(): give either rcond, or atol and rtol")
    return _pinv(A, *_tolerances("linalg.pinv", A, atol, rtol if rcond is None else rcond), hermitian, False)[0]


@public
def matrix_rank(
    A: Tensor, tol: Tolerance = None, hermitian: bool = False, *, atol: Tolerance = None, rtol: Tolerance = None
) -> Tensor:
    """How many singular values exceed both `atol` (or `tol`) and `rtol` times the largest."""
    check_factorable("linalg.matrix_rank", A, square=hermitian)
    if tol is not None and (atol is not None or rtol is not None):
        raise TypeError("linalg.matrix_rank(): give either tol, or atol and rtol")
    limits = _tolerances("linalg.matrix_rank", A, *((atol, rtol) if tol is None else (tol, 0)))
    return _rank((eigvalsh if hermitian else svdvals)(A.detach()), *limits)


@public
def lstsq(A: Tensor, B: Tensor, rcond: float | None = None, *, driver: str | None = None) -> Results:
    """The shortest X that minimises `A @ X - B`. `driver` decides which of the other results are not empty."""
    function = "torch.linalg.lstsq"
    driver = "gelsy" if driver is None else driver.lower()
    if driver not in ("gels", "gelsy", "gelsd", "gelss"):
        raise RuntimeError(f"{function}: parameter `driver` should be one of (gels, gelsy, gelsd, gelss)")
    vectors = holds_vectors(function, A, B)
    B = B.unsqueeze(-1) if vectors else B
    check_system(function, A, B, square=False)
    cutoff = 0 if driver == "gels" else None if rcond is None or rcond < 0 else rcond
    spectrum = driver in ("gelsd", "gelss")
    inverse, rank, values = _pinv(A, *_tolerances(function, A, None, cutoff), False, spectrum)
    X = inverse @ B
    # Its rounding errors leave a misfit that grows with the condition number, and that one more step takes away.
    X = X + inverse.detach() @ (B.detach() - A.detach() @ X.detach())
    if (batch := X.shape[:-2]) != rank.shape:
        rank = rank.expand(batch).clone()
    (rows, columns), residuals = A.shape[-2:], values.new_empty(0)
    if rows > columns and driver != "gelsy" and (driver == "gels" or (rank == columns).all()):
        errors = A @ X - B
        residuals = real_part(errors * conjugate(errors)).sum(-2)
    return _Fit((
        X.squeeze(-1) if vectors else X,
        residuals,
        rank.new_empty(0, dtype=int64) if driver == "gels" else rank,
        values.expand(*batch, -1).clone() if spectrum else values,
    ))  # fmt: skip
