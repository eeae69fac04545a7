"""The short-time Fourier transform, its inverse, and the windows that they use."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from ..core.dtypes import Array
from ..core.lines import warn
from ..core.registry import function, function_and_method
from ..core.tensor import Tensor, check_tensor, wrap
from . import fourier
from .complex_numbers import view_as_real
from .creation import Options, make

_PADDINGS: dict[str, Any] = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}  # as NumPy calls them


def _window(symmetric: Callable[[int], Array], length: int, periodic: bool, options: Options) -> Tensor:
    if operator.index(length) < 0:
        raise RuntimeError(f"a window requires non-negative window_length, got window_length={length}")

    def build(dtype: np.dtype) -> Array:
        if dtype.kind in "biu":
            raise RuntimeError(f"a window expects floating point dtypes, got: {dtype}")
        return (symmetric(length + bool(periodic))[:length] if length > 1 else np.ones(length)).astype(dtype)

    return make(build, options)


@function()
def hamming_window(
    window_length: int, periodic: bool = True, alpha: float = 0.54, beta: float = 0.46, **options: Unpack[Options]
) -> Tensor:
    """`alpha - beta * cos(t)` over one period. A `periodic` window is a symmetric one less its last point."""
    return _window(lambda n: alpha - beta * np.cos(np.linspace(0, 2 * np.pi, n)), window_length, periodic, options)


@function()
def hann_window(window_length: int, periodic: bool = True, **options: Unpack[Options]) -> Tensor:
    """A raised cosine."""
    return _window(np.hanning, window_length, periodic, options)


@function()
def bartlett_window(window_length: int, periodic: bool = True, **options: Unpack[Options]) -> Tensor:
    """A triangle."""
    return _window(np.bartlett, window_length, periodic, options)


@function()
def blackman_window(window_length: int, periodic: bool = True, **options: Unpack[Options]) -> Tensor:
    """Blackman's sum of three cosines."""
    return _window(np.blackman, window_length, periodic, options)


@function()
def kaiser_window(window_length: int, periodic: bool = True, beta: float = 12.0, **options: Unpack[Options]) -> Tensor:
    """Kaiser's window, which a larger `beta` makes narrower."""
    return _window(lambda n: np.kaiser(n, beta), window_length, periodic, options)


