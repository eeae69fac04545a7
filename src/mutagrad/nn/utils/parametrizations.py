"""Ready-made parametrizations."""

from __future__ import annotations

from functools import partial
from typing import Any

from ...core.tensor import Tensor
from ..functional.dense import normalize
from ..modules.module import Module
from . import norms
from .parametrize import M, register_parametrization


class _WeightNorm(Module):
    def __init__(self, dim: int | None = 0) -> None:
        super().__init__()
        self.dim = -1 if dim is None else dim

    def forward(self, weight_g: Tensor, weight_v: Tensor) -> Tensor:
        return norms.rescaled(weight_g, weight_v, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return norms.norm_except(weight, self.dim), weight


def _rename_old_keys(name: str, state_dict: dict[str, Any], prefix: str, *others: Any) -> None:
    """Accept what a module under the older `nn.utils.weight_norm` saved."""
    old = f"{prefix}{name}_g", f"{prefix}{name}_v"
    if all(key in state_dict for key in old):
        for position, key in enumerate(old):
            state_dict[f"{prefix}parametrizations.{name}.original{position}"] = state_dict.pop(key)


def weight_norm(module: M, name: str = "weight", dim: int | None = 0) -> M:
    """Train a weight as a direction and a magnitude for each slice along `dim`, or with None one for the whole."""
    register_parametrization(module, name, _WeightNorm(dim), unsafe=True)
    module._register_load_state_dict_pre_hook(partial(_rename_old_keys, name))
    return module


class _SpectralNorm(Module):
    def __init__(self, weight: Tensor, n_power_iterations: int = 1, dim: int = 0, eps: float = 1e-12) -> None:
        super().__init__()
        weight.size(dim)  # checks it
        norms.check_iterations(n_power_iterations)
        self.dim, self.eps, self.n_power_iterations = dim % weight.ndim, eps, n_power_iterations
        if weight.ndim > 1:
            matrix = norms.as_matrix(weight, dim)
            for name, guess in zip(("_u", "_v"), norms.random_directions(matrix, eps)):
                self.register_buffer(name, guess)
            norms.power_iteration(matrix, self._u, self._v, 15, eps)  # so that the first estimate is already good

    def forward(self, weight: Tensor) -> Tensor:
        if weight.ndim == 1:
            return normalize(weight, dim=0, eps=self.eps)
        matrix = norms.as_matrix(weight, self.dim)
        norms.power_iteration(matrix, self._u, self._v, self.n_power_iterations * self.training, self.eps)
        return weight / norms.largest_singular_value(matrix, self._u, self._v)

    def right_inverse(self, value: Tensor) -> Tensor:
        return value


def spectral_norm(
    module: M, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> M:
    """Divide a weight by an estimate of its largest singular value, which each read in training improves."""
    if not isinstance(weight := getattr(module, name, None), Tensor):
        raise ValueError(f"Module '{module}' has no parameter or buffer with name '{name}'")
    normaliser = _SpectralNorm(weight, n_power_iterations, norms.output_dim(module, dim), eps)
    return register_parametrization(module, name, normaliser)
