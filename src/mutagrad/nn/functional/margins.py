"""Losses that ask for a margin between scores, or between distances."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ... import ops
from ...core.capture import computed
from ...core.dtypes import Array, int64
from ...core.shapes import check_fits
from ...core.tensor import Tensor, check_tensor
from .activations import logsigmoid
from .arguments import check_constant, check_floating, check_range
from .distances import pairwise_distance
from .losses import checked_reduction, reduced


def _check_same_rank(function: str, **operands: Tensor) -> None:
    for name, operand in operands.items():
        check_tensor(operand, function, name)
    if len({operand.ndim for operand in operands.values()}) > 1:
        sizes = ", ".join(f"{name}: {list(operand.shape)}" for name, operand in operands.items())
        raise RuntimeError(f"{function}: All input tensors should have the same number of dimensions, but got {sizes}")


def soft_margin_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean"
) -> Tensor:
    """The logistic loss, for targets of 1 and -1."""
    reduction = checked_reduction(size_average, reduce, reduction)
    check_floating(input, "soft_margin_loss")
    check_tensor(target, "soft_margin_loss", "target")
    check_fits(target.shape, input.shape)
    return reduced(-logsigmoid(input * target.to(input.dtype)), reduction)


def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The logistic loss for targets of 1 and 0, averaged over the classes in the last dimension."""
    reduction = checked_reduction(size_average, reduce, reduction)
    each = -(target * logsigmoid(input) + (1 - target) * logsigmoid(-input))
    return reduced((each if weight is None else each * weight).sum(input.ndim - 1) / input.size(-1), reduction)


def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """How far `input1` falls short of leading by `margin` where the target is 1, and `input2` where it is -1."""
    reduction = checked_reduction(size_average, reduce, reduction)
    _check_same_rank("margin_ranking_loss", input1=input1, input2=input2, target=target)
    return reduced((float(margin) - target * (input1 - input2)).clamp_min(0), reduction)


def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The distance `input` where the target is 1, and how far it falls short of `margin` where that is -1."""
    reduction = checked_reduction(size_average, reduce, reduction)
    apart = ops.where(target != 1, (float(margin) - input).clamp_min(0), 0)
    return reduced(apart + ops.where(target != -1, input, 0), reduction)


def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`1 - cosine` for pairs whose target is 1, and how far the cosine exceeds `margin` where that is -1."""
    reduction = checked_reduction(size_average, reduce, reduction)
    if target.ndim > 1:
        raise RuntimeError("0D or 1D target tensor expected, multi-target not supported")
    if not input1.ndim == input2.ndim == target.ndim + 1:
        raise RuntimeError(
            f"{target.ndim}D target tensor expects {target.ndim + 1}D input tensors, but found inputs with sizes "
            f"{list(input1.shape)} and {list(input2.shape)}."
        )
    square1, square2 = ((x * x).sum(-1) + 1e-12 for x in (input1, input2))
    cosine = (input1 * input2).sum(-1) / (square1 * square2).sqrt()
    apart = ops.where(target == -1, (cosine - margin).clamp_min(0), 0)
    return reduced(ops.where(target == 1, 1 - cosine, apart), reduction)


def check_margin(margin: float) -> None:
    """Refuse a triplet margin that asks for nothing."""
    if margin <= 0:
        raise ValueError(f"margin must be greater than 0, got {margin}")


def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """How far `negative` falls short of being `margin` further from `anchor` than `positive` is.

    With `swap`, its distance from `positive` counts instead where that is smaller.
    """
    reduction = checked_reduction(None, None, reduction)
    check_margin(margin)
    _check_same_rank("triplet_margin_loss", anchor=anchor, positive=positive, negative=negative)
    distance = pairwise_distance if distance_function is None else distance_function
    near, far = distance(anchor, positive), distance(anchor, negative)
    if swap:
        far = ops.minimum(far, distance(positive, negative))
    return reduced((margin + near - far).clamp_min(0), reduction)


def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`triplet_margin_with_distance_loss` for the p-norm."""
    distance, reduction = partial(pairwise_distance, p=p, eps=eps), checked_reduction(size_average, reduce, reduction)
    return triplet_margin_with_distance_loss(
        anchor, positive, negative, distance_function=distance, margin=margin, swap=swap, reduction=reduction
    )


def _scores(function: str, input: Tensor, target: Tensor, lowest: int) -> Tensor:
    """The input as (batch, class), once the targets are known to be classes from `lowest` up."""
    check_floating(input, function)
    check_tensor(target, function, "target")
    if input.ndim > 2 or input.shape[-1:] == (0,):
        raise RuntimeError(
            f"Expected non-empty vector or matrix with optional 0-dim batch size, but got: {list(input.shape)}"
        )
    if target.dtype is not int64:
        raise RuntimeError(f"expected scalar type Long but found {target.dtype.title}")
    scores = input if input.ndim == 2 else input.reshape(1, -1)
    check_range(target, lowest, scores.shape[1], f"{function}: target out of range")
    return scores


def _inconsistent(input: Tensor, target: Tensor) -> RuntimeError:
    return RuntimeError(f"inconsistent target size: {list(target.shape)} for input of size: {list(input.shape)}")


def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """How far the target class falls short of leading each other by `margin`, to the power `p`, per class."""
    reduction = checked_reduction(size_average, reduce, reduction)
    if p not in (1, 2):
        raise ValueError("only p == 1 and p == 2 supported")
    if weight is not None and weight.ndim != 1:
        raise ValueError("weight must be one-dimensional")
    check_constant("multi_margin_loss", "weight", weight)
    scores = _scores("multi_margin_loss", input, target, 0)
    batch, classes = scores.shape
    if target.ndim > 1 or target.numel() != batch:
        raise _inconsistent(input, target)
    if weight is not None and len(weight) != classes:
        raise RuntimeError(f"inconsistent weight size, expected {classes} but got {list(weight.shape)}")
    labels = target.reshape(batch, 1)
    short = (margin - scores.gather(1, labels) + scores).scatter_(1, labels, 0).relu()
    each = (short if p == 1 else short * short).mean(1).view(target.shape)
    return reduced(each if weight is None else each * weight[target], reduction)


def multilabel_margin_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean"
) -> Tensor:
    """How far each target class falls short of leading each other by 1, per class. A -1 ends a row of targets."""
    reduction = checked_reduction(size_average, reduce, reduction)
    scores = _scores("multilabel_margin_loss", input, target, -1)
    if (target.shape if target.ndim > 1 else (1, target.numel())) != scores.shape or (input.ndim > 1) != (
        target.ndim > 1
    ):
        raise _inconsistent(input, target)
    labels, left_out = computed(_pairs, target.reshape(scores.shape))
    short = (1 - scores.gather(1, labels)[..., None] + scores[:, None]).relu()
    return reduced(short.masked_fill(left_out, 0).sum(1).mean(1).view(input.shape[:-1]), reduction)


def _pairs(targets: Array) -> tuple[Array, Array]:
    """The targets as (sample, target), and which of (sample, target, class) are not a target and another class."""
    counted = np.logical_and.accumulate(targets >= 0, 1)
    longest = np.count_nonzero(counted.any(0))
    labels, counted, chosen = targets[:, :longest], counted[:, :longest], np.zeros(targets.shape, bool)
    chosen[counted.nonzero()[0], labels[counted]] = True
    return np.maximum(labels, 0), ~counted[..., None] | chosen[:, None]
