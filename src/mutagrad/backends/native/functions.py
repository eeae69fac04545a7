"""Elementary functions of a kernel's floats, single or double, with any number of lanes.

Each is within 3 ulps everywhere, subnormals included, and treats infinities and NaN as C does. A lane's result
does not depend on its neighbours. They are long chains: give them two to four registers' worth of lanes.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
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
# A minimax fit of the normal distribution's tail over its density, as `t * polynomial(t)` with `t = 1 / (1 + 0.285 x)`.
_MILLS_SINGLE = (
    0.29100832966704154, 0.21971494228251853, 0.5416041782417673, -0.39144571526423283, 0.8353031078316887,
    -0.24287076314903924,
)  # fmt: skip
_EXP2_SINGLE = (
    1.0, 0.6931469776025202, 0.24022242085495413, 0.05550733737246909, 0.009671512639839924, 0.0013264729095722135,
)  # fmt: skip


def economized(series: Sequence[float], low: float, high: float, terms: int) -> list[float]:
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
_ATAN = [(-1) ** (power // 2) / power for power in range(3, 45, 2)]


@cache
def _format_of(single: bool) -> _Format:
    ranges = (_EXP, -0.35, 0.35), (_LOG, 0, 0.03), (_SIN, 0, 2.48)
    exp, log, sin = map(economized, *zip(*ranges), (5, 3, 5) if single else (11, 7, 8))
    if single:
        return _Format(INT32, 23, 127, exp, log, sin, _ERF_SINGLE, 4)
    return _Format(WORD, 52, 1023, exp, log, sin, _ERF_DOUBLE, 6)


def _format(x: Value) -> _Format:
    return _format_of(x.element == SINGLE)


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


def within(x: Value, low: float, high: float) -> Value:
    """NaN stays NaN."""
    return _like(x, high).at_most(_like(x, low).at_least(x))


def _split_exp(x: Value, offset: int, binary: bool = False) -> tuple[Value, Value]:
    """`fraction`, and `n + offset` in the low bits of an integer, such that `exp(x) = 2**n * (1 + fraction)`.

    If `binary`, that is `2**x` instead.
    """
    form = _format(x)
    rounded = _fma(x, 1 if binary else 1 / math.log(2), form.rounder + offset)
    n, (high, low) = rounded - (form.rounder + offset), form.parts(_LN2, 2)
    rest = (x - n) * math.log(2) if binary else _fma(n, -low, _fma(n, -high, x))
    return _fma(rest * rest, polynomial(rest, form.exp), rest), rounded.reinterpret(form.integer)


def _power_of_two(x: Value, biased: Value) -> Value:
    return (biased << _format(x).digits).reinterpret(x.element)


def exp(x: Value, binary: bool = False) -> Value:
    # 2**n is applied in halves, which reach subnormals and infinity. At the lower limit they are plain zeros,
    # so that the -inf of a mask does not take the processor's slow path for underflow.
    bias = _format(x).bias
    limit = 2 * bias * (1 if binary else math.log(2))
    fraction, exponent = _split_exp(within(x, -limit, limit), 2 * bias, binary)
    half = exponent >> 1
    first = _power_of_two(x, half)
    return _fma(fraction, first, first) * _power_of_two(x, exponent - half)


def exp2(x: Value) -> Value:
    return exp(x, binary=True)


def _moderate_expm1(x: Value) -> Value:
    """For an `x` whose exponential is a normal number."""
    fraction, exponent = _split_exp(x, _format(x).bias)
    scale = _power_of_two(x, exponent)
    return _fma(fraction, scale, scale - 1)


def expm1(x: Value) -> Value:
    bias = _format(x).bias
    fraction, exponent = _split_exp(within(x, -40, (bias + 1.25) * math.log(2)), bias - 1)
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


def normal_pdf(x: Value) -> Value:
    """Unlike the others, it and `normal_cdf` are accurate in ulps of 1, and not of a tiny result."""
    height, square = (2 * math.pi) ** -0.5, x * x
    if x.element != SINGLE:
        return exp(-0.5 * square) * height
    form, scale = _format(x), -0.5 / math.log(2)
    square = _like(x, -form.bias / scale).at_most(square)  # where the power of two is a plain zero
    rounded = _fma(square, scale, form.rounder + form.bias)
    rest = _fma(square, scale, (form.rounder + form.bias) - rounded)
    power = _power_of_two(x, rounded.reinterpret(form.integer))
    return polynomial(rest, [height * each for each in _EXP2_SINGLE]) * power


def normal_cdf(x: Value) -> Value:
    """A formula that needs the density too, as GELU's derivative does, gets it for nothing."""
    if x.element != SINGLE:
        return 0.5 * (1 + erf(x * math.sqrt(0.5)))
    t = 1 / _fma(abs(x), 0.285, 1)
    tail = polynomial(t, _MILLS_SINGLE) * t * normal_pdf(x)
    return (x > 0).choose(1 - tail, tail)


