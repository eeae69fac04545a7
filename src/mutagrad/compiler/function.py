"""A compiled function: for each call it replays a plan, captures a new one, or runs eagerly."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from types import MethodType
from typing import Any

from ..core.lines import cite, locate, user_line, warn
from ..core.state import thread
from ..core.storage import WeakList
from .arguments import Arguments, explain_difference
from .assembly import Arena
from .capture import Refusal, capture
from .marks import CompileError, FallbackWarning, set_stance
from .patience import IN_VAIN, Patience
from .plan import Plan
from .recorder import Reason

MOST_PLANS = 16
MOST_REASONS = 64  # that are kept for `explain`
SETTLING = 3  # captures in a row that may find a step still setting itself up

EVERY: WeakList[Compiled] = WeakList()
_EAGER: Any = object()


@dataclass
class _Refused:
    """Calls like this run eagerly for now. The cause may pass unseen, so it is tried again, ever more seldom."""

    key: list[Any]
    refusal: Refusal
    wait: int
    calls: int = 0


class Compiled:
    """What `compile` makes of a function. It counts its `replays`, `captures` and `eager_calls`."""

    # Flags, and not locks: Ctrl-C can come between taking a lock and entering the `try` that would release it.
    _busy = _anyone_captures = False

    def __init__(self, function: Callable[..., Any], fullgraph: bool = False) -> None:
        functools.update_wrapper(self, function, updated=())
        self._compiled_function, self._fullgraph = function, fullgraph
        self.name = getattr(function, "__name__", type(function).__name__)
        self.replays = self.captures = self.eager_calls = 0
        self.recaptures: Counter[Reason] = Counter()
        self.fallbacks: Counter[Reason] = Counter()
        self._told: set[Any] = set()
        self.reset()
        EVERY.add(self)

    def reset(self) -> None:
        """Forget every plan."""
        self.plans: list[Plan] = []  # the last to be used comes first
        self._refused: list[_Refused] = []
        self._arena = Arena()
        self._patience = Patience(MOST_PLANS if self._fullgraph else IN_VAIN)
        self._settling = 0  # captures in a row that found the step setting itself up
        self._wait = 4  # calls, before a step that was refused is tried again

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> Any:
        function = self._compiled_function
        is_decorated = getattr(function, "__globals__", {}).get(getattr(function, "__qualname__", None)) is self
        return function.__qualname__ if is_decorated else (type(self), (function, self._fullgraph))

    def __repr__(self) -> str:
        return f"compile({self._compiled_function!r})"

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        state = thread.state
        if state.capture is not None:  # it is part of a larger step
            return self._compiled_function(*args, **keywords)
        if state.faults is not None or set_stance.current == "force_eager":  # `mutagrad check` has to see every write
            self.eager_calls += 1
        elif not state.plain or state.backward is not None:
            self._fall_back(Reason("it is called within backward, forward mode, anomaly mode, vmap or a checkpoint"))
        elif self._busy:
            self.eager_calls += 1  # another thread is in it
        else:
            self._busy = True
            try:
                result = self._call(args, keywords, state)
            finally:
                self._busy = False
            if result is not _EAGER:
                return result
        return self._compiled_function(*args, **keywords)

    def _call(self, args: tuple[Any, ...], keywords: dict[str, Any], state: Any) -> Any:
        given, plans = Arguments(args, keywords, state), self.plans
        reason = None
        for plan in plans:
            if plan.key == given.key:
                result = plan.mismatch(given.tensors) or plan.replay(given.tensors, state)
                if type(result) is not Reason:
                    self.replays += 1
                    self._patience.replayed()
                    if plan is not plans[0]:
                        plans.insert(0, plans.pop(plans.index(plan)))
                    return result
                reason = reason or result
        for refused in self._refused:
            if refused.key == given.key and refused.refusal.guards.failure() is None:
                refused.calls += 1
                if refused.calls <= refused.wait:
                    return self._fall_back(refused.refusal.reason)
                self._refused.remove(refused)
                return self._capture(args, keywords, given, state, None)
        earlier = plans or self._refused
        reason = reason or (
            Reason(explain_difference(earlier[0].key, given.key)) if earlier and earlier[0].key != given.key else None
        )
        if self._patience.allows((reason, given.key)):
            return self._capture(args, keywords, given, state, reason)
        if self._refused and not plans:
            return self._fall_back(self._refused[0].refusal.reason)
        text, line = reason or Reason("what it reads changed")
        return self._fall_back(Reason(f"it would have to be captured again too often: {text}", line), topic="churn")

    def _capture(self, args: tuple, keywords: dict, given: Arguments, state: Any, reason: Reason | None) -> Any:
        if set_stance.current == "fail_on_recompile":
            why = reason.text if reason else "it has no plan for this call"
            raise CompileError(f"Detected recompile of {self.name} when the stance is 'fail_on_recompile': {why}")
        if Compiled._anyone_captures or set_stance.current == "eager_on_recompile":
            self.eager_calls += 1
            return _EAGER
        try:
            Compiled._anyone_captures = True
            result, found = capture(self._compiled_function, args, keywords, given, state, self._arena)
        except BaseException:
            self.eager_calls += 1
            raise
        finally:
            Compiled._anyone_captures = False
        if isinstance(found, Refusal):
            self._give_up(given.key, found)
        else:
            self._keep(found, reason)
        return result

    def _give_up(self, key: list[Any], refusal: Refusal) -> None:
        self._settling = self._settling + 1 if refusal.may_settle else SETTLING
        if self._settling < SETTLING:
            self.eager_calls += 1
            return
        self._patience.captured()
        self._wait *= 2
        self._refused[:] = [_Refused(key, refusal, self._wait), *self._refused][:MOST_PLANS]
        self._fall_back(refusal.reason)

    def _keep(self, plan: Plan, reason: Reason | None) -> None:
        self._patience.captured()
        self.captures, self._settling = self.captures + 1, 0
        if reason is not None:
            _count(self.recaptures, reason)
        self.plans.insert(0, plan)
        if len(self.plans) > MOST_PLANS:
            replays = self.plans.pop().replays
            if self.captures > 4 * MOST_PLANS:  # the first plans may just have been for a start that has passed
                self._patience.pushed_out(replays)

    def _fall_back(self, reason: Reason, topic: str = "") -> Any:
        """Count an eager call. There is one warning for each topic, which is usually the line."""
        self.eager_calls += 1
        _count(self.fallbacks, reason)
        key = topic or (locate(reason.line) if reason.line else reason.text)
        if self._fullgraph or key not in self._told:
            message = f"{self.name} cannot be replayed, because {reason.text}.{cite('at', reason.line or user_line())}"
            if self._fullgraph:
                raise CompileError(f"{message}\nFix: change that, or drop fullgraph=True to let it run eagerly.")
            self._told.add(key)
            warn(f"{message}\nIt runs eagerly, with the same results.", FallbackWarning)
        return _EAGER


def _count(reasons: Counter[Reason], reason: Reason) -> None:
    if reason in reasons or len(reasons) < MOST_REASONS:
        reasons[reason] += 1
