"""Reading the arguments that several families of ops share."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import dtypes
from ..core.dtypes import Number
from ..core.foreign import refuse_pytorchs
from ..core.pointwise import as_operand
from ..core.shapes import Dims, Shape, integers, wrap_dims
from ..core.tensor import Tensor, check_tensor, wrap
from ..core.xp import TENSORS

_ROOM = {"f": 1e38, "d": 1e38, "i": 2**31 - 1, "l": 2**31 - 1}  # by type character: sizes that surely fit
_EVERY = [tuple(range(ndim)) for ndim in range(65)]  # as many dimensions as NumPy allows


def check_tensors(function: str, **arguments: Any) -> None:
    for name in arguments:
        if not isinstance(arguments[name], Tensor):
            check_tensor(arguments[name], function, name)


def given_once(sizes: tuple[Any, ...], keyword: Any) -> tuple[Any, ...]:
    """Sizes that may come one by one, as a sequence, or by keyword."""
    if bool(sizes) == (keyword is not None):
        raise TypeError("give the sizes once: one by one, as a sequence, or by keyword")
    return sizes or (keyword,)


def ints_given(sizes: tuple[Any, ...], keyword: Any, name: str) -> Shape:
    """`given_once`, as a tuple of ints. Most calls give one already."""
    if keyword is None and sizes:
        for size in sizes:
            if type(size) is not int:
                break
        else:
            return sizes
        if len(sizes) == 1 and isinstance(size, tuple) and size and type(size[0]) is int:
            return ints_given(tuple(size), None, name)
    return integers(given_once(sizes, keyword), name)


def reduced_dims(dim: Dims, ndim: int) -> Shape:
    """`wrap_dims`, with a quick answer for all the dimensions or a single one."""
    if dim is None:
        return _EVERY[ndim]
    only = dim[0] if type(dim) is tuple and len(dim) == 1 else dim
    return (only % ndim,) if type(only) is int and -ndim <= only < ndim else wrap_dims(dim, ndim)


def number(value: Any, name: str) -> Number:
    """An argument that PyTorch takes as a scalar: a number, or a 0-d tensor that needs no gradient."""
    if type(value) is int or type(value) is float:
        return value
    if isinstance(value, Tensor) and not value.ndim and not value.requires_grad:
        return value.item()
    if isinstance(value, Tensor) or as_operand(value) is None:
        refuse_pytorchs(value)
        raise TypeError(f"argument '{name}' must be Number, not {type(value).__name__}")
    return as_operand(value)


def fits(value: Number, dtype: np.dtype) -> bool:
    """Whether it is plain, with no need for `dtypes.scalar` to look, that a dtype can store a number."""
    if type(value) is complex:
        return False
    room = _ROOM.get(dtype.char, 0)
    return 0 <= value <= 127 or abs(value) < room or (abs(value) == np.inf and dtype.kind == "f")  # type: ignore[operator]


def as_element(value: Number, dtype: np.dtype) -> Tensor:
    """A number as a 0-d tensor, refused if it does not fit the dtype."""
    return wrap(np.array(value, dtype) if fits(value, dtype) else dtypes.scalar(value, dtype))


def fill_value(input: Tensor, value: Tensor | Number, function: str) -> Tensor:
    """A number, or a 0-d tensor, as a 0-d tensor of the dtype that it will be stored as."""
    if not isinstance(value, Tensor):
        return as_element(number(value, "value"), input._array.dtype)
    if value._array.ndim:
        raise RuntimeError(
            f"{function} only supports a 0-dimensional value tensor, but got tensor with {value.ndim} dimension(s)."
        )
    return value if value.dtype is input.dtype else TENSORS.cast(value, input._array.dtype)
