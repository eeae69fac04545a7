"""Views that read a tensor's memory anew: with any strides, or as the parts of complex numbers."""

from __future__ import annotations

import operator
from collections.abc import Sequence

import numpy as np

from ..core import dtypes, geometry
from ..core.dtypes import Array
from ..core.history import edge_of, is_parameter
from ..core.registry import attribute, function, function_and_method
from ..core.shapes import Shape, integers
from ..core.state import thread
from ..core.tensor import Tensor, storage_of
from ..core.views import OBJECTIONS, ViewOp, lies_within, window_step
from ..core.xp import Namespace, Value


def _real_back(xp: Namespace, g: Value, shape: Shape) -> Value:
    return xp.cast(g, dtypes.complex_of(xp.raw(g).dtype))


_real = ViewOp("real", np.real, _real_back, repeats=True, node="SelectBackward0")
_imag = ViewOp("imag", np.imag, lambda xp, g, shape: g * 1j, repeats=True, node="SelectBackward0")


def _window_of(input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None) -> Array:
    shape, steps = integers((size,)), integers((stride,), "stride")
    offset = input.storage_offset() if storage_offset is None else operator.index(storage_offset)
    if len(shape) != len(steps):
        raise RuntimeError("mismatch in length of strides and shape")
    if min((*shape, *steps, offset)) < 0:
        raise RuntimeError(
            f"as_strided: Negative strides, sizes and offsets are not supported, got sizes {list(shape)}, "
            f"strides {list(steps)} and offset {offset}"
        )
    array, available = input._array, geometry.span(storage_of(input).block)
    strides = tuple([step * array.itemsize for step in steps])
    needed = geometry.extent(shape, strides, array.itemsize)
    if needed and offset * array.itemsize + needed > available:
        raise RuntimeError(
            f"setStorage: sizes {list(shape)}, strides {list(steps)}, storage offset {offset}, and itemsize "
            f"{array.itemsize} are out of bounds for storage of size {available}"
        )
    start = geometry.address(storage_of(input).block) + offset * array.itemsize if needed else input.data_ptr()
    return geometry.restride(array, shape, strides, start - input.data_ptr())


@function_and_method()
def as_strided(input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None) -> Tensor:
    """A view of the tensor's memory with any sizes and strides, counted in elements."""
    array, source = _window_of(input, size, stride, storage_offset), input
    inside = geometry.is_dense(input._array) and lies_within(array, input._array)
    view = None if inside or is_parameter(input) else input._view
    if view and view.origin in (None, *OBJECTIONS) and view.locate(input) and view.base.dtype is input.dtype:
        source = view.base  # the elements outside `input` have gradients too
        if thread.state.recording:
            edge_of(input)  # refuses a view that is out of date
    op, options, _, _ = window_step(source._array, array)
    result = op(source, *options)
    if view is not None:
        result._view.origin = result._view.origin or view.origin
    return result


def real(input: Tensor) -> Tensor:
    """A view of the real parts. A real tensor is returned as it is."""
    return _real(input) if input._array.dtype.kind == "c" else input


def imag(input: Tensor) -> Tensor:
    """A view of the imaginary parts."""
    if input._array.dtype.kind != "c":
        raise RuntimeError("imag is not implemented for tensors with non-complex dtypes.")
    return _imag(input)


for _part in (real, imag):
    attribute(function()(_part), lambda input, value, part=_part: part(input).copy_(value))
