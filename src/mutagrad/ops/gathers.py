"""Reading and writing by index tensors. Each costs the elements that it names, forward and backward.

All are one gather and one scatter, by `indices`: for each dimension an integer tensor, or None for all of
it, or a mask for several. The ops differ only in how they turn their arguments into that.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..backends import copies, indexed
from ..backends.portable.indexed import counting
from ..core import dtypes, geometry
from ..core.audit import noted
from ..core.dtypes import Array, Number
from ..core.gradients import Partial, patch
from ..core.op import Op, Staged
from ..core.registry import function_and_method
from ..core.shapes import Shape
from ..core.state import State
from ..core.tensor import Tensor, check_tensor, storage_of
from ..core.writes import Edit
from ..core.xp import ARRAYS, Namespace, Value, provide
from .arguments import fill_value
from .declare import forms
from .picks import Along, Indices, add_at, last_writes, stage_add, stage_put, store_at, take

INDEX_DTYPES = frozenset(map(np.dtype, (np.int64, np.int32, np.uint8, np.bool_)))
Locate = Callable[[Namespace, Any, Any], Indices]  # from an op's index argument and its `dim`
Check = Callable[[Array, Any, Any], None]  # refuses an array, an index and a `dim`


def scattered(xp: Namespace, shape: Shape, indices: Indices, values: Value) -> Partial:
    """The gradient of a gather. It stays a patch unless all of it costs little more."""
    if xp is ARRAYS and math.prod(shape) <= max(4 * values.size, indexed.SMALL):
        add_at(dense := copies.zeros(shape, values.dtype), indices, values)
        return Partial(xp, shape, dense.dtype, dense, True)
    # By the time that it is applied, a hook could have changed the user's indices.
    if type(indices) is Along:
        own: Indices = Along(geometry.compact_copy(indices.index), indices.dim)
    else:
        own = tuple([None if index is None else xp.clone(index) for index in indices])
    return patch(xp, shape, (), lambda xp, target, values: xp.add_at(target, own, values), values)


def gathering(name: str, locate: Locate, forward: Callable[..., Array] | None = None, **declaration: Any) -> Op:
    """Declare `name(a, index, dim)`, which reads the elements that `locate` names. A `forward` does just that."""
    return Op(
        name,
        forward or (lambda a, index, dim: take(a, locate(ARRAYS, index, dim))),
        a=lambda xp, g, index, dim, a_shape: scattered(xp, a_shape, locate(xp, index, dim), g),
        index=None,
        options=["dim"],
        **declaration,
    )


def storing(name: str, locate: Locate, kind: type[Edit] = Edit, check: Check | None = None, **declaration: Any) -> Edit:
    """Declare `name(a, index, values, dim)`, which writes to the elements that `locate` names."""

    def stage(a: Array, index: Any, values: Array, dim: Any) -> Staged:
        if check is not None:
            check(a, index, dim)
        return stage_put(a, locate(ARRAYS, index, dim), values, store_at)

    def values_rule(xp: Namespace, g: Value, index: Any, dim: Any) -> Value:
        indices = locate(xp, index, dim)
        if type(indices) is Along and 0 < g.size <= 8 * index.size:  # a copy of all of it costs little more
            return indexed.take_once(g, dim, index)
        taken = xp.index(g, indices)
        remains = xp.computed(last_writes, g.shape, taken.ndim, *indices)
        return taken if remains is None else xp.where(remains, taken, 0)

    class Store(kind):  # type: ignore[valid-type,misc]
        def record(self, args: Any, values: list[Any], *rest: Any, **keywords: Any) -> Any:
            node = super().record(args, values, *rest, **keywords)
            # For an audit: PyTorch gives the stores that were overwritten a gradient too, except in `index_fill`.
            if State.faults is not None and node and node._edges[1] and name != "index_fill":
                repeats = last_writes(node._out_shape, 0, *locate(ARRAYS, values[1], values[3]))
                if repeats is not None:
                    noted("wrong", "its indices repeat, so values that are overwritten would get a gradient too")
            return node

    return Store(
        name,
        stage,
        a=lambda xp, g, index, dim: xp.zero_at(g.own(), locate(xp, index, dim)),
        index=None,
        values=values_rule,
        options=["dim"],
        **declaration,
    )


def adding(name: str, locate: Locate, kind: type[Edit] = Edit, check: Check | None = None, **declaration: Any) -> Edit:
    """Declare `name(a, index, values, dim, alpha)`, which adds `alpha * values` to the elements that `locate` names."""

    def stage(a: Array, index: Any, values: Array, dim: Any, alpha: Number) -> Staged:
        if check is not None:
            check(a, index, dim)
        scaled = values if alpha == 1 else np.asarray(values * dtypes.scalar(alpha, values.dtype))
        return stage_add(a, locate(ARRAYS, index, dim), scaled)

    def values_rule(xp: Namespace, g: Value, index: Any, dim: Any, alpha: Number) -> Value:
        taken = xp.index(g, locate(xp, index, dim))
        return taken if alpha == 1 else taken * alpha.conjugate()

    rules: dict[str, Any] = {"a": lambda xp, g: None, "index": None, "values": values_rule}
    return kind(name, stage, options=["dim", "alpha"], **rules | declaration)


def along(xp: Namespace, index: Value, dim: int) -> Indices:
    """`index` picks along `dim`, and each of its positions stands for itself in the other dimensions."""
    if xp is ARRAYS:
        return Along(index, dim)
    return tuple([index if d == dim else xp.constant(counting(index.shape, d)) for d in range(index.ndim)])


def _as_given(xp: Namespace, indices: Indices, dim: None) -> Indices:
    return indices


index_op = Op(
    "index", take, a=lambda xp, g, indices, a_shape: scattered(xp, a_shape, indices, g), indices=None, moves=True
)
store_op = forms(storing("index_put", _as_given))
# Its target's rule names the indices only because PyTorch saves them.
_accumulate = forms(adding("index_accumulate", _as_given, a=lambda xp, g, index: None, node="IndexPutBackward0"))

provide("add_at", add_at, lambda target, indices, values: _accumulate.write(target, indices, values, None, 1))
provide(
    "zero_at",
    lambda target, indices: store_at(target, indices, np.zeros((), target.dtype)),
    lambda target, indices: store_op.write(target, indices, fill_value(target, 0, "index_put_"), None),
)


def is_unread(tensor: Tensor) -> bool:
    """Whether a write to it can do without finding what it reaches, since no saved value shows its memory."""
    storage = tensor._storage or storage_of(tensor)
    return not (storage.readers or storage.bounded) and tensor._array.flags.forc


def as_indices(indices: Sequence[Tensor | None]) -> Indices:
    for index in indices:
        if index is not None and not (isinstance(index, Tensor) and index._array.dtype in INDEX_DTYPES):
            raise IndexError("tensors used as indices must be long, int, byte or bool tensors")
    # An index of bytes is a mask, from the days before PyTorch had bool.
    return tuple([i.bool() if i is not None and i._array.dtype == np.uint8 else i for i in indices])


def _put(in_place: bool, input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool) -> Tensor:
    if not isinstance(indices, tuple | list):
        raise TypeError(f"index_put(): argument 'indices' must be tuple of Tensors, not {type(indices).__name__}")
    check_tensor(values, "index_put", "values")
    checked = as_indices(indices)
    if len(checked) > input._array.ndim:
        raise IndexError(f"too many indices for tensor of dimension {input._array.ndim} (got {len(checked)})")
    if values._array.ndim and values._array.shape[0] == 1:  # leading dimensions of size 1 do not count
        ndim = index_op(input.detach(), checked).ndim
        while values.ndim > ndim and values.shape[0] == 1:
            values = values[0]
    if accumulate:
        return _accumulate[in_place](input, checked, values, None, 1)
    return store_op[in_place](input, checked, values, None)


@function_and_method()
def index_put(input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False) -> Tensor:
    """A copy with `values` stored at `indices`, or added there. Of repeated stores, the last one counts."""
    return _put(False, input, indices, values, accumulate)


@function_and_method()
def index_put_(input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False) -> Tensor:
    """`index_put`, in place."""
    return _put(True, input, indices, values, accumulate)
