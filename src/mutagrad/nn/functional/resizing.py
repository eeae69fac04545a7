"""Resizing lines, images and volumes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from ...core.lines import warn
from ...core.shapes import Shape
from ...core.tensor import Tensor, check_tensor
from ...ops.resampling import resample, resizing, working_dtype
from .arguments import Sizes, check_floating
from .pooling import adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d

Factors = float | Sequence[float]

# Each mode that blends neighbours: its kernel, and the number of spatial dimensions that it takes.
_BLENDING = {
    "linear": ("linear", 1),
    "bilinear": ("linear", 2),
    "trilinear": ("linear", 3),
    "bicubic": ("cubic", 2),
    "lanczos": ("lanczos", 2),
}


def _for_each(given: Any, name: str, sizes: Shape) -> list[Any]:
    if type(given) is int or type(given) is float:
        return [given] * len(sizes)
    values = list(given) if isinstance(given, Sequence) else [given] * len(sizes)
    if len(values) != len(sizes):
        raise ValueError(
            f"Input and {name} must have the same number of spatial dimensions, but got input with spatial "
            f"dimensions of {list(sizes)} and {name} of {given}."
        )
    return [value.item() if isinstance(value, Tensor) else value for value in values]


def _new_sizes(
    sizes: Shape, size: Sizes | None, scale_factor: Factors | None, recompute: bool | None
) -> tuple[list[int], list[Any]]:
    """The result's sizes, and for each the factor to sample by, or None for the ratio of the sizes."""
    if size is not None and scale_factor is not None:
        raise ValueError("only one of size or scale_factor should be defined")
    if scale_factor is not None:
        factors = _for_each(scale_factor, "scale_factor", sizes)
        new = [math.floor(old * factor) for old, factor in zip(sizes, factors)]
        return new, [None] * len(sizes) if recompute else factors
    if size is None:
        raise ValueError("either size or scale_factor should be defined")
    if recompute:
        raise ValueError("recompute_scale_factor is not meaningful with an explicit size.")
    new = _for_each(size, "output", sizes)
    if not all(type(each) is int or isinstance(each, Integral) for each in new):
        raise TypeError(f"expected size to be one of int or Tuple[int, ...], but got size {size}")
    return [int(each) for each in new], [None] * len(sizes)


def _kernel(mode: str, rank: int, align_corners: bool | None, antialias: bool) -> str:
    if align_corners is not None and mode in ("nearest", "nearest-exact", "area"):
        raise ValueError(f"align_corners option can only be set with the interpolating modes: {' | '.join(_BLENDING)}")
    kind, needed = _BLENDING.get(mode, (mode, rank))
    if antialias and (mode not in _BLENDING or rank != 2 or needed != 2):
        raise ValueError("Anti-alias option is restricted to bilinear, bicubic, and lanczos modes and 4-D tensors")
    if rank not in (1, 2, 3) or mode not in (*_BLENDING, "nearest", "nearest-exact", "area"):
        raise NotImplementedError(
            f"Input Error: Only 3D, 4D and 5D input Tensors supported (got {rank + 2}D) for the modes: "
            f"nearest | {' | '.join(_BLENDING)} | area | nearest-exact (got {mode})"
        )
    if rank != needed:
        raise NotImplementedError(f"Got {rank + 2}D input, but {mode} mode needs {needed + 2}D input")
    if mode == "lanczos" and (align_corners or not antialias):
        raise ValueError("Lanczos mode requires antialias=True, and does not support align_corners=True")
    return kind


def interpolate(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: Factors | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resize the dimensions after (batch, channel), to a `size` or by a `scale_factor`.

    The modes are "nearest", "nearest-exact", "area", "linear", "bilinear", "trilinear", "bicubic" and "lanczos".
    With `align_corners` the centres of the corner elements stay in place, and otherwise their outer edges do.
    """
    check_tensor(input, "interpolate")
    sizes = input._array.shape[2:]
    new, factors = _new_sizes(sizes, size, scale_factor, recompute_scale_factor)
    kind = _kernel(mode, len(sizes), align_corners, antialias)
    if kind == "area":
        return (adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d)[len(sizes) - 1](input, new)
    check_floating(input, "interpolate", also="u" * (input._array.itemsize == 1))
    if min(*input._array.shape[1:], *new) <= 0:
        raise RuntimeError(
            f"Input and output sizes should be greater than 0, but got input {list(input.shape)} and output {new}"
        )
    settings = bool(align_corners), bool(antialias), working_dtype(input._array.dtype)
    return resample(input, *zip(*[resizing(kind, *each, *settings) for each in zip(sizes, new, factors)]))


def upsample(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: Factors | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    """The old name of `interpolate`."""
    warn("`nn.functional.upsample` and its variants are deprecated. Use `nn.functional.interpolate` instead.")
    return interpolate(input, size, scale_factor, mode, align_corners)


def upsample_nearest(input: Tensor, size: Sizes | None = None, scale_factor: Factors | None = None) -> Tensor:
    """The old name of `interpolate` in its default mode."""
    return upsample(input, size, scale_factor)


def upsample_bilinear(input: Tensor, size: Sizes | None = None, scale_factor: Factors | None = None) -> Tensor:
    """The old name of bilinear `interpolate` with aligned corners."""
    return upsample(input, size, scale_factor, "bilinear", True)
