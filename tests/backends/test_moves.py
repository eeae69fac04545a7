"""Stores, gathers, variances, resizing and searches: native against NumPy and the portable definitions."""

import itertools

import numpy as np
import pytest

import mutagrad
from mutagrad import backends
from mutagrad.backends import copies, indexed, lines, reductions, resampling, ufuncs
from mutagrad.backends.portable import indexed as portable_indexed
from mutagrad.backends.portable import reductions as portable_reductions
from mutagrad.backends.portable import resampling as portable_resampling

DTYPES = pytest.mark.parametrize("dtype", [np.float32, np.float64])
LAYOUTS = [
    lambda x: x[:, 1:, 2:],
    lambda x: x[::-1, :-1, :1:-1],
    lambda x: x.transpose(2, 1, 0).copy().T[:, 1:, 2:],
    lambda x: x.repeat(2, 2)[:, 1:, 4::2],
]


def test_stores_and_sums_in_any_layout(target, launches, rng):
    for shape in (9, 60, 43), (2, 3001, 5):
        whole = rng.integers(-99, 99, shape).astype(np.float32)
        sources = [layout(whole + 1) for layout in LAYOUTS] + [whole[0, 1:, :1], whole[0, 0, :1].reshape(())]
        for layout, x in itertools.product(LAYOUTS, sources):
            out = layout(whole.copy())
            memory = out.base.copy(), out.base
            expected = out + x
            copies.add_to(out, x)
            np.testing.assert_array_equal(out, expected)
            np.testing.assert_array_equal(copies.store(out, x), np.broadcast_to(x, out.shape))
            out[...] = layout(whole)
            np.testing.assert_array_equal(*memory)  # nothing beside it was written
    assert len(launches) > 80


