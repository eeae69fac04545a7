"""Layer, group, batch and root-mean-square normalisation: checks the operands, and picks the kernel.

Arrays may have any shape that has as many elements as the `Grouping` says.
"""

from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from .copies import constant, contiguous
from .geometry import Grouping, Shape, check_gradient
from .portable import normalization as portable
from .runtime import native_for

Array = np.ndarray
empty = np.empty


@lru_cache(maxsize=512)
def by_layer(shape: Shape, rank: int, centred: bool = True) -> Grouping:
    """Over the last `rank` dimensions."""
    rows, features = prod(shape[:-rank]), shape[-rank:]
    return Grouping((rows, 1, prod(features), 1), rows, features, centred=centred)


@lru_cache(maxsize=512)
def by_group(shape: Shape, groups: int) -> Grouping:
    """Over each group of a sample's channels."""
    return Grouping((shape[0], groups, shape[1] // (groups or 1), prod(shape[2:])), shape[0] * groups, shape[1:2])


@lru_cache(maxsize=512)
def by_batch(shape: Shape) -> Grouping:
    """Over each channel of all the samples."""
    return Grouping((*shape[:2], 1, prod(shape[2:])), shape[1], shape[1:2], across=True)


def _checked(vector: Array, shape: Shape) -> Array:
    if vector.shape != shape:
        raise ValueError(f"a vector of shape {vector.shape} does not fit a normalisation that expects {shape}")
    return contiguous(vector)


def _kernels(grouping: Grouping, x: Array, *others: Array) -> Any:
    samples, groups, channels, places = grouping.shape
    if x.size != samples * groups * channels * places:
        raise ValueError(f"an input of shape {x.shape} does not fit a normalisation of {grouping.shape}")
    return native_for(x, *others)


def normalised(
    x: Array, weight: Array | None, bias: Array | None, grouping: Grouping, eps: float, *given: Array
) -> tuple[Array, Array, Array]:
    """The result, the means and the biased variances. Those two may be `given` instead."""
    dtype, shape, units = x.dtype, grouping.parameters, grouping.units
    weight = constant(1, shape, dtype) if weight is None else _checked(weight, shape)
    bias = constant(0, shape, dtype) if bias is None else _checked(bias, shape)
    if not (kernels := _kernels(grouping, x, weight, bias, *given)):
        return portable.normalised(x, weight, bias, grouping, eps, *given)
    mean, var = [_checked(each, (units,)) for each in given] if given else (empty(units, dtype), empty(units, dtype))
    out = empty(x.shape, dtype)
    kernels.normalization.planned(dtype, grouping, eps, bool(given), False)[0](
        out, mean, var, contiguous(x), weight, bias
    )
    return out, mean, var


def normalised_grads(
    g: Array, x: Array, weight: Array | None, mean: Array, var: Array, grouping: Grouping, eps: float, given: bool
) -> tuple[Array, Array, Array]:
    """The gradients of the input, the weight and the bias. Statistics that were `given` do not depend on the input."""
    check_gradient(g.shape, x.shape)
    dtype, shape = x.dtype, grouping.parameters
    weight = constant(1, shape, dtype) if weight is None else _checked(weight, shape)
    mean, var = _checked(mean, (grouping.units,)), _checked(var, (grouping.units,))
    if not (kernels := _kernels(grouping, x, g, weight, mean, var)):
        return portable.normalised_grads(g, x, weight, mean, var, grouping, eps, given)
    kernel, shares = kernels.normalization.planned(dtype, grouping, eps, given, True)
    rows = shape if shares == 1 else (shares, 1, 1, weight.size)
    out, of_weight, of_bias = empty(x.shape, dtype), empty(rows, dtype), empty(rows, dtype)
    kernel(out, of_weight, of_bias, contiguous(g), contiguous(x), weight, mean, var)
    if shares == 1:
        return out, of_weight, of_bias
    return out, kernels.shares.summed(of_weight, shape, 1), kernels.shares.summed(of_bias, shape, 1)
