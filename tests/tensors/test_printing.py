"""Tensors print exactly as PyTorch's do."""

import numpy as np
import pytest
import torch
from tensors.twins import agree, lines

import mutagrad

TENSORS = """
t.tensor(1.5), t.tensor(3), t.tensor(True), t.tensor(0.0), t.tensor(-0.0), t.tensor(1e-9), t.tensor(1 - 2j)
t.tensor([True, False]), t.tensor([-100, 2]), t.tensor([2**63 - 1, 0]), t.tensor([1e9, 1e9]), t.tensor([1.0, 1001.0])
t.tensor([t.nan, 1.0, -t.inf]), t.tensor([t.nan, t.inf]), t.tensor([t.nan, 0.5]), t.tensor([t.inf, 1e-7, 0])
t.tensor([complex(t.nan, t.inf), complex(1, -t.inf), complex(0, t.nan), complex(-1, -0.0)])
t.zeros(0), t.zeros(2, 0), t.zeros(0).long(), t.zeros(0, 3).bool(), t.zeros(0).cfloat(), t.zeros(0, requires_grad=True)
t.zeros(40), t.full((30,), t.nan), t.ones(1001), t.zeros(7, 200), t.ones(2, 1000), t.ones(7, 1, 7, 30)
[t.ones(n, dtype=t.float64, requires_grad=True) for n in range(1, 40)]
[t.ones(2, n, dtype=t.float64, requires_grad=True) * 0.5 for n in range(1, 20)]
x = t.ones(3, requires_grad=True) * 2; x[1:].add_(1); x, x[0], x.sum()
x = t.ones(3, requires_grad=True); t.set_grad_enabled(False); y = x[1:]; t.set_grad_enabled(True); y
x = t.ones(3, requires_grad=True) * 2; t.set_grad_enabled(False); y = x[1:]; t.set_grad_enabled(True); x.add_(1); y
t.ones(2, 30).as_subclass(type("Image", (t.Tensor,), {}))
t.nn.Parameter(t.ones(2, 30)), t.nn.Parameter(t.ones(()).double(), requires_grad=False)
t.arange(6.0).view(2, 3).t(), t.ones(1).expand(10**6, 10**6)
"""
STYLES = [
    {}, {"precision": 0}, {"precision": 9, "linewidth": 50}, {"profile": "short"}, {"sci_mode": True},
    {"sci_mode": False}, {"threshold": 5, "edgeitems": 1}, {"threshold": 5, "edgeitems": 0}, {"linewidth": 1},
]  # fmt: skip


@pytest.fixture(autouse=True)
def restore_settings():
    yield
    for library in torch, mutagrad:
        library.set_printoptions(profile="default")
        library.set_default_dtype(library.float32)


@pytest.mark.parametrize("code", lines(TENSORS))
@pytest.mark.parametrize("default", ["float32", "float64"])
def test_chosen_tensors(code, default):
    *setup, last = code.split("; ")
    agree("; ".join([f"t.set_default_dtype(t.{default})", *setup, f"str(({last}))"]))


@pytest.mark.parametrize("style", STYLES, ids=str)
def test_random_tensors(style):
    rng = np.random.default_rng(0)
    torch.set_printoptions(**style), mutagrad.set_printoptions(**style)
    for _ in range(100):
        shape = [(), (5,), (37,), (3, 11), (2, 3, 4), (2, 1, 2, 2), (1100,), (8, 9, 15)][rng.integers(8)]
        dtype = rng.choice(["float16", "float32", "float64", "complex64", "complex128", "int32", "uint8", "bool"])
        values = rng.normal(size=(2, *shape)) * 10.0 ** rng.integers(-6, 11) + rng.choice([0, 0, 5])
        values = [values, values.round(), values * (values > 0)][rng.integers(3)]
        with np.errstate(all="ignore"):
            array = np.array(values[0] + 1j * values[1] if "complex" in dtype else values[0]).astype(dtype)
        assert repr(mutagrad.tensor(array)) == repr(torch.tensor(array))


def test_full_profile_and_format_strings():
    agree("t.set_printoptions(profile='full'); str(t.arange(1200))")
    agree("f'{t.tensor(1.25):.1f} {t.tensor(3):4d} {t.tensor(0.5)} {t.ones(2)} {t.ones((), requires_grad=True):.2e}'")


@pytest.mark.parametrize("options", [{"profile": "long"}, {"precision": -1}, {"edgeitems": -1}])
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError):
        mutagrad.set_printoptions(**options)


def test_printing_leaves_the_tensor_alone():
    x = mutagrad.ones(3)
    repr(x)
    assert x._storage is None
