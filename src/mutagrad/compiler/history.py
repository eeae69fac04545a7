"""The history of a step's results, where backward is called outside it.

The graph that the capture recorded is cut into regions, each of which gradients enter at one node only: at a result,
or where the ways from two results meet. A replay makes one node for each region. So a result that another depends on
gets its whole gradient, a parameter that is not reached gets none, and each part can be freed by itself.

A region's node runs a compiled backward. For `create_graph` it sets up the nodes that the eager step would have made.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from ..autograd.engine import Backward
from ..autograd.hooks import is_plain
from ..backends.native.program import Extent
from ..core import errors, geometry
from ..core.dtypes import Array
from ..core.gradients import as_partial
from ..core.history import edge_of, is_parameter, set_edge
from ..core.leaves import AccumulateGrad
from ..core.node import Edges, Fork, Freed, Node, next_order
from ..core.saving import UNUSED, read, save, save_apart, unpack
from ..core.state import modes, thread
from ..core.storage import Saved, Storage, constant
from ..core.tensor import Tensor, alias, on_storage
from ..core.writes import CopySlices
from ..core.xp import ARRAYS, Namespace
from .assembly import Arena, Program, view
from .graph import Block, Graph, Ref, whole
from .memory import Unknown
from .recorder import Recorder
from .results import Results, Values

_WHOLE_STEP = ". Compile the whole step, with its backward, and it can be replayed"


class _Within(Backward):
    """A pass through the nodes of one region, which gives the gradients of the edges that leave it."""

    def __init__(self, nodes: Sequence[Node], exits: Sequence[Node | None], create_graph: bool) -> None:
        # Stand-ins end the pass. The edges themselves may have hooks, which must run once only, and for real.
        self.ends = {edge: _stand_in(edge) for edge in exits if edge is not None}
        super().__init__(True, create_graph, set(self.ends.values()) or {Node((), (), np.dtype(bool))}, capture=True)
        inside = {node: node for node in nodes} | self.ends
        self.wanted = {node: tuple(map(inside.get, node._edges)) for node in inside.values()}  # type: ignore[arg-type]

    def _prune(self) -> None:
        """`wanted` is known already."""

    def gradients(self, root: Node, grad: Any, exits: Sequence[Node | None]) -> list[Tensor | None]:
        self.run([(root, grad)])
        return [None if edge is None else self.captured.get(self.ends[edge]) for edge in exits]


def _stand_in(edge: Node) -> Node:
    node = Node((), edge._out_shape, edge._out_dtype, edge._line)
    node._order = edge._order
    return node


@cache
def _slots_of(classes: tuple[type, ...]) -> list[str]:
    return [name for base in classes for name in vars(base).get("__slots__", ()) if name != "__weakref__"]


def _cloned(nodes: Sequence[Node], edges: dict[Any, Node | None], keep: Callable[[Any], Any]) -> list[Node]:
    """Copies of nodes, given oldest first, with other edges to the outside and other saved values."""
    for node in nodes:
        edges[node] = _clone(node, edges, keep)
    return [edges[node] for node in nodes]  # type: ignore[misc]


def _clone(node: Node, edges: dict[Any, Node | None], keep: Callable[[Any], Any]) -> Node:
    made = object.__new__(type(node))
    for name in _slots_of(node.__class__.__mro__):
        if hasattr(node, name):
            setattr(made, name, getattr(node, name))
    made._extras, made._order = None, next_order()
    made._edges = tuple([edges.get(edge, edge and _stand_in(edge)) for edge in node._edges])
    made._kept = _held(node._kept, made, edges, keep)
    return made


def _held(value: Any, owner: Node, edges: dict[Any, Node | None], keep: Callable[[Any], Any]) -> Any:
    if isinstance(value, Node):  # the node of a write, inside the node of its base
        inner = _clone(value, edges, keep)
        inner._with_extras().wrapper = weakref.ref(owner)
        return inner
    if type(value) in (tuple, list):
        return type(value)([_held(each, owner, edges, keep) for each in value])
    return keep(value) if value is not UNUSED and isinstance(value, Saved | Ref) else value


class Region:
    """`sources` and `exits` are keys of `Results.places` at first, and then places. An exit may be a region, too."""

    def __init__(self, root: Node) -> None:
        self.shape, self.dtype, self.line = root._out_shape, root._out_dtype, root._line
        self.freed: Freed | None = None
        self.exits: list[Any] = []
        self.sources: list[Any] = []  # of the saved values

    def trace(self, nodes: list[Node], exits: list[Node], recorder: Recorder, arena: Arena) -> dict[Block, Block]:
        """Record the backward of these nodes, given oldest first. Gives the blocks that they have saved."""
        saved: dict[Block, Block] = {}

        def stand_in(value: Saved) -> Any:
            array = read(value, nodes[-1], None)
            if array is None:  # only its version was kept
                return UNUSED
            ref = recorder.memory.ref(array)
            if ref.block in recorder.known and not array.ndim:
                numbers[ref.block] = Block(array.itemsize, array.copy())
                return ref.at(numbers[ref.block], -ref.offset)
            return ref.at(saved.setdefault(ref.block, Block(ref.block.size)))

        numbers: dict[Block, Block] = {}
        self._ends = list(map(_stand_in, exits))
        self._nodes = _cloned(nodes, dict(zip(exits, self._ends)), stand_in)
        seed = np.ones(self.shape, self.dtype)
        given, start = recorder.memory.add(seed), len(recorder.nodes)
        with modes(capture=recorder):
            grads = _Within(nodes, exits, False).gradients(nodes[-1], on_storage(seed, Storage(seed)), exits)
            grads = [grad if grad is None else grad.clone() for grad in grads]  # each in a block of its own
        self._forms = [grad if grad is None else recorder.memory.ref(grad._array) for grad in grads]
        self._blocks, self._arena = list(saved.values()), arena
        self._graph = Graph(
            recorder.nodes[start:], [given.block, *self._blocks], [ref.block for ref in self._forms if ref]
        )
        del recorder.nodes[start:]
        self._graph.rename({block: new for block, new in numbers.items() if block.size == new.size} | saved)
        return saved

    @cached_property
    def program(self) -> Program:
        extents = [Extent(at, 0, block.size, False) for at, block in enumerate(self._graph.inputs)]
        return Program(self._graph, range(len(extents)), extents)

    def replay(self, grad: Array, arrays: list[Array]) -> list[Array | None] | None:
        grads = [ref and np.ndarray(ref.shape, ref.dtype, None, 0, ref.strides) for ref in self._forms]
        given = [np.require(grad, self.dtype, ["C", "A"]), *arrays, *[each for each in grads if each is not None]]
        return grads if self.program.run(given, self._arena) is True else None

    def nodes(self, edges: Sequence[Node | None], tensors: list[Tensor]) -> list[Node]:
        """What the eager step would have recorded."""
        homes = dict(zip(self._blocks, tensors))

        def keep(ref: Ref) -> Saved:
            if ref.block.constant is not None:
                return constant(ref.block.constant)
            return save_apart(alias(homes[ref.block], view(homes[ref.block]._array, ref.offset, ref), Tensor))

        return _cloned(self._nodes, dict(zip(self._ends, edges)), keep)


class CompiledFunctionBackward(Node):
    """The history of a region of a compiled function."""

    __slots__ = ("_region", "_strides")
    _region: Region
    _strides: list[Any]  # of the saved values, whose copies may lie otherwise

    def _holdings(self) -> list[tuple[str, Any]]:
        return [] if type(self._kept) is Freed else [(f"value {at}", each) for at, each in enumerate(self._kept)]

    def _view_edge(self) -> Node:
        return self

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        if type(self._kept) is Freed:
            raise errors.second_time(self, self._kept)
        if xp is ARRAYS:
            arrays = [_laid_out(read(each, self, None), steps) for each, steps in zip(self._kept, self._strides)]
            if (grads := self._region.replay(grad, arrays)) is not None:
                return [None if edge is None else _handed(each, edge) for each, edge in zip(grads, edges)]
        tensors = [unpack(each, self, None, False) for each in self._kept]
        for at, (tensor, steps) in enumerate(zip(tensors, self._strides)):
            if (array := _laid_out(tensor._array, steps)) is not tensor._array:
                tensors[at] = on_storage(array, Storage(array))
        nodes = self._region.nodes(self._edges, tensors)
        nodes[-1]._with_extras().wrapper = weakref.ref(self)  # a result that it saved has this node as its history
        exits = list(dict.fromkeys(filter(None, edges)))
        found = dict(zip(exits, _Within(nodes, exits, thread.state.grad_enabled).gradients(nodes[-1], grad, exits)))
        grads = [found.pop(edge, None) for edge in edges]  # type: ignore[arg-type]
        return [each._array if xp is ARRAYS and each is not None else each for each in grads]


def _handed(grad: Array | None, edge: Node) -> Any:
    return as_partial(ARRAYS, grad, owned=True) if grad is not None and edge._takes_partial else grad


def _laid_out(array: Array, strides: tuple[int, ...]) -> Array:
    if array.strides == strides:
        return array
    moved = geometry.zeros_strided(array.shape, strides, array.dtype)
    moved[...] = array
    return moved


def _edges_of(node: Node) -> Edges:
    """With those of a write to a view, whose saved values have the view's history, which backward itself skips."""
    hides = isinstance(node, CopySlices) and type(node._kept) is not Freed
    return (*node._edges, *node._kept[0]._edges) if hides else node._edges


