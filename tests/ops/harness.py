"""The checks that every entry of a catalogue goes through, with PyTorch and finite differences as the judges.

A catalogue is a module `tests/<area>/catalogue*.py` with a list `CASES`, and a test beside it:

    from ops.harness import Fixed, X, call, case, trials

    CASES = [
        call("nn.functional.softplus", X(2, 3), beta=2),
        call("gather", X(2, 3), 1, Fixed([[0], [2]]), but={"grad_fn": "the reason"}),
        case("log of a square", lambda torch, x: (x * x).log(), X(2, 3, domain=(1, 2))),
    ]

    @pytest.mark.parametrize(("check", "entry"), trials(CASES))
    def test_op(check, entry):
        check(entry)

test_coverage.py finds such modules, and fails for a declared op that none of them runs.
"""

import itertools
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from ops.entries import Case, Fixed, X, call, case
from ops.judging import (
    array,
    assert_all_close,
    assert_matches_differences,
    attempt,
    generator,
    gradients,
    inexact,
    noise,
    noted,
    on_both,
    outputs,
    tensor,
    weights_for,
)

import mutagrad
from mutagrad.autograd import forward_ad

__all__ = ["Case", "Fixed", "X", "call", "case", "trials"]

DTYPES = "bool uint8 int8 int16 int32 int64 float16 float32 float64 complex64 complex128".split()  # noqa: SIM905


def _transposed(x):
    order = tuple(reversed(range(x.ndim)))
    return x.permute(order).contiguous().permute(order)


LAYOUTS = {
    "contiguous": lambda library, x: x.clone(),
    "transposed": lambda library, x: _transposed(x),
    "strided": lambda library, x: library.stack([x, x], -1)[..., 1],
    "expanded": lambda library, x: x[:1].expand(x.shape) if x.ndim else x,
}


class Sample:
    """An entry with values for its operands. Its layout is applied to the leaves, so gradients pass through it."""

    def __init__(self, entry, dtype="float64", layout="contiguous"):
        rng = generator(entry.name, dtype)
        self.entry, self.layout = entry, LAYOUTS[layout]
        self.arrays = [operand.draw(rng, dtype) for operand in entry.operands]
        self.wanted = [n for n, x in enumerate(entry.operands) if x.grad and self.arrays[n].dtype.kind in "fc"]
        self.points = [self.arrays[n] for n in self.wanted]

    def leaves(self, library):
        return [tensor(library, point, True) for point in self.points]

    def inputs(self, library, leaves=()):
        given = dict(zip(self.wanted, leaves))
        tensors = [given[n] if n in given else tensor(library, values) for n, values in enumerate(self.arrays)]
        return [self.layout(library, x) if isinstance(spec, X) else x for x, spec in zip(tensors, self.entry.operands)]

    def run(self, library, *leaves):
        return self.entry.function(library, *self.inputs(library, leaves))

    def grads(self, library, create_graph=False):
        leaves = self.leaves(library)
        return gradients(library, inexact(self.run(library, *leaves)), leaves, create_graph=create_graph)


def _variants(entry):
    """The entry in each layout, and with its operands resized. PyTorch may refuse those; then so must we."""
    shapes = [operand.shape for operand in entry.operands]
    variants = [(layout, entry, layout) for layout in LAYOUTS]
    if shapes and shapes[0]:  # the first size of the first operand becomes 0 wherever it appears
        empty = [tuple(0 if size == shapes[0][0] else size for size in shape) for shape in shapes]
        variants.append(("empty", entry.resized(empty), "contiguous"))
    variants.append(("0-d", entry.resized([()] * len(shapes)), "contiguous"))
    for n, shape in enumerate(shapes if len(shapes) > 1 else ()):
        if shape and isinstance(entry.operands[n], X):
            smaller = (*shape[:-1], 1) if n % 2 else shape[1:]
            variants.append(("broadcasting", entry.resized([*shapes[:n], smaller, *shapes[n + 1 :]]), "contiguous"))
    return [variant for variant in variants if variant[0] not in entry.but]


def _memory(value):
    return value.detach().resolve_conj().numpy()


def _relations(result, inputs):
    """For each output and input: whether they are one object, share memory, and the output counts as a view."""
    tensors = [out for out in outputs(result) if hasattr(out, "detach")]
    return [(out is x, np.shares_memory(_memory(out), _memory(x)), out._is_view()) for out in tensors for x in inputs]


