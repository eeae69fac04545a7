"""Global switches that scripts set. Each is remembered, and none changes a result."""

import operator
from typing import Any

from .backends import get_num_threads
from .core.lines import warn

_DEBUG_MODES = ("default", "warn", "error")
_settings: dict[str, Any] = {"precision": "highest", "deterministic": False, "warn_only": False, "interop": None}


def set_float32_matmul_precision(precision: str) -> None:
    """Allow matrix products less precision than float32. They keep all of it anyway."""
    if precision in ("highest", "high", "medium"):
        _settings["precision"] = precision
    else:
        warn(f"{precision} is not one of 'highest', 'high', or 'medium'; the call has no effect.")


def get_float32_matmul_precision() -> str:
    """The least precision that matrix products are allowed."""
    return _settings["precision"]


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Ask for the same results from the same inputs and number of threads, which is always so."""
    if not isinstance(mode, bool):
        raise TypeError(f"use_deterministic_algorithms(): argument 'mode' must be bool, not {type(mode).__name__}")
    _settings.update(deterministic=mode, warn_only=warn_only)


def are_deterministic_algorithms_enabled() -> bool:
    """The `mode` that `use_deterministic_algorithms` was last given."""
    return _settings["deterministic"]


def is_deterministic_algorithms_warn_only_enabled() -> bool:
    """The `warn_only` that `use_deterministic_algorithms` was last given."""
    return _settings["warn_only"]


def set_deterministic_debug_mode(debug_mode: int | str) -> None:
    """`use_deterministic_algorithms` by level: 0 or "default", 1 or "warn", 2 or "error"."""
    level = _DEBUG_MODES.index(debug_mode) if debug_mode in _DEBUG_MODES else debug_mode
    if level not in (0, 1, 2):
        raise RuntimeError(f"invalid value of debug_mode, expected 0, 1, 2 or one of {_DEBUG_MODES}: {debug_mode}")
    use_deterministic_algorithms(level != 0, warn_only=level == 1)


def get_deterministic_debug_mode() -> int:
    """The level that `set_deterministic_debug_mode` sets."""
    return (1 if _settings["warn_only"] else 2) if _settings["deterministic"] else 0


def set_num_interop_threads(count: int) -> None:
    """Limit how many ops run side by side in threads of the library's own. None ever do."""
    if operator.index(count) < 1:
        raise RuntimeError("set_num_interop_threads expects a positive integer")
    _settings["interop"] = count


def get_num_interop_threads() -> int:
    """The limit that `set_num_interop_threads` sets."""
    return _settings["interop"] or get_num_threads()


def set_flush_denormal(mode: bool) -> bool:
    """Ask for denormal numbers to count as zero. Returns whether that is supported, which it is not."""
    return False
