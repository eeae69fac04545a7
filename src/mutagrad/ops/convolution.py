"""Convolution. `nn.functional` checks its arguments.

A convolution and its two gradients are three views of one trilinear form, so each is the others' rule.
"""

from __future__ import annotations

from typing import NamedTuple

from .. import backends
from ..backends import copies
from ..core.dtypes import Array
from ..core.op import Op
from ..core.shapes import Shape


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
