"""Pooling of (batch, channel, *spatial) arrays. `nn.functional` checks the arguments.

Each op is declared for two and for three spatial dimensions, only because PyTorch's nodes are named so.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from .. import backends
from ..core.dtypes import Array
from ..core.op import Op
from ..core.shapes import Shape
from ..core.xp import Namespace, Value
from .reductions import total


def _by_rank(name: str, forward: Callable[..., Any], **declaration: Any) -> dict[int, Op]:
    return {rank: Op(name.format(rank), forward, checks=["a"], fresh=True, **declaration) for rank in (2, 3)}


def _flat(planes: Value) -> Value:
    return planes.reshape((*planes.shape[:2], math.prod(planes.shape[2:])))


def _max_rule(xp: Namespace, g: Value, indices: Value, a_shape: Shape) -> Value:
    return xp.max_pool_grad(g, indices, a_shape)


# `window` is the rest of the backend's arguments: the kernel, the stride, the padding and so on.
max_pool = _by_rank(
    "max_pool{}d_with_indices", lambda a, window: backends.max_pool(a, *window),
    a=_max_rule, options=["window"], extras=["indices"],
)  # fmt: skip
Op(
    "max_pool_grad", backends.max_pool_grad, options=["shape"], node="MaxPool2DWithIndicesBackwardBackward0",
    grad=lambda xp, g, indices: xp.gather(_flat(g), _flat(indices), 2).reshape(indices.shape), indices=None,
)  # fmt: skip

avg_pool = _by_rank(
    "avg_pool{}d", lambda a, window: backends.avg_pool(a, *window), options=["window"],
    a=lambda xp, g, a_shape, window: xp.avg_pool_grad(g, a_shape, window),
)  # fmt: skip
Op(
    "avg_pool_grad", lambda grad, shape, window: backends.avg_pool_grad(grad, shape, *window),
    grad=lambda xp, g, window: (xp.avg_pool2d if g.ndim == 4 else xp.avg_pool3d)(g, window),
    options=["shape", "window"], fresh=True, node="AvgPool2DBackwardBackward0",
)  # fmt: skip


@lru_cache(maxsize=32)
def _adaptive_windows(sizes: Shape, output_size: Shape) -> tuple[Array, Array]:
    """The places of each window in the flattened plane, as (*output_size, tap), and which taps count.

    Windows differ in size, so a smaller one repeats its last row or column.
    """
    rank = len(sizes)
    places, counts = np.zeros((), np.int64), np.ones((), bool)
    for dim, (size, windows) in enumerate(zip(sizes, output_size)):
        steps = np.arange(windows)[:, None]
        start, end = steps * size // max(windows, 1), -(-(steps + 1) * size // max(windows, 1))
        taps = start + np.arange((end - start).max(initial=1))
        others = [axis for axis in range(2 * rank) if axis % rank != dim]
        places = places * size + np.expand_dims(np.minimum(taps, end - 1), others)
        counts = counts & np.expand_dims(taps < end, others)
    shape = (*output_size, math.prod(places.shape[rank:]))
    return places.reshape(shape), counts.reshape(shape)


def _adaptive_max(a: Array, output_size: Shape) -> tuple[Array, Array]:
    places, _ = _adaptive_windows(a.shape[2:], output_size)
    values = _flat(a).take(places, 2)
    best = values.argmax(-1, keepdims=True)
    return np.take_along_axis(values, best, -1)[..., 0], np.take_along_axis(places[None, None], best, -1)[..., 0]


def _even_window(shape: Shape, output_size: Shape) -> tuple[Any, ...] | None:
    """The window of the ordinary pooling that does the same, if there is one."""
    if any(not windows or size % windows for size, windows in zip(shape[2:], output_size)):
        return None
    kernel = tuple([size // windows for size, windows in zip(shape[2:], output_size)])
    return kernel, kernel, (0,) * len(kernel), False, True, None


def _adaptive_avg(a: Array, output_size: Shape) -> Array:
    if window := _even_window(a.shape, output_size):
        return backends.avg_pool(a, *window)
    places, counts = _adaptive_windows(a.shape[2:], output_size)
    sums = total(np.where(counts, _flat(a).take(places, 2), 0), (a.ndim,), False)
    return sums / counts.sum(-1).astype(a.dtype)


def _adaptive_avg_rule(xp: Namespace, g: Value, a_shape: Shape, output_size: Shape) -> Value:
    if window := _even_window(a_shape, output_size):
        return xp.avg_pool_grad(g, a_shape, window)
    places, counts = _adaptive_windows(a_shape[2:], output_size)
    shares = (g / xp.constant(counts.sum(-1).astype(xp.raw(g).dtype)))[..., None]
    shares = xp.where(xp.constant(counts.copy()), shares, 0)
    return xp.max_pool_grad(shares, xp.constant(np.broadcast_to(places, shares.shape).copy()), a_shape)


adaptive_max_pool = _by_rank(
    "adaptive_max_pool{}d", _adaptive_max, a=_max_rule, options=["output_size"], extras=["indices"]
)
adaptive_avg_pool = _by_rank("adaptive_avg_pool{}d", _adaptive_avg, a=_adaptive_avg_rule, options=["output_size"])
