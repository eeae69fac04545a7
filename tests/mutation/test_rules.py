"""Versions, rewritten history, and the writes that are refused. Tests that take `torch` run on PyTorch too."""

import warnings

import pytest
from helpers import graph, leaf, noise, same

import mutagrad
from mutagrad.autograd import gradcheck, gradgradcheck


@pytest.mark.parametrize(
    ("statement", "bumps"),
    [
        ("t.add_(0)", 1), ("t[:0].zero_()", 1), ("torch.neg(t, out=t)", 1), ("t.t_()", 1), ("t.unsqueeze_(0)", 1),
        ("torch.autograd.graph.increment_version(t)", 1), ("t[0] += 1", 2), ("t[[0]] += 1", 1),
        ("t.detach().zero_()", 1), ("t.view(torch.int32).zero_()", 1), ("t.data.zero_()", 0), ("t.data = t + 1", 0),
        ("t.requires_grad_()", 0), ("torch.from_numpy(t.numpy()).zero_()", 0),
    ],
)  # fmt: skip
def test_versions(torch, statement, bumps):
    t = torch.ones(2, 3)
    exec(statement, {"t": t, "torch": torch})
    assert t._version == bumps


def test_the_history_after_a_write_to_a_view(torch):
    x, base = leaf(torch), torch.zeros(2, 3, dtype=torch.float64)
    sibling, detached, view = base[1], base.detach(), base[0]
    view.add_(x)
    assert graph(base.grad_fn) == "CopySlices(None, AccumulateGrad)" and not detached.requires_grad
    assert graph(sibling.grad_fn) == graph(view.grad_fn) == f"AsStridedBackward0({graph(base.grad_fn)})"
    assert sibling.grad_fn is sibling.grad_fn and sibling[1:]._base is base
    assert graph(base[0].grad_fn).startswith("SelectBackward0(CopySlices")
    base[:] = x
    assert graph(base.grad_fn).startswith("CopyBackwards(CopySlices")


def test_overwritten_history_gets_zeros(torch):
    x, y = leaf(torch), leaf(torch)
    (x * 2).copy_(y).sum().backward()
    assert x.grad.tolist() == [0, 0, 0]


def test_a_write_to_a_leaf_is_refused_before_it_happens(torch):
    x = leaf(torch)
    with pytest.raises(RuntimeError, match=r"^a leaf Variable that requires grad is being used in an in-place"):
        x -= 1
    with pytest.raises(RuntimeError, match="a view of a leaf Variable that requires grad"):
        x[1] = 5
    with pytest.raises(RuntimeError, match="don't support automatic differentiation"):
        torch.neg(x, out=torch.empty(3, dtype=x.dtype))
    with pytest.raises(RuntimeError, match="cannot resize variables that require grad"):
        x.resize_(4)
    assert x.tolist() == [1, 2, 3] and x._version == 0


def test_views_made_under_no_grad_cannot_follow_a_write(torch):
    b = leaf(torch) * 1
    with torch.no_grad():
        head = b[:2]
    with pytest.raises(RuntimeError, match="A view was created in no_grad mode and is being modified"):
        head *= 3
    with torch.no_grad():
        head *= 3
    with pytest.raises(RuntimeError, match="A view was created in no_grad mode and its base"):
        head.sum()


def test_a_view_made_a_leaf_stops_being_one_when_its_base_is_written(torch):
    base = torch.zeros(3, dtype=torch.float64)
    view = base[:2].requires_grad_()
    loss = view.sum()
    base.add_(leaf(torch))
    with pytest.raises(RuntimeError, match="leaf variable has been moved into the graph interior"):
        loss.backward()


def test_a_view_of_a_leaf_that_is_itself_a_view_survives_an_update():
    weights = mutagrad.ones(6).view(2, 3).requires_grad_()
    row = weights[1]
    with mutagrad.no_grad():
        weights *= 2
    (row * row).sum().backward()
    same(weights.grad, [[0, 0, 0], [4, 4, 4]])


@pytest.mark.parametrize("overlapping", [lambda t: t[:3].expand(2, 3), lambda t: t.unfold(0, 3, 1)])
def test_a_target_that_overlaps_itself_can_only_be_filled(overlapping):
    for write in "t.add_(1)", "t.copy_(t * 2)", "t.uniform_()", "t[[0]] = 1", "t.masked_fill_(t > 0, 1)":
        with pytest.raises(RuntimeError, match=r"(?s)more than one element of the written-to.*overlap.*clone"):
            exec(write, {"t": overlapping(noise(6) * 1)})

    def program(x, value):
        b = x.sin()
        overlapping(b[1:]).fill_(value.exp())
        overlapping(b)[1, 0].mul_(value)
        return b

    assert gradcheck(program, (noise(7), noise(seed=1))) and gradgradcheck(program, (noise(7), noise(seed=1)))


