"""Elements in order. NaN counts as the largest, and equal elements keep their order."""

from __future__ import annotations

import operator

import numpy as np

from ..core.dtypes import Array
from ..core.op import Op
from ..core.registry import function_and_method
from ..core.shapes import Shape, wrap_dim
from ..core.tensor import Tensor
from ..core.xp import Namespace, Value
from .extremes import Results, named_results
from .gathers import along, scattered

LONG_ROW = 16  # up to this length, or for narrow dtypes, NumPy's stable sort is as quick as its others

_Sorted = named_results("sort", "values", "indices")
_Top = named_results("topk", "values", "indices")


def in_order(rows: Array, descending: bool = False) -> tuple[Array, Array]:
    """The values and indices of a stable sort along the last dimension."""
    if descending:
        values, indices = in_order(rows[..., ::-1])
        return values[..., ::-1], rows.shape[-1] - 1 - indices[..., ::-1]
    length = rows.shape[-1]
    if length <= LONG_ROW or rows.itemsize < 4:
        indices = np.argsort(rows, kind="stable")
        return np.take_along_axis(rows, indices, -1), indices
    # The unstable sort is several times faster, even with a second one to put the ties in order.
    indices = np.argsort(rows)
    values = np.take_along_axis(rows, indices, -1)
    rises = (values[..., :-1] != values[..., 1:]) & (values[..., :-1] == values[..., :-1])  # NaNs tie too
    if not rises.all():
        tied = ~rises.all(-1)
        runs = np.cumsum(np.insert(rises[tied], 0, False, -1), -1) * length
        indices[tied] = np.sort(runs + indices[tied]) - runs
        values[tied] = np.take_along_axis(rows[tied], indices[tied], -1)  # 0.0 ties with -0.0
    return values, indices


def _top(rows: Array, k: int, largest: bool) -> tuple[Array, Array]:
    length = rows.shape[-1]
    if length <= max(LONG_ROW, k) or not k:
        values, indices = in_order(rows, largest)
        return values[..., :k], indices[..., :k]
    chosen = np.argpartition(rows, -k)[..., -k:] if largest else np.argpartition(rows, k - 1)[..., :k]
    chosen = np.sort(chosen)
    values, order = in_order(np.take_along_axis(rows, chosen, -1), largest)
    return values, np.take_along_axis(chosen, order, -1)


def _first(a: Array, k: int, dim: int, descending: bool) -> tuple[Array, ...]:
    if not a.ndim:
        return a.copy(), np.zeros((), np.int64)
    return tuple([part.swapaxes(dim, -1).copy() for part in _top(a.swapaxes(dim, -1), k, descending)])


def chosen_rule(xp: Namespace, g: Value, indices: Value, dim: int, a_shape: Shape) -> Value:
    """The rule of an op that chooses elements along `dim`, and gives their indices as a by-product."""
    return scattered(xp, a_shape, along(xp, indices, dim), g) if a_shape else g


_sort = Op(
    "sort", lambda a, dim, descending: _first(a, (a.shape or (1,))[dim], dim, descending),
    a=chosen_rule, options=["dim", "descending"], extras=["indices"],
)  # fmt: skip
_topk = Op("topk", _first, a=chosen_rule, options=["k", "dim", "largest"], extras=["indices"])


def ordered_dim(function: str, input: Tensor, dim: int) -> int:
    """A dimension counted from the front, of a tensor whose elements have an order."""
    if input._array.dtype.kind == "c":
        raise RuntimeError(f"{function}(): does not support complex dtypes on CPU")
    return wrap_dim(dim, input._array.ndim)


@function_and_method(out=True)
def sort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False) -> Results:
    """The values in order along a dimension, and their indices. The sort is always stable."""
    return _Sorted(_sort(input, ordered_dim("sort", input, dim), descending))


@function_and_method(out=True)
def argsort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Tensor:
    """The indices of `sort`."""
    return sort(input.detach(), dim, descending)[1]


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
    return _Top(_topk(input, k, dim, largest))
