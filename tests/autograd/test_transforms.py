"""Forward mode, `autograd.functional` and `func`, against PyTorch's."""

import numpy as np
import pytest
import torch as pytorch
from helpers import noise, same
from mutation.programs import Machine, Writer

import mutagrad
from mutagrad.autograd import forward_ad, gradcheck, gradgradcheck
from mutagrad.utils._pytree import tree_flatten
from mutagrad.utils.checkpoint import checkpoint

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def plain(torch, *shape, seed=0):
    return noise(*shape, seed=seed, torch=torch, requires_grad=False)


def pure(x, y):
    h = (x @ y).tanh()
    return (h[:1] * h[1:].exp()).softmax(-1) * x[0, :2] + h[:1].sum()


def with_writes(x, y):
    """The same function."""
    h = (x @ y).tanh_()
    first, total = h[:1], h[:1].sum()
    first.mul_(h[1:].exp_())
    result = x.new_zeros(1, 2)
    result[0] = first.softmax(-1)[0] * x[0, :2]
    h.zero_(), x.zero_()
    return result.add_(total)


def scalar(f):
    return lambda x, y: f(x, y).sin().sum()


USES = {
    "functional.vjp": lambda t, f, x, y: t.autograd.functional.vjp(f, (x, y), plain(t, 1, 2)),
    "functional.jvp": lambda t, f, x, y: t.autograd.functional.jvp(f, (x, y), (x.cos(), y.sin())),
    "functional.vhp": lambda t, f, x, y: t.autograd.functional.vhp(scalar(f), (x, y), (x.cos(), y.sin())),
    "functional.hvp": lambda t, f, x, y: t.autograd.functional.hvp(scalar(f), (x, y), (x.cos(), y.sin())),
    "functional.jacobian": lambda t, f, x, y: t.autograd.functional.jacobian(lambda a, b: (f(a, b), b * 2), (x, y)),
    "functional.hessian": lambda t, f, x, y: t.autograd.functional.hessian(scalar(f), (x, y)),
    "functional with create_graph": lambda t, f, x, y: t.autograd.grad(
        t.autograd.functional.jacobian(lambda a: f(a, y), x.requires_grad_(), create_graph=True).pow(2).sum(), x
    ),
    "grad": lambda t, f, x, y: t.func.grad(scalar(f), (1, 0))(x, y),
    "grad of a dict with aux": lambda t, f, x, y: t.func.grad_and_value(
        lambda p: (scalar(f)(p["x"], p["y"][0]), p["y"][0] * 2), has_aux=True
    )({"x": x, "y": [y]}),
    "grad under no_grad": lambda t, f, x, y: t.no_grad()(t.func.grad(scalar(f)))(x, y),
    "grad of grad": lambda t, f, x, y: t.func.grad(lambda b: t.func.grad(scalar(f))(x, b).pow(2).sum())(y),
    "backward through grad": lambda t, f, x, y: (
        t.autograd.grad(t.func.grad(lambda a: scalar(f)(a, y))(x).sum(), y) if y.requires_grad_() is y else None
    ),
    "vjp": lambda t, f, x, y: t.func.vjp(f, x, y)[1](plain(t, 1, 2)),
    "jvp": lambda t, f, x, y: t.func.jvp(f, (x, y), (x.cos(), y.sin())),
    "jvp of grad": lambda t, f, x, y: t.func.jvp(t.func.grad(scalar(f)), (x, y), (x.cos(), y.sin())),
    "jacrev": lambda t, f, x, y: t.func.jacrev(lambda a, b: {"f": f(a, b), "b": b.sum()}, (0, 1))(x, y),
    "jacfwd": lambda t, f, x, y: t.func.jacfwd(lambda a, b: {"f": f(a, b), "b": b.sum()}, (0, 1))(x, y),
    "hessian": lambda t, f, x, y: t.func.hessian(scalar(f), (0, 1))(x, y),
    "jacfwd of jacfwd": lambda t, f, x, y: t.func.jacfwd(t.func.jacfwd(f))(x, y),
    "jacrev of jacfwd": lambda t, f, x, y: t.func.jacrev(t.func.jacfwd(f, 1))(x, y),
    "third order, forward twice over reverse": lambda t, f, x, y: t.func.jacfwd(
        t.func.jacfwd(t.func.grad(scalar(f))), 1
    )(x, y),
    "vmap": lambda t, f, x, y: t.vmap(f, (2, None), 1)(plain(t, 2, 3, 4), y),
    "vmap of grad": lambda t, f, x, y: t.vmap(t.func.grad(scalar(f), 1), (0, None))(plain(t, 4, 2, 3), y),
    "grad of vmap of vmap": lambda t, f, x, y: t.func.grad(
        lambda b: t.vmap(t.vmap(lambda a: f(a, b)))(plain(t, 2, 2, 2, 3)).sin().sum()
    )(y),
    "jvp of vmap": lambda t, f, x, y: t.func.jvp(
        lambda a: t.vmap(f, (0, None))(a, y), (plain(t, 2, 2, 3),), (plain(t, 2, 2, 3, seed=4),)
    ),
}


