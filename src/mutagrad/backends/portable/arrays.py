"""What the portable kernels share: working precision, and sliding windows as views."""

from itertools import product

import numpy as np

from ..geometry import Shape, Window


def widened(x: np.ndarray) -> np.ndarray:
    """`x` in the precision that arithmetic on it should use: half precision is only for storage."""
    return x.astype(np.float32) if x.itemsize == 2 and x.dtype.kind not in "iu" else x


def frame(leading: Shape, window: Window, fill: object, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """A filled array that holds every window whole, and the view of it where the input belongs."""
    size, kernel, stride, padding, dilation, out = window
    reach = [(o - 1) * s + (k - 1) * d + 1 for o, s, k, d in zip(out, stride, kernel, dilation)]
    whole = np.full((*leading, *(max(r, n + p) for r, n, p in zip(reach, size, padding))), fill, dtype)
    inside: tuple = (..., *(slice(p, p + n) for p, n in zip(padding, size)))
    return whole, whole[inside]


def padded(x: np.ndarray, window: Window, fill: object = 0) -> np.ndarray:
    """A copy of `x` with a border of `fill`."""
    whole, inside = frame(x.shape[: x.ndim - len(window.size)], window, fill, x.dtype)
    inside[...] = x
    return whole


def taps(whole: np.ndarray, window: Window) -> list[np.ndarray]:
    """For each element of the kernel in turn, a view of what it meets at every output position."""
    _, kernel, stride, _, dilation, out = window
    slices = [
        [slice(k * gap, k * gap + (count - 1) * step + 1, step) for k in range(size)]
        for size, step, gap, count in zip(kernel, stride, dilation, out)
    ]
    indices: list[tuple] = [(..., *tap) for tap in product(*slices)]
    return [whole[index] for index in indices]
