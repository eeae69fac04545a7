"""Building a module without drawing its first values."""

from __future__ import annotations

import inspect
from typing import Any, TypeVar

from ...random import get_rng_state, set_rng_state
from ..modules.module import Module

M = TypeVar("M", bound=Module)


def skip_init(module_cls: type[M], *args: Any, **kwargs: Any) -> M:
    """A module whose tensors are uninitialised. The default generator is left as it was."""
    if not issubclass(module_cls, Module):
        raise RuntimeError(f"Expected a Module; got {module_cls}")
    if "device" not in inspect.signature(module_cls).parameters:
        raise RuntimeError("Module must support a 'device' arg to skip initialization")
    device, state = kwargs.pop("device", "cpu"), get_rng_state()
    try:
        return module_cls(*args, device=device, **kwargs).to_empty(device=device)
    finally:
        set_rng_state(state)
