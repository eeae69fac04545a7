"""Sparse tensors do what PyTorch's do, or refuse."""

import copy
import pickle

import pytest
from ops.judging import assert_all_close, on_both

import mutagrad

INDICES, VALUES = [[0, 1, 1, 0], [2, 0, 2, 2]], [3.0, 4, 5, 1]


def example(torch, **keywords):
    return torch.sparse_coo_tensor(INDICES, VALUES, (2, 3), check_invariants=True, **keywords)


def dense(torch, *shape):
    return torch.arange(float(torch.Size(shape).numel())).view(shape)


@pytest.mark.parametrize(
    "function",
    [
        lambda t, s: s,
        lambda t, s: s.coalesce(),
        lambda t, s: s.t().double(),
        lambda t, s: s.to("cpu", t.int64).transpose(0, 1),
        lambda t, s: -(2 * s / 4) * t.tensor(3.0),
        lambda t, s: (s + s).coalesce(),
        lambda t, s: dense(t, 2, 3) + s,
        lambda t, s: (t.sparse.sum(s), t.sparse.sum(s, 1), t.sparse.sum(s, [0]).to_dense()),
        lambda t, s: (s._nnz(), s.is_sparse, s.layout, s.shape, s.size(1), s.dim(), s.dtype, s.type(), len(s)),
        lambda t, s: (s._indices(), s._values(), s.coalesce().indices(), s.coalesce().values(), s.is_coalesced()),
        lambda t, s: (s.sparse_dim(), s.dense_dim(), s.to_dense().is_sparse, s.device, s.requires_grad),
        lambda t, s: [f(s, dense(t, 3, 2)) for f in (t.mm, t.matmul, t.spmm, t.sparse.mm, t.Tensor.mm)],
        lambda t, s: (s @ dense(t, 3), dense(t, 4, 2) @ s, t.mm(dense(t, 4, 2), s)),
        lambda t, s: t.sparse.addmm(dense(t, 2, 2), s, dense(t, 3, 2), beta=2, alpha=3),
        lambda t, s: (pickle.loads(pickle.dumps(s)), copy.deepcopy(s)),
        lambda t, s: [dense(t, 2, 2).to_sparse(*args) for args in ((), (1,))],
        lambda t, s: (t.tensor(2.0).to_sparse(), t.zeros(2).to_sparse().to_dense()),
        lambda t, s: t.sparse_coo_tensor(size=(2, 3)),
        lambda t, s: t.sparse_coo_tensor([[1, 1]], [[1, 2], [3, 4]]).to_dense(),
        lambda t, s: t.sparse.FloatTensor(t.tensor(INDICES), t.tensor(VALUES), t.Size([4, 4])),
        lambda t, s: example(t, requires_grad=True),
    ],
)
def test_prints_the_same(function):
    ours, theirs = on_both(lambda library: repr(function(library, example(library))))
    assert ours == theirs


def test_gradients_of_a_sparse_leaf_and_through_to_sparse():
    def run(torch):
        s, x = example(torch, requires_grad=True), dense(torch, 2, 3).requires_grad_()
        (torch.sparse.mm(s, dense(torch, 3, 2)) + torch.sparse.mm(x.to_sparse(), dense(torch, 3, 2))).sum().backward()
        return s.grad.to_dense(), x.grad

    assert_all_close(*on_both(run))


def test_a_batch_of_dense_matrices():
    s, x = example(mutagrad), dense(mutagrad, 2, 3, 4)
    assert_all_close(s @ x, s.to_dense() @ x)


def test_as_a_buffer():
    model, other = mutagrad.nn.Module(), mutagrad.nn.Module()
    model.register_buffer("adjacency", example(mutagrad))
    other.register_buffer("adjacency", example(mutagrad) * 0)
    other.load_state_dict(copy.deepcopy(model).to(mutagrad.float64).state_dict())
    assert repr(other.adjacency) == repr(model.adjacency)


@pytest.mark.parametrize(
    "use",
    [
        *(mutagrad.exp, mutagrad.Tensor.numpy, mutagrad.nn.functional.relu, mutagrad.linalg.norm),
        mutagrad.nn.Linear(3, 2),
        *(lambda s: s + 1, lambda s: s * s, lambda s: s[0], lambda s: s @ s.t(), lambda s: mutagrad.cat([s, s])),
        *(lambda s: mutagrad.ones(2, 3) * s, lambda s: mutagrad.ones(2, 3).copy_(s), lambda s: s.view(6), list, bool),
    ],
)  # fmt: skip
def test_other_uses_are_refused(use):
    with pytest.raises(NotImplementedError, match="not supported on a sparse tensor"):
        use(example(mutagrad))


@pytest.mark.parametrize(
    ("phrase", "call"),
    [
        ("size is inconsistent with indices", lambda t: t.sparse_coo_tensor([[2]], [1.0], (2,))),
        ("negative index", lambda t: t.sparse_coo_tensor([[-1]], [1.0], (2,))),
        ("same nnz", lambda t: t.sparse_coo_tensor([[0, 1]], [1.0])),
        ("number of dimensions", lambda t: t.sparse_coo_tensor([[0]], [1.0], (2, 2))),
        ("is_coalesced", lambda t: example(t, is_coalesced=True)),
        ("uncoalesced", lambda t: example(t).values()),
        ("cannot be multiplied", lambda t: example(t) @ t.ones(2, 2)),
    ],
)
def test_errors(phrase, call):
    with pytest.raises(RuntimeError, match=phrase):
        call(mutagrad)
