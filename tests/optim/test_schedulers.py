"""Schedulers give PyTorch's rates, and keep PyTorch's state."""

import copy
import warnings

import pytest
import torch as pytorch
from tensors.twins import both_refuse, refusals

import mutagrad

pytestmark = pytest.mark.filterwarnings("ignore:Detected call of")

SCHEDULES = """
L.LambdaLR(o, [lambda e: 0.9**e, Halving()], **k)
L.MultiplicativeLR(o, lambda e: 0.9, **k)
L.StepLR(o, 3, 0.5, **k)
L.MultiStepLR(o, [0, 2, 5, 5, 9], 0.5, **k)
L.ConstantLR(o, 0.5, 7, **k)
L.LinearLR(o, 0.1, 0.8, 9, **k)
L.ExponentialLR(o, 0.9, **k)
L.PolynomialLR(o, 10, 2.0, **k)
L.CosineAnnealingLR(o, 4, 0.01, **k)
L.CosineAnnealingWarmRestarts(o, 3, **k)
L.CosineAnnealingWarmRestarts(o, 2, 2, 0.01, **k)
L.CyclicLR(o, 0.01, [0.1, 0.2], 2, 3, **k)
L.CyclicLR(o, 0.01, 0.1, 2, mode="triangular2", cycle_momentum=False, **k)
L.CyclicLR(o, 0.01, 0.1, 3, mode="exp_range", gamma=0.9, **k)
L.CyclicLR(o, 0.01, 0.1, 3, scale_fn=Halving(), scale_mode="iterations", **k)
L.OneCycleLR(o, [0.1, 0.3], 20, **k)
L.OneCycleLR(o, 0.1, epochs=4, steps_per_epoch=5, anneal_strategy="linear", three_phase=True, **k)
""".strip().splitlines()
COMBINED = """
L.ChainedScheduler([L.ConstantLR(o, 0.5, 3), L.CosineAnnealingLR(o, 6)])
L.SequentialLR(o, [L.LinearLR(o, 0.1, total_iters=3), L.CosineAnnealingLR(o, 5), L.ExponentialLR(o, 0.5)], [3, 9])
L.SequentialLR(o, [L.ConstantLR(o), L.LambdaLR(o, Halving()), L.CosineAnnealingWarmRestarts(o, 3)], [2, 8])
L.ChainedScheduler([L.SequentialLR(o, [L.ConstantLR(o), L.StepLR(o, 2)], [4]), L.ExponentialLR(o, 0.9)])
""".strip().splitlines()


class Halving:
    def __init__(self):
        self.ratio = 0.5

    def __call__(self, epoch):
        return self.ratio**epoch


def optimizer(t, name="SGD"):
    groups = [{"params": [t.zeros(1)]}, {"params": [t.zeros(1)], "lr": 0.5}]
    made = getattr(t.optim, name)(groups, lr=0.1)
    made.step()
    return made


def build(t, code, o, **keywords):
    return eval(code, {"t": t, "L": t.optim.lr_scheduler, "o": o, "k": keywords, "Halving": Halving})


def flat(value, path=""):
    if isinstance(value, dict | list | tuple):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {name: leaf for key, item in items for name, leaf in flat(item, f"{path}/{key}").items()}
    return {path: value} if isinstance(value, int | float) else {f"{path}={value}": 0}


def run(scheduler, arguments):
    seen = []
    for argument in arguments:
        seen.append(copy.deepcopy([scheduler.state_dict(), scheduler.optimizer.state_dict()["param_groups"]]))
        scheduler.step(*argument)
    return flat([seen, scheduler.get_last_lr()])


def check(scenario):
    assert scenario(mutagrad) == pytest.approx(scenario(pytorch), rel=1e-12, abs=1e-15)


@pytest.mark.parametrize("name", ["SGD", "Adam"])
@pytest.mark.parametrize("code", SCHEDULES + COMBINED)
def test_rates_and_state(code, name):
    check(lambda t: run(build(t, code, optimizer(t, name)), [()] * 15))


@pytest.mark.filterwarnings("ignore:The epoch parameter")
@pytest.mark.parametrize("code", SCHEDULES)
def test_jumping_to_an_epoch(code):
    check(lambda t: run(build(t, code, optimizer(t)), [(7,), (), (2,), (12.5,), (0,)]))


