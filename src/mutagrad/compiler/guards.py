"""The Python state that a plan was captured in, and the test that it is still the same.

Native code tests that each object is the very one. Only where that fails does Python look closer: an equal number
will do, and so will another tensor of the same form.
"""

from __future__ import annotations

import reprlib
from bisect import bisect
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from ..backends.native import guards as native
from ..backends.native.guards import ABSENT, Row
from ..core import devices, dtypes
from ..core.history import is_parameter, requires_grad
from ..core.leaves import Meta, meta_of
from ..core.lines import Line
from ..core.shapes import Size, new_tuple
from ..core.storage import INFERENCE
from ..core.tensor import Tensor
from ..nn.modules.members import TABLES, Table
from .graph import Ref
from .recorder import Reason

VALUES = frozenset({type(None), bool, int, str, bytes, range, type(...), Size, devices.device, dtypes.dtype})
_USABLE = 0x500  # of an array's flags: it is aligned, and it may be written to
_NO_META: tuple[bool, Any, bool] = False, ..., False


class Form(NamedTuple):
    """All that a plan assumes about a tensor."""

    shape: tuple[int, ...]
    dtype: np.dtype
    strides: tuple[int, ...]
    requires_grad: bool
    leaf: bool
    hooks: tuple[bool, Any, bool]  # whether it has any, its gradient's dtype, and whether it retains that
    type: type
    memory: int
    inference: bool
    attributes: int


def form_of(tensor: Tensor) -> Form:
    array, meta = tensor._array, tensor._meta
    leaf, hooks = False, _NO_META
    if meta is not None:
        leaf, hooks = meta.requires_grad, (bool(meta.hooks or meta.after_hooks), meta.grad_dtype, meta.retains_grad)
    return new_tuple(Form, (
        array.shape, array.dtype, array.strides, tensor._node is not None and requires_grad(tensor), leaf, hooks,
        type(tensor), array.flags.num & _USABLE, tensor._saved is INFERENCE, len(tensor.__dict__),
    ))  # fmt: skip


def difference(old: Form, new: Form) -> str:
    if old.shape != new.shape:
        return f"changed its shape from {list(old.shape)} to {list(new.shape)}"
    part = next(part for part, a, b in zip(Form._fields, old, new) if a != b)
    return "changed its " + {"leaf": "requires_grad", "inference": "inference mode"}.get(part, part)


def shown(value: Any) -> str:
    if value is ABSENT or isinstance(value, Tensor):
        return "nothing" if value is ABSENT else "a tensor"
    return reprlib.repr(value) if type(value) in VALUES or isinstance(value, float) else f"a {type(value).__name__}"


class Watch:
    """Some of what one object holds. `values` is what that was when the step first could reach it."""

    polled = False  # it has no rows, and is compared in Python

    def __init__(self, owner: Any, label: str, line: Line | None) -> None:
        self.owner, self.label, self.line = owner, label, line
        self.values: list[Any] = self.read()

    def read(self) -> list[Any]:
        raise NotImplementedError

    def has_changed(self) -> bool:
        return first_change(self.values, self.read(), []) is not None

    def rows(self) -> list[Row]:
        return []

    def change(self, at: int, old: Any, new: Any) -> str:
        return f"{self.label} changed"

    def name_at(self, at: int) -> str | None:
        return None

    def setter(self, at: int) -> Callable[[Any], None] | None:
        """How a replay can assign to one of the values, if it can."""
        return None


class Items(Watch):
    def read(self) -> list[Any]:
        return list.copy(self.owner)

    def rows(self) -> list[Row]:
        return native.list_is(self.owner, self.values)

    def setter(self, at: int) -> Callable[[Any], None] | None:
        return partial(list.__setitem__, self.owner, at)


class Entries(Watch):
    def read(self) -> list[Any]:
        return [*chain.from_iterable(dict.items(self.owner))]  # at once: another thread may be changing it

    def rows(self) -> list[Row]:
        return native.dict_is(self.owner, self.values)

    def setter(self, at: int) -> Callable[[Any], None] | None:
        return partial(dict.__setitem__, self.owner, self.values[at - 1]) if at % 2 else None

    def change(self, at: int, old: Any, new: Any) -> str:
        if at < 0 or not at % 2:
            return super().change(at, old, new)
        return f"{self.label}[{shown(self.values[at - 1])}] changed from {shown(old)} to {shown(new)}"


class Polled(Watch):
    polled = True

    def __init__(self, owner: Any, label: str, line: Line | None, contents: Callable[[Any], Iterable]) -> None:
        self.contents = contents
        super().__init__(owner, label, line)

    def read(self) -> list[Any]:
        return list(self.contents(self.owner))


