"""How arrays lie in memory, in the units that kernels count in."""

from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from .launch import ceil_div

CACHE_LINE = 64
NO_BIAS = np.zeros(1)  # read with step 0, and zero in any float type


class Layout(NamedTuple):
    shape: Shape
    steps: Shape  # in elements, and 0 along a dimension of size 1


def layout(dtype: np.dtype, shape: Shape, strides: Shape) -> Layout:
    """The layout of an aligned array."""
    steps = map(dtype.itemsize.__rfloordiv__, strides)
    return Layout(shape, tuple([0 if n == 1 else step for n, step in zip(shape, steps)] if 1 in shape else steps))


def skewed(count: int, dtype: np.dtype) -> int:
    """`count` rounded up to an odd number of cache lines, so that rows this far apart share no cache set."""
    per_line = CACHE_LINE // dtype.itemsize
    return (ceil_div(count, per_line) | 1) * per_line
