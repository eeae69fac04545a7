"""Moving elements between an image's channels and its places."""

from __future__ import annotations

import math

from ...backends.copies import copied
from ...backends.geometry import Window, pool_window
from ...core.dtypes import Array
from ...core.op import Op
from ...core.shapes import Shape
from ...core.tensor import Tensor, check_tensor
from ...core.xp import Namespace, Value
from ...ops.patches import col2im, im2col
from .arguments import Sizes, check_floating, per_dimension


def _window(size: Shape, kernel_size: Sizes, dilation: Sizes, padding: Sizes, stride: Sizes) -> Window:
    given = {"kernel_size": kernel_size, "stride": stride, "padding": padding, "dilation": dilation}
    settings = [per_dimension(value, 2, name) for name, value in given.items()]
    try:
        return pool_window((1, 1, *size), *settings, False)
    except ValueError as error:
        raise RuntimeError(str(error)) from None


def _check_rank(function: str, input: Tensor, rank: int) -> None:
    check_floating(input, function, also="bc")
    if input.ndim not in (rank, rank + 1) or 0 in input.shape[-rank:]:
        raise RuntimeError(
            f"Expected {rank}D or {rank + 1}D (batch mode) tensor with possibly 0 batch size and other non-zero "
            f"dimensions for input, but got: {list(input.shape)}"
        )


def unfold(input: Tensor, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1) -> Tensor:
    """The sliding patches of (batch, channel, height, width), as (batch, channel and place in the patch, patch)."""
    _check_rank("unfold", input, 3)
    return im2col(input, _window(input._array.shape[-2:], kernel_size, dilation, padding, stride))


def fold(
    input: Tensor, output_size: Sizes, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Tensor:
    """Put patches as `unfold` gives them back in their places, adding up where they overlap."""
    _check_rank("fold", input, 2)
    window = _window(per_dimension(output_size, 2, "output_size"), kernel_size, dilation, padding, stride)
    if input.shape[-2] % math.prod(window.kernel):
        raise RuntimeError(
            "Expected size of input's dimension 1 to be divisible by the product of kernel_size, but got "
            f"input.size(1)={input.shape[-2]} and kernel_size={window.kernel}."
        )
    if input.shape[-1] != math.prod(window.out):
        raise RuntimeError(
            "expected size of input's dimension 2 to match the calculated number of sliding blocks "
            f"{math.prod(window.out)}, but got input.size(2)={input.shape[-1]}."
        )
    return col2im(input, window)


def _shuffle(a: Array, split: Shape, order: Shape, shape: Shape) -> Array:
    """A contiguous copy, with the dimensions of `split` in a new order."""
    return copied(a.reshape(split).transpose(order), "C").reshape(shape)


def _shuffle_back(xp: Namespace, g: Value, split: Shape, order: Shape, a_shape: Shape) -> Value:
    return xp.shuffle(g, tuple([split[dim] for dim in order]), tuple(map(order.index, range(len(order)))), a_shape)


_shuffled = Op("shuffle", _shuffle, a=_shuffle_back, options=["split", "order", "shape"], fresh=True, moves=True)


def _check_shuffle(function: str, input: Tensor, name: str, factor: int) -> None:
    check_tensor(input, function)
    if input.ndim < 3:
        raise RuntimeError(f"{function} expects input to have at least 3 dimensions, but got {input.ndim} dimension(s)")
    if factor <= 0:
        raise RuntimeError(f"{function} expects a positive {name}, but got {factor}")


def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """Spread each `upscale_factor ** 2` channels over squares of one larger channel."""
    _check_shuffle("pixel_shuffle", input, "upscale_factor", upscale_factor)
    (*lead, channels, height, width), side = input.shape, upscale_factor
    if channels % side**2:
        raise RuntimeError(
            "pixel_shuffle expects its input's 'channel' dimension to be divisible by the square of upscale_factor, "
            f"but input.size(-3)={channels} is not divisible by {side**2}"
        )
    split = math.prod(lead) * channels // side**2, side, side, height, width
    return _shuffled(input, split, (0, 3, 1, 4, 2), (*lead, channels // side**2, height * side, width * side))


def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """The inverse of `pixel_shuffle`."""
    _check_shuffle("pixel_unshuffle", input, "downscale_factor", downscale_factor)
    (*lead, channels, height, width), side = input.shape, downscale_factor
    for name, size in ("height", height), ("width", width):
        if size % side:
            raise RuntimeError(f"pixel_unshuffle expects {name} to be divisible by downscale_factor, but it is {size}")
    split = math.prod(lead) * channels, height // side, side, width // side, side
    return _shuffled(input, split, (0, 2, 4, 1, 3), (*lead, channels * side**2, height // side, width // side))


def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    """Cut the channels into `groups`, and interleave those."""
    _check_shuffle("channel_shuffle", input, "number of groups", groups)
    batch, channels, *places = input.shape
    if channels % groups:
        raise RuntimeError(f"Number of channels must be divisible by groups. Got {channels} channels, {groups} groups.")
    return _shuffled(input, (batch, groups, channels // groups, math.prod(places)), (0, 2, 1, 3), input.shape)
