"""The older form of spectral normalisation: a hook that recomputes the weight before each call."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...core.tensor import Tensor
from ..modules.module import Module
from ..parameter import Parameter, check_initialized
from . import norms
from .parametrize import M

_STORED = "_orig", "_u", "_v"


@dataclass(eq=False)
class SpectralNorm:
    """The hook."""

    name: str = "weight"
    n_power_iterations: int = 1
    dim: int = 0
    eps: float = 1e-12

    def compute_weight(self, module: Module, do_power_iteration: bool) -> Tensor:
        """The normalised weight, perhaps after improving the estimate of its norm."""
        weight, left, right = (getattr(module, self.name + suffix) for suffix in _STORED)
        matrix = norms.as_matrix(weight, self.dim)
        norms.power_iteration(matrix.t(), right, left, self.n_power_iterations * do_power_iteration, self.eps)
        return weight / norms.largest_singular_value(matrix, left, right)

    def __call__(self, module: Module, inputs: Any) -> None:
        setattr(module, self.name, self.compute_weight(module, module.training))


@dataclass(eq=False)
class SpectralNormStateDictHook:
    """Marks the state as being in the layout that PyTorch loads without converting it."""

    fn: SpectralNorm

    @property
    def name(self) -> str:
        return self.fn.name

    def __call__(self, module: Module, state_dict: Any, prefix: str, local_metadata: dict[str, Any]) -> None:
        local_metadata.setdefault("spectral_norm", {})[f"{self.name}.version"] = 1


def spectral_norm(
    module: M, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> M:
    """Divide a parameter, now `<name>_orig`, by an estimate of its largest singular value before each call."""
    if norms.find_hook(module._forward_pre_hooks, SpectralNorm, name) is not None:
        raise RuntimeError(f"Cannot register two spectral_norm hooks on the same parameter {name}")
    if (weight := module._parameters[name]) is None:
        raise ValueError(f"`SpectralNorm` cannot be applied as parameter `{name}` is None")
    check_initialized(weight)
    norms.check_iterations(n_power_iterations)
    hook = SpectralNorm(name, n_power_iterations, norms.output_dim(module, dim), eps)
    left, right = norms.random_directions(norms.as_matrix(weight, hook.dim), eps)
    delattr(module, name)
    module.register_parameter(f"{name}_orig", weight)
    setattr(module, name, weight.data)  # so that initialising `module.weight` still reaches the parameter
    module.register_buffer(f"{name}_u", left)
    module.register_buffer(f"{name}_v", right)
    module.register_forward_pre_hook(hook)
    module._register_state_dict_hook(SpectralNormStateDictHook(hook))
    return module


def remove_spectral_norm(module: M, name: str = "weight") -> M:
    """Undo `spectral_norm`. The parameter keeps its normalised value."""
    if (key := norms.find_hook(module._forward_pre_hooks, SpectralNorm, name)) is None:
        raise ValueError(f"spectral_norm of '{name}' not found in {module}")
    hook: Any = module._forward_pre_hooks.pop(key)
    module._state_dict_hooks.pop(norms.find_hook(module._state_dict_hooks, SpectralNormStateDictHook, name), None)
    setattr(module, name, Parameter(hook.compute_weight(module, False)))
    for suffix in _STORED:
        delattr(module, name + suffix)
    return module
