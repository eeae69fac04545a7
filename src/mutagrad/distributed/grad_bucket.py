"""What a communication hook of `DistributedDataParallel` is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..core.tensor import Tensor
from ..futures import Future


class GradBucket:
    """This rank's gradients of some parameters, side by side and not yet divided by the number of ranks."""

    def __init__(self, index: int, is_last: bool, buffer: Tensor, parameters: Sequence[Tensor]) -> None:
        self._index, self._is_last, self._buffer, self._parameters = index, is_last, buffer, parameters

    def index(self) -> int:
        """Its place in the order in which the buckets leave."""
        return self._index

    def is_last(self) -> bool:
        """Whether it is the last bucket of a step."""
        return self._is_last

    def buffer(self) -> Tensor:
        """The gradients, as one flat tensor."""
        return self._buffer

    def set_buffer(self, buffer: Tensor) -> None:
        """Replace that tensor, for another hook to see."""
        self._buffer = buffer

    def parameters(self) -> list[Tensor]:
        """The parameters, in the order of the buffer."""
        return list(self._parameters)

    def gradients(self) -> list[Tensor]:
        """Each parameter's view of the buffer."""
        parts = self._buffer.split([parameter.numel() for parameter in self._parameters])
        return [part.view(parameter.shape) for part, parameter in zip(parts, self._parameters)]


Hook = Callable[[Any, GradBucket], Future[Tensor]]
