"""Attention."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ... import ops
from ...core import dtypes
from ...core.shapes import broadcasts_to, check_fits
from ...core.state import thread
from ...core.tensor import Tensor, check_tensor
from ...ops.sequences import attention
from .dense import linear
from .dropouts import dropout
from .padding import pad


def causal_mask(queries: int, keys: int, dtype: dtypes.dtype | None = None) -> Tensor:
    """What to add to the scores so that no query sees a later key."""
    return ops.full((queries, keys), -math.inf, dtype=dtype).triu(1)


def additive(mask: Tensor | None, name: str, dtype: dtypes.dtype) -> Tensor | None:
    """A mask as what to add to the scores. A boolean one is true where attention is not allowed."""
    if mask is None or mask.is_floating_point():
        return mask
    if mask.dtype is not dtypes.bool_:
        raise AssertionError(f"only bool and floating types of {name} are supported")
    return ops.zeros_like(mask, dtype=dtype).masked_fill(mask, -math.inf)


def _sum(first: Tensor | None, second: Tensor | None) -> Tensor | None:
    return second if first is None else first if second is None else first + second


def _default_scale(query: Tensor) -> float:
    return 1 / math.sqrt(query._array.shape[-1] or 1)


def _attention_weights(query: Tensor, key: Tensor, bias: Tensor | None, scale: float, p: float) -> Tensor:
    scores = (query * scale) @ key.mT
    if bias is not None:
        check_fits(tuple(bias.shape), tuple(scores.shape))
        scores = scores + bias.to(scores.dtype)
    return dropout(scores.softmax(-1), p)


def _composed(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, is_causal: bool, scale: float, p: float = 0
) -> Tensor:
    bias, blind = causal_mask(query.size(-2), key.size(-2), query.dtype) if is_causal else None, None
    if mask is not None:
        bias = _sum(bias, additive(~mask if mask.dtype is dtypes.bool_ else mask, "attn_mask", query.dtype))
        assert bias is not None
        blind = (bias == -math.inf).all(-1, keepdim=True)
        bias = bias.masked_fill(blind, 0)  # or the softmax, and every gradient through it, would be NaN
    result = _attention_weights(query, key, bias, scale, p) @ value
    return result if blind is None else result.masked_fill(blind, 0)


def _is_one_op(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> bool:
    """Operands that do not fit together are left to `_composed`, which broadcasts them or says what is wrong."""
    q, k, v = query._array.shape, key._array.shape, value._array.shape
    if len(q) > 4 or k != (*q[:-2], k[-2], q[-1]) or v[:-1] != k[:-1] or 0 in q + v:
        return False
    if thread.state.strict and (len(q) < 4 or k != v):  # PyTorch composes these, and so saves other values
        return False
    if mask is None:
        return True
    return not (mask.requires_grad and thread.state.recording) and broadcasts_to(mask._array.shape, (*q[:-1], k[-2]))


def _is_usual(query: Tensor, key: Tensor, value: Tensor) -> bool:
    """Batches of heads that need no other check, conversion or copy."""
    if not (isinstance(query, Tensor) and isinstance(key, Tensor) and isinstance(value, Tensor)):
        return False
    q, k, v = query._array, key._array, value._array
    alike = q.dtype is k.dtype is v.dtype and q.dtype.char in "fd" and k.shape == v.shape and q.ndim == 4 == k.ndim
    return alike and q.shape[:2] == k.shape[:2] and q.shape[3] == k.shape[3] and q.size > 0 < k.size


def _is_usual_mask(mask: Tensor, query: Tensor, key: Tensor) -> bool:
    """The same for a mask that goes with such heads."""
    if not isinstance(mask, Tensor) or mask.requires_grad or thread.state.strict:
        return False
    scores = (*query._array.shape[:3], key._array.shape[2])
    return mask._array.dtype.char in ("?", query._array.dtype.char) and broadcasts_to(mask._array.shape, scores)


def _as_one_op(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, is_causal: bool, scale: float) -> Tensor:
    if query._array.ndim < 4:
        return _as_one_op(query[None], key[None], value[None], mask, is_causal, scale)[0]
    if mask is not None and mask.dtype is not query.dtype and thread.state.strict:
        mask = mask.clone()  # PyTorch saves a converted copy, and so allows writes
    return attention.result(query, key, value, mask, is_causal, scale, _composed)


def _check_operands(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, dropout_p: float) -> None:
    operands = {"query": query, "key": key, "value": value}
    for name, operand in (operands if mask is None else operands | {"attn_mask": mask}).items():
        check_tensor(operand, "scaled_dot_product_attention", name)
    if not query.dtype is key.dtype is value.dtype:
        given = ", ".join(f"{name}.dtype: {operand.dtype}" for name, operand in operands.items())
        raise RuntimeError(f"Expected query, key, and value to have the same dtype, but got {given} instead.")
    if not query.is_floating_point():
        raise RuntimeError(f"Expected query, key, and value to be floating point, but got {query.dtype} instead.")
    if min(query.ndim, key.ndim, value.ndim) < 2:
        given = ", ".join(f"{name}.dim: {operand.ndim}" for name, operand in operands.items())
        raise RuntimeError(f"Expected query, key, and value to all be at least 2 dimensional, but got {given} instead.")
    if mask is not None and mask.dtype not in (dtypes.bool_, dtypes.float32, query.dtype):
        raise RuntimeError(
            f"Expected attn_mask dtype to be bool or float or to match query dtype, but got {mask.dtype} and "
            f"{query.dtype} instead."
        )
    if not 0 <= dropout_p <= 1:
        raise RuntimeError(f"dropout probability has to be between 0 and 1, but got {dropout_p}")


def _for_each_head(shared: Tensor, heads: int) -> Tensor:
    """Repeat each head of the keys or values for its group of query heads."""
    groups = shared.size(-3)
    if not groups or heads % groups:
        raise RuntimeError("Number of heads in key and value must divide the number of heads in query")
    return shared if groups == heads else shared.index_select(-3, ops.arange(heads) // (heads // groups))


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """`softmax(query @ key.mT * scale + attn_mask) @ value`, where `scale` is by default `1 / sqrt(features)`.

    A boolean mask is true where attention is allowed. A query that may attend to nothing gives zeros.
    """
    if dropout_p == 0 and _is_usual(query, key, value) and (attn_mask is None or _is_usual_mask(attn_mask, query, key)):
        scale = _default_scale(query) if scale is None else float(scale)
        return attention.result(query, key, value, attn_mask, bool(is_causal), scale, _composed)
    _check_operands(query, key, value, attn_mask, dropout_p)
    # PyTorch fuses this case, which takes both kinds of mask at once and lays the result out as the query.
    array = query._array
    fused = array.ndim == 4 and not dropout_p
    if is_causal and attn_mask is not None and not fused:
        raise RuntimeError("Explicit attn_mask should not be set when is_causal=True")
    if enable_gqa:
        key, value = _for_each_head(key, query.size(-3)), _for_each_head(value, query.size(-3))
    operands = (query, key, value) if array.itemsize >= 4 else (query.float(), key.float(), value.float())
    scale = _default_scale(query) if scale is None else scale
    if not dropout_p and _is_one_op(query, key, value, attn_mask):
        result = _as_one_op(*operands, attn_mask, bool(is_causal), float(scale))
    else:
        result = _composed(*operands, attn_mask, is_causal, scale, dropout_p)
    result = result if array.itemsize >= 4 else result.to(query.dtype)
    if not (fused and array.strides[1] < array.strides[2] and value._array.shape[-1] == array.shape[-1]):
        return result.contiguous()
    if not result._array.swapaxes(1, 2).flags.c_contiguous:
        return result.transpose(1, 2).contiguous().transpose(1, 2)
    return result


def _expect(condition: bool, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def _project_all(
    inputs: tuple[Tensor, Tensor, Tensor], weights: Tensor | list[Tensor], bias: Tensor | None, sizes: tuple[int, ...]
) -> Sequence[Tensor]:
    """The queries, keys and values by head, for these sizes of the batch, the heads and their width.

    Self-attention gets all three from one product.
    """
    batch, heads, width = sizes
    if isinstance(weights, Tensor):
        if inputs[0] is inputs[1] is inputs[2]:
            rows = linear(inputs[0].flatten(0, -2), weights, bias)
            return rows.view(len(inputs[0]), batch, 3, heads, width).permute(2, 1, 3, 0, 4).unbind()
        weights = list(weights.chunk(3))
    projected = map(linear, inputs, weights, [None] * 3 if bias is None else bias.chunk(3))
    return [x.view(len(x), *sizes).permute(1, 2, 0, 3) for x in projected]


def _mask_by_head(mask: Tensor, batch: int, heads: int, queries: int, keys: int) -> Tensor:
    _expect(mask.ndim in (2, 3), f"Expected `attn_mask` to be `None`, 2-D or 3-D but found {mask.ndim}-D tensor")
    if mask.shape != (shape := (batch * heads, queries, keys)[-mask.ndim :]):
        raise RuntimeError(f"The shape of the {mask.ndim}D attn_mask is {mask.shape}, but should be {shape}.")
    return mask if mask.ndim == 2 else mask.unflatten(0, (batch, heads))


def _static_by_head(static: Tensor, name: str, batch: int, heads: int, width: int) -> Tensor:
    for dim, size in (0, batch * heads), (2, width):
        _expect(static.size(dim) == size, f"expecting {name}.size({dim}) of {size}, but got {static.size(dim)}")
    return static.unflatten(0, (batch, heads))


def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Tensor, Tensor | None]:
    """What `nn.MultiheadAttention` computes, on (step, batch, features) or (step, features), and its weights."""
    rank = query.ndim
    _expect(rank in (2, 3), f"query should be unbatched 2D or batched 3D tensor but received {rank}-D query tensor")
    _expect(key.ndim == value.ndim == rank, f"For a {rank}-D `query`, expected `key` and `value` to be {rank}-D")
    queries, batch, features = query.shape if rank == 3 else (len(query), 1, query.size(1))
    _expect(
        features == embed_dim_to_check, f"was expecting embedding dimension of {embed_dim_to_check}, but got {features}"
    )
    _expect(features % num_heads == 0, f"embed_dim {features} not divisible by num_heads {num_heads}")
    if key._array.shape[:-1] != value._array.shape[:-1]:
        raise AssertionError(f"key shape {key.shape} does not match value shape {value.shape}")
    _expect((bias_k is None) == (bias_v is None), "bias_k and bias_v must be given together")
    _expect(bias_k is None or static_k is static_v is None, "bias cannot be added to static key or static value.")
    if is_causal and attn_mask is None:
        raise RuntimeError(
            "Need attn_mask if specifying the is_causal hint. Transformer.generate_square_subsequent_mask makes one."
        )
    is_causal = is_causal and key_padding_mask is None and not need_weights  # otherwise the mask itself is used
    width = features // num_heads

    given = [q_proj_weight, k_proj_weight, v_proj_weight] if use_separate_proj_weight else [in_proj_weight]
    matrices = [matrix for matrix in given if matrix is not None]
    _expect(len(matrices) == len(given), f"use_separate_proj_weight is {use_separate_proj_weight} but a weight is None")
    projections = matrices if use_separate_proj_weight else matrices[0]
    q, k, v = _project_all((query, key, value), projections, in_proj_bias, (batch, num_heads, width))
    k = k if static_k is None else _static_by_head(static_k, "static_k", batch, num_heads, width)
    v = v if static_v is None else _static_by_head(static_v, "static_v", batch, num_heads, width)
    keys = k.size(2)

    mask = None if is_causal else additive(attn_mask, "attn_mask", query.dtype)
    mask = None if mask is None else _mask_by_head(mask, batch, num_heads, queries, keys)
    if (padding := additive(key_padding_mask, "key_padding_mask", query.dtype)) is not None:
        shape = (batch, keys)[1 - rank :]
        _expect(padding.shape == shape, f"Expected key_padded_mask.shape to be {shape}, but got {tuple(padding.shape)}")
        mask = _sum(mask, padding.reshape(batch, 1, 1, keys))
    extras = [] if bias_k is None or bias_v is None else [(bias_k, bias_v)]
    for extra in extras + ([(k.new_zeros(features),) * 2] if add_zero_attn else []):  # keys that every query may see
        k, v = (
            ops.cat([x, row.view(num_heads, 1, width).expand(batch, -1, -1, -1)], 2) for x, row in zip((k, v), extra)
        )
        mask = None if mask is None else pad(mask, (0, 1))

    weights, dropout_p = None, dropout_p if training else 0.0
    if need_weights:
        weights = _attention_weights(q, k, mask, _default_scale(q), dropout_p)
        mixed, weights = weights @ v, weights.mean(1) if average_attn_weights else weights
        weights = weights if rank == 3 else weights.squeeze(0)
    else:
        mixed = scaled_dot_product_attention(q, k, v, mask, dropout_p, is_causal)
    output = linear(mixed.permute(2, 0, 1, 3).reshape(queries * batch, features), out_proj_weight, out_proj_bias)
    return output if rank == 2 else output.view(queries, batch, output.size(1)), weights
