import warnings

import pytest
from helpers import cited, noise

import mutagrad
from mutagrad import GraphGrowthWarning
from mutagrad.autograd import grad

STEPS = 150


def test_a_running_loss_is_reported_once():
    w, total = noise(3), 0
    with pytest.warns(GraphGrowthWarning, match=r"detach\(\)") as caught:
        for _ in range(STEPS):
            loss = (w * w).sum()
            loss.backward()
            total += loss  # extends
    assert len(caught) == 1
    cited(caught[0].message, "extends")


def test_a_state_that_is_never_detached():
    w, state = noise(3), mutagrad.zeros(3)
    with pytest.warns(GraphGrowthWarning) as caught:
        for _ in range(STEPS):
            state = (state * w + 1).tanh()  # extends
            state.sum().backward(retain_graph=True)
    cited(caught[0].message, "extends")


def test_a_running_average_of_features_with_several_backward_calls_in_each_step():
    w, average = noise(3), mutagrad.zeros(3)
    with pytest.warns(GraphGrowthWarning) as caught:
        for _ in range(STEPS):
            features = w.tanh()
            average.lerp_(features.float(), 0.1)  # extends
            for loss in features.sum(), w.exp().sum(), w.sin().sum():
                loss.backward()
    cited(caught[0].message, "extends")


def plain_training(w):
    for _ in range(STEPS):
        (w * w).sum().backward()


def a_list_of_losses(w):
    losses = []
    for _ in range(STEPS):
        losses.append((w * w).sum())
        losses[-1].backward()


def truncated_backpropagation(w):
    state = mutagrad.zeros(3)
    for step in range(STEPS):
        state = ((state.detach() if step % 15 == 0 else state) * w).tanh()
        state.sum().backward(retain_graph=True)


def a_rollout_that_differentiates_as_it_goes(w):
    position = w
    for _ in range(STEPS):
        position = position - 0.1 * grad(position.cos().sum(), position, create_graph=True)[0]
    position.sum().backward()


def a_rollout_while_something_else_trains(w):
    state, critic = w, noise(3)
    for _ in range(STEPS):
        state = (state * w).tanh()
        (critic * state.detach()).sum().backward()
    state.sum().backward()


def the_rows_of_a_jacobian(w):
    y = w.repeat(STEPS // 3).sin()
    return [grad(element, w, retain_graph=True) for element in y]


@pytest.mark.parametrize(
    "healthy",
    [
        plain_training, a_list_of_losses, truncated_backpropagation, a_rollout_that_differentiates_as_it_goes,
        a_rollout_while_something_else_trains, the_rows_of_a_jacobian,
    ],
)  # fmt: skip
def test_healthy_loops_stay_silent(healthy):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        healthy(noise(3))
    assert [str(warning.message) for warning in caught] == []


def test_a_total_that_only_some_steps_add_to():
    w, total = noise(3), 0
    with pytest.warns(GraphGrowthWarning) as caught:
        for step in range(1200):
            loss = (w * w).sum()
            loss.backward()
            if step % 16 == 0:
                total += loss  # extends
    cited(caught[0].message, "extends")


def test_probing_a_graph_that_is_still_being_built_is_no_step():
    w, total = noise(3), 0
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(STEPS):
            loss = (w * w).sum()
            total = total + loss * grad(loss, w, retain_graph=True)[0].norm()
        total.backward()
    assert not caught
