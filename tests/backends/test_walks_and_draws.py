"""The twister, walks along a dimension, grid sampling and pair distances: native against portable and PyTorch."""

from collections import defaultdict

import numpy as np
import pytest
import torch

import mutagrad
from mutagrad import backends
from mutagrad.backends import runtime
from mutagrad.backends.native import lines as native_lines
from mutagrad.backends.native import ramps as native_ramps
from mutagrad.backends.native import twister as native_twister
from mutagrad.backends.portable import lines as portable_lines
from mutagrad.backends.portable import twister as portable_twister

DTYPES = [np.float32, np.float64]
# Each form, its parameters, and its tolerance in units of the last place.
FORMS = [("uniform", (-0.3, 2.0), 0), ("normal", (1.0, 2.0), 40), ("coins", (0.3, 1.25), 0), ("exponential", (0.5,), 4)]
FORMS += [("pairs", (1.0, 2.0), 4), ("flips", None, 0)]


def assert_same_bits(ours, theirs):
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(a, b, strict=True)
        assert np.array_equal(np.signbit(a) & (a == a), np.signbit(b) & (b == b))


def with_ties(rng, shape, dtype):
    values = rng.integers(-4, 5, shape) * rng.choice([0.5, -0.5], shape)
    return np.where(rng.random(shape) < 0.02, rng.choice([np.nan, -np.nan, np.inf, -np.inf], shape), values).astype(
        dtype
    )


def test_both_twisters_draw_one_stream(target):
    states = portable_twister.seeded(7), portable_twister.seeded(7)
    cases = [(name, *rest, dtype) for name, *rest in FORMS for dtype in DTYPES]
    cases += [("words", (), 0, np.uint32), ("words", (), 0, np.uint64), ("permutation", (), 0, np.int64)]
    cases += [("below", (limit,), 0, np.int64) for limit in (1, 10, 2**28 - 1)]
    for name, parameters, ulps, dtype in cases:
        for count in 0, 1, 3, 16, 512, 623, 1301:
            given = [np.linspace(0, 1, count, dtype=dtype)] if parameters is None else parameters
            ours, theirs = (
                getattr(module, name)(state, np.zeros(count, dtype), *given)
                for module, state in zip((native_twister, portable_twister), states)
            )
            np.testing.assert_array_equal(*[state[: portable_twister.SPARE] for state in states])
            np.testing.assert_allclose(*map(portable_twister.spare, states), 1e-14)
            if ulps:
                np.testing.assert_allclose(ours, theirs, *[ulps * np.finfo(dtype).eps] * 2)
            else:
                np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("dtype", DTYPES)
def test_walks(target, dtype, rng):
    def check(name, *arguments):
        results = [getattr(module, name)(*arguments) for module in (native_lines, portable_lines)]
        results = [[each] if name == "running" else each for each in results]
        assert_same_bits(*results)
        assert all(part.flags.c_contiguous for each in results for part in each), name

    def check_all():
        for shape in (1,), (70,), (5, 1, 3), (3, 19, 37), (130, 201):
            for a in with_ties(rng, shape, dtype), rng.standard_normal(shape[::-1], dtype).T:
                for dim in range(a.ndim):
                    option = dtype is np.float32  # each option is a kernel to compile
                    check("running", a, dim, option, dim == 1)
                    check("running_extreme", a, dim, option)
                    check("extreme", a, dim, not option)
                for count in {1, min(7, shape[-1]), min(64, shape[-1])}:
                    check("top", a, count, True)
                    check("top", a, count, False)

    backends.kernel_context().run(check_all)


