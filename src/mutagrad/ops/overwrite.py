"""Writes that replace all of their target, and resizing."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..autograd.duals import refuse_dual
from ..backends.copies import HUGE, filled, store
from ..core import dtypes, errors, geometry
from ..core.assignment import announced, assign
from ..core.capture import refuse
from ..core.devices import dimension_order, memory_format
from ..core.dtypes import Array
from ..core.history import requires_grad
from ..core.lines import warn
from ..core.op import Staged
from ..core.protection import announce_swap, bump_version
from ..core.registry import function_and_method, method
from ..core.shapes import check_fits, new_shape
from ..core.state import thread
from ..core.storage import Storage
from ..core.targets import check_writable
from ..core.tensor import Tensor, check_tensor, storage_of
from ..core.writes import Edit, InPlace
from .arguments import fill_value, fits, given_once
from .declare import Operand, same, zero

DISCARDS_IMAGINARY = "Casting complex values to real discards the imaginary part"


def _stage_copy(target: Array, source: Array) -> Staged:
    if source.shape != target.shape:
        check_fits(source.shape, target.shape)
    if source.dtype.kind == "c" and target.dtype.kind not in "cb":
        warn(DISCARDS_IMAGINARY)
        source = source.real
    return target, partial(store, target, source)


def _copying(name: str, node: str, **declaration: Any) -> Edit:
    return Edit(name, _stage_copy, a=zero, src=same, overwrites=True, node=node, **declaration)


def replacing(name: str, values: Callable[..., Array], **declaration: Any) -> InPlace:
    """Declare the write `name_(target, *options)`, which stores `values(target, *options)`."""

    def stage(target: Array, *options: Any) -> Staged:
        return _stage_copy(target, values(target, *options))

    return InPlace(Edit(name, stage, a=zero, overwrites=True, **declaration))


_copy = _copying("copy", "CopyBackwards")
_copy.node_class._prefix = "torch::autograd::"
_copy_ = InPlace(_copy)
_fill_with_tensor_ = InPlace(_copying("fill_with_tensor", "FillBackward3", may_repeat=True))
_fill_ = replacing("fill", lambda target, value: value, node="FillBackward2", may_repeat=True)
_zero_ = replacing("zero", lambda target: np.zeros((), target.dtype), may_repeat=True)


@method()
def copy_(input: Tensor, other: Operand, non_blocking: bool = False) -> Tensor:
    """Store `other`, broadcast to this tensor's shape and converted to its dtype."""
    if assign(input, (), input._array, other):  # it takes a whole tensor only if the write is not recorded
        return input
    return _copy_(input, other if isinstance(other, Tensor) else fill_value(input, other, "copy_"))


@function_and_method()
def fill_(input: Tensor, value: Operand) -> Tensor:
    """Store one value in every element."""
    array = input._array
    if (type(value) is float or type(value) is int) and fits(value, array.dtype) and announced(input, array):
        filled(array, value)
        return input
    stored = fill_value(input, value, "fill_")
    return _fill_with_tensor_(input, stored) if isinstance(value, Tensor) else _fill_(input, stored._array)


@function_and_method()
def zero_(input: Tensor) -> Tensor:
    """Store 0 in every element."""
    if not announced(input, array := input._array):
        return _zero_(input)
    if array.size < HUGE:  # as `filled` does, but a call is a tenth of this write
        array.fill(0.0)
    else:
        filled(array, 0)
    return input


