"""Backward hooks on modules, and the hooks that apply to every module."""

import copy
import os
import weakref

import pytest
import torch as pytorch
from helpers import leaf, same

import mutagrad

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")


def plain(grads):
    return [None if grad is None else grad.tolist() for grad in grads]


def hooked(torch, forward, seen, scale=1):
    """A module that logs its gradients, and scales those of its inputs."""

    def hook(module, grad_input, grad_output):
        seen.append((plain(grad_input), plain(grad_output)))
        return tuple(None if grad is None else grad * scale for grad in grad_input)

    module = torch.nn.Module()
    module.forward = forward
    module.register_full_backward_hook(hook)
    return module


def test_full_hooks_see_and_replace_what_pytorchs_do():
    def run(torch):
        seen, x = [], leaf(torch)
        module = hooked(torch, lambda a, n, b, c: (a * b * n, a + 1, None, b), seen, 3)
        module.register_full_backward_pre_hook(lambda module, grads: (grads[0] * 2, *grads[1:]))
        module(x, 2, x.detach(), x)[0].sum().backward()
        hooked(torch, lambda a: a * x, seen)(x.detach()).sum().backward()
        (grad,) = torch.autograd.grad(hooked(torch, lambda a: a**3, seen, 2)(x).sum(), x, create_graph=True)
        grad.sum().backward()
        return seen, x.grad.tolist()

    assert run(mutagrad) == run(pytorch)


def double(y):
    return y.mul_(2)


def double_first(y):
    y[0] *= 2
    return y


def double_a_chunk(y):
    y.chunk(3)[0].mul_(2)
    return y


WRITES = {
    double: lambda y: y * 2,
    double_first: lambda y: y * y.new_tensor([2, 1, 1]),
    double_a_chunk: lambda y: y * y.new_tensor([2, 1, 1]),
}


@pytest.mark.parametrize("forward", [lambda x: x * x, lambda x: (x * x).view(1, 3)[0], lambda x: x])
@pytest.mark.parametrize("write", WRITES)
def test_a_write_to_the_output_is_the_same_as_an_op_after_it(forward, write):
    def run(torch, after):
        seen, x = [], leaf(torch)
        after(hooked(torch, hooked(torch, forward, seen, 3).__call__, seen, 5)(x + 1)).square().sum().backward()
        return seen, x.grad.tolist()

    assert run(mutagrad, write) == run(pytorch, WRITES[write])


@pytest.mark.parametrize("write", WRITES)
def test_a_write_to_the_input_reaches_the_caller_and_the_hook(write):
    def run(torch, forward):
        seen, x = [], leaf(torch)
        given = x + 1
        result = hooked(torch, forward, seen, 3)(given)
        result = double(result) if torch is mutagrad else 2 * result
        assert torch is pytorch or given.equal(result)
        result.square().sum().backward()
        return seen, x.grad.tolist()

    assert run(mutagrad, write) == run(pytorch, WRITES[write])


def test_an_unrecorded_write_does_not_lose_the_hook():
    seen, x = [], leaf()
    y = hooked(mutagrad, lambda x: x * 2, seen)(x)
    y.detach().add_(1)
    y.mul_(3).sum().backward()
    assert seen == [([[6, 6, 6]], [[3, 3, 3]])]


def test_gradients_stay_right_through_every_alias():
    x = leaf()
    given = x * 1
    y = hooked(mutagrad, lambda x: x[1:], [])(given)
    y.mul_(y)
    given.mul_(2)
    (given.sum() + y.sum()).backward()
    same(x.grad, [2, 16, 24])


@pytest.mark.parametrize("inside", [False, True])
def test_strict_refuses_the_write_as_pytorch_does(torch, inside):
    module = hooked(torch, double if inside else lambda x: x * 2, [])
    with mutagrad.strict(), pytest.raises(RuntimeError, match="BackwardHookFunction is a view and is being modified"):
        double(module(leaf(torch) + 1))


def test_a_hooked_graph_is_no_cycle(no_collector):
    y = double(hooked(mutagrad, lambda x: x * x, [])(leaf()))
    watched = [weakref.ref(y.grad_fn), weakref.ref(y._base)]
    del y
    assert [ref() for ref in watched] == [None, None]


def test_hooks_that_return_the_wrong_thing_are_refused(torch):
    for returned, phrase in ((), "invalid number of grad_input"), ((torch.ones(7).double(),), "changed the size"):
        module = torch.nn.Tanh()
        module.register_full_backward_hook(lambda *_, returned=returned: returned)
        with pytest.raises(RuntimeError, match=phrase):
            module(leaf(torch)).sum().backward()


def test_the_deprecated_hook_sees_the_last_node_and_survives_a_copy(torch):
    module, x = torch.nn.ReLU(True), leaf(torch)
    module.register_backward_hook(lambda module, grad_input, grad_output: (grad_input[0] * 5,))
    (copy.deepcopy(module) if torch is mutagrad else module)(x - 2).sum().backward()
    same(x.grad, [0, 0, 5])
    with pytest.raises(RuntimeError, match="Cannot use both"):
        module.register_full_backward_hook(print)


def test_global_hooks_run_first_until_they_are_removed(torch):
    seen, module, kinds = [], torch.nn.Tanh(), ["forward_pre", "forward", "full_backward_pre", "full_backward"]
    module.register_forward_hook(lambda *_: seen.append("own"))
    handles = [
        getattr(torch.nn.modules.module, f"register_module_{kind}_hook")(lambda *_, kind=kind: seen.append(kind))
        for kind in kinds
    ]
    try:
        module(torch.nn.Identity()(leaf(torch))).sum().backward()
    finally:
        for handle in handles:
            handle.remove()
    module(leaf(torch)).sum().backward()
    assert seen == [*kinds[:2] * 2, "own", *kinds[2:] * 2, "own"]


def test_a_registration_hook_can_replace_the_member(torch):
    with torch.nn.modules.module.register_module_module_registration_hook(lambda *_: torch.nn.Tanh()):
        assert type(torch.nn.Sequential(torch.nn.ReLU())[0]) is torch.nn.Tanh


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_process_writes_to_shared_parameters():
    layer = mutagrad.nn.Linear(2, 2).share_memory()
    if not (child := os.fork()):
        layer.bias.detach().fill_(7)
        os._exit(0)
    os.waitpid(child, 0)
    assert layer.bias.tolist() == [7, 7]
