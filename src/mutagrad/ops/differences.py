"""Differences, derivatives and integrals of sampled values."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..backends.fusion import LARGE
from ..core import dtypes
from ..core.dtypes import Array, Number
from ..core.op import Op
from ..core.registry import function, function_and_method
from ..core.shapes import Dims, Shape, integers, wrap_dim, wrap_dims
from ..core.tensor import Tensor, check_tensor
from ..core.xp import ARRAYS, Namespace, Value
from .arguments import number
from .joining import cat
from .slices import slice_op


def _neighbours(input: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """All but the last along a dimension, and all but the first."""
    dim = input._own_dim(dim)
    size = input._array.shape[dim]
    return slice_op(input, dim, 0, max(size - 1, 0), 1), slice_op(input, dim, min(size, 1), size, 1)


def _subtracted(a: Array, dim: int) -> Array:
    before = (slice(None),) * dim
    later, earlier = a[(*before, slice(1, None))], a[(*before, slice(-1))]
    return later != earlier if a.dtype.kind == "b" else ARRAYS.sub(later, earlier)


def _difference_rule(xp: Namespace, g: Value, dim: int, a_shape: Shape) -> Value:
    if not a_shape[dim]:
        return xp.zeros_like(g)
    if xp is not ARRAYS or not g.size:
        edge = xp.zeros((*a_shape[:dim], 1, *a_shape[dim + 1 :]), xp.raw(g).dtype)
        return xp.cat((edge, g), dim) - xp.cat((g, edge), dim)
    out, before = np.empty(a_shape, g.dtype), (slice(None),) * dim
    first, last = (*before, slice(1)), (*before, slice(-1, None))
    np.subtract(g[(*before, slice(-1))], g[(*before, slice(1, None))], out[(*before, slice(1, -1))])
    out[first], out[last] = -g[first], g[last]
    return out


_difference = Op("diff", _subtracted, a=_difference_rule, options=["dim"], fresh=True, node="SubBackward0")


def _running_along(vector: Tensor, dim: int, ndim: int) -> Tensor:
    return vector.view([len(vector) if d == dim else 1 for d in range(ndim)])


@function_and_method(out=True)
def diff(
    input: Tensor, n: int = 1, dim: int = -1, prepend: Tensor | None = None, append: Tensor | None = None
) -> Tensor:
    """Each element minus the one before it, `n` times over, after joining `prepend` and `append`."""
    if not input._array.ndim:
        raise RuntimeError("diff expects input to be at least one-dimensional")
    if operator.index(n) < 0:
        raise RuntimeError(f"order must be non-negative but got {n}")
    dim = wrap_dim(dim, input._array.ndim)
    if not n:
        return input.clone()
    if prepend is not None or append is not None:
        input = cat([part for part in (prepend, input, append) if part is not None], dim)
    for _ in range(n):
        input = _difference(input, dim)
    return input


def _slopes(values: Tensor, dim: int, spacing: Any, edge_order: int) -> Tensor:
    """The slope of the parabola through each three neighbours. At the ends, with `edge_order` 1, that of a line."""
    length = values.shape[dim]
    if length <= edge_order:
        raise RuntimeError("torch.gradient expected each dimension size to be at least edge_order+1")
    share: Tensor | float
    if isinstance(spacing, Tensor) and spacing.ndim:
        if spacing.shape != (length,):
            raise RuntimeError(
                f"torch.gradient expected each element of spacing to be a vector of {length} coordinates"
            )
        steps = _running_along(diff(spacing), dim, values.ndim)
        chords, (left, right) = diff(values, dim=dim) / steps, _neighbours(steps, dim)
        share = left / (left + right)
    else:
        chords, share = diff(values, dim=dim) / spacing, 0.5
    before, after = _neighbours(chords, dim)
    inner, ends = before * (1 - share) + after * share, [chords.narrow(dim, at, 1) for at in (0, -1)]
    if edge_order == 2:  # a chord's slope is the mean of the parabola's at its two ends
        ends = [2 * chord - inner.narrow(dim, at, 1) for chord, at in zip(ends, (0, -1))]
    return cat([ends[0], inner, ends[1]], dim)


@function()
def gradient(
    input: Tensor,
    *,
    spacing: Number | Tensor | Sequence[Number | Tensor] | None = None,
    dim: Dims = None,
    edge_order: int = 1,
) -> tuple[Tensor, ...]:
    """The estimated derivative along each of `dim`. `spacing` gives steps, or the samples' coordinates."""
    if edge_order not in (1, 2):
        raise RuntimeError("torch.gradient only supports edge_order=1 and edge_order=2.")
    if input.dtype in (dtypes.uint8, dtypes.bool_):
        raise RuntimeError(f"torch.gradient does not support {input._array.dtype} input.")
    dims = wrap_dims(dim, input.ndim) if dim is None or integers((dim,), "dim") else ()
    if not isinstance(spacing, tuple | list):
        spacing = [1 if spacing is None else number(spacing, "spacing")] * len(dims)
    if len(spacing) != len(dims):
        raise RuntimeError(
            "torch.gradient expected spacing to be unspecified, a scalar, or a list of length equal to the number of "
            f"dimensions, {len(dims)}, but got a list of length {len(spacing)}"
        )
    return tuple([_slopes(input, d, step, edge_order) for d, step in zip(dims, spacing)])


def _trapezoids(function: str, y: Tensor, x: Tensor | None, dx: Number | None, dim: int) -> tuple[Tensor, int]:
    """The area over each interval, and the dimension that they lie along, counted from the end."""
    check_tensor(y, function, "y")
    dim = y._own_dim(dim) - y.ndim
    if dtypes.bool_ in (y.dtype, getattr(x, "dtype", None)):
        raise RuntimeError(f"{function}: received a bool input for `x` or `y`, but bool is not supported")
    before, after = _neighbours(y, dim)
    if x is None:
        return (before + after) * (number(1 if dx is None else dx, "dx") / 2), dim
    check_tensor(x, function, "x")
    if dx is not None:
        raise TypeError(f"{function}(): give either x or dx")
    if x.ndim == 1:
        if len(x) != y.shape[dim]:
            raise RuntimeError(f"{function}: There must be one `x` value for each sample point")
        x = _running_along(x, dim + y.ndim, y.ndim)
    return (before + after) * diff(x.view((1,) * (y.ndim - x.ndim) + x.shape), dim=dim) / 2, dim


@function("trapz")
def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: Number | None = None, dim: int = -1) -> Tensor:
    """The integral of samples that lie at `x`, or `dx` apart, joined by straight lines."""
    check_tensor(y, "trapezoid", "y")
    if x is None and y._array.size >= LARGE and y.dtype.numpy.char in "fd" and (size := y.size(dim)) > 1:
        ends = (y.select(dim, 0) + y.select(dim, -1)) / 2  # the samples between them count whole
        return (y.narrow(dim, 1, size - 2).sum(dim) + ends) * number(1 if dx is None else dx, "dx")
    areas, dim = _trapezoids("trapezoid", y, x, dx, dim)
    return areas.sum(dim)


@function()
def cumulative_trapezoid(y: Tensor, x: Tensor | None = None, *, dx: Number | None = None, dim: int = -1) -> Tensor:
    """`trapezoid`, up to each sample after the first."""
    areas, dim = _trapezoids("cumulative_trapezoid", y, x, dx, dim)
    return areas.cumsum(dim)
