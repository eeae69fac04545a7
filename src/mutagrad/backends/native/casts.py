"""Conversions between the dtypes that copies take, with NumPy's results."""

import platform
from typing import Any

import numpy as np
from llvmlite import ir

from . import jit
from .builder import NUMBERS
from .values import BYTE, INT32, SINGLE, Value, vector

_SHORT = ir.IntType(16)
_STORED = {"b1": BYTE, "u1": BYTE, "i2": _SHORT, "f2": _SHORT, "V2": _SHORT}  # "V2" is bfloat16


def _name(dtype: np.dtype) -> str:
    return f"{dtype.kind}{dtype.itemsize}"


def stored_as(dtype: np.dtype) -> Any:
    """The type of a dtype's elements in memory, or None if copies do not know it."""
    return NUMBERS.get(dtype) or (_STORED.get(_name(dtype)) if dtype.isnative else None)


def can_convert(given: np.dtype, dtype: np.dtype) -> bool:
    """Half precision converts only to and from float32."""
    if stored_as(given) is None or stored_as(dtype) is None:
        return False
    if halves := {_name(given), _name(dtype)} & {"f2", "V2"}:
        in_hardware = "+f16c" in jit.current_target().features or platform.machine() in ("aarch64", "arm64")
        return "f4" in (_name(given), _name(dtype)) and (in_hardware or "f2" not in halves)
    return given.kind != "f" or dtype.kind == "b" or dtype in NUMBERS


def convert(value: Value, given: np.dtype, dtype: np.dtype) -> Value:
    """Elements as they are stored, from one dtype to another."""
    if given == dtype:
        return value
    emit, half = value.emit, vector(ir.HalfType(), value.lanes)
    if _name(given) == "f2":
        return Value(emit, emit.fpext(emit.bitcast(value.raw, half), vector(SINGLE, value.lanes)))
    if _name(dtype) == "f2":
        return Value(emit, emit.fptrunc(value.raw, half)).reinterpret(_SHORT)
    if given.kind == "V":
        return (value.to(INT32) << 16).reinterpret(SINGLE)
    if dtype.kind == "V":  # to the nearest, and halves to even
        bits = value.reinterpret(INT32)
        rounded = (value != value).choose(bits & -(2**31) | 0x7FC00000, bits + 0x7FFF + ((bits >> 16) & 1))
        return (rounded >> 16).to(_SHORT)
    if given.kind == "f" and dtype.kind == "i":  # out of range it gives what the processor does, as NumPy's does
        kind = vector(NUMBERS[dtype], value.lanes)
        return Value(emit, emit.apply(kind, "freeze", emit.fptosi(value.raw, kind)))
    if "b" in (given.kind, dtype.kind):
        value = (value != 0).to(INT32) & 1
    elif given.kind == "u":
        value = value.to(INT32) & 255
    return value.to(stored_as(dtype))
