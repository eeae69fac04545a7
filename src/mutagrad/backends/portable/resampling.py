"""Products of a sparse matrix with one dimension of an array."""

from math import prod
from typing import NamedTuple

import numpy as np


class Sparse(NamedTuple):
    """A matrix in compressed rows. Row `i` has the entries from `starts[i]` up to `starts[i + 1]`."""

    starts: np.ndarray
    places: np.ndarray
    weights: np.ndarray
    width: int


def times(matrix: Sparse, x: np.ndarray, dim: int) -> np.ndarray:
    from scipy.sparse import csr_array

    lines, height = x.swapaxes(0, dim), len(matrix.starts) - 1
    rows = csr_array((matrix.weights, matrix.places, matrix.starts), (height, matrix.width))
    out = rows @ lines.reshape(len(lines), prod(lines.shape[1:]))
    return np.ascontiguousarray(out.reshape(height, *lines.shape[1:]).swapaxes(0, dim))
