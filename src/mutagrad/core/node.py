"""The graph. An edge is simply the node that receives a tensor's gradient.

Fields start with an underscore because a custom Function's `ctx` is a node, and users set attributes on it.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar

import numpy as np

from .gradients import Bundle, Partial
from .hooks import Extras, RemovableHandle, register
from .lines import Line, user_line
from .shapes import Shape
from .xp import TENSORS, Namespace

# Newer nodes get lower numbers. Edges only point to older nodes, so lowest first is a valid order.
next_order: Callable[[], int] = itertools.count(0, -1).__next__

Edges = Sequence["Node | None"]
NODE_CLASSES: list[type[Node]] = []


class Freed:
    """Takes the place of a node's saved values once a backward pass has released them."""

    def __init__(self, line: Line) -> None:
        self.line = line


class Node:
    """One step of the backward pass, as `Tensor.grad_fn` shows it."""

    __slots__ = ("__weakref__", "_edges", "_extras", "_kept", "_line", "_order", "_out_dtype", "_out_shape")
    _edges: tuple[Node | None, ...]
    _kept: Any  # what backward reads and then frees; empty if there is nothing; or Freed
    _extras: Extras | None

    _takes_partial: ClassVar[bool] = False  # `_backward` accepts a gradient that is still in patches
    _overwrites: ClassVar[bool] = False  # the gradient of its first input is zero
    _prefix: ClassVar[str] = ""

    def __init_subclass__(cls) -> None:
        if "__slots__" in vars(cls):  # not the classes of custom Functions, which may come and go
            NODE_CLASSES.append(cls)

    def __init__(self, edges: tuple[Node | None, ...], shape: Shape, dtype: np.dtype, line: Line | None = None) -> None:
        self._edges, self._out_shape, self._out_dtype = edges, shape, dtype
        self._kept, self._extras = (), None
        self._order = next_order()
        self._line = line or user_line()

    def _spend(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        """`_backward`, from a `Partial`, whose memory the result may take over if the engine owns it."""
        return self._backward(xp, grad.finish(), edges)

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        """The gradient for each of `edges`, which are the node's own or None. Where the edge is None, so is that."""
        raise NotImplementedError

    def _holdings(self) -> list[tuple[str, Any]]:
        """What it holds for backward, by name."""
        return []

    def _public(self) -> tuple[Node | None, int]:
        """This edge as PyTorch would show it: a node, and which of its outputs."""
        return self, 0

    def _with_extras(self) -> Extras:
        if self._extras is None:
            self._extras = Extras()
        return self._extras

    def _result_edge(self, position: int = 0) -> Node:
        """The history of an output that this node saved. After a write to a view, that is the base's."""
        wrapper = self._extras and self._extras.wrapper()
        return wrapper._view_edge() if wrapper else self._own_edge(position)

    def _own_edge(self, position: int) -> Node:
        return self

    @property
    def next_functions(self) -> tuple[tuple[Node | None, int], ...]:
        """For each differentiable input: the node that gets its gradient, and which of its outputs it is."""
        return tuple((None, 0) if edge is None else edge._public() for edge in self._edges)

    @property
    def metadata(self) -> dict[Any, Any]:
        """A dictionary for the user's own notes."""
        return self._with_extras().metadata

    def name(self) -> str:
        """The name of the node's class."""
        return self._prefix + type(self).__name__

    def register_prehook(self, hook: Callable[..., Any]) -> RemovableHandle:
        """Call `hook(grad_outputs)` before this node runs. It may return replacements."""
        return register(self._with_extras().pre_hooks, hook)

    def register_hook(self, hook: Callable[..., Any]) -> RemovableHandle:
        """Call `hook(grad_inputs, grad_outputs)` after this node has run. It may return new grad_inputs."""
        return register(self._with_extras().post_hooks, hook)

    def __call__(self, *grads: Any) -> Any:
        """Run this one node on the gradients of its outputs."""
        expected = len(self._outputs) if isinstance(self, Fork) else 1
        if len(grads) != expected:
            raise TypeError(f"expected {expected} arguments, got {len(grads)} instead")
        given = Bundle(enumerate(grads)) if isinstance(self, Fork) else grads[0]
        results = [g.finish() if type(g) is Partial else g for g in self._backward(TENSORS, given, self._edges)]
        return results[0] if len(results) == 1 else tuple(results)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} object at {id(self):#x}>"

    def __reduce__(self) -> Any:
        raise TypeError(f"cannot pickle '{type(self).__name__}' object")


class Fork(Node):
    """A node with several outputs. Its gradient is a Bundle, gathered by one Output for each."""

    __slots__ = ("_outputs",)
    _outputs: Sequence[Any]


class Output(Node):
    """The edge to one output of a Fork, so that the engine only ever sees one gradient for each node."""

    __slots__ = ("_position",)
    _takes_partial = True

    def __init__(self, fork: Fork, position: int, shape: Shape, dtype: np.dtype) -> None:
        self._edges, self._out_shape, self._out_dtype, self._position = (fork,), shape, dtype, position
        self._kept, self._extras, self._order, self._line = (), None, next_order(), fork._line

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        return (Bundle({self._position: grad}),)

    def _public(self) -> tuple[Node | None, int]:
        return self._edges[0], self._position


class DeadEnd(Node):
    """The edge of a view made under `no_grad`: it requires grad, and its gradient goes nowhere."""

    __slots__ = ()
    _takes_partial = True

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        return ()

    def _public(self) -> tuple[Node | None, int]:
        return None, 0


def reachable(roots: Iterable[Node], oldest: float = float("inf")) -> set[Node]:
    """Every node that these lead to, as far back as the order `oldest`."""
    seen = set(roots)
    waiting = list(seen)
    while waiting:
        for edge in waiting.pop()._edges:
            if edge is not None and edge not in seen and edge._order <= oldest:
                seen.add(edge)
                waiting.append(edge)
    return seen
