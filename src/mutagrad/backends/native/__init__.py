"""Kernels that are generated with LLVM when first used. Importing this package imports llvmlite.

They take non-empty, aligned float32 or float64 arrays of one dtype, whose shapes have been checked.
"""

from . import (
    allocator,
    attention,
    broadcasting,
    copies,
    dispatch,
    elementwise,
    indexed,
    launch,
    layout,
    likelihood,
    normalization,
    recurrent,
    reductions,
    shares,
    softmax,
    walks,
)
from .conv import conv, conv_input_grad
from .conv_parameters import conv_bias_grad, conv_weight_grad
from .matmul import matmul, plan_product
from .pool import avg_pool, avg_pool_grad, max_pool, max_pool_grad

__all__ = [
    "allocator",
    "attention",
    "avg_pool",
    "avg_pool_grad",
    "broadcasting",
    "conv",
    "conv_bias_grad",
    "conv_input_grad",
    "conv_weight_grad",
    "copies",
    "dispatch",
    "elementwise",
    "indexed",
    "launch",
    "layout",
    "likelihood",
    "matmul",
    "max_pool",
    "max_pool_grad",
    "normalization",
    "plan_product",
    "recurrent",
    "reductions",
    "shares",
    "softmax",
    "walks",
]
