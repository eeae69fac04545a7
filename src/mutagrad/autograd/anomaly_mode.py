"""Anomaly mode: stop backward at the first NaN, and name the line behind it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.gradients import Bundle, Partial
from ..core.lines import cite
from ..core.node import Node
from ..core.xp import Namespace

_enabled, _check_nan = False, True  # for the whole process, as in PyTorch


class set_detect_anomaly:
    """Turn anomaly mode on or off. It acts at once, and a `with` block restores it."""

    def __init__(self, mode: bool, check_nan: bool = True) -> None:
        global _enabled, _check_nan
        self._before = _enabled, _check_nan
        _enabled, _check_nan = mode, check_nan

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        set_detect_anomaly(*self._before)


class detect_anomaly:
    """Anomaly mode for the length of a `with` block."""

    def __init__(self, check_nan: bool = True) -> None:
        self._check_nan = check_nan

    def __enter__(self) -> None:
        self._mode = set_detect_anomaly(True, self._check_nan)

    def __exit__(self, *error: object) -> None:
        self._mode.__exit__()


def is_anomaly_enabled() -> bool:
    """Whether anomaly mode is on."""
    return _enabled


def is_anomaly_check_nan_enabled() -> bool:
    """Whether anomaly mode, when it is on, looks for NaN."""
    return _check_nan


def check(xp: Namespace, node: Node, grads: Sequence[Any]) -> None:
    for position, grad in enumerate(grads):
        if grad is None or type(grad) is Bundle:
            continue
        parts = [grad.dense, *(values for _, _, values in grad.patches)] if type(grad) is Partial else [grad]
        if any(part is not None and np.isnan(xp.raw(part)).any() for part in parts):
            raise RuntimeError(
                f"Function '{type(node).__name__}' returned nan values in its {position}th output."
                + cite("recorded at", node._line)
            )
