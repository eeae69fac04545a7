"""Generated programs, against an oracle that never mutates and against PyTorch's refusals.

MUTAGRAD_PROGRAMS sets how many of each kind are run.
"""

import os
from functools import partial

import numpy as np
import pytest
import torch
from mutation.oracle import Oracle
from mutation.programs import Machine, Writer

import mutagrad
from mutagrad.core import protection

COUNT = int(os.environ.get("MUTAGRAD_PROGRAMS", 600))
BATCHES = [range(start, COUNT, 4) for start in range(4)]
HARD_TO_JUDGE = [2774, 4858, 13117, 81209, 96754]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def listing(seed, statements):
    return f"seed {seed}:\n" + "\n".join(statement.source for statement in statements)


def meaning(seed, statements, names, nudge=None):
    oracle = Oracle(seed, nudge)
    for statement in statements:
        oracle.run(statement)
    return [value.detach().numpy() for value in (*(oracle[name] for name in names), *oracle.found)]


def check_values(seed):
    writer, statements = Writer(seed), []
    try:
        with mutagrad.allow_stale_parameters():
            statements.extend(writer.write(6 + seed % 20))
        ours = [np.array(value.tolist()) for value in (*(writer[name] for name in writer.tensors), *writer["found"])]
        right = partial(meaning, seed, statements, writer.tensors)
        for position, (a, b) in enumerate(zip(ours, right(), strict=True)):
            assert a.shape == b.shape, position
            if not np.allclose(a, b, rtol=1e-6, atol=1e-7 * (1 + abs(b).max())):
                # The sine of a huge number magnifies rounding. The oracle's own scatter shows by how much.
                scatter = max(abs(right(np.random.default_rng(n))[position] - b).max() for n in range(8))
                assert abs(a - b).max() <= 4 * scatter, position
    except Exception as error:
        error.add_note(listing(seed, statements))
        raise


def refusal(run, *args):
    try:
        run(*args)
    except RuntimeError as error:
        return error
    return None


def check_refusals(seed):
    """Whether the program was refused, once both libraries have agreed on that and on the statement."""
    theirs, statements, their_error = Machine(torch, seed), [], None

    def run_both():
        nonlocal their_error
        writer = Writer(seed, legal=False)
        for statement in writer.write(4 + seed % 12):
            assert their_error is None, f"only PyTorch refuses: {their_error}\n{listing(seed, statements)}"
            if any(writer[name].stride() != theirs.names[name].stride() for name in writer.tensors):
                return  # the layouts differ by an accident, and which overlaps PyTorch notices depends on them
            statements.append(statement)
            their_error = refusal(theirs.run, statement)

    with mutagrad.strict():
        our_error = refusal(run_both)
    assert (our_error is None) == (their_error is None), f"{our_error}\n{their_error}\n{listing(seed, statements)}"
    return our_error is not None


@pytest.mark.parametrize("seeds", [*BATCHES, HARD_TO_JUDGE])
def test_values_and_two_derivatives_are_those_of_the_program_without_mutation(seeds):
    for seed in seeds:
        check_values(seed)


@pytest.mark.parametrize("seeds", BATCHES)
def test_strict_refuses_exactly_what_pytorch_refuses(seeds):
    refused = sum(check_refusals(seed) for seed in seeds)
    assert 0.1 < refused / len(seeds) < 0.9


def test_the_first_property_fails_if_saved_values_are_not_protected(monkeypatch):
    monkeypatch.setattr(protection, "rescue", lambda readers: None)
    with pytest.raises(AssertionError):
        for seed in range(50):
            check_values(seed)


def test_the_second_property_fails_if_versions_are_not_checked(monkeypatch):
    protect = protection.protect

    def forgetful(readers, region, counter, write):
        counter.refusal = None
        protect(readers, region, counter, write)

    monkeypatch.setattr(protection, "protect", forgetful)
    with pytest.raises(AssertionError, match="modified by an inplace operation"):
        for seed in range(50):
            check_refusals(seed)
