"""Working with the graph itself: its nodes and edges, and how it saves tensors."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..core.history import edge_of, requires_grad
from ..core.hooks import RemovableHandle
from ..core.node import Node
from ..core.packing import Packed
from ..core.protection import bump_version
from ..core.state import thread
from ..core.tensor import Tensor
from .differentiate import GradientEdge, get_gradient_edge
from .grad_mode import _Mode
from .inspection import NodeInfo, SavedValue, Site, inspect

__all__ = [
    "GradientEdge", "Node", "NodeInfo", "SavedValue", "Site", "allow_mutation_on_saved_tensors", "get_gradient_edge",
    "increment_version", "inspect", "register_multi_grad_hook", "save_on_cpu", "saved_tensors_hooks",
]  # fmt: skip


class saved_tensors_hooks:
    """In this block, each tensor saved for backward goes through `pack_hook`, and later `unpack_hook`."""

    def __init__(self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]) -> None:
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook
        self._before: list[dict[str, Any]] = []

    def __enter__(self) -> None:
        packer = functools.partial(Packed, self.pack_hook, self.unpack_hook)
        self._before.append(thread.state.update(packer=packer))

    def __exit__(self, *error: object) -> None:
        thread.state.update(**self._before.pop())


class save_on_cpu(saved_tensors_hooks):
    """Keep saved tensors in the CPU's memory, where they already are. The arguments are hints for a GPU."""

    def __init__(self, pin_memory: bool = False, device_type: str = "cuda") -> None:
        super().__init__(Tensor.cpu, Tensor.cpu)


class allow_mutation_on_saved_tensors(_Mode):
    """PyTorch's switch for what mutagrad does anyway. As there, it covers updates of parameters too."""

    _changes = {"strict": False, "allow_stale": True}  # noqa: RUF012


def increment_version(tensor: Tensor | Iterable[Tensor]) -> None:
    """Count a write that was made behind autograd's back."""
    for item in (tensor,) if isinstance(tensor, Tensor) else tensor:
        if not item.is_inference():
            bump_version(item)


class _Handles(RemovableHandle):
    def __init__(self, handles: Sequence[RemovableHandle]) -> None:
        super().__init__()
        self._handles = handles

    def remove(self) -> None:
        for handle in self._handles:
            handle.remove()


def register_multi_grad_hook(
    tensors: Sequence[Tensor], fn: Callable[[Any], None], *, mode: str = "all"
) -> RemovableHandle:
    """Call `fn` once in each backward pass that reaches `tensors`.

    With mode "all" it gets their gradients, None for those not reached. With "any" it gets the first to arrive.
    """
    if mode not in ("all", "any"):
        raise ValueError(f"Expects mode to be one of ('all', 'any') but got {mode}")
    tracked = {position: tensor for position, tensor in enumerate(tensors) if requires_grad(tensor)}
    edges = [edge_of(tensor) for tensor in tracked.values()]
    # A leaf's node has to be kept alive. Any other holds this hook, and would form a cycle.
    refs = [(lambda e=edge: e) if edge and not edge._edges else weakref.ref(edge) for edge in edges]
    count = len(tensors)
    arrived: weakref.WeakKeyDictionary[Any, dict[int, Tensor]] = weakref.WeakKeyDictionary()

    def hook(position: int, grad: Tensor) -> None:
        backward = thread.state.backward
        grads = arrived.setdefault(backward, {})
        grads[position] = grad
        if mode == "any":
            if len(grads) == 1:
                fn(grad)
        elif len(grads) == sum(backward.will_visit(ref()) for ref in refs):
            fn([grads.get(position) for position in range(count)])

    return _Handles([t.register_hook(functools.partial(hook, position)) for position, t in tracked.items()])
