"""`tensor[key]` and `tensor[key] = value`: views for the basic indices, then one gather or scatter for the rest."""

from __future__ import annotations

import operator
from math import prod
from typing import Any

import numpy as np

from ..backends.copies import filled
from ..backends.indexed import SMALL
from ..core import dtypes
from ..core.assignment import announced, assign
from ..core.dtypes import Array
from ..core.foreign import refuse_pytorchs
from ..core.gradients import Path
from ..core.history import requires_grad
from ..core.pointwise import as_operand
from ..core.registry import method
from ..core.state import thread
from ..core.tensor import Tensor, wrap
from ..core.xp import TENSORS
from .arguments import as_element, fits
from .choosing import masked_fill_op
from .creation import array_of
from .gathers import as_indices, index_op, index_put_, is_unread, store_op
from .picks import MANY
from .slices import ALL, select_op, slice_op
from .views import unsqueeze_op

_BASIC = frozenset({int, slice, type(None), type(...)})


def _lists_places(item: Any) -> bool:
    return type(item) is Tensor and item._array.dtype is dtypes.INT64 and item._array.ndim > 0


def _listed(items: list[Any]) -> Tensor | None:
    """A list of ints as an index tensor."""
    plain = set(map(type, items)) == {int} and (array := np.array(items)).dtype is dtypes.INT64
    return wrap(array) if plain else None


def _normalised(item: Any) -> Any:
    """An int, a bool, a slice, None, an ellipsis or an index tensor."""
    if type(item) is bool or _lists_places(item):
        return item
    if isinstance(item, np.ndarray | list | tuple | range):
        array = array_of(item, None)
        is_mask = array.dtype in (np.bool_, np.uint8)
        item = wrap(
            array.astype(np.int64, copy=False)
            if not is_mask and (array.dtype.kind in "iu" or not array.size)
            else array
        )
    if isinstance(item, Tensor):
        if not item._array.ndim and item._array.dtype.kind == "i":
            return item.item()
        (item,) = as_indices([item])
        return item if item._array.ndim else item.item()
    if isinstance(item, np.bool_):
        return bool(item)
    refuse_pytorchs(item)
    if hasattr(item, "__index__"):
        return operator.index(item)
    raise IndexError(
        "only integers, slices (`:`), ellipsis (`...`), None and long or byte Variables are valid indices "
        f"(got {type(item).__name__})"
    )


def _dims_taken(item: Any) -> int:
    if type(item) is int or type(item) is slice:
        return 1
    if isinstance(item, Tensor):
        return item._array.ndim if item._array.dtype.kind == "b" else 1
    return 0


def _slice(item: slice, size: int) -> tuple[int, int, int]:
    bounds = item.indices(size)
    if bounds[2] < 0:
        raise ValueError("step must be greater than zero")
    return bounds


def _resolve(array: Array, key: Any) -> tuple[Path, Array, tuple[Tensor | None, ...]]:
    """The path to the view that the basic indices select, that view, and its index tensors (None for all)."""
    # As in PyTorch, a short list that holds more than numbers is read as a tuple.
    if type(key) is list and len(key) < 32 and not all(isinstance(item, int | float | np.generic) for item in key):
        key = tuple(key)
    items = [
        item if type(item) in _BASIC else _normalised(item) for item in (key if isinstance(key, tuple) else (key,))
    ]
    spare = array.ndim - sum(map(_dims_taken, items))
    if spare < 0:
        if not array.ndim and type(key) is int:
            raise IndexError("invalid index of a 0-dim tensor. Use `tensor.item()` to convert it to a number")
        raise IndexError(f"too many indices for tensor of dimension {array.ndim}")
    dim, indexed = 0, 0  # the next dimension of the view, and how many `indices` covers
    path: Path = ()
    indices: list[Tensor | None] = []
    for item in items:
        op, step_dim = None, dim
        options: tuple[int, ...] = ()
        if type(item) is int:
            op, options = select_op, (item,)
        elif type(item) is slice:
            if item != ALL and (bounds := _slice(item, array.shape[dim])) != (0, array.shape[dim], 1):
                op, options = slice_op, bounds
            dim += 1
        elif item is ...:
            dim, spare = dim + spare, 0
        elif item is None:
            op, dim = unsqueeze_op, dim + 1
        else:
            if type(item) is bool:
                op, item = unsqueeze_op, wrap(np.zeros(int(item), np.int64))
            indices += [None] * (dim - indexed) + [item]
            dim = indexed = dim + _dims_taken(item)
        if op is not None:
            shape, array = array.shape, op.forward(array, step_dim, *options)
            path += ((op, (step_dim, *options), shape, array.shape),)
    return path, array, tuple(indices)


