"""The buffer pool: a NumPy allocator that keeps large blocks for reuse, within a bound.

A fresh block costs a page fault for every 4 kB, which is more than most kernels spend on those bytes.
All memory comes from NumPy's default allocator, with two words in front: how far in the data starts,
and how many bytes it has room for.
"""

import ctypes
from functools import cache

import numpy as np

from . import capi, jit
from .builder import Code
from .records import Shared
from .values import Pointer, Value

LARGE = 16 << 10  # smaller blocks are left to NumPy
LIMIT = 256 << 20  # bytes that may lie idle
SLOTS = 1024  # blocks that may lie idle
PATIENCE = 4096  # a block is given up when this many others have come back since it did
LAZY = 16 << 20  # zeros of this size come from the system, which does not touch them until they are used
ALIGNMENT = 64
_PREFIX = 16
_NAME_WORDS = 16  # a handler starts with 127 bytes of name and one of version
_SLOT_WORDS = 3  # address, room, time of return


class _Pool(Shared):
    lock: Pointer
    count: Pointer
    idle_bytes: Pointer
    clock: Pointer
    slots: Pointer  # the oldest first


_state = jit.immortal(np.zeros(len(_Pool.__annotations__) + _SLOT_WORDS * (SLOTS + 1), np.int64))


def idle() -> tuple[int, int]:
    """How many blocks are waiting to be reused, and their size in bytes."""
    return int(_state[1]), int(_state[2])


def _pool(code: Code) -> _Pool:
    return _Pool(code.word(_state.ctypes.data).pointer())


def _default(code: Code, name: str, *arguments: Value | int) -> Value:
    """Call NumPy's default allocator."""
    capsule = ctypes.py_object.from_address(capi.numpy_api(capi.DEFAULT_HANDLER)).value
    context, *functions = capi.words_at(capi.capsule_contents(capsule, b"mem_handler") + 8 * _NAME_WORDS, 5)
    return code.call(functions[["malloc", "calloc", "realloc", "free"].index(name)], context, *arguments)


def _labelled(base: Value, offset: Value, total: Value) -> Value:
    block = base + offset
    block.pointer()[-2], block.pointer()[-1] = offset, total - offset
    return block


def _discard(code: Code, block: Value) -> None:
    offset, room = block.pointer()[-2], block.pointer()[-1]
    _default(code, "free", block - offset, offset + room)


def _remove(code: Code, pool: _Pool, index: Value | int) -> Value:
    slot = pool.slots + index * _SLOT_WORDS
    block, count = slot[0], pool.count[0] - 1
    pool.count[0], pool.idle_bytes[0] = count, pool.idle_bytes[0] - slot[1]
    code.call("memmove", slot, slot + _SLOT_WORDS, (count - index) * (8 * _SLOT_WORDS))
    return block


@jit.glue
def obtain(code: Code, size: Value, zeroed: Value) -> Value:
    """A block of `size` bytes, or 0. Nobody waits for the lock, so a fork cannot leave it in the way."""
    pool, large = _pool(code), size >= LARGE
    with code.when(large & ((zeroed == 0) | (size < LAZY))), code.when(pool.lock.atomic_swap(1) == 0):
        count = pool.count[0]
        # The newest is the likeliest to be in cache. One of twice the size is taken only in place of a fresh block.
        with code.loop(0, 2) as loose, code.loop(0, count) as age:
            index = count - 1 - age
            spare = pool.slots[index * _SLOT_WORDS + 1] - size
            with code.when((spare >= 0) & (spare <= (loose != 0).choose(size, size // 4))):
                block = _remove(code, pool, index)
                pool.lock.atomic_swap(0)
                code.call("memset", block, 0, zeroed * size)
                code.leave(block)
        pool.lock.atomic_swap(0)
    total, base = size + large.choose(_PREFIX + ALIGNMENT, _PREFIX), code.variable(0)
    with code.either(zeroed != 0) as (then, otherwise):
        with then:
            base.value = _default(code, "calloc", total, 1)
        with otherwise:
            base.value = _default(code, "malloc", total)
    with code.when(base.value == 0):
        code.leave(0)
    gap = -(base.value + _PREFIX) & (ALIGNMENT - 1)
    return _labelled(base.value, large.choose(gap, 0) + _PREFIX, total)


@jit.glue
def release(code: Code, context: Value, block: Value) -> None:
    with code.when(block == 0):
        code.leave()
    pool, room = _pool(code), block.pointer()[-1]
    reusable = (room >= LARGE) & (room <= LIMIT // 2) & (block & (ALIGNMENT - 1) == 0)
    with code.when(reusable), code.when(pool.lock.atomic_swap(1) == 0):
        slot, now = pool.slots + pool.count[0] * _SLOT_WORDS, pool.clock[0] + 1
        slot[0], slot[1], slot[2] = block, room, now
        pool.count[0], pool.idle_bytes[0], pool.clock[0] = pool.count[0] + 1, pool.idle_bytes[0] + room, now
        with code.repeat(
            lambda: (pool.count[0] > SLOTS) | (pool.idle_bytes[0] > LIMIT) | (now - pool.slots[2] > PATIENCE)
        ):
            _discard(code, _remove(code, pool, 0))
        pool.lock.atomic_swap(0)
        code.leave()
    _discard(code, block)


@jit.glue
def _malloc(code: Code, context: Value, size: Value) -> Value:
    return code.call(obtain(), size, 0)


@jit.glue
def _calloc(code: Code, context: Value, count: Value, size: Value) -> Value:
    return code.call(obtain(), count * size, 1)  # NumPy has checked that the product fits


@jit.glue
def _realloc(code: Code, context: Value, block: Value, size: Value) -> Value:
    with code.when(block == 0):
        code.leave(code.call(obtain(), size, 0))
    offset = block.pointer()[-2]
    base = _default(code, "realloc", block - offset, offset + size)
    with code.when(base == 0):
        code.leave(0)
    return _labelled(base, offset, offset + size)


@cache
def _handler() -> object:
    name = ctypes.create_string_buffer(b"mem_handler")
    handler = (ctypes.c_int64 * (_NAME_WORDS + 5))()
    ctypes.memmove(handler, b"mutagrad".ljust(127, b"\0") + b"\1", 8 * _NAME_WORDS)
    handler[_NAME_WORDS + 1 :] = [_malloc(), _calloc(), _realloc(), release()]
    jit.immortal((name, handler))
    wrap = capi.python_function("PyCapsule_New", ctypes.py_object, *[ctypes.c_void_p] * 3)
    return wrap(handler, name, None)


def install() -> None:
    """Make NumPy allocate from the pool, in the current context only."""
    capi.python_function(capi.numpy_api(capi.SET_HANDLER), ctypes.py_object, ctypes.py_object)(_handler())
