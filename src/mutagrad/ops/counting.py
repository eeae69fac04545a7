"""Which values occur, and how often."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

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


def _find_runs(rows: Array, sort: bool) -> tuple[Array, Array, Array]:
    """Group equal rows, or only neighbours. Gives a row of each group, each row's group, and the groups' sizes."""
    order = np.arange(len(rows))
    if sort and rows.size:
        order = np.argsort(rows[:, 0]) if rows.shape[1] == 1 else np.lexsort(rows.T[::-1])
        rows = rows[order]
    opens = np.ones(len(rows), bool)
    opens[1:] = (rows[1:] != rows[:-1]).any(1)
    starts, groups = np.flatnonzero(opens), np.empty_like(order)
    groups[order] = np.cumsum(opens) - 1
    return order[starts], groups, np.diff(starts, append=len(rows))


runs = Op("runs", _find_runs, rows=None, options=["sort"], extras=["groups", "sizes"])


def _sorted_once(a: Array) -> Array:
    values = np.sort(a, None)
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])


_different = Op("different", _sorted_once, a=None)


def _distinct(input: Tensor, dim: int | None, sort: bool, return_inverse: bool, return_counts: bool) -> Any:
    if input.is_complex():
        raise NotImplementedError(f"\"unique\" not implemented for '{input.dtype.title}'")
    if dim is None and sort and not (return_inverse or return_counts or input.requires_grad):
        return _different(input)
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
    if bins.ndim != 1 or (bins.size and bins[bins.argmin()] < 0):
        raise RuntimeError("bincount only supports 1-d non-negative integral inputs.")
    totals = np.bincount(bins, weights, minlength)
    return totals if weights is None else totals.astype(weights.dtype)


_bincount = Op("bincount", _tally, bins=None, weights=lambda xp, g, bins: xp.index(g, (bins,)), options=["minlength"])


@function_and_method()
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each of 0, 1, 2, ... occurs, or the total of its weights."""
    if input._array.dtype.kind not in "iu":
        raise NotImplementedError(f"\"bincount\" not implemented for '{input.dtype.title}'")
    if operator.index(minlength) < 0:
        raise RuntimeError("minlength should be >= 0")
    if weights is not None:
        check_tensor(weights, "bincount", "weights")
        if weights.ndim != 1 or weights.numel() != input.numel():
            raise RuntimeError("weights should be 1-d and have the same length as input")
        weights = weights if weights.dtype is dtypes.float32 else weights.double()
    return _bincount(input.long(), weights, minlength)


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
        weights = weight.flatten()[inside]
    hist = bincount(bucketize(samples[inside], edges[1:-1], right=True), weights, len(edges) - 1).to(input.dtype)
    return _Histogram((hist / hist.sum() / (edges[1:] - edges[:-1]) if density else hist, edges))
