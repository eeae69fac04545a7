"""`backward`, `grad`, and the graph that they walk. Tests that take `torch` run on PyTorch too."""

import subprocess
import sys
import threading
import weakref

import pytest
from helpers import graph, leaf, noise, same

import mutagrad


def test_any_order(torch):
    x = leaf(torch)
    y = (x**5).sum()
    for _ in range(4):
        y = torch.autograd.grad(y, x, create_graph=True)[0].sum()
    same(y, 120 * 6)


def test_bad_calls(torch):
    x, unused, grad = leaf(torch), leaf(torch), torch.autograd.grad
    for call, phrase in [
        (lambda: torch.ones(1).backward(), "element 0 of tensors does not require grad"),
        (lambda: (x * 2).backward(), "implicitly created only for scalar outputs"),
        (lambda: x.sum().backward(torch.ones(1)), "Mismatch in shape"),
        (lambda: x.sum().backward(inputs=[]), "cannot be empty"),
        (lambda: (x.sum() * 1j).backward(), "only for real scalar outputs"),
        (lambda: grad(x.sum(), unused), "appears to not have been used in the graph.*allow_unused=True"),
        (lambda: grad(x.sum(), torch.ones(1)), "does not require grad"),
    ]:
        with pytest.raises(RuntimeError, match=phrase):
            call()
    with pytest.raises(ValueError, match="allow_unused"):
        grad(x.sum(), x, materialize_grads=True, allow_unused=False)
    assert x.grad is None


def test_the_forms_of_grad(torch):
    x, unused, grad = leaf(torch), leaf(torch), torch.autograd.grad
    y = (x * x).sum()
    twice = grad([y, y], [x, x, y], [None, torch.tensor(2.0)], retain_graph=True)
    same(twice[0], [6, 12, 18]), same(twice[1], [6, 12, 18]), same(twice[2], 3)
    assert grad(y, {"u": unused}, allow_unused=True, retain_graph=True) == {"u": None}
    same(grad(y, unused, materialize_grads=True, retain_graph=True)[0], [0, 0, 0])
    same(grad(x * x, x, torch.eye(3)[:2].double(), is_grads_batched=True)[0], [[2, 0, 0], [0, 4, 0]])


def test_a_gradient_edge_stands_for_the_value_at_that_time(torch):
    b = leaf(torch) * 1
    edge = torch.autograd.graph.get_gradient_edge(b)
    b.mul_(5)
    same(torch.autograd.grad(b.sum(), edge)[0], [5, 5, 5])


def test_inputs_prunes_and_may_name_non_leaves(torch):
    x, y = leaf(torch), leaf(torch)
    b, other = x * 2, y.exp()
    (b * b + other).sum().backward(inputs=[b])
    assert x.grad is None and y.grad is None
    same(b.grad, [4, 8, 12])
    other.sum().backward()  # its node did not run, so it still has its values


@pytest.mark.parametrize(
    ("expression", "repeatable"),
    [
        ("x + 1", True),
        ("x[1:].mean()", True),
        ("x.detach().clone().copy_(x)", True),
        ("x * 2", False),
        ("x.exp()", False),
    ],
)
def test_a_second_backward_fails_only_where_something_was_freed(torch, expression, repeatable):
    x = leaf(torch)
    loss = eval(expression, {"x": x}).sum()
    loss.backward(retain_graph=True)
    loss.backward()
    if repeatable:
        loss.backward()
    else:
        with pytest.raises(RuntimeError, match=r"(?s)backward through the graph a second time.*retain_graph=True"):
            loss.backward()


def test_the_newest_node_runs_first_and_a_leaf_as_soon_as_it_is_ready(torch):
    order, x, y = [], leaf(torch), leaf(torch)
    older_graph = y * 1  # noqa: F841  (it keeps y's node from before all the others)
    a, b = x * 2, y * 2
    for name, tensor in {"x": x, "y": y, "a": a, "b": b}.items():
        tensor.register_hook(lambda grad, name=name: order.append(name))
    (a + b).sum().backward()
    assert order == ["b", "y", "a", "x"]


