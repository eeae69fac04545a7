"""`autocast`, which here never lowers the precision."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ContextDecorator
from typing import Any, Self

from ..core import dtypes
from ..core.devices import device
from ..core.lines import warn


class autocast(ContextDecorator):
    """Asks for lower precision in a block or a function. If `enabled`, it warns and turns itself off."""

    def __init__(
        self,
        device_type: str,
        dtype: dtypes.dtype | None = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None:
        if not isinstance(device_type, str):
            raise ValueError(f"Expected `device_type` of type `str`, got: `{type(device_type)}`")
        self.device, self.fast_dtype = device(device_type).type, dtype or get_autocast_dtype(device_type)
        if enabled and self.device == "cpu":
            warn("mutagrad has no CPU autocast, and computes in full precision. Disabling autocast.")
        elif enabled:
            warn(f"{self.device.upper()} is not available. Disabling autocast.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


def is_autocast_available(device_type: str) -> bool:
    """Whether autocast can lower the precision on this kind of device."""
    return False


def is_autocast_enabled(device_type: str = "cuda") -> bool:
    """Whether autocast is lowering the precision."""
    return False


def get_autocast_dtype(device_type: str) -> dtypes.dtype:
    """The dtype that autocast stands for by default on this kind of device."""
    return dtypes.bfloat16 if device(device_type).type == "cpu" else dtypes.float16


def custom_fwd(
    fwd: Callable[..., Any] | None = None, *, device_type: str, cast_inputs: dtypes.dtype | None = None
) -> Any:
    """Decorates a Function's `forward`. That only matters while autocast is on, so it stays as it is."""
    return fwd or (lambda function: function)


def custom_bwd(bwd: Callable[..., Any] | None = None, *, device_type: str) -> Any:
    """Decorates a Function's `backward`. That only matters while autocast is on, so it stays as it is."""
    return custom_fwd(bwd, device_type=device_type)
