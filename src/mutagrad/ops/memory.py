"""Asking about the memory that a tensor views."""

from __future__ import annotations

from ..core import devices, geometry
from ..core.registry import method
from ..core.storage import Storage
from ..core.tensor import Tensor, storage_of


class UntypedStorage:
    """The block of memory behind a tensor and all its views. It can be located and measured, not read."""

    device = devices.CPU

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def data_ptr(self) -> int:
        """The address of its first byte."""
        return geometry.address(self._storage.block)

    def nbytes(self) -> int:
        """Its length in bytes."""
        return geometry.span(self._storage.block)

    size = __len__ = nbytes


@method()
def untyped_storage(input: Tensor) -> UntypedStorage:
    """The block of memory that this tensor views."""
    return UntypedStorage(storage_of(input))
