"""Square linear systems, and inverses."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..core.op import Op
from ..core.shapes import integers
from ..core.tensor import Tensor, check_tensor
from ..core.xp import Namespace, Value
from ..ops.extremes import Results, named_results
from . import _lapack
from ._checks import check_factorable, check_status, check_system, holds_vectors, public
from ._factors import adjoint, product

_Solved = named_results("linalg_solve_ex", "result", "info")
_Inverted = named_results("linalg_inv_ex", "inverse", "info")


def _triangle_rule(xp: Namespace, g: Value, a: Value, out: Value, upper: bool, unit: bool) -> Value:
    whole = matrix_gradient(_triangular_rule(xp, g, a, upper, unit), out, a)
    return xp.triu(whole, int(unit)) if upper else xp.tril(whole, -int(unit))


def _triangular_rule(xp: Namespace, g: Value, a: Value, upper: bool, unit: bool) -> Value:
    return xp.linalg_solve_triangular(adjoint(a), g, not upper, unit)


def _solve_rule(xp: Namespace, g: Value, a: Value) -> Value:
    return xp.linalg_solve_ex(adjoint(a), g)[0]


def matrix_gradient(b_grad: Value, x: Value, a: Value) -> Value:
    """The gradient of A in `A @ X = B`, from that of B."""
    if a.ndim == 2 < x.ndim:  # one product adds up the whole batch
        rows = math.prod(x.shape[:-2]) * x.shape[-1]
        b_grad, x = (value.mT.reshape((rows, len(a))).mT for value in (b_grad, x))
    return product(-b_grad, adjoint(x))


triangular = Op(
    "linalg_solve_triangular", _lapack.solve_triangular, a=_triangle_rule, b=_triangular_rule,
    options=["upper", "unit"], checks=["out"], holomorphic=False,
)  # fmt: skip
_solve = Op(
    "linalg_solve_ex", _lapack.solve, extras=["info"], checks=["out"], holomorphic=False,
    a=lambda xp, g, a, out: matrix_gradient(_solve_rule(xp, g, a), out, a), b=_solve_rule,
)  # fmt: skip
_inverse = Op(
    "linalg_inv_ex", _lapack.inverse, extras=["info"], holomorphic=False,
    a=lambda xp, g, out: product(-adjoint(out), g, adjoint(out)),
)  # fmt: skip


def divided_by_triangle(xp: Namespace, b: Value, a: Value, upper: bool, unit: bool = False) -> Value:
    """`b @ inv(a)`, for a rule."""
    return xp.linalg_solve_triangular(a.mT, b.mT, not upper, unit).mT


@public
def solve_triangular(A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False) -> Tensor:
    """The solution of `A @ X = B`, or `X @ A = B` if not `left`. Only one triangle of A is read."""
    check_system("linalg.solve_triangular", A, B, left)
    if left:
        return triangular(A, B, bool(upper), bool(unitriangular))
    return triangular(A.mT, B.mT, not upper, bool(unitriangular)).mT.contiguous()


def _solution(function: str, A: Tensor, B: Tensor, left: bool, check_errors: bool) -> tuple[Tensor, Tensor]:
    vectors = holds_vectors(function, A, B)
    if vectors and not left:
        raise RuntimeError(f"{function}: Vector broadcasting of the left hand side is not supported for left=False.")
    B = B.unsqueeze(-1) if vectors else B
    check_system(function, A, B, left)
    X, info = _solve(A, B) if left else _solve(A.mT, B.mT)
    if check_errors:
        check_status(f"torch.{function}", info, "The solver failed because the input matrix is singular.")
    return X.squeeze(-1).clone() if vectors else X if left else X.mT.contiguous(), info


@public
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    """The solution of `A @ X = B`, or `X @ A = B` if not `left`. B holds matrices or vectors."""
    return _solution("linalg.solve", A, B, left, True)[0]


@public
def solve_ex(A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False) -> Results:
    """`solve`, and for each matrix a status that is not zero if it is singular."""
    return _Solved(_solution("linalg.solve_ex", A, B, left, check_errors))


def _inverted(function: str, A: Tensor, check_errors: bool) -> tuple[Tensor, Tensor]:
    check_factorable(function, A, square=True)
    result, info = _inverse(A)
    if check_errors:
        problem = "The diagonal element {} is zero, the inversion could not be completed because the input matrix is"
        check_status(function, info, f"{problem} singular.")
    return result, info


@public
def inv(A: Tensor) -> Tensor:
    """The inverse of each matrix."""
    return _inverted("linalg.inv", A, True)[0]


@public
def inv_ex(A: Tensor, *, check_errors: bool = False) -> Results:
    """`inv`, and for each matrix a status that is not zero if it is singular."""
    return _Inverted(_inverted("linalg.inv_ex", A, check_errors))


def _as_square(function: str, A: Tensor, split: int) -> Tensor:
    rows, columns = math.prod(A.shape[:split]), math.prod(A.shape[split:])
    if rows != columns:
        raise RuntimeError(
            f"{function}: Expected self to satisfy the requirement prod(self.shape[{split}:]) == "
            f"prod(self.shape[:{split}]), but got {columns} != {rows}"
        )
    return A.reshape(rows, columns)


@public
def tensorinv(A: Tensor, ind: int = 2) -> Tensor:
    """The inverse of A under `tensordot` over `ind` dimensions."""
    check_tensor(A, "linalg.tensorinv", "A")
    if ind <= 0:
        raise RuntimeError(f"Expected a strictly positive integer for 'ind', but got {ind}")
    return inv(_as_square("linalg.tensorinv", A, ind)).reshape(A.shape[ind:] + A.shape[:ind])


@public
def tensorsolve(A: Tensor, B: Tensor, dims: Sequence[int] | None = None) -> Tensor:
    """The X with `tensordot(A, X, X.ndim) == B`, after the dimensions `dims` of A are moved to the end."""
    check_tensor(A, "linalg.tensorsolve", "A")
    check_tensor(B, "linalg.tensorsolve", "B")
    if dims is not None:
        moved = integers((dims,), "dims")
        A = A.movedim(moved, tuple(range(-len(moved), 0)))
    return solve(_as_square("linalg.tensorsolve", A, B.ndim), B.flatten()).reshape(A.shape[B.ndim :])
