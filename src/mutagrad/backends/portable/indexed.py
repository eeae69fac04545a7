"""Reading and writing by index: whole rows of a contiguous table, or single elements in any layout."""

from math import prod
from typing import Any

import numpy as np

from ..geometry import Shape

Array = np.ndarray


def within(index: Array, size: int) -> bool:
    """Whether all entries are from 0 up to `size`. As unsigned numbers, negative ones are too large."""
    unsigned = index.astype(np.int64, copy=False).view(np.uint64)
    if index.size > 1024:
        return int(unsigned.max()) < size
    return not index.size or unsigned.item(unsigned.argmax()) < size


def _positions(table: Array, index: Array) -> Array:
    """NumPy is several times faster in one dimension."""
    outer, size, inner = table.shape
    rows = index if outer == 1 else index + np.arange(0, outer * size, size).reshape(-1, 1)
    return rows if inner == 1 else rows[..., None] * inner + np.arange(inner)


def take(table: Array, index: Array) -> Array:
    return table.take(index[0], 1) if len(index) == 1 else table.take(_positions(table, index))


def add_each(table: Array, key: Any, values: Array) -> None:
    """`np.add.at`, but half precision is added up in single: in float16, 2048 plus 1 is 2048."""
    if table.itemsize != 2 or table.dtype.kind in "iu":
        np.add.at(table, key, values)
        return
    totals = np.empty(table.shape, np.float32)  # only the named elements are touched
    totals[key] = table[key]
    np.add.at(totals, key, values.astype(np.float32))
    table[key] = totals[key]


def _put_each(table: Array, key: Any, values: Array, how: str) -> None:
    if how == "store":
        table[key] = values
    elif how == "add":
        add_each(table, key, values)
    else:
        (np.maximum if how == "amax" else np.minimum).at(table, key, values)


def put(table: Array, index: Array, values: Array, how: str) -> None:
    outer, _, inner = table.shape
    if how == "store" and len(index) == 1:
        table[:, index[0]] = values.reshape(inner if values.size == inner else (outer, -1, inner))
        return
    shape = outer, index.shape[1], inner
    every = np.broadcast_to(values.ravel(), shape) if values.size == inner < prod(shape) else values
    _put_each(table.reshape(-1), _positions(table, index).ravel(), every.ravel(), how)


def counting(shape: Shape, dim: int) -> Array:
    """The index that names every position of one dimension of `shape`, and broadcasts along the others."""
    return np.arange(shape[dim]).reshape((1,) * dim + (shape[dim],) + (1,) * (len(shape) - dim - 1))


def _key(dim: int, index: Array) -> tuple[Array, ...]:
    return tuple([index if d == dim else counting(index.shape, d) for d in range(index.ndim)])


def take_along(table: Array, dim: int, index: Array) -> Array | None:
    return np.asarray(table[_key(dim, index)], order="C") if within(index, table.shape[dim]) else None


def put_along(table: Array, dim: int, index: Array, values: Array, how: str) -> bool:
    if not within(index, table.shape[dim]):
        return False
    key = _key(dim, index)  # in whatever order NumPy takes the dimensions, it goes forwards along each
    if table.flags.c_contiguous and index.size > 256:
        _put_each(table.reshape(-1), np.ravel_multi_index(key, table.shape).ravel(), values.ravel(), how)
    else:
        _put_each(table, key, values, how)
    return True


def drain_along(table: Array, dim: int, index: Array) -> Array:
    key, turns, last = _key(dim, index), counting(index.shape, dim), np.empty(table.shape, np.int64)
    put_along(last, dim, index, np.broadcast_to(turns, index.shape), "store")
    out = np.asarray(table[key], order="C")
    out[last[key] != turns] = 0
    table[key] = 0
    return out
