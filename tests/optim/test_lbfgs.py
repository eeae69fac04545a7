"""LBFGS evaluates the points that PyTorch's does, and averaged models hold PyTorch's averages."""

import pytest
import torch as pytorch
from helpers import same

import mutagrad

LOSSES = {
    "rosenbrock": lambda x: (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(),
    "wavy": lambda x: ((5 * x).sin() + 0.1 * x * x).sum(),
    "shallow": lambda x: 1e-3 * ((x - 30) ** 2 + 1).sqrt().sum(),
    "solved": lambda x: (0 * x).sum(),
}


def minimise(t, loss_of, dtype="float64", **options):
    values = [[-1.2, 1.0], [0.5, 2.0]] if dtype == "float64" else [[1j, 2], [0.5, 1 - 1j]]
    params = [t.tensor(values, dtype=getattr(t, dtype)).requires_grad_(), t.ones((), dtype=t.float64)]
    optimizer, losses = t.optim.LBFGS(params, **options), []

    def closure():
        optimizer.zero_grad()
        loss = loss_of(params[0].flatten())
        loss.backward()
        losses.append(loss.item())
        return loss

    firsts = [optimizer.step(closure).item() for _ in range(2)]
    saved = optimizer.state_dict()
    optimizer = t.optim.LBFGS(params)
    optimizer.load_state_dict(saved)
    optimizer.step(closure)
    state = optimizer.state[params[0]]
    return losses, firsts, params[0], [state["func_evals"], state["n_iter"], len(state.get("ro", []))]


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    "options",
    [
        {"lr": 0.1, "max_iter": 4},
        {"line_search_fn": "strong_wolfe", "max_iter": 7, "max_eval": 40, "history_size": 3},
        {"line_search_fn": "strong_wolfe", "max_iter": 5, "lr": 20},
        {"line_search_fn": "strong_wolfe", "max_iter": 2, "lr": 0.001},
        {"line_search_fn": "strong_wolfe", "max_iter": 1},
    ],
    ids=str,
)
def test_trajectory(loss, options):
    for pair in zip(*[minimise(t, LOSSES[loss], **options) for t in (mutagrad, pytorch)]):
        same(*pair, 1e-6)


def test_complex_parameters():
    for pair in zip(
        *[minimise(t, lambda x: ((x - 1j).abs() ** 3).sum(), "complex128", max_iter=3) for t in (mutagrad, pytorch)]
    ):
        same(*pair, 1e-6)


def test_the_line_search_backs_out_of_nan():
    losses, *_ = minimise(mutagrad, lambda x: (x - (x + 2).log()).sum(), lr=50, line_search_fn="strong_wolfe")
    assert min(loss for loss in losses if loss == loss) == pytest.approx(-4)


@pytest.mark.parametrize("use_buffers", [False, True])
@pytest.mark.parametrize(
    "average", ["{}", "{'avg_fn': S.get_ema_avg_fn(0.9)}", "{'multi_avg_fn': S.get_ema_multi_avg_fn(0.5)}"]
)
def test_weight_averaging(average, use_buffers):
    def run(t):
        t.manual_seed(0)
        swa, model = t.optim.swa_utils, t.nn.Sequential(t.nn.Linear(3, 4), t.nn.BatchNorm1d(4))
        averaged = swa.AveragedModel(model, use_buffers=use_buffers, **eval(average, {"S": swa}))
        optimizer = t.optim.SGD(model.parameters(), 0.1)
        scheduler, batches = swa.SWALR(optimizer, 0.01, 4), t.randn(7, 5, 3)
        for batch in batches:
            model(batch).exp().mean().backward()
            optimizer.step(), scheduler.step(), averaged.update_parameters(model)
        before = [value.clone() for value in averaged.state_dict().values()]
        swa.update_bn([[batch] for batch in batches], averaged)
        return *before, *averaged.state_dict().values(), averaged.eval()(batches[0])

    for pair in zip(run(mutagrad), run(pytorch), strict=True):
        same(*pair, 1e-4)
