"""Fused formulas and optimizer steps give NumPy's bits, whichever way they run."""

import numpy as np
import pytest

import mutagrad
from mutagrad import backends
from mutagrad.backends import fusion, settings
from mutagrad.core.xp import ARRAYS

pytestmark = pytest.mark.usefixtures("eager_fusion")

FUSIBLE = [
    lambda xp, g, x, c: g * (1 - x * x) + c,
    lambda xp, g, x, c: xp.where(x <= 0, 0, g),
    lambda xp, g, x, c: xp.where((x > c) & ~(g == 1) | (x != x), -g / x, 0.1) * (x >= g),
    lambda xp, g, x, c: xp.maximum(xp.sqrt(xp.abs(x)), c) - xp.minimum(g, x) ** 2,
    lambda xp, g, x, c: (1 - c * 0.3) * g / 3 + 1e300 * -c * x,
    lambda xp, g, x, c: np.less(np.square(g), x) | np.logical_and(g, x),
    lambda xp, g, x, c: xp.where(xp.isfinite(g), xp.floor(x * 3) - xp.ceil(g) * xp.rint(x * 2.5), xp.trunc(x)),
    lambda xp, g, x, c: xp.where(xp.isnan(g) | xp.isinf(x), xp.zeros_like(g), xp.fmod(g, 0.3)),
]
NOT_FUSIBLE = [
    lambda xp, g, x, c: g * xp.abs(x) ** c,
    lambda xp, g, x, c: g * x if c > 0 else g - x,
    lambda xp, g, x, c: g * xp.where(x > 0, 1.0, c),
    lambda xp, g, x, c: g * np.float64(2),
    lambda xp, g, x, c: g * xp.sqrt(c * c),
    lambda xp, g, x, c: g * x.size,
    lambda xp, g, x, c: g * x if isinstance(c, float) else g - x,
    lambda xp, g, x, c: g,
]
TWO_OPERANDS = {np.power: 1, np.hypot: 1, np.arctan2: 3, np.logaddexp: 3}  # and their errors in ulps
TWO_OPERANDS |= dict.fromkeys([np.fmod, np.remainder, np.floor_divide, np.copysign, np.nextafter], 0)


def awkward(rng, size, dtype):
    values = rng.standard_normal(size, dtype)
    special = [0.0, -0.0, 1.0, np.inf, -np.inf, np.nan, np.finfo(dtype).smallest_subnormal]
    return np.where(rng.random(size) < 0.3, rng.choice(special, size).astype(dtype), values)


