"""Making sparse tensors, and converting to and from them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import devices, dtypes
from ..core.capture import values_of
from ..core.registry import function, method
from ..core.shapes import Shape, new_shape
from ..core.tensor import Tensor
from .creation import as_tensor
from .sparse_tensors import SparseTensor


def _checked_size(indices: Tensor, values: Tensor, size: Sequence[int] | None) -> Shape:
    places = values_of(indices)
    if places.ndim != 2:
        raise RuntimeError(f"indices must be sparse_dim x nnz, but got: {list(places.shape)}")
    if places.shape[1] != len(values):
        raise RuntimeError(
            f"indices and values must have same nnz, but got nnz from indices: {places.shape[1]}, "
            f"nnz from values: {len(values)}"
        )
    if places.min(initial=0) < 0:
        raise RuntimeError(f"found negative index {places.min()}")
    least = (*(places.max(1, initial=-1) + 1).tolist(), *values.shape[1:])
    shape = least if size is None else new_shape((size,))
    if len(shape) != len(least) or shape[len(places) :] != values.shape[1:]:
        raise RuntimeError(
            f"number of dimensions must be sparse_dim ({len(places)}) + dense_dim ({values.ndim - 1}), and the dense "
            f"sizes those of the values, but got size {list(shape)} and values of size {list(values.shape)}"
        )
    for dim, (given, needed) in enumerate(zip(shape, least)):
        if given < needed:
            raise RuntimeError(
                f"size is inconsistent with indices: for dim {dim}, size is {given} but found index {needed - 1}"
            )
    if math.prod(shape) >= 1 << 63:
        raise RuntimeError("numel: integer multiplication overflow")
    return shape


@function()
def sparse_coo_tensor(
    indices: Any = None,
    values: Any = None,
    size: Sequence[int] | None = None,
    *,
    dtype: dtypes.dtype | None = None,
    device: devices.DeviceLike = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
    check_invariants: bool | None = None,
    is_coalesced: bool | None = None,
) -> Tensor:
    """A sparse tensor with `values[n]` at `indices[:, n]`, or an empty one of `size`. Indices are always checked."""
    if values is None:
        size = new_shape((indices if size is None else size,))
        indices, values = np.zeros((len(size), 0), np.int64), []
    places, entries = as_tensor(indices, dtype=dtypes.int64), as_tensor(values, dtype=dtype, device=device)
    entries = entries[...] if entries.ndim else entries[None]
    shape = _checked_size(places, entries, size)
    result = SparseTensor(places.detach(), entries, shape, bool(is_coalesced) or len(entries) < 2)
    if is_coalesced and (np.diff(values_of(result._positions())) <= 0).any():
        raise RuntimeError("cannot set is_coalesced to true if indices correspond to uncoalesced COO tensor")
    return result.detach().requires_grad_() if requires_grad else result


@function("dsmm")
def spmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of a sparse matrix and a dense one."""
    return input.mm(mat2)


@method("to_sparse_coo")
def to_sparse(input: Tensor, sparse_dim: int | None = None, *, layout: devices.layout | None = None) -> Tensor:
    """The nonzero elements as a sparse tensor. Dimensions after the first `sparse_dim` stay dense."""
    count = input.ndim if sparse_dim is None else sparse_dim
    if layout not in (None, devices.layout.sparse_coo):
        raise NotImplementedError(f"to_sparse: the only sparse layout is torch.sparse_coo, not {layout}")
    if not min(1, input.ndim) <= count <= input.ndim:
        raise RuntimeError(f"to_sparse: sparse_dim argument must be in [1,{input.ndim}] range, but {count} is given")
    present = (input != 0).reshape(*input.shape[:count], input.shape[count:].numel()).any(-1)
    return SparseTensor(present.nonzero().t().contiguous(), input[present], input.shape, True)


@method()
def to_dense(input: Tensor, dtype: dtypes.dtype | None = None) -> Tensor:
    """The tensor with every element stored."""
    return input.to(dtype=dtype)


@method()
def sparse_dim(input: Tensor) -> int:
    """How many leading dimensions are sparse."""
    return 0


@method()
def dense_dim(input: Tensor) -> int:
    """How many trailing dimensions are dense."""
    return input.ndim - input.sparse_dim()
