"""Padding."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from ...backends.borders import Margins
from ...core.shapes import Shape
from ...core.tensor import Tensor, check_tensor
from ...ops.arguments import as_element, ints_given
from ...ops.padding import border_pads, constant_pad

MODES = ("constant", "reflect", "replicate", "circular")


def pad(input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> Tensor:
    """Add `(before, after)` elements to the last dimension, then to the one before it, and so on.

    A negative amount crops. The new elements are `value`, or "reflect", "replicate" or "circular" copies.
    """
    check_tensor(input, "pad")
    amounts, shape = ints_given((pad,), None, "pad"), input._array.shape
    if mode == "constant":
        margins, fill = _constant_margins(shape, amounts), value.item() if isinstance(value, Tensor) else value or 0
        return constant_pad(input, margins, as_element(fill, input._array.dtype)._array)
    margins = _margins(shape, amounts)
    if mode not in MODES:
        raise NotImplementedError(f"Unrecognised padding mode {mode}")
    if value:
        raise RuntimeError(f'Padding mode "{mode}" doesn\'t take in value argument')
    _check_borders(shape, margins, mode)
    if mode == "circular" and min(amounts) < 0:  # it wraps around what is left after cropping
        input = constant_pad(input, _constant_margins(shape, tuple([min(each, 0) for each in amounts])), 0)
        margins = tuple([(max(before, 0), max(after, 0)) for before, after in margins])
        _check_borders(input._array.shape, margins, mode)
    return border_pads[mode, len(margins)](input, margins)


def _margins(shape: Shape, amounts: Shape) -> Margins:
    if len(amounts) % 2:
        raise RuntimeError("Padding length must be divisible by 2")
    if len(amounts) > 2 * len(shape):
        raise RuntimeError(
            "Padding length should be less than or equal to two times the input dimension but got padding "
            f"length {len(amounts)} and input of dimension {len(shape)}"
        )
    return tuple(zip(amounts[::2], amounts[1::2]))[::-1]


@lru_cache(maxsize=256)
def _constant_margins(shape: Shape, amounts: Shape) -> Margins:
    """For every dimension."""
    margins = ((0, 0),) * (len(shape) - len(amounts) // 2) + _margins(shape, amounts)
    if any(size + min(start, 0) + min(end, 0) < 0 for size, (start, end) in zip(shape, margins)):
        raise RuntimeError(f"narrow(): length must be non-negative, but {list(amounts)} crops all of {list(shape)}")
    return margins


def _check_borders(shape: Shape, margins: Margins, mode: str) -> None:
    rank = len(margins)
    if rank not in (1, 2, 3) or len(shape) - rank not in (1, 2):
        raise NotImplementedError(
            f"Padding size {2 * rank} is not supported for {len(shape)}D input tensor: {mode} padding takes "
            "1 to 3 dimensions, after a channel dimension and perhaps a batch."
        )
    if 0 in shape[-rank - 1 :]:
        raise RuntimeError(
            f"Expected {rank + 1}D or {rank + 2}D (batch mode) tensor with possibly 0 batch size and other "
            f"non-zero dimensions for input, but got: {list(shape)}"
        )
    for dim, margin in enumerate(margins, len(shape) - rank):
        if mode == "reflect" and max(margin) >= shape[dim]:
            raise RuntimeError(
                "Padding size should be less than the corresponding input dimension, but got: "
                f"padding {margin} at dimension {dim} of input {list(shape)}"
            )
        if mode == "circular" and max(margin) > shape[dim]:
            raise RuntimeError("Padding value causes wrapping around more than once.")
        if shape[dim] + sum(margin) < 1:
            raise RuntimeError(f"input {list(shape)} is too small: padding {margin} leaves nothing of dimension {dim}")
