"""Ops that take any number of tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

from .dtypes import Array
from .gradients import fit
from .history import edge_of
from .node import Edges, Node
from .op import output_class, saved_option
from .state import thread
from .tensor import PLAIN, Tensor, new
from .xp import Namespace, provide


class VariadicNode(Node):
    __slots__ = ("_options", "_shapes")
    _op: ClassVar[Variadic]
    _options: tuple[Any, ...]
    _shapes: list[tuple[int, ...]]

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        grads = self._op.rule(xp, grad, self._shapes, *self._options)
        return [edge and fit(xp, part, edge) for part, edge in zip(grads, edges)]


class Variadic:
    """A linear op on any number of tensors, such as `cat`. Its one rule gives all their gradients.

    It has one option: `forward(arrays, option)` and `rule(xp, g, shapes, option)`.
    """

    def __init__(self, name: str, forward: Callable[..., Array], rule: Callable[..., Any], option: str) -> None:
        self.name, self.forward, self.rule = name, forward, rule
        members = {f"_saved_{option}": property(partial(saved_option, 0))}
        node = name.title().replace("_", "") + "Backward0"
        self.node_class = type(node, (VariadicNode,), {"__slots__": (), "_op": self, **members})
        provide(name, forward, self.__call__)

    def __call__(self, tensors: tuple[Tensor, ...], option: Any) -> Tensor:
        state = thread.state
        if state.intercepted:
            return state.intercept(self, self.__call__, (tensors, option))
        arrays, plain, tracked = [], True, False
        for tensor in tensors:
            arrays.append(tensor._array)
            if tensor._node is not None:
                tracked = True
            if type(tensor) not in PLAIN:
                plain = False
        result = new(Tensor if plain else output_class(tensors))  # `wrap`, written out
        result._array = out = state.fresh_context().run(self.forward, arrays, option)
        result._saved = state.blank
        result._node = result._storage = result._view = result._meta = None
        if tracked and state.recording and any(edges := tuple(map(edge_of, tensors))):
            result._node = node = self.node_class(edges, out.shape, out.dtype)
            node._options, node._shapes = (option,), [array.shape for array in arrays]
        return result
