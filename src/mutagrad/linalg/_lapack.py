"""LAPACK on batches of arrays.

NumPy loops over a batch in C, but lacks some routines and does not say which matrix failed. SciPy has
them all, one matrix at a time, and is imported only when it is needed. Each has BLAS threads of its own, which
hold up the other's for milliseconds, so large matrices all go to SciPy. Many tiny ones go to a native kernel.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ..backends.copies import copied
from ..backends.runtime import native_for, native_module
from ..core.dtypes import FLOAT64, Array
from ..core.xp import ARRAYS
from ._checks import LinAlgError

LARGE = 64  # from this order on, SciPy's direct calls beat NumPy's, which copy and widen to double
DIVIDED = 26  # from this one on, NumPy's spectra start its BLAS threads, which then hold up SciPy's
BLOCK = 64  # columns that a blocked routine is given room for
MANY = 2048  # elements in a batch of tiny matrices that is worth a kernel


@functools.cache
def _routine(name: str, dtype: np.dtype) -> Any:
    from scipy import linalg

    return (linalg.get_blas_funcs if name == "trsm" else linalg.get_lapack_funcs)(name, dtype=dtype)


def _each(batch: tuple[int, ...]) -> Iterable[tuple[int, ...]]:
    return np.ndindex(batch) if batch else [()]


def _no_errors(a: Array) -> Array:
    return np.zeros(a.shape[:-2], np.int32)


def _solving(solver: Callable[..., Array], a: Array, b: Array, *options: Any) -> Array:
    """Run a solver on equal batches. Right-hand sides that share one matrix become its columns."""
    batch = a.shape[:-2] if a.shape[:-2] == b.shape[:-2] else np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    shape = batch + b.shape[-2:]
    if not math.prod(shape):
        return np.zeros(shape, b.dtype)
    if not batch:
        return np.ascontiguousarray(solver(a, b, *options))
    b = np.broadcast_to(b, shape)
    if math.prod(a.shape[:-2]) > 1:
        return np.ascontiguousarray(solver(np.broadcast_to(a, batch + a.shape[-2:]), b, *options))
    columns = np.moveaxis(b, -2, 0)
    solved = solver(a.reshape(a.shape[-2:]), columns.reshape(len(columns), -1), *options)
    return np.ascontiguousarray(np.moveaxis(solved.reshape(columns.shape), 0, -2))


def _many_and_small(a: Array) -> bool:
    """Whether a loop over the rows of all the matrices at once beats one over the matrices."""
    return max(a.shape[-2:]) < 16 and math.prod(a.shape[:-2]) > 4 * a.shape[-1]


def _kernel(a: Array, b: Array) -> Any:
    """The native solver, if it is the way for these equal batches."""
    kernels = a.ndim > 2 and a.size >= MANY and native_for(a, b) and native_module("systems")
    return kernels and max(b.shape[-2:]) <= kernels.ORDER and kernels.solve


def _substitute(a: Array, b: Array, upper: bool, unit: bool) -> Array:
    if kernel := _kernel(a, b):  # backwards, a lower triangle is an upper one
        order = slice(None, None, 1 if upper else -1)
        return kernel(a[..., order, order], b[..., order, :], True, unit)[0][..., order, :]
    batch, n = a.shape[:-2], a.shape[-1]
    x = copied(b, "C")
    if _many_and_small(a):
        for row in reversed(range(n)) if upper else range(n):
            known = slice(row + 1, None) if upper else slice(row)
            x[..., row, :] -= np.einsum("...j,...jk->...k", a[..., row, known], x[..., known, :])
            if not unit:
                x[..., row, :] /= a[..., row, row, None]
        return x
    trsm = _routine("trsm", a.dtype)
    for at in _each(batch):  # transposed, because BLAS wants columns in a row
        x[at] = trsm(1, a[at].T, x[at].T, side=1, lower=upper, diag=unit, overwrite_b=True).T
    return x


def solve_triangular(a: Array, b: Array, upper: bool, unit: bool) -> Array:
    """Reads one triangle of `a`, and takes its diagonal as ones if `unit`."""
    return _solving(_substitute, a, b, upper, unit)


def _first(flags: Array) -> Array:
    """As a status: the place of the first flag that is set, counted from 1, or else 0."""
    if not np.count_nonzero(flags):
        return np.zeros(flags.shape[:-1], np.int32)
    return np.where(flags.any(-1), flags.argmax(-1) + 1, 0).astype(np.int32)


def _eliminate(a: Array, pivots: Array) -> None:
    """Gaussian elimination in place on a list of matrices, which picks the pivots that LAPACK would."""
    every = np.arange(len(a))
    for k in range(pivots.shape[-1]):
        pivots[:, k] = rows = k + (abs(a[:, k:, k].real) + abs(a[:, k:, k].imag)).argmax(-1)
        a[every, rows], a[:, k] = a[:, k].copy(), a[every, rows]
        a[:, k + 1 :, k] /= np.where(a[:, k, k] == 0, 1, a[:, k, k])[:, None]
        a[:, k + 1 :, k + 1 :] -= a[:, k + 1 :, k, None] * a[:, None, k, k + 1 :]


def lu_factor(a: Array) -> tuple[Array, Array, Array]:
    """The packed factors, the pivots counted from 1, and each matrix's status."""
    factors, pivots = a.copy(), np.empty((*a.shape[:-2], min(a.shape[-2:])), np.int32)
    if not a.size:
        return factors, pivots, _no_errors(a)
    if _many_and_small(a):
        _eliminate(factors.reshape(-1, *a.shape[-2:]), pivots.reshape(-1, pivots.shape[-1]))
    else:
        for at in _each(a.shape[:-2]):
            factors[at], pivots[at], _ = _routine("getrf", a.dtype)(a[at])
    return factors, pivots + 1, _first(factors.diagonal(0, -2, -1) == 0)


