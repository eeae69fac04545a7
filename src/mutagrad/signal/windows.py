"""Windows of `M` points. They are symmetric, for filter design, unless `sym=False` makes them periodic."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Unpack

import numpy as np

from ..core import dtypes
from ..core.dtypes import Array
from ..core.registry import named
from ..core.tensor import Tensor
from ..ops.creation import Options, make

__all__ = [
    "bartlett", "blackman", "cosine", "exponential", "gaussian", "general_cosine", "general_hamming", "hamming", "hann",
    "kaiser", "nuttall",
]  # fmt: skip


def _window(name: str, M: int, sym: bool, options: Options, *shape: Any) -> Tensor:
    import scipy.signal

    def build(dtype: np.dtype) -> Array:
        if dtype not in (dtypes.FLOAT32, dtypes.FLOAT64):
            raise ValueError(f"{name} expects float32 or float64 dtypes, got: {dtype}")
        return getattr(scipy.signal.windows, name)(M, *shape, sym=sym).astype(dtype)

    if M < 0:
        raise ValueError(f"{name} requires non-negative window length, got M={M}")
    return make(build, options)


def _fixed(name: str, doc: str) -> Callable[..., Tensor]:
    def window(M: int, *, sym: bool = True, **options: Unpack[Options]) -> Tensor:
        return _window(name, M, sym, options)

    return named(window, name, doc)


bartlett = _fixed("bartlett", "A triangle.")
blackman = _fixed("blackman", "Blackman's sum of three cosines.")
cosine = _fixed("cosine", "One arch of a sine.")
hamming = _fixed("hamming", "A cosine raised so that it ends at 0.08.")
hann = _fixed("hann", "A cosine raised so that it ends at 0.")
nuttall = _fixed("nuttall", "Nuttall's sum of four cosines.")


def exponential(
    M: int, *, center: float | None = None, tau: float = 1.0, sym: bool = True, **options: Unpack[Options]
) -> Tensor:
    """`exp(-abs(n - center) / tau)`."""
    if tau <= 0:
        raise ValueError(f"Tau must be positive, got: {tau} instead.")
    return _window("exponential", M, sym, options, center, tau)


def gaussian(M: int, *, std: float = 1.0, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    """A bell curve."""
    if std <= 0:
        raise ValueError(f"Standard deviation must be positive, got: {std} instead.")
    return _window("gaussian", M, sym, options, std)


def general_cosine(M: int, *, a: Iterable[float], sym: bool = True, **options: Unpack[Options]) -> Tensor:
    """A sum of cosines with the weights `a`, and alternating signs."""
    if not (weights := list(a)):
        raise ValueError("Coefficients cannot be empty")
    return _window("general_cosine", M, sym, options, weights)


def general_hamming(M: int, *, alpha: float = 0.54, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    """`alpha - (1 - alpha) * cos(t)` over one period."""
    return _window("general_hamming", M, sym, options, alpha)


def kaiser(M: int, *, beta: float = 12.0, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    """Kaiser's window, which a larger `beta` makes narrower."""
    if beta < 0:
        raise ValueError(f"beta must be non-negative, got: {beta} instead.")
    return _window("kaiser", M, sym, options, beta)
