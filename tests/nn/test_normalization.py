import warnings

import pytest
from nn.catalogue_normalization import CASES
from ops.harness import trials
from ops.judging import assert_all_close, on_both

import mutagrad
from mutagrad.backends import normalization


@pytest.mark.parametrize(("check", "entry"), trials(CASES))
def test_op(check, entry):
    check(entry)


@pytest.mark.parametrize(
    "layer",
    [
        "BatchNorm1d(3)",
        "BatchNorm1d(3, momentum=None, bias=False)",
        "BatchNorm1d(3, affine=False, track_running_stats=False)",
        "InstanceNorm1d(3, momentum=0.3, affine=True, track_running_stats=True)",
    ],
)
def test_running_statistics_follow_pytorchs(layer):
    def run(torch):
        torch.manual_seed(0)
        norm = eval(layer, vars(torch.nn).copy())
        results = [norm.train(training)(torch.randn(4, 3, 5) * 2 + 1) for training in (True, True, False, True)]
        versions = [buffer._version for buffer in norm.buffers()][:2] * layer.startswith("Batch")
        return *results, *norm.state_dict().values(), versions

    assert_all_close(*on_both(run))


def test_a_large_offset_does_not_spoil_the_variance():
    def run(torch):
        torch.manual_seed(0)
        return torch.nn.BatchNorm1d(2)(torch.randn(50_000, 2) + 100)

    assert_all_close(*on_both(run), slack=50)


@pytest.mark.parametrize("target", ["host", "portable"])
@pytest.mark.parametrize("layer", ["LayerNorm(341)", "GroupNorm(1, 341)", "BatchNorm1d(341)", "InstanceNorm1d(341)"])
@pytest.mark.parametrize("places", [(), (341,)])
def test_equal_numbers_normalise_to_zero(layer, places, target, monkeypatch):
    if target == "portable":
        monkeypatch.setattr(normalization, "native_for", lambda *arrays: None)
    assert not eval(layer, vars(mutagrad.nn).copy())(mutagrad.full((3 if places else 341, 341, *places), 1030.1)).any()


def test_an_update_leaves_the_statistics_that_a_graph_saved():
    mutagrad.manual_seed(0)
    norm, x = mutagrad.nn.BatchNorm1d(3), mutagrad.randn(4, 3, requires_grad=True)
    expected = mutagrad.autograd.grad(norm.eval()(x).square().sum(), [x, norm.weight])
    loss = norm(x).square().sum()
    norm.train()(x * 5 + 3)
    assert_all_close(mutagrad.autograd.grad(loss, [x, norm.weight]), expected)


def test_two_batches_before_one_backward_pass_strict_mode():
    norm, x = mutagrad.nn.BatchNorm1d(3), mutagrad.arange(12.0).view(4, 3)
    with mutagrad.strict(), warnings.catch_warnings(action="error"):
        (norm(x) * norm(x.sin())).sum().backward()


def test_a_checkpoint_without_a_count_loads(torch):
    norm = torch.nn.BatchNorm2d(3)
    norm.load_state_dict({key: value for key, value in norm.state_dict().items() if key != "num_batches_tracked"})
