"""The stream of random bits. It is the Mersenne Twister, seeded and saved the way PyTorch's is."""

from __future__ import annotations

import operator
import os
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..backends.lock import LOCK
from ..backends.portable.twister import HAS_SPARE, WORDS, seeded, spare
from ..backends.randomness import twister
from ..core import devices
from ..core.capture import computed, no_batching, refuse
from ..core.dtypes import Array
from ..core.state import thread
from ..core.tensor import Tensor, wrap

# The bytes of `get_state()`. A checkpoint that holds them resumes on either library.
_STATE = np.dtype(
    {
        "names": ["seed", "left", "seeded", "next", "words", "spare", "has_spare"],
        "formats": ["<u8", "<i4", "<i4", "<u8", f"({WORDS},)<u8", "<f8", "<i4"],
        "offsets": [0, 8, 12, 16, 24, 5024, 5040],
        "itemsize": 5056,
    }
)


class Generator:
    """A stream of random numbers. From the same seed it gives the same numbers as PyTorch's on a CPU."""

    device = devices.CPU

    def __init__(self, device: devices.DeviceLike = "cpu") -> None:
        devices.check_device(device)
        self.manual_seed(67280421310721)

    def manual_seed(self, seed: int) -> Self:
        """Start the stream again from `seed`."""
        seed = operator.index(seed)
        if not -(2**63) <= seed < 2**64:
            raise ValueError("Overflow when unpacking long long: a seed must fit in 64 bits")
        if thread.state.capture is None:
            self._restart(seed)
        else:
            computed(self._restart, seed)
        return self

    def _restart(self, seed: int) -> None:
        resolve(self)
        with LOCK:
            self._seed = seed % 2**64
            vars(self).pop("_state", None)

    def seed(self) -> int:
        """Start the stream again from an unpredictable seed, and return that."""
        refuse("it seeds a random generator unpredictably")
        return self.manual_seed(int.from_bytes(os.urandom(8))).initial_seed()

    def initial_seed(self) -> int:
        """The seed that the stream started from."""
        refuse("it reads the seed of a random generator")
        return self._seed

    @cached_property
    def _state(self) -> Array:
        return seeded(self._seed)

    def _bits(self, count: int, wide: bool) -> Array:
        """The next `count` words of 32 bits, or of 64 if `wide`."""
        return twister().words(self._state, np.empty(count, np.uint64 if wide else np.uint32))

    def _position(self) -> bytes:
        """To see whether anything has been drawn."""
        return self._state.tobytes()

    def get_state(self) -> Tensor:
        """The position in the stream, as a tensor of bytes."""
        refuse("it reads the state of a random generator")
        record = np.zeros(1, _STATE)
        with LOCK:
            state, position = self._state, self._state.item(WORDS)
            record[0] = self._seed, WORDS + 1 - position, 1, position, state[:WORDS], *spare(state), state[HAS_SPARE]
        return wrap(record.view(np.uint8))

    def set_state(self, new_state: Tensor) -> Self:
        """Go back to a position that `get_state` gave."""
        if not isinstance(new_state, Tensor) or new_state._array.dtype != np.uint8:
            raise TypeError("RNG state must be a torch.ByteTensor")
        if new_state._array.size != _STATE.itemsize:
            raise RuntimeError(f"Expected an RNG state of size {_STATE.itemsize}, but got {new_state._array.size}")
        refuse("it sets the state of a random generator")
        (record,) = np.frombuffer(new_state._array.tobytes(), _STATE)
        if not (record["seeded"] and 1 <= record["left"] <= WORDS):
            raise RuntimeError("Invalid mt19937 state")
        with LOCK:
            self._state[:WORDS], self._state[WORDS] = record["words"], WORDS + 1 - record["left"]
            self._seed = int(record["seed"])
            self._state[HAS_SPARE], spare(self._state)[0] = (1, record["spare"]) if record["has_spare"] else (0, 0)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), self.get_state()

    def __setstate__(self, state: Tensor) -> None:
        self.set_state(state)


def resolve(generator: Generator | None) -> Generator:
    """What a `generator=` argument means. It is about to change, which a replay that stops half-way has to undo."""
    if generator is None:
        generator = default_generator
    elif not isinstance(generator, Generator):
        raise TypeError(f"argument 'generator' must be torch.Generator, not {type(generator).__name__}")
    if thread.state.capture is not None:
        thread.state.capture.draw(generator)
    if thread.state.tapes:
        no_batching()
    return generator


default_generator = Generator()
default_generator.seed()
