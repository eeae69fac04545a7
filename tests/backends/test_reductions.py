"""Native reductions, softmax, copies and broadcasting against NumPy, on every target."""

import itertools

import numpy as np
import pytest

from mutagrad import backends
from mutagrad.backends import copies, fusion, reductions, settings, softmax
from mutagrad.backends.portable import reductions as portable

DTYPES = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@DTYPES
def test_sums_and_maxima(target, dtype, launches, rng):
    for shape in (3, 1, 131, 45), (2, 9001), (5501, 3):
        whole = rng.integers(-99, 99, shape).astype(dtype)  # whose sums are exact in any order
        whole.flat[-2] = np.nan
        subsets = (itertools.combinations(range(len(shape)), count + 1) for count in range(len(shape)))
        for x, dims in itertools.product((whole, whole.T, whole.swapaxes(0, 1)), itertools.chain(*subsets)):
            np.testing.assert_array_equal(reductions.total(x, dims, False), x.sum(dims), strict=True)
            np.testing.assert_array_equal(reductions.peak(x, dims), x.max(dims, keepdims=True), strict=True)
    assert len(launches) > 100


def test_sums_with_gaps_or_repeats(rng):
    for x in views(rng.integers(-99, 99, (67, 2100, 5)).astype(np.float32)):
        subsets = (itertools.combinations(range(x.ndim), count + 1) for count in range(x.ndim))
        for dims, keepdim in zip(itertools.chain(*subsets), itertools.cycle([False, True])):
            expected = x.sum(dims, float, keepdims=keepdim).astype(x.dtype)
            np.testing.assert_allclose(portable.total(x, dims, keepdim), expected, 1e-6, strict=True)


@pytest.mark.parametrize(("shape", "dims"), [((3_000_001,), (0,)), ((700_001, 3), (0,)), ((3001, 2, 301), (0, 2))])
def test_long_sums_do_not_drift(shape, dims):
    x = np.full(shape, 0.1, np.float32)
    np.testing.assert_allclose(reductions.total(x, dims, False), x.sum(dims, float), rtol=1e-6)


@DTYPES
@pytest.mark.parametrize("log", [False, True])
@np.errstate(all="ignore")
def test_softmax(target, dtype, log, launches, rng):
    for shape in (4099, 1), (900, 5), (9, 11, 45), (5, 5003):
        x, g = 5 * rng.standard_normal((2, *shape), dtype)
        x[0, ..., 0], x[1, ..., -1], x[2], x[3, ..., 0] = np.nan, np.inf, -np.inf, -np.inf
        dims = (len(shape) - 1,)
        out = softmax.softmax(x, dims, log)
        grad = softmax.softmax_grad(g, out, dims, log)
        settings.set_target(None)
        tolerance = 8 * np.finfo(dtype).eps
        np.testing.assert_allclose(out, softmax.softmax(x, dims, log), tolerance, tolerance * log, strict=True)
        settings.set_target(target)
        expected = g - np.exp(out) * g.sum(-1)[..., None] if log else out * (g - (g * out).sum(-1)[..., None])
        np.testing.assert_allclose(grad, expected, 0, tolerance * np.nanmax(abs(expected)), strict=True)
    assert len(launches) == 8


def views(x):
    yield from map(x.transpose, itertools.permutations(range(3)))
    yield from (x[:, 1:], x[:, :, ::2], x[::-1, :, ::-1], x[:, ::-1], x.ravel()[::3])
    yield from (np.broadcast_to(part, x.shape) for part in (x[:1], x[:, :, :1], x[0, 0, 0]))


@DTYPES
def test_copies(target, dtype, launches, rng):
    for x, order in itertools.product(views(rng.standard_normal((13, 153, 67), dtype)), "CK"):
        out = copies.copied(x, order)
        np.testing.assert_array_equal(out, x, strict=True)
        assert out.strides == x.copy(order).strides
    assert len(launches) == 28


@DTYPES
def test_broadcasting(target, dtype, launches, rng):
    def formula(xp, mask, a, b, number):
        return xp.where(mask, a * number, b - a)

    function = fusion.Fusion(formula, np, lambda *_: pytest.fail("not native"))
    for a in views(rng.standard_normal((5, 301, 39), dtype)):
        for b in a[:1], a[..., :1], a[(0,) * a.ndim], a[::-1]:
            operands = (a > 0)[..., ::-1], a, b, 3
            np.testing.assert_array_equal(function.call(*operands), formula(np, *operands), strict=True)


@DTYPES
def test_approximations_in_place_and_out(target, dtype, launches, rng):
    def formula(xp, a, b):
        return xp.tanh(a) * b

    function, (a, b) = fusion.Fusion(formula, np, formula), rng.standard_normal((2, 41, 53), dtype)
    first, second, by_row = function.call(a, b), function.call(a, b), backends.fused(formula, np)(a, b[0])
    np.testing.assert_allclose(first, formula(np, a, b), 4 * np.finfo(dtype).eps)
    function.in_place([a, b])()
    assert len(launches) == 4 and (first == second).all() and (first == a).all() and (first[0] == by_row[0]).all()
    assert function.in_place([a, a[::-1]]) is None
