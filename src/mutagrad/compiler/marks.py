"""What PyTorch programs and libraries say to a compiler, and ask of it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeVar

from ..core.capture import refuse

T = TypeVar("T")


class FallbackWarning(UserWarning):
    """A compiled step runs eagerly."""


class CompileError(RuntimeError):
    """A step that was compiled with `fullgraph=True` would have to run eagerly."""


def disable(fn: Callable[..., Any] | None = None, recursive: bool = True, *, reason: str | None = None) -> Any:
    """Decorate a function that must really run each time. A compiled step that calls it runs eagerly."""
    if fn is None:
        return partial(disable, recursive=recursive, reason=reason)
    name = getattr(fn, "__qualname__", type(fn).__name__)

    @wraps(fn)
    def disabled(*args: Any, **keywords: Any) -> Any:
        refuse(f"it calls {name}, which is marked with compiler.disable" + (f" ({reason})" if reason else ""))
        return fn(*args, **keywords)

    return disabled


def allow_in_graph(fn: T) -> T:
    """A hint that a function need not be looked into. Capture checks it like any other, so it stays as it is."""
    return fn


assume_constant_result = allow_in_graph


def cudagraph_mark_step_begin() -> None:
    """Says that the last call's results may be overwritten. They never are."""


def is_compiling() -> bool:
    """False, in a capture too: that runs the very code that an eager step would, or a replay could differ from it."""
    return False


is_dynamo_compiling = is_exporting = is_compiling
