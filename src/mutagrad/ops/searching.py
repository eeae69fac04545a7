"""Where values belong, and where they occur."""

from __future__ import annotations

import numpy as np

from ..backends import lines
from ..core import dtypes
from ..core.dtypes import Array
from ..core.registry import function, function_and_method
from ..core.tensor import Tensor, check_tensor, wrap
from .arguments import number
from .convert import result_type
from .declare import Operand, RowMajor


def _bisect(sequences: Array, values: Array, right: bool) -> Array:
    """A binary search in every row at once, which NumPy lacks."""
    length = sequences.shape[-1]
    flat = sequences.reshape(-1)
    starts = np.arange(values.size // (values.shape[-1] or 1)).reshape(*values.shape[:-1], -1) * length
    passed = np.zeros(values.shape, np.int64)
    for power in reversed(range(length.bit_length())):
        trial = np.minimum(passed + (1 << power), length)
        probe = flat[starts + trial - 1]
        passed = np.where(probe > values if right else probe >= values, passed, trial)
    return passed


def _places(sequences: Array, values: Array, right: bool) -> Array:
    if sequences.ndim == 1:
        return lines.search(sequences, values, right)
    return _bisect(sequences, values, right) if values.size else np.zeros(values.shape, np.int64)


_searchsorted = RowMajor("searchsorted", _places, sequences=None, values=None, options=["right"])


def _comparable(first: Operand, second: Operand) -> list[Tensor]:
    """Both as tensors of the dtype that they are compared in."""
    if isinstance(first, Tensor) and isinstance(second, Tensor) and first._array.dtype is second._array.dtype:
        return [first, second]
    dtype = result_type(first, second)
    return [
        item.to(dtype) if isinstance(item, Tensor) else wrap(dtypes.scalar(number(item, "input"), dtype.numpy))
        for item in (first, second)
    ]


def _sorted_by(sequence: Tensor, sorter: Tensor) -> Tensor:
    check_tensor(sorter, "searchsorted", "sorter")
    if sorter.shape != sequence.shape:
        raise RuntimeError(
            "torch.searchsorted(): boundary and sorter must have the same size, but got boundary tensor "
            f"{list(sequence.shape)} and got sorter tensor {list(sorter.shape)}"
        )
    if sorter.dtype is not dtypes.int64:
        raise RuntimeError(
            f"torch.searchsorted(): sorter must be a tensor of long dtype but got dtype {sorter.dtype.title}"
        )
    return sequence.gather(-1, sorter)


@function(out=True)
def searchsorted(
    sorted_sequence: Tensor,
    input: Operand,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """For each value, the index at which it would go into its sorted row: before its equals, or after with `right`."""
    check_tensor(sorted_sequence, "searchsorted", "sorted_sequence")
    if side not in (None, "left", "right"):
        raise RuntimeError(f"torch.searchsorted(): side can only be 'left' or 'right' but got {side}")
    if right and side == "left":
        raise RuntimeError("torch.searchsorted(): side and right can't be set to opposites")
    sequence, values = _comparable(sorted_sequence, input)
    if not sequence._array.ndim:
        raise RuntimeError(
            "torch.searchsorted(): boundaries tensor should have positive dimension, but got 0 dimension"
        )
    if sequence._array.ndim > 1 and sequence.shape[:-1] != values.shape[:-1]:
        raise RuntimeError(
            "torch.searchsorted(): boundaries tensor should be 1 dimension or the first N-1 dimensions of boundaries "
            f"tensor and input value tensor must match, but we got boundaries tensor {list(sequence.shape)} and "
            f"input value tensor {list(values.shape)}"
        )
    if sequence._array.dtype.kind == "c":
        raise NotImplementedError(f"\"searchsorted\" not implemented for '{sequence.dtype.title}'")
    if sorter is not None:
        sequence = _sorted_by(sequence.detach(), sorter)
    places = _searchsorted(sequence, values, right or side == "right")
    return places.int() if out_int32 else places


@function(out=True)
def bucketize(input: Operand, boundaries: Tensor, *, out_int32: bool = False, right: bool = False) -> Tensor:
    """For each value, the index of its bucket among sorted boundaries."""
    check_tensor(boundaries, "bucketize", "boundaries")
    if boundaries.ndim != 1:
        raise RuntimeError(f"boundaries tensor must be 1 dimension, but got dim({boundaries.ndim})")
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


def _among(elements: Array, tests: Array, invert: bool) -> Array:
    if elements.size * tests.size > 1 << 15:  # with fewer pairs, all are compared before NumPy's own way gets going
        return np.isin(elements, tests, invert=invert)
    found = np.logical_or.reduce(np.equal.outer(tests.ravel(), elements))
    return ~found if invert else found


_isin = RowMajor("isin", _among, elements=None, test_elements=None, options=["invert"])


@function(out=True)
def isin(elements: Operand, test_elements: Operand, *, assume_unique: bool = False, invert: bool = False) -> Tensor:
    """Whether each element is among `test_elements`. The answer is right whether or not they are unique."""
    if not isinstance(elements, Tensor):
        check_tensor(test_elements, "isin", "test_elements")
    operands = _comparable(elements, test_elements)
    if operands[0]._array.dtype.kind in "bc":
        raise RuntimeError(f"Unsupported input type encountered for isin(): {operands[0].dtype.title}")
    return _isin(*operands, invert)


@function_and_method()
def argwhere(input: Tensor) -> Tensor:
    """The indices of the elements that are not zero, a row for each."""
    return input.nonzero()
