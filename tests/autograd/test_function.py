"""Custom Functions. Tests that take `torch` run on PyTorch too."""

import weakref

import numpy as np
import pytest
from helpers import graph, leaf, noise, same

import mutagrad
from mutagrad.autograd import gradcheck, gradgradcheck


def function(forward, backward=lambda ctx, g: g, torch=mutagrad, **more):
    methods = {"forward": forward, "backward": backward, **more}
    return type("Mine", (torch.autograd.Function,), {name: staticmethod(body) for name, body in methods.items()}).apply


def test_ctx_is_the_node(torch):
    def forward(ctx, x, factor, plain):
        ctx.shape, ctx.name, ctx.modes = factor, "mine", (torch.is_grad_enabled(), x.requires_grad)
        return x * factor

    x = leaf(torch)
    y = function(forward, lambda ctx, g: (g * ctx.shape, None, None, None), torch)(x, 4, plain=torch.ones(1))
    assert y.grad_fn.modes == (False, True) and y.grad_fn.needs_input_grad == (True, False, False)
    assert graph(y.grad_fn) == "MineBackward(AccumulateGrad, None)"
    y.sum().backward()
    same(x.grad, [4] * 3)


def test_setup_context_and_a_second_derivative_through_a_saved_output(torch):
    def setup_context(ctx, inputs, output):
        ctx.rate = inputs[1]
        ctx.save_for_backward(None, output)

    def backward(ctx, g):
        return g * ctx.rate * ctx.saved_tensors[1], None

    grow = function(lambda x, rate=2: (x * rate).exp(), backward, torch, setup_context=setup_context)
    assert torch.autograd.gradgradcheck(grow, noise(3, torch=torch))


@pytest.mark.parametrize("materialize", [True, False])
def test_outputs_that_get_no_gradient(torch, materialize):
    def forward(ctx, x):
        marked = x * 2
        ctx.mark_non_differentiable(marked)
        ctx.set_materialize_grads(materialize)
        return x * 1, x * 3, marked, x.long(), "text"

    seen = []
    outputs = function(forward, lambda ctx, *grads: seen.extend(grads) or grads[0], torch)(leaf(torch))
    assert [t.requires_grad for t in outputs[:4]] == [True, True, False, False] and outputs[1].output_nr == 1
    outputs[0].sum().backward()
    assert [g if g is None else g.tolist() for g in seen[1:]] == [[0, 0, 0] if materialize else None] * 3 + [None]


@pytest.mark.parametrize(
    ("backward", "phrase"),
    [
        (lambda ctx, g: g, "incorrect number of gradients"),
        (lambda ctx, g: (g, g), "not a Variable"),
        (lambda ctx, g: (g[:2], None), "returned an invalid gradient at index 0"),
        (lambda ctx, g: (np.ones(3), None), "expected Variable or None"),
    ],
)
def test_bad_gradients(torch, backward, phrase):
    with pytest.raises((RuntimeError, TypeError), match=phrase):
        function(lambda ctx, x, n: x * n, backward, torch)(leaf(torch), 2).sum().backward()


def test_gradients_are_summed_and_cast_and_may_be_none(torch):
    x, y = leaf(torch), leaf(torch)
    function(lambda ctx, a, b: a + b, lambda ctx, g: (torch.ones(2, 3), None), torch)(x, y).sum().backward()
    assert x.grad.dtype == torch.float64 and x.grad.tolist() == [2] * 3 and y.grad is None


def test_mark_dirty(torch):
    triple = function(lambda ctx, t: ctx.mark_dirty(t) or t.mul_(3), lambda ctx, g: g * 3, torch)
    x = leaf(torch)
    b = x * 1
    assert triple(b) is b and b._version == 2
    triple(b[1:])
    assert graph(b.grad_fn) == "CopySlices(MineBackward(MulBackward0(AccumulateGrad, None)))"
    b.sum().backward()
    same(x.grad, [3, 9, 9])
    with pytest.raises(RuntimeError, match="has been used in an in-place operation"):
        triple(x)
    with pytest.raises(RuntimeError, match="marked as dirty"):
        function(lambda ctx, t: ctx.mark_dirty(t) or t * 1, torch=torch)(x * 1)


