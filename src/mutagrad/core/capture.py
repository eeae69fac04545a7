"""What `compile` is told while it captures a step, and `vmap` while it tapes a run. At other times it has no effect.

Both see every op and write. So code outside an op's `forward` may use a tensor's array for its layout only,
and has to come here for its values. A test holds the package to that.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeVar

import numpy as np

from .dtypes import Array
from .state import thread
from .tensor import Tensor, wrap

F = TypeVar("F", bound=Callable[..., Any])


def refuse(reason: str) -> None:
    """The step does something that cannot be replayed, and so has to run eagerly."""
    if (capture := thread.state.capture) is not None:
        capture.refuse(reason)
    no_batching()


def no_batching() -> None:
    """What is happening has to happen for each element of a `vmap`, which is therefore a loop."""
    for tape in thread.state.tapes:
        tape.give_up()


def values_of(tensor: Tensor) -> Array:
    """The array, for Python to read. A replay goes on only while it finds the same values there."""
    state = thread.state
    if state.capture is not None:
        state.capture.read(tensor)
    for tape in state.tapes:
        tape.read(tensor)
    return tensor._array


def all_hold(condition: Tensor) -> bool:
    """`bool(condition.all())`, for a check that is expected to pass. `vmap` then makes it once for the whole batch."""
    state = thread.state
    if state.capture is not None:
        state.capture.read(condition)
    holds = np.count_nonzero(condition._array) == condition._array.size
    for tape in state.tapes:
        (tape.assume if holds else tape.read)(condition)
    return bool(holds)


def computed(function: Callable[..., Any], *args: Any) -> Any:
    """`function` of the tensors' arrays and the other arguments, which a replay calls again. It has no derivative.

    It returns a new array, or a tuple or list of arrays and Nones, which come back as tensors. A check returns None.
    """
    state = thread.state
    try:
        if state.capture is not None:
            result = state.capture.compute(function, args)
        else:
            result = as_tensors(state.run(function, *[arg._array if isinstance(arg, Tensor) else arg for arg in args]))
    except BaseException:
        no_batching()  # the caller may catch it, and go a way that other elements would not
        raise
    for tape in state.tapes:
        tape.computed(function, args, result)
    return result


def as_tensors(result: Any) -> Any:
    if isinstance(result, tuple | list):
        return [as_tensors(each) for each in result]
    return None if result is None else wrap(np.asarray(result))


def repeated(step: F) -> F:
    """For a scheduler's `step`, which changes Python state that only optimizers read. A replay ends by calling it."""

    @wraps(step)
    def call(self: Any, *args: Any, **keywords: Any) -> Any:
        if (capture := thread.state.capture) is None:
            return step(self, *args, **keywords)
        return capture.repeat(partial(step, self, *args, **keywords), self.optimizer)

    return call  # type: ignore[return-value]
