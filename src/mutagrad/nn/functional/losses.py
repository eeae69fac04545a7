"""Losses. Each gives the "mean" or the "sum" of its elements' losses, or with a reduction of "none" all of them."""

from __future__ import annotations

import math
from operator import index

from ... import ops
from ...core import dtypes
from ...core.dtypes import INT64
from ...core.lines import warn
from ...core.shapes import broadcast, check_fits
from ...core.tensor import Tensor, check_tensor
from ...ops import losses
from .arguments import check_constant, check_floating
from .dense import linear


def chosen_reduction(size_average: bool | None, reduce: bool | None, reduction: str) -> str:
    """The reduction, unless the two flags that it replaced are given."""
    if size_average is None and reduce is None:
        return reduction
    reduction = "none" if reduce in (False,) else "sum" if size_average in (False,) else "mean"
    warn(f"size_average and reduce args will be deprecated, please use reduction='{reduction}' instead.")
    return reduction


def checked_reduction(size_average: bool | None, reduce: bool | None, reduction: str) -> str:
    """`chosen_reduction`, refusing an unknown one."""
    if size_average is not None or reduce is not None:
        return chosen_reduction(size_average, reduce, reduction)
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"{reduction} is not a valid value for reduction")
    return reduction


def reduced(each: Tensor, reduction: str) -> Tensor:
    """The elements' losses, or their mean or sum."""
    return each if reduction == "none" else each.mean() if reduction == "mean" else each.sum()


def _alike(function: str, input: Tensor, target: Tensor, also: str = "") -> tuple[Tensor, Tensor]:
    """The operands of a regression loss, with one shape and one dtype."""
    check_tensor(input, function)
    check_tensor(target, function, "target")
    a, b = input._array, target._array
    if a.shape != b.shape:
        warn(
            f"Using a target size ({target.shape}) that is different to the input size ({input.shape}). This will "
            "likely lead to incorrect results due to broadcasting. Please ensure they have the same size."
        )
        shape = broadcast(a.shape, b.shape)
        input, target = input.expand(shape), target.expand(shape)
    if a.dtype is not b.dtype or a.dtype.kind != "f":
        dtype = ops.result_type(input, target)
        input, target = input.to(dtype), target.to(dtype)
        check_floating(input, function, also)
    return input, target


def _weighted(each: Tensor, input: Tensor, weight: Tensor, reduction: str) -> Tensor:
    """The reduction of weighted losses, where a mean is over the weights."""
    if weight.shape != input.shape:
        raise ValueError("Weights and input must have the same size.")
    return (each * weight).sum() / weight.sum() if reduction == "mean" else reduced(each * weight, reduction)


def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """The squared error."""
    reduction = checked_reduction(size_average, reduce, reduction)
    if weight is None:
        return losses.mse_loss(*_alike("mse_loss", input, target), reduction)
    return _weighted(ops.sub(*_alike("mse_loss", input, target, also="ciu")) ** 2, input, weight, reduction)


def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """The absolute error."""
    reduction = checked_reduction(size_average, reduce, reduction)
    each = ops.sub(*_alike("l1_loss", input, target, also="ciu")).abs()
    return reduced(each, reduction) if weight is None else _weighted(each, input, weight, reduction)


def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    """The absolute error, rounded off to a parabola where it is below `beta`."""
    reduction = checked_reduction(size_average, reduce, reduction)
    if beta < 0:
        raise RuntimeError("smooth_l1_loss does not support negative values for beta.")
    if beta == 0:
        return l1_loss(input, target, reduction=reduction)
    return losses.smooth_l1_loss(*_alike("smooth_l1_loss", input, target), float(beta), 1 / float(beta), reduction)


def huber_loss(
    input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0, weight: Tensor | None = None
) -> Tensor:
    """Half the squared error up to `delta`, and linear beyond."""
    reduction = checked_reduction(None, None, reduction)
    if delta <= 0:
        raise RuntimeError("huber_loss does not support non-positive values for delta.")
    operands = *_alike("huber_loss", input, target), float(delta), 1.0
    if weight is None:
        return losses.huber_loss(*operands, reduction)
    each = _weighted(losses.huber_loss(*operands, "none"), input, weight, "none")
    return reduced(each, reduction)  # as in PyTorch, this mean is over the elements and not the weights


