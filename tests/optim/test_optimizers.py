"""The first-order optimizers take PyTorch's steps, and their writes are as safe as any other."""

import numpy as np
import pytest
import torch
from tensors.twins import agree, assert_same, both_refuse, refusals

import mutagrad

SETTINGS = [
    ("SGD", {}),
    ("SGD", {"momentum": 0.9, "dampening": 0.3, "weight_decay": 0.1}),
    ("SGD", {"momentum": 0.8, "nesterov": True, "maximize": True, "foreach": True}),
    ("Adam", {}),
    ("Adam", {"betas": (0.5, 0.6), "eps": 1e-3, "weight_decay": 0.1, "amsgrad": True, "maximize": True}),
    ("Adam", {"weight_decay": 0.1, "decoupled_weight_decay": True}),
    ("AdamW", {"amsgrad": True}),
    ("RMSprop", {}),
    ("RMSprop", {"alpha": 0.8, "momentum": 0.5, "centered": True, "weight_decay": 0.1, "maximize": True}),
    ("RMSprop", {"centered": True, "alpha": 0.9}),
    ("Adagrad", {"lr_decay": 0.1, "initial_accumulator_value": 0.5, "weight_decay": 0.1}),
    ("Adadelta", {"rho": 0.5, "eps": 0.1, "weight_decay": 0.1, "maximize": True}),
    ("Adamax", {"betas": (0.5, 0.6), "eps": 1e-3, "weight_decay": 0.1}),
    ("NAdam", {"weight_decay": 0.1, "momentum_decay": 0.5}),
    ("NAdam", {"weight_decay": 0.1, "decoupled_weight_decay": True, "maximize": True}),
    ("RAdam", {"weight_decay": 0.1, "decoupled_weight_decay": True}),
    ("ASGD", {"lambd": 0.1, "t0": 1, "weight_decay": 0.1}),
    ("Rprop", {"step_sizes": (0.04, 0.26), "maximize": True}),
]
OPTIMIZERS = [mutagrad.optim.Adam, lambda params: mutagrad.optim.SGD(params, momentum=0.9), mutagrad.optim.RMSprop]


def train(t, name, options, dtype):
    """Several groups, odd layouts, gradients that come and go, and a changing learning rate."""
    rng = np.random.default_rng(0)

    def values(*shape):
        parts = rng.normal(size=(2, *shape))
        return t.tensor(np.array(parts[0] + 1j * parts[1] if "complex" in dtype else parts[0], dtype))

    params = [x.requires_grad_() for x in (values(37), values(3, 5).t(), values(), values(0), values(8)[::2])]
    groups = [{"params": params[:3]}, {"params": params[3:], "lr": t.tensor(0.25, dtype=t.float64)}]
    optimizer = getattr(t.optim, name)(groups, lr=0.1, **options)
    for step in range(6):
        optimizer.zero_grad(set_to_none=step != 4)
        for index, param in enumerate(params):
            if (index + step) % 4:
                param.grad = values(*param.shape)
        optimizer.step()
        optimizer.param_groups[0]["lr"] *= 0.9
    saved = optimizer.state_dict()
    state = [{key: x.contiguous() for key, x in entry.items()} for _, entry in sorted(saved["state"].items())]
    return params, state, saved["param_groups"], repr(optimizer)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
@pytest.mark.parametrize(("name", "options"), SETTINGS, ids=str)
def test_steps_and_state_match_pytorch(name, options, dtype):
    assert_same(*[train(t, name, options, dtype) for t in (mutagrad, torch)], tolerance=16)


@pytest.mark.parametrize("name", sorted({name for name, _ in SETTINGS}))
def test_long_runs_with_defaults_and_a_checkpoint(name):
    """Long and large enough for RAdam to adapt, and for the formulas to become native loops."""

    def run(t):
        target = t.tensor(np.random.default_rng(0).normal(size=40_000))
        param = t.zeros_like(target)
        optimizer = getattr(t.optim, name)([param])
        for step in range(60):
            if step == 30:
                saved, optimizer = optimizer.state_dict(), getattr(t.optim, name)([param], lr=5)
                optimizer.load_state_dict(saved)
            param.grad = (param - target) * (1 + step % 3)
            optimizer.step()
        return param[:200].tolist()

    np.testing.assert_allclose(run(mutagrad), run(torch), rtol=1e-6, atol=1e-9)


def test_half_precision():
    assert_same(*[train(t, "SGD", {"momentum": 0.9}, "float16") for t in (mutagrad, torch)], tolerance=8)


@pytest.mark.parametrize("name", ["SGD", "Adam"])
def test_closure_runs_with_gradients_on(name):
    agree(
        f"p = t.ones(2, requires_grad=True); o = t.optim.{name}([p]); closure = lambda: (p * p).sum().backward() or 7; "
        "t.no_grad()(o.step)(closure), o.step(), p, p._version",
        tolerance=4,
    )


