"""Random tensors hold PyTorch's own numbers, and leave the stream where PyTorch does."""

import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from tensors.twins import agree, both_refuse, lines, refusals

import mutagrad

FLOAT_DRAWS = """
t.rand(5, dtype=d)
t.rand((), dtype=d)
t.rand(0, 3, dtype=d)
t.rand(size=(700, 9), dtype=d)
t.rand_like(t.zeros(2, 3, 4, dtype=d).permute(2, 0, 1))
t.empty(6, 5, dtype=d).t()[::2].uniform_(-0.3, 1.7)
t.empty(5000, dtype=d).uniform_(-0.1, 0.1)
[t.randn(n, dtype=d) for n in (3, 0, 1, 1, 15, 16, 2, 17, 48, 1001, 513)]
t.randn_like(t.zeros(4, 5, dtype=d).t())
t.empty(7, 6, dtype=d)[:, ::2].normal_(2, 0.5)
t.empty(40, dtype=d).normal_(std=3)
t.normal(1, 2, (3, 7), dtype=d)
t.normal(t.ones(20, dtype=d), 2.0), t.normal(t.ones(3, dtype=d))
t.normal(t.ones(4, 5, dtype=d).t(), 2.0).contiguous()
"""
REAL_DRAWS = """
t.normal(1.0, t.arange(20, dtype=d))
t.normal(t.ones(3, 1, dtype=d), t.arange(7, dtype=d))
t.empty(5, 4, dtype=d).t().exponential_(2.5)
t.empty(5, 4, dtype=d).t().cauchy_(1, 2), t.empty(3, dtype=d).cauchy_()
t.empty(7, 3, dtype=d).t().log_normal_(0, 0.5), t.empty(3, dtype=d).log_normal_()
t.empty(5, 4, dtype=d).t().geometric_(0.2), t.empty(9).long().geometric_(0.5)
t.arange(1, 4, dtype=d).expand(9, 3).multinomial(1), t.ones(9, 1, dtype=d).expand(9, 3).multinomial(2)
t.empty(30, 4, dtype=d).t().bernoulli_(0.3)
t.empty(9, 8).t().bernoulli_(t.linspace(0, 1, 9, dtype=d))
t.bernoulli(t.linspace(0, 1, 60, dtype=d).view(6, 10).t())
t.zeros(30, dtype=d).bernoulli(0.8)
t.empty(30, dtype=d).random_()
t.empty(30, dtype=d).random_(-3, None)
t.randint(-5, 70, (30,), dtype=d)
t.randperm(40, dtype=d)
t.multinomial(t.arange(9, dtype=d), 1)
t.multinomial(t.arange(1, 13, dtype=d).view(4, 3).t(), 3)
t.multinomial(t.arange(12, dtype=d).view(3, 4), 50, True)
[t.rand(40, n, dtype=d).round().add(n < 3).multinomial(5, True) for n in (1, 2, 37, 64)]
t.tensor([0, 1, 0, 2, 0], dtype=d).multinomial(40, replacement=True)
"""
OTHER_DRAWS = """
[t.randint(n, (9,)) for n in (1, 7, 2**28 - 1, 2**28, 2**32, 2**63 - 1)]
t.randint(-(2**63), 2**63 - 1, (9,))
t.randint(high=5, size=(2,)), t.randint(5, size=[2]), t.randint(low=2, high=9, size=()), t.randint(2, 9, size=(4,))
t.randint_like(t.zeros(3, 4).t(), 9), t.randint_like(t.zeros(3), 4, 9), t.randint_like(t.zeros(3), high=9)
[t.empty(9, dtype=d).random_() for d in (t.bool, t.uint8, t.int8, t.int16, t.int32, t.int64)]
[t.empty(9, dtype=d).random_(0, None) for d in (t.bool, t.uint8, t.int32, t.int64)]
t.empty(9, dtype=t.int64).random_(-(2**63), None)
t.empty(9).random_(4), t.empty(9).random_(to=4), t.empty(9).random_(2, to=4), t.empty(9).random_(**{"from": 2, "to": 5})
t.empty(4).uniform_(to=3), t.empty(4).uniform_(**{"from": 0.5}), t.empty(3).uniform_(2, 2)
[t.randperm(n) for n in (0, 1, 2, 500, 501, 502, 1000, 20000)]
t.randint(2**30, (9,), dtype=t.float32) / 2**30, t.empty(9).random_(2**25 + 1, 2**25 + 9) - 2**25
[t.empty(20, dtype=d).bernoulli_(p) for d in (t.bool, t.int64) for p in (0, 0.5, 1)]
t.rand(3, out=t.empty(3, dtype=t.float64)), t.randperm(4, out=t.empty(0, dtype=t.int32))
t.normal(t.zeros(3), 2.0, out=t.empty(3)), t.bernoulli(t.full((3,), 0.5), out=t.empty(3))
t.randn_like(t.zeros(2, 3, 2, 2), memory_format=t.channels_last), t.rand_like(t.zeros(3).long(), dtype=t.float64)
t.rand(np.int64(2), t.tensor(2)), t.randint(np.int32(4), (np.int64(2),)), t.randperm(np.int64(3))
g = t.Generator(); t.rand(2, generator=g), g.initial_seed()
g = t.Generator().manual_seed(-3); t.randn(3, generator=g), t.randperm(5, generator=g), g.initial_seed()
g = t.Generator(); x = t.empty(3); [f(generator=g).clone() for f in (x.uniform_, x.normal_, x.bernoulli_, x.random_)]
x = t.ones(3, requires_grad=True); (x * 1).uniform_(), (x * 1).normal_(), (x * 1).exponential_(), (x * 1).random_()
x = t.ones(3, requires_grad=True); (x * 1).bernoulli_(), (x * 1).bernoulli_(x / 2), t.bernoulli(x), t.normal(x, x)
x = t.ones(3, requires_grad=True); t.normal(x, 1.0), t.normal(0.0, x), t.multinomial(x, 1)
x = t.ones(3, requires_grad=True); y = x * 2; y[1:].normal_(); (y + t.normal(x, x)).sum().backward(); x.grad
t.randn(2, requires_grad=True)
"""
REFUSED = """
t.rand(2, dtype=t.int64)  # not implemented for 'Long'
t.randn(2, dtype=t.int32)  # not implemented for 'Int'
t.rand(-1)  # negative dimension
t.rand(2.0)
t.rand(2, generator=3)
t.empty(2).uniform_(2, 1)  # expects to return a [from, to) range
t.empty(2).uniform_(0, float("inf"))  # out of bounds
t.empty(2).uniform_(low=1)
t.empty(2).normal_(0, -1)  # std >= 0.0
t.normal(t.zeros(2), -t.ones(2))  # all elements of std >= 0.0
t.normal(t.zeros(2), t.ones(3))  # must match the size
t.normal(0.0, 1.0)
t.empty(2).bernoulli_(1.5)  # p to be in [0, 1]
t.bernoulli(t.tensor([2.0, 0.5]))  # p_in >= 0 && p_in <= 1
t.bernoulli(t.tensor([1, 0]))  # not implemented for 'Long'
t.empty(2).bernoulli_(t.zeros(3))
t.empty(2).exponential_(0)  # lambda > 0.0
t.empty(2).long().exponential_()  # continuous probability distribution
t.empty(2).cauchy_(0, 0)  # sigma > 0.0
t.empty(2).long().cauchy_()  # continuous probability distribution
t.empty(2).log_normal_(0, 0)  # std > 0.0
t.empty(2).long().log_normal_()  # not implemented for 'Long'
t.empty(2).geometric_(1)  # p to be in (0, 1)
t.poisson(t.tensor([1.0, -1.0]))  # invalid Poisson rate
t.poisson(t.tensor([1]))  # not implemented for 'Long'
t.binomial(t.tensor([3]), t.ones(1))  # floating-point dtypes for count
t.binomial(t.ones(1), t.ones(1).double())  # Found dtype Double but expected Float
t.binomial(t.ones(2), t.ones(3))  # must match the size
t.randint(3, 3, (2,))  # 'from' to be less than 'to'
t.randint(300, (2,), dtype=t.uint8)  # to - 1 is out of bounds
t.randint(3, (2,), requires_grad=True)  # floating point
t.randint(3, 5)
t.randint(2.5, (2,))
t.randperm(-1)  # negative dimension
t.randperm(3000, dtype=t.float16)  # cannot be greater than 2049
t.multinomial(t.ones(2), 3)  # without replacement
t.multinomial(t.ones(2), 0)  # n_sample <= 0
t.multinomial(t.zeros(2), 1)  # sum of probabilities <= 0
t.multinomial(t.tensor([1.0, -1.0]), 1)  # element < 0
t.multinomial(t.ones(1, 1, 1), 1)  # 1 or 2 dim
t.multinomial(t.tensor([1, 2]), 1)  # floating-point
t.zeros(1).expand(3).uniform_()  # more than one element
t.zeros(3, requires_grad=True).normal_()  # leaf Variable
t.set_rng_state(t.zeros(5056))  # ByteTensor
t.set_rng_state(t.zeros(3, dtype=t.uint8))  # size
t.set_rng_state(t.zeros(5056, dtype=t.uint8))  # Invalid mt19937 state
t.manual_seed(2**64)  # Overflow
"""


