"""Python state that a step reads or changes: a replay either follows it, or does not happen."""

import builtins
import copy
import io
import time

import numpy as np
import pytest
from helpers import same
from nn import test_layers, test_vision
from ops.judging import outputs

import mutagrad as torch
from mutagrad import nn
from mutagrad.compiler import FallbackWarning

SETTING = """
import collections, contextlib, contextvars, dataclasses, datetime, enum, functools, inspect, io, itertools, logging
import math, operator, os, random, threading, time, types, weakref
import numpy as np
import mutagrad as torch
from mutagrad import nn
x, n = torch.ones(2), 2.0
class Plain:
    scale = 2.0
    def get(self): return self.scale
class Slotted:
    __slots__ = ("scale",)
class Derived(Plain): pass
class Lookup:
    table = {"scale": 2.0}
    def __getattr__(self, name): return self.table[name]
@dataclasses.dataclass
class Config:
    scale: float = 2.0
    @property
    def twice(self): return 2 * self.scale
class Colour(enum.Enum):
    RED, BLUE = 2, 3
def maker():
    k = 2.0
    def get(): return k
    def put(value):
        nonlocal k
        k = value
    return get, put
def helper(k=2.0): return k
@contextlib.contextmanager
def scaled(): yield n
plain, slotted, derived, config, (get, put) = Plain(), Slotted(), Derived(), Config(), maker()
slotted.scale, space, module = 2.0, types.SimpleNamespace(scale=2.0), types.ModuleType("settings")
module.scale, items, table, key, colour = 2.0, [2.0, 1.0], {"a": 2.0, "b": 1.0}, "scale", Colour.RED
ordered, queue, chosen, array = collections.OrderedDict(table), collections.deque(items), {2}, np.full(2, 2.0)
user, ref, bound, state = collections.UserDict(table), weakref.ref(plain), plain.get, (x * 2, x * 1)
net, other, log, stream = nn.Sequential(nn.Linear(2, 2), nn.LeakyReLU(0.1)), x * 2, [], io.StringIO()
dice, generator, counter, local = random.Random(0), np.random.default_rng(0), itertools.count(), threading.local()
local.scale, variable, optimizer = 2.0, contextvars.ContextVar("v", default=2.0), torch.optim.SGD(net.parameters(), 0.1)
class Lazy:
    scale = functools.cached_property(lambda self: 2.0)
lazy, fetch, remembered, switch = Lazy(), getattr, functools.cache(lambda: n), torch.use_deterministic_algorithms
cached = functools.lru_cache(lambda k: torch.full((2,), k))
"""
# What the step multiplies by, and a change that it has to notice.
FOLLOWED = """
    n | n = 3.0
    n | n = 2
    math.copysign(1, n) | n = 0.0 | n = -0.0
    get() | put(3.0)
    helper() | helper.__defaults__ = (3.0,)
    helper() | helper.__code__ = (lambda k: 3.0).__code__
    helper() | helper = lambda: 3.0
    abs(-2) | abs = lambda value: 3
    plain.scale | Plain.scale = 3.0 | plain.scale = 4.0 | del plain.scale
    plain.get() | Plain.get = lambda self: 3.0 | plain.get = lambda: 4.0
    derived.get() | Plain.scale = 3.0 | Derived.scale = 4.0
    plain.scale | plain.__class__ = type("Other", (), {"scale": 3.0})
    plain.scale | plain.__dict__ = {"scale": 3.0}
    bound() | plain.scale = 3.0
    slotted.scale | slotted.scale = 3.0
    Lookup().scale | Lookup.table["scale"] = 3.0
    config.twice | config.scale = 3.0
    dataclasses.asdict(config)["scale"] | config.scale = 3.0
    dataclasses.replace(config).scale | config.scale = 3.0
    space.scale | space.scale = 3.0
    (space == types.SimpleNamespace(scale=2.0)) + 1 | space.scale = 3.0
    float("{0.scale}".format(config)) | config.scale = 3.0
    dict(inspect.getmembers(config, lambda each: type(each) is float))["scale"] | config.scale = 3.0
    next(map(getattr, [config], [key])) | config.scale = 3.0
    fetch(config, key) | config.scale = 3.0
    lazy.scale | lazy.scale = 3.0
    module.scale | module.scale = 3.0
    getattr(space, "missing", 2.0) | space.missing = 3.0
    getattr(space, key) | space.scale = 3.0
    getattr(space, "sc" + key[2:]) | space.scale = 3.0
    getattr(module, key) | module.scale = 3.0
    hasattr(plain, "extra") + 1 | plain.extra = 1
    vars(space)[key] | space.scale = 3.0
    operator.attrgetter(key)(space) | space.scale = 3.0
    ref().scale | plain.scale = 3.0
    items[0] | items[0] = 3.0 | items.reverse() | items.insert(0, 5.0)
    sum(each for each in items) | items.append(1.0)
    table["a"] | table["a"] = 3.0
    next(iter(table.values())) | table["a"] = table.pop("a")
    next(iter(ordered.values())) | ordered.move_to_end("a")
    queue[0] | queue.rotate()
    max(chosen) | chosen.add(3)
    user["a"] | user["a"] = 3.0
    torch.tensor(array) | array[0] = 3
    float(np.sqrt(n) * np.pi) | n = 3.0
    colour.value | colour = Colour.BLUE
    scaled().__enter__() | n = 3.0
    functools.partial(helper, n)() | n = 3.0
    cached(n) | n = 3.0
    remembered() | n = 3.0; remembered.cache_clear() | n = 4.0; remembered.cache_clear(); remembered()
    torch.are_deterministic_algorithms_enabled() + 1 | switch(True) | switch(False)
    other | other = x * 3 | other.add_(1) | other.data = x * 7 | other = torch.ones(1) | other = other.double()
    state[0] + 2 * state[1] | state = x * 3, x * 4 | state = state[::-1] | state = state[0], state[0]
    other.item() if other.ndim == 0 else 2 | other = torch.tensor(3.0) | other.fill_(4)
    other.size(0) | other = torch.ones(3)
    getattr(net[0].weight, "scale", 2.0) | net[0].weight.scale = 3.0 | net[0].weight.scale = 4.0
    net[0].weight.requires_grad + 1 | net.requires_grad_(False)
    2 if net[0].bias.grad is None else net[0].bias.grad | net[0].bias.grad = x * 3 | net[0].bias.grad = x * 4
    net(-x) | net[1].negative_slope = 3.0; net[0].bias.data.fill_(-9) | net[1] = nn.Tanh() | net.append(nn.Sigmoid())
    net(x) | net[0].register_forward_hook(lambda module, args, out: out * n) | n = 3.0
    net(x) | handle = nn.modules.module.register_module_forward_hook(lambda *given: given[2] * 2) | handle.remove()
    net(x) | nn.utils.parametrize.register_parametrization(net[0], "weight", nn.Tanh())
    net(x) | nn.utils.vector_to_parameters(torch.arange(6.0), net.parameters())
    optimizer.param_groups[0]["lr"] | optimizer.param_groups[0]["lr"] = 3.0
    torch.tensor(0.1) | torch.set_default_dtype(torch.float64) | torch.set_default_dtype(x.dtype)
"""
# A statement that no replay can stand in for, and words of the message.
REFUSED = """
    random.random() | random.random
    random.uniform(0, 1) | uses random
    import random as r; r.choice([1]) | random
    from time import time as now; now() | time.time
    dice.random() | uses dice
    np.random.rand() | numpy.random.rand
    np.random.default_rng() | numpy.random
    generator.normal() | uses generator
    time.perf_counter() | time.perf_counter
    datetime.datetime.now() | datetime
    os.environ.get("HOME") and os.getpid() | getpid
    next(counter) | uses counter
    stream.write("a") | uses stream
    local.scale | uses local
    variable.get() | uses variable
    logging.getLogger("a").error("a") | may do something else
    eval("1") | calls eval
    log.append(1) | log changed
    plain.last = [x * 2] | plain.last changed
    setattr(plain, key, plain.scale + 1) | plain.scale changed from 3.0 to 4.0
    table["a"] += 1 | table['a'] changed from 2.0 to 3.0
    global n; n += 1 | n changed from 2.0 to 3.0
    put(get() + 1) | k changed from 2.0 to 3.0
    array[0] += 1 | array changed
    queue.rotate() | queue changed
    x.numpy() | NumPy
    str(x) | into text
    x.data_ptr() | address
    x._base | base
    other.data = other + 1 | .data
    other.unsqueeze_(0) | shape
    other.copy_(net[0].bias) | history of other
    torch.get_rng_state() | random generator
    torch.compiler.disable(abs)(1) | compiler.disable
    with contextlib.suppress(IndexError): x[x.long() * 9] | after an op has failed
"""


