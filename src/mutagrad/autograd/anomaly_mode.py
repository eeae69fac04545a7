"""Anomaly mode: name the op and the line where a NaN or an infinity was born.

Such values are followed through the forward and the backward pass, and are an error only if they do harm:
if they reach a leaf's gradient or the loss. A mask of -inf before a softmax does neither.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core import errors
from ..core.capture import refuse
from ..core.dtypes import Array
from ..core.gradients import Bundle, Partial
from ..core.history import last_edge
from ..core.lines import Line, cite, user_line
from ..core.node import Edges, Node
from ..core.pointwise import Pointwise
from ..core.state import watch_all
from ..core.storage import Storage
from ..core.tensor import Tensor, storage_of
from ..core.views import ViewOp
from ..core.writes import InPlace, change_shape
from ..core.xp import Namespace

_enabled, _check_nan = False, True  # for the whole process, as in PyTorch


class set_detect_anomaly:
    """Turn anomaly mode on or off. It acts at once, and a `with` block restores it."""

    def __init__(self, mode: bool, check_nan: bool = True) -> None:
        global _enabled, _check_nan
        refuse("it switches anomaly mode")
        self._before = _enabled, _check_nan
        _enabled, _check_nan = mode, check_nan
        watch_all(watch if mode and check_nan else None)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        set_detect_anomaly(*self._before)


class detect_anomaly:
    """Anomaly mode for the length of a `with` block."""

    def __init__(self, check_nan: bool = True) -> None:
        self._check_nan = check_nan

    def __enter__(self) -> None:
        self._mode = set_detect_anomaly(True, self._check_nan)

    def __exit__(self, *error: object) -> None:
        self._mode.__exit__()


def is_anomaly_enabled() -> bool:
    """Whether anomaly mode is on."""
    return _enabled


def is_anomaly_check_nan_enabled() -> bool:
    """Whether anomaly mode, when it is on, looks for NaN and infinity."""
    return _check_nan


class Birth(NamedTuple):
    kind: str  # "nan" or "inf"
    story: str  # as in "nan was born in the forward pass of Sqrt at"
    line: Line
    causes: Births = ()  # what it may have been made from, where that was not finite either
    given: bool = False  # the program supplied it, as it does a mask of -inf

    def tell(self) -> str:
        return cite(self.story, self.line) + "".join(cause.tell() for cause in self.causes)


Births = tuple[Birth, ...]  # a tensor's values may come from several, and it is not known which did the harm
MOST_CANDIDATES = 3


def _kind(*arrays: Array) -> str | None:
    bad = [array for array in arrays if array.dtype.kind not in "biu" and not np.isfinite(array).all()]
    return None if not bad else "nan" if any(np.isnan(array).any() for array in bad) else "inf"


def _suspects(births: Iterable[Birth]) -> Births:
    """The worst of them: a NaN before an infinity, and an infinity that was computed before one that was given."""
    ranked = {(birth.story, birth.line): (2 if birth.kind == "nan" else not birth.given, birth) for birth in births}
    worst = max((rank for rank, _ in ranked.values()), default=0)
    return tuple(birth for rank, birth in ranked.values() if rank == worst)[-MOST_CANDIDATES:]


_in_memory: weakref.WeakKeyDictionary[Storage, dict[str, Births]] = weakref.WeakKeyDictionary()
_in_nodes: weakref.WeakKeyDictionary[Node, Births] = weakref.WeakKeyDictionary()  # what each saw going forward


def _tensors(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif type(value) is tuple:
        for item in value:
            yield from _tensors(item)


def _births_in(tensor: Tensor, user: str) -> Births:
    kind = _kind(tensor._array)
    if kind is None:
        return ()
    storage = storage_of(tensor)
    if known := _in_memory.get(storage, {}).get(kind):
        return known
    if storage.last_write is not None:  # one that no op made, such as an optimizer's step
        return (Birth(kind, f"{kind} was in {errors.describe(tensor)} after the write at", storage.last_write.line),)
    story = f"{kind} was already in {errors.describe(tensor)} when it reached {user} at"
    return (Birth(kind, story, user_line(), given=True),)


def _note(tensor: Tensor, name: str, seen: Births, is_new: bool = False, given: bool = False) -> None:
    """Record where a result's NaN or infinity, if it has any, comes from. `seen` is what went into it."""
    if kind := _kind(tensor._array):
        inherited = tuple(birth for birth in seen if birth.kind == kind)
        if is_new or not inherited:
            causes = _suspects(seen) if kind == "nan" and not inherited else ()
            inherited += (Birth(kind, f"{kind} was born in the forward pass of {name} at", user_line(), causes, given),)
        known = _in_memory.setdefault(storage_of(tensor), {})
        seen = known[kind] = _suspects((*(known.get(kind, ()) if tensor._view else ()), *inherited))
    edge = last_edge(tensor._view.base if tensor._view else tensor)
    if seen and isinstance(edge, Node):
        _in_nodes[edge._public()[0] or edge] = _suspects(seen)


