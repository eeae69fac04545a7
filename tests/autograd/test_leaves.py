"""Leaves, `.grad` and grad modes. Tests that take `torch` run on PyTorch too."""

import threading

import numpy as np
import pytest
from helpers import leaf, noise, same

import mutagrad


def test_only_leaves_change_their_flag(torch):
    b = leaf(torch) * 1
    assert not b.is_leaf and (torch.ones(2) * 2).is_leaf and b.requires_grad_() is b
    for change in lambda: setattr(b, "requires_grad", True), lambda: b.requires_grad_(False):
        with pytest.raises(RuntimeError, match="only change requires_grad flags of leaf"):
            change()
    with pytest.raises(RuntimeError, match="Tensors of floating point"):
        torch.arange(3).requires_grad_()
    with pytest.warns(UserWarning, match="not a leaf"):
        assert b.grad is None


def test_a_leaf_frozen_before_backward_gets_nothing(torch):
    x = leaf(torch)
    loss = (x * x).sum()
    x.requires_grad = False
    loss.backward()
    assert x.grad is None


def test_detach_in_place(torch):
    b = leaf(torch) * 1
    with pytest.raises(RuntimeError, match="Can't detach views in-place"):
        b[0].detach_()
    assert b.detach_() is b and b.is_leaf and not b.requires_grad and b._version == 0


def test_assigning_grad_is_checked(torch):
    x = leaf(torch)
    for bad in x, torch.ones(2, dtype=torch.float64), torch.ones(3):
        with pytest.raises(RuntimeError):
            x.grad = bad
    x.grad_dtype = None
    x.grad = torch.ones(3)
    del x.grad
    assert x.grad is None


@pytest.mark.filterwarnings("ignore:Using backward")
def test_a_second_backward_adds_in_place_unless_it_is_recorded(torch):
    x = leaf(torch)
    x.sum().backward()
    first, version = x.grad, x.grad._version
    (x * 2).sum().backward()
    assert x.grad is first and first._version == version + 1
    (x * x).sum().backward(create_graph=True)
    assert x.grad is not first and x.grad.requires_grad
    same(x.grad, [5, 7, 9])
    same(first, [3, 3, 3])


def test_grad_has_the_layout_of_its_leaf(torch):
    transposed = torch.ones(2, 3).t().requires_grad_()
    gappy = torch.ones(2, 6)[:, ::2].requires_grad_()
    (transposed.t() + gappy).sum().backward()
    assert (transposed.grad.stride(), gappy.grad.stride()) == ((1, 3), (3, 1))


def test_gradients_never_share_memory():
    p, q, given = leaf(), leaf(), mutagrad.ones(1, 3, dtype=mutagrad.float64)
    (p.view(1, 3) + q.view(1, 3)).backward(given)
    found = mutagrad.autograd.grad(p + q, (p, q), given[0])
    assert len({t.data_ptr() for t in (p.grad, q.grad, given, *found)}) == 5


def test_grad_can_seed_the_backward_that_adds_to_it():
    x, y = leaf(), leaf()
    doubled = y * 2
    x.grad = mutagrad.ones(3, dtype=mutagrad.float64)
    (doubled + x).backward(x.grad)
    same(y.grad, [2, 2, 2])


def test_modes_nest_and_decorate(torch):
    @torch.no_grad
    def bare():
        return torch.is_grad_enabled()

    @torch.no_grad()
    def generator():
        received = yield torch.is_grad_enabled()
        yield received, torch.is_grad_enabled()

    with torch.no_grad():
        assert torch.ones(1, requires_grad=True).requires_grad and not (leaf(torch) * 2).requires_grad
        with torch.enable_grad():
            assert (leaf(torch) * 2).requires_grad
    running = generator()
    assert (bare(), next(running), torch.is_grad_enabled(), running.send(5)) == (False, False, True, (5, False))


def test_set_grad_enabled_acts_at_the_call(torch):
    torch.set_grad_enabled(False)
    off = torch.is_grad_enabled()
    torch.set_grad_enabled(True)
    decorated = torch.set_grad_enabled(False)(torch.is_grad_enabled)
    assert not off and torch.is_grad_enabled() and not decorated()
    with torch.set_grad_enabled(False):
        assert not torch.is_grad_enabled()
    assert torch.is_grad_enabled()


def test_grad_mode_belongs_to_the_thread(torch):
    seen = []
    with torch.no_grad():
        worker = threading.Thread(target=lambda: seen.append(torch.is_grad_enabled()))
        worker.start()
        worker.join()
    assert seen == [True]


def test_a_view_made_under_no_grad_leads_nowhere(torch):
    x = leaf(torch)
    with torch.no_grad():
        head = x[:2]
    assert head.requires_grad and head.is_leaf and head.grad_fn is None
    (head * 2).sum().backward()
    assert x.grad is None and head.grad is None


def test_inference_tensors(torch):
    x, normal = leaf(torch), torch.ones(3)
    with torch.inference_mode():
        made, view = x * 2, normal[:2]
        normal.add_(1)
        with torch.enable_grad():
            assert not (x * 2).requires_grad
    assert made.is_inference() and made[0].is_inference() and not view.is_inference() and normal._version == 1
    assert not made.clone().is_inference() and (made + x).requires_grad
    for use, phrase in [
        (lambda: made * x, "Inference tensors cannot be saved for backward"),
        (lambda: made.add_(1), "Inplace update to inference tensor"),
        (made.requires_grad_, "on inference tensor"),
        (lambda: made._version, "do not track version counter"),
        (lambda: view.add_(x[:2]), "A view was created in inference mode"),
    ]:
        with pytest.raises(RuntimeError, match=phrase):
            use()


def test_variable_is_a_detached_tensor(torch):
    plain = torch.ones(2)
    wrapped = torch.autograd.Variable(plain, requires_grad=True)
    assert wrapped.requires_grad and not plain.requires_grad and wrapped.data_ptr() == plain.data_ptr()
    assert isinstance(plain, torch.autograd.Variable) and type(wrapped) is torch.Tensor


def test_replacing_data_may_change_shape_and_dtype(torch):
    x = leaf(torch)
    x.data = torch.ones(2, 2)
    (x * x).sum().backward()
    assert x.grad.dtype == torch.float32 and x._version == 0
    same(x.grad, np.full((2, 2), 2))


def test_numpy_is_left_as_it_was_found():
    seen, x = [], noise(3)
    y = x * 0
    y.register_hook(lambda grad: seen.append(np.geterr()))
    with np.errstate(all="raise"):
        y.log().sum().backward()
        assert seen == [np.geterr()]
