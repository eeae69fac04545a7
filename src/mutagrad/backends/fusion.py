"""Elementwise formulas, which start on NumPy and become single native loops once that would have paid.

Both ways give the same bits, so the moment of the change does not show in any result.
"""

from collections.abc import Callable
from contextlib import suppress
from time import perf_counter
from typing import Any

import numpy as np

from .portable.update import update
from .runtime import native

COMPILE_SECONDS = 0.008  # about what one loop costs to compile
_LOOKS = 8  # calls that are examined each time that a formula has earned a loop


def _accelerated(formula: Callable, portable: Callable, context: Any, updated: range) -> Callable:
    """A function of `*operands` that runs `portable(context, *operands)`, or a native loop of `formula`."""
    loops: dict[Any, Callable] = {}
    ready: tuple[Callable, ...] = ()
    spent, looks = 0.0, 0

    def call(*operands: Any) -> Any:
        nonlocal spent
        for loop in ready:
            result = loop(*operands)
            if result is not None:
                return result
        start = perf_counter()
        result = portable(context, *operands)
        spent += perf_counter() - start
        if spent > COMPILE_SECONDS:
            consider(operands, result)
        return result

    def consider(operands: tuple, result: Any) -> None:
        nonlocal ready, spent, looks
        kernels = native()
        signature = kernels and kernels.elementwise.signature(operands, updated)
        if not signature or signature in loops or not (updated or _is_new(result, operands, signature)):
            looks += 1  # calls that have a loop often take turns with calls that do not
            spent = spent if looks % _LOOKS else 0.0
            return
        spent = -np.inf  # for good, if the formula does something that symbols cannot
        with suppress(Exception):
            loop = kernels.elementwise.compile_loop(formula, signature)
            # A formula that asks about its operands' types may have gone another way on symbols.
            if updated or np.array_equal(loop(*operands), result, equal_nan=True):
                loops[signature] = loop
                ready, spent = tuple(loops.values()), 0.0

    return call


def _is_new(result: Any, operands: tuple, signature: Any) -> bool:
    """Whether a formula's result is what a loop would make: an array like its operands, and none of them."""
    model = operands[signature.model]
    alike = type(result) is np.ndarray and (result.shape, result.dtype) == (model.shape, model.dtype)
    return alike and not any(result is each for each in operands)


def fused(formula: Callable, xp: Any) -> Callable:
    """A function of `*operands` that returns exactly `formula(xp, *operands)`.

    The formula may depend on nothing but its operands. The names `where`, `sqrt`, `abs`, `maximum` and
    `minimum` must mean in `xp` what they mean in NumPy.
    """
    return _accelerated(formula, formula, xp, range(0))


def fused_update(rule: Callable, count: int) -> Callable:
    """A function of `(g, *state, *numbers)` that writes the rule's results to the `count` state arrays."""

    def portable(rule: Callable, g: np.ndarray, *rest: Any) -> None:
        update(rule, g, rest[:count], rest[count:])

    return _accelerated(rule, portable, rule, range(1, count + 1))
