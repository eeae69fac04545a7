"""Which block of the graph each array of a running step shows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from weakref import ref as weak

import numpy as np

from ..backends.native.capi import address
from ..core import geometry
from ..core.dtypes import Array
from .graph import Block, Ref, extent


class Unknown(Exception):
    """The array is not known to show any one block."""


def _root(array: Array) -> Array:
    """The array that all views of this memory come from."""
    while True:
        base = array.base
        if type(base) is geometry.Window:
            base = base.keep[0]
        if not isinstance(base, np.ndarray):
            return array
        array = base


class Memory:
    """It holds no array, so a step's temporaries are freed as usual, and their addresses are used again."""

    def __init__(self) -> None:
        self._refs: dict[int, tuple[Callable[[], Any], Ref]] = {}
        self._roots: dict[int, tuple[Callable[[], Any], list[Block]]] = {}
        self.starts: dict[Block, int] = {}

    def add(self, array: Array) -> Ref:
        """A new block, which is just what this array spans."""
        ref, root = Ref.new(array.shape, array.dtype, array.strides), _root(array)
        self.starts[ref.block] = address(array)
        self._refs[id(array)] = weak(array), ref
        known = self._roots.get(id(root))
        if known is not None and known[0]() is root:
            known[1].append(ref.block)
        else:
            self._roots[id(root)] = weak(root), [ref.block]
        return ref

    def add_view(self, array: Array, block: Block) -> Ref:
        offset = address(array) - self.starts[block] if array.size else 0
        if not 0 <= offset <= block.size - extent(array.shape, array.strides, array.itemsize):
            raise Unknown("it takes a view that reaches outside the tensor that it is taken from")
        self._refs[id(array)] = weak(array), (ref := Ref(block, offset, array.shape, array.strides, array.dtype))
        return ref

    def exactly(self, array: Array) -> Ref | None:
        """If this very array is known."""
        known = self._refs.get(id(array))
        return known[1] if known is not None and known[0]() is array else None

    def find(self, array: Array) -> Ref | None:
        """The same, or else from where the array lies."""
        if (ref := self.exactly(array)) is not None:
            return ref
        known = self._roots.get(id(root := _root(array)))
        if known is None or known[0]() is not root or not array.size:
            return None
        start, end = address(array), address(array) + geometry.span(array)
        around = [block for block in known[1] if self.starts[block] < end and start < self.starts[block] + block.size]
        if len(around) > 1:
            raise Unknown("it takes a view of memory that several of its tensors share")
        return self.add_view(array, around[0]) if around else None

    def ref(self, array: Array) -> Ref:
        if (ref := self.find(array)) is not None:
            return ref
        if array.size:
            raise Unknown("it uses a tensor that it came by in a way that capture cannot follow")
        return self.add(array)
