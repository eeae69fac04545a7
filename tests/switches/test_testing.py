"""`testing` gives PyTorch's verdicts in PyTorch's words."""

import pytest
import torch as pytorch
from tensors.twins import agree, assert_same, both_refuse, lines, outcome

import mutagrad

COMPARISONS = """
close(T([1., 2, 3]), T([1., 2.5, 4]))
close(T([1., 2]).requires_grad_(), t.nn.Parameter(T([1., 2.00001])))
close(T([1.]).half(), T([1.001]).half())
close(T([1.]), T([1.001]).half(), check_dtype=False)
close(T([1, 2]), T([1, 4]))
close(T([True]), T([False]))
close(T([1j]), T([2j]))
close(T(1.), T(2.))
close(T([[1., t.nan]]), T([[1., t.nan]]))
close(T([t.inf, t.nan]), T([t.inf, t.nan]), equal_nan=True)
close(T([100, 5]), T([101, 5]), rtol=0.1, atol=0)
close(t.ones(0), t.ones(0))
close(1., 1.000001)
close(1, 2)
close(1, 1.)
close(1, 1., check_dtype=False)
close(True, False)
close(None, 1)
close([1, {"a": 2}], (1, {"a": 4}))
close([1], [1, 2])
close({"a": 1}, {"b": 1})
close(T([1.]), T([1]))
close(T([1.]), T([[1.]]))
close(t.ones(2, 2), t.ones(2, 2).t(), check_stride=True)
close(np.ones(2), np.ones(2))
close(1, 1, rtol=1)
close("a", "a")
close(1., 2., msg="mine")
close([1.], [2.], msg=lambda text: text.upper())
t.testing.assert_allclose(T([1.]), [1.00005])
t.testing.assert_allclose(T([1.]), T([2.]).double())
"""


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("code", lines(COMPARISONS))
def test_comparisons(code):
    code = f"close, T = t.testing.assert_close, t.tensor; {code}"
    ours, theirs = outcome(code, mutagrad), outcome(code, pytorch)
    assert_same(ours, theirs)
    assert str(ours) == str(theirs)


@pytest.mark.parametrize(
    "arguments", ["t.ones(()), 1.", "t.ones(1), np.ones(1)", "t.tensor(2**60), t.tensor(2**60 + 1)"]
)
def test_more_failures(arguments):
    both_refuse(f"t.testing.assert_close({arguments})")


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "int64", "uint8", "bool"])
@pytest.mark.parametrize("options", ["", "low=0, high=2, exclude_zero=True", "noncontiguous=True"])
def test_make_tensor(dtype, options):
    agree(f"t.manual_seed(0); t.testing.make_tensor(2, 3, dtype=t.{dtype}, device='cpu', {options})", tolerance=16)
