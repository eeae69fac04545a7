"""The element of a given rank: medians, quantiles and their kin."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..backends import lines
from ..backends.portable.lines import LONG_ROW, in_order, taken
from ..core.dtypes import Array
from ..core.op import Op
from ..core.registry import function_and_method, named
from ..core.tensor import Tensor
from ..core.xp import Namespace, Value
from .arguments import number
from .choosing import where
from .extremes import Results, named_results, picked_rule
from .reductions import OVER_DIMS, shared_by_ties
from .sorting import ordered_dim, sort


def _at_rank(rows: Array, at: Array | int) -> Array:
    """A new array of the elements at one rank for all the rows, or at one for each."""
    if type(at) is int or not at.ndim:  # type: ignore[union-attr]
        return rows[..., at].copy()
    return taken(rows, at[..., None], rows.ndim - 1)[..., 0].copy()  # type: ignore[index]


def _ranking(name: str, rank: Callable[..., Array], *options: str) -> Callable[..., Results]:
    """Declare an op that picks from each sorted row the element at `rank(rows, *options)`."""

    def picked(rows: Array, options: tuple[Any, ...]) -> tuple[Array, Array]:
        if (length := rows.shape[-1]) <= LONG_ROW:
            ordered, order = lines.top(rows, length, False)
            at = rank(ordered, *options)
            return _at_rank(ordered, at), _at_rank(order, at)
        ordered = np.sort(rows)
        at = rank(ordered, *options)
        values = _at_rank(ordered, at)
        # Sorting without indices is much the quicker, and they are easily found unless there are ties or NaNs.
        matches = rows == values[..., None]
        if np.count_nonzero(matches) == values.size == np.count_nonzero(values == values):
            return values, np.asarray(matches.argmax(-1), order="C")
        ordered, order = in_order(rows)
        return _at_rank(ordered, at), _at_rank(order, at)

    def forward(a: Array, dim: int, keepdim: bool, *options: Any) -> tuple[Array, ...]:
        parts = picked(a if dim == a.ndim - 1 else np.moveaxis(a, dim, -1) if a.ndim else a[None], options)
        if keepdim and a.ndim:
            return tuple([part.reshape(*a.shape[:dim], 1, *a.shape[dim + 1 :]) for part in parts])
        return parts

    node = f"{name.title()}Backward{int(name.endswith('median'))}"
    op = Op(name, forward, a=picked_rule, options=(*OVER_DIMS, *options), extras=["indices"], node=node)
    results = named_results(name, "values", "indices")

    def pick(input: Tensor, dim: int, keepdim: bool, *options: Any) -> Results:
        dim = ordered_dim(name, input, dim)
        if not input._array.size and not input._array.shape[dim]:
            raise IndexError(f"{name}(): Expected reduction dim {dim} to have non-zero size.")
        return results(op.call(input, dim, bool(keepdim), *options))

    return pick


def _checked_rank(rows: Array, k: int) -> int:
    if not 1 <= k <= rows.shape[-1]:
        raise RuntimeError("kthvalue(): selected number k out of range for dimension")
    return k - 1


def _commonest(rows: Array) -> Array:
    """The end of the first longest run."""
    places = np.arange(rows.shape[-1])
    starts = np.maximum.accumulate(np.where(rows != np.roll(rows, 1, -1), places, 0), -1)
    return np.argmax(places - starts, -1)


_kthvalue = _ranking("kthvalue", _checked_rank, "k")
_mode = _ranking("mode", _commonest)


@function_and_method(out=True)
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Results:
    """The `k`-th smallest value along a dimension, counting from 1, and its index."""
    return _kthvalue(input, dim, keepdim, operator.index(k))


@function_and_method(out=True)
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Results:
    """The smallest of the commonest values along a dimension, and the last index that has it."""
    return _mode(input, dim, keepdim)


def _middle(rows: Array, skip_nan: bool) -> Array:
    """The rank of the lower middle number, or of the first NaN if those count."""
    length = rows.shape[-1]
    if not rows.size or (largest := rows.item(rows.argmax())) == largest:  # it finds any NaN
        return (length - 1) // 2
    numbers = (rows == rows).sum(-1)
    if skip_nan:
        return (np.where(numbers, numbers, length) - 1) // 2
    return np.where(numbers == length, (length - 1) // 2, numbers)


def _overall_rule(xp: Namespace, g: Value, a: Value, out: Value) -> Value:
    return shared_by_ties(xp, g, a, out, tuple(range(a.ndim))) if xp.raw(a).size else xp.zeros_like(a)


def _declare_median(name: str, skip_nan: bool, doc: str) -> None:
    def forward(a: Array) -> Array:
        if not a.size:
            return np.array(np.nan).astype(a.dtype)
        rank = _middle(a.ravel(), skip_nan)
        return np.partition(a, rank, None)[rank]

    overall = Op(f"{name}_all", forward, a=_overall_rule, node=f"{name.title()}Backward0")
    along = _ranking(name, lambda rows: _middle(rows, skip_nan))

    def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
        if dim is not None:
            return along(input, dim, keepdim)
        if keepdim:
            raise TypeError(f"{name}(): keepdim needs a dim")
        ordered_dim(name, input, 0)
        return overall(input)

    function_and_method(out=True)(named(median, name, doc))


_declare_median("median", False, "The lower middle value; along `dim`, values and indices. Any NaN makes it NaN.")
_declare_median("nanmedian", True, "`median` of the elements that are not NaN.")

# The whole rank that each way of interpolating reads, or starts from.
_ROUNDINGS = {"linear": "floor", "midpoint": "floor", "lower": "floor", "higher": "ceil", "nearest": "round"}


def _fractions(input: Tensor, q: float | Tensor) -> Tensor:
    if not input.is_floating_point() or input.element_size() < 4:
        raise RuntimeError("quantile() input tensor must be either float or double dtype")
    if not input.numel():
        raise RuntimeError("quantile() input tensor must be non-empty")
    fractions = q if isinstance(q, Tensor) else input.new_tensor(number(q, "q"))
    if fractions.ndim > 1:
        raise RuntimeError("quantile() q must be a scalar or 1D tensor")
    if fractions.dtype is not input.dtype:
        raise RuntimeError("quantile() q tensor must be same dtype as the input tensor")
    if not ((fractions >= 0) & (fractions <= 1)).all():
        raise RuntimeError(f"quantile() q{' values' * (fractions is q)} must be in the range [0, 1]")
    return fractions


def _at_ranks(rows: Tensor, ranks: Tensor, interpolation: str) -> Tensor:
    if interpolation not in _ROUNDINGS:
        raise RuntimeError(
            "quantile() interpolation must be one of linear, lower, higher, midpoint or nearest, "
            f"but got {interpolation}"
        )

    def read(rounding: str) -> Tensor:  # a rank in single precision may round to beyond a long row
        return rows.gather(-1, getattr(ranks.detach(), rounding)().long().clamp(max=rows.shape[-1] - 1))

    values = read(_ROUNDINGS[interpolation])
    if interpolation in ("linear", "midpoint"):
        return values.lerp(read("ceil"), ranks.frac() if interpolation == "linear" else 0.5)
    return values


def _declare_quantile(name: str, skip_nan: bool, doc: str) -> None:
    def quantile(
        input: Tensor,
        q: float | Tensor,
        dim: int | None = None,
        keepdim: bool = False,
        *,
        interpolation: str = "linear",
    ) -> Tensor:
        fractions = _fractions(input, q)
        dims = range(input.ndim) if dim is None else [ordered_dim(name, input, dim)]
        rows = sort(input.flatten() if dim is None or not input.ndim else input.movedim(dim, -1))[0]
        missing, last = rows.isnan().sum(-1, keepdim=True), rows.shape[-1] - 1
        ranks = fractions.view(-1) * (last - missing).clamp(min=0)
        values = _at_ranks(rows, ranks if skip_nan else where(missing > 0, last, ranks), interpolation)
        shape = [1 if d in dims else size for d, size in enumerate(input.shape) if keepdim or d not in dims]
        return values.movedim(-1, 0).reshape((*fractions.shape, *shape)).contiguous()

    function_and_method(out=True)(named(quantile, name, doc))


_declare_quantile("quantile", False, "The values below which the fractions `q` lie. Several `q` add a first dimension.")
_declare_quantile("nanquantile", True, "`quantile` of the elements that are not NaN.")
