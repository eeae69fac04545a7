"""The ops of one run, and which of their values depend on the element that it was given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from ...core import geometry
from ...core.capture import all_hold, computed
from ...core.dtypes import Array
from ...core.history import edge_of
from ...core.leaves import AccumulateGrad
from ...core.node import next_order, reachable
from ...core.op import OPS
from ...core.state import Interceptor, State, modes, others_rest, thread
from ...core.storage import COPY_OBSERVERS
from ...core.tensor import Tensor
from ...core.views import ViewOp
from ...core.writes import InPlace, change_shape
from ..hooks import is_plain

# A tape gives up once it holds this many numbers that vary, and some more for each op. Ops that large gain little from
# a batch, and a loop frees its memory as it goes.
MOST_HELD, HELD_PER_OP = 1 << 24, 1 << 10

# `select(0, 0)`, but the array has a root of its own. That tells it from the same memory as the function's closure has.
_first_element = ViewOp(
    "first_element",
    lambda array, mark: np.asarray(geometry.Window(array[0, ...])).view(array.dtype),
    node="SelectBackward0",
)


class Block:
    """Memory that the run made, or was given."""

    def __init__(self, varies: bool, given: bool = False) -> None:
        self.varies, self.given, self.written = varies, given, False
        self.first: Tensor | None = None  # what it was made as
        self.start: Tensor | None = None  # a copy of that, if it did not yet vary when it was first written


class Value:
    """One array in a block."""

    __slots__ = ("array", "block", "tensor")

    def __init__(self, array: Array, block: Block, tensor: Tensor | None) -> None:
        self.array, self.block, self.tensor = array, block, tensor


class Use(NamedTuple):
    """A tensor as an operand. One from outside the run has no value."""

    tensor: Any
    value: Value | None
    edge: Any  # the history that the op went on from. A leaf that the run made of its element has none


class Entry(NamedTuple):
    op: Any  # None for a tensor that was made from nothing
    args: tuple[Any, ...]
    uses: list[Use]  # among `args`, at any depth
    results: list[Value | None]
    recording: bool


def _root(array: Array) -> Array:
    while type(array.base) is np.ndarray:
        array = array.base
    return array


class Tape:
    """An interceptor. It gives up where the run does more than its ops, or where those could differ between elements.

    It keeps every array alive, so their ids stay their own.
    """

    def __init__(self, batches: Sequence[Tensor]) -> None:
        self.outer: Interceptor | None = thread.state.interceptor
        self.entries: list[Entry] = []
        self.is_whole = True
        self._values: dict[int, Value] = {}
        self._blocks: dict[int, Block] = {}  # by the root of each array
        self._shared: dict[int, tuple[Array, bytes]] = {}  # operands that NumPy could change, as they were
        self._held, self._mark = 0, object()
        elements = [_first_element(batch, self._mark) for batch in batches]
        self._began = next_order()
        self.inputs = [self._add(tensor._array, tensor, Block(True, given=True)) for tensor in elements]

    def __enter__(self) -> Self:
        state = thread.state
        self._wakings = others_rest()
        COPY_OBSERVERS.append(self._copied)
        self._before = state.update(interceptor=self, tapes=(*state.tapes, self))
        return self

    def __exit__(self, *error: object) -> None:
        thread.state.update(**self._before)
        COPY_OBSERVERS.remove(self._copied)
        if State.wakings != self._wakings:  # another thread may have done some of the run's work
            self.give_up()

    def give_up(self) -> None:
        self.is_whole = False
        for held in self.inputs, self.entries, self._values, self._blocks, self._shared:
            held.clear()

    def _add(self, array: Array, tensor: Tensor | None, block: Block) -> Value:
        self._values[id(array)] = value = Value(array, block, tensor)
        self._blocks[id(_root(array))] = block
        if block.first is None:
            block.first = tensor
        return value

    def _find(self, array: Array, tensor: Tensor | None = None) -> Value | None:
        value = self._values.get(id(array))
        if value is None:
            whole = array if tensor is None or tensor._storage is None else tensor._storage.block
            if id(_root(array)) in self._blocks or id(_root(whole)) in self._blocks:  # an alias that no op made
                self.give_up()
        return value

    def _use(self, tensor: Tensor, recording: bool) -> Use:
        value = self._find(tensor._array, tensor)
        edge = edge_of(tensor) if recording and tensor._node is not None else None
        if value is None:
            if tensor._storage is not None and tensor._storage.lease() is not None:
                self._check_unchanged(tensor._array)
        elif edge is not None:
            if type(edge) is AccumulateGrad:
                edge = None if value.block.varies else edge
            elif value.tensor is not None and value.tensor is not tensor and edge is not edge_of(value.tensor):
                self.give_up()
        return Use(tensor, value, edge)

    def _check_unchanged(self, array: Array) -> None:
        now = array.tobytes()
        if self._shared.setdefault(id(array), (array, now))[1] != now:
            self.give_up()

    def _used(self, args: Any, uses: list[Use], recording: bool) -> Any:
        if isinstance(args, Tensor):
            uses.append(self._use(args, recording))
            return uses[-1]
        if type(args) is not tuple:
            return args
        return tuple([each if type(each) is int else self._used(each, uses, recording) for each in args])

    def _note(self, op: Any, args: tuple[Any, ...], uses: list[Use], results: Sequence[Any], recording: bool) -> None:
        varies = _any_varies(uses)
        values = [None if tensor is None else self._add(tensor._array, tensor, Block(varies)) for tensor in results]
        self.entries.append(Entry(op, args, uses, values, recording))
        if varies:
            self._held += sum([value.array.size for value in values if value]) - HELD_PER_OP
            if self._held > MOST_HELD:
                self.give_up()

    def __call__(self, op: Any, call: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        # Only backward calls our own view again, to send a gradient on to the place of this element in the batch.
        if op is change_shape or (op is _first_element and args[1] is self._mark):
            self.give_up()
        if not self.is_whole or (type(op) is ViewOp and self._find(args[0]._array, args[0]) is None):
            return call(*args)
        recording, uses = thread.state.recording, list[Use]()
        noted, source = self._used(args, uses, recording), uses[0].value if uses else None
        if type(op) is InPlace:
            self._before_write(source, _any_varies(uses))
        try:
            result = call(*args)
        except BaseException:
            if type(op) is not ViewOp:  # `reshape` tries a view first, and values play no part in that
                self.give_up()
            raise
        if type(op) is InPlace:
            self.entries.append(Entry(op, noted, uses, [], recording))
        elif type(op) is not ViewOp:
            self._note(op, noted, uses, listed(result), recording)
        elif source is not None:
            self.entries.append(Entry(op, noted, uses, [self._add(result._array, result, source.block)], recording))
        return result

    def _before_write(self, target: Value | None, varies: bool) -> None:
        if target is None or (block := target.block).given or block.first is None:
            return self.give_up()
        if not (block.written or block.varies):
            with modes(grad_enabled=True):
                block.start = block.first.clone()
        block.written, block.varies = True, block.varies or varies

    def made(self, tensor: Tensor) -> None:
        if self.is_whole and self._find(tensor._array) is None:
            self._note(None, (), [], (tensor,), False)
        if self.outer is not None:
            self.outer.made(tensor)

    def _copied(self, source: Array, made: Array) -> None:
        """A saved value was copied out of a write's way."""
        if self.is_whole and self in thread.state.tapes and (value := self._find(source)) is not None:
            use, copy = Use(None, value, True), self._add(made, None, Block(value.block.varies))
            self.entries.append(Entry(OPS["clone"], (use,), [use], [copy], True))

    def computed(self, function: Callable[..., Any], args: Sequence[Any], result: Any) -> None:
        if self.is_whole:
            noted = self._used(tuple(args), uses := list[Use](), False)
            self._note(partial(computed, function), noted, uses, listed(result), False)

    def assume(self, condition: Tensor) -> None:
        """It holds for this element, and the run goes on as if it held for all."""
        if self.is_whole:
            use = self._use(condition, False)
            self.entries.append(Entry(all_hold, (use,), [use], [], False))

    def read(self, tensor: Tensor) -> None:
        if self.is_whole and _any_varies([self._use(tensor, False)]):
            self.give_up()

    def outputs(self, results: Sequence[Any]) -> list[Use | None]:
        """The run's results, with None for what is no tensor. Empty if its ops do not tell the whole story."""
        recording = thread.state.recording
        uses = [self._use(each, recording) if isinstance(each, Tensor) else None for each in results]
        for array, _ in list(self._shared.values()):
            self._check_unchanged(array)
        roots = [use.edge for use in uses if use is not None and use.edge is not None]
        plain = all(is_plain(node) for node in reachable(roots, self._began) if node._order < self._began)
        return uses if self.is_whole and plain else []


def listed(result: Any) -> Sequence[Tensor | None]:
    return result if isinstance(result, tuple | list) else (result,)


def _any_varies(uses: Sequence[Use]) -> bool:
    return any(use.value is not None and use.value.block.varies for use in uses)
