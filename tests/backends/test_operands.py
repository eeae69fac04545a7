"""Operands that native code must never see: each is refused, or runs on the portable definition."""

import numpy as np
import pytest
from backends import cases

from mutagrad import backends
from mutagrad.backends import fusion

PLAIN = (1, 1), (0, 0), (1, 1), 1
HALVING = (2, 2), (2, 2), (0, 0)


def ones(*shape):
    return np.ones(shape, np.float32)


@pytest.mark.parametrize(
    ("kernel", "arguments"),
    [
        (backends.matmul, (ones(64, 64), ones(63, 64))),
        (backends.matmul, (ones(3, 64, 64), ones(2, 64, 64))),
        (backends.matmul, (ones(64, 64), ones(64, 64), ones(63))),
        (backends.matmul, (ones(64), ones(64, 64))),
        (backends.conv, (ones(1, 2, 8, 8), ones(4, 3, 3, 3), None, *PLAIN)),
        (backends.conv, (ones(1, 2, 8, 8), ones(4, 2, 9, 3), None, *PLAIN)),
        (backends.conv, (ones(1, 2, 8, 8), ones(4, 2, 3), None, *PLAIN)),
        (backends.conv, (ones(1, 2, 8, 8), ones(4, 2, 3, 3), ones(3), *PLAIN)),
        (backends.conv, (ones(1, 2, 8, 8), ones(3, 1, 3, 3), None, *PLAIN[:3], 2)),
        (backends.conv, (ones(1, 2, 8, 8), ones(4, 2, 3, 3), None, (0, 1), *PLAIN[1:])),
        (backends.conv, (ones(1, 2, 8, 8), ones(4, 2, 3, 3), None, (1, 1), (-1, 0), (1, 1), 1)),
        (backends.conv, (ones(1, 2, 8, 8), ones(4, 2, 1, 1), None, (2**62, 1), (2**62, 0), (1, 1), 1)),
        (backends.conv_input_grad, (ones(1, 4, 6, 5), ones(4, 2, 3, 3), (1, 2, 8, 8), *PLAIN)),
        (backends.conv_weight_grad, (ones(2, 4, 6, 6), ones(1, 2, 8, 8), (4, 2, 3, 3), *PLAIN)),
        (backends.max_pool, (ones(1, 2, 1, 8), *HALVING, (1, 1), False)),
        (backends.max_pool, (ones(1, 2, 8), *HALVING, (1, 1), False)),
        (backends.max_pool_grad, (ones(1, 2, 4, 4), np.zeros((1, 2, 4, 3), int), (1, 2, 8, 8))),
        (backends.max_pool_grad, (ones(1, 2, 4, 4), np.zeros((1, 2, 4, 4), int), (1, 1, 8, 8))),
        (backends.avg_pool_grad, (ones(1, 2, 4, 3), (1, 2, 8, 8), *HALVING, False, True, None)),
    ],
)
def test_inconsistent_shapes_are_refused(kernel, arguments):
    with pytest.raises(ValueError):
        kernel(*arguments)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("index", [-1, 64, 2**40])
def test_pooling_indices_are_checked(dtype, index):
    indices = np.zeros((2, 2, 4, 4), np.int64)
    indices[1, 0, 2, 3] = index
    with pytest.raises(IndexError, match="outside its plane"):
        backends.max_pool_grad(np.ones(indices.shape, dtype), indices, (2, 2, 8, 8))


def test_a_compiled_update_still_checks_its_operands(eager_fusion):
    update = fusion.fused_update(lambda xp, g, p, lr: (p - lr * g,), 1)
    for _ in range(2):
        update(ones(9), ones(9), 0.1)
    with pytest.raises(ValueError, match="does not fit"):
        update(ones(8), ones(9), 0.1)
    frozen = ones(9)
    frozen.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        update(ones(9), frozen, 0.1)


def unaligned(array):
    """The same values as a field of packed records, whose strides are not whole elements."""
    records = np.zeros(array.shape, [("gap", np.uint8), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


@pytest.mark.parametrize(
    "convert",
    [
        unaligned,
        *(lambda array, to=to: array.astype(to) for to in (">f4", np.float16, np.complex64, np.int64)),
    ],
)
def test_other_dtypes_and_layouts(convert, launches, rng):
    shapes = (2, 2, 7, 6), (3, 2, 3, 3), (3,), (40, 40)
    x, weight, bias, square = (rng.integers(-1, 2, shape).astype(np.float32) for shape in shapes)
    actual = [
        *cases.convolve(x, weight, bias, PLAIN, convert),
        backends.matmul(convert(square), convert(square)),
    ]
    assert convert is unaligned or not launches
    for got, wanted in zip(actual, [*cases.convolve(x, weight, bias, PLAIN), square @ square]):
        np.testing.assert_array_equal(got, wanted)


def test_empty_operands():
    np.testing.assert_array_equal(backends.matmul(ones(300, 0), ones(0, 300), ones(300)), ones(300, 300))
    assert backends.matmul(ones(0, 300, 300), ones(300, 300)).shape == (0, 300, 300)
    out, input_grad, weight_grad, bias_grad = cases.convolve(ones(0, 2, 8, 8), ones(4, 2, 3, 3), ones(4), PLAIN)
    assert (out.shape, input_grad.shape) == ((0, 4, 6, 6), (0, 2, 8, 8))
    cases.assert_close([weight_grad, bias_grad], [0 * ones(4, 2, 3, 3), 0 * ones(4)])
    assert [len(each) for each in cases.pool(ones(0, 2, 8, 8), *HALVING, (1, 1), False)] == [0] * 5
