"""Calls lowered to native forms: loops, sums, and the launches of the kernels that eager mode uses.

Whatever has no such form stays a call, which a replay makes in Python.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from math import prod
from typing import Any

import numpy as np

from ...backends import native
from ...backends.native import recording
from ...backends.native.builder import ELEMENTS
from ...backends.native.loops import Formula, is_exact
from ...backends.settings import fitted
from ...core.op import OPS
from ...core.shapes import Shape
from ...core.state import thread
from ..graph import CALL, LAUNCH, MAP, SUM, Block, Graph, Invocation, Node, Operand, Ref, copy, memory_order

# Their array functions look at no value outside a kernel, and nor do those for all their gradients at once.
_LAUNCHED = """
    conv conv_input_grad conv_weight_grad conv_bias_grad conv_transpose max_pool2d_with_indices max_pool_grad
    avg_pool2d avg_pool_grad adaptive_avg_pool2d native_layer_norm native_batch_norm frozen_batch_norm norm softmax
    log_softmax attention recurrent_layer native_group_norm fused_rms_norm nll_loss nll_loss2d nll_loss_grad
    reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d replication_pad3d
    circular_pad1d circular_pad2d circular_pad3d border_pad
    max_pool max_pool3d_with_indices avg_pool3d adaptive_max_pool2d adaptive_max_pool3d adaptive_avg_pool3d
    adaptive_avg_pool_grad
""".split()  # noqa: SIM905

Nodes = Iterator[Node]


def formula_of(fusion: Any, options: Sequence[Any] = (), numbers: int = 0) -> Formula:
    function, xp = fusion.formula
    return Formula(function, xp, fusion.portable, tuple(options), repr(options) if options else "", numbers)


def lower(graph: Graph) -> None:
    nodes: list[Node] = []
    for node in graph.nodes:
        lowered = None
        if node.kind is CALL and not node.work.edits and all(ref.size for ref in (*node.inputs, *node.outputs)):
            if rule := _RULES.get(node.name):
                arguments = [_given(each, node.inputs) for each in node.work.arguments]
                lowered = list(rule(node, *arguments))
            elif node.name.removesuffix("_backward") in _LAUNCHED:
                lowered = list(_launches(node, node))
        if lowered and all(map(has_loop, lowered)):
            for each in lowered:
                each.line = node.line
            nodes += lowered
        else:
            nodes.append(node if has_loop(node) else _in_python(node))
    graph.nodes = nodes


def has_loop(node: Node) -> bool:
    """False for a node that needs a loop, and that no loop can compute."""
    if node.kind is MAP:
        return is_exact(node.work, *dtypes_of(node)) is not None
    return node.kind is not SUM or node.inputs[0].dtype in ELEMENTS


def dtypes_of(node: Node) -> tuple[tuple[np.dtype, ...], tuple[np.dtype, ...]]:
    return tuple([ref.dtype for ref in node.inputs]), tuple([ref.dtype for ref in node.outputs])


def _in_python(node: Node) -> Node:
    formula, operands = node.work, tuple(map(Operand, range(len(node.inputs))))
    if formula is None:
        work = Invocation(np.copyto, (Operand(1), Operand(0), "unsafe"), (), edits=True)
    else:
        work = Invocation(formula.forward, (*operands, *formula.options), (True,) * len(node.outputs))
    return Node(CALL, node.name, work, node.inputs, node.outputs, node.line, node.into)


def _given(argument: Any, inputs: Sequence[Ref]) -> Any:
    if type(argument) is tuple:
        return tuple([_given(each, inputs) for each in argument])
    return inputs[argument] if type(argument) is Operand else argument


@fitted
def _recipe(work: Invocation, spelling: str, forms: tuple) -> recording.Recipe | None:
    return thread.state.run(recording.record, lambda *arrays: work(arrays), forms)


def launched(call: Node) -> tuple[Node, list[Ref]] | None:
    """The node that makes a call's launches, and where it leaves the results."""
    forms = tuple([(ref.shape, ref.strides, ref.dtype) for ref in call.inputs])
    recipe = _recipe(call.work, repr(call.work.arguments), forms)
    if recipe is None or tuple([result is not None for result in recipe.results]) != call.work.returns:
        return None
    made = [Ref.new((size,), dtype) for size, dtype in recipe.temporaries]
    found = [(made[at - len(forms)].block, offset, *form) for (at, offset), form in filter(None, recipe.results)]
    return Node(LAUNCH, call.name, recipe, call.inputs, made, call.line), [Ref(*each) for each in found]


def _launches(node: Node, call: Node) -> Nodes:
    if found := launched(call):
        yield found[0]
        yield from map(copy, found[1], node.outputs)


def _map(name: str, result: Ref, *operands: Ref | float) -> Node:
    refs = [each if isinstance(each, Ref) else Ref.of(np.array(each, result.dtype)) for each in operands]
    op: Any = OPS[name]
    return Node(MAP, name, formula_of(op.fusion), [ref.broadcast(result.shape) for ref in refs], [result])


def _summed(x: Ref, dims: Shape, nodes: list[Node]) -> Ref:
    """Add the nodes for a sum that keeps its dimensions. Each takes the innermost run of them that is left."""
    if not x.lies_like(dense := x.dense()):
        nodes.append(copy(x, x := dense))
    order = [dim for dim in reversed(memory_order(x.strides)) if x.shape[dim] > 1]
    for run in [list(run) for summed, run in groupby(order, dims.__contains__) if summed]:
        shape = tuple([1 if dim in run else size for dim, size in enumerate(x.shape)])
        total = x.shaped(shape, x.strides).dense()
        nodes.append(Node(SUM, "sum", None, [x], [total.broadcast(x.shape)]))
        x = total
    return x


