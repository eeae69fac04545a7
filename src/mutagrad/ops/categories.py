"""Indices drawn in proportion to weights."""

from __future__ import annotations

import operator

import numpy as np

from ..backends import lines
from ..backends.copies import as_dtype
from ..core import dtypes
from ..core.dtypes import Array
from ..core.op import Op
from ..core.registry import function_and_method
from ..core.tensor import Tensor
from . import samplers
from .generator import Generator
from .random import values_for


def _first_to_reach(shares: Array, points: Array) -> Array:
    """`searchsorted` for each row. A call for each would take longer than many rows take to bisect in step."""
    (rows, left), flat = shares.shape, shares.ravel()
    if rows <= 32 or points.shape[1] > 64:
        return np.array([line.searchsorted(row) for line, row in zip(shares.astype(float), points)], np.int64)
    places = starts = np.arange(0, flat.size, left)[:, None]
    while left:
        half = (left + 1) // 2
        places, left = places + half * (flat[half - 1 :].take(places) < points), left - half
    return places - starts


def _choose(weights: Array, count: int, replacement: bool, generator: Generator | None) -> Array:
    if weights.ndim not in (1, 2):
        raise RuntimeError("prob_dist must be 1 or 2 dim")
    if weights.dtype.kind in "biuc":
        raise RuntimeError(f"multinomial only supports floating-point dtypes for input, got: {weights.dtype}")
    if count <= 0:
        raise RuntimeError("cannot sample n_sample <= 0 samples")
    if count > weights.shape[-1] and not replacement:
        raise RuntimeError("cannot sample n_sample > prob_dist.size(-1) samples without replacement")
    peaks = np.maximum.reduce(weights, -1, initial=0)
    if weights.size and not (weights.flat[weights.argmin()] >= 0 and peaks.flat[peaks.argmax()] < np.inf):
        raise RuntimeError(
            "invalid multinomial distribution: probability tensor contains either `inf`, `nan` or element < 0"
        )
    if np.count_nonzero(peaks) < peaks.size:
        raise RuntimeError("invalid multinomial distribution (sum of probabilities <= 0)")
    wide = dtypes.FLOAT32 if weights.itemsize == 2 else weights.dtype
    if count == 1 or not replacement:
        # A race of exponential clocks, each as fast as its weight.
        clocks = np.empty_like(weights, order="C" if 0 in weights.strides else "K")
        speeds = weights / values_for(samplers.exponential, clocks, generator)
        if count == 1:
            return speeds.argmax(-1, keepdims=True)
        return lines.top(np.negative(as_dtype(speeds, wide)), count, False)[1]
    totals = np.add.accumulate(np.atleast_2d(weights), 1, wide)
    points = samplers.draw(samplers.uniform, generator, len(totals) * count, dtypes.FLOAT64).reshape(-1, count)
    return _first_to_reach(totals / totals[:, -1:], points).reshape(*weights.shape[:-1], count)


_multinomial = Op("multinomial", _choose, a=None, options=["num_samples", "replacement", "generator"])


@function_and_method(out=True)
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Generator | None = None
) -> Tensor:
    """Indices into each row of `input`, drawn with probabilities in proportion to its elements."""
    return _multinomial.call(input, operator.index(num_samples), replacement, generator)
