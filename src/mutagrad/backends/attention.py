"""Attention on (batch, head, step, feature): checks the operands, and picks the kernel.

A mask broadcasts to the scores. It is added to them, or if boolean is true where attention is allowed.
"""

from typing import Any

import numpy as np

from .geometry import check_gradient
from .portable import attention as portable
from .runtime import native_for

Array = np.ndarray


def _prepared(query: Array, key: Array, value: Array, mask: Array | None, g: Array | None = None) -> tuple[Any, Any]:
    """The kernels, and what to add to the scores."""
    (batch, heads, queries, features), (*_, keys, _) = query.shape, key.shape
    if key.shape != (batch, heads, keys, features) or value.shape[:-1] != (batch, heads, keys):
        raise ValueError(f"queries {query.shape}, keys {key.shape} and values {value.shape} do not fit together")
    if mask is not None:
        number = query.dtype.type
        mask = np.where(mask, number(0), number(-np.inf)) if mask.dtype == bool else mask.astype(number, copy=False)
        mask = np.broadcast_to(mask, (batch, heads, queries, keys))
    kernels = native_for(query, key, value, mask, g)
    return kernels.attention if kernels else portable, mask


def _empty_like(model: Array, features: int) -> Array:
    """Where the heads were cut from the features, they can be joined again without a copy, as in PyTorch."""
    batch, heads, steps, own = model.shape
    if model.strides[1] < model.strides[2] and own == features:
        return np.empty((batch, steps, heads, features), model.dtype).swapaxes(1, 2)
    return np.empty((batch, heads, steps, features), model.dtype)


def attention(query: Array, key: Array, value: Array, mask: Array | None, causal: bool, scale: float) -> Array:
    """`softmax(query @ key.mT * scale + mask) @ value`. A query that may see no key gives zeros."""
    (kernels, bias), out = _prepared(query, key, value, mask), _empty_like(query, value.shape[3])
    kernels.attend(query, key, value, out, bias, causal, scale)
    return out


def attention_grads(
    g: Array, query: Array, key: Array, value: Array, mask: Array | None, causal: bool, scale: float
) -> tuple[Array, ...]:
    """The gradients of the queries, the keys and the values. The attention weights are computed again."""
    kernels, bias = _prepared(query, key, value, mask, g)
    check_gradient(g.shape, (*query.shape[:3], value.shape[3]))
    grads = tuple([_empty_like(operand, operand.shape[3]) for operand in (query, key, value)])
    kernels.attend_back(query, key, value, g, grads, bias, causal, scale)
    return grads
