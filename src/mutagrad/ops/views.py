"""Views: other shapes and parts of the same memory."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import dtypes, geometry
from ..core.dtypes import Array
from ..core.gradients import NotViewable
from ..core.history import is_parameter
from ..core.registry import attribute, function, function_and_method, method
from ..core.shapes import Shape, integers, wrap_dim, wrap_dims
from ..core.tensor import Tensor, alias, result_class, storage_of
from ..core.views import ViewOp, lies_within, window_step
from ..core.writes import change_shape
from ..core.xp import TENSORS, Namespace, Value

Sizes = int | Sequence[int]


def _reshape_back(xp: Namespace, g: Value, shape: Shape, *options: Any) -> Value:
    return g.reshape(shape)


def _view(array: Array, shape: Shape) -> Array:
    try:
        return array.reshape(shape, copy=False)
    except ValueError:
        raise NotViewable(
            "view size is not compatible with input tensor's size and stride (at least one dimension spans "
            "across two contiguous subspaces). Use .reshape(...) instead."
        ) from None


def _expand(array: Array, shape: Shape) -> Array:
    array = np.asarray(array)  # a rule may have a NumPy scalar
    if not array.size:
        return np.empty(shape, array.dtype)
    lead = len(shape) - array.ndim
    kept = [step if old == new else 0 for step, old, new in zip(array.strides, array.shape, shape[lead:])]
    return geometry.restride(array, shape, (0,) * lead + tuple(kept))


def _swap(array: Array, dim0: int, dim1: int) -> Array:
    return array.swapaxes(dim0, dim1) if array.ndim else array[...]


def _permute_back(xp: Namespace, g: Value, shape: Shape, dims: Shape) -> Value:
    return xp.permute(g, tuple(sorted(range(len(dims)), key=dims.__getitem__)))


def _real_back(xp: Namespace, g: Value, shape: Shape) -> Value:
    return xp.cast(g, dtypes.complex_of(xp.raw(g).dtype))


def _unsqueeze(array: Array, dim: int) -> Array:
    return array[(slice(None),) * dim + (None, ...)]


_alias = ViewOp("alias", lambda array: array[...], lambda xp, g, shape: g)
_view_op = ViewOp("view", _view, _reshape_back)
_t = ViewOp("t", operator.attrgetter("T"), lambda xp, g, shape: xp.t(g))
_transpose = ViewOp("transpose", _swap, lambda xp, g, shape, *dims: xp.transpose(g, *dims), options=["dim0", "dim1"])
_permute = ViewOp("permute", lambda array, dims: array.transpose(dims), _permute_back, options=["dims"])
_squeeze_all = ViewOp("squeeze_all", lambda array: array.squeeze()[...], _reshape_back, node="SqueezeBackward0")
_squeeze = ViewOp("squeeze", lambda array, dims: array.squeeze(dims)[...], _reshape_back, node="SqueezeBackward1")
_unsqueeze_op = ViewOp("unsqueeze", _unsqueeze, _reshape_back, options=["dim"])
_expand_op = ViewOp("expand", _expand, lambda xp, g, shape, _: xp.sum_to_size(g, shape), repeats=True)
_real = ViewOp("real", np.real, _real_back, repeats=True, node="SelectBackward0")
_imag = ViewOp("imag", np.imag, lambda xp, g, shape: g * 1j, repeats=True, node="SelectBackward0")


def _resolve(sizes: Sequence[Any], count: int) -> Shape:
    """A shape for `count` elements, with any -1 worked out."""
    shape = integers(sizes, "shape")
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


def _given(sizes: tuple[Any, ...], keyword: Any) -> tuple[Any, ...]:
    if bool(sizes) == (keyword is not None):
        raise TypeError("give the sizes once: one by one, as a sequence, or by keyword")
    return sizes or (keyword,)


@method()
def view(input: Tensor, *sizes: Any, size: Sizes | None = None, dtype: dtypes.dtype | None = None) -> Tensor:
    """The same memory in another shape, where the strides allow that. Given a dtype, the same bytes as that."""
    sizes = _given(sizes, size if dtype is None else dtype)
    if not isinstance(sizes[0], dtypes.dtype):
        return _view_op(input, _resolve(sizes, input._array.size))
    if sizes[0] is input.dtype:
        return input.detach()
    try:
        return alias(input, input._array.view(sizes[0].numpy), result_class(input))
    except ValueError as error:
        raise RuntimeError(f"cannot view {input.dtype.title} as {sizes[0].title}: {error}") from None


@function_and_method()
def reshape(input: Tensor, *sizes: Sizes, shape: Sizes | None = None) -> Tensor:
    """The same elements in another shape: a view where the strides allow one, and else a copy."""
    resolved = _resolve(_given(sizes, shape), input._array.size)
    try:
        return _view_op(input, resolved)
    except NotViewable:
        return TENSORS.reshaped_copy(input, resolved)


@method()
def view_as(input: Tensor, other: Tensor) -> Tensor:
    """`view`, in the shape of `other`."""
    return view(input, other._array.shape)


@method()
def reshape_as(input: Tensor, other: Tensor) -> Tensor:
    """`reshape`, to the shape of `other`."""
    return reshape(input, other._array.shape)


@function_and_method()
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """The dimensions from `start_dim` to `end_dim` merged into one."""
    shape = input._array.shape
    start, end = wrap_dim(start_dim, len(shape)), wrap_dim(end_dim, len(shape))
    if start > end:
        raise RuntimeError("flatten() has invalid args: start_dim cannot come after end_dim")
    if shape and start == end:
        return input
    return reshape(input, (*shape[:start], math.prod(shape[start : end + 1]), *shape[end + 1 :]))


@function_and_method()
def ravel(input: Tensor) -> Tensor:
    """All the elements in one contiguous dimension."""
    return view(input.contiguous(), -1)


@function_and_method()
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """One dimension split into several."""
    shape, dim = input._array.shape, input._own_dim(dim)
    return _view_op(input, (*shape[:dim], *_resolve((sizes,), shape[dim]), *shape[dim + 1 :]))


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
    shape, target = input._array.shape, integers(_given(sizes, size))
    lead = len(target) - len(shape)
    target = tuple([shape[d - lead] if n == -1 and d >= lead >= 0 else n for d, n in enumerate(target)])
    check_expands(shape, target)
    return _expand_op(input, target)


@function_and_method()
def broadcast_to(input: Tensor, size: Sequence[int]) -> Tensor:
    """`expand`, with the sizes as one sequence."""
    return expand(input, size)


@method()
def expand_as(input: Tensor, other: Tensor) -> Tensor:
    """`expand`, to the shape of `other`."""
    return expand(input, other._array.shape)


def _check_matrix(input: Tensor) -> Tensor:
    if input._array.ndim > 2:
        raise RuntimeError(f"t() expects a tensor with <= 2 dimensions, but self is {input._array.ndim}D")
    return input


@function_and_method()
def t(input: Tensor) -> Tensor:
    """The transpose of a matrix."""
    return _t(_check_matrix(input))


@method()
def t_(input: Tensor) -> Tensor:
    """`t`, in place."""
    return change_shape(_t, _check_matrix(input))


@function_and_method("swapaxes", "swapdims")
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """A view with two dimensions swapped."""
    return _transpose(input, wrap_dim(dim0, input._array.ndim), wrap_dim(dim1, input._array.ndim))


@method("swapaxes_", "swapdims_")
def transpose_(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """`transpose`, in place."""
    return change_shape(_transpose, input, wrap_dim(dim0, input.ndim), wrap_dim(dim1, input.ndim))


@function_and_method()
def permute(input: Tensor, *order: Sizes, dims: Sizes | None = None) -> Tensor:
    """A view with the dimensions in the given order."""
    ndim, given = input._array.ndim, integers(_given(order, dims), "dims")
    if len(given) != ndim:
        raise RuntimeError(
            "permute(): number of dimensions in the tensor input does not match the length of the desired "
            f"ordering of dimensions i.e. input.dim() = {ndim} is not equal to len(dims) = {len(given)}"
        )
    wrapped = tuple([wrap_dim(dim, ndim) for dim in given])
    if len(set(wrapped)) < ndim:
        raise RuntimeError("permute(): duplicate dims are not allowed.")
    return _permute(input, wrapped)


@function_and_method("moveaxis")
def movedim(input: Tensor, source: Sizes, destination: Sizes) -> Tensor:
    """A view with the dimensions `source` at the places `destination`."""
    sources, places = ([wrap_dim(d, input.ndim) for d in integers((dims,), "dims")] for dims in (source, destination))
    if not len(sources) == len(places) == len(set(sources)) == len(set(places)):
        raise RuntimeError("movedim: source and destination must name the same number of dims, none repeated")
    moved, rest = dict(zip(places, sources)), (dim for dim in range(input.ndim) if dim not in sources)
    return _permute(input, tuple([moved[dim] if dim in moved else next(rest) for dim in range(input.ndim)]))


@attribute
def T(input: Tensor) -> Tensor:
    """A view with the dimensions reversed."""
    return _permute(input, tuple(reversed(range(input._array.ndim))))


@attribute
def mT(input: Tensor) -> Tensor:
    """A view with the last two dimensions swapped."""
    ndim = input._array.ndim
    if ndim == 1:
        raise RuntimeError("tensor.mT is only supported on matrices or batches of matrices. Got 1-D tensor.")
    return _transpose(input, ndim - 2, ndim - 1)


def _squeezing(input: Tensor, dims: tuple[Any, ...], dim: Sizes | None) -> tuple[Any, ...]:
    if not dims and dim is None:
        return (_squeeze_all,)
    given = integers(_given(dims, dim), "dim")
    return _squeeze, tuple([d for d in wrap_dims(given, input.ndim) if given and input._array.shape[d] == 1])


@function_and_method()
def squeeze(input: Tensor, *dims: Sizes, dim: Sizes | None = None) -> Tensor:
    """A view without the dimensions of size 1: all of them, or those among `dim`."""
    op, *options = _squeezing(input, dims, dim)
    return op(input, *options)


@method()
def squeeze_(input: Tensor, *dims: Sizes, dim: Sizes | None = None) -> Tensor:
    """`squeeze`, in place."""
    op, *options = _squeezing(input, dims, dim)
    return change_shape(op, input, *options)


@function_and_method()
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """A view with a new dimension of size 1."""
    return _unsqueeze_op(input, wrap_dim(dim, input._array.ndim + 1))


@method()
def unsqueeze_(input: Tensor, dim: int) -> Tensor:
    """`unsqueeze`, in place."""
    return change_shape(_unsqueeze_op, input, wrap_dim(dim, input._array.ndim + 1))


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
    if not inside and not is_parameter(input) and input._view is not None and input._view.locate(input):
        source = input._view.base if input._view.base.dtype is input.dtype else input  # the rest has gradients too
    op, options, _, _ = window_step(source._array, array)
    result = op(source, *options)
    if result._view.origin is None and input._view is not None and not is_parameter(input):
        result._view.origin = input._view.origin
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
