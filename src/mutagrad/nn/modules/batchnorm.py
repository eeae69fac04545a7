"""Batch normalisation layers."""

from __future__ import annotations

from typing import Any, ClassVar

from ... import ops
from ...core.devices import DeviceLike
from ...core.dtypes import dtype as DType
from ...core.dtypes import int64
from ...core.tensor import Tensor
from .. import functional as F
from .module import Module
from .normalization import _Rescaled


class _NormBase(_Rescaled):
    """A normalisation of each channel, which may keep running statistics for evaluation."""

    _version = 2
    _ranks: ClassVar[tuple[int, ...]]  # the numbers of dimensions that an input may have
    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: DeviceLike = None,
        dtype: DType | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        for name in "running_mean", "running_var", "num_batches_tracked":
            shape, kind = ((num_features,), dtype) if name.startswith("running") else ((), int64)
            self.register_buffer(name, ops.zeros(shape, device=device, dtype=kind) if track_running_stats else None)
        self._create_parameters((num_features,), device, dtype, weight=affine, bias=affine and bias)

    def reset_running_stats(self) -> None:
        """Forget all batches."""
        if self.track_running_stats:
            self.running_mean.zero_()
            self.running_var.fill_(1)
            self.num_batches_tracked.zero_()

    def reset_parameters(self) -> None:
        """Forget all batches, and set the weight to ones and the bias to zeros."""
        self.reset_running_stats()
        super().reset_parameters()

    def _check_input_dim(self, input: Tensor) -> None:
        if input.ndim not in self._ranks:
            expected = " or ".join(f"{rank}D" for rank in self._ranks)
            raise ValueError(f"expected {expected} input (got {input.ndim}D input)")

    def _load_from_state_dict(
        self, state_dict: dict[str, Any], prefix: str, local_metadata: dict[str, Any], *args: Any, **kwargs: Any
    ) -> None:
        if local_metadata.get("version", 1) < 2 and self.track_running_stats:  # old checkpoints have no count
            state_dict.setdefault(f"{prefix}num_batches_tracked", self.num_batches_tracked)
        super()._load_from_state_dict(state_dict, prefix, local_metadata, *args, **kwargs)

    def extra_repr(self) -> str:
        return (
            f"{self.num_features}, eps={self.eps}, momentum={self.momentum}, affine={self.affine}, "
            f"bias={self.bias is not None}, track_running_stats={self.track_running_stats}"
        )


class _BatchNorm(_NormBase):
    """In training it uses the batch's statistics. With a `momentum` of None, all batches count alike."""

    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        mean, var, count, momentum = self.running_mean, self.running_var, self.num_batches_tracked, self.momentum
        if self.training and not self.track_running_stats:
            return self._normalize(input, None, None, True, 0.0)
        counting = self.training and count is not None
        if momentum is None:
            momentum = 1 / (int(count) + 1) if counting else 0.0
        from_batch = self.training or (mean is None and var is None)
        out = self._normalize(input, mean, var, from_batch, momentum)
        if counting:
            count.add_(1)
        return out

    def _normalize(
        self, input: Tensor, mean: Tensor | None, var: Tensor | None, from_batch: bool, momentum: float
    ) -> Tensor:
        return F.batch_norm(input, mean, var, self.weight, self.bias, from_batch, momentum, self.eps)


class BatchNorm1d(_BatchNorm):
    """Standardises each channel of (batch, channel) or (batch, channel, length)."""

    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Standardises each channel of (batch, channel, height, width)."""

    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    """Standardises each channel of (batch, channel, depth, height, width)."""

    _ranks = (5,)


class SyncBatchNorm(_BatchNorm):
    """Batch normalisation whose batch, in training, is that of all the ranks in `process_group` together."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: Any = None,
        device: DeviceLike = None,
        dtype: DType | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)
        self.process_group = process_group

    def _check_input_dim(self, input: Tensor) -> None:
        if input.ndim < 2:
            raise ValueError(f"expected at least 2D input (got {input.ndim}D input)")

    def _normalize(
        self, input: Tensor, mean: Tensor | None, var: Tensor | None, from_batch: bool, momentum: float
    ) -> Tensor:
        from ..parallel import statistics  # slow to import

        if not (self.training and statistics.has_company(self.process_group)):
            return super()._normalize(input, mean, var, from_batch, momentum)
        return statistics.batch_norm(input, mean, var, self.weight, self.bias, momentum, self.eps, self.process_group)

    @classmethod
    def convert_sync_batchnorm(cls, module: Module, process_group: Any = None) -> Module:
        """The module with a `SyncBatchNorm` in place of each batch normalisation, on the same tensors."""
        result = module
        if isinstance(module, _BatchNorm):
            settings = module.num_features, module.eps, module.momentum, module.affine, module.track_running_stats
            result = SyncBatchNorm(*settings, process_group).train(module.training)
            for name in "weight", "bias", "running_mean", "running_var", "num_batches_tracked":
                setattr(result, name, getattr(module, name))
        for name, child in list(module._modules.items()):
            result.add_module(name, None if child is None else cls.convert_sync_batchnorm(child, process_group))
        return result
