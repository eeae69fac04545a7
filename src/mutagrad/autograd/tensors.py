"""The part of Tensor that is about gradients."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

from ..core import dtypes, history
from ..core.capture import refuse
from ..core.history import edge_of, grad_fn_of, is_parameter, set_edge, set_requires_grad
from ..core.hooks import RemovableHandle, register
from ..core.leaves import forget_accumulator, meta_of, set_grad
from ..core.lines import warn
from ..core.node import Node
from ..core.protection import announce_swap
from ..core.registry import attribute, function_and_method, method
from ..core.state import thread
from ..core.storage import INFERENCE, Counter
from ..core.tensor import DERIVED, Tensor, alias, check_tensor, result_class, storage_of
from . import differentiate
from .duals import levels, refuse_dual
from .engine import ExecutionEngine


def requires_grad(self: Tensor) -> bool:
    """Whether gradients are computed for this tensor."""
    return history.requires_grad(self)


def _set_flag(self: Tensor, wanted: bool) -> None:
    if not isinstance(wanted, bool):
        raise RuntimeError("requires_grad must be a bool")
    if self._node is not None and grad_fn_of(self) is not None:
        raise RuntimeError(
            "you can only change requires_grad flags of leaf variables. To use a computed tensor without "
            "its history, detach() it."
        )
    set_requires_grad(self, wanted)


attribute(requires_grad, _set_flag)


@method()
def requires_grad_(self: Tensor, requires_grad: bool = True) -> Tensor:
    """Start or stop computing gradients for this leaf."""
    if requires_grad is not True or grad_fn_of(self) is None:
        _set_flag(self, requires_grad)
    return self


@attribute
def grad_fn(self: Tensor) -> Node | None:
    """The node that made this tensor, or None for a leaf."""
    return grad_fn_of(self)


@attribute
def is_leaf(self: Tensor) -> bool:
    """Whether the tensor has no history."""
    return grad_fn_of(self) is None


@attribute
def output_nr(self: Tensor) -> int:
    """Which of its node's outputs this tensor is."""
    edge = None if is_parameter(self) else edge_of(self)
    return 0 if edge is None else edge._public()[1]


def grad(self: Tensor) -> Tensor | None:
    """The gradient that backward has added up, for a leaf or after `retain_grad()`."""
    meta = self._meta
    if meta is not None and (meta.requires_grad or meta.retains_grad or meta.grad is not None):
        return meta.grad
    if grad_fn_of(self) is not None:
        warn(
            "The .grad attribute of a Tensor that is not a leaf Tensor is being accessed. Backward does not "
            "fill it, unless you call .retain_grad() on the tensor first."
        )
    return None


def _assign_grad(self: Tensor, value: Tensor | None) -> None:
    if value is None and self._meta is not None:
        self._meta.grad = None
        return
    if value is not None:
        if not isinstance(value, Tensor):
            raise TypeError(f"assigned grad expected to be a Tensor or None but got grad of type {type(value)}")
        if value is self:
            raise RuntimeError("can't assign Variable as its own grad")
        if grad_dtype(self) not in (None, value.dtype):
            raise RuntimeError(
                f"attempting to assign a gradient with dtype '{value.dtype}' to a tensor with grad_dtype "
                f"'{grad_dtype(self)}'. Set grad_dtype to None to allow any."
            )
        if value._array.shape != self._array.shape:
            raise RuntimeError(
                f"attempting to assign a gradient of size '{list(value.shape)}' to a tensor of size "
                f"'{list(self.shape)}'. Please ensure that the gradient and the tensor are the same size"
            )
    set_grad(self, value)


attribute(grad, _assign_grad, deleter=lambda self: set_grad(self, None))


def grad_dtype(self: Tensor) -> dtypes.dtype | None:
    """The dtype of `.grad`: at first the tensor's own. None allows any."""
    return self.dtype if self._meta is None or self._meta.grad_dtype is ... else self._meta.grad_dtype


def _set_grad_dtype(self: Tensor, dtype: dtypes.dtype | None) -> None:
    meta_of(self).grad_dtype = dtype and dtypes.from_numpy(dtypes.to_numpy(dtype))


attribute(grad_dtype, _set_grad_dtype)


@method()
def backward(
    self: Tensor,
    gradient: Tensor | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Tensor | Sequence[Tensor] | None = None,
) -> None:
    """Add this tensor's gradient into the `.grad` of every leaf. See `autograd.backward`."""
    given = gradient if gradient is None or isinstance(gradient, (Tensor, tuple, list)) else (gradient,)
    differentiate.backward(self, given, retain_graph, create_graph, None, inputs)


