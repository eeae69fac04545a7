"""The attributes of modules and generators, where the two libraries keep different ones."""

from __future__ import annotations

from collections import OrderedDict
from typing import Any

from .. import nn
from ..nn.functional.convolutions import named_padding
from ..nn.modules.conv import _ConvNd
from ..nn.modules.members import TABLES
from ..ops.generator import Generator


def _only_in_pytorch(module: nn.Module) -> dict[str, Any]:
    """What PyTorch's class reads, and ours works out or does without."""
    state: dict[str, Any] = {
        "_backward_pre_hooks": OrderedDict(),
        "_backward_hooks": OrderedDict(),
        "_is_full_backward_hook": None,
    }
    if isinstance(module, _ConvNd):
        if isinstance(module.padding, str):
            sides = list(named_padding(module.padding, module.kernel_size, module.dilation))
        else:
            sides = [side for side in reversed(module.padding) for _ in range(2)]
        state["_reversed_padding_repeated_twice"] = sides
    elif isinstance(module, nn.ReLU6):
        state |= {"min_val": 0.0, "max_val": 6.0}
    return state


def _only_in_mutagrad(module: nn.Module) -> dict[str, Any]:
    if isinstance(module, nn.AvgPool1d):
        return {"divisor_override": None}
    return {}


def to_pytorch(value: nn.Module | Generator, state: Any) -> Any:
    """The state that PyTorch's class would have pickled."""
    if isinstance(value, Generator):
        return value.initial_seed(), None, state
    if not isinstance(state, dict):  # the user's own __getstate__
        return state
    mirrored = {name for table in TABLES for name in state.get(table, ())}
    return _only_in_pytorch(value) | {name: item for name, item in state.items() if name not in mirrored}


def from_pytorch(value: Any, state: Any) -> Any:
    """The state that our class would have pickled."""
    if isinstance(value, Generator):
        return state[-1]
    if isinstance(value, nn.Module) and isinstance(state, dict):
        return _only_in_mutagrad(value) | state
    return state
