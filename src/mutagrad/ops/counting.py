"""Which values occur, and how often."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..autograd.duals import levels
from ..backends import indexed, lines
from ..backends.portable.lines import in_order
from ..core import dtypes
from ..core.dtypes import Array, Number
from ..core.op import Op
from ..core.registry import function_and_method
from ..core.shapes import Dims
from ..core.tensor import Tensor, check_tensor
from .arguments import number
from .creation import linspace
from .extremes import Results, named_results
from .searching import bucketize

_Histogram = named_results("histogram", "hist", "bin_edges")


def _opens(rows: Array) -> Array:
    """Which elements, or rows, differ from the one before."""
    opens = np.empty(len(rows), bool)
    opens[:1] = True
    if rows.ndim == 1:
        np.not_equal(rows[1:], rows[:-1], opens[1:])
    else:
        (rows[1:] != rows[:-1]).any(1, out=opens[1:])
    return opens


def _sizes(starts: Array, end: int) -> Array:
    sizes = np.empty_like(starts)
    np.subtract(starts[1:], starts[:-1], sizes[:-1])
    sizes[-1:] = end - starts[-1:]
    return sizes


def _find_runs(rows: Array, sort: bool) -> tuple[Array, Array, Array]:
    """Group equal rows, or only neighbours. Gives a row of each group, each row's group, and the groups' sizes."""
    rows, order = rows[:, 0] if rows.shape[1] == 1 else rows, None
    if sort and rows.ndim == 1:
        rows, order = in_order(rows)
    elif sort and rows.size:
        rows = rows[order := np.lexsort(rows.T[::-1])]
    starts = np.flatnonzero(opens := _opens(rows))
    opens[:1] = False
    ranks, sizes = lines.running(opens.astype(np.int64), 0), _sizes(starts, len(rows))
    if order is None:
        return starts, ranks, sizes
    groups = np.empty_like(ranks)
    groups[order] = ranks
    return order[starts], groups, sizes


runs = Op("runs", _find_runs, rows=None, options=["sort"], extras=["groups", "sizes"])


def _each_once(a: Array, sort: bool, count: bool) -> tuple[Array, Array]:
    """The value of each run, and if asked its size. With no need to know where they were, sorting is much quicker."""
    values = np.sort(a, None) if sort else a.ravel()
    opens = _opens(values)
    if not count and np.count_nonzero(opens) > 0.95 * len(values):  # a mask copies long stretches at once
        return values[opens], np.empty(0, np.int64)
    starts = opens.nonzero()[0]
    return values.take(starts), _sizes(starts if count else starts[:0], len(values))


def _with_groups(a: Array, sort: bool) -> tuple[Array, Array, Array]:
    members, groups, sizes = _find_runs(column := a.reshape(-1, 1), sort)
    return column.take(members), groups.reshape(a.shape), sizes


_different = Op("different", _each_once, a=None, options=["sort", "count"], extras=["sizes"])
_grouped = Op("grouped", _with_groups, a=None, options=["sort"], extras=["groups", "sizes"])


def _distinct(input: Tensor, dim: int | None, sort: bool, return_inverse: bool, return_counts: bool) -> Any:
    if input.is_complex():
        raise NotImplementedError(f"\"unique\" not implemented for '{input.dtype.title}'")
    if dim is None and not (input.requires_grad or (levels() and input.is_floating_point())):
        if return_inverse:
            return _grouped(input, sort)[: 3 if return_counts else 2]
        results = _different(input, sort, bool(return_counts))
        return results if return_counts else results[0]
    source, axis = (input.flatten(), 0) if dim is None else (input, input._own_dim(dim))
    width = math.prod(source.shape[:axis] + source.shape[axis + 1 :])
    if not width:
        raise RuntimeError("There are 0 sized dimensions, and they aren't selected, so unique cannot be applied")
    members, groups, sizes = runs(source.detach().movedim(axis, 0).reshape(-1, width), sort)
    values, inverse = source.index_select(axis, members), groups.view(input.shape) if dim is None else groups
    extras = (inverse,) * bool(return_inverse) + (sizes,) * bool(return_counts)
    return (values, *extras) if extras else values


@function_and_method()
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements, or slices along `dim`, always sorted; if asked, where each went and their counts."""
    return _distinct(input, dim, True, return_inverse, return_counts)


@function_and_method()
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """`unique`, merging only equal neighbours."""
    return _distinct(input, dim, False, return_inverse, return_counts)


@function_and_method()
def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    """How many elements are not zero, over the given dimensions or all."""
    return input.bool().sum(dim)


