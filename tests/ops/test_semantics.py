"""The fine print, against PyTorch: kinks, special values, which results are views, promotion, and NumPy's habits."""

import itertools
import operator
import pickle
from math import inf, nan

import pytest
import torch
from ops.harness import DTYPES
from ops.judging import assert_all_close, noted, on_both
from ops.snippets import lines, scope

import mutagrad

# An expression in x, and the points at which its derivative is a matter of convention.
KINKS = [
    *[(f"x.{name}()", [0.0, -0.0, nan]) for name in ("relu", "abs", "sign", "sqrt", "rsqrt", "log", "reciprocal")],
    *[(f"x ** {power}", [0.0, -1.0]) for power in (0, 1, 2, 3, 0.5, -1)],
    ("x ** t([0.0, 1, 2, 0.5, -1])", [0.0] * 5),
    ("0 ** x", [0.0, 1.0, -1.0]),
    ("t([0.0, 0, 0, -2]) ** x", [0.0, 1.0, -1.0, 2.0]),
    ("x.clamp(0, 1)", [0.0, 1.0, nan]),
    ("x.clamp(1, 0)", [0.0, 0.5, 1.0]),
    ("x.clamp(min=0) + x.clamp(max=1)", [0.0, 1.0, nan]),
    ("x[0].clamp(x[1], x[2])", [[0.0, 1, 0, 5, 0, 1], [0.0, 0, 1, 2, 1, 1], [1.0, 1, 0, 2, 1, 1]]),
    ("x.maximum(x.flip(0)) + 3 * x.minimum(t(1.0))", [1.0, 2.0, nan, 1.0]),
    *[(f"x.{call}", [3.0, 1.0, 3.0, 1.0]) for call in ("max()", "amin(0)", "max(0)[0]", "min(0)[0]", "norm(inf)")],
    *[(f"x.{call}", [1.0, nan, nan]) for call in ("max()", "min(0)[0]")],
    *[(f"x.norm({p})", point) for p in (1, 2, 3, 0.5, inf) for point in ([0.0, 0.0], [0.0, 2.0])],
    ("x.std()", [0.0, 0.0]),
    ("x.var()", [1.0]),
    ("x.atan2(x)", [0.0]),
    ("x.hypot(x)", [0.0]),
    ("x.prod()", [0.0, 2.0, 3.0]),
    ("x.prod()", [0.0, 0.0, 3.0]),
    ("x.sqrt() * 0", [0.0]),
    ("torch.where(x > 0, x.sqrt(), 0)", [0.0]),
    ("(x * x).sum().sqrt()", [0.0, 0.0]),
    ("x.logsumexp(0)", [-inf, -inf]),
    ("x.logsumexp(0)", [-inf, 1000.0]),
    ("x.logaddexp(x.flip(0))", [-inf, 1000.0]),
    ("x.softmax(0) + x.log_softmax(0)", [-inf, 1000.0, 999.0]),
    ("x.sigmoid() + x.tanh()", [-inf, -1000.0, 1000.0]),
    ("x.relu() * inf", [-1.0, 1.0]),
    ("x.abs() + x.sgn()", [0j, 1j]),
]


@pytest.mark.parametrize(("expression", "point"), KINKS, ids=str)
def test_gradient_at_a_kink(expression, point):
    def differentiate(library):
        x = library.tensor(point, requires_grad=True)
        result = eval(expression, scope(library) | {"x": x})
        return result, *library.autograd.grad(result, x, library.ones_like(result))

    assert_all_close(*on_both(differentiate))


