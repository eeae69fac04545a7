"""Padding with a constant, or with copies of the tensor's own elements. `nn.functional` checks the arguments."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from ..backends import borders, copies
from ..backends.borders import Margins
from ..core.dtypes import Array
from ..core.op import Op
from ..core.shapes import Shape


def _constant_pad(a: Array, pad: Margins, value: Array) -> Array:
    shape, kept, inside = _padding(a.shape, pad)
    inner = a[kept]
    if inner.shape == shape:
        return copies.copied(inner, "C")
    out = copies.filled(np.empty(shape, a.dtype), value)
    if inner.size:
        copies.store(out[inside], inner)
    return out


@lru_cache(maxsize=256)
def _padding(shape: tuple[int, ...], pad: Margins) -> tuple[Shape, tuple[Any, ...], tuple[Any, ...]]:
    """The result's shape, what is kept of the input, and where that goes."""
    sizes = [size + before + after for size, (before, after) in zip(shape, pad)]
    kept = [slice(max(-before, 0), max(size + min(after, 0), 0)) for size, (before, after) in zip(shape, pad)]
    inside = [slice(max(before, 0), size - max(after, 0)) for size, (before, after) in zip(sizes, pad)]
    return tuple(sizes), (*kept, ...), (*inside, ...)


constant_pad = Op(
    "constant_pad_nd", _constant_pad, options=["pad", "value"], fresh=True,
    a=lambda xp, g, pad: xp.constant_pad_nd(g, tuple([(-before, -after) for before, after in pad]), 0),
)  # fmt: skip

_NAMES = {"reflect": "reflection", "replicate": "replication", "circular": "circular"}
Op(
    "border_pad_backward", borders.pad_grad, options=["mode", "padding"], fresh=True,
    a=lambda xp, g, mode, padding: getattr(xp, f"{_NAMES[mode]}_pad{len(padding)}d")(g, padding),
)  # fmt: skip


def _border_pad(mode: str, rank: int) -> Op:
    """Declare the padding of the last `rank` dimensions."""
    return Op(
        f"{_NAMES[mode]}_pad{rank}d",
        lambda a, padding: borders.pad(a, mode, padding),
        a=lambda xp, g, padding: xp.border_pad_backward(g, mode, padding),
        options=["padding"],
        checks=[] if mode == "circular" else ["a"],
        fresh=True,
    )


border_pads = {(mode, rank): _border_pad(mode, rank) for mode in _NAMES for rank in (1, 2, 3)}