@pytest.mark.parametrize("walked", [0, runtime.WORTH_COMPILING])
@pytest.mark.parametrize(
    "line",
    [
        "[x.cumsum(0), x.cumprod(1), x.T.cumsum(1)]",
        "[*x.cummax(0), *x.cummin(1), *x.max(0), *x.T.min(1), x.argmin(0), x.T.argmax(0)]",
        "[*x.sort(stable=True), *x.sort(dim=0, descending=True, stable=True), x.topk(9)[0], x.topk(3, 0, False)[0]]",
        "[x.median(1)[0], x.nanmedian(0)[0], x.kthvalue(5)[0], x.nan_to_num().unique()]",
        "[*y.median(1), *y.kthvalue(3, 0), y.var(0), y.std(1), y.std(), y.norm(), y.T.norm()]",
    ],
)
def test_long_lines_as_pytorch(line, walked, rng, monkeypatch):
    monkeypatch.setattr(runtime, "_walked", defaultdict(lambda: walked))
    x, y = with_ties(rng, (70, 90), np.float32), rng.standard_normal((70, 90), np.float32) + 100
    ours, theirs = (eval(line, {"x": t.tensor(x), "y": t.tensor(y)}) for t in (mutagrad, torch))
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(a.numpy(), b.numpy(), 1e-5, strict=True)


def compare_with_gradients(function, arrays, rng, tolerance):
    found, g = [], None
    for library in mutagrad, torch:
        inputs = [library.tensor(array, requires_grad=True) for array in arrays]
        out = function(library.nn.functional, *inputs)
        g = rng.standard_normal(tuple(out.shape), arrays[0].dtype) if g is None else g
        found.append([out.detach(), *library.autograd.grad(out, inputs, library.tensor(g))])
    for ours, theirs in zip(*found):
        np.testing.assert_allclose(ours.numpy(), theirs.numpy(), tolerance, tolerance, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_grid_sample(target, dtype, rng):
    for shape, points in ((3, 5, 9, 14), (23, 31)), ((1, 1, 1, 1), (2, 3)):
        image, grid = rng.standard_normal(shape, dtype), rng.standard_normal((shape[0], *points, 2), dtype)
        grid[0, 0, :2] = [[1e30, 0.3], [-7, -1e9]]
        for options in ("zeros", False), ("zeros", True), ("border", False), ("border", True):
            sample = lambda F, *inputs, options=options: F.grid_sample(*inputs, "bilinear", *options)  # noqa: E731
            compare_with_gradients(sample, [image, grid], rng, 500 * np.finfo(dtype).eps)


@pytest.mark.parametrize("padding_mode", ["zeros", "border", "reflection"])
@pytest.mark.parametrize(("mode", "sizes"), [("nearest", (9, 14)), ("bilinear", (4, 5, 7))])
def test_other_kinds_of_grid_sample(mode, sizes, padding_mode, rng):
    image, grid = rng.standard_normal((2, 3, *sizes)), rng.standard_normal((2, *sizes, len(sizes))) * 2
    for aligned in False, True:
        sample = lambda F, *inputs, aligned=aligned: F.grid_sample(*inputs, mode, padding_mode, aligned)  # noqa: E731
        compare_with_gradients(sample, [image, grid], rng, 1e-12)


def test_grid_sample_reads_nothing_at_undefined_points():
    grid = mutagrad.tensor([[[[np.nan, 0.0], [0.0, np.inf], [-np.inf, np.nan]]]], requires_grad=True)
    out = mutagrad.nn.functional.grid_sample(mutagrad.ones(1, 1, 3, 3), grid, align_corners=False)
    out.sum().backward()
    assert out.isnan().all()


@pytest.mark.parametrize("dtype", DTYPES)
def test_pdist(target, dtype, rng):
    for shape in (2, 1), (9, 16), (131, 37):
        x = rng.standard_normal(shape, dtype) + 50
        x[-1] = x[0]
        compare_with_gradients(lambda F, x: F.pdist(x), [x], rng, 100 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", DTYPES)
def test_ramps(target, dtype):
    for count, stride, origin in (1, 0.1, 2), (777, -0.3, 0), (300_001, 3, -5):
        expected = (np.arange(count) * stride + origin).astype(dtype)
        assert_same_bits([native_ramps.ramp(count, stride, origin, np.dtype(dtype))], [expected])
