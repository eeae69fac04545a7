"""Elements in order. NaN counts as the largest, and equal elements keep their order."""

from __future__ import annotations

import operator

import numpy as np

from ..backends import indexed, lines
from ..backends.copies import converted
from ..core.dtypes import FLOAT32, FLOAT64, Array
from ..core.op import Op
from ..core.registry import function_and_method
from ..core.shapes import Shape, wrap_dim
from ..core.tensor import Tensor
from ..core.xp import Namespace, Value
from .extremes import Results, named_results
from .gathers import along, scattered

_Sorted = named_results("sort", "values", "indices")
_Top = named_results("topk", "values", "indices")


def _quicker_as(a: Array, k: int, length: int) -> np.dtype | None:
    """A dtype that holds the values exactly, and in which the first `k` are found much sooner."""
    if a.dtype.char == "e":
        return FLOAT32
    few = min(lines.FEW, length // 8)
    return FLOAT64 if a.dtype.kind == "i" and k <= few and max(-int(a.min()), a.max()) < 2**53 else None


def _first(a: Array, k: int, dim: int, descending: bool) -> tuple[Array, ...]:
    if not a.ndim:
        return a.copy(), np.zeros((), np.int64)
    if a.size >= indexed.SMALL and (dtype := _quicker_as(a, k, a.shape[dim])):
        values, indices = _first(converted(a, dtype, "K"), k, dim, descending)
        return converted(values, a.dtype, "C"), indices
    if dim == a.ndim - 1:
        return lines.top(a, k, descending)
    return tuple([part.swapaxes(dim, -1).copy() for part in lines.top(a.swapaxes(dim, -1), k, descending)])


def chosen_rule(xp: Namespace, g: Value, indices: Value, dim: int, a_shape: Shape) -> Value:
    """The rule of an op that chooses elements along `dim`, and gives their indices as a by-product."""
    return scattered(xp, a_shape, along(xp, indices, dim), g) if a_shape else g


def _every(a: Array, dim: int, descending: bool) -> tuple[Array, ...]:
    return _first(a, (a.shape or (1,))[dim], dim, descending)


_sort = Op("sort", _every, a=chosen_rule, options=["dim", "descending"], extras=["indices"])
_argsort = Op("argsort", lambda *values: _every(*values)[1], a=None, options=["dim", "descending"])
_topk = Op("topk", _first, a=chosen_rule, options=["k", "dim", "largest"], extras=["indices"])


def ordered_dim(function: str, input: Tensor, dim: int) -> int:
    """A dimension counted from the front, of a tensor whose elements have an order."""
    if (array := input._array).dtype.kind == "c":
        raise RuntimeError(f"{function}(): does not support complex dtypes on CPU")
    return dim if type(dim) is int and 0 <= dim < array.ndim else wrap_dim(dim, array.ndim)


@function_and_method(out=True)
def sort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False) -> Results:
    """The values in order along a dimension, and their indices. The sort is always stable."""
    return _Sorted(_sort(input, ordered_dim("sort", input, dim), bool(descending)))


@function_and_method(out=True)
def argsort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Tensor:
    """The indices of `sort`."""
    return _argsort(input, ordered_dim("sort", input, dim), bool(descending))


@function_and_method(out=True)
def msort(input: Tensor) -> Tensor:
    """The values in order along the first dimension."""
    return sort(input, 0)[0]


@function_and_method(out=True)
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Results:
    """The `k` largest or smallest values along a dimension, and their indices. They always come sorted."""
    dim, k = ordered_dim("topk", input, dim), operator.index(k)
    if not 0 <= k <= (input._array.shape or (1,))[dim]:
        raise RuntimeError("selected index k out of range")
    return _Top(_topk(input, k, dim, bool(largest)))
