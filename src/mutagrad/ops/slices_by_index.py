"""Reading and writing the whole slices that a vector of indices names along one dimension."""

from __future__ import annotations

from typing import Any

from ..backends import indexed
from ..backends.copies import copied
from ..core import dtypes, geometry
from ..core.dtypes import Array, Number
from ..core.registry import function_and_method, method
from ..core.shapes import wrap_dim
from ..core.tensor import Tensor, check_tensor
from ..core.writes import Edit
from ..core.xp import Namespace, Value
from .arguments import fill_value, number
from .declare import Operand, Overloaded, forms
from .gathers import adding, gathering, storing
from .picks import Indices
from .selection import (
    BadIndex,
    at_least_1d,
    check_range,
    checked_dim,
    checking,
    reducing,
    shaped_like,
    write_along,
)


class _InSlices(Edit):
    def _out_of_place(self, array: Array, index: Array, values: Array, dim: int, *alpha: Number) -> Array:
        """Only a sum has an `alpha`, and only a fill keeps the layout."""
        result = copied(array, "C") if values.ndim else geometry.dense_copy(array)
        if alpha in ((), (1,)) and (selection := indexed.slices(result, dim, index)):
            selection.put(values, "add" if alpha else "store")
        else:
            self._stage(result, index, values, dim, *alpha)[1]()
        return result


def _selected(a: Array, index: Array, dim: int) -> Any:
    check_range("index_select", a, index, dim)
    return indexed.take_slices(a, dim, index)


def rows(xp: Namespace, index: Value, dim: int) -> Indices:
    return (None,) * dim + (index,)


_index_select = gathering("index_select", rows, _selected)
_index_add = forms(adding("index_add", rows, _InSlices, checking("index_add"), checks=["values for values"]))
_index_copy = forms(storing("index_copy", rows, _InSlices, checking("index_copy"), checks=["values for values"]))
_index_fill = Overloaded(
    storing("index_fill", rows, _InSlices, checking("index_fill", True)), "IndexFillBackward0", "IndexFillBackward1"
)


def _row_index(function: str, input: Tensor, dim: int, index: Tensor) -> tuple[Tensor, int]:
    if type(index) is Tensor and index._array.dtype is dtypes.INT64 and index._array.ndim == 1:
        return index, wrap_dim(dim, input._array.ndim)
    dim = checked_dim(function, input, dim, index)
    if index._array.ndim > 1:
        raise BadIndex(f"{function}(): Index is supposed to be a vector, but got shape {list(index.shape)}")
    return at_least_1d(index if index._array.size else index.long()), dim


@function_and_method(out=True)
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """The slices at `index` along a dimension."""
    index, dim = _row_index("index_select", input, dim, index)
    if input._array.ndim:
        return _index_select(input, index, dim)
    if len(index) != 1:
        raise RuntimeError(f"index_select(): Index to scalar can have only 1 value, got {len(index)} value(s)")
    return shaped_like(_index_select(at_least_1d(input), index, dim), input)


def _row_arguments(function: str, input: Tensor, dim: int, index: Tensor, source: Tensor) -> tuple[Any, ...]:
    check_tensor(source, function, "source")
    index, dim = _row_index(function, input, dim, index)
    shape, source = input._array.shape or (1,), at_least_1d(source)
    given = source._array.shape
    if source._array.dtype != input._array.dtype:
        raise RuntimeError(
            f"{function}(): self ({input.dtype.title}) and source ({source.dtype.title}) must have the same scalar type"
        )
    if len(given) != len(shape) or given[:dim] + given[dim + 1 :] != shape[:dim] + shape[dim + 1 :]:
        raise BadIndex(
            f"{function}(): source tensor shape must match self tensor shape, excluding the specified dimension. "
            f"Got self.shape = {list(shape)} source.shape = {list(source.shape)}"
        )
    if given[dim] != len(index._array):
        raise BadIndex(
            f"{function}(): Number of indices ({len(index)}) should be equal to source.size(dim) ({source.shape[dim]})"
        )
    return index, source, dim


@function_and_method(out=True)
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Number = 1) -> Tensor:
    """A copy with the slices of `alpha * source` added at `index` along a dimension."""
    arguments = _row_arguments("index_add", input, dim, index, source)
    return write_along(_index_add, False, input, *arguments, number(alpha, "alpha"))


@method()
def index_add_(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Number = 1) -> Tensor:
    """`index_add`, in place."""
    arguments = _row_arguments("index_add_", input, dim, index, source)
    return write_along(_index_add, True, input, *arguments, number(alpha, "alpha"))


@function_and_method(out=True)
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """A copy with the slices of `source` stored at `index` along a dimension."""
    return write_along(_index_copy, False, input, *_row_arguments("index_copy", input, dim, index, source))


@method()
def index_copy_(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """`index_copy`, in place."""
    return write_along(_index_copy, True, input, *_row_arguments("index_copy_", input, dim, index, source))


def _index_reduce(
    in_place: bool, input: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, include_self: bool
) -> Tensor:
    if reduce not in ("prod", "mean", "amax", "amin"):
        raise RuntimeError(f"index_reduce(): Expected reduce to be one of prod, mean, amax or amin but got {reduce}.")
    index, source, dim = _row_arguments("index_reduce", input, dim, index, source)
    index = index.view(len(index), *[1] * (source.ndim - dim - 1)).expand_as(source)
    return write_along(reducing, in_place, input, index, source, dim, reduce, include_self)


@function_and_method(out=True)
def index_reduce(
    input: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """A copy with the slices of `source` combined at `index`, by "prod", "mean", "amax" or "amin"."""
    return _index_reduce(False, input, dim, index, source, reduce, include_self)


@method()
def index_reduce_(
    input: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """`index_reduce`, in place."""
    return _index_reduce(True, input, dim, index, source, reduce, include_self)


def _fill(in_place: bool, input: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
    index, dim = _row_index("index_fill", input, dim, index)
    return write_along(_index_fill.given(value), in_place, input, index, fill_value(input, value, "index_fill_"), dim)


@function_and_method()
def index_fill(input: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
    """A copy with `value` in the slices at `index` along a dimension."""
    return _fill(False, input, dim, index, value)


@method()
def index_fill_(input: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
    """`index_fill`, in place."""
    return _fill(True, input, dim, index, value)
