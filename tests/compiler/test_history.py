"""Backward from outside a compiled function."""

import copy

import pytest
from helpers import noise, same

import mutagrad as torch
from mutagrad import nn
from mutagrad.compiler import FallbackWarning


class Heads(nn.Module):
    """The features are a view, a result, and what two other results are made from."""

    def __init__(self):
        super().__init__()
        self.trunk, self.norm = nn.Conv1d(2, 2, 3), nn.BatchNorm1d(2)
        self.left, self.right = nn.Linear(6, 4), nn.Linear(6, 1)

    def forward(self, x):
        features = self.norm(self.trunk(x)).relu_().flatten(1)
        mean, spread = self.left(features.tanh()).chunk(2, 1)
        return mean + spread.exp() * torch.randn_like(mean), spread, self.right(features * 3), features


def everything(model, x):
    sum(out.sin().sum() for out in model(x)).backward()


def one_head(model, x):
    model(x)[2].sum().backward()


def twice_before_backward(model, x):
    (model(x)[0] * model(x * 2)[0]).sum().backward()


def of_a_result(model, x):
    sample, *_, features = model(x)
    features.retain_grad()
    seen = torch.autograd.grad(sample.sum(), features, retain_graph=True)
    features.register_hook(lambda grad: grad * 2)
    sample.sum().backward()
    return [*seen, features.grad]


def second_order(model, x):
    sample, _, score, features = model(x)
    (slope,) = torch.autograd.grad((sample * score).sum(), x, create_graph=True)
    (curve,) = torch.autograd.grad(slope.square().sum(), x, create_graph=True)
    seen = torch.autograd.grad(slope.square().sum(), features, retain_graph=True)
    curve.sin().sum().backward()
    return [slope, curve, *seen]


def after_writes(model, x):
    y = x * 1
    sample, spread, score, features = model(y)
    y.zero_(), features.mul_(2), spread.sin_()
    (sample.sum() + score.sum() + features.sum() + spread.sum()).backward()


def retained(model, x):
    loss = model(x)[0].sum()
    loss.backward(retain_graph=True), loss.backward()
    with pytest.raises(RuntimeError, match="second time"):
        loss.backward()


def stale(model, x):
    loss = model(x)[0].sum()
    with torch.no_grad():
        model.left.weight.mul_(0.9)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    model.zero_grad()


def under_a_checkpoint(model, x):
    with (
        pytest.warns(FallbackWarning)
        if hasattr(model, "_orig_mod") and not model.forward.eager_calls
        else torch.enable_grad()
    ):
        torch.utils.checkpoint.checkpoint(model, x, use_reentrant=False)[0].sum().backward()
    everything(model, x.detach())


@pytest.mark.parametrize(
    "use",
    [
        everything,
        one_head,
        twice_before_backward,
        of_a_result,
        second_order,
        after_writes,
        retained,
        stale,
        under_a_checkpoint,
    ],
)
def test_it_gives_what_the_eager_model_does(use):
    eager = Heads().double()
    compiled = torch.compile(copy.deepcopy(eager))
    for seed in range(3):
        found = []
        for model in eager, compiled:
            torch.manual_seed(seed)
            model.zero_grad()
            x = noise(4, 2, 5, seed=seed)
            found.append([*(use(model, x) or ()), x.grad, *[p.grad for p in model.parameters()], *model.buffers()])
        for expected, actual in zip(*found, strict=True):
            assert (actual is None) == (expected is None)
            if expected is not None:
                same(actual, expected, 1e-8)
    assert torch.explain(compiled).replays >= 2


def test_results_that_share_nothing_are_freed_apart():
    compiled = torch.compile(lambda a, b: (a.exp().sum(), b.exp().sum()))
    for _ in range(2):
        a, b = noise(2), noise(2, seed=1)
        first, second = compiled(a, b)
        first.backward()
        assert b.grad is None
        second.backward()
        same(b.grad, b.exp())


def test_a_residual_with_derivatives_inside_is_differentiated_outside():
    net = nn.Sequential(nn.Linear(1, 4), nn.Tanh(), nn.Linear(4, 1)).double()

    def residual(x):
        x.requires_grad_()
        (slope,) = torch.autograd.grad(net(x).sum(), x, create_graph=True)
        return slope.square().mean()

    compiled = torch.compile(residual)
    for seed in range(3):
        x, y = (noise(5, 1, seed=seed, requires_grad=False) for _ in range(2))
        found = [torch.autograd.grad(f(given), (given, net[0].weight)) for f, given in ((compiled, x), (residual, y))]
        same(found[0][0], found[1][0]), same(found[0][1], found[1][1])
    assert compiled.replays == 2


def test_a_loss_whose_backward_ran_inside_is_spent():
    weight = noise(3)

    @torch.compile
    def step():
        weight.grad = None
        (loss := weight.exp().sum()).backward()
        return loss

    for _ in range(2):
        with pytest.raises(RuntimeError, match="second time"):
            step().backward()
    assert step.replays == 1


def test_it_holds_what_the_eager_graph_would_and_no_more():
    model, x = nn.Sequential(nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 1)), torch.ones(100, 64)
    compiled = torch.compile(model)
    compiled(x)
    assert torch.explain(compiled(x)).held_bytes == torch.explain(model(x)).held_bytes == 100 * 64 * 4


class Reverse(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x * 2

    @staticmethod
    def backward(ctx, grad):
        return -grad * ctx.saved_tensors[0]


def test_a_custom_function_is_replayed_in_a_whole_step_only():
    whole, part = (
        torch.compile(lambda x: torch.autograd.grad(Reverse.apply(x).sum(), x)[0]),
        torch.compile(Reverse.apply),
    )
    with pytest.warns(FallbackWarning, match="Compile the whole step"):
        for seed in range(3):
            x = noise(3, seed=seed)
            same(whole(x), -x), same(torch.autograd.grad(part(x).sum(), x)[0], -x)
    assert (whole.replays, part.replays) == (2, 0)


def test_backward_inside_does_not_skip_a_graph_from_before():
    weight, compiled = noise(3), torch.compile(lambda h: h.sum().backward())
    with pytest.warns(FallbackWarning, match="recorded before"):
        for _ in range(3):
            compiled(weight * 2)
    same(weight.grad, [6, 6, 6])


def test_a_hook_on_the_node_of_a_leaf_still_runs():
    weight, seen = noise(3), []

    @torch.compile
    def step():
        weight.grad = None
        weight.sum().backward()

    step(), step()
    node = (weight * 1).grad_fn.next_functions[0][0]
    node.register_hook(lambda *_: seen.append(1))
    with pytest.warns(FallbackWarning):
        step(), step(), step()
    assert len(seen) == 3