def _check_binary(function: str, input: Tensor, target: Tensor, **weights: Tensor | None) -> None:
    check_floating(input, function)
    check_tensor(target, function, "target")
    if target._array.shape != input._array.shape:
        raise ValueError(
            f"Using a target size ({target.shape}) that is different to the input size ({input.shape}) is "
            f"deprecated. Target size ({target.shape}) must be the same as input size ({input.shape})"
        )
    for name, weight in weights.items():
        if weight is not None:
            check_constant(function, name, weight)
            check_fits(weight._array.shape, input._array.shape)


def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The cross entropy of two-way choices, from the probabilities of "yes"."""
    reduction = checked_reduction(size_average, reduce, reduction)
    _check_binary("binary_cross_entropy", input, target, weight=weight)
    if target.dtype is not input.dtype:
        raise RuntimeError(f"Found dtype {target.dtype.title} but expected {input.dtype.title}")
    return losses.binary_cross_entropy(input, target, weight, reduction)


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """`binary_cross_entropy` of `sigmoid(input)`, without overflow. `pos_weight` scales the loss of "yes"."""
    reduction = checked_reduction(size_average, reduce, reduction)
    _check_binary("binary_cross_entropy_with_logits", input, target, weight=weight, pos_weight=pos_weight)
    if input._array.dtype is not target._array.dtype:
        dtypes.check_castable(input._array.dtype, target._array.dtype)
        input = input.to(target.dtype)
    return losses.binary_cross_entropy_with_logits(input, target, weight, pos_weight, reduction)


def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    """The Kullback-Leibler divergence of `target` from the log-probabilities `input`.

    The reduction "batchmean" gives the true divergence, averaged over the first dimension.
    """
    reduction = chosen_reduction(size_average, reduce, reduction)
    if not (ops.is_floating_point(input) and ops.is_floating_point(target)):
        raise RuntimeError("kl_div: Integral and complex inputs not supported.")
    if reduction == "mean":
        warn("reduction: 'mean' divides the total loss by both the batch size and the support size. Use 'batchmean'.")
    each = target.exp() * (target - input) if log_target else losses.divergence.call(input, target)
    if reduction == "batchmean":
        return each.sum() / len(input) if input.ndim else each.sum()
    return reduced(each, checked_reduction(None, None, reduction))


def _check_classes(input: Tensor, target: Tensor, weight: Tensor | None) -> None:
    """Check scores of (class) or (batch, class, *more), against targets that lack the class dimension."""
    scores, labels = input._array.shape, target._array.shape
    if not scores:
        raise ValueError("Expected 1 or more dimensions (got 0)")
    if len(scores) > 1 and labels[:1] != scores[:1]:
        raise ValueError(
            f"Expected input batch_size ({scores[0]}) to match target batch_size ({labels[0] if labels else 0})."
        )
    if len(scores) <= 2 and len(labels) > 1:
        raise RuntimeError("0D or 1D target tensor expected, multi-target not supported")
    if len(scores) == 1 and labels:
        raise ValueError(f"For 1D input, 1D target must have size 1, but got target size: {labels[0]}")
    if labels[1:] != scores[2:]:
        raise RuntimeError(f"Expected target size {[scores[0], *scores[2:]]}, got {list(labels)}")
    if target._array.dtype != INT64:
        raise RuntimeError(f"expected scalar type Long but found {target.dtype.title}")
    if weight is not None:
        check_constant("nll_loss", "weight", weight)
        _check_class_weight(input, weight)
        if weight._array.dtype != input._array.dtype:
            raise RuntimeError(f"expected scalar type {input.dtype.title} but found {weight.dtype.title}")


def _check_class_weight(input: Tensor, weight: Tensor) -> None:
    classes = input._array.shape[input._array.ndim != 1]
    if weight._array.shape != (classes,):
        raise RuntimeError(
            f"weight tensor should be defined either for all {classes} classes or no classes but got weight "
            f"tensor of shape: {list(weight.shape)}"
        )


def _nll(input: Tensor, target: Tensor, weight: Tensor | None, ignore_index: int, reduction: str) -> Tensor:
    scores, labels = input._array, target._array
    if scores.ndim == 2 and weight is None and labels.dtype is INT64 and labels.shape == scores.shape[:1]:
        return losses.nll_loss(input, target, None, index(ignore_index), reduction)
    if labels.dtype.char == "B":
        target = target.long()
    if scores.ndim == 1 and labels.shape == (1,):
        target = target[0]
    _check_classes(input, target, weight)
    op = losses.nll_loss if input._array.ndim <= 2 else losses.nll_loss2d
    return op(input, target, weight, index(ignore_index), reduction)


def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Minus the log-probability that `input` gives each target class. A mean is over the targets' weights."""
    check_floating(input, "nll_loss")
    check_tensor(target, "nll_loss", "target")
    return _nll(input, target, weight, ignore_index, checked_reduction(size_average, reduce, reduction))


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """`nll_loss` of the `log_softmax` of `input`. The target holds classes, or a probability for each class."""
    reduction = checked_reduction(size_average, reduce, reduction)
    check_tensor(input, "cross_entropy")
    check_tensor(target, "cross_entropy", "target")
    shape = input._array.shape
    if not 0 <= label_smoothing <= 1:
        raise RuntimeError(f"label_smoothing must be between 0.0 and 1.0. Got: {label_smoothing}")
    if target._array.shape == shape:
        return _soft_cross_entropy(input, target, weight, ignore_index, reduction, label_smoothing)
    dim = int(len(shape) != 1)
    log_p = input.log_softmax(dim)
    loss = _nll(log_p, target, weight, ignore_index, reduction)
    if not label_smoothing:
        return loss
    # The sum over the classes is the score of class 0, and an ignored target asks for class 1.
    sums, ignored = _by_class(log_p, weight).sum(dim, keepdim=True), (target.long() == ignore_index).long()
    if weight is None or reduction != "mean":
        uniform = _nll(sums, ignored, None, 1, reduction)
    else:
        minus_ones = weight.new_full((), -1).expand(shape)
        uniform = _nll(sums, ignored, None, 1, "sum") / _nll(minus_ones, target, weight, ignore_index, "sum")
    return (1 - label_smoothing) * loss + uniform * _per_class(label_smoothing, shape[dim])


