"""Looking up rows of a table: one by one, or summed up in bags."""

from __future__ import annotations

import numpy as np

from ...backends.indexed import put_along, within
from ...core import dtypes
from ...core.capture import computed, values_of
from ...core.dtypes import Array
from ...core.lines import warn
from ...core.tensor import Tensor, check_tensor
from ...core.xp import TENSORS
from ...ops import embeddings


def refuse_sparse(sparse: bool) -> None:
    if sparse:
        raise NotImplementedError("embedding(): sparse gradients are not supported. Use sparse=False.")


def padding_row(padding_idx: int | None, rows: int) -> int | None:
    """`padding_idx` counted from the front."""
    if padding_idx is not None and not -rows <= padding_idx < rows:
        raise AssertionError("Padding_idx must be within num_embeddings")
    return None if padding_idx is None else padding_idx % rows


def _check_indices(indices: Tensor, name: str) -> None:
    check_tensor(indices, "embedding", name)
    if indices.dtype not in (dtypes.int64, dtypes.int32):
        raise RuntimeError(
            f"Expected tensor for argument #1 '{name}' to have one of the following scalar types: Long, Int; "
            f"but got {indices.type()} instead (while checking arguments for embedding)"
        )


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """The rows of `weight` that `input` names. The row `padding_idx` gets no gradient.

    With `max_norm`, those rows that are longer are first scaled down to it, in `weight` itself.
    """
    _check_indices(input, "indices")
    check_tensor(weight, "embedding", "weight")
    refuse_sparse(sparse)
    if weight.ndim != 2:
        raise RuntimeError("'weight' must be 2-D")
    padding_idx = padding_row(padding_idx, len(weight))
    if max_norm is not None:
        embeddings.renormalise(weight, input, max_norm, norm_type)
    return embeddings.embedding(weight, input, padding_idx, scale_grad_by_freq)


def _bag_bounds(input: Tensor, offsets: Tensor | None, include_last_offset: bool) -> Array:
    """Where each bag starts in the flattened input, and where the last one ends."""
    if input.ndim == 2:
        if offsets is not None:
            raise ValueError("if input is 2D, then offsets has to be None, as each row of input is a bag.")
        return np.arange(len(input) + 1) * input.size(1)
    if input.ndim != 1:
        raise ValueError(f"input has to be 1D or 2D Tensor, but got Tensor of dimension {input.ndim}")
    if offsets is None or offsets.ndim != 1:
        raise ValueError("offsets has to be a 1D Tensor" + " but got None" * (offsets is None))
    _check_indices(offsets, "offsets")
    starts = values_of(offsets)
    if include_last_offset and not starts.size:
        raise RuntimeError("include_last_offset: number of offset should be at least 1")
    if starts.size and starts[0] != 0:
        raise RuntimeError(f"offsets[0] has to be 0, where the first bag starts. However, got {starts[0]}")
    if starts.size and starts[-1] > len(input):
        raise RuntimeError(f"offsets[-1] can not be greater than input's length {len(input)} but got {starts[-1]}")
    if np.count_nonzero(starts[1:] < starts[:-1]):
        raise RuntimeError("offsets must not decrease")
    return starts.copy() if include_last_offset else np.concatenate([starts, [len(input)]])


def _check_bag_range(indices: Array, rows: int) -> None:
    if not within(indices, rows):
        raise RuntimeError(f"An index of input is not in the valid range [0, {rows})")


def _winners(values: Array, sizes: Array) -> Array:
    """For each bag, none of them empty, the first row that has each column's largest element."""
    bags, shape = np.arange(len(sizes)).repeat(sizes), (len(sizes), values.shape[1])
    index = np.broadcast_to(bags[:, None], values.shape)
    put_along(best := np.full(shape, -np.inf, values.dtype), 0, index, values, "amax")
    wins = (values == best.take(bags, 0)) | (values != values)
    put_along(first := np.zeros(shape, np.int64), 0, index, wins * np.arange(-len(values), 0)[:, None], "amin")
    return first + len(values)


def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """The "sum", "mean" or "max" of the rows that each bag names, `padding_idx` aside. An empty bag gives zeros.

    The bags are the rows of a 2-D `input`, or the stretches of a 1-D one that start at `offsets`.
    """
    if weight.dtype is dtypes.int64 and input.is_floating_point():
        warn("Argument order of nn.functional.embedding_bag was changed: it is now (input, weight, ...).")
        input, weight = weight, input
    _check_indices(input, "indices")
    if weight.ndim != 2:
        raise ValueError(f"weight has to be a 2D Tensor, but got Tensor of dimension {weight.ndim}")
    if not weight.is_floating_point():
        raise RuntimeError(f"embedding_bag: weight has to be a floating point tensor, but got {weight.type()}")
    if mode not in ("sum", "mean", "max"):
        raise ValueError("mode has to be one of sum, mean or max")
    if mode == "max" and scale_grad_by_freq:
        raise ValueError("max mode does not support scaling the gradient by the frequency")
    if per_sample_weights is not None:
        if per_sample_weights.shape != input.shape:
            raise ValueError("embedding_bag: per_sample_weights must have the same shape as the input")
        if mode != "sum":
            raise NotImplementedError(f"embedding_bag: per_sample_weights is only supported for mode='sum', not {mode}")
        if per_sample_weights.dtype is not weight.dtype:
            raise RuntimeError("Expected weight and per_sample_weights to have the same type")
    bounds, indices = _bag_bounds(input, offsets, include_last_offset), input.flatten()
    computed(_check_bag_range, indices, len(weight))
    refuse_sparse(sparse)
    if max_norm is not None:
        embeddings.renormalise(weight, indices, max_norm, norm_type)
    shares = None if per_sample_weights is None else per_sample_weights.flatten()
    if (used := bounds[-1] - bounds[0]) < len(indices) or padding_idx is not None:
        (kept,) = np.nonzero(values_of(indices)[:used] != padding_row(padding_idx, len(weight)))
        bounds, places = kept.searchsorted(bounds), TENSORS.constant(kept)
        indices, shares = indices[places], None if shares is None else shares[places]
    sizes = bounds[1:] - bounds[:-1]
    if mode == "max":
        rows = embedding(indices, weight)
        values = rows.float() if rows.element_size() < 4 else rows
        rows = rows.gather(0, computed(_winners, values, TENSORS.constant(sizes[sizes > 0])))
        return rows.new_zeros(len(sizes), weight.size(1)).index_add_(0, TENSORS.constant(sizes.nonzero()[0]), rows)
    totals = embeddings.bag_totals(weight, indices, TENSORS.constant(bounds), shares, scale_grad_by_freq)
    return totals / TENSORS.constant(sizes.clip(1)[:, None]) if mode == "mean" else totals
