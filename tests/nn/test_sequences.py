"""Recurrent layers, attention, embeddings and `nn.utils`: each snippet runs from one seed in both libraries."""

import copy
import pickle

import pytest
import torch as pytorch
from helpers import same
from ops.judging import assert_all_close, gradients, inexact

import mutagrad

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

X, PACKED = "r(5, 3, 4)", "R.pack_padded_sequence(r(5, 3, 4), [2, 5, 3], enforce_sorted=False)"
SELF = f"*[{X}] * 3"
PADDING = "arange(5) >= tensor([[5], [2], [3]])"
CAUSAL = "nn.Transformer.generate_square_subsequent_mask(5)"
BAGS = "tensor([0, 4, 4, 1, 2, 1]), tensor([0, 2, 2, 5])"
LAYERS = [
    ("nn.RNN(4, 2)", X),
    ("nn.RNN(4, 2, 2, 'relu', False, True)", f"{X}, r(2, 5, 2)"),
    ("nn.GRU(4, 2, 2, dropout=0.5, bidirectional=True)", X),
    ("nn.GRU(4, 2, bidirectional=True)", f"{PACKED}, r(2, 3, 2)"),
    ("nn.GRU(4, 2, bias=False, batch_first=True)", "r(5, 4), r(1, 2)"),
    ("nn.LSTM(4, 3, 2, batch_first=True, dropout=0.3)", X),
    ("nn.LSTM(4, 3, 2, False, False, 0.3, True, 2)", f"{PACKED}, (r(4, 3, 2), r(4, 3, 3))"),
    ("nn.LSTM(4, 3, proj_size=1)", "r(5, 4), (r(1, 1), r(1, 3))"),
    ("nn.LSTM(4, 3)", "R.pack_sequence([r(3, 4), r(3, 4), r(1, 4)])"),
    ("nn.RNNCell(4, 2, False, 'relu')", "r(3, 4), r(3, 2)"),
    ("nn.GRUCell(4, 2)", "r(4), r(2)"),
    ("nn.LSTMCell(4, 2)", "r(3, 4)"),
    ("nn.LSTMCell(4, 2, False)", "r(4), (r(2), r(2))"),
    ("nn.MultiheadAttention(4, 2, 0.3)", f"{SELF}, {PADDING}, attn_mask=r(6, 5, 5)"),
    ("nn.MultiheadAttention(4, 2, 0.3, batch_first=True)", f"{SELF}, need_weights=False"),
    ("nn.MultiheadAttention(4, 2)", f"{SELF}, None, False, {CAUSAL}, is_causal=True"),
    ("nn.MultiheadAttention(4, 2, 0, False, True, True, 3, 2)", f"r(2, 3, 4), r(5, 3, 3), r(5, 3, 2), {PADDING}"),
    ("nn.MultiheadAttention(4, 2)", "r(2, 4), r(3, 4), r(3, 4), arange(3) > 1, average_attn_weights=False"),
    ("nn.TransformerEncoderLayer(4, 2, 8, 0.2, 'gelu', norm_first=True)", f"{X}, {CAUSAL}, {PADDING}"),
    ("nn.TransformerDecoderLayer(4, 2, 8, 0.2, nn.Tanh(), bias=False)", f"{X}, r(2, 3, 4)"),
    ("nn.Transformer(4, 2, 2, 1, 8, batch_first=True)", f"r(3, 2, 4), r(3, 5, 4), tgt_mask={CAUSAL}"),
    ("nn.Transformer(4, 1, 1, 1, 8).eval()", "r(2, 4), r(5, 4)"),
    ("nn.Bilinear(4, 2, 3)", f"{X}, r(5, 3, 2)"),
    ("nn.LazyLinear(3)", X),
    ("nn.Embedding(5, 3, 1, 1.5, 1, True)", "tensor([[0, 4], [4, 1]])"),
    ("nn.EmbeddingBag(5, 3, 1.5)", BAGS),
    ("nn.EmbeddingBag(5, 3, mode='max', padding_idx=1)", BAGS),
    ("nn.EmbeddingBag(5, 3, mode='sum', padding_idx=-1)", f"{BAGS}, r(6)"),
    ("nn.EmbeddingBag(5, 3, include_last_offset=True)", "tensor([0, 4, 4]), tensor([0, 1, 3])"),
    ("nn.EmbeddingBag.from_pretrained(rand(5, 3), False)", "tensor([[0, 4], [4, 1]])"),
    ("U.skip_init(nn.Linear, 4, 2).apply(nn.Linear.reset_parameters)", X),
    ("U.weight_norm(nn.GRU(4, 2), 'weight_hh_l0', None)", X),
    ("U.remove_weight_norm(U.weight_norm(nn.Linear(4, 2), dim=1))", X),
    ("U.spectral_norm(nn.Conv1d(3, 2, 2), n_power_iterations=2)", X),
    ("U.spectral_norm(nn.ConvTranspose1d(3, 2, 2))", X),
    ("U.remove_spectral_norm(U.spectral_norm(nn.Linear(4, 2)))", X),
    ("P.weight_norm(nn.Conv1d(3, 2, 2))", X),
    ("P.spectral_norm(nn.Linear(4, 6))", X),
    ("P.spectral_norm(P.weight_norm(nn.Linear(4, 6)), 'bias').eval()", X),
    ("U.parametrize.remove_parametrizations(P.weight_norm(nn.Linear(4, 6)), 'weight')", X),
    ("U.parametrize.remove_parametrizations(P.spectral_norm(nn.Linear(4, 6)), 'weight', False)", X),
]
QKV = "r(2, 2, 3, 4), r(2, 2, 5, 4), r(2, 2, 5, 4)"
CALLS = [
    f"attend({QKV}, is_causal=True, scale=0.3)",
    f"attend({QKV}, r(3, 5), 0.4)",
    f"attend({QKV}, arange(5) < tensor([[0], [2], [5]]))",
    f"attend({QKV}, arange(5)[None] > 0, is_causal=True)",
    "attend(r(3, 4), r(2, 4), r(2, 1), tensor([[-inf, -inf], [0, 1], [-inf, 0]]))",
    "attend(r(1, 6, 3, 4), r(1, 2, 5, 4), r(1, 2, 5, 4), enable_gqa=True)",
    "attend(*r(3, 2, 5, 2, 4).transpose(2, 3)).transpose(1, 2).view(2, 5, 8)",
    f"R.pad_packed_sequence({PACKED}, True, 7, 6)[0].view(-1)",
    f"R.pad_packed_sequence({PACKED}.double())",
    "R.pad_packed_sequence(R.pack_padded_sequence(r(2, 4), tensor([3, 1]), True), True)",
    "R.pad_sequence([r(2, 3), r(0, 3), r(4, 3)], True, -1, 'left')",
    "R.unpack_sequence(R.pack_sequence([r(2, 3), r(4, 3), r(1, 3)], False))",
    "U.parameters_to_vector([r(2, 3), r(1)])",
    "U.stateless.functional_call(nn.Linear(4, 2), {'weight': r(3, 4), 'bias': None}, r(4))",
    "U.stateless.functional_call(nn.LSTM(4, 1), {'weight_hh_l0': r(4, 1)}, (r(3, 4),), {'hx': None})",
    "U.get_total_norm([r(2, 3), r(1)], 'inf')",
    "nn.init.xavier_uniform(r(2, 3)).detach()",
]
ERRORS = [
    ("nn.GRU(3, 4, proj_size=1)", ValueError, "only supported for LSTM"),
    ("nn.LSTM(3, 4, dropout=2)", ValueError, "dropout should be a number"),
    ("nn.LSTM(3, 0)", ValueError, "hidden_size must be greater than zero"),
    ("nn.LSTM(3, 4.0)", TypeError, "hidden_size should be of type int"),
    ("nn.RNN(3, 4, nonlinearity='x')", ValueError, "Unknown nonlinearity"),
    ("nn.LSTM(3, 4)(r(3))", ValueError, "Expected input to be 2D or 3D"),
    (f"nn.LSTM(3, 4)({X})", RuntimeError, "must be equal to input_size"),
    (f"nn.LSTM(4, 4)({X}.double())", ValueError, "does not match weight dtype"),
    (f"nn.LSTM(4, 4)({X}[:0])", RuntimeError, "sequence length to be larger than 0"),
    (f"nn.LSTM(4, 4)({X}, [r(1, 1, 4)] * 2)", RuntimeError, r"Expected hidden\[0\] size \(1, 3, 4\)"),
    (f"nn.GRU(4, 4)({X}, r(3, 4))", RuntimeError, "hx should also be 3-D"),
    ("nn.GRUCell(3, 4)(r(2, 3), r(1, 4))", RuntimeError, "doesn't match hidden0 batch size"),
    ("R.pad_sequence([r(3, 2), r(1, 1, 2)])", RuntimeError, "doesn't match the broadcast shape"),
    ("attend(r(2, 2), r(2, 2), r(2, 2), r(2, 2), is_causal=True)", RuntimeError, "Explicit attn_mask"),
    ("attend(r(2, 2), r(2, 2), r(2, 2), r(3, 2, 2))", RuntimeError, "doesn't match the broadcast shape"),
    ("attend(r(2, 2), r(2, 2).double(), r(2, 2))", RuntimeError, "same dtype"),
    ("attend(r(3, 1, 2), r(2, 1, 2), r(2, 1, 2), enable_gqa=True)", RuntimeError, "must divide"),
    (f"nn.MultiheadAttention(4, 2)({SELF}, is_causal=True)", RuntimeError, "Need attn_mask"),
    (f"nn.MultiheadAttention(4, 2)({SELF}, attn_mask=r(1, 5))", RuntimeError, "shape of the 2D attn_mask"),
    (f"nn.MultiheadAttention(4, 2)({SELF}, r(5, 3))", AssertionError, "key_padded_mask.shape"),
    ("nn.MultiheadAttention(4, 3)", AssertionError, "divisible"),
    ("nn.Bilinear(2, 2, 1)(r(1, 2), r(3, 2))", RuntimeError, "batch dimensions do not match"),
    ("nn.LazyLinear(2).weight.sum()", ValueError, "uninitialized parameter"),
    ("nn.Embedding(2, 2, max_norm=1)(tensor([2]))", IndexError, "out of range"),
    ("nn.EmbeddingBag(2, 2)(tensor([0]))", ValueError, "offsets has to be a 1D Tensor"),
    ("nn.EmbeddingBag(2, 2)(tensor([0, 1]), tensor([1]))", RuntimeError, "has to be 0"),
    ("nn.EmbeddingBag(2, 2)(tensor([[0]]), None, r(1, 1))", NotImplementedError, "only supported for mode='sum'"),
    (f"R.pack_padded_sequence({X}, [1, 2, 2])", RuntimeError, "sorted in decreasing order"),
    (f"R.pack_padded_sequence({X}, [2, 1, 0])", RuntimeError, "greater than 0"),
    (f"R.pad_packed_sequence({PACKED}, total_length=4)", ValueError, "total_length"),
    ("U.get_total_norm(tensor([nan]), error_if_nonfinite=True)", RuntimeError, "non-finite"),
    ("U.stateless.functional_call(nn.Linear(1, 1), {}, r(1), strict=True)", RuntimeError, "Missing key.*'bias', 'we"),
    ("U.parametrize.register_parametrization(nn.Linear(2, 2), 'weight', nn.Flatten(0))", ValueError, "shape"),
    ("U.spectral_norm(U.spectral_norm(nn.Linear(2, 2)))", RuntimeError, "two spectral_norm hooks"),
]


