"""Batches of sequences that differ in length: padded, and packed for the recurrent layers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ... import ops
from ...core import dtypes
from ...core.dtypes import Array
from ...core.shapes import check_fits
from ...core.tensor import Tensor


class _Fields(NamedTuple):
    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None
    unsorted_indices: Tensor | None


def _converting(name: str) -> Callable[..., Any]:
    def convert(self: PackedSequence, *args: Any, **kwargs: Any) -> PackedSequence:
        data = getattr(self.data, name)(*args, **kwargs)
        return self if data is self.data else self._replace(data=data)

    convert.__name__, convert.__doc__ = name, f"The same sequences, with `Tensor.{name}` applied to their data."
    return convert


class PackedSequence(_Fields):
    """The steps of several sequences, longest first: step 0 of all, then step 1 of those that have one, and so on.

    `batch_sizes` counts the sequences at each step. `sorted_indices` gives each one's place in the original batch.
    """

    def __new__(
        cls,
        data: Any,
        batch_sizes: Tensor | None = None,
        sorted_indices: Tensor | None = None,
        unsorted_indices: Tensor | None = None,
    ) -> Self:
        if batch_sizes is None:
            data, batch_sizes = data[:2]
        if unsorted_indices is None:
            unsorted_indices = invert_permutation(sorted_indices)
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    to, cpu, cuda = map(_converting, ["to", "cpu", "cuda"])
    double, float, half = map(_converting, ["double", "float", "half"])
    long, int, short, char, byte = map(_converting, ["long", "int", "short", "char", "byte"])

    @property
    def is_cuda(self) -> bool:
        """Whether the data is on a GPU."""
        return self.data.is_cuda


def invert_permutation(permutation: Tensor | None) -> Tensor | None:
    """The permutation that undoes this one."""
    return None if permutation is None else ops.tensor(np.argsort(permutation.tolist()))


def _present(lengths: Array) -> Array:
    """For each step and each sequence: whether the sequence has that step."""
    return np.arange(lengths.max())[:, None] < lengths


def _places(present: Array, sorted_indices: Tensor | None) -> tuple[Tensor, Tensor]:
    """The step and the place in the padded batch of each packed element."""
    steps, ranks = map(ops.tensor, present.nonzero())
    return steps, ranks if sorted_indices is None else sorted_indices[ranks]


def pack_padded_sequence(
    input: Tensor, lengths: Tensor | Sequence[int], batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    """Pack a padded batch of (step, batch, ...). Unless `enforce_sorted` is false, the longest must come first."""
    counts = np.array(ops.as_tensor(lengths, dtype=dtypes.int64).tolist())
    padded = input.transpose(0, 1) if batch_first else input
    if counts.ndim != 1:
        raise RuntimeError(f"'lengths' argument should be a 1D CPU int64 tensor, but got {counts.ndim}D")
    if not input.numel():
        raise RuntimeError("Cannot pack empty tensors.")
    if len(counts) != padded.size(1):
        raise RuntimeError(
            f"Expected `len(lengths)` to be equal to batch_size, but got {len(counts)} (batch_size={padded.size(1)})"
        )
    if counts.min() <= 0:
        raise RuntimeError("Length of all samples has to be greater than 0, but found one in 'lengths' that is <= 0")
    if counts.max() > len(padded):
        raise RuntimeError(f"Expected `lengths` to be at most the {len(padded)} padded steps, but got {counts.max()}")
    if enforce_sorted and (np.diff(counts) > 0).any():
        raise RuntimeError(
            "`lengths` array must be sorted in decreasing order when `enforce_sorted` is True. "
            "Pass `enforce_sorted=False` to have it sorted."
        )
    order = np.argsort(-counts, kind="stable")
    present, sorted_indices = _present(counts[order]), None if enforce_sorted else ops.tensor(order)
    return PackedSequence(padded[_places(present, sorted_indices)], ops.tensor(present.sum(1)), sorted_indices)


def pad_packed_sequence(
    sequence: PackedSequence, batch_first: bool = False, padding_value: float = 0.0, total_length: int | None = None
) -> tuple[Tensor, Tensor]:
    """The padded batch in its original order, and the length of each sequence."""
    data, batch_sizes, sorted_indices, unsorted_indices = sequence
    present = _present(np.array(batch_sizes.tolist())).T
    steps, batch = present.shape
    if total_length is not None and total_length < steps:
        raise ValueError(
            "Expected total_length to be at least the length of the longest sequence in input, but got "
            f"total_length={total_length} and max sequence length being {steps}"
        )
    shape, places = (total_length or steps, batch), _places(present, sorted_indices)
    lengths = ops.tensor(present.sum(0))
    if batch_first and unsorted_indices is not None:  # PyTorch's result is then contiguous, and programs view it
        shape, places, batch_first = shape[::-1], places[::-1], False
    padded = data.new_full((*shape, *data.shape[1:]), padding_value).index_put_(places, data)
    return (
        padded.transpose(0, 1) if batch_first else padded,
        lengths if unsorted_indices is None else lengths[unsorted_indices],
    )


def pad_sequence(
    sequences: Tensor | Iterable[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    """Stack sequences of (step, ...), each padded to the length of the longest."""
    if not isinstance(sequences, Iterable):
        raise RuntimeError(f"Expected iterable for input sequences, but got arg of type: {type(sequences)}")
    sequences = list(sequences)
    if not sequences:
        raise RuntimeError("received an empty list of sequences")
    if padding_side not in ("left", "right"):
        raise RuntimeError(f"Expected padding_side to be one of left or right, but got {padding_side}.")
    steps, first = max(sequence.size(0) for sequence in sequences), sequences[0]
    shape = (len(sequences), steps) if batch_first else (steps, len(sequences))
    padded = first.new_full((*shape, *first.shape[1:]), padding_value)
    for position, sequence in enumerate(sequences):
        if sequence.ndim > first.ndim:  # an assignment would drop its leading dimensions of size 1
            check_fits(sequence.shape, (len(sequence), *first.shape[1:]))
        span = slice(0, len(sequence)) if padding_side == "right" else slice(steps - len(sequence), steps)
        padded[(position, span) if batch_first else (span, position)] = sequence
    return padded


def unpad_sequence(padded_sequences: Tensor, lengths: Tensor, batch_first: bool = False) -> list[Tensor]:
    """The sequences of a padded batch, each cut to its length."""
    sequences = padded_sequences.unbind(0 if batch_first else 1)
    return [sequence[: int(length)].clone() for sequence, length in zip(sequences, lengths, strict=True)]


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """Pack a list of sequences of (step, ...)."""
    return pack_padded_sequence(pad_sequence(sequences), [len(item) for item in sequences], False, enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    """The list that `pack_sequence` was given."""
    return unpad_sequence(*pad_packed_sequence(packed_sequences))
