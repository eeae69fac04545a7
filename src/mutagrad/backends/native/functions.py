"""Elementary functions of a kernel's floats, single or double, with any number of lanes.

Each is within 3 ulps everywhere, subnormals included, and treats infinities and NaN as C does. A lane's result
does not depend on its neighbours. They are long chains: give them two to four registers' worth of lanes.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from .values import DOUBLE, INT32, SINGLE, WORD, Value

_LN2 = Fraction("0.69314718055994530941723212145817657")
_HALF_PI = Fraction("1.57079632679489661923132169163975144209858469968755291")
# Minimax fits of `-log(erfc(x)) / x`, weighted by their effect on `erf`, from 0 to where that rounds to 1.
_ERF_SINGLE = (
    1.1283791715126072, 0.6366193888829474, 0.10277775190287253, -0.019152730397137618, -0.00016107514474705738,
    0.0016677606152860555, -0.0006332649954863622, 0.00011776843555160936, -9.271261284766924e-06,
)  # fmt: skip
_ERF_DOUBLE = (
    1.1283791670955126, 0.636619772367612, 0.10277260330003442, -0.0191284469624971, -0.0002091952368741382,
    0.0016962105760348664, -0.0005901470266059149, 2.5955899430622017e-05, 6.428837575524488e-05,
    -2.932064631973201e-05, 2.7919544085052894e-06, 3.5687789108542374e-06, -2.4331495601544817e-06,
    8.558727977892463e-07, -1.751870009611149e-07, 8.806211790337595e-09, 7.647532146170189e-09,
    -3.120898269848755e-09, 6.752933695756128e-10, -9.472199536770536e-11, 8.652701025445083e-12,
    -4.717212855884914e-13, 1.1704351063041662e-14,
)  # fmt: skip


def _economized(series: Sequence[float], low: float, high: float, terms: int) -> list[float]:
    """A power series cut to `terms` terms by taking Chebyshev polynomials off it, which spreads the error evenly."""
    left = list(series)
    while (degree := len(left) - 1) >= terms:
        roots = (high + low) / 2 + (high - low) / 2 * np.cos(np.pi * (np.arange(degree) + 0.5) / degree)
        left = [mine - left[-1] * theirs for mine, theirs in zip(left, np.poly(roots)[:0:-1])]
    return left


class _Format(NamedTuple):
    integer: ir.Type  # of the same width
    digits: int  # bits after the point
    bias: int  # of the exponent
    exp: Sequence[float]  # (exp(r) - 1 - r) / r**2, for r within log(2) / 2 of 0
    log: Sequence[float]  # (2 * atanh(s) - 2 * s) / s**3, in powers of s**2
    sin: Sequence[float]  # (sin(r) - r) / r**3, in powers of r**2, for r within pi / 2 of 0
    erf: Sequence[float]
    erf_end: float

    @property
    def rounder(self) -> float:
        """A sum with this is rounded to an integer, which lies in its low bits."""
        return 1.5 * 2.0**self.digits

    def parts(self, number: Fraction, count: int) -> list[float]:
        """A number near 1 as a sum. All parts but the last have half the digits, so their small multiples are exact."""
        found = []
        for place in range(1, count):
            scale = 2 ** (self.digits // 2 * place)
            found.append(float(part := Fraction(round(number * scale), scale)))
            number -= part
        return [*found, float(number)]


_EXP = [1 / math.factorial(power) for power in range(2, 15)]
_LOG = [2 / power for power in range(3, 25, 2)]
_SIN = [(-1) ** (power // 2) / math.factorial(power) for power in range(3, 27, 2)]


def _series(exp: int, log: int, sin: int) -> tuple[list[float], list[float], list[float]]:
    return _economized(_EXP, -0.35, 0.35, exp), _economized(_LOG, 0, 0.03, log), _economized(_SIN, 0, 2.48, sin)


_SINGLE = _Format(INT32, 23, 127, *_series(5, 3, 5), _ERF_SINGLE, 4)
_DOUBLE = _Format(WORD, 52, 1023, *_series(11, 7, 8), _ERF_DOUBLE, 6)


def _format(x: Value) -> _Format:
    return _SINGLE if x.element == SINGLE else _DOUBLE


def _like(x: Value, number: Any) -> Value:
    return x.matched(number)[1]


def _fma(x: Value, factor: Any, addend: Any) -> Value:
    return x.times_plus(_like(x, factor), _like(x, addend))


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """The coefficients start with the constant."""
    total = _like(x, coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total = _fma(total, x, coefficient)
    return total


def _within(x: Value, low: float, high: float) -> Value:
    """NaN stays NaN."""
    return _like(x, high).at_most(_like(x, low).at_least(x))


def _split_exp(x: Value, offset: int) -> tuple[Value, Value]:
    """`fraction`, and `n + offset` in the low bits of an integer, such that `exp(x) = 2**n * (1 + fraction)`."""
    form = _format(x)
    rounded = _fma(x, 1 / math.log(2), form.rounder + offset)
    n, (high, low) = rounded - (form.rounder + offset), form.parts(_LN2, 2)
    rest = _fma(n, -low, _fma(n, -high, x))
    return _fma(rest * rest, polynomial(rest, form.exp), rest), rounded.reinterpret(form.integer)


def _power_of_two(x: Value, biased: Value) -> Value:
    return (biased << _format(x).digits).reinterpret(x.element)


def exp(x: Value) -> Value:
    # 2**n is applied in halves, which reach subnormals and infinity. At the lower limit they are plain zeros,
    # so that the -inf of a mask does not take the processor's slow path for underflow.
    bias = _format(x).bias
    limit = 2 * bias * math.log(2)
    fraction, exponent = _split_exp(_within(x, -limit, limit), 2 * bias)
    half = exponent >> 1
    first = _power_of_two(x, half)
    return _fma(fraction, first, first) * _power_of_two(x, exponent - half)


def _moderate_expm1(x: Value) -> Value:
    """For an `x` whose exponential is a normal number."""
    fraction, exponent = _split_exp(x, _format(x).bias)
    scale = _power_of_two(x, exponent)
    return _fma(fraction, scale, scale - 1)


def expm1(x: Value) -> Value:
    bias = _format(x).bias
    fraction, exponent = _split_exp(_within(x, -40, (bias + 1.25) * math.log(2)), bias - 1)
    half = _power_of_two(x, exponent)  # the whole power may overflow where the result does not
    return (abs(x) < 1e-20).choose(x, 2 * _fma(fraction, half, half - 0.5))


def tanh(x: Value) -> Value:
    grown = _moderate_expm1(2 * _like(x, 20).at_most(abs(x)))
    return (grown / (grown + 2)).with_sign_of(x)


def sigmoid(x: Value) -> Value:
    """`1 / (1 + exp(-x))`, which is 0 where that exponential overflows."""
    return 1 / (1 + exp(-x))


def erf(x: Value) -> Value:
    form = _format(x)
    size = _like(x, form.erf_end).at_most(abs(x))
    return _moderate_expm1(-size * polynomial(size, form.erf)).with_sign_of(x)


def _rarely(condition: Value, slow: Callable[[], Value], usual: Value) -> Value:
    """`condition.choose(slow(), usual)`, where `slow` runs only if some lane needs it."""
    emit, before = usual.emit, usual.emit.block
    lanes = Value(emit, emit.bitcast(condition.raw, ir.IntType(condition.lanes)))
    with emit.if_then((lanes != 0).raw, likely=False):
        mended, within = condition.choose(slow(), usual), emit.block
    merged = emit.phi(usual.raw.type)
    merged.add_incoming(usual.raw, before)
    merged.add_incoming(mended.raw, within)
    return Value(emit, merged)


def _sine(x: Value, quarters: int, name: str) -> Value:
    """The sine of `x` plus no or one quarter turn. `name` is the C library's function, for large `x`."""
    form = _format(x)
    # x = (2 * n - quarters) * pi / 2 + rest
    rounded = _fma(x, 1 / math.pi, quarters / 2) + form.rounder
    multiple, rest = _fma(rounded - form.rounder, 2, -quarters), x
    for part in form.parts(_HALF_PI, 5):
        rest = _fma(multiple, -part, rest)
    square = rest * rest
    sine = _within(_fma(square * rest, polynomial(square, form.sin), rest), -1, 1)
    odd = rounded.reinterpret(form.integer) << (form.integer.width - 1)
    result = (sine.reinterpret(form.integer) + odd).reinterpret(x.element)  # which flips the sign bit
    result = result if quarters else (x == 0).choose(x, result)
    return _rarely(abs(x) > 2.0 ** (form.digits - form.digits // 2), lambda: x._intrinsic(name), result)


def sin(x: Value) -> Value:
    return _sine(x, 0, "sin")


def cos(x: Value) -> Value:
    return _sine(x, 1, "cos")


def _log_plus(x: Value, small: Any) -> Value:
    form = _format(x)
    subnormal = x < 2.0 ** (1 - form.bias)
    bits = subnormal.choose(x * 2.0**form.digits, x).reinterpret(form.integer)
    # x = 2**n * (1 + f), with the last factor between sqrt(1/2) and sqrt(2).
    one, root = (_like(x, number).reinterpret(form.integer) for number in (1, math.sqrt(0.5)))
    biased = (bits + (one - root)) >> form.digits
    f = (bits + one - (biased << form.digits)).reinterpret(x.element) - 1
    n = (biased | _like(x, form.rounder).reinterpret(form.integer)).reinterpret(x.element)
    n = n - subnormal.choose(_like(x, form.rounder + form.bias + form.digits), form.rounder + form.bias)
    s, (high, low) = f / (2 + f), form.parts(_LN2, 2)
    square = s * s
    correction = _fma(s, _fma(square, polynomial(square, form.log), -f), _fma(n, low, small))
    special = (x == 0).choose(-math.inf, (x < 0).choose(math.nan, x))
    return ((x > 0) & (x < math.inf)).choose(_fma(n, high, f + correction), special)


def log(x: Value) -> Value:
    return _log_plus(x, 0)


def log1p(x: Value) -> Value:
    total = 1 + x
    return (total == 1).choose(x, _log_plus(total, (x - (total - 1)) / total))


def power(x: Value, y: Value) -> Value:
    """For singles only, whose logarithm is accurate enough in doubles."""
    size = abs(x)
    exponent = y.to(DOUBLE) * log(size.to(DOUBLE))
    result = ((y == 0) | (size == 1)).choose(1, exp(exponent).to(SINGLE))
    whole, even = (y._intrinsic("floor") == y), ((y * 0.5)._intrinsic("floor") * 2 == y)
    result = (whole & ~even).choose(result.with_sign_of(x), result)
    return ((x < 0) & (x > -math.inf) & ~whole).choose(math.nan, result)