def namespace(torch, leaves):
    def r(*shape):
        leaves.append(torch.randn(shape, requires_grad=True))
        return leaves[-1]

    torch.manual_seed(0)
    utils, attend = torch.nn.utils, torch.nn.functional.scaled_dot_product_attention
    return vars(torch) | {"r": r, "U": utils, "R": utils.rnn, "P": utils.parametrizations, "attend": attend}


def flat(value):
    if isinstance(value, tuple | list):
        return [tensor for item in value for tensor in flat(item)]
    return [] if value is None else [value]


def with_gradients(torch, result, leaves):
    tracked = [tensor for tensor in inexact(flat(result)) if tensor.requires_grad]
    return [*flat(result), *(gradients(torch, tracked, leaves) if tracked else ())]


def observe(torch, layer, arguments, through=lambda module: module):
    names = namespace(torch, leaves := [])
    module = names["module"] = through(eval(layer, names))
    result = eval(f"module({arguments})", names)
    state = module.state_dict()
    return [repr(module), *state], [*state.values(), *with_gradients(torch, result, [*leaves, *module.parameters()])]


def assert_same_numbers(ours, theirs):
    assert [str(tensor.dtype).split(".")[1] for tensor in ours] == [str(t.dtype).split(".")[1] for t in theirs]
    for mine, right in zip(ours, theirs):
        same(mine, right, 1e-4)


