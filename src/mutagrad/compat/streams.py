"""The bytes of a file that nobody has vouched for, and the errors that say what is wrong with it."""

from __future__ import annotations

import os
import pickle
from typing import Any

import numpy as np

from ..core.dtypes import Array

CHUNK = 2**22  # bytes moved at a time, so that no layer below makes a whole second copy

_SIGNATURES = {
    b"version https://git-lfs": "a Git LFS pointer: fetch the real file with `git lfs pull`",
    b"<": "an HTML or XML page, perhaps from a download that failed",
    b"{": "JSON text",
    b"\x1f\x8b": "compressed with gzip: unpack it first",
    b"\x89HDF": "an HDF5 file",
    b"\x93NUMPY": "a NumPy array: use numpy.load",
    b"GGUF": "a GGUF file",
    b"\x80": "a plain pickle: if you trust it, use pickle.load",
}


class BadFile(pickle.UnpicklingError, RuntimeError):
    """A file that cannot be loaded. PyTorch raises one base or the other, and programs catch either."""


class Truncated(BadFile, EOFError):
    """A file that ends too soon."""


def corrupt(cause: str) -> BadFile:
    return BadFile(f"the file is corrupt: {cause}")


def foreign(head: bytes) -> BadFile:
    """The error for a file that starts with `head`, which is in none of our formats."""
    guesses = [what for start, what in _SIGNATURES.items() if head.lstrip().startswith(start)]
    if head[257:262] == b"ustar":
        guesses = ["a tar archive: unpack it, or if an early PyTorch wrote it, load and save it with PyTorch"]
    clue = f"it seems to be {guesses[0]}" if guesses else f"it starts with {head[:16]!r}"
    return BadFile(f"this is not a PyTorch file (Invalid magic number): {clue}")


class Source:
    """A seekable file from its current position on. Each length is checked before anything is allocated."""

    def __init__(self, file: Any) -> None:
        self.file, self.start = file, file.tell()
        file.seek(0, os.SEEK_END)
        self.end = file.tell()
        self.size = self.end - self.start
        self.seek(self.start)

    def seek(self, position: int) -> None:
        self.position = position
        self.require(0)
        self.file.seek(position)

    def require(self, count: int) -> None:
        if not 0 <= self.position <= self.position + count <= self.end:
            raise Truncated(
                f"the file is truncated or corrupt: {count} bytes are wanted at offset {self.position}, "
                f"but the data ends at {self.end}"
            )

    def read(self, count: int) -> bytes:
        if not 0 <= count <= self.end - self.position:
            self.require(count)
        data = self.file.read(count)
        while len(data) < count:  # an unbuffered file may give less than it has
            if not (more := self.file.read(count - len(data))):
                raise Truncated("the file was truncated while it was being read")
            data += more
        self.position += count
        return data

    def readline(self) -> bytes:
        line = self.file.readline()
        self.position += len(line)
        if not line.endswith(b"\n"):
            raise Truncated("the file is truncated or corrupt: it ends in the middle of a name")
        return line

    def read_array(self, position: int, count: int) -> Array:
        self.seek(position)
        self.require(count)
        return read_array(self.file, count)


def read_array(file: Any, count: int) -> Array:
    """The next `count` bytes, in memory of their own."""
    memory, done = np.empty(count, np.uint8), 0
    while done < count:
        part = memory[done : done + CHUNK].data
        if hasattr(file, "readinto"):
            got = file.readinto(part)
        else:
            data = file.read(len(part))
            got, part[: len(data)] = len(data), data
        if not got:
            raise Truncated(f"the file is truncated or corrupt: a record of {count} bytes ends after {done}")
        done += got
    return memory


class Sink:
    """Writes in order to anything that has `write`, and counts from where it began."""

    def __init__(self, file: Any) -> None:
        self.file, self.count = file, 0

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        size = len(rest)
        while rest:
            part = rest[:CHUNK]
            written = self.file.write(part)  # an unbuffered file may take less; a home-made one may not say
            rest = rest[written if isinstance(written, int) else len(part) :]
        self.count += size
        return size

    def tell(self) -> int:
        return self.count

    def flush(self) -> None:
        if hasattr(self.file, "flush"):
            self.file.flush()
