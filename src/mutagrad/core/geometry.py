"""Where an array's elements lie in memory. Strides and offsets are in bytes, and never negative."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..backends.copies import copied
from .dtypes import Array
from .shapes import Shape

Box = tuple[list[int], list[int]]  # the lowest and the highest index in each dimension
Frame = list[tuple[int, int]]  # (stride, size) of each dimension of a block, outermost first


class Window:
    """Shows memory to NumPy. Arrays made from it keep it, and so `keep`, alive through any view."""

    def __init__(self, array: Array, keep: object = None, **changes: Any) -> None:
        self.__array_interface__ = array.__array_interface__ | {"strides": array.strides} | changes
        self.keep = (array, keep)


def address(array: Array) -> int:
    return array.__array_interface__["data"][0]


@lru_cache(maxsize=256)
def extent(shape: Shape, strides: Shape, itemsize: int) -> int:
    """The distance from the first element to the end of the last."""
    return 0 if 0 in shape else itemsize + sum((size - 1) * step for size, step in zip(shape, strides))


def span(array: Array) -> int:
    return extent(array.shape, array.strides, array.itemsize)


def restride(array: Array, shape: Shape, strides: Shape, offset: int = 0) -> Array:
    """A view of the memory at `array`'s first element. The caller keeps it within the allocation."""
    if array.flags.c_contiguous and 0 <= offset < array.nbytes:
        try:
            return np.ndarray(shape, array.dtype, array, offset, strides)
        except ValueError:
            pass  # it reaches past this array, into the rest of its storage
    data = (address(array) + offset, not array.flags.writeable)
    return np.asarray(Window(array, shape=shape, strides=strides, data=data)).view(array.dtype)  # for bfloat16


def zeros_strided(shape: Shape, strides: Shape, dtype: np.dtype, zeros: Callable[..., Array] = np.zeros) -> Array:
    block = zeros((extent(shape, strides, dtype.itemsize) // dtype.itemsize,), dtype)
    return np.ndarray(shape, dtype, block, 0, strides)


def dense_strides(shape: Shape, itemsize: int, order: Sequence[int] | None = None) -> Shape:
    """The strides of a gapless array whose dimensions lie in `order`, outermost first."""
    strides, step = [0] * len(shape), itemsize
    for dim in reversed(range(len(shape)) if order is None else order):
        strides[dim] = step
        step *= shape[dim] or 1
    return tuple(strides)


def same_strides(array: Array, strides: Shape) -> bool:
    """The stride of a dimension with one element does not count."""
    return array.strides == strides or all(
        a == b or size <= 1 for a, b, size in zip(array.strides, strides, array.shape)
    )


def _frame(array: Array) -> Frame:
    return sorted(((step, size) for step, size in zip(array.strides, array.shape) if size > 1), reverse=True)


def is_dense(array: Array) -> bool:
    """Whether the elements fill their span exactly once, in any order of dimensions."""
    if array.flags.forc:
        return True
    expected = array.itemsize
    for step, size in reversed(_frame(array)):
        if step != expected:
            return False
        expected *= size
    return True


def offsets(shape: Shape, strides: Shape) -> Array:
    """Each element's distance from the first."""
    grids = np.indices(shape, sparse=True)
    return sum((grid * step for grid, step in zip(grids, strides)), np.zeros(shape, np.int64))


def first_visits(array: Array) -> Array:
    """A mask that is true once for each location that the array covers."""
    mask = np.zeros(array.shape, bool)
    mask.flat[np.unique(offsets(array.shape, array.strides), return_index=True)[1]] = True
    return mask


def overlaps_itself(array: Array) -> bool:
    if array.flags.forc:
        return False
    reach = array.itemsize
    for step, size in reversed(_frame(array)):
        if step < reach:
            # Interleaved dimensions may still miss each other, and only a count can tell.
            return step == 0 or array.nbytes > span(array) or not first_visits(array).all()
        reach += (size - 1) * step
    return False


def overlap(a: Array, b: Array) -> bool:
    """Whether two arrays share an element. Layouts too tangled to decide quickly count as sharing."""
    try:
        return np.shares_memory(a, b, max_work=10_000)  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def frame_of(block: Array, views: Sequence[Array]) -> Frame:
    """The coordinates in which parts of `block` are located. The last counts the bytes of an element.

    A flat block may be used as a matrix, so its dimensions are split where the strides of `views` suggest it.
    """
    frame = [*_frame(block), (1, block.itemsize)] if is_dense(block) else [(1, span(block))]
    for step in {step for view in views for step, _ in _frame(view)}:
        for dim, (unit, size) in enumerate(frame[:-1]):
            if unit < step < unit * size and not step % unit and not unit * size % step:
                frame[dim : dim + 1] = (step, unit * size // step), (unit, step // unit)
                break
    return frame


def box_of(array: Array, start: int, frame: Frame) -> Box:
    """A box around `array`, a non-empty view of the block that lies at address `start`."""
    low, rest = [], address(array) - start
    for unit, _ in frame:
        index, rest = divmod(rest, unit)
        low.append(index)
    high = low.copy()
    high[-1] += array.itemsize - 1
    for rest, size in zip(array.strides, array.shape):
        for dim, (unit, _) in enumerate(frame):
            steps, rest = divmod(rest, unit)
            high[dim] += steps * (size - 1)
    for dim in range(len(frame) - 1, 0, -1):
        size = frame[dim][1]
        if high[dim] >= size:  # the view runs on into the next row
            high[dim - 1] += high[dim] // size
            low[dim], high[dim] = 0, size - 1
    return low, high


def union(a: Box, b: Box) -> Box:
    return list(map(min, a[0], b[0])), list(map(max, a[1], b[1]))


def intersect(a: Box, b: Box) -> bool:
    return all(low_a <= high_b and low_b <= high_a for low_a, high_a, low_b, high_b in zip(*a, *b))


def dense_copy(array: Array) -> Array:
    """A copy that keeps the order of the dimensions in memory, unless some are expanded."""
    if type(array) is not np.ndarray:  # a rule may have a NumPy scalar
        array = np.asarray(array)
    return copied(array, "C" if 0 in array.strides else "K")


def _unexpanded(array: Array) -> Array:
    return array[(*(slice(None) if step else slice(1) for step in array.strides), ...)]


def compact_size(array: Array) -> int:
    """The bytes that `compact_copy` takes."""
    return min(_unexpanded(array).nbytes, span(array))


def compact_copy(array: Array) -> Array:
    """A copy of only the memory that `array` views: repeated elements are stored once."""
    if array.flags.forc:
        return array.copy(order="K")
    core = _unexpanded(array)
    if core.nbytes > span(core):
        return copy_together([array])[1][0]
    core = core.copy(order="K")
    return restride(core, array.shape, tuple(old and new for old, new in zip(array.strides, core.strides)))


def joint_span(arrays: Sequence[Array]) -> int:
    return max(address(a) + span(a) for a in arrays) - min(map(address, arrays))


def copy_together(arrays: Sequence[Array]) -> tuple[Array, list[Array]]:
    """One copy of the stretch of memory that holds all of `arrays`, and each of them within it."""
    first = min(arrays, key=address)
    start = address(first)
    block = np.asarray(
        Window(first, shape=(joint_span(arrays),), strides=None, typestr="|u1", descr=[("", "|u1")])
    ).copy()
    return block, [np.ndarray(a.shape, a.dtype, block, address(a) - start, a.strides) for a in arrays]
