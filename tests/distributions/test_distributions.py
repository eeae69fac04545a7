"""Distributions give PyTorch's values, gradients, shapes, reprs and errors, and where promised its samples."""

import copy
import importlib
import pickle
import re

import numpy as np
import pytest
import torch
from tensors.twins import both_refuse, lines, outcome, refusals

import mutagrad

SAME_DRAWS = """
Normal(x, a)
Normal(0, 2)
Normal(x[0, 0], 0.5)
Categorical(a)
Categorical(logits=x)
Categorical(logits=x[0])
Categorical(logits=x.masked_fill(p > 0.7, -np.inf).expand(4, 2, 3))
Bernoulli(p)
Bernoulli(logits=x)
Bernoulli(0.3)
Uniform(x, x + a)
MultivariateNormal(x, cov)
MultivariateNormal(x[0], precision_matrix=cov[0])
MultivariateNormal(x, scale_tril=cov[0].tril())
MultivariateNormal(x[:, None], scale_tril=cov.tril())
LowRankMultivariateNormal(x, cov[0, :, :2], a[0])
LowRankMultivariateNormal(x[0], cov[..., :2], a)
Independent(Normal(x, a), 1)
Independent(Bernoulli(p), 2)
Independent(Categorical(p), 0)
OneHotCategorical(p)
OneHotCategoricalStraightThrough(logits=x)
Multinomial(7, logits=x)
Exponential(a)
Laplace(x, a)
Cauchy(x, a)
Gumbel(x, a)
LogNormal(x, p)
HalfNormal(a)
HalfCauchy(a)
Weibull(a, a[0] + 1)
Pareto(p, a + 2)
Geometric(p)
Geometric(logits=x)
RelaxedBernoulli(a[0, 0] + 1, p)
RelaxedOneHotCategorical(a[0, 0] + 1, logits=x)
MixtureSameFamily(Categorical(p), Normal(x, a))
MixtureSameFamily(Categorical(p[:, 0]), MultivariateNormal(x, cov))
TransformedDistribution(Normal(x[0], p[0]), [AffineTransform(x, 0.3), TanhTransform(cache_size=1)])
TransformedDistribution(Normal(x, p), [AffineTransform(x, a, event_dim=1), SigmoidTransform()])
TransformedDistribution(Normal(x, p), StickBreakingTransform())
TransformedDistribution(Independent(Normal(x, p), 1), [ExpTransform(), ReshapeTransform((2, 3), (6,))])
"""
OWN_DRAWS = """
Gamma(a, p)
Chi2(a)
Beta(a, a[0] + p)
Beta(0.5, 0.7)
Dirichlet(a)
StudentT(a * 2, x, p)
Poisson(a)
Binomial(5, p)
Binomial(t.tensor([1, 4, 9]), logits=x)
Binomial(3, 0.2)
NegativeBinomial(a, p)
NegativeBinomial(4, logits=x)
"""
FACTS = """
d.batch_shape, d.event_shape, d.has_rsample, d.has_enumerate_support, list(d.arg_constraints), d.support.event_dim
d.mean
d.mode
d.variance
d.stddev
d.entropy()
d.log_prob(v)
d.log_prob(v[0])
d.cdf(v)
d.support.check(v), d.support.is_discrete
d.icdf(t.tensor(0.3, dtype=v.dtype))
d.enumerate_support(), d.enumerate_support(False)
[getattr(d, name) for name in d.arg_constraints]
"""
TRANSFORMS = """
ExpTransform()
SigmoidTransform().inv.inv
SoftplusTransform()
TanhTransform().with_cache()
AbsTransform()
AffineTransform(x[0], -a[:, None])
AffineTransform(1, -2, event_dim=2).inv
PowerTransform(a[0])
SoftmaxTransform()
StickBreakingTransform()
ReshapeTransform((3, 3), (9,))
CumulativeDistributionTransform(Normal(x[0], 2))
ComposeTransform([AffineTransform(x[0], a[0]), StickBreakingTransform(), ExpTransform().inv], cache_size=1)
IndependentTransform(ExpTransform(), 2)
CatTransform([ExpTransform(), SigmoidTransform()], -1, [1, 2])
CatTransform([ExpTransform(), AffineTransform(0, 3, event_dim=1)], -1, [1, 2])
StackTransform([ExpTransform(), TanhTransform()])
biject_to(constraints.real)
biject_to(constraints.real_vector)
biject_to(constraints.positive)
biject_to(constraints.less_than(x[0]))
biject_to(constraints.unit_interval)
biject_to(constraints.half_open_interval(-1, a[0]))
biject_to(constraints.simplex)
biject_to(constraints.stack([constraints.real, constraints.nonnegative]))
transform_to(constraints.simplex)
transform_to(constraints.lower_cholesky)
transform_to(constraints.positive_definite)
"""
TRANSFORM_FACTS = """
repr(d), d.bijective, d.domain.event_dim, d.codomain.event_dim, d == d.inv.inv, d == ExpTransform()
d(v), d.inv(d(v)), d.forward_shape(v.shape), d.inverse_shape(d(v).shape)
d.log_abs_det_jacobian(v, d(v)), d.inv.log_abs_det_jacobian(d(v), v)
d.sign
"""
OTHERS = """
[c.check(v) for c in SCALAR_SETS for v in (x, p, x.round(), (x * 3).long(), x / 0 * 0)]
[c.check(v) for c in MATRIX_SETS for v in (cov, -cov, cov.tril(), cov[:, :2], t.eye(3), t.zeros(2, 2))]
constraints.cat([constraints.positive, constraints.unit_interval], -1, [2, 1]).check(x)
constraints.is_dependent(Uniform.support), Uniform.support.event_dim, constraints.dependent(event_dim=2).event_dim
[utils.vec_to_tril_matrix(utils.tril_matrix_to_vec(cov, k), k) for k in (-2, -1, 0)], utils.tril_matrix_to_vec(cov, 1)
Normal(x.float(), a).sample(), Normal(x, a).sample_n(2), Binomial(t.tensor(3), 0.5).total_count.long()
utils.broadcast_all(1, x, a[0]), utils.probs_to_logits(p.round(), True), utils.logits_to_probs(x)
Categorical(logits=t.tensor([1, 2])).probs, Categorical(t.tensor([1, 3])).logits, Categorical(p).perplexity()
Categorical(p).log_prob(t.tensor(1.0)), Categorical(p[0]).log_prob(t.tensor([[0], [2]])), Categorical(p).param_shape
Normal(x, -a, validate_args=False).mean, Uniform(0, 1, validate_args=False).log_prob(x)
HalfNormal(a, False).log_prob(x)
Geometric(t.ones(2)).log_prob(t.tensor([0.0, 1.0])), Poisson(t.zeros(2)).log_prob(t.tensor([0, 1]))
NegativeBinomial(0, p).log_prob(t.zeros(3)), Multinomial(2, logits=t.tensor([0, -np.inf])).log_prob(t.tensor([2.0, 0]))
kl_divergence(Categorical(t.eye(2)), Categorical(t.tensor([1.0, 0])))
kl_divergence(Bernoulli(p.round().detach()), Bernoulli(1.0))
"""
REFUSED = """
D.Normal(t.zeros(2), -1)  # parameter scale (Tensor of shape (2,)) of distribution Normal(loc: torch.Size([2]), scale: t
D.Normal(np.nan, 1)  # to satisfy the constraint Real(), but found invalid values
D.Normal("a", 1)  # Input arguments must all be instances of Number
D.Normal(t.zeros(2), t.ones(3))  # must match the size
D.Normal(0, 1).log_prob(1.0)  # The value argument to log_prob must be a Tensor
D.Normal(t.zeros(2), 1).log_prob(t.ones(3))  # not broadcastable with batch_shape+event_shape: torch.Size([3]) vs
D.Normal(t.zeros(2), 1).expand((3,))  # must match the existing size
D.Normal(0, np.nan, validate_args=False).sample()  # normal expects all elements of std >= 0.0
D.Uniform(1, 0)  # Uniform(low: 1.0, high: 0.0) to satisfy the constraint LessThan(upper_bound=0.0)
D.Categorical()  # Either `probs` or `logits` must be specified, but not both.
D.Categorical(t.tensor(1.0))  # `probs` parameter must be at least one-dimensional.
D.Categorical(t.tensor([-1.0, 3]))  # to satisfy the constraint Simplex()
D.Categorical(logits=t.tensor([np.nan, 3]))  # to satisfy the constraint IndependentConstraint(Real(), 1)
D.Categorical(t.ones(2)).log_prob(t.tensor(2))  # within the support (IntegerInterval(lower_bound=0, upper_bound=1))
D.Categorical(t.ones(2)).log_prob(t.tensor(0.5))  # within the support
D.Categorical(t.ones(2)).rsample()
D.OneHotCategorical(t.tensor([-1.0, 3]))  # Simplex()
D.Bernoulli(1.5)  # Interval(lower_bound=0.0, upper_bound=1.0)
D.Beta(-1.0, 1.0)  # GreaterThan(lower_bound=0.0)
D.Geometric(0.0)  # to be positive but found invalid values
D.Dirichlet(t.ones(2)).log_prob(t.ones(3))  # The right-most size of value must match event_shape
D.Binomial(t.tensor([1, 2]), t.ones(2)).enumerate_support()  # Inhomogeneous total count
D.Multinomial(t.ones(2), t.ones(2))  # inhomogeneous total_count
D.Independent(D.Normal(0, 1), 1)  # actual 1 vs 0
D.MultivariateNormal(t.ones(2))  # Exactly one of
D.MultivariateNormal(t.ones(2), scale_tril=t.ones(2))  # scale_tril matrix must be at least two-dimensional
D.MultivariateNormal(t.ones(2), -t.eye(2))  # PositiveDefinite()
D.LowRankMultivariateNormal(t.ones(2), t.eye(3), t.ones(2))  # matrices with shape 2 x m
D.MixtureSameFamily(D.Categorical(t.ones(3)), D.Normal(t.ones(2), 1))  # (3) does not equal
D.TransformedDistribution(D.Normal(0, 1), 3)  # must be a Transform or list
D.TransformedDistribution(D.Normal(0, 1), D.StickBreakingTransform())  # size at least 1
D.ExpTransform(cache_size=2)  # cache_size must be 0 or 1
D.biject_to(D.constraints.boolean)  # Cannot transform _Boolean constraints
D.kl_divergence(D.Normal(0, 1), D.Categorical(t.ones(2)))  # No KL(p || q) is implemented for p type Normal
D.Distribution.set_default_validate_args(3)
"""
EVERY = lines(SAME_DRAWS) + lines(OWN_DRAWS)


