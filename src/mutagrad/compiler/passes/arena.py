"""A place in one arena for every temporary block. Blocks that are never needed at the same time share memory."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Sequence

from ..graph import Block

LINE = 64  # bytes: no two blocks share a cache line


def _room(block: Block) -> int:
    lines = -(-block.size // LINE)
    return LINE * (
        lines + 3 * (lines >= 64 and not lines % 32)
    )  # or equal blocks would compete for the same cache sets


def place_in_arena(uses: Sequence[Collection[Block]]) -> tuple[dict[Block, int], int]:
    """From the blocks that each step uses: the offset of each block, and the size of the arena."""
    ending = defaultdict(list)
    for block, at in {block: at for at, blocks in enumerate(uses) for block in blocks}.items():
        ending[at].append(block)
    offsets: dict[Block, int] = {}
    gaps: list[tuple[int, int]] = []  # the start and the end of each, in order
    size = 0
    for at, blocks in enumerate(uses):
        for block in blocks:
            if block in offsets:
                continue
            room = _room(block)
            fitting = [(end - start, index) for index, (start, end) in enumerate(gaps) if end - start >= room]
            if fitting:
                start, end = gaps[index := min(fitting)[1]]
                gaps[index : index + 1] = [(start + room, end)] if start + room < end else []
            else:
                start = gaps.pop()[0] if gaps and gaps[-1][1] == size else size
                size = start + room
            offsets[block] = start
        for block in ending[at]:
            _release(gaps, offsets[block], offsets[block] + _room(block))
    return offsets, size


def _release(gaps: list[tuple[int, int]], start: int, end: int) -> None:
    low = high = bisect(gaps, (start, end))
    if low and gaps[low - 1][1] == start:
        low, start = low - 1, gaps[low - 1][0]
    if high < len(gaps) and gaps[high][0] == end:
        high, end = high + 1, gaps[high][1]
    gaps[low:high] = [(start, end)] if start < end else []