def _strides(result):
    """Those that decide whether a later `view` succeeds."""
    tensors = [out for out in outputs(result) if hasattr(out, "detach") and out.numel()]
    return [[step for step, size in zip(out.stride(), out.shape) if size > 1] for out in tensors]


def _same_values(sample):
    """Compare one call. False if PyTorch does not run it."""

    def observe(library):
        inputs = sample.inputs(library)
        return sample.entry.function(library, *inputs), inputs

    if (pair := on_both(observe)) is None:
        return False
    (ours, our_inputs), (theirs, their_inputs) = pair
    assert_all_close(ours, theirs, sample.entry.slack)
    assert_all_close(our_inputs, their_inputs, sample.entry.slack)
    if "aliasing" not in sample.entry.but:
        assert _relations(ours, our_inputs) == _relations(theirs, their_inputs), "aliasing differs"
    if "strides" not in sample.entry.but:
        assert _strides(ours) == _strides(theirs), f"strides {_strides(ours)}, and not {_strides(theirs)}"
    return True


def _same_gradients(sample):
    """Compare with PyTorch's gradients. False if it has none."""
    if not sample.wanted or isinstance(theirs := attempt(sample.grads, torch), Exception):
        return False
    ours = attempt(sample.grads, mutagrad)
    if isinstance(ours, Exception):
        raise ours
    if "gradient" not in sample.entry.but:
        assert_all_close(ours, theirs, 4 * sample.entry.slack)
    return True


def _right_derivatives(sample):
    entry = sample.entry
    if not _same_gradients(sample):
        return
    assert_all_close(sample.grads(mutagrad, create_graph=True), sample.grads(mutagrad), entry.slack)
    if "finite_differences" in entry.but:
        return
    assert_matches_differences(partial(sample.run, mutagrad), sample.points, entry.slack)
    if "second_derivative" in entry.but:
        return

    def backward(*tensors):
        leaves, weights = tensors[: len(sample.points)], tensors[len(sample.points) :]
        return gradients(mutagrad, inexact(sample.run(mutagrad, *leaves)), leaves, weights, create_graph=True)

    weights = [noise(generator("second"), array(out)) for out in inexact(sample.run(mutagrad))]
    with noted("the second derivative"):
        assert_matches_differences(backward, sample.points + weights, entry.slack)


def dtypes(entry):
    """Values, dtypes, errors and gradients in every dtype."""
    ran = False
    for dtype in DTYPES:
        with noted(dtype):
            if dtype not in entry.but and _same_values(sample := Sample(entry, dtype)):
                ran = True
                (_right_derivatives if dtype == "complex128" else _same_gradients)(sample)
    assert ran, f"PyTorch runs this entry in no dtype: {attempt(Sample(entry).run, torch)!r}"


def layouts(entry):
    """Values, aliasing, strides and two orders of derivatives, on each layout and on degenerate shapes."""
    for name, variant, layout in _variants(entry):
        with noted(name, [operand.shape for operand in variant.operands]):
            if _same_values(sample := Sample(variant, layout=layout)):
                _right_derivatives(sample)


def exact_results(entry):
    """Integer and Boolean results have no history, whatever the operands require."""
    for dtype in "float32", "float64":
        sample = Sample(entry, dtype)
        if not isinstance(result := attempt(lambda m, s=sample: s.run(m, *s.leaves(m)), mutagrad), Exception):
            tracked = [out for out in outputs(result) if getattr(out, "requires_grad", False)]
            assert all(out.is_floating_point() or out.is_complex() for out in tracked), dtype


def forward_mode(entry):
    """Forward mode agrees with backward: weights times (J v) is (weights times J) v."""
    for dtype in "float64", "complex128":
        sample = Sample(entry, dtype, "transposed")
        if dtype in entry.but or not sample.wanted or isinstance(grads := attempt(sample.grads, mutagrad), Exception):
            continue
        directions = [noise(generator("tangents", n), point) for n, point in enumerate(sample.points)]
        with forward_ad.dual_level(), noted(dtype):
            pairs = zip(sample.points, directions)
            duals = [forward_ad.make_dual(tensor(mutagrad, point), tensor(mutagrad, v)) for point, v in pairs]
            results = inexact(sample.run(mutagrad, *duals))
            tangents = [forward_ad.unpack_dual(out).tangent for out in results]
        weights = weights_for(mutagrad, results)
        pushed = sum(np.vdot(array(w), array(t)).real for w, t in zip(weights, tangents) if t is not None)
        pulled = sum(np.vdot(array(grad), v).real for grad, v in zip(grads, directions))
        assert pushed == pytest.approx(pulled, rel=1e-5, abs=1e-5, nan_ok=True), dtype


