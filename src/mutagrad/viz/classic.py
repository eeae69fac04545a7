"""`make_dot`: every node and tensor, drawn as users of torchviz expect."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..autograd.graph import Node
from ..core.foreign import refuse_pytorchs
from ..core.tensor import Tensor
from .render import Graph, label

PREFIX = "_saved_"


def _saved(node: Node) -> Iterator[tuple[str, Any]]:
    for attribute in dir(node):
        if attribute.startswith(PREFIX):
            yield attribute.removeprefix(PREFIX), getattr(node, attribute)


def _tensors_in(name: str, value: Any) -> Iterator[tuple[str, Tensor]]:
    if isinstance(value, Tensor):
        yield name, value
    elif isinstance(value, tuple):
        yield from ((f"{name}[{at}]", item) for at, item in enumerate(value) if isinstance(item, Tensor))


def _title(node: Node, show_attrs: bool, width: int) -> str:
    name, rows = type(node).__name__, {}
    for attribute, value in _saved(node) if show_attrs else ():
        text = (
            "[saved tensor]"
            if isinstance(value, Tensor)
            else "[saved tensors]"
            if any(_tensors_in("", value))
            else str(value)
        )
        rows[attribute] = text if len(text) <= width else text[: max(width - 3, 0)] + "..."
    if not rows:
        return name
    left, right = max(map(len, rows)), max(map(len, rows.values()))
    table = [f"{attribute:<{left}}: {text:>{right}}" for attribute, text in rows.items()]
    return "\n".join([name, "-" * max(len(name), left + right + 2), *table])


def make_dot(
    var: Tensor | Sequence[Tensor],
    params: Mapping[str, Tensor] | None = None,
    show_attrs: bool = False,
    show_saved: bool = False,
    max_attr_chars: int = 50,
) -> Graph:
    """The graph behind one or more tensors: leaves in blue, outputs in green, saved tensors in orange.

    `params` names leaves, as `dict(model.named_parameters())` does. `show_attrs` lists what each node saved, cut
    to `max_attr_chars`, and `show_saved` draws the saved tensors. Both need a graph that backward has not freed.
    """
    outputs = [var] if isinstance(var, Tensor) else list(var)
    for tensor in (*outputs, *(params or {}).values()):
        if not isinstance(tensor, Tensor):
            refuse_pytorchs(tensor)
            raise TypeError(f"make_dot() takes tensors, not {type(tensor).__name__}")
    names = {id(tensor): str(name) for name, tensor in (params or {}).items()}
    style = {"style": "filled", "shape": "box", "fontsize": "10", "height": "0.2", "fontname": "monospace"}
    graph, drawn = Graph(node_attr=style), {}

    def is_new(item: Any) -> bool:
        fresh = id(item) not in drawn
        drawn[id(item)] = item  # kept alive, so that no other object takes its id
        return fresh

    def draw_tensor(tensor: Tensor, color: str, name: str = "") -> str:
        if is_new(tensor):
            shape = ", ".join(map(str, tensor.shape))
            graph.node(str(id(tensor)), label(f"{names.get(id(tensor), name)}\n ({shape})"), fillcolor=color)
        return str(id(tensor))

    waiting: list[Node] = []
    while outputs:
        tensor, key = outputs[0], draw_tensor(outputs[0], "darkolivegreen1")
        del outputs[0]
        if tensor.grad_fn is not None:
            waiting.append(tensor.grad_fn)
            graph.edge(str(id(tensor.grad_fn)), key)
        if tensor._base is not None:
            graph.edge(draw_tensor(tensor._base, "darkolivegreen3"), key, style="dotted")
            outputs.append(tensor._base)
    while waiting:
        node = waiting.pop()
        if not is_new(node):
            continue
        graph.node(str(id(node)), label(_title(node, show_attrs, max_attr_chars)))
        if not node.next_functions and isinstance(leaf := getattr(node, "variable", None), Tensor):
            graph.edge(draw_tensor(leaf, "lightblue"), str(id(node)))
        saved = [*_saved(node), ("saved_tensors", getattr(node, "saved_tensors", ()))] if show_saved else []
        for name, tensor in (pair for entry in saved for pair in _tensors_in(*entry)):
            color = "lightblue" if tensor.is_leaf and tensor.requires_grad else "orange"
            graph.edge(str(id(node)), draw_tensor(tensor, color, name), dir="none")
        for source, _ in node.next_functions:
            if source is not None:
                graph.edge(str(id(source)), str(id(node)))
                waiting.append(source)
    side = max(12, math.ceil(len(graph.body) * 0.15))
    graph.graph_attr["size"] = f"{side},{side}"
    return graph
