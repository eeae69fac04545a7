"""The Mersenne Twister, a vector of words at a time. The stream has an order, so it runs on one thread."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from ..portable.twister import BLOCK, HAS_SPARE, SPARE, WORDS
from ..settings import fitted
from . import functions, jit
from .builder import ELEMENTS, Code
from .launch import plan
from .records import Word, unpack
from .values import DOUBLE, INT32, SINGLE, WORD, Pointer, Value

LANES = BLOCK // 2
REACH = 397  # each word is renewed from the one that lies this far ahead
CHUNK = 512  # values that are converted at a time


class _Sizes(NamedTuple):
    count: Word


def _twist(code: Code, state: Pointer) -> None:
    # In a line that goes on past the state's end, no vector has to wrap around.
    line = code.stack(INT32, 2 * WORDS)
    code.call("memcpy", line, state, 4 * WORDS)
    with code.loop(0, WORDS, LANES) as place:
        here, following, ahead = ((line + place + offset).load(LANES) for offset in (0, 1, REACH))
        joined = (here & -0x80000000) | (following & 0x7FFFFFFF)
        renewed = ahead ^ (joined >> 1) ^ (-(following & 1) & 0x9908B0DF)
        line[place + WORDS] = state[place] = renewed


def _tempered(word: Value) -> Value:
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


@jit.function
def _advance(code: Code, state_at: Value, out_at: Value, count: Value) -> None:
    """Copy the next `count` words, not yet tempered."""
    state, done = state_at.pointer(INT32), code.variable(0)
    with code.repeat(lambda: done.value < count):
        with code.when(state[WORDS] >= WORDS):
            _twist(code, state)
            state[WORDS] = 0
        position = state[WORDS].to(WORD)
        taken = (WORDS - position).at_most(count - done.value)
        code.call("memcpy", out_at.pointer(INT32) + done.value, state + position, 4 * taken)
        state[WORDS] = (position + taken).to(INT32)
        done.value += taken


def _bits(raw: Pointer, wide: bool) -> Value:
    if not wide:
        return _tempered(raw.load(LANES))
    halves = _tempered(raw.load(2 * LANES))
    swapped = halves.shuffle(halves, [lane ^ 1 for lane in range(2 * LANES)])
    return Value(raw.emit, raw.emit.bitcast(swapped.raw, ir.VectorType(WORD, LANES)))


def _unit(bits: Value) -> Value:
    if bits.element == INT32:
        return (bits & 2**24 - 1).to(SINGLE) * 2.0**-24
    # Before AVX-512 only 32-bit integers convert as vectors.
    high, low = ((part.to(INT32) & 2**width - 1).to(DOUBLE) for part, width in ((bits >> 26, 27), (bits, 26)))
    return high * 2.0**-27 + low * 2.0**-53


def _circle(angle: Value) -> tuple[Value, Value]:
    """The cosine and the sine of an angle from 0 to 2 pi."""
    # Reflected to within a quarter turn of 0, where one series serves for both.
    terms, pi = (7, float(np.float32(math.pi))) if angle.element == SINGLE else (12, math.pi)
    series, rest = [(-1) ** n / math.factorial(2 * n + 1) for n in range(terms)], math.sin(pi)  # what `pi` lacks
    centred = (pi - angle) + rest
    size = abs(centred)
    cosine, sine = (size - pi / 2) - rest / 2, size.at_most((pi - size) + rest).with_sign_of(centred)
    return cosine * functions.polynomial(cosine * cosine, series), sine * functions.polynomial(sine * sine, series)


# Each takes vectors of bits, the type of its results and two float64 parameters, and gives as many vectors back.


def _words(bits: list[Value], element: ir.Type, *unused: Value) -> list[Value]:
    return bits


def _below(bits: list[Value], element: ir.Type, limit: Value, unused: Value) -> list[Value]:
    # In float64, where it is exact and there are vectors to divide. From 2**52 on, the low bits count in ones.
    word = ((bits[0].to(WORD) & 0xFFFFFFFF) | 0x433 << 52).reinterpret(DOUBLE) - 2.0**52
    rest = word - (word / limit + 2.0**52 - 2.0**52) * limit
    return [((rest < 0).choose(rest + limit, rest) + 2.0**52).reinterpret(WORD) & 0xFFFFFFFF]


def _uniform(bits: list[Value], element: ir.Type, low: Value, high: Value) -> list[Value]:
    start, end = low.to(element), high.to(element)
    values = (_unit(bits[0]).to(DOUBLE) * (end - start).to(DOUBLE) + start.to(DOUBLE)).to(element)
    return [(values == end).choose(start, values)]


def _normal(bits: list[Value], element: ir.Type, mean: Value, std: Value) -> list[Value]:
    radius = (-2 * functions.log(1 - _unit(bits[0]))).sqrt()
    return [radius * along * std.to(element) + mean.to(element) for along in _circle(math.tau * _unit(bits[1]))]


def _coins(bits: list[Value], element: ir.Type, chance: Value, prize: Value) -> list[Value]:
    return [(_unit(bits[0]) < chance).choose(prize.to(element), 0)]


def _flips(bits: list[Value], element: ir.Type, chances: Value) -> list[Value]:
    """Its one parameter is a vector, with a number for each result."""
    return [(_unit(bits[0]) < chances).to(element)]


def _exponential(bits: list[Value], element: ir.Type, scale: Value, unused: Value) -> list[Value]:
    return [(-scale * functions.log(1 - _unit(bits[0]))).to(element)]  # the difference is exact


@jit.function
def _fill(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, form: Any, dtype: Any
) -> None:
    count = unpack(_Sizes, packed.pointer()).count
    state, out, parameters = (operands.pointer()[index] for index in range(3))
    element = ELEMENTS.get(dtype) or ir.IntType(8 * dtype.itemsize)
    wide = form in (_coins, _exponential) or (dtype.itemsize == 8 and form is not _below)
    vectors = 2 if form is _normal else 1
    raw, made, each = code.stack(INT32, 2 * CHUNK), code.stack(element, CHUNK), 2 if wide else 1
    numbers = [parameters.pointer(DOUBLE)[index] for index in range(0 if form is _flips else 2)]
    # Normal values that end in an unfinished block take one more turn, for the last whole one.
    with code.loop(0, count + (count % BLOCK != 0).choose(CHUNK, 0) if form is _normal else count, CHUNK) as turn:
        start = (turn < count).choose(turn, count - BLOCK)
        size = (count - start).at_most(CHUNK)
        code.call(_advance(), state, raw, size * each)
        if form is _flips:
            code.call("memcpy", made, parameters.pointer(element) + start, size * dtype.itemsize)
        with code.loop(0, size, vectors * LANES) as place:
            bits = [_bits(raw + (place + part * LANES) * each, wide) for part in range(vectors)]
            for part, values in enumerate(form(bits, element, *(numbers or [(made + place).load(LANES)]))):
                made[place + part * LANES] = values
        code.call("memcpy", out.pointer(element) + start, made, size * dtype.itemsize)


@jit.function
def _pairs(
    code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value, *, dtype: Any
) -> None:
    """It calls the C library's functions, as PyTorch does."""
    state, out, parameters = (operands.pointer()[index] for index in range(3))
    mean, std, raw = parameters.pointer(DOUBLE)[0], parameters.pointer(DOUBLE)[1], code.stack(INT32, 2 * LANES)
    has_spare, spare = state.pointer(INT32) + HAS_SPARE, (state.pointer(INT32) + SPARE).cast(DOUBLE)
    with code.loop(0, unpack(_Sizes, packed.pointer()).count) as place:
        value = code.variable(spare[0])
        spare[0] = 0
        with code.when(has_spare[0] == 0):
            code.call(_advance(), state, raw, 4)
            units = _unit(_bits(raw, True))
            radius, angle = (-2 * (1 - units.lane(1))._intrinsic("log")).sqrt(), math.tau * units.lane(0)
            value.value, spare[0] = radius * angle._intrinsic("cos"), radius * angle._intrinsic("sin")
        has_spare[0] ^= 1
        out.pointer(ELEMENTS[dtype])[place] = (value.value * std + mean).to(ELEMENTS[dtype])