def rarely(condition: Value, slow: Callable[[], Value], usual: Value) -> Value:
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
    sine = within(_fma(square * rest, polynomial(square, form.sin), rest), -1, 1)
    odd = rounded.reinterpret(form.integer) << (form.integer.width - 1)
    result = (sine.reinterpret(form.integer) + odd).reinterpret(x.element)  # which flips the sign bit
    result = result if quarters else (x == 0).choose(x, result)
    return rarely(abs(x) > 2.0 ** (form.digits - form.digits // 2), lambda: x._intrinsic(name), result)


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


def logaddexp(x: Value, y: Value) -> Value:
    """Its error is in ulps of the larger operand or of 1, since the sum may cancel."""
    return x.at_least(y) + log1p(exp((x == y).choose(0, -abs(x - y))))


def logaddexp2(x: Value, y: Value) -> Value:
    return x.at_least(y) + log1p(exp2((x == y).choose(0, -abs(x - y)))) * (1 / math.log(2))


@cache
def _atan_series(single: bool) -> list[float]:
    """(atan(r) - r) / r**3, in powers of r**2, for r within tan(pi / 8) of 0."""
    return economized(_ATAN, 0, 0.172, 5 if single else 12)


def arctan2(y: Value, x: Value) -> Value:
    steep, same = abs(y) > abs(x), abs(y) == abs(x)
    ratio = steep.choose(abs(x), abs(y)) / steep.choose(abs(y), abs(x))
    ratio = same.choose((x == 0).choose(_like(x, 0), 1), ratio)  # two zeros, or two infinities
    upper = ratio > math.tan(math.pi / 8)
    rest = upper.choose((ratio - 1) / (ratio + 1), ratio)
    square, behind = rest * rest, _like(x, 1).with_sign_of(x) < 0
    angle = _fma(square * rest, polynomial(square, _atan_series(x.element == SINGLE)), rest)
    # The result is a whole number of eighths of a turn, and that angle added or taken away.
    eighths = upper.choose(_like(x, 1), steep.choose(_like(x, 2), 0))
    eighths, angle = behind.choose(4 - eighths, eighths), (steep ^ behind).choose(-angle, angle)
    high, low = _format(x).parts(_HALF_PI / 2, 2)
    return _fma(eighths, high, _fma(eighths, low, angle)).with_sign_of(y)


def arctan(x: Value) -> Value:
    return arctan2(x, _like(x, 1))


def arcsin(x: Value) -> Value:
    return arctan2(x, ((1 - x) * (1 + x)).sqrt())


def arccos(x: Value) -> Value:
    return arctan2(((1 - x) * (1 + x)).sqrt(), x)


def fmod(x: Value, y: Value) -> Value:
    """Exact, as C's is."""
    quotient = (x / y)._intrinsic("trunc")
    rest = (-abs(quotient))._intrinsic("fma", abs(y), abs(x))
    rest = (rest < 0).choose(rest + abs(y), rest).with_sign_of(x)  # the quotient may have been rounded up
    usual = (abs(quotient) < 2.0 ** _format(x).digits) & (abs(y) < math.inf)
    return rarely(~usual, lambda: Value(x.emit, x.emit.frem(x.raw, y.raw)), rest)


def _opposed(rest: Value, y: Value) -> Value:
    return (rest != 0) & ((y < 0) ^ (rest < 0))


def remainder(x: Value, y: Value) -> Value:
    rest = fmod(x, y)
    return _opposed(rest, y).choose(rest + y, rest).with_sign_of(y)


def floor_divide(x: Value, y: Value) -> Value:
    """By way of the exact remainder, as in Python."""
    rest = fmod(x, y)
    quotient = (x - rest) / y
    quotient = _opposed(rest, y).choose(quotient - 1, quotient)
    whole = quotient._intrinsic("floor")
    whole = (quotient - whole > 0.5).choose(whole + 1, whole)
    return (y == 0).choose(x / y, (quotient == 0).choose(quotient.with_sign_of(x / y), whole))


def nextafter(x: Value, y: Value) -> Value:
    bits = x.reinterpret(_format(x).integer)
    moved = ((x < y) ^ (x < 0)).choose(bits + 1, bits - 1).reinterpret(x.element)
    moved = (x == 0).choose(_like(bits, 1).reinterpret(x.element).with_sign_of(y), moved)
    return ((x < y) | (x > y)).choose(moved, (x == y).choose(y, x + y))


def ldexp(x: Value, power: Value) -> Value:
    """`x * 2**power`, which is exact for a whole power."""
    if x.element != SINGLE:
        raise TypeError("only singles have a wider type, in which the factor cannot overflow")
    factor = exp2(((abs(power) == math.inf).choose(power, within(power, -500, 500))).to(DOUBLE))
    return (x.to(DOUBLE) * factor).to(SINGLE)


def _through_doubles(function: Callable[..., Value]) -> Callable[..., Value]:
    return lambda *singles: function(*[each.to(DOUBLE) for each in singles]).to(SINGLE)


def _sinh(x: Value) -> Value:
    grown = _moderate_expm1(_like(x, 100).at_most(abs(x)))
    return (0.5 * (grown + grown / (grown + 1))).with_sign_of(x)


def _arcsinh(x: Value) -> Value:
    grown = abs(x) + x * x / (1 + (1 + x * x).sqrt())
    return (abs(x) == math.inf).choose(x, log1p(grown).with_sign_of(x))


def _power(x: Value, y: Value) -> Value:
    result = ((y == 0) | (abs(x) == 1)).choose(1, exp(y * log(abs(x))))
    whole, even = (y._intrinsic("floor") == y), ((y * 0.5)._intrinsic("floor") * 2 == y)
    result = (whole & ~even).choose(result.with_sign_of(x), result)
    return ((x < 0) & (x > -math.inf) & ~whole).choose(math.nan, result)


_IDENTITIES: dict[str, Callable[..., Value]] = {
    "log2": lambda x: log(x) * (1 / math.log(2)),
    "log10": lambda x: log(x) * (1 / math.log(10)),
    "tan": lambda x: sin(x) / cos(x),
    "sinh": _sinh,
    "cosh": lambda x: 0.5 * ((grown := exp(abs(x))) + 1 / grown),
    "arcsinh": _arcsinh,
    "arccosh": lambda x: log(x + (x - 1).sqrt() * (x + 1).sqrt()),
    "arctanh": lambda x: (0.5 * log1p(2 * abs(x) / (1 - abs(x)))).with_sign_of(x),
    "hypot": lambda x, y: ((abs(x) == math.inf) | (abs(y) == math.inf)).choose(math.inf, (x * x + y * y).sqrt()),
    "power": _power,
}
# For singles only: these lose digits or overflow, but not in doubles.
OF_SINGLES = {name: _through_doubles(function) for name, function in _IDENTITIES.items()}
