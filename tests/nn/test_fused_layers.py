"""Attention, the recurrent layers and indexing against PyTorch, also at sizes that reach the native kernels."""

import numpy as np
import pytest
import torch
from nn.catalogue_sequences import CASES
from ops.harness import trials

import mutagrad

DTYPES = [np.float32, np.float64]


@pytest.mark.parametrize(("check", "entry"), trials(CASES))
def test_op(check, entry):
    check(entry)


def compare(function, shapes, dtype):
    """The results of `function(library, *operands)`, and the gradients that random weights on them give."""

    def run(library):
        rng = np.random.default_rng(0)
        operands = [library.tensor(rng.standard_normal(shape, dtype), requires_grad=True) for shape in shapes]
        results = function(library, *operands)
        weights = [library.tensor(rng.standard_normal(tuple(out.shape), dtype)) for out in results]
        return [each.detach().numpy() for each in (*results, *library.autograd.grad(results, operands, weights))]

    for ours, theirs in zip(run(mutagrad), run(torch), strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=60 * np.finfo(dtype).eps * np.abs(theirs).max(initial=1))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("kind", "options"), [("LSTM", {}), ("GRU", {}), ("RNN", {"nonlinearity": "relu"})])
def test_packed_sequences_in_both_directions(kind, options, dtype):
    models = {library: getattr(library.nn, kind)(9, 21, bidirectional=True, **options) for library in (mutagrad, torch)}
    shapes = {name: tuple(parameter.shape) for name, parameter in models[torch].named_parameters()}

    def run(library, x, start, *weights):
        packed = library.nn.utils.rnn.pack_padded_sequence(x, [3, 12, 7, 1, 12], enforce_sorted=False)
        arguments = packed, (start, start * 2) if kind == "LSTM" else start
        parameters = {name: weight / 5 for name, weight in zip(shapes, weights)}
        output, state = library.func.functional_call(models[library], parameters, arguments)
        return [output.data, *(state if kind == "LSTM" else [state])]

    compare(run, [(12, 5, 9), (2, 5, 21), *shapes.values()], dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("queries", "keys"), [(37, 37), (1, 150), (70, 19)])
@pytest.mark.parametrize("masking", ["none", "causal", "boolean", "padding"])
def test_attention_on_heads_cut_from_features(masking, queries, keys, dtype):
    mask = np.random.default_rng(1).random((2, 1, queries, keys)) < 0.7
    mask[0, 0, 0] = False

    def run(library, *operands):
        heads = [x.unflatten(2, (3, 16)).transpose(1, 2) for x in operands]
        given = {"boolean": library.tensor(mask), "padding": library.tensor(mask[:, :, -1:])}.get(masking)
        out = library.nn.functional.scaled_dot_product_attention(*heads, given, is_causal=masking == "causal")
        return [out.transpose(1, 2).view(2, queries, 48)]

    compare(run, [(2, queries, 48), (2, keys, 48), (2, keys, 48)], dtype)


def test_second_derivatives_of_attention_whose_operands_depend_on_each_other():
    def attend(x):
        return mutagrad.nn.functional.scaled_dot_product_attention(x, x, x.sin(), is_causal=True)

    x = mutagrad.tensor(np.random.default_rng(0).standard_normal((1, 2, 3, 2)), requires_grad=True)
    plain, recorded = (mutagrad.autograd.grad(attend(x).sum(), x, create_graph=flag)[0] for flag in (False, True))
    assert mutagrad.allclose(plain, recorded)
    assert mutagrad.autograd.gradgradcheck(attend, x)


# Each takes the library, a table of (30, 20, 21), values of (30, 300, 21), and indices below 20 of the same shape.
INDEXING = {
    "embedding": lambda library, x, v, i: library.nn.functional.embedding(i[:, :, 0], x[0]),
    "index_select": lambda library, x, v, i: x.index_select(1, i[0, :, 0].int()),
    "rows": lambda library, x, v, i: x[i[:2, :, 0]],
    "rows from the end": lambda library, x, v, i: x[:, i[0, :, 0] - 20],
    "index_add": lambda library, x, v, i: x.index_add(1, i[0, :, 0], v, alpha=2),
    "index_add_ on a view": lambda library, x, v, i: x.clone().mT.index_add_(2, i[0, :, 0], v.mT),
    "gather": lambda library, x, v, i: x.gather(1, i),
    "gather of a part": lambda library, x, v, i: x.gather(1, i[:7, :, :5]),
    "gather along the last": lambda library, x, v, i: x.gather(2, i[:, :20]),
    "expanded gather": lambda library, x, v, i: x.gather(1, i[:, :, :1].expand(v.shape)),
    "half expanded gather": lambda library, x, v, i: x.gather(0, i[:, :1].expand(30, 20, 21)),
    "scatter_add": lambda library, x, v, i: x.scatter_add(1, i, v),
    "expanded scatter_add": lambda library, x, v, i: x.scatter_add(1, i[:1, :, :1].expand(v.shape), v),
}


@pytest.mark.parametrize("name", INDEXING)
def test_indexing(name):
    index = np.random.default_rng(1).integers(0, 20, (30, 300, 21))

    def run(library, x, values):
        return [INDEXING[name](library, x, values, library.tensor(index)), values + 0]

    compare(run, [(30, 20, 21), index.shape], np.float32)


@pytest.mark.parametrize("bad", [50, -51, 2**31 - 1])
@pytest.mark.parametrize("name", INDEXING)
def test_an_index_out_of_range_is_refused(name, bad):
    index = mutagrad.zeros(30, 300, 21, dtype=mutagrad.int64)
    index[0, 0, 0] = bad
    with pytest.raises(IndexError):
        INDEXING[name](mutagrad, mutagrad.zeros(30, 20, 21), mutagrad.zeros(index.shape), index)


@pytest.mark.parametrize("shape", [(4,), (3, 4), (2, 3, 4), (0, 4), (40, 50, 4)])
@pytest.mark.parametrize("bias", [None, (), (5,), (1, 5)])
@pytest.mark.parametrize("mode", ["no_grad", "inference_mode"])
def test_linear_with_no_graph(shape, bias, mode):
    def run(library):
        library.manual_seed(0)
        x, weight = library.randn(shape[::-1]).permute(*range(len(shape))[::-1]), library.randn(5, 4).requires_grad_()
        with getattr(library, mode)():
            out = library.nn.functional.linear(x, weight, None if bias is None else library.randn(bias))
        return out.numpy(), (out.requires_grad, out.is_inference())

    if len(shape) == 1 and bias == (1, 5):
        shape = (1, *shape)  # PyTorch refuses a bias with more dimensions than the result
    (ours, our_flags), (theirs, their_flags) = run(mutagrad), run(torch)
    np.testing.assert_allclose(ours, theirs, atol=1e-5, strict=True)
    assert our_flags == their_flags