def grad_fn(entry):
    """The class names of the results' nodes."""
    sample = Sample(entry)

    def names(library):
        return [type(out.grad_fn).__name__ for out in inexact(sample.run(library, *sample.leaves(library)))]

    if (pair := on_both(names)) and "NotImplemented" not in pair[1]:
        assert pair[0] == pair[1], f"{pair[0]}, and not {pair[1]}"


def overwrites(entry):
    """Overwriting an input or output keeps the gradient, and under `strict()` raises just when PyTorch does."""
    sample = Sample(entry)

    def backward(library, chosen, victim=None, mode=nullcontext):
        leaves = [leaf.requires_grad_(n in chosen) for n, leaf in enumerate(sample.leaves(library))]
        with mode():
            inputs = sample.inputs(library, leaves)
            result = entry.function(library, *inputs)
            ends = inexact(result)
            products = [out * weight for out, weight in zip(ends, weights_for(library, ends))]
            if victim is not None:
                [*inputs, *outputs(result)][victim].detach().zero_()
            return gradients(library, products, [leaves[n] for n in chosen])

    everything = tuple(range(len(sample.wanted)))
    if not everything or isinstance(attempt(partial(backward, chosen=everything), torch), Exception):
        return
    results = outputs(sample.run(torch))
    victims = range(len(entry.operands) + len(results) * all(hasattr(out, "detach") for out in results))
    for chosen in {everything, *itertools.combinations(everything, 1)}:
        expected = backward(mutagrad, chosen)
        for victim in victims:
            with noted(f"tensor {victim} overwritten, and gradients for {chosen}"):
                assert_all_close(backward(mutagrad, chosen, victim), expected)
                if "strict" in entry.but:
                    continue
                theirs = attempt(partial(backward, chosen=chosen, victim=victim), torch)
                ours = attempt(partial(backward, chosen=chosen, victim=victim, mode=mutagrad.strict), mutagrad)
                if isinstance(theirs, Exception):
                    assert "modified by an inplace operation" in str(ours), "strict() allows what PyTorch refuses"
                else:
                    assert not isinstance(ours, Exception), f"strict() refuses what PyTorch allows: {ours}"
                    assert_all_close(ours, expected)


def on_view(entry):
    """The entry that applies the in-place form to a strided view, and returns the view's base."""

    def function(library, x, *others):
        base = library.stack([x, x], -1)
        view = base[..., 0]
        assert entry.in_place(library, view, *others) is view
        return base

    return replace(entry, function=function)


def in_place(entry):
    """The in-place form on a view, through all the checks above."""
    for check in dtypes, layouts, overwrites, forward_mode:
        check(on_view(entry))


def method(entry):
    """The method does what the function does."""
    _same_values(Sample(replace(entry, function=entry.method)))


def out(entry):
    """`out=` fills and returns its argument, resizing an empty one."""
    sample = Sample(entry)
    models = attempt(sample.run, torch)
    if isinstance(models, Exception) or not all(hasattr(model, "detach") for model in outputs(models)):
        return

    def store(library, resize):
        blanks = [np.ones_like(array(model), shape=(0,) if resize else None) for model in outputs(models)]
        targets = [tensor(library, blank) for blank in blanks]
        given = tuple(targets) if isinstance(models, tuple) else targets[0]
        result = entry.with_out(library, *sample.inputs(library), out=given)
        assert result is None or all(a is b for a, b in zip(outputs(result), targets))
        return targets

    for resize in False, True:
        if not isinstance(theirs := attempt(partial(store, resize=resize), torch), Exception):
            assert_all_close(store(mutagrad, resize), theirs, entry.slack)


def trials(cases):
    """A pytest parameter (check, entry) for each check that applies to each entry."""
    return [
        pytest.param(check, entry, id=f"{entry.name}-{check.__name__}")
        for entry in cases
        for check, applies in {
            dtypes: True, layouts: True, grad_fn: True, exact_results: True, overwrites: True, forward_mode: True,
            in_place: entry.in_place, method: entry.method, out: entry.with_out,
        }.items()
        if applies and check.__name__ not in entry.but
    ]  # fmt: skip
