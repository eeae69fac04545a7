"""Random tensors."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, Unpack

import numpy as np

from ..backends.copies import contiguous
from ..core import dtypes, shapes
from ..core.assignment import announced
from ..core.devices import memory_format
from ..core.dtypes import Array
from ..core.op import Op, Staged
from ..core.registry import function, function_and_method, method, named
from ..core.shapes import Shape
from ..core.tensor import Tensor
from ..core.writes import Edit, InPlace
from . import samplers
from .arithmetic import number
from .creation import Options, like, make, shape_of
from .declare import renamed, zero
from .generator import Generator
from .overwrite import replacing
from .samplers import Sampler, draw, filler, pour

_PLAIN_REALS, _GENERATORS = {int, float}, {Generator, type(None)}


def values_for(sampler: Sampler, target: Array, generator: Generator | None, *parameters: Any) -> Array:
    """Values for `target`, drawn in the order in which its elements lie in memory."""
    contiguous = target.flags.c_contiguous
    if sampler is samplers.normal:
        parameters = (*parameters, contiguous)
    first = parameters[0] if parameters else None  # the only one that may be an array
    if contiguous and (type(first) is not np.ndarray or first.shape == target.shape):
        flat: Sequence[Any] = (first.ravel(),) if type(first) is np.ndarray else parameters
        return draw(sampler, generator, target.size, target.dtype, *flat).reshape(target.shape)
    order = sorted(range(target.ndim), key=lambda dim: -target.strides[dim])
    flat = [
        np.broadcast_to(value, target.shape).transpose(order).ravel() if isinstance(value, np.ndarray) else value
        for value in parameters
    ]
    values = draw(sampler, generator, target.size, target.dtype, *flat)
    return values.reshape([target.shape[dim] for dim in order]).transpose(np.argsort(order))


def _new(sampler: Sampler, shape: Shape, generator: Generator | None, *parameters: Any) -> Callable[[np.dtype], Array]:
    return lambda dtype: draw(sampler, generator, math.prod(shape), dtype, *parameters).reshape(shape)


def _write(name: str, sampler: Sampler, options: Sequence[str], **declaration: Any) -> InPlace:
    return replacing(name, lambda *args: values_for(sampler, *args), options=["generator", *options], **declaration)


def _poured(name: str, sampler: Sampler, options: Sequence[str], **declaration: Any) -> Callable[..., Tensor]:
    """`_write`, for a sampler of one or two numbers that can often draw straight into the target."""
    general = _write(name, sampler, options, **declaration)

    def write(target: Tensor, generator: Generator | None, first: Any, second: Any = 1) -> Tensor:
        if type(first) not in _PLAIN_REALS or type(second) not in _PLAIN_REALS:
            first, second = _real(first, options[0]), _real(second, options[-1])
        array = target._array
        fill = filler(sampler, array.dtype, array.size, first, second)
        if fill and array.flags.c_contiguous and type(generator) in _GENERATORS and announced(target, array, 4):
            pour(fill, generator, array)
            return target
        return general(target, generator, *(float(first), float(second))[: len(options)])

    return write


def _real(value: Any, name: str) -> float:
    return float(value if type(value) is float or type(value) is int else number(value, name))  # type: ignore[arg-type]


def _stage_bernoulli(target: Array, p: Array, generator: Generator | None) -> Staged:
    shapes.check_fits(p.shape, target.shape)
    values = values_for(samplers.bernoulli, target, generator, p)
    return target, lambda: np.copyto(target, values)


_uniform_ = _poured("uniform", samplers.uniform, ["from", "to"])
_normal_ = _poured("normal", samplers.normal, ["mean", "std"])
_random_ = _write("random", samplers.integers, ["from", "to"])
_random_below_ = InPlace(renamed(_random_.op, "RandomBackward1"))
_random_any_ = InPlace(renamed(_random_.op, "RandomBackward2"))
_cauchy_ = _write("cauchy", samplers.cauchy, ["median", "sigma"])
_log_normal_ = _write("log_normal", samplers.log_normal, ["mean", "std"])
_geometric_ = _write("geometric", samplers.geometric, ["p"])
_exponential_ = _poured("exponential", samplers.exponential, ["lambd"])
_bernoulli_ = _poured("bernoulli", samplers.bernoulli, ["p"], node="BernoulliBackward2")
_bernoulli_each_ = InPlace(
    Edit(
        "bernoulli_each", _stage_bernoulli, a=zero, p=zero, options=["generator"], overwrites=True,
        node="BernoulliBackward1",
    )
)  # fmt: skip


@method()
def uniform_(
    input: Tensor, a: float = 0, to: float = 1, *, generator: Generator | None = None, **start: float
) -> Tensor:
    """Fill with values that are uniform on [a, to). The start may also be named `from`."""
    return _uniform_(input, generator, _from(a, start) if start else a, to)


def _from(default: Any, keywords: dict[str, Any]) -> Any:
    """PyTorch names an argument `from`, which Python cannot declare."""
    if unknown := keywords.keys() - {"from"}:
        raise TypeError(f"got an unexpected keyword argument '{unknown.pop()}'")
    return keywords.get("from", default)


@method()
def normal_(input: Tensor, mean: float = 0, std: float = 1, *, generator: Generator | None = None) -> Tensor:
    """Fill with normally distributed values."""
    return _normal_(input, generator, mean, std)


@method()
def random_(
    input: Tensor, *bounds: int | None, to: int | None = None, generator: Generator | None = None, **start: int
) -> Tensor:
    """Fill with integers from [from, to). One argument is `to`; without it they go as far as the dtype allows."""
    if len(bounds) + len(start) + (to is not None) > 2:
        raise TypeError("random_() takes at most the two bounds, from and to")
    low, high = (None, None, *bounds)[-2:] if to is None else (None, *bounds, to)[-2:]
    low, high = (bound if bound is None else operator.index(bound) for bound in (_from(low, start), high))
    write = _random_ if low is not None else _random_any_ if high is None else _random_below_
    return write(input, generator, low, high)


@method()
def exponential_(input: Tensor, lambd: float = 1, *, generator: Generator | None = None) -> Tensor:
    """Fill with exponentially distributed values of rate `lambd`."""
    return _exponential_(input, generator, lambd)


@method()
def cauchy_(input: Tensor, median: float = 0, sigma: float = 1, *, generator: Generator | None = None) -> Tensor:
    """Fill with values from the Cauchy distribution."""
    return _cauchy_(input, generator, _real(median, "median"), _real(sigma, "sigma"))


@method()
def log_normal_(input: Tensor, mean: float = 1, std: float = 2, *, generator: Generator | None = None) -> Tensor:
    """Fill with values whose logarithm is normal, with this mean and deviation."""
    return _log_normal_(input, generator, mean, std)


@method()
def geometric_(input: Tensor, p: float, *, generator: Generator | None = None) -> Tensor:
    """Fill with the number of trials up to and including the first success, whose probability is `p`."""
    return _geometric_(input, generator, _real(p, "p"))


@method()
def bernoulli_(input: Tensor, p: float | Tensor = 0.5, *, generator: Generator | None = None) -> Tensor:
    """Fill with 1 with probability `p`, and else with 0."""
    if isinstance(p, Tensor):
        return _bernoulli_each_(input, p, generator)
    return _bernoulli_(input, generator, p)


def _factories(name: str, sampler: Sampler, what: str) -> None:
    def standard(generator: Generator | None, blank: Array) -> Array:
        fill = blank.flags.c_contiguous and filler(sampler, blank.dtype, blank.size, 0, 1)
        return pour(fill, generator, blank) if fill else values_for(sampler, blank, generator, 0, 1)

    def factory(
        *sizes: int | Sequence[int],
        size: Sequence[int] | None = None,
        generator: Generator | None = None,
        **options: Unpack[Options],
    ) -> Tensor:
        shape = shape_of(sizes, size)
        return make(lambda dtype: standard(generator, np.empty(shape, dtype)), options)

    def factory_like(
        input: Tensor,
        *,
        generator: Generator | None = None,
        memory_format: memory_format | None = None,
        **options: Unpack[Options],
    ) -> Tensor:
        return like(input, memory_format, lambda blank: standard(generator, blank), options)

    function()(named(factory, name, f"A tensor of {what}."))
    function()(named(factory_like, f"{name}_like", f"A tensor of {what}, shaped and laid out like `input`."))


_factories("rand", samplers.uniform, "values that are uniform on [0, 1)")
_factories("randn", samplers.normal, "standard normal values")


def _bounds(low: Any, high: Any) -> tuple[int, int]:
    """One bound alone is the upper one."""
    return (0, operator.index(low)) if high is None else (operator.index(low or 0), operator.index(high))


@function()
def randint(
    low: int | None = None,
    high: int | Sequence[int] | None = None,
    size: Sequence[int] | None = None,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """A tensor of integers from [low, high). `randint(high, size)` starts at 0."""
    if size is None:
        if type(high) is not tuple and not isinstance(high, Sequence):
            raise TypeError("randint() needs a size, as a tuple of ints")
        high, size = None, high
    return make(_new(samplers.integers, shape_of((size,), None), generator, *_bounds(low, high)), options, dtypes.INT64)


@function()
def randint_like(
    input: Tensor,
    low: int | None = None,
    high: int | None = None,
    *,
    generator: Generator | None = None,
    memory_format: memory_format | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """A tensor of integers from [low, high), shaped and laid out like `input`. One bound alone is `high`."""
    bounds = _bounds(low, high)
    return like(input, memory_format, lambda blank: values_for(samplers.integers, blank, generator, *bounds), options)


@function()
def randperm(n: int, *, generator: Generator | None = None, **options: Unpack[Options]) -> Tensor:
    """The integers from 0 to `n - 1`, in random order."""
    return make(_new(samplers.permutation, shape_of((operator.index(n),), None), generator), options, dtypes.INT64)


def _normal_around(mean: Array, std: Array, generator: Generator | None, fixed_mean: float, fixed_std: float) -> Array:
    """`mean` or `std` may be None, and then the fixed one counts."""
    given = [array for array in (mean, std) if array is not None]
    if std is not None and (std.dtype.kind == "c" or not (std >= 0).all()):
        raise RuntimeError("normal expects all elements of std >= 0.0")
    shape = shapes.broadcast(*[array.shape for array in given])
    values = _new(samplers.normal, shape, generator, 0, fixed_std)(given[0].dtype)
    if std is not None:
        values *= std
    values += fixed_mean if mean is None else mean
    return values


def _declare_normal(name: str, node: str) -> Op:
    options = ["generator", "fixed_mean", "fixed_std"]
    return Op(name, _normal_around, mean=zero, std=zero, options=options, node=node)


# By whether the mean and the deviation are tensors.
_NORMALS = {
    (True, False): _declare_normal("normal_means", "NormalBackward1"),
    (False, True): _declare_normal("normal_stds", "NormalBackward2"),
    (True, True): _declare_normal("normal_means_and_stds", "NormalBackward3"),
}


@function()
def normal(
    mean: Tensor | float,
    std: Tensor | float = 1.0,
    size: Sequence[int] | None = None,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Normally distributed values: one for each element of `mean` and `std`, or `size` of them for two numbers."""
    if size is not None:
        parameters = _real(mean, "mean"), _real(std, "std")
        return make(_new(samplers.normal, shape_of((size,), None), generator, *parameters), options)
    out = options.pop("out", None)
    if options or not (isinstance(mean, Tensor) or isinstance(std, Tensor)):
        raise TypeError("normal() takes two numbers, a size and a factory's keywords, or else at least one tensor")
    means, fixed_mean = (mean, 0) if isinstance(mean, Tensor) else (None, _real(mean, "mean"))
    stds, fixed_std = (std, 1) if isinstance(std, Tensor) else (None, _real(std, "std"))
    result = _NORMALS[means is not None, stds is not None](means, stds, generator, fixed_mean, fixed_std)
    return result if out is None else Tensor._store_result(out, result, "normal")


