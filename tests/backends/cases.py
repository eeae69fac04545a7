"""Awkward sizes and layouts, shared by the tests of the portable and the native kernels."""

import numpy as np

from mutagrad import backends

# input, weight, stride, padding, dilation, groups
CONVOLUTIONS = [
    ((3, 150, 9, 7), (29, 150, 1, 1), (1, 1), (0, 0), (1, 1), 1),
    ((1, 20, 12, 11), (45, 20, 3, 3), (1, 1), (1, 1), (1, 1), 1),
    ((5, 3, 17, 19), (7, 3, 5, 5), (1, 1), (0, 0), (1, 1), 1),
    ((2, 9, 40, 37), (13, 9, 3, 3), (1, 1), (1, 1), (1, 1), 1),
    ((3, 4, 13, 11), (6, 2, 3, 2), (2, 3), (2, 1), (2, 1), 2),
    ((2, 5, 9, 21), (5, 1, 3, 3), (2, 1), (1, 4), (1, 3), 5),
    ((1, 2, 70, 66), (3, 2, 1, 1), (2, 2), (0, 3), (1, 1), 1),
    ((2, 3, 1, 2), (2, 3, 3, 4), (1, 2), (3, 2), (1, 1), 1),
    ((5, 70, 12, 14), (50, 70, 5, 5), (1, 1), (0, 1), (1, 1), 1),
    ((1, 22, 30, 11), (96, 11, 3, 4), (2, 2), (2, 5), (1, 3), 2),
    ((3, 4, 50), (6, 2, 4), (3,), (2,), (2,), 2),
]
DEPTHWISE_CONVOLUTIONS = [
    ((3, 19, 7, 9), (19, 1, 3, 3), (1, 1), (1, 1), (1, 1), 19),
    ((2, 9, 61, 50), (9, 1, 3, 4), (2, 3), (1, 4), (1, 2), 9),
    ((7, 8, 2, 3), (8, 1, 5, 2), (3, 1), (4, 0), (1, 1), 8),
    ((1, 33, 90), (33, 1, 1), (4,), (0,), (1,), 33),
]
UNFOLDED_CONVOLUTIONS = [
    ((9, 33, 4, 5), (37, 33, 3, 3), (2, 2), (1, 1), (1, 1), 1),
    ((70, 16, 3, 4), (40, 16, 3, 3), (1, 1), (0, 0), (1, 1), 1),
    ((2, 4, 9, 8, 10), (10, 2, 2, 3, 3), (1, 2, 1), (1, 0, 2), (2, 1, 1), 2),
    ((2, 3, 5, 4, 6), (4, 3, 3, 2, 2), (2, 1, 2), (3, 0, 1), (1, 1, 1), 1),
    ((2, 3, 7, 4, 5), (4, 3, 2, 1, 1), (2, 1, 1), (1, 0, 0), (2, 1, 1), 1),
]
WINOGRAD_CONVOLUTIONS = [
    ((3, 16, 13, 18), (32, 16, 3, 3), (1, 1), (1, 1), (1, 1), 1),
    ((9, 11, 14, 9), (21, 11, 5, 5), (1, 1), (0, 1), (1, 1), 1),
    ((1, 9, 53, 70), (8, 9, 3, 3), (1, 1), (2, 0), (1, 1), 1),
    ((2, 130, 3, 5), (40, 130, 4, 4), (1, 1), (3, 1), (1, 1), 1),
    ((4, 24, 12, 7), (128, 24, 2, 2), (1, 1), (0, 0), (1, 1), 1),
]
# input, kernel, stride, padding, dilation, ceil_mode
POOLINGS = [
    ((3, 7, 12, 14), (2, 2), (2, 2), (0, 0), (1, 1), False),
    ((9, 11, 21, 19), (3, 3), (2, 2), (1, 1), (1, 1), True),
    ((1, 3, 9, 10), (3, 2), (1, 3), (1, 1), (2, 3), True),
    ((2, 1, 5, 5), (5, 5), (5, 5), (0, 0), (1, 1), False),
    ((2, 5, 23), (4,), (3,), (2,), (1,), True),
    ((2, 2, 5, 6, 7), (2, 3, 2), (2, 1, 3), (1, 1, 0), (2, 1, 1), True),
]
# input, output size
ADAPTIVE_POOLINGS = [((3, 3, 11, 5), (4, 7)), ((1, 2, 5, 6, 7), (3, 1, 4))]


def scrambled(array):
    """The same values, laid out backwards, transposed and with gaps."""
    memory = np.full([2 * size for size in reversed(array.shape)], np.nan, array.dtype)
    view = memory[(slice(None, None, -2),) * array.ndim].T
    view[...] = array
    return view


def convolve(x, weight, bias, options, arrange=np.asarray):
    """All the passes of a convolution. The result serves as its own gradient."""
    x, weight = arrange(x), arrange(weight)
    out = backends.conv(x, weight, None if bias is None else arrange(bias), *options)
    return (
        out,
        backends.conv_input_grad(arrange(out), weight, x.shape, *options),
        backends.conv_weight_grad(arrange(out), x, weight.shape, *options),
        backends.conv_bias_grad(arrange(out)),
    )


def pool(x, kernel, stride, padding, dilation, ceil_mode, count_include_pad=False, divisor=None):
    """All the passes of both poolings. Each result serves as its own gradient."""
    maxima, indices = backends.max_pool(x, kernel, stride, padding, dilation, ceil_mode)
    options = kernel, stride, padding, ceil_mode, count_include_pad, divisor
    means = backends.avg_pool(x, *options)
    max_grad = backends.max_pool_grad(maxima, indices, x.shape)
    (alone,) = backends.max_pool(x, kernel, stride, padding, dilation, ceil_mode, indexed=False)
    np.testing.assert_array_equal(alone, maxima)
    return maxima, indices, max_grad, means, backends.avg_pool_grad(means, x.shape, *options)


def pool_adaptively(x, size):
    """The same for adaptive poolings."""
    means = backends.adaptive_avg_pool(x, size)
    return *backends.adaptive_max_pool(x, size), means, backends.adaptive_avg_pool_grad(means, x.shape)


def with_ties(rng, shape, dtype):
    """Few distinct values, among them NaN and whole windows of minus infinity."""
    x = rng.choice([-np.inf, -1, 0, 1, 2, np.nan], shape, p=[0.3, 0.2, 0.2, 0.15, 0.1, 0.05]).astype(dtype)
    x[0, 0] = -np.inf
    return x


def assert_close(actual, expected):
    """Equal up to rounding, relative to the largest element."""
    for got, wanted in zip(actual, expected, strict=True):
        assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
        assert got.flags.c_contiguous
        if got.dtype.kind in "iu":
            np.testing.assert_array_equal(got, wanted)
        else:
            scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            np.testing.assert_allclose(got, wanted, rtol=0, atol=40 * np.finfo(got.dtype).eps * scale)
