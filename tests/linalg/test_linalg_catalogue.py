import pytest
from linalg.catalogue_linalg import CASES
from ops.harness import trials


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("check", "entry"), trials(CASES))
def test_op(check, entry):
    check(entry)
