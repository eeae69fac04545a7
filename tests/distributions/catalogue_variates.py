"""Draws that are not PyTorch's own numbers, in forms whose result is certain."""

from ops.harness import X, case

POSITIVE = X(2, 3, domain=(1, 3))
NOT_FLOAT = dict.fromkeys(
    ["bool", "uint8", "int8", "int16", "int32", "int64", "complex64", "complex128"], "a draw needs real floats"
)

CASES = [
    case("poisson", lambda torch, x: torch.poisson(x * 0), POSITIVE),
    case("binomial", lambda torch, x: torch.binomial(x, torch.ones_like(x)), X(2, 3, domain=(1, 3), grad=False)),
    case(
        "Gamma.rsample",
        lambda torch, x: torch.distributions.Gamma(x, 1).rsample() * 0,
        POSITIVE,
        but=NOT_FLOAT | {"second_derivative": "it has none"},
    ),
]
