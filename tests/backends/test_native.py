"""Each native kernel against its portable definition, on every target."""

import ctypes
import mmap
from functools import partial

import numpy as np
import pytest
from backends import cases, sequences

import mutagrad
from mutagrad import backends
from mutagrad.backends import (
    borders,
    convolution,
    copies,
    likelihood,
    lines,
    normalization,
    reductions,
    resampling,
    settings,
    softmax,
)
from mutagrad.backends.native import capi, jit, winograd
from mutagrad.linalg import _lapack

DTYPES = [np.float32, np.float64]
# the shapes of a, b and the bias
PRODUCTS = [
    ((37, 45), (45, 53), (53,)),
    ((203, 601), (601, 70), (70,)),
    ((5, 1100), (1100, 7), None),
    ((450, 40), (40, 600), (450, 1)),
    ((1000, 1), (1, 33), (33,)),
    ((701, 400), (400, 1), (1,)),
    ((1, 400), (400, 701), None),
    ((3, 1, 17, 30), (4, 30, 19), (19,)),
    ((6, 5, 9, 20), (20, 35), ()),
    ((50, 1, 40), (40, 33), None),
    ((3, 4203), (4203, 77), (77,)),
    ((130, 2), (2, 299), None),
    ((21, 901), (901, 35), None),
    ((7, 90, 61), (7, 61, 1), None),
    ((3, 701, 3, 2), (3, 1, 2, 4), None),
    ((901, 1, 37), (901, 37, 1), None),
    ((263, 517), (517, 1043), (1043,)),  # these two are wide enough to read `a` from a copy
    ((2, 261, 7), (2, 7, 270), None),
    *[((19, depth), (depth, columns), (columns,)) for depth in (200, 530) for columns in (9, 20, 40, 50, 65, 103)],
]


def transposed(array):
    return np.ascontiguousarray(array.swapaxes(-1, -2)).swapaxes(-1, -2)


@pytest.fixture
def compare(launches, use_target):
    """Checks that `run()` is native, and that it agrees with the portable definitions."""

    def check(run, at_least):
        chosen, before = settings.target(), len(launches)
        actual = backends.kernel_context().run(run)
        assert len(launches) - before >= at_least
        use_target(None)
        expected = backends.kernel_context().run(run)
        use_target(chosen)
        cases.assert_close(actual, expected)

    return check


def compare_products(compare, rng, dtype, arrangements):
    for shapes in PRODUCTS:
        a, b, bias = (None if shape is None else rng.standard_normal(shape, dtype) for shape in shapes)
        for left, right in arrangements:
            compare(lambda operands=(left(a), right(b), bias): [backends.matmul(*operands)], 1)  # noqa: B008


def compare_convolutions(compare, rng, dtype, convolutions, arrange):
    for number, (input_shape, weight_shape, *options) in enumerate(convolutions):
        x, weight, bias = (rng.standard_normal(s, dtype) for s in (input_shape, weight_shape, weight_shape[:1]))
        arguments = x, weight, None if number % 2 else bias, options, arrange
        compare(lambda arguments=arguments: cases.convolve(*arguments), 3)


def compare_poolings(compare, rng, dtype):
    for shape, *options in cases.POOLINGS:
        for x in (cases.scrambled(rng.standard_normal(shape, dtype)), cases.with_ties(rng, shape, dtype)):
            compare(lambda arguments=(x, *options): cases.pool(*arguments), 3)
    for shape, size in cases.ADAPTIVE_POOLINGS:
        for x in (rng.standard_normal(shape, dtype), cases.with_ties(rng, shape, dtype)):
            compare(partial(cases.pool_adaptively, x, size), 3)


@pytest.mark.parametrize("dtype", DTYPES)
def test_matmul(target, dtype, compare, rng):
    same, scrambled = np.asarray, cases.scrambled
    arrangements = [(same, same), (same, transposed), (transposed, same), (scrambled, scrambled)]
    compare_products(compare, rng, dtype, arrangements)
    a, b = np.broadcast_to(dtype(2), (64, 70)), np.broadcast_to(rng.standard_normal((70, 1), dtype), (70, 40))
    compare(lambda: [backends.matmul(a, b, b[:40, 0][::-1])], 1)