def _follow(tensor: Tensor, path: Path) -> Tensor:
    for op, options, _, _ in path:
        tensor = op(tensor, *options)
    return tensor


def _basic(input: Tensor, key: tuple[Any, ...]) -> Tensor | None:
    """What the path of `_resolve` leads to, if the key holds only basic indices, and not too many."""
    spare = input._array.ndim
    for item in key:
        if type(item) is int or type(item) is slice:
            spare -= 1
        elif item is not None and item is not ...:
            return None
    if spare < 0:
        return None
    view, dim = input, 0
    for item in key:
        if type(item) is int:
            view = select_op.apply(view, (dim, item))
            continue
        if item is None:
            view = unsqueeze_op.apply(view, (dim,))
        elif item is ...:
            dim, spare = dim + spare, 0
            continue
        elif item.stop is not None or item.start is not None or item.step is not None:
            start, end, step = _slice(item, size := view._array.shape[dim])
            if start or end != size or step != 1:
                view = slice_op.apply(view, (dim, start, end, step))
        dim += 1
    return TENSORS.alias(input) if view is input else view


def _only_places(key: tuple[Any, ...]) -> tuple[Tensor | None, ...]:
    """The index tensors of `_resolve`, if the key lists places after any whole dimensions. Or else nothing."""
    indices: list[Any] = []
    for item in key:
        if type(item) is slice and item.start is item.stop is item.step is None:
            indices.append(None)
        elif _lists_places(item := _listed(item) if type(item) is list else item):
            indices.append(item)
        else:
            return ()
    return tuple(indices) if indices[-1] is not None else ()


@method()
def __getitem__(input: Tensor, key: Any) -> Tensor:
    array = input._array
    if key is None:
        return unsqueeze_op.apply(input, (0,))
    if array.ndim:
        if type(key) is int:
            return select_op.apply(input, (0, key))
        if type(key) is slice:
            return slice_op.apply(input, (0, *_slice(key, len(array))))
        if type(key) is tuple:
            if (view := _basic(input, key)) is not None:
                return view
            if len(key) <= array.ndim and (indices := _only_places(key)):
                return index_op.call(input, indices)
        elif _lists_places(key):
            return index_op.call(input, (key,))
    path, _, indices = _resolve(array, key)
    view = _follow(input, path)
    if indices:
        return index_op.call(view, indices)
    return view if path else TENSORS.alias(input)


@method()
def __setitem__(input: Tensor, key: Any, value: Tensor | dtypes.Number) -> None:
    array = input._array
    if not isinstance(value, Tensor):
        plain = (type(value) is float or type(value) is int) and fits(value, array.dtype)
        region = _region(array, key) if plain and type(key) is not Tensor else None
        if region is not None and announced(input, region):
            filled(region, value)
            return
        if plain and array.size < MANY and _fills_by_mask(input, key) and announced(input, array):
            array[key._array] = value
            return
        if plain and region is None and _stored_at_once(input, key, value):
            return
        if (operand := value if plain else as_operand(value)) is None:
            refuse_pytorchs(value)
            raise TypeError(f"can't assign a {type(value).__name__} to a {input.type()}")
        value = as_element(operand, array.dtype)
    if _fills_by_mask(input, key) and value._node is None and not value._array.ndim and value.dtype is input.dtype:
        masked_fill_op.given(value).write(input, key, value)
        return
    last = key[-1] if type(key) is tuple and key else key
    if (type(last) is Tensor or type(last) is list) and _stored_by_places(input, key, value):
        return
    if type(key) is int and array.ndim:
        indices: tuple[Tensor | None, ...] = ()
        region = select_op.forward(array, 0, key)
        path: Path = ((select_op, (0, key), array.shape, region.shape),)
    elif (
        not (requires_grad(value) or requires_grad(input))
        and (region := _region(array, key)) is not None
        and assign(input, (), region, value)  # only a recorded write needs the path
    ):
        return
    else:
        path, region, indices = _resolve(array, key)
    if indices:
        index_put_(_follow(input, path), indices, value.to(input.dtype) if value._array.size == 1 else value)
    elif not assign(input, path, region, value) and not _assign_number(input, path, region, value):
        _store(_follow(input, path), value)


