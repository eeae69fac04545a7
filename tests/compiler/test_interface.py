"""How `compile` is called, what it hands back, and what it says."""

import collections
import copy
import dataclasses
import functools
import gc
import math
import os
import pickle
import subprocess
import sys
import threading
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import cited, noise, same

import mutagrad as torch
from mutagrad import nn
from mutagrad.compiler import CompileError, FallbackWarning, assembly, function, patience


def counts(step):
    report = torch.explain(step)
    return report.replays, report.captures, report.eager_calls


def data(*shape, seed=0):
    return noise(*shape, seed=seed, requires_grad=False)


@torch.compile
def doubled(x):
    """Twice as much."""
    return x * 2


def test_the_decorator_keeps_the_name_and_pickles_by_it():
    assert (doubled.__name__, doubled.__doc__) == ("doubled", "Twice as much.")
    assert pickle.loads(pickle.dumps(doubled)) is doubled


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mode": "reduce-overhead"},
        {"mode": "max-autotune", "dynamic": True},
        {"options": {"a": 1}},
        {"fullgraph": True},
    ],
)
def test_hints_are_accepted(options):
    step = torch.compile(**options)(lambda x: x.sin())
    for seed in range(3):
        same(step(data(3, seed=seed)), data(3, seed=seed).sin())
    assert counts(step) == (2, 1, 0)


def test_options_that_are_not_hints_are_honoured_or_refused():
    assert torch.compile(abs, disable=True) is abs is torch.compile(abs, backend="eager")
    for options, words in [
        ({"mode": "fast"}, "Unrecognized mode"),
        ({"backend": "tvm"}, "Invalid backend"),
        ({"mode": "default", "options": {}}, "Either mode or options"),
    ]:
        with pytest.raises(RuntimeError, match=words):
            torch.compile(abs, **options)
    with pytest.raises(TypeError, match="not int"):
        torch.compile(3)
    with pytest.raises(TypeError, match="is not"):
        torch.explain(abs)


def test_a_method_is_compiled_for_each_object():
    class Scaler:
        def __init__(self, factor):
            self.factor = factor

        @torch.compile
        def scale(self, x):
            return x * self.factor

    first, second, x = Scaler(2), Scaler(3), data(2)
    for _ in range(2):
        same(first.scale(x) + second.scale(x), 5 * x)
    assert counts(first.scale) == (2, 2, 0)


def test_a_compiled_module_stands_for_its_original():
    model = nn.Sequential(nn.Linear(3, 2), nn.Dropout()).double()
    model.width = 3
    compiled = torch.compile(model)
    assert compiled._orig_mod is model and compiled.width == 3 and len(compiled) == 2
    assert list(compiled.state_dict()) == ["_orig_mod.0.weight", "_orig_mod.0.bias"]
    assert torch.compile(compiled) is compiled
    compiled.eval().width = 4
    assert (model.training, compiled.training, model.width) == (False, False, 4)
    x = data(5, 3)
    expected = model(x)
    for twin in compiled, copy.deepcopy(compiled), pickle.loads(pickle.dumps(compiled)):
        for _ in range(2):
            same(twin(x), expected)
        assert counts(twin) == (1, 1, 0)
        with torch.no_grad():
            twin._orig_mod[0].bias += 1
        same(twin(x), twin._orig_mod(x))


def test_a_module_compiles_in_place():
    model, x = nn.Linear(3, 2).double(), data(5, 3)
    expected = model(x)
    model.compile(fullgraph=True)
    for twin in model, copy.deepcopy(model):
        for _ in range(2):
            same(twin(x), expected)
        assert counts(twin) == (1, 1, 0) and list(twin.state_dict()) == ["weight", "bias"]


Pair = collections.namedtuple("Pair", "first second")


@dataclasses.dataclass
class Batch:
    x: torch.Tensor
    name: str = "batch"


def test_containers_go_in_and_come_out_anew():
    outside = [1]

    def step(batch, pair, *, more):
        total = batch.x + pair.first * pair.second + more["y"][0]
        return {
            "total": Pair(total, None),
            "batch": Batch(total * 2, batch.name),
            "outside": outside,
            "max": total.max(0),
        }

    compiled, results = torch.compile(step), []
    for seed in range(3):
        x = data(3, seed=seed)
        results.append(found := compiled(Batch(x * 1), Pair(x * 2, 3), more={"y": [x * 3]}))
        same(found["total"].first, 10 * x), same(found["batch"].x, 20 * x), same(found["max"].values, (10 * x).max())
        assert found["outside"] is outside and found["batch"].name == "batch" and found["total"].second is None
    assert counts(compiled) == (2, 1, 0)
    assert results[1]["batch"] is not results[2]["batch"]
    same(results[1]["total"].first, 10 * data(3, seed=1))


