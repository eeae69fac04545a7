"""One-line programs against PyTorch: edges of domains, arguments, factories, and refusals."""

from math import inf, nan

import pytest
import torch
from ops.judging import assert_all_close, attempt, on_both
from ops.snippets import lines, scope

import mutagrad

EDGES = [-inf, -2.5, -2.0, -1.0, -0.0, 0.0, 1e-3, 0.5, 1.0, 30.0, inf, nan]
AT_EDGES = """
    e.asinh(), e.acosh(), e.atanh(), e.sinc(), e.angle(), e.signbit(), e.erfc(), e.erfinv()
    e.lgamma(), e.digamma()
    e.logit(), e.logit(0.1), e.nan_to_num(), e.nan_to_num(1, 2, 3)
    e[:-2].frexp()
    e.xlogy(e[:, None]), torch.xlogy(0, e), torch.special.xlog1py(e, e[:, None])
    e.fmax(e[:, None]), e.fmin(e[:, None]), e.copysign(e[:, None]), e.nextafter(e[:, None])
    e.heaviside(e[:, None]), e.ldexp(k[:, None] * 3), e.logaddexp2(e[:, None])
    torch.special.entr(e), torch.special.ndtri(e), torch.special.log_ndtr(e), torch.special.erfcx(e)
    torch.special.i0e(e), torch.special.i1e(e), torch.special.spherical_bessel_j0(e)
    e[[1, 6, 7, 9]].polygamma(1), e[[1, 6, 7, 9]].polygamma(4), e.polygamma(0), e[6:-1].polygamma(1)
    torch.view_as_real(torch.complex(e, e[:, None]))
"""
PROGRAMS = """
    torch.logspace(0, 2, 5), torch.logspace(1, 3, 3, 2, dtype=torch.int64), torch.logspace(0, 1j, 2)
    torch.range(1, 4), torch.range(0, 1, 0.3), torch.scalar_tensor(2), torch.scalar_tensor(2, dtype=torch.int8)
    torch.empty_strided((2, 3), (1, 4)).stride(), i.new_empty_strided((2,), (3,)).zero_()
    torch.asarray([1, 2]), torch.asarray(np.float32(2)), torch.asarray(bytearray(8)), torch.asarray(i, dtype=x.dtype)
    torch.asarray(x).data_ptr() == x.data_ptr(), torch.asarray(x, copy=True).data_ptr() == x.data_ptr()
    torch.asarray([1.0], requires_grad=True).requires_grad, torch.asarray(np.arange(3), copy=False)
    x.get_device(), x.is_pinned(), x.is_mps, x.is_xpu, x.is_meta, x.is_cpu, x.is_conj(), x.is_neg()
    torch.get_default_device().type == "cpu", torch.set_default_device("cpu"), torch.set_default_device(None)
    [getattr(torch, f"{name}_window")(n) for name in ("hann", "hamming", "bartlett", "kaiser") for n in (0, 1, 6)]
    torch.blackman_window(5, False), torch.hamming_window(5, True, 0.6, 0.3), torch.kaiser_window(5, False, 3.0)
    [getattr(windows, name)(6, sym=sym) for name in windows.__all__ if "l_cos" not in name for sym in (True, False)]
    windows.general_cosine(5, a=[0.5, 0.3]), windows.exponential(4, center=1, tau=2, sym=False)
    torch.fft.fftfreq(5), torch.fft.fftfreq(4, 0.5), torch.fft.rfftfreq(5, d=2), torch.fft.fftfreq(0)
    [getattr(torch.fft, name + "n")(x, (5, 2), (1, 0), "forward") for name in ("fft", "ihfft", "hfft", "irfft")]
    torch.fft.fft(i, 2, 0), torch.fft.irfft(x, 1), torch.fft.fftn(x, dim=()), torch.fft.ifftn(x, s=(-1, 2))
    [w.stft(8, pad_mode=mode, return_complex=True) for mode in ("reflect", "constant", "replicate", "circular")]
    w.stft(8, 3, 5, w[:5], False, normalized=True, onesided=False, return_complex=False)
    w.stft(8, 3, 4, w[:4], False, return_complex=True, align_to_window=True)
    (w * 1j).expand(2, -1).stft(6), w.stft(6, window=w[:6] * 1j)
    [w.stft(7, return_complex=True).istft(7, length=length, normalized=True) for length in (None, 9, 40)]
    (w * 1j).stft(8).istft(8, center=False, return_complex=True), (w + 1j).expand(2, -1).stft(8).istft(8)
    x.__rdiv__(2), torch.float_power(2, i), torch.special.zeta(2, v), torch.special.legendre_polynomial_p(x, 3)
"""
REFUSALS = """
    torch.fft.fft(x, 0)                     | Invalid number of data points (0)
    torch.fft.irfft(x[:, :1])               | Invalid number of data points (0)
    torch.fft.fft(x, norm="none")           | Invalid normalization mode
    torch.fft.fft(x.half())                 | Unsupported dtype Half
    torch.fft.fft(x, dim=2)                 | Dimension out of range
    torch.fft.rfft(x * 1j)                  | expects a real input tensor
    torch.fft.fftn(x, dim=(0, -2))          | FFT dims must be unique
    torch.fft.fftn(x, (2,), (0, 1))         | must have the same length
    torch.fft.fft2(v)                       | Dimension out of range
    w.stft(8)                               | requires the return_complex parameter
    w.stft(8, window=v, return_complex=True) | expected a 1D window tensor
    w.stft(64, return_complex=True)         | Padding size should be less than
    x.istft(2)                              | requires a complex-valued input
    (x * 1j).istft(2, 1, window=k * 0.0)    | window overlap add min
    torch.view_as_complex(x)                | must have a last dimension of size 2
    torch.view_as_complex(x[:, :2])         | stride divisible by 2
    torch.view_as_complex(v[1:])            | storage_offset divisible by 2
    torch.view_as_real(x)                   | only supported for complex tensors
    torch.complex(x, x.double())            | Expected object of scalar type Float
    torch.polygamma(-1, x)                  | does not support negative n
    x.mvlgamma_(0)                          | p has to be greater than or equal to 1
    x.float_power_(2)                       | requires dtype Double
    x.heaviside(i)                          | different dtypes
    i.frexp()                               | only supports floating-point dtypes
    torch.asarray([1], copy=False)          | can't alias arbitrary sequence
    torch.hann_window(-1)                   | non-negative window_length
    x.bfloat16().numpy()                    | unsupported ScalarType BFloat16
"""


