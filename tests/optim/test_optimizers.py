"""SGD, Adam and AdamW take PyTorch's steps, and their writes are as safe as any other."""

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
]
OPTIMIZERS = [mutagrad.optim.Adam, lambda params: mutagrad.optim.SGD(params, momentum=0.9)]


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
    assert_same(train(mutagrad, name, options, dtype), train(torch, name, options, dtype), tolerance=16)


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
