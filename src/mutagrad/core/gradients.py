"""Gradients on their way through the graph.

The gradient of a slice or a gather stays a patch, a region and its values, until it is added into a
buffer that the engine owns. That is why reading one row costs one row in backward too.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..backends import copies
from . import geometry
from .dtypes import Array
from .shapes import Shape
from .xp import ARRAYS, Namespace, Value

# One view op as it was applied: the op, its options, and the shapes of its source and its result.
Step = tuple[Any, tuple[Any, ...], Shape, Shape]
Path = tuple[Step, ...]
Put = Callable[[Namespace, Value, Value], None]  # adds values into a target, in place
Patch = tuple[Path, Put, Value]
HANDED_OVER = 4096  # elements: a smaller gradient is copied sooner than it is marked as the engine's own
SPENT = 1 << 20  # and one of this size outgrows the caches, so it pays to write the next over it


class NotViewable(RuntimeError):
    """The strides do not allow this view."""


def add_all(xp: Namespace, target: Value, values: Value) -> None:
    if xp is ARRAYS and target.size >= copies.LARGE:
        copies.add_to(target, values)
    else:
        target += values


def _apply(xp: Namespace, target: Value, path: Path, put: Put, values: Value) -> None:
    for position, (op, options, source_shape, shape) in enumerate(path):
        try:
            target = (op.forward if xp is ARRAYS else op)(target, *options)
        except NotViewable:  # the buffer is laid out differently from the tensor that was viewed
            part = xp.zeros(shape, xp.raw(target).dtype)
            _apply(xp, part, path[position + 1 :], put, values)
            target += op.undo(xp, part, source_shape, *options)
            return
    put(xp, target, values)


class Partial:
    """A gradient that is still being added up: a dense part, which the engine may own, and patches.

    It has one holder at a time, so `+` works in place.
    """

    __slots__ = ("dense", "dtype", "owned", "patches", "shape", "waiting", "xp")
    __array_ufunc__ = None  # array + Partial comes here

    def __init__(self, xp: Namespace, shape: Shape, dtype: np.dtype, dense: Value = None, owned: bool = False) -> None:
        self.xp, self.shape, self.dtype, self.dense, self.owned = xp, shape, dtype, dense, owned
        self.patches: list[Patch] = []
        self.waiting = 0  # elements in the patches

    def __add__(self, other: Any) -> Partial:
        if type(other) is not Partial:
            self._add_dense(other)
            return self
        if not self.owned and (other.owned or len(other.patches) > len(self.patches)):
            return other + self
        if other.dense is not None:
            self._add_dense(other.dense)
        if self.owned:
            for path, put, values in other.patches:
                _apply(self.xp, self.dense, path, put, values)
            return self
        self.patches += other.patches
        self.waiting += other.waiting
        if self.waiting > math.prod(self.shape):
            self.own()
        return self

    __radd__ = __add__

    def _add_dense(self, dense: Value) -> None:
        if self.dense is None:
            self.dense = dense
        elif not self.owned:
            total = self.xp.add(self.dense, dense)
            self.dense, self.owned = np.asarray(total) if self.xp is ARRAYS else total, True
        else:
            add_all(self.xp, self.dense, dense)

    def add_to(self, target: Value) -> None:
        if self.dense is not None:
            add_all(self.xp, target, self.dense)
        for patch in self.patches:
            _apply(self.xp, target, *patch)

    def own(self, strides: Shape | None = None) -> Value:
        """The whole gradient in a buffer that nothing else shares, with these strides if any are given."""
        xp, dense = self.xp, self.dense
        if self.owned and not self.patches and (strides is None or (xp is ARRAYS and dense.strides == strides)):
            return dense
        if dense is None or not (strides is None or geometry.same_strides(xp.raw(dense), strides)):
            zeros: Any = copies.zeros if xp is ARRAYS else np.zeros  # outside an op, a capture allows no kernel
            if strides is None:
                self.dense = xp.constant(zeros(self.shape, self.dtype))
            else:
                self.dense = xp.constant(geometry.zeros_strided(self.shape, strides, self.dtype, zeros))
            if xp is ARRAYS and dense is not None:
                copies.store(self.dense, dense)
            elif dense is not None:
                self.dense[...] = dense
        elif not self.owned:
            self.dense, self.owned = xp.clone(dense), True
            return self.own(strides)  # a copy closes any gaps that the strides ask for
        self.owned = True
        if self.patches:
            for patch in self.patches:
                _apply(xp, self.dense, *patch)
            self.patches, self.waiting = [], 0
        return self.dense

    def finish(self) -> Value:
        """The whole gradient, to be read only."""
        return self.own() if self.patches or self.dense is None else self.dense


def as_partial(xp: Namespace, grad: Any, owned: bool = False) -> Partial:
    if type(grad) is Partial:
        return grad
    array = xp.raw(grad)
    return Partial(xp, array.shape, array.dtype, array if xp is ARRAYS else grad, owned)


def handed(grad: Array) -> Partial:
    """An array that a rule has just made belongs to the engine, so `.grad` need not copy it."""
    return Partial(ARRAYS, grad.shape, grad.dtype, grad, True)


def patch(xp: Namespace, shape: Shape, path: Path, put: Put, values: Value) -> Partial:
    """A gradient of `shape` that is zero except where `put` adds `values` to the view at `path`."""
    array = xp.raw(values)
    grad = Partial(xp, shape, array.dtype)
    grad.patches.append((path, put, values))
    grad.waiting = array.size
    return grad


def through_view(xp: Namespace, grad: Any, step: Step) -> Any:
    """The gradient of a view's source, from the view's own."""
    op, options, shape, _ = step
    if type(grad) is not Partial:
        return op.undo(xp, grad, shape, *options) if op.dense else patch(xp, shape, (step,), add_all, grad)
    if not op.patchable:
        return op.undo(xp, grad.finish(), shape, *options)
    dense, grad.dense, grad.shape = grad.dense, None, shape
    if grad.patches:
        grad.patches = [((step, *path), put, values) for path, put, values in grad.patches]
    if dense is None:
        return grad
    if op.dense:
        grad.dense = op.undo(xp, dense, shape, *options)
        return grad
    grad.owned = False
    return grad + patch(xp, shape, (step,), add_all, dense)


def fit(xp: Namespace, grad: Value, edge: Any) -> Value:
    """Undo broadcasting and type promotion."""
    array = xp.raw(grad)
    if array.shape != edge._out_shape:
        grad = xp.sum_to_size(grad, edge._out_shape)
    return grad if array.dtype == edge._out_dtype else xp.cast(grad, edge._out_dtype)


class Bundle(dict[int, Any]):
    """The gradients of a node with several outputs, by position. Each arrives once."""

    def __add__(self, other: Bundle) -> Bundle:
        self.update(other)
        return self
