"""A replay reads an optimizer's options at its start, and steps schedulers at its end. No step may notice."""

import pytest
from helpers import same

import mutagrad as torch
from mutagrad.optim import lr_scheduler


def descent(lr=0.1):
    weight = torch.zeros(1, requires_grad=True)
    optimizer = torch.optim.SGD([weight], lr)

    def update():
        optimizer.zero_grad(), weight.sum().backward(), optimizer.step()

    return weight, optimizer, update


def two_rates():
    weight, optimizer, update = descent(0.01)

    def step(_):
        for optimizer.param_groups[0]["lr"] in 0.5, 0.01:
            update()
        return weight + 0

    return step


def inner_loop(start=lambda count: 1.0):
    def step(count):
        weight, optimizer, update = descent(start(count))
        for _ in range(3):
            update()
            optimizer.param_groups[0]["lr"] = optimizer.param_groups[0]["lr"] / 2
        return weight.detach()

    return step


def rate_from_an_argument():
    return inner_loop(lambda count: count)


def rate_read_after_the_scheduler():
    _, optimizer, update = descent()
    scheduler = lr_scheduler.StepLR(optimizer, 5)
    return lambda _: (update(), scheduler.step(), optimizer.param_groups[0]["lr"])[-1]


def epoch_in_a_tensor():
    weight, optimizer, update = descent()
    scheduler = lr_scheduler.CosineAnnealingWarmRestarts(optimizer, 5)
    return lambda count: (update(), scheduler.step(count), weight + 0)[-1]


def schedule_that_reads_a_tensor():
    (weight, optimizer, update), seen = descent(), torch.ones(())
    scheduler = lr_scheduler.LambdaLR(optimizer, lambda _: 1 / float(seen))
    return lambda _: (update(), scheduler.step(), seen.add_(1), weight + 0)[-1]


@pytest.mark.filterwarnings("ignore::mutagrad.compiler.FallbackWarning")
@pytest.mark.parametrize(
    ("make", "replays"),
    [
        (two_rates, True), (inner_loop, True), (rate_from_an_argument, False), (rate_read_after_the_scheduler, False),
        (epoch_in_a_tensor, False), (schedule_that_reads_a_tensor, False),
    ],
)  # fmt: skip
def test_it_gives_the_eager_results(make, replays):
    eager, compiled = make(), torch.compile(make())
    for count in range(1, 9):
        same(compiled(torch.tensor(count / 3)), eager(torch.tensor(count / 3)), 1e-6)
    assert bool(compiled.replays) == replays