class Scope:
    """One library's names, and the parameters that the lines above use."""

    def __init__(self, library, code="None", dtype="float64", seed=0):
        rng = np.random.default_rng(seed)
        root = rng.normal(size=(2, 3, 3))
        values = rng.normal(size=(2, 3)), rng.uniform(0.4, 3, (2, 3)), rng.uniform(0.1, 0.8, (2, 3)), root
        self.library, self.leaves = library, [library.tensor(v.astype(dtype), requires_grad=True) for v in values]
        x, a, p, root = self.leaves
        sets = library.distributions.constraints
        self.names = vars(library.distributions) | {"x": x, "a": a, "p": p, "cov": root @ root.mT + library.eye(3)}
        self.names["SCALAR_SETS"] = [getattr(sets, name) for name in SCALAR_SETS.split()]
        self.names["MATRIX_SETS"] = [getattr(sets, name) for name in MATRIX_SETS.split()]
        self.names["d"] = self(code)

    def __call__(self, code):
        self.library.manual_seed(0)
        return outcome(code, self.library, **self.names)

    def observe(self, code):
        return self._observed(self(code))

    def _observed(self, result):
        if type(result) in (list, tuple):
            return [self._observed(item) for item in result]
        if not isinstance(result, self.library.Tensor):
            return result
        grads = [None] * len(self.leaves)
        if result.requires_grad and result.isfinite().all():
            weights = self.library.arange(result.numel()).view(result.shape).cos()
            try:
                grads = self.library.autograd.grad((result * weights).sum(), self.leaves, None, True, allow_unused=True)
            except NotImplementedError:
                return NotImplementedError()
        grads = [np.zeros(leaf.shape) if grad is None else grad.tolist() for grad, leaf in zip(grads, self.leaves)]
        return [str(result.dtype), tuple(result.shape), *map(np.array, (result.tolist(), *grads))]