class Fields(Watch):
    """Attributes that are not in a dict. Like `Names`, it starts with none, and gains those that the step mentions."""

    def __init__(self, owner: Any, label: str, line: Line | None) -> None:
        self.names: list[str] = []
        super().__init__(owner, label, line)

    def add(self, name: str, value: Any) -> None:
        self.names.append(name)
        self.values.insert(len(self.names) - 1, value)

    def read(self) -> list[Any]:
        return [field(self.owner, name) for name in self.names]

    def rows(self) -> list[Row]:
        return [
            native.type_is(self.owner, value) if name == "__class__" else native.attribute_is(self.owner, name, value)
            for name, value in zip(self.names, self.values)
        ]

    def name_at(self, at: int) -> str | None:
        return self.names[at] if at < len(self.names) else None

    def setter(self, at: int) -> Callable[[Any], None] | None:
        return partial(object.__setattr__, self.owner, self.names[at])

    def change(self, at: int, old: Any, new: Any) -> str:
        name = self.label if self.names[at] == "cell_contents" else f"{self.label}.{self.names[at]}".lstrip(".")
        return f"{name} changed from {shown(old)} to {shown(new)}"


def field(owner: Any, name: str) -> Any:
    try:
        return type(owner) if name == "__class__" else object.__getattribute__(owner, name)
    except (AttributeError, ValueError):  # the latter from an empty cell
        return ABSENT


class Names(Fields):
    """The entries of a namespace. The last value lists the new ones that `matters`, if it is given, is true for."""

    def __init__(
        self, owner: dict, label: str, line: Line | None, matters: Callable[[str, Any], bool] | None = None
    ) -> None:
        self.matters, self.first = matters, set(owner) if matters else ()
        super().__init__(owner, label, line)

    def read(self) -> list[Any]:
        added = sorted(self.owner.keys() - self.first) if self.matters else ()
        new = tuple([name for name in added if self.matters and self.matters(name, self.owner[name])])
        return [*[dict.get(self.owner, name, ABSENT) for name in self.names], new]

    def rows(self) -> list[Row]:
        rows = [native.item_is(self.owner, name, value) for name, value in zip(self.names, self.values)]
        return [*rows, native.length_is(self.owner, len(self.owner))] if self.matters else rows

    def setter(self, at: int) -> Callable[[Any], None] | None:
        name = self.names[at]
        tables = [table for table in map(self.owner.get, TABLES) if isinstance(table, Table) and name in table]
        return partial(tables[0].__setitem__, name) if tables else partial(dict.__setitem__, self.owner, name)

    def change(self, at: int, old: Any, new: Any) -> str:
        return super().change(at, old, new) if at < len(self.names) else f"{self.label}.{new[0]} was set"


class Gradient(Watch):
    def read(self) -> list[Any]:
        return [Meta.grad.__get__(self.owner)]  # type: ignore[misc,union-attr]

    def rows(self) -> list[Row]:
        return [native.slot_is(self.owner, Meta, "grad", self.values[0])]

    def change(self, at: int, old: Any, new: Any) -> str:
        return f"{self.label}.grad changed from {shown(old)} to {shown(new)}"


class Slot(Watch):
    """A tensor from outside the step. `owner` is None for an argument, once the capture is over."""

    def __init__(self, tensor: Tensor, ref: Ref, label: str, line: Line | None) -> None:
        super().__init__(tensor, label, line)
        self.ref = ref
        self.sources = 0  # the ways to it, other than as an argument. With only one, another tensor can take its place
        self.mirrored = False  # two of the ways are a module's attribute and its table, which always agree
        self.index = self.former = 0  # its place, and the id of the tensor that it last had

    @property
    def form(self) -> Form:
        return self.values[0]

    def read(self) -> list[Any]:
        return [form_of(self.owner)]

    def rows(self) -> list[Row]:
        tensor, meta = self.owner, meta_of(self.owner)
        own: list[Any] = [(tensor, Tensor, name) for name in ("_array", "_node", "_meta")]
        own += [(meta, Meta, name) for name in ("requires_grad", "hooks", "after_hooks", "grad_dtype", "retains_grad")]
        self._held = [getattr(thing, name) for thing, _, name in own]
        rows = [native.slot_is(thing, cls, name, value) for (thing, cls, name), value in zip(own, self._held)]
        tables = [_NO_HOOKS if table is None else table for table in (meta.hooks, meta.after_hooks)]
        rows += [native.length_is(table, len(table)) for table in (*tables, vars(tensor))]
        return [native.type_is(tensor, type(tensor)), *rows]

    @property
    def polled(self) -> bool:  # type: ignore[override]
        """Whether a view requires grad is up to its base."""
        return self.owner._view is not None and not is_parameter(self.owner)

    def change(self, at: int, old: Any, new: Any) -> str:
        return f"{self.label} {difference(old, new)}"


