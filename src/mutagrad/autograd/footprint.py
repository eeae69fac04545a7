"""How much memory a graph's saved values hold, and how much of it nothing else does.

It is the garbage collector's method: an object with more references than the saved values account for is
held from outside, and so is all that it refers to. That sees through views, pack hooks and checkpoints alike.
"""

from __future__ import annotations

import gc
import sys
import types
import weakref
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import storage
from ..core.leaves import Meta
from ..core.node import Node

_NO_ARRAYS_BEHIND = (
    type(None), int, float, str, type, types.CodeType, types.ModuleType, weakref.ref, np.dtype,
    storage.Counter, storage.Write, storage.WeakList, Meta, Node,
)  # fmt: skip


def _is_number(saved: storage.Saved) -> bool:
    """Whether it stands for a Python number, whose array may or may not be shared among its uses."""
    return saved.tensor is storage.gone and saved.storage is None and saved.array is not None and not saved.array.ndim


def _referents(item: Any) -> list[Any]:
    if type(item) is np.ndarray:
        found: list[Any] = [item.base]
    elif type(item) is storage.Saved and _is_number(item):
        found = []
    elif type(item) is types.FunctionType:
        found = [item.__closure__]  # and not its module's globals
    else:
        found = gc.get_referents(item)
    return [other for other in found if not issubclass(type(other), _NO_ARRAYS_BEHIND)]


class _Survey:
    """All that the nodes hold, by id. `objects` has the only reference that this adds."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.objects: dict[int, Any] = {}
        self.children: dict[int, list[int]] = {}
        self.references: Counter[int] = Counter()
        self.blocks: list[list[int]] = []  # for each node, the allocations that no older node holds
        for node in nodes:
            self.blocks.append([])
            waiting = [held for _, held in node._holdings()]
            while waiting:
                item = waiting.pop()
                self.references[id(item)] += 1
                if id(item) not in self.objects:
                    self.objects[id(item)], referents = item, _referents(item)
                    self.children[id(item)] = list(map(id, referents))
                    waiting += referents
                    if type(item) is np.ndarray and item.flags.owndata:
                        self.blocks[-1].append(id(item))

    def held_from_outside(self) -> set[int]:
        self.objects[0] = object()  # shows how many references the counting itself adds
        surplus = {key: sys.getrefcount(self.objects[key]) - self.references[key] for key in self.objects}
        waiting = [key for key, count in surplus.items() if count > surplus[0]]
        held = set(waiting)
        while waiting:
            fresh = set(self.children[waiting.pop()]) - held
            held |= fresh
            waiting += fresh
        return held


def footprint(nodes: Sequence[Node]) -> list[tuple[int, int]]:
    """For each node, oldest first: the bytes that only the graph holds, and the bytes that it shares."""
    survey = _Survey(nodes)
    shared = survey.held_from_outside()
    return [
        (
            sum(survey.objects[key].nbytes for key in blocks if key not in shared),
            sum(survey.objects[key].nbytes for key in blocks if key in shared),
        )
        for blocks in survey.blocks
    ]
