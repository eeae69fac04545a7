"""Chooses how to run an elementwise formula. On a few elements, Python would take longer to choose than to run it."""

from collections.abc import Callable

import numpy as np

from . import jit
from .builder import Code
from .capi import Array, Object, builtin
from .values import Value

_COUNTS, _SMALL, _OTHER, _LOOPS = range(4)


@jit.glue
def _dispatch(code: Code, choices: Value, arguments: Value, count: Value, keywords: Value) -> Value:
    # The list may grow while a loop runs, so its length and its items are read afresh.
    length, items = Object(choices).body, Object(choices).body + 1

    def call(choice: Value | int) -> Value:
        return code.call("PyObject_Vectorcall", items[0].pointer()[choice], arguments, count, keywords)

    choice = code.variable(_LOOPS)
    with code.repeat(lambda: (keywords == 0) & (choice.value < length[0])):
        result = call(choice.value)
        with code.when(result != id(None)):
            code.leave(result)
        code.call("Py_DecRef", result)
        choice.value += 1
    counts = Array(items[0].pointer()[_COUNTS]).data.pointer()
    small, period, calls = counts[0], counts[1], counts + 2
    with code.loop(0, count) as index:
        array = Array(arguments.pointer()[index])
        with code.when(array.type == id(np.ndarray)):
            size = code.variable(1)
            with code.loop(0, array.ndim) as dim:
                size.value *= array.shape[dim]
            with code.when(size.value >= small):
                code.leave(call(_OTHER))
    calls[0] = (calls[0] + 1 < period).choose(calls[0] + 1, 0)
    return call((calls[0] == 0).choose(_OTHER, _SMALL))


def dispatcher(for_small: Callable, other: Callable, small: int, period: int) -> tuple[Callable, Callable]:
    """A function of operands, and a function that gives it another loop to try first. A loop refuses with None.

    Where all refuse it calls `other`, or `for_small` if each array has fewer than `small` elements. One such call in
    every `period` goes to `other` all the same. Calls with keywords skip the loops.
    """
    choices = [np.array([small, period, 0], np.int64), for_small, other]
    return jit.immortal(builtin(_dispatch(), choices, keywords=True)), choices.append