@method()
def resize_(input: Tensor, *sizes: Any, size: Any = None, memory_format: memory_format | None = None) -> Tensor:
    """Take a new shape, keeping the elements in memory order. Any new ones are zero."""
    shape, old = new_shape(given_once(sizes, size)), input._array
    order = None if memory_format is None else dimension_order(memory_format, len(shape))
    if shape == old.shape and order is None:
        return input
    if requires_grad(input):
        raise RuntimeError("cannot resize variables that require grad")
    refuse_dual(input, "resize_")
    refuse("it resizes a tensor")
    check_writable(input, thread.state, may_repeat=True)
    storage, strides = storage_of(input), geometry.dense_strides(shape, old.itemsize, order)
    available = geometry.span(storage.block) // old.itemsize - input.storage_offset()
    if math.prod(shape) <= available and old.size:
        bump_version(input)
        input._array = geometry.restride(old, shape, strides)
        if input._view is not None:
            input._view.block = None  # its path has to be worked out anew
        return input
    if storage.lease() is not None and old.size:
        raise RuntimeError("Trying to resize storage that is not resizable: NumPy shares it")
    block = np.zeros(math.prod(shape), old.dtype)
    if old.size:
        block[:available] = geometry.restride(old, (available,), (old.itemsize,))
    bump_version(input)
    announce_swap(input)
    input._array, input._storage = np.ndarray(shape, old.dtype, block, 0, strides), Storage(block)
    input._view = input._node = None
    return input


@function_and_method()
def resize_as_(input: Tensor, the_template: Tensor) -> Tensor:
    """`resize_`, to the shape of another tensor."""
    return resize_(input, the_template.shape)


@method()
def set_(
    input: Tensor,
    source: Tensor | None = None,
    storage_offset: int = 0,
    size: Sequence[int] | None = None,
    stride: Sequence[int] | None = None,
) -> Tensor:
    """Show the memory of `source` from now on, as it does or with the given layout. With no source, become empty."""
    source = input.new_empty(0) if source is None else source
    check_tensor(source, "set_", "source")
    if source.dtype is not input.dtype:
        raise RuntimeError(f"Could not set tensor of type {source.dtype.title} to a tensor of type {input.dtype.title}")
    if thread.state.recording and (requires_grad(input) or requires_grad(source)):
        raise RuntimeError("set_() has no derivative. Call it under no_grad(), or use copy_(), which is recorded.")
    refuse_dual(source, "set_")
    if size is not None:
        steps = geometry.dense_strides(new_shape((size,)), 1, None) if stride is None else stride
        source = source.as_strided(size, steps, source.storage_offset() + storage_offset)
    elif storage_offset or stride is not None:
        raise TypeError("set_(): storage_offset and stride need a size")
    check_writable(input, thread.state, may_repeat=True)
    bump_version(input)
    input.data = source
    return input


@method()
def is_set_to(input: Tensor, tensor: Tensor) -> bool:
    """Whether both show the same memory in the same way."""
    check_tensor(tensor, "is_set_to", "tensor")
    ours, theirs = ((storage_of(x), x.storage_offset(), x.shape, x.stride()) for x in (input, tensor))
    return ours == theirs


@method()
def _store_result(input: Any, result: Any, function: str) -> Any:
    """What `out=` does with a result, or with each of several."""
    untracked = type(input) is type(result) is Tensor and input._node is result._node is None
    if untracked and assign(input, (), input._array, result):
        return input
    if isinstance(result, tuple):
        if not isinstance(input, tuple | list) or len(input) != len(result):
            raise TypeError(f"{function}(): argument 'out' must be a tuple of {len(result)} Tensors")
        return type(result)([_store_result(target, part, function) for target, part in zip(input, result)])
    check_tensor(input, function, "out")
    if thread.state.recording and (requires_grad(result) or requires_grad(input)):
        raise errors.refused(
            f"{function}(): functions with out=... arguments don't support automatic differentiation, but one "
            "of the arguments requires grad.",
            f"use out.copy_({function}(...)), which is recorded.",
        )
    dtypes.check_castable(result._array.dtype, input._array.dtype)
    if input._array.shape != result._array.shape:
        if input._array.size:
            warn(
                f"An output with one or more elements was resized since it had shape {list(input.shape)}, "
                f"which does not match the required output shape {list(result.shape)}."
            )
        resize_(input, result.shape)
    return _copy_(input, result)
