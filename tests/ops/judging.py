"""Running a function on both libraries, and comparing what comes out."""

import warnings
import zlib
from contextlib import contextmanager

import numpy as np
import torch

import mutagrad

TOLERANCES = {"float16": 1e-2, "float32": 2e-5, "complex64": 2e-5, "float64": 1e-9, "complex128": 1e-9}
ERRORS = (RuntimeError, ValueError, TypeError, IndexError, OverflowError)

torch.set_num_threads(1)


def generator(*names):
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def tensor(library, array, requires_grad=False):
    return library.tensor(np.asarray(array), requires_grad=requires_grad)


def array(value):
    """The values of a tensor of either library, or of a plain result."""
    if not hasattr(value, "detach"):
        return np.asarray(value)
    return value.detach().clone().resolve_conj().resolve_neg().numpy()


def outputs(result):
    return list(result) if isinstance(result, tuple | list) else [result]


def assert_close(ours, theirs, slack=1):
    ours, theirs = array(ours), array(theirs)
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), f"{ours!r}, and not {theirs!r}"
    tolerance = TOLERANCES.get(theirs.dtype.name, 0) * slack
    if theirs.dtype.kind == "c":  # which part of an infinite result is NaN depends on the C library
        ours, theirs = (np.where(np.isfinite(values), values, np.nan) for values in (ours, theirs))
    with np.errstate(all="ignore"):
        close = np.allclose(ours, theirs, tolerance, tolerance, True) if tolerance else np.array_equal(ours, theirs)
    assert close, f"mutagrad gives\n{ours}\nand not\n{theirs}"


def assert_all_close(ours, theirs, slack=1):
    ours, theirs = outputs(ours), outputs(theirs)
    assert len(ours) == len(theirs)
    for mine, expected in zip(ours, theirs):
        assert_close(mine, expected, slack)


def attempt(function, library):
    """The result of `function(library)`, or the error that it raised."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            return function(library)
        except ERRORS as error:
            return error


def on_both(function):
    """The results of mutagrad and PyTorch. None where both refuse alike, or PyTorch only lacks a kernel."""
    ours, theirs = attempt(function, mutagrad), attempt(function, torch)
    if not isinstance(theirs, Exception):
        if isinstance(ours, Exception):
            raise AssertionError(f"only mutagrad raises {ours!r}") from ours
        return ours, theirs
    if isinstance(theirs, NotImplementedError) or "not implemented" in str(theirs):
        assert isinstance(ours, RuntimeError) or not isinstance(ours, Exception), f"{ours!r}, not {theirs!r}"
    else:
        assert isinstance(ours, type(theirs)), f"PyTorch raises {theirs!r}, but mutagrad gives {ours!r}"
    return None


@contextmanager
def noted(*note):
    """Say which of many variants failed."""
    try:
        yield
    except Exception as error:
        error.add_note("with " + " ".join(map(str, note)))
        raise


def noise(rng, like):
    values = rng.uniform(0.5, 1.5, like.shape) * rng.choice([-1, 1], like.shape)
    return np.asarray(values + 1j * rng.uniform(-1, 1, like.shape) if like.dtype.kind == "c" else values, like.dtype)


def inexact(result):
    return [out for out in outputs(result) if hasattr(out, "detach") and (out.is_floating_point() or out.is_complex())]


def weights_for(library, results):
    """The gradients to start a backward with. They are the same for both libraries."""
    rng = generator("weights")
    return [tensor(library, noise(rng, array(out))) for out in results]


def gradients(library, results, leaves, weights=None, create_graph=False):
    """The gradient of each leaf, with zeros for one that is not reached."""
    pairs = [pair for pair in zip(results, weights or weights_for(library, results)) if pair[0].requires_grad]
    grads = [None] * len(leaves)
    if pairs:
        results, weights = zip(*pairs)
        grads = library.autograd.grad(results, leaves, weights, allow_unused=True, create_graph=create_graph)
    return [library.zeros_like(leaf) if grad is None else grad for grad, leaf in zip(grads, leaves)]


def assert_matches_differences(function, points, slack=1, step=1e-6):
    """Compare mutagrad's gradient of `function(*leaves)` with the slope along a random direction for each leaf."""

    def leaves_at(arrays):
        return [tensor(mutagrad, values, True) for values in arrays]

    def height(position, shift):
        moved = leaves_at([point + shift if n == position else point for n, point in enumerate(points)])
        return sum(np.vdot(weight, array(out)).real for weight, out in zip(weights, inexact(function(*moved))))

    leaves, rng = leaves_at(points), generator("directions")
    results = inexact(function(*leaves))
    weights = [array(weight) for weight in weights_for(mutagrad, results)]
    for position, grad in enumerate(gradients(mutagrad, results, leaves)):
        direction = noise(rng, points[position])
        slope = (height(position, step * direction) - height(position, -step * direction)) / (2 * step)
        claimed = np.vdot(array(grad), direction).real
        close = abs(claimed - slope) <= 1e-5 * slack * (1 + abs(slope))
        assert close or not np.isfinite(slope), f"operand {position} has slope {slope}, but backward gives {claimed}"