@pytest.mark.parametrize("function", [pure, with_writes])
@pytest.mark.parametrize("use", USES)
def test_a_transform_gives_what_pytorchs_gives_for_the_function_without_writes(use, function):
    def results(torch, f):
        return tree_flatten(USES[use](torch, f, plain(torch, 2, 3), plain(torch, 3, 2, seed=1)))

    (ours, our_structure), (theirs, their_structure) = results(mutagrad, function), results(pytorch, pure)
    assert our_structure == their_structure
    for mine, right in zip(ours, theirs):
        same(mine, right)
        assert mine.requires_grad == right.requires_grad


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_forward_mode_agrees_with_backward_on_generated_programs():
    for seed in range(200):
        with mutagrad.allow_stale_parameters():
            writer = Writer(seed)
            statements = [s for s in writer.write(15) if s.kind != "observe"]
            if any("no_grad" in statement.source for statement in statements):
                continue  # it does not stop forward mode, so there the two differ
            loss = writer.loss(writer.tensors)
            slopes = eval(f"slopes({loss})", writer.machine.names)
            directions = [plain(mutagrad, *slope.shape, seed=seed) for slope in slopes]
            with forward_ad.dual_level():
                machine = Machine(mutagrad, seed)
                for name, direction in zip("xw", directions):
                    machine.names[name] = forward_ad.make_dual(
                        machine.names[name].detach(), direction.clone()
                    ).requires_grad_()
                for statement in statements:
                    machine.run(statement)
                tangent = forward_ad.unpack_dual(eval(loss, machine.names)).tangent
        same(tangent, sum((slope * direction).sum() for slope, direction in zip(slopes, directions)), 1e-7)


def test_dual_tensors(torch):
    duals, x, v = torch.autograd.forward_ad, plain(torch, 3), plain(torch, 3, seed=1)
    with pytest.raises(RuntimeError, match="no level exists"):
        duals.make_dual(x, v)
    with duals.dual_level():
        dual = duals.make_dual(x, v)
        assert duals.unpack_dual(dual).tangent is v and duals.unpack_dual(x).tangent is None
        assert duals.unpack_dual(dual.detach()).tangent is None
        with torch.no_grad():
            buffer = torch.zeros(2, 3, dtype=x.dtype)
            buffer[1] = dual.exp()
        primal, tangent = duals.unpack_dual(buffer.t())
        assert duals.unpack_dual(primal).tangent is None
        with pytest.raises(RuntimeError, match="different size"):
            duals.make_dual(x, v[:2])
    same(tangent[:, 1], x.exp() * v)
    assert duals.unpack_dual(dual).tangent is None and not tangent[:, 0].any()


class Exp(mutagrad.autograd.Function):
    @staticmethod
    def forward(ctx, x, rate):
        result = mutagrad.tensor(np.exp(rate * x.detach().numpy()))
        ctx.rate = rate
        ctx.save_for_backward(result), ctx.save_for_forward(result)
        return result

    @staticmethod
    def backward(ctx, g):
        return g * ctx.rate * ctx.saved_tensors[0], None

    @staticmethod
    def jvp(ctx, tangent, _):
        return tangent * ctx.rate * ctx.saved_tensors[0]


def test_a_custom_function_in_forward_mode():
    class Wrong(Exp):
        jvp = staticmethod(lambda ctx, tangent, _: tangent)

    class Missing(Exp):
        jvp = mutagrad.autograd.Function.jvp

    assert gradcheck(Exp.apply, (noise(3), 2), check_forward_ad=True)
    assert gradgradcheck(Exp.apply, (noise(3), 2), check_fwd_over_rev=True)
    assert not gradcheck(Wrong.apply, (noise(3), 2), check_forward_ad=True, raise_exception=False)
    with pytest.raises(NotImplementedError, match="jvp"):
        gradcheck(Missing.apply, (noise(3), 2), check_forward_ad=True)