@pytest.mark.parametrize(("layer", "arguments"), LAYERS)
def test_a_layer_and_its_copies_match_pytorch(layer, arguments):
    texts, tensors = observe(pytorch, layer, arguments)
    copies = [] if layer.startswith("U.weight_norm") else [copy.deepcopy]  # its weight is not a leaf
    copies += [lambda module: pickle.loads(pickle.dumps(module))] if layer.startswith("nn.") else []
    for through in lambda module: module, *copies:
        with mutagrad.strict():
            ours = observe(mutagrad, layer, arguments, through)
        assert ours[0] == texts
        assert_same_numbers(ours[1], tensors)


@pytest.mark.parametrize("source", CALLS)
def test_a_call_matches_pytorch(source):
    def run(torch):
        return with_gradients(torch, eval(source, namespace(torch, leaves := [])), leaves)

    assert_same_numbers(run(mutagrad), run(pytorch))


@pytest.mark.parametrize(("source", "error", "phrase"), ERRORS)
def test_bad_input_is_refused(torch, source, error, phrase):
    with pytest.raises(error, match=phrase):
        eval(source, namespace(torch, []))


@pytest.mark.parametrize("lengths", ["tensor([[5], [2], [3]])", "tensor([[4], [2], [3]])"])
@pytest.mark.parametrize("padded", [">=", "<"])
def test_an_encoder_in_inference_treats_padding_as_pytorch_does(lengths, padded):
    def run(torch):
        names = namespace(torch, [])
        source = "nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 2).eval()"
        with torch.no_grad():
            return [eval(f"{source}(r(3, 5, 4), None, arange(5) {padded} {lengths} - 1)", names)]

    assert_same_numbers(run(mutagrad), run(pytorch))


