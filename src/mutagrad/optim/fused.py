"""Optimizers that are one formula for each element. The formula runs on NumPy, or becomes one native loop."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, groupby, repeat
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np

from ..backends.fusion import fused_update
from ..backends.settings import fitted
from ..core import dtypes
from ..core.capture import no_batching
from ..core.dtypes import Array
from ..core.lines import user_line
from ..core.protection import announce_writes
from ..core.shapes import new_tuple
from ..core.state import modes, thread
from ..core.storage import BLANK, INFERENCE
from ..core.targets import check_writable
from ..core.tensor import Tensor, wrap
from .optimizer import Group, Optimizer, ParamsT

# `rule(xp, g, p, buffers, numbers)` gives the new parameter, and then the new buffers.
Rule = Callable[[Any, Any, Any, Any, Any], tuple[Any, ...]]
Counters = dict[str, float]
Formula = tuple[Rule, tuple[float, ...]]  # a rule and its numbers

_NOT_NEGATIVE = {"lr": "learning rate", "eps": "epsilon value"}
_FLOAT, _WHOLE = {float}, {*"biu"}
_GRAD, _ARRAY = attrgetter("_meta.grad"), attrgetter("_array")
_FORM, _DTYPE, _KIND = attrgetter("shape", "dtype"), attrgetter("dtype"), attrgetter("dtype.kind")
_NO_STATE: dict[str, Any] = {}


class _Move(NamedTuple):
    """What a step comes to, for the parameters of a group whose counters are equal."""

    group: Group
    kernel: Callable[..., None]
    numbers: tuple[float, ...]
    counts: list[float]  # afterwards


# A parameter, its gradient, its counters, its buffers, their move, and any state that is new.
_Update = tuple[Tensor, Tensor, list[Tensor], list[Tensor], _Move, dict[str, Tensor] | None]


class _Batch(NamedTuple):
    """Parameters that make one move. The tables have a column for each, so that `map` can do what a loop would."""

    move: _Move
    tensors: list[list[Tensor]]  # the gradients, the parameters, each kind of buffer, and then each kind of counter
    arrays: list[list[Array]]  # of those tensors
    new: list[dict[str, Tensor]]  # the state that each lacks, if any does

    def updates(self) -> Iterator[_Update]:
        for at, (grad, param, *held) in enumerate(zip(*self.tensors)):
            buffers = len(held) - len(self.move.counts)
            yield param, grad, held[buffers:], held[:buffers], self.move, self.new[at] if self.new else None


class FusedOptimizer(Optimizer):
    """A subclass names its state, and gives the formula. `maximize` and weight decay are applied here.

    A step checks every group before it changes any, and then protects whatever still reads the old values.
    """

    def __init__(self, params: ParamsT, defaults: Group, *not_negative: str) -> None:
        labels = _NOT_NEGATIVE | {name: f"{name} value" for name in ("weight_decay", *not_negative)}
        check_options(defaults, {name: label for name, label in labels.items() if name in defaults})
        super().__init__(params, defaults)

    def _buffers(self, group: Group) -> dict[str, float]:
        """The state that has the shape of its parameter, and what it is filled with at first."""
        raise NotImplementedError

    def _counters(self, group: Group) -> Counters:
        """The state that is a single number, and its first value."""
        return {"step": 0.0}

    def _formula(self, group: Group, counters: Counters) -> Formula:
        """This step's update. "step" in `counters` counts this step already; any other is for this to advance."""
        raise NotImplementedError

    def _first_formula(self, group: Group, counters: Counters) -> Formula:
        """The same, for a parameter whose state is new."""
        return self._formula(group, counters)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update the parameters once. A `closure` computes the loss and the gradients, and its loss is returned."""
        loss = None
        if closure is not None:
            with modes(grad_enabled=True):
                loss = closure()
        state = thread.state
        batches = [batch for group in self.param_groups for batch in self._batches(group)]
        written = []
        for _, (_, params, *held), _, _ in batches:
            written += params
            # State that nothing has aliased or saved has no reader to protect.
            written += [each for each in chain(*held) if each._storage is not None or each._saved is not BLANK]
        for tensor in written:
            if tensor._saved is INFERENCE or not tensor._array.flags.carray:
                check_writable(tensor, state)
        announce_writes(written, user_line())
        if state.tapes:
            no_batching()
        if state.capture is None or not self._capture(state.capture, [*chain(*map(_Batch.updates, batches))]):
            state.run(self._apply, batches)
        return loss

    def _missing(self, group: Group, param: Tensor) -> dict[str, Tensor]:
        """The state that a parameter lacks. Old checkpoints hold the counters as numbers."""
        state, new = self.state.get(param, _NO_STATE), {}
        for name, first in self._counters(group).items():
            if not isinstance(value := state.get(name, first), Tensor):
                new[name] = wrap(np.array(value, counter_dtype()))
        for name, first in self._buffers(group).items():
            if (value := state.get(name)) is None:  # a complex number is optimized as two real ones
                new[name] = wrap(np.full_like(param._array, complex(first, first) if param.is_complex() else first))
            elif not isinstance(value, Tensor):
                raise TypeError(f"the optimizer's {name} must be a Tensor, not {type(value).__name__}")
        return new

    def _batches(self, group: Group) -> list[_Batch]:
        refuse_differentiable(group)
        params = [param for param in group["params"] if param._meta is not None and param._meta.grad is not None]
        if not params:
            return []
        buffers, states = self._buffers(group), [*map(self.state.get, params, repeat(_NO_STATE))]
        names, new = [*buffers, *self._counters(group)], []
        try:
            held = [[*map(itemgetter(name), states)] for name in names]
        except KeyError:
            held = None
        if held is None or not all(map(isinstance, chain(*held), repeat(Tensor))):
            new = [self._missing(group, param) for param in params]
            held = [[(state | added)[name] for state, added in zip(states, new)] for name in names]
        tensors = [[*map(_GRAD, params)], params, *held]
        arrays = [[*map(_ARRAY, row)] for row in tensors]
        shaped = 2 + len(buffers)
        forms = [*map(_FORM, chain(*arrays[:shaped]))]
        if forms != forms[: len(params)] * shaped or not _WHOLE.isdisjoint(map(_KIND, arrays[1])):
            _refuse(tensors, [*buffers])
        firsts = map(bool, new or [_NO_STATE] * len(params))
        keys = [*zip(firsts, *[map(np.ndarray.item, row) for row in arrays[shaped:]])]
        if keys.count(keys[0]) == len(keys):  # they nearly always agree
            return [_Batch(self._move(group, [*keys[0][1:]], keys[0][0]), tensors, arrays, new)]
        batches, start = [], 0
        for (first, *counts), run in groupby(keys):
            part = itemgetter(slice(start, start := start + len([*run])))
            move = self._move(group, counts, first)
            batches.append(_Batch(move, [*map(part, tensors)], [*map(part, arrays)], part(new)))
        return batches

    def _move(self, group: Group, counts: list[float], first: bool = False) -> _Move:
        counters = dict(zip(self._counters(group), counts))
        if counters:
            counters["step"] += 1
        rule, numbers = (self._first_formula if first else self._formula)(group, counters)
        decay, decoupled = scalar(group.get("weight_decay", 0.0)), bool(group.get("decoupled_weight_decay"))
        shrink = 1 - scalar(group["lr"]) * decay if decoupled else decay
        kernel = _kernel(rule, len(self._buffers(group)), bool(group["maximize"]), bool(decay), decoupled)
        if not _FLOAT.issuperset(map(type, numbers)):
            numbers = tuple(map(scalar, numbers))
        return new_tuple(_Move, (group, kernel, (shrink, *numbers), [*counters.values()]))

    def _apply(self, batches: list[_Batch]) -> None:
        for (_, kernel, numbers, counts), tensors, arrays, new in batches:
            shaped = len(arrays) - len(counts)
            for operands in zip(*arrays[:shaped], *map(repeat, numbers)):
                kernel(*operands)
            for counters, count in zip(arrays[shaped:], counts):
                for counter in counters:
                    counter[()] = count
            for param, added in zip(tensors[1], new):
                if added:
                    self.state[param].update(added)

    def _capture(self, capture: Any, updates: list[_Update]) -> bool:
        """Make the updates so that `compile` sees them, with the rates and counts as inputs. False if state is new."""
        if any(update[-1] for update in updates):
            capture.unsettle()
            return False
        last, before, given = None, [], []
        for _, _, counters, _, move, _ in updates:  # all that can stop a replay comes before the first write
            if move is not last or not all(mine == theirs for mine, theirs in zip(counters, before)):
                last, before = move, counters
                numbers = capture.numbers(partial(self._numbers, move.kernel), counters, move.group)
            given.append(numbers)
        for (param, grad, counters, buffers, move, _), (numbers, *counts) in zip(updates, given):
            capture.update(move.kernel, grad, [param, *buffers], numbers)
            for counter, count in zip(counters, counts):
                capture.store(counter, count)
        return True

    def _numbers(self, kernel: Callable[..., None], group: Group, *counters: Array) -> list[Array] | None:
        """For a replay: the numbers of the move, and the new counters. None if options now ask for another formula."""
        _, now, numbers, counts = self._move(group, [*map(np.ndarray.item, counters)])
        if now is not kernel or group.get("differentiable"):
            return None
        return [np.array(numbers), *map(np.array, counts, map(_DTYPE, counters))]


@fitted
def _kernel(rule: Rule, count: int, maximize: bool, decays: bool, decoupled: bool) -> Callable[..., None]:
    def whole(xp: Any, g: Any, p: Any, *rest: Any) -> tuple[Any, ...]:
        if maximize:
            g = -g
        if decays and decoupled:
            p = p * rest[count]
        elif decays:
            g = g + rest[count] * p
        return rule(xp, g, p, rest[:count], rest[count + 1 :])

    return fused_update(whole, 1 + count)


def _refuse(tensors: list[list[Tensor]], buffers: list[str]) -> None:
    """Say what is wrong with the first parameter that cannot be updated."""
    for grad, param, *held in zip(*tensors):
        if _KIND(param._array) in _WHOLE:
            raise RuntimeError(f"only floating point and complex tensors can be optimized, not {param.dtype}")
        for name, tensor in zip(("gradient", *buffers), (grad, *held)):
            if _FORM(tensor._array) != _FORM(param._array):
                raise RuntimeError(
                    f"The size and dtype of the {name} ({list(tensor.shape)}, {tensor.dtype}) must match those of its "
                    f"parameter ({list(param.shape)}, {param.dtype}). Was the parameter converted or replaced, or "
                    "the state loaded from another model?"
                )


def refuse_differentiable(options: Group) -> None:
    if options.get("differentiable"):
        raise NotImplementedError(
            "differentiable=True is not supported: a step is not recorded. To differentiate through an update, "
            "write it with tensor operations, such as `weight - lr * grad`."
        )


def check_options(options: Group, labels: dict[str, str]) -> None:
    """Refuse what no optimizer takes. The options in `labels` must not be negative."""
    refuse_differentiable(options)
    if isinstance(options["lr"], Tensor) and options["lr"].numel() != 1:
        raise ValueError("Tensor lr must be 1-element")
    for name, label in labels.items():
        if not options[name] >= 0:
            raise ValueError(f"Invalid {label}: {options[name]}")
    if options.get("fused") and options["foreach"]:
        raise RuntimeError("`fused` and `foreach` cannot be `True` together.")


def counter_dtype() -> Any:
    """The NumPy dtype of step counts, and of other state that is a single number."""
    return dtypes.promote(dtypes.FLOAT32, dtypes.to_numpy(None))


def scalar(option: float | Tensor) -> float:
    """An option's value, which may be held in a tensor."""
    return option if type(option) is float else float(option._array.item() if isinstance(option, Tensor) else option)
