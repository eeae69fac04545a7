"""Attention on (batch, head, step, feature). `bias` is added to the scores, and the results go to given arrays."""

import numpy as np

Array = np.ndarray


def _weights(query: Array, key: Array, bias: Array | None, causal: bool, scale: float) -> Array:
    scores = (query * scale) @ key.swapaxes(2, 3)
    if bias is not None:
        scores += bias
    if causal:
        np.copyto(scores, -np.inf, where=np.arange(key.shape[2]) > np.arange(query.shape[2])[:, None])
    # A query that sees no key has a finite maximum here, and its weights are 0 over 1. Any other sum is 1 or more.
    scores -= np.maximum.reduce(scores, 3, keepdims=True, initial=np.finfo(scores.dtype).min)
    np.exp(scores, scores)
    scores /= np.maximum(np.add.reduce(scores, 3, keepdims=True), 1)
    return scores


def attend(query: Array, key: Array, value: Array, out: Array, bias: Array | None, causal: bool, scale: float) -> None:
    np.matmul(_weights(query, key, bias, causal, scale), value, out)


def attend_back(
    query: Array, key: Array, value: Array, g: Array, grads: tuple, bias: Array | None, causal: bool, scale: float
) -> None:
    weights, of_weights = _weights(query, key, bias, causal, scale), g @ value.swapaxes(2, 3)
    of_scores = weights * (of_weights - (weights * of_weights).sum(3, keepdims=True)) * scale
    np.matmul(of_scores, key, grads[0])
    np.matmul(of_scores.swapaxes(2, 3), query, grads[1])
    np.matmul(weights.swapaxes(2, 3), g, grads[2])