def assert_identical(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
    assert type(actual) is type(expected)
    assert (np.signbit(actual.real) == np.signbit(expected.real))[actual == actual].all()


def check(function, formula, *operands):
    context = backends.kernel_context()
    assert_identical(context.run(function, *operands), context.run(formula, np, *operands))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_formulas(target, dtype, launches, rng):
    for formula in FUSIBLE:
        function, before = backends.fused(formula, np), len(launches)
        for size in (5, 1, 16, 1027, 70_001):
            check(function, formula, awkward(rng, size, dtype), awkward(rng, size, dtype), 0.7)
        assert len(launches) - before == 5  # the first call is run both ways


@pytest.mark.parametrize("formula", NOT_FUSIBLE)
def test_other_formulas_stay_on_numpy(formula, launches, rng):
    function = backends.fused(formula, np)
    for c in (0.5, 0.5, -0.5):
        check(function, formula, awkward(rng, 40, np.float32), awkward(rng, 40, np.float32), c)
    assert len(launches) <= 1  # a trial, at most


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_few_elements_go_through_numpys_own_loops(target, dtype, launches, rng):
    def formula(xp, x, c):
        return xp.exp(x) * xp.tanh(x * c) + xp.log1p(xp.abs(xp.expm1(x))) + xp.sin(x) * xp.tan(xp.log2(x * x))

    function = backends.fused(formula, np)
    for size in (5, 1, 16, 43, fusion.SMALL - 1):
        check(function, formula, awkward(rng, size, dtype), 0.7)
    assert len(launches) == 5


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_functions_of_two_operands(target, dtype, launches, rng):
    special = [0.0, 0.5, 1.0, 2.0, 3.0, 2.5, 0.1, 0.3, 1e-40, 1e30, 2.0**24 + 2, np.inf, np.nan]
    values = np.concatenate([special, rng.uniform(0, 9, 40), np.exp(rng.uniform(-80, 80, 20))]).astype(dtype)
    x, y = np.meshgrid(*[np.concatenate([values, -values])] * 2)
    context, transposed = backends.kernel_context(), (x.T, y.T)  # a layout that has its loop from the first call
    for ufunc, ulps in TWO_OPERANDS.items():
        launches.clear()
        actual = context.run(backends.fused(lambda xp, x, y, ufunc=ufunc: ufunc(x, y), np), *transposed)
        exact = context.run(ufunc, *[each.astype(np.longdouble if ulps else dtype) for each in transposed])
        exact = context.run(exact.astype, dtype)
        finite = np.isfinite(exact)
        assert launches, ufunc
        np.testing.assert_array_equal(actual[~finite], exact[~finite], ufunc)
        scale = np.maximum(abs(exact), 1) if ufunc is np.logaddexp else abs(exact)
        assert (abs(actual[finite] - exact[finite]) <= (ulps and ulps * np.spacing(scale[finite]))).all(), ufunc
        assert ufunc is np.logaddexp or (np.signbit(actual) == np.signbit(exact))[exact == exact].all(), ufunc


@pytest.mark.parametrize("rows", [40, 400], ids=["earned", "from the start"])
def test_a_plan_that_is_used_often_recognises_its_operands(target, rows, monkeypatch, rng):
    monkeypatch.setattr(fusion, "_USES", 1)
    formula, x = FUSIBLE[0], awkward(rng, (rows, 64), np.float32)
    planned = backends.Fusion(formula, np, lambda *operands: formula(np, *operands))
    others = [(x, x[1], 2), (x, x[1], 0.5), (x, x[:, :1], 2), (x[1:], x[1], 2), (x, x[1].astype(float), 2)]
    for operands in [(x, x[0], 3), (x.T, x.T, np.float32(2)), *others, (x, x[1], 2**70), (x, x[1].astype(">f4"), 2)]:
        for _ in range(3):
            check(planned.call, formula, *operands)
    assert len(planned._known) >= 4


def test_a_known_write_still_checks_its_memory(target, monkeypatch, rng):
    monkeypatch.setattr(fusion, "_USES", 1)
    adding, values = backends.Fusion(lambda xp, a, b: a + b, np, np.add), rng.standard_normal(3 * fusion.LARGE)
    first, second, _ = np.split(values, 3)
    for source in (second, second, second, first):
        expected = first + source
        assert adding.in_place((first, source))() is first
        assert_identical(first, expected)
    assert adding._known_writes and not adding.in_place((first, values[fusion.LARGE - 1 : 2 * fusion.LARGE - 1]))
    assert not adding.in_place((second, values[1 : fusion.LARGE + 1]))
    first.flags.writeable = False
    assert not adding.in_place((first, second))


def test_every_kind_of_operand(launches, rng):
    formula, x = FUSIBLE[0], awkward(rng, (6, 7), np.float32)
    function, half = backends.fused(formula, np), np.float32(0.5)
    fusible = [x, np.broadcast_to(half, x.shape), half, np.array(half), 0.3, 3, 2**24 + 1, x > 0]
    others = [x[0], x[:, :1], x[:, ::-1], np.asfortranarray(x), x.astype(float), x.astype(">f4"), (x > 0)[0]]
    others += [np.broadcast_to(x[0], x.shape), np.float64(0.3), np.array(0.3), True, 2**70, 1j]
    for c in fusible:
        check(function, formula, x, x, c)
    for operands, native in ((fusible, len(fusible)), (others, 0)):
        launches.clear()
        for c in operands:
            check(function, formula, x, x, c)
        assert len(launches) == native
    check(function, formula, x[:0], x[:0], 0.3)
    check(function, formula, half, half, 0.3)
    with pytest.raises(ValueError, match="broadcast"):
        function(x, x[1:], 0.3)
    with pytest.raises(TypeError):
        function(x, x)


def test_masks(target, launches, rng):
    def formula(xp, mask, g, other):
        return xp.where(~mask, g, other)

    function, one = backends.fused(formula, np), np.broadcast_to(np.float32(1), 1003)
    for _ in range(2):
        check(function, formula, rng.integers(3, size=1003, dtype=np.uint8).view(bool), one, 0)
    assert len(launches) == 2


def test_masks_alone(target, launches, rng):
    def formula(xp, a, b):
        return xp.logical_xor(xp.bitwise_and(a, xp.invert(b)), xp.logical_or(xp.logical_not(a), b) & (a == b))

    function = backends.fused(formula, np)
    for size in (5, 1, 1003, 300_001):
        check(function, formula, *rng.integers(2, size=(2, size)).astype(bool))
    check(function, formula, *rng.integers(9, size=(2, 40), dtype=np.uint8).astype(bool)[:, ::2])
    assert len(launches) == 4


def test_little_work_compiles_nothing(launches, monkeypatch):
    monkeypatch.setattr(fusion, "COMPILE_SECONDS", 60)
    function = backends.fused(FUSIBLE[0], np)
    for _ in range(10):
        function(np.ones(16), np.ones(16), 1.0)
    assert not launches


def optimize(dtype, extras):
    rng, found = np.random.default_rng(1), []
    shared = {"lr": 0.1, "weight_decay": 0.1 * extras, "maximize": extras}
    adam = mutagrad.optim.AdamW if dtype == np.float32 else mutagrad.optim.Adam
    params = [mutagrad.tensor(np.full(size, 0.5, dtype)) for size in (3, 1, 20_003)]
    optimizers = [
        mutagrad.optim.SGD(params, momentum=0.9, dampening=0.1 * (not extras), nesterov=extras, **shared),
        adam(params, betas=(0.9, 0.99), amsgrad=extras, **shared),
    ]
    for _ in range(2):
        for param in params:
            param.grad = mutagrad.tensor(awkward(rng, len(param), dtype))
        for optimizer in optimizers:
            optimizer.step()
    for optimizer in optimizers:
        found += [tensor.reshape(-1).numpy() for state in optimizer.state.values() for tensor in state.values()]
    return np.concatenate([*found, *(param.numpy() for param in params)])


@pytest.mark.parametrize(("dtype", "extras"), [(np.float32, False), (np.float32, True), (np.float64, True)])
def test_optimizers(target, dtype, extras, launches):
    actual = optimize(dtype, extras)
    assert len(launches) == 10  # all but the first call of each
    settings.set_target(None)
    assert_identical(actual, optimize(dtype, extras))


def test_operands_in_fortrans_order_share_the_loop(launches, rng):
    function = backends.fused(formula := FUSIBLE[0], np)
    g, x = (awkward(rng, (5, 7), np.float32) for _ in range(2))
    for operands in (g, x), (g.T, x.T), (g.T, x.T.copy()):
        check(function, formula, *operands, 0.5)
    assert function(g.T, x.T, 0.5).flags.f_contiguous and len(launches) >= 3


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_integers(target, dtype, launches, rng):
    fusible = [lambda xp, a, b: xp.where(a > b, -a * b + 3, xp.maximum(a - b, 0)), lambda xp, a, b: a & 6 != ~b]
    others = [lambda xp, a, b: a / b, lambda xp, a, b: a * 0.5, lambda xp, a, b: abs(a) * (a > b)]
    limits = np.iinfo(dtype)
    for formula in fusible + others:
        function = backends.fused(formula, np)
        for size in (5, 1027):
            check(function, formula, *rng.integers(limits.min, limits.max, (2, size), dtype))
    assert len(launches) == 2 * len(fusible)


@pytest.mark.parametrize("half", [mutagrad.float16, mutagrad.bfloat16], ids=str)
def test_half_precision_computes_in_single_and_rounds_once(target, half, rng):
    context = backends.kernel_context()
    for formula in FUSIBLE[0], FUSIBLE[5]:
        function = backends.fused(formula, np).fusion.on_halves
        for size in (5, 1, 1027, 70_001):
            g, x = (awkward(rng, size, np.float32).astype(half.numpy) for _ in range(2))
            c = np.array(0.7, np.float32)
            expected = context.run(formula, np, g.astype(np.float32), x.astype(np.float32), c)
            expected = expected if expected.dtype == bool else expected.astype(half.numpy)
            actual = context.run(function, g, x, c)
            assert actual.dtype == expected.dtype
            np.testing.assert_array_equal(actual.astype(np.float32), expected.astype(np.float32))


def test_a_broadcast_single_among_halves_is_read_as_a_single():
    function = backends.fused(lambda xp, a, b: xp.exp(a) * b, np).fusion.on_halves
    a, b = np.zeros(3000, np.float16), np.broadcast_to(np.float32(1.5), 3000)
    for _ in range(3):
        np.testing.assert_array_equal(function(a, b), 1.5)


@pytest.mark.parametrize("half", [mutagrad.float16, mutagrad.bfloat16], ids=str)
def test_half_precision_in_any_layout(half, monkeypatch, rng):
    monkeypatch.setattr(fusion, "_USES", 1)
    context, formula = backends.kernel_context(), FUSIBLE[0]
    function = backends.fused(formula, np).fusion.on_halves
    x = awkward(rng, (130, 260), np.float32).astype(half.numpy)
    for g, other in (x, x[0]), (x[:, :1], x), (x.T, x.T[:1]), (x[:, ::2], x[:, 1::2]), (x, x[0, 0, ...]):
        expected = context.run(formula, np, g.astype(np.float32), other.astype(np.float32), 0.7).astype(half.numpy)
        for _ in range(3):
            actual = context.run(function, g, other, 0.7)
            assert (actual.dtype, actual.strides) == (expected.dtype, expected.strides)
            np.testing.assert_array_equal(actual.astype(np.float32), expected.astype(np.float32))


def test_functions_that_numpy_lacks_keep_their_bits_on_few_elements(launches, rng):
    def formula(xp, x):
        return xp.normal_cdf(x) + xp.normal_pdf(x) + xp.erfc(x)

    function, x = backends.fused(formula, ARRAYS), awkward(rng, 40, np.float32)
    context = backends.kernel_context()
    for operand in x, np.broadcast_to(x[:1], 40):
        expected = context.run(formula, ARRAYS, operand)
        context.run(function, operand)
        launches.clear()
        assert_identical(context.run(function, operand), expected)
        assert len(launches) == 1
