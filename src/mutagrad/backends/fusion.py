"""Elementwise formulas, which run on NumPy or as single native loops.

A loop of plain arithmetic, or of calls to NumPy's own loops, gives NumPy's bits. It takes over once that would have
paid, and the moment does not show in any result. A loop that approximates, as for `exp` on many elements, or that has
to choose a layout, is used from the first call or never, as the operands' sizes decide.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from time import perf_counter
from typing import Any

import numpy as np

from . import ufuncs
from .copies import converted
from .portable.update import update
from .runtime import LARGE as LARGE
from .runtime import native
from .settings import fitted

COMPILE_SECONDS = 0.005  # about what one loop costs to compile
SMALL = 2048  # elements: NumPy approximates fewer. It takes under `LARGE` that are broadcast, strided or overwritten
_PERIOD = 251  # one small call in this many is timed. A prime does not fall into step with a program
_BRIEF = 1e-4  # seconds: a small call that took longer was compiling or importing something
_LOOKS = 8  # calls that are examined each time that a formula has earned a loop
_USES = 64  # after which a plan gets a native entry
_KNOWN = 6  # such entries for one formula
_ANY = 2**62  # elements
_SINGLE = np.dtype(np.float32)

ndarray = np.ndarray


class Fusion:
    """`call(*operands)` runs `portable(*operands)`, or a native loop of `formula(xp, *operands)`.

    It takes the keyword `out` if `portable` does.
    """

    _dispatching = False  # the dispatcher has been compiled, so another formula can have it for nothing
    _halves = False

    def __init__(self, formula: Callable, xp: Any, portable: Callable, updated: range = range(0)) -> None:
        self.formula, self.portable, self._updated = (formula, xp), portable, updated
        self._signatures: set[Any] = set()
        self._known: tuple[Callable, ...] = ()
        self._known_writes: tuple[tuple[Callable, Callable], ...] = ()
        self._add_loop: Any = None
        self._spent, self._looks, self._period = 0.0, 0, 1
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

    @cached_property
    def on_halves(self) -> Callable:
        """`call` for operands in one half precision or in float32. It computes in float32, and rounds its result."""
        fusion = Fusion(*self.formula, self._rounded)
        fusion._halves = True
        return fusion.call

    def _rounded(self, *operands: Any) -> np.ndarray:
        wide = list(operands)
        for index, each in enumerate(operands):
            if type(each) is ndarray and each.dtype.char in "eE":
                wide[index], half = converted(each, _SINGLE, "C" if 0 in each.strides else "K"), each.dtype
        out = np.asarray(self.call(*wide))
        return converted(out, half, "K") if out.dtype is _SINGLE else out

    def in_place(self, operands: Sequence[Any]) -> Callable | None:
        """A call that cannot fail and overwrites the first operand with the result, if there is a loop for it."""
        for run, accepts in self._known_writes:
            if accepts(*operands) is not None:
                return partial(run, *operands)
        target = operands[0]
        if target.size < SMALL or not target.flags.writeable:
            return None
        for other in operands[1:]:
            if type(other) is ndarray and other is not target and np.may_share_memory(other, target):
                return None
        plan = self._plan(operands, True)
        if plan and plan.uses >= _USES and not plan.copied:
            self._known_writes = _with_first(plan.checked, self._known_writes)
        return plan and partial(plan.run, operands, target)

    def _plan(self, operands: Sequence[Any], in_place: bool, exact_from: int = LARGE) -> Any:
        kernels, least = native(), (SMALL, exact_from)
        forms = [(each.dtype, each.shape, each.strides) if type(each) is ndarray else type(each) for each in operands]
        return kernels and kernels.broadcasting.plan(self.formula, tuple(forms), in_place, least, self._halves)

    def _watched(self, *operands: Any, out: np.ndarray | None = None) -> Any:
        if out is not None:
            commit = out is operands[0] and self.in_place(operands)
            return commit() if commit else self.portable(*operands, out=out)
        for run in self._known:
            if (result := run(*operands)) is not None:
                return result
        start, small = perf_counter(), True
        for each in operands:
            if type(each) is ndarray and each.size >= SMALL:
                small = False
        portable: Any = self.portable
        if (shared := not small and type(portable) is np.ufunc) and ufuncs.are_halves(portable, operands):
            return self.on_halves(*operands)
        if not (small or self._updated) and (plan := self._plan(operands, False)):
            result = plan.run(operands)
            if plan.flat:
                self._consider(operands, result)
            elif plan.uses >= _USES and not plan.copied:
                self._known = _with_first(plan.checked[0], self._known)
            return result
        result = ufuncs.applied(portable, operands) if shared else portable(*operands)
        # Behind a dispatcher, a small call that comes here stands for all those that did not.
        taken = perf_counter() - start
        self._spent += min(taken, _BRIEF) * self._period if small else taken
        if self._spent > COMPILE_SECONDS:
            self._looks += 1  # calls that have a loop often take turns with calls that do not
            if self._consider(operands, result) or not self._looks % _LOOKS:
                self._spent = 0.0
        elif self._dispatching:
            self._dispatch()
        return result

    def _dispatch(self) -> Any:
        """Put a native dispatcher in front of `_watched`. Returns the package of native kernels, if there is one."""
        if (kernels := native()) and self._add_loop is None:
            self._period, Fusion._dispatching = _PERIOD if COMPILE_SECONDS else 1, True
            dispatch, self._add_loop = kernels.dispatch.dispatcher(self.portable, self._fallback, SMALL, self._period)
            self.call.__setstate__((dispatch, (), None, vars(self.call)))
        return kernels

    def _consider(self, operands: tuple, result: Any) -> bool:
        """Give calls like this one a loop if they can have one, and say whether they got it."""
        if not (kernels := self._dispatch()):
            return False
        if self._halves:
            signature = kernels.elementwise.signature_of_halves(operands)
        else:
            signature = kernels.elementwise.signature(operands, self._updated)
        if not signature:
            return self._consider_plan(operands, result)
        traits = partial(kernels.elementwise.traits, self.formula, *signature[:2])
        if not (found := traits()) or (self._updated and not found.exact):
            return False
        borrow = not found.exact and operands[signature.model].size < SMALL
        if (signature, borrow) in self._signatures or (borrow and not (traits(True) and traits(True).exact)):
            return False
        self._signatures.add((signature, borrow))
        sizes = range(1 if found.exact or borrow else SMALL, SMALL if borrow else _ANY)
        loop = kernels.elementwise.compile_loop(self.formula, signature, sizes, borrow)
        # A formula that asks about its operands' types may have gone another way on symbols.
        if self._updated or not (found.exact or borrow) or _same(loop(*operands), result):
            self._add_loop(loop)
        return True

    def _consider_plan(self, operands: tuple, result: Any) -> bool:
        """The same for operands that are broadcast or strided, and too few to have had a plan from the start."""
        if self._updated or not any(type(each) is ndarray and each.size >= SMALL for each in operands):
            return False
        plan = self._plan(operands, False, SMALL)
        if not plan or plan.copied or plan.strides != result.strides or not _same(plan.run(operands), result):
            return False
        self._known = _with_first(plan.checked[0], self._known)
        return True


def _with_first(entry: Any, entries: tuple) -> tuple:
    return (entry, *[other for other in entries if other is not entry])[:_KNOWN]


def _same(a: Any, b: Any) -> bool:
    return type(a) is type(b) and a.dtype == b.dtype and np.array_equal(a, b, equal_nan=True)


def fused(formula: Callable, xp: Any) -> Callable:
    """A function of `*operands` that returns `formula(xp, *operands)`, which may depend on nothing else."""
    return Fusion(formula, xp, partial(formula, xp)).call


@fitted
def _small_loop(name: str, dtype: np.dtype) -> Callable | None:
    if not (kernels := native()) or dtype.char not in "fd":
        return None
    loops, formula = kernels.elementwise, (lambda xp, a: getattr(xp, name)(a), np)
    signature = loops.Signature(dtype, (loops.Kind.DENSE,), 0)
    return loops.traits(formula, *signature[:2]) and loops.compile_loop(formula, signature, range(1, SMALL), False)


def approximated(name: str, portable: Callable) -> Callable:
    """A function that NumPy lacks. Its loop serves few elements too, since it compiles sooner than SciPy loads."""

    def forward(a: np.ndarray) -> np.ndarray:
        if (loop := _small_loop(name, a.dtype)) is None or not 0 < a.size < SMALL:
            return portable(a)
        if (out := loop(a)) is None:
            out = np.asarray(np.positive(a))  # for the layout that a ufunc gives
            out[...] = loop(out.ravel()).reshape(a.shape)
        return out

    return forward


def fused_update(rule: Callable, count: int) -> Callable:
    """A function of `(g, *state, *numbers)` that writes the rule's results to the `count` state arrays."""

    def portable(g: np.ndarray, *rest: Any) -> None:
        update(rule, g, rest[:count], rest[count:])

    return Fusion(rule, np, portable, range(1, count + 1)).call
