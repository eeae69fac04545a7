"""Writes put back in place, where that is safe. Afterwards a block is memory again, and may be written many times.

Nothing writes to an input until the last node that can fail has passed, so a replay that stops has changed nothing.
"""

from ..graph import CALL, MAP, Block, Graph, Node, Ref, copy, whole


def put_in_place(graph: Graph) -> tuple[list[Node], list[Node]]:
    """The nodes up to the last that can fail, and those after it."""
    nodes = _early_calls_first(graph)
    commit = max([at + 1 for at, node in enumerate(nodes) if node.can_fail], default=0)
    last_read = {block: at for at, node in enumerate(nodes) for block in node.blocks_read()}
    last_read.update(dict.fromkeys(graph.kept(), len(nodes)))
    inputs, homes = set(graph.inputs), dict[Block, Block]()

    # Each value that an input ends with is computed in the input's own memory, if nothing needs what was there.
    older = {node.outputs[0].block: node.into for node in nodes if node.into is not None}
    destinations = {}
    for block, first in graph.ends.items():
        while first in older:
            first = older[first]
        if first not in inputs:
            destinations[first] = block

    def is_free(block: Block, at: int, node: Node, result: Ref) -> bool:
        if last_read.get(block, -1) != at:
            return last_read.get(block, -1) < at
        there = [ref for ref in node.inputs if homes.get(ref.block, ref.block) is block]
        return node.kind is MAP and all(ref.at(result.block) == result for ref in there)

    halves: tuple[list[Node], list[Node]] = [], []
    for at, node in enumerate(nodes):
        placed, old = halves[at >= commit], node.into
        if old is not None:
            home = homes.get(old, old)
            if last_read[old] > at or old.constant is not None or (home in inputs and at < commit):
                placed.append(copy(whole(old), whole(home := Block(old.size)), node.line))
            homes[new := node.outputs[0].block] = home
            last_read[home] = last_read.get(new, at)
        elif at >= commit:
            for ref in node.outputs:
                if ref.block in destinations and is_free(destinations[ref.block], at, node, ref):
                    homes[ref.block] = destinations[ref.block]
        placed.append(node)
    for block, end in graph.ends.items():
        if homes.get(end, end) is not block:
            halves[1].append(copy(whole(end), whole(block)))
    graph.nodes = halves[0] + halves[1]
    graph.rename(homes)
    return halves


def _early_calls_first(graph: Graph) -> list[Node]:
    """An optimizer's numbers are worked out first, so that they do not hold back the updates that come before them."""
    inputs = set(graph.inputs)

    def is_early(node: Node) -> bool:
        return node.kind is CALL and node.work.early and inputs.issuperset(node.blocks_read())

    return sorted(graph.nodes, key=lambda node: not is_early(node))