def table(text):
    return [
        pytest.param([cell.strip() for cell in row.split(" | ")], id=row.strip()) for row in text.strip().splitlines()
    ]


def world(body):
    names = {"__name__": "program"}
    exec(compile(f"{SETTING}\ndef step():\n    {body}", "<program>", "exec"), names)
    return names


@pytest.mark.parametrize("row", table(FOLLOWED))
def test_a_change_is_followed(row):
    names = world(f"return (x * ({row[0]})).detach()")
    compiled, last = torch.compile(names["step"], fullgraph=True), None
    for change in ["", *row[1:]]:
        exec(change, names)
        found = [compiled() for _ in range(3)]
        replays, expected = compiled.replays, names["step"]()
        found.append(compiled())
        assert compiled.replays == replays + 1
        for each in found:
            assert each.dtype is expected.dtype
            same(each, expected, 1e-6)
        assert repr(expected) != last or change in ("n = 2", "n = 0.0")  # the change was one that matters
        last = repr(expected)


@pytest.mark.parametrize("row", table(REFUSED))
def test_a_step_that_cannot_be_replayed_runs_each_time(row):
    names = world(f"{row[0]}\n    return x + 1")
    compiled = torch.compile(names["step"])
    with pytest.warns(FallbackWarning) as caught:
        for _ in range(12):
            same(compiled(), [2, 2])
    assert compiled.replays == 0 and row[1] in str(caught[0].message)
    assert len(caught) == 1 or "each time" not in str(caught[0].message)


