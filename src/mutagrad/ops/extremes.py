"""The largest and smallest elements, and where they are."""

from __future__ import annotations

import functools
from operator import itemgetter
from typing import Any

import numpy as np

from ..backends import lines, reductions
from ..backends.copies import as_dtype
from ..core.dtypes import FLOAT16, FLOAT32, Array
from ..core.op import Op
from ..core.registry import function_and_method, named
from ..core.shapes import Dims, Shape, wrap_dim
from ..core.tensor import Tensor
from ..core.xp import Namespace, Value
from .arguments import reduced_dims
from .declare import RowMajor
from .gathers import along, scattered
from .reductions import OVER_DIMS, kept, shared_by_ties


class Results(tuple[Tensor, ...]):
    """Several results that can also be read by name. `named_results` makes the classes."""

    _fields: tuple[str, ...]

    def __getattr__(self, name: str) -> Tensor:
        raise AttributeError(f"'torch.return_types.{type(self).__name__}' object has no attribute '{name}'")

    def __repr__(self) -> str:
        entries = ",\n".join(f"{name}={value!r}" for name, value in zip(self._fields, self))
        return f"torch.return_types.{type(self).__name__}(\n{entries})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self).__name__, self._fields, tuple(self))


RESULT_TYPES: dict[str, type[Results]] = {}


@functools.cache
def named_results(name: str, *fields: str) -> type[Results]:
    members = {field: property(itemgetter(position)) for position, field in enumerate(fields)}
    RESULT_TYPES[name] = type(name, (Results,), {"_fields": fields, "__module__": "mutagrad.return_types", **members})
    return RESULT_TYPES[name]


def _rebuild(name: str, fields: tuple[str, ...], items: tuple[Tensor, ...]) -> Results:
    return named_results(name, *fields)(items)


def _checked_dims(function: str, input: Tensor, dim: Dims) -> Shape:
    a = input._array
    dims = reduced_dims(dim, a.ndim)
    if a.size and a.dtype.kind == "f":
        return dims
    locates = function.startswith("arg")
    if a.dtype.kind == "c" or (locates and a.dtype.kind == "b"):
        raise RuntimeError(f"{function}(): does not support {'complex' if input.is_complex() else 'bool'} input")
    if not a.size and (dim is None or dim in ((), [])):
        raise (IndexError if locates else RuntimeError)(
            f"{function}(): Expected reduction dim to be specified for input.numel() == 0. "
            "Specify the reduction dim with the 'dim' argument."
        )
    for d in dims:
        if not a.shape[d]:
            raise IndexError(f"{function}(): Expected reduction dim {d} to have non-zero size.")
    return dims


def _extreme_rule(xp: Namespace, g: Value, a: Value, out: Value, dim: Shape) -> Value:
    return shared_by_ties(xp, kept(g, a.shape, dim), a, kept(out, a.shape, dim), dim)


def picked_rule(xp: Namespace, g: Value, indices: Value, dim: int, a_shape: Shape) -> Value:
    """The rule of an op that picks one element along `dim`, and gives its index as a by-product."""
    if not a_shape:
        return g
    return scattered(xp, a_shape, along(xp, kept(indices, a_shape, (dim,)), dim), kept(g, a_shape, (dim,)))


def _declare(name: str, locate: Any, pairwise: str, superlative: str) -> None:
    largest = name == "max"

    def extreme(a: Array, dim: Shape, keepdim: bool) -> Array:
        return reductions.extreme(a, dim, keepdim, largest)

    def with_indices(a: Array, dim: int, keepdim: bool) -> tuple[Array, Array]:
        if not a.ndim:
            return a.copy(), np.zeros((), np.int64)
        values, indices = lines.extreme(a, dim, largest)
        return (values, indices) if keepdim else (values.squeeze(dim), indices.squeeze(dim))

    def place(a: Array, dim: int | None, keepdim: bool) -> Array:
        a = as_dtype(a, FLOAT32) if a.dtype is FLOAT16 else a
        if dim is None or a.strides[dim] == a.itemsize:
            return locate(a, dim, keepdims=keepdim)
        return with_indices(a, dim, keepdim)[1]

    over_all = Op(
        f"{name}_all", extreme, a=_extreme_rule, options=OVER_DIMS, fresh=True, node=f"{name.title()}Backward1"
    )
    over_dims = RowMajor(f"a{name}", extreme, a=_extreme_rule, options=OVER_DIMS, fresh=True)
    picked = Op(name, with_indices, a=picked_rule, options=OVER_DIMS, extras=["indices"])
    position = RowMajor(f"arg{name}", place, a=None, options=OVER_DIMS)
    results = named_results(name, "values", "indices")

    def either(
        input: Tensor, dim: int | Tensor | None = None, keepdim: bool = False, *, other: Tensor | None = None
    ) -> Any:
        if dim is other is None and (a := input._array).size and a.dtype.kind != "c":
            return over_all.call(input, reduced_dims(None, a.ndim), keepdim)
        if other is not None or (dim is not None and isinstance(dim, Tensor)):
            if keepdim is not False or (other is not None and dim is not None):
                raise TypeError(f"{name}(): give either another tensor, or dim and keepdim")
            return getattr(input, pairwise)(dim if other is None else other)
        _checked_dims(name, input, dim)  # which refuses what is left without a `dim`
        return results(picked.call(input, wrap_dim(dim, input._array.ndim), keepdim))  # type: ignore[arg-type]

    def values(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
        return over_dims(input, _checked_dims(f"a{name}", input, dim), keepdim)

    def indices(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
        dims = _checked_dims(f"arg{name}", input, dim)
        return position(input, None if dim is None or not dims else wrap_dim(dim, input._array.ndim), keepdim)

    publish = function_and_method(out=True)
    doc = f"The {superlative} element; along `dim`, values and indices; with a tensor, `{pairwise}`."
    publish(named(either, name, doc))
    publish(named(values, f"a{name}", f"The {superlative} values over dimensions. Ties share the gradient."))
    publish(named(indices, f"arg{name}", f"The index of the first {superlative} element, along `dim` or overall."))


_declare("max", np.ndarray.argmax, "maximum", "largest")
_declare("min", np.ndarray.argmin, "minimum", "smallest")
_Extremes = named_results("aminmax", "min", "max")


@function_and_method(out=True)
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> Results:
    """`amin` and `amax`, along a dimension or overall."""
    return _Extremes((input.amin(dim, keepdim), input.amax(dim, keepdim)))