def test_an_lstm_has_second_derivatives():
    mutagrad.manual_seed(0)
    layer, x = mutagrad.nn.LSTM(2, 2).double(), mutagrad.randn(3, 1, 2).double().requires_grad_()
    assert mutagrad.autograd.gradgradcheck(lambda x: layer(x)[0], (x,))


def test_max_norm_leaves_earlier_graphs_right_and_later_steps_stale():
    table, x = mutagrad.nn.Embedding(3, 2, max_norm=0.1), mutagrad.ones(2, requires_grad=True)
    before, ids = table.weight.detach().clone(), mutagrad.tensor([0, 2])
    loss = (table.weight * x).sum()
    table(ids)
    loss.backward(retain_graph=True)
    same(x.grad, before.sum(0), 1e-6)
    table.weight.detach().mul_(2)
    with pytest.raises(RuntimeError, match="allow_stale_parameters"):
        loss.backward()


def test_max_norm_under_strict_is_pytorchs_error(torch):
    table, x = torch.nn.Embedding(3, 2, max_norm=100.0), torch.ones(2, requires_grad=True)
    loss = (table.weight * x).sum()
    with mutagrad.strict():
        table(torch.tensor([0]))
    with pytest.raises(RuntimeError, match="modified by an inplace operation") as error:
        loss.backward()
    assert "allow_stale_parameters" not in str(error.value)


