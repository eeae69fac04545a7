"""Comparisons, logic, and choosing between values."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.dtypes import Array
from ..core.pointwise import Pointwise
from ..core.registry import attach, function, function_and_method, method
from ..core.shapes import check_fits
from ..core.tensor import Tensor, check_tensor, wrap
from ..core.writes import InPlace
from ..core.xp import TENSORS, Namespace, Value
from .arithmetic import number
from .declare import Operand, binary, operators, unary, zero


def _comparison(name: str, ufunc: np.ufunc, alias: str, meaning: str) -> None:
    refuses = "" if name in ("eq", "ne") else "c"
    doc = f"Where `input` is {meaning} `other`."
    op = binary(name, ufunc, doc, a=zero, b=zero, aliases=[alias] if alias else [], refuses=refuses, exact=True)
    operators(name, op)


_comparison("eq", np.equal, "", "equal to")
_comparison("ne", np.not_equal, "not_equal", "not equal to")
_comparison("lt", np.less, "less", "less than")
_comparison("le", np.less_equal, "less_equal", "at most")
_comparison("gt", np.greater, "greater", "greater than")
_comparison("ge", np.greater_equal, "greater_equal", "at least")

for _word in ("and", "or", "xor"):
    binary(f"logical_{_word}", getattr(np, f"logical_{_word}"), f"The logical {_word}.", a=zero, b=zero)
    binary(
        f"bitwise_{_word}", getattr(np, f"bitwise_{_word}"), f"The {_word} of each pair of bits.",
        a=zero, b=zero, operator=_word, refuses="fc",
    )  # fmt: skip
binary(
    "bitwise_left_shift",
    np.left_shift,
    "The bits moved left.",
    a=zero,
    b=zero,
    operator="lshift",
    refuses="bfc",
)
binary(
    "bitwise_right_shift",
    np.right_shift,
    "The bits moved right.",
    a=zero,
    b=zero,
    operator="rshift",
    refuses="bfc",
)
unary("logical_not", np.logical_not, zero, "Where the elements are zero.")
unary("bitwise_not", np.invert, zero, "Each bit flipped.", refuses="fc")
unary("isnan", np.isnan, zero, "Where the elements are NaN.", in_place=False)
unary("isinf", np.isinf, zero, "Where the elements are infinite.", in_place=False)
unary("isfinite", np.isfinite, zero, "Where the elements are neither NaN nor infinite.", in_place=False)
attach("__invert__", Tensor.bitwise_not)

_isclose = Pointwise("isclose", np.isclose, a=None, b=None, options=["rtol", "atol", "equal_nan"])


@function_and_method()
def isclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    """Where `abs(input - other) <= atol + rtol * abs(other)`."""
    check_tensor(other, "isclose", "other")
    if input.dtype is not other.dtype:
        raise RuntimeError(f"{input.dtype.title} did not match {other.dtype.title}")
    if rtol < 0 or atol < 0:
        raise RuntimeError(f"rtol and atol must be greater than or equal to zero, but got {rtol} and {atol}")
    return _isclose(input, other, rtol, atol, equal_nan)


@function_and_method()
def allclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(isclose(input, other, rtol, atol, equal_nan).all())


@function_and_method()
def equal(input: Tensor, other: Tensor) -> bool:
    """Whether two tensors have the same shape and elements."""
    check_tensor(other, "equal", "other")
    return input.shape == other.shape and bool((input == other).all())


def _shared_on_ties(loses: Callable[[Value, Value], Value]) -> dict[str, Any]:
    def share(xp: Namespace, g: Value, mine: Value, theirs: Value) -> Value:
        return xp.where(loses(mine, theirs), 0, xp.where(mine == theirs, g / 2, g))

    return {"a": lambda xp, g, a, b: share(xp, g, a, b), "b": lambda xp, g, a, b: share(xp, g, b, a)}


binary(
    "maximum",
    np.maximum,
    "The larger of each pair.",
    refuses="c",
    in_place=False,
    **_shared_on_ties(lambda a, b: a < b),
)
binary(
    "minimum",
    np.minimum,
    "The smaller of each pair.",
    refuses="c",
    in_place=False,
    **_shared_on_ties(lambda a, b: a > b),
)

_where = Pointwise(
    "where", np.where, conditions=["condition"], exact=True,
    condition=None,
    a=lambda xp, g, condition: xp.where(condition, g, 0),
    b=lambda xp, g, condition: xp.where(condition, 0, g),
)  # fmt: skip


@function(out=True)
def where(condition: Tensor, input: Operand | None = None, other: Operand | None = None) -> Any:
    """`input` where `condition` holds, and `other` elsewhere. Alone, `condition` gives its true indices."""
    check_tensor(condition, "where", "condition")
    if input is None and other is None:
        return condition.nonzero(as_tuple=True)
    if condition._array.dtype.kind != "b":
        raise RuntimeError(
            f"where expected condition to be a boolean tensor, but got a tensor with dtype {condition.dtype.title}"
        )
    return _where(condition, input, other)


def _where_method(input: Tensor, condition: Tensor, other: Operand) -> Tensor:
    """This tensor where `condition` holds, and `other` elsewhere."""
    return where(condition, input, other)


attach("where", _where_method)

_masked_fill = Pointwise(
    "masked_fill", lambda a, mask, value: np.where(mask, value, a), conditions=["mask"], exact=True,
    a=lambda xp, g, mask: xp.where(mask, 0, g), mask=None, value=lambda xp, g, mask: xp.where(mask, g, 0),
)  # fmt: skip
_masked_fill_ = InPlace(_masked_fill)


def fill_value(input: Tensor, value: Operand, function: str) -> Tensor:
    """A number, or a 0-d tensor, as a 0-d tensor of the dtype that it will be stored as."""
    if not isinstance(value, Tensor):
        return wrap(dtypes.scalar(number(value, "value"), input._array.dtype))
    if value.ndim:
        raise RuntimeError(
            f"{function} only supports a 0-dimensional value tensor, but got tensor with {value.ndim} dimension(s)."
        )
    return value if value.dtype is input.dtype else TENSORS.cast(value, input._array.dtype)


def _check_mask(mask: Tensor) -> None:
    check_tensor(mask, "masked_fill", "mask")
    if mask._array.dtype.kind != "b":
        raise RuntimeError(f"masked_fill_ only supports boolean masks, but got mask with dtype {mask.dtype}")


@function_and_method()
def masked_fill(input: Tensor, mask: Tensor, value: Operand) -> Tensor:
    """A copy with `value` wherever `mask` is true."""
    _check_mask(mask)
    return _masked_fill(input, mask, fill_value(input, value, "masked_fill"))


@method()
def masked_fill_(input: Tensor, mask: Tensor, value: Operand) -> Tensor:
    """`masked_fill`, in place."""
    _check_mask(mask)
    check_fits(mask._array.shape, input._array.shape)
    return _masked_fill_(input, mask, fill_value(input, value, "masked_fill_"))


def _clip(a: Array, low: Array, high: Array, *, out: Array = None) -> Array:
    return np.minimum(np.maximum(a, low), high, out=out)


# At a bound the gradient goes to the input. If the bounds cross, the upper one is the result.
_clamp = Pointwise(
    "clamp", _clip, refuses="c", node="ClampBackward1",
    a=lambda xp, g, a, min, max: xp.where((a >= min) & (a <= max), g, 0),
    min=lambda xp, g, a, min, max: xp.where((a < min) & (min < max), g, 0),
    max=lambda xp, g, a, min, max: xp.where((a > max) | (max < min), g, 0),
)  # fmt: skip
_clamp_min = binary(
    "clamp_min", np.maximum, "Each element raised to at least `other`.", refuses="c",
    a=lambda xp, g, a, b: xp.where(a >= b, g, 0), b=lambda xp, g, a, b: xp.where(a < b, g, 0),
)  # fmt: skip
_clamp_max = binary(
    "clamp_max", np.minimum, "Each element lowered to at most `other`.", refuses="c",
    a=lambda xp, g, a, b: xp.where(a <= b, g, 0), b=lambda xp, g, a, b: xp.where(a > b, g, 0),
)  # fmt: skip
_CLAMPS_ = {op: InPlace(op) for op in (_clamp, _clamp_min, _clamp_max)}


def _bounds(min: Operand | None, max: Operand | None) -> tuple[Pointwise, tuple[Operand, ...]]:
    if min is None and max is None:
        raise RuntimeError("torch.clamp: At least one of 'min' or 'max' must not be None")
    op = _clamp_max if min is None else _clamp_min if max is None else _clamp
    return op, tuple(bound for bound in (min, max) if bound is not None)


@function_and_method("clip", out=True)
def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """Each element brought within the bounds."""
    op, bounds = _bounds(min, max)
    return op.call(input, *bounds)


@function_and_method("clip_")
def clamp_(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """`clamp`, in place."""
    op, bounds = _bounds(min, max)
    return _CLAMPS_[op](input, *bounds)
