"""`scatter_reduce`: combining values into the elements that an index names along one dimension."""

from __future__ import annotations

import math

import numpy as np

from ..backends import copies, indexed
from ..core import dtypes
from ..core.dtypes import Array
from ..core.op import Op
from ..core.shapes import Shape
from ..core.tensor import Tensor, wrap
from ..core.xp import ARRAYS, TENSORS, Namespace, Value
from .counting import runs
from .gathers import along, index_op
from .joining import cat
from .picks import Along, take
from .positions import coordinates, put, put_
from .reductions import shifted
from .slices import ALL


def _products_beside(xp: Namespace, values: Value, groups: Array, side: int) -> Value:
    """For sorted groups, the product of each element's fellows before it (1) or after it (-1), by doubling."""

    def fellows(value: Value, reach: int) -> Value:
        same = groups == shifted(ARRAYS, groups, 0, side * reach, -1)
        return xp.where(xp.constant(same), shifted(xp, value, 0, side * reach, 1), 1)

    result, reach, longest = fellows(values, 1), 1, np.bincount(groups).max()
    while reach < longest:
        result, reach = result * fellows(result, reach), 2 * reach
    return result


def _product_rule(xp: Namespace, g: Value, a: Value, out: Value, groups: Value) -> Value:
    if xp.values(xp.computed(np.all, a)):
        return xp.index(g * out, (groups,)) / a
    order = np.argsort(xp.values(groups))
    values, ids = xp.index(a, (xp.constant(order),)), xp.values(groups)[order]
    others = _products_beside(xp, values, ids, 1) * _products_beside(xp, values, ids, -1)
    return xp.index(g, (groups,)) * xp.index(others, (xp.constant(np.argsort(order)),))


def _products(a: Array, groups: Array, count: int) -> Array:
    np.multiply.at(out := np.ones(count, a.dtype), groups, a)
    return out


_group_prod = Op("group_prod", _products, a=_product_rule, groups=None, options=["count"])


def _tallies(index: Array, dim: int, shape: Shape, dtype: np.dtype) -> Array:
    """How often each element is named. It has size 1 in the dimensions that the index is expanded all along."""
    alike = [d != dim and not index.strides[d] and index.shape[d] == size for d, size in enumerate(shape)]
    counts = copies.zeros(tuple([1 if same else size for same, size in zip(alike, shape)]), dtype)
    narrow = index[tuple([slice(1) if same else ALL for same in alike])]
    indexed.put_along(counts, dim, narrow, np.array(1, dtype), "add")
    return counts


def _averages(a: Array, index: Array, src: Array, dim: int, reduce: str, include_self: bool) -> tuple[Array, ...]:
    """Sums or means. The by-products are the number of terms in each, and which elements of `a` are among those."""
    is_exact = a.dtype.kind == "f" and index.shape[dim] < 2**24
    counts, out = _tallies(index, dim, a.shape, a.dtype if is_exact else dtypes.INT64), copies.copied(a, "C")
    kept = np.array(True) if include_self else counts == 0
    counts += kept
    if not include_self:
        indexed.put_along(out, dim, index, np.zeros((), a.dtype), "store")
    indexed.put_along(out, dim, index, src, "add")
    if reduce == "mean":
        (np.floor_divide if a.dtype.kind in "biu" else np.divide)(out, counts, out, casting="unsafe")
    return out, counts, kept


def _share(xp: Namespace, g: Value, counts: Value, reduce: str) -> Value:
    return xp.true_divide(g, xp.cast(counts, xp.raw(g).dtype)) if reduce == "mean" else g


_average = Op(
    "scatter_average",
    _averages,
    a=lambda xp, g, counts, kept, reduce: xp.where(kept, _share(xp, g, counts, reduce), 0),
    index=None,
    src=lambda xp, g, index, counts, dim, reduce: xp.index(_share(xp, g, counts, reduce), along(xp, index, dim)),
    options=["dim", "reduce", "include_self"],
    extras=["counts", "kept"],
    node="ScatterReduceBackward0",
)


def _limits(dtype: np.dtype) -> tuple[float, float]:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (-np.inf, np.inf) if dtype.kind == "f" else (False, True)


def _extremes(a: Array, index: Array, src: Array, dim: int, reduce: str, include_self: bool) -> Array:
    out = copies.copied(a, "C")
    if not include_self:
        indexed.put_along(out, dim, index, np.array(_limits(a.dtype)[reduce == "amin"], a.dtype), "store")
    indexed.put_along(out, dim, index, src, reduce)
    return out


