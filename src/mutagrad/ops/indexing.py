"""`tensor[key]` and `tensor[key] = value`: views for the basic indices, then one gather or scatter for the rest."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.literals import array_from
from ..core.pointwise import as_operand
from ..core.registry import method
from ..core.tensor import Tensor, wrap
from ..core.xp import TENSORS
from .gathers import as_indices, index_op, index_put_
from .slices import ALL, select_op, slice_op


def _normalised(item: Any) -> Any:
    """An int, a bool, a slice, None, an ellipsis or an index tensor."""
    if type(item) is int or type(item) is slice or item is None or item is ... or type(item) is bool:
        return item
    if isinstance(item, np.ndarray | list | tuple | range):
        array = array_from(item, None)
        is_mask = array.dtype in (np.bool_, np.uint8)
        item = wrap(
            array.astype(np.int64, copy=False)
            if not is_mask and (array.dtype.kind in "iu" or not array.size)
            else array
        )
    if isinstance(item, Tensor):
        if not item._array.ndim and item._array.dtype.kind == "i":
            return item.item()
        (item,) = as_indices([item])
        return item if item._array.ndim else item.item()
    if isinstance(item, np.bool_):
        return bool(item)
    if hasattr(item, "__index__"):
        return operator.index(item)
    raise IndexError(
        "only integers, slices (`:`), ellipsis (`...`), None and long or byte Variables are valid indices "
        f"(got {type(item).__name__})"
    )


def _dims_taken(item: Any) -> int:
    if type(item) is int or type(item) is slice:
        return 1
    if isinstance(item, Tensor):
        return item._array.ndim if item._array.dtype.kind == "b" else 1
    return 0


def _slice(tensor: Tensor, dim: int, item: slice) -> tuple[int, int, int]:
    bounds = item.indices(tensor._array.shape[dim])
    if bounds[2] < 0:
        raise ValueError("step must be greater than zero")
    return bounds


def _resolve(tensor: Tensor, key: Any) -> tuple[Tensor, tuple[Tensor | None, ...]]:
    """The view that the basic indices select, and the index tensors for it, with None for a whole dimension."""
    # As in PyTorch, a short list that holds more than numbers is read as a tuple.
    if type(key) is list and len(key) < 32 and not all(isinstance(item, int | float | np.generic) for item in key):
        key = tuple(key)
    items = [_normalised(item) for item in (key if isinstance(key, tuple) else (key,))]
    spare = tensor._array.ndim - sum(map(_dims_taken, items))
    if spare < 0:
        if not tensor._array.ndim and type(key) is int:
            raise IndexError("invalid index of a 0-dim tensor. Use `tensor.item()` to convert it to a number")
        raise IndexError(f"too many indices for tensor of dimension {tensor._array.ndim}")
    dim, indexed = 0, 0  # the next dimension of the view, and how many `indices` covers
    indices: list[Tensor | None] = []
    for item in items:
        if type(item) is int:
            tensor = select_op(tensor, dim, item)
        elif type(item) is slice:
            if item != ALL and (bounds := _slice(tensor, dim, item)) != (0, tensor._array.shape[dim], 1):
                tensor = slice_op(tensor, dim, *bounds)
            dim += 1
        elif item is ...:
            dim, spare = dim + spare, 0
        elif item is None:
            tensor, dim = TENSORS.unsqueeze(tensor, dim), dim + 1
        else:
            if type(item) is bool:
                tensor, item = TENSORS.unsqueeze(tensor, dim), wrap(np.zeros(int(item), np.int64))
            indices += [None] * (dim - indexed) + [item]
            dim = indexed = dim + _dims_taken(item)
    return tensor, tuple(indices)


@method()
def __getitem__(input: Tensor, key: Any) -> Tensor:
    if input._array.ndim:
        if type(key) is int:
            return select_op(input, 0, key)
        if type(key) is slice:
            return slice_op(input, 0, *_slice(input, 0, key))
    view, indices = _resolve(input, key)
    if indices:
        return index_op(view, indices)
    return TENSORS.alias(input) if view is input else view


@method()
def __setitem__(input: Tensor, key: Any, value: Tensor | dtypes.Number) -> None:
    if as_operand(value) is None:
        raise TypeError(f"can't assign a {type(value).__name__} to a {input.type()}")
    view, indices = (select_op(input, 0, key), ()) if type(key) is int and input._array.ndim else _resolve(input, key)
    if not isinstance(value, Tensor):
        value = wrap(dtypes.scalar(as_operand(value), input._array.dtype))
    if not value._array.ndim and not indices:
        view.fill_(value)
    elif indices:
        index_put_(view, indices, value.to(input.dtype) if value._array.size == 1 else value)
    else:
        shape = value._array.shape
        while len(shape) > view._array.ndim and shape[0] == 1:
            shape = shape[1:]
        value = value if len(shape) == value._array.ndim else value.view(shape)
        view.copy_(value if shape == view._array.shape else value.expand_as(view))


@method()
def __delitem__(input: Tensor, key: Any) -> None:
    raise TypeError("Tensor does not support deleting items")
