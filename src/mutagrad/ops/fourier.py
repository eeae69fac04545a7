"""The three Fourier transforms that `fft` and `stft` are built on. Each one's gradient is another of them.

`power` says what the result is divided by: the number of points to the power 0, 0.5 or 1.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from ..backends import get_num_threads
from ..backends.copies import HUGE
from ..core import dtypes
from ..core.dtypes import Array
from ..core.op import Op
from ..core.shapes import Shape
from ..core.tensor import Tensor
from ..core.xp import Namespace, Value
from .joining import cat


@cache
def _routine(name: str, power: float) -> Callable[..., Array]:
    import scipy.fft  # on first use: importing it takes longer than all of this package

    undivided, divided = ("forward", "backward") if name.startswith("i") else ("backward", "forward")
    return partial(getattr(scipy.fft, name), norm={0: undivided, 0.5: "ortho", 1: divided}[power])


def _transform(name: str, a: Array, dim: Shape, power: float, sizes: Shape | None = None) -> Array:
    workers = get_num_threads() if a.size >= HUGE else 1
    if len(dim) == 1:  # which takes half the time to start
        return _routine(name, power)(a, sizes and sizes[0], dim[0], workers=workers)
    return _routine(f"{name}n", power)(a, sizes, dim, workers=workers)


def _multiplicity(xp: Namespace, like: Value, dim: int, size: int) -> Value:
    """How often each frequency of a half spectrum occurs in the whole one, laid along `dim`."""
    array = xp.raw(like)
    counts = np.ones(size // 2 + 1, array.real.dtype)
    counts[1 : (size + 1) // 2] = 2
    return xp.constant(counts.reshape(-1, *[1] * (array.ndim - dim - 1)))


def _from_real_rule(xp: Namespace, g: Value, a_shape: Shape, dim: Shape, power: float) -> Value:
    size = a_shape[dim[-1]]
    return xp.fft_to_real(g * (1 / _multiplicity(xp, g, dim[-1], size)), dim, power, size)


def _to_real(a: Array, dim: Shape, power: float, size: int) -> Array:
    return _transform("irfft", a, dim, power, (*[a.shape[d] for d in dim[:-1]], size))


def _to_real_rule(xp: Namespace, g: Value, dim: Shape, power: float, size: int) -> Value:
    return xp.fft_from_real(g, dim, power) * _multiplicity(xp, g, dim[-1], size)


whole = Op(
    "fft", lambda a, dim, power, forward: _transform("fft" if forward else "ifft", a, dim, power),
    a=lambda xp, g, dim, power, forward: xp.fft(g, dim, power, not forward),
    options=["dim", "power", "forward"], fresh=True, node="FftC2CBackward0",
)  # fmt: skip
# The last dimension in `dim` holds half a spectrum: `size // 2 + 1` frequencies.
from_real = Op(
    "fft_from_real", lambda a, dim, power: _transform("rfft", a, dim, power),
    a=_from_real_rule, options=["dim", "power"], checks=["a"], fresh=True, node="FftR2CBackward0",
)  # fmt: skip
to_real = Op("fft_to_real", _to_real, a=_to_real_rule, options=["dim", "power", "size"], node="FftC2RBackward0")


def as_signal(input: Tensor) -> Tensor:
    """The tensor in a dtype that can be transformed."""
    if dtypes.is_half(input._array.dtype):
        raise RuntimeError(f"Unsupported dtype {input.dtype.title}")
    return input.to(dtypes.get_default_dtype()) if input._array.dtype.kind in "biu" else input


def zero_padded(input: Tensor, dim: int, before: int, after: int) -> Tensor:
    """The tensor with zeros added at both ends of one dimension."""
    if not (before or after):
        return input
    zeros = [input.new_zeros(*input.shape[:dim], count, *input.shape[dim:][1:]) for count in (before, after)]
    return cat([zeros[0], input, zeros[1]], dim)


def resized(input: Tensor, dim: int, size: int) -> Tensor:
    """The tensor cut short, or filled up with zeros, to `size` along `dim`."""
    missing = size - input._array.shape[dim]
    return input.narrow(dim, 0, size) if missing < 0 else zero_padded(input, dim, 0, missing)
