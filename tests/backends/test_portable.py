"""The portable definitions against PyTorch, and the checks on their operands."""

import itertools

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from backends import cases

from mutagrad import backends

pytestmark = pytest.mark.usefixtures("portable")


def as_arrays(*tensors):
    return [tensor.detach().numpy() for tensor in tensors]


@pytest.mark.parametrize("case", cases.CONVOLUTIONS + cases.UNFOLDED_CONVOLUTIONS)
def test_convolution(case, rng):
    input_shape, weight_shape, *options = case
    arrays = [rng.standard_normal(shape) for shape in (input_shape, weight_shape, weight_shape[:1])]
    tensors = [torch.tensor(array, requires_grad=True) for array in arrays]
    out = getattr(F, f"conv{len(input_shape) - 2}d")(*tensors, *options)
    expected = as_arrays(out, *torch.autograd.grad(out, tensors, out))
    cases.assert_close(cases.convolve(*arrays, options), expected)


@pytest.mark.parametrize("averaging", [(True, None), (False, None), (False, 3)])
@pytest.mark.parametrize("case", [*cases.POOLINGS, cases.VOLUME_POOLING])
def test_pooling(case, averaging, rng):
    shape, kernel, stride, padding, dilation, ceil_mode = case
    if len(kernel) == 1:
        averaging = averaging[:1]
    for array in (rng.standard_normal(shape), cases.with_ties(rng, shape, np.float64)):
        x = torch.tensor(array, requires_grad=True)
        maxima, indices = getattr(F, f"max_pool{len(kernel)}d")(x, *case[1:], return_indices=True)
        means = getattr(F, f"avg_pool{len(kernel)}d")(x, kernel, stride, padding, ceil_mode, *averaging)
        grads = [torch.autograd.grad(out, x, out)[0] for out in (maxima, means)]
        actual = backends.kernel_context().run(cases.pool, array, *case[1:], *averaging)
        cases.assert_close(actual, as_arrays(maxima, indices, grads[0], means, grads[1]))
        sizes = map(backends.pooled_size, shape[2:], kernel, stride, padding, dilation, [ceil_mode] * 3)
        assert tuple(sizes) == maxima.shape[2:]


def test_integer_pooling(rng):
    x, options = rng.integers(-9, 9, (2, 2, 6, 7)), ((3, 3), (2, 2), (1, 1))
    expected = F.max_pool2d(torch.tensor(x), *options), F.avg_pool2d(torch.tensor(x), *options)
    actual = (
        backends.max_pool(x, *options, (1, 1), False)[0],
        backends.avg_pool(x, *options, False, True, None),
    )
    cases.assert_close(actual, as_arrays(*expected))


def test_a_small_product_keeps_nan():
    assert np.isnan(backends.matmul(np.zeros((1, 1)), np.array([[np.nan, 1]]))[0, 0])
    assert np.isnan(backends.matmul(np.zeros((3, 1)), np.array([[np.nan, 1]]))[:, 0]).all()


def train(rng, dtype, make_optimizer, step):
    """Three steps in PyTorch, and three of `step(params, grads, number)`, from the same start."""

    def draw():
        values = rng.standard_normal((2, 5, 3))
        return (values[0] + 1j * values[1] if dtype == np.complex128 else values[0]).astype(dtype)

    param = draw()
    tensor = torch.tensor(param, requires_grad=True)
    optimizer = make_optimizer([tensor])
    for number in range(1, 4):
        grad = draw()
        tensor.grad = torch.tensor(grad)
        optimizer.step()
        step([param], [grad], number)
    cases.assert_close([param], as_arrays(tensor))


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize(("momentum", "dampening", "nesterov"), [(0, 0, False), (0.9, 0.2, False), (0.8, 0, True)])
def test_sgd(dtype, momentum, dampening, nesterov, rng):
    for weight_decay, maximize in itertools.product([0, 0.1], [False, True]):
        options = {"momentum": momentum, "dampening": dampening, "nesterov": nesterov}
        options |= {"lr": 0.1, "weight_decay": weight_decay, "maximize": maximize}
        buffers = [np.full((5, 3), np.nan, dtype)] if momentum else None

        def step(params, grads, number, buffers=buffers, options=options):
            backends.sgd_step(params, grads, buffers, first=number == 1, **options)

        train(rng, dtype, lambda params, options=options: torch.optim.SGD(params, **options), step)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize(("weight_decay", "decoupled"), [(0, False), (0.1, False), (0.1, True)])
@pytest.mark.parametrize(("amsgrad", "maximize"), [(False, False), (True, True)])
def test_adam(dtype, weight_decay, decoupled, amsgrad, maximize, rng):
    options = {"lr": 0.1, "eps": 1e-3, "weight_decay": weight_decay, "maximize": maximize}
    means, squares, peaks = ([np.zeros((5, 3), dtype)] for _ in range(3))

    def step(params, grads, number):
        state = means, squares, peaks if amsgrad else None, [number]
        backends.adam_step(params, grads, *state, beta1=0.8, beta2=0.6, decoupled=decoupled, **options)

    kind = torch.optim.AdamW if decoupled else torch.optim.Adam
    train(rng, dtype, lambda params: kind(params, betas=(0.8, 0.6), amsgrad=amsgrad, **options), step)
