"""Layouts chosen for loops, which are fast only where all their operands run the same way in memory.

A large operand that lies across a loop's direction is turned once, in tiles, by the kernel for copies.
"""

import numpy as np

from ...backends.native import copies
from ...backends.native.builder import ELEMENTS
from ..graph import CALL, MAP, Graph, Invocation, Node, Operand, Ref, memory_order
from .lowering import launched

LARGE = 4096  # elements: fewer stay in cache, whichever way they are read


def choose_layouts(graph: Graph) -> None:
    nodes: list[Node] = []
    for node in graph.nodes:
        if node.kind is MAP and (result := node.outputs[0]).size >= LARGE:
            inner = next(dim for dim in reversed(memory_order(result.strides)) if result.shape[dim] > 1)
            node.inputs = inputs = list(node.inputs)
            for at, ref in enumerate(inputs):
                if _lies_across(ref, inner):
                    turn = Invocation(_turned, (Operand(0), result.dense(ref.dtype).strides), (True,))
                    if found := launched(Node(CALL, "transpose", turn, [ref], [], node.line)):
                        nodes.append(found[0])
                        (inputs[at],) = found[1]
        nodes.append(node)
    graph.nodes = nodes


def _lies_across(ref: Ref, inner: int) -> bool:
    along = [size for size, step in zip(ref.shape, ref.strides) if step == ref.dtype.itemsize]
    return (
        ref.dtype in ELEMENTS
        and ref.strides[inner] > ref.dtype.itemsize
        and min(max(along, default=0), ref.shape[inner]) >= 8
    )


def _turned(x: np.ndarray, strides: tuple[int, ...]) -> np.ndarray:
    return copies.copy_into(np.ndarray(x.shape, x.dtype, strides=strides), x)
