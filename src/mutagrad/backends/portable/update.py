"""Applies an elementwise update rule in place."""

from collections.abc import Callable, Sequence

import numpy as np

from .arrays import widened


def update(rule: Callable, g: np.ndarray, state: Sequence[np.ndarray], numbers: Sequence[float]) -> None:
    """Overwrite each array of `state` with its entry in `rule(np, g, *state, *numbers)`."""
    if any(array.shape != g.shape for array in state):
        raise ValueError(f"a gradient of shape {g.shape} does not fit its parameter or optimizer state")
    if g.dtype.kind == "c":
        update(rule, g.real, [array.real for array in state], numbers)
        update(rule, g.imag, [array.imag for array in state], numbers)
        return
    for array, value in zip(state, rule(np, widened(g), *map(widened, state), *numbers)):
        np.copyto(array, value, "unsafe")