def test_what_the_step_does_not_read_needs_no_capture():
    class Trainer(nn.Module):
        def __init__(self):
            super().__init__()
            self.net, self.step, self.history, self.writer = nn.Linear(2, 2), 0, [], io.StringIO()
            self.optimizer, self.verbose = torch.optim.Adam(self.parameters(), torch.tensor(0.1)), False

        def forward(self, x):
            self.train()
            self.optimizer.zero_grad()
            self.net(x).sum().backward()
            self.optimizer.step()
            if self.verbose:
                print(time.time(), file=self.writer)

    trainer = Trainer()
    compiled = torch.compile(trainer)
    for trainer.step in range(6):
        trainer.history.append(compiled(torch.ones(2)))
        setattr(trainer, f"note{trainer.step}", 1)
        before = trainer.net.bias.detach().clone()
        trainer.optimizer.param_groups[0]["lr"].fill_(0.1 * trainer.step)
    compiled(torch.ones(2))
    same(before - trainer.net.bias, [0.5, 0.5], 1e-5)
    assert torch.explain(compiled).captures == 1


@pytest.mark.filterwarnings("ignore::mutagrad.compiler.FallbackWarning")
def test_a_rare_branch_to_impure_code_is_taken_and_does_not_end_replays():
    seen = []

    @torch.compile
    def step(x):
        if x.sum() < 0:
            seen.append(time.time())
        return x * 2

    signs = [-1] + [1] * 20 + [-1, 1, 1]
    for sign in signs:
        same(step(torch.ones(1) * sign), [2 * sign])
    assert len(seen) == 2 and step.replays >= 10


