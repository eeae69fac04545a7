"""Matrix products."""

from __future__ import annotations

import math
from operator import attrgetter

import numpy as np

from .. import backends
from ..backends.fusion import LARGE
from ..backends.products import SMALL, THIN
from ..backends.reductions import dots
from ..core import dtypes
from ..core.dtypes import FLOAT32, FLOAT64, Array, Number
from ..core.foreign import unsupported
from ..core.lines import Line, user_line
from ..core.op import Op
from ..core.registry import attach, function_and_method, method
from ..core.shapes import broadcast
from ..core.state import thread
from ..core.tensor import PLAIN, Tensor, check_tensor, wrap
from ..core.xp import ARRAYS, Namespace, Value, provide
from .arguments import number
from .declare import forms
from .transposes import t_op, transpose_op
from .views import check_expands, view_op


def _check_dtypes(a: Array, b: Array) -> None:
    if a.dtype != b.dtype:
        raise RuntimeError(
            f"mat1 and mat2 must have the same dtype, but got {dtypes.title(a.dtype)} and {dtypes.title(b.dtype)}"
        )
    if a.dtype.kind == "b":
        raise NotImplementedError("matrix products are not implemented for 'Bool'")


def _product(a: Array, b: Array, bias: Array = None) -> Array:
    if a.dtype is not b.dtype or a.dtype.kind == "b":
        _check_dtypes(a, b)
    if a.shape[-1] != b.shape[-2]:
        shapes = " and ".join(f"{m.shape[-2]}x{m.shape[-1]}" for m in (a, b))
        raise RuntimeError(f"mat1 and mat2 shapes cannot be multiplied ({shapes})")
    return backends.matmul(a, b, bias)


def _batched_product(a: Array, b: Array, transposed: bool) -> Array:
    """The sizes have been checked. Tiny batches are not worth the way through the backend."""
    if a.dtype is FLOAT32 is b.dtype and a.size * b.size < SMALL:
        return np.matmul(a, b, order="C")
    return _product(a, b)


def _check_bias(bias: Array, a: Array, b: Array) -> None:
    if bias.dtype is not a.dtype:
        _check_dtypes(bias, a)
    if bias.shape != b.shape[1:]:
        check_expands(bias.shape, (len(a), b.shape[1]))


def _biased_product(bias: Array, a: Array, b: Array, transposed: bool) -> Array:
    if a.dtype is FLOAT32 is b.dtype is bias.dtype and (a.shape[1], *bias.shape) == b.shape:
        return backends.matmul(a, b, bias)
    _check_bias(bias, a, b)
    return _product(a, b, bias)


def _scaled_product(bias: Array, a: Array, b: Array, beta: Number, alpha: Number) -> Array:
    _check_bias(bias, a, b)
    product = _product(a, b) * dtypes.scalar(alpha, a.dtype)
    if beta:
        product += bias * dtypes.scalar(beta, a.dtype)
    return product


def _flipped(x: Tensor) -> Tensor:
    """`x.mT`, for an operand of a product in a rule."""
    state = thread.state
    if not (state.plain and state.recording) or type(x) not in PLAIN:
        return x.mT
    return transpose_op.passing(x, x._array.mT, state.line or user_line(3), x._array.ndim - 2, x._array.ndim - 1)


provide("flipped", attrgetter("mT"), _flipped)


def _left_rule(xp: Namespace, g: Value, mat2: Value) -> Value:
    return xp.matmul(g, xp.flipped(mat2))


def _right_rule(xp: Namespace, g: Value, a: Value, transposed: bool) -> Value:
    # For `weight.t()`, this gives the gradient the weight's own layout, so `.grad` can take it as it is.
    return xp.matmul(xp.flipped(g), a).mT if transposed else xp.matmul(xp.flipped(a), g)


_RULES = {"a": _left_rule, "mat2": _right_rule, "options": ["transposed"], "fresh": True}
_mm = Op("mm", lambda a, b, transposed: _product(a, b), **_RULES)  # type: ignore[arg-type]
_bmm = Op("bmm", _batched_product, **_RULES)  # type: ignore[arg-type]
_addmm = Op(
    "addmm", _biased_product, options=["transposed"], fresh=True,
    a=lambda xp, g, a_shape: xp.sum_to_size(g, a_shape),
    mat1=_left_rule,
    mat2=lambda xp, g, mat1, transposed: _right_rule(xp, g, mat1, transposed),
)  # fmt: skip
_scaled_addmm, _scaled_addmm_ = forms(Op(
    "scaled_addmm", _scaled_product, options=["beta", "alpha"], node="AddmmBackward0",
    a=lambda xp, g, beta: g * beta,
    mat1=lambda xp, g, mat2, alpha: xp.matmul(g, mat2.mT) * alpha,
    mat2=lambda xp, g, mat1, alpha: xp.matmul(mat1.mT, g) * alpha,
))  # fmt: skip
# Reshapes a product that nothing else can reach. The result takes over the memory, and so is no view.
_unsafe_view = Op(
    "unsafe_view", lambda a, shape: a.reshape(shape), a=lambda xp, g, a_shape: g.reshape(a_shape), options=["shape"]
)