def test_parts_of_complex_numbers_can_be_written():
    def program(x):
        z = (x * (1 + 2j)).exp()
        z.imag[1:].mul_(z.real[:-1])
        return z * z

    assert gradcheck(program, noise(3)) and gradgradcheck(program, noise(3))


def test_a_write_that_could_not_be_recorded_is_refused():
    base = mutagrad.zeros(3, dtype=mutagrad.float64)
    view, outside = base[:2], base[:1].detach().as_strided((2,), (1,))
    base.data = base + 1
    for target, phrase in (view, "given other memory"), (outside, "outside its base"):
        with pytest.raises(RuntimeError, match=phrase):
            target.add_(leaf()[:2])
    with pytest.raises(RuntimeError, match="base overlaps itself"):
        base.expand(2, 3).detach()[0].add_(leaf())


def test_resize_keeps_what_was_saved():
    x, factors = leaf(), mutagrad.tensor([4.0, 5.0, 6.0], dtype=mutagrad.float64)
    y = x * factors
    factors.resize_(2).zero_().resize_(2, 3).fill_(9)
    y.sum().backward()
    same(x.grad, [4, 5, 6])


def two_losses():
    """As in a GAN: one forward pass through `w`, and a second loss whose backward comes after `w`'s update."""
    x, w = leaf(), leaf(values=[4.0, 5.0, 6.0])
    score = (x * w).sum()
    score.backward(retain_graph=True, inputs=[w])
    return x, w, score


@pytest.mark.parametrize(
    "update",
    [
        lambda w: mutagrad.optim.SGD([w], lr=1).step(),
        lambda w: mutagrad.optim.Adam([w]).step(),
        mutagrad.no_grad(lambda w: w[:1].zero_()),
        lambda w: w.detach().mul_(2),
    ],
)
def test_a_stale_parameter_is_an_error_unless_allowed_at_the_write(update):
    x, w, score = two_losses()
    update(w)
    with (
        mutagrad.allow_stale_parameters(),
        pytest.raises(RuntimeError, match=r"(?s)inplace.*takes effect at the write"),
    ):
        score.backward()
    x, w, score = two_losses()
    mutagrad.allow_stale_parameters()(update)(w)
    score.backward()
    same(x.grad, [4, 5, 6])


def test_staleness_belongs_to_the_counter_and_is_raised_on_reading():
    x, w = leaf(), leaf(values=[4.0, 5.0, 6.0])
    through_data, never_read = (x * w.data).sum(), (x * w).sum()  # noqa: F841
    with mutagrad.no_grad():
        w.zero_()
    through_data.backward()
    same(x.grad, [4, 5, 6])


def test_a_frozen_parameter_is_an_ordinary_value():
    x, w = leaf(), leaf(values=[4.0, 5.0, 6.0]).requires_grad_(False)
    y = x * w
    w.zero_()
    y.sum().backward()
    same(x.grad, [4, 5, 6])


def test_a_parameter_in_numpy_memory_can_be_stale_too():
    w = mutagrad.from_numpy(leaf().detach().numpy()).requires_grad_()
    y = w * w
    with mutagrad.no_grad():
        w.zero_()
    with pytest.raises(RuntimeError, match="allow_stale_parameters"):
        y.sum().backward()


def test_a_state_carried_with_retain_graph_reaches_each_old_weight():
    w, state = leaf(values=2.0), 1
    for _ in range(2):
        state = state * w * w
        w.grad = None
        state.backward(retain_graph=True)
        with mutagrad.no_grad(), mutagrad.allow_stale_parameters():
            w += 1
    assert w.grad.item() == 2 * 2 * 3**2 + 2**2 * 2 * 3


@pytest.mark.parametrize("statement", ["w.data.zero_()", "w.data = w.data * 0"])
def test_a_data_write_warns_once_and_only_if_backward_needed_the_value(statement):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        w = leaf()
        (w * w).sum().backward()
        exec(statement, {"w": w})
        assert not caught
        code = compile(statement, "<update>", "exec")
        for _ in range(3):
            w = leaf()
            loss = (w * w).sum()
            exec(code, {"w": w})
            loss.backward()
            same(w.grad, [2, 4, 6])
    assert len(caught) == 1 and "PyTorch would use the new one" in str(caught[0].message)


def test_weights_swapped_around_a_whole_step_are_used_as_they_were(torch):
    w = leaf(torch, [0.5, -2.0])
    latent = w.data.clone()
    w.data = latent.sign()
    (w**3).sum().backward()
    w.data.copy_(latent)
    same(w.grad, [3, 3]), same(w, [0.5, -2])


def test_a_view_stays_one_when_its_data_is_the_same_memory(torch):
    x = leaf(torch)
    b = x * 1
    view = b[:2]
    view.data = view.data[:]
    view.mul_(2)
    b.sum().backward()
    same(x.grad, [2, 2, 1])