@jit.function
def _shuffle(code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value) -> None:
    count = unpack(_Sizes, packed.pointer()).count
    order, draws = operands.pointer()[0].pointer(), operands.pointer()[1].pointer(INT32)
    with code.loop(0, count) as place:
        order[place] = place
    with code.loop(0, count - 1) as place:
        partner = place + (draws[place].to(WORD) & 0xFFFFFFFF) % (count - place)
        order[place], order[partner] = order[partner], order[place]


@fitted
def _plan(form: Callable | None, dtype: np.dtype, count: int) -> Callable:
    if form is _pairs or (form is _normal and count < BLOCK):
        return plan(_pairs(dtype=dtype), _Sizes(count), items=1, cycles=0)
    return plan(_fill(form=form, dtype=dtype) if form else _shuffle(), _Sizes(count), items=1, cycles=0)


@lru_cache(maxsize=64)
def _pair(first: float, second: float) -> np.ndarray:
    return np.array((first, second), np.float64)


def _filling(form: Callable) -> Callable[..., np.ndarray]:
    def fill(state: np.ndarray, out: np.ndarray, first: float = 0.0, second: float = 0.0) -> np.ndarray:
        _plan(form, out.dtype, out.size)(state, out, _pair(first, second))
        return out

    return fill


words, uniform, normal, pairs = _filling(_words), _filling(_uniform), _filling(_normal), _filling(_pairs)
coins, exponential, below = _filling(_coins), _filling(_exponential), _filling(_below)


def flips(state: np.ndarray, out: np.ndarray, chances: np.ndarray) -> np.ndarray:
    _plan(_flips, out.dtype, out.size)(state, out, chances)
    return out


def prepared(name: str, dtype: np.dtype, size: int, first: float, second: float) -> tuple[Callable, np.ndarray]:
    """The function of that name as `launch(state, out, parameters)`, and the parameters."""
    return _plan(globals()[f"_{name}"], dtype, size), _pair(first, second)


def permutation(state: np.ndarray, out: np.ndarray) -> np.ndarray:
    _plan(None, out.dtype, out.size)(out, words(state, np.empty(max(out.size - 1, 0), np.uint32)))
    return out
