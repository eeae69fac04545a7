"""The parts of Python's and NumPy's C interfaces that generated code uses. NumPy 2 keeps them fixed."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from .builder import symbol
from .jit import immortal
from .values import BYTE, INT32, Pointer, Value

HEADER = object.__basicsize__
C_CONTIGUOUS, F_CONTIGUOUS, WRITEABLE = 0x1, 0x2, 0x400
C_ORDER, F_ORDER = 0, 1
NEW_FROM_DESCR, NEW_LIKE_ARRAY, SET_HANDLER, DEFAULT_HANDLER = 94, 277, 304, 306  # places in NumPy's table of functions
_FASTCALL, _KEYWORDS = 0x80, 0x2


@cache
def python_function(function: str | int, result: Any, *parameters: Any) -> Callable:
    """A C function that needs the GIL, by its name or address."""
    return ctypes.PYFUNCTYPE(result, *parameters)(symbol(function) if isinstance(function, str) else function)


def words_at(address: int, count: int) -> list[int]:
    return list((ctypes.c_int64 * count).from_address(address))


def address(array: np.ndarray) -> int:
    """Of the first element. NumPy's own ways to it take several times as long."""
    return ctypes.c_int64.from_address(id(array) + HEADER).value


def capsule_contents(capsule: object, name: bytes | None) -> int:
    read = python_function("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return read(capsule, name)


def numpy_api(index: int) -> int:
    table = np._core._multiarray_umath._ARRAY_API  # type: ignore[attr-defined]
    return words_at(capsule_contents(table, None) + 8 * index, 1)[0]


def ufunc_loop(ufunc: np.ufunc, types: str) -> tuple[int, int]:
    """The address of `loop(arrays, sizes, steps, data)` for one of `ufunc.types`, and its `data`."""
    index = ufunc.types.index(types)
    functions, data = words_at(id(ufunc) + HEADER + 16, 2)  # after four ints
    if not (function := words_at(functions + 8 * index, 1)[0]):
        raise TypeError(f"NumPy does not show its loop for {ufunc.__name__}")
    return function, data and words_at(data + 8 * index, 1)[0]


@cache
def _method_definition(address: int, flags: int) -> ctypes.Array:
    name = immortal(ctypes.create_string_buffer(b"kernel"))
    return immortal((ctypes.c_int64 * 4)(ctypes.addressof(name), address, flags, 0))


def builtin(function: int, owner: object, keywords: bool = False) -> Callable:
    """A callable that runs the native `function(owner, arguments, count)`, at the cost of any builtin.

    With `keywords`, the function also takes their names, or 0.
    """
    make = python_function("PyCFunction_NewEx", ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
    return make(_method_definition(function, _FASTCALL | _KEYWORDS * keywords), owner, None)


class Object:
    """A Python object, as generated code sees it."""

    def __init__(self, address: Value) -> None:
        self.address = address
        self.body = (address + HEADER).pointer()  # where a float or a NumPy scalar keeps its value

    @property
    def type(self) -> Value:
        return self.body[-1]


class Array(Object):
    """A NumPy array, as generated code sees it."""

    @property
    def data(self) -> Value:
        return self.body[0]

    @property
    def ndim(self) -> Value:
        return (self.body + 1).cast(INT32).load().to(self.body.element)

    @property
    def shape(self) -> Pointer:
        return self.body[2].pointer()

    @property
    def strides(self) -> Pointer:
        return self.body[3].pointer()

    @property
    def dtype(self) -> Value:
        return self.body[5]

    def has_flag(self, flag: Value | int) -> Value:
        return (self.body + 6).cast(INT32).load() & flag != 0

    def holds(self, scalar_type: Value) -> Value:
        """Whether the elements are of `scalar_type`, in this machine's byte order."""
        dtype = Object(self.dtype).body
        return (dtype[0] == scalar_type) & ((dtype + 1).cast(BYTE)[2] != ord(">"))
