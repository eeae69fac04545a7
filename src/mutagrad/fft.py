"""Discrete Fourier transforms, as in `torch.fft`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple, Unpack

import numpy as np

from .core.dtypes import Array
from .core.registry import named
from .core.shapes import Shape, integers, wrap_dim
from .core.tensor import Tensor, check_tensor
from .ops import fourier
from .ops.creation import Options, make

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "hfft2", "hfftn", "ifft", "ifft2", "ifftn", "ifftshift",
    "ihfft", "ihfft2", "ihfftn", "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip

Several = int | Sequence[int] | None


def _dims_and_sizes(input: Tensor, s: Several, dim: Several) -> tuple[Shape, list[int]]:
    """The dimensions to transform, and the size asked for in each: -1 leaves it open."""
    if s is None and type(dim) is int and input._array.ndim:
        return (wrap_dim(dim, input._array.ndim),), [-1]
    sizes = None if s is None else list(integers((s,), "s"))
    if dim is not None:
        if not input.ndim:
            raise IndexError(f"Dimension specified as {dim} but tensor has no dimensions")
        dims = tuple([wrap_dim(d, input.ndim) for d in integers((dim,), "dim")])
    elif sizes is not None and len(sizes) > input.ndim:
        raise RuntimeError(f"Got shape with {len(sizes)} values but input tensor only has {input.ndim} dimensions.")
    else:
        dims = tuple(range(0 if sizes is None else input.ndim - len(sizes), input.ndim))
    if len(set(dims)) < len(dims):
        raise RuntimeError("FFT dims must be unique")
    if sizes is not None and len(sizes) != len(dims):
        raise RuntimeError("When given, dim and shape arguments must have the same length")
    return dims, sizes or [-1] * len(dims)


def _check_points(count: int) -> int:
    if count < 1:
        raise RuntimeError(f"Invalid number of data points ({count}) specified")
    return count


class _Transform(NamedTuple):
    """One family: the same transform over one, two or any number of dimensions."""

    name: str
    real: str  # which side is real, while the other is half a spectrum: "input", "output" or neither
    forward: bool
    doc: str

    def power(self, norm: str | None) -> float:
        powers = {None: 0, "backward": 0, "ortho": 0.5, "forward": 1}
        if norm not in powers:
            raise RuntimeError(f'Invalid normalization mode: "{norm}"')
        return powers[norm] if self.forward else 1 - powers[norm]

    def compute(self, input: Tensor, s: Several, dim: Several, norm: str | None) -> Tensor:
        if self.real == "input" and input._array.dtype.kind == "c":
            raise RuntimeError(f"{self.name} expects a real input tensor, but got {input.dtype.title}")
        power, signal = self.power(norm), fourier.as_signal(input)
        dims, asked = _dims_and_sizes(signal, s, dim)
        if not dims:
            if self.real:
                raise RuntimeError(f"{self.name}n must transform at least one axis")
            return signal.to(signal.dtype.to_complex(), copy=True)
        sizes = [_check_points(signal._array.shape[d] if size == -1 else size) for d, size in zip(dims, asked)]
        if self.real == "output":
            length = _check_points(2 * (sizes[-1] - 1)) if asked[-1] == -1 else sizes[-1]
            sizes[-1] = length // 2 + 1
        for d, size in zip(dims, sizes) if s is not None or self.real == "output" else ():
            signal = fourier.resized(signal, d, size)
        # Conjugating the spectrum reverses a transform's direction.
        if self.real == "input":
            spectrum = fourier.from_real(signal, dims, power)
            return spectrum if self.forward else spectrum.conj()
        if self.real == "output":
            return fourier.to_real(signal.conj() if self.forward else signal, dims, power, length)
        return fourier.whole(signal, dims, power, self.forward)

    def __call__(self, input: Tensor, s: Several, dim: Several, norm: str | None, out: Tensor | None) -> Tensor:
        check_tensor(input, self.name)
        result = self.compute(input, s, dim, norm)
        return result if out is None else Tensor._store_result(out, result, self.name)

    def functions(self) -> tuple[Callable[..., Tensor], Callable[..., Tensor], Callable[..., Tensor]]:
        def one(
            input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Tensor | None = None
        ) -> Tensor:
            return self(input, None if n is None else _check_points(operator.index(n)), operator.index(dim), norm, out)

        def two(
            input: Tensor,
            s: Several = None,
            dim: Several = (-2, -1),
            norm: str | None = None,
            *,
            out: Tensor | None = None,
        ) -> Tensor:
            return self(input, s, dim, norm, out)

        def many(
            input: Tensor, s: Several = None, dim: Several = None, norm: str | None = None, *, out: Tensor | None = None
        ) -> Tensor:
            return self(input, s, dim, norm, out)

        return (
            named(one, self.name, f"{self.doc}, of length `n` along one dimension."),
            named(two, f"{self.name}2", f"{self.doc}, of sizes `s` in two dimensions."),
            named(many, f"{self.name}n", f"{self.doc}, of sizes `s` in the given dimensions, or all."),
        )


fft, fft2, fftn = _Transform("fft", "", True, "The spectrum of a signal").functions()
ifft, ifft2, ifftn = _Transform("ifft", "", False, "The signal that has this spectrum").functions()
rfft, rfft2, rfftn = _Transform("rfft", "input", True, "Half the spectrum of a real signal").functions()
irfft, irfft2, irfftn = _Transform("irfft", "output", False, "The real signal that has this half spectrum").functions()
hfft, hfft2, hfftn = _Transform("hfft", "output", True, "The real spectrum of half a Hermitian signal").functions()
ihfft, ihfft2, ihfftn = _Transform("ihfft", "input", False, "Half the signal that has this real spectrum").functions()


def _frequencies(cycles: Array, n: int, d: float, options: Options) -> Tensor:
    def build(dtype: np.dtype) -> Array:
        if dtype.kind in "biu":
            raise RuntimeError("fftfreq requires a floating point or complex dtype")
        return (cycles / np.float64(n * d)).astype(dtype)

    if operator.index(n) < 0:
        raise RuntimeError(f"Trying to create tensor with negative dimension {n}")
    return make(build, options)


def fftfreq(n: int, d: float = 1.0, **options: Unpack[Options]) -> Tensor:
    """The frequency of each element of `fft`, for `n` samples that lie `d` apart."""
    return _frequencies(np.roll(np.arange(n) - n // 2, -(n // 2)), n, d, options)


def rfftfreq(n: int, d: float = 1.0, **options: Unpack[Options]) -> Tensor:
    """The frequency of each element of `rfft`, for `n` samples that lie `d` apart."""
    return _frequencies(np.arange(n // 2 + 1), n, d, options)


def _shifted(input: Tensor, dim: Several, direction: int) -> Tensor:
    check_tensor(input, "fftshift")
    dims = range(input.ndim) if dim is None else integers((dim,), "dim")
    return input.roll([direction * (input.size(d) // 2) for d in dims], list(dims))


def fftshift(input: Tensor, dim: Several = None) -> Tensor:
    """A spectrum reordered so that frequency 0 is in the middle."""
    return _shifted(input, dim, 1)


def ifftshift(input: Tensor, dim: Several = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _shifted(input, dim, -1)