def _per_class(share: float, classes: int) -> float:
    return share / classes if classes else math.inf


def linear_cross_entropy(
    input: Tensor,
    linear_weight: Tensor,
    target: Tensor,
    *,
    linear_bias: Tensor | None = None,
    weight: Tensor | None = None,
    reduction: str = "mean",
    ignore_index: int | None = None,
    label_smoothing: float = 0.0,
    options: None = None,
) -> Tensor:
    """`cross_entropy` of a `linear` map, whose weight is (class, *more, feature)."""
    if options is not None:
        raise NotImplementedError("linear_cross_entropy(): options for chunking are not supported")
    logits = linear(input, linear_weight.flatten(0, -2), None if linear_bias is None else linear_bias.flatten())
    logits, ignored = logits.unflatten(-1, linear_weight.shape[:-1]), -100 if ignore_index is None else ignore_index
    return cross_entropy(logits, target, weight, None, ignored, None, reduction, label_smoothing)


def _by_class(values: Tensor, weight: Tensor | None) -> Tensor:
    return values if weight is None else values * weight.reshape(-1, *[1] * (values.ndim - 2))


def _soft_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None, ignore_index: int, reduction: str, smoothing: float
) -> Tensor:
    if not target.is_floating_point():
        raise RuntimeError(
            f"Expected floating point type for target with class probabilities, got {target.dtype.title}"
        )
    if ignore_index >= 0:
        raise RuntimeError("ignore_index is not supported for floating point target")
    if weight is not None:
        _check_class_weight(input, weight)
    dim = int(input.ndim != 1)
    log_p = input.log_softmax(dim)
    if smoothing:
        target = target * (1 - smoothing) + _per_class(smoothing, log_p.shape[dim])
    loss = reduced(-_by_class(log_p * target, weight).sum(dim), reduction)
    return loss * math.nan if reduction == "mean" and not log_p.shape[dim] else loss
