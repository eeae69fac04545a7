"""Maximum and average pooling in any number of dimensions."""

from functools import lru_cache, reduce
from math import prod

import numpy as np

from ..geometry import Adaptive, Shape, Window, outside_plane, spans
from .arrays import frame, padded, taps


@lru_cache(maxsize=32)
def _places(window: Adaptive) -> tuple[np.ndarray, np.ndarray]:
    """The places of each window in the flattened plane, as (*window, tap), and which taps count.

    Windows differ in size, so a smaller one repeats its last row or column.
    """
    rank = len(window.size)
    places, counts = np.zeros((), np.int64), np.ones((), bool)
    for dim, (size, span) in enumerate(zip(window.size, spans(window))):
        start, end = span[:, :1], span[:, 1:]
        along = start + np.arange((end - start).max(initial=1))
        others = [axis for axis in range(2 * rank) if axis % rank != dim]
        places = places * size + np.expand_dims(np.minimum(along, end - 1), others)
        counts = counts & np.expand_dims(along < end, others)
    shape = (*window.out, prod(places.shape[rank:]))
    return places.reshape(shape), counts.reshape(shape)


def _gathered(x: np.ndarray, places: np.ndarray) -> np.ndarray:
    return x.reshape(*x.shape[:2], prod(x.shape[2:])).take(places, 2)


def _adaptive_max(x: np.ndarray, window: Adaptive) -> tuple[np.ndarray, np.ndarray]:
    places, _ = _places(window)
    values = _gathered(x, places)
    best = values.argmax(-1, keepdims=True)
    out, indices = (np.take_along_axis(each, best, -1)[..., 0] for each in (values, places[None, None]))
    if (undefined := out != out).any():
        np.copyto(indices, np.where(values != values, places, 0).max(-1), where=undefined)
    return out, indices


def max_pool(x: np.ndarray, window: Window | Adaptive, indexed: bool) -> tuple[np.ndarray, ...]:
    """The maxima and, if `indexed`, their indices. The first of equal values wins, and so does the last NaN."""
    return (_adaptive_max(x, window) if isinstance(window, Adaptive) else _sliding_max(x, window))[: 1 + indexed]


def _sliding_max(x: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray]:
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


@lru_cache(64)
def divisors(
    window: Window | Adaptive, dtype: np.dtype, count_include_pad: bool = False, divisor_override: int | None = None
) -> np.ndarray:
    """What the sum over each window is divided by, to be read only."""
    if divisor_override is not None:
        return np.full(window.out, divisor_override, dtype)
    if isinstance(window, Adaptive) or not count_include_pad:
        counts = [span[:, 1] - span[:, 0] for span in spans(window)]
    else:
        counts = [
            np.minimum(kernel, size + 2 * padding - np.arange(out) * stride)
            for size, kernel, stride, padding, _, out in zip(*window)
        ]
    return reduce(np.multiply.outer, counts).astype(dtype)


def avg_pool(x: np.ndarray, window: Window | Adaptive, divisor: np.ndarray) -> np.ndarray:
    if isinstance(window, Adaptive):
        places, counts = _places(window)
        return np.where(counts, _gathered(x, places), 0).sum(-1) / divisor
    first, *rest = taps(padded(x, window), window)
    total = first.copy()
    for tap in rest:
        total += tap
    if x.dtype.kind in "iu":
        return (total - np.fmod(total, divisor)) // divisor  # rounds towards zero
    return np.divide(total, divisor, total)


def avg_pool_grad(g: np.ndarray, window: Window | Adaptive, divisor: np.ndarray) -> np.ndarray:
    share = g / divisor
    if isinstance(window, Adaptive):
        places, counts = _places(window)
        shares = np.where(counts, share[..., None], 0)
        return max_pool_grad(shares, np.broadcast_to(places, shares.shape), (*g.shape[:2], *window.size))
    whole, inside = frame(g.shape[:2], window, 0, share.dtype)
    for tap in taps(whole, window):
        tap += share
    return np.ascontiguousarray(inside)
