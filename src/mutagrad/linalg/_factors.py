"""Ops with several results, and what the rules of the factorisations share.

An `Op` has one differentiable result. A factorisation packs its results side by side into one row for
each matrix, and a second op copies each of them out. A result that nobody used gets a gradient of zeros.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from .. import backends
from ..core.dtypes import Array
from ..core.history import requires_grad
from ..core.op import Op
from ..core.shapes import Shape
from ..core.state import thread
from ..core.tensor import PLAIN, Tensor, wrap
from ..core.xp import ARRAYS, Namespace, Value
from ..ops.declare import renamed

Shapes = tuple[Shape, ...]  # of each result, without the batch
_DTYPE = operator.attrgetter("dtype")


def _pack(parts: Sequence[Array], batch: Shape, shapes: Shapes) -> Array:
    return np.concatenate([part.reshape((*batch, math.prod(shape))) for part, shape in zip(parts, shapes)], -1)


@lru_cache(maxsize=256)
def _span(shapes: Shapes, position: int) -> slice:
    start = sum(map(math.prod, shapes[:position]))
    return slice(start, start + math.prod(shapes[position]))


def _part(packed: Value, shapes: Shapes, position: int) -> Value:
    return packed[..., _span(shapes, position)].reshape(packed.shape[:-1] + shapes[position])


def unpack(packed: Value, shapes: Shapes) -> list[Value]:
    """Views of the results, or of their gradients, for a rule."""
    return [_part(packed, shapes, position) for position in range(len(shapes))]


def _copy_part(packed: Array, shapes: Shapes, position: int, real: bool) -> Array:
    return _part(packed.real if real else packed, shapes, position).copy()


def _part_rule(xp: Namespace, g: Value, a_shape: Shape, shapes: Shapes, position: int) -> Value:
    batch, span, dtype = a_shape[:-1], _span(shapes, position), xp.raw(g).dtype
    if xp is ARRAYS:
        packed = np.zeros(a_shape, dtype)
        _part(packed, shapes, position)[...] = g
        return packed
    before, after = (xp.zeros((*batch, size), dtype) for size in (span.start, a_shape[-1] - span.stop))
    return xp.cat((before, g.reshape((*batch, span.stop - span.start)), after), len(batch))


_factor = Op("factor", _copy_part, a=_part_rule, options=["shapes", "position", "real"], checks=["out"])


class Factorisation:
    """An op on matrices with several results.

    `forward(a, *options)` returns them all. The rule may read `shapes`, to `unpack` its `g` and `out`.
    `real` is the position of a result that is real even for complex matrices.
    """

    def __init__(
        self,
        name: str,
        forward: Callable[..., Sequence[Array]],
        rule: Callable[..., Value],
        *,
        options: Sequence[str] = (),
        real: int | None = None,
    ) -> None:
        def packed(a: Array, shapes: Shapes, *options: Any) -> Array:
            return _pack(forward(a, *options), a.shape[:-2], shapes)

        self.forward = forward
        self.op = Op(name, packed, a=rule, options=["shapes", *options], holomorphic=False)
        self.factor, self.real = renamed(_factor, self.op.node_class.__name__), real

    def __call__(self, a: Tensor, shapes: Shapes, *options: Any) -> list[Tensor]:
        state = thread.state
        if state.plain and type(a) in PLAIN and not (state.recording and requires_grad(a)):
            return state.run(self._unpacked, a._array, shapes, options)
        packed = self.op(a, shapes, *options)
        return [self.factor(packed, shapes, position, position == self.real) for position in range(len(shapes))]

    def _unpacked(self, a: Array, shapes: Shapes, options: Sequence[Any]) -> list[Tensor]:
        """The same results where no gradient is wanted, and so they need not lie side by side."""
        parts, batch, results = self.forward(a, *options), a.shape[:-2], []
        dtype = reduce(np.promote_types, map(_DTYPE, parts))
        for position, part in enumerate(parts):
            shape = batch + shapes[position]
            ready = shape and part.dtype is dtype and part.shape == shape  # NumPy gives a scalar for the shape ()
            typed = part if ready else np.asarray(part, dtype).reshape(shape)
            results.append(wrap((typed.real if position == self.real else typed).copy()))
        return results


def is_complex(value: Value) -> bool:
    return value.is_complex() if isinstance(value, Tensor) else value.dtype.kind == "c"


def conjugate(value: Value) -> Value:
    return value.conj() if is_complex(value) else value


def real_part(value: Value) -> Value:
    return value.real if is_complex(value) else value


def adjoint(matrices: Value) -> Value:
    """The conjugate transpose."""
    return conjugate(matrices.mT)


def product(*factors: Value) -> Value:
    """`@`, but never on NumPy's BLAS threads: they and SciPy's would wait on each other for milliseconds."""
    return reduce(backends.matmul if type(factors[0]) is np.ndarray else operator.matmul, factors)


def diagonal_of(matrices: Value) -> Value:
    return matrices.diagonal(0, -2, -1)


def identity(xp: Namespace, like: Value, rows: int, columns: int | None = None) -> Value:
    return xp.constant(np.eye(rows, columns, dtype=xp.raw(like).dtype))


def with_diagonal(xp: Namespace, diagonal: Value, elsewhere: Value) -> Value:
    """Square matrices with `diagonal` on their diagonals."""
    return xp.where(xp.constant(np.eye(diagonal.shape[-1], dtype=bool)), diagonal[..., None, :], elsewhere)


def quotient(xp: Namespace, top: Value, bottom: Value) -> Value:
    """`top / bottom`, where 0 / 0 is 0: a result that nobody used adds nothing, even where it has no derivative."""
    unused = (top == 0) & (bottom == 0)
    return xp.where(unused, 0, top / xp.where(unused, 1, bottom))
