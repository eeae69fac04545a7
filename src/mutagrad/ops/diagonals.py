"""Matrices made from their diagonals, and what is read or written there."""

from __future__ import annotations

import operator
from itertools import accumulate

import numpy as np

from ..core.dtypes import Array, Number
from ..core.op import Op
from ..core.registry import function, function_and_method, method
from ..core.shapes import wrap_dim
from ..core.tensor import Tensor, wrap
from ..core.xp import ARRAYS
from .arguments import number
from .arranging import at_least, spread_tensors
from .joining import cat


def _embedded(a: Array, offset: int, dim1: int, dim2: int) -> Array:
    shape = list(a.shape[:-1])
    for dim in sorted((dim1, dim2)):
        shape.insert(dim, a.shape[-1] + abs(offset))
    out = np.zeros(shape, a.dtype)
    ARRAYS.diagonal(out, offset, dim1, dim2)[...] = a
    return out


_diag_embed = Op(
    "diag_embed", _embedded, options=["offset", "dim1", "dim2"],
    a=lambda xp, g, offset, dim1, dim2: xp.diagonal(g, offset, dim1, dim2),
)  # fmt: skip


@function_and_method()
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Matrices, in the dimensions `dim1` and `dim2`, that have the last dimension on a diagonal."""
    first, second = wrap_dim(dim1, input.ndim + 1), wrap_dim(dim2, input.ndim + 1)
    if first == second:
        raise RuntimeError(f"diagonal dimensions cannot be identical {dim1}, {dim2}")
    return _diag_embed(input, operator.index(offset), first, second)


@function_and_method(out=True)
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """The matrix with a vector on a diagonal, or that diagonal of a matrix."""
    if input.ndim not in (1, 2):
        raise RuntimeError(f"diag(): Supports 1D or 2D tensors. Got {input.ndim}D")
    return input.diagonal(diagonal).clone() if input.ndim == 2 else diag_embed(input, diagonal)


@function_and_method()
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """The matrix with all the elements on a diagonal."""
    return diag_embed(input.flatten(), offset)


@function_and_method()
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    if input.ndim != 2:
        raise RuntimeError(f"trace: expected a matrix, but got tensor with dim {input.ndim}")
    return input.diagonal().sum()


@function()
def block_diag(*tensors: Tensor) -> Tensor:
    """The matrix with the given ones along its diagonal. A vector counts as a row."""
    blocks = [at_least(2, tensor) for tensor in spread_tensors("block_diag", tensors)]
    if not blocks:
        return wrap(np.empty((1, 0), np.float32))
    for position, block in enumerate(blocks):
        if block.ndim > 2:
            raise RuntimeError(
                f"torch.block_diag: Input tensors must have 2 or fewer dimensions. Input {position} has "
                f"{block.ndim} dimensions"
            )
    ends = list(accumulate(block.shape[1] for block in blocks))
    rows = []
    for block, end in zip(blocks, ends):
        height, width = block.shape
        rows.append(cat([block.new_zeros(height, end - width), block, block.new_zeros(height, ends[-1] - end)], 1))
    return cat(rows)


@method()
def fill_diagonal_(input: Tensor, fill_value: Number, wrap: bool = False) -> Tensor:
    """Store a number on the main diagonal. With `wrap`, a tall matrix starts it again after skipping a row."""
    if input.ndim < 2:
        raise RuntimeError("dimensions must larger than 1")
    if input.ndim > 2 and len(set(input.shape)) > 1:
        raise RuntimeError("all dimensions of input must be of equal length")
    value, (height, width) = number(fill_value, "fill_value"), input.shape[:2]
    for start in range(0, height, width + 1) if wrap else (0,):
        diagonal = input[start:]
        while diagonal.ndim > 1:
            diagonal = diagonal.diagonal()
        diagonal.fill_(value)
    return input
