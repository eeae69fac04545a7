"""The modes that each thread runs under."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context
from typing import Any, ClassVar, Protocol

from .. import backends
from .storage import BLANK, INFERENCE, WeakList


class Interceptor(Protocol):
    """Stands between every op, view and write and its caller. It normally returns `call(*args)`."""

    outer: Interceptor | None

    def __call__(self, op: Any, call: Callable[..., Any], args: tuple[Any, ...]) -> Any: ...

    def made(self, tensor: Any) -> None:
        """A tensor with new memory was made other than by an op that this intercepted."""


class State:
    """One thread's modes. Change them through `update`, which keeps the derived fields current."""

    # Sees the ops of every thread, after that thread's own interceptors. Set it through `watch_all`.
    watcher: ClassVar[Callable[..., Any] | None] = None
    faults: ClassVar[dict[Any, None] | None] = None  # what `audit` has noted, while it is under way
    wakings: ClassVar[int] = 0  # how often a thread has run its first kernel, or its first since `others_rest`

    def __init__(self) -> None:
        self.grad_enabled = True
        self.inference = False
        self.strict = State.faults is not None
        self.allow_stale = False
        self.packer: Callable[..., Any] | None = None  # saves tensors, as objects with `array = None` and `fetch`
        self.interceptor: Interceptor | None = None
        self.capture: Any = None  # `compile`'s recorder, which sees an op after the interceptors
        self.tapes: tuple[Any, ...] = ()  # the interceptors of `vmap`, which are told what a capture is
        self.watching = False  # the watcher or the capture is running an op
        self.backward: Any = None  # the backward pass that is running
        self.line: Any = None  # the user's line, while code that calls several ops has already found it
        self.caller: Context | None = None  # the context that it was started from
        self.fresh_context: Callable[[], Context] = self._first_context  # quiet and pooled, for array kernels
        self.update()

    def update(self, **modes: Any) -> dict[str, Any]:
        """Set modes, and return what they were."""
        before = {}
        try:
            for name in modes:
                before[name] = getattr(self, name)
                setattr(self, name, modes[name])
        finally:  # Python looks for Ctrl-C at calls and loops, and here there are none
            self.recording = self.grad_enabled and not self.inference
            observed = (State.watcher is not None or self.capture is not None) and not self.watching
            self.intercepted = observed or self.interceptor is not None
            # Whether the short call paths may run.
            self.plain = self.packer is None and not self.intercepted and State.faults is None
            self.blank = INFERENCE if self.inference else BLANK
        return before

    @property
    def only_captured(self) -> bool:
        """In a backward pass: it runs on tensors so that a capture can see it, and must act as it does on arrays."""
        return self.capture is not None and self.interceptor is None and not self.grad_enabled

    def inheritable(self) -> dict[str, Any]:
        """The modes, for another thread that carries on this one's work."""
        names = ("grad_enabled", "inference", "strict", "allow_stale", "packer", "interceptor", "tapes")
        return {name: getattr(self, name) for name in names}

    def _first_context(self) -> Context:
        # Made on first use, so that importing the package does not load the compiler.
        State.wakings += 1
        self.fresh_context = backends.kernel_context().copy
        return self.fresh_context()

    def run(self, kernel: Callable[..., Any], *args: Any) -> Any:
        """Run an array kernel. A context cannot be entered twice, and a signal handler may use tensors too."""
        return self.fresh_context().run(kernel, *args)

    def intercept(self, op: Any, call: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        interceptor, watcher = self.interceptor, State.watcher
        if interceptor is not None:
            try:  # `modes`, written out
                self.interceptor = interceptor.outer
                if self.interceptor is None:
                    self.update()
                return interceptor(op, call, args)
            finally:
                self.interceptor, self.intercepted, self.plain = interceptor, True, False
        if self.capture is not None:
            return self.capture.see(op, call, args)
        with modes(watching=True):
            return watcher(op, call, args) if watcher else call(*args)

    def made(self, tensor: Any) -> None:
        if self.interceptor is not None:
            self.interceptor.made(tensor)
        if self.capture is not None:
            self.capture.constant(tensor._array)


class _Thread(threading.local):
    def __init__(self) -> None:
        self.state = State()
        _states.add(self.state)


_states: WeakList[State] = WeakList()
thread = _Thread()


def watch_all(watcher: Callable[..., Any] | None) -> None:
    State.watcher = watcher
    for ref in _states[:]:
        if (state := ref()) is not None:
            state.update()


def others_rest() -> int:
    """`State.wakings`, which now goes up as soon as another thread runs a kernel."""
    own = thread.state
    own.fresh_context()
    for ref in _states[:]:
        if (state := ref()) is not None and state is not own:
            state.fresh_context = state._first_context
    return State.wakings


@contextmanager
def modes(**changes: Any) -> Iterator[None]:
    state = thread.state
    before = state.update(**changes)
    try:
        yield
    finally:
        state.update(**before)


def call_user(function: Callable[..., Any], *args: Any) -> Any:
    """Call a user's function from backward with their own NumPy settings, not the kernels'."""
    caller = thread.state.caller
    return function(*args) if caller is None else caller.copy().run(function, *args)
