"""Hooks on tensors, nodes and saved values. Tests that take `torch` run on PyTorch too."""

import weakref

import pytest
from helpers import leaf, noise, same

import mutagrad
from mutagrad.autograd.graph import saved_tensors_hooks


def test_the_order_at_a_non_leaf(torch):
    x, order = leaf(torch), []
    b = x * 1
    b.retain_grad()
    b.grad_fn.register_hook(lambda inputs, outputs: order.append("post") or (inputs[0] + outputs[0], None))
    b.grad_fn.register_prehook(lambda outputs: order.append("pre") or (outputs[0] * 5,))
    b.register_hook(lambda grad: order.append("first") or grad + 1)
    b.register_hook(lambda grad: order.append("second") or grad * 2)
    (b.sum() + b.sum()).backward()
    assert order == ["first", "second", "pre", "post"]
    same(b.grad, [6] * 3), same(x.grad, [60] * 3)


def test_the_order_at_a_leaf(torch):
    x, order = leaf(torch), []
    y = x * 1
    node = y.grad_fn.next_functions[0][0]
    node.register_hook(lambda inputs, outputs: order.append("post"))
    x.register_post_accumulate_grad_hook(lambda t: order.append(t.grad.tolist()))
    node.register_prehook(lambda outputs: order.append("pre"))
    x.register_hook(lambda grad: order.append("tensor"))
    y.sum().backward()
    assert order == ["tensor", "pre", [1, 1, 1], "post"]


def test_a_leaf_keeps_its_hooks_until_they_are_removed(torch):
    x = leaf(torch)
    handle = x.register_hook(lambda grad: grad * 10)
    x.sum().backward()
    x.sum().backward()
    handle.remove(), handle.remove()
    x.sum().backward()
    same(x.grad, [21] * 3)


def test_bad_hooks(torch):
    for hook, phrase in (lambda g: g[:1], "changed the size"), (lambda g: g.float(), "changed the type"):
        b = leaf(torch) * 1
        b.register_hook(hook)
        with pytest.raises(RuntimeError, match=phrase):
            b.sum().backward()
    with pytest.raises(RuntimeError, match="doesn't require gradient"):
        torch.ones(1).register_hook(print)
    with pytest.raises(RuntimeError, match="non-leaf"):
        b.register_post_accumulate_grad_hook(print)
    x = leaf(torch)
    x.register_post_accumulate_grad_hook(lambda t: t * 2)
    with pytest.raises(RuntimeError, match="should return None"):
        x.sum().backward()


def test_grad_runs_the_hooks_of_its_input_but_not_its_node(torch):
    b, order = leaf(torch) * 1, []
    b.retain_grad()
    b.register_hook(lambda grad: grad * 2)
    b.grad_fn.register_prehook(lambda outputs: order.append("node"))
    same(torch.autograd.grad(b.sum(), b)[0], [2] * 3)
    assert order == [] and b.grad.tolist() == [2] * 3
    b.sum().backward(inputs=[b])
    assert order == ["node"]


def test_after_a_write_hooks_stay_with_the_old_value_and_retain_grad_follows(torch):
    b, seen = leaf(torch) * 1, []
    view = b[:2]
    b.retain_grad(), view.retain_grad()
    b.register_hook(lambda grad: seen.append(grad.tolist()))
    view.register_hook(lambda grad: seen.append("view"))
    b.mul_(3)
    view.sum().backward()
    assert seen == [[3, 3, 0]]
    same(b.grad, [1, 1, 0]), same(view.grad, [1, 1])


def test_a_hook_on_several_gradients(torch):
    a, b, unreached, seen = leaf(torch), leaf(torch) * 1, leaf(torch), []
    register = torch.autograd.graph.register_multi_grad_hook
    handle = register((a, b, unreached), lambda grads: seen.append([g is not None for g in grads]))
    register((a, b), lambda grad: seen.append("any"), mode="any")
    (a + b).sum().backward(retain_graph=True)
    handle.remove()
    (a + b).sum().backward()
    assert seen == ["any", [True, True, False], "any"]


def test_a_hook_may_edit_its_gradient_and_keep_it():
    x, y, kept = leaf(), leaf(), []
    a = x * 1
    a[0] = 5  # backward edits its own buffer here, which must not be the one that the hook kept
    a.register_hook(lambda grad: kept.append(grad.mul_(2)))
    (a + y * 1).sum().backward()
    same(x.grad, [0, 2, 2]), same(y.grad, [1, 1, 1]), same(kept[0], [2, 2, 2])


def test_a_hook_may_overwrite_what_backward_still_needs():
    x, index = leaf(), mutagrad.tensor([0, 0, 2])
    y = x.exp()
    picked = y[index]
    later = x * 1

    def overwrite(grad):
        y.detach().zero_(), index.fill_(1)

    for tensor in picked, later, x:
        tensor.register_hook(overwrite)
    (picked + later).sum().backward()
    same(x.grad, x.exp() * mutagrad.tensor([2, 0, 1]) + 1)


def test_pack_runs_for_each_saved_tensor_and_history_comes_back(torch):
    x, calls = leaf(torch), []
    hooks = torch.autograd.graph.saved_tensors_hooks
    pack, unpack = lambda t: calls.append(t is x) or t.tolist(), lambda v: torch.tensor(v, dtype=torch.float64)
    with hooks(lambda t: 1 / 0, lambda t: t), hooks(pack, unpack):
        y = (x * x * 2).sum()
    assert calls == [True, True]
    (slope,) = torch.autograd.grad(y, x, create_graph=True)
    same(torch.autograd.grad(slope.sum(), x)[0], [4] * 3)


def test_bad_pack_hooks(torch):
    hooks = torch.autograd.graph.saved_tensors_hooks
    with hooks(lambda t: t.mul_(2), lambda t: t), pytest.raises(RuntimeError, match="modifying its input in place"):
        (leaf(torch) * 1).sin()
    with hooks(lambda t: t, lambda t: 5), pytest.raises(TypeError, match="expected to be a Tensor"):
        leaf(torch).sin().sum().backward()


def test_hooks_on_one_saved_value(torch):
    x = leaf(torch)
    y = x.sin()
    y.grad_fn._raw_saved_self.register_hooks(lambda t: t * 0, lambda t: t)
    with pytest.raises(RuntimeError, match="already been set"):
        y.grad_fn._raw_saved_self.register_hooks(lambda t: t, lambda t: t)
    y.sum().backward()
    same(x.grad, [1] * 3)


@pytest.mark.parametrize(
    ("pack", "unpack"),
    [
        (lambda t: t, lambda t: t),
        (lambda t: [t], lambda held: held[0] * 1),
        (lambda t: t.detach()[None], lambda t: t[0].clone()),
        (lambda t: t.detach().numpy(), mutagrad.from_numpy),
        (lambda t: t.clone(), lambda t: t),
    ],
)
def test_a_write_behind_a_pack_hook_changes_nothing(pack, unpack):
    x = leaf()
    b = x * 1
    with saved_tensors_hooks(pack, unpack):
        y = b * b
    b[1] = 10
    y.sum().backward()
    same(x.grad, [2, 4, 6])


def test_a_pack_hook_that_copies_frees_the_original_and_survives_an_update(no_collector):
    w = noise(3)
    b = w * 1
    watched, expected = weakref.ref(b._array), 2 * w.detach()
    with saved_tensors_hooks(lambda t: t.clone(), lambda t: t):
        y = b * w
    del b
    with mutagrad.no_grad():
        w += 1
    assert watched() is None
    y.sum().backward()
    same(w.grad, expected)
