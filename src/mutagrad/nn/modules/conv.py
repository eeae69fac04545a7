"""Convolution layers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar

from ...core.devices import DeviceLike
from ...core.dtypes import dtype as DType
from ...core.shapes import Shape
from ...core.tensor import Tensor
from .. import functional as F
from ..functional.arguments import Sizes, per_dimension
from ..functional.convolutions import named_padding, transposed_sizes
from .layer import Affine

PADDING_MODES = ("zeros", "reflect", "replicate", "circular")


class _ConvNd(Affine):
    """A convolution over the last `_rank` dimensions."""

    _rank: ClassVar[int]
    _function: ClassVar[Callable[..., Tensor]]
    transposed = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: DeviceLike = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        if groups <= 0:
            raise ValueError("groups must be a positive integer")
        for name, channels in ("in_channels", in_channels), ("out_channels", out_channels):
            if channels % groups:
                raise ValueError(f"{name} must be divisible by groups")
        if padding_mode not in PADDING_MODES:
            raise ValueError(f"padding_mode must be one of {PADDING_MODES}, but got padding_mode='{padding_mode}'")
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size = per_dimension(kernel_size, self._rank, "kernel_size")
        self.stride = per_dimension(stride, self._rank, "stride")
        self.dilation = per_dimension(dilation, self._rank, "dilation")
        self.padding: Shape | str = (
            padding if isinstance(padding, str) else per_dimension(padding, self._rank, "padding")
        )
        self.padding_mode, self.output_padding = padding_mode, (0,) * self._rank
        if isinstance(padding, str) and padding not in ("same", "valid"):
            raise ValueError(f"Invalid padding string {padding!r}, should be one of 'same' and 'valid'")
        if self.padding == "same" and set(self.stride) != {1}:
            raise ValueError("padding='same' is not supported for strided convolutions")
        first, second = (in_channels, out_channels) if self.transposed else (out_channels, in_channels)
        self._create_parameters((first, second // groups, *self.kernel_size), bias, device, dtype, out_channels)

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            if isinstance(padding, str):
                sides = named_padding(padding, self.kernel_size, self.dilation)
            else:
                sides = [side for side in reversed(padding) for _ in range(2)]
            input, padding = F.pad(input, sides, self.padding_mode), (0,)
        return type(self)._function(input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        unusual = {
            "padding": self.padding != (0,) * self._rank and self.padding,
            "dilation": self.dilation != (1,) * self._rank and self.dilation,
            "output_padding": any(self.output_padding) and self.output_padding,
            "groups": self.groups != 1 and self.groups,
            "bias": self.bias is None and "False",
            "padding_mode": self.padding_mode != "zeros" and self.padding_mode,
        }
        always = f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}, stride={self.stride}"
        return always + "".join(f", {name}={value}" for name, value in unusual.items() if value)


class Conv1d(_ConvNd):
    """A convolution of (batch, channel, length). The batch is optional."""

    _rank, _function = 1, F.conv1d


class Conv2d(_ConvNd):
    """A convolution of (batch, channel, height, width). The batch is optional."""

    _rank, _function = 2, F.conv2d


class Conv3d(_ConvNd):
    """A convolution of (batch, channel, depth, height, width). The batch is optional."""

    _rank, _function = 3, F.conv3d


class _ConvTransposeNd(_ConvNd):
    """The transpose of a convolution. `output_padding` chooses among the sizes that a stride maps to one."""

    transposed = True
    padding: Shape

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
        device: DeviceLike = None,
        dtype: DType | None = None,
    ) -> None:
        if padding_mode != "zeros":
            raise ValueError(f'Only "zeros" padding mode is supported for {type(self).__name__}')
        padding = per_dimension(padding, self._rank, "padding")
        super().__init__(
            in_channels, out_channels, kernel_size, stride, padding, dilation, groups, bias, "zeros", device, dtype
        )
        self.output_padding = per_dimension(output_padding, self._rank, "output_padding")

    def _padding_for(self, input: Tensor, output_size: Sequence[int]) -> Shape:
        rank = self._rank
        if len(output_size) not in (rank, input.ndim):
            raise ValueError(f"output_size must have {rank} or {input.ndim} elements (got {len(output_size)})")
        least = transposed_sizes(input.shape[-rank:], self.kernel_size, self.stride, self.padding, self.dilation)
        extra = tuple([wanted - size for wanted, size in zip(output_size[-rank:], least)])
        if not all(0 <= added < step for added, step in zip(extra, self.stride)):
            most = [size + step - 1 for size, step in zip(least, self.stride)]
            raise ValueError(f"requested an output size of {output_size}, but valid sizes range from {least} to {most}")
        return extra

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        extra = self.output_padding if output_size is None else self._padding_for(input, output_size)
        settings = self.stride, self.padding, extra, self.groups, self.dilation
        return type(self)._function(input, self.weight, self.bias, *settings)


class ConvTranspose1d(_ConvTransposeNd):
    """A transposed convolution of (batch, channel, length). The batch is optional."""

    _rank, _function = 1, F.conv_transpose1d


class ConvTranspose2d(_ConvTransposeNd):
    """A transposed convolution of (batch, channel, height, width). The batch is optional."""

    _rank, _function = 2, F.conv_transpose2d


class ConvTranspose3d(_ConvTransposeNd):
    """A transposed convolution of (batch, channel, depth, height, width). The batch is optional."""

    _rank, _function = 3, F.conv_transpose3d
