"""A call's arguments, as the tensors among them and a key for all the rest."""

from __future__ import annotations

import dataclasses
from collections import OrderedDict, UserDict
from types import MethodType
from typing import Any

import numpy as np

from ..backends import settings
from ..core import dtypes
from ..core.state import State
from ..core.tensor import Tensor
from .guards import VALUES, Form, difference, form_of, shown

DEEPEST = 32  # containers in containers. Deeper ones are known by their identity
_GRADIENT, _VALUE = ("its gradient",), "a value"


class _Same:
    """Stands in a key for an object that has to be the very one."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value


class _Container(_Same):
    __slots__ = ()


class Arguments:
    """`tensors` has each once, and each followed by its gradient. `objects` are what is neither data nor container."""

    __slots__ = ("_numbers", "key", "objects", "tensors")

    def __init__(self, args: tuple[Any, ...], keywords: dict[str, Any], state: State) -> None:
        self.key: list[Any] = [(
            state.grad_enabled, state.inference, state.strict, state.allow_stale,
            dtypes.get_default_dtype(), settings.threads(), settings.target(),
        )]  # fmt: skip
        self.tensors: list[Tensor] = []
        self.objects: list[Any] = []
        self._numbers: dict[int, int] = {}
        for value in args:
            self._add(value, 0)
        if keywords:
            self.key.append(("keywords",))
            self._add(keywords, 0)

    def _add(self, value: Any, depth: int) -> None:
        kind, key = type(value), self.key
        if kind is Tensor or (issubclass(kind, Tensor) and kind._array is Tensor._array):  # not a sparse one
            if (name := id(value)) in self._numbers:
                return key.append(("the same tensor", self._numbers[name]))
            self._numbers[name] = len(self.tensors)
            self.tensors.append(value)
            key.append(form_of(value))
            if value._meta is not None and (grad := value._meta.grad) is not None:
                key.append(_GRADIENT)
                self._add(grad, depth)
        elif kind in VALUES:
            key.append((_VALUE, kind, value))
        elif kind is float or issubclass(kind, np.number | np.bool_):
            key.append((_VALUE, kind, repr(value), value))  # the text tells 0.0 from -0.0
        elif depth < DEEPEST and (parts := _parts(value)) is not None:
            key.append((kind, len(parts)))
            for part in parts:
                self._add(part, depth + 1)
            if kind not in (tuple, list, dict, OrderedDict, slice):
                self.objects.append(kind)
        else:  # a bound method is a new object at each look
            key.append((_Same(value.__self__), _Same(value.__func__)) if kind is MethodType else (_Same(value),))
            self.objects.append(value)


def _parts(value: Any) -> list[Any] | None:
    """What a container holds, if that is all there is to it. Such a one may be a new object in each call."""
    kind = type(value)
    if kind is list or (issubclass(kind, tuple) and not hasattr(value, "__dict__")):
        return list(value)
    if kind is dict or kind is OrderedDict:
        return [each for entry in value.items() for each in entry]
    if kind is slice:
        return [value.start, value.stop, value.step]
    is_record = dataclasses.is_dataclass(kind) or issubclass(kind, UserDict)
    if is_record and not callable(value) and all(base.__module__ != "builtins" for base in kind.__mro__[:-1]):
        names = [*getattr(value, "__dict__", ())] or [field.name for field in dataclasses.fields(value)]
        return [each for name in names for each in (name, getattr(value, name))]
    return None


def explain_difference(old: list[Any], new: list[Any]) -> str:
    """Between two keys."""
    before: Any
    after: Any
    at, before, after = next(((n, a, b) for n, (a, b) in enumerate(zip(old, new)) if a != b), (-1, (), ()))
    if not at:
        return "the grad mode, the default dtype or the number of threads changed"
    if type(before) is Form is type(after):
        return f"an argument {difference(before, after)}"
    if before[:1] == after[:1] == (_VALUE,):
        return f"an argument changed from {shown(before[-1])} to {shown(after[-1])}"
    return (
        "an argument has gained or lost its gradient"
        if old.count(_GRADIENT) != new.count(_GRADIENT)
        else "the arguments changed"
    )


def outline(value: Any, depth: int = 0) -> list[Any]:
    """The containers in a value and what they hold, each object by its identity, to see if a step changes them."""
    parts = _parts(value) if depth < DEEPEST else None
    if parts is None:
        return [_Same(value)]
    return [_Container(value), len(parts), *[each for part in parts for each in outline(part, depth + 1)]]


def changeable(outlined: list[Any]) -> set[int]:
    """The ids of the containers whose identity matters."""
    return {id(each.value) for each in outlined if type(each) is _Container and not isinstance(each.value, tuple)}
