"""How random bits become numbers. Each sampler uses up the stream exactly as PyTorch's does.

A sampler checks its arguments, and only then draws `count` values as a flat array.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..backends.copies import as_dtype
from ..backends.lock import LOCK
from ..backends.portable.twister import BLOCK
from ..backends.randomness import twister
from ..backends.settings import fitted
from ..core import dtypes
from ..core.dtypes import FLOAT32, FLOAT64, Array
from .generator import Generator, resolve

Sampler = Callable[..., Array]  # (generator, count, dtype, *parameters)
Fill = tuple[Callable[..., Any], Any]  # `launch(state, out, parameters)`, and those parameters
_BITS, _ONE = np.dtype(np.uint32), 0x3F800000
_LARGEST = {dtype: float(np.finfo(dtype).max) for dtype in (FLOAT32, FLOAT64)}  # the twister fills these dtypes itself


def draw(sampler: Sampler, generator: Generator | None, count: int, dtype: np.dtype, *parameters: Any) -> Array:
    """Run a sampler. No other thread draws from the generator meanwhile."""
    generator = resolve(generator)
    with LOCK:
        return as_dtype(sampler(generator, count, dtype, *parameters), dtype)


@fitted
def filler(sampler: Sampler, dtype: np.dtype, size: int, first: float, second: float = 1) -> Fill | None:
    """What `pour` fills a contiguous array with, if the twister can do all of the sampler's work."""
    if (largest := _LARGEST.get(dtype)) is None:
        return None
    name = sampler.__name__
    if sampler is uniform:
        possible = -largest <= first <= second <= largest and second - first <= largest
    elif sampler is bernoulli:
        possible, name = 0 <= first <= 1, "coins"
    elif sampler is exponential:
        possible, first = first > 0, first and 1 / first
    else:
        possible = second >= 0
    return twister().prepared(name, dtype, size, first, second) if possible else None


def pour(fill: Fill, generator: Generator | None, out: Array) -> Array:
    """Fill `out`. No other thread draws from the generator meanwhile."""
    generator = resolve(generator)
    with LOCK:
        fill[0](generator._state, out, fill[1])
    return out


def check_dtype(dtype: np.dtype, kinds: str, name: str) -> None:
    if dtypes.kind_of(dtype) not in kinds:
        raise NotImplementedError(f"\"{name}\" not implemented for '{dtypes.title(dtype)}'")


def unit(generator: Generator, count: int, dtype: np.dtype = FLOAT64) -> Array:
    """Uniform on [0, 1), in float64 if that is asked for and else in float32."""
    return twister().uniform(generator._state, np.empty(count, FLOAT64 if dtype == FLOAT64 else FLOAT32), 0.0, 1.0)


def uniform(generator: Generator, count: int, dtype: np.dtype, low: float = 0, high: float = 1) -> Array:
    if fill := filler(uniform, dtype, count, low, high):
        return pour(fill, generator, np.empty(count, dtype))
    check_dtype(dtype, "fc", "check_uniform_bounds")
    limits = dtypes.float_limits(dtype)
    if dtype.kind == "c":
        return draw(uniform, generator, 2 * count, limits.dtype, low, high).view(dtype)
    for name, value in ("from", low), ("to", high), ("to-from", high - low):
        if not abs(value) <= float(limits.max):
            raise RuntimeError(f"uniform_: {name} is out of bounds for {dtype}")
    if low > high:
        raise RuntimeError(f"uniform_ expects to return a [from, to) range, but found from={low:g} > to={high:g}")
    values = twister().uniform(generator._state, np.empty(count, FLOAT32), low, high).astype(dtype)
    values[values == dtype.type(high)] = low  # rounding must not reach the open end
    return values


