"""The time loop of a recurrent layer. `steps` has the first row and the number of rows of each step, in order."""

from types import SimpleNamespace

import numpy as np

from ..cells import Cell

Array = np.ndarray
Steps = tuple[tuple[int, int], ...]
_FUNCTIONS = SimpleNamespace(sigmoid=lambda x: 1 / (1 + np.exp(-x)), tanh=np.tanh, where=np.where)


def _parts(rows: Array, count: int) -> Array:
    return rows.reshape(len(rows), count, -1).swapaxes(0, 1)


def run(cell: Cell, steps: Steps, given: Array, weight: Array, bias: Array, out: Array, trace: Array) -> None:
    """Fill `trace` and the rows of `out`. The state follows those rows, and goes from its first value to its last."""
    state = out[len(given) :].reshape(cell.states, -1, out.shape[1])
    for start, count in steps:
        rows = slice(start, start + count)
        recalled = _parts(state[0, :count] @ weight.T + bias, cell.gates)
        following, traced = cell.step(_FUNCTIONS, _parts(given[rows], cell.gates), recalled, state[:, :count])
        np.concatenate(traced, 1, trace[rows])
        out[rows], state[:, :count] = following[0], following


def run_back(
    cell: Cell, steps: Steps, g: Array, weight: Array, trace: Array, state: Array, given: Array, recalled: Array
) -> None:
    """Fill the gradients `given` and `recalled`, and take the gradient `state` back to the start."""
    for start, count in steps:
        rows, current = slice(start, start + count), state[:, :count]
        current[0] += g[rows]
        of_given, of_recalled, earlier = cell.back(_FUNCTIONS, _parts(trace[rows], cell.traces), current)
        np.concatenate(of_given, 1, given[rows])
        np.concatenate(of_recalled, 1, recalled[rows])
        for part, value in zip(current, earlier):
            part[...] = value
        current[0] += recalled[rows] @ weight
