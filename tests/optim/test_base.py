"""What every optimizer inherits: groups, checkpoints, hooks and copies."""

import copy
import pickle

import pytest
import torch
from tensors.twins import agree, assert_same, both_refuse, lines, refusals

import mutagrad

SETUP = (
    "p, q = [t.ones(2, requires_grad=True) for _ in 'pq']; (p * q).sum().backward(); "
    "SGD, Adam = t.optim.SGD, t.optim.Adam"
)

WORKS = """
o = SGD([("a", p), ("b", q)]); o.state_dict(), repr(o)
o = SGD(iter([p]), lr=0.5); o.add_param_group({"params": q, "momentum": 0.5, "tag": 1}); o.step(); o.state_dict(), q
o = t.optim.AdamW([p]); o.defaults, len(o.state), isinstance(o, t.optim.Adam)
o = SGD([{"params": []}, {"params": [p]}]); o.step(); p
g = p.grad; SGD([p]).zero_grad(False); SGD([q]).zero_grad(); p.grad is g, g, q.grad
p.grad = p * 2; g = p.grad; SGD([p]).zero_grad(set_to_none=False); p.grad is g, g
o = SGD([("a", p)]); o.load_state_dict(SGD([q], lr=2).state_dict()); o.state_dict()
o = SGD([p]); o.state["seen"] = 3; other = SGD([q]); other.load_state_dict(o.state_dict()); other.state_dict()
a = Adam([p]); a.step(); o = t.optim.AdamW([q.detach().double()]); o.load_state_dict(a.state_dict()); o.state_dict()
a = Adam([p]); a.step(); s = a.state_dict(); s["state"][0]["step"] = 5; a.load_state_dict(s); a.step(); a.state[p]
"""
REFUSED = """
SGD([])  # optimizer got an empty parameter list
SGD(p)  # should be an iterable of Tensors or dicts, but got torch.FloatTensor
SGD([1.0])  # can only optimize Tensors, but one of the params is float
SGD([p * 2])  # can't optimize a non-leaf Tensor
SGD([{"params": {p}}])  # ordered collections
SGD([{"params": [p]}, {"params": [p]}])  # more than one parameter group
SGD([("a", p), q])  # Some param names are missing
SGD([p]).add_param_group({"params": [("b", q)]})  # cannot add param group with names
SGD([p]).add_param_group([q])  # param_group must be a dict
SGD([p]).load_state_dict(SGD([p, q]).state_dict())  # doesn't match the size of optimizer's group
SGD([p]).load_state_dict(SGD([{"params": p}, {"params": q}]).state_dict())  # different number of parameter groups
t.optim.Optimizer([p], {}).step()
"""


@pytest.mark.parametrize("code", lines(WORKS))
def test_works_as_in_pytorch(code):
    agree(f"{SETUP}; {code}", tolerance=4)


@pytest.mark.parametrize(("code", "phrase"), refusals(REFUSED))
def test_refused_as_in_pytorch(code, phrase):
    both_refuse(f"{SETUP}; {code}", phrase)


def test_required_options_and_duplicates():
    from mutagrad.optim.optimizer import Optimizer, required

    p = mutagrad.ones(1)
    with pytest.raises(ValueError, match="required optimization parameter lr"):
        Optimizer([p], {"lr": required})
    with pytest.warns(UserWarning, match="duplicate parameters"):
        Optimizer([p, p], {})


def hooked_run(t):
    class Sign(t.optim.Optimizer):
        def __init__(self, params):
            super().__init__(params, {"lr": 0.5})

        @t.no_grad()
        def step(self, closure=None, scale=1):
            for group in self.param_groups:
                for p in group["params"]:
                    self.state[p].setdefault("history", []).append(p.clone())
                    p.sub_(p.grad.sign(), alpha=group["lr"] * scale)

    p, log = t.ones(2, requires_grad=True), []
    p.grad = t.tensor([3.0, -3.0])
    optimizer = Sign([p])
    handle = optimizer.register_step_pre_hook(lambda o, args, kwargs: (args, {"scale": 4}))
    optimizer.register_step_post_hook(lambda o, args, kwargs: log.append((len(args), kwargs)))
    optimizer.register_state_dict_pre_hook(lambda o: log.append("second"))
    optimizer.register_state_dict_pre_hook(lambda o: log.append("first"), prepend=True)
    optimizer.register_state_dict_post_hook(lambda o, saved: saved | {"extra": 1})
    optimizer.register_load_state_dict_pre_hook(lambda o, saved: log.append(saved.pop("extra")))
    optimizer.register_load_state_dict_post_hook(lambda o: log.append("loaded"))
    optimizer.step()
    handle.remove()
    saved = optimizer.state_dict()
    optimizer.load_state_dict(saved)
    optimizer.step()
    return p, log, list(saved), optimizer.state[p]


def test_a_users_optimizer_with_hooks():
    assert_same(hooked_run(mutagrad), hooked_run(torch))


def test_hooks_run_once_through_super():
    class Wrapped(mutagrad.optim.SGD):
        def step(self):
            return super().step()

    optimizer, calls = Wrapped([mutagrad.ones(1)]), []
    optimizer.register_step_pre_hook(lambda *args: calls.append(1))
    optimizer.step()
    assert calls == [1]


def through_state_dict(optimizer):
    other = mutagrad.optim.Adam(copy.deepcopy(optimizer.param_groups[0]["params"]))
    other.load_state_dict(optimizer.state_dict())
    return other


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda o: pickle.loads(pickle.dumps(o)), through_state_dict])
def test_a_copy_resumes_alone(duplicate):
    def advance(optimizer):
        (p,) = optimizer.param_groups[0]["params"]
        for _ in range(3):
            optimizer.zero_grad()
            (p**3).sum().backward()
            optimizer.step()
        return p.tolist()

    original = mutagrad.optim.Adam([mutagrad.ones(3, requires_grad=True)], lr=0.1)
    original.register_step_post_hook(lambda *args: None)
    advance(original)
    assert advance(duplicate(original)) == advance(original)
