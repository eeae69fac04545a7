"""`backward` and `grad`: checking their arguments, and starting the engine."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core import dtypes, errors
from ..core.dtypes import Array
from ..core.foreign import refuse_pytorchs
from ..core.gradients import HANDED_OVER, handed
from ..core.history import edge_of, is_parameter, requires_grad
from ..core.leaves import AccumulateGrad
from ..core.node import Fork, Node, reachable
from ..core.shapes import Size
from ..core.state import thread
from ..core.tensor import Tensor
from ..core.views import SeveralViews
from ..core.xp import ARRAYS, TENSORS
from .engine import Backward


class GradientEdge(NamedTuple):
    """Where a tensor's gradient arrives. It can stand for the tensor in `backward` and `grad`."""

    node: Node | None
    output_nr: int
    ownership_token: Node | None = None  # the edge itself


Place = Tensor | GradientEdge
Places = Place | Sequence[Place]
Gradients = Tensor | Sequence[Tensor | None] | None
_SINGLE = Tensor, type(None)


def _as_tuple(items: Any) -> tuple[Any, ...]:
    if isinstance(items, (Tensor, GradientEdge)):
        return (items,)
    return tuple(items.values() if isinstance(items, Mapping) else items)


def _edge(place: Place) -> Node | None:
    if isinstance(place, Tensor):
        return edge_of(place)
    if not isinstance(place, GradientEdge):
        refuse_pytorchs(place)
        raise TypeError(f"expected a Tensor or a GradientEdge, but got {type(place).__name__}")
    if place.ownership_token is None and isinstance(place.node, Fork):
        raise ValueError("the edge to a node with several outputs has to come from get_gradient_edge()")
    return place.ownership_token or place.node


def _describe(place: Place) -> str:
    return errors.describe(place) if isinstance(place, Tensor) else "a gradient edge"


def _seed(run: Backward, edges: list[Any], given: Any, position: int) -> Any:
    xp, edge = run.xp, edges[position]
    shape, dtype = edge._out_shape, edge._out_dtype
    if given is None:
        if shape and Size(shape).numel() != 1:
            reason = f"grad can be implicitly created only for scalar outputs, and this has shape {list(shape)}."
            raise errors.refused(reason, "reduce it with sum() or mean(), or pass a gradient.", made_at=edge._line)
        if dtype.kind == "c":
            raise RuntimeError(f"grad can be implicitly created only for real scalar outputs but got {dtype}")
        return xp.constant(np.array(1, dtype, ndmin=len(shape)))
    if not isinstance(given, Tensor):
        refuse_pytorchs(given)
        raise TypeError(f"gradients can be either Tensors or None, but got {type(given).__name__}")
    if given._array.shape != shape:
        raise RuntimeError(
            f"Mismatch in shape: grad_output[{position}] has a shape of {given.shape} and "
            f"output[{position}] has a shape of {Size(shape)}."
        )
    if given._array.dtype is not dtype and given.dtype.is_complex != (dtype.kind == "c"):
        raise RuntimeError(
            "For complex Tensors, both grad_output and output are required to have the same dtype. "
            f"Mismatch in dtype: grad_output[{position}] has a dtype of {given.dtype} and "
            f"output[{position}] has a dtype of torch.{dtype}."
        )
    array = given._array
    if xp is not ARRAYS:
        return given if array.dtype == dtype else xp.cast(given, dtype)
    # It may be a `.grad` that this very pass adds to. A small one is copied sooner than that is ruled out.
    if array.size < HANDED_OVER:
        return array.astype(dtype)
    if array.dtype is dtype and not _may_write(reachable(filter(None, edges)), array):
        return array
    return handed(thread.state.run(dtypes.cast, array, dtype))


def _may_write(nodes: set[Node], array: Array) -> bool:
    """Whether a visit to one could change `array`: it runs a user's code, or adds to a `.grad` that lies there."""
    for node in nodes:
        if node._extras is not None or (isinstance(node, Fork) and not isinstance(node, SeveralViews)):
            return True
        grad = leaf._meta.grad if type(node) is AccumulateGrad and (leaf := node.variable) is not None else None
        if grad is not None and np.may_share_memory(grad._array, array):
            return True
    return False


def _roots(run: Backward, outputs: Places, gradients: Gradients) -> list[tuple[Node, Any]]:
    if type(outputs) is Tensor and type(gradients) in _SINGLE and run.trail is None and (root := edge_of(outputs)):
        return [(root, _seed(run, [root], gradients, 0))]
    places = _as_tuple(outputs)
    given = (None,) * len(places) if gradients is None else _as_tuple(gradients)
    if len(given) != len(places):
        raise RuntimeError(f"got {len(places)} tensors and {len(given)} gradients")
    roots, edges = [], list(map(_edge, places))
    for position, edge in enumerate(edges):
        place = places[position]
        if edge is None:
            raise errors.refused(
                f"element {position} of tensors does not require grad and does not have a grad_fn: {_describe(place)}.",
                "compute it from a tensor that requires grad, outside no_grad, and with no detach(), item() or "
                "numpy() on the way.",
            )
        roots.append((edge, _seed(run, edges, given[position], position)))
        if run.trail is not None and isinstance(place, Tensor) and not edge._out_shape:
            run.trail.start(place)
    return roots


