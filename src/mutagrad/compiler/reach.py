"""All the Python state that a running step can have read, each part noted before the step could change it.

It is what the step's function leads to, by the names on the lines that have run, and so may be more than was read.
An object whose state cannot be seen, such as a file or Python's generator, refuses the step.
"""

from __future__ import annotations

import functools
import gc
import operator
import re
import types
import weakref
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..backends.native.guards import ABSENT
from ..core.leaves import Meta, meta_of
from ..core.tensor import Tensor
from ..nn.modules.members import TABLES, Members, Table
from ..optim import Optimizer
from . import purity
from .guards import VALUES, Entries, Fields, Gradient, Items, Names, Polled, Slot, Watch, field
from .lookups import ORIGINALS
from .mentions import CELL, ONLY_PARAMS, USER, Holder, Mentions
from .purity import PACKAGE, audience_of
from .recorder import Recorder

MOST_VALUES = 200_000  # past this, testing them would cost more than most steps
LARGEST_ARRAY = 1 << 20  # bytes of a NumPy array, which are compared on every call

_ENGINE = {f"{PACKAGE}.{part}" for part in ("backends", "core", "ops", "autograd", "compiler")}
_ATOMS = (float, complex, np.generic, np.dtype, re.Pattern, types.CodeType, types.GenericAlias, types.UnionType)
_ATOMS += (type(NotImplemented), types.MemberDescriptorType, types.GetSetDescriptorType)  # type: ignore[assignment]
_ATOMS += (type(vars(NamedTuple("Pair", [("first", int)]))["first"]),)  # type: ignore[assignment]
_WRAPPERS: tuple[type, ...] = (
    slice, frozenset, property, staticmethod, classmethod, functools.partial, operator.itemgetter,
    types.MappingProxyType,
    type({}.keys()), type({}.values()), type({}.items()), type(OrderedDict().values()), type(OrderedDict().items()),
)  # fmt: skip
_CACHE = type(functools.cache(abs))
_BUILT_IN_METHODS = (types.BuiltinFunctionType, types.MethodWrapperType)


class _WatchedMeta(Meta):
    """Stands in during a capture. Most steps replace `.grad` without a look, and then what it was does not matter."""

    __slots__ = ()
    reach: ClassVar[Any] = None

    @property
    def grad(self) -> Tensor | None:
        _WatchedMeta.reach.gradient_read(self)
        return Meta.grad.__get__(self)  # type: ignore[misc,union-attr]

    @grad.setter
    def grad(self, value: Tensor | None) -> None:
        _WatchedMeta.reach.gradients_set.add(id(self))
        Meta.grad.__set__(self, value)  # type: ignore[misc,union-attr]


