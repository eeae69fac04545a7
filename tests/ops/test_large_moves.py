"""Ops that move and reduce data, at sizes where they change their way of working, against PyTorch."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
import torch

import mutagrad

ROWS, COLUMNS = 301, 450
LINES = """
    torch.cat([x, y.double(), x[:0]]); torch.cat([y, x[:, :3], x], 1); torch.stack([x, y]); torch.stack([x, y], 2)
    x.flip(0); x.flip(0, 1); x.roll((5, -3), (0, 1)); x.roll(7); x.repeat(2, 1, 2); x.repeat_interleave(2, 1)
    x.tril(3); x.triu(-2); F.pad(x, (2, -1, 0, 3), value=4.0); F.pad(x, (-1, -1)); x.double(); x.diff(); x.diff(2, 0)
    x.gather(1, index); x.gather(0, index[:9] % 301); x.gather(0, rows[:, None].expand(-1, 450)); index.gather(1, index)
    y.scatter_add(1, index, x); x.clone().scatter_add_(1, index[:, :20], y); y.scatter(1, index, 2.0, reduce='add')
    x.index_select(1, index[0]); x.index_select(0, rows.int()); y.index_add(0, rows, x, alpha=2); x[y > 0]; x[rows > 9]
    x.amin(0); x.amax(1); x.round().max(); x.min(); x.var(0); x.std(1, keepdim=True); x.std(); x.norm(dim=0)
    (y > 0).sum(); x.median(1).values; x[:, :9].kthvalue(3).values
    F.cosine_similarity(x, y); F.cosine_similarity(x, y[:1], 0); F.cosine_similarity(x * (rows > 9)[:, None], y)
    x.logsumexp(0); x.cummax(1).values; x.cumsum(0); torch.searchsorted(y[0].sort().values, x.contiguous())
    F.grid_sample(x.reshape(1, 7, 43, 450), y.reshape(1, 301, 225, 2) / 2, align_corners=True)
    F.unfold(x[None], 2, 2, 1); torch.fft.rfft(x, norm="ortho").real; x[:, :1].diff(); x[:0].diff(dim=0)
    F.interpolate(x.view(7, 43, 450)[None], (50, 200), mode='bicubic'); F.pixel_shuffle(x[:300].view(4, 75, 450), 2)
