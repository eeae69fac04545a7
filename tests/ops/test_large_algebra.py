"""Reductions, products and batches of matrices at sizes where they change their way of working, against PyTorch."""

import numpy as np
import pytest
import torch

import mutagrad

LINES = """
    x[:, 3:].sum(1); x[:, 3:].sum(0); x[:, 3:].mean(); x[:, 3:].amax(); x[0].expand(99, -1).sum(0); x.T[1:].amin(1)
    x.unfold(1, 4, 2).sum(-1); x[:9].view(-1, 3).amax(1); i.view(-1, 3).sum(1, True); (x > 0).view(-1, 3).all(1)
    i.view(-1, 2).any(1); i.view(-1, 3).prod(1); near.prod(1); near.prod(0); near[:9].view(-1, 2).prod(1); i.max(0)[1]
    holes.nansum(1); holes.nansum(); holes.nanmean(0); holes[:9].nansum(0); holes.half().max(1)[1]
    x.flatten().cumsum(0); x.half().sum(0); x.bfloat16().sum(1); x.half().var(1); x.half().min(0)[0]; x.half().argmax()
    x.half().cumsum(1); x.norm(1, 0); x.norm(3, 1); x.norm(-torch.inf, 1); x.half().norm(1.5, 1)
    torch.trapezoid(x, dx=0.3); x[:9].cov(); x.flatten() @ y.flatten(); x.flatten()[::2] @ y.flatten()[1::2]
    torch.tensordot(x.repeat(9, 1), y.repeat(9, 1), 2); torch.kron(i[:20, :30], i[:7, :5])
    torch.cross(a, a[:1].flip(1), dim=2); torch.cdist(x[:20], y[:60], 1); x.view(-1, 3, 2) @ y.view(-1, 3, 2).mT
    x.view(2, -1, 3, 3) @ a[:2, None]; x.view(-1, 1, 48) @ y.view(-1, 48, 1); L.inv(a); L.det(a); L.slogdet(a)[1]
    L.solve(a, b); L.solve(a.mT, b[0]); L.solve_triangular(a.flip(1), b, upper=False)
    L.inv_ex(a * (b[..., :1] > -2))[1]; L.det(a * (b[..., :1] > -2)).detach(); L.det(wide[:, :70]); L.pinv(wide)
    L.pinv(wide[:, :70]); L.pinv(wide.view(2, 35, -1).mT); L.lstsq(wide.T, y[:90, :2])[0]
    L.lstsq(wide[:, :9].repeat(1, 2), y[:70, :2], driver='gelsd')[2]; L.matrix_rank(wide)
    L.pinv(wide[:, :9].repeat(1, 2)).detach(); L.pinv(wide, rtol=0.8).detach(); L.qr(wide.view(2, 35, -1))[1]
    L.svd(x[:60].view(2, 30, -1).double())[1]; L.eigh(x[:60, :30].view(2, 30, 30) + y[0, :30].diag())[0]
    L.matrix_exp(a * b[:, :1, :1]); L.matrix_exp(wide[:, :70]); L.matrix_exp(torch.complex(a, a.mT)).imag
"""


def run(library, code):
    rng = np.random.default_rng(0)
    x, y = (library.tensor(array) for array in rng.standard_normal((2, 130, 288), np.float32))
    names = {"x": x.requires_grad_(), "y": y, "i": (3 * y).long(), "b": y[:, :12].reshape(-1, 3, 2)}
    names |= {"near": 1 + x / 50, "holes": x.masked_fill(y > 2, np.nan)}
    names |= {"a": x[:, :18].reshape(-1, 3, 3) / 4 + 2 * library.eye(3).flip(0)}
    names |= {"wide": x[:70, :90] / 30 + library.eye(70, 90).flip(0)}
    out = eval(code, {"torch": library, "L": library.linalg, **names})
    if not out.requires_grad:
        return [out]
    out.backward(library.tensor(rng.standard_normal(tuple(out.shape), np.float32), dtype=out.dtype))
    return [out.detach(), x.grad]


@pytest.mark.parametrize("code", [line.strip() for line in LINES.strip().replace(";", "\n").splitlines()])
def test_results_and_gradients(code):
    for ours, theirs in zip(run(mutagrad, code), run(torch, code), strict=True):
        assert str(ours.dtype).split(".")[1] == str(theirs.dtype).split(".")[1]
        tolerance = 1e-2 if "half" in code or "bfloat16" in code else 2e-5
        ours, theirs = ours.double().numpy(), theirs.double().numpy()
        np.testing.assert_allclose(ours, theirs, 0, tolerance * abs(theirs).max(), strict=True, equal_nan=False)


def test_an_exponential_is_not_squared_more_than_it_needs():
    result = mutagrad.tensor([[1, 1e8], [0, -1]], dtype=mutagrad.float64).matrix_exp()
    np.testing.assert_allclose(result.numpy(), [[np.e, 1e8 * np.sinh(1)], [0, 1 / np.e]], 1e-12)


def test_a_pseudoinverse_where_elimination_is_unstable():
    a = np.eye(70) - 0.9 * np.tri(70, k=-1)
    a[:, -1] = np.linspace(0.5, 1, 70)
    np.testing.assert_allclose(mutagrad.linalg.pinv(mutagrad.tensor(a)).numpy(), np.linalg.pinv(a), 0, 1e-12)
