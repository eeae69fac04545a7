"""Layer and batch normalisation, and their gradients from the saved mean and variance.

Layer normalisation takes (row, feature) and has statistics for each row. Batch normalisation takes
(sample, channel, place) and has them for each channel. All arrays of a call share one dtype.
"""

import numpy as np

Array = np.ndarray
_LONG = 4096  # beyond this many terms in a run, a float32 sum loses digits


def channel_sums(*factors: Array) -> Array:
    """The sum of the product of (sample, channel, place) arrays, for each channel."""
    (samples, _, places), dtype = factors[0].shape, factors[0].dtype
    formula = ",".join(["ncp"] * len(factors)) + "->c"
    return np.einsum(formula, *factors, dtype=np.float64 if max(samples, places) > _LONG else dtype).astype(dtype)


def _channel_means(*factors: Array) -> Array:
    samples, _, places = factors[0].shape
    return channel_sums(*factors) / (samples * places)


def _centred(x: Array, mean: Array) -> Array:
    return np.subtract(x, mean[:, None], order="C")


def _moments(x: Array) -> tuple[Array, Array, Array]:
    """A centred copy, the mean and the biased variance."""
    mean = _channel_means(x)
    centred = _centred(x, mean)
    return centred, mean, _channel_means(centred, centred)


def _gain(weight: Array | None, var: Array, eps: float) -> Array:
    return (1 if weight is None else weight) / np.sqrt(var + eps)


def _scale_and_shift(centred: Array, gain: Array, bias: Array | None) -> Array:
    centred *= gain[:, None]
    if bias is not None:
        centred += bias[:, None]
    return centred


def batch_norm(x: Array, weight: Array | None, bias: Array | None, eps: float) -> tuple[Array, Array, Array]:
    """The result, and each channel's mean and biased variance."""
    centred, mean, var = _moments(x)
    return _scale_and_shift(centred, _gain(weight, var, eps), bias), mean, var


def frozen_batch_norm(x: Array, weight: Array | None, bias: Array | None, mean: Array, var: Array, eps: float) -> Array:
    """Batch normalisation by given statistics."""
    return _scale_and_shift(_centred(x, mean), _gain(weight, var, eps), bias)


def batch_norm_input_grad(g: Array, x: Array, weight: Array | None, mean: Array, var: Array, eps: float) -> Array:
    """`g` less its components along the constant and along the centred input, times the gain."""
    out = _centred(x, mean)
    out = _scale_and_shift(out, -_channel_means(g, out) / (var + eps), -_channel_means(g))
    out += g
    return _scale_and_shift(out, _gain(weight, var, eps), None)


def batch_norm_weight_grad(g: Array, x: Array, mean: Array, var: Array, eps: float) -> Array:
    """The sum of `g` times the standardised input, for each channel."""
    return channel_sums(g, _centred(x, mean)) / np.sqrt(var + eps)


def layer_norm(x: Array, weight: Array | None, bias: Array | None, eps: float) -> tuple[Array, Array, Array]:
    """The result, and each row's mean and biased variance."""
    (out,), mean, var = batch_norm(x[None], None, None, eps)
    if weight is not None:
        out *= weight
    if bias is not None:
        out += bias
    return out, mean, var


def layer_norm_input_grad(g: Array, x: Array, weight: Array | None, mean: Array, var: Array, eps: float) -> Array:
    """As for batch normalisation, once the weight is undone."""
    return batch_norm_input_grad((g if weight is None else g * weight)[None], x[None], None, mean, var, eps)[0]


def layer_norm_weight_grad(g: Array, x: Array, mean: Array, var: Array, eps: float) -> Array:
    """The sum of `g` times the standardised input, for each feature."""
    return channel_sums(g[..., None], frozen_batch_norm(x, None, None, mean, var, eps)[..., None])
