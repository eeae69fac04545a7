"""What happens just before memory changes: the version goes up, and saved values get out of the way."""

from __future__ import annotations

from typing import Any
from weakref import ref

from . import geometry
from .dtypes import Array
from .lines import Line, user_line
from .state import State, thread
from .storage import Counter, Saved, Write, rescue
from .tensor import Tensor, storage_of, view_lines


def announce_write(
    tensor: Tensor, region: Array = None, line: Line | None = None, count: int = 1, state: State | None = None
) -> None:
    """Call this after all checks and before changing `tensor`, or the part of it that `region` views."""
    state = state or thread.state
    storage = tensor._storage or storage_of(tensor)
    counter = tensor._counter
    write = Write()  # an `__init__` would take twice as long
    write.version = counter.version = counter.version + count
    write.line = line or user_line()
    write.strict = refused = state.strict
    write.view_lines = () if tensor._view is None else view_lines(tensor)
    write.stale = False
    storage.last_write = counter.last_write = write
    if counter.leaves is not None and counter.parameter() is not None:
        write.stale = not state.allow_stale
        refused = write.stale or (refused and State.faults is not None)
    if refused:
        counter.refusal = write
    if storage.readers or storage.bounded:
        region = tensor._array if region is None else region
        # A refusal counts for every reader of the counter, wherever in memory it reads.
        if readers := storage.take_readers(region, None if refused else write):
            protect(readers, region, counter, write)


def announce_writes(tensors: list[Tensor], line: Line) -> None:
    """The same for each tensor. Parameters with equal versions share one record of the write."""
    shared: Any = None
    version = -1  # that it follows
    for tensor in tensors:
        storage: Any = tensor._storage
        meta = tensor._meta
        usual = storage is not None and meta is not None and meta.requires_grad and tensor._view is None
        if usual and (counter := tensor._counter).version == version:
            counter.version += 1
            storage.last_write = counter.last_write = counter.refusal = shared
            if (storage.readers or storage.bounded) and (readers := storage.take_readers()):
                protect(readers, tensor._array, counter, shared)
            continue
        announce_write(tensor, None, line)
        if usual and (write := storage.last_write).stale:
            shared, version = write, write.version - 1


def bump_version(tensor: Tensor) -> None:
    """Count a write that changes no value."""
    announce_write(tensor, tensor._array[None][:0])


def announce_swap(tensor: Tensor) -> None:
    """The tensor is about to get other memory. Its saved values keep the old, where PyTorch's would not."""
    readers = storage_of(tensor).live_readers()
    write = Write()
    write.version, write.line, write.view_lines = tensor._counter.version, user_line(), view_lines(tensor)
    write.strict, write.stale = thread.state.strict, False
    for reader in readers:
        if reader.counter is tensor._counter:
            reader.array = None  # writes to the new memory will not find it, so it checks the version itself
            if reader.tensor() is tensor:
                reader.tensor, reader.rescue, reader.missed = ref(tensor), write, True
                reader.warns = write.strict or reader.counter.parameter() is not None


def protect(readers: list[Saved], region: Array, counter: Counter, write: Write) -> None:
    """Copy each reader, or mark it as lost where the write, made through `counter`, is one to refuse."""
    refused = counter.refusal is write
    saved = []
    for reader in readers:
        same_counter = reader.counter is counter
        if refused and same_counter and (reader.checked or write.stale):
            reader.array, reader.refusal = None, write
            if (tensor := reader.tensor()) is not None:
                reader.tensor = ref(tensor)  # a custom Function holds it strongly, which could now be a cycle
            if State.faults is not None:  # an audit goes on past the refusal
                saved.append(reader)
            continue
        saved.append(reader)
        if reader.rescue is None:
            reader.rescue = write
            reader.missed = not (same_counter and reader.checked) and geometry.overlap(reader.memory, region)
            # Tell those who asked, and those who may rely on PyTorch's using a parameter's new value.
            reader.warns = reader.missed and (write.strict or not (same_counter or reader.counter.parameter() is None))
    rescue(saved)