def test_a_tensor_that_is_replaced_by_a_like_one_needs_no_capture():
    names = world("return other * net(x).detach()")
    compiled = torch.compile(names["step"])
    for value in range(4):
        names["other"], names["net"][0].bias = torch.full((2,), 1.0 * value), nn.Parameter(torch.rand(2))
        same(compiled(), names["step"](), 1e-6)
    assert compiled.captures == 1


def test_a_computed_name_guards_only_what_it_names():
    names = world("return getattr(net, f'{len(key) - 5}')(x).detach() * plain.scale")
    compiled = torch.compile(names["step"])
    for names["plain"].count in range(4):
        same(compiled(), names["step"](), 1e-6)
    assert compiled.replays == 3 and getattr is builtins.getattr is names["fetch"]


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("plain.last", "x * 1"), ("slotted.scale", "x * 1"), ("table['a']", "x * 1"), ("items[0]", "x * 1"),
        ("net.kept", "nn.Buffer(x * 1)"), ("other", "x * 1"),
    ],
)  # fmt: skip
def test_a_tensor_that_is_assigned_in_place_of_another_is_replayed(place, value):
    runs = []
    for wrap in torch.compile, lambda step: step:
        names = world(f"global other; {place} = {place} * 2 + x; return {place}")
        exec(f"{place} = {value}", names)
        step, results = wrap(names["step"]), []
        for _ in range(5):
            results.append(step())
            assert results[-1] is eval(place, names)
        runs.append((step, torch.stack(results + list(names["net"].buffers()))))
    same(runs[0][1], runs[1][1])
    assert runs[0][0].replays >= 3


@pytest.mark.filterwarnings("ignore::FutureWarning", "error::mutagrad.compiler.FallbackWarning")
@pytest.mark.parametrize("norm", [nn.utils.weight_norm, nn.utils.spectral_norm])
def test_a_hook_that_sets_the_weight_is_replayed(norm):
    found = []
    for wrap in torch.compile, lambda model: model:
        torch.manual_seed(0)
        model = wrap(norm(nn.Linear(3, 3).double()))
        optimizer = torch.optim.SGD(model.parameters(), 0.1)
        for _ in range(5):
            model(torch.randn(2, 3).double()).square().sum().backward(), optimizer.step()
        found.append((model, model.weight))
    same(found[0][1], found[1][1])
    assert torch.explain(found[0][0]).replays >= 3


def test_state_that_is_too_large_to_guard_is_refused():
    rows = list(range(10**6))
    with pytest.warns(FallbackWarning, match="more than 200,000"):
        assert torch.compile(lambda: torch.tensor(rows[-1]))().item() == 10**6 - 1


def other_values(value):
    if type(value) is tuple:
        return [(other, *value[1:]) for other in other_values(value[0])] if value else []
    kind = type(value)
    return [not value] if kind is bool else [value + 1] if kind is int else [value / 2 + 0.25] if kind is float else []


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("layer", "arguments"), [*test_layers.LAYERS, *test_vision.LAYERS])
def test_each_setting_of_a_layer_is_followed(layer, arguments):
    module, inputs = eval(f"nn.{layer}", vars(torch).copy()), outputs(eval(arguments, vars(torch).copy()))

    def outcome(call):
        torch.manual_seed(0)
        try:
            return [each.tolist() for each in outputs(call(*[x.clone() for x in inputs]))]
        except Exception as error:
            return type(error)

    module.requires_grad_(False).eval()
    for name, value in list(vars(module).items()):
        for other in other_values(value) if not name.startswith("_") else ():
            compiled = torch.compile(module)
            outcome(compiled)
            setattr(module, name, other)
            state = copy.deepcopy(module.state_dict())
            found = outcome(compiled)
            module.load_state_dict(state)
            expected = outcome(module)
            assert type(found) is type(expected), name
            for actual, right in zip(found, expected, strict=True) if type(found) is list else ():
                np.testing.assert_allclose(actual, right, 1e-4, 1e-5, err_msg=name)
            setattr(module, name, value)
