"""Instance normalisation layers. For each of them, the batch dimension is optional."""

from __future__ import annotations

from ...core.devices import DeviceLike
from ...core.dtypes import dtype as DType
from ...core.lines import warn
from ...core.tensor import Tensor
from .. import functional as F
from .batchnorm import _NormBase


class _InstanceNorm(_NormBase):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: DeviceLike = None,
        dtype: DType | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)

    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        lone = input.ndim == self._ranks[0]
        batch = input.unsqueeze(0) if lone else input
        if batch.shape[1] != self.num_features:
            problem = f"expected input's size at dim={int(not lone)} to match num_features ({self.num_features})"
            if self.affine:
                raise ValueError(f"{problem}, but got: {batch.shape[1]}.")
            warn(f"{problem}, although it is not used with affine=False.")
        own = self.training or not self.track_running_stats
        state = self.running_mean, self.running_var, self.weight, self.bias
        out = F.instance_norm(batch, *state, own, self.momentum or 0.0, self.eps)
        return out.squeeze(0) if lone else out


class InstanceNorm1d(_InstanceNorm):
    """Standardises each line of (batch, channel, length)."""

    _ranks = (2, 3)


class InstanceNorm2d(_InstanceNorm):
    """Standardises each plane of (batch, channel, height, width)."""

    _ranks = (3, 4)


class InstanceNorm3d(_InstanceNorm):
    """Standardises each volume of (batch, channel, depth, height, width)."""

    _ranks = (4, 5)