class Reach:
    """Only one may be open at a time."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.watches: list[Watch] = []
        self.slots: dict[int, Slot] = {}  # by the id of the tensor
        self.objects: dict[int, Any] = {}
        self.functions: set[types.CodeType] = set()
        self.gradients_set: set[int] = set()  # by the id of the Meta
        self._unread: dict[int, Slot] = {}
        self._mentions = Mentions()
        self._globals: dict[int, Names] = {}
        self._queue: list[tuple[Any, str]] = []
        self._count = 0
        _WatchedMeta.reach = self

    def close(self) -> None:
        for slot in self.slots.values():
            meta_of(slot.owner).__class__ = Meta
        _WatchedMeta.reach = None
        self._mentions.close()

    def argument(self, tensor: Tensor, label: str) -> Slot:
        """Its gradient is an argument too."""
        slot = self._slot(tensor, label)
        del self._unread[id(tensor._meta)]
        return slot

    def visit(self, value: Any, label: str) -> None:
        self._queue.append((value, label))
        self._drain()

    def mention(self, names: Iterable[str], audience: str = USER) -> None:
        """Code is about to run that may use these as attributes, or as variables of its closure."""
        self._mentions.add(names, audience)
        self._drain()

    def mention_any(self) -> None:
        """Code is about to run that may read any attribute, as `vars` does."""
        self._mentions.add_all()
        self._drain()

    def mention_global(self, frame: types.FrameType, name: str) -> None:
        scope = frame.f_globals
        if id(scope) not in self._globals:
            self._globals[id(scope)] = self._watch(Names(scope, "", self.recorder.line))
        if name not in (watch := self._globals[id(scope)]).names:
            watch.add(name, value := scope.get(name, ABSENT))
            self.visit(frame.f_builtins.get(name) if value is ABSENT else value, name)

    def gradient_read(self, meta: Meta) -> None:
        slot = self._unread.pop(id(meta), None)
        if slot is not None and id(meta) not in self.gradients_set:
            slot.sources += 1
            self.visit(self._watch(Gradient(meta, slot.label, self.recorder.line)).values[0], f"{slot.label}.grad")

    def _drain(self) -> None:
        while self._queue and self.recorder.refusal is None:
            self._count += 1
            if self._count > MOST_VALUES:
                return self.recorder.refuse(f"it can reach more than {MOST_VALUES:,} Python values")
            self._visit(*self._queue.pop())

    def _watch(self, watch: Any) -> Any:
        self.watches.append(watch)
        return watch

    def _taker(self, watch: Fields, label: str) -> Callable[[str, Any], None]:
        def take(name: str, value: Any) -> None:
            watch.add(name, value)
            self._queue.append((value, f"{label}.{name}"))

        return take

    def _namespace(
        self,
        entries: dict,
        label: str,
        audiences: Iterable[str],
        searchable: bool,
        always: Iterable[str] = (),
        grows: bool = True,
    ) -> Names:
        parts = frozenset(audiences)
        watch = self._watch(
            Names(entries, label, self.recorder.line, self._mentions.test(parts, searchable) if grows else None)
        )
        self._mentions.hold(Holder(dict(entries), self._taker(watch, label), parts, searchable), always)
        return watch

    def _visit(self, value: Any, label: str) -> None:
        kind = type(value)
        if kind in VALUES or value is ABSENT or issubclass(kind, _ATOMS):
            return
        if issubclass(kind, Tensor) and not value.is_sparse:
            self._slot(value, label).sources += 1
        elif issubclass(kind, tuple):  # each time, since each is a way to the tensors in it
            self._queue += [(item, f"{label}[{at}]") for at, item in enumerate(tuple.__iter__(value))]
        if id(value) in self.objects or kind is tuple:
            return
        self.objects[id(value)] = value
        if issubclass(kind, type):
            self._class(value)
        elif kind is types.FunctionType:
            self._function(value)
        elif issubclass(kind, types.ModuleType):
            self._module(value)
        elif kind is types.MethodType:
            self._queue += [(value.__self__, label.rpartition(".")[0] or "self"), (value.__func__, label)]
        elif kind in _BUILT_IN_METHODS and not isinstance(value.__self__, types.ModuleType | None):
            self._queue.append((value.__self__, label))
        elif issubclass(kind, _WRAPPERS) or kind is _CACHE:
            self._wrapper(value, label)
        elif kind is operator.attrgetter:
            self._mentions.add(".".join(value.__reduce__()[1]).split("."), USER)
        elif kind is operator.methodcaller or any(value is each for each in ORIGINALS.values()):
            self._mentions.add_all()
        elif kind is functools.cached_property:
            self._queue.append((value.func, label))
        elif issubclass(kind, weakref.ref):
            self._queue.append((self._watch(Polled(value, label, self.recorder.line, _target)).values[0], label))
        elif kind is np.ndarray and value.nbytes <= LARGEST_ARRAY and not value.dtype.hasobject:
            self._watch(Polled(value, label, self.recorder.line, _bytes))
        elif purity.is_transparent(kind):
            self._instance(value, label)
        elif not (callable(value) and purity.is_pure(value)) and not _is_engines(value):
            verb = "calls" if callable(value) else "uses"
            self.recorder.refuse(f"it {verb} {label}, which may do something else each time")

    def _slot(self, tensor: Tensor, label: str) -> Slot:
        if id(tensor) not in self.slots:
            memory, array, meta = self.recorder.memory, tensor._array, meta_of(tensor)
            ref = memory.exactly(array) or memory.add(array)
            self.recorder.outside.add(ref.block)
            self.slots[id(tensor)] = self._unread[id(meta)] = slot = Slot(tensor, ref, label, self.recorder.line)
            meta.__class__ = _WatchedMeta
            if meta.hooks or meta.after_hooks or vars(tensor):
                slot.sources += 2
                self._queue += [(hooks, f"the hooks of {label}") for hooks in (meta.hooks, meta.after_hooks)]
        return self.slots[id(tensor)]

    def _wrapper(self, value: Any, label: str) -> None:
        inside = gc.get_referents(value)
        if type(value) is _CACHE:
            tables = [] if audience_of(value.__module__) else [each for each in inside if type(each) is dict]
            entries = [
                each for table in tables for each in self._watch(Entries(table, label, self.recorder.line)).values
            ]
            inside = [each for each in inside + entries if isinstance(each, Tensor | tuple | list)]
            inside.append(value.__wrapped__)
        self._queue += [(each, label) for each in inside]

    def _function(self, function: types.FunctionType) -> None:
        audience, line = audience_of(function.__globals__.get("__name__")), self.recorder.line
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
        if audience is not None:  # it may be a library's wrapper of the user's function
            if audience not in _ENGINE or hasattr(function, "__wrapped__"):
                self._queue += [(field(cell, "cell_contents"), name) for name, cell in cells.items()]
            return
        self.functions.add(function.__code__)
        watch = self._watch(Fields(function, function.__qualname__, line))
        for name in "__code__", "__defaults__", "__kwdefaults__":
            self._taker(watch, function.__qualname__)(name, getattr(function, name))
        for name, cell in cells.items():
            if id(cell) not in self.objects:
                self.objects[id(cell)] = cell
                self._mentions.hold(
                    Holder(
                        {CELL + name: field(cell, "cell_contents")}, self._cell_taker(cell, name), frozenset(), False
                    )
                )
        if vars(function):
            self._namespace(vars(function), function.__qualname__, (), True)

    def _cell_taker(self, cell: types.CellType, name: str) -> Callable[[str, Any], None]:
        def take(_: str, value: Any) -> None:
            self._watch(Fields(cell, name, self.recorder.line)).add("cell_contents", value)
            self._queue.append((value, name))

        return take

    def _module(self, module: types.ModuleType) -> None:
        name = module.__name__
        ours = name.partition(".")[0] == PACKAGE  # its names come as they are first used
        self._namespace(vars(module), name, (), not (ours or purity.is_pure_module(name)), grows=not ours)

    def _class(self, cls: type) -> None:
        if purity.is_written_in_c(cls):
            if not purity.is_pure(cls):
                self.recorder.refuse(
                    f"it uses {cls.__module__}.{cls.__qualname__}, which may do something else each time"
                )
            return
        audience = audience_of(cls.__module__)
        self._queue += [(base, "") for base in cls.__bases__ if not purity.is_written_in_c(base)]
        if audience in _ENGINE:
            return
        (entries,) = gc.get_referents(vars(cls))
        special = [name for name, value in entries.items() if name.startswith("__") and _is_method(value)]
        audiences = _audiences(cls)
        self._namespace(
            entries,
            cls.__qualname__,
            audiences,
            audience is None,
            special if audience is None else (),
            audience is None,
        )
        if audience is None and not purity.is_transparent(cls) and not issubclass(cls, BaseException | type):
            self.recorder.refuse(f"it uses {cls.__qualname__}, which may do something else each time")

    def _instance(self, value: Any, label: str) -> None:
        kind, line = type(value), self.recorder.line
        if kind.__module__ == f"{PACKAGE}.compiler.function":
            return self._queue.append((value._compiled_function, label))
        if issubclass(kind, Tensor) and not (vars(value) or value.is_sparse or audience_of(kind.__module__) is None):
            return
        if _is_engines(value) and not issubclass(kind, Tensor | Members):
            return
        self._contents(value, label)
        if purity.is_written_in_c(kind) and kind is not types.SimpleNamespace:
            return
        own, audiences = self._watch(Fields(value, label, line)), _audiences(kind)
        self._taker(own, label)("__class__", kind)
        slots = [
            name
            for base in kind.__mro__
            if base is not Tensor
            for name, member in vars(base).items()
            if _is_slot(member)
        ]
        self._mentions.hold(
            Holder({name: field(value, name) for name in slots}, self._taker(own, label), audiences, True)
        )
        if (entries := field(value, "__dict__")) is ABSENT:
            return
        own.add("__dict__", entries)
        members = [name for table in TABLES for name in entries.get(table, ())] if issubclass(kind, Members) else ()
        members = list(entries) if issubclass(kind, types.SimpleNamespace) else members  # C code compares and prints it
        watch = self._namespace(entries, label, audiences, True, members)
        if issubclass(kind, Optimizer):
            take = functools.partial(self._parameters, watch)
            self._mentions.hold(Holder({ONLY_PARAMS: entries.get("param_groups")}, take, audiences, False))

    def _contents(self, value: Any, label: str) -> None:
        kind, line = type(value), self.recorder.line
        if issubclass(kind, dict):
            self.recorder.free_groups.discard(id(value))
            found = self._watch(Entries(value, label, line)).values
            self._queue += [(key, f"a key of {label}") for key in found[::2]]
            self._queue += [(item, f"{label}[{_key(key)}]") for key, item in zip(found[::2], found[1::2])]
            if kind is Table and id(value._owner()) in self.objects:
                for name, member in value.items():
                    if isinstance(member, Tensor) and not member.is_sparse:
                        self._slot(member, f"{label}[{name!r}]").mirrored = True
            if issubclass(kind, OrderedDict) and len(found) > 2:  # it keeps an order of its own
                self._watch(Polled(value, label, line, OrderedDict.keys))
            if issubclass(kind, defaultdict):
                self._queue.append((value.default_factory, label))
        elif issubclass(kind, list | set | deque):
            watch = Items(value, label, line) if issubclass(kind, list) else Polled(value, label, line, iter)
            self._queue += [(item, f"{label}[{at}]") for at, item in enumerate(self._watch(watch).values)]

    def _parameters(self, optimizer: Names, _: str, groups: list[dict]) -> None:
        label, line = f"{optimizer.label}.param_groups", self.recorder.line
        optimizer.add("param_groups", groups)
        self.recorder.free_groups.update({id(group) for group in groups} - self.objects.keys())
        for at, group in enumerate(self._watch(Items(groups, label, line)).values):
            self._taker(self._watch(Names(group, f"{label}[{at}]", line)), f"{label}[{at}]")("params", group["params"])


def _audiences(cls: type) -> frozenset[str]:
    return frozenset(filter(None, (audience_of(base.__module__) for base in cls.__mro__)))


def _is_engines(value: Any) -> bool:
    """Whether it belongs to the engine, whose state a capture follows by other means."""
    module = value.gi_frame and value.gi_frame.f_globals["__name__"] if type(value) is types.GeneratorType else None
    return audience_of(module or type(value).__module__) in _ENGINE


def _is_method(value: Any) -> bool:
    return isinstance(value, types.FunctionType | staticmethod | classmethod | property | functools.partialmethod)


def _is_slot(member: Any) -> bool:
    return type(member) is types.MemberDescriptorType and not member.__name__.startswith("__")


def _key(key: Any) -> str:
    return repr(key) if type(key) in (str, int) else "..."


def _target(ref: weakref.ref) -> list[Any]:
    return [ref()]


def _bytes(array: np.ndarray) -> list[Any]:
    return [array.shape, array.dtype, array.tobytes()]
