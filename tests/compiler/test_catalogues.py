"""Every op, captured on some values and replayed on others, forward and backward."""

import importlib
import os
import warnings
from pathlib import Path

import pytest
from ops.harness import LAYOUTS, Sample, on_view
from ops.judging import array, assert_all_close, attempt, generator, inexact, noise, outputs, tensor

import mutagrad

TESTS = Path(__file__).parents[1]
MODULES = [".".join(path.relative_to(TESTS).with_suffix("").parts) for path in sorted(TESTS.glob("*/catalogue*.py"))]
ENTRIES = [entry for module in MODULES for entry in importlib.import_module(module).CASES]
THOROUGH = bool(os.environ.get("MUTAGRAD_THOROUGH"))  # every layout, both precisions, and second derivatives
BATCHES = 24


def draws(sample, seed):
    rng = generator(sample.entry.name, seed)
    return [operand.draw(rng, values.dtype) for operand, values in zip(sample.entry.operands, sample.arrays)]


def layouts(results):
    return [x.stride() for x in results if hasattr(x, "stride") and min(x.shape, default=2) > 1]


def replays(entry, dtype, layout, order):
    """Whether calls on new values are replayed. Either way they must give the eager results."""
    sample = Sample(entry, dtype, layout)
    function, arrange, wanted = entry.function, sample.layout, sample.wanted
    varies = [type(operand).__name__ == "X" for operand in entry.operands]

    def forward(given):
        return function(mutagrad, *[arrange(mutagrad, x) if varied else x for x, varied in zip(given, varies)])

    def step(given, weights):
        results = found = forward(given)
        leaves = [given[n] for n in wanted]
        for level in range(order):
            pairs = [(out, weight) for out, weight in zip(inexact(found), weights[level]) if out.requires_grad]
            if pairs:
                ends, seeds = zip(*pairs)
                found = mutagrad.autograd.grad(
                    ends, leaves, seeds, create_graph=level + 1 < order, materialize_grads=True
                )
                results = [*outputs(results), *found]
        return [out.detach() if isinstance(out, mutagrad.Tensor) else out for out in outputs(results)]

    def call(run, seed):
        given = [tensor(mutagrad, values, n in wanted) for n, values in enumerate(draws(sample, seed))]
        rng = generator(seed)
        mutagrad.manual_seed(seed)
        likes = inexact(forward([x.detach().clone() for x in given])), [given[n] for n in wanted]
        weights = [[tensor(mutagrad, noise(rng, array(x))) for x in like] for like in likes]
        return [*run(given, weights), *given, mutagrad.rand(1)]

    compiled = mutagrad.compile(step)
    for seed in range(4):
        expected, actual = (attempt(lambda _, run=run, seed=seed: call(run, seed), None) for run in (step, compiled))
        if isinstance(expected, Exception):
            assert type(actual) is type(expected)
            return True
        if isinstance(actual, Exception):
            raise actual
        assert_all_close(actual, expected, 4 * entry.slack)
        shown = len(outputs(sample.run(mutagrad)))
        assert layouts(actual[:shown]) == layouts(expected[:shown])
    if not compiled.replays and THOROUGH:
        warnings.warn(f"{entry.name}: {mutagrad.explain(compiled)}", stacklevel=1)
    return compiled.replays > 0


@pytest.mark.parametrize("batch", range(BATCHES))
def test_a_replay_on_new_values_gives_the_eager_results(batch):
    found = []
    for number, entry in list(enumerate(ENTRIES))[batch::BATCHES]:
        usual = [(["float32", "float64"][number % 2], list(LAYOUTS)[number // 2 % 4], 1)]
        every = [
            (dtype, layout, 2) for dtype in ("float32", "float64") for layout in LAYOUTS if layout not in entry.but
        ]
        every += [(dtype, "contiguous", 1) for dtype in ("bool", "uint8", "int32", "int64", "float16", "complex128")]
        writes = entry.in_place and "in_place" not in entry.but and (THOROUGH or number % 3 == 0)
        for variant in [entry] + [on_view(entry)] * bool(writes):
            for options in every if THOROUGH else usual:
                try:
                    found.append(replays(variant, *options))
                except Exception as error:
                    error.add_note(f"{entry.name} {options}, in place: {variant is not entry}")
                    raise
    assert sum(found) > 0.8 * len(found)  # the rest give shapes, or make choices, that follow from their values
