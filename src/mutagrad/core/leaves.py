"""Leaves, and the node that adds gradients into their `.grad`."""

from __future__ import annotations

import weakref
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

from numpy import ndarray

from ..backends.copies import LARGE, copied
from ..backends.lock import LOCK
from . import geometry
from .capture import no_batching
from .gradients import Partial, as_partial
from .hooks import Extras, Hooks
from .lines import Line
from .node import Edges, Node, next_order
from .protection import announce_write
from .state import thread
from .storage import gone
from .tensor import Tensor, wrap
from .xp import ARRAYS, Namespace


class Meta:
    """The autograd state that most tensors never need."""

    __slots__ = (
        "accumulator",
        "after_hooks",
        "grad",
        "grad_dtype",
        "hooks",
        "line",
        "requires_grad",
        "retains_grad",
    )

    def __init__(self) -> None:
        self.grad: Tensor | None = None
        self.grad_dtype: Any = ...  # the tensor's own; None allows any
        self.requires_grad = False  # true for a leaf only
        self.retains_grad = False
        self.line: Line | None = None  # where it became a leaf
        self.accumulator: Callable[[], AccumulateGrad | None] = gone  # the graph owns it, not the leaf
        self.hooks: Hooks | None = None
        self.after_hooks: Hooks | None = None


def meta_of(tensor: Tensor) -> Meta:
    if tensor._meta is None:
        tensor._meta = Meta()
    return tensor._meta


# A hook can tell when its leaf's gradient arrives, so while any exist the engine works out the exact time.
HOOKED: weakref.WeakSet[AccumulateGrad] = weakref.WeakSet()


class AccumulateGrad(Node):
    """Adds a gradient into a leaf's `.grad`."""

    __slots__ = ("_leaf", "_moved")
    _takes_partial = True
    _prefix = "torch::autograd::"

    def __init__(self, leaf: Tensor, line: Any) -> None:
        array = leaf._array
        self._edges, self._out_shape, self._out_dtype = (), array.shape, array.dtype
        self._kept, self._extras = (), None
        self._order, self._line = next_order(), line
        self._leaf: Any = leaf
        self._moved = False

    @property
    def variable(self) -> Any:
        """The leaf. Once its `.grad` has a history, only while the program still holds it."""
        leaf = self._leaf
        return leaf() if type(leaf) is weakref.ref else leaf

    def _with_extras(self) -> Extras:
        if self._extras is None:
            self._extras = Extras()
            HOOKED.add(self)
            if (leaf := self.variable) is not None:
                meta = meta_of(leaf)
                if meta.hooks is None:
                    meta.hooks = OrderedDict()
                self._extras.tensor_hooks = meta.hooks
        return self._extras

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        leaf = self._leaf
        if type(leaf) is weakref.ref:
            leaf = leaf()
        if self._moved:
            raise RuntimeError("leaf variable has been moved into the graph interior")
        if leaf is not None and leaf._meta.requires_grad and not (type(grad) is ndarray and _started(leaf, grad)):
            accumulate(xp, leaf, as_partial(xp, grad))
        return ()


def new_accumulator(leaf: Tensor, meta: Meta) -> AccumulateGrad:
    fresh = AccumulateGrad(leaf, meta.line)
    with LOCK:
        node = meta.accumulator()  # another thread may have been quicker
        if node is None:
            node, meta.accumulator = fresh, weakref.ref(fresh)
            if meta.hooks or meta.after_hooks:
                node._with_extras()
    return node


def forget_accumulator(leaf: Tensor) -> None:
    """The leaf changed shape or dtype, so new graphs need a new node for it."""
    meta_of(leaf).accumulator = gone


def set_grad(tensor: Tensor, grad: Tensor | None) -> None:
    meta = tensor._meta or meta_of(tensor)
    meta.grad = grad
    if grad is not None and grad._node is not None and (node := meta.accumulator()):
        node._leaf = weakref.ref(tensor)  # or leaf, grad, its history and this node would be a cycle


def _started(leaf: Tensor, grad: ndarray) -> bool:
    """Make a copy of an array the leaf's first `.grad`, if nothing about that is unusual."""
    array, meta = leaf._array, leaf._meta or meta_of(leaf)
    if meta.grad_dtype is not ... or grad.dtype is not array.dtype:
        return False
    if meta.grad is not None or grad.shape != array.shape or not array.flags.c_contiguous:
        return False
    first = wrap(grad.copy() if grad.size < LARGE else copied(grad, "C"))
    with LOCK:
        if meta.grad is None:
            meta.grad = first
    return meta.grad is first


def accumulate(xp: Namespace, tensor: Tensor, grad: Partial) -> None:
    """Add into `tensor.grad`, which never shares memory with anything else."""
    if xp is not ARRAYS:
        no_batching()
    array, meta = tensor._array, tensor._meta or meta_of(tensor)
    if grad.shape != array.shape or (meta.grad is not None and meta.grad._array.shape != array.shape):
        raise RuntimeError(
            f"a tensor changed its shape to {list(array.shape)} after its gradient was started. Set its "
            ".grad to None after replacing its .data, and run the forward pass again."
        )
    dtype = array.dtype if meta.grad_dtype is ... or meta.grad_dtype is None else meta.grad_dtype.numpy
    if grad.dtype != dtype:
        grad = as_partial(xp, xp.cast(grad.finish(), dtype))
    with LOCK:
        old = meta.grad
        if old is None:
            alike = dtype == array.dtype and (array.flags.forc or geometry.is_dense(array))
            total = grad.own(array.strides if alike else geometry.dense_strides(array.shape, dtype.itemsize))
        elif xp is not ARRAYS and not thread.state.only_captured:
            total = (grad + old).own()
        elif not old._array.flags.writeable or geometry.overlaps_itself(old._array):
            total = (grad + (old._array if xp is ARRAYS else old)).own()
        elif xp is ARRAYS:
            announce_write(old)
            return grad.add_to(old._array)
        else:
            return grad.add_to(old)
        if xp is ARRAYS:
            meta.grad = wrap(total)
        else:
            set_grad(tensor, total.detach() if thread.state.only_captured else total)  # on arrays, it is no view