def _times_vector(a: Array, vector: Array) -> Array:
    if a.size >= LARGE and a.ndim == 1 and a.dtype is vector.dtype and a.dtype.char in "fd":
        return dots(a, vector, (0,)).reshape(())
    if a.dtype is vector.dtype and a.itemsize > 2 and a.size < THIN and len(vector) > 1:
        return a.dot(vector)
    return _product(np.atleast_2d(a), vector[:, None]).reshape(a.shape[:-1])


def _outer_product(a: Array, b: Array) -> Array:
    if (shape := (len(a), len(b)))[0] * shape[1] < LARGE:
        return a[:, None] * b
    return ARRAYS.mul(a[:, None], np.ndarray(shape, b.dtype, np.ascontiguousarray(b), 0, (0, b.itemsize)))


_mv = Op("mv", _times_vector, a=lambda xp, g, vec: xp.outer(g, vec), vec=lambda xp, g, a: xp.mv(a.mT, g), fresh=True)
_dot = Op("dot", _times_vector, a=lambda xp, g, tensor: g * tensor, tensor=lambda xp, g, a: g * a)
_outer = Op(
    "outer", _outer_product, node="MulBackward0", fresh=True,
    a=lambda xp, g, b: xp.mv(g, b), b=lambda xp, g, a: xp.mv(g.mT, a),
)  # fmt: skip


