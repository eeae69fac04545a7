"""Matrices made from their diagonals, and what is read or written there."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from itertools import accumulate, pairwise, starmap

import numpy as np

from ..backends import copies
from ..core import dtypes
from ..core.assignment import announced
from ..core.dtypes import Array, Number
from ..core.gradients import Partial, add_all, patch
from ..core.op import Op
from ..core.registry import function, function_and_method, method
from ..core.shapes import Shape, wrap_dim
from ..core.tensor import Tensor, wrap
from ..core.variadic import Variadic
from ..core.xp import ARRAYS, Namespace, Value
from .arguments import fits, number
from .arranging import at_least, spread_tensors


def _embedded(a: Array, offset: int, dim1: int, dim2: int) -> Array:
    shape = list(a.shape[:-1])
    for dim in sorted((dim1, dim2)):
        shape.insert(dim, a.shape[-1] + abs(offset))
    out = copies.zeros(tuple(shape), a.dtype)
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


def _summed(a: Array) -> Array:
    if dtypes.is_half(a.dtype):
        return np.add.reduce(a.diagonal(), 0, np.float32).astype(a.dtype)
    return np.add.reduce(a.diagonal(), 0, np.int64 if a.dtype.kind in "biu" else None)


def _trace_rule(xp: Namespace, g: Value, a_shape: Shape) -> Partial:
    return patch(xp, a_shape, (), lambda xp, target, g: add_all(xp, xp.diagonal(target, 0, 0, 1), g), g)


_trace = Op("trace", _summed, a=_trace_rule)


@function_and_method()
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    if input._array.ndim != 2:
        raise RuntimeError(f"trace: expected a matrix, but got tensor with dim {input.ndim}")
    return _trace(input)


def _places(shapes: Sequence[Shape]) -> list[tuple[slice, ...]]:
    ends = [accumulate(sizes, initial=0) for sizes in zip(*shapes)]
    return list(zip(*[starmap(slice, pairwise(each)) for each in ends]))


def _in_blocks(blocks: Sequence[Array], shape: Shape) -> Array:
    out = copies.zeros(shape, dtypes.common(blocks))
    for place, block in zip(_places([block.shape for block in blocks]), blocks):
        copies.store(out[place], block)
    return out


_block_diag = Variadic("block_diag", _in_blocks, lambda xp, g, shapes, _: [g[at] for at in _places(shapes)], "shape")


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
    return _block_diag(tuple(blocks), tuple(map(sum, zip(*[block._array.shape for block in blocks]))))


@method()
def fill_diagonal_(input: Tensor, fill_value: Number, wrap: bool = False) -> Tensor:
    """Store a number on the main diagonal. With `wrap`, a tall matrix starts it again after skipping a row."""
    array = input._array
    plain = (type(fill_value) is float or type(fill_value) is int) and fits(fill_value, array.dtype)
    if plain and array.ndim == 2 and not wrap and announced(input, region := ARRAYS.diagonal(array, 0, 0, 1)):
        region.fill(fill_value)
        return input
    if input.ndim < 2:
        raise RuntimeError("dimensions must larger than 1")
    if input.ndim > 2 and len(set(input.shape)) > 1:
        raise RuntimeError("all dimensions of input must be of equal length")
    value, (height, width) = number(fill_value, "fill_value"), input.shape[:2]
    for start in range(0, height, width + 1) if wrap else (0,):
        diagonal = input[start:] if start else input
        while diagonal.ndim > 1:
            diagonal = diagonal.diagonal()
        diagonal.fill_(value)
    return input
