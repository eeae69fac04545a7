"""Reading, writing and combining elements by their positions in a tensor's flattened form."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..core import dtypes
from ..core.capture import computed
from ..core.devices import memory_format
from ..core.dtypes import Array
from ..core.op import Op
from ..core.registry import function_and_method, method
from ..core.shapes import Shape, broadcast
from ..core.tensor import Tensor, check_tensor, wrap
from ..core.xp import ARRAYS, Namespace, Value
from .arguments import check_tensors
from .arranging import at_least
from .counting import runs
from .declare import forms
from .gathers import adding, gathering, storing
from .joining import cat
from .picks import Indices
from .reductions import shifted


def _coordinates(xp: Namespace, positions: Value, shape: Shape) -> Indices:
    """The first may be negative or out of range, which indexing then deals with."""
    inner = []
    for size in shape[:0:-1]:
        outer = positions // size
        inner.append(positions - outer * size)  # much faster than NumPy's remainder
        positions = outer
    return (positions, *inner[::-1])


_take = gathering("take", _coordinates, checks=["a"])
_store = forms(storing("put", _coordinates, checks=["values for values"]))
_accumulate = forms(adding("put_accumulate", _coordinates, checks=["values for values"], node="PutBackward0"))


def _check_positions(function: str, input: Tensor, index: Tensor) -> None:
    check_tensor(index, function, "index")
    if index.dtype is not dtypes.int64:
        raise RuntimeError(f"{function}(): Expected a long tensor for index, but got {index.dtype.title}")
    computed(_check_range, index, input.numel())


def _check_range(at: Array, size: int) -> None:
    for value in (at.min(), at.max()) if at.size else ():
        if not -size <= value < size:
            raise IndexError(f"out of range: tried to access index {value} on a tensor of {size} elements.")


@function_and_method(out=True)
def take(input: Tensor, index: Tensor) -> Tensor:
    """The elements at the positions `index`, as if the tensor were flattened."""
    _check_positions("take", input, index)
    input = at_least(1, input)
    return _take(input, index, input._array.shape)


def _put(in_place: bool, input: Tensor, index: Tensor, source: Tensor, accumulate: bool) -> Tensor:
    _check_positions("put_", input, index)
    check_tensor(source, "put_", "source")
    if source.dtype is not input.dtype:
        raise RuntimeError("put_(): self and source expected to have the same dtype")
    if source.numel() != index.numel():
        raise IndexError(
            "put_(): Expected source and index to have the same number of elements, but got "
            f"source.numel() = {source.numel()}, index.numel() = {index.numel()}"
        )
    if not input.ndim:
        result = input if in_place else input.clone()
        _put(True, result.unsqueeze(0), index, source, accumulate)
        return result
    arguments = input, index.flatten(), source.flatten(), input._array.shape
    return _accumulate[in_place](*arguments, 1) if accumulate else _store[in_place](*arguments)


@function_and_method()
def put(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """A copy with `source` stored, or added, where `take` would read. Of repeated stores, the last one counts."""
    return _put(False, input, index, source, accumulate)


@method()
def put_(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """`put`, in place."""
    return _put(True, input, index, source, accumulate)


@function_and_method(out=True)
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """`gather`, with the other dimensions broadcast. Without `dim`, both tensors are flattened."""
    check_tensor(indices, "take_along_dim", "indices")
    if indices.dtype is not dtypes.int64:
        raise RuntimeError(f"torch.take_along_dim(): dtype of indices should be Long but got {indices.dtype.title}")
    if dim is None:
        return input.flatten().gather(0, indices.flatten())
    if input.ndim != indices.ndim:
        raise RuntimeError(
            "torch.take_along_dim(): input and indices should have the same number of dimensions, but got "
            f"{input.ndim} dimensions for input, and {indices.ndim} dimensions for indices"
        )
    dim = input._own_dim(dim)
    others = broadcast(*[(*item.shape[:dim], 1, *item.shape[dim + 1 :]) for item in (input, indices)])
    shape = (*others[:dim], -1, *others[dim + 1 :])
    return input.expand(shape).gather(dim, (indices + (indices < 0) * input.shape[dim]).expand(shape))


@method()
def masked_scatter_(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """`masked_scatter`, in place."""
    check_tensors("masked_scatter_", mask=mask, source=source)
    if mask.dtype is not dtypes.bool_:
        raise RuntimeError(f"masked_scatter_ only supports boolean masks, but got mask with dtype {mask.dtype.title}")
    if source.dtype is not input.dtype:
        raise RuntimeError(
            f"masked_scatter: expected self and source to have same dtypes but got {input.dtype.title} and "
            f"{source.dtype.title}"
        )
    mask = at_least(1, mask.expand(input.shape))
    if (count := int(mask.sum())) > source.numel():
        raise RuntimeError("Number of elements of source < number of ones in mask")
    at_least(1, input).index_put_((mask,), source.flatten()[:count])
    return input


@function_and_method()
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """A copy with the first elements of `source` stored, in order, where `mask` is true."""
    check_tensor(mask, "masked_scatter", "mask")
    whole = input.expand(broadcast(input._array.shape, mask._array.shape))
    return masked_scatter_(whole.clone(memory_format=memory_format.contiguous_format), mask, source)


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


def _ties(values: Array, extremes: Array, ids: Array) -> tuple[Array, Array]:
    ties = (values == extremes[ids]) | (values != values)
    return ties, np.bincount(ids[ties]).astype(values.dtype)


def _extreme_rule(xp: Namespace, g: Value, a: Value, out: Value, groups: Value) -> Value:
    ties, counts = xp.computed(_ties, a, out, groups)
    return xp.where(ties, xp.index(g / counts, (groups,)), 0)


def _by_group(name: str, combine: np.ufunc, rule: Callable[..., Value]) -> Op:
    """Declare an op that reduces a vector by `groups`, which uses every number below `count`."""

    def forward(a: Array, groups: Array, count: int) -> Array:
        out = np.full(count, combine.identity or 0, a.dtype)
        if combine.identity is None:
            out[groups] = a  # any member will do to start from
        combine.at(out, groups, a)
        return out

    return Op(f"group_{name}", forward, a=rule, groups=None, options=["count"])


_REDUCTIONS = {
    "sum": _by_group("sum", np.add, lambda xp, g, groups: xp.index(g, (groups,))),
    "prod": _by_group("prod", np.multiply, _product_rule),
    "amax": _by_group("amax", np.maximum, _extreme_rule),
    "amin": _by_group("amin", np.minimum, _extreme_rule),
}


def _find_touched(positions: Array, size: int) -> tuple[Array, Array, Array]:
    """The distinct positions, each position's place among them, and how often each occurs."""
    if size > 16 * len(positions):  # sorting a few costs less than marking them in a large tensor
        members, groups, sizes = runs.forward(positions[:, None], True)
        return positions[members], groups, sizes
    counts = np.bincount(positions)
    touched = np.flatnonzero(counts)
    return touched, (np.cumsum(counts > 0) - 1)[positions], counts[touched]