class Metres(float):
    pass


@pytest.mark.filterwarnings("ignore::mutagrad.compiler.FallbackWarning")
@pytest.mark.parametrize("make", [lambda: collections.deque([1], 3), lambda: frozenset([1, 2]), lambda: Metres(2.5)])
def test_an_unusual_result_comes_back_whole(make):
    compiled = torch.compile(make)
    assert [repr(compiled()) for _ in range(3)] == [repr(make())] * 3


def test_a_container_that_was_passed_in_comes_back_itself():
    compiled = torch.compile(lambda batch: (batch, batch["x"] * 2))
    with pytest.warns(FallbackWarning, match="that it was given"):
        for _ in range(3):
            assert compiled(batch := {"x": data(2)})[0] is batch


def test_arguments_that_are_new_objects_each_time_count_by_their_values():
    layer = nn.Tanh()
    compiled = torch.compile(lambda call, batch, part, scale: call(batch["x"][part]) * scale)
    for seed, stop, scale in (0, 2, 2), (1, 2, 2), (2, 3, 2), (3, 3, 4), (4, 3, 4):
        x = data(4, seed=seed)
        same(
            compiled(layer.forward, collections.UserDict(x=x), slice(stop), np.float32(scale)), x[:stop].tanh() * scale
        )
    assert counts(compiled) == (2, 3, 0)


def test_an_interrupt_while_code_is_generated_does_no_harm(monkeypatch):
    weight = noise(3)
    compiled, optimize = torch.compile(lambda x: (x * weight).exp().add_(1)), assembly.optimize

    def interrupted(graph):
        optimize(graph)
        raise KeyboardInterrupt

    compiled(data(3))
    for call in lambda: compiled(data(3)), lambda: compiled(data(3)).sum().backward():
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(assembly, "optimize", interrupted)
            call()
        call()
    same(weight.grad, data(3) * (data(3) * weight).exp())
    assert counts(compiled) == (3, 1, 0)


def test_a_distribution_can_be_returned():
    policy = torch.compile(lambda x: torch.distributions.Normal(x * 2, x.exp()))
    for seed in range(3):
        x = data(3, seed=seed)
        same(policy(x).log_prob(x), torch.distributions.Normal(x * 2, x.exp()).log_prob(x))
    assert counts(policy) == (2, 1, 0)


def test_results_share_memory_as_the_eager_ones_do():
    def step(x):
        y = x * 2
        return x, x[1:], x.detach(), y, y[1:], y.detach(), y

    compiled = torch.compile(step)
    for _ in range(3):
        x = torch.ones(6)[2:]
        itself, part, alias, y, y_part, y_alias, again = compiled(x)
        assert itself is x and again is y and y_part._base is y and not y_alias._is_view()
        part.add_(1), alias.add_(1), y_part.add_(1), y_alias.add_(1)
        assert (x.tolist(), y.tolist()) == ([2, 3, 3, 3], [3, 4, 4, 4])
    assert counts(compiled) == (2, 1, 0)


def test_a_constant_result_is_new_each_time():
    compiled = torch.compile(lambda: (torch.arange(3), torch.zeros(2)))
    for _ in range(3):
        assert [each.add_(1).tolist() for each in compiled()] == [[1, 2, 3], [1, 1]]


def test_numbers_that_are_only_returned_need_no_guard():
    @torch.compile
    @torch.no_grad()
    def step(x):
        return x.sum().item(), {"mean": float(x.mean()), "count": (x > 0).sum().item()}

    for seed in range(4):
        x = data(300, seed=seed)
        total, more = step(x)
        same([total, more["mean"], more["count"]], [x.sum().item(), x.mean().item(), (x > 0).sum().item()])
        assert type(total) is float and type(more["count"]) is int
    assert counts(step) == (3, 1, 0)


def mean_of(x, unused=None):
    with torch.no_grad():
        return x.mean().item()


def stored(x):
    total = x.sum().item()
    results = [total, x.size(0)]
    return results, total


def clipped(x):
    total = x.sum().item()
    if total < 0:
        return 0.0
    return total


@pytest.mark.parametrize(
    "step",
    [
        mean_of,
        stored,
        lambda x: mean_of(x, unused=1),
        functools.partial(mean_of),
        lambda x: [each.item() for each in x],
    ],
)
def test_a_number_may_pass_through_variables_and_helpers(step):
    compiled = torch.compile(step)
    for seed in range(4):
        assert repr(compiled(data(1, seed=seed))) == repr(step(data(1, seed=seed)))
    inlined = sys.version_info >= (3, 12) and "each" in getattr(getattr(step, "__code__", None), "co_varnames", ())
    assert compiled.replays == 3 or inlined  # an inlined comprehension is not followed