def _ties(a: Array, index: Array, src: Array, out: Array, dim: int, include_self: bool) -> tuple[Array, Array, Array]:
    """Which elements of `a` and of `src` are extremes, and among how many each extreme is shared."""
    own = (a == out) | (a != a) if include_self else _tallies(index, dim, a.shape, a.dtype) == 0
    given = (src == take(out, Along(index, dim))) | (src != src)
    counts = copies.store(np.empty(a.shape, a.dtype), own)
    indexed.put_along(counts, dim, index, copies.converted(given, a.dtype, "K"), "add")
    return own, given, counts


def _own_rule(
    xp: Namespace, g: Value, a: Value, index: Value, src: Value, out: Value, dim: int, include_self: bool
) -> Value:
    own, _, counts = xp.computed(_ties, a, index, src, out, dim, include_self)
    return xp.where(own, xp.true_divide(g, counts), 0)


def _source_rule(
    xp: Namespace, g: Value, a: Value, index: Value, src: Value, out: Value, dim: int, include_self: bool
) -> Value:
    _, given, counts = xp.computed(_ties, a, index, src, out, dim, include_self)
    return xp.where(given, xp.index(xp.true_divide(g, counts), along(xp, index, dim)), 0)


_extreme = Op(
    "scatter_reduce", _extremes, a=_own_rule, index=None, src=_source_rule, options=["dim", "reduce", "include_self"]
)


def _widened(tensor: Tensor) -> Tensor:
    return tensor.float() if dtypes.is_half(tensor._array.dtype) else tensor


def _reduce_all(input: Tensor, index: Tensor, src: Tensor, dim: int, reduce: str, include_self: bool) -> Tensor:
    """It goes through all of `input`, and gives half precision as single."""
    input, src = _widened(input), _widened(src)
    if reduce in ("amax", "amin"):
        return _extreme(input, index, src, dim, reduce, include_self)
    return _average(input, index, src, dim, reduce, include_self)[0]


def _find_touched(positions: Array, size: int) -> tuple[Array, Array]:
    """The distinct positions, and each position's place among them."""
    if size > 16 * len(positions):  # sorting a few costs less than marking them in a large tensor
        members, groups, _ = runs.forward(positions[:, None], True)
        return positions[members], groups
    named = np.bincount(positions) > 0
    return np.flatnonzero(named), (np.cumsum(named) - 1)[positions]


_touched = Op("touched", _find_touched, positions=None, options=["size"], extras=["groups"])


def _reduce_touched(
    input: Tensor, index: Tensor, src: Tensor, dim: int, reduce: str, include_self: bool
) -> tuple[Tensor, Tensor]:
    """The positions that are named, and their new values. It costs only those, forward and backward."""
    steps = [math.prod(input.shape[d + 1 :]) for d in range(index.ndim)]
    grids = np.indices(index.shape, sparse=True)
    starts = sum(grids[d] * steps[d] for d in range(index.ndim) if d != dim)
    positions = index.long() * steps[dim] + wrap(np.asarray(starts))
    touched, groups = _touched(positions.flatten(), input.numel())
    values, old = src.expand(index.shape).flatten(), None
    if include_self:
        old = index_op(input, coordinates(TENSORS, touched, input._array.shape))
    if reduce != "prod":
        start = values.new_zeros(len(touched)) if old is None else old
        return touched, _reduce_all(start, groups, values, 0, reduce, include_self)
    if old is not None:
        values, groups = cat([old, values]), cat([wrap(np.arange(len(touched))), groups])
    return touched, _group_prod(_widened(values), groups, len(touched))


def reduce_along(
    in_place: bool, input: Tensor, index: Tensor, src: Tensor, dim: int, reduce: str, include_self: bool
) -> Tensor:
    """Combine `src` into the elements that `gather` would read, by an index that has been checked."""
    reduce = {"max": "amax", "min": "amin"}.get(reduce, reduce)
    if reduce not in ("sum", "prod", "mean", "amax", "amin"):
        raise RuntimeError(f"reduce argument must be either sum, prod, mean, amax or amin, got {reduce}")
    if input.is_complex() and reduce in ("amax", "amin"):
        raise NotImplementedError(f"\"scatter_reduce\" not implemented for '{input.dtype.title}'")
    options = dim, reduce, bool(include_self)
    if reduce == "prod" or (in_place and input.numel() > max(16 * index.numel(), indexed.SMALL)):
        touched, values = _reduce_touched(input, index, src, *options)
        return (put_ if in_place else put)(input if in_place else input.contiguous(), touched, values.to(input.dtype))
    if in_place:  # the rules must not find the old values overwritten
        return input.copy_(_reduce_all(input.clone(), index, src, *options))
    return _reduce_all(input, index, src, *options).to(input.dtype)
