"""Views of all of a tensor in another shape."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..backends.copies import copied
from ..backends.fusion import LARGE
from ..core import dtypes, geometry
from ..core.dtypes import Array
from ..core.gradients import NotViewable
from ..core.lines import user_line
from ..core.registry import function_and_method, method
from ..core.shapes import Shape, integers, wrap_dim, wrap_dims
from ..core.tensor import Tensor, alias, result_class
from ..core.views import ViewOp
from ..core.writes import change_shape
from ..core.xp import ARRAYS, TENSORS, Namespace, Value
from .arguments import given_once, ints_given
from .declare import renamed

Sizes = int | Sequence[int]
_NEW_AXIS = [(slice(None),) * dim + (None, ...) for dim in range(65)]  # NumPy allows 64 dimensions


def _reshape_back(xp: Namespace, g: Value, shape: Shape, *options: Any) -> Value:
    if xp is ARRAYS and g.size >= LARGE and not g.flags.c_contiguous:
        try:
            return g.reshape(shape, copy=False)
        except ValueError:  # NumPy would copy it on one thread
            g = copied(g, "C")
    return g.reshape(shape)


def _view(array: Array, shape: Shape) -> Array:
    if array.flags.c_contiguous:  # a keyword doubles the cost
        return array.reshape(shape)
    try:
        return array.reshape(shape, copy=False)
    except ValueError:
        raise NotViewable(
            "view size is not compatible with input tensor's size and stride (at least one dimension spans "
            "across two contiguous subspaces). Use .reshape(...) instead."
        ) from None


def _expand(array: Array, shape: Shape) -> Array:
    if type(array) is not np.ndarray:  # a rule may have a NumPy scalar
        array = np.asarray(array)
    strides = _repeating(array.shape, array.strides, shape)
    if not array.size:
        return np.empty(shape, array.dtype)
    if array.flags.c_contiguous:  # the first thing that `restride` tries
        return np.ndarray(shape, array.dtype, array, 0, strides)
    return geometry.restride(array, shape, strides)


@functools.lru_cache(maxsize=1024)
def _repeating(shape: Shape, strides: Shape, target: Shape) -> Shape:
    check_expands(shape, target)
    lead = len(target) - len(shape)
    return (0,) * lead + tuple([step if old == new else 0 for step, old, new in zip(strides, shape, target[lead:])])


def _unsqueeze(array: Array, dim: int) -> Array:
    return array[_NEW_AXIS[dim]]


_alias = ViewOp("alias", lambda array: array[...], lambda xp, g, shape: g)
view_op = ViewOp("view", _view, _reshape_back)
_squeeze_all = ViewOp("squeeze_all", lambda array: array.squeeze()[...], _reshape_back, node="SqueezeBackward0")
_squeeze = ViewOp("squeeze", lambda array, dims: array.squeeze(dims)[...], _reshape_back, node="SqueezeBackward1")
# Out of place and in place, for no dimension, one, and several.
_SQUEEZES = [renamed(_squeeze if n % 3 else _squeeze_all, f"SqueezeBackward{n}") for n in range(6)]
unsqueeze_op = ViewOp("unsqueeze", _unsqueeze, _reshape_back, options=["dim"])
unsqueeze_op_ = renamed(unsqueeze_op, "UnsqueezeBackward1")
_expand_op = ViewOp("expand", _expand, lambda xp, g, shape, _: xp.sum_to_size(g, shape), repeats=True)


@functools.lru_cache(maxsize=1024)
def _resolve(shape: Shape, count: int) -> Shape:
    """A shape for `count` elements, with any -1 worked out."""
    if shape and min(shape) < 0:
        if min(shape) < -1:
            raise RuntimeError(f"invalid shape dimension {min(shape)} in shape {list(shape)}")
        if shape.count(-1) > 1:
            raise RuntimeError("only one dimension can be inferred")
        known = -math.prod(shape)
        if not known and not count:
            raise RuntimeError(
                f"cannot reshape tensor of 0 elements into shape {list(shape)} because the unspecified "
                "dimension size -1 can be any value and is ambiguous"
            )
        if known and not count % known:
            return tuple([count // known if size < 0 else size for size in shape])
    elif math.prod(shape) == count:
        return shape
    raise RuntimeError(f"shape '{list(shape)}' is invalid for input of size {count}")


@method()
def view(input: Tensor, *sizes: Any, size: Sizes | None = None, dtype: dtypes.dtype | None = None) -> Tensor:
    """The same memory in another shape, where the strides allow that. Given a dtype, the same bytes as that."""
    first = sizes[0] if sizes else size
    if dtype is None and (type(first) is int or not isinstance(first, dtypes.dtype)):
        return view_op.apply(input, (_resolve(ints_given(sizes, size, "shape"), input._array.size),))
    sizes = given_once(sizes, size if dtype is None else dtype)
    if not isinstance(sizes[0], dtypes.dtype):
        raise TypeError(f"view(): argument 'dtype' must be torch.dtype, not {type(sizes[0]).__name__}")
    if sizes[0] is input.dtype:
        return input.detach()
    try:
        return alias(input, input._array.view(sizes[0].numpy), result_class(input))
    except ValueError as error:
        raise RuntimeError(f"cannot view {input.dtype.title} as {sizes[0].title}: {error}") from None


@function_and_method()
def reshape(input: Tensor, *sizes: Sizes, shape: Sizes | None = None) -> Tensor:
    """The same elements in another shape: a view where the strides allow one, and else a copy."""
    return _reshaped(input, _resolve(ints_given(sizes, shape, "shape"), input._array.size))


def _reshaped(input: Tensor, shape: Shape) -> Tensor:
    try:
        return view_op.apply(input, (shape,), user_line(3))  # which skips a frame
    except NotViewable:
        return TENSORS.reshaped_copy(input, shape)


@method()
def view_as(input: Tensor, other: Tensor) -> Tensor:
    """`view`, in the shape of `other`."""
    return view_op.apply(input, (_resolve(other._array.shape, input._array.size),))


@method()
def reshape_as(input: Tensor, other: Tensor) -> Tensor:
    """`reshape`, to the shape of `other`."""
    return reshape(input, other._array.shape)


@function_and_method()
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """The dimensions from `start_dim` to `end_dim` merged into one."""
    shape = _flattened(input._array.shape, operator.index(start_dim), operator.index(end_dim))
    return input if shape is None else _reshaped(input, shape)


@functools.lru_cache(maxsize=1024)
def _flattened(shape: Shape, start_dim: int, end_dim: int) -> Shape | None:
    start, end = wrap_dim(start_dim, len(shape)), wrap_dim(end_dim, len(shape))
    if start > end:
        raise RuntimeError("flatten() has invalid args: start_dim cannot come after end_dim")
    return None if shape and start == end else (*shape[:start], math.prod(shape[start : end + 1]), *shape[end + 1 :])


@function_and_method()
def ravel(input: Tensor) -> Tensor:
    """All the elements in one contiguous dimension."""
    return view(input.contiguous(), -1)


@function_and_method()
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """One dimension split into several."""
    shape, dim, sizes = input._array.shape, wrap_dim(dim, input._array.ndim), integers((sizes,), "sizes")
    if not shape or not sizes:
        raise RuntimeError("unflatten: sizes must be non-empty, and the tensor must have a dimension to split")
    if min(sizes) >= 0 and math.prod(sizes) != shape[dim]:
        raise RuntimeError(
            f"unflatten: Provided sizes {list(sizes)} don't multiply up to the size of dim {dim} ({shape[dim]}) "
            "in the input tensor"
        )
    return view_op(input, (*shape[:dim], *_resolve(sizes, shape[dim]), *shape[dim + 1 :]))


def check_expands(shape: Shape, target: Shape) -> None:
    lead = len(target) - len(shape)
    if lead < 0:
        raise RuntimeError(
            f"expand({list(shape)}, size={list(target)}): the number of sizes provided ({len(target)}) must be "
            f"greater or equal to the number of dimensions in the tensor ({len(shape)})"
        )
    for dim in reversed(range(len(target))):
        if target[dim] < 0:
            raise RuntimeError(
                f"The expanded size of the tensor ({target[dim]}) isn't allowed in a leading, non-existing "
                f"dimension {dim}"
                if dim < lead
                else f"expand: invalid size {target[dim]} at dimension {dim}"
            )
        if dim >= lead and shape[dim - lead] not in (1, target[dim]):
            raise RuntimeError(
                f"The expanded size of the tensor ({target[dim]}) must match the existing size "
                f"({shape[dim - lead]}) at non-singleton dimension {dim}.  Target sizes: {list(target)}.  "
                f"Tensor sizes: {list(shape)}"
            )


@method()
def expand(input: Tensor, *sizes: Sizes, size: Sizes | None = None) -> Tensor:
    """A view that repeats dimensions of size 1, without copying. -1 keeps a dimension as it is."""
    target = ints_given(sizes, size, "size")
    return _expand_op.apply(input, (_expanded(input._array.shape, target) if -1 in target else target,))


@functools.lru_cache(maxsize=1024)
def _expanded(shape: Shape, target: Shape) -> Shape:
    lead = len(target) - len(shape)
    return tuple([shape[d - lead] if n == -1 and d >= lead >= 0 else n for d, n in enumerate(target)])


@function_and_method()
def broadcast_to(input: Tensor, size: Sequence[int]) -> Tensor:
    """`expand`, with the sizes as one sequence."""
    return expand(input, size)


@method()
def expand_as(input: Tensor, other: Tensor) -> Tensor:
    """`expand`, to the shape of `other`."""
    return _expand_op.apply(input, (other._array.shape,))


def _squeezing(input: Tensor, dims: tuple[Any, ...], dim: Sizes | None, in_place: bool) -> tuple[Any, ...]:
    ops = _SQUEEZES[3:] if in_place else _SQUEEZES
    if not dims and dim is None:
        return (ops[0],)
    given = integers(given_once(dims, dim), "dim")
    ones = tuple([d for d in wrap_dims(given, input.ndim) if given and input._array.shape[d] == 1])
    return ops[1 if len(given) == 1 else 2], ones


@function_and_method()
def squeeze(input: Tensor, *dims: Sizes, dim: Sizes | None = None) -> Tensor:
    """A view without the dimensions of size 1: all of them, or those among `dim`."""
    if not dims and dim is None:
        return _SQUEEZES[0].apply(input, ())
    shape = input._array.shape
    if dim is None and len(dims) == 1 and type(only := dims[0]) is int and -len(shape) <= only < len(shape):
        return _SQUEEZES[1].apply(input, ((only % len(shape),) if shape[only] == 1 else (),))
    op, *options = _squeezing(input, dims, dim, in_place=False)
    return op(input, *options)


@method()
def squeeze_(input: Tensor, *dims: Sizes, dim: Sizes | None = None) -> Tensor:
    """`squeeze`, in place."""
    op, *options = _squeezing(input, dims, dim, in_place=True)
    return change_shape(op, input, *options)


@function_and_method()
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """A view with a new dimension of size 1."""
    return unsqueeze_op.apply(input, (wrap_dim(dim, input._array.ndim + 1),))


@method()
def unsqueeze_(input: Tensor, dim: int) -> Tensor:
    """`unsqueeze`, in place."""
    return change_shape(unsqueeze_op_, input, wrap_dim(dim, input._array.ndim + 1))