@pytest.mark.parametrize("code", SCHEDULES)
def test_resuming_from_last_epoch(code):
    def scenario(t):
        run(build(t, code, o := optimizer(t)), [()] * 5)
        return run(build(t, code, o, last_epoch=5), [()] * 6)

    check(scenario)


@pytest.mark.parametrize("code", SCHEDULES + COMBINED)
def test_resuming_from_pytorchs_state(code):
    theirs, ours = (build(t, code, optimizer(t)) for t in (pytorch, mutagrad))
    run(theirs, [()] * 5)
    ours.optimizer.load_state_dict(theirs.optimizer.state_dict())
    ours.load_state_dict(copy.deepcopy(theirs.state_dict()))
    assert run(ours, [()] * 8) == pytest.approx(run(theirs, [()] * 8))


@pytest.mark.parametrize(
    "options", ["", "mode='max', cooldown=2", "threshold=0.5, threshold_mode='abs', min_lr=[0.01, 0.1]", "eps=0.02"]
)
def test_plateau(options):
    metrics = [(value,) for value in (5, 4, 4, 4.1, 3.9, 3.9, float("nan"), 6, 6, 6, 6, 1, 2, 2, 2, 2, 2)]
    check(lambda t: run(build(t, f"L.ReduceLROnPlateau(o, patience=1, {options})", optimizer(t)), metrics))


def test_a_tensor_rate_is_updated_in_place(torch):
    rate = torch.tensor(1.0)
    scheduler = torch.optim.lr_scheduler.LambdaLR(o := torch.optim.SGD([torch.zeros(1)], rate), Halving())
    o.step(), scheduler.step()
    last = scheduler.get_last_lr()
    scheduler.step()
    assert (rate.item(), last[0].item(), scheduler.base_lrs[0].item()) == (0.25, 0.5, 1)


def test_subclass_and_warnings(torch):
    class Inverse(torch.optim.lr_scheduler._LRScheduler):
        def get_lr(self):
            return [base / (1 + self.last_epoch) for base in self.base_lrs]

    scheduler = Inverse(torch.optim.SGD([torch.zeros(1)], 1.0))
    with pytest.warns(UserWarning, match=r"before `optimizer.step\(\)`"):
        scheduler.step()
    assert scheduler.get_last_lr() == [0.5]
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer(torch), 1)
    with warnings.catch_warnings(action="error"):
        scheduler.optimizer.step(), scheduler.step()
    with pytest.warns(UserWarning, match="get_last_lr"):
        scheduler.get_lr()


REFUSED = """
L.StepLR(3, 1)  # int is not an Optimizer
L.StepLR(o, 1, last_epoch=3)  # 'initial_lr' is not specified
L.LambdaLR(o, [abs, abs])  # Expected 1
L.ConstantLR(o, 2)  # between 0 and 1
L.LinearLR(o, 0)  # greater than 0
L.ReduceLROnPlateau(o, factor=1)  # Factor should be < 1.0
L.ReduceLROnPlateau(o, "most")  # mode most is unknown
L.CosineAnnealingWarmRestarts(o, 0)  # Expected positive integer T_0
L.CosineAnnealingWarmRestarts(o, 2).step(-1)  # Expected non-negative epoch
L.CyclicLR(o, 0.1, 1, mode="square")  # mode is invalid
L.OneCycleLR(o, 0.1)  # You must define either total_steps
L.OneCycleLR(o, 0.1, 5, anneal_strategy="exp")  # anneal_strategy must be one of
s = L.OneCycleLR(o, 0.1, 5); o.step(); [s.step() for _ in range(6)]  # Tried to step 6 times
L.SequentialLR(o, [L.StepLR(o, 1)], [1])  # one more than the number of milestone
L.ChainedScheduler([])  # at least one scheduler
L.ChainedScheduler([L.ReduceLROnPlateau(o)])  # does not support `ReduceLROnPlateau`
L.ChainedScheduler([L.StepLR(o, 1)], t.optim.SGD([t.ones(1)]))  # belong to the same optimizer
"""


@pytest.mark.parametrize(("code", "phrase"), refusals(REFUSED))
def test_bad_arguments(code, phrase):
    both_refuse(f"L = t.optim.lr_scheduler; o = t.optim.SGD([t.ones(1)]); {code}", phrase)
