"""The short paths do what the general code does: the same values, nodes, saved tensors, versions and lines."""

import inspect

import numpy as np
import pytest

import mutagrad
from mutagrad.autograd import graph
from mutagrad.core import short
from mutagrad.core.op import OPS, Op
from mutagrad.core.state import thread
from mutagrad.core.writes import InPlace

PROGRAMS = [
    "x * y", "2 * x", "x * -0.0", "1 - x", "x / 3", "x > y", "x ** 2.5", "x.tanh()", "mutagrad.tanh(x)", "-x",
    "x.clamp(-1, y)", "x.clamp(min=0)", "x.lerp(y, 0.3)", "x.addcmul(y, x, value=2)", "mutagrad.where(y > 0, x, 1.5)",
    "F.leaky_relu(x)", "F.linear(x, y)", "x.sum(0)", "x.max(1).values", "x[whole[0]]", "x.double()", "x * y[0]",
    "whole + 300", "whole - whole", "whole.byte() + 300", "whole * 0.5", "(y > 0) & (y < 1)", "(y > 0) + 1",
    "x.t()", "x.T", "x[1:, None]", "x.chunk(2, 1)[1]", "x.view(-1)", "y[0].expand(3, 4) * x", "frozen * x",
    "x * (y > 0)", "x / whole", "x.sum().double() * whole", "y.mul_(whole)", "frozen * whole[0]",
    "(y > 0) * x", "whole / 2", "x + y.double()", "x.half() * y", "mutagrad.where(y > 0, -0.0, x)", "2 ** x",
    "mutagrad.where(y > 0, 1, 0.5)", "whole.int() - whole", "x * y[0, 0].double()", "x.bfloat16() * (y > 0)",
    "-x.half()", "x.bfloat16() - 1", "y.half().mul_(0.3).sub_(whole)", "-x[0].half().expand(3, 4)", "whole.add_(1)",
    "F.linear(x, y, y[:, 0])", "F.linear(y[None], x, x[:, 0])", "F.linear(x.expand(2, 3, 4), y, y[:, 1])",
    "F.linear(x[None], x)", "F.linear(x.t()[None], y.t())",
    "mutagrad.autograd.grad(F.linear(x, x, x[:, 0]).tanh().sum(), x, create_graph=True)[0]",
    "mutagrad.autograd.grad((x[None] @ x.T[None]).pow(3).max(), x, create_graph=True)[0]",
    "y.add_(1)", "y.t().mul_(y.t())", "y[1:].sub_(y[:-1])", "y.relu_()", "y.zero_()", "y[:, 1].fill_(2)", "y.lt_(0)",
    "y.copy_(whole)", "y.addcdiv_(y, y + 9)", "whole.floor_divide_(2)", "y.mul_(x)", "y.add_(y[0])",
    "y.__setitem__((slice(1), 2), 5) or y", "y.t().__setitem__(1, y[:, 0]) or y", "y.__setitem__(1, x[0]) or y",
]  # fmt: skip


def observe(program, plain, monkeypatch):
    rng = np.random.default_rng(0)
    x, y = (mutagrad.tensor(rng.standard_normal((3, 4), np.float32), requires_grad=n == 0) for n in range(2))
    with mutagrad.no_grad():
        frozen = x[0]
    names = {"x": x, "y": y, "frozen": frozen, "whole": mutagrad.tensor(rng.integers(3, size=(3, 4)))}
    with monkeypatch.context() as patch:
        patch.setattr(thread.state, "plain", plain)
        out = eval(compile(program, "program.py", "eval"), {"mutagrad": mutagrad, "F": mutagrad.nn.functional, **names})
    seen = [out.dtype, out.stride(), out._array.tobytes(), y._version, out.requires_grad]
    if out.grad_fn is not None:
        nodes = [node for node in graph.inspect(out) if node.kind != "leaf"]
        assert {node.site.place for node in nodes} == {"program.py:1"}
        seen += [(node.name, [value.name for value in node.saved]) for node in nodes]
        out.backward(mutagrad.ones_like(out))
    return seen, x.grad is not None and x.grad.numpy().tobytes()


@pytest.mark.parametrize("program", PROGRAMS)
def test_both_paths_agree(program, monkeypatch):
    assert observe(program, True, monkeypatch) == observe(program, False, monkeypatch)


@pytest.mark.parametrize(
    "program", ["mutagrad.complex(y.half(), y.half())", "(y > 0) - y", "y.lerp(y.double(), 0.5)", "whole[0] * y[:, 0]"]
)
def test_both_paths_refuse(program, monkeypatch):
    for plain in False, True:
        with pytest.raises(RuntimeError, match=r"Float or Double|Subtraction|expected dtype|must match"):
            observe(program, plain, monkeypatch)


def test_users_cannot_call_a_short_path_that_skips_their_frame():
    for holder in mutagrad, mutagrad.Tensor, mutagrad.nn.functional, mutagrad.special, mutagrad.linalg:
        for name in getattr(holder, "__all__", dir(holder)):
            function = getattr(holder, name)
            assert not isinstance(function, Op | InPlace), name
            if inspect.isfunction(function) and "become" in function.__globals__:
                assert name.startswith("__") and function.__wrapped__, name


def test_a_saved_number_belongs_to_its_node():
    x = mutagrad.ones(2, requires_grad=True)
    (x * 3).grad_fn._saved_other.zero_()
    assert (x * 3).tolist() == [3, 3]
    assert [(x * zero).signbit()[0].item() for zero in (0.0, -0.0, 0)] == [False, True, False]


@pytest.mark.parametrize("size", [100, 6000, 40_000])
def test_an_op_gives_the_same_bits_before_and_after_it_gets_its_short_paths(size, monkeypatch):
    monkeypatch.setattr(short, "PATIENCE", 2)
    op = OPS["sigmoid"]
    call, write = short.call(op, op.general), InPlace(op)
    values = mutagrad.tensor(np.random.default_rng(0).standard_normal(size, np.float32))
    runs = [(call(values), write(values.clone()[::2])) for _ in range(4)]
    assert (call.__code__.co_name, write.call.__code__.co_name) == ("call", "write")
    assert all(mutagrad.equal(a, b) for run in runs for a, b in zip(run, runs[0]))