@pytest.mark.parametrize(
    "clip", ["norm_(ps, 0.5)", "norm_(iter(ps), 99, 1)", "norm_(ps[0], 1, inf)", "value_(ps, 0.5)"]
)
def test_clipping_matches_pytorch(clip):
    def run(torch):
        names = namespace(torch, [])
        ps = names["ps"] = [names["r"](3, 2), names["r"](4), names["r"](1)]
        (ps[0].square().sum() + ps[1].sum()).backward()
        return flat([eval(f"U.clip_grad_{clip}", names), ps[0].grad, ps[1].grad])

    assert_all_close(run(mutagrad), run(pytorch))


def test_parameters_take_their_values_from_a_vector(torch):
    layer = torch.nn.Linear(2, 1)
    torch.nn.utils.vector_to_parameters(torch.arange(3.0), layer.parameters())
    assert (layer.weight.tolist(), layer.bias.tolist(), layer.bias.is_leaf) == ([[0, 1]], [2], True)


def test_functional_call_follows_ties_and_puts_the_originals_back(torch):
    call, one = torch.nn.utils.stateless.functional_call, torch.ones(1)
    net = torch.nn.Sequential(torch.nn.Linear(1, 1, False), torch.nn.Linear(1, 1, False))
    weight = net[1].weight = torch.nn.init.constant_(net[0].weight, 2)
    given = {"0.weight": torch.tensor([[3.0]])}
    assert (call(net, given, one, strict=True).item(), call(net, given, one, tie_weights=False).item()) == (9, 6)
    with pytest.raises(ValueError, match="tied"):
        call(net, given | {"1.weight": one[None]}, one)
    with pytest.raises(RuntimeError):
        call(net, given, torch.ones(2))
    assert net[0].weight is net[1].weight is weight


def test_a_parametrization_is_assigned_cached_and_removed(torch):
    class Double(torch.nn.Module):
        def forward(self, x):
            return 2 * x

        def right_inverse(self, x):
            return x / 2

    parametrize, layer = torch.nn.utils.parametrize, torch.nn.Linear(1, 1)
    weight = layer.weight
    for _ in range(2):
        parametrize.register_parametrization(layer, "weight", Double())
    layer.weight = torch.tensor([[8.0]])
    assert (layer.weight.item(), weight.item(), layer.weight is layer.weight) == (8, 2, False)
    with parametrize.cached():
        assert layer.weight is layer.weight
    with pytest.raises(RuntimeError, match="state_dict"):
        layer.__getstate__()
    parametrize.remove_parametrizations(layer, "weight")
    assert (type(layer), layer.weight is weight, weight.item()) == (torch.nn.Linear, True, 8)


def test_weight_norm_loads_the_older_keys(torch):
    old = torch.nn.utils.weight_norm(torch.nn.Linear(2, 3))
    new = torch.nn.utils.parametrizations.weight_norm(torch.nn.Linear(2, 3))
    new.load_state_dict(old.state_dict())
    assert new.weight.equal(old.weight)


def test_a_lazy_layer_can_be_converted_optimised_and_loaded_before_its_first_call(torch):
    lazy, source = torch.nn.LazyLinear(2).double(), torch.nn.Linear(3, 2).double()
    optimizer = torch.optim.SGD(lazy.parameters(), lr=1)
    lazy.load_state_dict(lazy.state_dict())
    lazy.load_state_dict(source.state_dict())
    lazy(torch.ones(3).double()).sum().backward()
    optimizer.step()
    assert (type(lazy), lazy.in_features) == (torch.nn.Linear, 3)
    same(lazy.weight, source.weight - 1)