@pytest.mark.parametrize(("dtype", "arrange"), [(np.float32, np.asarray), (np.float64, cases.scrambled)])
def test_convolution(target, dtype, arrange, compare, rng):
    compare_convolutions(compare, rng, dtype, cases.CONVOLUTIONS + cases.UNFOLDED_CONVOLUTIONS, arrange)
    compare_convolutions(compare, rng, dtype, cases.DEPTHWISE_CONVOLUTIONS, arrange)


@pytest.fixture
def always_winograd(monkeypatch, use_target):
    """Winograd's algorithm is chosen for small sizes too. Gives the results of its passes."""
    results = []

    def recorded(function):
        return lambda *operands: results.append(function(*operands)) or results[-1]

    monkeypatch.setattr(convolution, "LARGE", 0)
    monkeypatch.setattr(winograd, "pays", lambda *_: True)
    for name in ("conv", "conv_input_grad", "conv_weight_grad"):
        monkeypatch.setattr(winograd, name, recorded(getattr(winograd, name)))
    use_target(settings.target())  # forgets the choices made so far
    return results


@pytest.mark.parametrize(("dtype", "arrange"), [(np.float32, np.asarray), (np.float64, cases.scrambled)])
def test_winograd(target, dtype, arrange, always_winograd, compare, rng):
    convolutions = cases.WINOGRAD_CONVOLUTIONS[: None if dtype is np.float32 else 2]
    compare_convolutions(compare, rng, dtype, convolutions, arrange)
    assert sum(result is not None for result in always_winograd) == 3 * len(convolutions)


@pytest.mark.parametrize("value", [np.nan, np.inf, 3e38])
def test_winograd_leaves_what_is_not_finite_to_the_direct_kernels(value, always_winograd, monkeypatch, rng):
    for input_shape, weight_shape, *options in cases.WINOGRAD_CONVOLUTIONS[:2]:
        x, weight = (rng.standard_normal(shape, np.float32) for shape in (input_shape, weight_shape))
        x[1, :, 7, 6] = value
        run = partial(backends.kernel_context().run, cases.convolve, x, weight, None, options)
        with monkeypatch.context() as patch:
            patch.setattr(convolution, "_special", lambda *_: None)
            expected = run()
        np.testing.assert_equal(run(), expected)
    assert always_winograd == [None] * 6


def random_convolutions(rng, count):
    for _ in range(count):
        kernel, stride, dilation = (rng.integers(1, limit, 2) for limit in (6, 4, 4))
        padding, (batch, groups, channels, filters) = (
            rng.integers(0, 5, 2),
            rng.integers(1, [5, 4, 9, 31]).tolist(),
        )
        size = np.maximum((kernel - 1) * dilation + 1 - 2 * padding, 1) + rng.integers(0, rng.choice([4, 50]), 2)
        size, kernel, *options = (tuple(each.tolist()) for each in (size, kernel, stride, padding, dilation))
        yield (batch, groups * channels, *size), (groups * filters, channels, *kernel), *options, groups


@pytest.mark.parametrize("dtype", DTYPES)
def test_pooling(target, dtype, compare, rng):
    compare_poolings(compare, rng, dtype)


def normalise(grouping, x, g, weight, bias):
    out, *statistics = normalization.normalised(x, weight, bias, grouping, 1e-3)
    results = out, *statistics, *normalization.normalised_grads(g, x, weight, *statistics, grouping, 1e-3, False)
    if not grouping.across:
        return results
    frozen = normalization.normalised(g, weight, bias, grouping, 0.5, *statistics)[0]
    return *results, frozen, *normalization.normalised_grads(g, x, weight, *statistics, grouping, 0.5, True)


GROUPINGS = [
    *(normalization.by_layer(shape, 1) for shape in [(301, 77), (2, 4099), (900, 5)]),
    *map(normalization.by_batch, [(5, 19, 45), (1, 2, 2500), (150, 37), (700, 3, 2), (300, 7), (70, 1100)]),
    *(normalization.by_group(shape, 3) for shape in [(5, 12, 1100), (290, 6, 7), (400, 51)]),
    normalization.by_layer((301, 77), 1, False),
]


def compare_normalisations(compare, rng, dtype, arrange):
    for number, grouping in enumerate(GROUPINGS):
        shapes = [grouping.shape] * 2 + [grouping.parameters] * 2
        x, g, *parameters = (arrange(rng.standard_normal(shape, dtype)) for shape in shapes)
        x += 1  # a mean that cancels to nearly zero has no digits to compare
        operands = (x, g, None, None) if number % 3 == 2 else (x, g, *parameters)
        compare(partial(normalise, grouping, *operands), 2)


