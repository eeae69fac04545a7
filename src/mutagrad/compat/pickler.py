"""Writes the pickle that PyTorch would have written."""

from __future__ import annotations

import pickle
from types import FunctionType
from typing import Any

from ..core import devices
from ..core.foreign import refuse_pytorchs
from ..core.shapes import Size
from ..core.tensor import Tensor
from ..nn import Module
from ..ops.extremes import Results
from ..ops.generator import Generator
from . import names, objects, tensors


class Pickler(pickle._Pickler):
    """The pickler in C cannot serve: it imports each module that it names, and we name PyTorch's."""

    proto: int
    write: Any
    memoize: Any

    def __init__(self, file: Any, protocol: int, legacy: bool) -> None:
        super().__init__(file, protocol)
        self.legacy = legacy
        self.storages: dict[int, tensors.Outgoing] = {}

    def persistent_id(self, value: Any) -> Any:
        if type(value) is not tensors.Outgoing:
            return None
        return "storage", value.type, value.key, "cpu", value.count, *[None] * self.legacy

    def reducer_override(self, value: Any) -> Any:
        if id(value) in names.FIXED_NAMES or (isinstance(value, type | FunctionType) and names.pytorch_name(value)):
            return "a name"  # any string leads to `save_global`
        if isinstance(value, Tensor):
            return self._reduce_tensor(value)
        if isinstance(value, Module | Generator):
            reduced = value.__reduce_ex__(max(self.proto, 2))
            if isinstance(reduced, str) or len(reduced) < 3:
                return reduced
            return *reduced[:2], objects.to_pytorch(value, reduced[2]), *reduced[3:]
        if isinstance(value, Size):
            return Size, (tuple(value),)
        if isinstance(value, Results):
            return type(value), (tuple(value), {})
        if isinstance(value, devices.device):
            return devices.device, (value.type,) if value.index is None else (value.type, value.index)
        if isinstance(value, devices.layout):
            return tensors.get_layout, (str(value),)
        if names.is_tensor_method(value):
            return getattr, (Tensor, value.__name__)
        refuse_pytorchs(value)
        return NotImplemented

    def _reduce_tensor(self, tensor: Tensor) -> Any:
        cls = type(tensor)
        if not tensor.is_sparse and (cls.__reduce__, cls.__reduce_ex__) != (Tensor.__reduce__, Tensor.__reduce_ex__):
            return NotImplemented  # a subclass that pickles itself
        return tensors.recipe(tensor, self.storages)

    def save_global(self, value: Any, name: str | None = None) -> None:
        theirs = names.pytorch_name(value)
        if theirs is None:
            return super().save_global(value, name)  # type: ignore[misc]
        self.write(pickle.GLOBAL + "{}\n{}\n".format(*theirs).encode())
        self.memoize(value)


def pickler_class(pickle_module: Any) -> type[Pickler]:
    """Ours, on top of that of a library such as dill."""
    if pickle_module.Pickler in (pickle.Pickler, pickle._Pickler):
        return Pickler
    if not issubclass(pickle_module.Pickler, pickle._Pickler):
        raise NotImplementedError("the Pickler of a pickle_module must derive from pickle._Pickler, as dill's does")
    return type("Pickler", (Pickler, pickle_module.Pickler), {})
