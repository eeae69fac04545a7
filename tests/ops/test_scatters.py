"""Writes by index, bags and runs, on both sides of the sizes where they change their way of working."""

import numpy as np
import pytest
import torch

import mutagrad
from mutagrad.backends import runtime

LINES = """
    x.scatter_reduce(1, index, y, "amax"); x.scatter_reduce(1, index, y, "mean", include_self=False)
    x.clone().scatter_reduce_(0, rows[:, None].expand_as(y), y, "amin"); x.index_reduce(0, rows, y, "mean")
    x.clone().scatter_reduce_(1, index[:2, :3], y[:2, :3], "amax")
    x.scatter_reduce(1, index, y, "sum", include_self=False)
    x.scatter(1, index, 2); x.detach().clone().scatter_(1, index[:, :1], 7); x.index_fill(1, index[0], 2)
    x.take(index * 3); x.take(index - 1); x.masked_scatter(y > 1, y); torch.block_diag(x, y.double()); x.trace()
    stored(x, (rows, index[:, 0]), 9); stored(x.detach(), (rows[:, None], index[0] - 1), 9); stored(x, rows, y[0].data)
    stored(x, y > 1, x[y > 1] * 2); stored(x, (slice(None), index[0]), 9); x.detach().clone().fill_diagonal_(9)
    F.embedding_bag(index % len(x), x); F.embedding_bag(index % len(x), x, mode="sum", per_sample_weights=y)
    F.embedding_bag(rows, x, torch.tensor([0, 2, 2]), padding_idx=1); F.embedding_bag(rows[:0], x, rows[:1] * 0)
    index.unique_consecutive(); y.detach().unique_consecutive(True, True); index.unique(True, True, True)
    (index // 40).unique_consecutive(True, True, 1); index.unique(return_counts=True); index.flatten().bincount()
    (index.int() - 9).sort(descending=True, stable=True); (index << 40).sort(dim=0, stable=True)
    (index << 56).sort(stable=True); index.topk(3).values; ((index << 54) + 1).topk(2, 0, False).values
    y.detach().half().sort(stable=True); x[:, index[0] > 2]; stored(x, (slice(None), index[0] > 2), 9)
    stored(x.detach(), (rows, rows), y[rows, 0].detach()); stored(x.detach(), (rows, slice(2)), 9)
    x.take_along_dim(index[:1] - 2, 1); torch.isin(index, rows[:3], invert=True); torch.isin(index[0, 0], rows[:0])
    F.embedding_bag(index % len(x), x, mode="max"); index.scatter_reduce(1, index, -index, "amax", include_self=False)
    x.half().index_add(0, rows, y.half()).detach(); x.half().scatter_add(1, index, y.half()).detach()
"""
SHAPES = [(4, 6), (70, 90)]


def stored(x, key, value):
    (x := x.clone())[key] = value
    return x


def operands(library, shape, seed=0):
    rng = np.random.default_rng(seed)
    x, y = (library.tensor(each, requires_grad=True) for each in rng.integers(0, 4, (2, *shape)).astype(np.float32))
    return x, y, library.tensor(rng.integers(0, shape[1], shape)), library.tensor(rng.integers(0, shape[0], shape[0]))


def step_for(library, code):
    function = eval(
        f"lambda x, y, index, rows: {code}", {"torch": library, "F": library.nn.functional, "stored": stored}
    )

    def step(x, y, index, rows):
        out = function(x, y, index, rows)
        if isinstance(out, tuple) or not out.requires_grad:
            return list(out) if isinstance(out, tuple) else [out]
        return [out.detach(), *library.autograd.grad((out * out).sum() + (x * y).sum(), (x, y))]

    return step


def assert_same(ours, theirs):
    for mine, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(mine.numpy(), expected.numpy(), 1e-5, 1e-5, strict=True)


@pytest.fixture(params=[0, 10**15], ids=["native", "waiting"])
def patience(request, monkeypatch):
    monkeypatch.setattr(runtime, "WORTH_COMPILING", request.param)


@pytest.mark.parametrize("code", [line.strip() for line in LINES.strip().replace(";", "\n").splitlines()])
@pytest.mark.filterwarnings("ignore:index_reduce")
def test_results_and_gradients(code, patience):
    for shape in SHAPES:
        assert_same(*[step_for(library, code)(*operands(library, shape)) for library in (mutagrad, torch)])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("create_graph", [False, True])
def test_the_last_of_repeated_stores_wins_and_gets_the_gradient(shape, create_graph, patience):
    x, y, index, _ = operands(mutagrad, shape)
    last, lines = np.full(shape, -1), np.arange(shape[0])
    for column, places in enumerate(index.numpy().T):
        last[lines, places] = column
    wins = np.take_along_axis(last, index.numpy(), 1) == np.arange(shape[1])
    expected = np.where(last < 0, x.detach().numpy(), np.take_along_axis(y.detach().numpy(), last, 1))
    for out in x.scatter(1, index, y), stored(x, (mutagrad.tensor(lines)[:, None], index), y):
        grads = mutagrad.autograd.grad(out.sum(), (x, y), create_graph=create_graph)
        for ours, theirs in zip((out, *grads), (expected, last < 0, wins)):
            np.testing.assert_array_equal(ours.detach().numpy(), theirs)


@pytest.mark.parametrize("write", ["z[rows, index[:, 0]] = 9", "z.scatter_(1, index, 9)", "z.fill_diagonal_(9)"])
def test_a_stored_number_leaves_saved_values_alone(write):
    x, y, index, rows = operands(mutagrad, SHAPES[0])
    z = y.detach().clone()
    for version in 1, 2:  # the first write finds nothing saved
        before, loss = z.clone(), (x * z).sum() if version == 2 else None
        exec(write.replace("9", str(version + 8)), {"z": z, "rows": rows, "index": index})
        assert z._version == version and z.max() == version + 8
    assert mutagrad.autograd.grad(loss, x)[0].equal(before)


@pytest.mark.parametrize("write", ["z[rows, index[:, 0]] = 9", "z.scatter_(1, index, 9)", "z[:, index[:, 0]] = 9"])
def test_a_number_is_not_stored_by_a_bad_index(write):
    _, _, index, rows = operands(mutagrad, SHAPES[0])
    z, index[-1, 0] = mutagrad.zeros(SHAPES[0]), 6
    with pytest.raises(IndexError, match="index 6 is out of bounds for dimension 1 with size 6"):
        exec(write, {"z": z, "rows": rows, "index": index})
    assert not z.any() and z._version == 0


@pytest.mark.parametrize("name", ["unique", "unique_consecutive"])
def test_distinct_values_keep_their_tangents(name):
    x, tangent = mutagrad.tensor([1.0, 2.0, 2.0]), mutagrad.tensor([5.0, 7.0, 7.0])
    assert mutagrad.func.jvp(getattr(mutagrad, name), (x,), (tangent,))[1].tolist() == [5, 7]