_NO_HOOKS: dict[Any, Any] = {}


def _is_same(old: Any, new: Any, swaps: list[tuple[Tensor, Tensor]]) -> bool:
    """Whether one will do for the other, provided that the tensors added to `swaps` will."""
    kind = type(old)
    if old is new or kind is not type(new):
        return old is new
    if isinstance(old, Tensor):
        swaps.append((old, new))
        return True
    if isinstance(old, tuple) and not hasattr(old, "__dict__"):
        return len(old) == len(new) and all(_is_same(a, b, swaps) for a, b in zip(old, new))
    if kind in (float, complex) or isinstance(old, np.generic):
        return repr(old) == repr(new)
    return (kind in VALUES or kind is MethodType or isinstance(old, np.dtype)) and old == new


class Guards:
    def __init__(self, watches: list[Watch], slots: list[Slot]) -> None:
        """The slots are those that are not only arguments."""
        self._watches = [*watches, *slots]
        self.slots, self.by_id = slots, {id(slot.owner): slot for slot in slots}
        self._polled = [watch for watch in self._watches if watch.polled]
        rows: list[Row] = []
        self._starts = []
        for watch in self._watches:
            self._starts.append(len(rows))
            rows += watch.rows()
        self._table = np.array(rows, np.int64).reshape(-1, 4)
        self._check = native.checker(self._table)
        self._numbers = {id(watch): at for at, watch in enumerate(self._watches)}
        self._list()

    def _list(self) -> None:
        self.tensors = [slot.owner for slot in self.slots]
        self.arrays = [tensor._array for tensor in self.tensors]

    def failure(self) -> Reason | None:
        """What has changed, if anything has."""
        while (row := self._check()) is not None:
            watch = self._watches[bisect(self._starts, row) - 1]
            if reason := self._refresh(watch):
                return reason
            self._rewrite(watch)
            self._list()
        for watch in self._polled:
            if reason := self._refresh(watch):
                return reason
        return None

    def _rewrite(self, watch: Watch) -> None:
        if rows := watch.rows():
            start = self._starts[self._numbers[id(watch)]]
            self._table[start : start + len(rows)] = rows

    def _refresh(self, watch: Watch) -> Reason | None:
        values, swaps = watch.read(), list[tuple[Tensor, Tensor]]()
        at = first_change(watch.values, values, swaps, self._can_swap)
        if at is not None:
            return reason_for(watch, at, values, watch.line)
        for old, new in swaps:
            if self._is_swapped(old, new):
                continue
            slot = self.by_id[id(new)] = self.by_id.pop(id(old))
            slot.owner, slot.former = new, id(old)
            self._rewrite(slot)
        if swaps:
            self._list()
        watch.values = values
        return None

    def _is_swapped(self, old: Tensor, new: Tensor) -> bool:
        """A module's member is in a table too, where the same swap is found again."""
        slot = self.by_id.get(id(new))
        return slot is not None and slot.mirrored and slot.former == id(old) and id(old) not in self.by_id

    def _can_swap(self, swaps: list[tuple[Tensor, Tensor]]) -> bool:
        for old, new in swaps:
            if self._is_swapped(old, new):
                continue
            slot = self.by_id.get(id(old))
            if slot is None or slot.sources != 1 + slot.mirrored or id(new) in self.by_id or form_of(new) != slot.form:
                return False
            if vars(new) or (new._view is None) != (old._view is None):
                return False
        return len({id(new) for _, new in swaps}) == len(swaps)


def first_change(
    old: list, new: list, swaps: list, can_swap: Callable[[list], bool] = lambda swaps: False
) -> int | None:
    """Where two lists of a watch's values differ: -1 if it is in their lengths."""
    if len(old) != len(new):
        return -1
    for at, (before, after) in enumerate(zip(old, new)):
        if before is not after and not (_is_same(before, after, swaps) and (not swaps or can_swap(swaps))):
            return at
    return None


def reason_for(watch: Watch, at: int, values: list[Any], line: Line | None) -> Reason:
    old, new = (None, None) if at < 0 else (watch.values[at], values[at])
    return Reason(watch.change(at, old, new), line)
