"""A recurrent layer and attention, each as one op. `nn.functional` checks their arguments and has their definitions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..backends import attention as attention_kernels
from ..backends import recurrent as recurrent_kernels
from ..core.dtypes import Array
from .fused import Fused


def _layer(input: Array, hidden: Array, cell: Array | None, *rest: Any) -> tuple[Array, Array]:
    *parameters, mode, batch_sizes, reverse = rest
    initial = [hidden] if cell is None else [hidden, cell]
    return recurrent_kernels.layer(mode, input, initial, parameters, batch_sizes, reverse)


def _layer_gradients(
    wanted: Sequence[bool], g: Array, input: Array, hidden: Array, cell: Array | None,
    weight_ih: Array, weight_hh: Array, bias_ih: Array | None, bias_hh: Array | None,
    trace: Array, mode: str, batch_sizes: tuple[int, ...], reverse: bool,
) -> list[Array | None]:  # fmt: skip
    weights, others = (weight_ih, weight_hh), [wanted[0], *wanted[3:]]
    grads = recurrent_kernels.layer_grads(mode, g, input, weights, trace, batch_sizes, reverse, others)
    return [grads[-5], grads[0], None if cell is None else grads[1], *grads[-4:]]


# The result has the hidden state at each row of the input, and then the rows of the last state.
recurrent_layer = Fused(
    "recurrent_layer", _layer, _layer_gradients,
    ["input", "hidden", "cell", "weight_ih", "weight_hh", "bias_ih", "bias_hh"],
    options=["mode", "batch_sizes", "reverse"], extras=["trace"],
)  # fmt: skip


def _attention_gradients(
    wanted: Sequence[bool], g: Array, query: Array, key: Array, value: Array, attn_mask: Array | None,
    is_causal: bool, scale: float,
) -> tuple[Array, ...]:  # fmt: skip
    return attention_kernels.attention_grads(g, query, key, value, attn_mask, is_causal, scale)


attention = Fused(
    "attention", attention_kernels.attention, _attention_gradients, ["query", "key", "value"],
    constants=["attn_mask"], options=["is_causal", "scale"], checks=["out"],
    node="ScaledDotProductFlashAttentionForCpuBackward0",
)  # fmt: skip
