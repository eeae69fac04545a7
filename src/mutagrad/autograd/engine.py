"""The backward pass. It visits nodes newest first, and knows no particular op."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from contextvars import copy_context
from functools import cached_property, partial
from heapq import heappop, heappush
from operator import attrgetter, itemgetter
from typing import Any, ClassVar

from numpy import ndarray

from ..core.gradients import Partial, as_partial
from ..core.leaves import HOOKED, AccumulateGrad
from ..core.lines import user_line
from ..core.node import Edges, Freed, Node, reachable
from ..core.state import State, call_user, modes, thread
from ..core.tensor import Tensor
from ..core.writes import mark_backward
from ..core.xp import ARRAYS, TENSORS
from . import anomaly_mode, growth, hooks

# Backward inside backward uses up Python's stack, so every so often it goes on in a new thread.
NESTING_PER_THREAD = 24
_ORDER, _FIRST = attrgetter("_order"), itemgetter(0)


class Backward:
    """One backward pass.

    With `targets`, only the nodes that lead to them run. With `capture` too, the targets' gradients are
    collected in `captured` and not added to any `.grad`.
    """

    observer: ClassVar[Callable[[Backward, Sequence[Node]], None] | None] = None  # is shown each pass before it runs

    def __init__(
        self, retain_graph: bool, create_graph: bool, targets: Collection[Node] = (), capture: bool = False
    ) -> None:
        state = thread.state
        self.create_graph = create_graph
        self.xp = TENSORS if create_graph or state.interceptor is not None or state.capture is not None else ARRAYS
        self.line = user_line(3)
        self.freed = None if retain_graph else Freed(self.line)
        self.targets, self.capture = targets, capture
        self.captured: dict[Node, Tensor] = {}
        self.wanted: dict[Node, Edges] = {}
        self.callbacks: list[Callable[[], Any]] = []
        self.outer: Backward | None = state.backward
        self.depth: int = 1 if state.backward is None else state.backward.depth + 1
        self.trail = anomaly_mode.Trail(self.xp) if State.watcher is anomaly_mode.watch else None

    def run(self, roots: Sequence[tuple[Node, Any]]) -> None:
        """Send each root its gradient, and on from there."""
        if Backward.observer is not None:
            Backward.observer(self, [edge for edge, _ in roots])
        if self.depth % NESTING_PER_THREAD:
            return self._run_here(roots)
        from concurrent.futures import ThreadPoolExecutor  # slow to import, and rarely needed

        inherited = thread.state.inheritable()

        def run_there() -> None:
            with modes(**inherited):
                self._run_here(roots)

        with ThreadPoolExecutor(1) as executor:
            executor.submit(copy_context().run, run_there).result()

    def _run_here(self, roots: Sequence[tuple[Node, Any]]) -> None:
        state = thread.state
        self.roots = list(map(_FIRST, roots))
        if state.capture is not None:
            state.capture.backward(self)
        if self.freed is not None:
            mark_backward()
        if self.targets:
            self._prune()
            roots = [root for root in roots if root[0] in self.wanted]
        # The modes are set and restored without a call, so that Ctrl-C cannot come in between.
        before = state.grad_enabled, state.recording, state.backward, state.caller
        during = self.create_graph, self.create_graph and not state.inference, self, copy_context()
        try:
            state.grad_enabled, state.recording, state.backward, state.caller = during
            if self.xp is TENSORS and state.only_captured:  # copies, as on arrays
                roots = [(edge, as_partial(TENSORS, grad.clone(), owned=True)) for edge, grad in roots]
            state.fresh_context().run(self._visit_all, roots)
            for callback in self.callbacks:
                call_user(callback)
        finally:
            state.grad_enabled, state.recording, state.backward, state.caller = before
        if self.trail is not None:
            self.trail.finish()
        is_probe = self.capture and self.freed is None  # it looks at a graph, and finishes no step
        if self.depth == 1 and self.roots and not is_probe:
            growth.count_backward(self.roots[0])

    def will_visit(self, node: Node | None) -> bool:
        return node in (self.wanted if self.targets else self._reached)

    @cached_property
    def _reached(self) -> set[Node]:
        return reachable(self.roots)

    def _prune(self) -> None:
        wanted, targets = self.wanted, self.targets
        for node in sorted(reachable(self.roots, max(map(_ORDER, targets))), key=_ORDER, reverse=True):
            edges = [edge if edge in wanted else None for edge in node._edges]
            if node in targets or any(edges):
                wanted[node] = edges

    def _visit_all(self, roots: Sequence[tuple[Node, Any]]) -> None:
        xp, freed, add = self.xp, self.freed, ARRAYS.add
        ordinary = None if self.trail is None else ...  # what `_extras` is on a node that needs no care
        targets, wanted = self.targets, self.wanted
        schedule: Any = partial(_schedule_early, _earliest_turns(self._reached)) if HOOKED else heappush
        in_order = schedule is heappush
        grad: Any
        pending: dict[Node, Any] = {}
        heap: list[tuple[float, Node]] = []
        edges: Sequence[Any]
        grads: Sequence[Any]
        edges, grads = zip(*roots) if roots else ((), ())
        turn: Any = None  # the order of the node that was made just before the last one visited
        while True:
            node = grad = None
            position = -1
            for part in grads:
                position += 1  # quicker than `zip`
                if part is None or (edge := edges[position]) is None:
                    continue
                if edge in pending:
                    total = pending[edge]
                    pending[edge] = add(total, part) if type(total) is type(part) is ndarray else total + part
                    total = None  # or it would outlive its node
                elif edge is node:
                    grad = add(grad, part) if type(grad) is type(part) is ndarray else grad + part
                elif edge._order == turn and in_order:  # nothing can come between, so it need not wait
                    node, grad = edge, part
                else:
                    pending[edge] = part
                    schedule(heap, (edge._order, edge))
            grads = part = ()
            if node is None:
                if not heap:
                    return
                turn, node = heappop(heap)
                grad = pending.pop(node)
            turn += 1
            if node._extras is ordinary and not (targets and node in targets):
                edges = wanted[node] if targets else node._edges
                if type(grad) is Partial and not node._takes_partial:
                    grads = node._spend(xp, grad, edges)
                else:
                    grads = node._backward(xp, grad, edges)
            else:
                edges, grads = self._visit_carefully(node, grad)
                if not edges:
                    continue
            if node._kept and freed is not None:
                node._kept = freed

    def _visit_carefully(self, node: Node, grad: Any) -> tuple[Edges, Sequence[Any]]:
        """The same visit, with hooks, anomaly checks and the capture of a gradient."""
        xp, extras = self.xp, node._extras
        edges = self.wanted[node] if self.targets else node._edges
        if extras is not None:
            grad = hooks.on_tensor(xp, node, extras, grad)
        if self.trail is not None:
            self.trail.arrive(node, grad, is_result=type(node) is AccumulateGrad or node in self.targets)
        if self.capture and node in self.targets:
            self.captured[node] = hooks.to_user(xp, grad, private=xp is ARRAYS or thread.state.only_captured)
            if not any(edges):
                return (), ()
            grad = hooks.from_user(xp, self.captured[node])
        if extras is not None and (extras.pre_hooks or extras.post_hooks):
            grad, outputs = hooks.before_node(xp, node, extras, grad)
        if type(grad) is Partial and not node._takes_partial:
            grad = grad.finish()
        grads = [None] * len(edges) if grad is None else node._backward(xp, grad, edges)
        if extras is not None:
            hooks.after_accumulation(node)
            if extras.post_hooks:
                grads = hooks.after_node(xp, node, extras, grads, outputs)
        if self.trail is not None:
            self.trail.leave(node, edges, grads)
        return edges, [None if edge is None else grad for edge, grad in zip(edges, grads)]


def _schedule_early(turns: dict[Node, float], heap: list[tuple[float, Node]], entry: tuple[float, Node]) -> None:
    heappush(heap, (turns.get(entry[1], entry[0]), entry[1]))


def _earliest_turns(nodes: Iterable[Node]) -> dict[Node, float]:
    """For each leaf with hooks: the turn just after the last node that can add to its gradient."""
    hooked = set(HOOKED)
    turns: dict[Node, float] = {}
    for node in nodes:
        for position, edge in enumerate(node._edges):
            if edge in hooked:
                turn = node._order + (position + 1) / (len(node._edges) + 1)
                turns[edge] = max(turn, turns.get(edge, turn))
    return turns


class ExecutionEngine:
    """As `Variable._execution_engine`."""

    def queue_callback(self, callback: Callable[[], Any]) -> None:
        """Call `callback` when the running backward pass has finished."""
        if thread.state.backward is None:
            raise RuntimeError("Final callbacks can only be installed during backward pass.")
        thread.state.backward.callbacks.append(callback)
