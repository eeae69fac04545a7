"""The harness can fail: each check catches the fault that it is there for."""

import pytest
import torch
from ops import harness
from ops.harness import X, case

import mutagrad


def differently(right, wrong):
    """A function that is `right` on PyTorch and `wrong` on mutagrad."""
    return lambda library, x, **out: (right if library is torch else wrong)(x, **out)


def posing_as(right, wrong):
    return case("impostor", differently(right, wrong), X(2, 3))


def sine_with_frozen_slope(x):
    return x.detach().sin() + (x - x.detach()) * x.detach().cos()


def refuse(x):
    raise IndexError("refused")


SINE_OR_COSINE = differently(torch.sin, mutagrad.cos)
FAULTS = {
    "values": (harness.dtypes, posing_as(torch.sin, mutagrad.cos), "mutagrad gives"),
    "dtype": (harness.dtypes, posing_as(torch.clone, lambda x: x * 1), "and not"),
    "an error too many": (harness.dtypes, posing_as(torch.sin, refuse), "only mutagrad raises"),
    "an error too few": (harness.dtypes, posing_as(refuse, mutagrad.sin), "PyTorch raises"),
    "gradient": (harness.layouts, posing_as(torch.sin, lambda x: x.detach().sin() + x * 0), "mutagrad gives"),
    "gradient that both get wrong": (harness.layouts, case("", lambda _, x: x * x.detach(), X(2)), "has slope"),
    "second derivative": (harness.layouts, posing_as(torch.sin, sine_with_frozen_slope), "second derivative"),
    "aliasing": (harness.layouts, posing_as(torch.clone, lambda x: x[...]), "aliasing"),
    "strides": (harness.layouts, posing_as(torch.sin, lambda x: x.sin().contiguous()), "strides"),
    "node": (harness.grad_fn, posing_as(torch.sin, lambda x: x.sin() + 0), "AddBackward0"),
    "strict too lax": (harness.overwrites, posing_as(torch.exp, lambda x: x.exp() + 0), "allows what"),
    "strict too keen": (harness.overwrites, posing_as(lambda x: x.exp() + 0, mutagrad.exp), "refuses what"),
    "in place": (
        harness.in_place,
        case("", None, X(2), in_place=differently(torch.sin_, mutagrad.cos_)),
        "mutagrad gives",
    ),
    "method": (harness.method, case("", None, X(2), method=SINE_OR_COSINE), "mutagrad gives"),
    "out": (
        harness.out,
        case("", differently(torch.sin, mutagrad.sin), X(2), with_out=SINE_OR_COSINE),
        "mutagrad gives",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_fault_is_caught(fault):
    check, entry, complaint = FAULTS[fault]
    with pytest.raises(AssertionError, match=complaint):
        check(entry)
