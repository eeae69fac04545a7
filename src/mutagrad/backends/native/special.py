"""`lgamma`, Bessel functions and the relatives of `erf`, as in `functions`. Singles are mostly computed as doubles."""

import math
from collections.abc import Callable

from .functions import economized, exp, log, polynomial, rarely, sin, within
from .values import DOUBLE, SINGLE, WORD, Value

_PIVOT = 3.75
# Interpolates `(1 + 2 * x) * exp(x**2) * erfc(x)` at Chebyshev's points, in powers of `(x - _PIVOT) / (x + _PIVOT)`.
_SCALED = (
    1.2375126308378275, -0.14024059858554697, 0.003585415485463775, 0.08227673849014516, -0.10880393014171785,
    0.09230432116037876, -0.058693398590212366, 0.028362277418940665, -0.009746579552504244, 0.0017556258530017257,
    0.0002937136342850081, -0.0002901540809795271, 5.1649211390702855e-05, 2.2384240314224437e-05,
    -1.1444412439171722e-05, -9.735619015182663e-07, 1.752057970166318e-06, -5.721597255990987e-08,
    -2.591069687796658e-07, 2.3261913276696566e-08, 3.8965452548985966e-08, -3.743568033634583e-09,
    -5.28428697963142e-09, 3.110310719839165e-10, 4.434959070009628e-10,
)  # fmt: skip
# The same for `erfinv(x) / x`, where `w = -log(1 - x**2)` is under 5, in powers of `w - 2.5`.
_INVERSE_CENTRE = (
    1.50140936, 0.2466402791, -0.004177392875, -0.001252726392, 0.0002183493862, -4.972419689e-06, -3.463985268e-06,
    4.681313481e-07, 2.33359672e-08, -8.93192597e-09,
)  # fmt: skip
# And as far as singles reach, in powers of `sqrt(w) / 2 - 1`.
_INVERSE = (
    1.85877910453, 1.82683748978, 0.451272821783, -0.56658323318, 0.214657762353, 0.387192510485, -0.424860453233,
    -0.274372754745, 0.60251856741, 0.126148539087, -0.712701266247, 0.0359615299577, 0.705137323905, -0.16228721477,
    -0.546321288185, 0.19400321646, 0.30114611491, -0.132735124152, -0.102662031216, 0.0512815586116, 0.0160387093799,
    -0.00866808429295,
)  # fmt: skip
# For `i0e(x) * (1 + x)**0.5`, and then `i1e(x) * (1 + x)**1.5 / x`, in powers of `(x - 6) / (x + 6)`.
_ORDER_0 = (
    0.44093412091, -0.085781784772, 0.091982800278, -0.10517186661, 0.12703077748, -0.14756074821, 0.1323696674,
    -0.04294253059, -0.08732758815, 0.12766271503, -0.018831970132, -0.080099466177, 0.027854263629, 0.049853326869,
    -0.021393934087, -0.022452449089, 0.0089296928992, 0.0065913000493, -0.0020837205392, -0.00062735764507,
    7.0310913269e-06,
)  # fmt: skip
_ORDER_1 = (
    0.46933873912, -0.12947105766, 0.1003884002, -0.054793446701, -0.013294369955, 0.096322587929, -0.15102655833,
    0.1104748574, 0.024752202934, -0.11703217824, 0.045470252301, 0.072299880848, -0.047763327049, -0.04427867928,
    0.034102568898, 0.022333828017, -0.017218219706, -0.0075645232445, 0.0055371207535, 0.0011798718331,
    -0.00081566930992,
)  # fmt: skip
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156)


def _in_doubles(function: Callable[[Value, bool], Value]) -> Callable[[Value], Value]:
    return lambda x: function(x.to(DOUBLE), x.element == SINGLE).to(x.element)


def _scaled(size: Value, single: bool) -> Value:
    """`erfcx` of a number that is not negative."""
    series = economized(_SCALED, -1, 1, 13) if single else _SCALED
    return (size == 0).choose(1, polynomial(1 - 2 * _PIVOT / (size + _PIVOT), series) * 0.5 / (0.5 + size))


def _exp_of_square(x: Value, sign: int, single: bool) -> Value:
    """The square's rounding error would grow to hundreds of ulps, so it is worked out and applied apart."""
    x = within(x, -30, 30)
    square = x * x
    if single:
        rounded = square.to(SINGLE)
        return exp(sign * rounded).to(DOUBLE) * (1 + sign * (square - rounded.to(DOUBLE)))
    high = (x.reinterpret(WORD) & -(2**27)).reinterpret(DOUBLE)
    low = x - high
    return exp(sign * square) * (1 + sign * (((high * high - square) + 2 * high * low) + low * low))


def _erfc(x: Value, single: bool) -> Value:
    tail = _scaled(abs(x), single) * _exp_of_square(x, -1, single)
    return (x < 0).choose(2 - tail, tail)


def _erfcx(x: Value, single: bool) -> Value:
    scaled = _scaled(abs(x), single)
    return (x < 0).choose(2 * _exp_of_square(x, 1, single) - scaled, scaled)


def erfinv(x: Value) -> Value:
    if x.element != SINGLE:
        raise TypeError("the series are too short for doubles")
    w = -log((1 - x) * (1 + x))

    def in_tails() -> Value:
        return (abs(x) == 1).choose(math.inf, polynomial(w.to(DOUBLE).sqrt() * 0.5 - 1, _INVERSE).to(SINGLE))

    return x * rarely(w > 5, in_tails, polynomial(w - 2.5, _INVERSE_CENTRE))


def lgamma(single: Value) -> Value:
    if single.element != SINGLE:
        raise TypeError("the terms cancel near 1 and 2, which only singles can afford")
    x = single.to(DOUBLE)
    positive = (x < 0).choose(1 - x, x)
    z, inverse = positive + 8, 1 / (positive + 8)  # far enough for Stirling's series
    passed = math.prod([positive + step for step in range(1, 8)], start=positive)
    series = polynomial(inverse * inverse, _STIRLING) * inverse + math.log(math.tau) / 2
    result = ((z - 0.5) * log(z) - z + series) - log(abs(passed))
    result = rarely(x < 0, lambda: log(math.pi / abs(sin(math.pi * (x - x._intrinsic("rint"))))) - result, result)
    return ((x == 1) | (x == 2)).choose(0, (abs(x) == math.inf).choose(math.inf, result)).to(SINGLE)


def _bessel(order: int, scaled: bool) -> Callable[[Value], Value]:
    def function(x: Value, single: bool) -> Value:
        if not single:
            raise TypeError("the series are too short for doubles")
        size = abs(x)
        result = polynomial(1 - 12 / (size + 6), _ORDER_1 if order else _ORDER_0) / (1 + size).sqrt()
        result = result / (1 + 1 / size).with_sign_of(x) if order else result
        return result if scaled else result * exp(size)

    return _in_doubles(function)


i0, i0e, i1, i1e = _bessel(0, False), _bessel(0, True), _bessel(1, False), _bessel(1, True)
erfc, erfcx = _in_doubles(_erfc), _in_doubles(_erfcx)
ndtr = _in_doubles(lambda x, single: 0.5 * _erfc(x * -math.sqrt(0.5), single))
