"""The two namespaces that derivative rules are written against.

A rule takes `xp` first. In an ordinary backward its values are bare arrays and `xp` is ARRAYS.
Under `create_graph` they are tensors and `xp` is TENSORS, so the rule is recorded like any other code.
Each op adds itself to both when it is declared, under its name and with the same arguments.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .capture import computed, values_of
from .dtypes import Array
from .shapes import Shape
from .tensor import wrap

Value = Any  # an array or a tensor, as `xp` decides


class Namespace:
    def __init__(self, constant: Callable[[Array], Value], raw: Callable[[Value], Array]) -> None:
        self.constant = constant  # takes over a fresh array, as a value with no history
        self.raw = raw  # a value's array, for its layout and dtype

    def zeros(self, shape: Shape, dtype: np.dtype) -> Value:
        return self.constant(np.zeros(shape, dtype))

    def zeros_like(self, value: Value) -> Value:
        array = self.raw(value)
        return self.zeros(array.shape, array.dtype)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Value]: ...


ARRAYS = Namespace(np.asarray, np.asarray)
TENSORS = Namespace(lambda array: wrap(np.asarray(array)), operator.attrgetter("_array"))


def provide(name: str, on_arrays: Callable[..., Array], on_tensors: Callable[..., Value]) -> None:
    """Make `xp.<name>` available to rules."""
    assert name not in vars(ARRAYS), f"{name} is declared twice"
    setattr(ARRAYS, name, on_arrays)
    setattr(TENSORS, name, on_tensors)


provide("values", np.asarray, values_of)  # for a rule that branches on them
provide("computed", lambda function, *values: function(*values), computed)  # for array work that has no derivative