def test_a_dirty_view_need_not_be_the_first_argument():
    def forward(ctx, scale, target):
        ctx.save_for_backward(scale, target.clone())
        ctx.mark_dirty(target)
        return target.mul_(scale)

    scaled = function(forward, lambda ctx, g: (g * ctx.saved_tensors[1], g * ctx.saved_tensors[0]))

    def program(x, scale):
        b = x * 1
        scaled(scale, b[1:])
        return b

    assert gradcheck(program, (noise(3), noise(2, seed=1)))


def test_an_input_returned_as_it_is_becomes_a_view_that_refuses_writes(torch):
    x = leaf(torch)
    b = x * 1
    y = function(lambda ctx, t: t, lambda ctx, g: -g, torch)(b)
    assert y is not b and y._base is b
    y.sum().backward(retain_graph=True)
    same(x.grad, [-1] * 3)
    with pytest.raises(RuntimeError, match="is a view and is being modified inplace"):
        y.mul_(2)
    b.mul_(2)
    with pytest.raises(RuntimeError, match="its base or another view of its base has been modified inplace"):
        y * 1


def test_once_differentiable(torch):
    backward = torch.autograd.function.once_differentiable(lambda ctx, g: g * 2)
    x = leaf(torch)
    (slope,) = torch.autograd.grad(
        (function(lambda ctx, t: t * 2, backward, torch)(x) ** 2).sum(), x, create_graph=True
    )
    with pytest.raises(RuntimeError, match="trying to differentiate twice"):
        slope.sum().backward()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_misuse(torch):
    class Forward(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x * 1)

    with pytest.raises(NotImplementedError):
        Forward.apply(leaf(torch)).sum().backward()
    with pytest.raises(RuntimeError, match="Legacy autograd function"):
        Forward()(leaf(torch))
    with pytest.raises(TypeError, match="save_for_backward can only save variables"):
        function(lambda ctx, x: ctx.save_for_backward(5) or x * 1, torch=torch)(leaf(torch))


def test_saved_tensors_live_until_the_node_has_run(torch, no_collector):
    watched = []

    def forward(ctx, x):
        slope = x.cos()
        watched.append(weakref.ref(slope))
        ctx.save_for_backward(slope)
        return x.sin()

    y = function(forward, lambda ctx, g: g * ctx.saved_tensors[0], torch)(leaf(torch))
    assert y.grad_fn.saved_tensors[0] is watched[0]()
    y.sum().backward()
    assert watched[0]() is None
    with pytest.raises(RuntimeError, match="second time"):
        y.sum().backward()


def sine(watched, convert=lambda slope: slope, after=lambda ctx: None):
    """A Function that keeps its slope as an attribute."""

    def forward(ctx, x):
        ctx.slope = convert(x.cos())
        watched.append(weakref.ref(ctx.slope))
        return x.sin()

    def backward(ctx, g):
        result = g * mutagrad.as_tensor(ctx.slope)
        after(ctx)
        return result

    return function(forward, backward)


@pytest.mark.parametrize("convert", [lambda slope: slope, lambda slope: slope.numpy()])
def test_attributes_go_with_the_last_backward(convert, no_collector):
    watched, x = [], noise(4)
    loss = sine(watched, convert)(x).sum()
    loss.backward(retain_graph=True)
    assert watched[0]() is not None
    loss.backward()
    assert watched[0]() is None
    same(x.grad, 2 * x.cos())
    with pytest.raises(RuntimeError, match=r"(?s)second time.*ctx\.slope.*retain_graph=True"):
        loss.backward()
    assert gradcheck(sine([], convert), x)


def test_a_released_attribute_still_works_if_it_lives_on_or_under_strict():
    x, elsewhere = noise(4), []
    held = sine([], lambda slope: elsewhere.append(slope) or slope)(x).sum()
    with mutagrad.strict():
        as_in_pytorch = sine([])(x).sum()
    for loss in held, held, as_in_pytorch, as_in_pytorch:
        loss.backward()
    same(x.grad, 4 * x.cos())