def _region(array: Array, key: Any) -> Array | None:
    """The view that a key of ints and of slices without a step selects. None for any other key, or a wrong one."""
    key = key if type(key) is tuple else (key,)
    for item in key:
        if type(item) is not int and item is not ... and (type(item) is not slice or item.step is not None):
            return None
    try:
        return array[key if ... in key else (*key, ...)]
    except (IndexError, TypeError):
        return None


def _stored_at_once(input: Tensor, key: Any, value: Tensor | dtypes.Number) -> bool:
    """The short path for a few elements that index vectors name, as in a one-hot encoding. Nothing is recorded."""
    array, items, places = input._array, key if type(key) is tuple else (key,), list[Any]()
    stored: Any = value._array if isinstance(value, Tensor) else value
    entries, each = 0, prod(array.shape[len(items) :])
    for item, size in zip(items, array.shape):
        if type(item) is Tensor and (at := item._array).dtype is dtypes.INT64:
            if (stored is not value and at.ndim != 1) or np.may_share_memory(at, array):
                return False
            places.append(at)
            entries += at.size
        elif type(item) is slice and item.step is None:
            places.append(item)
            each *= len(range(size)[item])
        else:
            return False
    if not (0 < entries * each <= SMALL and len(places) == len(items) and thread.state.plain and is_unread(input)):
        return False
    try:
        named = array[tuple(places)]  # which checks them
    except IndexError:
        return False
    if stored is not value and (stored.shape != named.shape or np.may_share_memory(stored, array)):
        return False
    if not announced(input, array, 4):
        return False
    array[tuple(places)] = stored
    return True


def _stored_by_places(input: Tensor, key: Any, value: Tensor) -> bool:
    """Make the write, if the key only lists places and the value needs no converting. There is no view to take."""
    items = key if type(key) is tuple else (key,)
    if value._array.dtype is not input._array.dtype or len(items) > input._array.ndim:
        return False
    if value._node is None and value._array.ndim and _stored_at_once(input, key, value):
        return True
    if value._array.shape[:1] == (1,) or not (places := _only_places(items)):
        return False
    store_op.write(input, places, value, None)
    return True


def _assign_number(input: Tensor, path: Path, region: Array, value: Tensor) -> bool:
    """The short assignment wants a value of the region's shape."""
    number = value._array
    if number.ndim or value._node is not None or value._storage is not None or not region.size:
        return False
    return assign(input, path, region, wrap(np.ndarray(region.shape, number.dtype, number, 0, (0,) * region.ndim)))


def _fills_by_mask(input: Tensor, key: Any) -> bool:
    """Whether `masked_fill_` can store a number, which saves listing the places. Its node would be another."""
    if type(key) is not Tensor or key._array.dtype is not dtypes.BOOL or key is input:
        return False
    return key._array.shape == input._array.shape and input._array.flags.forc and not requires_grad(input)


def _store(view: Tensor, value: Tensor) -> None:
    shape = value._array.shape
    if not shape:
        view.fill_(value)
        return
    while len(shape) > view._array.ndim and shape[0] == 1:
        shape = shape[1:]
    value = value if len(shape) == value._array.ndim else value.view(shape)
    view.copy_(value if shape == view._array.shape else value.expand_as(view))


@method()
def __delitem__(input: Tensor, key: Any) -> None:
    raise TypeError("Tensor does not support deleting items")
