"""The rarer ways of making tensors, and the defaults that all factories follow."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from ..core import devices, dtypes, geometry
from ..core.devices import DeviceLike
from ..core.dtypes import Array, Number
from ..core.lines import warn
from ..core.registry import function, method
from ..core.shapes import integers, new_shape
from ..core.tensor import Tensor
from .convert import TYPE_NAMES
from .creation import Options, as_tensor, check_bounds, full, make, make_from, spaced
from .exchange import from_dlpack, frombuffer
from .memory import UntypedStorage


@function()
def logspace(start: Number, end: Number, steps: int, base: float = 10.0, **options: Unpack[Options]) -> Tensor:
    """`base` to the power of `steps` evenly spaced exponents from `start` to `end`."""
    return spaced(start, end, steps, float(base), options)


@function()
def range(start: float, end: float, step: float = 1, **options: Unpack[Options]) -> Tensor:
    """As `arange`, but with `end` included. Deprecated."""
    warn("torch.range is deprecated. Instead, use torch.arange, which produces values in [start, end).")
    first, last, gap = check_bounds(start, end, step)
    return make(lambda dtype: (first + gap * np.arange(math.floor((last - first) / gap) + 1)).astype(dtype), options)


@function()
def scalar_tensor(s: Number, **options: Unpack[Options]) -> Tensor:
    """A tensor with no dimensions, by default of the default dtype."""
    options["dtype"] = options.get("dtype") or dtypes.get_default_dtype()
    return full((), s, **options)


def _strided(size: Sequence[int], stride: Sequence[int], dtype: np.dtype) -> Array:
    shape, steps = new_shape((size,)), integers((stride,), "stride")
    if len(shape) != len(steps):
        raise RuntimeError(
            f"dimensionality of sizes ({len(shape)}) must match dimensionality of strides ({len(steps)})"
        )
    if min(steps, default=0) < 0:
        raise RuntimeError(f"Negative strides are not supported, got strides {list(steps)}")
    return geometry.zeros_strided(shape, tuple([step * dtype.itemsize for step in steps]), dtype)


@function()
def empty_strided(size: Sequence[int], stride: Sequence[int], **options: Unpack[Options]) -> Tensor:
    """A tensor of unspecified values, with these strides."""
    return make(lambda dtype: _strided(size, stride, dtype), options)


@method()
def new_empty_strided(input: Tensor, size: Sequence[int], stride: Sequence[int], **options: Unpack[Options]) -> Tensor:
    """`empty_strided`, with this one's dtype."""
    return make_from(input, lambda dtype: _strided(size, stride, dtype), options)


def _shared(obj: Any, dtype: dtypes.dtype | None) -> Tensor | None:
    """A tensor on the memory of `obj`, if it has any."""
    if isinstance(obj, Tensor | np.ndarray):
        return as_tensor(obj)
    if isinstance(obj, UntypedStorage):
        return obj._bytes().view(dtype or dtypes.get_default_dtype())
    if hasattr(obj, "__dlpack__") or type(obj).__name__ == "PyCapsule":
        return from_dlpack(obj)
    if isinstance(obj, np.generic):
        return None
    try:
        buffer = memoryview(obj)
    except TypeError:
        return None
    return frombuffer(buffer, dtype=dtype or dtypes.get_default_dtype())


@function()
def asarray(
    obj: Any,
    *,
    dtype: dtypes.dtype | None = None,
    device: DeviceLike = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
) -> Tensor:
    """`obj` as a tensor. `copy` demands or forbids a copy; by default memory is shared where it can be."""
    shared = _shared(obj, dtype)
    if copy is False and shared is None:
        raise ValueError("can't alias arbitrary sequence into a tensor.")
    if copy is False and shared is not None and dtype not in (None, shared.dtype):
        raise ValueError(f"can't alias tensor with dtype '{shared.dtype.title}' into dtype '{dtype}'.")
    result = as_tensor(obj, dtype, device) if shared is None else shared.to(device=device, dtype=dtype, copy=bool(copy))
    if requires_grad is None or requires_grad == result.requires_grad:
        return result
    return result.requires_grad_() if requires_grad else result.detach()


@function()
def get_default_device() -> devices.device:
    """Where new tensors are made: the CPU."""
    return devices.CPU


@function()
def set_default_device(device: DeviceLike) -> None:
    """Refuse any default but the CPU."""
    devices.check_device(device)


@function()
def set_default_tensor_type(t: type | str) -> None:
    """`set_default_dtype`, given a type such as `DoubleTensor` or its name."""
    dtype = TYPE_NAMES.get(t) if isinstance(t, str) else getattr(t, "dtype", None)
    if not isinstance(dtype, dtypes.dtype):
        raise TypeError(f"invalid type object: {t!r}")
    dtypes.set_default_dtype(dtype)


@function()
def fill(input: Tensor, value: Tensor | Number) -> Tensor:
    """A tensor like `input`, with one value in every element."""
    return input.clone().fill_(value)
