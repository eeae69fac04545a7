"""How random bits become numbers. Each sampler uses up the stream exactly as PyTorch's does.

A sampler checks its arguments, and only then draws `count` values as a flat array.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.dtypes import FLOAT32, FLOAT64, Array
from ..core.lock import LOCK
from .generator import Generator, resolve

Sampler = Callable[..., Array]  # (generator, count, dtype, *parameters)
BLOCK = 16  # from this many values on, normals are made a block at a time

# The bits that a uniform value keeps, the signed dtype that converts fastest, and the worth of the last bit.
_SINGLE = np.array(2**24 - 1, np.uint32), np.dtype(np.int32), np.array(2.0**-24, FLOAT32)
_DOUBLE = np.array(2**53 - 1, np.uint64), np.dtype(np.int64), np.array(2.0**-53, FLOAT64)


def draw(sampler: Sampler, generator: Generator | None, count: int, dtype: np.dtype, *parameters: Any) -> Array:
    """Run a sampler. No other thread draws from the generator meanwhile."""
    generator = resolve(generator)
    with LOCK:
        return sampler(generator, count, dtype, *parameters).astype(dtype, copy=False)


def check_dtype(dtype: np.dtype, kinds: str, name: str) -> None:
    if dtypes.kind_of(dtype) not in kinds:
        raise NotImplementedError(f"\"{name}\" not implemented for '{dtypes.title(dtype)}'")


def unit(generator: Generator, count: int, dtype: np.dtype = FLOAT64) -> Array:
    """Uniform on [0, 1), in float64 if that is asked for and else in float32."""
    wide = dtype == FLOAT64
    mask, signed, step = _DOUBLE if wide else _SINGLE
    bits = generator._bits(count, wide)
    bits &= mask
    values = bits.view(signed).astype(step.dtype)
    values *= step
    return values


def uniform(generator: Generator, count: int, dtype: np.dtype, low: float = 0, high: float = 1) -> Array:
    check_dtype(dtype, "fc", "check_uniform_bounds")
    if dtype in (FLOAT32, FLOAT64) and (low, high) == (0, 1):
        return unit(generator, count, dtype)
    limits = dtypes.float_limits(dtype)
    if dtype.kind == "c":
        return draw(uniform, generator, 2 * count, limits.dtype, low, high).view(dtype)
    for name, value in ("from", low), ("to", high), ("to-from", high - low):
        if not abs(value) <= float(limits.max):
            raise RuntimeError(f"uniform_: {name} is out of bounds for {dtype}")
    if low > high:
        raise RuntimeError(f"uniform_ expects to return a [from, to) range, but found from={low:g} > to={high:g}")
    values = unit(generator, count, dtype)
    start, end = values.dtype.type(low), values.dtype.type(high)
    values = (values * np.float64(end - start) + start).astype(dtype)  # rounded once, as a fused multiply-add is
    values[values == dtype.type(high)] = low  # rounding must not reach the open end
    return values


def normal(
    generator: Generator, count: int, dtype: np.dtype, mean: float = 0, std: float = 1, contiguous: bool = True
) -> Array:
    check_dtype(dtype, "fc", "normal_kernel_cpu")
    if not std >= 0:
        raise RuntimeError(f"normal expects std >= 0.0, but found std {std:g}")
    if dtype.kind == "c":
        return draw(normal, generator, 2 * count, np.finfo(dtype).dtype, mean, std / 2**0.5, contiguous).view(dtype)
    if count < BLOCK or not contiguous:
        values = _normal_pairs(generator, count)
    else:
        whole = count - count % BLOCK
        values = unit(generator, whole if dtypes.is_half(dtype) else count, dtype)
        _normal_blocks(values[:whole])
        if whole < count:  # the last block is drawn afresh, and overlaps the one before
            values.resize(count, refcheck=False)
            values[-BLOCK:] = _normal_blocks(unit(generator, BLOCK, dtype))
    return values if (mean, std) == (0, 1) else values * std + mean


def _radius(values: Array) -> Array:
    """Box and Muller's method: with a uniform angle, this gives two independent normal coordinates."""
    return np.sqrt(-2.0 * np.log(1.0 - values))


