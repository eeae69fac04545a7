"""Asking about the memory that a tensor views, and mapping a file as memory."""

from __future__ import annotations

import os

import numpy as np

from ..core import devices, geometry
from ..core.registry import attribute, method, publish
from ..core.storage import FOR_GOOD, Storage
from ..core.tensor import Tensor, on_storage, storage_of
from .pickling import bytes_of


class UntypedStorage:
    """The block of memory behind a tensor and all its views. To read it, make it a tensor with `asarray`."""

    device = devices.CPU

    def __init__(self, storage: Storage) -> None:
        if not isinstance(storage, Storage):
            raise NotImplementedError("a storage comes from Tensor.untyped_storage() or UntypedStorage.from_file()")
        self._storage = storage

    @classmethod
    def from_file(cls, filename: str | os.PathLike[str], shared: bool = False, nbytes: int = 0) -> UntypedStorage:
        """The first `nbytes` of a file, read as they are used. Writes reach the file only if it is `shared`."""
        mode = ("r+" if os.path.exists(filename) else "w+") if shared else "c"
        memory = np.memmap(filename, np.uint8, mode, shape=nbytes) if nbytes else np.zeros(0, np.uint8)  # type: ignore[call-overload]
        return cls(Storage(np.asarray(memory), FOR_GOOD))

    def _bytes(self) -> Tensor:
        """All of it, as a tensor."""
        return on_storage(bytes_of(self._storage), self._storage)

    def __getitem__(self, index: int | slice) -> int | UntypedStorage:
        if not isinstance(index, slice):
            return int(self._bytes()[index])
        if index.step not in (None, 1):
            raise RuntimeError(f"Trying to slice with a step of {index.step}, but only a step of 1 is supported")
        return UntypedStorage(Storage(self._bytes().numpy()[index], FOR_GOOD))

    def untyped(self) -> UntypedStorage:
        """This storage."""
        return self

    def data_ptr(self) -> int:
        """The address of its first byte."""
        return geometry.address(self._storage.block)

    def nbytes(self) -> int:
        """Its length in bytes."""
        return geometry.span(self._storage.block)

    size = __len__ = nbytes

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self.nbytes()


publish("UntypedStorage", UntypedStorage)


@method()
def untyped_storage(input: Tensor) -> UntypedStorage:
    """The block of memory that this tensor views."""
    return UntypedStorage(storage_of(input))


@attribute
def is_quantized(input: Tensor) -> bool:
    """Whether it holds quantized values. None does."""
    return False
