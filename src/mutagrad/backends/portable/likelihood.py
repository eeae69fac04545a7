"""The negative log-likelihood and its gradient."""

from typing import Any

import numpy as np

from ..geometry import Shape

Array = np.ndarray
_sum = np.add.reduce


def _picks(shape: Shape, target: Array, weight: Array | None, ignore_index: int) -> tuple[Any, Any, Any, Any]:
    """The index of each target's score, which targets count, their weights, and the sum of those.

    The second is None if all count, and the third if there are no weights.
    """
    classes, counted = shape[len(shape) > 1], None
    # As unsigned, a negative target is huge, so one pass shows that all are in range.
    if 0 <= ignore_index < classes or np.maximum.reduce(target.view(np.uint64), None, initial=0) >= classes:
        counted = target != ignore_index
        wrong = counted & ((target < 0) | (target >= classes))
        if wrong.any():
            raise IndexError(f"Target {target[wrong][0]} is out of bounds.")
        target = np.where(counted, target, 0)
    grids = (np.arange(len(target)),) if target.ndim == 1 else np.indices(target.shape, sparse=True)
    key = (*grids[:1], target, *grids[1:])
    if weight is None:
        return key, counted, None, target.size if counted is None else int(np.count_nonzero(counted))
    weights = _only(counted, weight[target] if classes else np.zeros(target.shape, weight.dtype))
    return key, counted, weights, float(_sum(weights, None, np.float64))


def _only(counted: Array | None, values: Array) -> Array:
    return values if counted is None else np.where(counted, values, 0)


def nll(a: Array, target: Array, weight: Array | None, ignore_index: int, reduction: str) -> Array:
    key, counted, weights, count = _picks(a.shape, target, weight, ignore_index)
    scores = a[key] if a.size else np.zeros(target.shape, a.dtype)  # with no classes, every target is ignored
    scores = scores if weights is None else scores * weights
    if reduction == "none":
        return np.asarray(_only(counted, -scores), order="C")
    score = _sum(_only(counted, scores), None, np.float32 if a.itemsize < 4 else None)
    return np.asarray(score / -count if reduction == "mean" else 0 - score, a.dtype)


def nll_grad(
    grad: Array, target: Array, weight: Array | None, shape: Shape, ignore_index: int, reduction: str
) -> Array:
    key, counted, weights, count = _picks(shape, target, weight, ignore_index)
    out = np.zeros(shape, grad.dtype)
    if not out.size:
        return out
    wide = grad.astype(np.float32) if grad.itemsize < 4 else grad
    share = wide / -count if reduction == "mean" else -wide
    out[key] = _only(counted, share if weights is None else share * weights)
    return out
