"""The base of all transforms, and the ways to combine them."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from typing import Any

from .. import ops
from ..core.tensor import Tensor
from . import constraints
from .constraints import Constraint
from .distribution import Sizes, forwarded
from .utils import _sum_rightmost


def _same(a: Any, b: Any) -> bool:
    equal = a == b
    return bool(equal.all()) if isinstance(equal, Tensor) else equal


class Transform:
    """A map from `domain` to `codomain` with a known Jacobian. A subclass defines `_call` and `_inverse`.

    With `cache_size=1` it remembers its last input and output, so that inverting that output is exact.
    """

    bijective: Any = False
    domain: Any
    codomain: Any
    _fields: tuple[str, ...] | None = None  # the attributes that make two of a class equal; else identity does

    def __init__(self, cache_size: int = 0) -> None:
        self._start_cache(cache_size)
        super().__init__()

    def _start_cache(self, cache_size: int) -> None:
        if cache_size not in (0, 1):
            raise ValueError("cache_size must be 0 or 1")
        self._cache_size = cache_size
        self._cached_x_y: tuple[Any, Any] = None, None

    def with_cache(self, cache_size: int = 1) -> Transform:
        """The same transform with another size of cache."""
        if cache_size == self._cache_size:
            return self
        twin = copy.copy(self)
        twin._start_cache(cache_size)
        return twin

    @property
    def event_dim(self) -> int:
        """The number of dimensions that are transformed together."""
        if self.domain.event_dim != self.codomain.event_dim:
            raise ValueError("Please use either .domain.event_dim or .codomain.event_dim")
        return self.domain.event_dim

    @property
    def inv(self) -> Transform:
        """The inverse transform."""
        return _InverseTransform(self)

    @property
    def sign(self) -> Any:
        """1 where a transform of scalars increases, and -1 where it decreases."""
        raise NotImplementedError

    def __call__(self, x: Tensor) -> Tensor:
        if not self._cache_size:
            return self._call(x)
        if x is not (pair := self._cached_x_y)[0]:
            self._cached_x_y = pair = x, self._call(x)
        return pair[1]

    def _inv_call(self, y: Tensor) -> Tensor:
        if not self._cache_size:
            return self._inverse(y)
        if y is not (pair := self._cached_x_y)[1]:
            self._cached_x_y = pair = self._inverse(y), y
        return pair[0]

    def _call(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def _inverse(self, y: Tensor) -> Tensor:
        raise NotImplementedError

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        """`log |det dy/dx|` for each event, where `y` is the transform of `x`."""
        raise NotImplementedError

    def forward_shape(self, shape: Sizes) -> Sizes:
        """The shape of the output, for an input of this shape."""
        return shape

    def inverse_shape(self, shape: Sizes) -> Sizes:
        """The shape of the input, for an output of this shape."""
        return shape

    def __eq__(self, other: object) -> bool:
        if self._fields is None or type(other) is not type(self):
            return self is other
        return all(_same(getattr(self, name), getattr(other, name)) for name in self._fields)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class _InverseTransform(Transform):
    _fields = ("inv",)
    domain, codomain = forwarded("inv.codomain"), forwarded("inv.domain")
    inv, bijective, sign = forwarded("_inv"), forwarded("inv.bijective"), forwarded("inv.sign")
    forward_shape, inverse_shape = forwarded("inv.inverse_shape"), forwarded("inv.forward_shape")

    def __init__(self, transform: Transform) -> None:
        super().__init__()
        self._inv = transform

    def with_cache(self, cache_size: int = 1) -> Transform:
        return self._inv.with_cache(cache_size).inv

    def _call(self, x: Tensor) -> Tensor:
        return self._inv._inv_call(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self._inv(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -self._inv.log_abs_det_jacobian(y, x)

    def __repr__(self) -> str:
        return f"_InverseTransform({self._inv})"


def _with_event_dim(constraint: Constraint, event_dim: int) -> Constraint:
    extra = event_dim - constraint.event_dim
    return constraints.independent(constraint, extra) if extra else constraint


def _codomain(parts: Sequence[Transform]) -> Constraint:
    """Of a chain. An event grows to the largest that any part works on."""
    event_dim = 0
    for part in parts:
        event_dim = max(event_dim, part.domain.event_dim) + part.codomain.event_dim - part.domain.event_dim
    return _with_event_dim(parts[-1].codomain, event_dim) if parts else constraints.real


class ComposeTransform(Transform):
    """`parts`, one after the other."""

    _fields = ("parts",)
    domain = constraints.dependent_property(lambda self: _codomain(self.inv.parts))
    codomain = constraints.dependent_property(lambda self: _codomain(self.parts))
    bijective = property(lambda self: all(part.bijective for part in self.parts))
    sign = property(lambda self: math.prod(part.sign for part in self.parts))
    inv = property(lambda self: ComposeTransform([part.inv for part in reversed(self.parts)]))

    def __init__(self, parts: Sequence[Transform], cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.parts = [part.with_cache(cache_size) if cache_size else part for part in parts]

    def with_cache(self, cache_size: int = 1) -> Transform:
        return self if cache_size == self._cache_size else ComposeTransform(self.parts, cache_size)

    def _call(self, x: Tensor) -> Tensor:
        for part in self.parts:
            x = part(x)
        return x

    def _inverse(self, y: Tensor) -> Tensor:
        return self.inv(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        terms, event_dim = [], self.domain.event_dim
        for position, part in enumerate(self.parts, 1):
            out = y if position == len(self.parts) else part(x)
            terms.append(_sum_rightmost(part.log_abs_det_jacobian(x, out), event_dim - part.domain.event_dim))
            x, event_dim = out, event_dim + part.codomain.event_dim - part.domain.event_dim
        return sum(terms[1:], terms[0]) if terms else ops.zeros_like(x)

    def forward_shape(self, shape: Sizes) -> Sizes:
        for part in self.parts:
            shape = part.forward_shape(shape)
        return shape

    def inverse_shape(self, shape: Sizes) -> Sizes:
        return self.inv.forward_shape(shape)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(\n    " + ",\n    ".join(map(repr, self.parts)) + "\n)"


identity_transform = ComposeTransform([])


class IndependentTransform(Transform):
    """`base_transform`, with more dimensions counted as one event."""

    _fields = ("base_transform", "reinterpreted_batch_ndims")
    bijective, sign = forwarded("base_transform.bijective"), forwarded("base_transform.sign")
    forward_shape, inverse_shape = forwarded("base_transform.forward_shape"), forwarded("base_transform.inverse_shape")

    def __init__(self, base_transform: Transform, reinterpreted_batch_ndims: int, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.base_transform, self.reinterpreted_batch_ndims = base_transform, reinterpreted_batch_ndims
        self.domain = constraints.independent(base_transform.domain, reinterpreted_batch_ndims)
        self.codomain = constraints.independent(base_transform.codomain, reinterpreted_batch_ndims)

    def _call(self, x: Tensor) -> Tensor:
        check_event_dim(x.shape, self.domain.event_dim)
        return self.base_transform(x)

    def _inverse(self, y: Tensor) -> Tensor:
        check_event_dim(y.shape, self.codomain.event_dim)
        return self.base_transform.inv(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return _sum_rightmost(self.base_transform.log_abs_det_jacobian(x, y), self.reinterpreted_batch_ndims)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.base_transform}, {self.reinterpreted_batch_ndims})"


def check_event_dim(shape: Sizes, event_dim: int) -> None:
    """Refuse a shape that cannot hold one event."""
    if len(shape) < event_dim:
        raise ValueError("Too few dimensions on input")


class _Piecewise(Transform):
    """One transform for each piece of a dimension."""

    bijective = property(lambda self: all(part.bijective for part in self.transforms))

    def __init__(self, tseq: Sequence[Transform], dim: int = 0, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.transforms, self.dim = list(tseq), dim

    def _pieces(self, value: Tensor) -> Sequence[Tensor]:
        raise NotImplementedError

    def _join(self, pieces: list[Tensor]) -> Tensor:
        raise NotImplementedError

    def _with_parts(self, *values: Tensor) -> Any:
        return zip(self.transforms, *map(self._pieces, values), strict=True)

    def _call(self, x: Tensor) -> Tensor:
        return self._join([part(piece) for part, piece in self._with_parts(x)])

    def _inverse(self, y: Tensor) -> Tensor:
        return self._join([part.inv(piece) for part, piece in self._with_parts(y)])


class StackTransform(_Piecewise):
    """One transform for each index of the dimension `dim`."""

    domain = property(lambda self: constraints.stack([part.domain for part in self.transforms], self.dim))
    codomain = property(lambda self: constraints.stack([part.codomain for part in self.transforms], self.dim))

    def _pieces(self, value: Tensor) -> Sequence[Tensor]:
        return value.unbind(self.dim)

    def _join(self, pieces: list[Tensor]) -> Tensor:
        return ops.stack(pieces, self.dim)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return self._join([part.log_abs_det_jacobian(*pair) for part, *pair in self._with_parts(x, y)])


class CatTransform(_Piecewise):
    """One transform for each of the consecutive pieces of the dimension `dim`, which have these `lengths`."""

    def __init__(
        self, tseq: Sequence[Transform], dim: int = 0, lengths: Sequence[int] | None = None, cache_size: int = 0
    ) -> None:
        super().__init__(tseq, dim, cache_size)
        self.domain = constraints.cat([part.domain for part in self.transforms], dim, lengths)
        self.codomain = constraints.cat([part.codomain for part in self.transforms], dim, lengths)
        self.lengths = self.domain.lengths

    def _pieces(self, value: Tensor) -> Sequence[Tensor]:
        return value.split(self.lengths, self.dim)

    def _join(self, pieces: list[Tensor]) -> Tensor:
        return ops.cat(pieces, self.dim)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        terms = [
            _sum_rightmost(part.log_abs_det_jacobian(*pair), self.event_dim - part.event_dim)
            for part, *pair in self._with_parts(x, y)
        ]
        dim = self.dim % x.dim()
        return ops.cat(terms, dim) if dim < x.dim() - self.event_dim else sum(terms[1:], terms[0])
