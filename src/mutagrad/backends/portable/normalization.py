"""Normalisation, and its gradients from the saved mean and variance."""

from math import prod

import numpy as np

from ..geometry import Grouping
from .reductions import total

Array = np.ndarray


def _mean(x: Array, grouping: Grouping) -> Array:
    return total(x, grouping.dims, True) / prod(x.shape[dim] for dim in grouping.dims)


def _level(x: Array, grouping: Grouping) -> Array:
    mean = _mean(x, grouping)
    return mean if grouping.centred else np.zeros_like(mean)


def _by_unit(statistic: Array, grouping: Grouping) -> Array:
    return statistic.reshape([1 if dim in grouping.dims else size for dim, size in enumerate(grouping.shape)])


def _by_channel(parameter: Array, grouping: Grouping) -> Array:
    return parameter.reshape(*grouping.shape[1:3], 1)


def normalised(
    x: Array, weight: Array, bias: Array, grouping: Grouping, eps: float, *given: Array
) -> tuple[Array, Array, Array]:
    grouped = np.ascontiguousarray(x).reshape(grouping.shape)
    mean = _by_unit(given[0], grouping) if given else _level(grouped, grouping)
    if not given:  # what rounding has left, which would be all there is of equal numbers
        mean += _level(grouped - mean, grouping)
    out = grouped - mean
    var = _by_unit(given[1], grouping) if given else _mean(out * out, grouping)
    out /= np.sqrt(var + eps)
    out *= _by_channel(weight, grouping)
    out += _by_channel(bias, grouping)
    return out.reshape(x.shape), mean.ravel(), var.ravel()


def normalised_grads(
    g: Array, x: Array, weight: Array, mean: Array, var: Array, grouping: Grouping, eps: float, given: bool
) -> tuple[Array, Array, Array]:
    """The input's is the standardised values', less its components along the constant and along those values."""
    gain, g = 1 / np.sqrt(_by_unit(var, grouping) + eps), np.ascontiguousarray(g).reshape(grouping.shape)
    standard = (x.reshape(grouping.shape) - _by_unit(mean, grouping)) * gain
    out = g * _by_channel(weight, grouping)
    if not given:
        out -= _level(out, grouping) + standard * _mean(out * standard, grouping)
    of_weight, of_bias = (total(each, (0, 3), False).reshape(weight.shape) for each in (g * standard, g))
    return (out * gain).reshape(x.shape), of_weight, of_bias
