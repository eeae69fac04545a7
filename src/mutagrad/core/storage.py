"""Memory, the saved values that still read it, and the counter of writes to it.

A saved value is a reference. It becomes a copy only when a write is about to destroy it.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from ..backends.lock import LOCK
from . import geometry
from .dtypes import Array
from .lines import Line

T = TypeVar("T")

COPY_OBSERVERS: list[Callable[[Array, Array], None]] = []  # told of each copy of a saved value, in any thread


class WeakList(list["weakref.ref[T]"], Generic[T]):
    """Weak references, swept each time their number doubles."""

    __slots__ = ("limit",)

    def add(self, item: T) -> None:
        self.append(weakref.ref(item))
        if len(self) > 8 and len(self) > getattr(self, "limit", 8):
            with LOCK:
                count = len(self)  # another thread may append meanwhile
                self[:count] = [ref for ref in self[:count] if ref() is not None]
                self.limit = 2 * len(self) + 8

    def take(self) -> list[T]:
        """Empty the list, and return what was still alive."""
        refs = self[:]
        del self[: len(refs)]
        return [item for ref in refs if (item := ref()) is not None]


class Write:
    """One write, as messages and reports need it."""

    __slots__ = ("line", "stale", "strict", "version", "view_lines")
    line: Line
    view_lines: tuple[Line, ...]  # where the views that it went through were made
    version: int  # of its counter, afterwards
    strict: bool  # it ran under strict()
    stale: bool  # it updated a parameter


class Counter:
    """The version of a tensor, shared with its views and `detach()` but not with `.data`."""

    __slots__ = ("last_write", "leaves", "refusal", "version")

    def __init__(self) -> None:
        self.version = 0
        self.last_write: Write | None = None
        self.refusal: Write | None = None  # the last write that older saved values may not survive
        self.leaves: WeakList[Any] | None = None  # the tensors on this counter that were made leaves

    def parameter(self) -> Any:
        """A leaf that requires grad and shares this counter, if there is one."""
        for ref in self.leaves or ():
            leaf = ref()
            if leaf is not None and leaf._meta.requires_grad:
                return leaf
        return None


class Saved:
    """A value that backward will read.

    Most are never threatened, so the call path sets only `array`, `tensor` and `storage`.
    The other fields exist once `storage` does.
    """

    __slots__ = (
        "__weakref__", "array", "checked", "counter", "first_write", "memory", "missed", "original", "refusal",
        "rescue", "storage", "tensor", "version", "warns",
    )  # fmt: skip
    array: Array  # the value, or None where it has to be fetched through `saving.read`
    tensor: Callable[[], Any]  # gives the tensor that was saved, while that lives
    storage: Storage | None
    memory: Array  # the value, wherever it lies now
    counter: Counter
    version: int
    checked: bool  # PyTorch would check its version
    first_write: Write | None  # the first partial write to its storage, whether or not that reached it
    refusal: Write | None  # the write that it was not protected from
    rescue: Write | None  # the write that it was copied for
    missed: bool  # PyTorch would not have noticed that write, and would use the new value
    warns: bool  # and the user should be told
    original: Array  # under strict(), the NumPy memory that it was copied from

    def watch(self, counter: Counter, checked: bool = True) -> None:
        self.memory, self.counter = self.array, counter
        self.version, self.checked = counter.version, checked
        self.first_write = self.refusal = self.rescue = self.original = None
        self.missed = self.warns = False

    def refused_by(self) -> Write | None:
        """The write after which backward may no longer read it, if there was one."""
        write = self.refusal or self.counter.refusal
        return write if write is not None and write.version > self.version and (self.checked or write.stale) else None

    def move(self, storage: Storage, memory: Array) -> None:
        announce_copy(self.memory, memory)
        self.array, self.tensor, self.storage, self.memory = None, gone, storage, memory
        storage.readers.add(self)  # a custom backward may write to the copy too


def announce_copy(source: Array, copy: Array) -> None:
    for observer in COPY_OBSERVERS[:]:
        observer(source, copy)


def gone() -> None:
    """Stands for a dead weak reference."""


def constant(array: Array) -> Saved:
    """A saved value that no tensor shares."""
    saved = Saved()
    saved.array, saved.tensor, saved.storage = array, gone, None
    return saved


# What `Tensor._saved` holds until the tensor is saved. An inference tensor never can be.
BLANK, INFERENCE = constant(None), constant(None)
FOR_GOOD = object  # the lease of memory that came from NumPy


class _Lease:
    """Held by every array that was handed to NumPy."""

    __slots__ = ("__weakref__",)


class _Export:
    """Shows an array to NumPy. What is made from it keeps the lease alive through any view."""

    __slots__ = ("__array_struct__", "lease")
    __array_struct__: object
    lease: object


class Storage:
    """A block of memory that several tensors may view, and the saved values that read it."""

    __slots__ = ("__weakref__", "block", "bounded", "bounds", "frame", "last_write", "lease", "readers", "start")

    def __init__(self, block: Array, lease: Callable[[], object] = gone) -> None:
        self.block = block
        self.readers: WeakList[Saved] = WeakList()
        # Readers move here when a partial write first needs to know what they cover.
        self.bounded: WeakList[Saved] | None = None
        self.last_write: Write | None = None
        self.lease = lease  # gives an object while NumPy can reach the memory

    def _box(self, array: Array) -> geometry.Box:
        return geometry.box_of(array, self.start, self.frame)

    def _misses(self, region: Array, write: Write) -> bool:
        """Whether a write to `region` lies outside the bounds of all readers."""
        if region.nbytes >= self.block.nbytes:
            return False
        for reader in self.readers.take():
            reader.first_write = write
            if self.bounded is None:
                self.start, self.frame = (
                    geometry.address(self.block),
                    geometry.frame_of(self.block, (region, reader.memory)),
                )
                self.bounded, self.bounds = WeakList(), self._box(reader.memory)
            else:
                self.bounds = geometry.union(self.bounds, self._box(reader.memory))
            self.bounded.add(reader)
        return not (self.bounded and region.size and geometry.intersect(self.bounds, self._box(region)))

    def take_readers(self, region: Array = None, write: Write | None = None) -> list[Saved]:
        """Hand over all the readers, or none if `write`, to `region`, cannot reach any."""
        with LOCK:
            if write is not None and self._misses(region, write):
                return []
            readers = self.readers.take()
            if self.bounded is not None:
                readers += self.bounded.take()
                self.bounded = None
            return readers

    def live_readers(self) -> list[Saved]:
        refs = self.readers + (self.bounded or [])
        return [reader for ref in refs if (reader := ref()) is not None]

    def export(self, array: Array) -> Array:
        """Give NumPy a view. Its writes cannot be seen, so what is already saved is copied first."""
        shown = _Export()
        with LOCK:
            if (token := self.lease()) is None:
                if self.readers or self.bounded is not None:
                    rescue(self.take_readers())
                self.lease = weakref.ref(token := _Lease())
        shown.__array_struct__, shown.lease = array.__array_struct__, token
        return np.asarray(shown)


def rescue(readers: list[Saved]) -> None:
    """Give each reader a copy of its own region, or all of them one shared copy if that is smaller."""
    arrays = [reader.memory for reader in readers]
    if len(arrays) > 1 and geometry.joint_span(arrays) < sum(geometry.compact_size(a) for a in arrays):
        block, copies = geometry.copy_together(arrays)
        shared = Storage(block)
        for reader, copy in zip(readers, copies):
            reader.move(shared, copy)
    else:
        for reader, copy in zip(readers, map(geometry.compact_copy, arrays)):
            reader.move(Storage(copy), copy)
