"""Pooling in one to three dimensions, with or without a batch."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import index
from typing import Any

from ...autograd.duals import levels
from ...backends import pooled_size
from ...core.dtypes import INT64, int64
from ...core.op import Op
from ...core.registry import named
from ...core.shapes import Shape
from ...core.state import thread
from ...core.tensor import Tensor, check_tensor
from ...ops import pooling
from .arguments import Sizes, check_floating, check_range, per_dimension
from .convolutions import transposed_sizes


def _spatial(name: str, input: Tensor, rank: int, also: str = "") -> Shape:
    """The sizes of the dimensions to pool."""
    check_floating(input, name, also)
    shape = input._array.shape
    if len(shape) - rank not in (1, 2) or 0 in shape[-rank - 1 :]:
        raise RuntimeError(
            f"{name}(): Expected non-empty {rank + 1}D or {rank + 2}D (batch mode) tensor with optional 0 dim "
            f"batch size for input, but got: {list(shape)}"
        )
    return shape[-rank:]


def _stride(stride: Sizes | None, kernel: Shape) -> Shape:
    missing = stride is None or (isinstance(stride, tuple | list) and not stride)
    return kernel if missing else per_dimension(stride, len(kernel), "stride")  # type: ignore[arg-type]


def _window(
    sizes: Shape, kernel_size: Sizes, stride: Sizes | None, padding: Sizes, dilation: Sizes, ceil_mode: bool
) -> tuple[Any, ...]:
    """The kernel, stride, padding and dilation, each for two or three dimensions."""
    plain = type(kernel_size) is type(padding) is type(dilation) is int and (stride is None or type(stride) is int)
    return (_remembered if plain else _parsed)(sizes, kernel_size, stride, padding, dilation, bool(ceil_mode))


def _parsed(
    sizes: Shape, kernel_size: Sizes, stride: Sizes | None, padding: Sizes, dilation: Sizes, ceil_mode: bool
) -> tuple[Shape, ...]:
    rank = len(sizes)
    kernel = per_dimension(kernel_size, rank, "kernel_size")
    stride = _stride(stride, kernel)
    padding, dilation = per_dimension(padding, rank, "padding"), per_dimension(dilation, rank, "dilation")
    _check_window(sizes, kernel, stride, padding, dilation, ceil_mode)
    if rank == 1:
        return (1, *kernel), (1, *stride), (0, *padding), (1, *dilation)
    return kernel, stride, padding, dilation


_remembered: Any = lru_cache(maxsize=256)(_parsed)


@lru_cache(maxsize=256)
def _check_window(sizes: Shape, kernel: Shape, stride: Shape, padding: Shape, dilation: Shape, ceil_mode: bool) -> None:
    for name, values in ("kernel size", kernel), ("stride", stride), ("dilation", dilation):
        if min(values) <= 0:
            raise RuntimeError(f"{name} should be greater than zero, but got {list(values)}")
        if max(values) >= 2**31:
            raise RuntimeError(f"integer out of range: the {name} is {list(values)}")
    if min(padding) < 0:
        raise RuntimeError(f"pad must be non-negative, but got pad: {list(padding)}")
    if any(margin > size // 2 for margin, size in zip(padding, kernel)):
        raise RuntimeError(
            f"pad should be at most half of effective kernel size, but got pad={list(padding)} and "
            f"kernel_size={list(kernel)}"
        )
    out = [pooled_size(*each, ceil_mode) for each in zip(sizes, kernel, stride, padding, dilation)]
    if min(out) < 1:
        raise RuntimeError(f"Given input size: {list(sizes)}. Calculated output size: {out}. Output size is too small")


def _pool(by_rank: dict[int, Op], input: Tensor, rank: int, option: Any, indexed: bool = False) -> Any:
    """Run an op on a batch of planes or volumes: a lone sample is a batch of one, and a line a plane of one row."""
    added = (0,) * (input._array.ndim == rank + 1) + (-2,) * (rank == 1)
    for dim in added:
        input = input.unsqueeze(dim)
    result = by_rank[rank if rank > 1 else 2](input, option)
    if type(result) is tuple and not indexed:
        result = result[0]
    for dim in added:
        result = tuple([part.squeeze(dim) for part in result]) if indexed else result.squeeze(dim)
    return result


def _max_pool(rank: int) -> Callable[..., Any]:
    name = f"max_pool{rank}d"

    def pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any:
        window = _window(_spatial(name, input, rank, "iu"), kernel_size, stride, padding, dilation, ceil_mode)
        state, window = thread.state, (*window, bool(ceil_mode))
        if return_indices or (state.recording and input.requires_grad) or (state.intercepted and levels()):
            return _pool(pooling.max_pool, input, rank, window, return_indices)
        return pooling.maxima(input, rank, window)

    return named(
        pool, name, "The maximum of each window, and with `return_indices` its place in the flattened channel."
    )


def _avg_pool(rank: int) -> Callable[..., Tensor]:
    name = f"avg_pool{rank}d"

    def pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Tensor:
        sizes = _spatial(name, input, rank, "i" if isinstance(input, Tensor) and input._array.dtype is INT64 else "")
        window = _window(sizes, kernel_size, stride, padding, 1, ceil_mode)[:3]
        if divisor_override is not None and index(divisor_override) == 0:
            raise RuntimeError("divisor must be not zero")
        return _pool(
            pooling.avg_pool, input, rank, (*window, bool(ceil_mode), bool(count_include_pad), divisor_override)
        )

    return named(pool, name, "The mean of each window.")


def _lp_pool(rank: int) -> Callable[..., Tensor]:
    summed, largest = _avg_pool(rank), _max_pool(rank)

    def pool(
        input: Tensor, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
    ) -> Tensor:
        if norm_type == 0:
            raise ValueError(f"norm_type must be a non-zero value, but got {norm_type}")
        if math.isinf(norm_type):
            sign = math.copysign(1, norm_type)
            return largest(input.abs() * sign, kernel_size, stride, ceil_mode=ceil_mode) * sign
        mean = summed(input**norm_type, kernel_size, stride, 0, ceil_mode)
        # The root is infinitely steep at 0. Passing through `relu` makes the gradient 0 there.
        mean = mean.sign() * mean.abs().relu()
        return (mean * math.prod(per_dimension(kernel_size, rank, "kernel_size"))) ** (1 / norm_type)

    return named(pool, f"lp_pool{rank}d", "The root of the sum of each window's powers.")


def _max_unpool(rank: int) -> Callable[..., Tensor]:
    name = f"max_unpool{rank}d"

    def unpool(
        input: Tensor,
        indices: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        output_size: Sequence[int] | None = None,
    ) -> Tensor:
        pooled, kernel = _spatial(name, input, rank), per_dimension(kernel_size, rank, "kernel_size")
        stride, padding = _stride(stride, kernel), per_dimension(padding, rank, "padding")
        sizes = transposed_sizes(pooled, kernel, stride, padding, (1,) * rank)
        if output_size is not None:
            if len(output_size) not in (rank, rank + 2):
                raise ValueError(f"output_size should be a sequence containing {rank} or {rank + 2} elements")
            if any(abs(wanted - size) >= step for wanted, size, step in zip(output_size[-rank:], sizes, stride)):
                raise ValueError(f'invalid output_size "{output_size}" (it must be within a stride of {sizes})')
            sizes = list(output_size[-rank:])
        _check_places(name, input, indices, sizes)
        out = input.new_zeros(*input.shape[:-rank], math.prod(sizes))
        return out.scatter_(-1, indices.flatten(-rank), input.flatten(-rank)).view(*input.shape[:-rank], *sizes)

    return named(unpool, name, "Put maxima back at the places that pooling gave, with zeros elsewhere.")


def _check_places(name: str, input: Tensor, indices: Tensor, sizes: list[int]) -> None:
    check_tensor(indices, name, "indices")
    if indices.dtype is not int64:
        raise RuntimeError(f"elements in indices should be type int64 but got: {indices.dtype.title}")
    if indices.shape != input.shape:
        raise RuntimeError(f"Expected shape of indices to be: {list(input.shape)} but got: {list(indices.shape)}")
    message = f"Found an invalid max index (output volumes are of size {'x'.join(map(str, sizes))})"
    check_range(indices, 0, math.prod(sizes), message)


def _with_indices(pool: Callable[..., Any]) -> Callable[..., tuple[Tensor, Tensor]]:
    flag = pool.__code__.co_argcount - 1  # the position of `return_indices`

    def both(*args: Any, **keywords: Any) -> tuple[Tensor, Tensor]:
        return pool(*args[:flag], **keywords | {"return_indices": True})

    return named(both, f"{pool.__name__}_with_indices", f"`{pool.__name__}`, and the place of each maximum.")


OutputSize = int | Sequence[int | None]


def _output_size(name: str, input: Tensor, rank: int, given: OutputSize) -> Shape:
    """For two or three dimensions. None keeps a dimension's size."""
    if rank > 1 and isinstance(given, Sequence) and input.ndim <= len(given):
        raise ValueError(f"Input dimension should be at least {len(given) + 1}")
    sizes = _spatial(name, input, rank)
    if isinstance(given, Sequence):
        if len(given) != rank:
            raise RuntimeError(f"{name}: output_size must be {rank} integers, but got {list(given)}")
        wanted = per_dimension([old if new is None else new for old, new in zip(sizes, given)], rank, "output_size")
    else:
        wanted = per_dimension(given, rank, "output_size")
    if min(wanted) < 0:
        raise RuntimeError(f"{name}: elements of output_size must be greater than or equal to 0, but got {wanted}")
    return (1, *wanted) if rank == 1 else wanted


