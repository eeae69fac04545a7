"""What `linalg` requires of its arguments, and its error for matrices that LAPACK cannot factorise."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ..core.capture import all_hold, values_of
from ..core.registry import _flexible
from ..core.shapes import broadcast
from ..core.state import thread
from ..core.tensor import Tensor, check_tensor

F = TypeVar("F", bound=Callable[..., Any])


class LinAlgError(RuntimeError):
    """A matrix lacks a property that the computation needs, such as being invertible."""


def public(body: F) -> F:
    """Let a function take `out=` and NumPy's keywords."""
    return _flexible(body, f"linalg.{body.__name__}", False, True)  # type: ignore[return-value]


def check_matrices(function: str, tensor: Tensor, name: str = "A", *, square: bool = False) -> None:
    check_tensor(tensor, function, name)
    shape = tensor._array.shape
    if len(shape) < 2:
        raise RuntimeError(f"{function}: The input tensor {name} must have at least 2 dimensions.")
    if square and shape[-1] != shape[-2]:
        raise RuntimeError(
            f"{function}: {name} must be batches of square matrices, but they are {shape[-2]} by {shape[-1]} matrices"
        )


def check_factorable(function: str, tensor: Tensor, name: str = "A", *, square: bool = False) -> None:
    """Require matrices of a dtype that LAPACK has."""
    check_matrices(function, tensor, name, square=square)
    if tensor._array.dtype.char in "fdFD":
        return
    dtype = tensor.dtype
    if not (dtype.is_floating_point or dtype.is_complex):
        raise RuntimeError(f"{function}: Expected a floating point or complex tensor as input. Got {dtype.title}")
    raise RuntimeError(f"{function}: Low precision dtypes not supported. Got {dtype.title}")


def check_same_dtype(function: str, **tensors: Tensor) -> None:
    for name, tensor in tensors.items():
        check_tensor(tensor, function, name)
    if len({tensor.dtype for tensor in tensors.values()}) > 1:
        found = " and ".join(f"{name} of type {tensor.dtype.title}" for name, tensor in tensors.items())
        raise RuntimeError(f"{function}: Expected {' and '.join(tensors)} to have the same dtype, but found {found}")


def check_system(function: str, A: Tensor, B: Tensor, left: bool = True, *, square: bool = True) -> None:
    """Require that `A @ X = B` makes sense, or `X @ A = B` if not `left`."""
    check_factorable(function, A, square=square)
    check_matrices(function, B, "B")
    if A._array.dtype is not B._array.dtype:
        check_same_dtype(function, A=A, B=B)
    a, b, side = A._array.shape, B._array.shape, -2 if left else -1
    if a[side] != b[side]:
        raise RuntimeError(
            f"{function}: Incompatible shapes of A and B for the equation {'AX' if left else 'XA'} = B "
            f"({a[-2]}x{a[-1]} and {b[-2]}x{b[-1]})"
        )
    if a[:-2] != b[:-2]:
        broadcast(a[:-2], b[:-2])


def holds_vectors(function: str, A: Tensor, B: Tensor) -> bool:
    """Whether the right-hand side B is one vector, or one for each matrix."""
    check_matrices(function, A)
    check_tensor(B, function, "B")
    return B.ndim == 1 or B._array.shape == A._array.shape[:-1]


def check_status(function: str, info: Tensor, problem: str) -> None:
    """Raise for the first matrix whose status is not zero. `problem` has a place for that status."""
    if thread.state.tapes and all_hold(info == 0):  # to read the status would make a loop of `vmap`
        return
    status = values_of(info)
    if np.count_nonzero(status):
        first = np.flatnonzero(status)[0]
        where = f"(Batch element {first}): " if status.ndim else ""
        raise LinAlgError(f"{function}: {where}{problem.format(status.flat[first])}")
