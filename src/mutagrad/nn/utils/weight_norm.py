"""The older form of weight normalisation: a hook that recomputes the weight before each call."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...core.lines import warn
from ...core.tensor import Tensor
from ..modules.module import Module
from ..parameter import Parameter, check_initialized
from . import norms
from .parametrize import M


@dataclass(eq=False)
class WeightNorm:
    """The hook."""

    name: str
    dim: int | None

    def compute_weight(self, module: Module) -> Tensor:
        """The weight, from the module's magnitude and direction."""
        return norms.rescaled(getattr(module, f"{self.name}_g"), getattr(module, f"{self.name}_v"), self.dim)

    def __call__(self, module: Module, inputs: Any) -> None:
        setattr(module, self.name, self.compute_weight(module))


def weight_norm(module: M, name: str = "weight", dim: int | None = 0) -> M:
    """Replace a parameter by a magnitude `<name>_g` for each slice along `dim`, and a direction `<name>_v`."""
    warn("`nn.utils.weight_norm` is deprecated in favor of `nn.utils.parametrizations.weight_norm`.", FutureWarning)
    if norms.find_hook(module._forward_pre_hooks, WeightNorm, name) is not None:
        raise RuntimeError(f"Cannot register two weight_norm hooks on the same parameter {name}")
    weight, hook = getattr(module, name), WeightNorm(name, dim)
    check_initialized(weight)
    magnitude = norms.norm_except(weight.detach(), dim)
    del module._parameters[name]
    module.register_parameter(f"{name}_g", Parameter(magnitude))
    module.register_parameter(f"{name}_v", Parameter(weight.data))
    hook(module, ())
    module.register_forward_pre_hook(hook)
    return module


def remove_weight_norm(module: M, name: str = "weight") -> M:
    """Undo `weight_norm`. The parameter keeps its present value."""
    if (key := norms.find_hook(module._forward_pre_hooks, WeightNorm, name)) is None:
        raise ValueError(f"weight_norm of '{name}' not found in {module}")
    hook: Any = module._forward_pre_hooks.pop(key)
    setattr(module, name, Parameter(hook.compute_weight(module)))
    for suffix in "_g", "_v":
        delattr(module, name + suffix)
    return module
