"""Python and NumPy data as arrays, with the dtypes that PyTorch infers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from . import dtypes
from .capture import values_of
from .dtypes import Array, Number
from .state import thread
from .tensor import Tensor

DEEPEST = 64  # NumPy's limit on dimensions
_NUMBERS = {bool: False, int: 0, float: 0.0, complex: 0j}


def as_seen(tensor: Tensor) -> Array:
    """For values that leave for Python: under an interceptor they pass through an op first, so that it sees them."""
    return values_of(tensor if thread.state.interceptor is None else tensor.detach().clone())


def _gather(data: Any, kinds: set[np.dtype], depth: int = 0) -> Any:
    """`data` with each tensor replaced by its array. The dtypes found are added to `kinds`."""
    if isinstance(data, Tensor):
        data = as_seen(data)
        data = data if data.size != 1 or not depth else data.reshape(())
    if isinstance(data, np.ndarray | np.generic):
        kinds.add(dtypes.from_numpy(data.dtype.newbyteorder("=")).numpy)
        return data
    if isinstance(data, Number):
        kinds.add(dtypes.of_number(data))
        return data
    if isinstance(data, str) and depth:
        raise ValueError("too many dimensions 'str'")
    if isinstance(data, str | bytes):
        raise TypeError(f"new(): invalid data type '{type(data).__name__}'")
    if not isinstance(data, Sequence):
        if hasattr(data, "__array__"):
            return _gather(np.asarray(data), kinds, depth)
        raise RuntimeError(f"Could not infer dtype of {type(data).__name__}")
    if depth >= DEEPEST:
        raise ValueError(f"too many dimensions '{type(data).__name__}'")
    types = set(map(type, data))
    if types.issubset(_NUMBERS):
        kinds.update(dtypes.of_number(_NUMBERS[kind]) for kind in types)
        return data
    return [_gather(item, kinds, depth + 1) for item in data]


def _ragged(data: Any, dim: int = 0) -> Exception:
    rows = [row for row in data if isinstance(row, Sequence) or np.ndim(row)]
    for row in rows:
        if len(row) != len(rows[0]):
            return ValueError(f"expected sequence of length {len(rows[0])} at dim {dim + 1} (got {len(row)})")
    if len(rows) < len(data) or not rows:
        return TypeError(f"some items at dim {dim} are sequences, but one is not a sequence")
    return _ragged([item for row in rows for item in row], dim + 1)


def array_from(data: Any, dtype: np.dtype | None) -> Array:
    """A fresh array of `data`, in `dtype` or else the one that its elements promote to."""
    kinds: set[np.dtype] = set()
    plain = _gather(data, kinds)
    found = reduce(dtypes.promote, kinds) if kinds else dtypes.to_numpy(None)
    dtype = found if dtype is None else dtype
    if isinstance(plain, np.ndarray | np.generic):
        with np.errstate(all="ignore"):
            return dtypes.cast(np.asarray(plain), dtype)
    if found.kind == "c" and dtype.kind not in "cb":
        raise TypeError("must be real number, not complex")
    try:
        with np.errstate(all="ignore"):
            array = np.array(plain, None if dtype.kind in "iu" else dtype)
    except ValueError:
        raise _ragged(plain) from None
    if dtype.kind not in "iu":
        return array
    if not array.size or array.dtype == dtype:
        return array.astype(dtype)
    extremes = array.min(), array.max()
    if found.kind == "i" and not np.can_cast(array.dtype, np.int64):  # NumPy may have resorted to floats
        if dtype != np.uint64 or extremes[0] < 0 or array.dtype.kind == "O":
            raise ValueError("Overflow when unpacking long long")
        return np.array(plain, dtype)
    for extreme in extremes:
        dtypes.scalar(np.asarray(extreme).item(), dtype)  # refuses what does not fit
    return array.astype(dtype)
