"""PyTorch's zip format: `<folder>/data.pkl`, and `<folder>/data/<key>` for each storage."""

from __future__ import annotations

import contextlib
import io
import mmap
import struct
import sys
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.dtypes import Array
from .streams import BadFile, Sink, Source, corrupt, read_array

MAGIC = b"PK\x03\x04"
ALIGNMENT = 64  # of each record, so that a mapped file can be used as it lies
_HEADER = struct.Struct("<4s22xHH")  # of a record: the magic, and the lengths of its name and its extra field

# PyTorch never compresses, but reads files that were zipped again. Weights shrink by little; a zip bomb by 1000.
MOST_EXPANSION, ALWAYS_FITS = 16, 2**24


def write(file: Any, pickled: bytes, storages: dict[str, Array]) -> None:
    """Write a pickle, and the bytes of its storages."""
    records = {"data.pkl": pickled, "byteorder": sys.byteorder.encode()}
    records |= {f"data/{key}": memory.data for key, memory in storages.items()} | {"version": b"3\n"}
    sink: Any = Sink(file)
    with zipfile.ZipFile(sink, "w") as archive:
        for name, data in records.items():
            info, large = zipfile.ZipInfo(f"archive/{name}"), len(data) > 2**30
            padding = -(sink.tell() + _HEADER.size + len(info.filename) + 4 + 20 * large) % ALIGNMENT
            info.extra = struct.pack("<2sH", b"FB", padding) + bytes(padding)
            with archive.open(info, "w", force_zip64=large) as record:
                record.write(data)


@contextlib.contextmanager
def _zip_errors() -> Iterator[None]:
    try:
        yield
    except BadFile:
        raise
    except (zipfile.BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError, ValueError) as error:
        raise BadFile(f"failed reading zip archive, so the file is truncated or corrupt: {error}") from None


class Archive:
    """An open file in the zip format."""

    def __init__(self, source: Source, mapped: bool) -> None:
        self.source = source
        with _zip_errors():
            self.zip = zipfile.ZipFile(source.file)
        infos = self.zip.infolist()
        self.records = {info.filename.partition("/")[2]: info for info in infos}
        if "data.pkl" not in self.records:
            names = ", ".join(repr(info.filename[:40]) for info in infos[:3])
            raise BadFile(f"this is not a PyTorch file: it is a zip archive with no data.pkl, holding {names}")
        if "constants.pkl" in self.records:
            raise BadFile("this is a TorchScript archive, which mutagrad cannot run: save its state_dict instead")
        if min(info.header_offset for info in infos) != source.start:
            raise corrupt("its zip directory does not describe the archive that it starts with")
        self._check_sizes(infos)
        self.mapping = mmap.mmap(source.file.fileno(), 0, access=mmap.ACCESS_COPY) if mapped else None
        order = self._read("byteorder").tobytes() if "byteorder" in self.records else b"little"
        if order != sys.byteorder.encode():
            raise BadFile(f"the file's byte order is {order[:10]!r}, and this machine's is {sys.byteorder}")

    def _check_sizes(self, infos: list[zipfile.ZipInfo]) -> None:
        size = self.source.size
        for info in infos:
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or info.flag_bits & 1:
                raise BadFile(f"record {info.filename!r} is encrypted, or compressed with something other than deflate")
        plain = sum(info.file_size for info in infos if not info.compress_type)
        packed = sum(info.file_size for info in infos if info.compress_type)
        if plain > size:
            raise corrupt(f"its records claim {plain} bytes, more than a file of {size} bytes could hold")
        if packed > max(MOST_EXPANSION * size, ALWAYS_FITS):
            raise BadFile(
                f"compressed records claim {packed} bytes, more than a file of {size} bytes is allowed to hold. "
                "If you trust it, unzip it and zip it again without compression (zip -0)."
            )

    def _read(self, name: str) -> Array:
        info, source = self.records[name], self.source
        if info.compress_type:
            with _zip_errors(), self.zip.open(info) as record:
                return read_array(record, info.file_size)
        source.seek(info.header_offset)
        magic, *lengths = _HEADER.unpack(source.read(_HEADER.size))
        if magic != MAGIC:
            raise corrupt(f"record {name} is not where the zip directory says")
        start = source.position + sum(lengths)
        if self.mapping is not None and name.startswith("data/") and start % 16 == 0:
            source.seek(start)
            source.require(info.file_size)
            return np.frombuffer(self.mapping, np.uint8, info.file_size, start)
        memory = source.read_array(start, info.file_size)
        if info.CRC and zlib.crc32(memory) != info.CRC:  # PyTorch can be told to leave it at 0
            raise corrupt(f"record {name} does not match its checksum")
        return memory

    def pickle(self) -> Source:
        """The pickle."""
        return Source(io.BytesIO(self._read("data.pkl")))

    def storage(self, key: str, nbytes: int) -> Array:
        """The bytes of a storage."""
        name = f"data/{key}"
        if name not in self.records:
            raise corrupt(f"record {name[:40]} is missing")
        if nbytes != self.records[name].file_size:
            raise corrupt(f"storage {key} claims {nbytes} bytes, but its record holds {self.records[name].file_size}")
        return self._read(name)

    def finish(self) -> None:
        """Leave the file after what was read."""
        self.source.seek(self.source.end)
