"""Comparisons, logic, and operations on bits."""

from __future__ import annotations

import numpy as np

from ..backends import fused
from ..core.dtypes import Array
from ..core.literals import array_from
from ..core.pointwise import Pointwise
from ..core.registry import attach, function_and_method, method, named
from ..core.state import thread
from ..core.tensor import Tensor, check_tensor, wrap
from .declare import BOTH, Operand, as_operator, binary, guarded, unary, zero


def _comparison(name: str, ufunc: np.ufunc, alias: str, meaning: str) -> Pointwise:
    op = binary(
        name, ufunc, f"Where `input` is {meaning} `other`.", a=zero, b=zero, aliases=[alias] if alias else [],
        refuses="" if name in ("eq", "ne") else "c", exact=True, tensors=["input"],
    )  # fmt: skip

    def compare(input: Tensor, other: Operand) -> Tensor:
        # Left to NumPy, `==` with an array would come back here, and end as Python's plain False.
        return general(input, wrap(array_from(other, None)) if isinstance(other, np.ndarray) else other)

    general = guarded(op.general)
    attach(f"__{name}__", named(as_operator(op, compare), f"__{name}__", ""))
    return op


_comparison("eq", np.equal, "", "equal to")
_differ = _comparison("ne", np.not_equal, "not_equal", "not equal to").forward
_comparison("lt", np.less, "less", "less than")
_comparison("le", np.less_equal, "less_equal", "at most")
_comparison("gt", np.greater, "greater", "greater than")
_comparison("ge", np.greater_equal, "greater_equal", "at least")

for _word in ("and", "or", "xor"):
    binary(f"logical_{_word}", getattr(np, f"logical_{_word}"), f"The logical {_word}.", a=zero, b=zero, tensors=BOTH)
    binary(
        f"bitwise_{_word}", getattr(np, f"bitwise_{_word}"), f"The {_word} of each pair of bits.",
        a=zero, b=zero, operator=_word, refuses="fc",
    )  # fmt: skip
for _side in ("left", "right"):
    binary(
        f"bitwise_{_side}_shift", getattr(np, f"{_side}_shift"), f"The bits moved {_side}.",
        a=zero, b=zero, operator=f"{_side[0]}shift", refuses="bfc",
    )  # fmt: skip
unary("logical_not", np.logical_not, zero, "Where the elements are zero.")
unary("bitwise_not", np.invert, zero, "Each bit flipped.", refuses="fc")
unary("isnan", np.isnan, zero, "Where the elements are NaN.", in_place=False)
unary("isinf", np.isinf, zero, "Where the elements are infinite.", in_place=False)
unary("isfinite", np.isfinite, zero, "Where the elements are neither NaN nor infinite.", in_place=False)


@method()
def __invert__(input: Tensor) -> Tensor:
    if input._array.dtype.kind not in "biu":
        raise TypeError("~ (operator.invert) is only implemented on integer and Boolean-type tensors")
    return input.bitwise_not()


_near = fused(lambda xp, a, b, rtol, atol: (abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b) | (a == b), np)


def _close(a: Array, b: Array, rtol: float, atol: float, equal_nan: bool) -> Array:
    if a.dtype.kind != "f":
        return np.isclose(a, b, rtol, atol, equal_nan)
    near = _near(a, b, float(rtol), float(atol))
    return near | (a != a) & (b != b) if equal_nan else near


_isclose = Pointwise("isclose", _close, a=None, b=None, options=["rtol", "atol", "equal_nan"])


@function_and_method()
def isclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    """Where `abs(input - other) <= atol + rtol * abs(other)`."""
    check_tensor(other, "isclose", "other")
    if input.dtype is not other.dtype:
        raise RuntimeError(f"{input.dtype.title} did not match {other.dtype.title}")
    for name, tolerance in ("rtol", rtol), ("atol", atol):
        if tolerance < 0:
            raise RuntimeError(f"{name} must be greater than or equal to zero, but got {tolerance}")
    return _isclose(input, other, rtol, atol, equal_nan)


@function_and_method()
def allclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(isclose(input, other, rtol, atol, equal_nan).all())


@function_and_method()
def equal(input: Tensor, other: Tensor) -> bool:
    """Whether two tensors have the same shape and elements."""
    check_tensor(other, "equal", "other")
    a, b, state = input._array, other._array, thread.state
    if a.shape != b.shape:
        return False
    if not (state.plain and a.dtype is b.dtype and a.size):
        return bool((input == other).all())
    # Tensors that differ mostly do so from their first element on.
    return a.item(0) == b.item(0) and not np.count_nonzero(state.fresh_context().run(_differ, a, b))
