"""Reads a pickle that PyTorch, or we, wrote.

This builds on the standard unpickler in Python. The one in C allocates whatever length or memo index the file
names, and has no place to check a step.
"""

from __future__ import annotations

import io
import itertools
import pickle
import struct
from collections.abc import Callable
from typing import Any, ClassVar

from ..core.dtypes import Array
from . import names, objects
from .streams import BadFile, Source, corrupt
from .tensors import Block, LoadedStorage, parse_reference, text

DEEPEST = 1000  # levels of nesting; Python's own default limit keeps honest pickles below it

Step = Callable[[Any], None]


class Steps(dict[int, Step]):
    """What each opcode does."""

    def __missing__(self, code: int) -> Step:
        raise corrupt(f"its pickle holds the unsupported opcode {bytes([code])!r}")

    def without(self, *opcodes: bytes) -> Steps:
        return Steps({code: step for code, step in self.items() if bytes([code]) not in opcodes})

    def wrapped(self, wrapper: Callable[[Any, Step], None], *opcodes: bytes) -> Steps:
        """A copy in which these opcodes call `wrapper(unpickler, what they did before)`."""

        def wrap(step: Step) -> Step:
            return lambda unpickler: wrapper(unpickler, step)

        return Steps(self | {code: wrap(self[code]) for code in b"".join(opcodes)})


def _too_deep() -> BadFile:
    return corrupt(f"its pickle is nested more than {DEEPEST} levels deep")


def _check_depth(value: Any) -> None:
    """Refuse nesting that would overflow the stack of whatever walks it next."""
    level = [value]
    seen: set[int] = set()
    for _ in range(DEEPEST):
        found = {id(item): item for item in level if isinstance(item, list | tuple | dict) and id(item) not in seen}
        if not found:
            return
        seen.update(found)
        contents = (dict.values(item) if isinstance(item, dict) else item for item in found.values())
        level = list(itertools.chain.from_iterable(contents))
    raise _too_deep()


class Checked(pickle._Unpickler):
    """An unpickler that a damaged pickle cannot make allocate, hang or crash."""

    stack: list[Any]
    read: Callable[[int], bytes]
    damage: tuple[type[Exception], ...] = (Exception,)  # the errors that mean a bad pickle

    def __init__(self, source: Source, **options: Any) -> None:
        super().__init__(source, **options)
        self.most_visits = max(source.size, 2**20)
        self.nested: dict[int, tuple[int, int, Any]] = {}  # depth, visits, and the tuple, to keep its id taken

    def load(self) -> Any:
        try:
            value = super().load()
        except (BadFile, OSError, MemoryError):
            raise
        except self.damage as error:
            raise corrupt(f"its pickle cannot be read ({type(error).__name__}: {error})") from error
        _check_depth(value)
        return value

    def _bytearray(self, step: Step) -> None:
        self.stack.append(bytearray(self.read(int.from_bytes(self.read(8), "little"))))  # read first, then allocate

    def _tuple(self, step: Step) -> None:
        """Hashing a tuple recurses without a limit, and visits a shared part again each time."""
        step(self)
        made = self.stack[-1]
        if inner := [self.nested.get(id(item)) or (1, len(item)) for item in made if type(item) is tuple]:
            depth, visits = 1 + max(item[0] for item in inner), len(made) + sum(item[1] for item in inner)
            if depth > DEEPEST:
                raise _too_deep()
            if visits > 64 * self.most_visits:
                raise corrupt("its pickle holds nested tuples that unfold to far more than the file could hold")
            self.nested[id(made)] = depth, visits, made

    dispatch: ClassVar[Steps] = (
        Steps(pickle._Unpickler.dispatch)
        .without(pickle.EXT1, pickle.EXT2, pickle.EXT4)  # their cache would bypass `find_class`
        .wrapped(_bytearray, pickle.BYTEARRAY8)
        .wrapped(_tuple, pickle.TUPLE, pickle.TUPLE1, pickle.TUPLE2, pickle.TUPLE3)
    )


class Unpickler(Checked):
    """Builds whatever the file asks for, with our classes in place of PyTorch's."""

    # Other errors come from the user's code.
    damage: tuple[type[Exception], ...] = (pickle.UnpicklingError, LookupError, struct.error, UnicodeError)

    def __init__(
        self,
        source: Source,
        read_storage: Callable[[str, int], Array],
        locate: Callable[[LoadedStorage, str], None],
        pickle_module: Any = None,
        **options: Any,
    ) -> None:
        super().__init__(source, **options)
        self.read_storage, self.locate, self.pickle_module = read_storage, locate, pickle_module
        self.blocks: dict[str, Block] = {}

    def persistent_load(self, pid: Any) -> Any:
        if type(pid) is tuple and len(pid) == 4 and text(pid[0]) == "module":
            return pid[1]  # the older format keeps the source of a module's class beside it
        reference = parse_reference(pid)
        if reference.key in self.blocks:
            return LoadedStorage(self.blocks[reference.key], reference)
        block = self.blocks[reference.key] = Block(self.read_storage(reference.key, reference.nbytes))
        storage = LoadedStorage(block, reference)
        damage, self.damage = self.damage, ()  # an error from `map_location` is not the file's fault
        self.locate(storage, reference.location)
        self.damage = damage
        return storage

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in names.FORMAT:
            return names.FORMAT[module, name]
        if names.within(module, "torch"):
            return names.counterpart(module, name)
        if self.pickle_module in (None, pickle):
            found = super().find_class(module, name)
        else:
            found = self.pickle_module.Unpickler(io.BytesIO()).find_class(module, name)
        if isinstance(found, type) and any(names.within(base.__module__, "torch") for base in found.__mro__):
            raise BadFile(f"{module}.{name} derives from a class of PyTorch's: make {module} import mutagrad instead")
        return found

    def _build(self, step: Step) -> None:
        self.stack[-1] = objects.from_pytorch(*self.stack[-2:])
        step(self)

    dispatch = Checked.dispatch.wrapped(_build, pickle.BUILD)
