"""Derivatives as functions. Each hands the function copies of its inputs, so it may write to them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from .. import autograd, ops
from ..autograd import forward_ad
from ..autograd.batching import for_each_unit
from ..autograd.grad_mode import is_grad_enabled
from ..core.history import edge_of
from ..core.leaves import AccumulateGrad
from ..core.node import reachable
from ..core.state import modes
from ..core.tensor import Tensor
from ..utils._pytree import spread, tree_flatten, tree_map, tree_unflatten
from .mapping import as_one_call

Function = Callable[..., Any]
Positions = int | tuple[int, ...]


def _tensors(tree: Any, function: str, what: str) -> tuple[list[Tensor], Any]:
    leaves, spec = tree_flatten(tree)
    for leaf in leaves:
        if not isinstance(leaf, Tensor):
            raise ValueError(f"{function}: Expected the {what} to be Tensors, got {type(leaf)}")
    if not leaves:
        raise RuntimeError(f"{function}: Expected the {what} to hold at least one Tensor")
    return leaves, spec


def _split_aux(result: Any, has_aux: bool, function: str) -> tuple[Any, Any]:
    if has_aux and not (isinstance(result, tuple) and len(result) == 2):
        raise RuntimeError(f"{function}: output of function f should be a tuple: (output, aux) if has_aux is True")
    return result if has_aux else (result, None)


def _on_tensors(change: Callable[[Tensor], Tensor], tree: Any) -> Any:
    return tree_map(lambda leaf: change(leaf) if isinstance(leaf, Tensor) else leaf, tree)


def _of_some(
    func: Function, args: tuple[Any, ...], keywords: dict[str, Any], argnums: Positions
) -> tuple[Function, Any]:
    """`func` as a function of one argument, and that argument: the one or the tuple that `argnums` picks."""
    given = (argnums,) if isinstance(argnums, int) else argnums
    if not all(isinstance(at, int) and -len(args) <= at < len(args) for at in given):
        raise RuntimeError(f"Got argnum={argnums}, but only {len(args)} positional inputs")
    positions = [at % len(args) for at in given]
    if len(set(positions)) < len(positions) or not positions:
        raise RuntimeError(f"argnums must be non-empty, and its elements must be unique, got {argnums}")

    def partial(picked: Any) -> Any:
        replaced = dict(zip(positions, (picked,) if isinstance(argnums, int) else picked))
        return func(*(replaced.get(at, arg) for at, arg in enumerate(args)), **keywords)

    return partial, args[positions[0]] if isinstance(argnums, int) else tuple(args[at] for at in positions)


def vjp(func: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`func(*primals)`, and a function from cotangents of that to the cotangents of `primals`."""
    inputs, input_spec = _tensors(primals, "vjp", "inputs")
    if not all(tensor.is_floating_point() or tensor.is_complex() for tensor in inputs):
        raise RuntimeError("vjp: only Tensors of floating point dtype can require gradients")
    # Adding it makes a tracked copy that keeps whatever derivatives the input has further out.
    nothing = ops.tensor(-0.0, requires_grad=True)
    with modes(grad_enabled=True, inference=False):
        copies = [tensor + nothing for tensor in inputs]
        edges = [autograd.graph.get_gradient_edge(copy) for copy in copies]
        result, aux = _split_aux(func(*tree_unflatten(copies, input_spec)), has_aux, "vjp")
    outputs, output_spec = _tensors(result, "vjp", "outputs")
    roots = [edge_of(leaf) for leaf in tree_flatten((result, aux))[0] if isinstance(leaf, Tensor)]
    nothing.requires_grad_(False)
    leaves = (node.variable for node in reachable(filter(None, roots)) if type(node) is AccumulateGrad)
    tracked = is_grad_enabled() and any(leaf is not None and leaf.requires_grad for leaf in leaves)  # further out
    # The caller may write to what is returned, so the outputs' histories are taken now.
    ends = {at: autograd.graph.get_gradient_edge(t) for at, t in enumerate(outputs) if edge_of(t) is not None}

    def pull(cotangents: Any, retain_graph: bool = True, create_graph: bool | None = None) -> Any:
        seeds = spread(cotangents, output_spec)
        if seeds is None or len(tree_flatten(cotangents)[0]) != len(outputs):
            raise RuntimeError("Expected pytree structure of cotangents to be the same as pytree structure of outputs")
        if create_graph is None:
            create_graph = is_grad_enabled() and (tracked or any(seed.requires_grad for seed in seeds))
        found = autograd.grad(
            list(ends.values()), edges, [seeds[at] for at in ends], retain_graph, create_graph, allow_unused=True
        )
        return tree_unflatten([ops.zeros_like(t) if g is None else g for g, t in zip(found, inputs)], input_spec)

    if not tracked:
        with modes(grad_enabled=False):
            result, aux = _on_tensors(Tensor.clone, (result, aux))  # unlike detach(), this keeps tangents
    return (result, pull, aux) if has_aux else (result, pull)


def grad_and_value(func: Function, argnums: Positions = 0, has_aux: bool = False) -> Function:
    """A function that gives the gradient of the scalar `func` for the arguments `argnums`, and its value."""

    @functools.wraps(func)
    def differentiated(*args: Any, **keywords: Any) -> Any:
        value, pull, *aux = vjp(*_of_some(func, args, keywords, argnums), has_aux=has_aux)
        if not isinstance(value, Tensor) or value.ndim:
            got = f"tensor with {value.ndim} dims" if isinstance(value, Tensor) else type(value)
            raise RuntimeError(f"grad_and_value(f)(*args): Expected f(*args) to return a scalar Tensor, got {got}.")
        return pull(ops.ones_like(value))[0], (value, *aux) if has_aux else value

    return differentiated


