"""Noticing a graph that grows with every training step.

The call path does nothing for this. Each node holds a reference to its class, so the classes' reference
counts say how many nodes are alive. Only when those keep rising are the nodes themselves looked for.
"""

from __future__ import annotations

import gc
import threading
import weakref
from bisect import bisect
from collections import Counter, deque
from collections.abc import Hashable
from itertools import compress
from operator import lt
from sys import getrefcount

from ..core import errors
from ..core.lines import Line, already_warned, cite, first_time, user_line, warn
from ..core.node import NODE_CLASSES, Freed, Node, next_order, reachable

PERIODS = 8, 128  # backward calls between looks. The longer finds a chain that only some calls extend
RISES_BEFORE_A_SEARCH = 3
STEPS = 16  # a chain through this many steps is a leak, if it holds graphs that backward has been through
STEPS_IF_UNTOUCHED = 1000  # otherwise it may be a rollout, running while something else trains


class GraphGrowthWarning(UserWarning):
    """A graph keeps growing from one backward call to the next, and its memory with it."""


class _Trend:
    """Which node classes have had more instances at every look, taken once in `period` backward calls."""

    def __init__(self, period: int) -> None:
        self.period, self.rises = period, 0
        self.counts: list[int] = []
        self.rising: set[type] = set()
        self.suspect: Line | None = None

    def look(self) -> set[type]:
        """The classes that rose since the last look."""
        before, self.counts = self.counts, list(map(getrefcount, NODE_CLASSES))
        rising = set() if self.counts == before else set(compress(NODE_CLASSES, map(lt, before, self.counts)))
        self.rising &= rising
        if not self.rising:
            self.rising, self.rises, self.suspect = rising, 0, None
        self.rises += bool(rising)
        return rising


class _Monitor:
    def __init__(self) -> None:
        self.calls = 0
        self.idle = threading.Lock()  # a thread that finds another checking skips its own check
        self.trends = [_Trend(period) for period in PERIODS]
        self.marks: deque[int] = deque(maxlen=8 * STEPS_IF_UNTOUCHED)  # the nodes made before each recent backward
        self.roots: deque[weakref.ref[Node]] = deque(maxlen=PERIODS[0])
        # For each loop and kind of growth: how many rises to wait for, and what was found there.
        self.patience: dict[Hashable, int] = {}
        self.found: dict[Hashable, Line] = {}

    def count_backward(self, root: Node) -> None:
        self.marks.append(-next_order())
        self.roots.append(weakref.ref(root))
        self.calls += 1
        if self.calls % PERIODS[0] or not self.idle.acquire(blocking=False):
            return
        try:
            for trend in self.trends:
                if not self.calls % trend.period:
                    self._check(trend)
            if not self.calls % PERIODS[-1] and not any(trend.rises for trend in self.trends):
                self.marks.clear()
        finally:
            self.idle.release()

    def _check(self, trend: _Trend) -> None:
        rising = trend.look()
        if trend.rises < RISES_BEFORE_A_SEARCH:
            return
        loop = user_line(), trend.period, frozenset(rising)
        if trend.rises < self.patience.get(loop, 0) or (loop in self.found and already_warned(self.found[loop])):
            return
        links = self._longest_chain(rising, trend.period)
        if len(links) < STEPS:
            trend.suspect = None
        if len(links) >= STEPS and (link := self._leak_in(links, trend)):
            self.found[loop] = link._line
            _report(link)
        elif trend.suspect is None:
            self.patience[loop] = 2 * trend.rises  # such as a list of losses: look again, but ever more rarely

    def _longest_chain(self, classes: set[type], period: int) -> list[Node]:
        """Newest first, the nodes that join one step's graph to the last's, on a chain that is still growing."""
        marks = list(self.marks)
        found = (item for item in gc.get_referrers(*classes) if type(item) in classes)
        alive = [node for node in found if hasattr(node, "_kept") and hasattr(node, "_line")]  # not one being built
        nodes = sorted(reachable(alive, -marks[0]), key=lambda node: -node._order)
        step = {node: bisect(marks, -node._order) for node in nodes if node._edges}
        chain: dict[Node, tuple[int, Node | None]] = {}  # how many steps lie behind each node, and by which edge
        for node, now in step.items():
            behind = [(chain[edge][0] + (step[edge] < now), edge) for edge in node._edges if edge in chain]
            chain[node] = max(behind, key=lambda option: option[0], default=(0, None))
        recent = [node for node in step if step[node] >= len(marks) - period]
        links, head = [], max(recent, key=lambda node: chain[node][0], default=None)
        while head is not None:
            edge = chain[head][1]
            if edge is not None and step[edge] < step[head]:
                links.append(head)
            head = edge
        # It has stopped if its next link is overdue.
        stopped = len(links) < 2 or len(marks) - step[links[0]] > step[links[0]] - step[links[1]]
        return [] if stopped else links

    def _leak_in(self, links: list[Node], trend: _Trend) -> Node | None:
        """The link to blame, unless this may be a rollout, which one backward goes through at its end."""
        line = Counter(link._line for link in links).most_common(1)[0][0]
        held, roots = reachable(links[:1]), [root for ref in list(self.roots) if (root := ref()) is not None]
        freed = {node._kept for node in held if type(node._kept) is Freed}
        walked = not reachable(roots).isdisjoint(links)
        again, trend.suspect = walked and trend.suspect == line, line if walked else None
        if again or len(freed) > 1 or len(held.intersection(roots)) > 1 or len(links) >= STEPS_IF_UNTOUCHED:
            return next(link for link in links if link._line == line)
        return None


def _report(link: Node) -> None:
    if first_time(link._line):
        warn(
            "The autograd graph keeps growing: every step adds to a history that reaches back through all the "
            f"earlier backward calls, so their graphs are never freed. The tensor has shape {list(link._out_shape)}."
            + cite(f"extended by {errors.op_name(link)} at", link._line)
            + "\nFix: detach() what is carried from step to step, as in `total += loss.detach()` or "
            "`state = state.detach()`.",
            GraphGrowthWarning,
        )


count_backward = _Monitor().count_backward
