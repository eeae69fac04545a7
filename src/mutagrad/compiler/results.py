"""What a step leaves behind, as recipes for making it anew: its result, and the gradients that it sets."""

from __future__ import annotations

import types
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any, Generic, NamedTuple

import numpy as np

from ..core.dtypes import Array
from ..core.history import is_parameter, requires_grad, set_requires_grad
from ..core.leaves import meta_of, set_grad
from ..core.state import modes
from ..core.storage import BLANK, INFERENCE
from ..core.storage import Counter as VersionCounter
from ..core.tensor import Tensor, alias, wrap
from ..core.views import Origin, window_step
from . import purity
from .assembly import view
from .graph import NOWHERE, Block, Ref
from .guards import VALUES
from .memory import Unknown
from .reach import Reach

# A replay's values are one list: the tensors from outside, then a buffer for each result, then what is made of those.
Values = list[Any]
Build = Callable[[Values], Any]
_REMADE = {object, Generic, types.SimpleNamespace, tuple, list, set, frozenset, dict, OrderedDict, defaultdict}
DEEPEST = 100  # containers in containers
_FOLLOWS_BASE = (None, Origin.SEVERAL, Origin.NO_GRAD, Origin.INFERENCE)


class Recipes(NamedTuple):
    """Each of the first four adds to a replay's values, in this order."""

    allocators: list[Callable[[], Array]]
    owned: list[int]  # the buffers that simply become tensors
    makers: list[Build]  # of the other tensors that are not views
    viewers: list[Build]
    gradients: list[tuple[int, int | None]]  # the places of a tensor and of its new `.grad`


