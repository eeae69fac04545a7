"""The attributes of modules and generators, where the two libraries keep different ones."""

from __future__ import annotations

from typing import Any

from .. import nn
from ..nn.functional.convolutions import named_padding
from ..nn.modules.conv import _ConvNd
from ..nn.modules.members import TABLES
from ..ops.generator import Generator


class WrappedHook:
    """How PyTorch keeps a hook that runs before `load_state_dict`."""

    hook: Any
    with_module: bool

    def __call__(self, module: nn.Module, *args: Any) -> Any:
        return self.hook(module, *args) if self.with_module else self.hook(*args)


class SpectralNormUpgrade:
    """Stands for PyTorch's hook that converts the earliest checkpoints of `spectral_norm`. We read current ones."""

    def __call__(self, *args: Any) -> None:
        pass


def _only_in_pytorch(module: nn.Module) -> dict[str, Any]:
    """What PyTorch's class expects on an instance, and ours works out or does without."""
    match module:
        case _ConvNd():
            if isinstance(module.padding, str):
                sides = list(named_padding(module.padding, module.kernel_size, module.dilation))
            else:
                sides = [side for side in reversed(module.padding) for _ in range(2)]
            return {"_reversed_padding_repeated_twice": sides, "transposed": module.transposed}
        case nn.RNNBase():
            return {"_flat_weights": [getattr(module, name, None) for name in module._flat_weights_names]}
        case nn.ReLU6():
            return {"min_val": 0.0, "max_val": 6.0}
        case nn.ZeroPad1d() | nn.ZeroPad2d() | nn.ZeroPad3d():
            return {"value": 0.0}
        case nn.Upsample():
            return {"name": type(module).__name__}
        case nn.TransformerEncoderLayer():
            return {"activation_relu_or_gelu": 0}  # this and the next only choose fast paths
        case nn.TransformerEncoder():
            return {"use_nested_tensor": False}
    return {}


def to_pytorch(value: nn.Module | Generator, state: Any) -> Any:
    """The state that PyTorch's class would have pickled."""
    if isinstance(value, Generator):
        return value.initial_seed(), None, state
    if not isinstance(state, dict):  # the user's own __getstate__
        return state
    mirrored = {name for table in TABLES for name in state.get(table, ())}
    own = {name: item for name, item in state.items() if name not in mirrored}
    return {"_is_full_backward_hook": None} | _only_in_pytorch(value) | own


def from_pytorch(value: Any, state: Any) -> Any:
    """The state that our class would have pickled."""
    if isinstance(value, Generator):
        return state[-1]
    if isinstance(value, nn.AvgPool1d) and isinstance(state, dict):
        return {"divisor_override": None} | state
    if isinstance(value, nn.RNNBase) and isinstance(state, dict):
        return {name: item for name, item in state.items() if name != "_flat_weights"}  # it would go stale
    return state
