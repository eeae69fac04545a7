"""Convolution, and the padding that may come before it. `nn.functional` checks their arguments.

A convolution and its two gradients are three views of one trilinear form, so each is the others' rule.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .. import backends
from ..backends import copies
from ..core.dtypes import Array
from ..core.op import Op
from ..core.shapes import Shape
from ..core.xp import ARRAYS, Namespace, Value
from .gathers import scattered
from .picks import Indices


class Geometry(NamedTuple):
    """How a convolution's kernel moves over its input."""

    stride: Shape
    padding: Shape
    dilation: Shape
    groups: int


conv = Op(
    "conv",
    lambda input, weight, bias, geometry: backends.conv(input, weight, bias, *geometry),
    input=lambda xp, g, weight, input_shape, geometry: xp.conv_input_grad(g, weight, input_shape, geometry),
    weight=lambda xp, g, input, weight_shape, geometry: xp.conv_weight_grad(g, input, weight_shape, geometry),
    bias=lambda xp, g: xp.conv_bias_grad(g),
    options=["geometry"], checks=["input", "weight"], fresh=True, node="ConvolutionBackward0",
)  # fmt: skip
Op(
    "conv_input_grad",
    lambda grad, weight, shape, geometry: backends.conv_input_grad(grad, weight, shape, *geometry),
    grad=lambda xp, g, weight, geometry: xp.conv(g, weight, None, geometry),
    weight=lambda xp, g, grad, weight_shape, geometry: xp.conv_weight_grad(grad, g, weight_shape, geometry),
    options=["shape", "geometry"], fresh=True, node="ConvolutionBackwardBackward0",
)  # fmt: skip
Op(
    "conv_weight_grad",
    lambda grad, input, shape, geometry: backends.conv_weight_grad(grad, input, shape, *geometry),
    grad=lambda xp, g, input, geometry: xp.conv(input, g, None, geometry),
    input=lambda xp, g, grad, input_shape, geometry: xp.conv_input_grad(grad, g, input_shape, geometry),
    options=["shape", "geometry"], fresh=True, node="ConvolutionBackwardBackward0",
)  # fmt: skip
Op(
    "conv_bias_grad",
    backends.conv_bias_grad,
    grad=lambda xp, g, grad_shape: xp.expand(g.reshape(g.shape + (1,) * (len(grad_shape) - 2)), grad_shape),
    node="ConvolutionBackwardBackward0",
)


def _conv_transpose(input: Array, weight: Array, bias: Array | None, shape: Shape, geometry: Geometry) -> Array:
    out = backends.conv_input_grad(input, weight, shape, *geometry)
    if bias is not None:
        copies.add_to(out, bias.reshape(bias.shape + (1,) * (out.ndim - 2)))
    return out


conv_transpose = Op(
    "conv_transpose",
    _conv_transpose,
    input=lambda xp, g, weight, geometry: xp.conv(g, weight, None, geometry),
    weight=lambda xp, g, input, weight_shape, geometry: xp.conv_weight_grad(input, g, weight_shape, geometry),
    bias=lambda xp, g: xp.conv_bias_grad(g),
    options=["shape", "geometry"], checks=["input", "weight"], fresh=True, node="ConvolutionBackward0",
)  # fmt: skip

# For each dimension, how much to add before and after. A negative amount crops.
Margins = tuple[tuple[int, int], ...]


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

# Where a position outside `range(size)` reads from.
_SOURCES = {
    "reflect": lambda at, size: size - 1 - np.abs(size - 1 - np.abs(at)),
    "replicate": lambda at, size: np.clip(at, 0, size - 1),
    "circular": lambda at, size: at % size,
}


def _border_pad(name: str, mode: str, rank: int) -> Op:
    """Declare the padding of the last `rank` dimensions with copies of the input's own elements."""

    def sources(xp: Namespace, shape: Shape, pad: Margins) -> Indices:
        lines = [_SOURCES[mode](np.arange(-before, n + after), n) for n, (before, after) in zip(shape[-rank:], pad)]
        return (None,) * (len(shape) - rank) + tuple(map(xp.constant, np.ix_(*lines)))

    def rule(xp: Namespace, g: Value, a_shape: Shape, padding: Margins) -> Value:
        return scattered(xp, a_shape, sources(xp, a_shape, padding), g)

    return Op(
        f"{name}_pad{rank}d",
        lambda a, padding: ARRAYS.index(a, sources(ARRAYS, a.shape, padding)),
        a=rule,
        options=["padding"],
        checks=[] if mode == "circular" else ["a"],
    )


border_pads = {
    (mode, rank): _border_pad(name, mode, rank)
    for mode, name in zip(_SOURCES, ("reflection", "replication", "circular"))
    for rank in (1, 2, 3)
}
