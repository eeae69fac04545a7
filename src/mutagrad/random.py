"""Seeding, saving and restoring the default generator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from .core.devices import DeviceLike, check_device
from .core.tensor import Tensor
from .ops.generator import Generator, default_generator


def manual_seed(seed: int) -> Generator:
    """Seed the default generator, and return it."""
    return default_generator.manual_seed(int(seed))


def seed() -> int:
    """Give the default generator an unpredictable seed, and return that."""
    return default_generator.seed()


def initial_seed() -> int:
    """The seed that the default generator started from."""
    return default_generator.initial_seed()


def get_rng_state() -> Tensor:
    """The default generator's position in its stream, as a tensor of bytes."""
    return default_generator.get_state()


def set_rng_state(new_state: Tensor) -> None:
    """Take the default generator back to a position that `get_rng_state` gave."""
    default_generator.set_state(new_state)


@contextmanager
def fork_rng(
    devices: Iterable[DeviceLike] | None = None, enabled: bool = True, *, device_type: str | None = None
) -> Iterator[None]:
    """On leaving, put the default generator back where it was. `device_type` says what kind `devices` are."""
    if not enabled:
        yield
        return
    for device in devices or ():
        check_device(f"{device_type or 'cuda'}:{device}" if isinstance(device, int) else device)
    state = get_rng_state()
    try:
        yield
    finally:
        set_rng_state(state)
