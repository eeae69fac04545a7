"""Jacobians, Hessians and their products with vectors, for functions of tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..core.state import modes
from ..core.tensor import Tensor
from ..core.xp import TENSORS
from .differentiate import get_gradient_edge, grad

Tensors = Tensor | tuple[Tensor, ...]


def _as_tuple(values: Any, what: str) -> tuple[Tensor, ...]:
    items = values if isinstance(values, tuple) else (values,)
    for item in items:
        if not isinstance(item, Tensor):
            raise TypeError(f"The {what} must be either a Tensor or a tuple of Tensors, but there is a {type(item)}.")
    return items


def _like(model: Any, values: Sequence[Any]) -> Any:
    return tuple(values) if isinstance(model, tuple) else values[0]


class _Call:
    """One run of `func`, on copies of the inputs that it may write to."""

    def __init__(self, func: Callable[..., Any], inputs: Tensors, create_graph: bool, strict: bool) -> None:
        self.inputs, self.create_graph, self.strict = _as_tuple(inputs, "inputs"), create_graph, strict
        with modes(grad_enabled=True):
            copies = [
                (t if create_graph and t.requires_grad else t.detach().requires_grad_()).clone() for t in self.inputs
            ]
            self.edges = [get_gradient_edge(copy) for copy in copies]
            self.returned = func(*copies)
        self.outputs = _as_tuple(self.returned, "outputs of the user-provided function")

    def result(self) -> Any:
        return _like(self.returned, [t if self.create_graph else t.detach() for t in self.outputs])

    def pull(
        self, outputs: Sequence[Tensor], seeds: Sequence[Any], create_graph: bool, probes: Any = None
    ) -> list[Tensor]:
        """The gradients for the inputs, or for `probes`. Zeros for one that is not used, unless that is `strict`."""
        pairs = [(output, seed) for output, seed in zip(outputs, seeds) if output.requires_grad]
        found = grad(
            [output for output, _ in pairs], probes or self.edges, [seed for _, seed in pairs],
            retain_graph=True, create_graph=create_graph, allow_unused=True,
        )  # fmt: skip
        if self.strict and (len(pairs) < len(outputs) or any(value is None for value in found)):
            raise RuntimeError(
                "An output of the user-provided function, or of its derivative, is independent of an input. "
                "This is not allowed in strict mode."
            )
        return [
            TENSORS.zeros_like(model) if value is None else value for value, model in zip(found, probes or self.inputs)
        ]

    def push(self, outputs: Sequence[Tensor], vectors: Sequence[Tensor]) -> list[Tensor]:
        """A Jacobian times vectors: the gradient is linear in its seed, so differentiate it with respect to that."""
        probes = [TENSORS.zeros_like(output).requires_grad_() for output in outputs]
        return self.pull(self.pull(outputs, probes, True), vectors, self.create_graph, probes)

    def gradient(self, function: str) -> list[Tensor]:
        if isinstance(self.returned, tuple) or self.returned.numel() != 1:
            raise RuntimeError(f"The function given to {function} should return a single Tensor with a single element")
        return self.pull(self.outputs, [None], True)

    def jacobian(self, output: Tensor, vectorize: bool) -> list[Tensor]:
        from .batching import for_each_unit  # few programs need it

        with modes(grad_enabled=self.create_graph):
            pull = partial(self.pull, [output], create_graph=self.create_graph)
            rows = for_each_unit(pull, [output], chunk_size=None if vectorize else 1)
            return [part.view(output.shape + part.shape[1:]) for part in rows]


def _vectors(v: Tensors | None, models: Sequence[Tensor]) -> tuple[Tensor, ...]:
    if v is None:
        if len(models) != 1 or models[0].numel() != 1:
            raise RuntimeError("The vector v can only be None if it belongs to a single Tensor with a single element.")
        return (models[0].new_ones(models[0].shape),)
    vectors = _as_tuple(v, "v")
    given, expected = ([list(t.shape) for t in tensors] for tensors in (vectors, models))
    if given != expected:
        raise RuntimeError(f"v has invalid size: should be {expected} but got {given}.")
    return vectors


def vjp(
    func: Callable[..., Any],
    inputs: Tensors,
    v: Tensors | None = None,
    create_graph: bool = False,
    strict: bool = False,
) -> tuple[Any, Any]:
    """`func(*inputs)`, and `v` times its Jacobian. With `strict`, an input that has no effect is an error."""
    call = _Call(func, inputs, create_graph, strict)
    return call.result(), _like(inputs, call.pull(call.outputs, _vectors(v, call.outputs), create_graph))


def jvp(
    func: Callable[..., Any],
    inputs: Tensors,
    v: Tensors | None = None,
    create_graph: bool = False,
    strict: bool = False,
) -> tuple[Any, Any]:
    """`func(*inputs)`, and its Jacobian times `v`."""
    call = _Call(func, inputs, create_graph, strict)
    return call.result(), _like(call.returned, call.push(call.outputs, _vectors(v, call.inputs)))


def vhp(
    func: Callable[..., Any],
    inputs: Tensors,
    v: Tensors | None = None,
    create_graph: bool = False,
    strict: bool = False,
) -> tuple[Any, Any]:
    """The scalar `func(*inputs)`, and `v` times its Hessian."""
    call = _Call(func, inputs, create_graph, strict)
    return call.result(), _like(inputs, call.pull(call.gradient("vhp"), _vectors(v, call.inputs), create_graph))


def hvp(
    func: Callable[..., Any],
    inputs: Tensors,
    v: Tensors | None = None,
    create_graph: bool = False,
    strict: bool = False,
) -> tuple[Any, Any]:
    """The scalar `func(*inputs)`, and its Hessian times `v`."""
    call = _Call(func, inputs, create_graph, strict)
    return call.result(), _like(inputs, call.push(call.gradient("hvp"), _vectors(v, call.inputs)))


def _check_strategy(strategy: str) -> None:
    if strategy not in ("reverse-mode", "forward-mode"):
        raise ValueError(f'Expected strategy to be either "forward-mode" or "reverse-mode", not {strategy!r}')


def jacobian(
    func: Callable[..., Any],
    inputs: Tensors,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Any:
    """The Jacobian of each output for each input. `vectorize` finds its rows together. `strategy` is a hint."""
    _check_strategy(strategy)
    call = _Call(func, inputs, create_graph, strict)
    return _like(call.returned, [_like(inputs, call.jacobian(output, vectorize)) for output in call.outputs])


def hessian(
    func: Callable[..., Any],
    inputs: Tensors,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    outer_jacobian_strategy: str = "reverse-mode",
) -> Any:
    """The Hessian of a scalar function, for each pair of inputs. The arguments are those of `jacobian`."""
    _check_strategy(outer_jacobian_strategy)
    call = _Call(func, inputs, create_graph, strict)
    return _like(inputs, [_like(inputs, call.jacobian(slope, vectorize)) for slope in call.gradient("hessian")])
