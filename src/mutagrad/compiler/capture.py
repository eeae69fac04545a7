"""Runs a step once, for real, and finds out whether and how it can be replayed."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from ..core.history import is_parameter
from ..core.state import State, modes
from ..core.storage import COPY_OBSERVERS
from ..core.tensor import DERIVED, Tensor
from .arguments import Arguments, changeable, outline
from .assembly import Arena
from .guards import Guards, Items, Slot, Watch, first_change, form_of, reason_for
from .lookups import reported
from .memory import Unknown
from .plan import Plan, Write
from .reach import Reach
from .recorder import Reason, Recorder
from .results import Results
from .tracer import Tracer


class Refusal(NamedTuple):
    """A step that cannot be replayed, at least while `guards` hold."""

    reason: Reason
    guards: Guards
    may_settle: bool  # it may only have been setting itself up, as a first step does with an optimizer's state


class _Entry(NamedTuple):
    """How a tensor from outside stood when the step first could reach it."""

    array: Any
    node: Any
    version: int


class _Capture(Reach):
    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder)
        self.entries: dict[Slot, _Entry] = {}

    def _slot(self, tensor: Tensor, label: str) -> Slot:
        slot = super()._slot(tensor, label)
        if slot not in self.entries:
            slot.index = len(self.entries)
            self.entries[slot] = _Entry(tensor._array, _history(tensor), _version(tensor))
        return slot


def _version(tensor: Tensor) -> int:
    return 0 if tensor._storage is None else tensor._counter.version


def _history(tensor: Tensor) -> Any:
    base = tensor if tensor._view is None or is_parameter(tensor) else tensor._view.base
    return None if base._node is DERIVED else base._node


def capture(
    function: Callable[..., Any], args: tuple, keywords: dict, given: Arguments, state: State, arena: Arena
) -> tuple[Any, Plan | Refusal]:
    """The step's result, and what was found. One thread captures at a time."""
    recorder, me = Recorder(state, sys._getframe()), threading.get_ident()
    reach, previous = _Capture(recorder), sys.gettrace()
    tracer, before = Tracer(reach), outline(everything := (args, keywords))
    state.fresh_context()  # its first use loads code, which is no part of the step
    COPY_OBSERVERS.append(observer := lambda *arrays: recorder.copied(*arrays) if threading.get_ident() == me else None)
    try:
        for at, tensor in enumerate(given.tensors):
            if reach.argument(tensor, f"tensor {at} of the arguments").sources:
                recorder.refuse("an argument has hooks, or attributes of its own")
        for each in given.objects:
            reach.visit(each, getattr(each, "__qualname__", type(each).__name__))
        reach.visit(function, getattr(function, "__name__", "model"))
        with modes(capture=recorder), reported(tracer.on_lookup):
            sys.settrace(tracer.on_call)
            try:
                result = function(*args, **keywords)
            finally:
                sys.settrace(previous)
    finally:
        reach.close()
        recorder.over = True
        COPY_OBSERVERS.remove(observer)
    if Arguments((), {}, state).key[0] != given.key[0]:
        recorder.refuse("it leaves the grad mode or another setting changed")
    if outline(everything) != before:
        recorder.refuse("it changes a container among its arguments")
    return result, _conclude(result, changeable(before), given, reach, tracer, arena)


def _conclude(
    result: Any, passed: set[int], given: Arguments, reach: _Capture, tracer: Tracer, arena: Arena
) -> Plan | Refusal:
    recorder = reach.recorder
    changed = [watch for watch in reach.watches if id(watch.owner) not in reach.gradients_set and watch.has_changed()]
    assigned = {watch: _assignments(watch) for watch in changed}
    changes = sorted([_change(watch, tracer) for watch in changed if not assigned[watch]], key=lambda pair: pair[1])
    may_settle = recorder.unsettled
    if recorder.refusal is None and changes:
        recorder.refusal, may_settle = changes[0]
    elif recorder.unsettled:
        recorder.refuse("it is still setting up state")
    if any(id(group) in reach.objects for group in recorder.scheduled):
        recorder.refuse("it steps a scheduler, and also reads the param_groups that it changes")
    for slot, entry in reach.entries.items():
        if slot.owner._array is not entry.array or len(vars(slot.owner)) != slot.form.attributes:
            recorder.refuse(f"it changes the shape or the attributes of {slot.label}")
        if _history(slot.owner) is not entry.node:
            recorder.refuse(f"it changes the history of {slot.label}, which comes from outside")
        if form_of(slot.owner).hooks != slot.form.hooks:
            recorder.refuse(f"it changes the hooks of {slot.label}")
    if recorder.refusal is None:
        try:
            results = Results(reach, recorder.returned_numbers(), passed)
            assignments = [each for found in assigned.values() for each in found]
            plan = Plan(given, results, result, assignments, _writes(reach), arena)
            if recorder.refusal is None:
                return plan
        except Unknown as error:
            recorder.refuse(str(error))
    assert recorder.refusal is not None
    # The tensors in them have no slots here, so a new one counts as a change.
    steady = [
        watch
        for watch in reach.watches
        if watch not in assigned and not any(isinstance(v, Tensor) and not is_parameter(v) for v in watch.values)
    ]
    return Refusal(recorder.refusal, Guards(steady, []), may_settle)


def _assignments(watch: Watch) -> list[tuple[Callable[[Any], None], Any]]:
    """Each setter and its new value, if the step only put tensors where tensors were, as in `self.state = h`."""
    values = watch.read()
    if first_change(watch.values, values, [], can_swap=lambda swaps: True) is not None:
        return []
    found = [
        (at, new) for at, (old, new) in enumerate(zip(watch.values, values)) if first_change([old], [new], []) == 0
    ]
    setters = [(setter, new) for at, new in found if (setter := watch.setter(at))]
    return setters if len(setters) == len(found) else []


def _change(watch: Watch, tracer: Tracer) -> tuple[Reason, bool]:
    """What the step changed, and whether that looks like setting something up, and not like counting or collecting."""
    values = watch.read()
    at = first_change(watch.values, values, [], can_swap=lambda swaps: True)
    at = (first_change(watch.values, values, []) or 0) if at is None else at
    name = watch.name_at(at) if at >= 0 else None
    line = tracer.stores.get(watch.label if name == "cell_contents" else name or "", watch.line)
    counts = at >= 0 and type(watch.values[at]) in (int, float) and type(values[at]) in (int, float)
    reason = reason_for(watch, at, values, line)
    return reason._replace(text=f"it changes Python state: {reason.text}"), not (counts or type(watch) is Items)


def _writes(reach: _Capture) -> list[Write]:
    lines = {node.into: node.line for node in reach.recorder.nodes if node.into is not None}
    writes, counted = [], set()
    for slot, entry in reach.entries.items():
        tensor = slot.owner
        if slot.ref.block in reach.recorder.written:
            count = _version(tensor) - entry.version
            if count and id(tensor._counter) not in counted:
                counted.add(id(tensor._counter))
            elif count:
                count = 1
            writes.append(Write(slot.index, count, lines.get(slot.ref.block)))
    return writes
