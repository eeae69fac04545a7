"""Maximum and average pooling in any number of dimensions."""

from functools import lru_cache, reduce
from math import prod

import numpy as np

from ..geometry import Shape, Window, outside_plane
from .arrays import frame, padded, taps, widened


def max_pool(x: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """The first of equal values wins, and so does the last NaN."""
    lowest = -np.inf if x.dtype.kind == "f" else False if x.dtype.kind == "b" else np.iinfo(x.dtype).min
    places = padded(np.arange(prod(window.size)).reshape(window.size), window, -1)
    out = np.full((*x.shape[:2], *window.out), lowest, x.dtype)
    indices = np.full(out.shape, -1, np.int64)
    for values, place in zip(taps(padded(x, window, lowest), window), taps(places, window)):
        wins = (values > out) | (values != values) | (indices < 0)
        np.copyto(out, values, where=wins)
        np.copyto(indices, place, where=wins)
    # A dilated window can miss the input altogether, and still needs an index that is safe to follow.
    return out, np.maximum(indices, 0, out=indices)


def max_pool_grad(g: np.ndarray, indices: np.ndarray, input_shape: Shape) -> np.ndarray:
    planes, plane = prod(input_shape[:2]), prod(input_shape[2:])
    if indices.size and not 0 <= indices.min() <= indices.max() < plane:
        raise outside_plane(plane)
    flat = indices.reshape(planes, prod(g.shape[2:])) + np.arange(planes)[:, None] * plane
    out = np.zeros(planes * plane, g.dtype)
    np.add.at(out, flat.ravel(), g.ravel())
    return out.reshape(input_shape)


@lru_cache(16)
def divisors(window: Window, count_include_pad: bool, divisor_override: int | None) -> np.ndarray:
    """What the sum over each window is divided by, to be read only."""
    if divisor_override is not None:
        return np.full(window.out, divisor_override)
    counts = []
    for size, kernel, stride, padding, _, out in zip(*window):
        start = np.arange(out) * stride - padding
        margin = padding if count_include_pad else 0
        counts.append(np.minimum(start + kernel, size + margin) - np.maximum(start, -margin))
    return reduce(np.multiply.outer, counts)


def avg_pool(x: np.ndarray, window: Window, divisor: np.ndarray) -> np.ndarray:
    first, *rest = taps(padded(widened(x), window), window)
    total = first.copy()
    for tap in rest:
        total += tap
    if x.dtype.kind in "iu":
        return (total - np.fmod(total, divisor)) // divisor  # rounds towards zero
    total /= divisor.astype(total.dtype)
    return total.astype(x.dtype, copy=False)


def avg_pool_grad(g: np.ndarray, window: Window, divisor: np.ndarray) -> np.ndarray:
    wide = widened(g)
    share = wide / divisor.astype(wide.dtype)
    whole, inside = frame(g.shape[:2], window, 0, share.dtype)
    for tap in taps(whole, window):
        tap += share
    return np.ascontiguousarray(inside, g.dtype)