def _entrances(edges: Collection[Node], outside: Collection[Node], began: int) -> set[Node]:
    """The nodes that start regions."""
    inside, waiting = set(edges), list(edges)
    while waiting:
        for edge in _edges_of(waiting.pop()):
            if not (edge is None or edge in inside or edge in outside or edge._order > began):
                inside.add(edge)
                waiting.append(edge)
    entrances, reached = set(edges), {node: set[Node]() for node in inside}
    for node in sorted(inside, key=lambda node: node._order):
        if len(reached[node]) > 1 and not isinstance(node, Fork | AccumulateGrad):  # each region can have its own fork
            entrances.add(node)
        for edge in _edges_of(node):
            if edge in reached:
                reached[edge] |= {node} if node in entrances else reached[node]
    return entrances


class History:
    def __init__(self, results: Results, arena: Arena) -> None:
        recorder, slots = results.reach.recorder, results.reach.slots
        made = [tensor for tensor in results.tensors.values() if not is_parameter(tensor)]
        leaves = [tensor for tensor in results.tensors.values() if is_parameter(tensor)]
        tracked = [tensor for tensor in [slot.owner for slot in slots.values()] + leaves if tensor._node is not None]
        self._outside: dict[Any, int] = {edge_of(tensor): id(tensor) for tensor in tracked}
        edges = {
            id(tensor): edge
            for tensor in made
            if (edge := edge_of(tensor)) is not None and (edge._edges or id(tensor) not in results.views)
        }
        # A view's own nodes will do, unless the history of another result passes through them.
        roots = {edge for key, edge in edges.items() if key not in results.views}
        self._entrances = _entrances(set(edges.values()), self._outside, recorder.began)
        below = {edge for node in self._all(edges.values()) for edge in _edges_of(node)}
        if below.isdisjoint(set(edges.values()) - roots):
            edges = {key: edge for key, edge in edges.items() if edge in roots}
            self._entrances = _entrances(roots, self._outside, recorder.began)
        self._regions: dict[Node, Region] = {}
        waiting = list(edges.values())
        while waiting:
            if (root := waiting.pop()) not in self._regions:
                waiting += self._add(root, results, arena)
        for region in self._regions.values():
            region.exits = [self._regions.get(edge) or self._outside[edge] for edge in region.exits]
        self.regions = [self._regions[root] for root in sorted(self._regions, key=lambda node: -node._order)]
        self._owners: list[Any] = [(key, self._regions[edge]) for key, edge in edges.items()]
        for tensor in made:
            if (
                tensor._meta is not None
                and tensor._meta.retains_grad
                and any(each.freed is None for each in self.regions)
            ):
                raise Unknown("it returns a tensor that retains its gradient" + _WHOLE_STEP)
        del self._regions, self._outside, self._entrances

    def _all(self, roots: Collection[Node], stops: Collection[Node] = ()) -> list[Node]:
        """The nodes that these lead to within the step, oldest first."""
        found, waiting = set(roots), list(roots)
        while waiting:
            for edge in _edges_of(waiting.pop()):
                if edge is not None and edge not in found and edge not in stops and edge not in self._outside:
                    found.add(edge)
                    waiting.append(edge)
        return sorted(found, key=lambda node: -node._order)

    def _add(self, root: Node, results: Results, arena: Arena) -> list[Node]:
        """Make the region that starts here, and give those that it leads to."""
        recorder = results.reach.recorder
        region = self._regions[root] = Region(root)
        nodes = self._all([root], self._entrances)
        region.freed = next((node._kept for node in reversed(nodes) if type(node._kept) is Freed), None)
        if region.freed is not None:
            return []
        if not all(map(is_plain, nodes)):
            raise Unknown("its result has a hook or a custom Function in its history" + _WHOLE_STEP)
        leaves = [node.variable for node in nodes if type(node) is AccumulateGrad]
        if any(node._order > recorder.began for node in nodes) or any(
            id(leaf) in results.reach.slots for leaf in leaves
        ):
            raise Unknown("its result has a history that goes back to a tensor that has changed since")
        nodes = [node for node in nodes if type(node) is not AccumulateGrad]  # nobody can see such a leaf's gradient
        leaving = (
            edge for node in nodes for edge in _edges_of(node) if edge in self._entrances or edge in self._outside
        )
        region.exits = list(dict.fromkeys(filter(None, leaving)))
        try:
            saved = region.trace(nodes, region.exits, recorder, arena)
        except RuntimeError as error:
            raise Unknown(f"backward through its result would fail: {str(error).splitlines()[0]}") from None
        for block in saved:
            holder = results.holders.get(block)
            if holder is None:
                results.buffers.setdefault(block, whole(block))
            elif (ref := recorder.memory.ref(holder._array)).offset or ref.end != block.size:
                raise Unknown("it returns only a part of a value that backward needs")
            region.sources.append(block if holder is None else id(holder))
        return [edge for edge in region.exits if edge not in self._outside]

    def locate(self, places: dict[Any, int]) -> None:
        self._owners = [(places[key], region) for key, region in self._owners]
        for region in self.regions:
            region.sources = [places[key] for key in region.sources]
            region.exits = [each if type(each) is Region else places[each] for each in region.exits]

    def record(self, values: Values, add_views: Callable[[], None]) -> None:
        """Give a replay's tensors their history. Views are made once their bases have it."""
        nodes: dict[Region, Node] = {}
        for region in self.regions:
            edges = tuple([nodes[each] if type(each) is Region else edge_of(values[each]) for each in region.exits])
            node = nodes[region] = CompiledFunctionBackward(edges, region.shape, region.dtype, region.line)
            held = [values[at] for at in region.sources]
            node._kept = region.freed or [constant(each) if type(each) is np.ndarray else save(each) for each in held]
            node._strides = [(each if type(each) is np.ndarray else each._array).strides for each in held]
            node._region = region
        count = len(values)
        for at, region in self._owners:
            if at < count:
                values[at]._node = nodes[region]
        add_views()
        for at, region in self._owners:
            if at >= count:
                set_edge(values[at], nodes[region])