def watch(op: Any, call: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """Run one op, and note where any NaN or infinity in its result comes from."""
    if isinstance(op, ViewOp) or op is change_shape:
        return call(*args)
    writes = type(op) is InPlace
    operands = list(_tensors(args[1:] if writes and op.overwrites else args))
    births = [_births_in(operand, op.name) for operand in operands]
    pointwise = isinstance(op.op if writes else op, Pointwise)
    taken_in = [~np.isfinite(t._array) for t, found in zip(operands, births) if found and pointwise]
    result = call(*args)
    tensor = next(_tensors(result))
    # What a pointwise op gives out where it took in finite values is its own doing.
    is_new = bool(taken_in and _kind(tensor._array[~np.any(np.broadcast_arrays(tensor._array, *taken_in)[1:], 0)]))
    edge = None if writes else last_edge(tensor)
    numbers = [arg for arg in args if isinstance(arg, float) or (isinstance(arg, np.ndarray) and not arg.ndim)]
    given = not all(map(np.isfinite, numbers))
    _note(tensor, errors.op_name(edge) if edge else op.name, sum(births, ()), is_new, given)
    return result


def watch_function(ctx: Node, inputs: Sequence[Tensor], outputs: Sequence[Any]) -> None:
    """The same for a custom Function, whose `forward` may have used no ops."""
    name = errors.op_name(ctx)
    for output in outputs:
        if isinstance(output, Tensor) and _kind(output._array) not in _in_memory.get(storage_of(output), {}):
            _note(output, name, sum((_births_in(tensor, name) for tensor in inputs), ()))


class Trail:
    """Follows NaN and infinity through one backward pass."""

    def __init__(self, xp: Namespace) -> None:
        self.xp = xp
        # For each gradient that is not finite: PyTorch's words for the node that first gave it, and its birth.
        self.carried: dict[Node, tuple[str, Birth]] = {}
        self.in_loss: Births = ()

    def _kind(self, grad: Any) -> str | None:
        parts = list(grad.values()) if type(grad) is Bundle else [grad]
        for part in parts:
            if type(part) is Partial:
                parts += [part.dense, *(values for _, _, values in part.patches)]
        return _kind(*(self.xp.raw(part) for part in parts if part is not None and type(part) is not Partial))

    def start(self, loss: Tensor) -> None:
        self.in_loss = _births_in(loss, "backward")

    def arrive(self, node: Node, grad: Any, is_result: bool) -> None:
        kind = self._kind(grad)
        if kind is None:
            self.carried.pop(node, None)
            return
        if node not in self.carried or self.carried[node][1].kind != kind:
            story = f"{kind} came from a hook, a given gradient or a sum of gradients, for the tensor made at"
            cause = (self.carried[node][1],) if node in self.carried else ()
            self.carried[node] = f"A gradient has {kind} values.", Birth(kind, story, node._line, cause)
        if is_result:
            headline, birth = self.carried[node]
            leaf = getattr(node, "variable", None)
            whose = "a differentiated tensor" if leaf is None else errors.describe(leaf)
            raise _anomaly(f"{headline} They reached the gradient of {whose}.", birth)

    def leave(self, node: Node, edges: Edges, grads: Sequence[Any]) -> None:
        incoming = self.carried.pop(node, None)
        for position, (edge, grad) in enumerate(zip(edges, grads)):
            kind = None if edge is None or grad is None else self._kind(grad)
            if edge is None or kind is None or (edge in self.carried and self.carried[edge][1].kind in (kind, "nan")):
                continue
            if incoming is not None and incoming[1].kind == kind:
                self.carried[edge] = incoming
                continue
            cause = _suspects((*_in_nodes.get(node, ()), *(incoming[1:] if incoming else ())))
            verb = "showed up" if cause and cause[0].kind == kind else "was born"
            self.carried[edge] = (
                f"Function '{type(node).__name__}' returned {kind} values in its {position}th output.",
                Birth(kind, f"{kind} {verb} in the backward pass of {errors.op_name(node)} at", node._line, cause),
            )

    def finish(self) -> None:
        if self.in_loss:
            raise _anomaly(f"The forward pass returned {self.in_loss[0].kind} values as the loss.", *self.in_loss)


def _anomaly(headline: str, *births: Birth) -> RuntimeError:
    story = "".join(birth.tell() for birth in births)
    return RuntimeError(
        f"{headline}{story}\nFix: start where it was born. Keep that op's input within its domain, "
        "with clamp() or a small epsilon; a where() afterwards is too late, since zero times infinity is nan."
    )