def run(code, library):
    signal = library.arange(20.0).sin()
    edges = library.tensor(EDGES, dtype=library.float64)
    return eval(code, scope(library) | {"e": edges, "w": signal, "windows": library.signal.windows})


@pytest.mark.parametrize("code", lines(AT_EDGES + PROGRAMS))
def test_program(code):
    assert_all_close(*on_both(lambda library: run(code, library)))


@pytest.mark.parametrize("line", lines(REFUSALS))
def test_refused(line):
    code, phrase = (part.strip() for part in line.split(" | "))
    ours, theirs = (attempt(lambda library: run(code, library), library) for library in (mutagrad, torch))
    assert phrase in str(theirs), "PyTorch words it differently"
    assert isinstance(ours, type(theirs))
    assert phrase in str(ours)


@pytest.mark.parametrize("name", ["sinc", "i1", "i1e", "i0e", "logit", "log_ndtr"])
def test_gradient_at_awkward_points(name):
    def gradient(library):
        x = library.tensor([-40.0, 0.0, 0.009, 0.011, 1.0], dtype=library.float64, requires_grad=True)
        return library.autograd.grad(getattr(library.special, name)(x).sum(), x)

    assert_all_close(*on_both(gradient))


@pytest.mark.parametrize(
    "write",
    [
        "torch.view_as_real(z)[0, 1] *= x[1, 1]",
        "torch.view_as_real(z).mul_(x)",
        "torch.view_as_complex(y)[1:].mul_(z[:2])",
        "torch.view_as_complex(y).imag.copy_(z.abs())",
        "torch.view_as_complex(torch.view_as_real(z)[1:]).exp_()",
        "pairs = torch.view_as_real(z); z *= 2j; y = pairs * y",
    ],
)
def test_writes_through_complex_views(write):
    def outcome(library):
        x = library.linspace(1, 2, 6).reshape(3, 2).requires_grad_()
        names = {"torch": library, "x": x, "y": x * x, "z": library.complex(x[:, 0], x[:, 1].sin())}
        exec(write, names)
        loss = names["y"].square().sum() + (names["z"] ** 2).imag.sum()
        return names["y"], names["z"], *library.autograd.grad(loss, x)

    assert_all_close(*on_both(outcome))


def test_default_tensor_type():
    try:
        mutagrad.set_default_tensor_type(mutagrad.DoubleTensor)
        assert mutagrad.zeros(1).dtype is mutagrad.float64
    finally:
        mutagrad.set_default_tensor_type("torch.FloatTensor")
    with pytest.raises(RuntimeError, match="runs on the CPU"):
        mutagrad.set_default_device("cuda")
