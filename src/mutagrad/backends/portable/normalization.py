"""Layer and batch normalisation, and their gradients from the saved mean and variance."""

import numpy as np

Array = np.ndarray
_LONG = 4096  # beyond this many terms in a run, a float32 sum loses digits


def _channel_sums(*factors: Array) -> Array:
    """The sum of the product of (sample, channel, place) arrays, for each channel."""
    (samples, _, places), dtype = factors[0].shape, factors[0].dtype
    formula = ",".join(["ncp"] * len(factors)) + "->c"
    return np.einsum(formula, *factors, dtype=np.float64 if max(samples, places) > _LONG else dtype).astype(dtype)


def _centred(x: Array, mean: Array) -> Array:
    return np.subtract(x, mean[:, None], order="C")


def _gain(weight: Array | None, var: Array, eps: float) -> Array:
    return (1 if weight is None else weight) / np.sqrt(var + eps)


def _scale_and_shift(centred: Array, gain: Array, bias: Array | None) -> Array:
    centred *= gain[:, None]
    if bias is not None:
        centred += bias[:, None]
    return centred


def batch_norm(x: Array, weight: Array | None, bias: Array | None, eps: float) -> tuple[Array, Array, Array]:
    count = len(x) * x.shape[2]
    mean = _channel_sums(x) / count
    centred = _centred(x, mean)
    var = _channel_sums(centred, centred) / count
    return _scale_and_shift(centred, _gain(weight, var, eps), bias), mean, var


def frozen_batch_norm(x: Array, weight: Array | None, bias: Array | None, mean: Array, var: Array, eps: float) -> Array:
    return _scale_and_shift(_centred(x, mean), _gain(weight, var, eps), bias)


def batch_norm_grads(
    g: Array, x: Array, weight: Array | None, mean: Array, var: Array, eps: float, frozen: bool = False
) -> tuple[Array, Array, Array]:
    """The input's is `g` less its components along the constant and along the centred input, times the gain."""
    out, count = _centred(x, mean), len(x) * x.shape[2]
    along, total = _channel_sums(g, out), _channel_sums(g)
    if frozen:
        out[...] = g
    else:
        out = _scale_and_shift(out, along / (var + eps) / -count, total / -count)
        out += g
    return _scale_and_shift(out, _gain(weight, var, eps), None), along / np.sqrt(var + eps), total


def layer_norm(x: Array, weight: Array | None, bias: Array | None, eps: float) -> tuple[Array, Array, Array]:
    (out,), mean, var = batch_norm(x[None], None, None, eps)
    if weight is not None:
        out *= weight
    if bias is not None:
        out += bias
    return out, mean, var


def layer_norm_grads(
    g: Array, x: Array, weight: Array | None, mean: Array, var: Array, eps: float
) -> tuple[Array, Array, Array]:
    """As for batch normalisation, once the weight is undone."""
    (out,), _, _ = batch_norm_grads((g if weight is None else g * weight)[None], x[None], None, mean, var, eps)
    (unit,) = frozen_batch_norm(x[None], None, None, mean, var, eps)
    return out, _channel_sums(g[..., None], unit[..., None]), _channel_sums(g[..., None])
