"""Batch normalisation by the statistics of all the ranks' batches together."""

from __future__ import annotations

import math

from ... import distributed, ops
from ...core.dtypes import float64
from ...core.tensor import Tensor
from ...distributed.groups import Group
from .. import functional as F
from ..functional.normalization import _check_channels, _follow


def has_company(group: Group) -> bool:
    """Whether there are other ranks to share statistics with."""
    return distributed.is_initialized() and distributed.get_world_size(group) > 1


def _moments(input: Tensor, group: Group) -> tuple[Tensor, Tensor, float]:
    """Each channel's mean and variance, with their history, and the number of values behind them."""
    dims, count = (0, *range(2, input.ndim)), len(input) * math.prod(input.shape[2:])
    # A rank with an empty batch still takes part, in backward too.
    var, mean = ops.var_mean(input, dims, correction=0) if count else (input.sum(dims),) * 2
    ours = ops.stack([mean.double(), var.double(), mean.new_full(mean.shape, count, dtype=float64)])
    means, variances, counts = distributed.nn.functional.stack(ours, group).unbind(1)
    total = float(counts[:, 0].detach().sum())
    shares = counts.detach() / max(total, 1)
    mean = (shares * means).sum(0)
    return mean, (shares * (variances + (means - mean).square())).sum(0), total


def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None,
    bias: Tensor | None,
    momentum: float,
    eps: float,
    group: Group,
) -> Tensor:
    """`functional.batch_norm` in training, as if on the ranks' inputs concatenated."""
    _check_channels("batch_norm", input, running_mean=running_mean, running_var=running_var, weight=weight, bias=bias)
    if eps <= 0:
        raise ValueError(f"batch_norm eps must be positive, but got {eps}")
    wide = input.float() if input.element_size() < 4 else input
    mean, var, total = _moments(wide, group)
    if total == 1:
        raise ValueError("Expected more than 1 value per channel when training, but all ranks together have 1")
    if total:
        _follow(running_mean, mean.detach(), momentum)
        _follow(running_var, var.detach(), momentum, total / (total - 1))
    # The kernel takes its statistics for constants, so their gradients go through its scale and its shift.
    scale = (var + eps).rsqrt() if weight is None else (var + eps).rsqrt() * weight
    centre = mean.detach().to(wide.dtype)
    shift = (centre - mean) * scale if bias is None else (centre - mean) * scale + bias
    return F.batch_norm(input, centre, ops.ones_like(centre), scale.to(wide.dtype), shift.to(wide.dtype), eps=0.0)
