"""Cases for the recurrent, attention and indexing kernels, which test_native.py runs."""

import numpy as np

from mutagrad.backends import attention, indexed, recurrent
from mutagrad.backends.cells import CELLS

# the mode, the hidden size, the batch sizes, and whether it runs backwards
LAYERS = [
    ("LSTM", 37, (7, 7, 6, 3, 3, 1, 1, 1), False),
    ("LSTM", 3, (101, 101, 60, 60, 2, 2, 2, 2), True),
    ("GRU", 50, (1,) * 9, True),
    ("RNN_TANH", 133, (5,) * 4, False),
    ("LSTM", 83, (290,), False),
    ("GRU", 21, (3,), True),
]
# the batch, heads, queries, keys, features and the values' features, and whether it is causal and masked
ATTENTIONS = [
    ((2, 3, 37, 37, 20, 20), True, False),
    ((1, 1, 150, 141, 7, 33), True, True),
    ((1, 2, 131, 70, 66, 9), True, False),
    ((2, 2, 9, 70, 16, 5), False, True),
    ((2, 3, 1, 45, 32, 21), False, True),
    ((1, 5, 3, 30, 16, 80), True, False),
]
# the table's shape and the index's
SELECTIONS = [
    ((1, 50, 37), (1, 4000, 1)),
    ((5, 9, 3), (5, 400, 1)),
    ((5, 9, 7), (1, 400, 7)),
    ((9, 30, 1), (9, 999, 1)),
    ((70, 9, 50), (70, 3, 50)),
]


def compare_layers(compare, rng, dtype, arrange):
    for mode, size, batch_sizes, reverse in LAYERS:
        cell, rows, batch = CELLS[mode], sum(batch_sizes), batch_sizes[0]
        shapes = [(cell.gates * size, *rest) for rest in ((11,), (size,), (), ())]
        shapes += [(rows, 11), (rows + cell.states * batch, size), (cell.states, batch, size)]
        *parameters, x, g, initial = (arrange(rng.standard_normal(shape, dtype) / size**0.5) for shape in shapes)

        def run(mode, x, g, initial, parameters, *order):
            out, trace = recurrent.layer(mode, x, initial, parameters, *order)
            return [out, *recurrent.layer_grads(mode, g, x, parameters[:2], trace, *order, [True] * 5)]

        launches = 4 if len(batch_sizes) > 1 else 2  # a lone step copies no weights into panels
        compare(lambda arguments=(mode, x, g, initial, parameters, batch_sizes, reverse): run(*arguments), launches)


def compare_attentions(compare, rng, dtype, arrange):
    for (batch, heads, queries, keys, features, others), causal, masked in ATTENTIONS:
        shapes = (queries, others), (queries, features), (keys, features), (keys, others)
        g, *operands = (arrange(rng.standard_normal((batch, heads, *shape), dtype)) for shape in shapes)
        mask = rng.random((batch, heads, queries, keys)) < 0.6 if masked else None

        def run(g=g, arguments=(*operands, mask, causal, 0.3)):
            results = attention.attention(*arguments), *attention.attention_grads(g, *arguments)
            return list(map(np.ascontiguousarray, results))

        compare(run, 2)


def compare_selections(compare, rng, dtype, arrange):
    for shape, index_shape in SELECTIONS:

        def run(table=rng.standard_normal(shape, dtype), index=rng.integers(0, shape[1], index_shape)):  # noqa: B008
            index, table = np.broadcast_to(index, (len(table), index.shape[1], table.shape[2])), arrange(table.copy())
            taken = indexed.take_along(table, 1, index)
            assert indexed.put_along(table, 1, index, taken, "add")
            return [taken, table.copy()]

        compare(run, 2)


def compare_all(compare, rng, dtype, arrange):
    compare_layers(compare, rng, dtype, arrange)
    compare_attentions(compare, rng, dtype, arrange)
    compare_selections(compare, rng, dtype, arrange)