def _without_ones(ref: Ref, like: Ref) -> Ref:
    """A view with the shape of another, from which it differs only in dimensions of size 1."""
    steps = iter([step for size, step in zip(ref.shape, ref.strides) if size > 1])
    return ref.shaped(like.shape, tuple([next(steps) if size > 1 else 0 for size in like.shape]))


def _sum(node: Node, x: Ref, dims: Shape, keepdim: bool = False, mean: bool = False) -> list[Node]:
    nodes, (out,) = list[Node](), node.outputs
    if x.dtype not in ELEMENTS:
        return []
    total = _without_ones(_summed(x, dims, nodes), out)
    return [*nodes, _map("true_divide", out, total, x.size // out.size) if mean else copy(total, out)]


def _sum_to_size(node: Node, x: Ref, shape: Shape) -> list[Node]:
    padded = (1,) * (len(x.shape) - len(shape)) + tuple(shape)
    return _sum(node, x, tuple([dim for dim, size in enumerate(padded) if size == 1]))


def _mse_loss(node: Node, x: Ref, target: Ref, reduction: str) -> Nodes:
    if x.shape == target.shape and x.dtype == target.dtype and x.dtype in ELEMENTS:
        yield _map("sub", error := x.dense(), x, target)
        yield _map("mul", squares := x.dense(), error, error)
        yield from _sum(node, squares, () if reduction == "none" else (*range(len(x.shape)),), mean=reduction == "mean")


def _vector_norm(node: Node, x: Ref, dims: Shape, keepdim: bool, order: float) -> Nodes:
    (out,) = node.outputs
    if order == 2 and x.dtype in ELEMENTS:
        nodes = [_map("mul", squares := x.dense(), x, x)]
        total = _without_ones(_summed(squares, dims, nodes), out)
        yield from (*nodes, _map("sqrt", out, total))


def _product(node: Node, a: Ref, b: Ref, bias: Ref | None = None) -> Nodes:
    (out,) = node.outputs
    if a.dtype not in ELEMENTS:
        return
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    if len(a.shape) == 2 == len(b.shape) and 1 in (rows, depth, columns):
        # With a vector, it is as much work to read the matrix as to multiply, so it joins the loops around it.
        left = a.shaped((rows, depth, 1), (*a.strides, 0)).broadcast(shape := (rows, depth, columns))
        right = b.shaped((1, depth, columns), (0, *b.strides)).broadcast(shape)
        model = out.shaped(shape, (out.strides[0], 0, out.strides[1])) if depth == 1 else right if rows == 1 else left
        nodes = [_map("mul", terms := model.dense(), left, right)]
        total = _without_ones(_summed(terms, (1,), nodes), out)
        yield from (*nodes, copy(total, out) if bias is None else _map("add", out, total, bias))
        return
    inside = bias is not None and bias.shape == (columns,) and bias.strides == (bias.dtype.itemsize,)
    inputs = [a, b, bias] if bias is not None and inside else [a, b]
    work = Invocation(native.matmul, tuple(map(Operand, range(len(inputs)))), (True,))
    if found := launched(Node(CALL, node.name, work, inputs, [])):
        yield found[0]
        yield copy(found[1][0], out) if bias is None or inside else _map("add", out, found[1][0], bias)


def _as_matrix(ref: Ref, column: bool) -> Ref:
    shape, strides = (*ref.shape, 1, 1)[:2], (*ref.strides, 0, 0)[:2]
    return ref.shaped(shape, strides) if column else ref.shaped(shape[::-1], strides[::-1])


def _with_vector(node: Node, a: Ref, vector: Ref) -> Nodes:
    result = Node(CALL, node.name, None, (), [_as_matrix(node.outputs[0], column=True)])
    return _product(result, a if len(a.shape) == 2 else _as_matrix(a, column=False), _as_matrix(vector, column=True))


def _joined(node: Node, parts: Sequence[Ref], dim: int) -> Nodes:
    """`cat` and `stack` are writes to parts of the result, and each may join the loop that makes its value."""
    (out,), start, old = node.outputs, 0, None
    for at, part in enumerate(parts):
        if len(part.shape) < len(out.shape):
            part = part.shaped((*part.shape[:dim], 1, *part.shape[dim:]), (*part.strides[:dim], 0, *part.strides[dim:]))
        block = out.block if at == len(parts) - 1 else Block(out.block.size)
        yield copy(part, out.shaped(part.shape, out.strides).at(block, start * out.strides[dim]), into=old)
        start, old = start + part.shape[dim], block


def _reshaped_copy(node: Node, x: Ref, shape: Shape) -> Nodes:
    (out,) = node.outputs
    yield copy(
        x, out.shaped(x.shape, tuple([prod(x.shape[dim + 1 :]) * x.dtype.itemsize for dim in range(len(x.shape))]))
    )


_RULES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["cast", "relayout"], lambda node, x, _: [copy(x, node.outputs[0])]),
    **dict.fromkeys(["sum", "sum_all"], _sum),
    **dict.fromkeys(["mean", "mean_all"], lambda node, x, dims, keepdim: _sum(node, x, dims, mean=True)),
    **dict.fromkeys(["mm", "bmm"], lambda node, a, b, transposed: _product(node, a, b)),
    **dict.fromkeys(["mv", "dot"], _with_vector),
    **dict.fromkeys(["cat", "stack"], _joined),
    "outer": lambda node, a, b: _product(node, _as_matrix(a, column=True), _as_matrix(b, column=False)),
    "addmm": lambda node, bias, a, b, transposed: _product(node, a, b, bias),
    "sum_to_size": _sum_to_size,
    "vector_norm": _vector_norm,
    "mse_loss": _mse_loss,
    "reshaped_copy": _reshaped_copy,
}