def _framing(
    name: str, input: Tensor, n_fft: int, hop_length: int | None, win_length: int | None, window: Tensor | None
) -> tuple[int, Tensor]:
    """The hop, and the window in the middle of `n_fft` points."""
    hop, width = n_fft // 4 if hop_length is None else hop_length, n_fft if win_length is None else win_length
    if hop <= 0:
        raise RuntimeError(f"{name}: expected hop_length > 0, but got hop_length={hop}")
    if not 0 < width <= n_fft:
        raise RuntimeError(f"{name}: expected 0 < win_length <= n_fft, but got win_length={width}")
    if window is None:
        warn("A window was not provided. A rectangular window will be applied, which causes spectral leakage.")
        window = input.new_ones(width, dtype=input.dtype.to_real())
    check_tensor(window, name, "window")
    if window.shape != (width,):
        raise RuntimeError(
            f"{name}: expected a 1D window tensor of size equal to win_length={width}, "
            f"but got window with size {list(window.shape)}"
        )
    return hop, fourier.zero_padded(window, 0, (n_fft - width) // 2, (n_fft - width + 1) // 2)


def _centred(signal: Tensor, margin: int, mode: str) -> Tensor:
    length = signal.size(-1)
    if mode == "constant":
        return fourier.zero_padded(signal, -1, margin, margin)
    if mode not in _PADDINGS:
        raise NotImplementedError(f"Unrecognised padding mode {mode}")
    if not length or margin > {"reflect": length - 1, "circular": length}.get(mode, margin):
        raise RuntimeError(
            f"Padding size should be less than the corresponding input dimension, but got {margin} for {length}"
        )
    return signal.index_select(-1, wrap(np.pad(np.arange(length), margin, _PADDINGS[mode])))


@function_and_method()
def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Tensor:
    """The spectra of overlapping frames of a signal, or of a batch of them: (..., frequencies, frames)."""
    if input._array.dtype.kind in "biu" or input.ndim not in (1, 2):
        raise RuntimeError("stft: expected a 1D or 2D tensor of floating point or complex values")
    if center and align_to_window is not None:
        raise RuntimeError("stft align_to_window should only be set when center = false.")
    hop, window = _framing("stft", input, n_fft, hop_length, win_length, window)
    is_complex = input.is_complex() or window.is_complex()
    if return_complex is None and not is_complex:
        raise RuntimeError("stft requires the return_complex parameter be given for real inputs")
    if is_complex and onesided:
        raise RuntimeError("Cannot have onesided output if window or input is complex")
    signal = _centred(input, n_fft // 2, pad_mode) if center else input
    if n_fft > signal.size(-1):
        raise RuntimeError(f"stft: expected 0 < n_fft < {signal.size(-1)}, but got n_fft={n_fft}")
    if align_to_window and (spare := n_fft - (win_length or n_fft)):
        signal = fourier.zero_padded(signal, -1, spare // 2, spare - spare // 2)
    frames = fourier.as_signal(signal.unfold(-1, n_fft, hop) * window)
    along = (frames.ndim - 1,), 0.5 if normalized else 0
    halved = not is_complex if onesided is None else onesided
    spectra = (fourier.from_real(frames, *along) if halved else fourier.whole(frames, *along, True)).mT
    return spectra if return_complex in (None, True) else view_as_real(spectra)


def _overlap_add(frames: Tensor, hop: int) -> Tensor:
    """The sum of (..., frames, points), with each frame starting `hop` later than the one before."""
    *batch, count, points = frames.shape
    places = hop * np.arange(count)[:, None] + np.arange(points)
    total = frames.new_zeros(*batch, points + hop * (count - 1))
    return total.index_add_(-1, wrap(places.ravel()), frames.flatten(-2))


@function_and_method()
def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    """The signal whose `stft` is nearest to the input."""
    if not input.is_complex():
        raise RuntimeError("istft requires a complex-valued input tensor matching the output from stft")
    if input.ndim not in (2, 3) or not input.numel():
        raise RuntimeError(f"istft: expected a non-empty tensor with 2 or 3 dimensions, but got {list(input.shape)}")
    hop, window = _framing("istft", input, n_fft, hop_length, win_length, window)
    if hop > (win_length or n_fft):
        raise RuntimeError("istft: expected 0 < hop_length <= win_length")
    halved = input.size(-2) != n_fft if onesided is None else onesided
    if input.size(-2) != (expected := n_fft // 2 + 1 if halved else n_fft):
        raise RuntimeError(f"istft: expected the frequency dimension to be {expected}, but got {input.size(-2)}")
    along = (input.ndim - 1,), 0.5 if normalized else 1
    if return_complex and halved:
        raise RuntimeError("Cannot have onesided output if window or input is complex")
    if return_complex:
        frames = fourier.whole(input.mT, *along, False)
    elif window.is_complex():
        raise RuntimeError("Complex windows are incompatible with return_complex=False")
    else:
        frames = fourier.to_real(input.mT[..., : n_fft // 2 + 1], *along, n_fft)
    signal = _overlap_add(frames * window, hop)
    weights = _overlap_add(window.square().expand(input.size(-1), n_fft), hop)
    start = n_fft // 2 if center else 0
    kept = slice(start, len(weights) - start if length is None else start + length)
    if (weights[kept].abs() < 1e-11).any():
        raise RuntimeError("istft: window overlap add min: the windows leave some samples without any weight")
    signal = signal[..., kept] / weights[kept]
    if length is not None and length > signal.size(-1):
        warn("The length of signal is shorter than the length parameter. Result is being padded with zeros.")
        return fourier.resized(signal, -1, length)
    return signal
