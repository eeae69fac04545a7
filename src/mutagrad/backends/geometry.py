"""Sizes of sliding windows, and the checks that every convolution and pooling kernel relies on."""

from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

Shape = tuple[int, ...]


class Window(NamedTuple):
    """A window that slides over the spatial dimensions, with one entry per dimension in each field."""

    size: Shape
    kernel: Shape
    stride: Shape
    padding: Shape
    dilation: Shape
    out: Shape


class Adaptive(NamedTuple):
    """Windows that cut each dimension into a chosen number of nearly equal parts. Neighbours may overlap."""

    size: Shape
    out: Shape

    @property
    def dilation(self) -> Shape:
        return (1,) * len(self.size)


def spans(window: Window | Adaptive) -> list[np.ndarray]:
    """For each dimension, where the taps of each window start and stop within the input, as (window, 2)."""
    if isinstance(window, Adaptive):
        edges = [(np.arange(count + 1) * size, max(count, 1)) for size, count in zip(*window)]
        return [np.stack([at[:-1] // count, -(-at[1:] // count)], axis=1) for at, count in edges]
    found = []
    for size, kernel, stride, padding, dilation, count in zip(*window):
        starts = np.arange(count) * stride - padding
        stops = np.minimum(starts + (kernel - 1) * dilation + 1, size)
        found.append(np.stack([np.where(starts < 0, starts % dilation, starts), stops], axis=1))
    return found


@lru_cache(maxsize=256)
def misses(window: Window | Adaptive) -> np.ndarray | None:
    """Which windows lie wholly in the padding, as dilated ones can, to be read only. None if all meet the input."""
    empty = [span[:, 0] >= span[:, 1] for span in spans(window)]
    return reduce(np.logical_or.outer, empty) if any(map(np.any, empty)) else None


def pooled_size(size: int, kernel: int, stride: int, padding: int, dilation: int, ceil_mode: bool) -> int:
    """How many places a window takes along one dimension: less than 1 if it does not fit."""
    room = size + 2 * padding - dilation * (kernel - 1) - 1
    if not ceil_mode:
        return room // stride + 1
    count = -(-room // stride) + 1
    # The last window may hang over the edge, but may not start in the far padding.
    return count - 1 if (count - 1) * stride >= size + padding else count


def _window(size: Shape, *options: Shape, ceil_mode: bool) -> Window:
    if not size or any(len(option) != len(size) for option in options):
        raise ValueError(f"expected one kernel size, stride, padding and dilation for each of {size}")
    size, kernel, stride, padding, dilation = (tuple(map(int, each)) for each in (size, *options))
    if min(kernel + stride + dilation) < 1 or min(padding + size) < 0:
        raise ValueError("kernel sizes, strides and dilations must be positive, and padding not negative")
    if max(kernel + stride + dilation + padding) >= 2**31:
        raise ValueError("kernel sizes, strides, dilations and padding must fit in 32 bits")
    out = tuple(map(pooled_size, size, kernel, stride, padding, dilation, [ceil_mode] * len(size)))
    if min(out) < 1:
        raise ValueError(f"a kernel of size {kernel} does not fit in an input of size {size}")
    return Window(size, kernel, stride, padding, dilation, out)


@lru_cache(maxsize=256)
def conv_window(
    input_shape: Shape, weight_shape: Shape, stride: Shape, padding: Shape, dilation: Shape, groups: int
) -> Window:
    """The window of a convolution, once its operands are known to agree."""
    window = _window(input_shape[2:], weight_shape[2:], stride, padding, dilation, ceil_mode=False)
    if groups < 1 or weight_shape[0] % groups or weight_shape[1] * groups != input_shape[1]:
        raise ValueError(f"a weight of shape {weight_shape} in {groups} groups does not fit {input_shape}")
    return window


@lru_cache(maxsize=256)
def pool_window(
    input_shape: Shape, kernel: Shape, stride: Shape, padding: Shape, dilation: Shape, ceil_mode: bool
) -> Window:
    """The window of a pooling."""
    window = _window(input_shape[2:], kernel, stride, padding, dilation, ceil_mode=ceil_mode)
    if min(window.size) < 1:
        raise ValueError(f"cannot pool an input of shape {input_shape}")
    return window


@lru_cache(maxsize=256)
def plane_window(window: Window) -> Window:
    """A window in one or two dimensions, in two: a line is a plane with one row."""
    if len(window.size) == 2:
        return window
    return Window(*((first, *rest) for first, rest in zip((1, 1, 1, 0, 1, 1), window)))


def as_planes(array: np.ndarray) -> np.ndarray:
    """The view of an array that goes with `plane_window`."""
    return array if array.ndim == 4 else array[:, :, None]


def outside_plane(size: int) -> IndexError:
    return IndexError(f"a pooling index is outside its plane of {size} elements")


def check_gradient(shape: Shape, expected: Shape) -> None:
    """Refuse a gradient that does not have its result's shape."""
    if shape != expected:
        raise ValueError(f"expected a gradient of shape {expected}, but got {shape}")


class Grouping(NamedTuple):
    """Which elements a normalisation takes each mean and variance from."""

    shape: Shape  # the input's, as (sample, group, channel, place). Each channel of each group has a weight and a bias
    units: int  # how many means there are
    parameters: Shape  # the weight's shape
    across: bool = False  # a group's statistics span the samples
    centred: bool = True  # or else the mean is taken to be 0

    @property
    def dims(self) -> Shape:
        return (0, 2, 3) if self.across else (2, 3)


def stretched(shape: Shape, strides: Shape, full: Shape) -> Shape | None:
    """The strides of an array that is broadcast to `full`, or None if it cannot be."""
    added = len(full) - len(shape)
    if added < 0 or any(size not in (1, wanted) for size, wanted in zip(shape, full[added:])):
        return None
    return (0,) * added + tuple([0 if size == 1 else step for size, step in zip(shape, strides)])