def test_an_exception_keeps_its_type_and_rolls_nothing_back(torch):
    x, y = leaf(torch), leaf(torch)
    failing = x * 2
    failing.register_hook(lambda grad: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        (failing + y * 2).sum().backward()
    assert x.grad is None and y.grad.tolist() == [2, 2, 2] and torch.is_grad_enabled()


def test_backward_inside_backward_goes_deep():
    class Nested(mutagrad.autograd.Function):
        @staticmethod
        def forward(ctx, x, depth):
            ctx.depth = depth
            return x * 1

        @staticmethod
        def backward(ctx, g):
            if not ctx.depth:
                return g, None
            with mutagrad.enable_grad():
                inner = g.detach().requires_grad_()
                Nested.apply(inner, ctx.depth - 1).backward(g)
            return inner.grad + 1, None

    x, limit = leaf(), sys.getrecursionlimit()
    Nested.apply(x, 300).sum().backward()
    same(x.grad, [301] * 3)
    assert sys.getrecursionlimit() == limit


def test_callbacks_run_after_accumulation(torch):
    x, seen = leaf(torch), []
    y = x * 2
    engine = torch.autograd.Variable._execution_engine
    y.register_hook(lambda grad: engine.queue_callback(lambda: seen.append(x.grad.tolist())))
    y.sum().backward()
    assert seen == [[2, 2, 2]]


def test_threads_share_a_leaf_but_not_their_graphs():
    w, interval = noise(40), sys.getswitchinterval()

    def work():
        for _ in range(150):
            h = w * w
            kept = h.sin()
            h[:20] = 0
            (kept.sum() + h.sum()).backward()

    work()
    expected, w.grad = w.grad * 4, None
    threads = [threading.Thread(target=work) for _ in range(4)]
    sys.setswitchinterval(1e-6)
    try:
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    finally:
        sys.setswitchinterval(interval)
    same(w.grad, expected)


def test_a_million_nodes_run_and_are_freed(no_collector):
    x = mutagrad.ones((), requires_grad=True)
    y = x + 0
    first = weakref.ref(y.grad_fn)
    for _ in range(500_000):
        y = (y * x).neg()
    y.backward()
    assert x.grad.item() == 500_001
    del y
    assert first() is None


def test_nodes_can_be_inspected(torch):
    x, plain = leaf(torch), torch.ones(3, dtype=torch.float64)
    b = x * 1
    node = (b * plain).grad_fn
    assert graph((1 - x / 2).grad_fn) == "RsubBackward1(DivBackward0(AccumulateGrad, None))"
    assert node.name() == "MulBackward0" and node._saved_self is None and node._saved_other is plain
    assert node.next_functions == ((b.grad_fn, 0), (None, 0)) and "_saved_other" in dir(node)
    assert (b * b).grad_fn._saved_self is b
    accumulator = b.grad_fn.next_functions[0][0]
    assert accumulator.variable is x and accumulator.name() == "torch::autograd::AccumulateGrad"
    assert accumulator is x.exp().grad_fn.next_functions[0][0] and accumulator.next_functions == ()
    same(x.sin().grad_fn(plain), x.cos())


def test_a_saved_output_is_a_new_tensor_with_the_same_history(torch):
    y = leaf(torch).exp()
    saved = y.grad_fn._saved_result
    assert saved is not y and saved.grad_fn is y.grad_fn and saved.data_ptr() == y.data_ptr()
    y.sum().backward()
    with pytest.raises(RuntimeError, match="second time"):
        y.grad_fn._saved_result  # noqa: B018


def test_several_views_come_from_one_node(torch):
    first, second, _ = leaf(torch).unbind()
    assert first.grad_fn is second.grad_fn and second.output_nr == 1
    assert (second * 2).grad_fn.next_functions[0] == (first.grad_fn, 1)


def test_the_graph_holds_its_leaves_and_not_its_intermediates(torch, no_collector):
    x = leaf(torch)
    b = x + 1
    loss, watched = b.exp().sum(), (weakref.ref(x), weakref.ref(b))
    del x, b
    assert watched[0]() is not None and watched[1]() is None
    del loss
    assert watched[0]() is None


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_anomaly_mode_stops_at_a_nan(torch):
    x = leaf(torch, [0.0])
    with torch.autograd.detect_anomaly(), pytest.raises(RuntimeError, match="'SqrtBackward0' returned nan values in"):
        (x.sqrt() * 0).backward()
    with torch.autograd.set_detect_anomaly(True, check_nan=False):
        assert torch.is_anomaly_enabled()
        (x.sqrt() * 0).backward()
    assert not torch.is_anomaly_enabled() and x.grad.isnan()


@pytest.mark.parametrize("interrupts", [True, False])
def test_a_signal_at_any_moment_leaves_the_modes_whole_and_may_use_tensors(interrupts):
    script = f"""
import random, signal, mutagrad
layer, x, handled = mutagrad.nn.Linear(4, 4), mutagrad.ones(2, 4), []
def handler(*_):
    handled.append((x * 2).sum().item())
    if {interrupts}:
        raise KeyboardInterrupt
signal.signal(signal.SIGALRM, handler)
layer(x).sum().backward()
for turn in range(600):
    try:
        signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 3e-4))
        while len(handled) <= turn:
            layer(x).sum().backward()
    except KeyboardInterrupt:
        pass
    assert mutagrad.is_grad_enabled() and layer(x).requires_grad
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