@method()
def retain_grad(self: Tensor) -> None:
    """Have backward fill the `.grad` of this non-leaf."""
    if not history.requires_grad(self):
        raise RuntimeError("can't retain_grad on Tensor that has requires_grad=False")
    if grad_fn_of(self) is not None and not retains_grad(self):
        meta_of(self).retains_grad = True
        set_edge(self, edge_of(self))


@attribute
def retains_grad(self: Tensor) -> bool:
    """Whether `retain_grad()` was called on this non-leaf."""
    return self._meta is not None and self._meta.retains_grad


@method()
def register_hook(self: Tensor, hook: Callable[[Tensor], Tensor | None]) -> RemovableHandle:
    """Call `hook(grad)` when this tensor's gradient is complete. It may edit it, or return another."""
    edge = edge_of(self)
    if edge is None:
        raise RuntimeError("cannot register a hook on a tensor that doesn't require gradient")
    return register(edge._with_extras().tensor_hooks, hook)


@method()
def register_post_accumulate_grad_hook(self: Tensor, hook: Callable[[Tensor], None]) -> RemovableHandle:
    """Call `hook(leaf)` each time backward has added to this leaf's `.grad`."""
    edge = edge_of(self)
    if edge is None:
        raise RuntimeError("cannot register a hook on a tensor that doesn't require gradient")
    if not is_parameter(self):
        raise RuntimeError("post accumulate grad hooks cannot be registered on non-leaf tensors")
    edge._with_extras()
    meta = meta_of(self)
    if meta.after_hooks is None:
        meta.after_hooks = OrderedDict()
    return register(meta.after_hooks, hook)


@function_and_method()
def detach(input: Tensor) -> Tensor:
    """A tensor with the same memory and version counter, and no history."""
    return alias(input, input._array, result_class(input))


@function_and_method()
def detach_(input: Tensor) -> Tensor:
    """Drop this tensor's history, making it a leaf that does not require grad."""
    if input._view is not None:
        raise RuntimeError("Can't detach views in-place. Use detach() instead.")
    set_requires_grad(input, False)
    for level in levels():
        level.forget(input)
    input._node = None
    if input._meta is not None:
        input._meta.retains_grad = False
    return input


def data(self: Tensor) -> Tensor:
    """A tensor with the same memory, no history, and a version counter of its own."""
    result = detach(self)
    result._counter = Counter()
    return result


def _replace_data(self: Tensor, value: Tensor) -> None:
    if not isinstance(value, Tensor):
        raise TypeError(f"Variable data has to be a tensor, but got {type(value).__name__}")
    old, new = self._array, value._array
    if new is old:
        return
    if is_parameter(self) and new.dtype.kind in "biu":
        raise RuntimeError("data set to a tensor that requires gradients must be floating point or complex dtype")
    edge = grad_fn_of(self) and edge_of(self)
    if (old.shape, old.dtype) != (new.shape, new.dtype):
        if edge is not None:
            raise RuntimeError(
                "the .data of a tensor with a history can only be replaced by one of the same shape and "
                "dtype, or its gradient would not fit. detach() it first."
            )
        forget_accumulator(self)
    refuse_dual(self, "an assignment to .data")
    refuse("it gives a tensor other memory, by assigning to .data")
    announce_swap(self)
    if self._view is not None and storage_of(value) is self._storage and old.dtype == new.dtype:
        self._array, self._view.block = new, None  # still a view of its base, by a path that has to be found anew
        return
    self._array, self._storage, self._view = new, storage_of(value), None
    self._node = DERIVED if is_parameter(self) else edge


attribute(data, _replace_data)


@attribute
def _base(self: Tensor) -> Tensor | None:
    """The tensor that this one is a view of, or None."""
    _is_view(base := self)
    while base._view is not None:
        base = base._view.base
    return None if base is self else base


@method()
def _is_view(self: Tensor) -> bool:
    """Whether this tensor is a view of another."""
    if thread.state.capture is not None:
        thread.state.capture.locate(self)
    return self._view is not None


@function_and_method()
def is_inference(input: Tensor) -> bool:
    """Whether the tensor was made under `inference_mode`."""
    return input._saved is INFERENCE


class _VariableType(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Tensor)


class Variable(metaclass=_VariableType):
    """PyTorch's old wrapper. `Variable(t)` is `t.detach()`, and every tensor counts as one."""

    _execution_engine = ExecutionEngine()

    def __new__(  # type: ignore[misc]
        cls, data: Tensor, requires_grad: bool = False, volatile: bool = False
    ) -> Tensor:
        check_tensor(data, "Variable", "data")
        if volatile:
            warn("volatile was removed and now has no effect. Use `with torch.no_grad():` instead.")
        return requires_grad_(detach(data), requires_grad)
