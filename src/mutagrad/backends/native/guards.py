"""Tests that Python objects are still the very same ones, hundreds in a microsecond or two."""

import ctypes
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import Any

import numpy as np

from . import capi, jit, launch
from .builder import Code
from .values import WORD, Value

# A kind, two arguments, and the word that must come of them. Whoever makes a row keeps its objects alive.
Row = tuple[int, int, int, int]
ABSENT: Any = object()  # in place of what a dict or an object does not have


class _Kind(IntEnum):
    WORD = 0
    ITEM = 1
    ELEMENT = 2
    ATTRIBUTE = 3
    NEXT = 4


def _word(value: Any) -> int:
    return 0 if value is ABSENT else id(value)


def word_is(address: int, value: int) -> Row:
    return _Kind.WORD, address, 0, value


def type_is(thing: object, cls: type) -> Row:
    return word_is(id(thing) + capi.HEADER - 8, id(cls))


def length_is(container: list | dict, length: int) -> Row:
    return word_is(id(container) + capi.HEADER, length)


def item_is(mapping: dict, key: object, value: Any) -> Row:
    return _Kind.ITEM, id(mapping), id(key), _word(value)


def attribute_is(thing: object, name: str, value: Any) -> Row:
    return _Kind.ATTRIBUTE, id(thing), id(name), _word(value)


def list_is(items: list, expected: list) -> list[Row]:
    elements = [(_Kind.ELEMENT, id(items), at, id(item)) for at, item in enumerate(expected)]
    return [length_is(items, len(expected)), *elements]


def dict_is(mapping: dict, expected: list) -> list[Row]:
    """`expected` has each key and then its value, in order."""
    entries = [(_Kind.NEXT, id(mapping), id(key), id(value)) for key, value in zip(expected[::2], expected[1::2])]
    return [length_is(mapping, len(entries)), *entries]


@cache
def _slot_offset(cls: type, name: str) -> int:
    probe: Any = object.__new__(cls)
    setattr(probe, name, ABSENT)
    return 8 * list((ctypes.c_int64 * (cls.__basicsize__ // 8)).from_address(id(probe))).index(id(ABSENT))


def slot_is(thing: object, cls: type, name: str, value: Any) -> Row:
    """For one of the `__slots__` of `cls`."""
    return word_is(id(thing) + _slot_offset(cls, name), id(value))


@jit.function
def _entry(code: Code, table: Value, arguments: Value, count: Value) -> Value:
    rows, found = capi.Array(table).data.pointer(), code.variable(0)
    position, key, value = (code.stack(WORD, 1) for _ in range(3))
    with code.loop(0, capi.Array(table).shape[0]) as index:
        kind, a, b, expected = (rows[4 * index + field] for field in range(4))
        with code.either(kind == _Kind.WORD) as (word, other):
            with word:
                found.value, position[0] = a.pointer()[0], 0  # a dict's entries come after its length
            with other:
                with code.when(kind == _Kind.ITEM):
                    found.value = code.call("PyDict_GetItem", a, b)
                with code.when(kind == _Kind.ELEMENT):
                    found.value = code.call("PyList_GetItem", a, b)
                with code.when(kind == _Kind.NEXT):
                    key[0] = 0
                    code.call("PyDict_Next", a, position, key, value)
                    found.value = (key[0] == b).choose(value[0], 0)
                with code.when(kind == _Kind.ATTRIBUTE):
                    found.value = code.call("PyObject_GetAttr", a, b)
                    code.call("Py_DecRef", found.value)
                    with code.when(found.value == 0):
                        code.call("PyErr_Clear")
        with code.when(found.value != expected):
            code.leave(code.call("PyLong_FromLongLong", index))
    return launch.new_reference(code, id(None))


def checker(table: np.ndarray) -> Callable[[], int | None]:
    """A function that gives the first row of the table to fail, if any does. The rows may be changed in place."""
    return capi.builtin(_entry(), table)