def _coin_flips(a: Array, generator: Generator | None, p: float | None) -> Array:
    if p is None and a.dtype.char in "fd":
        return samplers.flips(a if a.flags.c_contiguous else contiguous(a), generator)
    return values_for(samplers.bernoulli, np.empty(a.shape, a.dtype), generator, a if p is None else p)


_bernoulli = Op("coin_flips", _coin_flips, a=zero, options=["generator", "p"], node="BernoulliBackward0")


@function_and_method(out=True)
def bernoulli(input: Tensor, p: float | None = None, *, generator: Generator | None = None) -> Tensor:
    """1 with the probability that each element gives, or with probability `p`, and else 0."""
    return _bernoulli.call(input, generator, p if p is None else _real(p, "p"))


def dropout_noise(input: Tensor, keep: float) -> Tensor:
    """Laid out like `input`: `1 / keep` with probability `keep`, and else 0."""
    if input._array.dtype.kind not in "fV":
        return like(input, None, lambda blank: blank, {}).bernoulli_(keep).div_(keep)

    def fill(blank: Array) -> Array:
        prize = 1 / keep if blank.dtype is dtypes.FLOAT64 else float(1 / np.float32(keep))
        if blank.flags.c_contiguous and (coins := filler(samplers.bernoulli, blank.dtype, blank.size, keep, prize)):
            return pour(coins, None, blank)
        return values_for(samplers.bernoulli, blank, None, keep, prize)

    return like(input, None, fill, {})