def _adaptive_max_pool(rank: int) -> Callable[..., Any]:
    name = f"adaptive_max_pool{rank}d"

    def pool(input: Tensor, output_size: OutputSize, return_indices: bool = False) -> Any:
        size = _output_size(name, input, rank, output_size)
        return _pool(pooling.adaptive_max_pool, input, rank, size, return_indices)

    return named(pool, name, "Maximum pooling, with windows that give the result a chosen size.")


def _adaptive_avg_pool(rank: int) -> Callable[..., Tensor]:
    name = f"adaptive_avg_pool{rank}d"

    def pool(input: Tensor, output_size: OutputSize) -> Tensor:
        size = _output_size(name, input, rank, output_size)
        if set(size) == {1}:
            return input.mean(tuple(range(-rank, 0)), keepdim=True)
        return _pool(pooling.adaptive_avg_pool, input, rank, size)

    return named(pool, name, "Average pooling, with windows that give the result a chosen size.")


max_pool1d, max_pool2d, max_pool3d = map(_max_pool, (1, 2, 3))
avg_pool1d, avg_pool2d, avg_pool3d = map(_avg_pool, (1, 2, 3))
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = map(_adaptive_max_pool, (1, 2, 3))
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = map(_adaptive_avg_pool, (1, 2, 3))
lp_pool1d, lp_pool2d, lp_pool3d = map(_lp_pool, (1, 2, 3))
max_unpool1d, max_unpool2d, max_unpool3d = map(_max_unpool, (1, 2, 3))
max_pool1d_with_indices, max_pool2d_with_indices, max_pool3d_with_indices = map(
    _with_indices, (max_pool1d, max_pool2d, max_pool3d)
)
