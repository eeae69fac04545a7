"""Large gradients are added in place and handed to leaves uncopied. No one else's array may change for that."""

import numpy as np
import pytest
import torch

import mutagrad

PROGRAMS = [
    "out = x * y",
    "out = x + y",
    "out = x * x + x.tanh() + y",
    "out = -x + x * 1 + (x + 0) * y + x.clone()",
    "out = x.t() * y + x * y.t() + x.floor()",
    "h = x * y; h.retain_grad(); out = h.exp() + h.t() * 2 + h",
    "h = x.clone(); h[1:].clamp_(min=0); h.t()[:-1].mul_(y[1:]); out = h * h + h",
    "h = x * y; h.view(-1).add_(y.view(-1)).mul_(2); h.t().sub_(y).relu_(); out = h.t() + h",
    "h = x + y; h[1:].add_(y[1:]); h[:, 3:].sub_(y[0, 3:]); h[None, 2:3].add_(y[5]); out = h * 2",
    "h = x.view(-1); h.register_hook(seen.append); out = (h * h).view_as(y) + x * y",
]


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.filterwarnings("ignore:Using backward")
def test_two_backward_calls_agree_with_pytorch(program, create_graph):
    def run(library):
        rng = np.random.default_rng(0)
        x, y, seed = (library.tensor(rng.normal(size=(400, 400)), requires_grad=n < 2) for n in range(3))
        names = {"x": x, "y": y, "seen": []}
        exec(program, names)
        for _ in range(2):
            names["out"].backward(seed, retain_graph=True, create_graph=create_graph)
        return [value.detach().numpy() for value in (x, y, seed, names["out"], x.grad, y.grad, *names["seen"])]

    for ours, theirs in zip(run(mutagrad), run(torch), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("size", [4, 70_000])
@pytest.mark.parametrize("writer", ["grad", "view of grad", "hook", "function"])
def test_the_given_gradient_counts_as_it_was_when_backward_began(size, writer):
    class Spoil(mutagrad.autograd.Function):
        forward = staticmethod(lambda ctx, value: value.clone())
        backward = staticmethod(lambda ctx, grad: (seed.fill_(100), grad)[1])

    x, y = (mutagrad.ones(size, requires_grad=True) for _ in range(2))
    late, x.grad = y * 2, mutagrad.full((size,), 3.0)  # its node runs after `x.grad` has been added to
    seed = {"grad": x.grad, "view of grad": x.grad[:]}.get(writer, x.grad.clone())
    early = Spoil.apply(x) if writer == "function" else x * 1
    if writer == "hook":
        early.register_hook(lambda grad: (seed.fill_(100), grad)[1])
    (early + late).backward(seed)
    assert (x.grad == 6).all() and (y.grad == 6).all()
