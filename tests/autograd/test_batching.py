"""`vmap` against a plain loop. MUTAGRAD_THOROUGH runs every op in more ways, and MUTAGRAD_PROGRAMS more programs."""

import gc
import os
import textwrap
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np
import pytest
from compiler.test_catalogues import ENTRIES, THOROUGH, draws
from compiler.test_properties import HELPERS, assert_same
from mutation.programs import PRELUDE, Writer
from ops.harness import LAYOUTS, Sample, on_view
from ops.judging import assert_all_close, attempt, generator, gradients, inexact, noted, outputs

import mutagrad as torch
from mutagrad import func, nn
from mutagrad.autograd.batching import replay, tape
from mutagrad.nn import functional as F

SIZE = 5
PROGRAMS = int(os.environ.get("MUTAGRAD_PROGRAMS", 600)) // 10
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def counted(function):
    def count(*args):
        count.calls += 1
        return function(*args)

    count.calls = 0
    return count


def looped(function, dims):
    def loop(*args):
        size = next(len(arg) for arg, dim in zip(args, dims) if dim == 0)
        runs = [function(*[arg if dim is None else arg[at] for arg, dim in zip(args, dims)]) for at in range(size)]
        return [torch.stack(column) for column in zip(*runs)]

    return loop


def compare(function, arrays, dims, wanted, same=assert_all_close):
    """Whether the function ran only once. Either way, its results and their gradients must be those of a loop."""

    def run(transform, _):
        torch.manual_seed(0)
        given = [torch.tensor(array, requires_grad=n in wanted) for n, array in enumerate(arrays)]
        results, leaves = transform(*given), [given[n] for n in wanted]
        assert all(result.is_contiguous() for result in results)
        return [*results, *gradients(torch, inexact(results), leaves), torch.rand(1)] if leaves else results

    expected = attempt(partial(run, looped(function, dims)), None)
    actual = attempt(partial(run, torch.vmap(once := counted(function), dims, randomness="different")), None)
    if isinstance(expected, Exception):
        assert type(actual) is type(expected)
    elif isinstance(actual, Exception):
        raise actual
    else:
        same(actual, expected)
    return once.calls == 1


def check_op(entry, dtype, layout, seed):
    sample, rng = Sample(entry, dtype, layout), generator(entry.name, seed)
    varies = [type(operand).__name__ == "X" for operand in entry.operands]
    dims = [0 if mapped else None for mapped in rng.random(len(varies)) < 0.5]
    dims[rng.integers(len(dims))] = 0
    batches = zip(*[draws(sample, at) for at in range(SIZE)])
    arrays = [batch[0] if dim is None else np.stack(batch) for batch, dim in zip(batches, dims)]

    def function(*given):
        given = [x.clone() for x in given]
        found = entry.function(torch, *[sample.layout(torch, x) if v else x for x, v in zip(given, varies)])
        results = [each for each in outputs(found) if isinstance(each, torch.Tensor)]
        if seed % 2 and sample.wanted and (ends := inexact(results)):
            weights = [torch.arange(end.numel()).cos().view(end.shape).to(end.dtype) for end in ends]
            results += gradients(torch, ends, [given[n] for n in sample.wanted], weights, create_graph=True)
        return results

    with noted(entry.name, dtype, layout, dims, seed):
        return compare(function, arrays, tuple(dims), sample.wanted, partial(assert_all_close, slack=20 * entry.slack))