def _tally(bins: Array, weights: Array, minlength: int) -> Array:
    unsigned = bins.view(np.uint64)  # so negative numbers are the largest
    largest = bins.item(unsigned.argmax()) if bins.size else 0
    if bins.ndim != 1 or largest < 0:
        raise RuntimeError("bincount only supports 1-d non-negative integral inputs.")
    if weights is not None:
        return np.bincount(bins, weights, minlength).astype(weights.dtype)
    return indexed.tally(bins, max(largest + 1 if bins.size else 0, minlength))


_bincount = Op("bincount", _tally, bins=None, weights=lambda xp, g, bins: xp.index(g, (bins,)), options=["minlength"])


def _as_weights(weights: Tensor) -> Tensor:
    return weights if weights.dtype is dtypes.float32 else weights.double()


@function_and_method()
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each of 0, 1, 2, ... occurs, or the total of its weights."""
    if input._array.dtype.kind not in "iu":
        raise NotImplementedError(f"\"bincount\" not implemented for '{input.dtype.title}'")
    if operator.index(minlength) < 0:
        raise RuntimeError("minlength should be >= 0")
    if weights is not None:
        check_tensor(weights, "bincount", "weights")
    if weights is None or not input.numel():  # as in PyTorch, an empty input gives integers whatever its weights
        return _bincount(input.long(), None, minlength)
    if weights.ndim != 1 or weights.numel() != input.numel():
        raise RuntimeError("weights should be 1-d and have the same length as input")
    return _bincount(input.long(), _as_weights(weights), minlength)


def _samples(input: Tensor) -> Tensor:
    if not input.is_floating_point():
        raise NotImplementedError(f"\"histogram\" not implemented for '{input.dtype.title}'")
    return input.detach().flatten()


def _outer_edges(function: str, samples: Tensor, bins: int, given: Sequence[Any] | None, margin: float) -> list[Any]:
    """The given range, or that of the samples. One that is a single point gets a margin."""
    if operator.index(bins) <= 0:
        raise RuntimeError(f"torch.{function}(): bins must be > 0, but got {bins}")
    if given is None:
        given = (samples.min(), samples.max()) if len(samples) else (0, 1)
    if len(given) != 2:
        raise RuntimeError(f"torch.{function}: range should have 2 elements, but got {len(given)}")
    low, high = (float(edge) for edge in given)
    if not (math.isfinite(low) and math.isfinite(high)):
        raise RuntimeError(f"torch.{function}: range of [{low:g}, {high:g}] is not finite")
    if low > high:
        raise RuntimeError(f"torch.{function}: max must be larger than min, and min should not exceed max")
    return [low, high] if low < high else [low - margin, high + margin]


@function_and_method(out=True)
def histc(input: Tensor, bins: int = 100, min: Number = 0, max: Number = 0) -> Tensor:
    """The counts in equal bins from `min` to `max`. If those are equal, the data's own range is used."""
    samples, given = _samples(input), (number(min, "min"), number(max, "max"))
    low, high = samples.new_tensor(_outer_edges("histc", samples, bins, None if min == max else given, 1))
    inside = samples[(samples >= low) & (samples <= high)]
    places = ((inside - low) * bins / (high - low)).long().clamp(0, bins - 1)
    return bincount(places, minlength=bins).to(input.dtype)


@function_and_method(out=True)
def histogram(
    input: Tensor,
    bins: int | Tensor = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Results:
    """The counts, weights or density in each bin, and the bins' edges. `bins` is their number, or those edges."""
    samples = _samples(input)
    if not isinstance(bins, Tensor):
        low, high = _outer_edges("histogram", samples, bins, range, 0.5)
        edges = linspace(low, high, bins + 1, dtype=input.dtype)
    elif range is not None:
        raise TypeError("histogram(): give either the bins' edges or a range")
    elif bins.ndim != 1 or len(bins) < 2 or bins.dtype is not input.dtype:
        raise RuntimeError("torch.histogram: bins tensor should have one dimension, 2 or more edges and input's dtype")
    else:
        edges = bins.clone()
    inside, weights = (samples >= edges[0]) & (samples <= edges[-1]), None
    if weight is not None:
        check_tensor(weight, "histogram", "weight")
        if weight.shape != input.shape or weight.dtype is not input.dtype:
            raise RuntimeError("torch.histogram: if weight tensor is provided it should have input's shape and dtype")
        weights = _as_weights(weight.flatten()[inside])
    hist = _bincount(bucketize(samples[inside], edges[1:-1], right=True), weights, len(edges) - 1).to(input.dtype)
    return _Histogram((hist / hist.sum() / (edges[1:] - edges[:-1]) if density else hist, edges))