def grad(func: Function, argnums: Positions = 0, has_aux: bool = False) -> Function:
    """A function that gives the gradient of the scalar `func` for the arguments `argnums`."""
    both = grad_and_value(func, argnums, has_aux)

    @functools.wraps(func)
    def differentiated(*args: Any, **keywords: Any) -> Any:
        gradient, value = both(*args, **keywords)
        return (gradient, value[1]) if has_aux else gradient

    return differentiated


def jvp(func: Function, primals: Any, tangents: Any, *, strict: bool = False, has_aux: bool = False) -> tuple[Any, ...]:
    """`func(*primals)`, and its derivative along `tangents`, in forward mode."""
    if not isinstance(primals, tuple):
        raise RuntimeError(f"jvp(f, primals, tangents): Expected primals to be a tuple, got {type(primals)}")
    (inputs, spec), (directions, _) = _tensors(primals, "jvp", "primals"), _tensors(tangents, "jvp", "tangents")
    ordered = spread(tangents, spec)
    if ordered is None or len(directions) != len(inputs):
        raise RuntimeError(
            "jvp(f, primals, tangents): Expected primals and tangents to have the same python structure."
        )
    with forward_ad.dual_level():
        duals = [forward_ad.make_dual(tensor.clone(), tangent.clone()) for tensor, tangent in zip(inputs, ordered)]
        result, aux = _split_aux(func(*tree_unflatten(duals, spec)), has_aux, "jvp")
        outputs, output_spec = _tensors(result, "jvp", "outputs")
        found = [forward_ad.unpack_dual(output).tangent for output in outputs]
    if strict and any(tangent is None for tangent in found):
        raise RuntimeError("jvp(f, primals, tangents, strict=True): The output of f is independent of the inputs.")
    slopes = tree_unflatten([ops.zeros_like(o) if t is None else t for o, t in zip(outputs, found)], output_spec)
    return (result, slopes, aux) if has_aux else (result, slopes)


def _check_real(tensors: Sequence[Tensor], function: str) -> None:
    if any(tensor.is_complex() for tensor in tensors):
        raise RuntimeError(f"{function}: Expected all inputs and outputs to be real but received complex tensor")


def _blocks(parts: Sequence[Tensor], over: Sequence[Tensor], last: bool) -> list[list[Tensor]]:
    """Each part has a row for each element of `over`. Cut them into a block for each of those tensors."""

    def block(rows: Tensor, tensor: Tensor) -> Tensor:
        if last:
            return rows.movedim(0, -1).contiguous().view(rows.shape[1:] + tensor.shape)
        return rows.view(tensor.shape + rows.shape[1:])

    sizes = [tensor.numel() for tensor in over]
    spans = zip(over, accumulate(sizes), sizes)
    return [[block(part[end - size : end], tensor) for part in parts] for tensor, end, size in spans]


def jacrev(func: Function, argnums: Positions = 0, *, has_aux: bool = False, chunk_size: int | None = None) -> Function:
    """A function that gives the Jacobian of `func`, by backward passes for each element of its result."""
    if chunk_size is not None and chunk_size <= 0:
        raise ValueError("jacrev: `chunk_size` should be greater than 0.")

    @functools.wraps(func)
    def jacobian(*args: Any, **keywords: Any) -> Any:
        partial, picked = _of_some(func, args, keywords, argnums)
        result, pull, *aux = vjp(partial, picked, has_aux=has_aux)
        (inputs, input_spec), (outputs, output_spec) = tree_flatten(picked), tree_flatten(result)
        _check_real([*inputs, *outputs], "jacrev")
        rows = for_each_unit(lambda unit: tree_flatten(pull(tree_unflatten(unit, output_spec)))[0], outputs, chunk_size)
        blocks = _blocks(rows, outputs, last=False)
        whole = tree_unflatten([tree_unflatten(row, input_spec) for row in blocks], output_spec)
        return (whole, *aux) if has_aux else whole

    return jacobian


def jacfwd(func: Function, argnums: Positions = 0, has_aux: bool = False, *, randomness: str = "error") -> Function:
    """A function that gives the Jacobian of `func`, by forward passes for each element of its arguments."""

    @functools.wraps(func)
    def jacobian(*args: Any, **keywords: Any) -> Any:
        inputs, input_spec = _tensors(_of_some(func, args, keywords, argnums)[1], "jacfwd", "inputs")
        _check_real(inputs, "jacfwd")
        first: list[Any] = []

        def column(unit: list[Tensor]) -> list[Tensor]:
            partial, picked = _of_some(func, _on_tensors(Tensor.clone, args), keywords, argnums)
            found = jvp(partial, (picked,), (tree_unflatten(unit, input_spec),), has_aux=has_aux)
            first[:] = first or found
            return tree_flatten(found[1])[0]

        blocks = _blocks(for_each_unit(as_one_call(column, randomness, ()), inputs), inputs, last=True)
        whole = tree_unflatten([tree_unflatten(row, input_spec) for row in zip(*blocks)], tree_flatten(first[0])[1])
        return (whole, first[2]) if has_aux else whole

    return jacobian


def hessian(func: Function, argnums: Positions = 0) -> Function:
    """A function that gives the Hessian of `func`. It runs `func` once, and differentiates in reverse twice."""
    return jacrev(jacrev(func, argnums), argnums)