SCALAR_SETS = "real boolean positive nonnegative positive_integer nonnegative_integer unit_interval simplex one_hot"
MATRIX_SETS = "square symmetric lower_triangular lower_cholesky corr_cholesky positive_definite positive_semidefinite"


def match(ours, theirs, tolerance, context):
    if isinstance(ours, Exception) and type(ours) is not type(theirs):
        ours.add_note(context)
        raise ours
    if isinstance(theirs, list):
        assert len(ours) == len(theirs), context
        for pair in zip(ours, theirs):
            match(*pair, tolerance, context)
    elif isinstance(theirs, np.ndarray):
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance, err_msg=context)
    else:
        assert type(ours) is type(theirs) if isinstance(theirs, Exception) else ours == theirs, (context, ours, theirs)


def agree(scopes, *codes):
    for code in codes:
        ours, theirs = (scope.observe(code) for scope in scopes)
        match(ours, theirs, 2e-4 if "float32" in str(theirs) else 1e-6, code)


def both(*args, **keywords):
    scopes = Scope(mutagrad, *args, **keywords), Scope(torch, *args, **keywords)
    for scope in scopes:
        if isinstance(scope.names["d"], Exception):
            raise scope.names["d"]
    return scopes


def give(scopes, value):
    for scope in scopes:
        scope.names["v"] = scope.library.tensor(value)


