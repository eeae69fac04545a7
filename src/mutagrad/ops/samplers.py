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
from ..core.dtypes import FLOAT16, FLOAT32, FLOAT64, Array
from ..core.lock import LOCK
from .generator import Generator, resolve

Sampler = Callable[..., Array]  # (generator, count, dtype, *parameters)
BLOCK = 16  # from this many values on, normals are made a block at a time


def draw(sampler: Sampler, generator: Generator | None, count: int, dtype: np.dtype, *parameters: Any) -> Array:
    """Run a sampler. No other thread draws from the generator meanwhile."""
    generator = resolve(generator)
    with LOCK:
        return sampler(generator, count, dtype, *parameters).astype(dtype, copy=False)


def check_dtype(dtype: np.dtype, kinds: str, name: str) -> None:
    if dtype.kind not in kinds:
        raise NotImplementedError(f"\"{name}\" not implemented for '{dtypes.title(dtype)}'")


def unit(generator: Generator, count: int, dtype: np.dtype = FLOAT64) -> Array:
    """Uniform on [0, 1), in float64 if that is asked for and else in float32."""
    wide = dtype == FLOAT64
    bits, digits = generator._bits(count, wide), 53 if wide else 24
    bits &= 2**digits - 1
    values = bits.view(np.int64 if wide else np.int32).astype(FLOAT64 if wide else FLOAT32)
    values *= 2.0**-digits
    return values


def uniform(generator: Generator, count: int, dtype: np.dtype, low: float = 0, high: float = 1) -> Array:
    check_dtype(dtype, "fc", "check_uniform_bounds")
    if dtype in (FLOAT32, FLOAT64) and (low, high) == (0, 1):
        return unit(generator, count, dtype)
    limits = np.finfo(dtype)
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
        values = unit(generator, whole if dtype == FLOAT16 else count, dtype)
        _normal_blocks(values[:whole])
        if whole < count:  # the last block is drawn afresh, and overlaps the one before
            values.resize(count, refcheck=False)
            values[-BLOCK:] = _normal_blocks(unit(generator, BLOCK, dtype))
    return values if (mean, std) == (0, 1) else values * std + mean


def _box_muller(for_radius: Array, for_angle: Array) -> tuple[Array, Array]:
    radius, angle = np.sqrt(-2 * np.log(1 - for_radius)), 2 * math.pi * for_angle
    return radius * np.cos(angle), radius * np.sin(angle)


def _normal_blocks(values: Array) -> Array:
    """Turn uniform values into normal ones, in place."""
    halves = values.reshape(-1, 2, BLOCK // 2)
    halves[:, 0], halves[:, 1] = _box_muller(halves[:, 0].copy(), halves[:, 1].copy())  # faster without gaps
    return values


def _normal_pairs(generator: Generator, count: int) -> Array:
    spare = [] if generator._spare is None else [generator._spare]
    pairs = unit(generator, (count - len(spare) + 1) // 2 * 2).reshape(-1, 2)
    pairs[:, 0], pairs[:, 1] = _box_muller(pairs[:, 1], pairs[:, 0])
    values = np.concatenate([spare, pairs.ravel()])
    generator._spare = float(values[count]) if len(values) > count else None
    return values[:count]


@functools.cache
def _exact_range(dtype: np.dtype) -> tuple[int, int]:
    """The least and the greatest of the consecutive integers that a dtype holds."""
    if dtype.kind == "f":
        largest = 2 ** (np.finfo(dtype).nmant + 1)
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
    if dtype.kind == "f":
        greatest = min(int(np.finfo(dtype).max), 2**63 - 1)
        least = -greatest
    for name, value in ("from", low), ("to - 1", high - 1):
        if not least <= value <= greatest:
            raise RuntimeError(f"{name} is out of bounds for {dtype}")
    if dtype.kind == "f":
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
    places = np.arange(count - 1)
    partners = places + generator._bits(len(places), False) % (count - places)
    order = list(range(count))
    for place, partner in enumerate(partners.tolist()):
        order[place], order[partner] = order[partner], order[place]
    return np.array(order, dtype)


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


def exponential(generator: Generator, count: int, dtype: np.dtype, rate: float = 1) -> Array:
    if dtype.kind != "f":
        raise RuntimeError("Exponential distribution is a continuous probability distribution. dtype must be a float")
    if not rate > 0:
        raise RuntimeError(f"exponential_ expects lambda > 0.0, but found lambda={rate:g}")
    return -1 / rate * np.log1p(-unit(generator, count))
