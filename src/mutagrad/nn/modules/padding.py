"""Padding layers. `padding` is one amount for all sides, or (before, after) for each dimension from the last."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from ...core.tensor import Tensor
from .. import functional as F
from ..functional.arguments import Sizes, per_dimension
from .module import Module


class _PadNd(Module):
    _rank: ClassVar[int]
    _mode: ClassVar[str]
    value: float | None = None

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = per_dimension(
            padding, len(padding) if isinstance(padding, Sequence) else 2 * self._rank, "padding"
        )

    def forward(self, input: Tensor) -> Tensor:
        return F.pad(input, self.padding, self._mode, self.value)

    def extra_repr(self) -> str:
        return str(self.padding)


class _ConstantPadNd(_PadNd):
    _mode = "constant"

    def __init__(self, padding: Sizes, value: float) -> None:
        super().__init__(padding)
        self.value = value

    def extra_repr(self) -> str:
        return f"padding={self.padding}, value={self.value}"


class ConstantPad1d(_ConstantPadNd):
    """Pads the last dimension with `value`."""

    _rank = 1


class ConstantPad2d(_ConstantPadNd):
    """Pads the last two dimensions with `value`."""

    _rank = 2


class ConstantPad3d(_ConstantPadNd):
    """Pads the last three dimensions with `value`."""

    _rank = 3


class ZeroPad1d(_PadNd):
    """Pads the last dimension with zeros."""

    _rank, _mode = 1, "constant"


class ZeroPad2d(_PadNd):
    """Pads the last two dimensions with zeros."""

    _rank, _mode = 2, "constant"


class ZeroPad3d(_PadNd):
    """Pads the last three dimensions with zeros."""

    _rank, _mode = 3, "constant"


class ReflectionPad1d(_PadNd):
    """Pads the last dimension with a mirror image."""

    _rank, _mode = 1, "reflect"


class ReflectionPad2d(_PadNd):
    """Pads the last two dimensions with a mirror image."""

    _rank, _mode = 2, "reflect"


class ReflectionPad3d(_PadNd):
    """Pads the last three dimensions with a mirror image."""

    _rank, _mode = 3, "reflect"


class ReplicationPad1d(_PadNd):
    """Pads the last dimension with copies of the edge."""

    _rank, _mode = 1, "replicate"


class ReplicationPad2d(_PadNd):
    """Pads the last two dimensions with copies of the edge."""

    _rank, _mode = 2, "replicate"


class ReplicationPad3d(_PadNd):
    """Pads the last three dimensions with copies of the edge."""

    _rank, _mode = 3, "replicate"


class CircularPad1d(_PadNd):
    """Pads the last dimension with elements from the other end."""

    _rank, _mode = 1, "circular"


class CircularPad2d(_PadNd):
    """Pads the last two dimensions with elements from the other end."""

    _rank, _mode = 2, "circular"


class CircularPad3d(_PadNd):
    """Pads the last three dimensions with elements from the other end."""

    _rank, _mode = 3, "circular"
