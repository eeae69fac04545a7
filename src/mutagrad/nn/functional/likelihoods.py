"""Losses that are minus the logarithm of a likelihood: of counts, of measurements, and of label sequences."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import index

import numpy as np

from ... import ops
from ...backends.runtime import native_for, native_module
from ...core.capture import computed
from ...core.dtypes import Array
from ...core.shapes import integers
from ...core.tensor import Tensor, check_tensor
from ...ops.fused import Fused
from .arguments import check_floating
from .losses import checked_reduction, reduced
from .padding import pad

Lengths = Tensor | Sequence[int]

_NEVER = -1e30  # stands for log(0), which would put NaN in the gradients


def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: bool | None = None,
    eps: float = 1e-8,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """For counts whose rate is `input`, or its exponential. `full` adds Stirling's form of `log(target!)`."""
    reduction = checked_reduction(size_average, reduce, reduction)
    each = ops.exp(input) - target * input if log_input else input - target * ops.log(input + eps)
    if full:
        stirling = target * target.log() - target + 0.5 * (2 * math.pi * target).log()
        each = each + stirling.masked_fill(target <= 1, 0)
    return reduced(each, reduction)


def gaussian_nll_loss(
    input: Tensor, target: Tensor, var: Tensor | float, full: bool = False, eps: float = 1e-6, reduction: str = "mean"
) -> Tensor:
    """For measurements with mean `input` and variance `var`. `full` adds the constant term.

    A variance below `eps` is raised to it, and gets the gradient that it would have there.
    """
    reduction = checked_reduction(None, None, reduction)
    variance = var if isinstance(var, Tensor) else ops.full_like(input, var)
    if (variance < 0).any():
        raise ValueError("var has negative entry/entries")
    if variance.shape != input.shape:
        if variance.shape == input.shape[:-1]:
            variance = variance.unsqueeze(-1)
        elif variance.ndim != input.ndim or [a for a, b in zip(variance.shape, input.shape) if a != b] != [1]:
            raise ValueError("var is of incorrect size")
    variance = variance.clone()
    variance.detach().clamp_(min=eps)
    each = 0.5 * (variance.log() + (input - target) ** 2 / variance)
    return reduced(each + 0.5 * math.log(2 * math.pi) if full else each, reduction)


def _lengths(given: Lengths, name: str, batch: int, most: int) -> Sequence[int]:
    if isinstance(given, Tensor) and given.is_floating_point():
        raise RuntimeError(f"{name} must be integral")
    lengths = given.reshape(-1).tolist() if isinstance(given, Tensor) else integers((given,), name)
    if len(lengths) != batch:
        raise RuntimeError(f"{name} must be of size batch_size")
    if min(lengths) < 0 or max(lengths) > most:
        length = next(length for length in lengths if not 0 <= length <= most)
        raise RuntimeError(f"Expected {name} to have value at most {most} and at least 0, but got value {length}")
    return tuple(lengths)


def _tables(targets: Array, durations: Sequence[int], lengths: Sequence[int], blank: int, classes: int) -> list[Array]:
    """The states, the durations and the lengths.

    A sample's states are its labels with a blank before, between and after them, padded with more blanks.
    """
    counts, longest = np.array(lengths, np.int64), int(max(lengths))
    present = np.arange(longest) < counts[:, None]
    if targets.ndim == 1 and len(targets) != sum(lengths):
        raise RuntimeError(f"Expected tensor to have size {sum(lengths)} at dimension 0, but got {len(targets)}")
    if targets.ndim != 1 and (targets.ndim != 2 or len(targets) != len(lengths)):
        raise RuntimeError(f"Expected targets of (batch, length) or all in one line, but got {list(targets.shape)}")
    states = np.full((len(lengths), 2 * longest + 1), blank, np.int64)
    states[:, 1::2][present] = targets if targets.ndim == 1 else targets[:, :longest][present]
    if states.view(np.uint64).max() >= classes:  # as unsigned, a negative label is huge
        raise RuntimeError("ctc_loss: targets must be in label range")
    return [states, np.array(durations, np.int64), counts]


def _alignments(log_probs: Tensor, states: Tensor, input_lengths: Tensor, target_lengths: Tensor) -> Tensor:
    """Minus the log-probability of all paths through the states together, by the forward algorithm."""
    samples, frames = ops.arange(len(states)), int(input_lengths.max())
    past_end = (ops.arange(frames)[:, None] >= input_lengths)[..., None]
    emitted = log_probs[:frames, samples[:, None], states].masked_fill(past_end, 0).clamp_min(_NEVER)
    # A path stays, moves on by one state, or skips the blank between two different labels.
    skipping = log_probs.new_zeros(states.shape).masked_fill(states == pad(states, (2, 0))[:, :-2], _NEVER)
    start = log_probs.new_full((len(states), states.shape[1] + 2), _NEVER)  # with two states that nothing reaches
    start[:, 2] = 0
    history = [start]
    for frame in emitted.unbind():
        last = history[-1]
        arrived = ops.logaddexp(ops.logaddexp(last[:, 2:], last[:, 1:-1]), last[:, :-2] + skipping)
        history.append(ops.cat([start[:, :2], arrived + frame], 1))
    ends = ops.stack(history)[input_lengths, samples]
    return -ops.logaddexp(ends[samples, 2 * target_lengths + 1], ends[samples, 2 * target_lengths + 2])


def _gradients(
    wanted: Sequence[bool], g: Array, log_probs: Array, states: Array, durations: Array, lengths: Array, trace: Array
) -> list[Array]:
    return [native_module("alignments").scores_grad(g, trace, log_probs.shape, [states, durations, lengths], _NEVER)]


_ctc_loss = Fused(
    "ctc_loss", lambda log_probs, *tables: native_module("alignments").losses(log_probs, tables, _NEVER), _gradients,
    ["log_probs"], constants=["states", "durations", "lengths"], options=[], extras=["trace"],
)  # fmt: skip


def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Lengths,
    target_lengths: Lengths,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """Connectionist temporal classification: for labels that (time, batch, class) scores may spell at any pace.

    The targets are padded rows, or all in one line. A mean first divides each loss by its target's length.
    """
    reduction = checked_reduction(None, None, reduction)
    check_floating(log_probs, "ctc_loss")
    check_tensor(targets, "ctc_loss", "targets")
    if log_probs.ndim not in (2, 3) or not log_probs.numel():
        raise RuntimeError(f"log_probs must be a 2-D or 3-D tensor that is not empty, but got {list(log_probs.shape)}")
    scores = log_probs if log_probs.ndim == 3 else log_probs.unsqueeze(1)
    frames, batch, classes = scores.shape
    if not 0 <= blank < classes:
        raise RuntimeError("blank must be in label range")
    durations = _lengths(input_lengths, "input_lengths", batch, frames)
    lengths = _lengths(target_lengths, "target_lengths", batch, targets.size(-1))
    wide = scores.float() if scores._array.itemsize < 4 else scores
    tables = computed(_tables, targets.long(), durations, lengths, index(blank), classes)
    each = _ctc_loss.result(wide, *tables, _alignments) if native_for(wide._array) else _alignments(wide, *tables)
    each = each.masked_fill(each > -_NEVER / 2, 0 if zero_infinity else math.inf).to(scores.dtype)
    each = each / tables[2].clamp_min(1) if reduction == "mean" else each
    return reduced(each if log_probs.ndim == 3 else each[0], reduction)
