"""From one declaration to all that users call: the function, the method, the in-place form, the operators."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..core.dtypes import Array, Number
from ..core.pointwise import Pointwise, as_operand, binary_call
from ..core.registry import attach, named, publish
from ..core.tensor import Tensor, check_tensor
from ..core.writes import InPlace
from ..core.xp import Namespace, Value

Operand = Tensor | Number
Rule = Callable[..., Value]


def zero(xp: Namespace, g: Value) -> Value:
    """The rule of a step function."""
    return xp.zeros_like(g)


def same(xp: Namespace, g: Value) -> Value:
    return g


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
    call, write = op.call, InPlace(op)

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
    **declaration: Any,
) -> Pointwise:
    """Declare and publish `name(input, other)`, its methods, and the operator `__<operator>__`."""
    op = Pointwise(name, forward, a=a, b=b, **declaration)
    call, write = op.call, InPlace(op)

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
        operators(operator, op, lambda a, b: call(b, a), write)
    return op


def guarded(call: Callable[[Tensor, Any], Tensor]) -> Callable[[Tensor, Any], Tensor]:
    """As an operator, which leaves an operand that it does not know to the other side."""

    def operator(input: Tensor, other: Operand) -> Tensor:
        return NotImplemented if as_operand(other) is None else call(input, other)

    return operator


def operators(
    name: str,
    forward: Pointwise | Callable[[Tensor, Any], Tensor],
    reflected: Callable[[Tensor, Any], Tensor] | None = None,
    write: Callable[[Tensor, Any], Tensor] | None = None,
) -> None:
    """Attach `__name__`, `__rname__` and `__iname__`."""
    call = binary_call(forward, guarded(forward)) if isinstance(forward, Pointwise) else guarded(forward)
    for prefix, body in ("", call), ("r", reflected and guarded(reflected)), ("i", write and guarded(write)):
        if body is not None:
            attach(f"__{prefix}{name}__", named(body, f"__{prefix}{name}__", ""))
