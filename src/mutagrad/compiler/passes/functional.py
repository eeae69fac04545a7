"""Writes made functional: each gives its block a new version, so that a block stands for one value.

A write to all of a block owes nothing to the old version. A write to a part of it names the old version in `into`.
"""

from collections import defaultdict, deque

from ..graph import MAP, Block, Graph, Node, Ref, copy

REMEMBERED = 4  # of the latest writes to parts of a block, whose values a read may take directly


def make_functional(graph: Graph) -> None:
    """As captured, a node that writes to existing memory has that block as its `into`."""
    partial = {node: node.into for node in graph.nodes if node.into is not None and not _overwrites(node)}
    edited = set(partial.values())
    current: dict[Block, Block] = {}
    latest: defaultdict[Block, deque[tuple[Ref, Ref | None]]] = defaultdict(lambda: deque(maxlen=REMEMBERED))
    nodes = []

    def read(ref: Ref, any_layout: bool) -> Ref:
        if ref.block not in current:
            return ref
        for region, value in latest.get(ref.block, ()) if any_layout else ():
            if value is not None and region == ref:
                return value
            if region.may_meet(ref):
                break
        return ref.at(current[ref.block])

    for node in graph.nodes:
        captured, block = node.inputs, node.into
        if current:
            node.inputs = [read(ref, node.kind is MAP) for ref in captured]
        if block is not None:
            (region,), old = node.outputs, current.get(block, block)
            if node in partial:
                node.into, value = old, None
                if node.kind is MAP:
                    if node.inputs[0].block is old:  # as if the source were copied first
                        nodes.append(copy(node.inputs[0], moved := node.inputs[0].dense(), node.line))
                        node.inputs = [moved]
                    # A version that is edited later has to be read by then, or it could not be edited in place.
                    stable = node.inputs[0].block is not old and captured[0].block not in edited
                    value = node.inputs[0] if stable and node.inputs[0].dtype == region.dtype else None
                latest[block].appendleft((region, value))
            else:
                node.into = None
                latest.pop(block, None)
            current[block] = Block(block.size)
            node.outputs = [region.at(current[block])]
        nodes.append(node)
    graph.nodes = nodes
    graph.results = [current.get(block, block) for block in graph.results]
    graph.ends = {block: current[block] for block in graph.inputs if block in current}


def _overwrites(node: Node) -> bool:
    return node.kind is MAP and node.outputs[0].fills_block()
