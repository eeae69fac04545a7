"""Tensors to and from Python numbers, NumPy, DLPack and the libraries built on them."""

import numpy as np
import pytest
import torch
from tensors.twins import agree, both_refuse, lines, refusals

import mutagrad as t

WORKS = """
a = np.zeros((2, 3)); x = t.from_numpy(a.T[1:]); x += 1; a[0] += 1; x, a
x = t.zeros(2, 3); a = x.t()[1:].numpy(); a += 1; x[0] += 1; x, a, a.strides
[t.from_numpy(np.ones(2, d)) for d in "?bBhHiIlLqefdFD"], t.from_numpy(np.array(1.0)), t.from_numpy(np.ones((0, 2)))
[t.from_numpy(np.ones(2, d)) + t.ones(2) for d in "qf"]
a = np.zeros(4); x = t.from_numpy(a); a.shape = (2, 2); x
x = t.ones(2); np.asarray(x)[0] = 5; np.array(x)[1] = 5; x, np.asarray(x, "i4"), np.array([x, x]), np.array(list(x))
t.ones(2, requires_grad=True).numpy(force=True), t.zeros(0).numpy(), t.tensor(True).numpy()
x = t.tensor([1.0, 4.0]); np.sqrt(x), np.add(x, 1), x * np.ones(2), np.concatenate([x, x]), np.dot(x, x)
x = t.tensor([1.0, 4.0]); np.allclose(x, x), np.ones(3)[t.tensor([0, 1])], np.shape(x), np.stack([x, x]), np.argmax(x)
a = np.zeros(2); a[:] = t.ones(2); a[0] = t.tensor(3.0); a
b = bytearray(8); x = t.frombuffer(b, dtype=t.int16, count=2, offset=2); x += 1; x, b
a = np.zeros((2, 3)); x = t.from_dlpack(a.T); x += 1; x, a
x = t.zeros(2, 3); a = np.from_dlpack(x.t()); x += 1; a, tuple(map(int, x.__dlpack_device__()))
x = t.zeros(2); y = t.from_dlpack(x); y += 1; x
x = t.zeros(2); y, z = t.from_dlpack(x, copy=True), t.from_dlpack(x, device="cpu"); z += 1; x, y
x = t.zeros(2); y = t.from_dlpack(t.to_dlpack(x)); y += 1; x
x = t.zeros(2); y = t.utils.dlpack.from_dlpack(t.utils.dlpack.to_dlpack(x)); y += 1; x
t.tensor([[2.5]]).item(), t.tensor(True).item(), t.tensor(1j).item(), t.ones(2, 1).tolist(), t.tensor(3).tolist()
float(t.tensor([2])), int(t.tensor(-2.7)), complex(t.tensor(1j)), bool(t.tensor([0.0]))
1 in t.arange(3), 5 in t.ones(1)
import math; math.sqrt(t.tensor(4.0)), sum(t.ones(2)), sorted(t.tensor([2, 1])), list(reversed(t.arange(2)))
"""
REFUSED = """
t.from_numpy([1])  # expected np.ndarray (got list)
t.from_numpy(np.ones(2)[::-1])  # negative strides
t.from_numpy(np.ones(2, ">f4"))  # byte order
t.from_numpy(np.array(["a"]))  # can't convert np.ndarray of type
t.from_numpy(np.ones(2, "i1, f4")["f1"])  # not a multiple of the element byte size
t.frombuffer(bytearray(3), dtype=t.int16)  # multiple of element size
t.ones(2, requires_grad=True).numpy()  # Use tensor.detach().numpy() instead
np.asarray(t.ones(2, requires_grad=True))  # requires grad
np.from_dlpack(t.ones(2, requires_grad=True))  # require gradient
t.ones(2).item()  # cannot be converted to Scalar
float(t.ones(2))  # only one element tensors
float(t.tensor(1j))  # without overflow
bool(t.ones(2))  # more than one value is ambiguous
bool(t.ones(0))  # no values is ambiguous
[1][t.tensor(0.0)]  # only integer tensors
f"{t.ones(2):.2f}"  # unsupported format string
"a" in t.ones(2)  # only supports Tensor or scalar
"""


@pytest.mark.parametrize("code", lines(WORKS))
def test_works_as_in_pytorch(code):
    agree(code)


@pytest.mark.parametrize(("code", "phrase"), refusals(REFUSED))
def test_refused_as_in_pytorch(code, phrase):
    both_refuse(code, phrase)


@pytest.mark.parametrize(("source", "target"), [(torch, t), (t, torch)])
@pytest.mark.parametrize("dtype", ["bool", "int32", "float16", "float64", "complex64"])
def test_dlpack_shares_memory_with_pytorch(source, target, dtype):
    x = source.zeros(3, 4, dtype=getattr(source, dtype)).t()[1:]
    y = target.from_dlpack(x)
    y[0] = 1
    assert (x.tolist(), x.stride(), str(x.dtype)) == (y.tolist(), y.stride(), str(y.dtype))


@pytest.mark.parametrize("export", [t.Tensor.numpy, np.asarray, np.from_dlpack, torch.from_dlpack])
@pytest.mark.parametrize("early", [False, True])
def test_writes_from_outside_do_not_change_the_gradient(export, early):
    weight, x = t.ones(2, requires_grad=True), t.full((2,), 3.0)
    outside = export(x) if early else None
    loss = (weight * x).sum()
    (outside if early else export(x))[:] = 0
    loss.backward()
    assert (weight.grad.tolist(), x.tolist()) == ([3, 3], [0, 0])


def test_read_only_memory_is_not_written():
    with pytest.raises(RuntimeError, match="read-only"):
        t.frombuffer(bytes(8), dtype=t.float32).add_(1)


def test_unaligned_memory_computes_correctly():
    x = t.frombuffer(bytearray(1 + 4 * 64 * 64), dtype=t.float32, offset=1).view(64, 64).fill_(1)
    assert (x @ x).sum().item() == 64**3


def test_matplotlib_accepts_tensors():
    from matplotlib.figure import Figure

    axes, x = Figure().subplots(), t.linspace(0, 1, 4)
    (line,) = axes.plot(x, x * 2)
    axes.scatter(x, x, c=x), axes.imshow(t.eye(3)), axes.hist(x), axes.bar(t.arange(4), x), axes.plot(list(x))
    assert line.get_xydata()[-1].tolist() == [1, 2]


def test_scipy_and_scikit_learn_accept_tensors():
    from scipy import linalg, special
    from sklearn.linear_model import LinearRegression
    from sklearn.metrics import accuracy_score

    x = t.arange(4.0)
    assert linalg.solve(t.eye(4) * 2, x).tolist() == [0, 0.5, 1, 1.5]
    assert special.expit(x)[0].item() == 0.5
    assert LinearRegression().fit(x[:, None], 3 * x).coef_ == pytest.approx([3])
    assert accuracy_score(t.tensor([0, 1]), t.tensor([0, 0])) == 0.5
