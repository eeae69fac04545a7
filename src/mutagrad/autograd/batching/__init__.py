"""One function of many elements, as `vmap` and Jacobians need it.

The function runs on the first element, while a `Tape` notes its ops. Those are then done once more, on the whole batch.
Where that might give other results than a loop would, as when the function branches on a value, it is a loop.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ...core.state import State, thread
from ...core.tensor import Tensor
from ...core.xp import TENSORS
from ..duals import levels
from .replay import for_all, stacked_results
from .tape import Tape

Run = Callable[..., Sequence[Any]]
FEWEST = 4  # elements: a loop over fewer is done sooner than a tape is


def mapped(
    run: Run, inputs: Sequence[Tensor], chunk_size: int | None = None
) -> tuple[Sequence[Any], list[Tensor | None]]:
    """Map `run` over the first dimension of its inputs, which is not empty. It returns a flat list.

    Gives the results for the first element, and each stacked for all. There, None stands for one that is no tensor or
    is the same for all. No op works on more than `chunk_size` elements at a time.
    """
    count, state = len(inputs[0]), thread.state
    observed = State.watcher is not None or state.strict or state.packer is not None or levels()
    if count < FEWEST or chunk_size == 1 or observed:
        first = run(*[tensor.select(0, 0) for tensor in inputs])
    else:
        tape = Tape(inputs)
        try:
            with tape:
                first = run(*[value.tensor for value in tape.inputs])
            if outputs := tape.outputs(first):
                with suppress(Exception):  # the loop finds the element, and the user's line
                    return first, for_all(tape, inputs, outputs, chunk_size)
        finally:
            tape.give_up()  # which empties it: what forward mode has saved for backward still refers to it
    runs = [first, *[run(*[tensor.select(0, at) for tensor in inputs]) for at in range(1, count)]]
    return first, [
        stacked_results(column) if isinstance(one, Tensor) and any(other is not one for other in column) else None
        for one, column in zip(first, zip(*runs))
    ]


def stacked(run: Run, inputs: Sequence[Tensor], chunk_size: int | None = None) -> list[Tensor | None]:
    """Each result of `mapped` for all the elements. None stays None."""
    count, (first, every) = len(inputs[0]), mapped(run, inputs, chunk_size)
    return [
        TENSORS.stack((one,) * count, 0) if whole is None and one is not None else whole
        for one, whole in zip(first, every)
    ]


def for_each_unit(run: Run, models: Sequence[Tensor], chunk_size: int | None = None) -> list[Any]:
    """`stacked`, for each element of all the models: `run` gets zeros like them, with a one at that element."""
    sizes = [model.numel() for model in models]
    places = TENSORS.constant(np.arange(sum(sizes)))
    parts = [part.view(model.shape) for part, model in zip(places.split(sizes), models)]

    def unit(at: Any) -> Sequence[Any]:
        return run([(part == at).to(model.dtype) for part, model in zip(parts, models)])

    if not len(places):  # one run still has to tell the results' shapes
        return [result.new_zeros((0, *result.shape)) for result in unit(0)]
    return stacked(unit, [places], chunk_size)
