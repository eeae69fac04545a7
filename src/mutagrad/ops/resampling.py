"""Resizing, as one sparse matrix for each spatial dimension. Its rule is the same op on their transposes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..backends.copies import as_dtype
from ..backends.resampling import Sparse, sparse, times
from ..core.dtypes import FLOAT32, Array
from ..core.op import Op

Taps = tuple[Array, Array]  # for each result, the places that it reads and their weights, as (result, tap)


def working_dtype(dtype: np.dtype) -> np.dtype:
    """The precision of positions and weights."""
    return dtype if dtype.itemsize >= 4 else FLOAT32


def _resample(a: Array, matrices: Sequence[Sparse], transposes: Sequence[Sparse]) -> Array:
    out, steps = as_dtype(a, matrices[0].weights.dtype), [*enumerate(matrices, 2)]
    # The last dimension is dearest, so it goes while there is least. Bytes are rounded at each step, in one order.
    grows = a.dtype.kind == "u" or transposes[0].width > matrices[0].width
    for dim, matrix in reversed(steps) if grows else steps:
        out = times(matrix, out, dim)
        if a.dtype.kind == "u":
            out = np.floor(out + 0.5).clip(0, 255)
    return as_dtype(out, a.dtype)


resample = Op(
    "resample", _resample, a=lambda xp, g, matrices, transposes: xp.resample(g, transposes, matrices),
    options=["matrices", "transposes"], fresh=True, node="UpsampleBackward0",
)  # fmt: skip


def cubic_near(distance: Any, slope: float = -0.75) -> Any:
    """Keys' cubic convolution kernel, at distances up to 1."""
    return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1


def cubic_far(distance: Any, slope: float = -0.75) -> Any:
    """The same kernel at distances from 1 to 2."""
    return (((distance - 5) * distance + 8) * distance - 4) * slope


def neighbour_weights(fraction: Any, cubic: bool) -> dict[int, Any]:
    """The weight of each neighbour of a point that is `fraction` past an element, by offset from that element."""
    if not cubic:
        return {0: 1 - fraction, 1: fraction}
    return {
        -1: cubic_far(fraction + 1),
        0: cubic_near(fraction),
        1: cubic_near(1 - fraction),
        2: cubic_far(2 - fraction),
    }


# The reach of each antialiasing filter, and its height at a distance within that.
_FILTERS: dict[str, tuple[int, Callable[[Array], Array]]] = {
    "linear": (1, lambda distance: 1 - distance),
    "cubic": (2, lambda distance: np.where(distance < 1, cubic_near(distance, -0.5), cubic_far(distance, -0.5))),
    "lanczos": (3, lambda distance: np.sinc(distance) * np.sinc(distance / 3)),
}


def _filtered(kind: str, size: int, centres: Array, step: float) -> Taps:
    """The filter is stretched to cover a step, so that shrinking skips no element."""
    (reach, height), stretch = _FILTERS[kind], max(step, 1)
    places = np.floor(centres - reach * stretch + 0.5).astype(int)[:, None] + np.arange(int(2 * reach * stretch) + 2)
    distance = np.abs(places + 0.5 - centres[:, None]) / stretch
    weights = np.where((distance < reach) & (places >= 0) & (places < size), height(distance), 0)
    sums = weights.sum(1, keepdims=True)
    return places, weights / np.where(sums == 0, 1, sums)


def _interpolated(kind: str, sources: Array) -> Taps:
    sources = np.maximum(sources, 0) if kind == "linear" else sources
    below = np.floor(sources)
    weights = neighbour_weights(sources - below, kind == "cubic")
    return below.astype(int)[:, None] + list(weights), np.stack(list(weights.values()), 1)


@lru_cache(maxsize=64)
def resizing(
    kind: str, size: int, new_size: int, factor: float | None, align_corners: bool, antialias: bool, dtype: np.dtype
) -> tuple[Sparse, Sparse]:
    """The matrix that resizes one dimension, and its transpose."""
    # Positions are rounded as PyTorch rounds them, since "nearest" jumps where one lands on a whole number.
    real = np.float32 if kind.startswith("nearest") else dtype.type
    if kind == "nearest" and new_size in (size, 2 * size):
        factor = None  # it copies or doubles evenly, whatever was rounded away
    if align_corners:
        step = real(size - 1) / real(new_size - 1) if new_size > 1 else real(0)
    else:
        step = real(1 / factor) if factor else real(size) / real(new_size)
    starts = np.arange(new_size, dtype=real) * step
    centres = (np.arange(new_size, dtype=real) + 0.5) * step
    if new_size == size and (kind == "linear" or antialias):
        places, weights = np.arange(size)[:, None], np.ones((size, 1))
    elif kind.startswith("nearest"):
        places, weights = (starts if kind == "nearest" else centres).astype(int)[:, None], np.ones((new_size, 1))
    elif antialias:
        places, weights = _filtered(kind, size, centres, float(step))
    else:
        places, weights = _interpolated(kind, starts if align_corners else centres - 0.5)
    rows, taps = np.nonzero(weights)
    columns, entries = places[rows, taps].clip(0, size - 1), weights[rows, taps].astype(dtype)
    return sparse(rows, columns, entries, new_size, size), sparse(columns, rows, entries, size, new_size)
