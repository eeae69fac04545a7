"""Generated programs and generated changes, compiled and eager. MUTAGRAD_PROGRAMS sets how many are run."""

import os
import random
import textwrap

import numpy as np
import pytest
from mutation.programs import PRELUDE, Writer

import mutagrad as torch
from mutagrad import nn
from mutagrad.compiler import guards, plan

COUNT = int(os.environ.get("MUTAGRAD_PROGRAMS", 600)) // 6
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_same(actual, expected, tolerance=1e-7):
    assert len(actual) == len(expected)
    for position, (a, b) in enumerate(zip(actual, expected)):
        assert (a is None) == (b is None), position
        if a is not None:
            a, b = np.array(a.tolist()), np.array(b.tolist())
            assert a.shape == b.shape and np.allclose(a, b, tolerance, tolerance * (1 + abs(b).max(initial=0))), (
                position
            )


def as_step(seed):
    """A generated program as a function of its three tensors, in a world of its own for each call of the result."""
    writer = Writer(seed)
    with torch.allow_stale_parameters():
        statements = [statement.source for statement in writer.write(6 + seed % 20)]
    outside = seed % 2  # the last derivatives are then taken from the results, after the call
    body = "\n".join(
        ["found = []", *statements[: -1 if outside else None], f"return [{', '.join(writer.tensors[3:])}], found"]
    )
    source = f"{PRELUDE}\ndef step(x, w, c):\n{textwrap.indent(textwrap.dedent(HELPERS) + body, '    ')}"

    def world():
        names = {"torch": torch, "X": np.zeros(1), "W": np.zeros(1), "C": np.zeros(1)}
        exec(compile(source, f"<program {seed}>", "exec"), names)
        return names["step"]

    return world(), source, outside


HELPERS = PRELUDE[PRELUDE.index("def slopes") : PRELUDE.index("def last")]


def run(step, seed, outside, nudge=0.0):
    rng = np.random.default_rng(seed)
    x, w, c = (torch.tensor(rng.normal(size=shape) * (1 + nudge)) for shape in ((4, 4), 4, (4, 4)))
    with torch.allow_stale_parameters():
        results, found = step(x.requires_grad_(), w.requires_grad_(), c)
    seen = [tensor.detach().clone() for tensor in (x, w, c, *results, *found)]
    seen += [torch.tensor([tensor.requires_grad for tensor in results])]
    if outside:
        loss = sum((tensor * (1 + at / 7)).sin().sum() for at, tensor in enumerate([x, w, c, *results]))
        seen += torch.autograd.grad(loss, (x, w), retain_graph=True)
        first = torch.autograd.grad(loss, (x, w), create_graph=True)
        seen += torch.autograd.grad(first[0].sin().sum() + first[1].cos().sum(), (x, w))
    return seen


def check_program(seed):
    """Whether it was replayed."""
    step, source, outside = as_step(seed)
    compiled = torch.compile(step)
    try:
        for call in range(3):
            expected, actual = run(step, call, outside), run(compiled, call, outside)
            try:
                assert_same(actual, expected)
            except AssertionError:  # the sine of a huge number magnifies rounding, and a nudge shows by how much
                for a, b, nudged in zip(actual, expected, run(step, call, outside, 1e-14), strict=True):
                    assert (a.double() - b.double()).abs().max() <= 1e-9 + 4 * (
                        nudged.double() - b.double()
                    ).abs().max()
    except Exception as error:
        error.add_note(f"seed {seed}:\n{source[source.index('    found = []') :]}")
        raise
    return compiled


