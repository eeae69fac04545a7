import numpy as np
import pytest
from distributions.catalogue_variates import CASES
from ops.harness import trials
from scipy import special

import mutagrad
from mutagrad.ops.variates import log_standard_gamma


@pytest.mark.parametrize(("check", "entry"), trials(CASES))
def test_op(check, entry):
    check(entry)


def test_many_gamma_draws_move_with_their_quantiles():
    mutagrad.manual_seed(0)
    leaf = mutagrad.logspace(-1, 4, 3000, dtype=mutagrad.float64, requires_grad=True)
    logs = log_standard_gamma(leaf)
    logs.sum().backward()
    alpha = leaf.detach().numpy()
    quantiles = special.gammainc(alpha, logs.detach().exp().numpy())
    above, below = (np.log(special.gammaincinv(alpha * factor, quantiles)) for factor in (1 + 1e-5, 1 - 1e-5))
    np.testing.assert_allclose(leaf.grad.numpy(), (above - below) / (2e-5 * alpha), 1e-7)
