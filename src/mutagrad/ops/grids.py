"""Tensors brought to a common shape, and grids of coordinates and indices."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..backends.copies import as_dtype
from ..core import devices, dtypes
from ..core.dtypes import Array
from ..core.lines import warn
from ..core.registry import function, function_and_method, named
from ..core.shapes import Size, broadcast, integers, new_shape
from ..core.tensor import Tensor, check_tensor, wrap
from .arranging import spread_tensors
from .creation import make
from .joining import stack, tensor_list
from .views import Sizes


@function()
def broadcast_shapes(*shapes: Sizes) -> Size:
    """The shape that these shapes broadcast to."""
    return Size(broadcast(*[new_shape((shape,)) for shape in shapes]))


@function()
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Views of the tensors, all expanded to their common shape."""
    shape = broadcast(*[item._array.shape for item in (tensors and tensor_list("broadcast_tensors", tensors))])
    return tuple([item.expand(shape) for item in tensors])


@function_and_method()
def is_same_size(input: Tensor, other: Tensor) -> bool:
    """Whether the shapes are equal."""
    check_tensor(other, "is_same_size", "other")
    return input._array.shape == other._array.shape


@function()
def meshgrid(*tensors: Tensor | Sequence[Tensor], indexing: str | None = None) -> tuple[Tensor, ...]:
    """Views that give each vector's coordinate at every point of their grid. "xy" swaps the first two dimensions."""
    vectors = tensor_list("meshgrid", spread_tensors("meshgrid", tensors))
    if indexing is None:
        warn("torch.meshgrid: in an upcoming release, it will be required to pass the indexing argument.")
    elif indexing not in ("ij", "xy"):
        raise RuntimeError(f'torch.meshgrid: indexing must be one of "xy" or "ij", but received: {indexing}')
    for vector in vectors:
        if vector._array.dtype != vectors[0]._array.dtype:
            raise RuntimeError("meshgrid expects all tensors to have the same dtype")
        if vector._array.ndim > 1:
            raise RuntimeError(f"torch.meshgrid: Expected 0D or 1D tensor in the tensor list but got {vector.ndim}D")
    dims = list(range(len(vectors)))
    if indexing == "xy":
        dims[:2] = dims[1::-1]
    shape, ones = tuple([vectors[dim]._array.size for dim in dims]), (1,) * len(dims)
    columns = [vector.view(*ones[:dim], shape[dim], *ones[dim + 1 :]) for vector, dim in zip(vectors, dims)]
    return tuple([column.expand(*shape) for column in columns])


def _check_vector(vector: Tensor) -> None:
    if vector.ndim != 1:
        raise RuntimeError(f"Expect a 1D vector, but got shape {list(vector.shape)}")


@function()
def cartesian_prod(*tensors: Tensor) -> Tensor:
    """A row for each way to take one element from every vector."""
    for vector in tensor_list("cartesian_prod", tensors):
        _check_vector(vector)
    return tensors[0] if len(tensors) == 1 else stack(meshgrid(tensors, indexing="ij"), -1).flatten(0, -2)


@function()
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """A row for each way to choose `r` elements of a vector, in their order."""
    _check_vector(input)
    if r < 0:
        raise RuntimeError(f"Expect a non-negative number, but got {r}")
    if not r:
        return input.new_empty(0)
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    indices = np.fromiter(itertools.chain.from_iterable(choose(range(len(input)), r)), np.int64)
    return input[wrap(indices.reshape(-1, r))]


def _triangle(rows: int, columns: int, offset: int, lower: bool) -> Array:
    """Each row has one run of columns, which the diagonal ends or starts."""
    offset = max(-rows - 1, min(offset, columns)) + lower
    edges = np.minimum(np.maximum(np.arange(offset, offset + rows), 0), columns)
    lengths = edges if lower else columns - edges
    beyond = np.add.accumulate(lengths)  # the place in the result that follows each run
    found = np.array([np.arange(rows), (edges if lower else columns) - beyond]).repeat(lengths, 1)
    found[1] += np.arange(found.shape[1])
    return found


def _declare_triangle(name: str, lower: bool, side: str) -> None:
    def indices(
        row: int,
        col: int,
        offset: int = 0,
        *,
        dtype: dtypes.dtype | None = dtypes.int64,
        device: devices.device | str | None = None,
        layout: devices.layout | None = None,
    ) -> Tensor:
        for argument, size in ("row", row), ("col", col):
            if operator.index(size) < 0:
                raise RuntimeError(f"{argument} must be non-negative, got {size}")
        sizes = operator.index(row), operator.index(col), operator.index(offset)
        options: Any = {"dtype": dtype, "device": device, "layout": layout}
        return make(lambda dtype: as_dtype(_triangle(*sizes, lower), dtype), options, dtypes.INT64)

    function()(named(indices, name, f"The rows and columns of a matrix's elements on and {side} a diagonal."))


_declare_triangle("tril_indices", True, "below")
_declare_triangle("triu_indices", False, "above")


@function()
def unravel_index(indices: Tensor, shape: Sizes) -> tuple[Tensor, ...]:
    """The coordinates, in a tensor of `shape`, of positions in its flattened form."""
    check_tensor(indices, "unravel_index", "indices")
    if indices._array.dtype.kind not in "iu":
        raise TypeError(f"expected 'indices' to be integer dtype, but got {indices.dtype}")
    sizes = integers((shape,), "shape")
    if min(sizes, default=0) < 0:
        raise ValueError(f"'shape' cannot have negative values, but got {sizes}")
    return tuple([indices.long() // math.prod(sizes[dim + 1 :]) % size for dim, size in enumerate(sizes)])
