"""Attention and the recurrent layers, each of which is one op."""

from nn.catalogue import F
from ops.harness import Fixed, X, case

# PyTorch fuses some shapes and layouts and composes the others, and its choice decides these.
ODD = dict.fromkeys(["broadcasting", "empty", "0-d", "strides"], "PyTorch takes another path for some layouts")
COMPOSED = ODD | dict.fromkeys(["grad_fn", "strict", "aliasing"], "it is composed of other ops than PyTorch's")
MASK = Fixed([[True, False, True, True], [False] * 4, [False, True, True, False]])


def layer(kind, gates, states):
    def run(torch, x, *others):
        module = getattr(torch.nn, kind)(2, 3)
        weights = dict(zip(["weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0"], others))
        output, state = torch.func.functional_call(module, weights, (x, others[4] if states == 1 else others[4:]))
        return (output, state) if states == 1 else (output, *state)

    weights = X(3 * gates, 2), X(3 * gates, 3), X(3 * gates), X(3 * gates)
    but = COMPOSED | {"dtypes": "test_sequences.py has those"}
    return case(kind, run, X(2, 2, 2), *weights, *[X(1, 2, 3)] * states, but=but)


def attention(*arguments, **keywords):
    return F("scaled_dot_product_attention", *arguments, **keywords)


CASES = [
    attention(X(1, 2, 3, 2), X(1, 2, 4, 2), X(1, 2, 4, 2), is_causal=True, but=ODD),
    attention(X(2, 1, 3, 2), X(2, 1, 4, 2), X(2, 1, 4, 2), MASK, scale=0.3, but=ODD),
    attention(X(3, 2), X(4, 2), X(4, 3), but=COMPOSED),
    layer("LSTM", 4, 2),
    layer("GRU", 3, 1),
]