_touched = Op("touched", _find_touched, positions=None, options=["size"], extras=["groups", "sizes"])


def reduce_along(
    in_place: bool, input: Tensor, index: Tensor, src: Tensor, dim: int, reduce: str, include_self: bool
) -> Tensor:
    """Combine `src` into the elements that `gather` would read. It costs only those, forward and backward."""
    reduce = {"max": "amax", "min": "amin"}.get(reduce, reduce)
    if reduce not in (*_REDUCTIONS, "mean"):
        raise RuntimeError(f"reduce argument must be either sum, prod, mean, amax or amin, got {reduce}")
    if input.is_complex() and reduce in ("amax", "amin"):
        raise NotImplementedError(f"\"scatter_reduce\" not implemented for '{input.dtype.title}'")
    steps = [math.prod(input.shape[d + 1 :]) for d in range(index.ndim)]
    grids = np.indices(index.shape, sparse=True)
    starts = sum(grids[d] * steps[d] for d in range(index.ndim) if d != dim)
    positions = index.long() * steps[dim] + wrap(np.asarray(starts))
    touched, groups, sizes = _touched(positions.flatten(), input.numel())
    values = src.expand(index.shape).flatten()
    if include_self:
        values, groups = cat([take(input, touched), values]), cat([wrap(np.arange(len(touched))), groups])
    if dtypes.is_half(values._array.dtype):
        values = values.float()
    combined = _REDUCTIONS["sum" if reduce == "mean" else reduce](values, groups, len(touched))
    if reduce == "mean":
        rounding = "floor" if input._array.dtype.kind in "biu" else None
        combined = combined.div(sizes + bool(include_self), rounding_mode=rounding)
    return _put(in_place, input if in_place else input.contiguous(), touched, combined.to(input.dtype), False)
