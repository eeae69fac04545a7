"""Gathers and scatters of single elements along one dimension, and selection by a mask."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import Any

import numpy as np

from ..backends import indexed
from ..backends.copies import copied
from ..core import dtypes
from ..core.assignment import announced
from ..core.capture import computed
from ..core.dtypes import Array, Number
from ..core.op import Op
from ..core.registry import function_and_method, method
from ..core.shapes import Shape, broadcast, wrap_dim
from ..core.state import thread
from ..core.tensor import Tensor, check_tensor
from ..core.writes import Edit
from ..core.xp import TENSORS
from .arguments import fill_value, fits
from .combining import reduce_along
from .declare import Forms, Operand, Overloaded, forms
from .gathers import Check, adding, along, gathering, is_unread, storing
from .picks import unexpanded


class BadIndex(IndexError, RuntimeError):
    """An index that does not fit. PyTorch raises one or the other, depending on the op and even on the dimension."""


class _Scatter(Edit):
    def _out_of_place(self, array: Array, index: Array, values: Array, dim: int, *alpha: int) -> Array:
        """A failure here spoils only the copy, so the index is checked as it is used. Only a sum has an `alpha`."""
        if not indexed.put_along(result := copied(array, "C"), dim, index, values, "add" if alpha else "store"):
            check_range("scatter", array, index, dim)
        return result


def check_range(function: str, a: Array, index: Array, dim: int, from_end: bool = False) -> None:
    at, size = unexpanded(index), a.shape[dim]
    for value in () if indexed.within(at, size) else (at.min(), at.max()):
        if not -size * from_end <= value < size:
            raise BadIndex(
                f"{function}(): index out of range in self: "
                f"index {value} is out of bounds for dimension {dim} with size {size}"
            )


def _gathered(a: Array, index: Array, dim: int) -> Any:
    out = indexed.take_along(a, dim, index)
    return check_range("gather", a, index, dim) if out is None else out


def _reduced(in_place: bool, input: Tensor, index: Tensor, src: Tensor, dim: int, *options: Any) -> Tensor:
    computed(check_range, "scatter", input, index, dim)
    return reduce_along(in_place, input, index, src, dim, *options)


def checking(function: str, from_end: bool = False) -> Check:
    return partial(check_range, function, from_end=from_end)


_gather = gathering("gather", along, _gathered, checks=["a"])
_masked_select = gathering("masked_select", lambda xp, mask, dim: (mask,), checks=["a"])
_scatter = Overloaded(storing("scatter", along, _Scatter, checking("scatter")), "ScatterBackward1", "ScatterBackward0")
_scatter_add = forms(adding("scatter_add", along, _Scatter, checking("scatter")))
reducing = Forms(partial(_reduced, False), partial(_reduced, True))


def checked_dim(function: str, input: Tensor, dim: int, index: Tensor) -> int:
    check_tensor(index, function, "index")
    if index._array.dtype is not dtypes.INT64 and index._array.size and index._array.dtype not in (np.int64, np.int32):
        raise RuntimeError(f"{function}(): Expected dtype int32/int64 for index, but got {index.dtype}")
    return wrap_dim(dim, input._array.ndim)


def at_least_1d(tensor: Tensor) -> Tensor:
    return tensor if tensor._array.ndim else tensor.unsqueeze(0)


def shaped_like(result: Tensor, model: Tensor) -> Tensor:
    """Undo `at_least_1d`."""
    return result if model._array.ndim else TENSORS.reshaped_copy(result, ())


def write_along(op: Forms, in_place: bool, input: Tensor, *arguments: Any) -> Tensor:
    result = op[in_place](at_least_1d(input), *arguments)
    return input if in_place else shaped_like(result, input)


def _check_along(function: str, input: Tensor, dim: int, index: Tensor) -> int:
    if type(dim) is not int or type(index) is not Tensor or index._array.dtype is not dtypes.INT64:
        dim = checked_dim(function, input, dim, index)
    return _fitting_dim(function, input._array.shape, dim, index._array.shape)


@lru_cache(maxsize=256)
def _fitting_dim(function: str, shape: Shape, dim: int, places: Shape) -> int:
    dim = wrap_dim(dim, len(shape))
    if 0 in places:
        return dim
    if (len(places) or 1) != (len(shape) or 1):
        name = "input" if function == "gather" else "self"
        raise RuntimeError(f"Index tensor must have the same number of dimensions as {name} tensor")
    for d, (wanted, size) in enumerate(zip(places, shape)):
        if d != dim and wanted > size:
            raise RuntimeError(
                f"Size does not match at dimension {d}. Expected index {list(places)} to be no larger than "
                f"self {list(shape)} apart from dimension {dim}"
            )
    return dim


@function_and_method(out=True)
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    """For each position in `index`, the element of `input` at the same position but for `dim`, which it gives."""
    if sparse_grad:
        raise NotImplementedError("gather(): sparse gradients are not supported")
    dim = _check_along("gather", input, dim, index)
    if input._array.ndim and index._array.ndim and index._array.size:
        return _gather.call(input, index, dim)
    if not index.numel():
        return input.flatten()[:0].reshape(index.shape).clone()
    return shaped_like(_gather(at_least_1d(input), at_least_1d(index), dim), index)


def _scatter_arguments(input: Tensor, dim: int, index: Tensor, src: Any) -> tuple[Tensor, Tensor, int]:
    dim = _check_along("scatter", input, dim, index)
    if not index._array.size:  # nothing is checked or written, but the result still has the source's history
        index = index.new_zeros((0,) * max(input.ndim, 1), dtype=dtypes.int64)
        src = src.flatten()[:0].view(index.shape).to(input.dtype) if isinstance(src, Tensor) else src
    index = at_least_1d(index)
    if not isinstance(src, Tensor):
        return index, fill_value(input, src, "scatter"), dim
    if src.dtype is not input.dtype:
        raise RuntimeError("scatter(): Expected self.dtype to be equal to src.dtype")
    src = at_least_1d(src)
    if src._array.shape == index._array.shape:
        return index, src, dim
    if src.ndim != index.ndim:
        raise BadIndex("Index tensor must have the same number of dimensions as src tensor")
    if any(wanted > size for wanted, size in zip(index.shape, src.shape)):
        raise RuntimeError(f"Expected index {list(index.shape)} to be no larger size than src {list(src.shape)}")
    return index, src[tuple(map(slice, index.shape))], dim


def _scatter_any(
    in_place: bool, input: Tensor, dim: int, index: Tensor, src: Any, value: Any, reduce: str | None
) -> Tensor:
    if reduce not in (None, "add", "multiply"):
        raise RuntimeError(f"scatter(): reduce argument must be either add or multiply, not {reduce!r}")
    if (src is None) == (value is None):
        raise TypeError("scatter(): give either src or value")
    arguments = _scatter_arguments(input, dim, index, value if src is None else src)
    if reduce == "multiply":
        return write_along(reducing, in_place, input, *arguments, "prod", True)
    if reduce:
        return write_along(_scatter_add, in_place, input, *arguments, 1)
    return write_along(_scatter.given(src), in_place, input, *arguments)


@function_and_method(out=True)
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Operand | None = None,
    *,
    value: Number | None = None,
    reduce: str | None = None,
) -> Tensor:
    """A copy with `src` stored where `gather` would read. Of repeated stores, the last one counts."""
    return _scatter_any(False, input, dim, index, src, value, reduce)


def _marked(input: Tensor, dim: int, index: Tensor, number: float) -> bool:
    """The short path for storing a number, as one-hot encodings do."""
    array, dim = input._array, _check_along("scatter", input, dim, index)
    at = index._array
    if not (thread.state.plain and at.size and at.ndim == array.ndim > 0 and fits(number, array.dtype)):
        return False
    if not (is_unread(input) and indexed.within(at, array.shape[dim])) or np.may_share_memory(at, array):
        return False
    return announced(input, array, 4) and indexed.put_along(array, dim, at, np.array(number, array.dtype), "store")


@method()
def scatter_(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Operand | None = None,
    *,
    value: Number | None = None,
    reduce: str | None = None,
) -> Tensor:
    """`scatter`, in place."""
    if (type(src) is float or type(src) is int) and value is reduce is None and _marked(input, dim, index, src):
        return input
    return _scatter_any(True, input, dim, index, src, value, reduce)


def _add_along(in_place: bool, input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    if type(src) is Tensor is type(index):
        places, values, array = index._array, src._array, input._array
        if (
            places.shape == values.shape
            and values.dtype is array.dtype
            and places.size
            and array.ndim == places.ndim > 0
        ):
            return _scatter_add[in_place](input, index, src, _check_along("scatter", input, dim, index), 1)
    check_tensor(src, "scatter_add" + "_" * in_place, "src")
    return _scatter_any(in_place, input, dim, index, src, None, "add")


@function_and_method(out=True)
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """A copy with `src` added where `gather` would read."""
    return _add_along(False, input, dim, index, src)


@method()
def scatter_add_(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """`scatter_add`, in place."""
    return _add_along(True, input, dim, index, src)


def _scatter_reduce(
    in_place: bool, input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, include_self: bool
) -> Tensor:
    check_tensor(src, "scatter_reduce", "src")
    if reduce == "sum" and include_self:
        return _scatter_any(in_place, input, dim, index, src, None, "add")
    return write_along(reducing, in_place, input, *_scatter_arguments(input, dim, index, src), reduce, include_self)


@function_and_method(out=True)
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """A copy with `src` combined where `gather` would read, by "sum", "prod", "mean", "amax" or "amin"."""
    return _scatter_reduce(False, input, dim, index, src, reduce, include_self)


@method()
def scatter_reduce_(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """`scatter_reduce`, in place."""
    return _scatter_reduce(True, input, dim, index, src, reduce, include_self)


def _places_of(a: Array) -> Array:
    if a.size < 1024 or a.ndim < 2:
        return np.array(a.nonzero()).T if a.ndim else np.argwhere(a)
    flat = a.ravel().nonzero()[0]  # several times quicker than in more dimensions
    places = np.empty((a.ndim, len(flat)), np.int64)
    for dim in range(a.ndim - 1, 0, -1):
        whole = flat // a.shape[dim]
        places[dim], flat = flat - whole * a.shape[dim], whole
    places[0] = flat
    return places.T


_nonzero = Op("nonzero", _places_of, a=None)


@function_and_method(out=True)
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The indices of the elements that are not zero: a row for each, or with `as_tuple` a tensor for each dimension."""
    return _nonzero(at_least_1d(input)).unbind(1) if as_tuple else _nonzero(input)


@function_and_method(out=True)
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """The elements where `mask` is true, in one dimension."""
    check_tensor(mask, "masked_select", "mask")
    if mask._array.dtype.kind != "b":
        raise RuntimeError("masked_select: expected BoolTensor for mask")
    shape = broadcast(mask._array.shape, input._array.shape) or (1,)
    return _masked_select(input.expand(shape), mask.expand(shape), None)
