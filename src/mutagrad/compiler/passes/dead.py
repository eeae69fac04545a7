"""Dead work removed: a node whose results nobody reads, and a write to a part of a block that nobody reads again.

A node that can fail stays, since the eager step would have failed there too.
"""

from ..graph import Block, Graph


def remove_dead(graph: Graph) -> None:
    wanted = {block: (0, block.size) for block in graph.kept()}  # the bytes that are read later lie between these
    skipped: list[tuple[Block, Block]] = []
    nodes = []

    def want(block: Block, low: int, high: int) -> None:
        known = wanted.get(block)
        wanted[block] = (low, high) if known is None else (min(low, known[0]), max(high, known[1]))

    for node in reversed(graph.nodes):
        live = node.can_fail
        for ref in node.outputs:
            if (bounds := wanted.get(ref.block)) is not None:
                live = live or node.into is None or (bounds[0] < ref.end and ref.offset < bounds[1])
        if node.into is not None and (bounds or live):
            want(node.into, *bounds or (0, 0))
            if not live:
                skipped.append((ref.block, node.into))
        if live:
            nodes.append(node)
            for ref in node.inputs:
                want(ref.block, ref.offset, ref.end)
    graph.nodes = nodes[::-1]
    names: dict[Block, Block] = {}
    for block, older in reversed(skipped):
        names[block] = names.get(older, older)
    graph.rename(names)