def test_conversions(target, launches, rng):
    whole = rng.integers(-(2**40), 2**40, (3, copies.HUGE // 2 + 1))
    for given, dtype in ("i8", "f4"), ("i4", "f8"), ("u1", "f4"), ("?", "f4"), ("f4", "f8"), ("f8", "f4"), ("i8", "i8"):
        x = (whole % 3 if given == "?" else whole).astype(given)
        np.testing.assert_array_equal(copies.converted(x, np.dtype(dtype), "K"), x.astype(dtype), strict=True)
    assert len(launches) == 7


def test_stores_that_overlap_or_cannot_be_made_are_left_to_numpy(launches):
    x = np.arange(2.0 * copies.HUGE)
    np.testing.assert_array_equal(copies.store(x[1:], x[:-1]), np.arange(len(x) - 1))
    with pytest.raises(ValueError, match="broadcast"):
        copies.store(x, x[:5].copy())
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        copies.store(x, x + 1)
    assert not launches


@DTYPES
def test_elements_along_a_dimension(target, dtype, launches, rng):
    whole = rng.standard_normal((11, 40, 29), dtype)
    for layout, dim in itertools.product(LAYOUTS, range(3)):
        table, shape = layout(whole.copy()), [10, 31, 22]
        shape[dim] += 9
        index = layout(rng.integers(0, table.shape[dim], (shape[0], shape[1] + 1, shape[2] + 2)))
        taken, expected = indexed.take_along(table, dim, index), table.copy()
        np.testing.assert_array_equal(taken, portable_indexed.take_along(table, dim, index), strict=True)
        assert indexed.put_along(table, dim, index, taken, "add")
        assert portable_indexed.put_along(expected, dim, index, taken, "add")
        np.testing.assert_array_equal(table, expected)
        for index[-1, 3, -1] in -1, table.shape[dim], 2**62:
            assert indexed.take_along(table, dim, index) is None
            assert not indexed.put_along(table, dim, index, taken, "add")
    assert len(launches) == 96


@pytest.mark.parametrize("how", ["store", "add", "amax", "amin"])
def test_scatters_in_any_dtype(target, how, launches, rng, monkeypatch):
    monkeypatch.setattr(indexed, "has_earned", lambda *_: True)
    for dtype in ("?", "f2", "f8") if how == "store" else ("f4", "i8"):
        whole = rng.integers(-50, 50, (2, 5, 41, 37)).astype(dtype)
        whole[..., 3] = np.nan if dtype[0] == "f" else 0
        table, values, single = whole[0], whole[1], rng.integers(0, 41, (5, 41, 37))
        for index, given in itertools.product(
            (single, np.broadcast_to(single[..., :1], single.shape)), (values, values[0, 0, :1].reshape(()))
        ):
            ours, expected = table.copy(), table.copy()
            assert indexed.put_along(ours, 1, index, given, how)
            with np.errstate(invalid="ignore"):
                portable_indexed.put_along(expected, 1, index, given, how)
            np.testing.assert_array_equal(ours, expected)
        if how == "store":
            expected = portable_indexed.drain_along(table.copy(), 1, single)
            np.testing.assert_array_equal(indexed.take_once(table, 1, single), expected, strict=True)
    assert len(launches) == (15 if how == "store" else 8)


def test_variances_minima_and_squares(target, launches, rng):
    x = rng.standard_normal((7, 3, 41, 23), np.float32) + 1000
    subsets = [dims for count in range(4) for dims in itertools.combinations(range(4), count + 1)]
    for a, dims in itertools.product((x, x.transpose(1, 3, 0, 2), x.astype(float)), subsets):
        arguments, tolerance = (a, dims, len(dims) == 2, 2.5, len(dims) == 1), 50 * np.finfo(a.dtype).eps
        expected = portable_reductions.variance(*arguments)
        np.testing.assert_allclose(reductions.variance(*arguments), expected, tolerance, strict=True)
        if a.dtype == np.float32:
            np.testing.assert_array_equal(reductions.extreme(a, dims, False, False), a.min(dims), strict=True)
            np.testing.assert_allclose(reductions.squares(a, dims, False), (a.astype(float) ** 2).sum(dims), 1e-6)
    assert len(launches) > 100
    assert not reductions.variance(np.full((19, 33), 0.1), (0,), False, 18, True).any()


def test_sparse_products(target, launches, rng):
    for shape, dim, dtype in ((3, 7, 45), 1, "f"), ((3, 7, 45), 2, "f"), ((9, 3), 0, "d"), ((1, 1), 1, "d"):
        x, width = rng.standard_normal(shape).astype(dtype), shape[dim]
        entries = rng.integers(0, 13, 20), rng.integers(0, width, 20), rng.standard_normal(20).astype(dtype)
        matrix = resampling.sparse(*entries, 13, width)
        expected = portable_resampling.times(matrix, x, dim)
        np.testing.assert_allclose(resampling.times(matrix, x, dim), expected, 0, 1e-5, strict=True)
    assert len(launches) == 4


@pytest.mark.parametrize(("dtype", "side"), [(np.float32, "left"), (np.float64, "right")])
def test_searches(target, dtype, side, launches, rng):
    pool = np.array([np.nan, np.inf, -np.inf, -0.0, *range(-9, 9)], dtype)
    values = rng.choice(pool, (129, 131)).T
    for length in 1, 2, 7, 64:
        line = np.sort(rng.choice(pool, length))
        found = backends.kernel_context().run(lines.search, line, values, side == "right")
        np.testing.assert_array_equal(found, line.searchsorted(values, side), strict=True)
    assert len(launches) >= 4


@np.errstate(all="ignore")
def test_every_half_precision_number_converts_as_in_numpy(target, rng):
    for half in np.dtype(np.float16), mutagrad.bfloat16.numpy:
        every = np.arange(2**16, dtype=np.uint16).view(half)
        wide = every.astype(np.float32)
        between = (wide[1:] / 2 + wide[:-1] / 2).view(np.uint32)[:, None] + np.uint32([2**32 - 1, 0, 1])
        for x, dtype in (every, wide.dtype), (between.view(np.float32), half):
            actual, expected = (each.astype(np.float32) for each in (copies.converted(x, dtype, "K"), x.astype(dtype)))
            np.testing.assert_array_equal(actual, expected)
            np.testing.assert_array_equal(np.signbit(actual), np.signbit(expected))
        copies.add_to(total := every.copy(), other := rng.permutation(every))
        np.testing.assert_array_equal(total.astype(np.float32), (every + other).astype(np.float32))


@np.errstate(all="ignore")
def test_conversions_to_integers_and_masks(target, launches, rng):
    whole = rng.standard_normal(copies.HUGE + 3) * 10.0 ** rng.integers(-1, 9, copies.HUGE + 3)
    whole[::7] = 0
    pairs = [*itertools.product(["f4", "f8", "i8", "u1"], ["i4", "?"]), ("f4", "i8"), ("?", "i8"), ("i4", "u1")]
    for given, dtype in [*pairs, ("i2", "i2"), ("i8", "i2")]:
        x = whole.astype(given)
        np.testing.assert_array_equal(copies.converted(x, np.dtype(dtype), "K"), x.astype(dtype), strict=True)
    assert len(launches) == len(pairs) + 2


def test_ufuncs_share_their_loops_among_threads(target, launches, rng):
    x = rng.integers(-99, 99, (3, ufuncs.WORTH_SHARING // 2 + 1))
    cases = [(np.right_shift, x, np.array(2)), (np.absolute, x), (np.less, x, x[::-1].copy()), (np.exp, x * 0.1j)]
    for ufunc, *operands in [*cases, (np.add, x, x[0]), (np.add, x, x * 0.5), (np.negative, x[:, ::2])]:
        np.testing.assert_array_equal(ufuncs.applied(ufunc, tuple(operands)), ufunc(*operands), strict=True)
    assert len(launches) == len(cases)


def test_running_totals_of_integers(target, launches, rng):
    for shape, dim in ((3, 600_000), 1), ((40, 50), 0):
        x = rng.integers(-(2**62), 2**62, shape)
        for _ in range(2):
            np.testing.assert_array_equal(lines.running(x, dim), x.cumsum(dim), strict=True)
            np.testing.assert_array_equal(lines.running(x, dim, True), x.cumprod(dim), strict=True)
    assert launches
