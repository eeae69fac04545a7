"""From one declaration to all that users call: the function, the method, the in-place form, the operators."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..core import short
from ..core.dtypes import Array, Number
from ..core.op import Op
from ..core.pointwise import Pointwise, as_operand
from ..core.registry import attach, named, publish
from ..core.rules import same as same
from ..core.tensor import Tensor, check_tensor
from ..core.views import ViewOp
from ..core.writes import InPlace
from ..core.xp import Namespace, Value

Operand = Tensor | Number
BOTH = ("input", "other")
Rule = Callable[..., Value]
AnyOp = TypeVar("AnyOp", bound=Op | ViewOp)


class RowMajor(Op):
    """An op whose result is contiguous whatever its operands' layout, so that it can always be viewed."""

    always_finishes = True

    def finish(self, out: Array, operands: Sequence[Any], compute: np.dtype | None) -> Array:
        return np.asarray(out, order="C")


def renamed(op: AnyOp, node: str) -> AnyOp:
    """The same op, for a way of calling it that has another node in PyTorch's graphs."""
    twin = copy.copy(op)
    twin.node_class = type(node, (op.node_class,), {"__slots__": ()})
    if isinstance(twin, Op):
        twin.call = short.call(twin, twin.general)
    return twin


class Forms(NamedTuple):
    """An op out of place and in place."""

    call: Callable[..., Tensor]
    write: Callable[..., Tensor]


def forms(op: Op) -> Forms:
    return Forms(op.call, InPlace(op).call)


class Overloaded:
    """An op that has one node where its last operand is a number, and another where that is a tensor."""

    def __init__(self, op: Op, for_number: str, for_tensor: str) -> None:
        self._forms = forms(renamed(op, for_number)), forms(renamed(op, for_tensor))

    def given(self, operand: Any) -> Forms:
        return self._forms[isinstance(operand, Tensor)]

    def call(self, *operands: Any) -> Tensor:
        return self._forms[isinstance(operands[-1], Tensor)].call(*operands)

    def write(self, *operands: Any) -> Tensor:
        return self._forms[isinstance(operands[-1], Tensor)].write(*operands)


def zero(xp: Namespace, g: Value) -> Value:
    """The rule of a step function."""
    return xp.zeros_like(g)


def unary(
    name: str,
    forward: Callable[..., Array],
    rule: Rule,
    doc: str,
    *,
    aliases: Sequence[str] = (),
    in_place: bool = True,
    **declaration: Any,
) -> Pointwise:
    """Declare and publish `name(input)`, `Tensor.name()`, and their forms ending in an underscore."""
    op = Pointwise(name, forward, a=rule, **declaration)
    call, write = op.call, InPlace(op).call

    def function(input: Tensor, *, out: Tensor | None = None) -> Tensor:
        if not isinstance(input, Tensor):
            check_tensor(input, name)
        return call(input) if out is None else Tensor._store_result(out, call(input), name)

    def method(input: Tensor) -> Tensor:
        return call(input)

    def method_(input: Tensor) -> Tensor:
        return write(input)

    named(function, name, doc), named(method, name, doc), named(method_, f"{name}_", f"`{name}`, in place.")
    for alias in (name, *aliases):
        publish(alias, function)
        attach(alias, method)
        if in_place:
            publish(f"{alias}_", method_)
            attach(f"{alias}_", method_)
    return op


def binary(
    name: str,
    forward: Callable[..., Array],
    doc: str,
    *,
    a: Rule,
    b: Rule,
    aliases: Sequence[str] = (),
    operator: str = "",
    in_place: bool = True,
    tensors: Sequence[str] = (),
    tensor_node: str = "",
    **declaration: Any,
) -> Pointwise:
    """Declare and publish `name(input, other)`, its methods, and the operator `__<operator>__`.

    `tensors` names the arguments that may not be numbers. `tensor_node` is the node's name where `other`
    is a tensor, if that differs.
    """
    op = Pointwise(name, forward, a=a, b=b, **declaration)
    variants = Overloaded(op, op.node_class.__name__, tensor_node) if tensor_node else forms(op)
    call, write = (_needing(tensors, name, form) for form in (variants.call, variants.write))

    def function(input: Operand, other: Operand, *, out: Tensor | None = None) -> Tensor:
        return call(input, other) if out is None else Tensor._store_result(out, call(input, other), name)

    def method(input: Tensor, other: Operand) -> Tensor:
        return call(input, other)

    def method_(input: Tensor, other: Operand) -> Tensor:
        return write(input, other)

    named(function, name, doc), named(method, name, doc), named(method_, f"{name}_", f"`{name}`, in place.")
    for alias in (name, *aliases):
        publish(alias, function)
        attach(alias, method)
        if in_place:
            attach(f"{alias}_", method_)
    if operator:
        operators(operator, call if tensor_node else op, lambda a, b: call(b, a), write)
    return op


def _needing(tensors: Sequence[str], name: str, call: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def checked(input: Operand, other: Operand) -> Tensor:
        for argument in tensors:
            check_tensor(input if argument == "input" else other, name, argument)
        return call(input, other)

    return checked if tensors else call


def guarded(call: Callable[[Tensor, Any], Tensor]) -> Callable[[Tensor, Any], Tensor]:
    """As an operator, which leaves an operand that it does not know to the other side."""

    def operator(input: Tensor, other: Operand) -> Tensor:
        known = isinstance(other, (Tensor, float, int)) or as_operand(other) is not None
        return call(input, other) if known else NotImplemented

    return operator


def as_operator(op: Op, general: Callable[[Tensor, Any], Tensor]) -> Callable[[Tensor, Any], Tensor]:
    """`general`, behind a short path that Python's operator calls directly."""

    def signature(a: Tensor, b: Any) -> Tensor:
        return general(a, b)

    call: Any = short.call(op, general, public=True)
    call.__wrapped__ = signature  # what editors show
    return call


def operators(
    name: str,
    forward: Pointwise | Callable[[Tensor, Any], Tensor],
    reflected: Callable[[Tensor, Any], Tensor] | None = None,
    write: Callable[[Tensor, Any], Tensor] | None = None,
) -> None:
    """Attach `__name__`, `__rname__` and `__iname__`."""
    call = as_operator(forward, guarded(forward.general)) if isinstance(forward, Pointwise) else guarded(forward)
    for prefix, body in ("", call), ("r", reflected and guarded(reflected)), ("i", write and guarded(write)):
        if body is not None:
            attach(f"__{prefix}{name}__", named(body, f"__{prefix}{name}__", ""))
