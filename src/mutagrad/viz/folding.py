"""Folding a graph down to what a person can read: the nodes that one line makes over and over become one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from ..autograd.graph import Node, NodeInfo

REPEATS = 10  # this many nodes alike always fold
MOST_GROUPS = 300  # beyond this, ever less alike nodes fold too, so that layout stays quick
FEW_SHAPES = 8  # a line with more shapes than this is a loop over a growing tensor, not several layers


@dataclass(eq=False)
class Group:
    """Nodes that are drawn as one."""

    members: list[NodeInfo] = field(default_factory=list)
    inputs: dict[Group, bool] = field(default_factory=dict)  # true for what comes from an earlier repeat
    stretch: int | None = None  # folded groups that are connected share a number, and a box


def _likenesses(nodes: Sequence[NodeInfo]) -> list[tuple[Callable[[NodeInfo], Hashable], int]]:
    """Ever coarser ways to tell that nodes are alike, each with how many it takes to fold."""

    def by_line(node: NodeInfo) -> Hashable:
        return node.kind, node.site, "" if node.kind == "leaf" else node.name

    shapes = Counter(line for line, _ in {(by_line(node), node.shape) for node in nodes})

    def by_shape(node: NodeInfo) -> Hashable:
        return by_line(node), node.shape if shapes[by_line(node)] <= FEW_SHAPES else None

    def by_name(node: NodeInfo) -> Hashable:
        return node.kind, "" if node.kind == "leaf" else node.name

    return [(by_shape, REPEATS), (by_shape, 2), (by_line, 2), (by_name, 2), (lambda node: node.kind, 2)]


def fold(nodes: Sequence[NodeInfo]) -> list[Group]:
    """The groups to draw, in the order of their last members: a loop's first repeat often lacks some nodes."""
    for likeness, least in _likenesses(nodes):
        keys = list(map(likeness, nodes))
        counts = Counter(keys)
        if sum(1 if count >= least else count for count in counts.values()) <= MOST_GROUPS:
            break
    groups: dict[Hashable, Group] = {}
    group_of: dict[Node, Group] = {}
    for node, key in zip(nodes, keys):
        key = key if counts[key] >= least else node.node
        group_of[node.node] = groups[key] = group = groups.pop(key, None) or Group()
        group.members.append(node)
    ordered = list(groups.values())
    rank = {group: position for position, group in enumerate(ordered)}
    for node in nodes:
        group = group_of[node.node]
        for source in map(group_of.__getitem__, node.inputs):
            group.inputs[source] = rank[source] >= rank[group]
    _find_stretches([group for group in ordered if len(group.members) > 1])
    return ordered


def _find_stretches(folded: list[Group]) -> None:
    for number, group in enumerate(folded):
        group.stretch = number
    for group in folded:
        for source in group.inputs:
            joined = source.stretch
            # An inner loop repeats far more often than the loop around it, and gets a box of its own.
            if joined is not None and 1 / 4 <= len(source.members) / len(group.members) <= 4:
                for other in folded:
                    other.stretch = group.stretch if other.stretch == joined else other.stretch
