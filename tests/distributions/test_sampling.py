"""The samplers whose numbers are not PyTorch's are judged by SciPy, and their gradients by theory."""

import numpy as np
import pytest
from scipy import stats

import mutagrad
from mutagrad import distributions as D

N = 20_000
CONTINUOUS = [
    (D.Gamma(0.2, 2.0), stats.gamma(0.2, scale=0.5)),
    (D.Gamma(300.0, 1.0), stats.gamma(300)),
    (D.Chi2(3.0), stats.chi2(3)),
    (D.Beta(0.4, 2.0), stats.beta(0.4, 2)),
    (D.StudentT(2.5, 1.0, 3.0), stats.t(2.5, 1, 3)),
    (D.Dirichlet(mutagrad.tensor([0.5, 1, 3])), stats.beta(0.5, 4)),
]
DISCRETE = [
    (D.Poisson(0.7), stats.poisson(0.7)),
    (D.Poisson(250.0), stats.poisson(250)),
    (D.Binomial(6, 0.8), stats.binom(6, 0.8)),
    (D.Binomial(900, 0.3), stats.binom(900, 0.3)),
    (D.NegativeBinomial(3.5, 0.6), stats.nbinom(3.5, 0.4)),
]


def leaf(value, *shape):
    return mutagrad.full(shape, value, dtype=mutagrad.float64, requires_grad=True)


def draws(distribution):
    mutagrad.manual_seed(0)
    return distribution.sample((N,)).view(N, -1)[:, 0].double().numpy()


@pytest.mark.parametrize(("ours", "judge"), CONTINUOUS)
def test_continuous(ours, judge):
    assert stats.kstest(draws(ours), judge.cdf).pvalue > 1e-3


@pytest.mark.parametrize(("ours", "judge"), DISCRETE)
def test_discrete(ours, judge):
    counts = draws(ours)
    spread = judge.cdf(counts) - np.random.default_rng(0).random(N) * judge.pmf(counts)  # uniform, if they are right
    assert stats.kstest(spread, "uniform").pvalue > 1e-3


@pytest.mark.parametrize("ours", [pair[0] for pair in CONTINUOUS + DISCRETE])
def test_the_seed_and_the_state_decide(ours):
    first = draws(ours)
    state = mutagrad.get_rng_state()
    following = ours.sample((20,))
    assert (draws(ours) == first).all()
    mutagrad.set_rng_state(state)
    assert ours.sample((20,)).equal(following)


def test_a_generator_of_ones_own():
    rates, state = mutagrad.full((50,), 9.0), mutagrad.get_rng_state()
    first, second = (
        (mutagrad.poisson(rates, generator), mutagrad.binomial(rates, rates / 20, generator))
        for generator in (mutagrad.Generator(), mutagrad.Generator())
    )
    assert all(map(mutagrad.equal, first, second)) and mutagrad.get_rng_state().equal(state)


def test_edges(torch):
    counts, chances = torch.tensor([3, 3, -1, 2.5, 3]), torch.tensor([-1, 2, 0.5, 1, np.nan])
    np.testing.assert_array_equal(torch.binomial(counts, chances).tolist(), [0, 3, 0, 2.5, np.nan])
    assert torch.poisson(torch.tensor(0.0)).tolist() == 0
    assert torch.poisson(torch.zeros(0, 2)).shape == (0, 2)


@pytest.mark.parametrize("alpha", [0.02, 0.5, 1.0, 7.0, 5000.0])
def test_a_gamma_draw_keeps_its_quantile_as_the_concentration_moves(alpha):
    mutagrad.manual_seed(0)
    concentration, step = leaf(alpha, 200), 1e-6 * alpha
    x = D.Gamma(concentration, 1.0).rsample()
    x.sum().backward()
    quantile = stats.gamma.cdf(x.tolist(), alpha)
    slope = (stats.gamma.ppf(quantile, alpha + step) - stats.gamma.ppf(quantile, alpha - step)) / (2 * step)
    np.testing.assert_allclose(concentration.grad.tolist(), slope, rtol=1e-5)


@pytest.mark.parametrize(
    "make", [lambda a: D.Beta(a, 2.0), lambda a: D.Dirichlet(mutagrad.stack([a, a * a, a + 1], -1)), D.Chi2, D.StudentT]
)
def test_gradients_are_unbiased(make):
    mutagrad.manual_seed(0)
    each, one = leaf(9.0 if make is D.StudentT else 0.7, N), leaf(9.0 if make is D.StudentT else 0.7)
    make(each).rsample().square().sum().backward()
    (make(one).variance + make(one).mean.square()).sum().backward()
    assert abs(each.grad.mean() - one.grad) < 4 * each.grad.std() / N**0.5


def test_tiny_concentrations_give_corners_and_finite_gradients():
    mutagrad.manual_seed(0)
    concentration = mutagrad.full((1000, 3), 1e-5, requires_grad=True)
    x = D.Dirichlet(concentration).rsample()
    x[:, 0].sum().backward()
    assert (x.amax(-1) > 0.99).float().mean() > 0.99 and concentration.grad.isfinite().all()


def test_a_second_derivative_of_a_draw_is_refused(torch):
    concentration = torch.ones((), requires_grad=True)
    (slope,) = torch.autograd.grad(
        torch.distributions.Gamma(concentration, 1).rsample(), concentration, None, True, True
    )
    with pytest.raises(NotImplementedError, match="_standard_gamma_grad"):
        slope.backward()
