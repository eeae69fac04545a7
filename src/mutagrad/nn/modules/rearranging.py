"""Layers that move elements between an image's channels and its places."""

from __future__ import annotations

from .. import functional as F
from ..functional.arguments import Sizes
from .layer import Layer


class Unfold(Layer, function=F.unfold):
    """The sliding patches of (batch, channel, height, width), as (batch, channel and place in the patch, patch)."""

    def __init__(self, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1) -> None:
        super().__init__(kernel_size=kernel_size, dilation=dilation, padding=padding, stride=stride)


class Fold(Layer, function=F.fold):
    """Puts patches as `Unfold` gives them back in their places, adding up where they overlap."""

    def __init__(
        self, output_size: Sizes, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
    ) -> None:
        super().__init__(
            output_size=output_size, kernel_size=kernel_size, dilation=dilation, padding=padding, stride=stride
        )


class PixelShuffle(Layer, function=F.pixel_shuffle):
    """Spreads each `upscale_factor ** 2` channels over squares of one larger channel."""

    def __init__(self, upscale_factor: int) -> None:
        super().__init__(upscale_factor=upscale_factor)


class PixelUnshuffle(Layer, function=F.pixel_unshuffle):
    """The inverse of `PixelShuffle`."""

    def __init__(self, downscale_factor: int) -> None:
        super().__init__(downscale_factor=downscale_factor)


class ChannelShuffle(Layer, function=F.channel_shuffle):
    """Cuts the channels into `groups`, and interleaves those."""

    def __init__(self, groups: int) -> None:
        super().__init__(groups=groups)
