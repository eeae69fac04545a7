import pytest
from ops import catalogue_pointwise, catalogue_random, catalogue_reductions, catalogue_shapes
from ops.harness import trials

CASES = catalogue_pointwise.CASES + catalogue_shapes.CASES + catalogue_reductions.CASES + catalogue_random.CASES


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("check", "entry"), trials(CASES))
def test_op(check, entry):
    check(entry)