"""


def run(library, code, transposed):
    rng = np.random.default_rng(0)
    arrays = [*rng.standard_normal((2, ROWS, COLUMNS), np.float32), rng.integers(0, COLUMNS, (ROWS, COLUMNS))]
    x, y, index = (library.tensor(array.T.copy()).T if transposed else library.tensor(array) for array in arrays)
    names = {"x": x.requires_grad_(), "y": y, "index": index, "rows": library.tensor(rng.integers(0, ROWS, ROWS))}
    out = eval(code, {"torch": library, "F": library.nn.functional, **names})
    if not out.requires_grad:
        return [out]
    grad = library.tensor(rng.standard_normal(tuple(out.shape), np.float32), dtype=out.dtype)
    out.backward(grad)
    assert library is torch or not np.may_share_memory(x.grad.numpy(), grad.numpy())
    return [out.detach(), x.grad]


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("code", [line.strip() for line in LINES.strip().replace(";", "\n").splitlines()])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_results_and_gradients(code, transposed):
    for ours, theirs in zip(run(mutagrad, code, transposed), run(torch, code, transposed), strict=True):
        np.testing.assert_allclose(ours.numpy(), theirs.numpy(), 2e-4, 2e-4, strict=True)


@pytest.mark.parametrize("count", [3, 9000])
@pytest.mark.parametrize("bad", [-1, 5])
def test_an_index_out_of_range_writes_nothing(count, bad):
    x, index = mutagrad.ones(2, 5), mutagrad.zeros(2, count, dtype=mutagrad.int64)
    index[1, -1], values = bad, mutagrad.ones(2, count)
    calls = [(x.gather, index), (x.index_select, index[1]), (x.index_add_, index[1], values)]
    for method, *arguments in calls + [
        (method, index, values) for method in (x.scatter_add, x.scatter_add_, x.scatter_)
    ]:
        with pytest.raises(IndexError, match=f"index {bad} is out of bounds for dimension 1 with size 5"):
            method(1, *arguments)
    assert (x == 1).all()


@pytest.mark.parametrize("dtype", [mutagrad.float16, mutagrad.bfloat16])
def test_repeated_indices_add_up_in_single_precision(dtype):
    ones, index = mutagrad.ones(4096, 2, dtype=dtype), mutagrad.zeros(4096, 2, dtype=mutagrad.int64)
    table, rows = mutagrad.tensor([[0, 0], [5, 7]], dtype=dtype), index[:, 0]
    for result in (
        table.scatter_add(0, index, ones),
        table.T.contiguous().T.scatter_add_(0, index, ones),
        table.scatter_reduce(0, index, ones, "sum"),
        table.index_add(0, rows, ones),
        table.index_put((rows[:, None], mutagrad.arange(2)), ones, accumulate=True),
        table.T.index_put((mutagrad.arange(2), rows[:, None]), ones, accumulate=True).T,
    ):
        assert result.dtype is dtype and result.tolist() == [[4096, 4096], [5, 7]]
    assert table.scatter_reduce(0, index, ones, "mean", include_self=False).tolist() == [[1, 1], [5, 7]]
    table.requires_grad_()
    for picked in table.gather(0, index), table[rows], mutagrad.nn.functional.embedding(rows, table):
        assert mutagrad.autograd.grad(picked, table, ones)[0].tolist() == [[4096, 4096], [0, 0]]


@pytest.mark.parametrize("reduce", [None, "sum", "amax"])
def test_scattering_nothing_keeps_the_history(torch, reduce):
    messages, edges = torch.ones(0, 3, requires_grad=True), torch.zeros(0, 3, dtype=torch.int64)
    nodes = torch.ones(4, 3)
    out = nodes.scatter_reduce(0, edges, messages, reduce) if reduce else nodes.scatter_add(0, edges, messages)
    out.sum().backward()
    assert (out == 1).all() and messages.grad.shape == (0, 3)


def test_a_descending_sort_of_one_column_has_forward_strides():
    assert [part.stride() for part in mutagrad.ones(3, 1).sort(descending=True)] == [(1, 1)] * 2


def test_a_capture_can_be_the_first_to_scatter_a_large_gradient():
    script = """
import warnings, mutagrad as torch
warnings.simplefilter("error")
step = torch.compile(lambda x, index: torch.autograd.grad(x.gather(1, index).sum(), x)[0])
print(step(torch.rand(400, 400, requires_grad=True), torch.randint(400, (400, 9))).sum().item())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "3600.0\n", done.stderr


@pytest.mark.parametrize("write", ["target.copy_(source)", "x[start::step][:size] = source", "target.add_(source)"])
@pytest.mark.parametrize("size", [5, 20_000])
def test_a_source_that_overlaps_with_another_step_is_read_first(write, size):
    for (start, step), (other, gap) in itertools.permutations(itertools.product((0, 1, 4), (1, 2, 3)), 2):
        x, expected = mutagrad.arange(3.0 * size + 4), np.arange(3.0 * size + 4)
        exec(write, locals() | {"target": x[start::step][:size], "source": x[other::gap][:size]})
        values = expected[other::gap][:size] + expected[start::step][:size] * ("add_" in write)
        expected[start::step][:size] = values
        np.testing.assert_array_equal(x.numpy(), expected)


@pytest.mark.parametrize(
    "code",
    [
        "x.masked_fill(x > 0, 1)",
        "x.masked_scatter(x > 0, x)",
        "x.scatter_reduce(0, x.long(), x, 'amax')",
        "x[0, 0].expand(5, 2).flip(1)",
        "x.cummax(1).values",
        "x.cummin(0).indices",
        "F.nll_loss(x.half(), torch.zeros(2, 4, dtype=torch.int64).T, reduction='none')",
        "F.scaled_dot_product_attention(*[y := torch.ones(1, 5, 2, 8).transpose(1, 2)] * 2, y[..., :3])",
        "F.scaled_dot_product_attention(*[torch.ones(5, 2, 8).transpose(0, 1)] * 3)",
    ],
)
def test_a_result_that_can_be_viewed(torch, code):
    x = torch.ones(2, 3, 4).permute(2, 1, 0)
    assert eval(code, {"torch": torch, "F": torch.nn.functional, "x": x}).is_contiguous()