REFUSED = """
t.optim.SGD(p, lr=-1)  # Invalid learning rate: -1
t.optim.SGD(p, lr=t.ones(2))  # Tensor lr must be 1-element
t.optim.SGD(p, momentum=-1)  # Invalid momentum value: -1
t.optim.SGD(p, weight_decay=-1)  # Invalid weight_decay value: -1
t.optim.SGD(p, nesterov=True)  # Nesterov momentum requires a momentum and zero dampening
t.optim.Adam(p, eps=-1)  # Invalid epsilon value: -1
t.optim.Adam(p, betas=(0.9, 1.0))  # Invalid beta parameter at index 1: 1.0
t.optim.AdamW(p, lr=float("nan"))  # Invalid learning rate: nan
t.optim.AdamW(p, fused=True, foreach=True)  # cannot be `True` together
t.optim.Adam(p, momentum=0.9)
t.optim.RMSprop(p, alpha=-1)  # Invalid alpha value: -1
t.optim.Adagrad(p, lr_decay=-1)  # Invalid lr_decay value: -1
t.optim.Adadelta(p, rho=2)  # Invalid rho value: 2
t.optim.NAdam(p, betas=(1, 0))  # Invalid beta parameter at index 0: 1
t.optim.Rprop(p, etas=(2, 3))  # Invalid eta values: 2, 3
t.optim.LBFGS([{"params": p}, {"params": [t.ones(1)]}])  # doesn't support per-parameter options
p[0].grad = t.ones(2); t.optim.LBFGS(p, line_search_fn="exact").step(lambda: 1.0)  # only 'strong_wolfe' is supported
"""


@pytest.mark.parametrize(("code", "phrase"), refusals(REFUSED))
def test_bad_options(code, phrase):
    both_refuse(f"p = [t.ones(2, requires_grad=True)]; {code}", phrase)


def parameter(*shape):
    param = mutagrad.ones(*shape, requires_grad=True)
    param.grad = mutagrad.ones(*shape)
    return param


def test_differentiable_is_refused():
    with pytest.raises(NotImplementedError, match="differentiable"):
        mutagrad.optim.SGD([parameter(2)], differentiable=True)
    with pytest.raises(NotImplementedError, match="differentiable"):
        mutagrad.optim.Adam([{"params": [parameter(2)], "differentiable": True}]).step()


@pytest.mark.parametrize("make", OPTIMIZERS)
def test_a_step_makes_parameters_stale_and_names_its_line(make):
    param = parameter(2)
    optimizer, loss = make([param]), (param * param).sum()
    optimizer.step()
    with pytest.raises(RuntimeError, match=r"optimizer\.step\(\)"):
        loss.backward()


@pytest.mark.parametrize("make", OPTIMIZERS)
def test_saved_parameters_and_state_are_protected(make):
    param = parameter(2)
    optimizer = make([param])
    optimizer.step()
    read = [param, *optimizer.state[param].values()]
    weights = [mutagrad.ones_like(x, requires_grad=True) for x in read]
    before, loss = [x.tolist() for x in read], sum((w * x).sum() for w, x in zip(weights, read))
    with mutagrad.allow_stale_parameters():
        optimizer.step()
    loss.backward()
    assert [w.grad.tolist() for w in weights] == before


@pytest.mark.parametrize("make", OPTIMIZERS)
@pytest.mark.parametrize("damage", ["shape", "dtype", "state", "overlap", "read-only"])
def test_a_refused_step_changes_nothing(make, damage):
    good, bad = parameter(2), parameter(2)
    optimizer = make([{"params": [good]}, {"params": [bad]}])
    optimizer.step()
    bad.data = {
        "shape": mutagrad.ones(3),
        "dtype": mutagrad.ones(2).double(),
        "state": mutagrad.ones(3),
        "overlap": mutagrad.ones(1).expand(2),
        "read-only": mutagrad.frombuffer(bytes(8), dtype=mutagrad.float32),
    }[damage]
    if damage == "state":
        bad.grad = mutagrad.ones(3)
    before = str((good.tolist(), good._version, optimizer.state_dict()))
    with pytest.raises(RuntimeError):
        optimizer.step()
    assert str((good.tolist(), good._version, optimizer.state_dict())) == before


def test_a_gradient_that_overlaps_its_parameter_is_read_first():
    param = mutagrad.arange(400.0).view(20, 20).requires_grad_()
    expected = (param - param.t()).tolist()
    param.grad = param.detach().t()
    mutagrad.optim.SGD([param], lr=1).step()
    assert param.tolist() == expected


def test_parameters_of_one_group_can_be_at_different_steps():
    def run(library):
        params = [library.full((n + 1,), 1.0, requires_grad=True) for n in range(5)]
        optimizer = library.optim.Adam(params, 0.1)
        for chosen in (0, 1, 3), (1, 2, 3, 4), (0, 1, 2, 3, 4), (0, 4):
            optimizer.zero_grad()
            sum(params[n].sin().sum() for n in chosen).backward()
            optimizer.step()
        return [[*param.tolist(), optimizer.state[param]["step"].item()] for param in params]

    for ours, theirs in zip(run(mutagrad), run(torch), strict=True):
        assert ours == pytest.approx(theirs, rel=1e-6)


def test_a_step_makes_every_parameter_stale():
    params = [mutagrad.ones(2, requires_grad=True) for _ in range(3)]
    losses = [param.square().sum() for param in params]
    sum(losses).backward(retain_graph=True)
    mutagrad.optim.SGD(params, 0.1).step()
    assert [param._version for param in params] == [1, 1, 1]
    for loss in losses:
        with pytest.raises(RuntimeError, match=r"SGD\(params, 0.1\).step"):
            loss.backward()