def classify(x, g, target, weight, reduction):
    """Both passes of both softmaxes over dimension 1, and of the likelihood."""
    results = [softmax.softmax(x, (1,), log) for log in (False, True)]
    for log, out in enumerate(results[:2]):
        expected = g - np.exp(out) * g.sum(1, keepdims=True) if log else out * (g - (g * out).sum(1, keepdims=True))
        results.append(softmax.softmax_grad(g, out, (1,), log) if settings.target() else expected)
    loss = likelihood.nll(x, target, weight, 2, reduction)
    return *results, loss, likelihood.nll_grad(loss, target, weight, x.shape, 2, reduction)


def compare_classifications(compare, rng, dtype, arrange):
    shapes = (37, 10), (3, 1030), (2, 70, 3, 7), (1, 5, 1100), (40, 4, 2), (9, 3)
    for number, (shape, reduction) in enumerate(zip(shapes, ["mean", "sum", "none"] * 2)):
        x, g = (arrange(rng.standard_normal(shape, dtype)) for _ in range(2))
        weight = arrange(rng.random(shape[1], dtype)) if number % 2 else None
        compare(partial(classify, x, g, rng.integers(0, shape[1], shape[:1] + shape[2:]), weight, reduction), 6)


@pytest.mark.parametrize(("dtype", "arrange"), [(np.float32, np.asarray), (np.float64, cases.scrambled)])
def test_classification(target, dtype, arrange, compare, rng):
    compare_classifications(compare, rng, dtype, arrange)
    for wrong in -1, 3:
        with pytest.raises(IndexError, match=f"Target {wrong} is out of bounds"):
            likelihood.nll(np.ones((2, 3), dtype), np.array([0, wrong]), None, -100, "none")


@pytest.mark.parametrize(("dtype", "arrange"), [(np.float32, np.asarray), (np.float64, cases.scrambled)])
def test_normalisation(target, dtype, arrange, compare, rng):
    compare_normalisations(compare, rng, dtype, arrange)


def test_sequences(target, compare, rng):
    sequences.compare_all(compare, rng, np.float32, cases.scrambled)


@pytest.mark.parametrize("target", ["baseline"], indirect=True)
def test_sequences_in_vectors_of_two(target, compare, rng):
    sequences.compare_all(compare, rng, np.float64, np.asarray)


def align(scores, labels, durations, lengths):
    """Both passes of `ctc_loss`, which runs its definition where there is no kernel."""
    x = mutagrad.tensor(scores, requires_grad=True)
    loss = mutagrad.nn.functional.ctc_loss(x, mutagrad.tensor(labels), durations, lengths, 1, "none", True)
    loss.backward(loss.detach())
    return loss.detach().numpy(), x.grad.numpy()


def compare_alignments(compare, rng, dtype):
    scores = rng.standard_normal((14, 5, 4), dtype) / 2
    scores[3, 0, 2] = -np.inf
    labels = np.array([[0, 2, 2, 3, 0, 3, 2, 0, 0]] * 5)
    compare(partial(align, scores, labels, [14, 9, 0, 5, 3], [9, 4, 0, 0, 3]), 2)


@pytest.mark.parametrize(("target", "dtype"), [("wide", np.float32), ("baseline", np.float64)], indirect=["target"])
def test_alignments(target, dtype, compare, rng):
    compare_alignments(compare, rng, dtype)


def compare_moves(compare, rng):
    x = rng.standard_normal((5, 131, 203), np.float32)
    matrix = resampling.sparse(np.array([0, 2, 2]), np.array([0, 1, 4]), np.ones(3, x.dtype), 3, 5)
    compare(lambda: [copies.converted(x, np.dtype(float), "C"), copies.copied(x[..., :3].T.repeat(9, 2).T, "C")], 2)
    compare(lambda: [reductions.variance(x, dims, False, 3, True) for dims in ((0,), (2,), (0, 2))], 3)
    compare(lambda: [resampling.times(matrix, x, 0), resampling.times(matrix, x[:3, :, :5].copy(), 2)], 2)
    for mode, margins in ("reflect", ((2, 0), (-1, 3), (9, 2))), ("replicate", ((3, -204),)), ("circular", ((0, 5),)):
        compare(lambda at=(mode, margins): [padded := borders.pad(x, *at), borders.pad_grad(padded, *at)], 2)
    compare(lambda: [lines.search(np.sort(x[0, 0]), x, False).astype(x.dtype)], 1)


