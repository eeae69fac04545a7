"""The rarer pointwise functions, `special`, and complex numbers."""

from ops.catalogue_pointwise import POSITIVE, UNIT, A, each
from ops.harness import Fixed, X, call, case

PROBABILITY = X(2, 3, domain=(0.1, 0.9))
LARGE = X(2, 3, domain=(1.5, 3))
SHAPE = X(2, 3, domain=(0.5, 3), grad=False)
DEGREES = Fixed([[0, 1, 2], [3, -1, 7]])
POLYNOMIALS = [f"{prefix}chebyshev_polynomial_{kind}" for prefix in ("", "shifted_") for kind in "tuvw"]
POLYNOMIALS += ["hermite_polynomial_h", "hermite_polynomial_he", "laguerre_polynomial_l", "legendre_polynomial_p"]
TABULATED = """
    airy_ai bessel_j0 bessel_j1 bessel_y0 bessel_y1 modified_bessel_i0 modified_bessel_i1 modified_bessel_k0
    modified_bessel_k1 scaled_modified_bessel_k0 scaled_modified_bessel_k1 spherical_bessel_j0
""".split()  # noqa: SIM905
NO_COMPLEX32 = {"float16": "there is no complex32"}
COMPOSED = {"grad_fn": "it is composed of other ops"}
NO_GRADIENT = dict.fromkeys(["layouts", "grad_fn", "overwrites"], "it has no gradient")


def special(names, *args, **keywords):
    return [call(f"special.{name}", *args, **keywords) for name in names.split()]


CASES = [
    *each("asinh sinc deg2rad rad2deg erfc i0 angle isreal signbit isposinf isneginf nan_to_num frexp", A),
    *each("atanh erfinv", UNIT),
    *each("lgamma digamma", POSITIVE),
    call("acosh", LARGE),
    call("logit", PROBABILITY),
    call("logit", PROBABILITY, 0.25),
    call("polygamma", 2, POSITIVE),
    case("x.polygamma", lambda torch, x: x.polygamma(1), POSITIVE, in_place=lambda torch, x: x.polygamma_(1)),
    call("mvlgamma", LARGE, 3, but={"strides": "PyTorch's is a sum over a new dimension"}),
    *each("copysign fmax fmin ldexp logaddexp2 nextafter gcd lcm heaviside", A, A),
    call("complex", A, A, but=NO_COMPLEX32),
    call("polar", POSITIVE, A, but={"strict": "the angle is saved, since the result loses the sign of `abs`"}),
    *each("copysign rsub", A, -1.5),
    call("fill", A, -1.5, but=COMPOSED),
    call("rsub", A, A, alpha=2, but=COMPOSED),
    call("xlogy", A, POSITIVE),
    call("float_power", POSITIVE, A),
    call("float_power", POSITIVE, 3),
    *each("igamma igammac", SHAPE, POSITIVE),
    call("view_as_real", A),
    call("view_as_complex", X(3, 2), but=NO_COMPLEX32 | {"empty": "without elements, no stride is wrong"}),
    *special("erfcx log_ndtr i0e i1 i1e", A),
    call("special.ndtr", A, but=dict.fromkeys(["grad_fn", "strict"], "PyTorch composes it")),
    *special("entr ndtri", PROBABILITY),
    call("special.xlog1py", A, POSITIVE),
    call("special.zeta", X(2, 3, domain=(2, 4), grad=False), POSITIVE),
    *[call(f"special.{name}", POSITIVE, but=NO_GRADIENT) for name in TABULATED],
    *[call(f"special.{name}", A, DEGREES, but=NO_GRADIENT) for name in POLYNOMIALS],
]