@pytest.mark.parametrize("batch", range(4))
def test_every_op_and_its_gradient(batch):
    found = []
    for number, entry in list(enumerate(ENTRIES))[batch :: 4 if THOROUGH else 12]:
        layouts = [layout for layout in LAYOUTS if layout not in entry.but]
        ways = [("float64", layouts[number % len(layouts)], number // 12)]
        if THOROUGH:
            ways = [("float64", layout, seed) for seed, layout in enumerate(layouts)]
            ways += [(dtype, "contiguous", 0) for dtype in ("float32", "int64", "bool", "complex128")]
        writes = entry.in_place and "in_place" not in entry.but and (THOROUGH or number % 5 == 0)
        for variant in [entry, *[on_view(entry)] * bool(writes)] if entry.operands else ():
            found += [check_op(variant, *way) for way in ways]
    assert sum(found) > 0.8 * len(found)  # the rest draw numbers, or look at values


def check_program(seed):
    writer = Writer(seed)
    with torch.allow_stale_parameters():
        statements = [statement.source for statement in writer.write(4 + seed % 12)]
    if any("from_numpy" in statement for statement in statements):  # which `vmap` takes for shared memory
        return False
    lines = ["x, w, c, found = x * 1, w * 1, c * 1, []", *statements[: -1 if seed % 2 else None]]
    body = textwrap.dedent(HELPERS) + "\n".join([*lines, f"return [{', '.join(writer.tensors[3:])}, *found]"])
    names = {"torch": torch, "X": np.zeros(1), "W": np.zeros(1), "C": np.zeros(1)}
    exec(f"{PRELUDE}\ndef function(x, w, c):\n{textwrap.indent(body, '    ')}", names)
    rng, dims = (
        np.random.default_rng(seed),
        [(0, None, None), (None, 0, None), (None, None, 0), (0, 0, 0)][seed // 2 % 4],
    )
    arrays = [rng.normal(size=(SIZE,) * (dim == 0) + shape) for shape, dim in zip([(4, 4), (4,), (4, 4)], dims)]
    with noted(seed, dims, "\n" + "\n".join(lines)):
        return compare(names["function"], arrays, dims, [0, 1], assert_same)


def test_generated_programs_of_views_and_writes():
    assert sum(map(check_program, range(PROGRAMS))) > 0.3 * PROGRAMS


class Reversed(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 1

    @staticmethod
    def backward(ctx, g):
        return -g


def hooked(x, w):
    (y := x * w).register_hook(lambda g: g * 3)
    return y


def frozen_for_a_while(x, w):
    y = x * w.requires_grad_(False)
    return y + w.requires_grad_()


def detached_afterwards(x, w):
    y = x * (scale := w * 2)
    return y + scale.detach_()


def filled(x, w):
    early = (table := torch.ones(3, dtype=x.dtype)) * x
    table[1:] = (x * w)[:2]
    return table * early


def stored_twice(x, w):
    table = x.new_zeros(3).index_put(((x > x.mean() - 9 * (x[0] > 0)).cumsum(0) % 3,), x * w)
    return torch.autograd.grad(table.square().sum(), w, create_graph=True)[0]


def in_a_thread(x, w):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(torch.sin, x).result() * w


def unrecorded(x, w):
    with torch.no_grad():
        scale = x * w
    return scale * x + (x * w).detach() * w.data


def written_once_detached(x, w):
    return (x * w).detach_().mul_(w)


def with_jitter(x, w):
    try:
        return torch.linalg.cholesky(x[:1, None].neg()) * w  # which fails for the first element, but not for all
    except RuntimeError:
        return x[:1, None] * w


def out_of_range(x, w):
    try:
        return F.one_hot((x[0] > 0) * 5, 3) * w
    except RuntimeError:
        return -w


SHARED = torch.from_numpy(BUFFER := np.zeros(3))


def changed_by_numpy(x, w):
    BUFFER[:] = 1
    y = x + SHARED
    BUFFER[:] = 2
    return y * w


SITUATIONS = {
    "a write to what was detached": (written_once_detached, False),
    "a failed factorization that is caught": (with_jitter, False),
    "a failed check that is caught": (out_of_range, False),
    "a shared tensor that NumPy changes": (changed_by_numpy, False),
    "a distribution": (lambda x, w: torch.distributions.Normal(x, w.exp()).log_prob(w), True),
    "a distribution that is invalid for some": (lambda x, w: torch.distributions.Normal(w, x[0]).log_prob(w), False),
    "a branch on the element": (lambda x, w: x * w if x[0] > 0 else x + w, False),
    "a branch on what is shared": (lambda x, w: x * w if w[0] > 0 else x + w, True),
    "a tensor of its numbers": (lambda x, w: torch.tensor([x[0], x[1]]) * w[0], False),
    "NumPy": (lambda x, w: torch.from_numpy(np.sin(x.detach().numpy())) * w, False),
    "its bits": (lambda x, w: (x * 2).detach().view(torch.int64) * w, False),
    "its storage": (lambda x, w: (x * 2).untyped_storage()[7] * w, False),
    "a size that follows from values": (lambda x, w: x[x > 0].sum() * w, False),
    "only that size": (lambda x, w: len(x[x > 0]) * w, False),
    "only the size of a result": (lambda x, w: len((x > 0).nonzero()) * w, False),
    "a custom backward": (lambda x, w: Reversed.apply(x * w), False),
    "indices that repeat for some elements": (stored_twice, False),
    "a hook": (hooked, False),
    "another thread": (in_a_thread, False),
    "a weight that is frozen for a while": (frozen_for_a_while, True),
    "a value that is detached afterwards": (detached_afterwards, False),
    "a constant that is written": (filled, True),
    "no_grad and detach": (unrecorded, True),
    "promotion of a single number": (lambda x, w: x[0].detach() * w.detach().float(), True),
    "an index from the element": (lambda x, w: w[x.argmax()] * x, False),
    "indices from the element": (lambda x, w: w[x.argsort()] * x, True),
    "an inverse": (lambda x, w: (x.outer(w) + 9 * torch.eye(3)).inverse(), True),
    "a singular matrix": (lambda x, w: (w.diag() * (x[0] > 0)).inverse(), False),
    "vmap": (lambda x, w: torch.vmap(lambda a: (a * x).sin())(w.repeat(2)), True),
    "a Jacobian": (lambda x, w: func.jacrev(lambda a: (a * w).sin().repeat(2))(x), True),
    "forward mode": (lambda x, w: func.jacfwd(lambda a: (a.sum() * w).exp())(x.repeat(2)), True),
}


@pytest.mark.parametrize("name", SITUATIONS)
def test_situation(name):
    (function, once), rng = SITUATIONS[name], np.random.default_rng(0)
    arrays = [rng.normal(size=(SIZE, 3)), rng.normal(size=3)]
    assert compare(lambda x, w: [function(x, w)], arrays, (0, None), [0, 1]) is once


def test_the_closure_may_hold_the_batch_itself():
    x = torch.randn(SIZE, 3)
    first, distances = x[0], counted(lambda row: (x - row).norm(dim=1) + (first @ row) + x[0].sum())
    expected = torch.cdist(x, x) + (x @ first)[:, None] + first.sum()
    assert torch.allclose(torch.vmap(distances)(x), expected, atol=1e-5) and distances.calls == 1


def test_a_gradient_may_go_back_through_the_element():
    x, w = torch.randn(SIZE, 3), torch.randn(3, requires_grad=True)
    assert torch.equal(torch.vmap(lambda y: torch.autograd.grad(y, w, retain_graph=True)[0])(x @ w), x)


@pytest.mark.parametrize("make", [lambda: torch.ones(3), lambda: torch.empty(3).fill_(1)])
def test_a_parameter_that_is_made_on_first_use_gets_its_gradient(make):
    x, parameter = torch.randn(SIZE, 3), cache(lambda: nn.Parameter(make()))
    torch.vmap(lambda each: each * parameter())(x).sum().backward()
    assert torch.allclose(parameter().grad, x.sum(0))


def test_a_result_keeps_its_class():
    kind = type("Kind", (torch.Tensor,), {})
    assert type(torch.vmap(lambda each: each.as_subclass(kind) * 2)(torch.ones(SIZE))) is kind


@pytest.mark.parametrize("transform", [torch.vmap, func.jacfwd, lambda f: func.jacfwd(lambda x: f(x) * x[0].item())])
def test_the_tape_is_freed_without_the_collector(transform):
    w, seen = torch.ones(3, requires_grad=True), []

    def function(x):
        seen.append(weakref.ref((unsaved := x + 1)._array))
        return ((unsaved + 1) * w).sin()

    gc.disable()
    try:
        result = transform(function)(torch.ones(SIZE, 3) if transform is torch.vmap else torch.ones(SIZE, 1))
        assert result.requires_grad and seen[0]() is None
    finally:
        gc.enable()


def test_a_long_run_on_large_elements_is_a_loop_that_frees_as_it_goes(monkeypatch):
    monkeypatch.setattr(tape, "MOST_HELD", 20_000)

    def steps(x):
        first = weakref.ref((x := x + 1)._array)
        for _ in range(9):
            x = x + 1
        assert first() is None
        return x

    assert torch.vmap(steps)(torch.zeros(SIZE, 4096)).eq(10).all()


def test_effects_happen_for_every_element():
    x, w = torch.arange(1.0, SIZE + 1), torch.ones((), requires_grad=True)
    torch.vmap(lambda each: ((each * w).backward(), each)[1])(x)
    assert w.grad == x.sum()
    assert torch.vmap(lambda each: each.mul_(2))(x).tolist() == x.tolist() == [2, 4, 6, 8, 10]
    with pytest.raises(IndexError):
        torch.vmap(lambda at: (x[at], x[:1])[0])(torch.tensor([[0], [1], [2], [3], [9]]))


def test_batched_gradients_free_the_graph_unless_it_is_retained():
    x = torch.randn(SIZE, requires_grad=True)
    y, seeds = x.sin(), torch.eye(SIZE)
    for retain in True, False:
        assert torch.allclose(torch.autograd.grad(y, x, seeds, retain, is_grads_batched=True)[0], x.cos().diag())
    with pytest.raises(RuntimeError, match="second time"):
        y.sum().backward()


@pytest.mark.parametrize(
    ("chunk_size", "largest", "chunks"), [(None, 1 << 22, [7]), (3, 1, [3, 3, 1]), (None, 20, [5, 2])]
)
def test_chunks(chunk_size, largest, chunks, monkeypatch):
    sizes, run = [], replay._Run
    monkeypatch.setattr(replay, "LARGEST", largest)
    monkeypatch.setattr(replay, "_Run", lambda tensors, count: sizes.append(count) or run(tensors, count))
    x = torch.randn(4, 7)
    assert torch.equal(torch.vmap(torch.neg, 1, 1, chunk_size=chunk_size)(x), -x) and sizes == chunks


@pytest.fixture
def no_op_for_each(monkeypatch):
    monkeypatch.setattr(replay, "_each_element", lambda op, *_: pytest.fail(f"{op} ran for each element"))


def test_per_sample_gradients_of_common_layers_need_no_loop(no_op_for_each):
    model = nn.Sequential(
        nn.Conv2d(2, 4, 3), nn.GroupNorm(2, 4), nn.ReLU(inplace=True), nn.MaxPool2d(2), nn.Flatten(),
        nn.Linear(16, 8), nn.LayerNorm(8), nn.GELU(), nn.Linear(8, 3), nn.LogSoftmax(1),
    ).double()  # fmt: skip
    weights, x = {name: p.detach() for name, p in model.named_parameters()}, torch.randn(SIZE, 1, 2, 6, 6).double()
    slopes = func.grad(lambda p, each: func.functional_call(model, p, (each,))[0, 1])
    assert compare(lambda each: list(slopes(weights, each).values()), [x.numpy()], (0,), [])


def classes(x):
    return x.argmax(-1) % SIZE


def attention(x, w):
    y = (x * w).view(1, 1, SIZE, SIZE)
    return F.scaled_dot_product_attention(y, y.sin(), y.cos(), w > -1)


WITH_RULES = {
    "mse_loss": F.mse_loss,
    "huber_loss": partial(F.huber_loss, reduction="sum"),
    "a weighted loss": lambda x, w: F.binary_cross_entropy_with_logits(w, x.sigmoid(), x[0].detach().abs()),
    "one row of scores": lambda x, w: F.cross_entropy(x[0] * w[0], classes(x[1])),
    "ignored classes": lambda x, w: F.cross_entropy(x * w, classes(x), ignore_index=1),
    "a loss for each": lambda x, w: F.cross_entropy(w, classes(x), reduction="none"),
    "a map of scores": lambda x, w: F.cross_entropy((x * w).expand(2, -1, -1), classes(x).expand(2, -1)),
    "embedding": lambda x, w: F.embedding(classes(x), w, padding_idx=2),
    "gather": lambda x, w: (x * w).gather(0, x.argsort()[:2]),
    "indices that stand apart": lambda x, w: (x * w).expand(SIZE, -1, -1)[classes(x), :, classes(w)],
    "a grouped convolution": lambda x, w: F.conv1d(x[:4], w[:4, :4].view(4, 2, 2), w[4, :4], groups=2),
    "attention": attention,
    "shared keys": lambda x, w: x.expand(SIZE, -1, -1) @ (w * w[:, None]) + (w * w[:, None]) @ (x * x[:, None]),
    "a shared system": lambda x, w: torch.linalg.solve(w, x) + torch.linalg.solve_triangular(w.exp(), x, upper=True),
    "diagonals": lambda x, w: (x * w).diag_embed() * (x * w).trace(),
}


@pytest.mark.parametrize("name", WITH_RULES)
def test_common_ops_and_their_gradients_need_no_loop(name, no_op_for_each):
    def function(x, w):
        y = WITH_RULES[name](x, w)
        return [y, torch.autograd.grad(y.tanh().sum(), w, create_graph=True)[0]]

    rng = np.random.default_rng(0)
    assert compare(function, [rng.normal(size=(SIZE,) * 3), rng.normal(size=(SIZE,) * 2)], (0, None), [0, 1])


def test_the_mean_loss_of_no_classes_is_nan_with_a_gradient_of_zeros():
    slope = func.grad_and_value(partial(F.cross_entropy, ignore_index=0))
    scores, targets = torch.randn(SIZE, 3, dtype=torch.float64), torch.arange(SIZE) % 3
    assert_all_close(torch.vmap(slope)(scores, targets), torch.vmap(slope, chunk_size=1)(scores, targets))


def test_in_a_compiled_step():
    model = nn.Sequential(nn.Linear(4, 6), nn.Tanh(), nn.Linear(6, SIZE))
    step = torch.compile(eager := torch.vmap(func.jacrev(model)))
    with torch.no_grad():
        for x in torch.randn(4, 6, 4):
            assert torch.allclose(step(x), eager(x), atol=1e-6)
    assert step.replays
