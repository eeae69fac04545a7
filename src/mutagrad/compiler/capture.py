"""Runs a step once, for real, and finds out whether and how it can be replayed."""

from __future__ import annotations

import inspect
import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from ..core.history import is_parameter
from ..core.state import State, modes
from ..core.storage import COPY_OBSERVERS
from ..core.tensor import DERIVED, Tensor
from .arguments import Arguments, outline
from .assembly import Arena
from .graph import Ref
from .guards import Guards, Items, Slot, Watch, first_change, reason_for
from .memory import Unknown
from .plan import Plan, Write
from .reach import Reach
from .recorder import Reason, Recorder
from .tracer import Tracer, is_only_returned

TURN = threading.Lock()  # one thread captures at a time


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
    attributes: bool


class _Capture(Reach):
    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder)
        self.entries: dict[Slot, _Entry] = {}

    def _slot(self, tensor: Tensor, label: str) -> Slot:
        slot = super()._slot(tensor, label)
        if slot not in self.entries:
            slot.index = len(self.entries)
            self.entries[slot] = _Entry(tensor._array, _history(tensor), _version(tensor), bool(vars(tensor)))
        return slot


def _version(tensor: Tensor) -> int:
    return 0 if tensor._storage is None else tensor._counter.version


def _history(tensor: Tensor) -> Any:
    base = tensor if tensor._view is None or is_parameter(tensor) else tensor._view.base
    return None if base._node is DERIVED else base._node


def capture(
    function: Callable[..., Any], args: tuple, keywords: dict, given: Arguments, state: State, arena: Arena
) -> tuple[Any, Plan | Refusal]:
    """The step's result, and what was found. Hold `TURN`."""
    recorder, me = Recorder(state), threading.get_ident()
    reach, previous = _Capture(recorder), sys.gettrace()
    tracer, before = Tracer(reach), outline((args, keywords))
    state.fresh_context()  # its first use loads code, which is no part of the step
    COPY_OBSERVERS.append(lambda *arrays: recorder.copied(*arrays) if threading.get_ident() == me else None)
    try:
        for at, tensor in enumerate(given.tensors):
            if reach.argument(tensor, f"tensor {at} of the arguments").sources:
                recorder.refuse("an argument has hooks, or attributes of its own")
        for each in given.objects:
            reach.visit(each, getattr(each, "__qualname__", type(each).__name__))
        reach.visit(function, getattr(function, "__name__", "model"))
        with modes(capture=recorder):
            sys.settrace(tracer.on_call)
            try:
                result = function(*args, **keywords)
            finally:
                sys.settrace(previous)
    finally:
        reach.close()
        recorder.over = True
        COPY_OBSERVERS.clear()
    if Arguments((), {}, state).key[0] != given.key[0]:
        recorder.refuse("it leaves the grad mode or another setting changed")
    if outline((args, keywords)) != before:
        recorder.refuse("it changes a container among its arguments")
    return result, _conclude(function, result, given, reach, tracer, arena)


def _conclude(
    function: Callable[..., Any], result: Any, given: Arguments, reach: _Capture, tracer: Tracer, arena: Arena
) -> Plan | Refusal:  # fmt: skip
    recorder = reach.recorder
    changes = {watch: change for watch in reach.watches if (change := _change(watch, reach, tracer)) is not None}
    may_settle = False
    if recorder.refusal is None and (
        changes or recorder.unsettled or any(c.cache_info().misses > n for c, n in reach.caches)
    ):
        found = sorted(changes.values(), key=lambda change: change[1])
        recorder.refusal, may_settle = (
            found[0] if found else (Reason("it is still setting up state", recorder.line), True)
        )
    for slot, entry in reach.entries.items():
        if slot.owner._array is not entry.array or bool(vars(slot.owner)) > entry.attributes:
            recorder.refuse(f"it changes the shape or the attributes of {slot.label}")
        if _history(slot.owner) is not entry.node:
            recorder.refuse(f"it changes the history of {slot.label}, which comes from outside")
        if slot.read()[0][3][2:] != slot.values[0][3][2:]:
            recorder.refuse(f"it changes the hooks of {slot.label}")
    if recorder.refusal is None:
        try:
            numbers, writes = _returned_numbers(function, recorder, tracer), _writes(reach)
            plan = Plan(given.key, reach, len(given.tensors), result, numbers, writes, arena)
            if recorder.refusal is None:
                return plan
        except Unknown as error:
            recorder.refuse(str(error))
    assert recorder.refusal is not None
    # The tensors in them have no slots here, so a new one counts as a change.
    steady = [
        watch
        for watch in reach.watches
        if watch not in changes and not any(isinstance(v, Tensor) and not is_parameter(v) for v in watch.values)
    ]
    return Refusal(recorder.refusal, Guards(steady, []), may_settle)


def _change(watch: Watch, reach: Reach, tracer: Tracer) -> tuple[Reason, bool] | None:
    """What the step changed, and whether that looks like setting something up, and not like counting or collecting."""
    values = watch.read()
    if id(watch.owner) in reach.gradients_set or (at := first_change(watch.values, values, [])) is None:
        return None
    name = watch.name_at(at) if at >= 0 else None
    line = tracer.stores.get(watch.label if name == "cell_contents" else name or "", watch.line)
    counts = at >= 0 and type(watch.values[at]) in (int, float) and type(values[at]) in (int, float)
    reason = reason_for(watch, at, values, line)
    return reason._replace(text=f"it changes Python state: {reason.text}"), not (counts or type(watch) is Items)


def _returned_numbers(function: Callable[..., Any], recorder: Recorder, tracer: Tracer) -> dict[int, Ref]:
    """Drop the guard of each `item()` that only goes into the result, and give where its value is then found."""
    frame, code = tracer.outermost or (None, None)
    if code is None or getattr(inspect.unwrap(function), "__code__", None) is not code:
        return {}
    items = [
        item
        for item in recorder.items
        if item.frame == frame and item.code is code and is_only_returned(code, item.instruction)
    ]
    if len({id(item.number) for item in items}) < len(items):  # small integers are shared
        return {}
    dropped = {item.guard for item in items}
    recorder.nodes[:] = [node for node in recorder.nodes if node not in dropped]
    return {id(item.number): item.guard.inputs[0] for item in items}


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
