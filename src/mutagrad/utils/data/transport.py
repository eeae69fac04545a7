"""How a batch travels from its worker: as a pickle, followed by its large arrays as raw bytes, which saves copies."""

from __future__ import annotations

import io
import os
import pickle
from multiprocessing.connection import Connection
from multiprocessing.reduction import ForkingPickler
from typing import Any

import numpy as np

from ...core import dtypes
from ...core.dtypes import Array
from ...core.tensor import Tensor, wrap

LARGE = 2**16  # bytes
Packet = tuple[bytes, list[Array]]


class _Pickler(ForkingPickler):
    def reducer_override(self, value: Any) -> Any:
        """A tensor is normally pickled with all that it views, and for one row of a dataset that is the dataset."""
        if type(value) is not Tensor or value.requires_grad or vars(value):
            return NotImplemented
        array = value._array
        whole = array.flags.c_contiguous and array.flags.writeable
        return _tensor, (array if whole else array.copy("K"), value.dtype)


def _tensor(array: Array, dtype: dtypes.dtype) -> Tensor:
    return wrap(array.view(dtype.numpy))


def pack(message: Any) -> Packet:
    """A copy of `message` that is ready to send. The dataset may reuse its memory before that happens."""
    blocks: list[Array] = []

    def stays_in_pickle(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < LARGE or not hasattr(os, "readv"):
            return True
        blocks.append(np.array(buffer.raw()))
        return False

    _Pickler(file := io.BytesIO(), 5, True, stays_in_pickle).dump(message)
    return file.getvalue(), blocks


def send(connection: Connection, packet: Packet) -> None:
    pickled, blocks = packet
    connection.send((pickled, [block.size for block in blocks]))
    for rest in blocks:
        while rest.size:
            rest = rest[os.write(connection.fileno(), rest.data) :]


def receive(connection: Connection) -> Any:
    pickled, sizes = connection.recv()
    blocks: list[Any] = [np.empty(size, np.uint8) for size in sizes]
    for rest in blocks:
        while rest.size:
            if not (count := os.readv(connection.fileno(), [rest])):
                raise EOFError
            rest = rest[count:]
    return pickle.loads(pickled, buffers=blocks)