def _normal_blocks(values: Array) -> Array:
    """Turn uniform values into normal ones, in place."""
    halves = values.reshape(-1, 2, BLOCK // 2)
    radius, angle = _radius(halves[:, 0].copy()), math.tau * halves[:, 1].copy()  # faster without gaps
    halves[:, 0], halves[:, 1] = radius * np.cos(angle), radius * np.sin(angle)
    return values


def _normal_pairs(generator: Generator, count: int) -> Array:
    spare = generator._spare
    pairs = unit(generator, (count + (spare is None)) // 2 * 2)
    values = (_radius(pairs[1::2]) * np.exp(1j * math.tau * pairs[::2])).view(FLOAT64)
    if spare is not None:
        values = np.concatenate([[spare], values])
    generator._spare = values.item(count) if len(values) > count else None
    return values[:count]


@functools.cache
def _exact_range(dtype: np.dtype) -> tuple[int, int]:
    """The least and the greatest of the consecutive integers that a dtype holds."""
    if dtypes.kind_of(dtype) == "f":
        largest = 2 ** (dtypes.float_limits(dtype).nmant + 1)
        return -largest, largest
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def _representable(low: int, high: int, dtype: np.dtype) -> tuple[int, int]:
    """Narrow a range whose ends `dtype` would round to values outside it."""
    if int(second := dtype.type(low + 1)) < low:
        low = int(np.nextafter(second, np.inf))
    if int(last := dtype.type(high - 1)) >= high:
        high = int(np.nextafter(last, -np.inf))
    return low, high


def integers(generator: Generator, count: int, dtype: np.dtype, low: int | None, high: int | None) -> Array:
    """Uniform on [low, high). Without `high` it goes as far as the dtype allows."""
    check_dtype(dtype, "biuf", "random_")
    least, greatest = _exact_range(dtype)
    if low is None and high is None:
        return generator._bits(count, dtype.itemsize == 8) % (greatest + 1)
    low, high = low or 0, greatest + 1 if high is None else high
    if dtypes.kind_of(dtype) == "f":
        greatest = min(int(dtypes.float_limits(dtype).max), 2**63 - 1)
        least = -greatest
    for name, value in ("from", low), ("to - 1", high - 1):
        if not least <= value <= greatest:
            raise RuntimeError(f"{name} is out of bounds for {dtype}")
    if dtypes.kind_of(dtype) == "f":
        low, high = _representable(low, high, dtype)
    if low >= high:
        raise RuntimeError(f"random_ expects 'from' to be less than 'to', but got from={low} >= to={high}")
    span = high - low
    bits = generator._bits(count, span >= 2**28)
    offsets = bits if span == 2**64 else bits % span
    return (offsets + np.uint64(0 if span == 2**64 else low % 2**64)).view(np.int64)


def permutation(generator: Generator, count: int, dtype: np.dtype) -> Array:
    check_dtype(dtype, "iuf", "randperm")
    if count - 1 > _exact_range(dtype)[1]:
        raise RuntimeError(f"n cannot be greater than {_exact_range(dtype)[1] + 1} for {dtypes.title(dtype)} type")
    partners = np.arange(count)  # each place in turn is swapped with its partner
    partners[:-1] += generator._bits(max(count - 1, 0), False) % np.arange(count, 1, -1, np.uint32)
    if count > 500:
        return _swap_all(partners)
    order = list(range(count))
    for place, partner in enumerate(partners.tolist()):
        order[place], order[partner] = order[partner], order[place]
    return np.array(order, dtype)


def _swap_all(partners: Array) -> Array:
    """What the loop of swaps gives, without the loop."""
    visits = np.sort(partners << 32 | np.arange(len(partners)))
    visited, visitor = visits >> 32, visits & 0xFFFFFFFF
    again = visited[1:] == visited[:-1]
    # When its turn comes, a place holds what its last visitor held. Follow those chains by doubling.
    held = np.arange(len(partners))
    last = np.flatnonzero(np.append(~again, True))
    held[visited[last]] = visitor[last]
    while not np.array_equal(further := held[held], held):
        held = further
    # The first visitor takes a place's own number, and each later one what the one before left there.
    later = np.flatnonzero(again)
    partners[visitor[later + 1]] = held[visitor[later]]
    return partners


def bernoulli(generator: Generator, count: int, dtype: np.dtype, p: float | Array) -> Array:
    """`p` is one probability, or a flat array of them."""
    check_dtype(dtype, "biuf", "bernoulli_")
    if isinstance(p, np.ndarray):
        check_dtype(p.dtype, "f", "bernoulli_tensor_cpu_p_")
        if not ((p >= 0) & (p <= 1)).all():
            raise RuntimeError("Expected p_in >= 0 && p_in <= 1 to be true: probabilities lie in [0, 1]")
        return unit(generator, count, p.dtype) < p
    if not 0 <= p <= 1:
        raise RuntimeError(f"bernoulli_ expects p to be in [0, 1], but got p={p:g}")
    return unit(generator, count) < p


def _check_continuous(dtype: np.dtype, name: str) -> None:
    if dtypes.kind_of(dtype) != "f":
        raise RuntimeError(f"{name} distribution is a continuous probability distribution. dtype must be a float")


def _check_positive(value: float, caller: str, name: str) -> None:
    if not value > 0:
        raise RuntimeError(f"{caller} expects {name} > 0.0, but found {name}={value:g}")


def exponential(generator: Generator, count: int, dtype: np.dtype, rate: float = 1) -> Array:
    _check_continuous(dtype, "Exponential")
    _check_positive(rate, "exponential_", "lambda")
    return -1 / rate * np.log1p(-unit(generator, count))


def cauchy(generator: Generator, count: int, dtype: np.dtype, median: float, sigma: float) -> Array:
    _check_continuous(dtype, "Cauchy")
    _check_positive(sigma, "cauchy_", "sigma")
    return median + sigma * np.tan(math.pi * (unit(generator, count) - 0.5))


def log_normal(generator: Generator, count: int, dtype: np.dtype, mean: float, std: float) -> Array:
    check_dtype(dtype, "f", "log_normal_cpu")
    _check_positive(std, "log_normal_", "std")
    return np.exp(_normal_pairs(generator, count) * std + mean)


def geometric(generator: Generator, count: int, dtype: np.dtype, p: float) -> Array:
    check_dtype(dtype, "iuf", "geometric_cpu")
    if not 0 < p < 1:
        raise RuntimeError(f"geometric_ expects p to be in (0, 1), but got p={p:g}")
    return np.ceil(np.log(unit(generator, count)) / math.log1p(-p))
