"""Between tensors and the arrays that travel. MPI only ever sees copies, so a tensor changes by ordinary writes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..autograd.function import Function
from ..core.history import is_parameter
from ..core.lines import cite, user_line, warn
from ..core.state import modes, thread
from ..core.targets import check_writable
from ..core.tensor import Tensor, check_tensor, wrap
from .transfers import raw, summed_as
from .work import Steps


def describe(function: str, tensor: Tensor) -> str:
    """As `float32[2, 3]`. It also checks that this is a tensor that can travel."""
    check_tensor(tensor, function, "tensor")
    if tensor.is_sparse:
        raise NotImplementedError(f"{function}() takes dense tensors only: call to_dense() first")
    return f"{tensor._array.dtype.name}{list(tensor._array.shape) or [1]}"  # ranks may have a number in either form


def check_list(function: str, tensors: Any, count: int, like: Tensor, same_size: bool = False) -> None:
    """A tensor for each rank, with the dtype of `like` and perhaps its number of elements."""
    if not isinstance(tensors, list | tuple):
        raise TypeError(f"{function}() expected a list of tensors, but got {type(tensors).__name__}")
    if len(tensors) != count:
        raise ValueError(f"{function}() expected a list of {count} tensors, one for each rank, but got {len(tensors)}")
    for tensor in tensors:
        text = describe(function, tensor)
        if tensor.dtype is not like.dtype or (same_size and tensor.numel() != like.numel()):
            raise ValueError(f"{function}() expected tensors like {describe(function, like)}, but got {text}")


def joined(tensors: Sequence[Tensor], dtype: np.dtype) -> np.ndarray:
    """A flat copy of all their elements."""
    flat, start = np.empty(sum(tensor._array.size for tensor in tensors), dtype), 0
    for tensor in tensors:
        flat[start : (start := start + tensor._array.size)].reshape(tensor._array.shape)[...] = tensor._array
    return flat


def as_numbers(*tensors: Tensor) -> np.ndarray:
    """A copy to reduce."""
    return joined(tensors, summed_as(tensors[0]._array.dtype))


def as_bytes(*tensors: Tensor) -> np.ndarray:
    """A copy to move, of tensors with one dtype."""
    return raw(joined(tensors, tensors[0]._array.dtype))


def store(tensors: Sequence[Tensor], flat: np.ndarray) -> None:
    """Write what `as_numbers` or `as_bytes` would give into tensors. Autograd does not record it."""
    if flat.dtype == np.uint8:
        flat = flat.view(tensors[0]._array.dtype)
    start = 0
    for tensor in tensors:
        values = flat[start : (start := start + tensor._array.size)].reshape(tensor._array.shape)
        with modes(grad_enabled=False, inference=tensor.is_inference()):
            tensor.copy_(wrap(values))


class _Unrecorded(Function):
    """Passes the gradient on, and warns that it leaves out the other ranks' part."""

    @staticmethod
    def forward(ctx: Any, tensor: Tensor, line: Any) -> Tensor:
        ctx.line = line
        return tensor.clone()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        warn(
            "backward is going through a collective, which counts as the identity, as in PyTorch. For the true "
            "gradient use distributed.nn.functional." + cite("written at", ctx.line)
        )
        return grad, None


def storing(tensors: Sequence[Tensor], steps: Steps) -> Steps:
    """The steps, and then the write of their result. That the tensors can be written to is checked now."""
    for tensor in tensors:
        with modes(inference=tensor.is_inference()):  # metrics from inference mode may be reduced after it
            check_writable(tensor, thread.state)
        base = tensor if tensor._view is None else tensor._view.base
        if thread.state.recording and tensor.grad_fn is not None and not is_parameter(base):
            tensor.copy_(_Unrecorded.apply(tensor, user_line()))

    def then_store(tensors: list[Tensor]) -> Steps:
        flat = yield from steps
        if tensors:
            store(tensors, flat)

    return then_store(list(tensors))
