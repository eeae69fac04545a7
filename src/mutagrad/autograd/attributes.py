"""Tensors and arrays that a custom Function keeps as plain attributes of its `ctx`.

A tensor that requires grad becomes a saved value. Anything else stays the user's live object, because
reversible networks pass values through such buffers on purpose. Both kinds go when the node has run.
"""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core import errors
from ..core.history import requires_grad
from ..core.lines import Line, cite, first_time, user_line, warn
from ..core.node import Freed
from ..core.state import thread
from ..core.storage import Write, gone
from ..core.tensor import Tensor, storage_of
from .duals import with_tangents

if TYPE_CHECKING:
    from .context import FunctionCtx


class DeletedAttribute(RuntimeError, AttributeError):
    """It is an AttributeError too, so that `hasattr` still answers after `del`."""


def _tensors_in(value: Any, depth: int = 3) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif depth and isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _tensors_in(item, depth - 1)


class Entry:
    """One attribute."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self.saved: Any = None  # for a saved value: it, and its history
        self.releasable = isinstance(value, Tensor | np.ndarray)
        self.label = f"of shape {list(value.shape)}" if self.releasable else f"a {type(value).__name__}"
        self.weak = weakref.ref(value) if self.releasable else gone  # it still works if it lives on elsewhere
        self.marks = [(weakref.ref(t), storage_of(t).last_write) for t in _tensors_in(value)]
        self.warning: Write | None = None
        self.freed: Freed | None = None
        self.deleted: Line | None = None

    def written_since(self) -> Write | None:
        for ref, mark in self.marks:
            if (tensor := ref()) is not None and (write := storage_of(tensor).last_write) is not mark:
                return write
        return None

    def is_held(self) -> bool:
        return self.releasable and self.freed is None and self.deleted is None

    def free(self, freed: Freed) -> None:
        self.value, self.freed, self.saved = None, freed, self.saved and ...


class Attributes:
    def __init__(self, ctx: FunctionCtx, outputs: Sequence[Any]) -> None:
        self.strict = thread.state.strict  # PyTorch releases nothing
        self.running = False
        self.entries: dict[str, Entry] = {}
        self._adopt(ctx)
        for entry in self.entries.values():
            if isinstance(entry.value, Tensor) and requires_grad(entry.value):
                history = ctx._history_of(entry.value, outputs)
                saved = ctx._save_value(entry.value, history, False)
                entry.value, entry.saved = None, (with_tangents(thread.state.interceptor, entry.value, saved), history)

    def _adopt(self, ctx: FunctionCtx, names: Iterable[str] = ()) -> None:
        """Take over the attributes that hold tensors or arrays, and `names`, so that reads come here."""
        own = vars(ctx)
        for name in [name for name in own if name not in ctx._FIELDS]:
            value = own[name]
            if name in names or isinstance(value, np.ndarray) or next(_tensors_in(value), None) is not None:
                self.entries[name] = Entry(own.pop(name))

    def read(self, ctx: FunctionCtx, name: str) -> Any:
        entry = self.entries[name]
        if entry.deleted is not None:
            raise DeletedAttribute(
                f"ctx.{name} was deleted, and is being read again. Trying to backward through the graph a "
                "second time, as retain_graph=True and gradcheck do, needs it."
                + cite("deleted at", entry.deleted)
                + f'\nFix: use ctx.release("{name}"), which frees it only when the graph is not retained.'
            )
        value = entry.value
        if entry.freed is not None:
            value = entry.weak()
            if value is None or (entry.saved and entry.written_since()):
                raise errors.second_time(ctx, entry.freed, f"The attribute ctx.{name}, {entry.label}, kept")
        elif entry.saved and value is None:
            value = ctx._unpack_value(*entry.saved)
            if self.running:
                entry.value = value  # backward may write to it, and read it again
        if entry.warning is not None and first_time(ctx._line, entry.warning.line):
            warn(
                f"ctx.{name} was written to between forward and backward, and backward sees the new value. "
                "To keep the old one, pass it to ctx.save_for_backward()."
                + cite(f"kept by {errors.op_name(ctx)} at", ctx._line)
                + cite("written at", entry.warning.line)
            )
        return value

    def delete(self, name: str) -> bool:
        entry = self.entries.get(name)
        if entry is None or entry.deleted is not None:
            return False
        entry.value, entry.saved, entry.deleted = None, None, user_line()
        return True

    def release(self, ctx: FunctionCtx, names: Sequence[str], freed: Freed | None) -> None:
        for name in names:
            if name not in self.entries and name not in vars(ctx):
                raise AttributeError(f"ctx has no attribute '{name}' to release")
        if freed is not None:
            self._adopt(ctx, names)
            for name in names:
                self.entries[name].free(freed)

    @contextmanager
    def in_backward(self, ctx: FunctionCtx) -> Iterator[None]:
        for entry in self.entries.values():
            entry.warning = None if entry.saved else entry.written_since()
        self.running = True
        try:
            yield
        finally:
            self.running = False
            for entry in self.entries.values():
                if entry.saved:
                    entry.value = None
        state = thread.state
        if state.backward is not None and state.backward.freed and not (self.strict or state.strict):
            self._adopt(ctx)
            for entry in self.entries.values():
                if entry.is_held():
                    entry.free(state.backward.freed)
