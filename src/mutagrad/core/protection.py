"""What happens just before memory changes: the version goes up, and saved values get out of the way."""

from __future__ import annotations

from . import geometry
from .dtypes import Array
from .lines import Line, user_line
from .state import thread
from .storage import Counter, Saved, Write, gone, rescue
from .tensor import Tensor, storage_of


def announce_write(tensor: Tensor, region: Array = None, line: Line | None = None) -> None:
    """Call this after all checks and before changing `tensor`, or the part of it that `region` views."""
    state = thread.state
    storage = tensor._storage or storage_of(tensor)
    counter = tensor._counter
    write = storage.last_write = new_write(tensor, line or user_line())
    write.version = counter.version = counter.version + 1
    if counter.leaves is not None and counter.parameter() is not None:
        write.stale = refused = not state.allow_stale
    else:
        refused = state.strict
    if refused:
        counter.refusal = write
    if storage.readers or storage.bounded:
        region = tensor._array if region is None else region
        # A refusal counts for every reader of the counter, wherever in memory it reads.
        if readers := storage.take_readers(None if refused else region):
            protect(readers, region, counter, write)


def bump_version(tensor: Tensor) -> None:
    """Count a write that changes no value."""
    announce_write(tensor, tensor._array[None][:0])


def announce_swap(tensor: Tensor) -> None:
    """The tensor is about to get other memory. Its saved values keep the old, where PyTorch's would not."""
    write = new_write(tensor, user_line())
    for reader in storage_of(tensor).live_readers():
        if reader.counter is tensor._counter:
            reader.array = None  # writes to the new memory will not find it, so it checks the version itself
            if reader.tensor() is tensor and (write.strict or reader.counter.parameter() is not None):
                reader.rescue, reader.unseen = write, True


def new_write(tensor: Tensor, line: Line) -> Write:
    write = Write()
    write.line, write.view_line = line, tensor._view and tensor._view.line
    write.strict, write.stale = thread.state.strict, False
    return write


def protect(readers: list[Saved], region: Array, counter: Counter, write: Write) -> None:
    """Copy each reader, or mark it as lost where the write, made through `counter`, is one to refuse."""
    refused = counter.refusal is write
    saved = []
    for reader in readers:
        same_counter = reader.counter is counter
        if refused and same_counter and (reader.checked or write.stale):
            reader.array, reader.tensor, reader.refusal = None, gone, write
            continue
        saved.append(reader)
        if reader.rescue is None:
            reader.rescue = write
            # PyTorch would go on with the new value. Say so to those who ask, and to those who may rely on it.
            missed = not (same_counter and reader.checked)
            matters = write.strict or (not same_counter and reader.counter.parameter() is not None)
            reader.unseen = missed and matters and geometry.overlap(reader.memory, region)
    rescue(saved)
