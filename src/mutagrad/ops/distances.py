"""The distances between two sets of points."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from .. import backends
from ..core.dtypes import Array
from ..core.op import Op
from ..core.registry import function
from ..core.shapes import broadcast
from ..core.tensor import Tensor, check_tensor
from ..core.xp import ARRAYS, Namespace, Value
from .norms import array_norm, norm_rule, over_norm

BLOCK = 1 << 18  # the most differences that exist at once, unless one row has more
FEW = 25  # up to this many points, Euclidean distances come from the differences, which is more accurate
MODES = ("use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist")


def _differences(xp: Namespace, a: Value, b: Value) -> Iterator[tuple[slice, Value]]:
    """Some rows of `a` at a time, less each row of `b`."""
    step = max(1, BLOCK // max(1, math.prod(b.shape)))
    for start in range(0, max(1, a.shape[-2]), step):
        rows = slice(start, start + step)
        yield rows, xp.sub(a[..., rows, None, :], b[..., None, :, :])


def _distances(a: Array, b: Array, p: float, by_product: bool) -> Array:
    if not a.shape[-1]:
        return np.zeros((*a.shape[:-1], b.shape[-2]), a.dtype)
    if not by_product:
        if b.size * a.shape[-2] <= BLOCK:
            return np.asarray(array_norm(a[..., None, :] - b[..., None, :, :], (a.ndim,), False, p), order="C")
        return np.concatenate([array_norm(block, (a.ndim,), False, p) for _, block in _differences(ARRAYS, a, b)], -2)
    squares = backends.matmul(-2 * a, b.mT)
    squares += np.vecdot(a, a)[..., None]
    squares += np.vecdot(b, b)[..., None, :]
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _rule(xp: Namespace, g: Value, a: Value, b: Value, out: Value, p: float, by_product: bool) -> Value:
    if by_product:
        weights = over_norm(xp, g, out)
        return a * weights.sum(-1)[..., None] - xp.matmul(weights, b)
    parts = [
        xp.sum(norm_rule(xp, g[..., rows, :], block, out[..., rows, :], (a.ndim,), p), (a.ndim - 1,), False)
        for rows, block in _differences(xp, a, b)
    ]
    return xp.cat(tuple(parts), a.ndim - 2)


_cdist = Op(
    "cdist", _distances, options=["p", "by_product"], a=_rule,
    b=lambda xp, g, a, b, out, p, by_product: _rule(xp, g.mT, b, a, out.mT, p, by_product),
)  # fmt: skip


@function()
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary") -> Tensor:
    """The p-norm distance from each row of `x1` to each row of `x2`. A zero distance has a zero gradient."""
    check_tensor(x1, "cdist", "x1")
    check_tensor(x2, "cdist", "x2")
    if compute_mode not in MODES:
        raise ValueError(f"{compute_mode} is not a valid value for compute_mode")
    first, second, kind, other = x1._array.shape, x2._array.shape, x1.dtype, x2.dtype
    for name, shape, dtype in ("X1", first, kind), ("X2", second, other):
        if len(shape) < 2:
            raise RuntimeError(f"cdist only supports at least 2D tensors, {name} got: {len(shape)}D")
        if not dtype.is_floating_point:
            raise RuntimeError(f"cdist only supports floating-point dtypes, {name} got: {dtype.title}")
    if kind is not other:
        raise RuntimeError(f"expected scalar type {kind.title} but found {other.title}")
    if first[-1] != second[-1]:
        raise RuntimeError(f"X1 and X2 must have the same number of columns. X1: {first[-1]} X2: {second[-1]}")
    if not p >= 0:
        raise RuntimeError("cdist only supports non-negative p values")
    if first[:-2] != second[:-2]:
        batch = broadcast(first[:-2], second[:-2])
        x1, x2 = (x if x._array.shape[:-2] == batch else x.expand(*batch, -1, -1) for x in (x1, x2))
    many = compute_mode == MODES[1] or (compute_mode == MODES[0] and max(first[-2], second[-2]) > FEW)
    return _cdist(x1, x2, float(p), p == 2 and many)