@pytest.mark.parametrize("expand", ["", ".expand"])
@pytest.mark.parametrize("code", EVERY)
def test_values_and_gradients(code, expand):
    scopes = both(f"(d := {code}).expand((2, *d.batch_shape))" if expand else code)
    give(scopes, scopes[1]("d.sample((4,))").numpy())
    broken = "d.entropy()" if expand and code.startswith("Multinomial") else ""  # in PyTorch
    agree(scopes, *[fact for fact in lines(FACTS) if fact != broken])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("code", lines(SAME_DRAWS))
def test_samples_are_pytorchs(code, dtype):
    scopes = both(code, dtype)
    agree(scopes, "d.sample(), d.sample([1]), d.sample((5, 4)), t.rand(1)", "d.rsample(), d.rsample((9,)), t.rand(1)")


@pytest.mark.parametrize("code", EVERY)
def test_repr_and_support(code):
    ours, theirs = scopes = both(code, "float32")
    agree(scopes, "repr(d)", "[(s.shape, str(s.dtype), s.requires_grad) for s in (d.sample(), d.sample((4, 1)))]")
    assert ours("d.support.check(d.sample((50,))).all()")
    assert ours("type(d.support).__name__") == theirs("type(d.support).__name__")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda d: pickle.loads(pickle.dumps(d))])
def test_copies(duplicate):
    original, value = mutagrad.distributions.Weibull(2.0, 3.0), mutagrad.tensor(1.5)
    assert duplicate(original).log_prob(value) == original.log_prob(value)


