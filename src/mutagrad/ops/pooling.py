"""Pooling of (batch, channel, *spatial) arrays. `nn.functional` checks the arguments.

Each op is declared for two and for three spatial dimensions, only because PyTorch's nodes are named so.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from .. import backends
from ..backends.geometry import misses, pool_window
from ..core.dtypes import Array
from ..core.op import Op
from ..core.shapes import Shape
from ..core.xp import Namespace, Value


def _by_rank(name: str, forward: Callable[..., Any], **declaration: Any) -> dict[int, Op]:
    return {rank: Op(name.format(rank), forward, checks=["a"], fresh=True, **declaration) for rank in (2, 3)}


def _flat(planes: Value) -> Value:
    return planes.reshape((*planes.shape[:2], math.prod(planes.shape[2:])))


def _max_rule(xp: Namespace, g: Value, indices: Value, a_shape: Shape, window: tuple[Any, ...]) -> Value:
    if (empty := misses(pool_window(a_shape, *window))) is not None:  # their index names no element that they read
        g = xp.where(xp.constant(empty.copy()), 0, g)
    return xp.max_pool_grad(g, indices, a_shape)


def _maxima(a: Array, rank: int, window: tuple[Any, ...]) -> Array:
    leading = a.shape[:-rank]
    planes = a.reshape((1, *leading)[-2:] + (1,) * (rank == 1) + a.shape[-rank:])
    (out,) = backends.max_pool(planes, *window, indexed=False)  # type: ignore[misc]
    return out.reshape(leading + out.shape[-rank:])


# `window` is the rest of the backend's arguments: the kernel, the stride, the padding and so on.
max_pool = _by_rank(
    "max_pool{}d_with_indices", lambda a, window: backends.max_pool(a, *window),
    a=_max_rule, options=["window"], extras=["indices"],
)  # fmt: skip
# For where neither the indices nor a derivative is wanted. It takes lines and lone samples too.
maxima = Op("max_pool", _maxima, a=None, options=["rank", "window"])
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


adaptive_max_pool = _by_rank(
    "adaptive_max_pool{}d", backends.adaptive_max_pool, options=["output_size"], extras=["indices"],
    a=lambda xp, g, indices, a_shape: xp.max_pool_grad(g, indices, a_shape),
)  # fmt: skip
adaptive_avg_pool = _by_rank(
    "adaptive_avg_pool{}d", backends.adaptive_avg_pool, options=["output_size"],
    a=lambda xp, g, a_shape: xp.adaptive_avg_pool_grad(g, a_shape),
)  # fmt: skip
Op(
    "adaptive_avg_pool_grad", backends.adaptive_avg_pool_grad, options=["shape"], fresh=True,
    grad=lambda xp, g, grad_shape: getattr(xp, f"adaptive_avg_pool{g.ndim - 2}d")(g, grad_shape[2:]),
    node="AdaptiveAvgPool2DBackwardBackward0",
)  # fmt: skip