class Results:
    """Until `finish`, what is made is known by a key, and not yet by its place among the values."""

    def __init__(self, reach: Reach, numbers: dict[int, tuple[Any, Ref]], passed: set[int]) -> None:
        """By their ids: the numbers from `item()` that are only returned, and the containers among the arguments."""
        self._passed = passed
        self.reach, self.memory, self._numbers = reach, reach.recorder.memory, numbers
        self.buffers: dict[Block, Ref] = {}  # each with the form that it is allocated in
        self.tensors: dict[int, Tensor] = {}  # those that are made, by their ids, each after what it is made of
        self.holders: dict[Block, Tensor] = {slot.ref.block: slot.owner for slot in reversed(reach.slots.values())}
        self.views: dict[int, Tensor] = {}  # of those, the ones that are made by view ops, each with its source
        self.gradients: list[Tensor] = []  # whose `.grad` is set
        self.places: dict[Any, int] = {id(slot.owner): slot.index for slot in reach.slots.values()}
        self._found: Counter[int] = Counter()

    def add(self, value: Any, depth: int = 0) -> Callable[[], Build]:
        """Take note of an object. Once `finish` has run, the function that this returns gives its recipe."""
        kind = type(value)
        if id(value) in self._numbers:
            self._found[id(value)] += 1
            _, ref = self._numbers[id(value)]
            self.buffers[ref.block] = ref
            return lambda: partial(_number, self.places[ref.block])
        if isinstance(value, Tensor) and not value.is_sparse:
            self.add_tensor(value)
            key = id(value)
            return lambda: itemgetter(self.places[key])
        if kind in VALUES or kind in (float, complex) or id(value) in self.reach.objects or _is_fixed(value):
            return lambda: lambda values: value
        if id(value) in self._passed:
            raise Unknown(f"it returns a {kind.__name__} that it was given, and a replay could only return a copy")
        if depth > DEEPEST or not _can_be_remade(kind):
            raise Unknown(f"it returns a {kind.__name__}, which a replay cannot make again")
        items = [each for entry in value.items() for each in entry] if isinstance(value, dict) else value
        items = items if isinstance(value, dict | list | tuple | set | frozenset) else ()
        attributes = getattr(value, "__dict__", {})
        parts = [self.add(each, depth + 1) for each in (*items, *attributes.values())]
        factory = value.default_factory if isinstance(value, defaultdict) else None
        make = partial(_remade, kind, [*attributes], factory)
        return lambda: partial(_container, kind if kind in (tuple, list) else make, [part() for part in parts])

    def check_numbers(self) -> None:
        for key, (number, _) in self._numbers.items():
            if type(number) is not float and self._found[key] != 1:
                raise Unknown("it returns two numbers that cannot be told apart")

    def add_tensor(self, tensor: Tensor) -> None:
        if id(tensor) in self.places or id(tensor) in self.tensors:
            return
        if vars(tensor):
            raise Unknown("it returns a tensor that has attributes of its own")
        ref, shown = self.memory.ref(tensor._array), tensor._view
        if shown is not None and shown.origin in _FOLLOWS_BASE and not is_parameter(tensor) and shown.locate(tensor):
            source = shown.base
            if self.memory.exactly(source._array) is None and ref.block in self.reach.recorder.outside:
                source = self.holders[ref.block]  # a view of an argument that is a view itself
            self.add_tensor(source)
            self.views[id(tensor)] = source
        elif ref.block not in self.holders:
            self.holders[ref.block] = tensor
            self.buffers[ref.block] = ref
        self.tensors[id(tensor)] = tensor
        if tensor._meta is not None:
            if tensor._meta.hooks or tensor._meta.after_hooks:
                raise Unknown("it returns a tensor that has hooks")
            if tensor._meta.grad is not None:
                self.add_gradient(tensor)

    def add_gradient(self, tensor: Tensor) -> None:
        self.gradients.append(tensor)
        if (grad := meta_of(tensor).grad) is not None:
            self.add_tensor(grad)

    def finish(self) -> Recipes:
        start = len(self.reach.slots)
        others = [tensor for key, tensor in self.tensors.items() if key not in self.views]
        owners = [tensor for tensor in others if self._just_owns(tensor)]
        others = [tensor for tensor in others if not self._just_owns(tensor)]
        viewed = [tensor for key, tensor in self.tensors.items() if key in self.views]
        self.places.update(
            {key: at for at, key in enumerate([*self.buffers, *map(id, owners + others + viewed)], start)}
        )
        allocators = [_allocator(ref) for ref in self.buffers.values()]
        grads = [(id(tensor), meta_of(tensor).grad) for tensor in self.gradients]
        gradients = [(self.places[key], None if grad is None else self.places[id(grad)]) for key, grad in grads]
        owned = [self.places[self.memory.ref(tensor._array).block] for tensor in owners]
        return Recipes(allocators, owned, list(map(self._plain, others)), list(map(self._view, viewed)), gradients)

    def _marks(self, tensor: Tensor) -> tuple[bool, bool] | None:
        """Whether it is an inference tensor, and whether a parameter. None if it is as any new tensor would be."""
        marks = tensor._saved is INFERENCE, is_parameter(tensor)
        return None if marks == (self.reach.recorder.state.inference, False) else marks

    def _just_owns(self, tensor: Tensor) -> bool:
        ref = self.memory.ref(tensor._array)
        return (
            self.holders[ref.block] is tensor
            and ref.fills_block()
            and type(tensor) is Tensor
            and not self._marks(tensor)
        )

    def _plain(self, tensor: Tensor) -> Build:
        ref, cls = self.memory.ref(tensor._array), type(tensor)
        holder, form = self.holders[ref.block], ref.at(NOWHERE)
        make: Build
        if holder is not tensor:
            whole = self.memory.ref(holder._array)
            own_counter = tensor._counter is not holder._counter
            make = partial(
                _alias,
                self.places[id(holder)],
                None if ref == whole else ref.offset - whole.offset,
                form,
                cls,
                own_counter,
            )
        else:
            make = partial(_owner, self.places[ref.block], None if ref.fills_block() else form, cls)
        return partial(_marked, make, *marks) if (marks := self._marks(tensor)) else make

    def _view(self, tensor: Tensor) -> Build:
        source, shown = self.views[id(tensor)], tensor._view
        assert shown is not None
        path = shown.path if source is shown.base else (window_step(source._array, tensor._array),)
        recorded = shown.origin in (None, Origin.SEVERAL) or (
            requires_grad(tensor) and shown.node is not None and bool(shown.node._edges)
        )
        return partial(_viewed, self.places[id(source)], [step[:2] for step in path], recorded, shown.origin)


