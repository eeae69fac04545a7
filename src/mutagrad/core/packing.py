"""Saved values that pass through a user's pack and unpack hooks."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from . import geometry
from .capture import refuse
from .history import is_parameter
from .node import Node
from .saving import save_apart, unpack
from .state import call_user, modes
from .storage import Saved
from .tensor import Tensor, alias


class Packed:
    """What a pack hook made of a tensor.

    If that still refers to the tensor's memory, a write would spoil it, so the value is protected like any
    other. If the hook made a copy of its own, nothing here holds the original.
    """

    array = None

    def __init__(self, pack: Callable[[Tensor], Any], unpack: Callable[[Any], Tensor], tensor: Tensor) -> None:
        refuse("it passes saved tensors through hooks")
        saved, array, version = save_apart(tensor, checked=False), tensor._array, tensor._version
        holders = sys.getrefcount(tensor)
        tensor._array = shown = np.asarray(geometry.Window(array, saved))  # any alias keeps `saved` alive
        try:
            with modes(packer=None, grad_enabled=False):
                self.packed = pack(tensor)
            if self.packed is tensor and not is_parameter(tensor):
                self.packed = alias(tensor, shown, type(tensor))  # an output and its node would be a cycle
        finally:
            if tensor._array is shown:
                tensor._array = array
        if tensor._version != version:
            raise RuntimeError("A saved tensor pack hook is modifying its input in place. It may only read it.")
        self.unpack = unpack
        self.saved = weakref.ref(saved)
        self.pinned = saved if sys.getrefcount(tensor) > holders else None  # the hook kept the tensor itself

    def fetch(self, node: Node, edge: Node | None) -> Tensor:
        """The value, with `edge` as its history."""
        with modes(packer=None):
            result = call_user(self.unpack, self.packed)
        if not isinstance(result, Tensor):
            raise TypeError(
                f"Output of saved tensor unpack_hook expected to be a Tensor but got result of type "
                f"{type(result).__name__}"
            )
        saved = self.saved()
        if saved is not None and saved.array is None:
            return unpack(saved, node, edge)
        result = result.detach()
        result._node = edge
        return result


class RawSaved:
    """One slot of a node, as `node._raw_saved_self` gives it."""

    def __init__(self, node: Any, slot: int) -> None:
        self._node, self._slot = node, slot

    def register_hooks(self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]) -> None:
        """Pack this saved value now, and unpack it when backward needs it."""
        node, tensor = self._node, self._node._inspect(self._slot)
        if not isinstance(tensor, Tensor):
            raise RuntimeError("Calling register_hooks on a saved tensor with value None is forbidden")
        if type(node._kept[self._slot]) is not Saved:
            raise RuntimeError("Calling register_hooks on a saved tensor whose hooks have already been set.")
        kept = list(node._kept)
        kept[self._slot] = Packed(pack_hook, unpack_hook, tensor)
        node._kept = kept
