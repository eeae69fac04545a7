"""The Cholesky factorisation, and its uses."""

from __future__ import annotations

from ..core.op import Op
from ..core.tensor import Tensor
from ..core.xp import TENSORS, Namespace, Value
from ..ops.extremes import Results, named_results
from . import _lapack
from ._checks import check_factorable, check_status, check_system, public
from ._factors import adjoint, identity, product
from ._solvers import divided_by_triangle, triangular

_Factor = named_results("linalg_cholesky_ex", "L", "info")


def _rule(xp: Namespace, g: Value, out: Value, upper: bool) -> Value:
    g, lower = (adjoint(g), adjoint(out)) if upper else (g, out)
    inner = xp.tril(product(adjoint(lower), g), 0)
    hermitian = (inner + adjoint(xp.tril(inner, -1))) / 2
    return divided_by_triangle(xp, xp.linalg_solve_triangular(adjoint(lower), hermitian, True, False), lower, False)


_cholesky = Op("linalg_cholesky_ex", _lapack.cholesky, a=_rule, options=["upper"], extras=["info"], holomorphic=False)


def _factorised(function: str, A: Tensor, upper: bool, check_errors: bool) -> tuple[Tensor, Tensor]:
    check_factorable(function, A, square=True)
    factor, info = _cholesky.call(A, bool(upper))
    if check_errors:
        check_status(
            function,
            info,
            "The factorization could not be completed because the input is not positive-definite "
            "(the leading minor of order {} is not positive-definite).",
        )
    return factor, info


@public
def cholesky(input: Tensor, *, upper: bool = False) -> Tensor:
    """The lower triangular L with `L @ L.mH == input`, or its adjoint if `upper`."""
    return _factorised("linalg.cholesky", input, upper, True)[0]


@public
def cholesky_ex(input: Tensor, *, upper: bool = False, check_errors: bool = False) -> Results:
    """`cholesky`, and for each matrix a status that is not zero if it is not positive definite."""
    return _Factor(_factorised("linalg.cholesky_ex", input, upper, check_errors))


def cholesky_solve(B: Tensor, factor: Tensor, upper: bool) -> Tensor:
    check_system("cholesky_solve", factor, B)
    lower = adjoint(factor) if upper else factor
    return triangular(adjoint(lower), triangular(lower, B, False, False), True, False)


def cholesky_inverse(factor: Tensor, upper: bool) -> Tensor:
    check_factorable("cholesky_inverse", factor, square=True)
    return cholesky_solve(identity(TENSORS, factor, factor.shape[-1]), factor, upper)
