import tracemalloc

import numpy as np
import pytest
from helpers import cited, leaf

import mutagrad
from mutagrad import explain, nn
from mutagrad.autograd.graph import saved_tensors_hooks
from mutagrad.utils.checkpoint import checkpoint


def perceptron():
    model, x = nn.Sequential(nn.Linear(300, 400), nn.Tanh(), nn.Dropout(), nn.Linear(400, 10)), mutagrad.randn(256, 300)
    return model, lambda: nn.functional.cross_entropy(model(x), mutagrad.arange(256) % 10)


def convnet():
    layers = nn.Conv2d(3, 8, 3), nn.ReLU(inplace=True), nn.MaxPool2d(2), nn.Conv2d(8, 8, 3), nn.ReLU()
    model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(8 * 13 * 13, 1))
    return model, lambda: model(mutagrad.randn(16, 3, 32, 32)).pow(2).mean()


def recurrence_with_writes():
    model = nn.Linear(128, 128)

    def loss():
        states = mutagrad.ones(20, 128, 128)
        for t in range(1, 20):
            states[t] = model(states[t - 1]).tanh_().mul_(0.5)
        return (states * states).sum() + states.zero_().sum()

    return model, loss


def hooks_checkpoints_and_attributes():
    model, x = nn.Linear(200, 200), mutagrad.randn(400, 200)

    class Sine(mutagrad.autograd.Function):
        @staticmethod
        def forward(ctx, t):
            ctx.slope, ctx.array = t.cos(), np.ones(t.shape)
            return t.sin()

        @staticmethod
        def backward(ctx, g):
            return g * ctx.slope

    def loss():
        with saved_tensors_hooks(lambda t: (t.half(), "half"), lambda packed: packed[0].float()):
            h = model(x).tanh()
        return checkpoint(lambda t: t.exp().sin(), Sine.apply(h)).sum()

    return model, loss


@pytest.mark.parametrize("build", [perceptron, convnet, recurrence_with_writes, hooks_checkpoints_and_attributes])
def test_the_bytes_are_those_that_backward_releases(build, no_collector):
    _model, make_loss = build()
    make_loss().backward()  # so that the gradients exist, and the kernels are compiled
    tracemalloc.start()
    try:
        loss = make_loss()
        reported, arrays = explain(loss).held_bytes, [tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)]
        before = tracemalloc.take_snapshot().filter_traces(arrays)
        loss.backward()
        after = tracemalloc.take_snapshot().filter_traces(arrays)
    finally:
        tracemalloc.stop()
    released = sum(trace.size for trace in before.traces) - sum(trace.size for trace in after.traces)
    assert released > 500_000 and reported == pytest.approx(released, rel=0.01)
    assert explain(loss).held_bytes == 0 and "Backward will fail" in str(explain(loss))


def test_bytes_by_line_leave_out_what_the_program_holds():
    x = mutagrad.ones(1000, requires_grad=True)
    kept = x.exp()
    small = kept[:100].tanh().sum()  # small
    large = (kept + 1).sin().sum()  # large
    report = explain([small, large])
    assert [finding.nbytes for finding in report.held] == [4000, 400] and report.shared_bytes == 4000
    cited(report, "large", "small")


def test_rescued_writes_and_pytorchs_objections():
    x, rows, constant = leaf(), mutagrad.ones(2, 3, dtype=mutagrad.float64), mutagrad.ones(3)
    y = (x * rows[0] * constant).exp()
    rows[1] = 5  # beside
    constant.data.zero_()  # unseen
    y[1:] += 1  # rescued
    gate = (x * 2).chunk(3)[0]
    gate.mul_(2)  # chunk
    z = x + 1
    z[1:] = z[:-1]  # overlap
    report = explain(y + gate + z)
    assert [(finding.site.source[-7:], finding.nbytes) for finding in report.rescued] == [
        ("rescued", 24),
        (" unseen", 12),
    ]
    assert {finding.site.source.split("# ")[1] for finding in report.refused} == {
        "beside",
        "rescued",
        "chunk",
        "overlap",
    }
    assert [finding.site.source for finding in report.wrong] == ["constant.data.zero_()  # unseen"]
    assert not report.problems


def test_a_clean_graph_and_no_graph():
    assert "PyTorch would refuse no line" in str(explain(leaf().exp().sum()))
    assert explain(mutagrad.ones(2)).nodes == 0
    with pytest.raises(TypeError, match="expected a Tensor"):
        explain([3])


def test_source_text_stays_text_in_a_notebook():
    loss = leaf().exp().sum()  # <img src=x>
    assert "&lt;img src=x&gt;" in explain(loss)._repr_html_()
