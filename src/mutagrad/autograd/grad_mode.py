"""Modes that hold for one thread, as context managers and as decorators."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any, TypeVar, overload

from ..core.state import modes, thread

F = TypeVar("F", bound=Callable[..., Any])


class _Mode:
    _changes: dict[str, Any]

    @overload
    def __new__(cls, function: F, /) -> F: ...  # type: ignore[misc]
    @overload
    def __new__(cls, mode: bool = ...) -> Any: ...
    def __new__(cls, *args: Any, **keywords: Any) -> Any:
        if args and callable(args[0]):  # as a decorator, without parentheses
            return cls()(args[0])
        self = super().__new__(cls)
        self._before = []
        return self

    _before: list[dict[str, Any]]

    def __init__(self) -> None:
        pass

    def __enter__(self) -> None:
        self._before.append(thread.state.update(**self._changes))

    def __exit__(self, *error: object) -> None:
        thread.state.update(**self._before.pop())

    def __call__(self, function: F) -> F:
        changes = self._changes

        def call(*args: Any, **keywords: Any) -> Any:
            state = thread.state
            before = state.update(**changes)
            try:
                return function(*args, **keywords)
            finally:
                state.update(**before)

        def generate(*args: Any, **keywords: Any) -> Generator[Any, Any, Any]:
            # The mode holds while the body runs, and not while it waits at a yield.
            body = function(*args, **keywords)
            resume, value = body.send, None
            while True:
                try:
                    with modes(**changes):
                        item = resume(value)
                except StopIteration as end:
                    return end.value
                try:
                    resume, value = body.send, (yield item)
                except BaseException as error:
                    resume, value = body.throw, error

        wrapper: Any = generate if inspect.isgeneratorfunction(function) else call
        return functools.wraps(function)(wrapper)  # type: ignore[return-value]


class no_grad(_Mode):
    """Record nothing for backward."""

    _changes = {"grad_enabled": False}  # noqa: RUF012


class enable_grad(_Mode):
    """Record for backward, even inside `no_grad`."""

    _changes = {"grad_enabled": True}  # noqa: RUF012


class set_grad_enabled(_Mode):
    """Turn recording on or off. It acts at once, so it also works as a plain call."""

    def __init__(self, mode: bool) -> None:
        self._changes = {"grad_enabled": _flag(mode)}
        self._at_call: dict[str, Any] | None = thread.state.update(**self._changes)

    def _undo_call(self) -> None:
        thread.state.update(**self._at_call or {})
        self._at_call = None

    def __enter__(self) -> None:
        self._undo_call()
        super().__enter__()

    def __call__(self, function: F) -> F:
        self._undo_call()
        return super().__call__(function)


class inference_mode(_Mode):
    """Record nothing, and make tensors that can never be saved for backward."""

    def __init__(self, mode: bool = True) -> None:
        self._changes = {"inference": _flag(mode), "grad_enabled": not mode}


class strict(_Mode):
    """Refuse the writes that PyTorch refuses, and warn about those that it gets silently wrong.

    It answers "will this run on PyTorch, with the same result?". It takes effect at the write.
    """

    def __init__(self, mode: bool = True) -> None:
        self._changes = {"strict": _flag(mode)}


class allow_stale_parameters(_Mode):
    """Let backward use the old value of a parameter that is updated here, at the cost of a copy.

    Without it that is an error, because it is usually a bug in the training loop. It takes effect at the write.
    """

    def __init__(self, mode: bool = True) -> None:
        self._changes = {"allow_stale": _flag(mode)}


def _flag(mode: bool) -> bool:
    if not isinstance(mode, bool):
        raise TypeError(f"argument 'mode' must be bool, not {type(mode).__name__}")
    return mode


def is_grad_enabled() -> bool:
    """Whether this thread records for backward."""
    return thread.state.grad_enabled


def is_inference_mode_enabled() -> bool:
    """Whether this thread is inside `inference_mode`."""
    return thread.state.inference
