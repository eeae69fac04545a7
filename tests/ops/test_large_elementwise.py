"""Pointwise ops, reductions and copies against PyTorch, at sizes that reach their native kernels."""

import numpy as np
import pytest
import torch

import mutagrad
from mutagrad.backends import fusion

SHAPE = 7, 67, 41
LAYOUTS = {
    "dense": lambda x: x,
    "permuted": lambda x: x.permute(2, 0, 1),
    "gaps": lambda x: x[:, :, 1:-1],
    "stepped": lambda x: x.repeat(1, 1, 2)[:, :, ::2],
}
F = lambda t: t.nn.functional  # noqa: E731
POINTWISE = {
    "relu": lambda t, x, y: x.relu(),
    "relu_": lambda t, x, y: x.clone().relu_() + y,
    "threshold_": lambda t, x, y: F(t).threshold(x + y, 0.1, 2.0, inplace=True),
    "sigmoid_": lambda t, x, y: (x * y).sigmoid_(),
    "tanh": lambda t, x, y: x.tanh() * y[0, 0],
    "exp and log": lambda t, x, y: (x.exp() + y[:, :, :1].abs()).log() + x.abs().log1p() + y.expm1(),
    "waves": lambda t, x, y: x.sin() * (y * 3).cos(),
    "powers": lambda t, x, y: x**3 + x**4 + sum((y.abs() + 1) ** power for power in (0.5, -0.5, -1, -2)),
    "addcmul": lambda t, x, y: x.addcmul(x, y[0], value=0.3).addcdiv(y, x.abs() + 1, value=2),
    "scaled": lambda t, x, y: t.ldexp(x, y) + 2**y + x.frexp()[0] + x.sinc(),
    "glu": lambda t, x, y: F(t).glu(t.cat([x, y], 1), 1) + y.logit(0.2),
    "erf": lambda t, x, y: x.erf(),
    "gelu": lambda t, x, y: F(t).gelu(x) + F(t).gelu(y, approximate="tanh"),
    "silu and mish": lambda t, x, y: F(t).silu(x) + F(t).mish(y),
    "elu": lambda t, x, y: F(t).elu(x, 0.7) + F(t).selu(y * 1, inplace=True),
    "softplus": lambda t, x, y: F(t).softplus(x, 2, 3) + F(t).logsigmoid(y),
    "piecewise": lambda t, x, y: F(t).leaky_relu(x) * F(t).hardswish(y) + F(t).hardtanh(x),
    "where": lambda t, x, y: t.where(x > y[0], x, y[:, :1]).masked_fill(y[0] < 0, 2.0).clamp(-1, 1.5),
    "quotient": lambda t, x, y: x.sub(y, alpha=3) / (y[0] * y[0] + 1),
    "overlap": lambda t, x, y: (z := x * 1).mul_(z.detach().clone()).add_(z),
    "sums": lambda t, x, y: x.sum(0) * y.mean((0, 2))[:, None] + x.mean() + (y.sum(2) + x.sum(1)[:, :1]).mean(),
    "softmax": lambda t, x, y: x.softmax(-1) + y.softmax(1) + x.logsumexp(0),
    "log_softmax": lambda t, x, y: x.log_softmax(-1) + y.log_softmax(0),
    "mse": lambda t, x, y: F(t).mse_loss(x, y) + F(t).mse_loss(x, y, reduction="none"),
    "copies": lambda t, x, y: x.clone() + y.contiguous() + x.mT.reshape(x.shape),
}


def derivatives(t, function, layout, dtype, orders):
    rng = np.random.default_rng(0)
    leaves = [t.tensor(rng.standard_normal(SHAPE, dtype), requires_grad=True) for _ in range(2)]
    found = [function(t, *map(layout, leaves))]
    for order in range(orders):
        weights = t.tensor(rng.standard_normal(tuple(found[-1].shape), dtype))
        loss = (found[-1] * weights).sum() + sum((leaf**4).sum() for leaf in leaves) / 24
        found.append(t.stack(t.autograd.grad(loss, leaves, create_graph=order + 1 < orders)))
    return [each.detach().numpy() for each in found]


def check(name, layout, dtype, orders):
    actual, expected = (derivatives(t, POINTWISE[name], LAYOUTS[layout], dtype, orders) for t in (mutagrad, torch))
    for mine, theirs in zip(actual, expected):
        np.testing.assert_allclose(mine, theirs, rtol=0, atol=40 * np.finfo(dtype).eps * abs(theirs).max(), strict=True)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", POINTWISE)
def test_values_and_gradients(name, layout):
    check(name, layout, np.float32, 1)


@pytest.mark.parametrize("name", ["sigmoid_", "tanh", "gelu", "waves", "powers", "quotient", "softmax", "log_softmax"])
def test_third_derivatives(name):
    check(name, "dense", np.float64, 3)


def test_a_rule_is_one_node():
    x = mutagrad.ones(3, requires_grad=True)
    (slope,) = mutagrad.autograd.grad(x.tanh().sum(), x, create_graph=True)
    assert slope.grad_fn.name() == "TanhBackwardBackward0"
    assert slope.grad_fn.next_functions[1][0].name() == "TanhBackward0"


def test_bits_do_not_change_as_a_program_runs(monkeypatch):
    monkeypatch.setattr(fusion, "COMPILE_SECONDS", 0)
    values = mutagrad.tensor(np.random.default_rng(0).standard_normal(fusion.LARGE, np.float32))
    runs = [[values[:size].mul(3).tanh() for size in (100, fusion.SMALL, fusion.LARGE)] for _ in range(3)]
    assert all(mutagrad.equal(a, b) for run in runs for a, b in zip(run, runs[0]))


def test_a_write_reads_its_operands_first():
    values = np.random.default_rng(0).standard_normal(fusion.LARGE + 1)
    x = mutagrad.tensor(values)
    x[1:] += x[:-1]
    np.testing.assert_array_equal(x[1:].numpy(), values[1:] + values[:-1])


def test_gelu_is_as_accurate_as_pytorchs():
    points = np.concatenate([np.linspace(-15, 15, 20_001), [-1e30, 1e30, 1e-30]]).astype(np.float32)

    def run(library, values):
        x = library.tensor(values, requires_grad=True)
        found = [F(library).gelu(x)]
        found += library.autograd.grad(found[0].sum(), x, create_graph=True)
        return np.array([each.detach().numpy() for each in (*found, *library.autograd.grad(found[1].sum(), x))])

    exact = run(torch, points.astype(float))
    ours, theirs = (abs(run(library, points) - exact)[:, :-3].max(1) for library in (mutagrad, torch))
    assert (ours < 1.5 * theirs).all()
    np.testing.assert_allclose(run(mutagrad, points)[:2, -3:], exact[:2, -3:], rtol=1e-6)
