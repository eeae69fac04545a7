"""Layers that merge and split dimensions."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.tensor import Tensor
from .layer import Layer


class Flatten(Layer, shown=["start_dim", "end_dim"]):
    """Merges a range of dimensions: by default, all but the batch."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__(start_dim=start_dim, end_dim=end_dim)

    def forward(self, input: Tensor) -> Tensor:
        return input.flatten(self.start_dim, self.end_dim)


class Unflatten(Layer, shown=["dim", "unflattened_size"]):
    """Splits one dimension into several."""

    def __init__(self, dim: int, unflattened_size: Sequence[int]) -> None:
        if not (isinstance(unflattened_size, tuple | list) and all(isinstance(size, int) for size in unflattened_size)):
            raise TypeError(f"unflattened_size must be a tuple of ints, but got {unflattened_size!r}")
        super().__init__(dim=dim, unflattened_size=unflattened_size)

    def forward(self, input: Tensor) -> Tensor:
        return input.unflatten(self.dim, self.unflattened_size)