def same_draws(code, dtype="float32"):
    *setup, last = code.split("; ")
    for seed in 0, 2**40 + 7:
        program = [f"t.manual_seed({seed})", f"d = t.{dtype}", *setup, f"({last}), t.randn(1), t.randint(2**40, (1,))"]
        agree("; ".join(program), tolerance=16)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("code", lines(FLOAT_DRAWS))
def test_uniform_and_normal(code, dtype):
    same_draws(code, dtype)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("code", lines(REAL_DRAWS))
def test_real_draws(code, dtype):
    same_draws(code, dtype)


@pytest.mark.parametrize("code", lines(OTHER_DRAWS))
def test_integers_keywords_and_history(code):
    same_draws(code)


def test_default_initialisation_is_exact():
    agree("t.manual_seed(1); t.rand(9999), t.empty(9999).uniform_(-0.0357, 0.0357)")


@pytest.mark.parametrize(("code", "phrase"), refusals(REFUSED))
def test_bad_input_is_refused_before_drawing(code, phrase):
    before = mutagrad.get_rng_state()
    both_refuse(code, phrase)
    assert mutagrad.get_rng_state().tolist() == before.tolist()


@pytest.mark.parametrize("used", [0, 3, 624, 700])
@pytest.mark.parametrize(("source", "target"), [(torch, mutagrad), (mutagrad, torch), (mutagrad, mutagrad)])
def test_state_moves_between_libraries(source, target, used):
    source.manual_seed(5)
    source.rand(used), source.randn(used % 2)
    state = source.get_rng_state().tolist()
    expected = source.randn(3).tolist() + source.rand(700).tolist()
    target.manual_seed(6)
    target.set_rng_state(target.tensor(state, dtype=target.uint8))
    assert target.randn(3).tolist() + target.rand(700).tolist() == pytest.approx(expected)
    assert target.initial_seed() == 5


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))])
def test_a_copied_generator_carries_on_alone(duplicate):
    original = mutagrad.Generator().manual_seed(3)
    mutagrad.randn(1, generator=original)
    twin = duplicate(original)
    assert mutagrad.randn(4, generator=twin).tolist() == mutagrad.randn(4, generator=original).tolist()


