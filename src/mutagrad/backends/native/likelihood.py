"""The negative log-likelihood and its gradient, for scores of (sample, class, place). The one item is every target."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from ..settings import fitted
from . import jit
from .builder import ELEMENTS, Code
from .launch import plan
from .layout import layout
from .records import Word, unpack
from .values import DOUBLE, Pointer, Value


class _Sizes(NamedTuple):
    samples: Word
    classes: Word
    places: Word
    sample_step: Word
    class_step: Word
    place_step: Word
    weight_step: Word
    ignored: Word
    each: Word  # whether every target has a loss of its own
    mean: Word


def _targets(code: Code, sizes: _Sizes, targets: Pointer) -> Iterator[tuple[Value, Value, Value, Value]]:
    """Emits the loop. It gives a target's number, its class, whether it counts, and where its score is."""
    with code.loop(0, sizes.samples) as sample, code.loop(0, sizes.places) as place:
        target = targets[index := sample * sizes.places + place]
        counts = (target != sizes.ignored) & (target >= 0) & (target < sizes.classes)
        yield index, target, counts, sample * sizes.sample_step + target * sizes.class_step + place * sizes.place_step


@jit.function
def _forward(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    out, scores, weights = (operands.pointer()[index].pointer(element) for index in range(3))
    targets, failed = (operands.pointer()[index].pointer() for index in (3, 4))
    total, weight_sum = (code.variable(code.constant(0, DOUBLE)) for _ in range(2))
    failed[0] = 0
    for index, target, counts, at in _targets(code, sizes, targets):
        loss = code.variable(code.constant(0, element))
        with code.when(~counts & (target != sizes.ignored)):
            failed[0] = 1
        with code.when(counts):
            weight = weights[target * sizes.weight_step]
            loss.value = -(scores[at] * weight)
            weight_sum.value += weight.to(DOUBLE)
        total.value += loss.value.to(DOUBLE)
        out[index * sizes.each] = loss.value
    with code.when(sizes.each == 0):
        out[0] = (total.value / (sizes.mean != 0).choose(weight_sum.value, 1)).to(element)


@jit.function
def _backward(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    sizes, element = unpack(_Sizes, packed.pointer()), ELEMENTS[dtype]
    out, g, weights = (operands.pointer()[index].pointer(element) for index in range(3))
    targets, weight_sum = operands.pointer()[3].pointer(), code.variable(code.constant(0, DOUBLE))
    for _, target, counts, _ in _targets(code, sizes, targets):
        with code.when(counts):
            weight_sum.value += weights[target * sizes.weight_step].to(DOUBLE)
    divisor = -(sizes.mean != 0).choose(weight_sum.value, 1).to(element)
    for index, target, counts, at in _targets(code, sizes, targets):
        with code.when(counts):
            out[at] = g[index * sizes.each] / divisor * weights[target * sizes.weight_step]


@fitted
def planned(
    dtype: np.dtype, shape: Shape, strides: Shape, weighted: bool, ignored: int, reduction: str, back: bool
) -> Callable:
    """A function of `(out, scores, weights, targets, failed)` or, going back, `(zeros, g, weights, targets)`.

    `failed` gets whether a target is out of range. All but the scores are contiguous.
    """
    shape, steps = (*shape, 1)[:3], (*layout(dtype, shape, strides).steps, 0)[:3]
    sizes = _Sizes._make((*shape, *steps, weighted, ignored, reduction == "none", reduction == "mean"))
    return plan((_backward if back else _forward)(dtype=dtype), sizes, 1, 8 * shape[0] * shape[2])
