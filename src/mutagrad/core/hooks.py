"""What only a few nodes carry: hooks, and other things that take them off the engine's short path."""

from __future__ import annotations

import itertools
import weakref
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Self

from .lines import Line
from .storage import gone

Hooks = OrderedDict[int, Callable[..., Any]]


class RemovableHandle:
    """Removes a hook again, through `remove()` or at the end of a `with` block."""

    _ids = itertools.count()

    def __init__(self, *tables: OrderedDict[int, Any]) -> None:
        self.id = next(self._ids)
        self._tables = [weakref.ref(table) for table in tables]

    def remove(self) -> None:
        """Remove the hook. Doing so twice is harmless."""
        for ref in self._tables:
            if (table := ref()) is not None:
                table.pop(self.id, None)

    def __getstate__(self) -> tuple[int, list[Any]]:
        return self.id, [table for ref in self._tables if (table := ref()) is not None]

    def __setstate__(self, state: tuple[int, list[Any]]) -> None:
        self.id, self._tables = state[0], [weakref.ref(table) for table in state[1]]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.remove()


def register(table: Hooks, hook: Callable[..., Any]) -> RemovableHandle:
    if not callable(hook):
        raise TypeError(f"a hook must be callable, not {type(hook).__name__}")
    handle = RemovableHandle(table)
    table[handle.id] = hook
    return handle


class Extras:
    def __init__(self) -> None:
        self.tensor_hooks: Hooks = OrderedDict()
        self.retained: list[weakref.ref[Any]] = []  # tensors that asked to keep this gradient
        self.pre_hooks: Hooks = OrderedDict()
        self.post_hooks: Hooks = OrderedDict()
        self.metadata: dict[Any, Any] = {}
        self.objection: tuple[str, Line] | None = None  # why PyTorch would refuse the write behind this node
        self.wrapper: Callable[[], Any] = gone  # the CopySlices that this node is hidden in