def test_forward_mode_sees_through_pack_hooks_and_checkpoints():
    def f(x):
        with mutagrad.autograd.graph.saved_tensors_hooks(lambda t: t.detach().clone(), lambda t: t):
            h = x.exp().sin()
        return checkpoint(lambda t: t.tanh().cos(), h)

    assert gradgradcheck(f, noise(3), check_fwd_over_rev=True)


def test_ensembles_and_per_sample_gradients():
    def results(torch):
        torch.manual_seed(0)
        models, x = [torch.nn.Linear(3, 2).double() for _ in range(3)], plain(torch, 5, 3)
        parameters, _ = torch.func.stack_module_state(models)
        ensemble = torch.vmap(lambda p: torch.func.functional_call(models[0], p, (x,)))(parameters)
        loss = torch.func.grad(lambda p, row: torch.func.functional_call(models[0], p, (row,)).pow(2).sum())
        own = {name: value.detach() for name, value in models[0].named_parameters()}
        return ensemble, *torch.vmap(loss, (None, 0))(own, x).values()

    for ours, theirs in zip(results(mutagrad), results(pytorch), strict=True):
        same(ours, theirs, 1e-6)


def test_vmap_and_randomness_and_shared_tensors(torch):
    x, shared = torch.zeros(4, 2), torch.zeros(2)
    for mode, distinct in ("same", 1), ("different", 4):
        assert len(set(torch.vmap(lambda row: row + torch.rand(2), randomness=mode)(x)[:, 0].tolist())) == distinct
    with pytest.raises(RuntimeError, match="randomness error mode"):
        torch.vmap(lambda row: row + torch.rand(2))(x)
    with pytest.raises(RuntimeError, match=r"inplace arithmetic|broadcast shape"):
        torch.vmap(lambda row: shared.add_(row))(x)
    torch.vmap(lambda row: row.add_(1))(x)
    assert x.all()


def test_bad_calls(torch):
    x, functional = plain(torch, 3), torch.autograd.functional
    for error, phrase, call in [
        (RuntimeError, "return a scalar Tensor", lambda: torch.func.grad(torch.sin)(x)),
        (RuntimeError, "only 1 positional inputs", lambda: torch.func.grad(torch.sum, 1)(x)),
        (RuntimeError, "should be a tuple", lambda: torch.func.grad(torch.sum, has_aux=True)(x)),
        (RuntimeError, "same python structure", lambda: torch.func.jvp(torch.sin, (x,), (x, x))),
        (ValueError, "same size in the mapped dimension", lambda: torch.vmap(torch.add)(x, x[:2])),
        (ValueError, "in_dims is not compatible", lambda: torch.vmap(torch.sin, (0, 0))(x)),
        (RuntimeError, "invalid size", lambda: functional.vjp(torch.sin, x, x[:2])),
        (RuntimeError, "strict mode", lambda: functional.jacobian(lambda a, b: a * 2, (x, x), strict=True)),
        (RuntimeError, "single element", lambda: functional.hessian(torch.sin, x)),
    ]:
        with pytest.raises(error, match=phrase):
            call()


def test_tangents_are_never_silently_changed():
    class Reverse(mutagrad.autograd.Function):
        forward = staticmethod(lambda ctx, t: t)
        jvp = staticmethod(lambda ctx, tangent: -tangent)

    class Square(mutagrad.autograd.Function):
        forward = staticmethod(lambda ctx, t: setattr(ctx, "t", t) or t * t)
        backward = jvp = staticmethod(lambda ctx, g: 2 * g * ctx.t.clone())

    def slope(f):
        return mutagrad.func.jvp(f, (mutagrad.ones(3),), (mutagrad.ones(3),))[1].tolist()

    assert slope(lambda d: Reverse.apply(d) + d) == [0, 0, 0] and slope(lambda d: (d * 1).detach_() * d) == [1, 1, 1]
    assert slope(mutagrad.func.grad(lambda d: Square.apply(d[:2]).sum())) == [2, 2, 0]
    for f in lambda d: d.resize_(3, 1), mutagrad.empty(0).set_, lambda d: setattr(d, "data", d * 2):
        with pytest.raises(NotImplementedError, match="forward AD"):
            slope(f)
