"""Saving a tensor for backward, and getting it back as an array or as a tensor with its history."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from weakref import ref

import numpy as np

from . import errors, geometry
from .dtypes import Array
from .history import edge_of, is_parameter
from .node import Node
from .state import thread
from .storage import BLANK, INFERENCE, Counter, Saved, Storage, constant
from .tensor import Tensor, enrol, on_storage, storage_of

UNUSED = constant(False)  # in place of a value that no wanted gradient reads


def save(tensor: Tensor) -> Saved:
    """A reference to the tensor's present value. All ops that save it between two writes share one."""
    array, storage = tensor._array, tensor._storage
    if storage is None:
        if tensor._saved.array is array:
            return tensor._saved
        saved = Saved()
        saved.array, saved.tensor, saved.storage = array, ref(tensor), None
        if tensor._saved is BLANK and tensor._storage is None:  # no other thread got in between
            tensor._saved = saved
            return saved
    elif storage.readers:
        try:
            last = storage.readers[-1]()
        except IndexError:  # another thread emptied the list
            last = None
        if (
            last is not None
            and last.array is array
            and last.checked
            and last.counter is (counter := tensor._counter)
            and last.version == counter.version
        ):
            if (owner := last.tensor()) is None:  # as when `create_graph` saves what it has just unpacked
                last.tensor = ref(owner := tensor)
            if owner is tensor:
                return last
    return save_apart(tensor)


def arrays_of(indices: tuple[Tensor | None, ...]) -> tuple[Array, ...]:
    return tuple([None if item is None else item._array for item in indices])


def save_other(operand: Any, value: Any, keep: Callable[[Tensor], Any] = save) -> Any:
    """For an operand that is None, a tuple of index tensors, or a number that became the array `value`."""
    if type(operand) is tuple:
        return tuple([None if item is None else keep(item) for item in operand])
    if operand is None:
        return UNUSED
    return constant(value if value.flags.writeable else value.copy())  # short paths share their numbers, read-only


def save_apart(tensor: Tensor, checked: bool = True) -> Saved:
    """Like `save`, but not shared. `checked` is false where PyTorch would not notice a write."""
    if tensor._saved is INFERENCE:
        reason = f"Inference tensors cannot be saved for backward, and {errors.describe(tensor)} is one."
        raise errors.refused(reason, "clone() it outside inference mode, or make it under no_grad instead.")
    storage, saved = storage_of(tensor), Saved()
    saved.array, saved.tensor = tensor._array, ref(tensor)
    if storage.lease() is None:
        enrol(saved, storage, tensor._counter, checked)
        return saved
    # NumPy can write to this memory unseen, so the copy cannot wait.
    saved.watch(tensor._counter, checked)
    if thread.state.strict:
        saved.original = tensor._array
    copy = geometry.compact_copy(tensor._array)
    saved.move(Storage(copy), copy)
    return saved


def hold(saved: Saved, tensor: Tensor) -> Saved:
    """Keep the tensor itself too, for users who expect that very object back.

    Any write that could close a cycle lets go of it. A write beside a view would not, and a leaf has its own node.
    """
    if saved.array is not None and tensor._view is None and not is_parameter(tensor):
        saved.tensor = lambda: tensor
    return saved


def save_version(tensor: Tensor) -> Saved:
    """For a value that PyTorch saves and no rule reads: the version check, at no cost in memory."""
    storage_of(tensor)
    saved = constant(None)
    saved.watch(tensor._counter)
    return saved


def read(saved: Any, node: Node, edge: Node | None) -> Array:
    """The array that `node` saved, or the error that says why it is gone."""
    if type(saved) is not Saved:
        if type(saved) is tuple:
            return tuple([item and read(item, node, None) for item in saved])
        return saved.fetch(node, edge)._array
    if saved.array is not None:
        return saved.array
    if write := saved.refused_by():
        if not errors.note_overwrite(write, node):
            raise errors.overwritten(saved, write, node, edge)
    elif saved.warns:
        errors.warn_unseen(saved, saved.rescue, node, edge)
    elif saved.original is not None and not np.array_equal(saved.original, saved.memory, equal_nan=True):
        errors.warn_unseen(saved, None, node, edge)
    return saved.memory


def unpack(saved: Any, node: Node, edge: Node | None, is_input: bool = True) -> Any:
    """What `node` saved, as a tensor with the history that it had then. An untouched input is itself."""
    if type(saved) is not Saved:
        if type(saved) is tuple:
            return tuple([item and unpack(item, node, None) for item in saved])
        return saved.fetch(node, edge)
    array, tensor = read(saved, node, edge), saved.tensor()
    if array is None:  # only its version was kept
        return None
    if is_input and tensor is not None and tensor._array is array and _has_edge(tensor, edge):
        return tensor
    if saved.storage is None:
        if tensor is not None:
            storage_of(tensor)  # enrols it
        else:
            enrol(saved, Storage(array), Counter())
    assert saved.storage is not None
    result = on_storage(array, saved.storage, saved.counter if saved.array is not None else None)
    result._node, result._saved = edge, BLANK
    return result


def _has_edge(tensor: Tensor, edge: Node | None) -> bool:
    view = tensor._view
    return (view is None or view.version == tensor._counter.version) and edge_of(tensor) is edge