def _targets(inputs: tuple[Place, ...], function: str) -> list[Any]:
    if not inputs:
        raise RuntimeError(f"`inputs` argument to `{function}()` cannot be empty.")
    edges = [_edge(place) for place in inputs]
    if None in edges:
        reason = f"One of the differentiated Tensors does not require grad: {_describe(inputs[edges.index(None)])}."
        raise errors.refused(reason, "call requires_grad_() on it before the forward pass.")
    return edges


def backward(
    tensors: Places,
    grad_tensors: Gradients = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    grad_variables: Gradients = None,
    inputs: Places | Mapping[str, Tensor] | None = None,
) -> None:
    """Add the gradients of `tensors` into the `.grad` of every leaf, or of `inputs` only.

    `grad_tensors` (once called `grad_variables`) weights each output that is not a scalar. Saved values are
    freed unless `retain_graph` is set. `create_graph` records the backward pass, for higher derivatives.
    """
    if grad_variables is not None and grad_tensors is not None:
        raise RuntimeError("`grad_tensors` and `grad_variables` both passed to `backward()`")
    places = () if inputs is None else _as_tuple(inputs)
    targets = () if inputs is None else set(_targets(places, "backward"))
    run = Backward(create_graph if retain_graph is None else retain_graph, create_graph, targets)
    roots = _roots(run, tensors, grad_variables if grad_tensors is None else grad_tensors)
    for place in places:
        if isinstance(place, Tensor) and not is_parameter(place):
            place.retain_grad()
    run.run(roots)


def grad(
    outputs: Places,
    inputs: Places | Mapping[str, Tensor],
    grad_outputs: Gradients = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> Any:
    """The gradients of `outputs` with respect to `inputs`: a tuple, or a dict for a dict.

    An input that the outputs do not depend on is an error, or None with `allow_unused`, or zeros with
    `materialize_grads`. With `is_grads_batched`, the first dimension of `grad_outputs` counts separate passes.
    """
    if materialize_grads and allow_unused is False:
        raise ValueError("Expected allow_unused to be True or not passed when materialize_grads=True.")
    if not only_inputs:
        raise ValueError("only_inputs=False is not supported: use backward() to fill every leaf's .grad")
    retain = create_graph if retain_graph is None else retain_graph
    places = _as_tuple(inputs)
    targets = _targets(places, "grad")

    def once(gradients: Gradients, retain: bool) -> list[Tensor | None]:
        run = Backward(retain, create_graph, set(targets), capture=True)
        run.run(_roots(run, outputs, gradients))
        return [run.captured.get(edge) for edge in targets]

    if is_grads_batched:
        from .batching import stacked  # which is built on `grad`

        batches = _as_tuple(() if grad_outputs is None else grad_outputs)
        if len(sizes := set(map(len, batches))) != 1 or 0 in sizes:
            raise RuntimeError("is_grads_batched=True needs grad_outputs with one non-empty first dimension")
        left = iter(range(len(batches[0]) - 1, -1, -1))  # the passes that may follow each one
        results = stacked(lambda *rows: once(rows, bool(next(left)) or retain), batches)
        if not retain and next(left, None) is not None:  # it was no loop, so no pass has freed the graph
            once([batch[-1] for batch in batches], False)
    else:
        results = once(grad_outputs, retain)
    for position, edge in enumerate(targets):
        if results[position] is None and materialize_grads:
            results[position] = TENSORS.zeros(edge._out_shape, edge._out_dtype).requires_grad_(create_graph)
        elif results[position] is None and not allow_unused:
            raise errors.refused(
                f"The differentiated Tensor at index {position} appears to not have been used in the graph. Set "
                f"allow_unused=True if this is the desired behavior. It is {_describe(places[position])}.",
                "pass the very tensor that the outputs were computed from, not a slice or a copy made afterwards.",
                made_at=edge._line,
            )
    return dict(zip(inputs, results)) if isinstance(inputs, Mapping) else tuple(results)


def get_gradient_edge(tensor: Tensor) -> GradientEdge:
    """The edge at which the gradient of the tensor's present value arrives."""
    edge = edge_of(tensor) if requires_grad(tensor) else None
    if edge is None:
        raise RuntimeError("It is not possible to get the gradient edge for a Tensor that does not require gradients")
    return GradientEdge(*edge._public(), edge)
