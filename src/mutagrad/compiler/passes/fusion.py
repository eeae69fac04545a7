"""Elementwise nodes and sums, fused into loops.

A loop visits elements in the memory order of a node's result, or of a sum's operand. Shapes do not matter, only the
number of elements and where each operand's dimensions cut that order, so a loop reaches through views and reshapes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import mul
from typing import NamedTuple

import numpy as np

from ...backends.native.loops import is_exact
from ...core.shapes import Shape
from ..graph import MAP, SUM, Block, Graph, Node, Ref, memory_order
from .lowering import dtypes_of

MOST_NODES = 24  # in one loop. A longer chain becomes several, which in an unrolled loop are mostly the same kernel
# A loop of so many elements stays in the first cache. It hides the latency of one `tanh`, but not of a chain of them.
SHORT = range(64, 2049)

Walk = tuple[tuple[int, int], ...]  # the size and the stride of each dimension, the innermost first


class Access(NamedTuple):
    """The elements of a block, in the order that a loop visits them."""

    block: Block
    offset: int
    walk: Walk
    dtype: np.dtype


@lru_cache(maxsize=4096)
def _walks(shape: Shape, layouts: tuple[Shape, ...]) -> tuple[list[Walk], frozenset[int]]:
    """Each layout's walk in the order of the first, and the numbers of elements after which any of them jumps."""
    order, walks = [dim for dim in reversed(memory_order(layouts[0])) if shape[dim] > 1], []
    for strides in layouts:
        walk: list[tuple[int, int]] = []
        for dim in order:
            if walk and strides[dim] == walk[-1][0] * walk[-1][1]:
                walk[-1] = walk[-1][0] * shape[dim], walk[-1][1]
            else:
                walk.append((shape[dim], strides[dim]))
        walks.append(tuple(walk) or ((1, 0),))
    return walks, frozenset(cut for walk in walks for cut in accumulate((size for size, _ in walk), mul))


class Member(NamedTuple):
    node: Node
    reads: list[Access]
    writes: list[Access]


class Group:
    """The nodes of one loop, or else a single node of another kind."""

    __slots__ = ("columns", "cuts", "local", "members", "period", "slow", "touched", "written")

    def __init__(self, node: Node) -> None:
        self.cuts: frozenset[int] = frozenset()  # empty unless it is a loop
        self.columns = self.period = 0  # what its sums demand: the length of a row, and the rows in a run
        self.local: frozenset[Block] | set[Block] = frozenset()  # blocks that need no memory
        reads: list[Access] = []
        writes: list[Access] = []
        refs = [*node.inputs, *node.outputs]
        if node.kind is MAP or node.kind is SUM:
            lead = refs[0 if node.kind is SUM else -1]
            walks, self.cuts = _walks(lead.shape, (lead.strides, *[ref.strides for ref in refs]))
            accesses = [Access(ref.block, ref.offset, walk, ref.dtype) for ref, walk in zip(refs, walks[1:])]
            reads, writes = accesses[: len(node.inputs)], accesses[len(node.inputs) :]
            if node.kind is SUM and len(walk := walks[-1]) > 1:
                self.columns, self.period = walk[0][0], walk[1][0] if walk[0][1] else 0
        self.slow = node.kind is MAP and max(self.cuts) in SHORT and not is_exact(node.work, *dtypes_of(node))
        self.members = [Member(node, reads, writes)]
        self.touched: dict[Block, dict[Access | None, Ref]] = {}
        for ref, access in zip(refs, [*reads, *writes] or [None] * len(refs)):  # type: ignore[list-item]
            self.touched.setdefault(ref.block, {})[access] = ref
        self.written = {ref.block for ref in node.outputs}

    @property
    def nodes(self) -> list[Node]:
        return [member.node for member in self.members]

    def can_precede(self, other: Group, most: int) -> bool:
        """Whether one loop can do this group's work and then the other's, element by element."""
        if (
            not (self.cuts and other.cuts)
            or (self.slow and other.slow)
            or len(self.members) + len(other.members) > most
        ):
            return False
        if self.cuts != other.cuts:
            cuts = sorted(self.cuts | other.cuts)
            if max(self.cuts) != max(other.cuts) or any(outer % inner for inner, outer in pairwise(cuts)):
                return False
            if (self.columns or other.columns or cuts[0]) != cuts[0]:
                return False
        for mine, theirs in (self.columns, other.columns), (self.period, other.period):
            if mine and theirs and mine != theirs:
                return False
        for block, accesses in other.touched.items():
            if block in self.touched and (block in self.written or block in other.written):
                for access, ref in accesses.items():
                    for own, own_ref in self.touched[block].items():
                        if own_ref.may_meet(ref) and (own != access or not (access and _visits_once(access.walk))):
                            return False
        return True

    def extend(self, other: Group) -> None:
        self.members += other.members
        self.cuts |= other.cuts
        self.slow |= other.slow
        self.columns, self.period = self.columns or other.columns, self.period or other.period
        self.written |= other.written
        for block, accesses in other.touched.items():
            self.touched.setdefault(block, {}).update(accesses)


@lru_cache(maxsize=4096)
def _visits_once(walk: Walk) -> bool:
    """False for the result of a sum, and for windows that may overlap."""
    reach = 0
    for step, size in sorted((step, size) for size, step in walk if size > 1):
        if step <= reach:
            return False
        reach += step * (size - 1)
    return True


def _merged(groups: Iterator[Group], most: int, backwards: bool) -> list[Group]:
    """Let each group join one that it shares memory with, and that comes no sooner than anything it has to wait for."""
    done: list[Group] = []
    last_use: dict[Block, int] = {}
    last_write: dict[Block, int] = {}
    for group in groups:
        earliest, near = -1, set()
        for block in group.touched:
            if (used := last_use.get(block)) is not None:
                earliest = max(earliest, used if block in group.written else last_write.get(block, -1))
                if block.constant is None and block.size >= max(group.cuts, default=0):  # worth reading only once
                    near.add(used)
        for at in sorted(at for at in {earliest, *near} if at >= max(earliest, 0)):
            first, second = (group, done[at]) if backwards else (done[at], group)
            if first.can_precede(second, most):
                touched, written = list(group.touched), set(group.written)
                first.extend(second)
                done[at] = first
                break
        else:
            at, touched, written = len(done), group.touched, group.written  # type: ignore[assignment]
            done.append(group)
        for block in touched:
            last_use[block] = max(at, last_use.get(block, at))
        last_write.update(dict.fromkeys(written, at))
    return done[::-1] if backwards else done


def fuse(graph: Graph, *stages: list[Node]) -> list[list[Group]]:
    """The groups of each stage, in an order that they can run in."""
    fused = []
    for nodes in stages:  # each node moves up to its operands, and then each loop down to its readers
        groups = _merged(map(Group, nodes), MOST_NODES, backwards=False)
        fused.append(_merged(reversed(groups), MOST_NODES, backwards=True))
    users = Counter(block for groups in fused for group in groups for block in group.touched)
    users.update([*graph.inputs, *graph.results])
    for group in (group for groups in fused for group in groups if group.cuts):
        group.local = {block for block in group.written if users[block] == 1 and len(group.touched[block]) == 1}
        group.local -= {member.node.outputs[0].block for member in group.members if member.node.kind is SUM}
    return fused
