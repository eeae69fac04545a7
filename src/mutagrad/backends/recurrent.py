"""One direction of a recurrent layer: checks the operands, picks the time loop, and does the large products.

Sequences come packed: `batch_sizes` says how many of the input's rows each step has, and never grows.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from .cells import CELLS
from .copies import constant
from .fusion import LARGE
from .geometry import check_gradient
from .portable import recurrent as portable
from .products import matmul
from .reductions import total
from .runtime import native_for

Array = np.ndarray


@lru_cache(maxsize=64)
def _steps(batch_sizes: tuple[int, ...], rows: int, batch: int, reverse: bool) -> portable.Steps:
    if sum(batch_sizes) != rows or not all(0 < count <= batch for count in batch_sizes):
        raise RuntimeError(f"batch sizes {list(batch_sizes)} do not fit {rows} rows and a state of {batch} sequences")
    return tuple(zip(accumulate(batch_sizes, initial=0), batch_sizes))[:: -1 if reverse else 1]


def _loops(*arrays: Array) -> Any:
    kernels = native_for(*arrays)
    return kernels.recurrent if kernels else portable


def _copier(given: Array, *others: Array) -> Callable[[Array, Array], Any]:
    """Where all else is a native kernel, so are the small copies. Then `compile` needs no Python for the layer."""
    kernels = given.size >= LARGE and native_for(given, *others)
    return kernels.copies.copy_into if kernels else np.copyto


def _copy(x: Array, copier: Callable) -> Array:
    copier(out := np.empty(x.shape, x.dtype), x)
    return out


def _check(array: Array | None, *shape: int) -> None:
    if array is not None and array.shape != shape:
        raise RuntimeError(f"expected a recurrent layer's operand of shape {list(shape)}, but got {list(array.shape)}")


def layer(
    mode: str, x: Array, initial: Sequence[Array], parameters: Sequence[Any], batch_sizes: tuple, reverse: bool
) -> tuple[Array, Array]:
    """The hidden state at each row, followed by the rows of the last state; and a trace for `layer_grads`.

    The parameters are the weights of the input and of the hidden state, and then their biases, which may be None.
    """
    cell, (batch, size), (weight_ih, weight_hh, bias_ih, bias_hh) = CELLS[mode], initial[0].shape, parameters
    steps, width = _steps(batch_sizes, len(x), batch, reverse), cell.gates * size
    for parameter, shape in zip(parameters, ((width, x.shape[1]), (width, size), (width,), (width,))):
        if parameter is not None and parameter.shape != shape:
            _check(parameter, *shape)
    out = np.empty((len(x) + cell.states * batch, size), x.dtype)
    given, trace = matmul(x, weight_ih.T, bias_ih), np.empty((len(x), cell.traces * size), x.dtype)
    copier = _copier(given, *initial)
    for place, part in zip(out[len(x) :].reshape(-1, batch, size), initial, strict=True):
        _check(part, batch, size)
        copier(place, part)
    bias = constant(0, (width,), x.dtype) if bias_hh is None else bias_hh
    _loops(given, weight_hh, bias, out).run(cell, steps, given, weight_hh, bias, out, trace)
    return out, trace


def layer_grads(
    mode: str,
    g: Array,
    x: Array,
    weights: Sequence[Array],
    trace: Array,
    batch_sizes: tuple,
    reverse: bool,
    wanted: Any,
) -> list[Array | None]:
    """The gradients of the initial state's parts, and then the `wanted` ones of the input and the four parameters."""
    cell, (weight_ih, weight_hh), rows, size = CELLS[mode], weights, len(x), g.shape[1]
    batch, width = (len(g) - rows) // cell.states, cell.gates * size
    steps = _steps(batch_sizes, rows, batch, not reverse)
    check_gradient(g.shape, (rows + cell.states * batch, size))
    _check(weight_hh, width, size)
    _check(trace, rows, cell.traces * size)
    copier = _copier(given := np.empty((rows, width), g.dtype), g)
    state = _copy(g[rows:], copier).reshape(cell.states, batch, size)
    recalled = given if cell.summed else np.empty_like(given)
    _loops(trace, weight_hh, g).run_back(cell, steps, g, weight_hh, trace, state, given, recalled)
    bias = total(given, (0,), False) if wanted[3] or wanted[4] else None
    return [
        *[_copy(part, copier) for part in state],
        matmul(given, weight_ih) if wanted[0] else None,
        matmul(given.T, x) if wanted[1] else None,
        matmul(recalled.T, trace[:, :size]) if wanted[2] else None,
        bias,
        None if bias is None else _copy(bias, copier) if cell.summed else total(recalled, (0,), False),
    ]