def test_release_frees_at_once_unless_the_graph_is_retained(no_collector):
    watched, alive = [], []
    releasing = sine(watched, after=lambda ctx: ctx.release("slope") or alive.append(watched[0]() is not None))
    loss = releasing(noise(4)).sum()
    loss.backward(retain_graph=True)
    loss.backward()
    assert alive == [True, False] and gradcheck(releasing, noise(4))
    with pytest.raises(AttributeError, match="'slop' to release"):
        sine([], after=lambda ctx: ctx.release("slop"))(noise(4)).sum().backward()


def test_reading_a_deleted_attribute_points_to_release():
    y = sine([], after=lambda ctx: delattr(ctx, "slope"))(noise(4))
    y.sum().backward(retain_graph=True)
    assert not hasattr(y.grad_fn, "slope")
    with pytest.raises(RuntimeError, match=r'ctx\.release\("slope"\)'):
        y.sum().backward()


def test_an_output_kept_as_an_attribute_is_a_saved_value_and_no_cycle(no_collector):
    def forward(ctx, x):
        ctx.result = x.exp()
        return ctx.result

    exp = function(forward, lambda ctx, g: g * ctx.result)
    assert gradgradcheck(lambda x: exp(x).mul_(2), noise(3))
    watched = weakref.ref(exp(noise(3)).grad_fn)
    assert watched() is None


def test_an_input_kept_as_an_attribute_keeps_its_value():
    cube = function(lambda ctx, t: setattr(ctx, "t", t) or t**3, lambda ctx, g: g * 3 * ctx.t**2)

    def program(x):
        b = x * 2
        return cube(b) + b.add_(1)

    assert gradcheck(program, noise(3)) and gradgradcheck(program, noise(3))
    with mutagrad.strict(), pytest.warns(UserWarning, match="PyTorch would use the new one"):
        program(noise(3)).sum().backward()


def test_other_attributes_stay_live_with_a_warning():
    x, buffer, box = leaf(), mutagrad.ones(3), []

    def forward(ctx, t):
        ctx.buffer, ctx.box = buffer, box
        return t * 1

    y = function(forward, lambda ctx, g: g * ctx.buffer * ctx.buffer * ctx.box.pop())(x)
    buffer.fill_(2), box.append(5)
    with pytest.warns(UserWarning, match="ctx.buffer was written to between forward and backward") as caught:
        y.sum().backward()
    assert len(caught) == 1 and x.grad.tolist() == [20] * 3


def test_backward_may_write_to_its_gradient_and_to_what_it_saved():
    def backward(ctx, g):
        return ctx.saved_tensors[0].mul_(g.mul_(2)).div_(2)

    mine = function(lambda ctx, t: ctx.save_for_backward(t.cos()) or t.sin(), backward)
    assert gradcheck(lambda a, b: (b.exp() + mine(a)) ** 2, (noise(3), noise(3, seed=1)))


def test_gradcheck_can_fail():
    wrong_slope = function(lambda ctx, t: t * 2, lambda ctx, g: g * 2.01)
    unrecorded = function(
        lambda ctx, t: ctx.save_for_backward(t) or t * t, lambda ctx, g: 2 * g * ctx.saved_tensors[0].data
    )
    forgets_conjugate = function(lambda ctx, t: t * 1j, lambda ctx, g: g * 1j)
    x = noise(3)
    before = x.tolist()
    with pytest.raises(RuntimeError, match="Jacobian mismatch for output 0 with respect to input 0"):
        gradcheck(wrong_slope, x)
    assert gradcheck(unrecorded, x) and not gradgradcheck(unrecorded, x, raise_exception=False)
    assert not gradcheck(forgets_conjugate, (x.detach() * (1 + 2j)).requires_grad_(), raise_exception=False)
    assert not gradcheck(lambda t: t.detach() * 2, x, raise_exception=False)
    assert x.tolist() == before and x.grad is None


def test_a_tensor_returned_twice_is_one_tensor(torch):
    x = leaf(torch)
    a, b = function(lambda ctx, t: (t * 1,) * 2, lambda ctx, g, h: g + h, torch)(x)
    a.mul_(2)
    b.sum().backward()
    assert a is b and x.grad.tolist() == [2, 2, 2]
