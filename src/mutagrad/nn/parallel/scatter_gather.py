"""Cutting a batch into a piece for each device, and joining the results. Gradients flow through both."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ... import ops
from ...core.devices import DeviceLike
from ...core.lines import warn
from ...core.tensor import Tensor


def _like(model: Any, members: Any) -> Any:
    """A container of the same type as `model`, which may be a named tuple."""
    if isinstance(model, dict):
        return type(model)(**members) if hasattr(model, "__dataclass_fields__") else _refilled(model, members)
    return getattr(model, "_make", type(model))(members)


def _refilled(model: dict[Any, Any], members: dict[Any, Any]) -> dict[Any, Any]:
    result = model.copy()  # it keeps a defaultdict's factory
    result.update(members)
    return result


def scatter(inputs: Any, target_gpus: Sequence[DeviceLike], dim: int = 0) -> list[Any]:
    """A copy of `inputs` for each device, with a chunk of each tensor in it. A small batch fills fewer devices."""
    counts: dict[int, int] = {}  # for each number of chunks, a length that gave it

    def cut(value: Any) -> list[Any]:
        if isinstance(value, Tensor):
            chunks = value.chunk(len(target_gpus), dim)
            counts[len(chunks)] = value.shape[dim]
            return [chunk.to(device) for chunk, device in zip(chunks, target_gpus)]
        if isinstance(value, dict) and value:
            return [_like(value, dict(zip(value, part))) for part in cut([*value.values()])]
        if isinstance(value, tuple | list) and value:
            return [_like(value, part) for part in zip(*map(cut, value))]
        return [value] * len(target_gpus)

    pieces = cut(inputs)
    if len(counts) > 1:
        raise ValueError(
            f"cannot scatter tensors of lengths {sorted(counts.values())} along dimension {dim} together: they fill "
            "different numbers of devices, so part of the batch would be dropped"
        )
    return pieces


def gather(outputs: Sequence[Any], target_device: DeviceLike, dim: int = 0) -> Any:
    """Join results of the same structure, by concatenating their tensors on one device."""
    first = outputs[0]
    if isinstance(first, Tensor):
        moved = [output.to(target_device) for output in outputs]
        if dim == 0 and all(output.ndim == 0 for output in moved):
            warn("Was asked to gather along dimension 0, but all input tensors were scalars; returning a vector.")
            return ops.stack(moved)
        return ops.cat(moved, dim)
    if first is None:
        return None
    if not isinstance(first, dict | tuple | list):
        raise TypeError(f"cannot gather a {type(first).__name__}: return tensors, or tuples, lists and dicts of them")
    if any(len(output) != len(first) for output in outputs):
        raise ValueError("All outputs must have the same number of keys or elements")
    if isinstance(first, dict):
        return _like(first, {key: gather([output[key] for output in outputs], target_device, dim) for key in first})
    return _like(first, [gather(members, target_device, dim) for members in zip(*outputs)])