@pytest.mark.parametrize("start", range(4))
def test_generated_programs_give_the_same_results_compiled(start):
    seeds = range(start * COUNT // 4, (start + 1) * COUNT // 4)
    replayed = sum(check_program(seed).replays > 0 for seed in seeds)
    assert replayed > 0.2 * len(seeds)  # others use NumPy, give an argument a history, or return a custom Function's


@pytest.mark.parametrize("seed", [31, 113, 137, 977])
def test_programs_that_once_differed(seed):
    check_program(seed)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.norm, self.drop = nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Dropout(0.25)
        self.last, self.gain, self.squash = nn.Linear(4, 3), 1.0, True

    def forward(self, x):
        h = self.drop(self.norm(self.first(x))) * self.gain
        return self.last(h.tanh() if self.squash else h.relu())


class World:
    """A training step, and all that a user might change between two calls of it."""

    def __init__(self, seed, compiled):
        torch.manual_seed(seed)
        self.model, self.dice, self.generator = Net().double(), random.Random(seed), torch.get_rng_state()
        self.optimizer = [torch.optim.Adam, torch.optim.SGD][seed % 2](self.model.parameters(), 0.05)
        self.scheduler = torch.optim.lr_scheduler.ExponentialLR(self.optimizer, 0.9)
        self.rows, self.overlap, self.sign, self.handle = 5, None, 1, None
        model, optimizer, dice, options = self.model, self.optimizer, self.dice, {"weights": [1.0, 0.5], "dice": False}
        self.options, scale = options, 2.0

        def step(x, y, sign):
            y.mul_(0.5)  # which x may see
            optimizer.zero_grad()
            loss = (model(x) - y).square().mean() * options["weights"][0] * scale
            if sign.sum() > 0:
                loss = loss + options["weights"][1] * model.last.weight.abs().sum()
            if options["dice"]:
                loss = loss * dice.random()
            loss.backward()
            optimizer.step()
            return loss.detach()

        def rescale(value):
            nonlocal scale
            scale = value

        self.step, self.rescale = torch.compile(step) if compiled else step, rescale

    def call(self, seed):
        torch.set_rng_state(self.generator)
        memory = torch.tensor(np.random.default_rng(seed).normal(size=(2 * self.rows, 3)))
        x = memory[: self.rows]
        y = {
            None: memory[self.rows :].clone(),
            "same": x,
            "beside": memory[self.rows :],
            "partly": memory[1:][: self.rows],
        }
        loss = self.step(x, y[self.overlap], torch.full((2,), self.sign * (1.0 + seed)))
        self.generator = torch.get_rng_state()
        state = [tensor for each in self.optimizer.state.values() for tensor in each.values()]
        grads = [parameter.grad for parameter in self.model.parameters()]
        return [loss, memory, self.generator, *self.model.state_dict().values(), *grads, *state]

    def change(self, name, choose):
        model, options = self.model, self.options
        values = np.random.default_rng(choose.randrange(100)).normal
        match name:
            case "shape":
                self.rows = choose.choice([2, 5, 8])
            case "train or eval":
                model.train(not model.training)
            case "scheduler":
                self.scheduler.step()
            case "option":
                self.optimizer.param_groups[0]["weight_decay"] = choose.choice([0, 0.1, 0.2])
            case "attribute":
                model.gain = choose.random()
            case "flag":
                model.squash = not model.squash
            case "closure":
                self.rescale(choose.random())
            case "list":
                options["weights"][choose.randrange(2)] = choose.random()
            case "frozen":
                model.first.requires_grad_(not model.first.weight.requires_grad)
            case "parameter":
                self.optimizer.state.pop(model.first.bias, None)
                model.first.bias = nn.Parameter(torch.tensor(values(size=4)), model.first.bias.requires_grad)
                self.optimizer.param_groups[0]["params"][1] = model.first.bias
            case "module":
                model.drop = choose.choice([nn.Identity(), nn.Dropout(0.5)])
            case "load_state_dict":
                model.load_state_dict({key: value * 0.9 for key, value in model.state_dict().items()})
                self.optimizer.load_state_dict(self.optimizer.state_dict())
            case "aliasing":
                self.overlap = choose.choice([None, "same", "beside", "partly"])
            case "branch":
                self.sign = -self.sign
            case "generator":
                self.generator = torch.Generator().manual_seed(choose.randrange(100)).get_state()
            case "random":
                options["dice"] = not options["dice"]
            case "data":
                model.last.weight.data = torch.tensor(values(size=(3, 4)))
            case "hook":
                self.handle = self.handle.remove() if self.handle else model.last.weight.register_hook(lambda g: g * 2)


CHANGES = [
    "shape", "train or eval", "scheduler", "option", "attribute", "flag", "closure", "list", "frozen", "parameter",
    "module", "load_state_dict", "aliasing", "branch", "generator", "random", "data", "hook",
]  # fmt: skip
FREE = {"scheduler", "generator", "data"}  # they need no capture


def check_changes(seed, length=12):
    eager, compiled, choose = World(seed, False), World(seed, True), random.Random(seed)
    history, calls, results = [], 0, []
    try:
        for turn in range(length):
            name = choose.choice(CHANGES) if turn else None
            history.append(name)
            for world in eager, compiled:
                world.change(name, random.Random(seed + turn))
            for repeat in range(4):
                before, calls = compiled.step.replays, calls + 1
                expected, actual = eager.call(calls), compiled.call(calls)
                assert_same(actual, expected, 1e-6)
                results.append((actual[0], expected[0]))
                # New state for the optimizer takes one call, and a capture another.
                if repeat >= 2 or name in FREE:
                    assert compiled.step.replays - before == (not compiled.options["dice"])
        assert_same(*zip(*results), 1e-6)  # no later call has overwritten them
    except Exception as error:
        error.add_note(f"seed {seed}, after {history}:\n{torch.explain(compiled.step)}")
        raise


@pytest.mark.parametrize("start", range(4))
def test_a_replay_is_never_stale(start):
    for seed in range(start, COUNT // 6, 4):
        check_changes(seed)


def test_that_property_fails_without_guards(monkeypatch):
    monkeypatch.setattr(guards.Guards, "failure", lambda self: None)
    with pytest.raises(AssertionError):
        check_changes(0)


def test_that_property_fails_if_a_replay_that_stops_keeps_its_draws(monkeypatch):
    monkeypatch.setattr(plan, "_positions", lambda generators: [])
    with pytest.raises(AssertionError):
        for seed in range(10):
            check_changes(seed)
