"""Values that arrive later, as those of asynchronous collectives do."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from typing import Any, Generic, Protocol, TypeVar

__all__ = ["Future", "collect_all", "wait_all"]

T = TypeVar("T")


class Source(Protocol):
    """An operation that moves on only when it is asked to, and completes its future when it is found finished."""

    def is_completed(self) -> bool: ...
    def wait(self) -> Any: ...


awaited: dict[Source, None] = {}  # the sources whose futures are not complete, oldest first


class Future(Generic[T]):
    """A result that may not be there yet. Callbacks run in the thread that completes it, or finds it finished."""

    def __init__(self) -> None:
        self._complete, self._lock = threading.Event(), threading.Lock()
        self._outcome: tuple[Any, BaseException | None] = None, None
        self._callbacks: list[Callable[[Future[T]], Any]] = []
        self._sources: list[Source] = []  # those that it is known to depend on

    def done(self) -> bool:
        """Whether it has a result or an error."""
        for source in self._sources:
            source.is_completed()
        return self._complete.is_set()

    def wait(self) -> T:
        """Its value, once it has one."""
        for source in self._sources:
            source.wait()
        while not self._complete.is_set():
            if (oldest := next(iter(awaited), None)) is not None:  # its callback may be what completes this one
                oldest.wait()
            else:
                self._complete.wait(0.01)
        return self.value()

    def value(self) -> T:
        """The result of a future that is done. If it has an error, that is raised."""
        if not self.done():
            raise RuntimeError("value() may only be called on a completed future: call wait() instead")
        result, error = self._outcome
        if error is not None:
            raise error
        return result

    def add_done_callback(self, callback: Callable[[Future[T]], Any]) -> None:
        """Call `callback(self)` when it is done, which may be now."""
        with self._lock:
            if not self._complete.is_set():
                return self._callbacks.append(callback)
        callback(self)

    def then(self, callback: Callable[[Future[T]], Any]) -> Future[Any]:
        """The future of `callback(self)`."""
        following: Future[Any] = Future()
        following._sources = self._sources

        def run(finished: Future[T]) -> None:
            try:
                outcome: tuple[Any, Exception | None] = callback(finished), None
            except Exception as error:
                outcome = None, error
            following._finish(*outcome)

        self.add_done_callback(run)
        return following

    def set_result(self, result: T) -> None:
        """Complete it with a value."""
        self._finish(result, None)

    def set_exception(self, result: BaseException) -> None:
        """Complete it with an error."""
        self._finish(None, result)

    def _finish(self, result: Any, error: BaseException | None) -> None:
        with self._lock:
            if self._complete.is_set():
                raise RuntimeError("Future can only be marked completed once.")
            callbacks, self._callbacks, self._sources, self._outcome = self._callbacks, [], [], (result, error)
            self._complete.set()
        for callback in callbacks:
            callback(self)


def collect_all(futures: Iterable[Future[Any]]) -> Future[list[Future[Any]]]:
    """A future that is done when all of these are. Its value is the list of them."""
    members = list(futures)
    together: Future[list[Future[Any]]] = Future()
    together._sources = [source for member in members for source in member._sources]

    def count_down(_: Any) -> None:
        if next(remaining) == 0:
            together.set_result(members)

    remaining = reversed(range(len(members) + 1))  # one step of it is atomic
    for member in members:
        member.add_done_callback(count_down)
    count_down(None)
    return together


def wait_all(futures: Iterable[Future[Any]]) -> list[Any]:
    """The values of these futures, once all have one."""
    return [future.wait() for future in futures]
