"""Pooling layers. For each of them, the batch dimension is optional."""

from __future__ import annotations

from .. import functional as F
from ..functional.arguments import Sizes, per_dimension
from ..functional.pooling import OutputSize
from .layer import Layer


class _MaxPoolNd(Layer, shown=["kernel_size", "stride", "padding", "dilation", "ceil_mode"]):
    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(padding=padding, dilation=dilation, return_indices=return_indices, ceil_mode=ceil_mode)
        self.kernel_size, self.stride = kernel_size, kernel_size if stride is None else stride


class _AvgPoolNd(Layer, shown=["kernel_size", "stride", "padding"]):
    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__(ceil_mode=ceil_mode, count_include_pad=count_include_pad, divisor_override=divisor_override)
        sizes = {"kernel_size": kernel_size, "stride": kernel_size if stride is None else stride, "padding": padding}
        for name, size in sizes.items():  # PyTorch keeps tuples for one dimension only
            setattr(self, name, per_dimension(size, 1, name) if isinstance(self, AvgPool1d) else size)


class _AdaptiveMaxPoolNd(Layer, shown=["output_size"]):
    def __init__(self, output_size: OutputSize, return_indices: bool = False) -> None:
        super().__init__(output_size=output_size, return_indices=return_indices)


class _AdaptiveAvgPoolNd(Layer):
    def __init__(self, output_size: OutputSize) -> None:
        super().__init__(output_size=output_size)


class MaxPool1d(_MaxPoolNd, function=F.max_pool1d):
    """The maximum of each window of (batch, channel, length)."""


class MaxPool2d(_MaxPoolNd, function=F.max_pool2d):
    """The maximum of each window of (batch, channel, height, width)."""


class MaxPool3d(_MaxPoolNd, function=F.max_pool3d):
    """The maximum of each window of (batch, channel, depth, height, width)."""


class AvgPool1d(_AvgPoolNd, function=F.avg_pool1d):
    """The mean of each window of (batch, channel, length)."""


class AvgPool2d(_AvgPoolNd, function=F.avg_pool2d):
    """The mean of each window of (batch, channel, height, width)."""


class AvgPool3d(_AvgPoolNd, function=F.avg_pool3d):
    """The mean of each window of (batch, channel, depth, height, width)."""


class AdaptiveMaxPool1d(_AdaptiveMaxPoolNd, function=F.adaptive_max_pool1d):
    """Maximum pooling of (batch, channel, length) to a chosen size."""


class AdaptiveMaxPool2d(_AdaptiveMaxPoolNd, function=F.adaptive_max_pool2d):
    """Maximum pooling of (batch, channel, height, width) to a chosen size."""


class AdaptiveMaxPool3d(_AdaptiveMaxPoolNd, function=F.adaptive_max_pool3d):
    """Maximum pooling of (batch, channel, depth, height, width) to a chosen size."""


class AdaptiveAvgPool1d(_AdaptiveAvgPoolNd, function=F.adaptive_avg_pool1d):
    """Average pooling of (batch, channel, length) to a chosen size."""


class AdaptiveAvgPool2d(_AdaptiveAvgPoolNd, function=F.adaptive_avg_pool2d):
    """Average pooling of (batch, channel, height, width) to a chosen size."""


class AdaptiveAvgPool3d(_AdaptiveAvgPoolNd, function=F.adaptive_avg_pool3d):
    """Average pooling of (batch, channel, depth, height, width) to a chosen size."""
