"""Handing gradients to users' hooks, and taking them back.

User code gets a dense gradient that nothing else shares, and that same tensor flows on, so an in-place
edit counts. The engine never writes to it again.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..core import dtypes
from ..core.gradients import Bundle, Partial, as_partial
from ..core.history import last_edge
from ..core.hooks import Extras
from ..core.leaves import AccumulateGrad, accumulate
from ..core.node import Fork, Node
from ..core.state import call_user, thread
from ..core.tensor import Tensor, wrap
from ..core.views import SeveralViews
from ..core.writes import CopySlices
from ..core.xp import ARRAYS, Namespace


def to_user(xp: Namespace, grad: Any, private: bool = True) -> Any:
    if grad is None or not (private or type(grad) is Partial):
        return grad
    dense = as_partial(xp, grad).own()
    if xp is ARRAYS:
        return wrap(dense)
    return dense.detach() if thread.state.only_captured else dense  # on arrays, it is no view


def from_user(xp: Namespace, tensor: Tensor | None) -> Any:
    return tensor._array if xp is ARRAYS and tensor is not None else tensor


def _checked(hook: Callable[..., Any], new: Any, shape: tuple[int, ...], dtype: Any) -> Tensor:
    name = getattr(hook, "__name__", repr(hook))
    if not isinstance(new, Tensor):
        raise TypeError(f"expected Variable, but hook returned '{type(new).__name__}'")
    if new._array.shape != shape:
        raise RuntimeError(
            f"hook '{name}' has changed the size of value, from {list(shape)} to {list(new._array.shape)}"
        )
    if new._array.dtype != dtype:
        raise RuntimeError(
            f"hook '{name}' has changed the type of value (was {dtypes.title(dtype)} "
            f"got {dtypes.title(new._array.dtype)})"
        )
    return new


def on_tensor(xp: Namespace, node: Node, extras: Extras, grad: Any) -> Any:
    """Run the hooks of the tensor whose gradient this is, and then `retain_grad`."""
    if extras.tensor_hooks:
        tensor = to_user(xp, grad)
        for hook in list(extras.tensor_hooks.values()):
            result = call_user(hook, tensor)
            tensor = _checked(hook, tensor if result is None else result, node._out_shape, node._out_dtype)
        grad = from_user(xp, tensor)
    for ref in extras.retained:
        keeper = ref()
        if keeper is not None and last_edge(keeper) is node:
            grad = grad.finish() if type(grad) is Partial else grad
            accumulate(xp, keeper, as_partial(xp, grad))
    return grad


def _filter(hooks: Sequence[Any], values: tuple[Any, ...], *more: Any) -> tuple[Any, ...]:
    """Pass a tuple of gradients through hooks that may replace it."""
    forms = [None if value is None else (value._array.shape, value._array.dtype) for value in values]
    for hook in hooks:
        result = call_user(hook, values, *more)
        if result is not None and not isinstance(result, tuple):
            raise TypeError(f"expected tuple, but hook returned '{type(result).__name__}'")
        if result is not None and len(result) != len(values):
            raise RuntimeError(
                f"hook has returned an incorrect number of values (got {len(result)}, but expected {len(values)})"
            )
        values = values if result is None else result
        for value, form in zip(values, forms):
            if value is not None:
                if form is None:
                    raise RuntimeError("can't replace a None gradient with a non-None value")
                _checked(hook, value, *form)
    return values


def before_node(xp: Namespace, node: Node, extras: Extras, grad: Any) -> tuple[Any, tuple[Any, ...]]:
    """The gradient after the node's pre-hooks, and the same as the tuple that its post-hooks will see."""
    parts = [grad.get(position) for position in range(len(node._outputs))] if isinstance(node, Fork) else [grad]
    outputs = _filter(list(extras.pre_hooks.values()), tuple(to_user(xp, part) for part in parts))
    parts = [from_user(xp, output) for output in outputs]
    return Bundle(enumerate(parts)) if isinstance(node, Fork) else parts[0], outputs


def after_node(xp: Namespace, node: Node, extras: Extras, grads: Sequence[Any], outputs: tuple[Any, ...]) -> list[Any]:
    inputs = _filter(list(extras.post_hooks.values()), tuple(to_user(xp, grad) for grad in grads), outputs)
    return [from_user(xp, tensor) for tensor in inputs]


def after_accumulation(node: Node) -> None:
    leaf = node.variable if type(node) is AccumulateGrad else None
    if leaf is not None and leaf._meta is not None and leaf._meta.requires_grad and leaf._meta.after_hooks:
        for hook in list(leaf._meta.after_hooks.values()):
            if call_user(hook, leaf) is not None:
                raise RuntimeError("Tensor post accumulate grad hooks should return None.")


def is_plain(node: Node) -> bool:
    """Whether backward runs no code of the user's here."""
    if isinstance(node, CopySlices) and not is_plain(node._kept[0]):
        return False
    extras: Extras | None = node._extras
    hooked = extras is not None and (extras.tensor_hooks or extras.pre_hooks or extras.post_hooks)
    return not hooked and (isinstance(node, SeveralViews) or not isinstance(node, Fork))
