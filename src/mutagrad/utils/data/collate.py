"""Turning samples into tensors."""

from __future__ import annotations

import copy
from collections.abc import Mapping, MutableMapping, MutableSequence, Sequence
from typing import Any

import numpy as np

from ... import ops
from ...core import dtypes
from ...core.foreign import refuse_pytorchs
from ...core.tensor import Tensor, wrap

_NOT_NUMBERS = "SUO"  # kinds of NumPy array


def default_convert(data: Any) -> Any:
    """A sample with the NumPy arrays and numbers in it turned into tensors."""
    if isinstance(data, np.ndarray | np.generic):
        return data if data.dtype.kind in _NOT_NUMBERS else ops.as_tensor(data)
    if isinstance(data, Mapping):
        return _like(data, {key: default_convert(data[key]) for key in data})
    if isinstance(data, Sequence) and not isinstance(data, str | bytes):
        return _like(data, [default_convert(item) for item in data])
    return data


def default_collate(batch: Sequence[Any]) -> Any:
    """One sample made of many: their tensors, arrays and numbers are stacked along a new first dimension."""
    first = batch[0]
    if isinstance(first, Tensor):
        return ops.stack(list(batch))
    if isinstance(first, np.ndarray) and first.dtype.kind not in _NOT_NUMBERS:
        if all(type(x) is np.ndarray and x.shape == first.shape and x.dtype == first.dtype for x in batch):
            return wrap(np.array(batch, dtypes.from_numpy(first.dtype).numpy, order="C"))
        return ops.stack([ops.as_tensor(array) for array in batch])
    if isinstance(first, str | bytes):
        return batch
    if isinstance(first, float | int | np.number | np.bool_):
        return ops.tensor(batch, dtype=dtypes.float64 if isinstance(first, float) else None)
    if isinstance(first, Mapping):
        return _like(first, {key: default_collate([sample[key] for sample in batch]) for key in first})
    if isinstance(first, Sequence):
        if any(len(sample) != len(first) for sample in batch):
            raise RuntimeError("each element in list of batch should be of equal size")
        return _like(first, [default_collate(column) for column in zip(*batch)])
    refuse_pytorchs(first)
    raise TypeError(
        "default_collate: batch must contain tensors, numpy arrays, numbers, dicts or lists; "
        f"found {first.dtype if isinstance(first, np.ndarray) else type(first)}"
    )


def _like(model: Any, contents: Any) -> Any:
    """A dict or a list as the type of `model`, where that type allows it. A plain tuple becomes a list."""
    if isinstance(model, tuple):
        return type(model)(*contents) if hasattr(model, "_fields") else contents
    try:
        if not isinstance(model, MutableMapping | MutableSequence):
            return type(model)(contents)
        result: Any = copy.copy(model)  # with whatever else it holds, such as a defaultdict's factory
        for key, value in contents.items() if isinstance(contents, dict) else enumerate(contents):
            result[key] = value
        return result
    except TypeError:
        return contents
