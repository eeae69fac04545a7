"""Two loops that show what this machine can do at most, on all of mutagrad's threads: multiply, and read memory."""

from functools import partial
from typing import NamedTuple

import numpy as np

from mutagrad import backends
from mutagrad.backends.native import jit, launch, tile
from mutagrad.backends.native.builder import ELEMENTS
from mutagrad.backends.native.records import Word, unpack

STEPS = 20_000  # of one item's multiplications
WAYS = 8  # vectors that are read at a time


class Sizes(NamedTuple):
    length: Word  # of an item


@jit.function
def _multiply(code, packed, operands, first, last, scratch, *, dtype):
    """Independent chains of fused multiplications and additions, which touch no memory."""
    (steps,), lanes = unpack(Sizes, packed.pointer()), code.lanes(dtype)
    out, seeds = (operands.pointer()[index].pointer(ELEMENTS[dtype]) for index in range(2))
    factor, sums = seeds.load(lanes), [code.variable((seeds + at).load(lanes)) for at in range(tile.accumulators())]
    with code.loop(first * steps, last * steps):
        for total in sums:
            total.value = factor.times_plus(factor, total.value)
    out[first] = sum(total.value for total in sums).sum()


@jit.function
def _read(code, packed, operands, first, last, scratch):
    (length,), lanes = unpack(Sizes, packed.pointer()), WAYS * code.lanes(np.dtype(np.int64))
    out, words = (operands.pointer()[index].pointer() for index in range(2))
    bits = code.variable(code.constant(0, lanes=lanes))
    with code.loop(first * length, last * length, lanes) as place:
        bits.value |= (words + place).load(lanes)
    out[first] = bits.value.sum()


def multiplying(dtype):
    """A function, and how many multiplications it does."""
    dtype, items = np.dtype(dtype), 8 * backends.get_num_threads()
    kernel = launch.plan(_multiply(dtype=dtype), Sizes(STEPS), items, 1e9)
    count = items * STEPS * tile.accumulators() * tile.lanes_of(dtype)
    return partial(kernel, np.empty(items, dtype), np.ones(64, dtype)), count


def reading(size):
    """A function, and how many bytes it reads, which is about `size`. They stay in whichever cache can hold them."""
    items = 4 * backends.get_num_threads()
    length = launch.round_up(max(size // (8 * items), 1), WAYS * tile.lanes_of(np.dtype(np.int64)))
    kernel = launch.plan(_read(), Sizes(length), items, 1e9)
    return partial(kernel, np.empty(items, np.int64), np.ones(items * length, np.int64)), 8 * items * length
