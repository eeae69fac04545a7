"""Reading and writing elements by their positions in a tensor's flattened form."""

from __future__ import annotations

import math

from ..backends import indexed
from ..backends.copies import copied
from ..core import dtypes
from ..core.capture import computed
from ..core.devices import memory_format
from ..core.dtypes import Array
from ..core.gradients import Partial, handed
from ..core.op import Op
from ..core.registry import function_and_method, method
from ..core.shapes import Shape, broadcast
from ..core.tensor import Tensor, check_tensor
from ..core.xp import ARRAYS, Namespace, Value
from . import picks
from .arguments import check_tensors
from .arranging import at_least
from .declare import forms
from .gathers import adding, scattered, storing
from .picks import Indices


def coordinates(xp: Namespace, positions: Value, shape: Shape) -> Indices:
    """The first may be negative or out of range, which indexing then deals with."""
    inner = []
    for size in shape[:0:-1]:
        outer = positions // size
        inner.append(positions - outer * size)  # much faster than NumPy's remainder
        positions = outer
    return (positions, *inner[::-1])


def _taken(a: Array, index: Array) -> Array:
    if a.flags.c_contiguous and (selection := indexed.slices(a.reshape(-1), 0, index)):
        return selection.take().reshape(index.shape)
    _check_range(index, a.size)
    return picks.take(a, coordinates(ARRAYS, index, a.shape))


def _take_rule(xp: Namespace, g: Value, index: Value, a_shape: Shape) -> Partial:
    if xp is ARRAYS and (size := math.prod(a_shape)) <= 4 * g.size:  # it will be dense, and so can start out flat
        return handed(scattered(xp, (size,), (index,), g).own().reshape(a_shape))
    return scattered(xp, a_shape, coordinates(xp, index, a_shape), g)


_take = Op("take", _taken, a=_take_rule, index=None, checks=["a"])
_store = forms(storing("put", coordinates, checks=["values for values"]))
_accumulate = forms(adding("put_accumulate", coordinates, checks=["values for values"], node="PutBackward0"))


def _check_positions(function: str, index: Tensor) -> None:
    check_tensor(index, function, "index")
    if index.dtype is not dtypes.int64:
        raise RuntimeError(f"{function}(): Expected a long tensor for index, but got {index.dtype.title}")


def _check_range(at: Array, size: int) -> None:
    for value in (at.min(), at.max()) if at.size else ():
        if not -size <= value < size:
            raise IndexError(f"out of range: tried to access index {value} on a tensor of {size} elements.")


@function_and_method(out=True)
def take(input: Tensor, index: Tensor) -> Tensor:
    """The elements at the positions `index`, as if the tensor were flattened."""
    _check_positions("take", index)
    return _take(at_least(1, input), index)


def _put(in_place: bool, input: Tensor, index: Tensor, source: Tensor, accumulate: bool) -> Tensor:
    _check_positions("put_", index)
    computed(_check_range, index, input.numel())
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


def _from_front(indices: Array, size: int) -> Array:
    return copied(indices, "K") if indexed.within(indices, size) else indices + (indices < 0) * size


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
    indices = computed(_from_front, indices, input.shape[dim])
    first, second = [(*shape[:dim], 1, *shape[dim + 1 :]) for shape in (input._array.shape, indices._array.shape)]
    if first != second:
        others = broadcast(first, second)
        input, indices = (item.expand(*others[:dim], -1, *others[dim + 1 :]) for item in (input, indices))
    return input.gather(dim, indices)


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
