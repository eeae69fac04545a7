"""Running products, extremes and sums of exponentials along a dimension."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..backends import lines
from ..core import dtypes
from ..core.dtypes import Array
from ..core.op import Op
from ..core.registry import function_and_method, method, named
from ..core.shapes import wrap_dim
from ..core.tensor import Tensor
from ..core.xp import Namespace, Value
from .declare import RowMajor, forms
from .extremes import Results, named_results
from .reductions import check_same_dtype, in_one_pass, running, shifted, sums_from
from .sorting import chosen_rule, ordered_dim


def _carried_back(xp: Namespace, g: Value, links: Value, dim: int) -> Value:
    """Solve `s[i] = g[i] + links[i] * s[i + 1]` by doubling. It has no division, so zeros are safe at any order."""
    reach = 1
    while reach < g.shape[dim]:
        g, links = g + links * shifted(xp, g, dim, -reach, 0), links * shifted(xp, links, dim, -reach, 0)
        reach *= 2
    return g


_quotient = in_one_pass(lambda xp, top, bottom: top / bottom)


def _cumprod_rule(xp: Namespace, g: Value, a: Value, out: Value, dim: int) -> Value:
    if not a.ndim:
        return g
    if xp.values(xp.computed(np.all, a)):
        return _quotient(xp, sums_from(xp, xp.mul(g, out), dim), a)
    return shifted(xp, out, dim, 1, 1) * _carried_back(xp, g, shifted(xp, a, dim, -1, 0), dim)


_cumprod, _cumprod_ = forms(RowMajor("cumprod", partial(running, np.multiply), a=_cumprod_rule, options=["dim"]))


@function_and_method(out=True)
def cumprod(input: Tensor, dim: int, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The running product along a dimension."""
    dim = wrap_dim(dim, input._array.ndim)
    return _cumprod(input, dim) if dtype is None else _cumprod(input.to(dtype), dim).to(dtype)


@method()
def cumprod_(input: Tensor, dim: int, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """`cumprod`, in place."""
    check_same_dtype(input, dtype)
    return _cumprod_(input, wrap_dim(dim, input.ndim))


def _logcumsumexp_rule(xp: Namespace, g: Value, a: Value, out: Value, dim: int) -> Value:
    if not a.ndim or not xp.raw(a).size:
        return g
    # Each factor is at most 1, so nothing overflows however far apart the elements lie.
    following = shifted(xp, out, dim, -1, np.inf)
    links = xp.exp(xp.where(out == -np.inf, -np.inf, out - following))
    return xp.exp(a - out) * _carried_back(xp, g, links, dim)


_logcumsumexp = RowMajor(
    "logcumsumexp", lambda a, dim: running(np.logaddexp, a, dim), a=_logcumsumexp_rule, options=["dim"]
)


@function_and_method(out=True)
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    """`log(exp(x).cumsum(dim))`, without overflow."""
    if not input.is_floating_point():
        raise NotImplementedError(f"\"logcumsumexp\" not implemented for '{input.dtype.title}'")
    return _logcumsumexp(input, wrap_dim(dim, input.ndim))


def _declare_extreme(name: str, superlative: str) -> None:
    def forward(a: Array, dim: int) -> tuple[Array, Array]:
        if not a.ndim:
            return a.copy(), np.zeros((), np.int64)
        return lines.running_extreme(a, dim, superlative == "largest")

    op = Op(name, forward, a=chosen_rule, options=["dim"], extras=["indices"], checks=["a"])
    results = named_results(name, "values", "indices")

    def extreme(input: Tensor, dim: int) -> Results:
        return results(op(input, ordered_dim(name, input, dim)))

    doc = f"The {superlative} value so far along a dimension, and the last index that has it."
    function_and_method(out=True)(named(extreme, name, doc))


_declare_extreme("cummax", "largest")
_declare_extreme("cummin", "smallest")
