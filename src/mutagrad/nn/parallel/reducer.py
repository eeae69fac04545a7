"""Averaging a model's gradients over the ranks, in buckets that leave while backward still runs."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ... import ops
from ...core.history import edge_of
from ...core.hooks import RemovableHandle
from ...core.lines import first_time, warn
from ...core.protection import announce_write
from ...core.state import thread
from ...core.tensor import Tensor, wrap
from ...distributed import transfers, work
from ...distributed.grad_bucket import GradBucket
from ...distributed.process_group import ProcessGroup
from ...distributed.transfers import ReduceOp
from ...futures import Future


def _stamp(parameter: Tensor) -> tuple[Tensor | None, int]:
    grad = parameter.grad
    return grad, 0 if grad is None or grad.is_inference() else grad._version


def _hook_result(value: Any, size: int) -> np.ndarray:
    if isinstance(value, list) and len(value) == 1:  # as a collective's own future has it
        (value,) = value
    if not isinstance(value, Tensor) or value.numel() != size:
        found = f"one of {value.numel()}" if isinstance(value, Tensor) else type(value).__name__
        raise TypeError(f"the future of a communication hook must hold a tensor of {size} elements, not {found}")
    return value._array.reshape(-1)


class Bucket:
    """The gradients of some parameters with one dtype, side by side."""

    def __init__(self, parameters: Sequence[Tensor]) -> None:
        self.parameters = parameters
        ends = np.cumsum([parameter.numel() for parameter in parameters])
        self.flat = np.empty(ends[-1], transfers.summed_as(parameters[0]._array.dtype))
        self.parts = [part.reshape(each.shape) for part, each in zip(np.split(self.flat, ends[:-1]), parameters)]
        self.contents = f"{self.flat.dtype}[{self.flat.size}]"
        self.work: work.Work | Future[Tensor] | None = None
        self.stamps: list[tuple[Tensor | None, int]] = []  # the gradients as they were sent

    def fill(self, weight: float) -> None:
        """Take in the gradients, each times `weight`."""
        self.wait()
        self.stamps = [_stamp(parameter) for parameter in self.parameters]
        thread.state.run(self._fill, weight)

    def send(self, group: ProcessGroup, number: int) -> None:
        """Begin to sum them over the ranks."""
        label = f"DistributedDataParallel: bucket {number} of gradients, {self.contents}"
        self.work = group.start(label, transfers.all_reduce(group.comm, self.flat))

    def hand_to(self, hook: Callable[[GradBucket], Any], number: int, is_last: bool) -> None:
        """Leave it to a communication hook to combine them."""
        buffer = wrap(self.flat.astype(self.parameters[0]._array.dtype))
        if not isinstance(future := hook(GradBucket(number, is_last, buffer, self.parameters)), Future):
            raise TypeError(f"a communication hook must return a Future, but returned {type(future).__name__}")
        self.work = future

    def _fill(self, weight: float) -> None:
        for part, (grad, _) in zip(self.parts, self.stamps):
            if grad is None or not weight:
                part.fill(0)
            else:
                np.multiply(grad._array, weight, part, dtype=part.dtype)

    def deliver(self, used: set[int]) -> None:
        """Write the sums into `.grad`, for the parameters with these ids."""
        for parameter, part in zip(self.parameters, self.parts):
            if id(parameter) in used:
                if (grad := parameter.grad) is None:
                    parameter.grad = grad = ops.empty_like(parameter)
                announce_write(grad)
                grad._array[...] = part

    def is_outdated(self) -> bool:
        """Whether a gradient has changed since it was sent, as under a reentrant checkpoint with shared weights."""
        now = map(_stamp, self.parameters)
        return any(new[0] is not old[0] or new[1] != old[1] for new, old in zip(now, self.stamps))

    def wait(self) -> None:
        pending, self.work = self.work, None
        if isinstance(pending, Future):
            self.flat[...] = _hook_result(pending.wait(), self.flat.size)
        elif pending is not None:
            pending.wait()


def _buckets(parameters: Sequence[Tensor], limits: Sequence[int]) -> list[Bucket]:
    """The last parameters come first, as their gradients usually do. The last limit holds for all further buckets."""
    groups: list[list[Tensor]] = []
    filling: dict[Any, tuple[list[Tensor], int]] = {}  # for each dtype: a group, and the bytes that it has room for
    for parameter in reversed(parameters):
        if (entry := filling.pop(parameter.dtype, None)) is None:
            entry = [], limits[min(len(groups), len(limits) - 1)]
            groups.append(entry[0])
        entry[0].append(parameter)
        if entry[1] > parameter.nbytes:
            filling[parameter.dtype] = entry[0], entry[1] - parameter.nbytes
    return [Bucket(members) for members in groups]


def _call_weakly(method: weakref.WeakMethod[Any], *args: Any) -> None:
    if alive := method():
        alive(*args)


def _let_go(handles: list[RemovableHandle]) -> None:
    while handles:
        handles.pop().remove()


class Reducer:
    """Once it is `armed`, the next backward that reaches the model leaves the ranks' mean in each `.grad`.

    Buckets go in one order on every rank, through a group of their own. When backward ends, a roll call in the user's
    group tells which parameters any rank used, and finds a rank that is somewhere else in the program.
    """

    def __init__(self, group: ProcessGroup, limits: Sequence[int], skips_unused: bool) -> None:
        self.group, self.limits, self.skips_unused = group, limits, skips_unused
        self.number = group.job.ledger[group.key]  # it tells two models apart
        self.channel = group.duplicate("DistributedDataParallel()")
        self.armed = False
        self.divisor: Callable[[], int] | None = None  # under `join`, it gives the number of ranks to average over
        self.hook: Callable[[GradBucket], Any] | None = None
        self.parameters: list[Tensor] = []
        self.buckets: list[Bucket] = []
        self.unused: set[int] | None = None  # the parameters that no backward has reached since it was last armed
        self._forms: dict[int, Any] = {}
        self._used: set[int] = set()  # since the last reduction. Like the others, it holds the parameters' ids
        self._waiting: set[int] = set()
        self._backward: Callable[[], Any] = lambda: None
        self._sent, self._divisor = 0, 0
        self._handles: list[RemovableHandle] = []
        weakref.finalize(self, _let_go, self._handles)
        weakref.finalize(self, self.channel.release).atexit = False

    def follow(self, parameters: Sequence[Tensor]) -> None:
        """Be ready for these parameters, which may have been unfrozen, replaced or converted since the last step."""
        forms = {id(each): (each._array.shape, each._array.dtype) for each in parameters if each.requires_grad}
        if forms.items() <= self._forms.items():
            return
        _let_go(self._handles)
        self.parameters = [each for each in parameters if id(each) in forms]
        self.buckets, self._forms = _buckets(self.parameters, self.limits), forms
        hook = partial(_call_weakly, weakref.WeakMethod(self._on_gradient))  # or parameters would keep this alive
        self._handles += [each.register_post_accumulate_grad_hook(hook) for each in self.parameters]

    def watch(self, outputs: Sequence[Tensor]) -> None:
        """Arm, and have every backward through these outputs arm again."""
        self.armed, self.unused = True, None
        hook = partial(_call_weakly, weakref.WeakMethod(self._on_output))
        for output in outputs:
            if output.grad_fn is not None:
                output.register_hook(hook)

    def _on_output(self, grad: Tensor) -> None:
        backward = thread.state.backward
        self.armed |= not backward.capture
        if not backward.targets and any(each.requires_grad for each in self.parameters):
            self._begin()  # even if no parameter is reached on this rank, since one may be on another

    def _on_gradient(self, parameter: Tensor) -> None:
        self._used.add(id(parameter))
        if self.armed:
            self._begin()
            self._waiting.discard(id(parameter))
            for bucket in () if self.divisor else self.buckets[self._sent :]:
                if not self._waiting.isdisjoint(map(id, bucket.parameters)):
                    break
                self._send_next()
            work.progress()

    def _begin(self) -> None:
        backward = thread.state.backward
        while backward.outer is not None:  # a reentrant checkpoint runs one inside another
            backward = backward.outer
        if self._backward() is not backward:
            self._backward, self._sent = weakref.ref(backward), 0
            self._divisor = self.group.size()
            if backward.create_graph and self.group.size() > 1 and first_time("DDP under create_graph"):
                warn(
                    "DistributedDataParallel averages the values in .grad, but under create_graph=True their history "
                    "is that of this rank's gradient alone. Use autograd.grad and distributed.nn.functional.all_reduce."
                )
            expected = [each for each in self.parameters if each.requires_grad]
            if self.skips_unused:
                expected = [each for each in expected if backward.will_visit(edge_of(each))]
            self._waiting = set(map(id, expected))
            backward.callbacks.append(self._finish)

    def _send(self, number: int) -> None:
        bucket, scale = self.buckets[number], self.group.size() if self.hook else 1  # a hook does the dividing
        bucket.fill(self._divisor and scale / self._divisor)
        if self.hook:
            bucket.hand_to(self.hook, number, number == len(self.buckets) - 1)
        else:
            bucket.send(self.channel, number)

    def _send_next(self) -> None:
        self._send(self._sent)
        self._sent += 1

    def stand_by(self) -> None:
        """Take part in a reduction with no gradients, and keep none."""
        self._sent, self._divisor = 0, 0
        self._used.clear()
        self._reduce()

    def _reduce(self) -> set[int]:
        """Finish summing the buckets, and return the parameters that any rank used."""
        while self._sent < len(self.buckets):
            self._send_next()
        flags = [id(each) in self._used for each in self.parameters] + [each.is_outdated() for each in self.buckets]
        label = f"the backward pass of DistributedDataParallel #{self.number} ({len(self.parameters)} parameters)"
        answers = self.group.run(label, transfers.all_reduce(self.group.comm, np.array(flags, bool), ReduceOp.MAX))
        for number in np.flatnonzero(answers[len(self.parameters) :]).tolist():
            self._send(number)
        for bucket in self.buckets:
            bucket.wait()
            bucket.stamps = []
        return {id(each) for each, used in zip(self.parameters, answers.tolist()) if used}

    def _finish(self) -> None:
        self.armed = False
        if self.divisor:  # a rank that has finished follows one model at a time, so nothing has left yet
            self._divisor = self.divisor()
        used = self._reduce()
        self._used.clear()
        for bucket in self.buckets:
            bucket.deliver(used)
        left_out = [each for each in self.parameters if each.requires_grad and id(each) not in used]
        unused = {id(each) for each in left_out if not self._backward().will_visit(edge_of(each))}
        self.unused = unused if self.unused is None else unused & self.unused
