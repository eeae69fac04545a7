"""The format before PyTorch 1.6: five pickles in a row, then each storage after its number of elements.

The pickles are a magic number, a version, facts about the machine, the object, and the order of the storages.
"""

from __future__ import annotations

import io
import pickle
import sys
from typing import Any

from ..core.dtypes import Array
from .names import FORMAT
from .streams import BadFile, Sink, Source, corrupt
from .tensors import Reference, StorageType, parse_reference, text
from .unpickler import Checked

MAGIC, VERSION = 0x1950A86A20F9469CFC6C, 1001


def recognises(head: bytes) -> bool:
    return MAGIC.to_bytes(10, "little") in head[:32] or str(MAGIC).encode() in head[:32]


def write(file: Any, pickled: bytes, storages: dict[str, tuple[int, Array]]) -> None:
    """Write a pickle, and the number of elements and the bytes of each of its storages."""
    sizes = {"short": 2, "int": 4, "long": 4}
    machine = {"protocol_version": VERSION, "little_endian": sys.byteorder == "little", "type_sizes": sizes}
    sink = Sink(file)
    for value in MAGIC, VERSION, machine:
        sink.write(pickle.dumps(value, 2))
    sink.write(pickled)
    sink.write(pickle.dumps(list(storages), 2))
    for count, memory in storages.values():
        sink.write(count.to_bytes(8, "little"))
        sink.write(memory.data)
    sink.flush()


class _Inert:
    """Stands for every class, function and object, and does nothing."""

    def __new__(cls, *args: Any, **keywords: Any) -> _Inert:
        return object.__new__(_Inert)

    def __call__(*args: Any) -> _Inert:
        return _Inert()

    __setstate__ = __setitem__ = append = extend = add = __call__


class _Survey(Checked):
    """Reads a pickle without running anything, and notes the storages that it refers to."""

    def __init__(self, source: Source) -> None:
        super().__init__(source, encoding="latin1")
        self.references: dict[str, Reference] = {}

    def find_class(self, module: str, name: str) -> Any:
        known = FORMAT.get((module, name))
        return known if isinstance(known, StorageType) else _Inert

    def persistent_load(self, pid: Any) -> Any:
        if pid[0] != "module":
            reference = parse_reference(pid)
            self.references.setdefault(reference.key, reference)
        return _Inert


class Legacy:
    """An open file in the older format.

    Only the pickle says how long each storage is, so it is read twice: objects are then built on real values.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        magic, version, _ = (_Survey(source).load() for _ in range(3))
        if (magic, version) != (MAGIC, VERSION):
            raise corrupt("its magic number or its protocol version is wrong")
        if sys.byteorder != "little":
            raise BadFile("the older format is little-endian, and this machine is not")
        start, survey = source.position, _Survey(source)
        survey.load()
        self.pickled = start, source.position - start
        keys = _Survey(source).load()
        if type(keys) is not list or sorted(map(text, keys)) != sorted(survey.references):
            raise corrupt("its list of storages does not match its tensors")
        self.places: dict[str, tuple[int, int]] = {}
        for reference in map(survey.references.__getitem__, keys):
            count = int.from_bytes(source.read(8), "little")
            if count != reference.count:
                raise corrupt(f"storage {reference.key} claims {reference.count} elements, but holds {count}")
            source.require(reference.nbytes)
            self.places[reference.key] = source.position, reference.nbytes
            source.seek(source.position + reference.nbytes)
        self.end = source.position

    def pickle(self) -> Source:
        """The pickle."""
        return Source(io.BytesIO(self.source.read_array(*self.pickled)))

    def storage(self, key: str, nbytes: int) -> Array:
        """The bytes of a storage."""
        return self.source.read_array(*self.places[key])

    def finish(self) -> None:
        """Leave the file after what was read: another object may follow."""
        self.source.seek(self.end)
