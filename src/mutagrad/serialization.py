"""`save` and `load`, in PyTorch's file format."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

from .compat import archive, legacy
from .compat.pickler import pickler_class
from .compat.restricted import Restricted
from .compat.streams import Source, Truncated, foreign
from .compat.tensors import LoadedStorage
from .compat.unpickler import Unpickler
from .core.capture import refuse
from .core.devices import device
from .core.files import FilePath, replacing

__all__ = ["add_safe_globals", "clear_safe_globals", "get_safe_globals", "load", "safe_globals", "save"]

DEFAULT_PROTOCOL = 2
FileLike = FilePath | IO[bytes]
MapLocation = Callable[[Any, str], Any] | device | str | dict[str, str] | None

_safe_globals: list[Any] = []


def _entries(safe_globals: Iterable[Any]) -> list[Any]:
    entries = list(safe_globals)
    for entry in entries:
        named = isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[1], str)
        if not named and not hasattr(entry, "__qualname__"):
            raise TypeError(f"a safe global is a class, a function, or a pair of one and its name, not {entry!r}")
    return entries


def add_safe_globals(safe_globals: Iterable[Any]) -> None:
    """Let `load` use these classes and functions under `weights_only`. A pair gives one and its name in the file."""
    _safe_globals.extend(_entries(safe_globals))


def get_safe_globals() -> list[Any]:
    """What has been allowed."""
    return list(dict.fromkeys(_safe_globals))


def clear_safe_globals() -> None:
    """Forget what has been allowed."""
    _safe_globals.clear()


@contextlib.contextmanager
def safe_globals(safe_globals: Iterable[Any]) -> Iterator[None]:
    """`add_safe_globals` for the length of a `with` block."""
    entries = _entries(safe_globals)
    _safe_globals.extend(entries)
    try:
        yield
    finally:
        for entry in entries:
            if entry in _safe_globals:
                _safe_globals.remove(entry)


def save(
    obj: object,
    f: FileLike,
    pickle_module: Any = pickle,
    pickle_protocol: int = DEFAULT_PROTOCOL,
    _use_new_zipfile_serialization: bool = True,
) -> None:
    """Write an object to a path or a binary file, for `load` or for PyTorch's.

    Tensors that share memory still do when loaded. A path is replaced in one step, or not at all.
    """
    refuse("it saves a file")
    target: contextlib.AbstractContextManager[Any]
    if isinstance(f, str | os.PathLike):
        folder = os.path.dirname(f)
        if folder and not os.path.isdir(folder):
            raise RuntimeError(f"Parent directory {folder} does not exist.")
        target = replacing(f)
    elif hasattr(f, "write"):
        target = contextlib.nullcontext(f)
    else:
        raise AttributeError("expected 'f' to be string, path, or a file-like object with a 'write' attribute")
    if pickle_protocol == 0:
        raise ValueError("pickle_protocol 0 cannot refer to storages: use 2 or later")
    pickled = io.BytesIO()
    pickler = pickler_class(pickle_module)(pickled, pickle_protocol, legacy=not _use_new_zipfile_serialization)
    pickler.dump(obj)
    storages = pickler.storages.values()
    with target as file:
        if _use_new_zipfile_serialization:
            archive.write(file, pickled.getvalue(), {storage.key: storage.memory for storage in storages})
        else:
            legacy.write(file, pickled.getvalue(), {each.key: (each.count, each.memory) for each in storages})


def _check_location(map_location: MapLocation, storage: LoadedStorage | None, location: str) -> None:
    """Refuse a storage that `map_location` does not bring to the CPU."""
    if callable(map_location):
        if (result := map_location(storage, location)) is storage:
            return
        if result is not None:
            raise TypeError("a function given as map_location must return the storage that it is given, or None")
    elif isinstance(map_location, dict):
        location = map_location.get(location, location)
    elif map_location is not None:
        location = str(device(map_location))
    kind = str(location).partition(":")[0].lower()
    if kind != "cpu":
        reason = "torch.cuda.is_available() is False" if kind == "cuda" else "mutagrad runs on the CPU"
        raise RuntimeError(
            f"Attempting to deserialize object on a {kind.upper()} device but {reason}. If you are running on a "
            "CPU-only machine, please use torch.load with map_location=torch.device('cpu') to map your storages "
            "to the CPU."
        )


def _source(file: Any) -> Source:
    try:
        return Source(file)
    except (AttributeError, OSError) as error:
        raise type(error)(
            f"{error}. You can only torch.load from a file that is seekable. Please pre-load the data into a buffer "
            "like io.BytesIO and try to load from it instead."
        ) from None


def load(
    f: FileLike,
    map_location: MapLocation = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    **pickle_load_args: Any,
) -> Any:
    """Read what `save` or PyTorch's wrote, or a safetensors file, from a path or a binary file.

    By default only tensors, plain data and what `add_safe_globals` allows are built. With `weights_only=False`
    anything is, such as a whole model, and the file can run any code. Tensors that were saved on a GPU need
    `map_location="cpu"`. With `mmap`, tensors are read when they are used; writes to them never reach the file.
    """
    if weights_only is None:
        weights_only = pickle_module is None
    elif weights_only and pickle_module is not None:
        raise RuntimeError("Can not safely load weights when explicit pickle_module is specified")
    if not (callable(map_location) or isinstance(map_location, device | str | dict | None)):
        raise TypeError(f"map_location must be a device, a string, a dict or a function, not {map_location!r}")
    path = f if isinstance(f, str | os.PathLike) else None
    if mmap and path is None:
        raise ValueError("f must be a file path in order to use the mmap argument")
    locate = functools.partial(_check_location, map_location)
    with contextlib.nullcontext(f) if path is None else open(path, "rb") as file:
        source = _source(file)
        if source.size <= 0:
            raise Truncated("the file is empty, or has been read to its end (Ran out of input)")
        head = source.read(min(source.size, 512))
        if not isinstance(head, bytes):
            raise TypeError("load() needs a file that is open in binary mode, such as open(path, 'rb')")
        source.seek(source.start)
        container: archive.Archive | legacy.Legacy
        if head.startswith(archive.MAGIC):
            container = archive.Archive(source, bool(mmap))
        elif legacy.recognises(head):
            if mmap:
                raise RuntimeError("mmap can only be used with files saved with `_use_new_zipfile_serialization=True`")
            container = legacy.Legacy(source)
        elif head[4:9] == b"\0\0\0\0{":  # the length of a header, and its first character
            from . import safetensors

            if not callable(map_location):
                locate(None, "cpu")
            return safetensors.load(source.read(source.size)) if path is None else safetensors.load_file(path)
        else:
            raise foreign(head)
        parts = container.pickle(), container.storage, locate
        options: dict[str, Any] = {"encoding": "utf-8"} | pickle_load_args
        if weights_only:
            result = Restricted(*parts, allowed=_safe_globals, file_size=source.size, **options).load()
        else:
            result = Unpickler(*parts, pickle_module, **options).load()
        container.finish()
        return result
