"""The forward algorithm of connectionist temporal classification, and its gradient. An item is a sample.

A sample's trace has a row before its first frame and one after each. A row holds two states that nothing reaches, and
then the log-probability of being in each state. `nn/functional/likelihoods.py` has the definition.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry import Shape
from ..settings import fitted
from . import functions, jit
from .builder import ELEMENTS, Code
from .copies import dense, zeros
from .launch import plan, round_up
from .layout import layout
from .records import Word, float_bits, unpack
from .tile import lanes_of
from .values import DOUBLE, SINGLE, Pointer, Value

UNREACHED = 2  # states at the start of a row


class _Sizes(NamedTuple):
    rows: Word  # of a trace
    pitch: Word
    width: Word  # of the table of states
    frame_step: Word  # of the scores, or of their gradient
    sample_step: Word
    class_step: Word
    never: Word  # the bits of the number that stands for log(0)


def _shares(terms: list[Value]) -> tuple[Value, Value, list[Value]]:
    """The greatest of some logarithms, and the sum of their exponentials and each of those, relative to it."""
    peak, least = terms[0], math.log(np.finfo(np.float32 if terms[0].element == SINGLE else np.float64).tiny) + 2
    for term in terms[1:]:
        peak = peak.at_least(term)
    gaps = [term - peak for term in terms]  # subnormals would be slow
    shares = [(gap < least).choose(0, functions.exp(functions.within(gap, least, 0))) for gap in gaps]
    return peak, sum(shares[1:], shares[0]), shares


class _Sample:
    """One item's part of the operands: scores or their gradient, trace, losses or theirs, and the integer tables."""

    def __init__(
        self, code: Code, dtype: np.dtype, sizes: _Sizes, operands: Value, number: Value, skips: Pointer
    ) -> None:
        scores, trace, each = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(3))
        states, durations, lengths = (operands.pointer()[index].pointer() for index in range(3, 6))
        self.sizes, self.skips, self.lanes, self.each = sizes, skips, code.lanes(dtype), each + number
        self.scores, self.states = scores + number * sizes.sample_step, states + number * sizes.width
        self.trace = trace + (number * sizes.rows * sizes.pitch + UNREACHED)
        self.frames, self.count = durations[number], 2 * lengths[number] + 1
        self.room, self.never = round_up(self.count, self.lanes), sizes.never.reinterpret(DOUBLE).to(scores.element)
        with code.loop(0, self.room) as state:  # a path may skip the blank between two different labels
            at = state.at_most(self.count - 1)
            skips[state] = (self.states[at] == self.states[(at - 2).at_least(0)]).choose(self.never, 0)

    def row(self, frame: Value | int) -> Pointer:
        """The row before a frame."""
        return self.trace + frame * self.sizes.pitch

    def score(self, frame: Value, state: Value) -> Pointer:
        return self.scores + (frame * self.sizes.frame_step + self.states[state] * self.sizes.class_step)

    def arrivals(self, frame: Value, state: Value) -> tuple[Value, Value, list[Value]]:
        """The shares of staying, moving on and skipping, in the ways to a vector of states."""
        stay, step, skip = ((self.row(frame) + (state - back)).load(self.lanes) for back in range(3))
        return _shares([stay, step, skip + (self.skips + state).load(self.lanes)])

    def endings(self) -> tuple[Value, Value, list[Value]]:
        """The shares of ending in the last blank, and in the last label."""
        return _shares([self.row(self.frames)[self.count - back] for back in (1, 2)])


@jit.function
def _forward(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    sizes = unpack(_Sizes, packed.pointer())
    with code.loop(first, last) as number:
        sample = _Sample(code, dtype, sizes, operands, number, scratch.pointer(ELEMENTS[dtype]))
        with code.loop(0, sample.frames + 1) as frame, code.loop(-UNREACHED, sample.room, UNREACHED) as state:
            sample.row(frame)[state] = sample.never.spread(UNREACHED)
        sample.row(0)[0] = 0
        with code.loop(0, sample.frames) as frame, code.loop(0, sample.count) as state:
            score = sample.score(frame, state).load()
            sample.row(frame + 1)[state] = (score < sample.never).choose(sample.never, score)
        with code.loop(0, sample.frames) as frame, code.loop(0, sample.room, sample.lanes) as state:
            (peak, total, _), to = sample.arrivals(frame, state), sample.row(frame + 1) + state
            to.store(peak + functions.log(total) + to.load(sample.lanes))
        peak, total, _ = sample.endings()
        sample.each.store(-(peak + functions.log(total)))


@jit.function
def _backward(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: np.dtype
) -> None:
    """The gradient of a row is split among the ways there. Unlike a second recursion, that cancels no digits."""
    sizes, memory = unpack(_Sizes, packed.pointer()), scratch.pointer(ELEMENTS[dtype])
    grads, *flows = (memory + (sizes.pitch * index + UNREACHED) for index in range(1, 5))
    with code.loop(first, last) as number:
        code.clear(memory, 5 * sizes.pitch + UNREACHED)
        sample = _Sample(code, dtype, sizes, operands, number, memory)
        _, total, shares = sample.endings()
        for back, share in enumerate(shares, 1):
            grads[sample.count - back] = -sample.each.load() * share / total
        with code.loop(1, sample.frames + 1) as done:
            frame = sample.frames - done
            with code.loop(0, sample.count) as state:
                sample.score(frame, state)[0] += grads[state]
            with code.loop(0, sample.room, sample.lanes) as state:
                _, total, shares = sample.arrivals(frame, state)
                grad = (grads + state).load(sample.lanes) / total
                for flow, share in zip(flows, shares):
                    flow[state] = grad * share
            with code.loop(0, sample.room, sample.lanes) as state:
                stay, step, skip = ((flow + (state + on)).load(sample.lanes) for on, flow in enumerate(flows))
                grads[state] = stay + step + skip


@fitted
def _plan(back: bool, dtype: np.dtype, form: tuple, width: int, never: float) -> tuple[Callable, Shape]:
    (frames, batch, _), steps = layout(dtype, *form)
    pitch = UNREACHED + round_up(width, lanes_of(dtype))
    sizes, kernel = _Sizes._make((frames + 1, pitch, width, *steps, float_bits(never))), _backward if back else _forward
    launch = plan(kernel(dtype=dtype), sizes, batch, batch * frames * (100 + 12 * width), 6 * pitch * dtype.itemsize)
    return launch, (batch, frames + 1, pitch)


def losses(scores: np.ndarray, tables: Sequence[np.ndarray], never: float) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's loss, and the traces. `tables` has the states, the durations and the lengths, all in range."""
    launch, shape = _plan(False, scores.dtype, (scores.shape, scores.strides), tables[0].shape[1], never)
    out, trace = np.empty(shape[0], scores.dtype), zeros(shape, scores.dtype)
    launch(scores, trace, out, *map(dense, tables))
    return out, trace


def scores_grad(
    g: np.ndarray, trace: np.ndarray, shape: Shape, tables: Sequence[np.ndarray], never: float
) -> np.ndarray:
    out = zeros(shape, trace.dtype)
    launch, _ = _plan(True, out.dtype, (shape, out.strides), tables[0].shape[1], never)
    launch(out, dense(trace), np.ascontiguousarray(g, out.dtype), *map(dense, tables))
    return out
