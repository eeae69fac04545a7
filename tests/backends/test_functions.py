"""The vector functions, in ulps of the exact result."""

import math

import numpy as np
import pytest
import scipy.special

from mutagrad.backends.native import functions, jit, launch, special
from mutagrad.backends.native.builder import ELEMENTS

EXACT = {
    "exp": np.exp,
    "expm1": np.expm1,
    "tanh": np.tanh,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "erf": np.vectorize(math.erf),
    "log": np.log,
    "log1p": np.log1p,
    "sin": np.sin,
    "cos": np.cos,
} | {name: getattr(np, name) for name in ("exp2", "arctan", "arcsin", "arccos")}
OF_SINGLES = {name: getattr(np, name) for name in functions.OF_SINGLES if getattr(np, name).nin == 1}


@jit.function
def _apply(code, sizes, operands, first, last, scratch, *, name, dtype):
    out, x = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(2))
    with code.loop(first * 8, last * 8, 8) as place:
        function = functions.OF_SINGLES.get(name) or getattr(functions, name, None) or getattr(special, name)
        out[place] = function((x + place).load(8))


def arguments(rng, dtype):
    limits = np.finfo(dtype)
    edges = [0, np.inf, np.nan, 1, limits.max, limits.tiny, limits.smallest_subnormal, np.log(limits.max) - 1e-3]
    anywhere = np.exp(rng.uniform(np.log(limits.smallest_subnormal), np.log(limits.max), 8000))
    usual = [rng.uniform(0, top, 8000) for top in (0.5, 2, 7, 110, 760)]
    quarter_turns = np.concatenate([np.arange(3000), rng.integers(2**27, size=1000)]) * (np.pi / 2)
    sizes = np.concatenate([edges, anywhere, quarter_turns, *usual]).astype(dtype)
    return np.concatenate([sizes, -sizes])


@pytest.mark.parametrize("dtype", [np.dtype(np.float32), np.dtype(np.float64)], ids=str)
@np.errstate(all="ignore")
def test_ulps(target, dtype, rng):
    x = arguments(rng, dtype)
    for name, function in (EXACT | OF_SINGLES if dtype == np.float32 else EXACT).items():
        actual = np.empty_like(x)
        launch.plan(_apply(name=name, dtype=dtype), launch._Launch(0, 0, 0, 0), len(x) // 8, 0)(actual, x)
        exact = function(x.astype(np.longdouble))
        if name == "sigmoid":
            exact[np.isinf(np.exp(-x))] = 0
        rounded = exact.astype(dtype)
        finite = np.isfinite(rounded)
        np.testing.assert_array_equal(actual[~finite], rounded[~finite], name)
        assert (np.signbit(actual) == np.signbit(rounded))[finite].all(), name
        ulps = (abs(actual - exact) / np.spacing(abs(rounded)))[finite & (abs(rounded) < np.finfo(dtype).max)]
        assert ulps.max() <= 3 + (name == "erf"), name  # whose judge is no better than a double
        if name in ("tanh", "sigmoid", "erf", "sin", "cos"):
            assert np.nanmax(abs(actual)) == 1


@pytest.mark.parametrize("dtype", [np.dtype(np.float32), np.dtype(np.float64)], ids=str)
@np.errstate(all="ignore")
def test_special_functions(target, dtype, rng):
    x = np.concatenate([arguments(rng, dtype), 1 + np.arange(-64, 64, dtype=dtype) * np.finfo(dtype).epsneg])
    x = np.concatenate([x, 2 * x[-128:]])
    wide = x.astype(np.float64)
    scaled, some = scipy.special.erfcx(wide), (abs(x) < 26) & (abs(x) > 1e-9)
    scaled[some] = np.vectorize(math.erfc)(wide[some]) * np.exp(wide[some].astype(np.longdouble) ** 2)
    judges = {"erfc": np.vectorize(math.erfc)(wide), "erfcx": scaled}
    if dtype == np.float32:
        judges |= {name: getattr(scipy.special, name)(wide) for name in ("erfinv", "ndtr", "i0", "i0e", "i1", "i1e")}
        judges["lgamma"] = np.where(np.isinf(x), np.inf, scipy.special.gammaln(wide))
    for name, exact in judges.items():
        actual, rounded = np.empty_like(x), exact.astype(dtype)
        launch.plan(_apply(name=name, dtype=dtype), launch._Launch(0, 0, 0, 0), len(x) // 8, 0)(actual, x)
        finite = np.isfinite(rounded)
        np.testing.assert_array_equal(actual[~finite], rounded[~finite], name)
        ulps = abs(actual - exact) / np.spacing(abs(rounded))
        if dtype == np.float64 and name == "erfcx":  # SciPy's own error grows with the square of a negative number
            ulps /= 1 + np.minimum(x, 0) ** 2
        assert ulps[finite].max() <= (3 if dtype == np.float32 else 8), name  # the judges of doubles err too
