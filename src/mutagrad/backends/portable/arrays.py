"""What the portable kernels share: working precision, and sliding windows as views."""

import numpy as np

from ..geometry import Shape, Window


def widened(x: np.ndarray) -> np.ndarray:
    """`x` in the precision that arithmetic on it should use: float16 is only a storage format."""
    return x.astype(np.float32) if x.dtype == np.float16 else x


def frame(leading: Shape, window: Window, fill: object, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """A filled array that holds every window whole, and the view of it where the input belongs."""
    size, kernel, stride, padding, dilation, out = window
    reach = [(o - 1) * s + (k - 1) * d + 1 for o, s, k, d in zip(out, stride, kernel, dilation)]
    whole = np.full((*leading, *(max(r, n + p) for r, n, p in zip(reach, size, padding))), fill, dtype)
    return whole, whole[(..., *(slice(p, p + n) for p, n in zip(padding, size)))]


def padded(x: np.ndarray, window: Window, fill: object = 0) -> np.ndarray:
    """A copy of `x` with a border of `fill`."""
    whole, inside = frame(x.shape[: x.ndim - len(window.size)], window, fill, x.dtype)
    inside[...] = x
    return whole


def taps(whole: np.ndarray, window: Window) -> list[np.ndarray]:
    """For each element of the kernel in turn, a view of what it meets at every output position."""
    views = [whole]
    for axis in range(-len(window.size), 0):
        step, dilation = window.stride[axis], window.dilation[axis]
        span = (window.out[axis] - 1) * step + 1
        later = (slice(None),) * (-1 - axis)
        views = [
            view[(..., slice(k * dilation, k * dilation + span, step), *later)]
            for view in views
            for k in range(window.kernel[axis])
        ]
    return views
