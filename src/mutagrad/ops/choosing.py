"""Choosing between values, element by element: by size, by a mask, or by bounds."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.dtypes import Array
from ..core.pointwise import Pointwise, as_operand
from ..core.registry import attach, function, function_and_method, method
from ..core.shapes import check_fits
from ..core.tensor import Tensor, check_tensor
from ..core.xp import Namespace, Value
from .arguments import fill_value, fits
from .declare import BOTH, Operand, Overloaded, binary


def _extreme(name: str, ufunc: np.ufunc, loses: Callable[[Value, Value], Value], doc: str) -> None:
    def share(xp: Namespace, g: Value, mine: Value, theirs: Value) -> Value:
        return xp.where(loses(mine, theirs), 0, xp.where(mine == theirs, g / 2, g))

    binary(
        name, ufunc, doc, refuses="c", in_place=False, tensors=BOTH,
        a=lambda xp, g, a, b: share(xp, g, a, b), b=lambda xp, g, a, b: share(xp, g, b, a),
    )  # fmt: skip


_extreme("maximum", np.maximum, operator.lt, "The larger of each pair. A tie shares the gradient.")
_extreme("minimum", np.minimum, operator.gt, "The smaller of each pair. A tie shares the gradient.")


def _ignoring_nan(name: str, ufunc: np.ufunc, wins: Callable[[Value, Value], Value], doc: str) -> None:
    binary(
        name, ufunc, doc, refuses="c", in_place=False, tensors=BOTH,
        a=lambda xp, g, a, b: xp.where(wins(a, b) | (b != b), g, 0),
        b=lambda xp, g, a, b: xp.where(wins(a, b) | (b != b), 0, g),
    )  # fmt: skip


_ignoring_nan("fmax", np.fmax, operator.ge, "The larger of each pair, or the one that is not NaN.")
_ignoring_nan("fmin", np.fmin, operator.le, "The smaller of each pair, or the one that is not NaN.")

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
        if condition.dtype is dtypes.uint8:  # a mask from the days before PyTorch had bool
            return _where.call(condition.bool(), input, other)
        raise RuntimeError(
            f"where expected condition to be a boolean tensor, but got a tensor with dtype {condition.dtype.title}"
        )
    return _where.call(condition, input, other)


def _where_method(input: Tensor, condition: Tensor, other: Operand) -> Tensor:
    """This tensor where `condition` holds, and `other` elsewhere."""
    return where(condition, input, other)


attach("where", _where_method)

masked_fill_op = Overloaded(
    Pointwise(
        "masked_fill", lambda a, mask, value: np.where(mask, value, a), conditions=["mask"], exact=True,
        a=lambda xp, g, mask: xp.where(mask, 0, g), mask=None, value=lambda xp, g, mask: xp.where(mask, g, 0),
    ),
    "MaskedFillBackward0", "MaskedFillBackward1",
)  # fmt: skip


def _check_mask(mask: Tensor) -> None:
    if not isinstance(mask, Tensor):
        check_tensor(mask, "masked_fill", "mask")
    if mask._array.dtype.kind != "b":
        raise RuntimeError(f"masked_fill_ only supports boolean masks, but got mask with dtype {mask.dtype}")


def _filling(input: Tensor, value: Operand, function: str) -> Operand:
    """A number that fits a float needs no tensor, since it cannot change the dtype."""
    dtype = input._array.dtype
    plain = (type(value) is float or type(value) is int) and dtype.kind in "fV" and fits(value, dtype)
    return value if plain else fill_value(input, value, function)


@function_and_method()
def masked_fill(input: Tensor, mask: Tensor, value: Operand) -> Tensor:
    """A copy with `value` wherever `mask` is true."""
    _check_mask(mask)
    if not input._array.flags.c_contiguous:  # PyTorch's result can always be viewed
        input = input.contiguous()
    return masked_fill_op.given(value).call(input, mask, _filling(input, value, "masked_fill"))


@method()
def masked_fill_(input: Tensor, mask: Tensor, value: Operand) -> Tensor:
    """`masked_fill`, in place."""
    _check_mask(mask)
    if mask._array.shape != input._array.shape:
        check_fits(mask._array.shape, input._array.shape)
    return masked_fill_op.given(value).write(input, mask, _filling(input, value, "masked_fill_"))


def bounded(a: Array, low: Array | float, high: Array | float, *, out: Array = None) -> Array:
    return np.minimum(np.maximum(a, low), high, out=out)


# At a bound the gradient goes to the input. If the bounds cross, the upper one is the result.
_bounding = partial(Pointwise, refuses="c")
_between = _bounding(
    "clamp", bounded,
    a=lambda xp, g, a, min, max: xp.where((a >= min) & (a <= max), g, 0),
    min=lambda xp, g, a, min, max: xp.where((a < min) & (min < max), g, 0),
    max=lambda xp, g, a, min, max: xp.where((a > max) | (max < min), g, 0),
)  # fmt: skip
_above = _bounding(
    "clamp_min", np.maximum,
    a=lambda xp, g, a, min: xp.where(a >= min, g, 0), min=lambda xp, g, a, min: xp.where(a < min, g, 0),
)  # fmt: skip
_below = _bounding(
    "clamp_max", np.minimum,
    a=lambda xp, g, a, max: xp.where(a <= max, g, 0), max=lambda xp, g, a, max: xp.where(a > max, g, 0),
)  # fmt: skip
_BETWEEN, _ABOVE, _BELOW = (Overloaded(op, "ClampBackward1", "ClampBackward0") for op in (_between, _above, _below))
_AT_LEAST = Overloaded(_above, "ClampMinBackward0", "ClampMinBackward1")
_AT_MOST = Overloaded(_below, "ClampMaxBackward0", "ClampMaxBackward1")


def _check_bounds(array: Array, bounds: list[Any]) -> None:
    """Refuse an integer bound that would wrap around."""
    for bound in bounds:
        if isinstance(bound, int) and not fits(bound, array.dtype):
            dtype = dtypes.common([array, *[each for each in bounds if each is not None]])
            if dtype.kind in "iu":
                dtypes.scalar(bound, dtype)


def _clamped(in_place: bool, input: Tensor, min: Any, max: Any, one_sided: Overloaded | None = None) -> Tensor:
    if isinstance(input, Tensor) and input._array.dtype.kind in "iu":
        _check_bounds(input._array, [bound if type(bound) is int else as_operand(bound) for bound in (min, max)])
    if min is None:
        if max is None and one_sided is None:
            raise RuntimeError("torch.clamp: At least one of 'min' or 'max' must not be None")
        return (one_sided or _BELOW).given(max)[in_place](input, max)
    if max is None:
        return (one_sided or _ABOVE).given(min)[in_place](input, min)
    return _BETWEEN.given(max)[in_place](input, min, max)


@function_and_method("clip", out=True)
def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """Each element brought within the bounds."""
    return _clamped(False, input, min, max)


@function_and_method("clip_")
def clamp_(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """`clamp`, in place."""
    return _clamped(True, input, min, max)


@function_and_method(out=True)
def clamp_min(input: Tensor, min: Operand) -> Tensor:
    """Each element raised to at least `min`."""
    return _clamped(False, input, min, None, _AT_LEAST)


@function_and_method()
def clamp_min_(input: Tensor, min: Operand) -> Tensor:
    """`clamp_min`, in place."""
    return _clamped(True, input, min, None, _AT_LEAST)


@function_and_method(out=True)
def clamp_max(input: Tensor, max: Operand) -> Tensor:
    """Each element lowered to at most `max`."""
    return _clamped(False, input, None, max, _AT_MOST)


@function_and_method()
def clamp_max_(input: Tensor, max: Operand) -> Tensor:
    """`clamp_max`, in place."""
    return _clamped(True, input, None, max, _AT_MOST)
