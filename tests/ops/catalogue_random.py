"""Ops that draw random numbers. After the same seed both libraries draw the same ones."""

from dataclasses import replace

from ops.harness import X, call

A = X(2, 3)
CHANCES = X(2, 3, domain=(0.1, 0.9))
NOISE = {"finite_differences": "a draw counts as a constant"}


def seeded(path, *args, but=NOISE, **keywords):
    entry = call(path, *args, but=but, **keywords)

    def function(torch, x, *others):
        torch.manual_seed(0)
        return entry.function(torch, x, *others)

    return replace(entry, function=function, in_place=None, method=None, with_out=None)


def drawn(name, *args, but=None):
    """A draw that exists only in place."""
    entry = seeded(f"Tensor.{name}", A, *args, but=but)
    return replace(
        entry, function=lambda torch, x, *rest: entry.function(torch, x.clone(), *rest), in_place=entry.function
    )


CASES = [
    drawn("uniform_", -1, 2),
    drawn("normal_", 1, 2),
    drawn("exponential_", 2),
    drawn("random_", 2),
    drawn("random_", 2, 9),
    drawn("cauchy_", 1, 2),
    drawn("log_normal_", 0, 0.5),
    drawn("geometric_", 0.3),
    drawn("bernoulli_", 0.3),
    drawn("bernoulli_", CHANCES),
    seeded("bernoulli", CHANCES),
    seeded("multinomial", CHANCES, 2),
    seeded("normal", A, 2.0),
    seeded("normal", 1.0, CHANCES),
    seeded("normal", A, CHANCES),
]
