"""Copies of arrays, which are native where NumPy would stride through memory or leave threads idle."""

from collections.abc import Callable
from functools import lru_cache
from math import prod
from typing import Literal

import numpy as np

from .geometry import Shape, stretched
from .runtime import LARGE as LARGE
from .runtime import native
from .settings import fitted

Array = np.ndarray
Form = tuple[np.dtype, Shape, Shape]  # an array's dtype, shape and strides
HUGE = 8 * LARGE  # elements: with fewer, NumPy is as quick along runs of memory
RUN = 128  # of this many elements


def _is_slow(dtype: np.dtype, given: np.dtype, add: bool = False) -> bool:
    """Whether NumPy converts one element at a time, as it does for half precision."""
    return (add or dtype != given) and (dtype.char in "eE" or given.char in "eE")


@fitted
def _plan(out: Form, x: Form, add: bool) -> Callable | None:
    if not (kernels := native()):
        return None
    (dtype, shape, to), (given, sizes, strides) = out, x
    if (source := stretched(sizes, strides, shape)) is None:
        return None
    (columns, steps), *_ = kernels.walks.merged(shape, [to, source])
    in_runs = columns >= RUN and steps[0] == dtype.itemsize and steps[1] in (0, given.itemsize)
    if in_runs and prod(shape) < HUGE // 2 and not _is_slow(dtype, given, add):
        return None
    return kernels.copies.move_plan(dtype, given, shape, to, source, add)


def _natively(out: Array, x: Array, add: bool) -> bool:
    launch = _plan((out.dtype, out.shape, out.strides), (x.dtype, x.shape, x.strides), add)
    return (
        launch is not None
        and out.flags.behaved
        and x.flags.aligned
        and not np.may_share_memory(out, x)
        and launch(out, x)
    )


def store(out: Array, x: Array) -> Array:
    """`out[...] = x`, where `x` broadcasts to `out`. Returns `out`."""
    size = out.size
    if out.ndim == 1 <= x.ndim and out.strides != x.strides and np.may_share_memory(out, x):
        x = x.copy()  # along one dimension, NumPy allows for an overlap only as if the steps were equal
    if size < LARGE or (size < HUGE and out.strides == x.strides and x.flags.forc) or not _natively(out, x, False):
        out[...] = x
    return out


def add_to(out: Array, x: Array) -> None:
    """`out += x`."""
    if out.size < LARGE or x.dtype != out.dtype or not _natively(out, x, True):
        out += x


@fitted
def _copy_plan(dtype: np.dtype, shape: Shape, source: Shape, order: str) -> tuple[Callable | None, Shape]:
    """The launch, and the strides that NumPy would give the copy."""
    dims = sorted(range(len(shape)), key=lambda dim: -abs(source[dim]) if order == "K" else 0)
    to = tuple([dtype.itemsize * prod([shape[d] for d in dims[dims.index(dim) + 1 :]]) for dim in range(len(shape))])
    return _plan((dtype, shape, to), (dtype, shape, source), False), to


def copied(x: Array, order: Literal["C", "K"]) -> Array:
    """`x.copy(order)`."""
    if x.size < LARGE or (x.size < HUGE and (x.flags.c_contiguous if order == "C" else x.flags.forc)):
        return x.copy(order)
    if order == "K" and 1 in x.shape:  # where NumPy puts such a dimension depends on more than its stride
        return store(np.empty_like(x), x)
    dtype, shape = x.dtype, x.shape
    launch, strides = _copy_plan(dtype, shape, x.strides, order)
    if launch is None or not x.flags.aligned:
        return x.copy(order)
    launch(out := np.ndarray(shape, dtype, None, 0, strides), x)
    return out


@lru_cache(maxsize=16)
def constant(value: float, shape: Shape, dtype: np.dtype) -> Array:
    """An array of one value, which is shared and so only to be read. It stands in for a missing parameter."""
    return np.full(shape, value, dtype)


def contiguous(x: Array) -> Array:
    """`x` if it is in C order, or else such a copy."""
    return x if x.flags.c_contiguous else copied(x, "C")


def converted(x: Array, dtype: np.dtype, order: Literal["C", "K"]) -> Array:
    """`x.astype(dtype, order)`."""
    if x.size < LARGE or (x.size < HUGE and not _is_slow(dtype, x.dtype)):
        return x.astype(dtype, order)
    out = np.empty_like(x, dtype, order)
    launch = _plan((dtype, x.shape, out.strides), (x.dtype, x.shape, x.strides), False)
    if launch is None or not x.flags.aligned:
        out[...] = x
    else:
        launch(out, x)
    return out


def as_dtype(x: Array, dtype: np.dtype) -> Array:
    """`x` if it has this dtype, or else a converted copy."""
    return x if x.dtype == dtype else converted(x, dtype, "K")


def filled(out: Array, value: Array | complex) -> Array:
    """`out`, with one value in every element."""
    if out.size < HUGE:
        out.fill(value)
        return out
    return store(out, np.asarray(value, out.dtype))


def zeros(shape: Shape, dtype: np.dtype) -> Array:
    """`np.zeros`."""
    size = prod(shape)
    if size >= HUGE // 2 and (kernels := native()) and size * dtype.itemsize < kernels.allocator.LAZY:
        return kernels.copies.zeros((size,), dtype).reshape(shape)
    return np.zeros(shape, dtype)
