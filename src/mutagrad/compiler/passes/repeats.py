"""Repeated work removed: a node that was computed before, and a copy whose source can be read instead."""

from collections.abc import Hashable

from ..graph import CALL, CHECK, LAUNCH, MAP, SUM, Block, Graph, Node, Ref, copy


def remove_repeats(graph: Graph) -> None:
    # No read of these may be put off: their memory is about to be edited.
    edited = {node.into for node in graph.nodes if node.into is not None}
    kept = graph.kept()
    made = {ref.block for node in graph.nodes if node.into is None for ref in node.outputs}
    same: dict[Block, tuple[Block, int]] = {}  # where the very same bytes are to be found
    copies: dict[Block, tuple[Ref, Ref]] = {}  # the target and the source of a copy into another layout
    renamed: dict[Block, Block] = {}
    seen: dict[Hashable, Node] = {}
    nodes = []

    def read(ref: Ref, any_layout: bool) -> Ref:
        if ref.block in same:
            ref = ref.at(*same[ref.block])
        if any_layout and ref.block in copies:
            target, source = copies[ref.block]
            if ref == target:
                return source
            if ref.dtype == source.dtype and not any(source.strides):
                return source.shaped(ref.shape, (0,) * len(ref.shape))
        return ref

    def is_needless(source: Ref, target: Ref) -> bool:
        """Note a copy, and say whether it can go."""
        if source.block in edited or source.dtype != target.dtype or not target.fills_block():
            return False
        alike = source.lies_like(target)
        if alike and (target.block in kept or target.block in edited):
            # The source can take over as the value that is kept, if it is a whole block that nothing else keeps.
            if target.block in edited or source.block in kept or source.block not in made or not source.fills_block():
                return False
            kept.add(source.block)
            renamed[target.block] = source.block
        if target.block not in edited:
            if alike:
                same[target.block] = source.block, source.offset
            elif 0 in source.strides:  # a loop reads other layouts more slowly than it reads their copies
                copies[target.block] = target, source
        return alike

    for node in graph.nodes:
        kind = node.kind
        node.inputs = [read(ref, kind is MAP) for ref in node.inputs]
        pending = [node]
        if node.into is None and kind is not CALL and not (kind is MAP and node.work is None and _is_plain(node)):
            work = id(node.work) if kind is LAUNCH else node.work
            key = kind, work, *node.inputs, *[(ref.shape, ref.strides, ref.dtype) for ref in node.outputs]
            earlier = seen.setdefault(key, node)
            if earlier is not node and kind is CHECK:
                continue
            if earlier is not node and kind is not SUM and edited.isdisjoint(ref.block for ref in earlier.outputs):
                pending = [copy(old, new, node.line) for old, new in zip(earlier.outputs, node.outputs)]
            elif earlier is not node and kind is SUM and earlier.outputs[0].block not in edited:
                old, new = (_unsummed(each.outputs[0]) for each in (earlier, node))
                pending = [copy(old, new, node.line)]
        for each in pending:
            if not (each.kind is MAP and each.work is None and each.into is None) or not is_needless(
                each.inputs[0], each.outputs[0]
            ):
                nodes.append(each)
    graph.nodes = nodes
    graph.results = [renamed.get(block, block) for block in graph.results]
    graph.ends = {block: renamed.get(end, end) for block, end in graph.ends.items()}


def _is_plain(node: Node) -> bool:
    return node.inputs[0].dtype == node.outputs[0].dtype


def _unsummed(total: Ref) -> Ref:
    return total.shaped(tuple([size if step else 1 for size, step in zip(total.shape, total.strides)]), total.strides)
