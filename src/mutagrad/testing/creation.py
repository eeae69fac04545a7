"""Random tensors for tests."""

from __future__ import annotations

import math
from typing import Any

from .. import ops
from ..core import devices, dtypes
from ..core.tensor import Tensor


def make_tensor(
    *shape: Any,
    dtype: dtypes.dtype,
    device: devices.DeviceLike,
    low: float | None = None,
    high: float | None = None,
    requires_grad: bool = False,
    noncontiguous: bool = False,
    exclude_zero: bool = False,
    memory_format: devices.memory_format | None = None,
) -> Tensor:
    """A tensor of values drawn evenly from [low, high), which by default reach from -9 to 9 or as far as fits."""
    inexact = dtype.is_floating_point or dtype.is_complex
    if noncontiguous and memory_format is not None:
        raise ValueError("The parameters `noncontiguous` and `memory_format` are mutually exclusive")
    if requires_grad and not inexact:
        raise ValueError(f"`requires_grad=True` is not supported for boolean and integral dtypes, but got {dtype=}")
    sizes = list(shape[0] if len(shape) == 1 and isinstance(shape[0], list | tuple) else shape)
    if spaced := noncontiguous and math.prod(sizes) > 1:
        sizes[-1] *= 2
    low, high = _bounds(dtype, inexact, low, high)
    if inexact:
        result = ops.empty(sizes, dtype=dtype, device=device)
        (ops.view_as_real(result) if dtype.is_complex else result).uniform_(low, high)
    else:
        result = ops.randint(math.ceil(low), math.ceil(high), sizes, dtype=dtype, device=device)
    if exclude_zero:
        result[result == 0] = dtypes.finfo(dtype).tiny if inexact else 1
    if spaced:
        result = result[..., 1::2].detach()
    elif memory_format is not None:
        result = result.clone(memory_format=memory_format)
    return result.requires_grad_(requires_grad)


def _bounds(dtype: dtypes.dtype, inexact: bool, low: float | None, high: float | None) -> tuple[float, float]:
    least: float
    most: float
    if dtype is dtypes.bool_:
        least, most = 0, 2
    elif inexact:
        least, most = dtypes.finfo(dtype).min, dtypes.finfo(dtype).max
    else:
        least, most = dtypes.iinfo(dtype).min, min(dtypes.iinfo(dtype).max + 1, 2**63 - 1)
    low, high = -9 if low is None else low, (9 if inexact else 10) if high is None else high
    if math.isnan(low) or math.isnan(high):
        raise ValueError(f"`low` and `high` cannot be NaN, but got {low=} and {high=}")
    if low > high or (low == high and not inexact):
        raise ValueError(f"`low` must be less than `high`, but got {low} >= {high}")
    if high < least or low >= most:
        raise ValueError(f"The interval [{low}, {high}) does not intersect the values of {dtype}")
    return max(low, least), min(high, most)
