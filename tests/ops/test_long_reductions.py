"""Long reductions lose no more digits than PyTorch's, on numbers whose rounding errors all point one way."""

import numpy as np
import pytest
import torch

import mutagrad

SIZE = 2**20
LINES = """
    x.sum(); x.mean(); x.nansum(); x[::2].sum(); x.view(-1, 2).sum(0); x.view(-1, 4)[:, 1:].sum(0)
    x.view(4096, -1)[:, 1:].sum(0); x[:4000].view(-1, 2).sum(0); x.view(1024, -1)[:, 1:].mean()
    x.view(32, 32, 32, 32)[..., 1:].sum((0, 1, 2)); x.var(); x[::2].std(); x.norm(); x.view(-1, 2).norm(dim=0)
    x @ x; x.view(8, -1) @ x.view(-1, 8); x.cumsum(0)[-1]; x.logsumexp(0); x.softmax(0)[:9]; F.mse_loss(x, 2 * x)
    F.cross_entropy(x.view(-1, 2), x[::2].long()); F.layer_norm(x, x.shape)[:9]; x[:1].expand(9999).sum()
    F.batch_norm(x.view(-1, 2), None, None, training=True)[:9]
    grad(lambda w: w * x.view(-1, 2), 2); grad(lambda w: F.linear(x.view(-1, 16), w), 16, 16)
    grad(lambda w: F.conv2d(x.view(16, 1, 256, 256), w), 1, 1, 3, 3); grad(lambda w: w.expand(99999, 2), 2)
"""
VALUES = (0.1 + 1e-3 * (np.arange(SIZE) % 3)).astype(np.float32)


def run(library, code, dtype):
    x = library.tensor(VALUES.astype(dtype))

    def grad(function, *shape):
        out = function(weight := x.new_ones(shape).requires_grad_())
        return library.autograd.grad(out, weight, library.full_like(out, VALUES[0].item()))[0]

    return eval(code, {"x": x, "F": library.nn.functional, "grad": grad}).numpy()


@pytest.mark.parametrize("code", [line.strip() for line in LINES.strip().replace(";", "\n").splitlines()])
def test_accuracy(code):
    exact = run(torch, code, np.float64)
    ours, theirs = (abs(run(library, code, np.float32) - exact).max() for library in (mutagrad, torch))
    assert ours <= 2 * theirs + 8 * np.finfo(np.float32).eps * abs(exact).max()


def test_a_sum_of_doubles_with_gaps():
    sums = mutagrad.full((SIZE, 3), 0.1, dtype=mutagrad.float64)[:, 1:].sum(0)
    np.testing.assert_allclose(sums.numpy(), 0.1 * SIZE, 8 * np.finfo(float).eps)
