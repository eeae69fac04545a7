"""Sampling images and volumes at points whose coordinates run from -1 to 1, with x first."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ... import ops
from ...backends.runtime import native_for, native_module
from ...core.dtypes import Array
from ...core.lines import warn
from ...core.shapes import integers
from ...core.tensor import Tensor
from ...ops.fused import Fused
from ...ops.resampling import neighbour_weights, working_dtype
from .activations import hardtanh
from .arguments import check_floating
from .lookups import embedding
from .padding import pad

_NATIVE = [(mode, outside) for mode in ("bilinear", "nearest") for outside in ("zeros", "border", "reflection")]


def _aligned(align_corners: bool | None) -> bool:
    if align_corners is None:
        warn("Default grid_sample and affine_grid behavior has changed to align_corners=False since 1.3.0.")
    return bool(align_corners)


def _brought_inside(at: Tensor, size: int, padding_mode: str, aligned: bool) -> Tensor:
    """Where a coordinate, in elements, reads from."""
    if padding_mode == "zeros":
        return at
    low, span = (0.0, size - 1) if aligned else (-0.5, size)
    if padding_mode == "reflection" and span:
        at = span + low - ((at - low) % (2 * span) - span).abs()
    return hardtanh(at, 0, size - 1)


def _taps(coordinate: Tensor, size: int, mode: str, padding_mode: str, aligned: bool) -> tuple[Tensor, Tensor]:
    """The places that each point reads along one dimension, and their weights, both as (tap, *points)."""
    at = (coordinate + 1) / 2 * (size - 1) if aligned else ((coordinate + 1) * size - 1) / 2
    if mode != "bicubic":
        at = _brought_inside(at, size, padding_mode, aligned)
    if mode == "nearest":
        nearest = at.round()[None]
        return nearest.detach(), nearest.sign() * 0 + 1  # so that the grid gets a gradient, of zeros
    below = at.detach().floor()
    weights = neighbour_weights(at - below, mode == "bicubic")
    places = ops.stack([below + offset for offset in weights])
    if mode == "bicubic":
        places = _brought_inside(places, size, padding_mode, aligned)
    return places, ops.stack(list(weights.values()))


def _check_sampling(input: Tensor, grid: Tensor, mode: str, padding_mode: str) -> None:
    for name, value, choices in (
        ("mode", mode, ("bilinear", "nearest", "bicubic")),
        ("padding_mode", padding_mode, ("zeros", "border", "reflection")),
    ):
        if value not in choices:
            raise ValueError(f"nn.functional.grid_sample(): expected {name} to be one of {choices}, but got: '{value}'")
    check_floating(input, "grid_sample")
    check_floating(grid, "grid_sample")
    demands = {
        "4D or 5D input and grid with same number of dimensions": input.ndim in (4, 5) and grid.ndim == input.ndim,
        "grid and input to have same batch size": input.shape[:1] == grid.shape[:1],
        f"grid to have size {input.ndim - 2} in last dimension": grid.shape[-1:] == (input.ndim - 2,),
        "input to have non-empty spatial dimensions": 0 not in input.shape[2:],
        "4D input, since bicubic interpolation only supports that": mode != "bicubic" or input.ndim == 4,
        "input and grid to have same dtype": input.dtype is grid.dtype,
    }
    for demand, met in demands.items():
        if not met:
            raise RuntimeError(
                f"grid_sampler(): expected {demand}, but got input {list(input.shape)} and grid {list(grid.shape)}"
            )


def grid_sample(
    input: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool | None = None
) -> Tensor:
    """The values of (batch, channel, *sizes) at the points of a `grid` of (batch, *new sizes, coordinate).

    `mode` is "bilinear", "nearest" or "bicubic". Outside the input are "zeros", its "border" or its "reflection".
    """
    if (mode, padding_mode) in _NATIVE and _suits_kernel(input, grid):
        if padding_mode == "reflection":  # about -1 and 1, whether those are the centres of pixels or their edges
            grid, padding_mode = ops.where(grid.abs() <= 1, grid, 1 - ((grid + 1) % 4 - 2).abs()), "border"
        return _SAMPLERS[input.ndim - 2].result(input, grid, mode, padding_mode, _aligned(align_corners), _sampled)
    _check_sampling(input, grid, mode, padding_mode)
    aligned = _aligned(align_corners)
    if input._array.itemsize < 4:  # too coarse for coordinates
        return grid_sample(input.float(), grid.float(), mode, padding_mode, aligned).to(input.dtype)
    return _sampled(input, grid, mode, padding_mode, aligned)


def _suits_kernel(input: Tensor, grid: Tensor) -> bool:
    if not (isinstance(input, Tensor) and isinstance(grid, Tensor)):
        return False
    image, points = input._array, grid._array
    fitting = image.ndim == points.ndim in (4, 5) and len(image) == len(points) and points.shape[-1] == image.ndim - 2
    return fitting and bool(native_for(image, points))


def _forward(input: Array, grid: Array, mode: str, padding_mode: str, aligned: bool) -> Array:
    return native_module("sampling").sample(input, grid, aligned, padding_mode == "border", mode == "nearest")


def _gradients(
    wanted: Sequence[bool], g: Array, input: Array, grid: Array, mode: str, padding_mode: str, align_corners: bool
) -> tuple[Array, Array]:
    options = align_corners, padding_mode == "border", mode == "nearest"
    return native_module("sampling").sample_grads(g, input, grid, *options)


_SAMPLERS = {
    rank: Fused(
        f"grid_{rank}d_sampler", _forward, _gradients, ["input", "grid"],
        options=["mode", "padding_mode", "align_corners"], node=f"GridSampler{rank}DBackward0",
    )
    for rank in (2, 3)
}  # fmt: skip


def _sampled(input: Tensor, grid: Tensor, mode: str, padding_mode: str, aligned: bool) -> Tensor:
    batch, channels, *sizes = input.shape
    # Each dimension gains a last place that holds zeros, for all that is outside. A row has a place's channels.
    table = pad(input, (0, 1) * len(sizes)).movedim(1, -1).flatten(0, -2)
    points = grid.reshape(batch, math.prod(grid.shape[1:-1]), len(sizes))
    rows, shares = ops.arange(batch).view(1, batch, 1), grid.new_ones(1, 1, 1)
    for size, coordinate in zip(sizes, points.unbind(-1)[::-1]):
        places, weights = _taps(coordinate, size, mode, padding_mode, aligned)
        places = ops.where((places >= 0) & (places < size), places, size).long()
        rows, shares = (rows[:, None] * (size + 1) + places).flatten(0, 1), (shares[:, None] * weights).flatten(0, 1)
    values = (embedding(rows, table) * shares[..., None]).sum(0)
    return values.movedim(-1, 1).reshape(batch, channels, *grid.shape[1:-1]).contiguous()


def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """The grid with which `grid_sample` applies a batch of affine maps, to give a result of `size`."""
    aligned, rank = _aligned(align_corners), len(size) - 2
    if not ops.is_floating_point(theta):
        raise ValueError(f"Expected theta to have floating point type, but got {theta.dtype}")
    if rank not in (2, 3):
        raise NotImplementedError(f"affine_grid only supports 4D and 5D sizes. Got size {size}.")
    if theta.shape[1:] != (rank, rank + 1):
        raise ValueError(
            f"Expected a batch of {rank}D affine matrices of shape Nx{rank}x{rank + 1} for size {size}. "
            f"Got {theta.shape}."
        )
    if min(size) <= 0:
        raise ValueError(f"Expected non-zero, positive output size. Got {size}")
    if len(theta) != size[0]:
        raise RuntimeError(f"Expected {size[0]} affine matrices for size {size}, but got {len(theta)}")
    points = theta.new_tensor(_homogeneous(integers((size,), "size")[2:], aligned, working_dtype(theta._array.dtype)))
    return (points @ theta.transpose(1, 2)).view(size[0], *size[2:], rank)


def _homogeneous(sizes: Sequence[int], aligned: bool, dtype: np.dtype) -> Array:
    """The coordinates of each element, and a 1, as (1, element, coordinate)."""
    points = np.ones((*sizes, len(sizes) + 1), dtype)
    for at, count in enumerate(reversed(sizes)):
        line = np.arange(1 - count, count, 2) / max(count - aligned, 1)
        points[..., at] = line.reshape(count, *[1] * at)
    return points.reshape(1, -1, len(sizes) + 1)
