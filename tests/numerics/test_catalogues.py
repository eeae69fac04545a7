import pytest
from numerics import catalogue_fourier, catalogue_special
from ops.harness import trials


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("check", "entry"), trials(catalogue_special.CASES + catalogue_fourier.CASES))
def test_op(check, entry):
    check(entry)
