"""`getattr` and its kin, wrapped while a step is captured. There is no other way to learn a computed name."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..core.state import thread

ORIGINALS = {name: getattr(builtins, name) for name in ("getattr", "hasattr", "setattr", "delattr")}
_listeners: list[Callable[[str, Any], None]] = []


def _wrapped(original: Callable[..., Any]) -> Callable[..., Any]:
    def lookup(*args: Any) -> Any:
        if _listeners and len(args) > 1 and isinstance(args[1], str):
            state = thread.state
            if state.capture is not None and not state.watching:
                _listeners[0](args[1], sys._getframe(1))
        return original(*args)

    return lookup


_WRAPPED = {name: _wrapped(original) for name, original in ORIGINALS.items()}


@contextmanager
def reported(listener: Callable[[str, Any], None]) -> Iterator[None]:
    """Call the listener with each name that the capturing thread looks up, and the frame that does, just before."""
    try:
        _listeners[:] = [listener]
        vars(builtins).update(_WRAPPED)
        yield
    finally:
        vars(builtins).update(ORIGINALS)
        _listeners.clear()
