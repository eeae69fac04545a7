"""Ops that work element by element."""

import operator

from ops.harness import Fixed, X, call, case

A = X(2, 3)
POSITIVE = X(2, 3, domain=(0.5, 3))
UNIT = X(2, 3, domain=(-0.9, 0.9))
SCALAR = X()
MASK = Fixed([[True, False, True], [False, False, True]])
FLAT = {"gradient": "in place PyTorch keeps the target's history, though the result does not depend on it"}
SWAPPED = {"method": "it takes the condition second"}


def each(names, *args, **keywords):
    return [call(name, *args, **keywords) for name in names.split()]


def operators(name, left, right, number, **details):
    """Between tensors, with a number on either side, and in place."""
    apply, write = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__", None)
    return [
        case(f"x {name} y", lambda torch, x, y: apply(x, y), left, right,
             in_place=write and (lambda torch, x, y: write(x, y)), **details),
        case(f"x {name} {number}", lambda torch, x: apply(x, number), left,
             in_place=write and (lambda torch, x: write(x, number)), **details),
        case(f"{number} {name} x", lambda torch, x: apply(number, x), right, **details),
    ]  # fmt: skip


CASES = [
    *each("neg positive square abs sgn sign relu floor ceil trunc frac round", A),
    *each("exp exp2 expm1 sin cos atan sinh cosh tanh sigmoid erf", A),
    *each("log log2 log10 log1p sqrt rsqrt reciprocal", POSITIVE),
    *each("tan asin acos", UNIT),
    *each("bitwise_not isnan isinf isfinite conj_physical real imag", A),
    call("conj", A, but={"aliasing": "conjugation is never left pending", "strides": "it is a copy"}),
    call("round", A, decimals=1),
    *each("add sub mul atan2 hypot logaddexp maximum minimum max min clamp_min clamp_max", A, A),
    *each("div true_divide floor_divide remainder fmod", A, POSITIVE),
    *each("eq ne lt le gt ge bitwise_and bitwise_or bitwise_xor", A, A),
    call("logical_not", A, but=FLAT),
    *each("logical_and logical_or logical_xor", A, A, but=FLAT),
    *each("bitwise_left_shift bitwise_right_shift", A, POSITIVE),
    *each("isclose allclose equal", A, A),
    call("isclose", A, A, rtol=0.5, atol=0.5),
    *each("add sub", A, A, alpha=2),
    *each("add sub", A, 2, alpha=0.5),
    *each("add mul div remainder fmod eq gt clamp_min clamp_max", A, 1.5),
    call("div", A, POSITIVE, rounding_mode="floor"),
    call("div", A, POSITIVE, rounding_mode="trunc"),
    call("pow", POSITIVE, A),
    call("pow", 2, A),
    *[call("pow", POSITIVE, exponent) for exponent in (0, 1, 2, 3, -1, 0.5, 2.0, -1.5)],
    call("pow", POSITIVE, 1j, but={"strict": "a real base is converted first, and the copy is saved"}),
    call("addcmul", A, A, A),
    call("addcmul", A, A, A, value=2),
    call("addcdiv", A, A, POSITIVE, value=0.5),
    call("lerp", A, A, A),
    call("lerp", A, A, 0.7),
    call("clamp", A, -1, 1),
    call("clamp", A, min=0.5),
    call("clamp", A, max=1),
    call("clamp", A, A, A),
    call("clamp", A, min=A),
    call("clamp", A, max=A),
    call("where", MASK, A, A, but=SWAPPED),
    call("where", MASK, A, 0.5, but=SWAPPED),
    case("x.where", lambda torch, x, mask, y: x.where(mask, y), A, MASK, A),
    call("masked_fill", A, MASK, 1),
    call("masked_fill", A, MASK, SCALAR),
    case("-x", lambda torch, x: -x, A),
    case("~x", lambda torch, x: ~x, A),
    case("abs(x)", lambda torch, x: abs(x), A),
    *operators("add", A, A, 2),
    *operators("sub", A, A, 1.5),
    *operators("mul", A, A, 2),
    *operators("truediv", A, POSITIVE, 2),
    *operators("floordiv", A, POSITIVE, 2),
    *operators("mod", A, POSITIVE, 2),
    *operators("pow", POSITIVE, POSITIVE, 3),
    *operators("and", A, A, True),
    *operators("xor", A, A, 1),
    *operators("lshift", A, POSITIVE, 1),
    *operators("le", A, A, 1),
]
