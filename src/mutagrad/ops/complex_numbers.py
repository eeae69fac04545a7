"""Making complex numbers, and taking them apart."""

from __future__ import annotations

import math

import numpy as np

from ..backends import fused
from ..core import dtypes, geometry
from ..core.dtypes import Array
from ..core.pointwise import Pointwise
from ..core.registry import function, function_and_method
from ..core.tensor import Tensor
from ..core.views import ViewOp
from ..core.xp import ARRAYS, Namespace, Value
from .arguments import check_tensors
from .declare import unary, zero


def _check_parts(a: Array, b: Array) -> None:
    if not {a.dtype, b.dtype} <= {dtypes.FLOAT32, dtypes.FLOAT64}:
        raise RuntimeError(
            f"Expected both inputs to be Float or Double tensors but got {dtypes.title(a.dtype)} and "
            f"{dtypes.title(b.dtype)}"
        )
    if a.dtype != b.dtype:
        raise RuntimeError(
            f"Expected object of scalar type {dtypes.title(a.dtype)} but got scalar type {dtypes.title(b.dtype)} "
            "for second argument"
        )


def _from_parts(real: Array, imag: Array) -> Array:
    alike = real.shape == imag.shape and real.flags.c_contiguous and imag.flags.c_contiguous
    # `real + 1j * imag` would turn an infinite part into NaN.
    result = np.empty_like(real if alike else real + imag, dtypes.complex_of(real.dtype))
    result.real, result.imag = real, imag
    return result


_across, _up = fused(lambda xp, a, b: a * np.cos(b), np), fused(lambda xp, a, b: a * np.sin(b), np)
_complex = Pointwise(
    "complex",
    _from_parts,
    a=lambda xp, g: g.real,
    b=lambda xp, g: g.imag,
    validate=_check_parts,
    checks=["a for a", "b for b"],
)
_polar = Pointwise(
    "polar", lambda a, b: _from_parts(_across(a, b), _up(a, b)), validate=_check_parts, holomorphic=False,
    a=lambda xp, g, b: g.real * xp.cos(b) + g.imag * xp.sin(b), b=lambda xp, g, out: (g * xp.conj(out)).imag,
    checks=["out"],
)  # fmt: skip


@function(out=True)
def complex(real: Tensor, imag: Tensor) -> Tensor:
    """The complex numbers with these parts."""
    check_tensors("complex", real=real, imag=imag)
    return _complex(real, imag)


@function(out=True)
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """The complex numbers with these magnitudes and angles."""
    check_tensors("polar", abs=abs, angle=angle)
    return _polar(abs, angle)


def _angle(a: Array) -> Array:
    return ARRAYS.atan2(a.imag, a.real) if a.dtype.kind == "c" else np.where(a == a, (a < 0) * a.dtype.type(math.pi), a)


def _angle_rule(xp: Namespace, g: Value, a: Value) -> Value:
    if xp.raw(a).dtype.kind != "c":
        return xp.zeros_like(g)
    return xp.where(a == 0, 0, g * 1j / xp.conj(a))


unary("angle", _angle, _angle_rule, "The angle in radians.", floating=True, holomorphic=False, in_place=False)
unary("isreal", np.isreal, zero, "Where the imaginary part is 0.", in_place=False)


@function_and_method("is_neg")
def is_conj(input: Tensor) -> bool:
    """False: conjugation and negation are never left pending."""
    return False


def _as_pairs(a: Array) -> Array:
    if a.dtype.kind != "c":
        raise RuntimeError("view_as_real is only supported for complex tensors")
    return geometry.restride(a.real, (*a.shape, 2), (*a.strides, a.itemsize // 2))


def _as_numbers(a: Array) -> Array:
    if a.dtype not in (dtypes.FLOAT32, dtypes.FLOAT64):
        raise RuntimeError(
            "view_as_complex is only supported for float and double tensors, but got a tensor of scalar type: "
            f"{dtypes.title(a.dtype)}"
        )
    if not a.ndim:
        raise RuntimeError("Input tensor must have one or more dimensions")
    if a.shape[-1] != 2:
        raise RuntimeError("Tensor must have a last dimension of size 2")
    if a.size and a.strides[-1] != a.itemsize:
        raise RuntimeError("Tensor must have a last dimension with stride 1")
    if any(step % (2 * a.itemsize) and size > 1 for step, size in zip(a.strides[:-1], a.shape)):
        raise RuntimeError("Tensor must have a stride divisible by 2 for all but last dimension")
    return a.view(dtypes.complex_of(a.dtype))[..., 0]


_view_as_real = ViewOp("view_as_real", _as_pairs, lambda xp, g, shape: xp.complex(g[..., 0], g[..., 1]), repeats=True)
_view_as_complex = ViewOp("view_as_complex", _as_numbers, lambda xp, g, shape: xp.view_as_real(g), repeats=True)


@function()
def view_as_real(input: Tensor) -> Tensor:
    """A view with one more dimension, which holds each number's real and imaginary part."""
    return _view_as_real(input)


@function()
def view_as_complex(input: Tensor) -> Tensor:
    """A view of a last dimension of size 2 as real and imaginary parts."""
    if input._array.dtype.kind == "f" and input.storage_offset() % 2:
        raise RuntimeError("Tensor must have a storage_offset divisible by 2")
    return _view_as_complex(input)