def test_fork_rng_restores_the_stream_even_after_an_error():
    mutagrad.manual_seed(0)
    with pytest.raises(KeyError), mutagrad.random.fork_rng(devices=[]):
        inside = mutagrad.rand(2).tolist()
        raise KeyError
    with mutagrad.random.fork_rng(enabled=False):
        assert mutagrad.rand(2).tolist() == inside
    assert mutagrad.rand(2).tolist() != inside


def test_seed_returns_what_repeats_the_stream():
    seed, first = mutagrad.seed(), mutagrad.rand(3).tolist()
    assert mutagrad.manual_seed(seed) is mutagrad.default_generator
    assert mutagrad.rand(3).tolist() == first


def test_threads_split_one_stream_between_them():
    def draw(_):
        return mutagrad.randn(21).tolist() + mutagrad.randn(21).tolist()

    mutagrad.manual_seed(0)
    expected = sorted(value for values in map(draw, range(200)) for value in values)
    mutagrad.manual_seed(0)
    with ThreadPoolExecutor(4) as pool:
        assert sorted(value for values in pool.map(draw, range(200)) for value in values) == expected


def test_unseeded_processes_differ_and_import_numpy_random_late():
    code = "import sys, mutagrad; assert 'numpy.random' not in sys.modules; print(mutagrad.initial_seed())"
    assert len({subprocess.check_output([sys.executable, "-c", code]) for _ in range(2)}) == 2


def test_a_draw_into_a_saved_value_keeps_the_gradient():
    x, factor = mutagrad.ones(3, requires_grad=True), mutagrad.full((3,), 2.0)
    loss = (x * factor).sum()
    factor.normal_()
    loss.backward()
    assert x.grad.tolist() == [2, 2, 2]


def test_there_is_no_gpu():
    from mutagrad import cuda

    assert (cuda.is_available(), cuda.device_count()) == (False, 0)
    before = mutagrad.initial_seed()
    cuda.manual_seed(before + 1), cuda.manual_seed_all(before + 1), cuda.empty_cache()
    assert mutagrad.initial_seed() == before
