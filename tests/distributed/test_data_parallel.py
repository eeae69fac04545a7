"""`DataParallel`: directly on the module as in PyTorch, and on several CPU replicas."""

import copy
from collections import namedtuple

import pytest
from helpers import noise, same

import mutagrad
from mutagrad import nn

THREE = ["cpu:0", "cpu:1", "cpu:2"]
Pair = namedtuple("Pair", "left right")


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second, self.recurrent = nn.Linear(4, 4), nn.Linear(4, 4), nn.GRU(4, 4, batch_first=True)
        self.second.weight = self.first.weight
        nn.utils.parametrizations.weight_norm(self.recurrent, "weight_hh_l0")

    def forward(self, x, scale=1):
        return self.recurrent(self.second(self.first(x).relu_())[:, None])[0] * scale


def test_with_no_accelerator_it_calls_the_module(torch):
    module = torch.nn.BatchNorm1d(4).double()
    wrapped, x = torch.nn.DataParallel(module, device_ids=[0, 1]), noise(6, 4, torch=torch)
    same(wrapped(x), torch.nn.functional.batch_norm(x, None, None, training=True))
    assert wrapped.module is module and wrapped.device_ids == []
    assert list(wrapped.state_dict()) == [f"module.{name}" for name in module.state_dict()]


@pytest.mark.parametrize("batch", [1, 2, 7])
def test_replicas_give_the_modules_result_and_gradients(batch):
    mutagrad.manual_seed(0)
    module = Tied().double()
    found = []
    for model in module, nn.DataParallel(module, THREE):
        x = noise(batch, 4)
        out = model(x, scale=2)
        found.append([out, *mutagrad.autograd.grad(out.square().sum(), [x, *module.parameters()])])
    for expected, actual in zip(*found, strict=True):
        same(actual, expected)


def test_only_the_first_replicas_buffer_updates_last():
    module, x = nn.BatchNorm1d(4).double(), noise(9, 4)
    alone = copy.deepcopy(module)
    out = nn.DataParallel(module, THREE)(x)
    same(out[:3], alone(x[:3]))
    for actual, expected in zip(module.buffers(), alone.buffers(), strict=True):
        same(actual, expected)
    same(out[6:], alone(x[6:]))


def test_containers_are_cut_and_joined_along_dim():
    class Echo(nn.Module):
        def forward(self, pair, label, extra):
            assert label == "same" and pair.left.shape == (2, 1)
            return {"pair": pair, "nothing": None, "list": [extra["x"] + 1]}

    x = noise(2, 3)
    out = nn.parallel.data_parallel(Echo(), (Pair(x, -x), "same"), THREE, dim=1, module_kwargs={"extra": {"x": x}})
    assert type(out["pair"]) is Pair and out["nothing"] is None
    same(out["pair"].right, -x)
    same(out["list"][0], x + 1)


def test_scalars_are_gathered_into_a_vector():
    x = noise(3)
    with pytest.warns(UserWarning, match="all input tensors were scalars"):
        same(nn.DataParallel(nn.MSELoss(), THREE)(x, x * 0), x * x)


def test_an_error_names_its_replica():
    with pytest.raises(ValueError, match=r"(?s)more than 1 value.*in replica 2"):
        nn.DataParallel(nn.BatchNorm1d(4).double(), THREE)(noise(5, 4))


@pytest.mark.parametrize("way", ["wrapped", "eager", "in place"])
def test_only_the_first_replica_of_a_compiled_module_updates_its_buffers(way):
    compiled = norm = nn.BatchNorm1d(1)
    if way == "in place":
        norm.compile()
    else:
        compiled = mutagrad.compile(norm, backend="eager" if way == "eager" else "inductor")
    nn.DataParallel(compiled, ["cpu"] * 2)(mutagrad.arange(4.0)[:, None]).sum().backward()
    assert norm.running_mean.item() == pytest.approx(0.05) and norm.bias.grad.item() == 4


def test_what_cannot_be_shared_out():
    with pytest.raises(ValueError, match=r"lengths \[1, 4\].*would be dropped"):
        nn.DataParallel(nn.CosineSimilarity(), ["cpu"] * 2)(mutagrad.ones(4, 2), mutagrad.ones(1, 2))
    with pytest.raises(ValueError, match="uninitialized"):
        nn.DataParallel(nn.LazyLinear(1), ["cpu"] * 2)(mutagrad.ones(4, 2))
