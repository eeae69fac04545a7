import weakref

import pytest
from helpers import noise, same

import mutagrad
from mutagrad.autograd import grad, gradgradcheck
from mutagrad.utils.checkpoint import CheckpointError, checkpoint, checkpoint_sequential


def plainly(function, *args):
    return function(*args)


def agree(program):
    """The program gives the same with `checkpoint` as with a plain call."""
    for ours, right in zip(program(checkpoint), program(plainly), strict=True):
        same(ours, right)


def test_intermediates_are_dropped_and_the_function_runs_again(no_collector):
    watched, x = [], noise(3)

    def block(t):
        hidden = t.exp()
        watched.append(weakref.ref(hidden._array))
        return hidden.sin()

    y = checkpoint(block, x, use_reentrant=False)
    assert watched[0]() is None
    y.sum().backward()
    assert len(watched) == 2 and watched[1]() is None
    same(x.grad, x.exp().cos() * x.exp())


def test_nested_and_to_second_order():
    def inner(t, scale):
        return (t * scale).tanh().mul_(t).exp()

    assert gradgradcheck(
        lambda x, w: checkpoint(lambda t: checkpoint(inner, t.sin(), scale=w).cos(), x), (noise(3), noise(3, seed=1))
    )


def test_the_function_may_differentiate():
    def program(run):
        x = noise(3)
        y = run(lambda t: grad(t.exp().sin().sum(), t, create_graph=True)[0].tanh(), x)
        return y, *grad(y.sum(), x)

    agree(program)


def test_the_same_random_numbers_are_drawn_and_the_stream_goes_on():
    def program(run):
        mutagrad.manual_seed(0)
        x = noise(20)
        y = run(lambda t: mutagrad.nn.functional.dropout(t.exp()).sin() * mutagrad.rand(20), x)
        between = mutagrad.rand(2)
        return y, between, *grad(y.sum(), x), mutagrad.rand(2)

    agree(program)


def test_later_writes_and_rebinding_are_not_seen():
    def program(run):
        x, shift, table, index = (
            noise(3),
            noise(3, seed=1).detach(),
            noise(4, seed=2).detach(),
            mutagrad.tensor([0, 3, 1]),
        )
        b, scale = x * 1, mutagrad.tensor(2.0)
        y = run(lambda t: ((t + shift.detach() + table[index]) * scale).sin(), b)
        b.mul_(3), shift.numpy().fill(7), table[1:].zero_(), index.fill_(2)
        scale = mutagrad.tensor(5.0)
        return grad(y.sum(), x)

    agree(program)


def test_writes_to_outside_tensors_happen_once():
    def program(run):
        x, calls = noise(3), mutagrad.zeros(2, dtype=mutagrad.float64)
        b = x * 1

        def block(t):
            calls[0] += 1
            return (t.mul_(2).sin_() + calls.sum()).cos()

        y = run(block, b)
        return *grad((y + b).sum(), x), calls, b

    agree(program)


def test_a_parameter_updated_before_recomputation_is_stale():
    x, w = noise(3), noise(3, seed=1)
    y = checkpoint(lambda t: (t + w).sin(), x)
    with mutagrad.no_grad():
        w += 1
    with pytest.raises(RuntimeError, match="allow_stale_parameters"):
        y.sum().backward()


def test_a_cache_inside_the_function_is_fine_but_another_computation_is_not():
    x, cache = noise(3), []

    def cached(t):
        if not cache:
            cache.append(mutagrad.ones(3) * 2)
        return (t + cache[0]).sin()

    same(grad(checkpoint(cached, x).sum(), x)[0], (x + 2).cos())
    lengths = [2, 3]
    with pytest.raises(CheckpointError, match="different metadata"):
        checkpoint(lambda t: (t[: lengths.pop()] + 1).sin(), x).sum().backward()


def test_sequential():
    x, steps = noise(3), [mutagrad.sin, mutagrad.exp, mutagrad.tanh, mutagrad.cos, mutagrad.exp]
    same(grad(checkpoint_sequential(steps, 2, x).sum(), x)[0], grad(x.sin().exp().tanh().cos().exp().sum(), x)[0])


def test_a_module_with_running_statistics_and_a_write_to_its_input():
    def program(run):
        mutagrad.manual_seed(0)
        nn, found = mutagrad.nn, []
        model = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.Tanh()).double()
        rows = mutagrad.tensor([0, 1, 3])
        for function in [model, lambda t: model(t[rows]).sum(0)] * 10:  # enough for Python to specialise the code
            x = noise(4, 2)
            h = x * 1
            h += run(function, h)
            found += grad(h.sin().sum(), x)
        return *found, model[1].running_mean

    agree(program)


def test_values_that_leave_for_python_are_the_first_runs_too():
    def program(run):
        x, at, scale = noise(3), mutagrad.tensor(0), mutagrad.tensor(2.0)
        y = run(lambda t, i: ((t * scale.item())[i] * mutagrad.tensor(scale) * (2 if scale > 1 else 3)).sin(), x, at)
        at += 1
        scale.zero_()
        return grad(y, x)

    agree(program)


def test_an_argument_is_a_saved_value_and_no_cycle(no_collector):
    h = noise(3) * 1
    with mutagrad.strict(), pytest.raises(RuntimeError, match="modified by an inplace operation"):
        h += checkpoint(lambda t: (t + 1).sin(), h)
        h.sum().backward()
    h = noise(3) * 1
    h += checkpoint(lambda t: (t + 1).sin(), h)
    watched = weakref.ref(h)
    del h
    assert watched() is None