def compare_gaps_and_systems(compare, rng):
    x, a = rng.standard_normal((2, 131, 203), np.float32), rng.standard_normal((301, 3, 5), np.float32)
    compare(lambda: [reductions.total(x[..., :150], dims, False) for dims in ((1,), (2,), (0, 1, 2))], 3)
    compare(lambda: [reductions.dots(x[0, :, 1:], x[1, :, 1:], (1,))], 1)
    matrices, sides = a[..., :3] + 5 * np.eye(3, dtype=a.dtype)[::-1], a[..., 3:]
    compare(lambda: [_lapack.solve(matrices, sides)[0], _lapack.det(matrices)], 2)
    compare(lambda: [_lapack.solve_triangular(matrices, sides, upper, True) for upper in (False, True)], 2)


def fenced(size, at_end):
    """Bytes that begin or end at a page which cannot be touched, and that read as NaN."""
    pages = -(-size // mmap.PAGESIZE)
    memory = np.frombuffer(mmap.mmap(-1, (pages + 2) * mmap.PAGESIZE), np.uint8)
    memory.fill(0xFF)
    for fence in (memory[: mmap.PAGESIZE], memory[-mmap.PAGESIZE :]):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(fence.ctypes.data), mmap.PAGESIZE, 0) == 0
    start = (pages + 1) * mmap.PAGESIZE - size if at_end else mmap.PAGESIZE
    return memory[start : start + size]


def spanned(array):
    """All the memory from an array's first element to its last, gaps included."""
    low, high = np.lib.array_utils.byte_bounds(array)
    forwards = array[(*(slice(None, None, -1 if stride < 0 else 1) for stride in array.strides), ...)]
    return np.lib.stride_tricks.as_strided(forwards, ((high - low) // array.itemsize,), (array.itemsize,))


@pytest.mark.parametrize("at_end", [False, True])
def test_kernels_stay_inside_their_arrays(target, at_end, monkeypatch, compare, launches, rng, request):
    """Runs plans with every operand, their sizes and their scratch memory up against a fence."""

    def run(packed, *arrays):
        address, items, _, scratch_bytes = packed[:4].tolist()
        kernel = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 5)(address)
        firsts = [array.ctypes.data - np.lib.array_utils.byte_bounds(array)[0] for array in arrays]
        arrays, scratch = (*map(spanned, arrays), packed[4:]), fenced(scratch_bytes, at_end)
        placed = [fenced(array.nbytes, at_end).view(array.dtype) for array in arrays]
        for copy, array in zip(placed, arrays):
            copy[:] = array
        addresses = np.array([copy.ctypes.data for copy in placed]) + np.array([*firsts, 0])
        kernel(addresses[-1], addresses.ctypes.data, 0, items, scratch.ctypes.data)
        for copy, array in zip(placed, arrays):
            if array.flags.writeable:
                array[:] = copy
        launches.append(address)
        return True

    monkeypatch.setattr(capi, "builtin", lambda *_: run)
    compare_products(compare, rng, np.float32, [(np.asarray, transposed), (transposed, np.asarray)])
    convolutions = [*cases.CONVOLUTIONS, *cases.DEPTHWISE_CONVOLUTIONS, *random_convolutions(rng, 12)]
    compare_convolutions(compare, rng, np.float32, convolutions, np.asarray)
    compare_poolings(compare, rng, np.float32)
    sequences.compare_all(compare, rng, np.float32, np.asarray)
    compare_normalisations(compare, rng, np.float32, np.asarray)
    compare_classifications(compare, rng, np.float32, np.asarray)
    compare_moves(compare, rng)
    compare_gaps_and_systems(compare, rng)
    if target == settings.find_target("host"):
        compare_alignments(compare, rng, np.float32)
    request.getfixturevalue("always_winograd")
    compare_convolutions(compare, rng, np.float32, cases.WINOGRAD_CONVOLUTIONS[1:3], np.asarray)


def test_changing_shapes_do_not_keep_compiling(compare, monkeypatch, rng):
    compiled, compile_function = [], jit.compile_function
    monkeypatch.setattr(jit, "compile_function", lambda *args: compiled.append(args) or compile_function(*args))
    compare_convolutions(compare, rng, np.float32, random_convolutions(rng, 100), np.asarray)
    assert len(compiled) < 25
