import pytest
from distributions.catalogue_variates import CASES
from ops.harness import trials


@pytest.mark.parametrize(("check", "entry"), trials(CASES))
def test_op(check, entry):
    check(entry)
