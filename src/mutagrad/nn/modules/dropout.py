"""Dropout layers, which are active in training mode only."""

from __future__ import annotations

from ...core.tensor import Tensor
from .. import functional as F
from ..functional.dropouts import check_probability
from .layer import Layer


class _DropoutNd(Layer, shown=["p", "inplace"]):
    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        check_probability(p)
        super().__init__(p=p, inplace=inplace)

    def forward(self, input: Tensor) -> Tensor:
        return self._function(input, self.p, self.training, self.inplace)


class Dropout(_DropoutNd, function=F.dropout):
    """Zeroes each element with probability `p`, and scales the rest to keep the mean."""


class Dropout1d(_DropoutNd, function=F.dropout1d):
    """Dropout of whole channels of (batch, channel, length)."""


class Dropout2d(_DropoutNd, function=F.dropout2d):
    """Dropout of whole channels of (batch, channel, height, width)."""


class Dropout3d(_DropoutNd, function=F.dropout3d):
    """Dropout of whole channels of (batch, channel, depth, height, width)."""


class AlphaDropout(_DropoutNd, function=F.alpha_dropout):
    """The dropout that goes with SELU: it keeps a mean of 0 and a variance of 1."""


class FeatureAlphaDropout(_DropoutNd, function=F.feature_alpha_dropout):
    """AlphaDropout of whole channels of (batch, channel, ...)."""
