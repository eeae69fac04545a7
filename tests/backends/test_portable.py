"""The portable definitions against PyTorch, and the checks on their operands."""

import itertools

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from backends import cases

import mutagrad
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
@pytest.mark.parametrize("case", cases.POOLINGS)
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


@pytest.mark.parametrize(("shape", "size"), cases.ADAPTIVE_POOLINGS)
def test_adaptive_pooling(shape, size, rng):
    for array in (rng.standard_normal(shape), cases.with_ties(rng, shape, np.float64)):
        x = torch.tensor(array, requires_grad=True)
        maxima = getattr(F, f"adaptive_max_pool{len(size)}d")(x, size, return_indices=True)
        means = getattr(F, f"adaptive_avg_pool{len(size)}d")(x, size)
        expected = as_arrays(*maxima, means, *torch.autograd.grad(means, x, means))
        cases.assert_close(backends.kernel_context().run(cases.pool_adaptively, array, size), expected)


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


def train(rng, dtype, make):
    """Three steps on each library."""
    arrays = [(rng.normal(size=(5, 3)) + (dtype == np.complex128) * 1j * rng.normal(size=(5, 3))) for _ in range(4)]
    start, *grads = (array if dtype == np.complex128 else array.real.astype(dtype) for array in arrays)
    found = []
    for library in mutagrad, torch:
        optimizer = make(library.optim, [param := library.tensor(start)])
        for grad in grads:
            param.grad = library.tensor(grad)
            optimizer.step()
        found.append([param.numpy()])
    cases.assert_close(*found)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize(("momentum", "dampening", "nesterov"), [(0, 0, False), (0.9, 0.2, False), (0.8, 0, True)])
@pytest.mark.parametrize(("weight_decay", "maximize"), [*itertools.product([0, 0.1], [False, True])])
def test_sgd(dtype, momentum, dampening, nesterov, weight_decay, maximize, rng):
    options = {"lr": 0.1, "weight_decay": weight_decay, "maximize": maximize, "nesterov": nesterov}
    train(rng, dtype, lambda optim, params: optim.SGD(params, momentum=momentum, dampening=dampening, **options))


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize(("weight_decay", "name"), [(0, "Adam"), (0.1, "Adam"), (0.1, "AdamW")])
@pytest.mark.parametrize(("amsgrad", "maximize"), [(False, False), (True, True)])
def test_adam(dtype, weight_decay, name, amsgrad, maximize, rng):
    options = {"lr": 0.1, "eps": 1e-3, "weight_decay": weight_decay, "maximize": maximize, "amsgrad": amsgrad}
    train(rng, dtype, lambda optim, params: getattr(optim, name)(params, betas=(0.8, 0.6), **options))