def _allocator(ref: Ref) -> Any:
    if not ref.fills_block():
        return partial(np.empty, ref.block.size, np.uint8)
    if ref.strides == Ref.new(ref.shape, ref.dtype).strides and ref.size:
        return partial(np.empty, ref.shape, ref.dtype)  # which is twice as quick
    return partial(np.ndarray, ref.shape, ref.dtype, None, 0, ref.strides)


def _is_fixed(value: Any) -> bool:
    return isinstance(value, np.generic | np.dtype | type | types.ModuleType) or (
        purity.audience_of(type(value).__module__) == f"{purity.PACKAGE}.core" and not isinstance(value, Tensor | tuple)
    )


def _can_be_remade(kind: type) -> bool:
    """Whether its instances are no more than their items and their `__dict__`."""
    return all(
        base in _REMADE
        if purity.is_written_in_c(base)
        else types.MemberDescriptorType not in map(type, vars(base).values())
        for base in kind.__mro__
    )


def _number(at: int, values: Values) -> Any:
    return values[at].item()


def _container(make: Callable[[list], Any], parts: list[Build], values: Values) -> Any:
    return make([part(values) for part in parts])


def _remade(kind: Any, names: list[str], factory: Any, parts: list[Any]) -> Any:
    """An object of the class with these items and attributes, as unpickling would make it."""
    items, attributes = parts[: len(parts) - len(names)], parts[len(parts) - len(names) :]
    base: Any = next(each for each in kind.__mro__ if purity.is_written_in_c(each))
    made = base.__new__(kind, items) if base in (tuple, frozenset) else base.__new__(kind)
    if issubclass(kind, dict):
        store = OrderedDict.__setitem__ if base is OrderedDict else dict.__setitem__
        for key, item in zip(items[::2], items[1::2]):
            store(made, key, item)
        if factory is not None:
            made.default_factory = factory
    elif base is list or base is set:
        base.__init__(made, items)
    if names:
        vars(made).update(zip(names, attributes))
    return made


def _owner(at: int, form: Ref | None, cls: type[Tensor], values: Values) -> Tensor:
    return wrap(values[at] if form is None else view(values[at], form.offset, form), cls)


def _alias(at: int, offset: int | None, form: Ref, cls: type[Tensor], own_counter: bool, values: Values) -> Tensor:
    source = values[at]
    made = alias(source, source._array if offset is None else view(source._array, offset, form), cls)
    if own_counter:
        made._counter = VersionCounter()
    return made


def _marked(make: Build, inference: bool, leaf: bool, values: Values) -> Tensor:
    made = make(values)
    made._saved = BLANK
    set_requires_grad(made, leaf)
    made._saved = INFERENCE if inference else BLANK
    return made


def _viewed(at: int, path: list[tuple[Any, tuple]], recorded: bool, origin: Origin | None, values: Values) -> Tensor:
    made = values[at]
    with modes(grad_enabled=recorded, inference=False):
        for op, options in path:
            made = op(made, *options)
    made._view.origin = origin
    return made


def set_gradients(gradients: list[tuple[int, int | None]], values: Values) -> None:
    for owner, at in gradients:
        tensor, grad = values[owner], None if at is None else values[at]
        if tensor._meta is not None and (grad is None or grad._node is None):
            tensor._meta.grad = grad
        else:
            set_grad(tensor, grad)