def plain_linear(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor | None:
    """`linear` with the nodes of its views but not the views themselves, or None if anything about it is unusual."""
    state = thread.state
    if not state.plain or state.strict or type(input) not in PLAIN or type(weight) not in PLAIN:
        return None
    x, matrix = input._array, weight._array
    dtype, shape = x.dtype, x.shape
    if (dtype is not FLOAT32 and dtype is not FLOAT64) or matrix.ndim != 2 or len(shape) < 2 or not x.size:
        return None
    shift = None
    if bias is not None and (
        type(bias) not in PLAIN or (shift := bias._array).dtype is not dtype or shift.shape != matrix.shape[:1]
    ):
        return None
    if not state.recording:
        if x.size == shape[-1] == matrix.shape[1] > 1 and matrix.size < THIN and matrix.dtype is dtype:
            return wrap(state.fresh_context().run(_one_row, x, matrix, shift))
        out = state.fresh_context().run(_product, x.reshape(-1, shape[-1]), matrix.T, shift)
        return wrap(out.reshape(*shape[:-1], len(matrix)))
    try:
        state.line = line = user_line(3)
        return _recorded_linear(input, weight, bias, line)
    finally:
        state.line = None


def _recorded_linear(input: Tensor, weight: Tensor, bias: Tensor | None, line: Line) -> Tensor:
    x, matrix = input._array, weight._array
    transposed = matrix.strides[1] < matrix.strides[0]
    if bias is None:
        return matmul(input, t_op.passing(weight, matrix.T, line))
    if x.ndim == 2:
        return _addmm.call(bias, input, t_op.passing(weight, matrix.T, line), transposed)
    if x.flags.c_contiguous:
        input = view_op.passing(input, rows := x.reshape(-1, x.shape[-1]), line, rows.shape)
    else:
        input = input.reshape(-1, x.shape[-1])
    result = _addmm.call(bias, input, t_op.passing(weight, matrix.T, line), transposed)
    # Nothing else can reach the product, so it changes its own shape.
    flat, edge, shape = result._array, result._node, (*x.shape[:-1], len(matrix))
    result._array = out = flat.reshape(shape)
    result._node = edge and view_op.node_class(edge, ((view_op, (shape,), flat.shape, shape),), out, line)
    return result


def _one_row(x: Array, weight: Array, bias: Array | None) -> Array:
    """What a model that generates token by token does most."""
    out = np.matmul(x, weight.T)
    return out if bias is None else np.add(out, bias, out)


def _matrices(a: Tensor, b: Tensor) -> Tensor:
    strides = b._array.strides
    return (_mm if len(strides) == 2 else _bmm).call(a, b, strides[-2] < strides[-1])


provide("matmul", backends.matmul, _matrices)


def _check_ndim(function: str, what: str, **arguments: tuple[Tensor, int]) -> None:
    for name, (tensor, ndim) in arguments.items():
        check_tensor(tensor, function, name)
        if tensor._array.ndim != ndim:
            raise RuntimeError(f"{function}(): {name} must be {what}, got {tensor._array.ndim}-D tensor")


@function_and_method(out=True)
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    try:
        _check_ndim("mm", "a matrix", self=(input, 2), mat2=(mat2, 2))
    except NotImplementedError:  # a sparse operand
        if input.ndim != 2 or mat2.ndim != 2:
            raise RuntimeError("mm(): both arguments must be matrices") from None
        return matmul(input, mat2)
    return _matrices(input, mat2)


@function_and_method(out=True)
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two equally long batches of matrices."""
    if isinstance(mat2, Tensor):
        left, right = input._array.shape, mat2._array.shape
        if len(left) == 3 == len(right) and left[0] == right[0] and left[2] == right[1]:
            return _matrices(input, mat2)
    _check_ndim("bmm", "a 3D tensor", batch1=(input, 3), batch2=(mat2, 3))
    raise RuntimeError(
        f"Expected size for first two dimensions of batch2 tensor to be: {list(input.shape[::2])} "
        f"but got: {list(mat2.shape[:2])}."
    )


@function_and_method(out=True)
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    if isinstance(vec, Tensor) and vec._array.ndim == 1 and input._array.shape[1:] == vec._array.shape:
        return _mv.call(input, vec)
    _check_ndim("mv", "a matrix", input=(input, 2))
    _check_ndim("mv", "a vector", vec=(vec, 1))
    raise RuntimeError(f"size mismatch, got mat ({len(input)}x{input.shape[1]}), vec ({len(vec)})")


@function_and_method(out=True)
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    """The inner product of two vectors, with no conjugation."""
    if isinstance(tensor, Tensor) and input._array.shape == tensor._array.shape and input._array.ndim == 1:
        return _dot.call(input, tensor)
    check_tensor(tensor, "dot", "tensor")
    if input.ndim != 1 or tensor.ndim != 1:
        raise RuntimeError(f"1D tensors expected, but got {input.ndim}D and {tensor.ndim}D tensors")
    raise RuntimeError(f"inconsistent tensor size: the vectors have {len(input)} and {len(tensor)} elements")


@function_and_method("ger", out=True)
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The outer product of two vectors."""
    check_tensor(vec2, "outer", "vec2")
    if input._array.ndim != 1 or vec2._array.ndim != 1:
        raise RuntimeError(f"outer: Expected 1-D arguments, but got {input.ndim}-D and {vec2.ndim}-D")
    dtype = input._array.dtype
    return _outer.call(input, vec2) if dtype is vec2._array.dtype and dtype.char in "fd" else input.unsqueeze(1) * vec2


@function_and_method(out=True)
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * input + alpha * (mat1 @ mat2)`. With a `beta` of 0, even a NaN in `input` is ignored."""
    _check_ndim("addmm", "a matrix", mat1=(mat1, 2), mat2=(mat2, 2))
    if beta != 1 or alpha != 1:
        return _scaled_addmm(input, mat1, mat2, number(beta, "beta"), number(alpha, "alpha"))
    strides = mat2._array.strides
    return _addmm(input, mat1, mat2, strides[0] < strides[1])


@method()
def addmm_(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`addmm`, in place."""
    _check_ndim("addmm_", "a matrix", mat1=(mat1, 2), mat2=(mat2, 2))
    return _scaled_addmm_(input, mat1, mat2, number(beta, "beta"), number(alpha, "alpha"))


@function_and_method(out=True)
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The product of vectors, matrices or broadcast batches of matrices."""
    if not isinstance(other, Tensor):
        check_tensor(other, "matmul", "other")
    try:
        left, right = input._array.shape, other._array.shape
    except NotImplementedError:  # a sparse operand has no array, and has its own `@`
        return input.__matmul__(other) if input.is_sparse else other.__rmatmul__(input)
    if len(left) == len(right) == 2 or (len(left) > 2 and left[:-2] == right[:-2] and left[-1] == right[-2]):
        return _matrices(input, other)
    if not left or not right:
        raise RuntimeError(
            f"both arguments to matmul need to be at least 1D, but they are {len(left)}D and {len(right)}D"
        )
    if len(right) == 1 and len(left) <= 2:
        return (dot if len(left) == 1 else mv)(input, other)
    if len(left) == 1:
        return _unsafe_view(matmul(input.unsqueeze(0), other), right[:-2] + right[-1:])
    if len(right) <= 2:  # one large product is faster than a batch of small ones
        rows = input.reshape(math.prod(left[:-1]), left[-1])
        return _unsafe_view(matmul(rows, other), left[:-1] + right[1:])
    batch = broadcast(left[:-2], right[:-2])
    a, b = (t if t.shape[:-2] == batch else t.expand(*batch, -1, -1) for t in (input, other))
    if left[-1] != right[-2]:
        raise RuntimeError(
            "Expected size for first two dimensions of batch2 tensor to be: "
            f"{[math.prod(batch), left[-1]]} but got: {[math.prod(batch), right[-2]]}."
        )
    return _matrices(a, b)


def _operator(input: Tensor, other: Tensor) -> Tensor:
    return matmul(input, other) if isinstance(other, Tensor) else unsupported(other)


attach("__matmul__", _operator)