@pytest.mark.filterwarnings("ignore::mutagrad.compiler.FallbackWarning")
@pytest.mark.parametrize(
    "step",
    [
        lambda x: max(x.sum().item(), 0.0),
        lambda x: x.sum().item() + 1,
        lambda x: (x > 0).sum().item() or 7,
        lambda x: ((x[:1] > 0).sum().item(), 1, 0),
        lambda x: [(y := x.sum().item()), y > 0],
        lambda x: sorted(map(float, x)),
        lambda x: sorted(map(mean_of, x)),
        lambda x: max([each.item() for each in x]),
        lambda x: math.exp(x.mean()),
        lambda x: mean_of(x) * 2,
        lambda x: x.sum().item().is_integer(),
        lambda x: int(x.sum() * 100),
        clipped,
    ],
)
def test_numbers_that_python_works_on_are_guarded(step):
    compiled = torch.compile(step)
    for seed in range(8):
        assert compiled(data(2, seed=seed)) == pytest.approx(step(data(2, seed=seed)))


def test_a_write_protects_the_values_that_wait_for_backward():
    def step(x, weight):
        x.mul_(2)
        with torch.no_grad():
            weight.add_(1)

    compiled, weight = torch.compile(step), noise(3)
    for call in range(3):
        x, leaf = data(3), noise(3, seed=1)
        rescued, stale = (x * leaf).sum(), (weight * weight).sum()
        compiled(x, weight)
        same(torch.autograd.grad(rescued, leaf)[0], data(3))
        assert (x._version, weight._version) == (1, call + 1)
        with pytest.raises(RuntimeError, match=r"(?s)modified by an inplace operation.*weight\.add_\(1\)"):
            stale.backward()
    assert counts(compiled) == (2, 1, 0)


def test_an_error_comes_from_the_users_line_after_just_what_came_before_it():
    table, before, after = data(4), torch.zeros(1), torch.zeros(1)

    def step(index):
        before.add_(torch.rand(1))
        found = table[index]
        after.add_(1)
        return found

    def run(step):
        torch.manual_seed(0), before.zero_(), after.zero_()
        step(torch.tensor([1])), step(torch.tensor([2]))
        with pytest.raises(IndexError, match="out of bounds") as caught:
            step(torch.tensor([9]))
        assert "table[index]" in "".join(traceback.format_exception(caught.value))
        return [step(torch.tensor([3])).item(), before.item(), after.item()]

    compiled = torch.compile(step)
    assert run(compiled) == run(step) and counts(compiled) == (2, 1, 1)


def test_a_fallback_is_said_once_and_names_the_line():
    def step(x):
        y = x * 2
        print(end="")  # impure
        return y

    compiled = torch.compile(step)
    with pytest.warns(FallbackWarning) as caught:
        for _ in range(30):
            same(compiled(data(2)), data(2) * 2)
    assert len(caught) == 1 and "it calls print" in str(caught[0].message) and caught[0].filename == __file__
    cited(caught[0].message, "impure")
    assert counts(compiled) == (0, 0, 30) and list(torch.explain(compiled).fallbacks.values()) == [30]
    with pytest.raises(CompileError, match="fullgraph") as error:
        torch.compile(step, fullgraph=True)(data(2))
    cited(error.value, "impure")


def test_fullgraph_lets_a_first_step_set_itself_up():
    model = nn.Sequential(nn.LazyLinear(2))
    compiled = torch.compile(model, fullgraph=True)
    for size in 1, *range(1, 9):
        compiled(torch.ones(size, 3))
    assert counts(compiled) == (0, 8, 1)
    optimizer = torch.optim.Adam(model.parameters())

    @torch.compile(fullgraph=True)
    def step(x):
        optimizer.zero_grad()
        model(x).sum().backward()
        optimizer.step()

    for _ in range(4):
        step(torch.ones(3))
    assert counts(step) == (2, 1, 1)


def test_the_report_shows_the_plan_and_the_reasons():
    def step(x):
        return torch.linalg.det(x @ x).exp() + 1  # here

    compiled = torch.compile(step)
    for size in 2, 2, 3, 3:
        compiled(data(size, size))
    report = torch.explain(compiled)
    assert [(kernel.kind, kernel.ops) for kernel in report.kernels] == [
        ("kernel", ("mm",)), ("python", ("linalg_det",)), ("loop", ("exp", "add")),
    ]  # fmt: skip
    assert report.recaptures == {"an argument changed its shape from [2, 2] to [3, 3]": 1}
    assert "step: 2 replays, 2 captures, 0 eager calls" in repr(report) and f"{__file__}:" in repr(report)
    assert "<pre>" in report._repr_html_()