def test_kl_divergence():
    ps, qs = ({code: both(code, seed=seed) for code in EVERY} for seed in (0, 1))
    compared = 0
    for p, q in ((p, q) for p in EVERY for q in EVERY):
        for scope, other in zip(ps[p], qs[q]):
            scope.names["q"] = other.names["d"]
        try:
            mutagrad.distributions.kl._formula(type(ps[p][0].names["d"]), type(qs[q][0].names["d"]))
        except NotImplementedError:
            continue
        ours, theirs = (scope.observe("kl_divergence(d, q)") for scope in ps[p])
        if isinstance(theirs, list):
            if "inf" in p:  # PyTorch's gradient is NaN at a masked category
                ours, theirs = ours[:3], theirs[:3]
            match(ours[2:], theirs[2:], 1e-5, f"{p} || {q}")
            compared += 1
    assert compared > 150


@pytest.mark.parametrize("code", lines(TRANSFORMS))
def test_transforms(code):
    scopes = both(code)
    give(scopes, np.random.default_rng(1).uniform(0.1, 0.9, (2, 3, 3)))
    agree(scopes, *lines(TRANSFORM_FACTS))


@pytest.mark.parametrize("code", lines(OTHERS))
def test_constraints_helpers_and_edges(code):
    scopes = both()
    assert not isinstance(scopes[1](code), Exception)
    agree(scopes, code)


@pytest.mark.parametrize(("code", "phrase"), refusals(REFUSED))
def test_bad_input_is_refused(code, phrase):
    both_refuse(f"D = t.distributions; {code}", phrase)


def test_pytorchs_module_paths_import():
    for name in mutagrad.distributions.__all__:
        path = getattr(torch.distributions, name).__module__
        module = importlib.import_module(re.sub("^torch", "mutagrad", path))
        assert getattr(module, name) is getattr(mutagrad.distributions, name)


def test_a_cached_transform_inverts_what_has_saturated(torch):
    squash, x = torch.distributions.TanhTransform(cache_size=1), torch.tensor([30.0])
    assert squash.inv(squash(x)) is x


def test_probs_first_read_under_no_grad_keep_their_gradient(torch):
    d = torch.distributions.Categorical(logits=torch.zeros(3, requires_grad=True))
    with torch.no_grad():
        d.sample()
    assert d.probs.requires_grad


def test_validation_can_be_turned_off_everywhere(torch):
    torch.distributions.Distribution.set_default_validate_args(False)
    try:
        torch.distributions.Normal(0, -1)
        with pytest.raises(ValueError, match="GreaterThan"):
            torch.distributions.Normal(0, -1, validate_args=True)
    finally:
        torch.distributions.Distribution.set_default_validate_args(True)


def test_subclasses(torch):
    D = torch.distributions

    class Bare(D.Distribution):
        pass

    class Masked(D.Categorical):
        def __init__(self, logits, mask):
            self.mask = mask
            super().__init__(logits=logits.masked_fill(~mask, -1e8))

    class Shifted(D.Normal):
        def __init__(self, loc):
            super().__init__(loc + 1, 1)

        def expand(self, batch_shape, _instance=None):
            return super().expand(batch_shape, self._get_checked_instance(Shifted, _instance))

    with pytest.warns(UserWarning, match="does not define `arg_constraints`"):
        Bare()
    masked = Masked(torch.zeros(2), torch.tensor([False, True]))
    assert masked.sample((5,)).tolist() == [1] * 5
    with pytest.raises(NotImplementedError, match="must also define a custom"):
        masked.expand((3,))
    assert Shifted(1).expand((2,)).mean.tolist() == [2, 2]
    assert D.kl_divergence(Shifted(1), D.Normal(2, 1)) == 0
    D.register_kl(Shifted, D.Normal)(lambda p, q: "left")
    D.register_kl(D.Normal, Shifted)(lambda p, q: "right")
    assert D.kl_divergence(Shifted(1), D.Normal(2, 1)) == "left"
    with pytest.warns(RuntimeWarning, match="Ambiguous"):
        D.kl_divergence(Shifted(1), Shifted(1))
