"""Norms of vectors and matrices, and condition numbers."""

from __future__ import annotations

import math

from ..core import dtypes
from ..core.shapes import Dims, integers, wrap_dim
from ..core.tensor import Tensor, check_tensor
from ..ops import norms
from ._checks import check_factorable, check_matrices, public
from ._solvers import inv_ex
from ._spectra import svdvals

Order = float | str


@public
def vector_norm(
    x: Tensor, ord: float = 2, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None
) -> Tensor:
    """The `ord`-norm over the given dimensions, or all."""
    check_tensor(x, "linalg.vector_norm", "x")
    if isinstance(ord, str):
        raise TypeError("linalg.vector_norm(): argument 'ord' must be Number, not str")
    return norms.norm(x, ord, dim, keepdim, dtype)


def _check_order(function: str, ord: Order) -> None:
    if ord not in ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf):
        raise RuntimeError(f"{function}: Order {ord} not supported.")


def _extreme(sizes: Tensor, ord: float) -> Tensor:
    if ord > 0 and not sizes.shape[-1]:
        return sizes.sum(-1)
    return sizes.amax(-1) if ord > 0 else sizes.amin(-1)


@public
def matrix_norm(
    A: Tensor, ord: Order = "fro", dim: Dims = (-2, -1), keepdim: bool = False, *, dtype: dtypes.dtype | None = None
) -> Tensor:
    """The Frobenius or nuclear norm, or the largest (for a negative `ord`, smallest) stretch in the `ord`-norm."""
    function = "linalg.matrix_norm"
    check_matrices(function, A)
    _check_order(function, ord)
    A, dims = norms.checked_input(function, A, dtype), [wrap_dim(d, A.ndim) for d in integers((dim,), "dim")]
    if len(dims) != 2:
        raise RuntimeError(f"{function}: dim must be a 2-tuple. Got {dim}")
    if dims[0] == dims[1]:
        raise RuntimeError(f"{function}: dims must be different. Got {dim}")
    if ord == "fro":
        return norms.norm(A, 2, dims, keepdim)
    matrices = A if dims == [A.ndim - 2, A.ndim - 1] else A.movedim(dims, (-2, -1))
    if isinstance(ord, str):
        result = svdvals(matrices).sum(-1)
    else:
        sizes = svdvals(matrices) if abs(ord) == 2 else norms.norm(matrices, 1, -2 if abs(ord) == 1 else -1)
        result = _extreme(sizes, ord)
    return result.reshape([1 if d in dims else size for d, size in enumerate(A.shape)]) if keepdim else result


@public
def norm(
    input: Tensor,
    ord: Order | None = None,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
) -> Tensor:
    """A vector norm over one dimension or a matrix norm over two. With no `ord`, the 2-norm of all their elements."""
    check_tensor(input, "linalg.norm")
    if ord is None and type(dim) is int:
        return norms.norm(input, ord, dim, keepdim, dtype)
    count = input.ndim if dim is None else len(integers((dim,), "dim"))
    if count not in (1, 2) and dim is not None:
        raise RuntimeError(f"linalg.norm: If dim is specified, it must be of length 1 or 2. Got {dim}")
    if count not in (1, 2) and ord is not None:
        raise RuntimeError(f"linalg.norm: If dim is not specified but ord is, the input must be 1D or 2D. Got {count}D")
    if ord is not None and (count == 2 or isinstance(ord, str)):
        return matrix_norm(input, ord, (0, 1) if dim is None else dim, keepdim, dtype=dtype)
    return norms.norm(input, ord, dim, keepdim, dtype)


@public
def cond(input: Tensor, p: Order | None = None) -> Tensor:
    """The condition number in a matrix norm, by default the 2-norm."""
    ord = 2 if p is None else p
    check_factorable("linalg.cond", input, square=ord not in (2, -2))
    _check_order("linalg.cond", ord)
    if not input.numel():
        return input.abs().new_zeros(input.shape[:-2])
    if ord in (2, -2):
        values = svdvals(input)
        return values[..., 0] / values[..., -1] if ord == 2 else values[..., -1] / values[..., 0]
    inverse, info = inv_ex(input)
    singular = info != 0
    result = matrix_norm(input, ord) * matrix_norm(inverse.masked_fill(singular[..., None, None], 0), ord)
    return result.masked_fill(singular, math.inf)
