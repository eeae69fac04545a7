"""Measuring and limiting by a norm."""

from __future__ import annotations

from ..core.registry import function_and_method, method
from ..core.tensor import Tensor, check_tensor


@function_and_method()
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The p-norm of the difference."""
    check_tensor(other, "dist", "other")
    return (input - other).norm(p)


def _shrinkage(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    if p <= 0:
        raise RuntimeError("renorm: non-positive-norm not supported")
    if maxnorm < 0:
        raise RuntimeError(f"renorm: expected maxnorm to be >= 0 but got {maxnorm}")
    if (ndim := input._array.ndim) < 2:
        raise RuntimeError(f"renorm: input needs at least 2 dimensions, got {ndim} dimensions")
    dim = input._own_dim(dim)
    norms = input.norm(p, (*range(dim), *range(dim + 1, ndim)), True)
    return (maxnorm / (norms + 1e-7)).where(norms > maxnorm, 1)


@function_and_method(out=True)
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """A copy with each slice along `dim` scaled down, where needed, to a p-norm of `maxnorm`."""
    return input * _shrinkage(input, p, dim, maxnorm)


@method()
def renorm_(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """`renorm`, in place."""
    return input.mul_(_shrinkage(input.clone(), p, dim, maxnorm))  # a clone, so that strict() has nothing to refuse
