"""Elementwise formulas, which run on NumPy or as single native loops.

A loop of plain arithmetic gives NumPy's bits. On flat operands it takes over once that would have paid, and the moment
does not show in any result. A loop that approximates, as for `exp`, or that has to choose a layout, is used from the
first call or never, as the operands' sizes decide.
"""

from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from .portable.update import update
from .runtime import native

COMPILE_SECONDS = 0.008  # about what one loop costs to compile
SMALL = 2048  # elements: NumPy approximates fewer than this
LARGE = 16384  # and does plain arithmetic on fewer than this, where they are broadcast, strided or overwritten
_CALL_SECONDS = 2e-6  # what a call on small operands is taken to cost
_LOOKS = 8  # calls that are examined each time that a formula has earned a loop

ndarray = np.ndarray


class Fusion:
    """`call(*operands)` runs `portable(*operands)`, or a native loop of `formula(xp, *operands)`.

    It takes the keyword `out` if `portable` does.
    """

    def __init__(self, formula: Callable, xp: Any, portable: Callable, updated: range = range(0)) -> None:
        self._formula, self._portable, self._updated = (formula, xp), portable, updated
        self._signatures: set[Any] = set()
        self._add_loop: Callable | None = None
        self._spent, self._looks = 0.0, 0
        self._fallback = self._watched  # held here, as it may still be running when `call` lets go of it
        self.call: Any = partial(self._fallback)  # can be pointed elsewhere after callers have taken it
        vars(self.call)["fusion"] = self  # with an attribute, it is not unwrapped by another `partial`

    @classmethod
    def of_op(cls, name: str, forward: Callable, xp: Any) -> "Fusion":
        """For the function that will be `xp.<name>`. Its `forward` is written in NumPy's, or takes `xp` first."""
        code = getattr(forward, "__code__", None)
        if code is not None and code.co_varnames[:1] == ("xp",):
            return cls(forward, xp, partial(forward, xp))
        return cls(lambda xp, *operands: getattr(xp, name)(*operands), xp, forward)

    def in_place(self, operands: Sequence[Any]) -> Callable | None:
        """A call that cannot fail and overwrites the first operand with the result, if there is a loop for it."""
        target = operands[0]
        if target.size < SMALL or not target.flags.writeable:
            return None
        for other in operands[1:]:
            if type(other) is ndarray and other is not target and np.may_share_memory(other, target):
                return None
        plan = self._plan(operands, True)
        return plan and partial(plan.run, operands, target)

    def _plan(self, operands: Sequence[Any], in_place: bool) -> Any:
        kernels = native()
        forms = [(each.dtype, each.shape, each.strides) if type(each) is ndarray else type(each) for each in operands]
        return kernels and kernels.broadcasting.plan(self._formula, tuple(forms), in_place, (SMALL, LARGE))

    def _watched(self, *operands: Any, out: np.ndarray | None = None) -> Any:
        if out is not None:
            commit = out is operands[0] and self.in_place(operands)
            return commit() if commit else self._portable(*operands, out=out)
        start, small = perf_counter(), True
        for each in operands:
            if type(each) is ndarray and each.size >= SMALL:
                small = False
        if not (small or self._updated) and (plan := self._plan(operands, False)):
            result = plan.run(operands)
            if plan.flat:
                self._consider(operands, result)
            return result
        result = self._portable(*operands)
        # Once there is a dispatcher, a small call comes here only after enough others to have paid for a loop.
        self._spent += np.inf if small and self._add_loop else perf_counter() - start
        if self._spent > COMPILE_SECONDS:
            self._looks += 1  # calls that have a loop often take turns with calls that do not
            if self._consider(operands, result) or not self._looks % _LOOKS:
                self._spent = 0.0
        return result

    def _consider(self, operands: tuple, result: Any) -> bool:
        """Give calls like this one a loop if they can have one, and say whether they got it."""
        if not (kernels := native()):
            return False
        if self._add_loop is None:
            period = int(COMPILE_SECONDS / _CALL_SECONDS) | 1
            dispatch, self._add_loop = kernels.dispatch.dispatcher(self._portable, self._fallback, SMALL, period)
            self.call.__setstate__((dispatch, (), None, vars(self.call)))
        signature = kernels.elementwise.signature(operands, self._updated)
        if not signature or signature in self._signatures:
            return False
        traits, model = kernels.elementwise.traits(self._formula, *signature[:2]), operands[signature.model]
        if not traits or not (traits.exact or (model.size >= SMALL and not self._updated)):
            return False
        self._signatures.add(signature)
        loop = kernels.elementwise.compile_loop(self._formula, signature, 1 if traits.exact else SMALL)
        # A formula that asks about its operands' types may have gone another way on symbols.
        if self._updated or not traits.exact or _same(loop(*operands), result):
            self._add_loop(loop)
        return True


def _same(a: Any, b: Any) -> bool:
    return type(a) is type(b) and a.dtype == b.dtype and np.array_equal(a, b, equal_nan=True)


def fused(formula: Callable, xp: Any) -> Callable:
    """A function of `*operands` that returns `formula(xp, *operands)`, which may depend on nothing else."""
    return Fusion(formula, xp, partial(formula, xp)).call


def fused_update(rule: Callable, count: int) -> Callable:
    """A function of `(g, *state, *numbers)` that writes the rule's results to the `count` state arrays."""

    def portable(g: np.ndarray, *rest: Any) -> None:
        update(rule, g, rest[:count], rest[count:])

    return Fusion(rule, np, portable, range(1, count + 1)).call
