"""Rank, the pseudoinverse and least squares, all from singular values."""

from __future__ import annotations

import numpy as np

from ..core.dtypes import Array, float64, int64
from ..core.op import Op
from ..core.tensor import Tensor, wrap
from ..core.xp import Namespace, Value
from ..ops.extremes import Results, named_results
from ._checks import check_factorable, check_system, holds_vectors, public
from ._factors import adjoint, conjugate, real_part
from ._lapack import iterate
from ._spectra import eigvalsh, svdvals

Tolerance = float | Tensor | None
_Fit = named_results("linalg_lstsq", "solution", "residuals", "rank", "singular_values")


def _tolerances(function: str, A: Tensor, atol: Tolerance, rtol: Tolerance) -> list[Tensor]:
    """Both as tensors. The default is the rounding error, unless an absolute tolerance is given."""
    if any(isinstance(given, Tensor) and given.is_complex() for given in (atol, rtol)):
        raise RuntimeError(f"{function}: a tolerance tensor of complex type is not supported.")
    absolute, relative = (
        given.detach().to(float64) if isinstance(given, Tensor) else wrap(np.array(float(given or 0)))
        for given in (atol, rtol)
    )
    if rtol is None:
        relative = (absolute <= 0).to(float64) * (float(np.finfo(A._array.dtype).eps) * max(A.shape[-2:]))
    return [absolute, relative]


def _significant(values: Array, atol: Array, rtol: Array) -> Array:
    sizes = abs(values)
    return sizes > np.maximum(atol, rtol * sizes.max(-1, initial=0))[..., None]


def _pseudoinverse(a: Array, atol: Array, rtol: Array, hermitian: bool) -> tuple[Array, Array]:
    if hermitian:
        s, u = iterate("linalg.eigh", np.linalg.eigh, a)
        vh = adjoint(u)
    else:
        u, s, vh = iterate("linalg.svd", np.linalg.svd, a, False)
    return (adjoint(vh) * np.where(_significant(s, atol, rtol), 1 / s, 0)[..., None, :]) @ adjoint(u), s


def _pinv_rule(xp: Namespace, g: Value, a: Value, out: Value) -> Value:
    """The derivative at constant rank, bracketed so that no product is larger than the matrix."""
    if a.shape[-2] < a.shape[-1]:
        return _pinv_rule(xp, g.mT, a.mT, out.mT).mT
    inner = out @ adjoint(g)
    off_range = (adjoint(g) - a @ inner) @ (out @ adjoint(out))
    return off_range + adjoint(out) @ (inner - inner @ (out @ a) - adjoint(inner))


_pinv = Op(
    "linalg_pinv", _pseudoinverse, a=_pinv_rule, atol=None, rtol=None,
    options=["hermitian"], extras=["values"], holomorphic=False,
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
    return _pinv(A, *_tolerances("linalg.pinv", A, atol, rtol if rcond is None else rcond), hermitian)[0]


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
    limits = _tolerances(function, A, None, cutoff)
    inverse, values = _pinv(A, *limits, False)
    X = inverse @ B
    values = values.expand(*X.shape[:-2], -1).clone()
    rank, (rows, columns), residuals = _rank(values, *limits), A.shape[-2:], values.new_empty(0)
    if rows > columns and driver != "gelsy" and (driver == "gels" or (rank == columns).all()):
        errors = A @ X - B
        residuals = real_part(errors * conjugate(errors)).sum(-2)
    return _Fit((
        X.squeeze(-1) if vectors else X,
        residuals,
        rank.new_empty(0, dtype=int64) if driver == "gels" else rank,
        values if driver in ("gelsd", "gelss") else values.new_empty(0),
    ))  # fmt: skip