def row_order(pivots: Array, rows: int) -> Array:
    """Which row of the matrix each row of `L @ U` is."""
    swaps = pivots.reshape(math.prod(pivots.shape[:-1]), pivots.shape[-1]) - 1
    order, every = np.tile(np.arange(rows), (len(swaps), 1)), np.arange(len(swaps))
    if len(swaps) < swaps.shape[1]:
        for matrix, own in zip(order, swaps):
            matrix[:] = _routine("laswp", FLOAT64)(matrix[:, None], own)[:, 0]
    else:
        for row, other in enumerate(swaps.T):
            order[every, other], order[:, row] = order[:, row].copy(), order[every, other]
    return order.reshape(*pivots.shape[:-1], rows)


def _solve_regular(a: Array, b: Array) -> Array:
    if kernel := _kernel(a, b):
        solution, pivots = kernel(a, b)
        if pivots.all():
            return solution
        raise np.linalg.LinAlgError
    return np.linalg.solve(a, b)


def solve(a: Array, b: Array) -> tuple[Array, Array]:
    """The solution and each matrix's status. A singular matrix gives infinities."""
    info = _no_errors(a)
    if a.shape[-1] < LARGE:
        try:
            return _solving(_solve_regular, a, b), info
        except np.linalg.LinAlgError:
            pass
    elif a.ndim == 2 == b.ndim and b.size:
        *_, solution, status = _routine("gesv", a.dtype)(a, b)
        if not status:
            return np.ascontiguousarray(solution), info
    factors, pivots, info = lu_factor(a)
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    order = np.broadcast_to(row_order(pivots, a.shape[-1]), batch + a.shape[-1:])
    rows = np.broadcast_to(b, batch + b.shape[-2:])[(*np.indices(order.shape, sparse=True)[:-1], order)]
    return solve_triangular(factors, solve_triangular(factors, rows, False, True), True, False), info


def inverse(a: Array) -> tuple[Array, Array]:
    return solve(a, np.eye(a.shape[-1], dtype=a.dtype))


def cholesky(a: Array, upper: bool) -> tuple[Array, Array]:
    """The factor, and for each matrix the order of the first leading minor that is not positive definite."""
    factor, info = None, _no_errors(a)
    if a.shape[-1] < LARGE and not (a.ndim == 2 and a.dtype.kind == "f" and a.size):
        try:
            factor = np.linalg.cholesky(a, upper=upper)
        except np.linalg.LinAlgError:
            factor = None
    if factor is None:
        factor = np.empty(a.shape, a.dtype)
        for at in _each(a.shape[:-2]):
            transposed, info[at] = _routine("potrf", a.dtype)(a[at].T, lower=upper)
            factor[at] = transposed.T
    if np.count_nonzero(undefined := np.isnan(factor.diagonal(0, -2, -1))):  # OpenBLAS lets NaN through
        info = np.where(info == 0, _first(undefined), info)
    return factor, info


