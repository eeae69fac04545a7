"""Trading time for memory: a function's intermediate values are dropped, and computed again in backward.

The second run must see what the first one saw. So each op's operands from outside the function are
saved as it first runs, which costs nothing until they are written to, and handed to it again.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import lru_cache
from typing import Any, NamedTuple

from ..core import errors, geometry
from ..core.capture import refuse
from ..core.history import edge_of
from ..core.lines import cite, locate, user_line
from ..core.node import Node
from ..core.saving import hold, save, save_apart, unpack
from ..core.state import Interceptor, call_user, modes, thread
from ..core.storage import Saved, Storage, constant
from ..core.tensor import Tensor, storage_of
from ..core.views import ViewOp
from ..core.writes import InPlace, change_shape
from ..ops.generator import default_generator

Contexts = tuple[AbstractContextManager[Any], AbstractContextManager[Any]]


_place = lru_cache(maxsize=4096)(locate)  # by number: Python moves an instruction's offset as it specialises it


class CheckpointError(RuntimeError):
    """The function did not do the same when it was run again."""


class _Enough(Exception):
    """All the dropped values are back, so the rest of the function need not run."""


def _map(function: Callable[[Tensor], Any], value: Any) -> Any:
    if type(value) is tuple:
        return tuple([_map(function, item) for item in value])
    return function(value) if isinstance(value, Tensor) else value


class _Run:
    """One run of the function. It tells the memory that the function made from memory outside it."""

    def __init__(self, region: _Region) -> None:
        self.region, self.start = region, user_line()
        self.outer: Interceptor | None = None
        self.inside: weakref.WeakSet[Storage] = weakref.WeakSet()
        self.operands: list[Tensor] | None = None  # those from outside, while an op runs

    def made(self, tensor: Tensor) -> None:
        self.inside.add(storage_of(tensor))
        if self.outer is not None:
            self.outer.made(tensor)

    def __call__(self, op: Any, call: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        if isinstance(op, ViewOp) or (op is change_shape and args[1]._storage in self.inside):
            return call(*args)  # it reads no values
        if op is change_shape:
            raise CheckpointError("a checkpointed function cannot reshape a tensor from outside it in place")
        tensors: list[Tensor] = []
        _map(tensors.append, args)
        outside = [tensor for tensor in tensors if tensor._storage not in self.inside]
        # Where the function is all library code, the user's line is the one that started this run.
        line = None if (line := user_line()) == self.start else _place(line)
        signature = (op, line, [(t._array.shape, t._storage in self.inside) for t in tensors])
        writes_outside = type(op) is InPlace and args[0]._storage not in self.inside
        self.operands = operands = self.outside_operands(signature, outside, writes_outside)
        remaining = iter(operands)
        try:
            result = call(*_map(lambda tensor: tensor if tensor._storage in self.inside else next(remaining), args))
        finally:
            self.operands = None
        if type(op) is InPlace:
            return args[0]
        _map(self.made, result)
        return result

    def pack(self, tensor: Tensor) -> Any:
        if self.operands is None:
            inside = tensor._storage in self.inside
        else:
            inside = not any(tensor is operand for operand in self.operands)
        return self.pack_inside(tensor) if inside else self.pack_outside(tensor)

    def outside_operands(self, signature: Any, tensors: list[Tensor], written: bool) -> list[Tensor]:
        raise NotImplementedError

    def pack_inside(self, tensor: Tensor) -> Any:
        raise NotImplementedError

    def pack_outside(self, tensor: Tensor) -> Any:
        return save(tensor)


class _FirstRun(_Run):
    def __init__(self, region: _Region) -> None:
        super().__init__(region)
        refuse("it uses a checkpoint")
        self.outer, self.outer_packer = thread.state.interceptor, thread.state.packer

    def outside_operands(self, signature: Any, tensors: list[Tensor], written: bool) -> list[Tensor]:
        seen = [(save_apart(t, checked=False), edge_of(t) if thread.state.recording else None) for t in tensors]
        if written:
            seen[0] = constant(geometry.dense_copy(tensors[0]._array)), seen[0][1]
        self.region.calls.append((signature, seen))
        return tensors

    def pack_inside(self, tensor: Tensor) -> Any:
        return _Dropped(self.region, tensor)

    def pack_outside(self, tensor: Tensor) -> Any:
        return (self.outer_packer or save)(tensor)


class _SecondRun(_Run):
    def __init__(self, region: _Region, node: Node) -> None:
        super().__init__(region)
        self.node, self.calls, self.count = node, iter(region.calls), 0

    def outside_operands(self, signature: Any, tensors: list[Tensor], written: bool) -> list[Tensor]:
        expected, seen = next(self.calls, (None, ()))
        if expected != signature:
            # It took another path, perhaps past a cache. That is fine while it can read what it read before.
            rest = [*seen, *(entry for _, entries in self.calls for entry in entries)]
            if written or any(saved.storage is None or saved.array is None for saved, _ in rest):
                raise self.region.differs("other ops ran, and tensors that it uses have been written to")
            return tensors
        operands = [unpack(saved, self.node, edge) for saved, edge in seen]
        if written:  # the real tensor has had this write already
            operands[0] = operands[0].clone()
        return operands

    def pack_inside(self, tensor: Tensor) -> Any:
        region, saved = self.region, save(tensor)
        if self.count == len(region.dropped):
            raise region.differs("it saved more tensors")
        dropped = region.dropped[self.count]()
        if dropped is not None:
            if dropped.form != (tensor.shape, tensor.dtype):
                raise region.differs(f"it saved {errors.describe(tensor)}, with different metadata")
            region.recomputed[self.count] = saved
        self.count += 1
        if self.count == len(region.dropped) and region.early_stop:
            raise _Enough
        return saved


class _Argument(NamedTuple):
    saved: Saved
    edge: Node | None


def _kept(argument: Any) -> Any:
    """A tensor among the arguments is a saved value, as it is in PyTorch."""
    if not isinstance(argument, Tensor) or argument.is_sparse or argument.is_inference():
        return argument
    return _Argument(hold(save_apart(argument), argument), edge_of(argument))


def _given_again(argument: Any, node: Node) -> Any:
    return unpack(argument.saved, node, argument.edge) if type(argument) is _Argument else argument


class _Region:
    """One call of `checkpoint`. The values that it dropped keep it alive."""

    def __init__(self, function: Callable[..., Any], context: Any, same_random: bool, early_stop: bool) -> None:
        self.function, self.context, self.early_stop = function, context, early_stop
        self.args: list[Any] = []
        self.keywords: dict[str, Any] = {}
        self.line, self.modes = user_line(), thread.state.inheritable()
        self.modes.update(packer=None, interceptor=None)
        self.random_state = default_generator.get_state() if same_random else None
        self.calls: list[tuple[Any, list[tuple[Saved, Node | None]]]] = []
        self.dropped: list[weakref.ref[_Dropped]] = []
        self.recomputed: dict[int, Saved] = {}

    def recompute(self, node: Node) -> None:
        args = [_given_again(arg, node) for arg in self.args]
        keywords = {name: _given_again(value, node) for name, value in self.keywords.items()}
        second, random_state = _SecondRun(self, node), default_generator.get_state()
        if self.random_state is not None:
            default_generator.set_state(self.random_state)
        try:
            with modes(**self.modes), self.context, modes(packer=second.pack, interceptor=second), suppress(_Enough):
                self.function(*args, **keywords)
        finally:
            if self.random_state is not None:
                default_generator.set_state(random_state)
        if second.count < len(self.dropped):
            raise self.differs("it saved fewer tensors")
        if thread.state.backward is not None:
            thread.state.backward.callbacks.append(self.recomputed.clear)

    def differs(self, how: str) -> CheckpointError:
        return CheckpointError(
            f"A checkpointed function did something else when backward ran it again: {how}."
            + cite("checkpointed at", self.line)
            + "\nFix: make it depend only on its arguments and on tensors, not on Python state that changes."
        )


class _Dropped:
    """Stands for a value that was not kept."""

    array = None

    def __init__(self, region: _Region, tensor: Tensor) -> None:
        self.region, self.position, self.form = region, len(region.dropped), (tensor.shape, tensor.dtype)
        region.dropped.append(weakref.ref(self))

    def fetch(self, node: Node, edge: Node | None) -> Tensor:
        if self.position not in self.region.recomputed:
            call_user(self.region.recompute, node)
        tensor = unpack(self.region.recomputed.pop(self.position), node, edge, is_input=False)
        if thread.state.interceptor is not None:  # the function itself is running backward
            thread.state.interceptor.made(tensor)
        return tensor


def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    context_fn: Callable[[], Contexts] | None = None,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    preserve_rng_state: bool = True,
    **kwargs: Any,
) -> Any:
    """`function(*args, **kwargs)`, keeping none of its intermediate values: backward runs it again.

    The second run sees the values and the random numbers that the first saw, and does not repeat its writes to
    outside tensors. `context_fn` gives a context manager for each run. One mechanism serves both values of
    `use_reentrant`, and it always makes the checks that `determinism_check` and `debug` ask for.
    """
    first_context, second_context = context_fn() if context_fn else (nullcontext(), nullcontext())
    if not thread.state.recording:
        with first_context:
            return function(*args, **kwargs)
    region = _Region(function, second_context, preserve_rng_state, early_stop)
    region.args, region.keywords = list(map(_kept, args)), {name: _kept(value) for name, value in kwargs.items()}
    first = _FirstRun(region)
    with first_context, modes(packer=first.pack, interceptor=first):
        return function(*args, **kwargs)


def checkpoint_sequential(
    functions: Iterable[Callable[[Any], Any]],
    segments: int,
    input: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
) -> Any:
    """Run the functions in order, split into `segments` runs of which all but the last are checkpointed."""
    steps = list(functions)
    if segments < 1:
        raise ValueError(f"segments must be at least 1, not {segments}")

    def run(value: Any, part: list[Callable[[Any], Any]]) -> Any:
        for step in part:
            value = step(value)
        return value

    length = max(len(steps) // segments, 1)
    last = length * (min(segments, len(steps)) - 1)
    for start in range(0, last, length):
        input = checkpoint(run, input, steps[start : start + length], preserve_rng_state=preserve_rng_state)
    return run(input, steps[max(last, 0) :])
