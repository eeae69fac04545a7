"""Large gradients are added in place and handed to leaves uncopied. No one else's array may change for that."""

import tracemalloc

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


@pytest.mark.parametrize(
    "then",
    [
        "seed.zero_()",
        "seed[1].add_(1)",
        "seed.data.mul_(2)",
        "seed.numpy().fill(7)",
        "exported.fill(7)",
        "with mutagrad.strict(): seed.zero_()",
        "row = seed[0]; del seed; x.grad; row.zero_()",
        "x.grad.add_(1); assert (seed == 3).all(); x.grad.sub_(1)",
        "del seed; y.grad.zero_(); y.grad += 3",
        "seed.zero_(); y.grad.zero_(); y.grad += 3",
        "x.view_as(seed).backward(-seed); x.view_as(seed).backward(seed)",
        "x.grad = None; assert x.grad is None; x.view_as(seed).backward(seed); seed.zero_()",
        "with mutagrad.inference_mode(): x.grad\nx.grad.mul_(1)",
        "mutagrad.compile(lambda: x.grad.mul_(1))(); seed.zero_()",
    ],
)
def test_a_grad_shares_no_memory_with_the_given_gradient(then):
    x, y = (mutagrad.zeros(10_000, requires_grad=True) for _ in range(2))
    names = {"mutagrad": mutagrad, "x": x, "y": y, "seed": mutagrad.full((100, 100), 3.0)}
    if "exported" in then:
        names["exported"] = names["seed"].numpy()
    (x + y).view(100, 100).backward(names["seed"])
    exec(then, names)
    assert (x.grad == 3).all() and (y.grad == 3).all()
    assert x.grad.data_ptr() != y.grad.data_ptr()


def test_a_parameter_may_be_the_given_gradient():
    x = mutagrad.ones(10_000, requires_grad=True)
    x.view(-1).backward(x.detach())
    with mutagrad.no_grad():
        x.mul_(5)
    assert (x.grad == 1).all()


@pytest.mark.parametrize(
    "program",
    [
        "out = ((x * 2).tanh() + 1).relu().exp() * 3",
        "h = (x * y).sin(); out = (h + h.cos() + y[0]).sigmoid() * 2",
        "h = x.exp(); h.register_hook(seen.append); g = h.log(); g.retain_grad(); seen.append(g); out = g.sin() * 2",
        "h = (x * 2).tanh() * 1; h[1:].sin_(); h.t().mul_(y); h.view(-1).relu_(); out = (h.float() * 2).double() * 2",
        "out = ((x.t().sin() * y.detach()).cos() * x[0].detach() + x[:1]).abs().sin() * 2",
    ],
)
def test_a_rule_writes_over_a_gradient_that_nothing_else_can_see(program):
    def run(library):
        rng = np.random.default_rng(0)
        x, y, seed = (library.tensor(rng.normal(size=(1024, 1024)), requires_grad=n < 2) for n in range(3))
        names = {"x": x, "y": y, "seen": []}
        exec(program, names)
        for _ in range(2):
            names["out"].backward(seed, retain_graph=True)
        seen = [each if each.grad_fn is None else each.grad for each in names["seen"]]
        return [value.detach().numpy() for value in (seed, names["out"], x.grad, *seen)]

    for ours, theirs in zip(run(mutagrad), run(torch), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)


def test_a_chain_of_rules_needs_one_large_buffer():
    x = mutagrad.randn(1 << 20, requires_grad=True)
    loss = (x.sin().exp().tanh() * 2).square().sum()
    loss.backward(retain_graph=True)  # which compiles
    x.grad = None
    tracemalloc.start()
    try:
        loss.backward(retain_graph=True)
        assert x.nbytes <= tracemalloc.get_traced_memory()[1] < 1.5 * x.nbytes
    finally:
        tracemalloc.stop()
