"""The arithmetic of one step of each recurrent layer, on arrays and on a kernel's vectors alike.

`f` has `sigmoid`, `tanh` and `where`. `given` and `recalled` hold each gate's product with the input and with the
hidden state. `step` returns the next state and a trace, which starts with the hidden state that it was given.
`back` takes that trace and the next state's gradient. It returns the gradients of `given` and `recalled`, and that
of the state except for what passes through `recalled`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

Parts = Any  # a sequence of arrays or vectors, or one array that stacks them


class Cell(NamedTuple):
    step: Callable[[Any, Parts, Parts, Parts], tuple[Parts, Parts]]
    back: Callable[[Any, Parts, Parts], tuple[Parts, Parts, Parts]]
    gates: int
    states: int
    traces: int
    summed: bool = True  # only the sum of `given` and `recalled` matters, so they have one gradient


def _lstm(f: Any, given: Parts, recalled: Parts, state: Parts) -> tuple[Parts, Parts]:
    admit, keep, new, emit = (a + b for a, b in zip(given, recalled))
    admit, keep, new, emit = f.sigmoid(admit), f.sigmoid(keep), f.tanh(new), f.sigmoid(emit)
    cell = keep * state[1] + admit * new
    shown = f.tanh(cell)
    return (emit * shown, cell), (*state, admit, keep, new, emit, shown)


def _lstm_back(f: Any, trace: Parts, g: Parts) -> tuple[Parts, Parts, Parts]:
    _, earlier, admit, keep, new, emit, shown = trace
    cell = g[1] + g[0] * emit * (1 - shown * shown)
    gates = (
        cell * new * (admit * (1 - admit)),
        cell * earlier * (keep * (1 - keep)),
        cell * admit * (1 - new * new),
        g[0] * shown * (emit * (1 - emit)),
    )
    return gates, gates, (0, cell * keep)


def _gru(f: Any, given: Parts, recalled: Parts, state: Parts) -> tuple[Parts, Parts]:
    reset, update = f.sigmoid(given[0] + recalled[0]), f.sigmoid(given[1] + recalled[1])
    new = f.tanh(given[2] + reset * recalled[2])
    return (new + update * (state[0] - new),), (*state, reset, update, new, recalled[2])


def _gru_back(f: Any, trace: Parts, g: Parts) -> tuple[Parts, Parts, Parts]:
    hidden, reset, update, new, recalled = trace
    candidate = g[0] * (1 - update) * (1 - new * new)
    gates = candidate * recalled * (reset * (1 - reset)), g[0] * (hidden - new) * (update * (1 - update))
    return (*gates, candidate), (*gates, candidate * reset), (g[0] * update,)


def _elman(activation: Callable, rule: Callable) -> Cell:
    def step(f: Any, given: Parts, recalled: Parts, state: Parts) -> tuple[Parts, Parts]:
        out = activation(f, given[0] + recalled[0])
        return (out,), (*state, out)

    def back(f: Any, trace: Parts, g: Parts) -> tuple[Parts, Parts, Parts]:
        gates = (rule(f, g[0], trace[1]),)
        return gates, gates, (0,)

    return Cell(step, back, gates=1, states=1, traces=2)


CELLS = {
    "LSTM": Cell(_lstm, _lstm_back, gates=4, states=2, traces=7),
    "GRU": Cell(_gru, _gru_back, gates=3, states=1, traces=5, summed=False),
    "RNN_TANH": _elman(lambda f, x: f.tanh(x), lambda f, g, out: g * (1 - out * out)),
    "RNN_RELU": _elman(lambda f, x: f.where(x < 0, 0, x), lambda f, g, out: f.where(out <= 0, 0, g)),
}
