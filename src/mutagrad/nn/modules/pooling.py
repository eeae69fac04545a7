"""Pooling layers. For each of them, the batch dimension is optional."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from ...core.tensor import Tensor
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


class _LPPoolNd(Layer):
    def __init__(
        self, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
    ) -> None:
        super().__init__(norm_type=norm_type, kernel_size=kernel_size, stride=stride, ceil_mode=ceil_mode)


class _MaxUnpoolNd(Layer):
    _rank: ClassVar[int]

    def __init__(self, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0) -> None:
        sizes = {"kernel_size": kernel_size, "stride": kernel_size if stride is None else stride, "padding": padding}
        super().__init__(**{name: per_dimension(size, self._rank, name) for name, size in sizes.items()})

    def forward(  # type: ignore[override]
        self, input: Tensor, indices: Tensor, output_size: Sequence[int] | None = None
    ) -> Tensor:
        return self._function(input, indices, **self._arguments(), output_size=output_size)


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


class LPPool1d(_LPPoolNd, function=F.lp_pool1d):
    """The root of the sum of powers in each window of (batch, channel, length)."""


class LPPool2d(_LPPoolNd, function=F.lp_pool2d):
    """The root of the sum of powers in each window of (batch, channel, height, width)."""


class LPPool3d(_LPPoolNd, function=F.lp_pool3d):
    """The root of the sum of powers in each window of (batch, channel, depth, height, width)."""


class MaxUnpool1d(_MaxUnpoolNd, function=F.max_unpool1d):
    """Puts the maxima that `MaxPool1d` found back in their places, with zeros elsewhere."""

    _rank = 1


class MaxUnpool2d(_MaxUnpoolNd, function=F.max_unpool2d):
    """Puts the maxima that `MaxPool2d` found back in their places, with zeros elsewhere."""

    _rank = 2


class MaxUnpool3d(_MaxUnpoolNd, function=F.max_unpool3d):
    """Puts the maxima that `MaxPool3d` found back in their places, with zeros elsewhere."""

    _rank = 3
