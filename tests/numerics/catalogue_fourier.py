"""Fourier transforms."""

from ops.harness import X, call, case

DIFFERENCES = {
    "strides": "PyTorch lays the transformed dimensions out innermost",
    "empty": "PyTorch's FFT library refuses an empty batch",
    **dict.fromkeys(["aliasing", "grad_fn", "strict"], "PyTorch composes it differently, of views too"),
}
FAMILIES = "fft", "ifft", "rfft", "irfft", "hfft", "ihfft"


def round_trip(torch, x, window):
    spectra = torch.stft(x, 4, 2, window=window, return_complex=True)
    return torch.istft(spectra * spectra, 4, 2, window=window)


CASES = [
    *[call(f"fft.{name}", X(2, 4), but=DIFFERENCES) for name in FAMILIES],
    *[call(f"fft.{name}2", X(2, 4), (3, 3), norm="ortho", but=DIFFERENCES) for name in FAMILIES],
    *[call(f"fft.{name}", X(2, 3), but=DIFFERENCES) for name in ("fftshift", "ifftshift")],
    case("stft and istft", round_trip, X(7), X(4, domain=(0.5, 1)), but=DIFFERENCES),
]