def qr(a: Array, mode: str) -> tuple[Array, Array]:
    """`mode` is "reduced" or "complete"."""
    (rows, columns), k = a.shape[-2:], min(a.shape[-2:])
    if (a.ndim > 2 and k < DIVIDED) or not a.size or (mode == "complete" and rows > columns):
        return np.linalg.qr(a, mode)  # type: ignore[call-overload]
    if a.ndim > 2:
        q, r = map(np.stack, zip(*[qr(matrices, mode) for matrices in a]))
        return q, r
    if k < 2 * LARGE:
        packed, scales, _, _ = _routine("geqrf", a.dtype)(a, BLOCK * columns)
        q = _routine("orgqr", a.dtype)(packed[:, :k], scales, BLOCK * k)[0]
    else:  # these two hand BLAS's threads fewer and larger products
        packed, blocks, _ = _routine("geqrt", a.dtype)(BLOCK // 2, a)
        q = _routine("gemqrt", a.dtype)(packed[:, :k], blocks, np.eye(rows, k, 0, a.dtype, "F"), overwrite_c=True)[0]
    return q, ARRAYS.triu(packed[:k], 0)


def _signed_pivots(a: Array) -> Array | None:
    """The factors of each determinant along a new first dimension, or None where NumPy is the better way."""
    if kernel := _kernel(a, a):
        pivots = kernel(a, a[..., :0])[1]
        return pivots if pivots.all() else None  # what follows a zero is NaN
    if a.dtype.kind != "f" or a.shape[-1] < LARGE:
        return None
    pivots = np.empty(a.shape[:-1])
    for at in _each(a.shape[:-2]):
        factors, rows, _ = _routine("getrf", a.dtype)(a[at].T if a.flags.c_contiguous else a[at])
        pivots[at] = np.where(rows == np.arange(len(rows)), 1, -1) * factors.diagonal()
    return pivots.transpose(-1, *range(a.ndim - 2))


def _logarithm(pivots: Array) -> tuple[Array, Array]:
    return np.sign(pivots).prod(0) + 0, np.log(abs(pivots)).sum(0)


def slogdet(a: Array) -> Sequence[Array]:
    if (pivots := _signed_pivots(a)) is None:
        return np.linalg.slogdet(a)
    return [part.astype(a.dtype) for part in _logarithm(pivots)]


def det(a: Array) -> Array:
    if (pivots := _signed_pivots(a)) is None:
        return np.linalg.det(a)
    sign, size = _logarithm(pivots)  # a plain product could overflow on the way
    return (sign * np.exp(size)).astype(a.dtype)


def _by_scipy(routine: Callable[[Array], Sequence[Any]], a: Array) -> Sequence[Array] | None:
    """The results for large real matrices, from a routine that gives one's and then its status. Or else None."""
    if a.dtype.kind != "f" or min(a.shape[-2:]) < DIVIDED or not a.size or not np.isfinite(a).all():
        return None
    *parts, statuses = zip(*[routine(a[at]) for at in _each(a.shape[:-2])])
    if any(statuses):
        return None
    return [np.reshape(part, a.shape[:-2] + part[0].shape) if a.ndim > 2 else part[0] for part in parts]


def eigh(a: Array, triangle: str, vectors: bool = True) -> Any:
    """The eigenvalues, and with `vectors` those too."""
    room = (2 * a.shape[-1] + BLOCK) * a.shape[-1]
    if found := _by_scipy(lambda one: _routine("syevd", a.dtype)(one, vectors, triangle == "L", room), a):
        return found if vectors else found[0]
    return iterate("linalg.eigh", np.linalg.eigh if vectors else np.linalg.eigvalsh, a, triangle)


def svd(a: Array, full: bool, vectors: bool = True) -> Any:
    """The three factors, or without `vectors` the middle one."""

    def routine(one: Array) -> Any:
        room = _routine("gesdd_lwork", a.dtype)(*one.shape, vectors, full)[0]
        return _routine("gesdd", a.dtype)(one, vectors, full, int(room * 1.01))  # `room` has been rounded

    if found := _by_scipy(routine, a):
        return found if vectors else found[1]
    return iterate("linalg.svd", np.linalg.svd, a, full, vectors)


def iterate(function: str, routine: Callable[..., Any], a: Array, *options: Any, **keywords: Any) -> Any:
    """Call one of NumPy's iterative decompositions, which may fail."""
    try:
        return routine(a, *options, **keywords)
    except np.linalg.LinAlgError:
        reason = "is ill-conditioned" if np.isfinite(a).all() else "contained non-finite values"
        raise LinAlgError(f"{function}: The algorithm failed to converge because the input matrix {reason}.") from None