def test_plans_are_bounded_and_endless_change_stops_being_captured():
    compiled = torch.compile(lambda x: x + 1)
    for size in range(1, 41):
        for _ in range(2):
            compiled(torch.ones(size))
    assert torch.explain(compiled).plans == function.MOST_PLANS and counts(compiled) == (40, 40, 0)
    compiled = torch.compile(lambda x, scale: x * scale)
    with pytest.warns(FallbackWarning, match="an argument changed from") as caught:
        for scale in range(100):
            assert compiled(torch.ones(1), scale).item() == scale
    assert len(caught) == 1 and compiled.captures == patience.IN_VAIN
    for _ in range(4):  # once it settles, it is captured again
        compiled(torch.ones(1), 0.5)
    assert compiled.replays == 2


def test_reset_forgets_plans():
    compiled = torch.compile(lambda x: x + 1)
    compiled(data(1)), torch.compiler.reset(), compiled(data(1))
    assert counts(compiled) == (0, 2, 0)


def test_stances():
    compiled, stance = torch.compile(lambda x: x + 1), torch.compiler.set_stance
    eagerly = stance("force_eager")(compiled)
    compiled(data(1)), eagerly(data(1)), compiled(data(1))
    assert counts(compiled) == (1, 1, 1)
    with stance("eager_on_recompile"):
        compiled(data(1)), compiled(data(2))
    assert counts(compiled) == (2, 1, 2)
    stance("fail_on_recompile")
    try:
        compiled(data(1))
        with pytest.raises(RuntimeError, match="Detected recompile"):
            compiled(data(2))
    finally:
        stance()
    compiled(data(2))
    assert counts(compiled) == (3, 2, 2)
    with pytest.raises(RuntimeError, match="must be one of"):
        stance("lazy")


def test_nothing_is_kept_of_a_call_and_nothing_needs_the_collector(no_collector):
    model = nn.Linear(3, 2).double()
    compiled = torch.compile(model)
    for _ in range(3):
        x = data(4, 3)
        out = compiled(x)
        out.sum().backward()
        refs = [weakref.ref(each) for each in (x, x._array, out, out._array, out.grad_fn)]
        del x, out
        assert not any(ref() is not None for ref in refs)
    weight = weakref.ref(model.weight)
    del model, compiled
    assert weight() is None


def test_a_compiled_function_inside_another_becomes_part_of_it():
    inner = torch.compile(nn.Linear(2, 2).double())
    outer = torch.compile(lambda x: doubled(inner(x)).detach())
    for seed in range(3):
        same(outer(data(2, seed=seed)), 2 * inner._orig_mod(data(2, seed=seed)))
    assert counts(outer) == (2, 1, 0) and counts(inner) == (0, 0, 0)


def test_transforms_work_inside_and_around():
    slopes = torch.compile(torch.vmap(torch.func.grad(lambda x: x.sin().sum())))
    pushed = torch.compile(lambda x: torch.func.jvp(torch.sin, (x,), (x * 0 + 1,))[1])
    for seed in range(3):
        x = data(3, 2, seed=seed)
        same(slopes(x), x.cos()), same(pushed(x), x.cos())
    assert counts(slopes) == counts(pushed) == (2, 1, 0)
    with pytest.warns(FallbackWarning, match="forward mode"):
        same(torch.func.jvp(torch.compile(torch.sin), (x,), (x * 0 + 1,))[1], x.cos())


def test_threads_may_share_a_compiled_function():
    weight = data(64, 64)
    compiled, barrier = torch.compile(lambda x: (x @ weight).tanh().sum(0)), threading.Barrier(4)

    def work(seed):
        x = data(256, 64, seed=seed)
        barrier.wait()
        for _ in range(30):
            same(compiled(x), (x @ weight).tanh().sum(0))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert sum(counts(compiled)) <= 120 and compiled.replays


def test_a_tracer_of_the_users_is_put_back():
    def tracer(*_):
        return None

    before = sys.gettrace()
    sys.settrace(tracer)
    try:
        torch.compile(lambda x: x + 1)(data(1))
        assert sys.gettrace() is tracer and gc.isenabled()
    finally:
        sys.settrace(before)


@pytest.mark.parametrize("target", ["portable", "baseline"])
def test_other_targets(target):
    script = """
import mutagrad as torch
step = torch.compile(lambda x: (x.tanh() * x.sum(0)).sum(1))
x = torch.arange(70.0).view(2, 35) / 70
assert all(torch.allclose(step(x), (x.tanh() * x.sum(0)).sum(1)) for _ in range(3))
print(getattr(step, "replays", None))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"MUTAGRAD_TARGET": target}, capture_output=True, text=True
    )
    assert done.stdout == ("None\n" if target == "portable" else "2\n"), done.stderr
    assert ("needs native code" in done.stderr) == (target == "portable")
