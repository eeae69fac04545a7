"""The Mersenne Twister, and numbers made from its words the way PyTorch makes them.

A state is 624 words, the position of the next one, and the unused half of a pair of normal values: whether there is
one, and its float64. Each function advances the state, and fills a contiguous `out`.
"""

import ctypes
import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

WORDS = 624
HAS_SPARE, SPARE = WORDS + 1, WORDS + 2
BLOCK = 16  # normal values are made this many at a time


def seeded(seed: int) -> np.ndarray:
    def following(word: int, place: int) -> int:
        return (1812433253 * (word ^ word >> 30) + place) & 0xFFFFFFFF

    first = itertools.accumulate(range(1, WORDS), following, initial=seed & 0xFFFFFFFF)
    return np.array([*first, WORDS, 0, 0, 0], np.uint32)


def spare(state: np.ndarray) -> np.ndarray:
    """A view of the unused normal value, which is 0 if there is none."""
    return state[SPARE:].view(np.float64)


@cache
def _source() -> tuple["np.random.Generator", np.ndarray]:
    """And a view of its own words and position. Its `state` attribute would copy them one by one."""
    twister = np.random.MT19937(0)  # on first use, because importing numpy.random is slow
    own = (ctypes.c_uint32 * (WORDS + 1)).from_address(twister.ctypes.state_address)
    return np.random.Generator(twister), np.asarray(own)


@contextmanager
def borrowed(state: np.ndarray) -> Iterator["np.random.Generator"]:
    """NumPy's generator, drawing from `state`. There is only one, so threads must take turns."""
    source, own = _source()
    own[:] = state[: len(own)]
    yield source
    state[: len(own)] = own


def words(state: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Of 32 bits, or of 64 with the high half first."""
    with borrowed(state) as source:
        out[...] = source.integers(1 << 8 * out.itemsize, size=out.size, dtype=out.dtype)
    return out


def below(state: np.ndarray, out: np.ndarray, limit: int) -> np.ndarray:
    """As int64, the remainders of words of 32 bits."""
    out[...] = words(state, np.empty(out.size, np.uint32)) % np.uint32(limit)
    return out


def _unit(state: np.ndarray, count: int, dtype: np.dtype) -> np.ndarray:
    digits = np.finfo(dtype).nmant + 1
    bits = words(state, np.empty(count, f"u{dtype.itemsize}")) & (2**digits - 1)
    return bits.astype(dtype) * 2.0**-digits


def uniform(state: np.ndarray, out: np.ndarray, low: float, high: float) -> np.ndarray:
    start, end = out.dtype.type(low), out.dtype.type(high)
    # In float32 this is rounded once, as a fused multiply-add is.
    out.reshape(-1)[:] = _unit(state, out.size, out.dtype) * np.float64(end - start) + start
    out[out == end] = start  # rounding must not reach the open end
    return out


def normal(state: np.ndarray, out: np.ndarray, mean: float, std: float) -> np.ndarray:
    """Box and Muller's method on each block. An unfinished one uses up its words, and then the last is drawn afresh."""
    if out.size < BLOCK:
        return pairs(state, out, mean, std)
    whole = out.size - out.size % BLOCK
    halves = _unit(state, out.size, out.dtype)[:whole].reshape(-1, 2, BLOCK // 2)
    radius, angle = np.sqrt(-2 * np.log(1 - halves[:, 0])), math.tau * halves[:, 1]
    out.reshape(-1)[:whole] = np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1).ravel() * std + mean
    if whole < out.size:
        normal(state, out.reshape(-1)[-BLOCK:], mean, std)
    return out


def pairs(state: np.ndarray, out: np.ndarray, mean: float, std: float) -> np.ndarray:
    """The same in float64, where a radius and a uniform angle give two normal values that follow one another."""
    kept, count = state.item(HAS_SPARE), out.size
    units = _unit(state, (count + 1 - kept) // 2 * 2, np.dtype(np.float64))
    points = np.sqrt(-2.0 * np.log(1.0 - units[1::2])) * np.exp(1j * math.tau * units[::2])
    values = np.concatenate([spare(state)[:kept], points.view(np.float64), [0]])
    state[HAS_SPARE], spare(state)[0] = (count + kept) % 2, values[count]
    out.reshape(-1)[:] = values[:count] * std + mean
    return out


def prepared(name: str, dtype: np.dtype, size: int, first: float, second: float) -> tuple[Callable, Any]:
    """The function of that name as `launch(state, out, parameters)`, and the parameters."""
    return lambda state, out, parameters: globals()[name](state, out, *parameters), (first, second)


def coins(state: np.ndarray, out: np.ndarray, chance: float, prize: float) -> np.ndarray:
    """`prize` with probability `chance`, and else 0."""
    out.reshape(-1)[:] = np.where(_unit(state, out.size, np.dtype(np.float64)) < chance, prize, 0)
    return out


def flips(state: np.ndarray, out: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """1 with each probability, and else 0. The chances are contiguous, and of the same dtype."""
    out.reshape(-1)[:] = _unit(state, out.size, out.dtype) < chances.ravel()
    return out


def exponential(state: np.ndarray, out: np.ndarray, scale: float, unused: float = 0) -> np.ndarray:
    out.reshape(-1)[:] = -scale * np.log1p(-_unit(state, out.size, np.dtype(np.float64)))
    return out


def permutation(state: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Each place in turn is swapped with itself or a later one."""
    order = list(range(out.size))
    for place, word in enumerate(words(state, np.empty(max(out.size - 1, 0), np.uint32)).tolist()):
        partner = place + word % (out.size - place)
        order[place], order[partner] = order[partner], order[place]
    out[...] = order
    return out
