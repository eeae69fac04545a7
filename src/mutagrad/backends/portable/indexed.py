"""Reading and adding by index, along the middle dimension of a contiguous table."""

import numpy as np

Array = np.ndarray


def _positions(table: Array, index: Array) -> Array:
    """NumPy is several times faster in one dimension."""
    outer, size, inner = table.shape
    rows = index if outer == 1 else index + np.arange(0, outer * size, size).reshape(-1, 1, 1)
    return rows if inner == 1 else rows * inner + np.arange(inner)


def take(table: Array, index: Array) -> Array:
    return table.take(index.ravel(), 1) if index.size == index.shape[1] else table.take(_positions(table, index))


def add_at(table: Array, index: Array, values: Array) -> None:
    np.add.at(table.reshape(-1), _positions(table, index).ravel(), values.ravel())