PROMOTION = """
    i * 2.5, i / i, i.sin(), i.to(torch.int8).sin(), i // 2.0, i ** 2.0, 2.0 ** i, i * 1j
    x + np.float64(1), np.float64(2) * x, i.int() + np.int64(1), x + t(1.0, dtype=torch.float64)
    torch.where(mask, 1.0, 0.0), torch.where(mask, 1, 0), torch.where(mask, i, x), torch.where(mask.byte(), i, 0.5)
    torch.cat([i, x]), torch.cat([i, x.half()]), torch.stack([mask, v]), torch.cat([u, k.to(torch.int8)])
    u + 300, u - 2, u * -1, -u, u > -1, u == 456, u.sum(), u.cumsum(0), u.prod(), u.any(), u.addcmul(u, u, value=-1)
    mask + mask, mask + 1, mask * 0.5, mask**2, mask**True, mask.sum(), mask.add(mask, alpha=True)
    x.add_(x.double()), i.addcmul(i, i, value=1.5), i.clamp(0.5, 1.5), i.copy_(x / 2)
    x.half() * 1e5 , x.half() / 1e5, torch.full((70000,), 0.1).half().mean(), torch.full((300000, 2), 0.1).sum(0)
    torch.add(1, 2), torch.div(2, x), torch.remainder(7, v)
"""
SPECIAL_VALUES = """
    x / 0, i / 0, x // 0, x % 0, t([1.0, inf]) // t([0.1, 2]), t([1.0, -1]) % t([0, inf])
    -i // 4, -i % 4, (-i).fmod(4), (-i).div(4, rounding_mode="trunc"), (i - 2) ** t(-1), 2 ** -i
    t([0.5, 1.5, 2.5, -0.5]).round(), t([inf, -1.5]).frac(), t([-inf, -0.0]) ** 0.5
    t([1, nan]).argmax(), t([1, nan]).clamp(0, 2), x.clamp(min=nan), torch.equal(t(nan), t(nan))
    [t([1.0, 0]).equal(t(other)) for other in ([1, -0.0], [1, 0], [1, nan], [2.0, 0], [[1.0, 0]])], x[:0].equal(x[:0])
    t([1.0, 2]).var(), x.var(correction=0.5), x[:0].sum(), x[:0].prod(), x[:0].mean(), x[:0].all()
    x.squeeze(0), s.sum(0), s.max(0)[1], x.sum(dim=()), x.diagonal(5), x.lerp(x * 1e9, 1.0)
    x.addmm(x, torch.eye(3), beta=0), (x * nan).addmm(x, torch.eye(3), beta=0)
    x.view(torch.int32), x.clone().resize_(2, 2), x.clone().resize_(3, 3)[:2], x.T.clone().resize_as_(v)
"""
NUMPY_HABITS = """
    x.sum(axis=1, keepdims=True), x.mean(axis=0), x.std(axis=0, keepdims=True), x.all(axis=1), x.cumsum(axis=1)
    *x.max(axis=1, keepdims=True), x.argmin(axis=0), x.softmax(axis=0), x.squeeze(axis=0), x.unsqueeze(axis=0)
    torch.cat([x, x], axis=1), torch.stack([x, x], axis=1), torch.sum(input=x, axis=(0, 1))
    x.view(np.int64(3), np.int32(2)), x.reshape((np.int64(6),)), x.repeat(np.int64(2), 1), v.expand(np.int64(2), 3)
    x.sum(np.int64(1)), x.sum([np.int64(0)]), x.transpose(np.int64(0), 1), x.unsqueeze(np.int64(0)), x.tril(np.int8(1))
    *x.split(2, np.int64(1)), *x.chunk(np.int64(2)), x.narrow(1, np.int64(1), np.int64(1))
    x.view(t(3), t(2)), x.sum(dim=t(1)), x[t(0) : t(1)], x.add(x, alpha=t(2)), x.pow(np.float32(2))
    x.view(size=(6,)), x.reshape(shape=(6,)), x.repeat(repeats=(1, 2)), x.permute(dims=(1, 0)), x.clamp_min(min=1)
    x == np.ones(3), x * np.ones(3), x == None, 2 in x
"""


@pytest.mark.filterwarnings("ignore:__array_wrap__")
@pytest.mark.parametrize("line", lines(PROMOTION + SPECIAL_VALUES + NUMPY_HABITS))
def test_same_results(line):
    assert_all_close(*on_both(lambda library: eval(f"({line})", scope(library))))


@pytest.mark.parametrize("combine", [operator.add, operator.truediv, operator.eq, operator.pow])
def test_promotion_between_all_dtypes(combine):
    def operand(library, dtype, ndim):
        return library.ones((1,) * ndim, dtype=getattr(library, dtype))

    for left, right, ndim in itertools.product(DTYPES, DTYPES, (0, 1)):
        if left == "float16" and "complex" in right and not ndim:
            continue  # PyTorch gives complex32, which mutagrad lacks
        with noted(left, right, ndim):
            pair = on_both(lambda lib: combine(operand(lib, left, 1), operand(lib, right, ndim)))  # noqa: B023
            assert_all_close(*pair or ((), ()))


VIEWS = """
    x.view(-1), x.view_as(x), x.unflatten(1, (3, 1)), x.t(), x.T, x.mT, x.movedim(0, 1), x.squeeze(), x[None], x[...]
    x[()], x[0], x[0, 0], x[t(0)], x[:], x[0][1:], x.expand(2, 2, 3), x.diagonal(), x.unfold(1, 2, 1)
    x.as_strided((2,), (2,)), *x.split(1), *x.chunk(2), *x.unbind(), *x
    x.reshape(6), x.T.reshape(6), x.flatten(), x.T.flatten(), x.ravel(), x.T.ravel(), x.T.reshape(3, 1, 2)
    x.contiguous(), x.T.contiguous(), x.flatten(1), x.real, x.conj(), x.float(), +x, x.sum_to_size(2, 3)
    x.clone(), x.flip(()), x.repeat(1, 1), x.diag(), x.index_select(0, k), x[[0]], x[x > 0], x[True], x ** 1
    x.sum(()), x.round(), torch.cat([x]), torch.stack([x]), x[None] @ v, x[0, 0].sum(), x[0, 0].flip(0), x[0, 0].max()
"""


@pytest.mark.parametrize("line", lines(VIEWS))
def test_which_results_are_views(line):
    def observe(library):
        names = scope(library)
        x, results = names["x"], eval(f"({line})", names)
        x.fill_(-1)
        return [(result is x, result._base is x, result._version, result.tolist()) for result in results]

    assert observe(mutagrad) == observe(torch)


def test_results_with_names():
    result = mutagrad.tensor([[1.0, 2.0]]).max(1)
    assert result.values is result[0]
    assert pickle.loads(pickle.dumps(result)).indices.tolist() == [1]
    assert repr(result) == repr(torch.tensor([[1.0, 2.0]]).max(1))


def test_the_names_that_nearly_every_program_uses():
    functions = "cat stack exp sum max sqrt log matmul mean tanh tril"
    members = """backward item size to mean data pow shape sum unsqueeze view cpu detach max numpy requires_grad reshape
        clamp clone contiguous device float grad numel T dim expand flatten split squeeze t transpose add copy_ fill_
        long repeat requires_grad_ tolist type"""
    assert [name for name in functions.split() if not hasattr(mutagrad, name)] == []
    assert [name for name in members.split() if not hasattr(mutagrad.Tensor, name)] == []
