"""The arithmetic of weight and spectral normalisation, shared by the parametrizations and the older hooks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...autograd.grad_mode import no_grad
from ...core.shapes import wrap_dim
from ...core.tensor import Tensor
from ..functional.dense import normalize
from ..modules.module import Module


def norm_except(weight: Tensor, dim: int | None) -> Tensor:
    """The norm of each slice along `dim`, shaped to broadcast. As in PyTorch, -1 means None: that of the whole."""
    if dim is None or dim == -1:
        return weight.norm()
    others = [other for other in range(weight.ndim) if other != wrap_dim(dim, weight.ndim)]
    return weight.norm(2, others, keepdim=True) if others else weight.abs()


def rescaled(magnitude: Tensor, direction: Tensor, dim: int | None) -> Tensor:
    """`direction`, with `magnitude` as the norms of its slices."""
    return direction * (magnitude / norm_except(direction, dim))


def output_dim(module: Module, dim: int | None) -> int:
    """`dim`, or else the dimension of the module's weight that counts its outputs."""
    return int(getattr(module, "transposed", False) is True) if dim is None else dim


def check_iterations(count: int) -> None:
    if count <= 0:
        raise ValueError(f"Expected n_power_iterations to be positive, but got n_power_iterations={count}")


def as_matrix(weight: Tensor, dim: int) -> Tensor:
    return weight.movedim(dim, 0).reshape(weight.size(dim), -1)


def random_directions(matrix: Tensor, eps: float) -> list[Tensor]:
    """First guesses at the left and the right singular vector."""
    return [normalize(matrix.new_empty(size).normal_(), dim=0, eps=eps) for size in matrix.shape]


@no_grad()
def power_iteration(matrix: Tensor, first: Tensor, second: Tensor, count: int, eps: float) -> None:
    """Improve the guesses at the left (`first`) and right singular vectors in place, in that order."""
    for _ in range(count):
        normalize(matrix.mv(second), dim=0, eps=eps, out=first)
        normalize(matrix.t().mv(first), dim=0, eps=eps, out=second)


def largest_singular_value(matrix: Tensor, left: Tensor, right: Tensor) -> Tensor:
    # The clones keep the next iteration's writes from being ones that strict() refuses.
    return left.clone().dot(matrix.mv(right.clone()))


def find_hook(hooks: Mapping[int, Any], kind: type[Any], name: str) -> Any:
    """The key of the hook of that class for the tensor `name`, or None."""
    return next((key for key, hook in hooks.items() if isinstance(hook, kind) and hook.name == name), None)
