"""A tensor's place in the graph."""

from __future__ import annotations

import weakref
from typing import Any

from .leaves import AccumulateGrad, meta_of, new_accumulator
from .lines import user_line
from .node import Node
from .state import thread
from .storage import INFERENCE, WeakList
from .tensor import DERIVED, Tensor, storage_of


def edge_of(tensor: Tensor) -> Node | None:
    """The node that receives the gradient of the tensor's present value."""
    node = tensor._node
    if node is not DERIVED:
        return node
    meta = tensor._meta
    if meta is not None and meta.requires_grad:
        return meta.accumulator() or new_accumulator(tensor, meta)
    view: Any = tensor._view
    if view.version != tensor._counter.version:
        view.follow_base(tensor)
    return view.node


def is_parameter(tensor: Tensor) -> bool:
    """Whether it is a leaf that requires grad."""
    return tensor._meta is not None and tensor._meta.requires_grad


def requires_grad(tensor: Tensor) -> bool:
    if tensor._node is not DERIVED:
        return tensor._node is not None
    view = tensor._view
    if view is None or (tensor._meta is not None and tensor._meta.requires_grad):
        return True
    if view.node is not None and view.version == tensor._counter.version:
        return True
    return view.base._node is not None and requires_grad(view.base)


def grad_fn_of(tensor: Tensor) -> Node | None:
    edge = None if is_parameter(tensor) else edge_of(tensor)
    return None if edge is None or type(edge) is AccumulateGrad else edge._public()[0]


def last_edge(tensor: Tensor) -> Node | None:
    """The edge of a non-leaf, without bringing a view up to date."""
    return tensor._node if tensor._view is None else tensor._view.node


def set_edge(tensor: Tensor, edge: Node | None) -> None:
    """Give a non-leaf a new history. Its hooks stay with the old value, but `retain_grad` follows it."""
    if tensor._view is None:
        tensor._node = edge
    else:
        tensor._view.node, tensor._view.version = edge, tensor._counter.version
    if edge is not None and tensor._meta is not None and tensor._meta.retains_grad:
        edge._with_extras().retained.append(weakref.ref(tensor))


def set_requires_grad(tensor: Tensor, wanted: bool) -> None:
    """Turn a tensor with no history into a leaf that requires grad, or back."""
    if wanted == is_parameter(tensor):
        return
    if wanted and tensor._array.dtype.kind in "biu":
        raise RuntimeError("Only Tensors of floating point and complex dtype can require gradients")
    if wanted and tensor._saved is INFERENCE and not thread.state.inference:
        raise RuntimeError("Setting requires_grad=True on inference tensor outside InferenceMode is not allowed.")
    meta = meta_of(tensor)
    meta.requires_grad = wanted
    tensor._node = DERIVED if wanted or tensor._view is not None else None
    if wanted and meta.line is None:
        meta.line = user_line()
        storage_of(tensor)
        counter = tensor._counter
        if counter.leaves is None:
            counter.leaves = WeakList()
        counter.leaves.add(tensor)
