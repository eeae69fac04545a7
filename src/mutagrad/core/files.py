"""Writing a file so that a crash or a full disk leaves the old one whole."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import stat
from collections.abc import Iterator
from typing import BinaryIO

FilePath = str | os.PathLike[str]


def _names_a_descriptor(path: str) -> bool:
    """Whether the path leads through /dev/fd, as /dev/stdout does. Its owner would not see a replaced file."""
    while not re.fullmatch(r"/dev/fd|/proc/.+/fd", folder := os.path.realpath(os.path.dirname(path))):
        if not os.path.islink(path):
            return False
        path = os.path.join(folder, os.readlink(path))
    return True


def _take_over(draft: str, old: os.stat_result) -> None:
    """Give the draft the old file's owner, group and permissions, as far as the system lets us."""
    for owner in (-1, old.st_uid) if hasattr(os, "chown") else ():
        with contextlib.suppress(OSError):
            os.chown(draft, owner, old.st_gid)
    with contextlib.suppress(OSError):
        os.chmod(draft, stat.S_IMODE(old.st_mode))


@contextlib.contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an error.

    A symbolic link is followed. A pipe or a device cannot be replaced, so it is written directly.
    """
    path = os.fspath(path)
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if not os.path.basename(path) or (old and (not stat.S_ISREG(old.st_mode) or _names_a_descriptor(path))):
        with open(path, "wb") as file:
            yield file
        return
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    folder, name = os.path.split(os.path.realpath(path))
    draft = os.path.join(folder, f".{name[:40]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else 0o666)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the new name without its data
        if old:
            _take_over(draft, old)
        os.replace(draft, os.path.join(folder, name))
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.remove(draft)
        if isinstance(error, OSError) and error.filename == draft:
            error.filename = path
        raise


def write_whole(path: FilePath, content: bytes) -> None:
    """Write a file so that a failure leaves any old one as it was."""
    with replacing(path) as file:
        file.write(content)
