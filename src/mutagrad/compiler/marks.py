"""What PyTorch programs and libraries say to a compiler, and ask of it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ContextDecorator
from functools import partial, wraps
from typing import Any, TypeVar

from ..core.capture import refuse

T = TypeVar("T")
_STANCES = "default force_eager eager_on_recompile fail_on_recompile eager_then_compile aot_eager_then_compile".split()  # noqa: SIM905


class FallbackWarning(UserWarning):
    """A compiled step runs eagerly."""


class CompileError(RuntimeError):
    """A step that was compiled with `fullgraph=True` would have to run eagerly."""


class set_stance(ContextDecorator):
    """How compiled functions treat calls from now on, or in a `with` block or a decorated function.

    "force_eager" runs them eagerly. "eager_on_recompile" replays the plans that there are, and runs any other call
    eagerly. "fail_on_recompile" raises for such a call. The other names and arguments are PyTorch's hints.
    """

    current = "default"

    def __init__(
        self, stance: str = "default", *, skip_guard_eval_unsafe: bool = False, force_backend: str | None = None
    ) -> None:
        if stance not in _STANCES:
            raise RuntimeError(f"invalid torch.compile stance '{stance}': it must be one of {', '.join(_STANCES)}")
        if force_backend is not None and stance != "default":
            raise RuntimeError("non-default stance cannot have force_backend set")
        self._stance = stance if force_backend in (None, "inductor") else "force_eager"
        self._before, set_stance.current = set_stance.current, self._stance

    def __call__(self, function: Any) -> Any:
        self.__exit__()
        return super().__call__(function)

    def _recreate_cm(self) -> set_stance:
        return set_stance(self._stance)

    def __enter__(self) -> None:
        set_stance.current = self._stance

    def __exit__(self, *error: object) -> None:
        set_stance.current = self._before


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
