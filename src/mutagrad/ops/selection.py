"""Gathers and scatters along one dimension, and selection by a mask."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.dtypes import Number
from ..core.op import Op
from ..core.registry import function_and_method, method
from ..core.shapes import broadcast, wrap_dim
from ..core.tensor import Tensor, check_tensor
from ..core.writes import Edit, InPlace
from ..core.xp import Namespace, Value
from .compare import fill_value
from .declare import Operand
from .gathers import Indices, along, gathering, index_op, scattering


def rows(xp: Namespace, index: Value, dim: int) -> Indices:
    return (None,) * dim + (index,)


_gather = gathering("gather", along, checks=["a"])
_index_select = gathering("index_select", rows)
_scatter = scattering("scatter", along)
_scatter_add = scattering("scatter_add", along)
_index_add = scattering("index_add", rows, checks=["values"])
_index_copy = scattering("index_copy", rows, checks=["values"])
_index_fill = scattering("index_fill", rows)


def _checked_dim(function: str, input: Tensor, dim: int, index: Tensor, error: type[Exception], low: int = 0) -> int:
    """Check an index along one dimension. `low` is -1 where it may count from the end."""
    check_tensor(index, function, "index")
    dim, at = wrap_dim(dim, input.ndim), index._array
    size = input.shape[dim] if input.ndim else 1
    if at.size and at.dtype not in (np.int64, np.int32):
        raise RuntimeError(f"{function}(): Expected dtype int32/int64 for index, but got {index.dtype}")
    for value in (at.min(), at.max()) if at.size else ():
        if not low * size <= value < size:
            raise error(
                f"{function}(): index {value} is out of bounds for dimension {dim} with size {size}, out of range in self"
            )
    return dim


def _at_least_1d(tensor: Tensor) -> Tensor:
    return tensor if tensor._array.ndim else tensor.unsqueeze(0)


def _check_along(function: str, input: Tensor, dim: int, index: Tensor) -> int:
    dim = _checked_dim(function, input, dim, index, RuntimeError)
    if index.numel() and max(index.ndim, 1) != max(input.ndim, 1):
        raise RuntimeError("Index tensor must have the same number of dimensions as input tensor")
    for d, (wanted, size) in enumerate(zip(index.shape, input.shape)):
        if d != dim and wanted > size and index.numel():
            raise RuntimeError(
                f"Size does not match at dimension {d} expected index {list(index.shape)} to be no larger than "
                f"self {list(input.shape)} apart from dimension {dim}"
            )
    return dim


def _shaped_like(result: Tensor, model: Tensor) -> Tensor:
    return result if result._array.shape == model._array.shape else result.reshape(model.shape)


@function_and_method(out=True)
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    """For each position in `index`, the element of `input` at the same position but for `dim`, which it gives."""
    if sparse_grad:
        raise NotImplementedError("gather(): sparse gradients are not supported")
    dim = _check_along("gather", input, dim, index)
    if not index.numel():
        return input.flatten()[:0].reshape(index.shape).clone()
    return _shaped_like(_gather(_at_least_1d(input), _at_least_1d(index), dim), index)


def _vector(function: str, index: Tensor) -> Tensor:
    if index.ndim > 1:
        raise IndexError(f"{function}(): Index is supposed to be a vector, but got shape {list(index.shape)}")
    return _at_least_1d(index if index.numel() else index.long())


@function_and_method(out=True)
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """The slices at `index` along a dimension."""
    dim = _checked_dim("index_select", input, dim, index, IndexError)
    result = _index_select(_at_least_1d(input), _vector("index_select", index), dim)
    return result if input.ndim else result.reshape(())


def _write(ops: tuple[Edit, InPlace], in_place: bool, input: Tensor, *arguments: Any) -> Tensor:
    result = ops[in_place](_at_least_1d(input), *arguments)
    return input if in_place else _shaped_like(result, input)


def _scatter_arguments(input: Tensor, dim: int, index: Tensor, src: Any) -> tuple[Tensor, Tensor, int]:
    dim = _check_along("scatter", input, dim, index)
    if not index.numel():
        return index.new_zeros((0,) * max(input.ndim, 1), dtype=int), fill_value(input, 0, "scatter"), dim
    index = _at_least_1d(index)
    if not isinstance(src, Tensor):
        return index, fill_value(input, src, "scatter"), dim
    if src.dtype is not input.dtype:
        raise RuntimeError("scatter(): Expected self.dtype to be equal to src.dtype")
    src = _at_least_1d(src)
    if src.ndim != index.ndim or any(wanted > size for wanted, size in zip(index.shape, src.shape)):
        raise RuntimeError(
            f"Expected index {list(index.shape)} to have the same number of dimensions as src "
            f"{list(src.shape)}, and to be no larger size than src"
        )
    return index, src if src.shape == index.shape else src[tuple(map(slice, index.shape))], dim


def _scatter_any(
    in_place: bool, input: Tensor, dim: int, index: Tensor, src: Any, value: Any, reduce: str | None
) -> Tensor:
    if reduce not in (None, "add"):
        raise NotImplementedError(f"scatter(): reduce must be None or 'add', not {reduce!r}")
    arguments = _scatter_arguments(input, dim, index, value if src is None else src)
    return _write(_scatter, in_place, input, *arguments, reduce == "add")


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
    return _scatter_any(True, input, dim, index, src, value, reduce)


@function_and_method(out=True)
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """A copy with `src` added where `gather` would read."""
    return _write(_scatter_add, False, input, *_scatter_arguments(input, dim, index, src), True)


@method()
def scatter_add_(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """`scatter_add`, in place."""
    return _write(_scatter_add, True, input, *_scatter_arguments(input, dim, index, src), True)


def _row_arguments(
    function: str, input: Tensor, dim: int, index: Tensor, source: Tensor, alpha: Number = 1
) -> tuple[Any, ...]:
    check_tensor(source, function, "source")
    dim, index = _checked_dim(function, input, dim, index, IndexError), _vector(function, index)
    shape, source = _at_least_1d(input.detach()).shape, _at_least_1d(source)
    if source.dtype is not input.dtype:
        raise RuntimeError(
            f"{function}(): self ({input.dtype.title}) and source ({source.dtype.title}) must have the same scalar type"
        )
    if source.shape != (*shape[:dim], len(index), *shape[dim + 1 :]):
        raise RuntimeError(
            f"{function}(): Number of indices ({len(index)}) should be equal to source.size(dim), and source "
            f"{list(source.shape)} must match self {list(shape)} in the other dimensions"
        )
    return index, source if alpha == 1 else source * fill_value(input, alpha, function), dim


@function_and_method(out=True)
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Number = 1) -> Tensor:
    """A copy with the slices of `alpha * source` added at `index` along a dimension."""
    return _write(_index_add, False, input, *_row_arguments("index_add", input, dim, index, source, alpha), True)


@method()
def index_add_(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Number = 1) -> Tensor:
    """`index_add`, in place."""
    return _write(_index_add, True, input, *_row_arguments("index_add_", input, dim, index, source, alpha), True)


@function_and_method(out=True)
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """A copy with the slices of `source` stored at `index` along a dimension."""
    return _write(_index_copy, False, input, *_row_arguments("index_copy", input, dim, index, source), False)


@method()
def index_copy_(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """`index_copy`, in place."""
    return _write(_index_copy, True, input, *_row_arguments("index_copy_", input, dim, index, source), False)


def _fill_arguments(input: Tensor, dim: int, index: Tensor, value: Operand) -> tuple[Any, ...]:
    dim = _checked_dim("index_fill", input, dim, index, IndexError, low=-1)
    return _vector("index_fill", index), fill_value(input, value, "index_fill_"), dim, False


@function_and_method()
def index_fill(input: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
    """A copy with `value` in the slices at `index` along a dimension."""
    return _write(_index_fill, False, input, *_fill_arguments(input, dim, index, value))


@method()
def index_fill_(input: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
    """`index_fill`, in place."""
    return _write(_index_fill, True, input, *_fill_arguments(input, dim, index, value))


_nonzero = Op("nonzero", lambda a: np.ascontiguousarray(np.argwhere(a)), a=None)


@function_and_method(out=True)
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The indices of the elements that are not zero: a row for each, or with `as_tuple` a tensor for each dimension."""
    return _nonzero(_at_least_1d(input)).unbind(1) if as_tuple else _nonzero(input)


@function_and_method(out=True)
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """The elements where `mask` is true, in one dimension."""
    check_tensor(mask, "masked_select", "mask")
    if mask._array.dtype.kind != "b":
        raise RuntimeError("masked_select: expected BoolTensor for mask")
    shape = broadcast(mask._array.shape, input._array.shape) or (1,)
    return index_op(input.expand(shape), (mask.expand(shape),))
