"""Helpers that users' own layers import from here."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any


def _ntuple(n: int) -> Callable[[Any], tuple[Any, ...]]:
    """A function that repeats a single value `n` times, and leaves a sequence as it is."""
    return lambda value: tuple(value) if isinstance(value, Iterable) else (value,) * n


_single, _pair, _triple, _quadruple = map(_ntuple, (1, 2, 3, 4))


def consume_prefix_in_state_dict_if_present(state_dict: dict[str, Any], prefix: str) -> None:
    """Remove a prefix such as "module." from the keys that have it, in place."""
    for table in state_dict, getattr(state_dict, "_metadata", {}):
        renamed = {
            ("" if key == prefix.rstrip(".") else key.removeprefix(prefix)): value for key, value in table.items()
        }
        table.clear()
        table.update(renamed)
