"""Long sums split in two. Each item of a loop stores its own part, and a further loop adds the parts up.

The parts depend on the shapes alone, so rounding errors grow as in a tree, and not with the number of threads.
"""

from math import prod

from ...backends.native.loops import Cut, Over
from ..graph import SUM, Node, Ref
from .fusion import Access, Group


def over(total: Access) -> Over:
    return Over.ALL if len(total.walk) == 1 else Over.EACH_COLUMN if total.walk[0][1] else Over.EACH_ROW


def cut_of(group: Group) -> Cut:
    columns = min(group.cuts)
    return Cut.of(columns, group.period or max(group.cuts) // columns, sums_columns=group.period > 0)


def split_sums(groups: list[Group]) -> list[Group]:
    done = []
    for group in groups:
        done.append(group)
        for node, _, writes in group.members:
            if node.kind is SUM and (rest := _split(group, node, writes)):
                done += split_sums([Group(rest)])
    return done


def _split(group: Group, node: Node, writes: list[Access]) -> Node | None:
    """Point the sum at a block of parts, and give the node that finishes it."""
    cut, columns, (total,) = cut_of(group), min(group.cuts), writes
    rows = max(group.cuts) // columns
    runs = rows // cut.period
    shape = {
        Over.ALL: (1, runs * cut.blocks * cut.segments, 1),
        Over.EACH_ROW: (rows, cut.segments, 1),
        Over.EACH_COLUMN: (runs, cut.blocks, columns),
    }[over(total)]
    if shape[1] == 1:
        return None
    parts, size = Ref.new(shape, total.dtype), total.dtype.itemsize
    writes[0] = total._replace(block=parts.block, offset=0)
    group.touched[parts.block] = {}
    assert prod(shape[::2]) * size <= total.block.size
    finished = Ref(total.block, total.offset, shape, (shape[2] * size, 0, size), total.dtype)
    return Node(SUM, node.name, None, [parts], [finished], node.line)
