"""`vmap`. It gives what a loop over the batch would, so any Python and any write may be in the function."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .. import ops
from ..autograd import batching
from ..core import errors
from ..core.state import Interceptor, modes, thread
from ..core.storage import Storage
from ..core.tensor import Tensor, storage_of
from ..core.views import ViewOp
from ..core.writes import InPlace, change_shape
from ..nn import Module
from ..ops.generator import default_generator
from ..utils._pytree import spread, tree_flatten, tree_unflatten


class _OwnMemory:
    """Refuses a write to a tensor that the runs share, since each run would repeat it."""

    def __init__(self, batched: Iterable[Tensor]) -> None:
        self.outer: Interceptor | None = thread.state.interceptor
        self.own: weakref.WeakSet[Storage] = weakref.WeakSet(map(storage_of, batched))

    def made(self, tensor: Tensor) -> None:
        self.own.add(storage_of(tensor))
        if self.outer is not None:
            self.outer.made(tensor)

    def __call__(self, op: Any, call: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        if isinstance(op, ViewOp):
            return call(*args)
        target = args[1] if op is change_shape else args[0] if type(op) is InPlace else None
        if isinstance(target, Tensor) and target._storage not in self.own and thread.state.backward is None:
            reason = "vmap: inplace arithmetic(self, *extra_args) is not possible on a tensor that is not mapped over."
            raise errors.refused_write(reason, target, "write to a clone(), or return the value.")
        result = call(*args)
        for tensor in result if type(result) is tuple else (result,):
            self.made(tensor)
        return result


def as_one_call(run: Callable[..., Any], randomness: str, batched: Iterable[Tensor]) -> Callable[..., Any]:
    """`run`, whose calls are to look like one. They may write to `batched` and to what they make."""
    if randomness not in ("error", "same", "different"):
        raise RuntimeError(f"Only allowed values for randomness are 'error', 'different', or 'same'. Got {randomness}")
    position = default_generator._position()
    start = default_generator.get_state() if randomness == "same" else None
    draws: bool | None = None  # which the first call tells

    def call(*args: Any) -> Any:
        nonlocal draws
        if draws is not None:
            if draws and start is not None:
                default_generator.set_state(start)
            return run(*args)
        with modes(interceptor=_OwnMemory(batched)):
            result = run(*args)
        draws = position != default_generator._position()
        if draws and randomness == "error":
            raise RuntimeError(
                "vmap: called random operation while in randomness error mode. Please either use the 'same' or "
                "'different' randomness flags on vmap or perform the randomness operation out of vmap"
            )
        return result

    return call


def _batch_size(leaves: Sequence[Any], dims: Sequence[int | None]) -> int:
    sizes = set()
    for leaf, dim in zip(leaves, dims):
        if dim is not None and not (
            isinstance(dim, int) and isinstance(leaf, Tensor) and -leaf.ndim <= dim < leaf.ndim
        ):
            what = f"a Tensor of dimensionality {leaf.ndim}" if isinstance(leaf, Tensor) else f"of type {type(leaf)}"
            raise ValueError(f"vmap: Got in_dim={dim} for an input, but the input is {what}.")
        sizes |= set() if dim is None else {leaf.shape[dim]}
    if len(sizes) > 1:
        raise ValueError(
            f"vmap: Expected all tensors to have the same size in the mapped dimension, got {sorted(sizes)}"
        )
    if not any(sizes):
        raise ValueError("vmap: Expected at least one Tensor to vmap over, with at least one element in its batch")
    return sizes.pop()


def vmap(
    func: Callable[..., Any],
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Callable[..., Any]:
    """A function that maps `func` over the dimensions `in_dims`, and stacks its results along `out_dims`.

    None stands for an argument or a result that is the same for the whole batch. No op works on more than
    `chunk_size` elements at a time.
    """
    if chunk_size is not None and chunk_size <= 0:
        raise ValueError(f"vmap: chunk_size should be None or greater than 0. (got {chunk_size})")

    @functools.wraps(func)
    def mapped(*args: Any, **keywords: Any) -> Any:
        leaves, spec = tree_flatten(args)
        dims = spread(in_dims, spec)
        if dims is None:
            raise ValueError(f"vmap: in_dims is not compatible with the structure of `inputs`: {in_dims}")

        count, specs = _batch_size(leaves, dims), []

        def run(*elements: Tensor) -> list[Any]:
            each = iter(elements)
            parts = [leaf if dim is None else next(each) for leaf, dim in zip(leaves, dims)]
            results, output_spec = tree_flatten(func(*tree_unflatten(parts, spec), **keywords))
            specs.append(output_spec)
            return results

        batched = [leaf.movedim(dim, 0) if dim else leaf for leaf, dim in zip(leaves, dims) if dim is not None]
        first, every = batching.mapped(as_one_call(run, randomness, batched), batched, chunk_size)
        single = specs[0].type is None and isinstance(out_dims, tuple) and len(out_dims) == 1
        places = spread(out_dims[0] if single else out_dims, specs[0])
        if places is None:
            raise ValueError(f"vmap: out_dims is not compatible with the structure of `outputs`: {out_dims}")
        return tree_unflatten([_placed(*result, count) for result in zip(first, every, places)], specs[0])

    return mapped


def _placed(first: Any, every: Tensor | None, dim: int | None, count: int) -> Any:
    """A result with the batch along `dim`. Without `every`, it is `first` for all the elements."""
    if dim is None:
        if every is not None and not every.equal(first.expand_as(every)):
            raise ValueError("vmap: can not return a BatchedTensor when out_dim is None")
        return first
    if not isinstance(first, Tensor):
        raise ValueError(f"vmap: the function must only return Tensors, got type {type(first)}.")
    if every is None:
        return ops.stack([first] * count, dim)
    return every.movedim(0, dim).contiguous() if dim else every


def stack_module_state(models: Sequence[Module]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The parameters and the buffers of models of one class, stacked for `vmap` with `functional_call`."""
    if not models or len({(type(model), model.training) for model in models}) > 1:
        raise RuntimeError("stack_module_state: Expected at least one model, all of the same class and training mode.")

    def stacked(tables: list[dict[str, Any]]) -> dict[str, Tensor]:
        return {
            name: ops.stack([table[name].detach() for table in tables]).requires_grad_(first.requires_grad)
            for name, first in tables[0].items()
        }

    parameters = stacked([dict(model.named_parameters()) for model in models])
    return parameters, stacked([dict(model.named_buffers()) for model in models])