def normal(
    generator: Generator, count: int, dtype: np.dtype, mean: float = 0, std: float = 1, contiguous: bool = True
) -> Array:
    if contiguous and (fill := filler(normal, dtype, count, mean, std)):
        return pour(fill, generator, np.empty(count, dtype))
    check_dtype(dtype, "fc", "normal_kernel_cpu")
    if not std >= 0:
        raise RuntimeError(f"normal expects std >= 0.0, but found std {std:g}")
    if dtype.kind == "c":
        return draw(normal, generator, 2 * count, np.finfo(dtype).dtype, mean, std / 2**0.5, contiguous).view(dtype)
    if count < BLOCK or not contiguous:
        return twister().pairs(generator._state, np.empty(count, dtype if dtype in _LARGEST else FLOAT64), mean, std)
    fill, values, left = twister().normal, np.empty(count, FLOAT32), count % BLOCK
    fill(generator._state, values[: count - left], mean, std)  # in half precision, an unfinished block takes no words
    if left:
        fill(generator._state, values[-BLOCK:], mean, std)
    return values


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
    if dtype is dtypes.INT64 and low is not None and high is not None and abs(low) < 2**62 and 0 < high - low < 2**28:
        offsets = twister().below(generator._state, np.empty(count, dtype), high - low)
        return np.add(offsets, low, offsets) if low else offsets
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
    return twister().permutation(generator._state, np.empty(count, np.int64))


def check_chances(p: Array) -> None:
    flat = p.ravel("K")
    # As unsigned integers, the numbers from 0 to 1 come before all others. That saves a pass, -0.0 apart.
    if p.size and p.dtype is FLOAT32 and (bits := flat.view(_BITS)).item(bits.argmax()) <= _ONE:
        return
    if p.size and not (flat.item(flat.argmin()) >= 0 and flat.item(flat.argmax()) <= 1):  # these find NaN too
        raise RuntimeError("Expected p_in >= 0 && p_in <= 1 to be true: probabilities lie in [0, 1]")


def flips(chances: Array, generator: Generator | None) -> Array:
    """`bernoulli` for contiguous float32 or float64 probabilities, in their shape and dtype."""
    check_chances(chances)
    generator = resolve(generator)
    with LOCK:
        return twister().flips(generator._state, np.empty(chances.shape, chances.dtype), chances)


def bernoulli(generator: Generator, count: int, dtype: np.dtype, p: float | Array, prize: float = 1) -> Array:
    """`p` is a flat array of probabilities, or one probability of drawing `prize` rather than 0."""
    check_dtype(dtype, "biuf", "bernoulli_")
    if isinstance(p, np.ndarray):
        check_dtype(p.dtype, "f", "bernoulli_tensor_cpu_p_")
        check_chances(p)
        return unit(generator, count, p.dtype) < p
    if not 0 <= p <= 1:
        raise RuntimeError(f"bernoulli_ expects p to be in [0, 1], but got p={p:g}")
    return twister().coins(generator._state, np.empty(count, dtype if dtype in _LARGEST else FLOAT32), p, prize)


def _check_continuous(dtype: np.dtype, name: str) -> None:
    if dtypes.kind_of(dtype) != "f":
        raise RuntimeError(f"{name} distribution is a continuous probability distribution. dtype must be a float")


def _check_positive(value: float, caller: str, name: str) -> None:
    if not value > 0:
        raise RuntimeError(f"{caller} expects {name} > 0.0, but found {name}={value:g}")


def exponential(generator: Generator, count: int, dtype: np.dtype, rate: float = 1) -> Array:
    _check_continuous(dtype, "Exponential")
    _check_positive(rate, "exponential_", "lambda")
    return twister().exponential(generator._state, np.empty(count, dtype if dtype in _LARGEST else FLOAT64), 1 / rate)


def cauchy(generator: Generator, count: int, dtype: np.dtype, median: float, sigma: float) -> Array:
    _check_continuous(dtype, "Cauchy")
    _check_positive(sigma, "cauchy_", "sigma")
    return median + sigma * np.tan(math.pi * (unit(generator, count) - 0.5))


def log_normal(generator: Generator, count: int, dtype: np.dtype, mean: float, std: float) -> Array:
    check_dtype(dtype, "f", "log_normal_cpu")
    _check_positive(std, "log_normal_", "std")
    return np.exp(twister().pairs(generator._state, np.empty(count), mean, std))


def geometric(generator: Generator, count: int, dtype: np.dtype, p: float) -> Array:
    check_dtype(dtype, "iuf", "geometric_cpu")
    if not 0 < p < 1:
        raise RuntimeError(f"geometric_ expects p to be in (0, 1), but got p={p:g}")
    return np.ceil(np.log(unit(generator, count)) / math.log1p(-p))
