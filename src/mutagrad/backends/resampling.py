"""Products of a sparse matrix with one dimension of an array: builds the matrix, and picks the kernel."""

import numpy as np

from .copies import contiguous
from .portable import resampling as portable
from .portable.resampling import Sparse as Sparse
from .runtime import native_for, native_module


def sparse(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, height: int, width: int) -> Sparse:
    """The matrix with these entries, which must lie within it. Those in one place add up."""
    order = np.argsort(rows, kind="stable")
    starts = np.searchsorted(rows[order], np.arange(height + 1))
    return Sparse(starts.astype(np.int64), columns[order].astype(np.int64), weights[order], width)


def times(matrix: Sparse, x: np.ndarray, dim: int) -> np.ndarray:
    """A contiguous array, with each line of `x` along `dim` multiplied by the matrix."""
    if x.shape[dim] != matrix.width:
        raise ValueError(f"expected {matrix.width} elements along dimension {dim}, but got {x.shape[dim]}")
    if native_for(x, matrix.weights):
        return native_module("resampling").times(matrix, contiguous(x), dim)
    return portable.times(matrix, x, dim)
