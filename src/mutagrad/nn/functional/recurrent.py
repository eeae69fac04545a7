"""The arithmetic of the recurrent layers.

Sequences come packed, as rows of (step and batch, features): see `nn.utils.rnn.PackedSequence`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ... import ops
from ...core.state import thread
from ...core.tensor import Tensor
from ...ops.sequences import recurrent_layer
from .dense import linear

State = tuple[Tensor, ...]  # the hidden state, and for an LSTM also the cell state
GATES = {"RNN_TANH": 1, "RNN_RELU": 1, "GRU": 3, "LSTM": 4}


class Weights(NamedTuple):
    """Those of one layer and direction."""

    weight_ih: Tensor
    weight_hh: Tensor
    bias_ih: Tensor | None = None
    bias_hh: Tensor | None = None
    weight_hr: Tensor | None = None  # projects an LSTM's hidden state


def project(mode: str, input: Tensor, weights: Weights) -> Tensor:
    """All that the gates need and that does not depend on the state, for any number of steps at once."""
    bias = weights.bias_ih
    if mode != "GRU" and weights.bias_hh is not None:  # a GRU's reset gate scales this one
        bias = weights.bias_hh if bias is None else bias + weights.bias_hh
    return linear(input, weights.weight_ih, bias)


def step(mode: str, projected: Tensor, state: State, weights: Weights) -> State:
    """The next state, given one step of what `project` returned."""
    hidden, size = state[0], state[-1].size(1)
    if mode == "GRU":
        given, candidate = projected.split(2 * size, 1)
        recalled, recalled_candidate = linear(hidden, weights.weight_hh, weights.bias_hh).split(2 * size, 1)
        reset, update = (given + recalled).sigmoid().chunk(2, 1)
        new = (candidate + reset * recalled_candidate).tanh()
        return (new + update * (hidden - new),)
    gates = linear(hidden, weights.weight_hh, projected)
    if mode != "LSTM":
        return (gates.tanh() if mode == "RNN_TANH" else gates.relu(),)
    admit, keep, _, emit = gates.sigmoid().chunk(4, 1)  # one call on contiguous memory beats three on slices
    cell = keep * state[1] + admit * gates.narrow(1, 2 * size, size).tanh()
    hidden = emit * cell.tanh()
    return hidden if weights.weight_hr is None else linear(hidden, weights.weight_hr), cell


def _step_by_step(
    mode: str, input: Tensor, batch_sizes: Sequence[int], initial: State, weights: Weights, reverse: bool
) -> tuple[Tensor, State]:
    steps = project(mode, input, weights).split(batch_sizes)
    order = -1 if reverse else 1
    state, outputs, ended = initial, [], []
    if reverse and batch_sizes[-1] < batch_sizes[0]:
        state = tuple(part[: batch_sizes[-1]] for part in initial)
    for projected, rows in zip(steps[::order], batch_sizes[::order]):
        active = len(state[0])
        if rows < active:  # the shortest sequences have ended
            ended.append(tuple(part[rows:] for part in state))
            state = tuple(part[:rows] for part in state)
        elif rows > active:  # going backwards, shorter ones begin
            state = tuple(ops.cat([part, first[active:rows]]) for part, first in zip(state, initial))
        state = step(mode, projected, state, weights)
        outputs.append(state[0])
    if ended:
        state = tuple(ops.cat(parts) for parts in zip(state, *reversed(ended)))
    return ops.cat(outputs[::order]), state


def _definition(input: Tensor, hidden: Tensor, cell: Tensor | None, *rest: Any) -> Tensor:
    *weights, mode, batch_sizes, reverse = rest
    initial = (hidden,) if cell is None else (hidden, cell)
    output, state = _step_by_step(mode, input, batch_sizes, initial, Weights(*weights), reverse)
    return ops.cat([output, *state])


def _is_one_op(input: Tensor, initial: State, weights: Weights) -> bool:
    dtype = input._array.dtype
    if dtype.char not in "fd" or weights.weight_hr is not None:
        return False
    if thread.state.strict:  # the one op saves operands that PyTorch may not, and would refuse writes to them
        return False
    for each in (input, *initial, *weights):
        if each is not None and not (each._array.dtype is dtype and each._array.size):
            return False
    return True


def _as_one_op(
    mode: str, input: Tensor, batch_sizes: Sequence[int], initial: State, weights: Weights, reverse: bool
) -> Tensor:
    hidden, cell = (*initial, None)[:2]
    return recurrent_layer.result(input, hidden, cell, *weights[:4], mode, tuple(batch_sizes), reverse, _definition)


def run_layer(
    mode: str, input: Tensor, batch_sizes: Sequence[int], initial: State, weights: Weights, reverse: bool
) -> tuple[Tensor, State]:
    """One layer in one direction: the hidden state at each row of `input`, and each sequence's last state."""
    if not _is_one_op(input, initial, weights):
        return _step_by_step(mode, input, batch_sizes, initial, weights, reverse)
    out, rows, batch = _as_one_op(mode, input, batch_sizes, initial, weights, reverse), len(input), len(initial[0])
    return out[:rows], tuple([out[start : start + batch] for start in range(rows, len(out), batch)])


def run_cell(mode: str, input: Tensor, state: State, weights: Weights) -> State:
    """One step. The results are no views, so that `detach_` works on them."""
    if GATES[mode] == 1 or not _is_one_op(input, state, weights):
        return step(mode, project(mode, input, weights), state, weights)
    batch = len(input._array)
    out = _as_one_op(mode, input, (batch,), state, weights, False)
    return tuple([out[part * batch : (part + 1) * batch].clone() for part in range(1, len(state) + 1)])
