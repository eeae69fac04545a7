"""Convolution and its transpose, in one to three dimensions."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from operator import add, index

from ...core.registry import named
from ...core.shapes import Shape
from ...core.tensor import Tensor, check_tensor
from ...ops.convolution import Geometry, conv, conv_transpose
from .arguments import Sizes, check_floating, per_dimension
from .padding import pad


def named_padding(padding: str, kernel: Shape, dilation: Shape) -> list[int]:
    """What "same" or "valid" adds, as `pad` takes it. The far side gets the odd element."""
    totals = [step * (size - 1) if padding == "same" else 0 for size, step in zip(kernel, dilation)]
    return [side for total in reversed(totals) for side in (total // 2, total - total // 2)]


def _check_settings(input: Shape, weight: Shape, bias: Shape | None, geometry: Geometry, transposed: bool) -> None:
    stride, padding, dilation, groups = geometry
    if groups <= 0:
        raise RuntimeError("non-positive groups is not supported")
    if min(padding) < 0:
        raise RuntimeError("negative padding is not supported")
    if min(stride) <= 0:
        raise RuntimeError("non-positive stride is not supported")
    if min(dilation) <= 0:
        raise RuntimeError("dilation should be greater than zero")
    if max(stride + padding + dilation) >= 2**31:
        raise RuntimeError("stride, padding and dilation must fit in 32 bits")
    given = f"Given groups={groups}, weight of size {list(weight)}, expected"
    if weight[0] < groups or weight[0] % groups:
        raise RuntimeError(f"{given} weight to be at least {groups} and divisible by {groups} at dimension 0")
    if min(weight[2:]) <= 0:
        raise RuntimeError(f"kernel size should be greater than zero, but got {list(weight[2:])}")
    takes, gives = (weight[0], weight[1] * groups) if transposed else (weight[1] * groups, weight[0])
    if input[1] != takes:
        raise RuntimeError(f"{given} input{list(input)} to have {takes} channels, but got {input[1]} channels instead")
    if bias not in (None, (gives,)):
        raise RuntimeError(f"{given} bias to be 1-dimensional with {gives} elements, but got bias of size {bias}")
    if 0 in input[2:] and 0 not in input[:2]:
        raise RuntimeError(f"Only zero batch or zero channel inputs are supported, but got input shape: {list(input)}")


@lru_cache(maxsize=256)
def _check_shapes(input: Shape, weight: Shape, bias: Shape | None, geometry: Geometry) -> None:
    _check_settings(input, weight, bias, geometry, False)
    _, padding, dilation, _ = geometry
    padded = [size + 2 * margin for size, margin in zip(input[2:], padding)]
    reach = [step * (size - 1) + 1 for size, step in zip(weight[2:], dilation)]
    if any(size < least for size, least in zip(padded, reach)):
        raise RuntimeError(
            f"Calculated padded input size per channel: ({' x '.join(map(str, padded))}). Kernel size: "
            f"({' x '.join(map(str, reach))}). Kernel size can't be greater than actual input size"
        )


def _check_operands(name: str, rank: int, input: Tensor, weight: Tensor, bias: Tensor | None) -> None:
    check_floating(input, name, also="ciu")
    for role, operand in ("weight", weight), ("bias", bias):
        if operand is not None or role == "weight":
            check_tensor(operand, name, role)
        if operand is not None and operand._array.dtype != input._array.dtype:
            raise RuntimeError(f"Input type ({input.type()}) and {role} type ({operand.type()}) should be the same")
    if input._array.ndim - rank not in (1, 2):
        raise RuntimeError(
            f"Expected {rank + 1}D (unbatched) or {rank + 2}D (batched) input to {name}, "
            f"but got input of size: {list(input.shape)}"
        )
    if weight._array.ndim != rank + 2:
        raise RuntimeError(f"{name}(): weight should have {rank + 2} dimensions, but got size {list(weight.shape)}")


def _convolution(rank: int) -> Callable[..., Tensor]:
    name = f"conv{rank}d"

    def convolve(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Tensor:
        _check_operands(name, rank, input, weight, bias)
        if input._array.ndim == rank + 1:
            return convolve(input.unsqueeze(0), weight, bias, stride, padding, dilation, groups).squeeze(0)
        stride, dilation = per_dimension(stride, rank, "stride"), per_dimension(dilation, rank, "dilation")
        if isinstance(padding, str):
            if padding not in ("same", "valid"):
                raise RuntimeError(f"Invalid padding string: '{padding}'")
            if padding == "same" and set(stride) != {1}:
                raise RuntimeError("padding='same' is not supported for strided convolutions")
            sides = named_padding(padding, weight.shape[2:], dilation)
            if sides[::2] == sides[1::2]:
                padding = sides[::-2]
            else:  # the kernels pad both sides alike
                input, padding = pad(input, sides), 0
        geometry = Geometry(stride, per_dimension(padding, rank, "padding"), dilation, index(groups))
        _check_shapes(input._array.shape, weight._array.shape, None if bias is None else bias._array.shape, geometry)
        return conv(input, weight, bias, geometry)

    return named(convolve, name, f"Correlate `input` with each filter of `weight`, over the last {rank} dimensions.")


def transposed_sizes(sizes: Shape, kernel: Shape, stride: Shape, padding: Shape, dilation: Shape) -> list[int]:
    """The least sizes that a convolution turns into `sizes`."""
    return [(n - 1) * s - 2 * p + d * (k - 1) + 1 for n, k, s, p, d in zip(sizes, kernel, stride, padding, dilation)]


@lru_cache(maxsize=256)
def _transposed_shape(input: Shape, weight: Shape, bias: Shape | None, geometry: Geometry, extra: Shape) -> Shape:
    _check_settings(input, weight, bias, geometry, True)
    stride, padding, dilation, groups = geometry
    if min(extra) < 0:
        raise RuntimeError("negative output_padding is not supported")
    if any(added >= max(step, gap) for added, step, gap in zip(extra, stride, dilation)):
        raise RuntimeError(f"output padding must be smaller than either stride or dilation, but got {list(extra)}")
    sizes = list(map(add, transposed_sizes(input[2:], weight[2:], stride, padding, dilation), extra))
    if min(sizes) < 0 or (input[0] and 0 in (*sizes, *input[2:])):
        raise RuntimeError(
            f"Given input size: {list(input)}. Calculated output size: {sizes}. Output size is too small"
        )
    return input[0], weight[1] * groups, *sizes


def _transposed_convolution(rank: int) -> Callable[..., Tensor]:
    name = f"conv_transpose{rank}d"

    def spread(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
    ) -> Tensor:
        _check_operands(name, rank, input, weight, bias)
        if input._array.ndim == rank + 1:
            return spread(input[None], weight, bias, stride, padding, output_padding, groups, dilation).squeeze(0)
        stride, dilation = per_dimension(stride, rank, "stride"), per_dimension(dilation, rank, "dilation")
        geometry = Geometry(stride, per_dimension(padding, rank, "padding"), dilation, index(groups))
        extra, biases = per_dimension(output_padding, rank, "output_padding"), None if bias is None else bias.shape
        shape = _transposed_shape(input._array.shape, weight._array.shape, biases, geometry, extra)
        if not shape[0] and 0 in shape[2:] + input._array.shape[2:]:  # no window fits, and none is needed
            return spread(input.reshape(0, input.size(1), *[1] * rank), weight, bias, groups=groups).reshape(shape)
        steps = [added // step for added, step in zip(extra, stride)]
        if any(steps):  # the result has room for more windows than the input fills
            input = pad(input, [side for count in reversed(steps) for side in (0, count)])
        return conv_transpose(input, weight, bias, shape, geometry)

    return named(spread, name, f"The transpose of `conv{rank}d`: each element adds a filter to its window.")


conv1d, conv2d, conv3d = map(_convolution, (1, 2, 3))
conv_transpose1d, conv_transpose2d, conv_transpose3d = map(_transposed_convolution, (1, 2, 3))
